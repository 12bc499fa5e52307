# SPDX-License-Identifier: BSD-2-Clause
"""Questions to the command and the API about a feeder's database. Times are since START."""
import json
import re
from urllib.parse import unquote, urlencode

from feeder import START
from sim.dashboard import Dashboard
from sim.process import require_success


def span(since, until):
    return {name: START + time for name, time in (("since", since), ("until", until))
            if time is not None}


def pick(rows, *fields):
    """Times are given since START."""
    def value(row, field):
        is_time = field in ("time", "since", "until") and row[field] is not None
        return row[field] - START if is_time else row[field]

    return [tuple(value(row, field) for field in fields) for row in rows]


class Past:
    def __init__(self, installation, feed):
        self.installation, self.database = installation, feed.database

    def run(self, *words, since=None, until=None):
        flags = [f"--{name}={time}" for name, time in span(since, until).items()]
        return self.installation.run(self.database.parent, *words, *flags, "--db", self.database,
                                     "--format", "json")

    def rows(self, *words, **times):
        return json.loads(require_success(self.run(*words, **times)).stdout)

    def warnings(self, *words, **times):
        return require_success(self.run(*words, **times)).stderr.replace("ibpm: ", "").splitlines()

    def _request(self, route, since=None, until=None, **parameters):
        with Dashboard(self.installation, self.database, self.database.parent) as dashboard:
            reply = dashboard.request(f"/api/{route}?{urlencode(span(since, until) | parameters)}")
        assert reply.status == 200, reply.text
        return reply

    def api(self, route, **parameters):
        return json.loads(self._request(route, **parameters).text)

    def api_warnings(self, route, **parameters):
        header = self._request(route, **parameters).headers.get("Ibpm-Warning", "")
        assert not re.search(r":\d\d:\d\d(?! \+0000)", unquote(header)), "a time has no zone"
        return unquote(header).replace(" +0000", "").splitlines()
