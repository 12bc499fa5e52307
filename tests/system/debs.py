# SPDX-License-Identifier: BSD-2-Clause
"""The packages that scripts/check-packages has built in the folder IBPM_PACKAGED."""
import os
from pathlib import Path

from sim.installation import SOURCE
from sim.process import PATH, output_of

FOLDER = Path(os.environ["IBPM_PACKAGED"])
DEBS = sorted(FOLDER.glob("*.deb"))
PACKAGES = [deb.name.partition("_")[0] for deb in DEBS]
RELEASES = {fixture.name: sorted((FOLDER / fixture.name).glob("*.deb"))
            for fixture in SOURCE.glob("tests/fixtures/release-*")}
HISTORY = Path("/var/lib/ibpm")
CONFIG = Path("/etc/ibpm/ibpm.conf")
# The trigger that indexes man pages takes seconds each time.
DPKG = ("dpkg", "--no-triggers")


def dpkg(*words):
    return output_of([*DPKG, *words], env={"PATH": PATH}, timeout=300)


def field(package, name):
    return output_of(["dpkg-query", "-W", "-f", f"${{{name}}}", package])
