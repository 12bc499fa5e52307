# SPDX-License-Identifier: BSD-2-Clause
"""An option does what it seems to say, or check-config, reload, doctor and the log say why not."""
import pytest

from feeder import Feeder, query
from sim.installation import SOURCE

NBSP = "\u00a0"
DAY = 86400


@pytest.fixture
def check(installation, folder):
    def run(words, names="ibpm", text=None):
        (folder / "opensm.conf").write_text(
            text or f"event_plugin_name {names}\nevent_plugin_options ibpm.run_dir={folder}/run "
                    f"ibpm.state_dir={folder}/state {words}\n")
        return installation.run(folder, "check-config", folder / "opensm.conf", "--format", "csv")

    return run


def value(done, key):
    return next(line for line in done.stdout.splitlines() if line.startswith(f"{key},"))


def test_mistakes_are_refused_with_their_cause(check, folder):
    for words, cause in {
        "ibpm.sqlite.keep_hours=8760": "has no unit",
        "ibpm.sqlite.keep_hours=30": "has no unit",
        "ibpm.sqlite.keep_hours=6M": "not months",
        "ibpm.windows.expire=6M": "not months",
        "ibpm.sqlite.keep_hours=1d": "shorter than sqlite.keep_minutes=7d",
        "ibpm.sqlite.keep_sweeps=2d ibpm.sqlite.keep_minutes=1d": "than sqlite.keep_sweeps=2d",
        f"{NBSP}ibpm.clear=never": "no-break space (U+00A0) stands before ibpm.clear",
        f"ibpm.retries=1{NBSP}ibpm.clear=never": "U+00A0",
        "ibpm.clear=never\u200b": "U+200B",
        "ibpm.plugins=promethus": "plugin promethus",
        f"ibpm.sqlite.path={folder}": "it is a folder",
        f"ibpm.alerts.thresholds={folder}/absent": "there is no such file",
        "ibpm.windows.trusted_user=no-such-user": "there is no such user",
        f"ibpm.notify.exec={folder}/opensm.conf": "not executable",
    }.items():
        done = check(words)
        assert (done.returncode, done.stdout) == (3, "") and cause in done.stderr, words


def test_slips_are_warned_of(check, probe):
    for words, warning, shown in [
        ("ibpm.plugins=qmap, sqlite", "`sqlite` after ibpm.plugins=qmap,", "plugins,qmap,"),
        ("ibpm.interval=5 m", "`m` after ibpm.interval=5", "interval,5s,"),
        ("ibpm.interval=1h 30m", "`30m` after", "interval,1h,"),
        ("IBPM.interval=3s", "IBPM.interval is read as", "interval,3s,"),
        ("--ibpm.interval=3s", "`--ibpm.interval=` is ignored", "interval,10s,"),
        ("ibpm.isolate=SQLite", "isolate names SQLite", 'isolate,"sqlite,'),
        ("ibpm.isolate=sqllite", "isolate names sqllite", 'isolate,"sqlite,'),
        (f"ibpm.plugins=sqlite,{probe} ibpm.isolate=probe", "isolate=+probe", "isolate,probe,"),
    ]:
        done = check(words, names="ibpm other")
        assert done.returncode == 0 and warning in done.stderr, words
        assert value(done, shown.split(",")[0]).startswith(shown), words


def test_other_plugins_words_are_left_alone(check):
    words = "ibpm.retries=2 /etc/other.conf ibpm.interval=5s 7 interval=3 -v other.key=1 it's"
    assert check(words, names="ibpm other").stderr == ""
    alone = check(words).stderr
    assert "`/etc/other.conf` after ibpm.retries=2" in alone and "`interval=` is ignored" in alone


def test_what_was_plainly_right_stays_so(check, probe):
    done = check(f"ibpm.sqlite.keep_sweeps=30d ibpm.fabric=hall{NBSP}2 ibpm.interval=1m30s "
                 f"ibpm.plugins=sqlite,{probe} ibpm.isolate=+probe")
    assert (done.returncode, done.stderr) == (0, "")
    assert [value(done, key) for key in ("sqlite.keep_minutes", "fabric", "interval")] == [
        "sqlite.keep_minutes,30d,sqlite.keep_sweeps", f"fabric,hall{NBSP}2,event_plugin_options",
        "interval,90s,event_plugin_options"]
    assert '"sqlite,snmp,prometheus,probe"' in value(done, "isolate")


