# SPDX-License-Identifier: BSD-2-Clause
"""The notify plugin, and the installed examples for it and for Alertmanager."""
import email
import email.policy
import os
import shutil
import signal
from pathlib import Path

import pytest

from incidents.faults import Pager, announced, power_off, power_on, pull
from incidents.listeners import mail_server, webhook
from sim import fat_tree, wait_for
from sim.metrics import Endpoint, alertmanager, prometheus


def notify(manager):
    return manager.plugins()["notify"]


def wait_for_fault(manager, text):
    return manager.wait_for(lambda: text in (notify(manager)["fault"] or "") and notify(manager))


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    try:
        return status.read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.root
def test_the_program_is_not_root_and_has_nothing_of_the_managers(start, folder):
    pager = Pager(folder, "id -u >user; env >environment; ls /proc/self/fd >files\n"
                          "ps=/proc/$PPID/cmdline; tr '\\0' ' ' <$ps >parent")
    manager = start({**pager.keys, "isolate": "none"})
    power_off(manager, "n06")
    pager.changes(manager, 1)
    assert int((pager.folder / "user").read_text()) != 0
    assert "ibpm-plugin-host" in (pager.folder / "parent").read_text()
    assert "LD_PRELOAD" not in (pager.folder / "environment").read_text()
    assert (pager.folder / "files").read_text().split() == ["0", "1", "2", "3"]  # 3 is ls's own

    manager.keys["user"] = "root"
    manager.write_options()
    done = manager.try_ibpm("reload")
    assert done.returncode == 3 and "not run as root" in done.stderr
    assert wait_for_fault(manager, "not run as root")["state"] == "failed"


def test_the_time_limit_ends_the_program_and_all_its_children(start, folder):
    pager = Pager(folder, "trap '' TERM\nsleep 999 & echo $! >>pids\n"
                          "(setsid sleep 999 & echo $! >>pids)\n"
                          "echo $$ >>pids; echo 'still waiting'; wait")
    manager = start({**pager.keys, "notify.timeout": "2s", "notify.retries": 0})
    power_off(manager, "n06")
    status = wait_for_fault(manager, "killed after 2 s (notify.timeout): still waiting")
    assert "1 given up" in status["detail"] and status["restarts"] == 0
    pids = (pager.folder / "pids").read_text().split()
    assert len(pids) == 3 and not any(map(is_running, pids))


def test_a_failure_shows_and_is_tried_again_in_order_also_after_a_restart(start, folder):
    pager = Pager(folder, "[ -e mended ] || { echo 'no route to host' >&2; exit 7; }")
    manager = start(pager.keys)
    power_off(manager, "n06")
    wait_for_fault(manager, "failed for incident 1: it exited with status 7: no route to host")
    assert "no route to host" in manager.ibpm("status")
    assert manager.try_ibpm("health").returncode == 1
    power_on(manager, "n06")
    manager.wait_for(lambda: "2 waiting" in notify(manager)["detail"])
    manager.kill()
    manager.start()
    wait_for_fault(manager, "status 7")
    (pager.folder / "mended").touch()
    assert pager.changes(manager, 2) == ["open hosts_down", "closed hosts_down"]
    manager.wait_for(lambda: not notify(manager)["fault"])


def test_a_run_that_outlives_its_plugin_is_not_repeated(topology, start, folder):
    pager = Pager(folder, "touch begun; until [ -e go ]; do sleep 0.05; done")
    manager = start(pager.keys)
    power_off(manager, "n06")
    manager.wait_for((pager.folder / "begun").exists)
    os.kill(notify(manager)["pid"], signal.SIGKILL)
    manager.wait_for(lambda: notify(manager)["restarts"] and notify(manager)["state"] == "running")
    pull(manager, topology.port("leaf01", 5))
    (pager.folder / "go").touch()
    assert pager.changes(manager, 2) == ["open hosts_down", "open link_down"]


@pytest.mark.parametrize("topology", [fat_tree(leaves=4, hosts_per_leaf=22)], ids=["96 slow"])
def test_the_backlog_is_bounded_and_a_dead_switch_goes_first(start, folder):
    pager = Pager(folder, "until [ -e go ]; do sleep 0.05; done")
    manager = start({**pager.keys, "notify.timeout": "1h"})
    announced(manager, 96)
    for command in ("ack", "unack") * 5:
        manager.ibpm(command, "--kind", "link_degraded")
        manager.sweep()
    power_off(manager, "leaf02")
    manager.wait_for(lambda: "1000 waiting, 0 failed runs, 0 given up, 57 dropped"
                     in notify(manager)["detail"])
    assert "some are dropped" in notify(manager)["fault"]
    (pager.folder / "go").touch()
    assert pager.changes(manager, 2)[1] == "open switch_down"


def test_syslog_gets_what_is_severe_enough(start, compile_c, folder):
    file = folder / "syslog"
    file.touch(0o666)
    file.chmod(0o666)
    manager = start({"plugins": "notify", "notify.syslog": "on", "notify.severity": "critical"},
                    environment={"SYSLOG_FILE": str(file)},
                    preloads=[compile_c("interpose/syslog_file.c", "syslog_file.so")])
    power_off(manager, "n02")
    announced(manager, 1)
    power_off(manager, "leaf02")

    def lines():
        return [line for line in file.read_text().splitlines() if ">incident" in line]

    assert manager.wait_for(lines) == ["<2>incident 2 open: critical switch_down: switch leaf02 is "
                                       "down, with 6 links and 4 hosts: n[05-08]"]


