# SPDX-License-Identifier: BSD-2-Clause
"""The real opensm with ibpm loaded, on a simulated host, with all its files in one folder."""
import json
import re
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, Self, Sequence, TypeVar

from .console import Console, parse_counter_dump
from .installation import OPENSM_SANITIZER_ENVIRONMENT, Installation, require_no_sanitizer_report
from .process import PATIENCE, HarnessError, Word, read_text, require_success, wait_for
from .simulator import Simulator
from .topology import Node, Port

T = TypeVar("T")
Row = dict[str, Any]

# OpenSM would otherwise read these from the host's /etc/opensm.
_SITE_FILES = ("partition_config_file", "qos_policy_file", "prefix_routes_file", "torus_config",
               "per_module_logging_file")


class SubnetManager:
    """`keys` are ibpm's, without their prefix, and `options` are OpenSM's; None omits one.

    Both may change before start() or write_options(). The interval is a day unless `keys` says
    otherwise, so that after the first sweep only sweep() changes what ibpm shows.
    """

    def __init__(self, simulator: Simulator, folder: Path,
                 keys: Optional[Mapping[str, object]] = None,
                 options: Optional[Mapping[str, object]] = None,
                 environment: Optional[Mapping[str, str]] = None, preloads: Sequence[Path] = (),
                 host: Optional[Node] = None, installation: Optional[Installation] = None) -> None:
        self.simulator = simulator
        self.topology = simulator.topology
        self.installation = installation or Installation()
        self.host = host
        self.folder = folder
        self.run_dir = folder / "run"
        self.state_dir = folder / "state"
        self.database = self.state_dir / "ibpm.db"
        self.options_file = folder / "opensm.conf"
        self.preloads = list(preloads)
        self.environment = dict(environment or {})
        self.keys: dict[str, object] = {
            "run_dir": self.run_dir, "state_dir": self.state_dir, "interval": "1d", **(keys or {})}
        self.options: dict[str, object] = {
            "event_plugin_name": "ibpm", "console": "local", "log_file": folder / "opensm.log",
            "force_log_flush": "TRUE", "accum_log_file": "FALSE", "dump_files_dir": folder,
            "event_db_dump_file": folder / "counters.dump",
            **{option: folder / option for option in _SITE_FILES}, **(options or {})}
        self.process: Optional["subprocess.Popen[bytes]"] = None
        self._console: Optional[Console] = None
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def write_options(self) -> None:
        words = [f"ibpm.{key}={value}" for key, value in self.keys.items() if value is not None]
        options: dict[str, object] = {"event_plugin_options": " ".join(words), **self.options}
        # OpenSM reads this file again at each heavy sweep, so it must never be half written.
        draft = self.options_file.with_suffix(".new")
        draft.write_text("".join(f"{name} {value}\n" for name, value in options.items()
                                 if value is not None))
        draft.replace(self.options_file)

    def start(self, wait: bool = True) -> "SubnetManager":
        """Also restarts, with a fresh log. `wait` is for the first sweep to reach all consumers."""
        assert self.process is None
        self.write_options()
        (self.folder / "opensm.log").unlink(missing_ok=True)
        libraries = [str(self.installation.lib), self.environment.get("LD_LIBRARY_PATH", "")]
        environment = {**OPENSM_SANITIZER_ENVIRONMENT, **self.environment,
                       "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
                       "OSM_CACHE_DIR": str(self.folder), "OSM_TMP_DIR": str(self.folder)}
        screen = self.folder / "opensm.out"
        with screen.open("wb") as output, (self.folder / "opensm.err").open("wb") as errors:
            self.process = self.simulator.spawn_client(
                "opensm", ["--config", str(self.options_file)], self.host, environment,
                [*self.installation.sanitizer_preloads, *self.preloads], cwd=self.folder,
                bufsize=0, stdin=subprocess.PIPE, stdout=output, stderr=errors)
        assert self.process.stdin
        self._console = Console(self.process.stdin, screen, self.wait_for)
        if wait:
            self.wait_until_swept()
        return self

    def take_over_from(self, master: "SubnetManager") -> "SubnetManager":
        """Starts, on another host and with an sm_priority of 1 to 14, and becomes the master.

        ibsim never times out a MAD between two managers, so one that is not answered stops its
        sender's sweeps for good. A starting OpenSM ignores the master's query, and ibsim drops the
        answer to the trap by which a standby claims its higher priority. This avoids both.
        """
        master.console("sweep off")
        master.console("priority 15")
        self.options["log_flags"] = "0x07"  # shows when its first poll of the master is answered
        self.start(wait=False)
        self.wait_for(lambda: "Detected SM" in self.log().partition("Entering STANDBY state")[2])
        self.console("loglevel 0x03")
        del self.options["log_flags"]
        master.console("priority 0")
        master.console("sweep on")
        master.console("resweep heavy")
        self.wait_until_swept()
        return self

    def die_before(self, standby: "SubnetManager") -> None:
        """Kills this master. A poll that it swallowed in dying would stop the standby for good."""
        assert standby.process
        standby.process.send_signal(signal.SIGSTOP)
        try:
            self.console("status")  # by now it has answered a poll that was on its way
            self.sweep()
            self.kill()
        finally:
            standby.process.send_signal(signal.SIGCONT)

    def stop(self) -> None:
        """SIGTERM. Raises unless opensm exits with 0 and no sanitizer has spoken."""
        if self.process is None:
            return
        process = self.process
        try:
            if self.installation.sanitizer_preloads:
                # Until its first MADs are in, OpenSM could cancel a thread inside ASan's
                # symbolizer, and the leak check would wait for that thread's lock for ever.
                self.wait_for(lambda: re.search("Entering (MASTER|STANDBY)", self.log()))
            process.terminate()
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            raise HarnessError(f"opensm ignored SIGTERM\n{self.diagnosis()}") from None
        finally:
            self.kill()
        if process.returncode != 0:
            raise HarnessError(f"opensm exited with {process.returncode}\n{self.diagnosis()}")

    def kill(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            with process:
                process.kill()
            # What a plugin's process prints goes to the log.
            require_no_sanitizer_report(read_text(self.folder / "opensm.err") + self.log())

    def require_alive(self) -> None:
        if self.process is not None and self.process.poll() is not None:
            raise HarnessError(f"opensm ended with {self.process.returncode}\n{self.diagnosis()}")

    def wait_for(self, condition: Callable[[], Optional[T]], what: str = "",
                 timeout: float = PATIENCE) -> T:
        """Like the plain wait_for, but gives up as soon as opensm dies."""
        def while_alive() -> Optional[T]:
            self.require_alive()
            return condition()

        return wait_for(while_alive, what or str(condition), timeout)

    def wait_for_log(self, text: str, timeout: float = PATIENCE) -> None:
        self.wait_for(lambda: text in self.log(), f"`{text}` in the log", timeout)

    def wait_until_swept(self, timeout: float = PATIENCE) -> None:
        self.wait_for_log("SUBNET UP", timeout)
        self.wait_for(lambda: self.try_ibpm("sweep").returncode == 0, "ibpm's first sweep")

    def change_subnet(self, change: Callable[[], None]) -> None:
        """Makes the change, and waits until OpenSM has seen it."""
        before = self.log().count("SUBNET UP")
        change()
        self.wait_for(lambda: self.log().count("SUBNET UP") > before, "OpenSM's next sweep")

    def sweep_until(self, condition: Callable[[], Optional[T]], what: str = "") -> T:
        """For changes that OpenSM must notice before ibpm can."""
        def after_sweep() -> Optional[T]:
            self.sweep()
            return condition()

        return self.wait_for(after_sweep, what or str(condition))

    def log(self) -> str:
        return read_text(self.folder / "opensm.log")

    def ibpm_log(self) -> list[str]:
        return [line.split("ibpm: ", 1)[1] for line in self.log().splitlines() if "ibpm: " in line]

    def diagnosis(self) -> str:
        return "".join(f"--- end of {name}\n{read_text(self.folder / name)[-3000:]}"
                       for name in ("opensm.log", "opensm.err"))

    def console(self, line: str) -> str:
        assert self._console
        return self._console.command(line)

    def console_counters(self) -> dict[Port, Row]:
        """`perfmgr dump_counters mach`, in ibpm's names and units."""
        dump = self.folder / "counters.dump"
        dump.unlink(missing_ok=True)
        self.console("perfmgr dump_counters mach")
        return parse_counter_dump(dump.read_text("utf-8", "replace"))

    def try_ibpm(self, *words: Word, **options: Any) -> "subprocess.CompletedProcess[str]":
        return self.installation.run(self.run_dir, *words, **options)

    def ibpm(self, *words: Word) -> str:
        """The output of `ibpm WORDS`, which must succeed."""
        return require_success(self.try_ibpm(*words)).stdout

    def json(self, *words: Word) -> Any:
        return json.loads(self.ibpm(*words, "--format", "json"))

    def sweep(self) -> None:
        self.ibpm("sweep")

    def status(self) -> Row:
        return dict(self.json("status"))

    def plugins(self) -> dict[str, Row]:
        return {plugin["name"]: plugin for plugin in self.status()["plugins"]}

    def dump(self, *words: str) -> dict[Port, Row]:
        return {Port.of(row): row for row in self.json("dump", *words)}

    def events(self, kind: Optional[str] = None) -> list[Row]:
        """Those that the qmap plugin remembers."""
        events = self.json("db", "qmap", "dump")["events"]
        return [event for event in events if kind in (None, event["type"])]

    def incidents(self, *words: Word) -> list[Row]:
        return list(self.json("incidents", *words))

    def sql(self, query: str, *parameters: object) -> list[Row]:
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", PATIENCE,
                                     uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(query, parameters)]
