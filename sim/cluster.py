# SPDX-License-Identifier: BSD-2-Clause
"""Plays a scenario on a simulated fabric: a day of it at once, and from then on as time passes.

The past needs the manager's routes and epoch, and the manager must carry on from the past's
totals, incidents and windows. So the manager starts with a state_dir that is thrown away, and is
moved to the real one by a reload, which keeps its epoch.
"""
import time
from pathlib import Path
from typing import Iterable, Optional

from .hardware import Hardware, Links
from .history import History
from .manager import SubnetManager
from .process import PATIENCE
from .routes import Routes
from .scenario import DAY, MINUTE, Scenario
from .topology import Port, Topology
from .traffic import Traffic

SECOND_NS = 10 ** 9
# From when on the past has a sweep how often. More sweeps would make the start slower.
PAST_INTERVALS = {-DAY: 5 * MINUTE, -65 * MINUTE: 10}
# A fabric of more ports has that many times fewer sweeps, since they take ibsim over a second.
MANY_PORTS, LARGE_FABRIC_PACE = 5000, 6
LONGEST_STEP_SECONDS = 1.0  # a busy machine plays more slowly, and steps over no fault


def pace(topology: Topology) -> int:
    """The seconds between live sweeps that suit it."""
    return LARGE_FABRIC_PACE if len(topology.links) > MANY_PORTS else 1


