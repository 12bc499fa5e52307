# SPDX-License-Identifier: BSD-2-Clause
"""What the tests of incidents do to a fabric, and how they hear of it."""
import json
import re

PORT_COUNTERS = 0x12


def ports_of(topology, *names):
    """The cabled ports of switches, or of all the HCAs of hosts."""
    return [port for port in topology.links
            if topology.name(port).split()[0] in names]


def at_once(manager, change, ports):
    """OpenSM sees all of it in one sweep, and ibpm has judged it when this returns."""
    manager.console("sweep off")
    for port in ports:
        change(port)
    manager.console("sweep on")
    manager.change_subnet(lambda: manager.console("resweep heavy"))
    is_down = change == manager.simulator.unlink
    # OpenSM tells ibpm some time after it logs. A sweep in between would find silent ports.
    manager.wait_for(lambda: all(
        (row["state"] == "down") == is_down for port, row in manager.dump().items()
        if port in ports), "the links' new state")
    manager.sweep()


def cables(topology, ports):
    """One end of each cable, since ibsim unlinks both."""
    return sorted({min(port, topology.peer(port)) for port in ports})


def cables_of(topology, names, but):
    left_out = cables(topology, ports_of(topology, *but))
    return [port for port in cables(topology, ports_of(topology, *names)) if port not in left_out]


def power_off(manager, *names, but=()):
    """The cables of the nodes in `but` are out already."""
    at_once(manager, manager.simulator.unlink, cables_of(manager.topology, names, but))


def power_on(manager, *names, but=()):
    """The cables of the nodes in `but` stay out."""
    at_once(manager, manager.simulator.relink, cables_of(manager.topology, names, but))


def pull(manager, *ports):
    at_once(manager, manager.simulator.unlink, ports)


def plug(manager, *ports):
    at_once(manager, manager.simulator.relink, ports)


def kinds(manager, *words):
    return sorted(row["kind"] for row in manager.incidents(*words))


def only(manager, kind, *words):
    """The one incident that there is."""
    (incident,) = manager.incidents(*words)
    assert incident["kind"] == kind, incident
    return incident


def announced(manager, count):
    """Waits for that many announcements in the log, and returns all as `CHANGE KIND`."""
    def changes():
        return re.findall(r"incident \d+ (\w+): (\w+)", manager.log())

    manager.wait_for(lambda: len(changes()) >= count, f"{count} announcements")
    manager.ibpm("alerts")  # answered only after the round that logged them
    return [" ".join(change) for change in changes()]


def health(manager, *words):
    return manager.try_ibpm("health", *words).returncode


class Pager:
    """A program for notify.exec that appends its input to a file, after running `prelude`."""

    def __init__(self, folder, prelude="", name="pager"):
        self.folder = folder / name
        self.folder.mkdir()
        self.folder.chmod(0o777)
        self.program = self.folder / "page"
        self.program.write_text(f"#!/bin/sh\ncd {self.folder}\n{prelude}\ncat >>pages\n")
        self.program.chmod(0o755)
        self.keys = {"plugins": "qmap,sqlite,notify", "notify.exec": self.program}

    def pages(self):
        file = self.folder / "pages"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in lines]

    def changes(self, manager, count):
        """Waits for that many pages, and returns all as `STATE KIND`."""
        manager.wait_for(lambda: len(self.pages()) >= count, f"{count} pages")
        return [f"{page['state']} {page['kind']}" for page in self.pages()]
