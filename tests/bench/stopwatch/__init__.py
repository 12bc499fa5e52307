# SPDX-License-Identifier: BSD-2-Clause
"""OpenSM on a simulator of its own, timed from inside by the C files of this folder."""
import ctypes
import mmap
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bench import BRING_UP_SECONDS, Run
from sim import HarnessError, Port, Simulator, SubnetManager
from sim.process import PATIENCE, output_of

_FILE_SIZE = 4 << 20  # more than struct record

_CORES = sorted(os.sched_getaffinity(0))
# Of ibsim, and of its clients. Left to the scheduler, one sweep can take twice as long as the next.
PLACEMENTS = {"apart": (_CORES[-1:], _CORES[:-1] or _CORES), "together": (_CORES[:1], _CORES[:1]),
              "any": (_CORES, _CORES)}


class Record(ctypes.Structure):
    """The start of record.h's."""
    _fields_ = [(name, ctypes.c_int64) for name in (
        "mads", "first_mad_ns", "events", "last_event_ns", "heavy_sweep_ns", "discovered_ns",
        "subnet_up_ns", "in_heavy_sweep", "holds", "longest_hold_ns", "heap", "sets", "is_aged",
        "round", "storm_errors", "silent_ports", "late_replies")]


def _compiled(run: Run, source: str, output: str) -> Path:
    path = run.folder / output
    if not path.exists():
        kind = ["-shared", "-fPIC"] if path.suffix == ".so" else []
        output_of(["cc", "-O2", "-D_GNU_SOURCE", "-isystem", "/usr/include/infiniband", *kind,
                   Path(__file__).parent / source, "-o", path, "-libumad"])
    return path


def _pin(pid: int, cores: Iterable[int]) -> None:
    for thread in os.listdir(f"/proc/{pid}/task"):
        os.sched_setaffinity(int(thread), cores)


@contextmanager
def placed(run: Run, *managers: SubnetManager) -> Iterator[None]:
    """Programs that are started meanwhile run where the managers do."""
    simulators, clients = PLACEMENTS[run.cores]
    for manager in managers:
        assert manager.process
        _pin(manager.simulator.pid, simulators)
        _pin(manager.process.pid, clients)
    os.sched_setaffinity(0, clients)
    try:
        yield
    finally:
        os.sched_setaffinity(0, _CORES)


