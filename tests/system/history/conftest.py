# SPDX-License-Identifier: BSD-2-Clause
"""A made-up fabric, and questions about its past."""
import pytest

from feeder import Feeder

from .past import Past


@pytest.fixture
def feed(installation, folder):
    """node0 to node3, cabled in pairs, and first read at 10."""
    with Feeder(installation, folder / "ibpm.db") as feeder:
        feeder("open", "ports 4", "sweep")
        yield feeder
        assert feeder.fault == ""


@pytest.fixture
def past(installation, feed):
    return Past(installation, feed)