def test_a_line_that_opensm_would_not_read_is_named(check):
    name = "event_plugin_name ibpm\n"
    for text, cause in {
        f"{name}event_plugin_options{NBSP}ibpm.clear=never\n": ":2: OpenSM ignores this line",
        f"{name}{NBSP}event_plugin_options ibpm.clear=never\n": "no-break space (U+00A0)",
        f"{name}{NBSP} event_plugin_options ibpm.clear=never\n": "no-break space (U+00A0)",
        f"\ufeff{name}": "byte order mark",
        f"event_plugin_name ibpm{NBSP}other\n": "no-break space (U+00A0)",
        "event_plugin_name ibpm\revent_plugin_options ibpm.clear=never\r": "carriage return",
        f"{name}event_plugin_options {'x' * 1000} ibpm.clear=never\n": "1022",
    }.items():
        done = check("", text=text)
        assert done.returncode == 3 and cause in done.stderr, text
    # OpenSM reads what follows the 1022nd character as a line of its own, even in a comment.
    done = check("", text=f"{name}#{'-' * 1021}event_plugin_options ibpm.retries=5\n")
    assert value(done, "retries").startswith("retries,5,")


def test_ibpms_own_file_is_checked_too(installation, folder):
    def check(path, *words):
        return installation.run(folder, "check-config", path, *words, "--format", "csv")

    assert value(check(SOURCE / "etc/ibpm.conf"), "interval").startswith("interval,10s,")
    assert value(check(SOURCE / "debian/ibpm.conf", "--ibpmd"), "clear") == "clear,never,default"
    (folder / "site").write_text("interval 5s\nsqlite.keep_hours 8760\n")
    done = check(folder / "site")
    assert done.returncode == 3 and "site:2: sqlite.keep_hours=8760 has no unit" in done.stderr
    (folder / "site").write_text("guid 0x1\nsm_priority 3\nconsole off\n")
    assert "does not list ibpm" in check(folder / "site").stderr


def test_a_no_break_space_does_not_let_the_manager_clear(new_manager):
    manager = new_manager(keys={"retries": f"1{NBSP}ibpm.clear=never"}).start()
    (warning,) = manager.status()["warnings"]
    assert manager.status()["clear"] == "never" and "U+00A0" in warning
    assert warning in manager.ibpm_log()
    assert warning in manager.try_ibpm("reload").stderr
    doctor = manager.try_ibpm("doctor")
    assert doctor.returncode == 1 and warning in doctor.stdout


def test_options_that_opensm_lost_keep_ibpm_idle(new_manager):
    manager = new_manager(keys={"fabric": f"a {'x' * 1000} ibpm.clear=never"})
    manager.start(wait=False).wait_for_log("SUBNET UP")
    assert manager.status()["state"] == "idle" and "1022" in manager.status()["reason"]


def test_reload_reports_stray_words_and_refuses_a_plugin_that_is_not_there(manager):
    manager.keys["plugins"] = "promethus"
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "promethus" in done.stderr
    assert list(manager.plugins()) == ["qmap", "sqlite"]

    manager.keys.update(plugins="qmap,sqlite", isolate="SQLite", interval="5000 m")
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 0 and "`m` after" in done.stderr and "SQLite" in done.stderr
    assert manager.plugins()["sqlite"]["pid"]


@pytest.fixture
def with_history(installation, new_manager, folder):
    """A manager, not yet started, whose database has 20 days."""
    database = folder / "old.db"
    with Feeder(installation, database) as feed:
        feed("open", "ports 64", "busy 0-63 2", "interval 3600", "sweep 480")
    manager = new_manager(keys={"sqlite.path": database})
    manager.database = database
    return manager


def days_kept(manager):
    manager.sweep()
    manager.sweep()
    return round(query(manager.database, "SELECT total(seconds) AS s FROM fabric_rates")[0]["s"]
                 / DAY)


def test_a_doubtful_retention_deletes_nothing(with_history):
    manager = with_history
    manager.keys["sqlite.keep_hours"] = 8760
    manager.start()
    assert days_kept(manager) == 20
    assert [line for line in manager.ibpm_log() if "keep_hours=8760 has no unit" in line]
    for age in ("6M", "1d"):
        manager.keys["sqlite.keep_hours"] = age
        manager.write_options()
        done = manager.try_ibpm("reload", "--yes")
        assert done.returncode == 3 and f"keep_hours={age}" in done.stderr
    assert days_kept(manager) == 20


