# SPDX-License-Identifier: BSD-2-Clause
"""Fixtures. Each test has its own folder, simulator and subnet managers, so all can run at once."""
import itertools
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from sim import Installation, Simulator, SubnetManager, Topology, fat_tree

MANAGERS = pytest.StashKey[list]()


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
    with Simulator(file, folder / "sim") as running:
        yield running


@pytest.fixture
def new_manager(simulator, folder, installation, request):
    """Takes SubnetManager's arguments and does not start it. Each must stop cleanly at the end."""
    numbers = itertools.count(1)
    with ExitStack() as stack:
        def create(**arguments):
            manager = SubnetManager(simulator, folder / f"sm{next(numbers)}",
                                    installation=installation, **arguments)
            request.node.stash.setdefault(MANAGERS, []).append(manager)
            return stack.enter_context(manager)

        yield create


@pytest.fixture
def manager(new_manager):
    """With the default plugins, and swept."""
    return new_manager().start()
