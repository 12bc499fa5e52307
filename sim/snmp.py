# SPDX-License-Identifier: BSD-2-Clause
"""net-snmp's real daemons and tools, with all their files in one folder and none of the host's."""
import re
import socket
import subprocess
from pathlib import Path
from typing import Optional, Sequence, Union

from .process import (PATH, PATIENCE, HarnessError, Word, find_program, read_text, require_success,
                      run, spawn, wait_for)
from .topology import Port

ROOT = ".1.3.6.1.4.1.8072.9999.9999.9315"
V2C = ("-v2c", "-c", "public")
TRAP_OID = ".1.3.6.1.6.3.1.1.4.1.0"

Value = Union[int, bytes, str]
# Numeric OIDs, and every string in hexadecimal on one line.
_OUTPUT = ("-Onx", "--hexOutputLength=0")


def index_of(port: Port) -> str:
    return ".".join(map(str, [*bytes.fromhex(port.guid[2:]), port.number]))


def free_udp_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return f"udp:127.0.0.1:{probe.getsockname()[1]}"


def _value(text: str) -> Value:
    kind, _, rest = text.partition(": ")
    if kind in ("INTEGER", "Gauge32", "Counter32", "Counter64"):
        return int(rest)
    if kind == "Hex-STRING" or text == '""':
        return bytes.fromhex(rest)
    return rest or text


def parse(text: str) -> dict[str, Value]:
    """Numbers and octets by OID. An OID or an exception is text."""
    return {name: _value(value.strip())
            for name, value in re.findall(r"(\.[\d.]+) = ([^\t\n]*)", text)
            if not value.startswith("No more variables")}


class _Daemon:
    def __init__(self, folder: Path, program: str, arguments: Sequence[str]) -> None:
        folder.mkdir()
        self.folder = folder
        self.address = f"unix:{folder}/socket"
        self.config: list[str] = []
        self.process: Optional["subprocess.Popen[bytes]"] = None
        self._command = [find_program(program), "-f", "-C", "-c", f"{folder}/config", "-Lo",
                         *arguments]

    def _environment(self, state: str) -> dict[str, str]:
        return {"PATH": PATH, "MIBS": "", "MIBDIRS": "/dev/null", "SNMPCONFPATH": "/dev/null",
                "SNMP_PERSISTENT_DIR": str(self.folder / state)}

    def start(self) -> None:
        (self.folder / "config").write_text("\n".join(self.config) + "\n")
        with (self.folder / "log").open("wb") as log:
            process = self.process = spawn(
                [*self._command, self.address], env=self._environment("daemon"),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(lambda: "NET-SNMP version" in self.log() or process.poll() is not None)
        if process.poll() is not None:
            raise HarnessError(f"{self._command[0]} ended:\n{self.log()}")

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            process.wait()

    def log(self) -> str:
        return read_text(self.folder / "log")


class Snmptrapd(_Daemon):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "snmptrapd", ["-X", "-n", "-F", r"trap %v\n", *_OUTPUT])
        self.config = ["disableAuthorization yes"]

    def received(self) -> list[dict[str, Value]]:
        return [parse(line) for line in re.findall(r"^trap (.*)\n", self.log(), re.M)]


class Snmpd(_Daemon):
    """`config` and `address` may change before start()."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "snmpd", ["-I", "-smux"])
        self.agentx = folder / "agentx"
        self.config = ["master agentx", f"agentXSocket {self.agentx}", "agentXPerms 0666 0755",
                       "com2secunix tests default public", "com2sec tests 127.0.0.1 public",
                       "group tests v2c tests", "view all included .1",
                       'access tests "" any noauth exact all all none']

    def try_tool(self, tool: str, *words: Word,
                 security: Sequence[str] = V2C) -> "subprocess.CompletedProcess[str]":
        return run([find_program(tool), *security, *_OUTPUT, "-t", str(PATIENCE), "-r", "0",
                    self.address, *words], env=self._environment("tools"))

    def ask(self, tool: str, *words: Word, security: Sequence[str] = V2C) -> dict[str, Value]:
        return parse(require_success(self.try_tool(tool, *words, security=security)).stdout)

    def get(self, oid: str) -> Value:
        return self.ask("snmpget", oid)[oid]

    def walk(self, oid: str) -> dict[str, Value]:
        return self.ask("snmpbulkwalk", oid)