@pytest.mark.parametrize("keys, cause", [({}, "needs notify.exec"),
                                         ({"notify.exec": "/no/pager"}, "cannot run /no/pager")])
def test_a_plugin_that_could_page_nobody_says_so_at_once(start, keys, cause):
    wait_for_fault(start({"plugins": "notify", **keys}), cause)


def test_the_death_of_the_subnet_managers_own_leaf_is_paged(topology, simulator, start, pager):
    manager = start({**pager.keys, "fabric": "hall2"})
    for change, count in ((simulator.unlink, 1), (simulator.relink, 2)):
        change(topology.port("n01 HCA-1"))
        manager.console("resweep heavy")
        pager.changes(manager, count)
    assert [(page["id"], page["state"], page["kind"], page["severity"], page["fabric"])
            for page in pager.pages()[:2]] == [
        (0, state, "sm_changed", "critical", "hall2") for state in ("open", "closed")]


def with_a_hostile_leaf():
    fabric = fat_tree(speed="HDR")
    leaf = fabric.add("<!channel> $(id) é'\\", "switch", 1)
    fabric.connect(fabric.free_port(leaf), fabric.free_port(fabric.node("leaf01")), speed="HDR")
    return fabric


HOSTILE = pytest.mark.parametrize("topology", [with_a_hostile_leaf()], ids=["hostile"])


@pytest.fixture
def examples(installation):
    return installation.prefix / "share/doc/ibpm/examples"


@pytest.fixture
def page_with(examples, start, folder, topology):
    """page_with(EXAMPLE, SETTINGS) lets the hostile leaf die, and returns its incident."""
    def page(name, settings):
        program = Path(shutil.copy(examples / "notify" / name, folder))
        Path(f"{program}.conf").write_text(settings)
        manager = start({"plugins": "notify", "notify.exec": program})
        pull(manager, topology.port("leaf01", 7))
        manager.wait_for(lambda: notify(manager)["fault"] or "1 sent" in notify(manager)["detail"])
        assert notify(manager)["fault"] is None
        return manager.incidents()[0]

    return page


@HOSTILE
def test_the_webhook_example(page_with):
    with webhook() as (url, posts):
        incident = page_with("webhook", f"URL={url}\n")
    (post,) = posts
    assert incident.items() <= post.items()
    assert post["text"].startswith("[open] critical switch_down 1: switch &lt;!channel&gt; $(id) é")


@HOSTILE
def test_the_mail_example(page_with):
    with mail_server() as (url, mails):
        incident = page_with("mail", f"TO=night@example.org\nSERVER={url}\n")
    ((recipient, text),) = mails
    mail = email.message_from_bytes(text, policy=email.policy.strict)
    assert recipient == "<night@example.org>"
    assert mail["Subject"].startswith("[open] critical switch_down 1: switch <!channel> $(id) ?'\\")
    assert incident["message"] in mail.get_content() and "ibpm ack 1" in mail.get_content()


@pytest.mark.slow
def test_alertmanager_pages_once_for_a_dead_leaf_also_over_a_restart(examples, start, folder):
    def install(name, replacements):
        text = (examples / "prometheus" / name).read_text()
        for old, new in replacements.items():
            assert old in text
            text = text.replace(old, new)
        (folder / name).write_text(text)

    def incidents():
        return [post for post in posts if post["groupLabels"]["alertname"] != "IbpmNotSweeping"]

    with Endpoint() as endpoint, webhook() as (url, posts):
        manager = start({"plugins": "prometheus", "prometheus.listen": endpoint.address})
        install("alertmanager.yml", {"http://127.0.0.1:5001/": url,
                                     "group_interval: 1m": "group_interval: 1s"})
        install("rules.yml", {"for: 2m": "for: 0s"})
        install("incident-rules.yml", {})
        with alertmanager(folder) as router:
            install("prometheus.yml", {"127.0.0.1:9315": endpoint.address, "30s": "500ms",
                                       "# alerting:": "alerting:",
                                       "127.0.0.1:9093": router.address})
            with prometheus(folder) as scraper:
                manager.wait_for(lambda: scraper.promql("infiniband_switch_port_state", "port"))
                power_off(manager, "leaf02")
                manager.wait_for(incidents)
                manager.wait_for(lambda: "InfinibandLinkDown" in router.get("/api/v2/alerts"))
                manager.stop()
                wait_for(lambda: scraper.promql("max_over_time(up[3s]) == 0", "job"))
                assert scraper.promql('ALERTS{alertname="IbpmIncident"}', "id")
                manager.start().ibpm("ack", "1")
                manager.wait_for(lambda: len(incidents()) > 1)
    assert incidents()[0]["alerts"][0]["annotations"]["summary"] == (
        "switch_down at leaf02; see incident 1 in `ibpm incidents`")
    assert [[(alert["status"], alert["labels"]) for alert in post["alerts"]]
            for post in incidents()] == [
        [(status, {"alertname": "IbpmIncident", "fabric": "hall1", "id": "1", "kind": "switch_down",
                   "severity": "critical"})]
        for status in ("firing", "resolved")]
