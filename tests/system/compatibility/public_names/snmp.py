# SPDX-License-Identifier: BSD-2-Clause
"""The objects of the installed MIB. test_snmp.py shows that the agent serves just those."""
from mib import Mib


def names(installation):
    mib = Mib(installation)
    for name, node in mib.nodes.items():
        yield f"snmp {name} = {node.get('oid')}"
        if node.tag in ("scalar", "column"):
            syntax = mib.syntax(name)
            yield f"snmp {name} type = {syntax.get('basetype') or syntax.get('name')}"
            if numbers := [f"{item.get('name')}({item.get('number')})"
                           for item in syntax.iter("namednumber")]:
                yield f"snmp {name} values has {' '.join(numbers)}"
        elif index := [item.get("name") for item in node.iterfind("linkage/*")]:
            yield f"snmp {name} index = {' '.join(index)}"
        # Receivers take a notification's objects by position.
        for number, item in enumerate(node.iterfind("objects/object"), 1):
            yield f"snmp {name}: {item.get('name')} = object {number}"
