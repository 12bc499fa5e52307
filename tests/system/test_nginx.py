# SPDX-License-Identifier: BSD-2-Clause
"""The installed proxy example, unchanged, under the real nginx.

The example names the dashboard's default port, so each test has a network of its own.
"""
import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from sim import wait_for
from sim.browser import Browser
from sim.dashboard import Dashboard, Reply
from sim.network import private_network
from sim.process import PATIENCE, find_program, read_text, spawn

pytestmark = pytest.mark.root

PORT = 8080
NAME = "fabric.example"
LOGIN = "operator:secret"
# openssl passwd -6 -salt salt secret
HASH = ("$6$salt$egUxKNxDs8kPfh8iPMNcosMhb2eWah6d3R44JDm5Rj"
        "/j/XWR5E33QPd0YmHXoDHOIDR6kL5D3JcQcz0O8FHE00")
# A site's own settings, of the kinds that could get in the example's way.
SITE = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        proxy_set_header Host $host;
        location ~ \\.(js|css)$ {{ return 404; }}
        include {example};
    }}
}}
"""


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def get(path, login=LOGIN):
    headers = {"Host": f"{NAME}:{PORT}"}
    if login:
        headers["Authorization"] = basic(login)
    with closing(HTTPConnection("127.0.0.1", PORT, PATIENCE)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())


@pytest.fixture(autouse=True)
def network():
    with private_network():
        yield


@pytest.fixture
def nginx(network, installation, folder):
    (folder / "etc").mkdir()
    (folder / "etc/nginx.conf").write_text(SITE.format(
        port=PORT, example=installation.prefix / "share/doc/ibpm/examples/nginx/ibpm.conf"))
    (folder / "etc/ibpm.htpasswd").write_text(f"operator:{HASH}\n")
    log = folder / "nginx.log"
    with spawn([find_program("nginx"), "-p", folder, "-c", "etc/nginx.conf", "-e", log]) as server:
        try:
            # It writes this once it listens.
            wait_for(lambda: (folder / "nginx.pid").exists() or server.poll() is not None, "nginx")
            assert server.poll() is None, read_text(log)
            yield
        finally:
            server.kill()


@pytest.fixture
def dashboard(network, installation, manager, folder):
    with Dashboard(installation, manager.database, folder, "--listen", "127.0.0.1:9316") as running:
        yield running


def test_the_pages_and_the_api_work_through_it(nginx, dashboard, manager, installation):
    # The dashboard itself refuses the name by which nginx is reached.
    assert dashboard.request("/", host=NAME).status == 421

    moved = get("/ibpm")
    assert (moved.status, moved.headers["Location"]) == (301, f"http://{NAME}:{PORT}/ibpm/")
    files = [file.name for file in (installation.prefix / "share/ibpm/dashboard").iterdir()]
    assert "app.js" in files
    for name in "", *files:
        through, direct = get(f"/ibpm/{name}"), dashboard.request(f"/{name}")
        assert (through.status, through.text) == (200, direct.text)
        for header in "Content-Type", "Content-Security-Policy":
            assert through.headers[header] == direct.headers[header]

    assert json.loads(get("/ibpm/api/status").text)[0]["ports"] == len(manager.dump())
    assert [node["node_name"] for node in json.loads(
        get("/ibpm/api/search?text=n03%20HCA").text)] == ["n03 HCA-1"]
    cut = get("/ibpm/api/ports?limit=1&format=csv")
    assert (len(cut.text.splitlines()), cut.headers["Ibpm-Truncated"]) == (2, "1")
    refused = get("/ibpm/api/errors?since=nonsense")
    assert refused.status == 400 and "nonsense" in json.loads(refused.text)["error"]


def test_nothing_is_served_without_the_password(nginx):
    for path in "/ibpm/", "/ibpm/app.js", "/ibpm/api/status":
        # The right one gets as far as the dashboard, which does not run.
        assert [get(path, login).status for login in
                (None, "operator:wrong", "stranger:secret", LOGIN)] == [401, 401, 401, 502]


def test_the_password_goes_no_further(nginx):
    with socket.create_server(("127.0.0.1", 9316)) as behind, ThreadPoolExecutor(1) as thread:
        behind.settimeout(PATIENCE)
        thread.submit(get, "/ibpm/api/status")
        with behind.accept()[0] as connection, connection.makefile() as lines:
            request = "".join(iter(lines.readline, "\n"))
    assert request.startswith("GET /api/status ") and "Authorization" not in request


@pytest.mark.slow
def test_a_browser_stays_below_the_prefix(nginx, dashboard, folder):
    with Browser(folder / "chromium") as browser:
        browser.driver.execute_cdp_cmd("Network.enable", {})
        browser.driver.execute_cdp_cmd("Network.setExtraHTTPHeaders",
                                       {"headers": {"Authorization": basic(LOGIN)}})
        browser.open(f"http://127.0.0.1:{PORT}/ibpm/")
        browser.click("nav a", "Map")
        browser.wait_until_shown("Map")
        assert "leaf01" in browser.texts("main")[0]
        assert browser.driver.current_url.startswith(f"http://127.0.0.1:{PORT}/ibpm/")
        assert browser.console_errors() == []
