# SPDX-License-Identifier: BSD-2-Clause
"""Options: their errors, their files, `reload` and `check-config`."""
import pytest

# A key, its value, and a part of what the message must say is allowed.
MISTAKES = [
    ("intervall", "5s", "interval"),
    ("interval", "0", "100ms"),
    ("interval", "400d", "1d"),
    ("interval", "soon", "100ms"),
    ("max_outstanding", "-3", "1"),
    ("clear", "always", "never"),
]
UNTIDY_FILES = {
    "crlf": b"clear never\r\ninterval 7s\r\n",
    "bom": b"\xef\xbb\xbfinterval 7s\n",
    "tabs": b"\t interval\t\t7s\t\n",
    "quotes": b"clear 'never'\ninterval \"7s\"\n",
    "comments": b"# interval 1s\n\ninterval 7s # or so\n",
    "no last newline": b"interval 7s",
}


def start_idle(manager):
    manager.start(wait=False).wait_for_log("SUBNET UP")
    status = manager.status()
    assert (status["state"], status["sweeps"]) == ("idle", 0)
    return status["reason"]


@pytest.mark.parametrize("key, value, allowed", MISTAKES)
def test_a_mistake_leaves_ibpm_idle_until_it_is_mended(new_manager, attach_tap,
                                                       key, value, allowed):
    manager = new_manager(keys={key: value})
    tap = attach_tap(manager)
    reason = start_idle(manager)
    (line,) = [line for line in manager.ibpm_log() if key in line]
    for text in (reason, line):
        assert key in text and value in text and allowed in text.replace(key, "", 1)
    refused = manager.try_ibpm("sweep")
    assert (refused.returncode, reason in refused.stderr) == (3, True)
    assert manager.try_ibpm("reload").returncode == 3
    assert "Master" in manager.console("status")
    assert not tap.sent()

    del manager.keys[key]
    manager.write_options()
    manager.ibpm("reload")
    manager.wait_until_swept()
    assert (manager.status()["state"], manager.status()["reason"]) == ("sweeping", None)
    assert manager.dump().keys() == manager.topology.links.keys()


def test_a_missing_file_is_named_and_reload_finds_it_later(new_manager, folder):
    config = folder / "ibpm.conf"
    manager = new_manager(keys={"config": config})
    assert str(config) in start_idle(manager)
    config.write_text("plugins qmap\n")
    manager.ibpm("reload")
    manager.wait_until_swept()
    assert list(manager.plugins()) == ["qmap"]


def test_a_bad_reload_keeps_the_old_options(new_manager, folder):
    config = folder / "ibpm.conf"
    config.write_text("interval 1h\n")
    manager = new_manager(keys={"config": config, "interval": None}).start()
    config.write_text("plugins none\ninterval 0\n")
    refused = manager.try_ibpm("reload")
    assert refused.returncode == 3 and "interval" in refused.stderr
    manager.sweep()
    assert (manager.status()["state"], manager.status()["interval"]) == ("sweeping", 3600)
    assert list(manager.plugins()) == ["qmap", "sqlite"]


def test_reload_changes_the_interval_and_plugins_and_keeps_the_totals(simulator, manager, probe):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 65000)  # cleared, so only the store knows it
    manager.sweep()
    epoch, sweeps = manager.dump()[port]["epoch"], manager.status()["sweeps"]

    manager.keys.update(interval="100ms", plugins=f"qmap,{probe}")
    manager.write_options()
    manager.ibpm("reload")
    manager.wait_for(lambda: manager.status()["sweeps"] > sweeps + 2)
    assert sorted(manager.plugins()) == ["probe", "qmap"]
    row = manager.dump()[port]
    assert (row["epoch"], row["symbol_errors"]) == (epoch, 65000)


@pytest.mark.parametrize("content", UNTIDY_FILES.values(), ids=UNTIDY_FILES)
def test_an_untidy_file_reads_like_a_clean_one(new_manager, folder, content):
    (folder / "ibpm.conf").write_bytes(content)
    manager = new_manager(keys={"config": folder / "ibpm.conf", "interval": None,
                                "plugins": "none"})
    assert manager.start().status()["interval"] == 7


def test_the_options_line_wins_and_may_hold_other_plugins_words(new_manager, folder):
    (folder / "ibpm.conf").write_text("interval 7s\nplugins qmap\n")
    manager = new_manager()
    manager.options["event_plugin_options"] = (
        f"--verbose interval=0 ibpm.interval=9s ibpm.config={folder}/ibpm.conf other.key=1 "
        f"ibpm.run_dir={manager.run_dir} ibpm.state_dir={manager.state_dir}")
    assert manager.start().status()["interval"] == 9
    assert list(manager.plugins()) == ["qmap"]


def test_a_path_can_hold_the_ports_guid(new_manager):
    manager = new_manager()
    manager.keys["state_dir"] = manager.folder / "state-%g"
    manager.start().stop()
    port_guid = int(manager.topology.hosts()[0].guid, 16) + 1
    assert (manager.folder / f"state-0x{port_guid:016x}/totals").is_file()


def test_a_reload_to_an_unusable_run_dir_keeps_the_socket(manager):
    manager.keys["run_dir"] = manager.options_file / "run"
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "run_dir=" in done.stderr
    manager.sweep()

    (manager.folder / "alias").symlink_to(manager.run_dir)
    manager.keys["run_dir"] = manager.folder / "alias"
    manager.write_options()
    manager.ibpm("reload")
    assert manager.status()["faults"] == []


@pytest.fixture
def check_config(installation, folder):
    def check(names, words):
        (folder / "opensm.conf").write_text(
            f"event_plugin_name {names}\nevent_plugin_options ibpm.run_dir={folder}/run "
            f"ibpm.state_dir={folder}/state {words}\n")
        return installation.run(folder / "run", "check-config", folder / "opensm.conf")

    return check


def test_check_config_passes_a_good_file_and_creates_nothing(check_config, folder):
    done = check_config("ibpm other", "ibpm.interval=1s ibpm.plugins=qmap other.key=1")
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in folder.iterdir()] == ["opensm.conf"]


@pytest.mark.parametrize("key, value, allowed", MISTAKES)
def test_check_config_names_a_mistake(check_config, key, value, allowed):
    done = check_config("ibpm", f"ibpm.{key}={value}")
    assert done.returncode == 3
    assert key in done.stderr and value in done.stderr and allowed in done.stderr


def test_check_config_follows_the_config_key(check_config, folder):
    (folder / "ibpm.conf").write_text("retries many\n")
    done = check_config("ibpm", f"ibpm.config={folder}/ibpm.conf")
    assert done.returncode == 3 and "many" in done.stderr


def test_check_config_warns_of_a_plugin_listed_first(check_config):
    done = check_config("early ibpm", "")
    assert done.returncode == 0 and "early" in done.stderr


def test_check_config_fails_on_a_missing_file(installation, folder):
    done = installation.run(folder, "check-config", folder / "absent.conf")
    assert done.returncode == 3 and "absent.conf" in done.stderr
