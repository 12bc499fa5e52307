# SPDX-License-Identifier: BSD-2-Clause
import pytest

from feeder import Feeder
from history.past import Past
from sim import Port, Topology


@pytest.fixture
def topology():
    """Two QM9700s. Hosts n1 to n14 are on ports 21 to 34 of the first; its port 1 is a trunk."""
    fabric = Topology()
    fabric.switch_device_id = 0xd2f2
    leaf, spine = (fabric.add(name, "switch", 65) for name in ("leaf", "spine"))
    for number in range(1, 15):
        host = fabric.add(f"n{number} HCA-1", "hca", 1)
        fabric.connect(Port(host.guid, 1), Port(leaf.guid, 20 + number), speed="HDR")
    fabric.connect(Port(leaf.guid, 1), Port(spine.guid, 64), speed="HDR")
    unit = fabric.add("Mellanox Technologies Aggregation Node", "hca", 1)
    fabric.connect(Port(unit.guid, 1), Port(leaf.guid, 65), speed="HDR")
    return fabric


@pytest.fixture
def feed(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feeder:
        feeder("open")
        yield feeder
        assert feeder.fault == ""


@pytest.fixture
def past(installation, feed):
    return Past(installation, feed)
