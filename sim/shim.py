# SPDX-License-Identifier: BSD-2-Clause
"""Keeps programs off real hardware: each runs under umad2sim, or does not run."""
import sysconfig
from pathlib import Path
from typing import Mapping

from .process import HarnessError, find_program, run

LIBRARY = Path("/usr/lib", str(sysconfig.get_config_var("MULTIARCH")), "umad2sim/libumad2sim.so")
DEVICE = "ibsim0"

_proven: set[tuple[str, str]] = set()


def require_shim(program: str, environment: Mapping[str, str], folder: Path) -> None:
    """Raises unless `program` would see the simulated adapter and no other.

    The loader only warns about a preload that it cannot use, and then runs the program anyway.
    """
    key = (program, environment.get("LD_PRELOAD", ""))
    if key in _proven:
        return
    refusal = f"refusing to start {program}, which could reach real hardware"
    if not LIBRARY.is_file():
        raise HarnessError(f"{refusal}: {LIBRARY} is missing; run scripts/install-deps")

    # A static program ignores the request for a list; --version keeps that harmless.
    listing = run([program, "--version"], cwd=folder,
                  env={**environment, "LD_TRACE_LOADED_OBJECTS": "1"})
    if f"\t{LIBRARY} (0x" not in listing.stdout or listing.stderr:
        raise HarnessError(f"{refusal}: it would not load {LIBRARY}\n{listing.stderr}")

    # This reads sysfs and sends nothing.
    adapters = run([find_program("ibstat"), "--list_of_cas"], cwd=folder, env=environment)
    if adapters.stdout.split() != [DEVICE]:
        raise HarnessError(f"{refusal}: its adapters would be {adapters.stdout.split()}\n"
                           f"{adapters.stderr}")
    _proven.add(key)
