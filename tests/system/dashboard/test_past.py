# SPDX-License-Identifier: BSD-2-Clause
"""The API's answers about a past time agree with each other, and stay as they were."""
import csv
import random
import time

import pytest

from feeder import START, Feeder, guid
from feeder.incidents import ACKNOWLEDGED, CLOSED, OPEN, Incident, write_table
from sim.dashboard import Dashboard


@pytest.mark.parametrize("keys", [{}, {"keep_sweeps": 1}, {"keep_sweeps": 1, "keep_minutes": 1}],
                         ids=["sweeps", "minutes", "hours"])
def test_a_series_has_the_errors_of_its_table_and_of_no_later_sweep(installation, folder, keys):
    with Feeder(installation, folder / "ibpm.db", keys) as feed, \
            Dashboard(installation, feed("open", "flush") or feed.database, folder) as dashboard:
        feed("ports 4 2", "cable 0 2", "cable 1 3", "name 0 g1 HCA-1", "sweep")
        for errors in (3, 120, 120, 7):
            feed(f"add 0 symbol_errors {errors}", "add 3 rcv_errors 1", "sweep")
        feed("interval 600", "sweep 14")
        for since, until, own, far in ((10, 30, 123, 2), (10, 39.9, 123, 2), (25, 45, 240, 2),
                                       (41, 42, 7, 1), (1, 9000, 250, 4)):
            span = {"since": START + since, "until": START + until}
            table = sum(row["increase"] for row in dashboard.api("errors", **span))
            assert sum(row["errors"] for row in dashboard.api("series", **span)) == table
            host = dashboard.api("series", node="g1", **span)
            sums = [sum(row[field] for row in host) for field in ("errors", "peer_errors")]
            assert sum(sums) == table and (sums == [own, far] or since == 41 and keys), span


def test_a_server_that_has_long_run_answers_as_a_new_one(installation, folder):
    """The first keeps a fabric, and reads only what has changed."""
    chance, names = random.Random(3), iter(range(100))
    changes = [
        lambda: [f"link {chance.randrange(8)} down 0 unknown 0", "send"],
        lambda: [f"link {chance.randrange(8)} active {chance.choice((1, 4))} NDR 5", "sweep"],
        lambda: [f"cable {chance.randrange(4)} {chance.randrange(4, 8)}", "sweep"],
        lambda: [f"name {chance.randrange(4)} name{next(names)}", "sweep"],
        lambda: [f"ports {chance.choice((8, 10, 12))} 2", "sweep"],
    ]
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 10 2", "sweep 2")
        with Dashboard(installation, feed.database, folder) as old:
            for change in chance.choices(changes, (4, 4, 2, 1, 1), k=25):
                feed(*change())
                (now,) = feed.rows("SELECT max(time) FROM sweeps")[0]
                span = {"since": chance.uniform(START, now), **chance.choice(
                    ({}, {}, {"until": now}))}
                words = [f"--{name}={value:f}" for name, value in span.items()]
                fresh = installation.run(folder, "links", *words, "--db", feed.database,
                                         "--format=csv")
                reply = old.request("/api/problems?format=csv&" + "&".join(
                    word[2:] for word in words))
                assert [line.rsplit(",", 2)[0] for line in reply.text.splitlines()
                        ] == fresh.stdout.splitlines()
                assert [(row["guid"], row["port"], row["node_name"], row["state"], row["peer_guid"])
                        for row in old.api("ports", since=START)] == feed.rows(
                    "SELECT guid, port, node_name, state, peer_guid FROM ports ORDER BY 1, 2")
            assert "name0" not in {row["node_name"] for row in old.api("ports", since=START,
                                                                       until=START + 20)}


def test_csv_has_readable_times_and_a_plus_may_stand_in_a_url(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 2", "sweep", f"event trap info 0 at {guid(0)}", "flush")
        with Dashboard(installation, feed.database, folder) as dashboard:
            (row,) = csv.DictReader(dashboard.request(
                "/api/events?format=csv&since=2023-11-14T23:13:25+01:00"
                "&until=2023-11-14+23:13:35+0100").text.splitlines())
    assert list(row)[-1] == "time_utc" and float(row["time"]) == START + 10
    assert row["time_utc"] == time.strftime("%F %T", time.gmtime(START + 10))


def test_an_incident_that_keeps_changing_keeps_its_states_and_pushes_no_other_out(installation,
                                                                                  folder):
    def publish(*open_ones):
        feed(f"table {write_table(folder / 'table', open_ones)}", "flush")

    with Feeder(installation, folder / "ibpm.db", {"max_size": 4 << 20}) as feed:
        port = [(int(guid(0), 16), 1)]
        feed("open", "ports 2", "interval 60", "sweep")
        publish(Incident(1, START + 1, "an early one", port, CLOSED, START + 2))
        for minute in range(1, 301):
            publish(Incident(2, START + 30, f"{minute} " + "errors " * 50, port,
                             ACKNOWLEDGED if 100 <= minute < 110 else OPEN))
            feed("sweep")
        assert feed.fault == "" and feed.rows("SELECT count(*) FROM former_incident")[0][0] < 150
        with Dashboard(installation, feed.database, folder) as dashboard:
            for minute, state, slack in ((5, "open", 60), (99, "open", 0), (105, "acknowledged", 5),
                                         (115, "open", 60), (295, "open", 0)):
                then, early = dashboard.api("incidents", since=START, until=START + 60 * minute + 1)
                assert (then["state"], early["message"]) == (state, "an early one"), minute
                assert minute <= int(then["message"].split()[0]) <= minute + slack


def test_a_series_that_is_pinned_between_two_sweeps_keeps_its_steps(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 2", "interval 1", "busy 0-1 1", "sweep 1300", "step 0.3",
             "event trap info 0 after the last sweep", "flush", "step -0.3")
        with Dashboard(installation, feed.database, folder) as dashboard:
            (status,) = dashboard.api("status", since=START + 50)
            assert status["settled"] == pytest.approx(status["time"] + 0.3, abs=1e-3, rel=0)
            span = {"since": START + 50, "until": status["settled"]}
            series = dashboard.api("series", **span)
            feed("sweep 2")
            assert dashboard.api("series", **span) == series and len(series) < 600
