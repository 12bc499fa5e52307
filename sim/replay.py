# SPDX-License-Identifier: BSD-2-Clause
"""Brings the fabric of `ibpmd --selftest --record FILE` back, with its devices' own replies."""
import argparse
import sys
import tempfile
from pathlib import Path

from .daemon import Daemon
from .manager import SubnetManager
from .process import HarnessError, output_of
from .simulator import Simulator


class Replay:
    """Start a Simulator on the file itself, and attach this to a manager before it starts."""

    def __init__(self, record: Path, folder: Path) -> None:
        self.record = record.resolve()
        self.library = folder / "replay.so"
        output_of(["cc", "-std=c11", "-D_GNU_SOURCE", "-shared", "-fPIC",
                   Path(__file__).with_suffix(".c"), "-o", self.library, "-libumad"])

    def attach(self, manager: SubnetManager) -> None:
        manager.preloads.append(self.library)
        manager.environment["IBPM_REPLAY"] = str(self.record)


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/replay", description="Runs ibpmd --selftest on a recorded fabric.")
    parser.add_argument("file", type=Path, help="from ibpmd --selftest --record")
    record = parser.parse_args().file
    with tempfile.TemporaryDirectory(prefix="ibpm-replay-") as name:
        folder = Path(name)
        with Simulator(record, folder) as simulator, SubnetManager(
                simulator, folder / "sm", options={"event_plugin_name": None}) as opensm:
            opensm.start(wait=False).wait_for_log("SUBNET UP")
            daemon = Daemon(simulator, folder / "ibpmd")
            Replay(record, folder).attach(daemon)
            status, report = daemon.selftest()
            print(report + daemon.log(), end="")
            return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (HarnessError, OSError) as error:
        sys.exit(f"replay: {error}")
