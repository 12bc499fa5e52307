# SPDX-License-Identifier: BSD-2-Clause
"""Fixtures. Each test has its own folder, simulator and subnet managers, so all can run at once."""
import functools
import itertools
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from recorder import Recorder
from sim import Daemon, Installation, Simulator, SubnetManager, Topology, fat_tree
from sim.process import output_of
from tap import Tap

NO_PLUGIN = {"event_plugin_name": None}
MANAGERS = pytest.StashKey[list]()
# A larger fabric's start goes mostly on context switches, one for each MAD. A wider window than
# OpenSM's 4 MADs, and the batch scheduler, let OpenSM and ibsim take many MADs at each turn.
MANY_PORTS = 1000
WIDE_SMP_WINDOW = {"max_wire_smps": 32, "max_wire_smps2": 32}


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        if os.environ.get("CI"):
            pytest.fail("this test needs root, and CI may not skip it")
        pytest.skip("needs root, to become another user")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and report.when != "teardown":
        for manager in item.stash.get(MANAGERS, []):
            report.sections.append((manager.folder.name, manager.diagnosis()))


@pytest.fixture(scope="session")
def installation():
    return Installation()


@pytest.fixture
def folder():
    """Unlike tmp_path, short enough for a socket's name, and open to other users."""
    with tempfile.TemporaryDirectory(prefix="ibpm-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def topology():
    """Override or parametrize this, with a Topology or a file's Path, for another fabric."""
    return fat_tree()


@pytest.fixture
def simulator(topology, folder):
    file = topology.write(folder / "fabric.topo") if isinstance(topology, Topology) else topology
    with Simulator(file, folder / "sim") as running, ExitStack() as stack:
        if len(running.topology.links) > MANY_PORTS:
            os.sched_setscheduler(running.pid, os.SCHED_BATCH, os.sched_param(0))
            stack.callback(os.sched_setscheduler, 0, os.sched_getscheduler(0), os.sched_getparam(0))
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # the managers inherit it
        yield running


@pytest.fixture
def new_manager(simulator, folder, installation, compile_c, request):
    """Takes SubnetManager's arguments and does not start it. Each must stop cleanly at the end."""
    numbers = itertools.count(1)
    with ExitStack() as stack:
        def create(simulator=simulator, **arguments):
            manager = SubnetManager(simulator, folder / f"sm{next(numbers)}",
                                    installation=installation, **arguments)
            if len(simulator.topology.links) > MANY_PORTS:
                manager.options = {**WIDE_SMP_WINDOW, **manager.options}
            if installation.has_tsan:
                manager.preloads.append(compile_c("interpose/end_early.c", "end_early.so"))
            request.node.stash.setdefault(MANAGERS, []).append(manager)
            return stack.enter_context(manager)

        yield create


@pytest.fixture
def manager(new_manager):
    """With the default plugins, and swept."""
    return new_manager().start()


@pytest.fixture
def opensm(new_manager):
    """Without the plugin, for ibpmd to run beside."""
    manager = new_manager(options=NO_PLUGIN).start(wait=False)
    manager.wait_for_log("SUBNET UP")
    return manager


@pytest.fixture
def new_daemon(simulator, folder, installation, request):
    with ExitStack() as stack:
        def create(**keys):
            daemon = Daemon(simulator, folder / "ibpmd", keys, installation=installation,
                            host=simulator.topology.hosts()[1])
            request.node.stash.setdefault(MANAGERS, []).append(daemon)
            return stack.enter_context(daemon)

        yield create


@pytest.fixture(scope="session")
def compile_c(installation):
    """compile_c(SOURCE, OUTPUT, FLAG...) builds a file of this folder, once for each worker."""
    with tempfile.TemporaryDirectory(prefix="ibpm-modules-") as outputs:
        os.chmod(outputs, 0o755)

        @functools.cache
        def build(source, output, *flags):
            path = Path(outputs, output)
            kind = ["-shared", "-fPIC"] if path.suffix == ".so" else []
            output_of(["cc", "-std=c11", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-Werror",
                       "-I", installation.include, "-isystem", "/usr/include/infiniband", *kind,
                       Path(__file__).parent / source, "-o", path, *flags])
            return path

        yield build


@pytest.fixture
def attach_tap(compile_c):
    """attach_tap(manager), before it starts."""
    return functools.partial(Tap, compile_c("interpose/tap.c", "tap.so", "-libumad"))


@pytest.fixture
def attach_recorder(compile_c):
    """attach_recorder(manager), before it starts."""
    return functools.partial(Recorder, compile_c("modules/recorder.c", "librecorder.so"))


@pytest.fixture
def probe(compile_c):
    """The path of an event-db plugin named probe."""
    return compile_c("modules/probe.c", "probe.so")


@pytest.fixture
def attach_faults(compile_c):
    """attach_faults(manager), before it starts, gives a function that names the fault in force."""
    def attach(manager):
        file = manager.folder / "fault"
        manager.preloads.append(compile_c("interpose/faults.c", "faults.so", "-libumad"))
        manager.environment["FAULT_FILE"] = str(file)

        def set_fault(name):
            file.with_suffix(".new").write_text(name)
            file.with_suffix(".new").replace(file)

        return set_fault

    return attach


@pytest.fixture
def small_disk(folder):
    disk = folder / "disk"
    disk.mkdir()
    output_of(["mount", "-t", "tmpfs", "-o", "size=4m,mode=755", "tmpfs", disk])
    yield disk
    output_of(["umount", "--lazy", disk])


@pytest.fixture
def as_user(installation, folder):
    """The build may lie in a folder that other users cannot enter."""
    shutil.copytree(installation.prefix, folder / "stage", symlinks=True)
    copy = Installation(folder / "stage")
    return lambda manager, uid, *words: copy.run(manager.run_dir, *words, user=uid, group=uid,
                                                 extra_groups=[], cwd=folder)
