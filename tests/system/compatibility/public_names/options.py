# SPDX-License-Identifier: BSD-2-Clause
"""The options that `ibpm check-config` accepts, their defaults, and the installed plugins."""
import json
import re

# Values that are words, and forms of value, which no default shows.
SETTINGS = ("clear=never", "scope=local", "plugins=none", "isolate=none", "redirect=off",
            "ignore_hcas=on", "interval=2", "windows.expire=2w", "windows.expire=1y",
            "sqlite.max_size=2048K", "sqlite.max_size=2M", "sqlite.max_size=1T",
            "run_dir=/run/ibpm-%g", "snmp.agentx=tcp:127.0.0.1:705", "prometheus.listen=[::1]:9315")


def names(installation, folder):
    def values_with(setting=None):
        file = folder / "options.conf"
        file.write_text("event_plugin_name ibpm\n"
                        + (f"event_plugin_options ibpm.{setting}\n" if setting else ""))
        done = installation.run(folder, "check-config", file, "--format", "json")
        return {row["key"]: row["value"] for row in json.loads(done.stdout or "[]")}

    defaults = values_with()
    yield from (f"option {key} = {value}" for key, value in defaults.items())

    # An option without a default is shown only when it is set. Each of those takes a file or a
    # user, which must exist.
    (folder / "empty").touch()
    for key in _documented(installation):
        if key not in defaults and key in (values_with(f"{key}={folder}/empty")
                                           or values_with(f"{key}=root")):
            yield f"option {key}"

    yield from (f"option value {setting}" for setting in SETTINGS if values_with(setting))
    yield from (f"plugin {file.stem}" for file in sorted(installation.lib.glob("ibpm/*.so")))


def _documented(installation):
    """The words that head the entries of ibpm.conf(5). Not all of them are keys."""
    manual = (installation.prefix / "share/man/man5/ibpm.conf.5").read_text()
    return [word for heading in re.findall(r"^\.TP\n\.\w+ (.*)", manual, re.M)
            for word in re.sub(r'"[^"]*"', "", heading).split()]
