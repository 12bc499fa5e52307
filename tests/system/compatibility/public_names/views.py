# SPDX-License-Identifier: BSD-2-Clause
"""The database's views and their columns."""
from .fields import columns


def names(manager):
    for view in manager.sql("SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY name"):
        found = manager.sql("SELECT name FROM pragma_table_info(?) ORDER BY cid", view["name"])
        yield from columns(f"view {view['name']}", [column["name"] for column in found])