def test_a_reload_that_deletes_history_says_how_much_and_needs_a_yes(with_history):
    manager = with_history.start()
    manager.keys["sqlite.keep_hours"] = "30d"
    manager.write_options()
    assert manager.try_ibpm("reload").returncode == 0  # lower, but nothing is that old

    manager.keys["sqlite.max_size"] = "1M"
    manager.write_options()
    assert "merge or delete about" in manager.try_ibpm("reload").stderr
    del manager.keys["sqlite.max_size"]

    manager.keys["sqlite.keep_hours"] = "8d"
    manager.write_options()
    assert "would delete" in manager.try_ibpm("check-config", manager.options_file).stderr
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "--yes" in done.stderr
    # The time across a new epoch counts as one interval, which is a day here.
    assert "sqlite.keep_hours=8d would delete 13 d of history" in done.stderr
    assert days_kept(manager) == 20

    assert "delete 13 d" in manager.try_ibpm("reload", "--yes").stderr
    manager.wait_for(lambda: days_kept(manager) <= 8)
    assert manager.events("operator")[-1]["message"].endswith("agreed to delete history")


def test_a_database_that_is_taken_over_is_guarded_too(with_history):
    manager = with_history
    manager.keys["intervall"] = "5s"
    manager.start(wait=False).wait_for_log("SUBNET UP")
    del manager.keys["intervall"]

    def reload(**keys):
        manager.keys.update(keys)
        manager.write_options()
        return manager.try_ibpm("reload")

    def assert_refused(done):
        assert done.returncode == 3 and "would delete 1" in done.stderr and "--yes" in done.stderr

    assert_refused(reload(**{"sqlite.keep_hours": "8d"}))  # it was idle
    assert reload(plugins="qmap").returncode == 0
    assert_refused(reload(plugins="sqlite"))
    assert reload(**{"sqlite.path": manager.state_dir / "new.db"}).returncode == 0
    assert_refused(reload(**{"sqlite.path": manager.database}))
    assert reload(**{"sqlite.keep_hours": "30d"}).returncode == 0
    manager.wait_until_swept()
    assert days_kept(manager) == 20


def test_an_option_that_never_reaches_ibpm_is_warned_of(check):
    name, options = "event_plugin_name ibpm other\n", "event_plugin_options"
    for text, cause in {
        f"{options} ibpm.clear=never\n{options} other=1\n": "replaces an earlier one",
        f"{options} ibpm.retries=1\nibpm.clear=never\n": ":3: ibpm.clear is ignored",
        f"{options}=ibpm.clear=never\n": "ibpm.clear is ignored",
        f"{options.title()} ibpm.clear=never\n": "ibpm.clear is ignored",
        f"{options} ibpm.fabric=hall#2 ibpm.clear=never\n": "any # starts a comment",
        f"{options} ibpm.fabric=a,ibpm.clear=never\n": "part of the value of ibpm.fabric",
        f"{options} ibpm.retries=1 other={'x' * 1100}\n": "1022",
        f"{options} ibpm.prometheus.listen=127.0.0.1:9999\n": "does not list prometheus",
    }.items():
        done = check("", text=name + text)
        assert done.returncode == 0 and cause in done.stderr, text
    assert check("", text=f"{name}# {options} ibpm.retries=2\n{options} ibpm.retries=1"
                          " # ibpm.clear=never\n").stderr == ""


def test_a_missing_file_of_groups_is_reported(new_manager, folder):
    manager = new_manager(keys={"groups": folder / "absent"}).start()
    assert "absent" in manager.try_ibpm("doctor").stdout
    assert sum("absent: there is no such file" in line for line in manager.ibpm_log()) == 1
    manager.keys["groups"] = folder / "missing"
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "missing: there is no such file" in done.stderr


def test_reload_warns_of_a_missing_baseline(manager, folder):
    manager.keys["baseline"] = folder / "absent.csv"
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 0 and "absent.csv" in done.stderr and "none is in use" in done.stderr


def test_doctor_tells_of_an_ignored_option_without_a_manager(installation, folder):
    (folder / "opensm.conf").write_text(
        f"event_plugin_name ibpm\nevent_plugin_options ibpm.run_dir={folder}\nibpm.clear=never\n")
    done = installation.run(folder, "doctor", "--opensm-config", folder / "opensm.conf")
    assert "ibpm.clear is ignored" in done.stdout
