# SPDX-License-Identifier: BSD-2-Clause
"""The Prometheus metrics, with their types and labels."""
import re

from feeder import Feeder
from sim.metrics import Endpoint

# A metric without samples is not on the page, and ibsim has none of these counters.
UNSIMULATED = ("qp1_dropped", "fec_corrected_blocks", "fec_uncorrectable_blocks",
               "fec_corrected_symbols")
SELECTIONS = {"groups": ("traffic", "cast", "wait", "errors", "fec", "links", "health"),
              "types": ("switch", "hca", "router", "aggregation")}


def names(manager, endpoint):
    """`endpoint` is where the manager's prometheus plugin listens."""
    types, labels = {}, {}
    for page in endpoint.scrape(), _page_with_every_counter(manager):
        types.update(re.findall(r"^# TYPE (\w+) (\w+)", page.text, re.M))
        for sample in page.samples:
            labels.setdefault(sample.name, set()).update(sample.labels)
    for name, kind in sorted(types.items()):
        yield f"metric {name} = {kind}"
        if labels.get(name):
            yield f"metric {name} labels has {' '.join(sorted(labels[name]))}"
    for parameter, choices in SELECTIONS.items():
        accepted = [word for word in choices if endpoint.answers(f"/metrics?{parameter}={word}")]
        yield f"route /metrics?{parameter} choices has {' '.join(accepted)}"


def _page_with_every_counter(manager):
    """The same fabric, with the counters that ibsim lacks, and with one that is stuck."""
    ports = f"0-{len(manager.topology.links) - 1}"
    with Endpoint() as endpoint, Feeder.exporter(manager.installation, endpoint.address) as feed:
        feed("open", f"adopt {manager.run_dir}/snapshot", f"stuck {ports} xmit_wait",
             *(f"set {ports} {counter} 1" for counter in UNSIMULATED))
        feed.send_fresh()
        return endpoint.scrape()
