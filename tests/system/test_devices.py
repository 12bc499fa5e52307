# SPDX-License-Identifier: BSD-2-Clause
"""ibpmd on hosts and switches that do what real ones do, and ibsim's do not."""
import pytest

from sim import Port

pytestmark = pytest.mark.usefixtures("opensm")
KEY = "0xfedcba9876543210"


@pytest.fixture
def daemon_with(new_daemon, compile_c):
    def create(source, environment, **keys):
        daemon = new_daemon(plugins="none", **keys)
        daemon.preloads.append(compile_c(f"interpose/{source}.c", f"{source}.so", "-libumad"))
        daemon.environment.update(environment)
        return daemon

    return create


def is_whole(daemon):
    rows = daemon.dump()
    return rows.keys() == daemon.topology.links.keys() and not any(
        row["stale"] for row in rows.values())


@pytest.mark.parametrize("devices, used", [("many", "ibsim0"), ("vf", "ibsim0"), ("xdr", "gsi0")])
def test_ibpmd_finds_the_port_that_works(daemon_with, devices, used):
    daemon = daemon_with("devices", {"DEVICES": devices}).start()
    assert f"using {used} port 1" in daemon.log() and is_whole(daemon)


@pytest.mark.parametrize("devices", ["vf", "xdr"])
def test_local_scope_reads_each_real_port_once(daemon_with, devices):
    daemon = daemon_with("devices", {"DEVICES": devices}, scope="local").start()
    assert [(port, row["stale"]) for port, row in daemon.dump().items()] == [
        (Port(daemon.host.guid, 1), False)]
    assert ("a0 port 1 is left out: it cannot send SMPs" in daemon.log()) == (devices == "vf")
    assert daemon.try_ibpm("health", "--expect-ports", "1").returncode == 0


def test_a_virtual_function_alone_is_refused_with_the_reason(daemon_with):
    daemon = daemon_with("devices", {"DEVICES": "vf"})
    assert daemon.selftest("-C", "a0")[0] == 1
    assert "a0 port 1 cannot be used: it cannot send SMPs" in daemon.log()


def test_a_failed_registration_gives_the_kernels_reason(daemon_with):
    daemon = daemon_with("devices", {"DEVICES": "no agent"}).start(wait=False)
    daemon.wait_for_log("cannot register on ibsim0 port 1: Cannot allocate memory")


def test_a_device_that_may_not_be_opened_gives_the_kernels_reason(daemon_with):
    daemon = daemon_with("devices", {"DEVICES": "locked"}).start(wait=False)
    daemon.wait_for_log("cannot open ibsim0 port 1: Permission denied")


@pytest.mark.parametrize("scope", ["fabric", "local"])
def test_ibpmd_needs_the_m_key_and_takes_it_from_a_reload(daemon_with, folder, scope):
    config = folder / "ibpm.conf"
    config.write_text("m_key 1\n")
    daemon = daemon_with("smps", {"M_KEY": KEY, "DIRECTED_M_KEY": KEY}, config=config,
                         scope=scope).start(wait=False)
    daemon.wait_for_log("m_key")
    assert daemon.status()["state"] == "idle"
    config.write_text(f"m_key {KEY}\n")
    daemon.ibpm("reload")
    daemon.wait_until_swept()
    assert not any(row["stale"] for row in daemon.dump().values())
    shown = daemon.log() + daemon.ibpm("status", "--format", "json")
    assert KEY[2:] not in shown and str(int(KEY, 0)) not in shown


def test_ibpmd_asks_for_a_withheld_speed(daemon_with):
    daemon = daemon_with("smps", {"WITHHOLD": "1"}).start()
    daemon.wait_for(lambda: {row["speed"] for row in daemon.dump().values()} == {"EDR"})
    daemon.sweep()
    assert is_whole(daemon)
