# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard's server with slow clients, stuck queries and little memory."""
import json
import os
import resource
import select
import signal
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

import pytest

from feeder import START, Feeder
from sim import wait_for
from sim.dashboard import Dashboard
from sim.process import PATIENCE
from slow_clients import ask, drip, is_closed, is_whole, memory_of, response_on, send

EVENTS = 20000
LARGE = f"/api/events?since={START}&limit={EVENTS}"  # 25 MB, so two fit in the server's 64 MB
SMALL = f"/api/events?since={START}&limit=1"


@pytest.fixture(scope="module")
def database(installation, tmp_path_factory):
    with Feeder(installation, tmp_path_factory.mktemp("load") / "ibpm.db") as feed:
        feed("open", "ports 4 2", "sweep 2", *EVENTS * ["event trap info -1 " + 500 * '"'], "flush")
    return feed.database


@pytest.fixture
def dashboard(installation, database, folder):
    with Dashboard(installation, database, folder) as server:
        yield server


def answered(clients):
    return select.select(clients, [], [], 0)[0]


def error_on(client):
    with response_on(client) as response:
        assert response.status == 503
        return json.load(response)["error"]


def two_stuck_queries(dashboard):
    """Returns their sockets and their workers. A third query gets a further worker."""
    workers = dashboard.workers()
    assert len(workers) == 2
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)
    clients = [send(dashboard, SMALL) for _ in range(3)]
    (third,) = select.select(clients, [], [], PATIENCE)[0]
    with response_on(third) as response:
        assert len(json.load(response)) == 1
    assert dashboard.workers() == workers
    clients.remove(third)
    return clients, set(workers)


def test_stuck_queries_hold_up_nothing_and_are_stopped(dashboard):
    (abandoned, patient), stuck = two_stuck_queries(dashboard)
    assert dashboard.request("/").status == 200
    assert dashboard.api("status")[0]["ports"] == 4
    abandoned.close()
    wait_for(lambda: len(stuck.intersection(dashboard.workers())) == 1)
    assert not answered([patient])
    assert "took more than 5 s" in error_on(patient)
    assert stuck.isdisjoint(dashboard.workers())
    assert dashboard.request(SMALL).status == 200


def test_a_workers_death_fails_only_the_query_that_it_had(dashboard):
    clients, stuck = two_stuck_queries(dashboard)
    for pid in stuck:
        os.kill(pid, signal.SIGKILL)
    for client in clients:
        assert "ended early" in error_on(client)
    for pid in dashboard.workers():
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not dashboard.workers())
    assert dashboard.request(SMALL).status == 200


def test_unfinished_requests_make_way_for_others(dashboard):
    with ExitStack() as held:
        crowd = [held.enter_context(drip(dashboard)) for _ in range(200)]
        assert [dashboard.request(path).status for path in ("/", SMALL)] == [200, 200]
        wait_for(lambda: sum(not is_closed(client) for client in crowd) <= 128)


def test_slow_readers_of_large_answers_make_way_and_see_the_cut(installation, dashboard):
    before = memory_of(dashboard.pid, "VmRSS")
    with ExitStack() as held:
        readers = [held.enter_context(ask(dashboard, LARGE, version))
                   for version in ("1.0", "1.1", "1.1", "1.1")]
        assert dashboard.request(SMALL).status == 200
        if not installation.sanitizer_preloads:  # which keep freed memory
            wait_for(lambda: memory_of(dashboard.pid, "VmRSS") - before < 64 << 20)
        assert len(json.load(readers.pop())) == EVENTS
        assert sorted(is_whole(reader) for reader in readers) == [False, False, True]


@pytest.mark.slow  # the sanitizers do not survive such a limit
@pytest.mark.parametrize("short, cause", [("workers", "lack of memory"),
                                          ("server", "out of memory")])
def test_short_of_memory_an_answer_is_whole_or_fails(dashboard, short, cause):
    path = LARGE + "&format=csv"
    whole, errors = dashboard.request(path).text, []
    for spare in (0, 1, 4, 16, 128):
        for pid in dashboard.workers() if short == "workers" else [dashboard.pid]:
            limit = memory_of(pid, "VmData") + (spare << 20)
            resource.prlimit(pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
        try:
            reply = dashboard.request(path)
        except (ConnectionError, IncompleteRead):
            continue
        if reply.status != 503:
            assert reply.text == whole
        else:
            errors.append(json.loads(reply.text)["error"])
    assert reply.status == 200 and any(cause in error for error in errors)


def test_a_file_that_the_browser_has_is_not_sent_again(dashboard):
    script, style = dashboard.request("/app.js"), dashboard.request("/style.css")
    assert script.headers["Cache-Control"] == "no-cache"
    assert dashboard.request(SMALL).headers["Cache-Control"] == "no-store"
    with closing(HTTPConnection(urlsplit(dashboard.address).netloc, timeout=PATIENCE)) as browser:
        for known, expected in ((script, (304, "")), (style, (200, script.text))):
            browser.request("GET", "/app.js", headers={"If-None-Match": known.headers["ETag"]})
            response = browser.getresponse()
            assert (response.status, response.read().decode()) == expected
