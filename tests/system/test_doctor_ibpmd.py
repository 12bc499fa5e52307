# SPDX-License-Identifier: BSD-2-Clause
"""ibpm doctor where ibpmd is the manager, beside an OpenSM without the plugin."""
import json

import pytest

from sim.daemon import Daemon


@pytest.fixture
def daemon(new_manager, simulator, folder, installation):
    new_manager(options={"event_plugin_name": None}).start(wait=False).wait_for_log("SUBNET UP")
    with Daemon(simulator, folder / "ibpmd", installation=installation,
                host=simulator.topology.hosts()[1]) as unstarted:
        yield unstarted


def findings(daemon):
    output = daemon.try_ibpm("doctor", "--format", "json").stdout
    assert "OpenSM" not in output
    return {row["check"]: row["advice"] for row in json.loads(output) if row["status"] != "ok"}


@pytest.mark.parametrize("scope", [None, "local"])
def test_a_healthy_one_has_no_finding(daemon, scope):
    daemon.keys["scope"] = scope
    assert findings(daemon.start()) == {}


def test_it_waits_for_a_port(daemon):
    daemon.start(wait=False, words=["--ca", "absent0"]).wait_for_log("absent0")
    assert "ibstat" in findings(daemon)["process"]


def test_its_run_dir_cannot_be_made(daemon):
    (daemon.folder / "file").touch()
    daemon.run_dir = daemon.keys["run_dir"] = daemon.folder / "file/run"
    daemon.start(wait=False).wait_for_log("run_dir=")
    assert "can write" in findings(daemon)["folders"]
