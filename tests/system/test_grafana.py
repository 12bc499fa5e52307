# SPDX-License-Identifier: BSD-2-Clause
"""Every query of the installed Grafana dashboards, filled in as Grafana would, which is not run."""
import json
import math
import re
import time
from urllib.parse import urlencode

import pytest

from sim import Port, fat_tree, wait_for
from sim.counters import ERRORS
from sim.metrics import Endpoint, prometheus

HOST = """x' OR 1=1; --} $node 0x0000000000000bad"""
SENT, RECEIVED, WAIT = 2 ** 40, 2 ** 38, 2 ** 24
RISES = {name: index + 1 for index, name in enumerate(ERRORS)}
DEAD = "n07 HCA-1"
DEAD_ENDS = {(DEAD, 1, "leaf02", 3), ("leaf02", 3, DEAD, 1)}
HOST_END, LEAF_END = (HOST, 1, "leaf01", 7), ("leaf01", 7, HOST, 1)


@pytest.fixture
def topology():
    """Two hosts have the same awkward name."""
    topology = fat_tree()
    for leaf in ("leaf01", "leaf02"):
        topology.connect(Port(topology.add(HOST, "hca", 1).guid, 1),
                         topology.free_port(topology.node(leaf)))
    return topology


@pytest.fixture
def host(topology):
    return topology.peer(Port(topology.node("leaf01").guid, 7))


def load(installation, name):
    file = installation.prefix / f"share/doc/ibpm/examples/grafana/{name}.json"
    dashboard = json.loads(file.read_text())
    return ({panel["title"]: panel for panel in dashboard["panels"]},
            {variable["name"]: variable for variable in dashboard["templating"]["list"]})


def fill(query, values):
    """Knows only the formats that give a variable's value; `text` would give a node's name."""
    formats = {None: str, "pipe": "|".join, "sqlstring": "'{}'".format}
    return re.sub(r"\$(\w+)|\$\{(\w+):(\w+)\}",
                  lambda match: formats[match[3]](values[match[1] or match[2]]), query)


def inject(simulator, host):
    simulator.set_counters(host, xmit_bytes=SENT, rcv_bytes=RECEIVED, xmit_wait=WAIT, **RISES)
    simulator.set_counters(simulator.topology.peer(host), xmit_bytes=RECEIVED, xmit_wait=2 * WAIT,
                           symbol_errors=99)


def pull_cable(simulator, manager):
    port = simulator.topology.port(DEAD)
    simulator.unlink(port)
    manager.sweep_until(lambda: manager.dump()[port]["state"] == "down")
    manager.sweep()


def ends(row):
    return row["Node"], int(row["Port"]), row["Peer"], int(row["Peer port"])


def choices(topology):
    return {guid: f"{node.name} {guid}" for guid, node in topology.nodes.items()}


def near(count):
    """The sweeps' own MADs count as traffic."""
    return pytest.approx(count, rel=1e-4)


@pytest.mark.parametrize("name, kind", [("sqlite", "frser-sqlite-datasource"),
                                        ("prometheus", "prometheus")])
def test_a_variable_chooses_the_data_source(installation, name, kind):
    panels, variables = load(installation, name)
    chooser = variables.pop("datasource")
    assert (chooser["type"], chooser["query"]) == ("datasource", kind)
    for user in (*panels.values(), *variables.values()):
        assert user["datasource"] == {"type": kind, "uid": "${datasource}"}


