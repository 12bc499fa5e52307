# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm report`."""
import csv
import re

import pytest
from pytest import approx

from feeder import START
from history.past import span
from sim.browser import Browser

HOUR = 3600
HOSTILE = "<img src=x onerror=alert(1)>\"&'"
NIGHT = {"since": 145 * HOUR, "until": 169 * HOUR}


@pytest.fixture
def week(feed):
    """Three switches in a ring of ports, with a stop of three hours in the last day."""
    feed("ports 12 3", "cable 0 3", "cable 1 6", "cable 4 7", "cable 2 9", "cable 5 10",
         "cable 8 11",
         f"name 1 {HOSTILE}", f"interval {HOUR}", "sweep")
    for hour in range(2, 170):
        feed(f"add 0 xmit_bytes {25 * 10 ** 9 * HOUR}", f"add 3 rcv_bytes {25 * 10 ** 9 * HOUR}",
             f"add 6 xmit_bytes {(40 if hour == 160 else 4) * 10 ** 9 * HOUR}",
             f"add 3 symbol_errors {10 * (hour > 140)}", "add 7 rcv_errors 100",
             "add 5 xmit_discards 1000", f"add 2 link_downed {int(hour == 150)}",
             *[f"add {port} link_downed 3" for port in (8, 11) if hour == 165],
             "skip" if 152 <= hour <= 154 else "sweep")


def text_of(past, *words, **times):
    flags = [f"--{name}={time}" for name, time in span(**times).items()]
    done = past.installation.run(past.database.parent, "report", *words, *flags, "--db",
                                 past.database)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def test_the_sections_have_the_nights_figures(week, past):
    report = past.rows("report", **NIGHT)
    assert report["since"] == START + NIGHT["since"] and "not read from" in report["unread"][0]
    assert pick(report["summary"], "section", "value") == [
        ("coverage", approx(21 / 24)), ("incidents", 0), ("worst_cables", 3), ("worsening", 1),
        ("trunks", 2)]
    assert pick(report["worst_cables"], "node_name", "port", "physical_errors", "drops") == [
        ("node2", 3, 0, 3), ("node2", 2, 2400, 0), (HOSTILE, 1, 240, 0)]
    assert pick(report["worsening"], "node_name", "port", "now") == [(HOSTILE, 1, 10)]
    assert pick(report["trunks"], "node_name", "port", "xmit_utilisation",
                "peak_xmit_utilisation") == [
        ("node0", 1, approx(0.5), approx(0.5)), ("node2", 1, approx(0.11), approx(0.8))]

    text = text_of(past, **NIGHT)
    assert "Sweeps cover 87.5 % of the time" in text and "Not seen: the fabric was not read" in text
    assert re.findall(r"^(\w[\w ]+)\n[A-Z]{4} ", text, re.M)[-3:] == [
        "Worst cables", "Worsening cables", "Busiest trunks"]
    rows = csv.DictReader(
        text_of(past, "--format=csv", "--section=worst_cables", **NIGHT).splitlines())
    assert [row["physical_errors"] for row in rows] == ["0", "2400", "240"]


def test_trunks_that_failed_and_drops_beside_an_unread_end_are_in_it(feed, past):
    feed("ports 6 3", "cable 0 3", "cable 1 4", "cable 2 5", f"interval {HOUR}", "stale 5 1",
         "sweep")
    for _ in range(23):
        feed(f"add 0 xmit_bytes {45 * 10 ** 9 * HOUR}", f"add 1 xmit_bytes {24 * 10 ** 9 * HOUR}",
             "add 2 link_downed 1", "sweep")
    feed(*(f"link {port} down 0 unknown 0" for port in (0, 3)),
         *(f"link {port} active 1 NDR 12500000000" for port in (1, 4)), "sweep")
    report = past.rows("report", since=HOUR, until=25 * HOUR)
    assert pick(report["trunks"], "port", "xmit_utilisation") == [
        (1, approx(0.9, rel=0.05)), (2, approx(0.46))]
    assert pick(report["worst_cables"], "port", "drops") == [(3, 23)]


def test_a_time_without_sweeps_is_no_quiet_night(feed, past):
    feed("ports 2", "sweep 3")
    text = text_of(past, since=HOUR, until=2 * HOUR)
    assert "Sweeps cover 0 % of the time" in text and text.count(
        "Not known: nothing was read.") == 3


def test_open_incidents_come_first(simulator, new_manager):
    manager = new_manager(keys={"alerts.settle": "10ms"}).start()
    for name, change, count in (("n2", simulator.unlink, 1), ("n2", simulator.relink, 0),
                                ("n3", simulator.unlink, 1)):
        manager.change_subnet(lambda: change(simulator.topology.port(f"{name} HCA-1")))
        manager.sweep_until(lambda: len(manager.sql(
            "SELECT 1 FROM incidents WHERE state = 'open'")) == count)
    report = manager.json("report")
    assert pick(report["incidents"], "hosts", "state") == [("n3", "open"), ("n2", "closed")]
    assert report["summary"][1][
        "message"] == "2 in that time, 0 of them critical; 1 still open at its end."


@pytest.mark.slow
def test_the_page_stands_alone_and_keeps_names_as_text(week, past, folder):
    page = folder / "report.html"
    page.write_text(text_of(past, "--format=html", **NIGHT))
    with Browser(folder / "profile") as browser:
        browser.driver.get(page.as_uri())
        assert browser.texts("h2") == ["Worst cables", "Worsening cables", "Busiest trunks"]
        assert HOSTILE in browser.texts("td") and f"{HOSTILE} port 1: errors" in browser.texts(
            "figcaption")
        assert not browser.find("img, script, link, [src], [href]")
        heights = [bar.rect["height"] for bar in browser.find("figure:only-child rect")]
        assert len(browser.find("svg")) == 3 and heights[-1] > 10 * heights[0]
        assert browser.console_errors() == []