class Cluster:
    """Takes a manager that has not started, and that then runs with the `keys` it has now."""

    def __init__(self, manager: SubnetManager) -> None:
        self.scenario = Scenario(manager.topology, time.monotonic())
        self._manager = manager
        self._hardware = Hardware(manager.topology, manager.folder)
        self._unlinked: frozenset[Port] = frozenset()
        self._state: Optional[tuple[Links, Routes]] = None
        self._rates: list[list[tuple[int, float]]] = []  # of each activity, in that state
        self._played = 0.0
        self._last_step = 0.0

    def start(self, timeout: float = PATIENCE) -> "Cluster":
        """Returns once the database has the past and two real sweeps."""
        manager, keys = self._manager, self._manager.keys
        self._hardware.attach(manager)
        manager.keys = {**keys, "state_dir": manager.folder / "first-state", "interval": "1d",
                        "plugins": "none"}
        manager.start(wait=False).wait_until_swept(timeout)
        self._hardware.lids = {port: row["lid"] for port, row in manager.dump().items()}
        snapshot = manager.folder / "whole-fabric"
        snapshot.write_bytes((manager.run_dir / "snapshot").read_bytes())
        first_routes = manager.wait_for(self._published_routes, "the routes", timeout)

        self._unlink(self.scenario.links(0).down)
        self._routes = manager.wait_for(self._routes_for_unlinked, "new routes", timeout)
        self._make_past(snapshot, first_routes)
        manager.sweep()  # takes the counters' leap to the past's totals

        # The plugins come last, or they might still be given the first state's incidents.
        unhurried: dict[str, object] = {**keys, "interval": 10 * pace(manager.topology)}
        self._reload({**unhurried, "plugins": "none"})
        manager.sweep()
        self._reload(unhurried)
        self._played, self._last_step = self.scenario.OPENING, time.monotonic()
        self.step()
        manager.wait_for(self._routes_for_unlinked, "new routes", timeout)
        self.step()
        self._reload(keys)
        manager.sweep()
        return self

    def step(self) -> None:
        """Brings the links and the rates up to date. Counters rise by themselves in between."""
        self._manager.require_alive()
        before, self._last_step = self._last_step, time.monotonic()
        self._played += min(self._last_step - before, LONGEST_STEP_SECONDS)
        routes = self._published_routes()
        if routes and routes.table != self._routes.table:
            self._routes = routes
        links = self.scenario.links(self._played)
        if links.down != self._unlinked:
            # The next is then an interval away, and does not miss a port before OpenSM does.
            self._manager.try_ibpm("sweep")
        self._write_hardware(self._played, links, self._routes)
        self._unlink(links.down)

    def _reload(self, keys: dict[str, object]) -> None:
        self._manager.keys = keys
        self._manager.write_options()
        self._manager.ibpm("reload")

    def _published_routes(self) -> Optional[Routes]:
        try:
            table = (self._manager.run_dir / "routes.table").read_bytes()
        except FileNotFoundError:
            return None
        return Routes(self._manager.topology, self._hardware.lids, table)

    def _routes_for_unlinked(self) -> Optional[Routes]:
        """None until both OpenSM and ibpm have seen every cable go."""
        routes = self._published_routes()
        if not routes or any(map(routes.use, self._unlinked)):
            return None
        up = {port for port, row in self._manager.dump().items() if row["state"] != "down"}
        return None if up & self._unlinked else routes

    def _unlink(self, down: frozenset[Port]) -> None:
        def cables(ports: Iterable[Port]) -> list[Port]:
            return [port for port in ports if port < self._manager.topology.peer(port)]

        for port in cables(down - self._unlinked):
            self._manager.simulator.unlink(port)
        for port in cables(self._unlinked - down):
            self._manager.simulator.relink(port)
        self._unlinked = down

    def _write_hardware(self, at: float, links: Links, routes: Routes) -> None:
        hardware, activities = self._hardware, self.scenario.activities
        if self._state != (links, routes):
            self._state = links, routes
            traffic = Traffic(self._manager.topology, routes, links, self.scenario.flows)
            self._rates = [hardware.places(activity.rates(traffic)) for activity in activities]
            hardware.set_links(links)
        total = hardware.no_rates()
        for activity, rates in zip(activities, self._rates):
            if level := activity.level(at):
                for place, rate in rates:
                    total[place] += level * rate
        hardware.write(total)

    def _make_past(self, snapshot: Path, first_routes: Routes) -> None:
        manager, scenario = self._manager, self.scenario
        sweeps = _past_sweeps(pace(manager.topology))
        reroutes: dict[float, Routes] = {-DAY: first_routes, scenario.REROUTED: self._routes}
        times = sorted({*sweeps, *reroutes, *scenario.changes()})
        routes, file = first_routes, manager.folder / "for-history"
        wall_ns, monotonic_ns = time.time_ns(), time.monotonic_ns()
        with History(manager.installation, manager.state_dir, snapshot, wall_ns - DAY * SECOND_NS,
                     monotonic_ns - DAY * SECOND_NS) as history:
            for at, until in zip(times, [*times[1:], 0]):
                routes = reroutes.get(at, routes)
                self._write_hardware((at + until) / 2, scenario.links(at), routes)
                history("hardware", self._hardware.file)
                if at in reroutes:
                    file.write_bytes(routes.table)
                    history("table", file)
                if at in sweeps:
                    history("sweep", sweeps[at] * SECOND_NS)
                self._give_commands(history, at)
                history("pass", round((until - at) * SECOND_NS))
            history("counts", file)
            _catch_up(history, monotonic_ns, sweeps[0] * SECOND_NS)
        self._hardware.set_counts(monotonic_ns, file.read_bytes())
        self._write_hardware(0, scenario.links(0), routes)

    def _give_commands(self, history: History, at: float) -> None:
        if at in self.scenario.notes:
            kind, note = self.scenario.notes[at]
            history("incidents", "ack", note, kind, 0)
        for job in self.scenario.jobs:
            if at == job.span.start:
                history("mark-since-boot" if job.span.has(0) else "mark", "start", job.name,
                        *(port.guid for host in job.hosts for port in host))
            if at == job.span.end:
                history("mark", "stop", job.name)


def _catch_up(history: History, reached_ns: int, interval_ns: int) -> None:
    """The past of a large fabric takes long enough to make that its last sweep would go stale."""
    while (reached_ns := reached_ns + interval_ns) < time.monotonic_ns():
        history("pass", interval_ns)
        history("sweep", interval_ns)


def _past_sweeps(factor: int) -> dict[float, int]:
    """The interval that is in force at each. The last is at time 0."""
    ends = [*list(PAST_INTERVALS)[1:], 1]
    return {at: interval * factor for (start, interval), end in zip(PAST_INTERVALS.items(), ends)
            for at in range(start, end, interval * factor)}
