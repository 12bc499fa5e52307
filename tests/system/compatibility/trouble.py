# SPDX-License-Identifier: BSD-2-Clause
"""A short, troubled history for a fat tree, after which every report has something to show."""

GB = 10 ** 9


def about(size):
    """ibsim counts the MADs themselves as traffic."""
    return range(size - 10 ** 6, size + 10 ** 6)


def cause_trouble(simulator, manager):
    """The manager must be running, with the sqlite plugin. In this order:

    - Within the window `closed`, n02 sends 4 GB and counts 100 symbol errors, which raise an
      alert. Its peer, leaf01:2, counts 7 receive errors.
    - The window `open` starts on n02, and leaf02:1 is muted for two days.
    - n03's cable is pulled.
    - In the last sweep n02 sends 2 GB more, and spine01:1 and leaf01:2 wait for it to receive.
    """
    port = simulator.topology.port
    manager.ibpm("mark", "start", "closed", "n02")
    simulator.set_counters(port("n02 HCA-1"), xmit_bytes=4 * GB, symbol_errors=100)
    simulator.set_counter(port("leaf01", 2), "rcv_errors", 7)
    manager.sweep()
    manager.ibpm("mark", "stop", "closed")

    manager.ibpm("mark", "start", "open", "n02")
    manager.ibpm("mute", "leaf02:1", "--for", "2d")

    pull_cable(simulator, manager, "n03 HCA-1")

    simulator.set_counter(port("n02 HCA-1"), "xmit_bytes", 6 * GB)
    for waiting in port("spine01", 1), port("leaf01", 2):
        simulator.set_counter(waiting, "xmit_wait", 10 ** 9)
    manager.sweep()


def pull_cable(simulator, manager, host):
    """Returns once the database has the event, and a sweep has been without the cable."""
    simulator.unlink(simulator.topology.port(host))
    manager.sweep_until(lambda: host in pulled_hosts(manager), "the link_down event")
    manager.sweep()


def pulled_hosts(manager):
    """The host of each link_down event in the database. Either end may come first in an event."""
    events = manager.sql("SELECT node_name, peer_name FROM events WHERE type = 'link_down'"
                         " ORDER BY id")
    return [name for event in events for name in event.values() if "HCA" in name]