def test_the_sqlite_panels_show_what_happened(installation, simulator, topology, new_manager, host):
    panels, variables = load(installation, "sqlite")
    manager = new_manager(keys={"plugins": "sqlite"}).start()

    def show(node=host.guid, since=0):
        values = {"node": node, "__from": since, "__to": math.ceil(time.time() * 1000)}
        shown = {}
        for title, panel in panels.items():
            (target,) = panel["targets"]
            assert target["queryText"] == target["rawQueryText"]
            shown[title] = manager.sql(fill(target["rawQueryText"], values))
            assert all(row[name] > 1e9 for row in shown[title] for name in target["timeColumns"])
        return shown

    assert set(variables) == {"datasource", "node"}
    assert {row["__value"]: row["__text"]
            for row in manager.sql(variables["node"]["query"])} == choices(topology)
    assert show()["Links that are down"] == []

    before = manager.dump()
    inject(simulator, host)
    manager.sweep()
    shown = show()
    seconds = {Port.of(row): row["seconds"] for row in manager.sql("SELECT * FROM current_rates")}
    mine, leafs = seconds[host], seconds[topology.peer(host)]
    assert (shown["Data"], shown["Ports missed"]) == ([{"Fresh": 1}], [{"Missed": 0}])
    assert 0 <= shown["Age of the last sweep"][0]["Age"] <= time.time() - before[host]["time"]
    for title in ("Fabric traffic", "Node traffic"):
        last = shown[title][-1]
        assert (last["Sent"], last["Received"]) == (near(SENT / mine), near(RECEIVED / mine))
    assert shown["Node wait"][-1]["Wait"] == near(WAIT / mine)
    assert {ends(row): row["Sent"] for row in shown["Busiest links"][:2]} == {
        HOST_END: near(SENT / mine), LEAF_END: near(RECEIVED / leafs)}
    assert {ends(row): row["Wait"] for row in shown["Most congested links"]} == {
        HOST_END: near(WAIT / mine), LEAF_END: near(2 * WAIT / leafs)}
    errors = {(HOST_END, name): rise for name, rise in RISES.items()}
    for title, more in (("Node errors", {}), ("New errors", {(LEAF_END, "symbol_errors"): 99})):
        assert {(ends(row), row["Counter"]): row["Errors"] for row in shown[title]} == errors | more

    twin = show(topology.peer(Port(topology.node("leaf02").guid, 7)).guid)
    assert (twin["Node errors"], twin["Node wait"][-1]["Wait"]) == ([], 0)

    pull_cable(simulator, manager)
    shown = show()
    (down,) = shown["Links that are down"]
    assert ends(down) in DEAD_ENDS
    (event,) = [row for row in shown["Events"] if row["Type"] == "link_down"]
    assert DEAD in event["Message"]
    later = show(since=(time.time() + 3600) * 1000)
    assert {title for title, rows in later.items() if not rows} >= {
        "Fabric traffic", "New errors", "Events", "Node traffic", "Node wait", "Node errors"}

    manager.stop()
    manager.keys["interval"] = "100ms"
    manager.start().stop()
    wait_for(lambda: show()["Data"] == [{"Fresh": 0}], "the data to be stale")


def ask(server, path, parameters):
    return json.loads(server.get(f"/api/v1/{path}?{urlencode(parameters)}"))["data"]


def options_of(server, variable, values):
    """A variable's texts, by their values."""
    query = fill(variable["query"], values)
    if match := re.fullmatch(r"label_values\((.+), (\w+)\)", query):
        return {value: value
                for value in ask(server, f"label/{match[2]}/values", {"match[]": match[1]})}
    rows = ask(server, "query", {"query": re.fullmatch(r"query_result\((.+)\)", query)[1]})
    pattern = re.compile(variable["regex"][1:-1].replace("(?<", "(?P<"))
    found = [pattern.search(", ".join(f'{key}="{value}"' for key, value in row["metric"].items()))
             for row in rows["result"]]
    return {match["value"]: match["text"] for match in found}


def rows_of(server, panel, values, at):
    """With the column names that the panel shows. A chart has one row, for the time `at`."""
    if panel["type"] == "timeseries":
        return [{target["legendFormat"]: float(series["values"][-1][1])
                 for target in panel["targets"]
                 for series in ask(server, "query_range", {
                     "query": fill(target["expr"], values), "start": at, "end": at,
                     "step": 1})["result"]}]
    (target,) = panel["targets"]
    names = {old: new for step in panel.get("transformations", [])
             for old, new in step["options"]["renameByName"].items()}
    rows = ask(server, "query", {"query": fill(target["expr"], values), "time": at})["result"]
    return [{names.get(key, key): value
             for key, value in {**row["metric"], "Value": float(row["value"][1])}.items()}
            for row in rows]


