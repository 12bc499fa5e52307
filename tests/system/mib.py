# SPDX-License-Identifier: BSD-2-Clause
"""The installed IBPM-MIB, as libsmi reads it."""
from pathlib import Path
from xml.etree import ElementTree

from sim.process import find_program, require_success, run
from sim.snmp import index_of

SMI_PATH = f"{Path(__file__).parent}/smi:/usr/share/snmp/mibs"


def camel(counter):
    return "ibpm" + counter.title().replace("_", "")


class Mib:
    def __init__(self, installation):
        self.file = installation.prefix / "share/snmp/mibs/IBPM-MIB.txt"
        tree = ElementTree.fromstring(self.run("smidump", "-f", "xml").stdout)
        self.nodes = {node.get("name"): node for node in tree.iter() if node.get("oid")}
        self.types = {node.get("name"): node for node in tree.iterfind("typedefs/typedef")}
        self._names = {self.oid(name): name for name in self.nodes}

    def run(self, tool, *words):
        return require_success(run([find_program(tool), "-c", "/dev/null", *words, self.file],
                                   env={"SMIPATH": SMI_PATH}))

    def oid(self, name, port=None):
        return "." + self.nodes[name].get("oid") + (f".{index_of(port)}" if port else "")

    def name(self, oid):
        """The object that an instance belongs to, or None."""
        while oid and oid not in self._names:
            oid = oid.rpartition(".")[0]
        return self._names.get(oid)

    def syntax(self, name):
        """The typedef of an object, or the reference to a type of another module."""
        syntax = self.nodes[name].find("syntax")[0]
        return self.types.get(syntax.get("name"), syntax)

    def label(self, name, number):
        return self.syntax(name).find(f"namednumber[@number='{number}']").get("name")
