# SPDX-License-Identifier: BSD-2-Clause
"""What the pages say of time: its age, its zone, its range, and what was not read in it."""
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs

import pytest
from selenium.webdriver import ActionChains

from feeder import guid
from sim import wait_for

pytestmark = pytest.mark.slow

LINK = f"#/link?guid={guid(0)}&port=1"


def parameters(browser):
    return {name: value for name, (value,) in parse_qs(
        browser.driver.current_url.partition("?")[2]).items()}


def freshness(browser):
    return browser.texts("#freshness")[0]


def age_counts_on(browser, state):
    wait_for(lambda: freshness(browser).startswith(state))
    before = freshness(browser)
    wait_for(lambda: freshness(browser) != before and freshness(browser).startswith(state))
    assert browser.texts(".tiles .freshness")[0].startswith(state)


def test_the_age_counts_on_and_a_lost_server_is_obvious(feed, serve):
    feed("sweep 2")
    browser, address = serve(feed.database)
    ActionChains(browser.driver).move_to_element(browser.find(".chart")[0]).perform()
    age_counts_on(browser, "Fresh")
    browser.find("#live")[0].click()
    age_counts_on(browser, "Paused")
    browser.find("#pin")[0].click()
    age_counts_on(browser, "Pinned")

    serve.servers[0].pause()
    browser.tick()
    age_counts_on(browser, "No server")
    assert "does not answer" in browser.find("#lost")[0].text and browser.find(".chart")
    serve.servers[0].resume()
    wait_for(lambda: browser.tick() or not browser.find("#lost")[0].text)


def test_times_name_their_zone_and_can_be_picked(feed, serve):
    india = timezone(timedelta(hours=5, minutes=30))
    end = datetime.now(india).replace(microsecond=0) - timedelta(seconds=100)
    start = end - timedelta(minutes=10)
    browser, address = serve(feed.database)
    browser.set_zone("Asia/Kolkata")

    def pick(since, until):
        browser.driver.execute_script(
            "document.querySelectorAll('#picker input').forEach((input, at) =>"
            " { input.value = arguments[at]; })", *(f"{each:%FT%T}" for each in (since, until)))
        browser.click("#picker button", "Show")

    shown = [f"{start:%F %T} +05:30 to {end:%F %T} +05:30"]
    browser.open(f"{address}#/overview?since={start.isoformat()}&until={end.isoformat()}")
    assert browser.texts("#range option:checked") == shown
    browser.open(address)
    browser.find("#pick")[0].click()
    pick(end, start)
    assert browser.texts("#refusal") == ["The start must be before the end."]
    pick(start, end + timedelta(days=1))
    assert browser.texts("#refusal") == ["The end is in the future."]
    pick(start, end)
    wait_for(lambda: browser.texts("#range option:checked") == shown)
    assert parameters(browser)["until"] == f"{end.astimezone(timezone.utc):%FT%T}Z"


def test_a_time_without_readings_gives_no_all_clear(feed, serve):
    browser, address = serve(feed.database)
    browser.open(f"{address}#/overview?since=550s&until=450s")
    for title in ("Incidents open", "Links with", "New errors,", "Busiest", "Most congested",
                  "Roots", "Traffic"):
        assert browser.card(title) == [["Nothing was read in this time."]], title
    assert browser.texts(".tiles b")[1:] == ["–"] * 3
    for query, cause in (("since=2030-01-01&until=2030-01-02", "in the future"),
                         ("until=2030-01-02", "in the future"), ("since=1h&until=2h", "earlier")):
        browser.open(f"{address}{LINK}&{query}")
        assert cause in browser.texts("main")[0]
    assert all("400" in error for error in browser.console_errors())
    browser.open(f"{address}#/overview?since=2m&until=2030-01-02")
    assert "has not ended" in browser.texts("#unread")[0]


def test_rates_from_before_the_range_are_not_shown_as_its_own(feed, serve):
    browser, address = serve(feed.database)
    assert "%" in browser.card("Busiest")[0][2]
    browser.open(f"{address}#/overview?since=5s")
    assert browser.card("Busiest") == [["Nothing was read in this time."]]
    assert {(row["xmit_bytes_per_s"], row["errors"], row["cable_errors"])
            for row in serve.servers[0].api("ports", since="5s")} == {(None, None, None)}


def test_a_mark_tells_its_time_and_a_double_click_undoes_the_zoom(feed, serve):
    feed("step -440", "event link_down warning 0 marked", "flush", "step 440")
    browser, address = serve(feed.database)
    (event,) = serve.servers[0].api("events", text="marked")
    browser.open(f"{address}{LINK}&since=15m")

    def on_chart(x=0):
        return ActionChains(browser.driver, duration=0).move_to_element_with_offset(
            browser.find(".chart")[0], x, 0)

    browser.driver.execute_script("document.querySelector('.chart').scrollIntoView(false)")
    readouts = (on_chart(x).perform() or browser.texts(".readout")[0] for x in range(-60, 120, 8))
    mark = next(text for text in readouts if "▼" in text)
    assert re.search(time.strftime("▼ %F %T \\S+ marked", time.localtime(event["time"])), mark)

    on_chart().double_click().perform()
    assert "until" not in parameters(browser)
    for _ in range(2):
        before = parameters(browser)
        on_chart(200).click_and_hold().move_by_offset(100, 0).move_by_offset(
            200, 0).release().perform()
        wait_for(lambda: parameters(browser) != before)
        browser.wait_until_shown()
    zoomed = browser.texts("#range option:checked")
    browser.open(browser.driver.current_url)
    assert browser.texts("#range option:checked") == zoomed and " to " in zoomed[0]
    browser.driver.execute_script("document.querySelector('.chart').scrollIntoView(false)")
    on_chart().double_click().perform()
    wait_for(lambda: parameters(browser) == {"guid": guid(0), "port": "1", "since": "15m"})


def test_a_time_whose_incidents_are_not_kept_gives_no_all_clear(feed, serve):
    browser, address = serve(feed.database)
    browser.open(f"{address}#/overview?since=2m")
    assert browser.card("Open") == [["No incident is open."]]
    feed("close")
    with closing(sqlite3.connect(feed.database)) as database, database:
        database.execute("REPLACE INTO horizon VALUES(10, 1, ?)", (time.time() - 60,))
    for page in (f"{LINK}&since=2m", "#/overview?since=2m"):
        browser.open(address + page)
        assert "incidents that closed up to" in browser.texts("#unread")[0]
    assert browser.card("Open")[0][0].startswith("None is on record.")
