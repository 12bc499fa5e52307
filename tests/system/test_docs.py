# SPDX-License-Identifier: BSD-2-Clause
"""The manual is installed whole, and its links lead somewhere."""
import re

from sim.installation import SOURCE


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def require_whole_manual(top):
    assert sorted(file.name for file in (top / "docs").iterdir()) == sorted(
        file.name for file in (SOURCE / "docs").iterdir())
    for page in [top / "README.md", *top.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def test_the_installed_manual_is_whole(installation):
    require_whole_manual(installation.prefix / "share/doc/ibpm")


def test_every_key_is_in_the_man_page():
    table = (SOURCE / "common/config/option_table.c").read_text()
    keys = re.findall(r'^\t\{ "([\w.]+)", ', table, re.M)
    entries = re.findall(r"^\.TP\n(.*)", (SOURCE / "man/ibpm.conf.5").read_text(), re.M)
    assert "interval" in keys and set(keys) <= set(" ".join(entries).split())
