# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard's server and its API."""
import csv
import re
import shutil

import pytest

from feeder import START, Feeder, guid
from sim import Installation, Port, fat_tree
from sim.dashboard import Dashboard
from sim.installation import SOURCE

ALWAYS = {"since": START - 1}


@pytest.fixture
def dashboard(manager, installation, folder):
    with Dashboard(installation, manager.database, folder,
                   "--allow-host", "ibpm.example") as server:
        yield server


def test_its_rows_are_those_of_the_command(simulator, manager, dashboard):
    simulator.set_counter(simulator.topology.port("leaf01", 2), "symbol_errors", 9)
    manager.sweep()
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    manager.sweep_until(lambda: manager.events("link_down"))
    span = {"since": START, "until": manager.status()["last_sweep"]["time"] + 1}
    words = ["--since", str(span["since"]), "--until", str(span["until"])]
    assert dashboard.api("errors", **span) == manager.json("errors", *words) != []
    assert dashboard.api("problems", **span) == manager.json("links", *words) != []
    assert dashboard.api("events", type="link_down", **span) == manager.json(
        "events", "--type", "link_down", *words) != []
    reply = dashboard.request("/api/errors?format=csv")
    assert "attachment" in reply.headers["Content-Disposition"]
    assert next(csv.DictReader(reply.text.splitlines()))["increase"] == "9"


def test_search_takes_a_name_a_guid_or_a_lid(simulator, dashboard):
    port = simulator.topology.port("n05 HCA-1")
    lid, pairs = simulator.lid(port), re.findall("..", port.guid[2:])
    for text in ("n05", "N05   hca", port.guid, port.guid[-6:], f"lid:{lid}", f"LID {lid}",
                 f"{lid:#06x}", ":".join(pairs), ":".join(pairs[-3:])):
        assert [row["guid"] for row in dashboard.api("search", text=text)] == [port.guid], text
    assert dashboard.api("search", text=simulator.lid(port))[0]["guid"] == port.guid
    for text in ("' OR 1=1 --", "LID 999", port.guid[:6]):
        assert dashboard.api("search", text=text) == [], text
    assert len(dashboard.api("search", text=port.guid[:7])) == len(simulator.topology.nodes)


def test_search_ignores_runs_of_spaces_and_sorts_as_people_do(installation, folder):
    names = ["rack  2   a", "rack 10 a", "old rack 1"]
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 3", *(f"name {2 - at} {name}" for at, name in enumerate(names)),
             "sweep")
        with Dashboard(installation, feed.database, folder) as dashboard:
            for text, found in (("rac", names), ("ack 2 a", names[:1])):
                assert [row["node_name"] for row in dashboard.api("search", text=text)] == found


@pytest.mark.parametrize("topology", [fat_tree(pods=2, cores_per_spine=1)], ids=["three-levels"])
def test_tiers_and_trunks_come_from_the_topology(simulator, manager, dashboard):
    tiers = {(row["node_name"][:-2], row["tier"]) for row in dashboard.api("switches")}
    assert tiers == {("leaf", 1), ("spine", 2), ("core", 3)}
    bad = simulator.topology.port("n03 HCA-1")
    simulator.set_counter(bad, "symbol_errors", 9)
    manager.sweep()
    trunks = dashboard.api("trunks", metric="errors")
    assert 2 * sum(row["cables"] for row in trunks) == len(simulator.topology.links)
    assert [(Port(row["guid"], row["worst_port"]), row["peer_guid"], row["worst"])
            for row in trunks if row["worst"]] == [(simulator.topology.peer(bad), None, 9)]


