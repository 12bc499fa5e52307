# SPDX-License-Identifier: BSD-2-Clause
"""Compares two lists of public names. A line has one of four forms:

    NAME                the name must stay
    NAME = TEXT         and so must its text
    NAME >= NUMBER      its number may grow
    NAME has WORD...    it may gain words

A line that starts with # is a comment.
"""
import re

_LINE = re.compile(r"(.*?)(?: (=|>=|has) (.*))?")


def lost(released, current):
    """The lines of `released` that `current` does not keep, each with what became of it."""
    now = {name: (relation, value) for name, relation, value in _parse(current)}
    found = []
    for name, relation, value in _parse(released):
        line = f"{name} {relation} {value}" if relation else name
        if name not in now:
            found.append(f"{line}: gone")
        elif relation and not (now[name][0] == relation and _keeps(relation, value, now[name][1])):
            found.append(f"{line}: now {now[name][1] or 'without a value'}")
    return found


def _parse(lines):
    return [_LINE.fullmatch(line).groups() for line in lines if line and line[0] != "#"]


def _keeps(relation, old, new):
    if relation == ">=":
        return int(new) >= int(old)
    if relation == "has":
        return set(new.split()) >= set(old.split())
    return new == old
