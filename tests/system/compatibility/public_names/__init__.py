# SPDX-License-Identifier: BSD-2-Clause
"""Lists the public names of an installation, by running its programs and reading its files.

What does not answer is left out of the list, so that a comparison names all that went with it.
The same code lists every release, so it must not depend on anything that a release lacks.
"""
from sim import Simulator, SubnetManager, fat_tree
from sim.metrics import Endpoint

from ..trouble import cause_trouble
from . import control, dashboard, headers, metrics, options, reports, snmp, usage, views
from .comparison import lost

__all__ = ["collect", "lost"]


def collect(installation, folder):
    """The list's lines, whose forms comparison.py explains. `folder` is for scratch files."""
    fabric = _every_node_type().write(folder / "fabric.topo")
    with Simulator(fabric, folder / "sim") as simulator, Endpoint() as endpoint, SubnetManager(
            simulator, folder / "sm", installation=installation,
            keys={"plugins": "qmap,sqlite,text,prometheus",
                  "prometheus.listen": endpoint.address}) as manager:
        cause_trouble(simulator, manager.start())
        # The dashboard and the reports come before all else that sweeps, since they show the
        # congestion of the last sweep.
        lines = [*options.names(installation, folder), *usage.names(manager),
                 *dashboard.names(manager), *reports.names(manager), *views.names(manager),
                 *metrics.names(manager, endpoint), *control.names(manager),
                 *snmp.names(installation), *headers.names(installation, folder)]
    return list(dict.fromkeys(lines))


def _every_node_type():
    """Each type of node has metrics of its own."""
    fabric = fat_tree()
    for name, kind in ("gateway", "router"), ("Mellanox Technologies Aggregation Node", "hca"):
        node = fabric.add(name, kind, 1)
        fabric.connect(fabric.free_port(node), fabric.free_port(fabric.node("leaf02")))
    return fabric
