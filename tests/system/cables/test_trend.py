# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm trend` on seeded weeks with known answers. Each function gives an hour's value."""
import math
import random

from pytest import approx

from feeder import START, Feeder
from feeder.readings import Reading, write_table
from history.past import Past

HOUR = 3600
HOURS = 168
chance = random.Random()


def poisson(mean):
    if mean > 50:
        return max(0, round(chance.gauss(mean, math.sqrt(mean))))
    count, product = 0, chance.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * chance.random()
    return count


def play(feed, links, script, light=None, hours=HOURS):
    """Link N joins node 2N to node 2N + 1. script(hour) gives the commands before its sweep."""
    chance.seed(1)
    feed(f"ports {2 * links}", f"interval {HOUR}", f"busy 0-{2 * links - 1} 1", "sweep")
    for hour in range(hours):
        feed(*script(hour), "sweep")
        if light:
            table = write_table(feed.database.with_name("table"), START + (hour + 2) * HOUR,
                                light(hour))
            feed(f"table {table}")


def trend(past, *words):
    return past.rows("trend", *words, since=HOUR, until=(HOURS + 1) * HOUR)


def links_in(rows):
    return [int(row["node_name"].removeprefix("node")) // 2 for row in rows]


WORSENING = [  # in their rank
    lambda hour: 2 ** (hour / 12),
    lambda hour: 100 + 2 * hour,
    lambda hour: 50 if hour > 120 else 5,
    lambda hour: 20 if hour >= 144 else 0,
    lambda hour: 65535 * (hour == 10) + 8 * (hour >= 120),
    lambda hour: 2 ** ((hour - 168) / 24) if hour > 72 else 0,
]
NOT_WORSENING = [
    *[lambda hour, mean=mean: mean for mean in (0, 0.05, 0.3, 1, 10, 1000, 10 ** 6)
      for _ in range(6)],
    *[lambda hour: 300 * (chance.random() < 0.05)] * 20,  # bursts, as many all week
    lambda hour: 100 + 90 * math.sin(hour / 24 * 2 * math.pi),
    lambda hour: 10 ** 6 * (hour == 160),
    lambda hour: 10 ** 6 * (161 <= hour <= 163),
    lambda hour: 500 * (90 < hour < 140),  # it has been mended
    lambda hour: 400 - 2 * hour,
    lambda hour: 1000 + hour,
    lambda hour: 0.1 * (hour > 140),
]


def test_rising_errors_are_ranked_and_steady_ones_are_not_listed(feed, past):
    rates = WORSENING + NOT_WORSENING
    play(feed, len(rates), lambda hour: [
        f"add {2 * link + 1} symbol_errors {count}" for link, rate in enumerate(rates)
        if (count := poisson(rate(hour)))])
    rows = trend(past)
    assert links_in(rows) == list(range(len(WORSENING)))
    step = rows[2]
    assert (step["rank"], step["node_name"], step["signal"], step["unit"]) == (3, "node5", "errors",
                                                                               "per_hour")
    assert (step["before"], step["now"]) == (approx(5, rel=0.15), approx(50, rel=0.15))
    assert step["since"] == approx(START + 151 * HOUR)
    assert links_in(trend(past, "node4", "node20")) == [2]


def test_corrected_blocks_light_and_drops(feed, past):
    blocks = {0: lambda hour: 10 ** 6 * 2 ** (hour / 24), 1: lambda hour: 10 ** 9,
              2: lambda hour: 10 ** 6 * (1 + 0.3 * chance.random())}
    powers = {0: lambda hour: -1 - hour / 60, 3: lambda hour: -1 - hour / 30,
              4: lambda hour: chance.gauss(-3, 0.3), 5: lambda hour: -2 - (hour > 100),
              6: lambda hour: -6 + hour / 40, 7: lambda hour: -1 - 8 * (hour == 166)}

    def script(hour):
        yield from (f"add {2 * link} fec_corrected_blocks {round(rate(hour))}" for link,
                    rate in blocks.items())
        if hour > 130:
            yield from ("add 18-19 link_downed 1", "add 20 link_downed 1")  # 20's peer restarts

    play(feed, 11, script, lambda hour: [
        *(Reading(0x1001 + 2 * link, 1, "SN", power(hour)) for link, power in powers.items()),
        Reading(0x1010, 1, "SN", raw_ber=1e-8 * (8 if hour > 140 else 1))])
    rows = trend(past)
    assert [(link, row["signal"]) for link, row in zip(links_in(rows), rows)] == [
        (9, "drops"), (0, "fec_corrected_blocks"), (8, "raw_ber"), (3, "rx_power")]
    assert "; light in at the peer -1.7 dBm, then -3.7 dBm for " in rows[1]["evidence"]
    assert (rows[3]["before"], rows[3]["now"]) == (approx(-2.35, abs=0.15), approx(-6.4, abs=0.15))


def test_a_link_that_was_idle_down_unread_or_another_one_has_not_got_worse(feed, past):
    changes = {0: ["busy 0-3 0", "link 4-5 down 0 unknown 0", "stale 6-7 1"],
               100: ["busy 2-3 1", "link 4-5 active 4 NDR 50000000000", "stale 6-7 0",
                     "cable 8 11", "cable 9 10"]}

    def script(hour):
        yield from changes.get(hour, [])
        if hour >= 100:
            yield from (f"add {port} rcv_errors 40" for port in (0, 2, 4, 6, 8, 12, 14))

    play(feed, 8, script, lambda hour: [Reading(0x100d, 1, "NEW" if hour >= 100 else "OLD")])
    assert links_in(trend(past)) == [7]
    rows = trend(past, "--all")
    assert list(zip(links_in(rows), (row["doubt"] for row in rows))) == [
        (7, None), (0, "idle"), (1, "load_rose")]
    assert "Not counted: 2 that are idle" in past.warnings("trend", since=HOUR, until=169 * HOUR)[0]


def test_a_link_that_fell_back_keeps_its_past(feed, past):
    play(feed, 1, lambda hour: [f"add 0 rcv_errors {50 * (hour > 120)}",
                                *["link 0-1 active 2 NDR 25000000000"] * (hour == 160)])
    assert links_in(trend(past)) == [0]


def test_a_steady_slope_shows_in_few_readings(feed, past):
    feed("ports 2", f"interval {14 * HOUR}", "busy 0-1 1", "sweep")
    for step in range(2, 13):
        table = write_table(feed.database.with_name("table"), START + step * 14 * HOUR,
                            [Reading(0x1000, 1, "SN", -step / 2)])
        feed("sweep", f"table {table}")
    assert [row["signal"] for row in trend(past)] == ["rx_power"]


def test_too_little_history_is_no_all_clear(feed, past):
    play(feed, 1, lambda hour: [f"add 0 symbol_errors {10 ** hour}"], hours=4)
    assert trend(past) == []
    assert "No link has enough history" in past.warnings("trend", since=HOUR, until=5 * HOUR)[0]


def test_old_rounds_are_thinned_within_their_share_and_still_show_the_trend(installation, folder):
    with Feeder(installation, folder / "ibpm.db", {"max_size": 8 << 20}) as feed:
        feed("open")
        play(feed, 25, lambda hour: [], lambda hour: [
            Reading(0x1000 + node, 1, "SN", -1 - hour / 30 * (node == 7)) for node in range(50)])
        hours = [round((time - START) / HOUR) for time, in feed.rows(
            "SELECT time FROM port_diagnostics WHERE node_name = 'node7' ORDER BY time")]
        gaps = [later - earlier for earlier, later in zip(hours, hours[1:])]
        assert feed.fault == "" and (hours[0], hours[-1]) == (2, HOURS + 1)
        assert 20 < len(hours) < 60 and gaps[-1] <= 2 and max(gaps) <= 16
        assert links_in(trend(Past(installation, feed))) == [3]
