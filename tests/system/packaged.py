# SPDX-License-Identifier: BSD-2-Clause
"""What the installed Debian packages hold. scripts/check-packages runs this file."""
import pytest

from debs import DEBS, dpkg, field
from sim.process import output_of, run
from test_docs import require_whole_manual


def test_the_packages_have_the_version_of_the_source():
    assert field("ibpm", "Version") == output_of(["pkg-config", "--modversion", "ibpm"]).strip()


@pytest.mark.parametrize("version, allowed", [
    ("{}-1", True), ("{}-99+b1", True), ("{}~rc1-1", False), ("{}.1-1", False), ("{}0-1", False)])
def test_the_plugin_depends_on_one_upstream_version_of_opensm(version, allowed):
    version = version.format(field("opensm", "source:Upstream-Version"))
    bounds = [need.strip(" )").partition("(")[2].split()
              for need in field("ibpm-opensm", "Depends").split(",") if need.split()[0] == "opensm"]
    assert allowed == all(run(["dpkg", "--compare-versions", version, *bound]).returncode == 0
                          for bound in bounds)


def test_the_package_has_the_whole_manual(folder):
    # Unpacked here, since dpkg may be set up to install no documentation.
    dpkg("--extract", *(deb for deb in DEBS if deb.name.startswith("ibpm_")), folder)
    require_whole_manual(folder / "usr/share/doc/ibpm")


def test_a_program_links_with_the_reader(folder):
    source = folder / "main.c"
    source.write_text("#include <ibpm/reader.h>\n"
                      "int main(void) { void *volatile used = ibpm_reader_open; return !used; }\n")
    flags = output_of(["pkg-config", "--cflags", "--libs", "ibpm-reader"]).split()
    output_of(["cc", source, "-o", folder / "main", *flags])
    output_of([folder / "main"])
