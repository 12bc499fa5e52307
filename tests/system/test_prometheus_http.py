# SPDX-License-Identifier: BSD-2-Clause
"""The prometheus plugin's pages and limits, on made-up snapshots."""
import gzip
import http.client
import resource
from contextlib import ExitStack, closing

import pytest

from feeder import Feeder
from sim import wait_for
from sim.metrics import Endpoint
from slow_clients import ask, drip, is_closed, is_whole, memory_of

BYTES = "infiniband_hca_port_transmit_data_bytes_total"
LARGE = "ports 5000"  # its page is far more than the sockets can hold
NEVER_IDLE = {"idle_timeout": 3600 * 10 ** 9}


@pytest.fixture
def endpoint():
    with Endpoint() as reserved:
        yield reserved


@pytest.fixture
def keys():
    return {}


@pytest.fixture
def feed(installation, endpoint, keys):
    with Feeder.exporter(installation, endpoint.address, **keys) as feeder:
        feeder("open", "ports 4")
        yield feeder


def test_before_the_first_sweep_nothing_is_made_up(feed, endpoint):
    for command in ("flush", "send"):
        feed(command)
        page = endpoint.scrape()
        assert page.value("ibpm_fresh") == 0
        assert not any(word in name for name in page.names
                       for word in ("port", "last_sweep", "sm_state"))


def test_what_is_unknown_is_absent(feed, endpoint):
    feed("unknown 0 xmit_bytes", "stale 1 1", "link 2 active 4 unknown 0", "stuck 3 xmit_wait",
         f"set 3 xmit_bytes {2 ** 63 - 1}")
    feed.send_fresh()
    page = endpoint.scrape()
    assert {s.labels["hca"]: s.value for s in page.find(BYTES)} == {"node2": 0,
                                                                    "node3": 2 ** 63 - 1}
    assert [s.value for s in page.find("ibpm_port_stale")] == [0, 1, 0, 0]
    assert [s.value for s in page.find("infiniband_hca_up")] == [1, 0, 1, 1]
    assert len(page.find("infiniband_hca_raw_rate_bytes_per_second")) == 3
    assert page.value("ibpm_port_lower_bound", counter="xmit_wait") == 1
    assert "ibpm_port_degraded" not in page.names


def test_a_port_shows_a_new_epoch_together_with_its_new_totals(feed, endpoint):
    feed.send_fresh()
    feed("epoch", "stale 0-1 1", "link 0 down 0 unknown 0")
    feed.send_fresh()
    page = endpoint.scrape()
    assert [s.value for s in page.find("ibpm_port_epoch")] == [1, 2, 2]
    assert ([(s.labels["guid"], s.time_ms) for s in page.find("ibpm_port_epoch")]
            == [(s.labels["guid"], s.time_ms) for s in page.find(BYTES)])


@pytest.mark.parametrize("name", ['a",port="9"} 1', "\\" * 127, '\\n"', "{日本}"])
def test_a_name_comes_back_as_it_was(feed, endpoint, name):
    feed(f"name 0 {name}")
    feed.send_fresh()
    page = endpoint.scrape()
    assert page.value(BYTES, hca=name, port=1) == 0
    assert page.value("infiniband_hca_uplink_info", uplink=name) == 1


@pytest.mark.parametrize("ports, kind, owners", [
    ("ports 4", "hca", ["node0"]), ("ports 8 2", "switch", ["node0", "node0"])])
def test_nodes_that_claim_one_port_guid_do_not_collide(feed, endpoint, ports, kind, owners):
    feed(ports, "guid 0-3 0x77")
    feed.send_fresh()
    found = endpoint.scrape().find(f"infiniband_{kind}_port_state", guid=f"0x{0x77:016x}")
    assert [sample.labels[kind] for sample in found] == owners


def test_a_scrape_selects_groups_and_types(feed, endpoint):
    feed.send_fresh()
    health = endpoint.scrape("groups=health").names

    def names(query):
        return endpoint.scrape(query).names - health - {"ibpm_port_stale", "ibpm_port_epoch"}

    groups = {group: names(f"groups={group}")
              for group in ("traffic", "cast", "wait", "errors", "fec", "links")}
    assert [len(found) for found in groups.values()] == [4, 4, 1, 13, 3, 8]
    assert set().union(*groups.values()) == names("") == names("types=hca,router")
    assert (names("groups=wait,fec") == names("groups=wait&groups=fec")
            == groups["wait"] | groups["fec"])
    assert endpoint.scrape("types=switch").names == health


@pytest.mark.parametrize("method, path, status", [
    ("GET", "/metrics?groups=error", 400), ("GET", "/metrics?groups=wait,", 400),
    ("GET", "/metrics?types", 400), ("GET", "/metrics?group=wait", 400), ("GET", "/", 404),
    ("POST", "/metrics", 405), ("HEAD", "/metrics", 200)])
def test_other_requests_get_their_status(feed, endpoint, method, path, status):
    assert endpoint.request(path, method=method).status == status


@pytest.mark.parametrize("accepted, packed", [
    ("gzip", True), ("br, GZIP;q=0.5", True), ("gzip; q=0", False), ("gzipped", False)])
