# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard in headless Chromium. Every test ends with no error in its console."""
import tempfile
import time
from pathlib import Path

import pytest

from feeder import START, Feeder
from sim.browser import Browser
from sim.dashboard import Dashboard


@pytest.fixture(scope="session")
def chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, \
            Browser(Path(profile)) as browser:
        yield browser


@pytest.fixture
def serve(chromium, installation, folder):
    """serve(database) gives the browser, on the overview, and the server's address."""
    servers = []

    def start(database):
        servers.append(Dashboard(installation, database, folder))
        chromium.reset()
        chromium.hold_refreshes()
        chromium.open(servers[0].address)
        return chromium, servers[0].address

    start.servers = servers
    yield start
    errors = chromium.console_errors()
    chromium.driver.get("about:blank")
    for server in servers:
        server.__exit__()
    assert errors == []


@pytest.fixture
def feed(installation, folder):
    """Two switches, whose history ends about now."""
    with Feeder(installation, folder / "ibpm.db") as feeder:
        feeder("open", "ports 4 2", "cable 0 2", "cable 1 3", f"step {time.time() - START - 900}",
               "busy 0-3 1", "sweep 30", *["skip"] * 30, "sweep 28")
        yield feeder
