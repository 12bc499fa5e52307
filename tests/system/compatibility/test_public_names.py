# SPDX-License-Identifier: BSD-2-Clause
"""No public name of a release is lost, and the check for that can fail."""
import re
import shutil

import pytest

from sim import Installation

from .public_names import collect, lost


@pytest.fixture
def released(release_files):
    return (release_files / "names.txt").read_text().splitlines()


@pytest.mark.slow
def test_every_released_name_is_kept(released, installation, folder):
    missing = lost(released, collect(installation, folder))
    if missing:
        pytest.fail("\n".join([f"{len(missing)} public names are lost or changed:", *missing]),
                    pytrace=False)


def test_the_list_is_that_of_the_release(released, release, folder):
    """Nobody makes the test above pass by taking a line out."""
    assert collect(release, folder) == [line for line in released if line[0] != "#"]


# A file, a text in it and its replacement, and a pattern for the lines that this must cost.
# In a program the two texts have the same length, so that it still runs.
DAMAGE = [
    ("bin/ibpm", "poll_budget\0", "poll_budgex\0", "^option poll_budget "),
    ("bin/ibpm", "qmap,sqlite\0", "sqlite,qmap\0", "^option plugins "),
    ("bin/ibpm", "\0unmute\0", "\0unmutx\0", "^(command|flag ibpm) unmute"),
    ("bin/ibpm", "min-wait\0", "min-waix\0", " --min-wait "),
    ("bin/ibpm", "bit_error_rate\0", "bit_error_ratx\0", "bit_error_rate"),
    ("bin/ibpm", "trunks\0", "trunkx\0", "^route /api/trunks"),
    ("sbin/ibpmd", "node-name-map\0", "node-name-max\0", " --node-name-map "),
    ("lib/libibpm.so", "silent_nodes\0", "silent_nodex\0", "silent_nodes"),
    ("lib/libibpm.so", "resume\0", "resumx\0", "^control resume"),
    ("lib/ibpm/sqlite.so", "AS peer_type,", "AS peer_typx,", "^view links: peer_type "),
    ("lib/ibpm/prometheus.so", "ibpm_fresh\0", "ibpm_fresx\0", "^metric ibpm_fresh "),
    ("lib/ibpm/prometheus.so", "fabric_name\0", "fabric_namx\0", "^metric ibpm_fabric_info labels"),
    ("lib/libibpm-reader.so.1", "reader_wait\0", "reader_waix\0", "^export .*reader_wait"),
    ("share/snmp/mibs/IBPM-MIB.txt", "ibpmSweepMads", "ibpmSweepPackets", "^snmp ibpmSweepMads "),
    ("include/ibpm/events.h", "X(GAP, gap)", "X(GAP, hole)", "^event gap "),
    ("include/ibpm/events.h", "uint64_t value;", "uint32_t value, more;", "ibpm_event: value "),
    ("include/ibpm/plugin.h", "FACES_NETWORK 1", "FACES_NETWORK 2", "^macro .*FACES_NETWORK"),
    ("include/ibpm/reader.h", "int timeout_ms)", "long timeout_ms)", "^function .*reader_wait"),
    # Growth costs nothing.
    ("include/ibpm/plugin.h", "uint64_t flags;", "uint64_t flags; int more; char rest[];", None),
    ("include/ibpm/events.h", "X(WINDOW, window)", "X(WINDOW, window) X(MORE, more)", None),
    ("include/ibpm/events.h", "uint8_t reserved[6];", "union { uint8_t reserved[6], a; };", None),
]


def test_a_damaged_installation_loses_just_the_damaged_names(released, release, folder):
    prefix = shutil.copytree(release.prefix, folder / "stage", symlinks=True)
    (folder / "tests").symlink_to(release.prefix.parent / "tests")  # for the feeder
    expected = set()
    for file, old, new, pattern in DAMAGE:
        content = (prefix / file).read_bytes()
        assert old.encode() in content, (file, old)
        (prefix / file).write_bytes(content.replace(old.encode(), new.encode()))
        if pattern:
            lines = {line for line in released if re.search(pattern, line)}
            assert lines, pattern
            expected |= lines
    missing = lost(released, collect(Installation(prefix), folder))
    assert {line.rpartition(": ")[0] for line in missing} == expected


@pytest.mark.parametrize("old, new, verdict", [
    ("option user", "option user = ibpm", None),
    ("option user", "option username", "gone"),
    ("csv dump: port = column 2", "csv dump: port = column 3", "now column 3"),
    ("json dump: .[].lid = number", "json dump: .[].lid", "now without a value"),
    ("struct ibpm_host size >= 56", "struct ibpm_host size >= 104", None),
    ("struct ibpm_host size >= 56", "struct ibpm_host size >= 8", "now 8"),
    ("metric up labels has guid port", "metric up labels has guid lid port", None),
    ("metric up labels has guid port", "metric up labels has guid lid", "now guid lid")])
def test_what_counts_as_lost(old, new, verdict):
    assert lost(["# a comment", old], [new, "command new"]) == (
        [f"{old}: {verdict}"] if verdict else [])