def test_gzip_gives_the_same_page(feed, endpoint, accepted, packed):
    feed("ports 1000 4", "busy 0-999 1")
    feed.send_fresh()
    reply = endpoint.request("/metrics", {"Accept-Encoding": accepted})
    assert reply.headers["Content-Encoding"] == ("gzip" if packed else None)
    text = (gzip.decompress(reply.body) if packed else reply.body).decode()
    ports = text[text.index("# HELP infiniband"):]
    assert endpoint.get("/metrics").endswith(ports) and ports.count("\n") > 30000


def test_a_stalled_scraper_holds_up_nothing_and_gets_one_sweep(feed, endpoint):
    feed("ports 10000", "set 0-9999 xmit_bytes 4")  # far more than the sockets can hold
    feed.send_fresh()
    with closing(http.client.HTTPConnection(*endpoint.host_and_port)) as stalled:
        stalled.request("GET", "/metrics")
        response = stalled.getresponse()
        feed("ports 2", "set 0-1 xmit_bytes 8", "send", "send")
        assert [sample.value for sample in endpoint.scrape().find(BYTES)] == [8, 8]
        text = response.read()
    assert text.count(b'"} 4 ') == text.count(b"\nibpm_port_epoch{") == 10000


@pytest.mark.parametrize("keys", [{"max_connections": 16, **NEVER_IDLE}])
def test_unfinished_requests_make_way_for_scrapes_and_spare_a_slow_reader(feed, endpoint):
    feed(LARGE)
    feed.send_fresh()
    with ExitStack() as held:
        reader = held.enter_context(ask(endpoint, "/metrics"))
        crowd = [held.enter_context(drip(endpoint)) for _ in range(200)]
        assert endpoint.scrape("groups=health").value("ibpm_fresh") == 1
        wait_for(lambda: sum(not is_closed(client) for client in crowd) <= 15)
        assert not is_closed(crowd[-1]) and is_whole(reader)


@pytest.mark.parametrize("keys", [{"max_connections": 2, **NEVER_IDLE}])
def test_slow_readers_make_way_for_scrapes_and_see_the_cut(feed, endpoint):
    feed(LARGE)
    feed.send_fresh()
    with ExitStack() as held:
        readers = [held.enter_context(ask(endpoint, "/metrics", version))
                   for version in ("1.0", "1.1", "1.1")]
        assert endpoint.scrape("groups=health").value("ibpm_fresh") == 1
        assert [is_whole(reader) for reader in readers] == [False, False, True]


@pytest.mark.parametrize("keys", [NEVER_IDLE])
def test_slow_readers_keep_at_most_three_sweeps_in_memory(feed, endpoint):
    feed(LARGE)
    with ExitStack() as held:
        readers = []
        for readers_of_sweep in (1, 1, 1, 2):
            feed.send_fresh()
            readers += [held.enter_context(ask(endpoint, "/metrics"))
                        for _ in range(readers_of_sweep)]
        whole = [is_whole(reader) for reader in readers]
        assert whole.count(False) == 1 and all(whole[-2:])


def test_a_page_without_chunks_has_its_length(feed, endpoint):
    feed("ports 200 4", "busy 0-199 1")
    feed.send_fresh()
    chunked = endpoint.request("/metrics")
    assert chunked.headers["Transfer-Encoding"] == "chunked"
    with ask(endpoint, "/metrics", "1.0") as old:
        closed = endpoint.request("/metrics", {"Connection": "close"})
        for headers, body in ((old.headers, old.read()), (closed.headers, closed.body)):
            assert int(headers["Content-Length"]) == len(body)
            assert body.count(b"\n") == chunked.body.count(b"\n")
            assert body.endswith(chunked.body[chunked.body.index(b"# HELP infiniband"):])


@pytest.mark.slow  # the sanitizers do not survive such a limit
def test_short_of_memory_a_scrape_is_whole_or_fails(feed, endpoint):
    feed(LARGE)
    feed.send_fresh()
    pid, outcomes = feed.process.pid, []
    used = memory_of(pid, "VmData")
    # Connections that overlap each take a stack and a malloc arena, so the need varies.
    for spare in range(0, 32 << 20, 32 << 10):
        resource.prlimit(pid, resource.RLIMIT_DATA, (used + spare, resource.RLIM_INFINITY))
        try:
            reply = endpoint.request("/metrics")
        except (ConnectionError, http.client.IncompleteRead):
            continue
        outcomes.append(reply.status)
        if reply.status == 200:
            break
    assert set(outcomes) == {503, 200}
    resource.prlimit(pid, resource.RLIMIT_DATA, 2 * (resource.RLIM_INFINITY,))
    assert reply.body.count(b"\n") == endpoint.get("/metrics").count("\n")


@pytest.mark.parametrize("keys", [{"idle_timeout": 10 ** 9}])
def test_an_idle_connection_is_closed(feed, endpoint):
    with endpoint.connect() as idle:
        idle.sendall(b"GET /met")
        assert idle.recv(1) == b""


def test_closing_does_not_wait_for_a_stalled_scraper(feed, endpoint):
    feed("ports 10000")
    feed.send_fresh()
    with endpoint.connect() as stalled:
        stalled.sendall(b"GET /metrics HTTP/1.1\r\nHost: ibpm\r\n\r\n")
        assert stalled.recv(12) == b"HTTP/1.1 200"
        feed("close")
        assert not endpoint.answers()
