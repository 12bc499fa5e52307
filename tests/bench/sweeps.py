# SPDX-License-Identifier: BSD-2-Clause
"""ibpm beside OpenSM's PerfMgr, ibqueryerrors and a bare loop, on ibsim.

A subnet has one master, so PerfMgr gets a copy of the fabric. They take turns, and a ratio is the
median of each round's ratio, which takes out most of the machine's noise.
"""
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median

from bench import Figure, Run, large_topology, median_ms, median_ratio
from bench.stopwatch import Timed, placed, started
from sim import HarnessError, fat_tree
from sim.metrics import Endpoint

# Three levels, with no oversubscription. PerfMgr would read spare ports too, so there are none.
TREES = {
    192: partial(fat_tree, 4, 4, 4, pods=2, cores_per_spine=1, cables_per_core=4),
    6912: partial(fat_tree, 16, 18, 18, pods=4, cores_per_spine=2, cables_per_core=8),
    11664: partial(fat_tree, 18, 18, 18, pods=6, cores_per_spine=3, cables_per_core=6),
    69984: partial(fat_tree, 18, 18, 18, pods=36, cores_per_spine=18),
}
PHASES = ("topology", "mads", "store", "publishing")


def tree(run: Run, ports: int) -> Path:
    return TREES[ports](spare_ports=0).write(run.folder / f"{ports}.topo")


