# SPDX-License-Identifier: BSD-2-Clause
"""The names in a table or a JSON document."""
import csv
import json

_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
               float: "number"}


def columns(prefix, names):
    """With their positions, since programs also take columns by number."""
    return [f"{prefix}: {name} = column {number}" for number, name in enumerate(names, 1)]


def csv_fields(prefix, text):
    return columns(prefix, next(csv.reader(text.splitlines()), []))


def json_fields(prefix, text):
    """Paths as jq writes them, with their types. A field that is null throughout has no type."""
    types = {}

    def visit(path, value):
        types.setdefault(path, set())
        if value is not None:
            types[path].add(_JSON_TYPES[type(value)])
        if isinstance(value, dict):
            for key, member in value.items():
                visit(f"{path.rstrip('.')}.{key}", member)
        elif isinstance(value, list):
            for member in value:
                visit(f"{path}[]", member)

    if text:
        visit(".", json.loads(text))
    return [f"{prefix}: {path}" + (f" = {' or '.join(sorted(found))}" if found else "")
            for path, found in types.items()]
