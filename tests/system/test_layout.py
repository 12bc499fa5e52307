# SPDX-License-Identifier: BSD-2-Clause
"""The source keeps to the layout that docs/architecture.md describes."""
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from sim.installation import SOURCE

PRODUCT = ("common", "perfmgr", "event_db_plugins", "reader", "tools")
FILES = [file.relative_to(SOURCE) for top in PRODUCT for file in (SOURCE / top).rglob("*.[ch]")]


def includes(file):
    names = re.findall(r'^#include "(.*)"', (SOURCE / file).read_text(), re.M)
    return [Path(name) if "/" in name else file.parent / name for name in names]


def documented_folders():
    """In the page's order, in which each may use only those before it."""
    page = (SOURCE / "docs/architecture.md").read_text()
    table = page.partition("## Folders")[2].partition("\n## ")[0]
    return re.findall(r"^\| `([\w/]+)/` \|", table, re.M)


def test_the_architecture_page_lists_exactly_the_folders():
    folders = {str(file.parent) for file in FILES}
    others = {"include/ibpm", "tools/dashboard/web", "sim", "tests"}
    assert set(documented_folders()) == folders | others
    assert all((SOURCE / folder).is_dir() for folder in others)


def test_a_file_includes_only_from_its_own_folder_and_those_before_it():
    order = documented_folders()
    joiner = Path("event_db_plugins/sqlite/plugin.c")  # of the subfolders beside it
    assert [(str(file), str(used)) for file in FILES for used in includes(file)
            if order.index(str(used.parent)) > order.index(str(file.parent))
            and file != joiner] == []


def test_plugins_and_the_command_know_nothing_of_the_managers_insides():
    allowed = {"event_db_plugins": ("event_db_plugins/", "common/util/",
                                    "common/snapshot/hosts.h"),
               "tools": ("tools/", "common/", "event_db_plugins/sqlite/samples/read.h",
                         "event_db_plugins/sqlite/retention/loss.h",
                         "event_db_plugins/sqlite/file/backup_lock.h",
                         "event_db_plugins/sqlite/schema/indexes.h",
                         "event_db_plugins/sqlite/schema/routing.h",
                         "event_db_plugins/sqlite/schema/rounds.h"),
               "reader": ("common/",)}
    assert [(str(file), str(used)) for file in FILES if file.parts[0] in allowed
            for used in includes(file) if not str(used).startswith(allowed[file.parts[0]])] == []


def test_no_files_need_each_other_in_a_circle():
    needs = {}
    # An internal.h is no part of its own: it is shared by the files of one part.
    for file in (file for file in FILES if file.name != "internal.h"):
        unit = file.with_suffix("")
        needs.setdefault(unit, set()).update({used.with_suffix("") for used in includes(file)}
                                             - {unit})
    assert set(TopologicalSorter(needs).static_order()) >= needs.keys()


@pytest.mark.parametrize("folder", ["tools", "perfmgr", "event_db_plugins/sqlite"])
def test_few_files_are_loose(folder):
    assert len(list((SOURCE / folder).glob("*.c"))) <= 5
