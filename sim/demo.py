# SPDX-License-Identifier: BSD-2-Clause
"""Runs ibpm inside the real OpenSM on a simulated fabric, and shows what it finds."""
import argparse
import math
import select
import shlex
import signal
import sys
import tempfile
import textwrap
import time
from pathlib import Path
from typing import NoReturn, Optional

from .cluster import Cluster, pace
from .dashboard import Dashboard
from .manager import SubnetManager
from .process import HarnessError, find_program, output_of
from .scenario import demo_fabric
from .simulator import Simulator

STEP_SECONDS = 0.5
STARTUP_SECONDS = 900.0  # OpenSM routes tens of thousands of ports for minutes
LONGEST_LISTING = 24

QUESTIONS = {
    "Is all well?": "health",
    "What went wrong in the last day, one line for each cause?": "incidents --since 1d",
    "Which jobs were measured?": "mark list",
    "Which cable has errors?": "errors",
    "Which links flap, or are degraded?": "links",
    "Where does the congestion start?": "congestion",
}
QUERIES = {
    "the busiest ports": """\
SELECT node_name, port, round(xmit_bytes_per_s * 8 / 1e9, 1) AS gbit_per_s
FROM current_rates ORDER BY 3 DESC LIMIT 5""",
    "what happened to links": """\
SELECT time(time, 'unixepoch') AS utc, type, message
FROM events WHERE type LIKE 'link%' ORDER BY time DESC LIMIT 5""",
}


def play(cluster: Cluster, manager: SubnetManager, seconds: float, with_console: bool) -> None:
    keyboard = [sys.stdin] if with_console else []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        if select.select(keyboard, [], [], STEP_SECONDS)[0]:
            if line := sys.stdin.readline():
                print(manager.console(line.strip()), end="")
            else:
                keyboard = []
        cluster.step()


def show(title: str, command: str, output: str) -> None:
    lines = output.strip("\n").splitlines()
    if len(lines) > LONGEST_LISTING:
        lines[LONGEST_LISTING:] = [f"... and {len(lines) - LONGEST_LISTING} more lines"]
    print(f"\n== {title}\n{command}\n" + textwrap.indent("\n".join(lines), "    "))


def show_results(manager: SubnetManager) -> None:
    show("From OpenSM's console", "OpenSM $ perfmgr print_errors",
         manager.console("perfmgr print_errors"))
    worst = max(manager.dump().values(), key=lambda row: int(row["symbol_errors"] or 0))
    for words in (["status"], ["dump", f"{worst['guid']}:{worst['port']}"]):
        show("From the command", "$ ibpm " + shlex.join(words), manager.ibpm(*words))
    for title, command in QUESTIONS.items():
        show(title, f"$ ibpm {command}", manager.try_ibpm(*command.split()).stdout)
    for title, query in QUERIES.items():
        rows = output_of([find_program("sqlite3"), "-readonly", "-column", "-header",
                          "-cmd", ".timeout 10000", manager.database, query])
        show(f"From SQL: {title}", "sqlite> " + query.replace("\n", "\n   ...> ") + ";", rows)


def show_hints(manager: SubnetManager, address: str, with_console: bool) -> None:
    programs = shlex.quote(str(manager.installation.command.parent))
    port = next(iter(manager.topology.links))
    print(f"""
== The dashboard is at {address}

== The simulated fabric keeps running. In another terminal, try:
    export PATH={programs}:$PATH IBPM_RUN_DIR={manager.run_dir}
    ibpm health
    ibpm incidents
    ibpm top
    ibpm stat -c 5
    ibpm events --follow
    ibpm history {port.guid}:{port.number} --since 1d
    ibpm mark report job-4712 --by host
    ibpm run -- sleep 5
    ibpm dump --format csv
    ibpm db qmap dump
    sqlite3 -column -header {manager.database} 'SELECT * FROM events'
    grep ibpm: {manager.folder}/opensm.log""")
    if with_console:
        print("Lines typed here go to OpenSM's console; try `perfmgr print_errors` or `help`.")
    print("Ctrl-C stops everything and removes its files.")


def demonstrate(folder: Path, topology_file: Optional[Path], seconds: float) -> None:
    print("This fabric is SIMULATED by ibsim, and its traffic and faults are made up.\n"
          "So is the day of history that the database begins with.\n"
          "OpenSM and ibpm are the real programs. No InfiniBand hardware is touched.\n")
    file = topology_file or demo_fabric().write(folder / "fabric.topo")
    with Simulator(file, folder / "sim") as simulator, SubnetManager(
            simulator, folder / "sm", keys={"interval": pace(simulator.topology)}) as manager:
        print(f"Starting OpenSM with ibpm on {len(simulator.topology.nodes)} nodes "
              f"and {len(simulator.topology.links)} linked ports...")
        cluster = Cluster(manager).start(STARTUP_SECONDS)
        print("Playing:", *cluster.scenario.story, sep="\n  - ")
        show_results(manager)
        with_console = sys.stdin.isatty()
        with Dashboard(manager.installation, manager.database, folder) as dashboard:
            show_hints(manager, dashboard.address, with_console)
            play(cluster, manager, seconds, with_console)


def duration(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(text)
    return float(text)


def interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--seconds", type=duration, default=math.inf, metavar="N",
                        help="end after playing for N seconds, once the results are shown")
    parser.add_argument("--topology", type=Path, metavar="FILE",
                        help="simulate this output of ibnetdiscover, not a generated fat tree")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, interrupt)
    try:
        with tempfile.TemporaryDirectory(prefix="ibpm-demo-") as folder:
            demonstrate(Path(folder), arguments.topology, arguments.seconds)
    except KeyboardInterrupt:
        pass
    except (HarnessError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    print("\nThe demo has stopped.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
