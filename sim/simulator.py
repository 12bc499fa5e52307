# SPDX-License-Identifier: BSD-2-Clause
"""One ibsim process, and programs that run on its fabric."""
import os
import re
import secrets
import select
import subprocess
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

from . import shim
from .counters import COUNTERS, TRAFFIC
from .process import PATH, PATIENCE, HarnessError, find_program, output_of, read_text, spawn
from .topology import Node, Port, Topology

_PROMPT = b"sim> "
_LONGEST_LINE = 126
_STARTUP_SECONDS = 600  # ibsim's loader is quadratic in the number of nodes
_COMPLAINT = re.compile(r"\A(# (?!Net status)|command '|bad |Bad |disconnect client)")


class Simulator:
    """Starts at once. `topology` stays as the file had it, whatever is unlinked later."""

    def __init__(self, topology_file: Path, folder: Path) -> None:
        self.topology = Topology.read(topology_file)
        if not self.topology.links:
            raise HarnessError(f"{topology_file} is not ibnetdiscover's output: it has no links")
        self.folder = folder
        self._socket_name = "ibpm-" + secrets.token_hex(6)
        folder.mkdir(parents=True, exist_ok=True)
        nodes = self.topology.nodes.values()
        limits = {"-N": len(nodes) + 1,
                  "-S": sum(node.kind == "switch" for node in nodes) + 1,
                  "-P": sum(node.port_count + 1 for node in nodes) + 1,
                  "-L": 0xc000}
        with (folder / "ibsim.err").open("wb") as errors:
            self._process = spawn(
                [find_program("ibsim"), "-s", *(f"{flag}{limit}" for flag, limit in limits.items()),
                 topology_file.resolve()],
                cwd=folder, env={"IBSIM_SOCKNAME": self._socket_name}, bufsize=0,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        try:
            self._read_answer(_STARTUP_SECONDS)
            self.command("Attached")  # the first prompt comes before the sockets exist
        except BaseException:
            self.stop()
            raise

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    def stop(self) -> None:
        with self._process:
            self._process.kill()

    def command(self, line: str) -> str:
        """Returns once ibsim has carried the command out."""
        if len(line) > _LONGEST_LINE or "\n" in line:
            raise ValueError(f"ibsim cannot take this as one line: {line}")
        assert self._process.stdin
        self._process.stdin.write(line.encode() + b"\n")
        answer = self._read_answer(PATIENCE)
        if _COMPLAINT.match(answer):
            raise HarnessError(f"ibsim refused `{line}`: {answer.strip()}")
        return answer

    def set_counter(self, port: Port, name: str, value: int, narrow: bool = False) -> None:
        """Takes ibpm's name and unit. `narrow` picks a traffic counter's 32-bit twin."""
        counter = COUNTERS[name]
        attribute = "PortCountersExtended" if name in TRAFFIC and not narrow else "PortCounters"
        answer = self.command(f"PerformanceSet {self._address(port)} "
                              f"{attribute}.{counter.field}={value // counter.scale}")
        if int(answer.split()[-1]) * counter.scale != value:
            raise HarnessError(f"{name} cannot hold {value}: {answer.strip()}")

    def set_counters(self, port: Port, **values: int) -> None:
        for name, value in values.items():
            self.set_counter(port, name, value)

    def raise_counter(self, port: Port, name: str, increase: int) -> None:
        """Adds to an error or wait counter that may have been cleared. It sticks at its top."""
        counter = COUNTERS[name]
        value = self.perfquery(port)[counter.field] + increase
        self.set_counter(port, name, min(value, 2 ** counter.bits - 1))

    def unlink(self, port: Port) -> None:
        self.command(f"Unlink {self._address(port)}")

    def relink(self, port: Port) -> None:
        self.command(f"ReLink {self._address(port)}")

    def link(self, one: Port, other: Port) -> None:
        self.command(f"Link {self._address(one)} {self._address(other)}")

    def set_error_rate(self, port: Port, percent: int, attribute: int = 0) -> None:
        """Loses that share of the MADs through a port: all kinds, or those of one attribute."""
        self.command(f"Error {self._address(port)} {percent} {attribute}")

    def lid(self, port: Port) -> int:
        node = self.topology.nodes[port.guid]
        number = 0 if node.kind == "switch" else port.number
        dump = self.command(f'Dump "{node.id}"')
        return int(re.findall(rf"^\w+\t\[{number}\].* lid (\d+) ", dump, re.M)[0])

    def perfquery(self, port: Port, *options: str) -> dict[str, int]:
        """The hardware's own values, by perfquery's names. Needs a subnet that is up."""
        text = self.run_tool("perfquery", *options, str(self.lid(port)), str(port.number))
        return {name: int(value, 0) for name, value in re.findall(r"^(\w+):\.*(\w+)$", text, re.M)}

    def run_tool(self, program: str, *arguments: str, host: Optional[Node] = None) -> str:
        """The output of a diagnostic tool, run on a simulated host."""
        path = find_program(program)
        environment = self._environment(path, host, {}, ())
        return output_of([path, *arguments], cwd=self.folder, env=environment)

    def spawn_client(self, program: str, arguments: Sequence[str], host: Optional[Node],
                     environment: Mapping[str, str], preloads: Sequence[Path],
                     **options: Any) -> "subprocess.Popen[bytes]":
        """Starts a daemon on a simulated host. Its preloads come before umad2sim."""
        path = find_program(program)
        return spawn([path, *arguments], env=self._environment(path, host, environment, preloads),
                     **options)

    def _environment(self, program: str, host: Optional[Node], extra: Mapping[str, str],
                     preloads: Sequence[Path]) -> dict[str, str]:
        if self._process.poll() is not None:
            raise HarnessError("ibsim is not running")  # a client would wait for it for ever
        host = host or self.topology.nodes[self.topology.manager_port().guid]
        # Nothing is inherited: the caller's IBSIM_SERVER_NAME would lead to another simulator.
        environment = {"PATH": PATH, **extra, "IBSIM_SOCKNAME": self._socket_name,
                       "SIM_HOST": host.id,
                       "LD_PRELOAD": ":".join(map(str, [*preloads, shim.LIBRARY]))}
        shim.require_shim(program, environment, self.folder)
        return environment

    def _address(self, port: Port) -> str:
        return f'"{self.topology.nodes[port.guid].id}"[{port.number}]'

    def _read_answer(self, timeout: float) -> str:
        assert self._process.stdout
        answer = b""
        while not answer.endswith(_PROMPT):
            ready = select.select([self._process.stdout], [], [], timeout)[0]
            more = os.read(self._process.stdout.fileno(), 65536) if ready else b""
            if not more:
                raise HarnessError(f"ibsim {'ended' if ready else 'does not answer'}:\n"
                                   + read_text(self.folder / "ibsim.err")[-2000:])
            answer += more
        return answer[:-len(_PROMPT)].decode(errors="replace")
