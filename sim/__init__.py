# SPDX-License-Identifier: BSD-2-Clause
"""A simulated fabric with the real OpenSM on it, for the tests, the demo and benchmarks."""
from .daemon import Daemon
from .fat_tree import fat_tree, rail_optimised
from .installation import Installation
from .manager import SubnetManager
from .process import HarnessError, wait_for
from .simulator import Simulator
from .topology import Port, Topology

__all__ = ["Daemon", "HarnessError", "Installation", "Port", "Simulator", "SubnetManager",
           "Topology", "fat_tree", "rail_optimised", "wait_for"]
