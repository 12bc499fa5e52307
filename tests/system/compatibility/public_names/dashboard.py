# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard's routes, with their parameters and fields."""
import re
from urllib.parse import urlencode

from sim.dashboard import Dashboard

from .fields import csv_fields, json_fields

# What some routes need in order to have rows. The others ignore it.
NEEDED = {"window": {"name": "closed"}, "search": {"text": "n02"}}
PARAMETERS = ("since", "until", "limit", "format", "node", "type", "severity", "text", "name",
              "by", "sort", "metric")
CHOICES = {"severity": ("info", "warning", "error"), "by": ("node", "port"),
           "sort": ("port", "utilisation", "wait", "errors"),
           "metric": ("utilisation", "wait", "errors")}


def names(manager):
    page = manager.installation.prefix / "share/man/man7/ibpm-api.7"
    if not page.exists():  # release 0.1.0
        page = manager.installation.prefix / "share/doc/ibpm/docs/dashboard.md"
    manual = page.read_text()
    with Dashboard(manager.installation, manager.database, manager.folder) as dashboard:
        return [line for route in sorted(set(re.findall(r"/api/(\w+)", manual)))
                for line in _describe(dashboard, route)]


def _describe(dashboard, route):
    def get(**parameters):
        """Empty if the request is refused."""
        query = urlencode({**NEEDED.get(route, {}), **parameters})
        reply = dashboard.request(f"/api/{route}?{query}")
        return reply.text if reply.status == 200 else ""

    def fields(name, **parameters):
        return [*json_fields(f"{name} json", get(**parameters)),
                *csv_fields(f"{name} csv", get(format="csv", **parameters))]

    def finds_nothing(**parameters):
        return get(**parameters).split() in ([], ["[]"], ["[", "]"])

    name = f"route /api/{route}"
    if finds_nothing():
        return
    # A route ignores a parameter that it does not know. If it knows it, nonsense finds nothing.
    known = [parameter for parameter in PARAMETERS if finds_nothing(**{parameter: "non/sense"})]
    yield f"{name} parameters has {' '.join(known)}"
    for parameter in filter(CHOICES.get, known):
        accepted = [choice for choice in CHOICES[parameter] if get(**{parameter: choice})]
        yield f"{name}?{parameter} choices has {' '.join(accepted)}"
    yield from fields(name)
    if "by" in known:
        yield from fields(f"{name}?by=port", by="port")
