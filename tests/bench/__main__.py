# SPDX-License-Identifier: BSD-2-Clause
"""Runs benchmarks and prints their figures. Exits with 1 if a full run misses a target."""
import argparse
import sys
import tempfile
from pathlib import Path

from bench import (Benchmark, Figure, Run, cables, dashboard, database, hold, incidents, jobs,
                   latency, migration, readers, reroute, scrape, snmp, soak, storm, subnet, sweeps)
from bench.stopwatch import PLACEMENTS
from sim import Installation

BENCHMARKS: dict[str, Benchmark] = {
    "tree-192": sweeps.small,
    "tree-11k": sweeps.medium,
    "tree-70k": sweeps.large,
    "real": sweeps.real,
    "subnet": subnet.full_subnet,
    "latency": latency.slow_agents,
    "reroute": reroute.link_failure,
    "loss": incidents.full_subnet,
    "pages": incidents.simulated,
    "hold": hold.one_second,
    "soak": soak.many_sweeps,
    "db-large": database.large_fabric,
    "db-day": database.one_day,
    "db-size": database.density,
    "db-storm": storm.error_storm,
    "db-migrate": migration.full_file,
    "reports": readers.reports,
    "job": jobs.large_job,
    "cables": cables.week,
    "stat": readers.one_host,
    "dashboard": dashboard.pages,
    "scrape": scrape.fed,
    "scrape-sim": scrape.simulated,
    "snmp": snmp.bulk_walk,
}
QUICK = ("tree-192", "tree-11k", "subnet", "loss", "db-day", "reports", "scrape")


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:12}{function.__doc__}" for name, function in BENCHMARKS.items())
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__,
                                     epilog=f"benchmarks:\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--quick", action="store_true",
                        help="small sizes and no targets; by default only " + ", ".join(QUICK))
    parser.add_argument("--cores", choices=PLACEMENTS, default="apart",
                        help="where ibsim and the programs that are compared run (default: apart)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"no such benchmark: {name}")
    return arguments


def describe(figure: Figure, quick: bool) -> str:
    line = f"  {figure.what:58}{figure.value:10.2f} {figure.unit:6}"
    if figure.target and not quick:
        line += f"{figure.target}: {'MISSED' if figure.missed else 'met'}"
    return line.rstrip()


def main() -> int:
    arguments = parse_arguments()
    missed = False
    for name in arguments.names or (QUICK if arguments.quick else BENCHMARKS):
        print(name, flush=True)
        with (tempfile.TemporaryDirectory(prefix="ibpm-bench-") as folder,
              tempfile.TemporaryDirectory(prefix="ibpm-bench-", dir="/dev/shm") as tmpfs):
            run = Run(Installation(), Path(folder), Path(tmpfs), arguments.quick,
                      arguments.cores)
            for figure in BENCHMARKS[name](run):
                print(describe(figure, arguments.quick), flush=True)
                missed |= figure.missed
    return int(missed and not arguments.quick)


if __name__ == "__main__":
    sys.exit(main())
