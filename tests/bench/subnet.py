# SPDX-License-Identifier: BSD-2-Clause
"""A subnet larger than ibsim can hold, on the scripted agent. subnet.c does the work."""
import json
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean, median

from bench import BRING_UP_SECONDS, Figure, Run, median_ratio
from sim.process import output_of

PROGRAM = "tests/bench/subnet"


def _measure(run: Run, *sizes: int) -> list[dict[str, list[float]]]:
    """The sizes take turns, so that they meet the same noise."""
    build = run.installation.prefix.parent
    output_of(["make", "-C", build, PROGRAM], timeout=BRING_UP_SECONDS)
    samples: dict[int, dict[str, list[float]]] = {lids: defaultdict(list) for lids in sizes}
    for lids in sizes * (1 if run.quick else 3):
        for line in output_of([build / PROGRAM, str(lids), "10"]).splitlines():
            for name, value in json.loads(line).items():
                samples[lids][name].append(value)
    return list(samples.values())


def full_subnet(run: Run) -> Iterator[Figure]:
    """48,000 LIDs on the scripted agent, with 50 µs replies, and a tenth of that"""
    lids = 4800 if run.quick else 48000
    tenth, whole = _measure(run, lids // 10, lids)
    ports = whole["ports"][0]
    yield Figure(f"a sweep of {lids} LIDs, {ports} ports, until published",
                 median(whole["sweep"]) / 1e6, "ms")
    yield Figure("  MADs a port", mean(whole["mads"]) / ports, "", 1.3)
    for phase in ("store", "publishing"):
        yield Figure(f"  {phase}", median(whole[phase]) / 1e6, "ms")
    yield Figure("  over a bare loop", median_ratio(whole["sweep"], whole["bare"]), "times", 1.15)
    for what, name, at_most in (("CPU time a MAD in ibpm's own code", "own_cpu", 1),
                                ("  and in the kernel, for the snapshot file", "kernel_cpu", None)):
        yield Figure(what, median_ratio(whole[name], whole["mads"]) / 1000, "µs", at_most)
    yield Figure("memory a port, with no consumer", max(whole["memory"]) / ports, "bytes")
    growth = ports / tenth["ports"][0]
    for what, name in (("time", "sweep"), ("memory", "memory")):
        yield Figure(f"{what} a port, over that at {lids // 10} LIDs",
                     median(whole[name]) / median(tenth[name]) / growth, "times", 1.2)