class Timed(SubnetManager):
    """Without `keys`, ibpm is not loaded. If `aged`, wear.c changes the replies."""

    def __init__(self, run: Run, simulator: Simulator, keys: Mapping[str, object] | None,
                 aged: bool) -> None:
        folder = simulator.folder / "sm"
        self.record_file = folder / "record"
        self.ports = len(simulator.topology.links)
        self._bare_loop = _compiled(run, "bare_loop.c", "bare_loop")
        self._wear = [_compiled(run, "wear.c", "wear.so")] if aged else []
        plugins = _compiled(run, "events.c", "libstopwatch.so").parent
        super().__init__(
            simulator, folder, {"run_dir": run.tmpfs / simulator.folder.name, **(keys or {})},
            {"event_plugin_name": "stopwatch" if keys is None else "ibpm stopwatch",
             "sweep_interval": 0, "perfmgr_sweep_time_s": 65535, "perfmgr_log_errors": "FALSE",
             # Its default of 500 deadlocks ibsim.
             "perfmgr_max_outstanding_queries": 128},
            {"STOPWATCH_FILE": str(self.record_file), "LD_LIBRARY_PATH": str(plugins)},
            [_compiled(run, "calls.c", "calls.so"), *self._wear], installation=run.installation)
        self.run_dir = Path(str(self.keys["run_dir"]))
        with self.record_file.open("w+b") as file:
            file.truncate(_FILE_SIZE)
            self.record = Record.from_buffer(mmap.mmap(file.fileno(), _FILE_SIZE))
        self.record.is_aged = aged

    @property
    def silent_ports(self) -> int:
        return int(self.record.silent_ports * self.record.is_aged)

    def _least_events(self) -> int:
        return 2 * (self.ports - self.silent_ports)

    def memory(self) -> int:
        """Allocated bytes. Resident ones would hide what reuses the heap that routing has freed."""
        self.record.heap = 0
        return self.wait_for(lambda: int(self.record.heap), "the size of the heap")

    def wait_until_up(self) -> None:
        if self.options["event_plugin_name"] == "stopwatch":
            self.wait_for_log("SUBNET UP", BRING_UP_SECONDS)
        else:
            self.wait_until_swept(BRING_UP_SECONDS)

    def _seconds_to_last_event(self) -> float:
        if self.record.events < self._least_events():
            raise HarnessError(f"{self.record.events} events came for {self.ports} ports")
        return float(self.record.last_event_ns - self.record.first_mad_ns) / 1e9

    def time_ibpm(self) -> float:
        """Seconds from a sweep's first MAD to the last event that another plugin gets."""
        self.record.mads = self.record.events = 0
        self.sweep()
        return self._seconds_to_last_event()

    def _await_sweep(self, start: Callable[[], object] | None = None) -> None:
        self.record.round += 1
        self.record.mads = self.record.events = 0
        if start:
            start()
        self.wait_for(lambda: bool(self.record.events >= self._least_events()), "a sweep")

    def time_scheduled_sweep(self) -> float:
        """The same for a paused manager. A sweep on request would wait for silent nodes.

        `ibpm resume` shares the core with the sweep that it starts, so the next one is timed.
        """
        sweeps = self.status()["sweeps"]
        self._await_sweep(lambda: self.ibpm("resume"))
        self.wait_until_still(lambda: True, "the end of the first sweep")
        self._await_sweep()
        self.pause()
        if self.status()["sweeps"] != sweeps + 2:
            raise HarnessError("not just two sweeps were made")
        return self._seconds_to_last_event()

    def pause(self) -> None:
        self.ibpm("pause")
        self.wait_until_still(lambda: not self.record.late_replies, "the last replies")

    def wait_until_still(self, condition: Callable[[], bool], what: str) -> None:
        """For ends that nothing announces: the record must also be the same at several looks."""
        looks: list[bytes] = []

        def is_still() -> bool:
            looks.append(bytes(self.record))
            return condition() and looks[-5:].count(looks[-1]) == 5

        self.wait_for(is_still, what, BRING_UP_SECONDS)

    def sweep_perfmgr(self, least_events: int) -> None:
        self.record.mads = self.record.events = 0
        self.console("perfmgr sweep")
        self.wait_until_still(lambda: bool(self.record.mads and self.record.events >= least_events
                                           and not self.record.late_replies),
                              "the end of PerfMgr's sweep")

    def time_perfmgr(self) -> float:
        self.sweep_perfmgr(self._least_events())
        return self._seconds_to_last_event()

    def time_reroute(self, change: Callable[[Port], None]) -> float:
        """From the heavy sweep that a change of one switch's link starts until the subnet is up."""
        record, nodes = self.record, self.topology.nodes
        record.heavy_sweep_ns = record.subnet_up_ns = 0
        change(next(port for port, link in self.topology.links.items()
                    if nodes[port.guid].kind == nodes[link.peer.guid].kind == "switch"))
        # Each end sends a trap, so a second heavy sweep may follow.
        self.wait_until_still(lambda: bool(record.subnet_up_ns and not record.in_heavy_sweep),
                              "a reroute")
        return float(record.subnet_up_ns - record.heavy_sweep_ns) / 1e9

    def time_bare_loop(self) -> float:
        """For the MADs of the last sweep that was timed."""
        with self.simulator.spawn_client(
                str(self._bare_loop), [str(self.record_file)], None,
                {"STOPWATCH_FILE": str(self.record_file)}, self._wear, cwd=self.folder,
                stdout=subprocess.PIPE) as loop:
            try:
                seconds = loop.communicate(timeout=PATIENCE)[0]
            finally:
                loop.kill()
        if loop.returncode:
            raise HarnessError("the bare loop failed")
        return float(seconds)


@contextmanager
def started(run: Run, fabric: Path, name: str,
            keys: Mapping[str, object] | None = None, aged: bool = False) -> Iterator[Timed]:
    """Does not wait, so that several subnets can come up at once."""
    with (Simulator(fabric, run.folder / name) as simulator,
          Timed(run, simulator, keys, aged) as manager):
        manager.start(wait=False)
        yield manager
