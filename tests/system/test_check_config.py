# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm check-config` shows what the manager then uses, and where each value comes from."""
import pytest

SITE = {"perfmgr": "TRUE", "perfmgr_sweep_time_s": 180, "perfmgr_ignore_cas": "TRUE",
        "perfmgr_max_outstanding_queries": 8, "perfmgr_redir": "FALSE"}
# OpenSM's options, and the interval in seconds, MADs in flight and `ignore_hcas` that follow.
CASES = {
    "inherited": (SITE, 180, 8, "on"),
    "perfmgr is off": ({**SITE, "perfmgr": "FALSE"}, 10, 64, "off"),
    "only TRUE is true": ({**SITE, "perfmgr": "true"}, 10, 64, "off"),
    "its defaults": ({"perfmgr": "TRUE"}, 180, 64, "off"),
    "zeros": ({**SITE, "perfmgr_sweep_time_s": 0, "perfmgr_max_outstanding_queries": 0},
              180, 64, "on"),
    "hexadecimal": ({**SITE, "perfmgr_sweep_time_s": "0x10 # seconds"}, 16, 8, "on"),
}


def shown(manager):
    rows = manager.json("check-config", manager.options_file)
    return {row["key"]: (row["value"], row["source"]) for row in rows}


def seconds(duration):
    return int(duration[:-1]) * {"s": 1, "m": 60}[duration[-1]]


def in_use(manager):
    status = manager.status()
    ignores = manager.dump()[manager.topology.port("n02 HCA-1")]["stale"]
    return status["interval"], status["last_sweep"]["window"], "on" if ignores else "off"


@pytest.mark.parametrize("options, interval, outstanding, ignore", CASES.values(), ids=CASES)
def test_it_agrees_with_the_manager(new_manager, options, interval, outstanding, ignore):
    manager = new_manager(keys={"interval": None, "plugins": "none"}, options=options).start()
    values = {key: value for key, (value, _) in shown(manager).items()}
    assert (seconds(values["interval"]), int(values["max_outstanding"]),
            values["ignore_hcas"]) == in_use(manager) == (interval, outstanding, ignore)


def test_it_still_agrees_after_an_edit_and_a_reload(new_manager):
    manager = new_manager(keys={"interval": None, "plugins": "none"}, options=SITE).start()
    manager.options["perfmgr_sweep_time_s"] = 30
    manager.write_options()
    manager.ibpm("reload")
    assert seconds(shown(manager)["interval"][0]) == manager.status()["interval"] == 30


def test_each_value_names_its_source(new_manager, folder):
    config = folder / "ibpm.conf"
    config.write_text("# ours\nignore_hcas off\nretries 3\n")
    manager = new_manager(keys={"interval": None, "config": config, "retries": 2,
                                "run_dir": "/run/ibpm/%g"}, options={**SITE, "guid": "0x2c9"})
    manager.write_options()
    values = shown(manager)
    assert values["interval"] == ("3m", "perfmgr_sweep_time_s")
    assert values["redirect"] == ("off", "perfmgr_redir")
    assert values["ignore_hcas"] == ("off", f"{config}:2")
    assert values["retries"] == ("2", "event_plugin_options")
    assert values["clear"] == ("auto", "default")
    assert values["sqlite.path"] == (str(manager.database), "state_dir")
    assert values["run_dir"][0] == "/run/ibpm/0x00000000000002c9"


@pytest.mark.parametrize("whose", ["opensm", "ibpm"])
def test_it_warns_of_the_name_map_as_the_manager_does(new_manager, folder, whose):
    names = folder / "names"
    manager = new_manager(keys={"plugins": "none"})
    if whose == "opensm":
        manager.options["node_name_map_name"] = names
    else:
        manager.keys["node_name_map"] = names
    manager.write_options()

    def warnings():
        done = manager.try_ibpm("check-config", manager.options_file)
        assert done.returncode == 0
        return [line.removeprefix("ibpm: warning: ") for line in done.stderr.splitlines()]

    assert warnings() == [f"node_name_map: cannot read {names}: No such file or directory"]
    names.write_text('0x10 "one"\n0x11\n0x10 "other"\n0x10 "one"\n0x12 " "\n')
    expected = [f'{names}:2: passed over; expected 0xGUID "name"',
                f'{names}:5: passed over; expected 0xGUID "name"',
                f"{names}:3: passed over; line 1 names this GUID already"]
    assert warnings() == expected
    assert [line for line in manager.start().ibpm_log() if "passed over" in line] == expected
    manager.kill()  # OpenSM leaks the entries that repeat, which would fail a clean stop under ASan


@pytest.mark.parametrize("options, keys, timeout", [
    ({}, {}, ("200ms", "default")),
    ({"transaction_timeout": 500}, {}, ("500ms", "transaction_timeout")),
    ({"transaction_timeout": 60000}, {}, ("2s", "transaction_timeout")),
    ({"transaction_timeout": 500}, {"timeout": "50ms"}, ("50ms", "event_plugin_options"))])
def test_the_timeout_is_opensms_even_without_its_perfmgr(new_manager, options, keys, timeout):
    manager = new_manager(keys=keys, options=options)
    manager.write_options()
    assert shown(manager)["timeout"] == timeout


def test_a_key_is_never_shown_and_no_more_than_four_smps_are_allowed(new_manager):
    manager = new_manager(keys={"m_key": "0xfedcba9876543210"})
    manager.write_options()
    assert shown(manager)["m_key"][0] == "(hidden)"
    manager.keys["max_smps"] = 5
    manager.write_options()
    assert "allowed: 1 to 4" in manager.try_ibpm("check-config", manager.options_file).stderr


@pytest.mark.parametrize("key, value", [("m_key", "0x1234abcd5678z"), ("MKey", "0x1234abcd5678")])
def test_a_mistyped_key_is_not_shown_either(new_manager, key, value):
    manager = new_manager(keys={key: value})
    manager.write_options()
    error = manager.try_ibpm("check-config", manager.options_file).stderr
    assert f"{key}=(hidden)" in error and "1234abcd" not in error