def test_rates_and_series_are_exact_and_of_the_time_asked_for(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed, \
            feed_and_serve(feed, installation, folder) as dashboard:
        ports = dashboard.api("ports", node=guid(0), until=START + 21, **ALWAYS)
        assert [(row["xmit_bytes_per_s"], row["errors"]) for row in ports] == [(1e9, 0), (1e9, 0)]
        (busiest,) = dashboard.api("ports", sort="utilisation", **ALWAYS)
        assert (busiest["guid"], busiest["cable_utilisation"]) == (guid(1), 0.5)
        series = dashboard.api("series", node=guid(0), **ALWAYS)
        assert [(row["xmit_bytes_per_s"], row["errors"]) for row in series] == [(2e9, 0), (0, 7)]
        assert [row["errors"] for row in dashboard.api("series", **ALWAYS)][-2:] == [0, 7]

        feed("sweep 2000")
        merged = dashboard.api("series", node=guid(0), **ALWAYS)
        assert len(merged) <= 602 and sum(row["errors"] for row in merged) == 7
        sent = sum(row["xmit_bytes_per_s"] * row["seconds"] for row in merged)
        assert sent == pytest.approx(2e10)


def feed_and_serve(feed, installation, folder):
    feed("open", "ports 4 2", "sweep", "add 0-1 xmit_bytes 10000000000", "sweep",
         "add 2 xmit_bytes 250000000000", "add 1 symbol_errors 7", "sweep")
    return Dashboard(installation, feed.database, folder)


def test_a_limit_keeps_the_newest_events_and_says_so(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed, \
            feed_and_serve(feed, installation, folder) as dashboard:
        feed(*(f"event trap {('info', 'warning')[n % 2]} -1 number {n}" for n in range(9)), "flush")
        newest = dashboard.api("events", limit=2, severity="warning", **ALWAYS)
        assert [row["message"] for row in newest] == ["number 5", "number 7"]
        assert len(dashboard.api("events", text="BER 3", **ALWAYS)) == 1
        assert [dashboard.request(f"/api/events?since={START}&limit={limit}").headers[
            "Ibpm-Truncated"] for limit in (8, 9)] == ["1", None]


def test_wrong_requests_are_refused_with_their_cause(dashboard):
    for path, status, cause in [
            ("/api/dance", 404, "no such route"), ("/api/ports?sort=1;DROP", 400, "allowed"),
            ("/api/ports?limit=100001", 400, "1 to 100000"), ("/api/ports?node=x", 404, "no node"),
            ("/api/series?node=n01,n02", 400, "one node"), ("/api/events?since=soon", 400, "soon"),
            ("/api/incidents?id=77", 404, "no incident"), ("/api/hosts?incident=x", 400, "number"),
            ("/api/cable", 400, "node"), ("/api/congestion?at=x", 400, "allowed"),
            ("/api/events?type=dance", 400, "dance"), ("/api/window?name=../totals", 400, "name"),
            ("/api/window?name=gone", 404, "expired"), ("/../../../bin/ibpm", 404, "no such page"),
            ("/%2e%2e/dashboard/app.js", 404, "no such page")]:
        reply = dashboard.request(path)
        assert (reply.status, cause in reply.text) == (status, True), path
    assert dashboard.request("/api/status", method="POST").status == 405


def test_only_our_own_host_names_are_answered(dashboard):
    answered = {host: dashboard.request("/api/status", host=host).status for host in (
        "localhost:9316", "127.0.0.1", "[::1]:80", "IBPM.example", "other.example",
        "127.0.0.1.other.example", "localhost.other.example")}
    assert list(answered.values()) == [200] * 4 + [421] * 3
    policy = dashboard.request("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_database_that_goes_and_returns_is_followed(manager, dashboard):
    manager.stop()
    aside = manager.database.rename(manager.state_dir / "aside")
    reply = dashboard.request("/api/status")
    assert reply.status == 503 and "no database" in reply.text
    shutil.copy(aside, manager.database)
    assert dashboard.api("status")[0]["ports"] == len(manager.topology.links)


@pytest.mark.root
def test_it_serves_a_copy_as_a_user_who_can_write_nothing(manager, installation, folder):
    manager.stop()
    copy = shutil.copy(manager.database, folder / "copy.db")
    before = copy.read_bytes()
    public = Installation(shutil.copytree(installation.prefix, folder / "stage", symlinks=True))
    with Dashboard(public, copy, folder, user=54321, group=54321, extra_groups=[]) as dashboard:
        assert len(dashboard.api("ports")) == len(manager.topology.links)
        assert "<main" in dashboard.request("/").text
        has_charts = (public.prefix / "share/ibpm/dashboard/dygraph.js").exists()  # not in the RPMs
        assert ("Dygraph" in dashboard.request("/dygraph.js").text) == has_charts
    assert copy.read_bytes() == before


def test_the_manual_has_every_route(dashboard):
    routes = re.findall(r"\tX\((\w+),", (SOURCE / "tools/dashboard/server/api.h").read_text())
    manual = re.findall(r"^\.TP\n\\fB/api/(\w+)", (SOURCE / "man/ibpm-api.7").read_text(), re.M)
    assert sorted(manual) == sorted(routes) != []
