# SPDX-License-Identifier: BSD-2-Clause
"""The commands and flags of ibpm and ibpmd."""
import re
import subprocess

from sim import Daemon
from sim.installation import SANITIZER_ENVIRONMENT
from sim.process import PATIENCE

_FLAG = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)(?: (\S+))?", re.M)


def commands(installation, folder):
    listing = installation.run(folder, "--help").stdout.partition("Commands:")[2]
    return re.findall(r"^  ([a-z][\w-]*)", listing.partition("Options:")[0], re.M)


def names(manager):
    # The command makes its help and its parser from one table, so the help can be trusted.
    for command in commands(manager.installation, manager.folder):
        yield f"command {command}"
        options = manager.try_ibpm(command, "--help").stdout.partition("Options:")[2]
        for flag, value in _flags(options):
            yield from _describe(f"flag ibpm {command} {flag}", value)
    yield from _daemon_flags(manager)
    yield from _daemon_defaults(manager)


def _flags(text):
    return [(flag, value) for *spellings, value in _FLAG.findall(text)
            for flag in spellings if flag]


def _describe(name, value):
    yield f"{name} = {'with a value' if value else 'alone'}"
    if "|" in value:
        yield f"{name} choices has {value.replace('|', ' ')}"


def _daemon_flags(manager):
    """ibpmd's help is plain text, so each flag in it is tried."""
    installation = manager.installation

    def ibpmd(*words):
        # On the simulator, in case it starts when it should only have printed.
        with manager.simulator.spawn_client(
                str(installation.prefix / "sbin/ibpmd"),
                [f"-o{key}={manager.folder}/unused-{key}" for key in ("run_dir", "state_dir")]
                + list(words), None, SANITIZER_ENVIRONMENT, installation.sanitizer_preloads,
                cwd=manager.folder, stdout=subprocess.PIPE) as process:
            try:
                return process.communicate(timeout=PATIENCE)[0].decode()
            finally:
                process.kill()

    samples = {"KEY=VALUE": "interval=1s", "FILE": str(manager.options_file)}
    for flag, value in _flags(ibpmd("--help")):
        if ibpmd(flag, *([samples.get(value, "1")] if value else []), "--version"):
            yield from _describe(f"flag ibpmd {flag}", value)


def _daemon_defaults(manager):
    """The one default that differs from the plugin's."""
    with Daemon(manager.simulator, manager.folder / "daemon", keys={"plugins": "none"},
                host=manager.topology.hosts()[-1], installation=manager.installation) as daemon:
        return [f"option clear in ibpmd = {daemon.start().status().get('clear')}"]