class Contest:
    """The fabric is aged at first, then clean, then in a storm."""

    def __init__(self, run: Run, ibpm: Timed, peer: Timed) -> None:
        self.ibpm, self.peer, self.ports = ibpm, peer, ibpm.ports
        # In a small fabric, fixed costs would be most of the time and memory.
        self.has_targets = self.ports > 10000
        self.rounds = 3 if run.quick else 15
        # One round's time over the bare loop is up to a third off the median.
        self.aged_rounds = 3 if run.quick else 41
        self.samples: dict[str, list[float]] = defaultdict(list)
        self.memory_alone = peer.memory()
        peer.console("perfmgr enable")
        peer.sweep_perfmgr(0)  # it asks only for ClassPortInfo
        self.warm_up()

    def warm_up(self) -> None:
        for _ in range(2):
            self.play_round("warming up ")

    def added_memory(self, manager: Timed) -> float:
        """Without the routes, which take as much as their file."""
        routes = (manager.run_dir / "routes.table").stat().st_size if manager is self.ibpm else 0
        return (manager.memory() - self.memory_alone - routes) / self.ports

    def reload(self, keys: Mapping[str, object]) -> None:
        self.ibpm.keys.update(keys)
        self.ibpm.write_options()
        self.ibpm.ibpm("reload")

    def play_round(self, prefix: str = "") -> None:
        ibpm, peer = self.ibpm, self.peer
        for manager in (ibpm, peer):
            manager.record.round += 1
        taken = {"ibpm": ibpm.time_scheduled_sweep() if ibpm.record.is_aged else ibpm.time_ibpm(),
                 "bare": ibpm.time_bare_loop(), "perfmgr": peer.time_perfmgr(),
                 "ibpm mads": ibpm.record.mads, "perfmgr mads": peer.record.mads,
                 "memory": self.added_memory(ibpm)}
        sweep = ibpm.status()["last_sweep"]
        if sweep["ports_missed"] != ibpm.silent_ports:
            raise HarnessError(f"ibpm missed {sweep['ports_missed']} ports")
        published = sum(sweep["phases"].values())
        taken.update(sweep["phases"], published=published, preparing=sweep["preparing_seconds"],
                     whole=published + sweep["preparing_seconds"])
        for name, value in taken.items():
            self.samples[prefix + name].append(value)

    def _ms(self, what: str, name: str) -> Figure:
        return Figure(what, 1000 * median(self.samples[name]), "ms")

    def _mads(self, name: str, at_most: float | None = None) -> Figure:
        return Figure("  MADs a port", mean(self.samples[name]) / self.ports, "", at_most)

    def _ibqueryerrors(self) -> Figure:
        """It crashes now and then under ibsim, and such a run does not count."""
        query = partial(self.ibpm.simulator.run_tool, "ibqueryerrors")
        times: list[float] = []
        failures = 0
        while len(times) < (self.rounds // 5 or 1):
            try:
                times.append(median_ms(query, 1))
            except HarnessError:
                failures += 1
                if failures == 3:
                    raise
        failed = f" ({failures} more runs failed)" if failures else ""
        return Figure(f"ibqueryerrors{failed}", median(times), "ms")

    def _beside_perfmgr(self, prefix: str, what: str, most_mads: float | None = None,
                        least_speed: float | None = None) -> Iterator[Figure]:
        yield self._ms(f"{what}: PerfMgr, to the last event", prefix + "perfmgr")
        yield self._mads(prefix + "perfmgr mads")
        yield self._ms(f"{what}: ibpm", prefix + "ibpm")
        yield self._mads(prefix + "ibpm mads", most_mads)
        yield Figure("  PerfMgr's time over this",
                     median_ratio(self.samples[prefix + "perfmgr"], self.samples[prefix + "ibpm"]),
                     "times", at_least=least_speed)

    def aged(self) -> Iterator[Figure]:
        samples = self.samples
        yield from self._beside_perfmgr("", f"aged, {self.ports} ports", 1.3, 1.4)
        yield Figure("  counters cleared", self.ibpm.record.sets, "Sets", 0)
        yield self._ms("a bare loop, ibpm's MADs", "bare")
        yield self._ms("ibpm with no event-db plugin, until published", "published")
        yield Figure("  over the bare loop", median_ratio(samples["published"], samples["bare"]),
                     "times", 1.15)
        for phase in PHASES:
            yield self._ms(f"  {phase}", phase)
        yield self._ms("preparing for it between sweeps", "preparing")
        yield Figure("  both, over the bare loop", median_ratio(samples["whole"], samples["bare"]),
                     "times")
        yield Figure("heap added to OpenSM a port, routes aside", max(samples["memory"]), "bytes",
                     1500)
        yield Figure("  PerfMgr", self.added_memory(self.peer), "bytes")

    def clean(self) -> Iterator[Figure]:
        self.ibpm.record.is_aged = self.peer.record.is_aged = False
        self.peer.sweep_perfmgr(0)  # for the nodes that were silent
        self.ibpm.sweep()
        self.warm_up()
        for _ in range(self.rounds):
            self.play_round("clean ")
        yield from self._beside_perfmgr("clean ", "clean", 1.3, 1.4)
        yield self._ibqueryerrors()

    def storm(self) -> Iterator[Figure]:
        def errors_seen() -> int:
            return sum(int(row["symbol_errors"]) for row in self.ibpm.dump().values())

        before = errors_seen()
        for errors in range(1, self.rounds + 1):
            self.ibpm.record.storm_errors = self.peer.record.storm_errors = errors
            self.play_round("storm ")
        topology = self.ibpm.topology
        switches = sum(port.number == 1 and topology.nodes[port.guid].kind == "switch"
                       for port in topology.links)
        if errors_seen() - before != self.rounds * switches:
            raise HarnessError("ibpm missed an error")
        yield from self._beside_perfmgr("storm ", "errors on every switch")

    def consumers(self) -> Iterator[Figure]:
        seconds = defaultdict(list)
        memory = []
        with Endpoint() as endpoint:
            self.reload({"plugins": "qmap,sqlite,prometheus,snmp", "console": "on",
                         "prometheus.listen": endpoint.address,
                         "snmp.agentx": self.ibpm.folder / "no-snmpd"})
            for _ in range(self.rounds + 2):
                self.ibpm.sweep()
                memory.append(self.added_memory(self.ibpm))
                status = self.ibpm.status()
                for consumer in status["plugins"] + status["consumers"]:
                    if consumer["sweep_seconds"]:
                        seconds[consumer["name"]].append(consumer["sweep_seconds"])
            self.reload({"plugins": "none", "console": "off", "prometheus.listen": None})
        for name, times in seconds.items():
            yield Figure(f"on its own thread: {name}", 1000 * median(times), "ms")
        yield Figure("heap a port with these, of which the console has most", max(memory), "bytes")

    def figures(self) -> Iterator[Figure]:
        record = self.ibpm.record
        if not record.holds:
            raise HarnessError("the stopwatch does not see ibpm take OpenSM's lock")
        record.longest_hold_ns = 0  # other subnets were coming up on the same cores
        yield from self.aged()
        self.reload({"interval": "1d"})
        self.ibpm.ibpm("resume")
        yield from self.consumers()
        yield from self.clean()
        yield from self.storm()
        self.ibpm.time_reroute(self.ibpm.simulator.unlink)
        yield Figure("OpenSM's lock, longest hold", record.longest_hold_ns / 1e6, "ms", 20)
        self.ibpm.sweep()
        yield Figure("taking up a change of topology, without the lock",
                     1000 * self.ibpm.status()["last_sweep"]["phases"]["topology"], "ms")


@contextmanager
def _contest(run: Run, fabric: Path) -> Iterator[Contest]:
    # The console's copy is kept only for an OpenSM that has a console, as this one must.
    keys = {"plugins": "none", "console": "off", "interval": "4s"}
    if run.quick:
        keys.update(interval="1s", max_reply_time="200ms")
    with (started(run, fabric, f"{fabric.stem}-ibpm", keys, aged=True) as ibpm,
          started(run, fabric, f"{fabric.stem}-peer", aged=True) as peer):
        ibpm.wait_until_up()
        ibpm.pause()
        peer.wait_until_up()
        with placed(run, ibpm, peer):
            yield Contest(run, ibpm, peer)


def _play(run: Run, fabric: Path) -> Iterator[Figure]:
    with _contest(run, fabric) as contest:
        for _ in range(contest.aged_rounds):
            contest.play_round()
        for figure in contest.figures():
            yield figure if contest.has_targets else Figure(figure.what, figure.value, figure.unit)


def small(run: Run) -> Iterator[Figure]:
    """an aged fat tree of 192 ports, beside PerfMgr, ibqueryerrors and a bare loop"""
    yield from _play(run, tree(run, 192))


def medium(run: Run) -> Iterator[Figure]:
    """the same with 11,664 ports"""
    yield from _play(run, tree(run, 11664))


def large(run: Run) -> Iterator[Figure]:
    """the same with 69,984 ports, and against a tenth of that size"""
    with _contest(run, tree(run, 69984)) as whole, _contest(run, tree(run, 6912)) as tenth:
        for _ in range(whole.aged_rounds):
            tenth.play_round()
            whole.play_round()
        yield from whole.figures()
    growth = whole.ports / tenth.ports
    for what, name, at_most in (("ibpm's", "ibpm", 1.2), ("the bare loop's", "bare", None)):
        yield Figure(f"{what} time a port, over that at {tenth.ports} ports",
                     median_ratio(whole.samples[name], tenth.samples[name]) / growth, "times",
                     at_most)
    yield Figure(f"ibpm's memory a port, over that at {tenth.ports} ports",
                 max(whole.samples["memory"]) / max(tenth.samples["memory"]), "times", 1.2)


def real(run: Run) -> Iterator[Figure]:
    """the same on the largest of $IBPM_TOPOLOGIES, or else a fat tree of 25,704 ports"""
    yield from _play(run, large_topology(run))