@pytest.mark.slow
def test_the_prometheus_panels_show_what_happened(installation, simulator, topology, new_manager,
                                                  host, folder):
    panels, variables = load(installation, "prometheus")
    with Endpoint() as exporter:
        manager = new_manager(keys={"plugins": "prometheus",
                                    "prometheus.listen": exporter.address}).start()
        # Another fabric has the same GUIDs, and must not add to anything.
        (folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms"},
            "scrape_configs": [{"job_name": "ibpm", "static_configs": [
                {"targets": [exporter.address], "labels": {"fabric": fabric}}
                for fabric in ("east", "west")]}]}))
        with prometheus(folder) as server:
            def scraped():
                sweeps = manager.status()["sweeps"]
                wait_for(lambda: server.promql("ibpm_sweeps_total", "fabric")
                         == {"east": sweeps, "west": sweeps}, "a scrape of the last sweep")
                return {port: row["time"] for port, row in manager.dump().items()}

            scraped()
            manager.sweep()
            before = scraped()
            inject(simulator, host)
            manager.sweep()
            after = scraped()
            end = round(max(after.values()) + 0.002, 3)
            window = math.ceil((end - min(before.values())) * 1000) + 2
            values = {"fabric": "east", "node": host.guid, "__rate_interval": f"{window}ms",
                      "__range": "3600s"}
            assert set(variables) == {"datasource", "fabric", "node", "port_guids"}
            assert set(options_of(server, variables["fabric"], {})) == {"east", "west"}
            assert options_of(server, variables["node"], values) == choices(topology)
            values["port_guids"] = list(options_of(server, variables["port_guids"], values))
            assert values["port_guids"] == [manager.dump()[host]["port_guid"]]

            def show(at):
                return {title: rows_of(server, panel, values, at)
                        for title, panel in panels.items()}

            shown = show(end)
            pull_cable(simulator, manager)
            scraped()
            last = show(time.time())
            manager.stop()
            wait_for(lambda: rows_of(server, panels["Data"], values, time.time()) == [{"Value": 0}])

    def rate(count, port=host):
        """Prometheus spreads a rise over no less than its samples, and no more than the window."""
        low, high = count / (window / 1000), count / (after[port] - before[port] - 0.002)
        return pytest.approx((low + high) / 2, abs=(high - low) / 2 + high * 1e-4)

    leaf = topology.peer(host)
    assert (shown["Data"], shown["Ports missed"]) == ([{"Value": 1}], [{"Value": 0}])
    assert 0 <= shown["Age of the last sweep"][0]["Value"] <= time.time() - before[host]
    for title in ("Fabric traffic", "Node traffic"):
        assert shown[title] == [{"Sent": rate(SENT), "Received": rate(RECEIVED)}]
    assert shown["Node wait"] == [{"Wait": rate(WAIT)}]
    busiest = sorted(shown["Busiest links"], key=lambda row: -row["Sent"])
    assert {ends(row): row["Sent"] for row in busiest[:2]} == {
        HOST_END: rate(SENT), LEAF_END: rate(RECEIVED, leaf)}
    assert {ends(row): row["Wait"] for row in shown["Most congested links"]} == {
        HOST_END: rate(WAIT), LEAF_END: rate(2 * WAIT, leaf)}
    errors = [(HOST_END, rise) for rise in RISES.values()]
    for title, more in (("Node errors", []), ("New errors in 15 minutes", [(LEAF_END, 99)])):
        assert sorted((ends(row), row["Errors"]) for row in shown[title]) == sorted(errors + more)
    assert {row["Counter"]: row["Errors"] for row in shown["Node errors"]}.items() >= {
        "symbol_error": RISES["symbol_errors"], "receive_errors": RISES["rcv_errors"]}.items()
    assert shown["Links that are down"] == []
    assert {ends(row) for row in last["Links that are down"]} == DEAD_ENDS
    assert {"Type": "link_down", "Events": 1} in last["Events"]
