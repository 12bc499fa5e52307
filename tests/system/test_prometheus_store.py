# SPDX-License-Identifier: BSD-2-Clause
"""The installed example files, with the real Prometheus, promtool and VictoriaMetrics."""
import shutil
from contextlib import ExitStack

import pytest

from sim import Simulator, SubnetManager, fat_tree, wait_for
from sim.metrics import Endpoint, prometheus, victoria_metrics
from sim.process import find_program, output_of

HOST = "n02 HCA-1"
# ibsim adds the sweeps' own MADs to bytes and packets, but not to this.
QUERY = f'infiniband_hca_port_unicast_receive_packets_total{{hca="{HOST}"}}'
TOTALS = {"east": 123456789012, "west": 987654321098764}


@pytest.fixture
def examples(installation):
    return installation.prefix / "share/doc/ibpm/examples/prometheus"


def configure(examples, folder, replacements):
    text = "".join((examples / name).read_text() for name in ("prometheus.yml", "remote-write.yml"))
    for old, new in replacements.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / "prometheus.yml").write_text(text)
    for name in ("rules.yml", "incident-rules.yml"):
        shutil.copy(examples / name, folder)


def test_the_rules_pass_their_unit_tests(examples):
    assert "SUCCESS" in output_of([find_program("promtool"), "test", "rules", "rules-test.yml"],
                                  cwd=examples)


def start_fabric(stack, installation, folder, total):
    """All have the same GUIDs and names."""
    topology = fat_tree()
    endpoint = stack.enter_context(Endpoint())
    simulator = stack.enter_context(Simulator(topology.write(folder / "topo"), folder / "sim"))
    simulator.set_counter(topology.port(HOST), "unicast_rcv_packets", total)
    keys = {"plugins": "prometheus", "prometheus.listen": endpoint.address, "interval": "500ms"}
    stack.enter_context(SubnetManager(simulator, folder / "sm", keys,
                                      installation=installation)).start()
    return endpoint


@pytest.mark.slow
def test_two_fabrics_reach_one_store_exactly(installation, examples, folder):
    with ExitStack() as stack:
        store = stack.enter_context(victoria_metrics(folder))
        scrapers = {}
        for fabric, total in TOTALS.items():
            site = folder / fabric
            site.mkdir()
            configure(examples, site, {
                "127.0.0.1:9315": start_fabric(stack, installation, site, total).address,
                "store.example:8428": store.address, "hall1": fabric,
                "scrape_interval: 30s": "scrape_interval: 1s", "deadline: 5s": "deadline: 200ms",
                "evaluation_interval: 30s": "evaluation_interval: 1s"})
            scrapers[fabric] = stack.enter_context(prometheus(site))

        for fabric, scraper in scrapers.items():
            assert wait_for(lambda: scraper.promql(QUERY, "fabric")) == {fabric: TOTALS[fabric]}
            wait_for(lambda: scraper.promql("port:infiniband_receive_data_bytes:rate5m", "fabric"))
            assert '"health":"err"' not in scraper.get("/api/v1/rules")
            assert scraper.scrape().value(
                "prometheus_target_scrapes_sample_out_of_order_total") == 0

        def stored():
            store.get("/internal/force_flush")
            found = store.promql(QUERY, "fabric")
            return found if len(found) == len(TOTALS) else None

        assert wait_for(stored) == TOTALS
