# SPDX-License-Identifier: BSD-2-Clause
import pytest

from incidents.faults import Pager
from sim import fat_tree


@pytest.fixture
def topology():
    """ibsim's ports all support HDR, so any other speed would be an incident."""
    return fat_tree(leaves=3, speed="HDR")


@pytest.fixture
def start(new_manager):
    """start(KEYS): a manager whose incidents are announced at once, unless KEYS say otherwise."""
    return lambda keys=None, **arguments: new_manager(
        keys={"alerts.settle": "10ms", **(keys or {})}, **arguments).start()


@pytest.fixture
def manager(start):
    return start()


@pytest.fixture
def pager(folder):
    return Pager(folder)
