# SPDX-License-Identifier: BSD-2-Clause
"""A site's plugin is rebuilt and replaced while OpenSM runs."""
import shutil

import pytest


@pytest.fixture
def builds(compile_c, probe):
    return probe, compile_c("modules/probe.c", "unopened.so", '-DPROBE_FAILS_IN="open"')


@pytest.fixture
def mine(folder, probe):
    return shutil.copy(probe, folder / "mine.so")


def sweeps_seen(manager):
    return int(manager.ibpm("db", "mine", "seen").split()[0])


@pytest.mark.parametrize("isolate", [None, "+mine"])
def test_writing_over_a_loaded_plugin_harms_nothing(new_manager, builds, mine, isolate):
    good, failing = builds
    manager = new_manager(keys={"plugins": f"sqlite,{mine}", "isolate": isolate}).start()
    assert manager.plugins()["sqlite"]["pid"] and bool(manager.plugins()["mine"]["pid"]) == bool(
        isolate)
    assert ("mine is not isolated" in manager.ibpm("doctor")) == (not isolate)

    mine.write_bytes(good.read_bytes()[:5000])  # in place, as cp does
    manager.sweep()
    assert sweeps_seen(manager) == manager.status()["sweeps"]
    assert manager.plugins()["mine"]["restarts"] == 0
    done = manager.try_ibpm("plugin", "restart", "mine")
    assert done.returncode == 3 and "cut short" in done.stderr

    shutil.copyfile(good, mine)
    manager.ibpm("plugin", "restart", "mine")
    manager.sweep()
    assert sweeps_seen(manager) == manager.status()["sweeps"]

    shutil.copyfile(failing, mine)
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "built to fail" in done.stderr


def test_a_plugin_that_cannot_be_unloaded_is_still_replaced(new_manager, compile_c, builds, mine):
    shutil.copyfile(compile_c("modules/probe.c", "lasting.so", "-Wl,-z,nodelete"), mine)
    manager = new_manager(keys={"plugins": mine}).start()
    shutil.copyfile(builds[1], mine)
    assert "built to fail" in manager.try_ibpm("plugin", "restart", "mine").stderr
    done = manager.try_ibpm("plugin", "restart", "nobody")
    assert done.returncode == 3 and "there is no plugin nobody" in done.stderr


def test_a_plugin_still_finds_its_libraries_beside_it(new_manager, compile_c, probe):
    compile_c("modules/probe.c", "libbeside.so", "-DPROBE_SYMBOL=beside")
    built = compile_c("modules/probe.c", "origin.so", f"-L{probe.parent}", "-Wl,--no-as-needed",
                      "-lbeside", "-Wl,-rpath,$ORIGIN")
    manager = new_manager(keys={"plugins": built}).start()
    assert manager.plugins()["origin"]["state"] == "running"
    with open(f"/proc/{manager.process.pid}/maps") as maps:
        assert str(built) not in maps.read()


def test_a_reload_fails_if_an_isolated_plugin_crashes_at_once(manager, compile_c):
    crashing = compile_c("modules/probe.c", "mine.so", "-DPROBE_CRASHES")
    manager.keys.update(plugins=f"sqlite,{crashing}", isolate="+mine")
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "died of signal" in done.stderr
