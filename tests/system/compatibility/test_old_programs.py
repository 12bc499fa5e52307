# SPDX-License-Identifier: BSD-2-Clause
"""Plugins and readers that were built against a release, with what is current."""
from pathlib import Path

import pytest

from running import next_line, running
from sim.process import output_of

from .trouble import GB, about, cause_trouble, pull_cable


def build(release, source, output, *flags):
    output_of(["cc", "-std=c11", "-g", "-Wall", "-Wextra", "-Werror", "-I", release.include,
               Path(__file__).parent / source, "-o", output, *flags])
    return output


@pytest.mark.parametrize("isolated", [False, True], ids=["in-process", "isolated"])
def test_an_old_plugin_gets_snapshots_and_events_and_posts_one(simulator, new_manager, release,
                                                               folder, isolated):
    def seen():
        return dict(line.split("=", 1) for line in manager.ibpm("db", "old", "seen").splitlines())

    fabric = simulator.topology
    host, pulled = fabric.port("n02 HCA-1"), fabric.port("n03 HCA-1")
    plugin = build(release, "old_plugin.c", folder / "old.so", "-shared", "-fPIC")
    manager = new_manager(keys={"plugins": f"sqlite,{plugin}", "old.guid": host.guid,
                                "isolate": "sqlite,old" if isolated else "sqlite"}).start()
    cause_trouble(simulator, manager)
    status = manager.plugins()["old"]
    assert (status["state"], status["detail"], status["fault"], status["pid"] is not None) == (
        "running", "watching", None, isolated)

    given = seen()
    assert int(given.pop("sent_in_sweep")) in about(2 * GB)
    assert set(given.pop("link_down").split()) == {
        f"{end.guid}:{end.number}" for end in (pulled, fabric.peer(pulled))}
    assert given == {"epoch": str(manager.status()["epoch"]), "ports": "22", "name": "n02 HCA-1",
                     "peer": "leaf01", "speed": "EDR", "errors": "100", "custom": "0 ",
                     "started": "1", "flushed": "1"}

    # The longest message reaches to the last byte of the release's event.
    messages = ["hello", 511 * "x"]
    for message in messages:
        manager.ibpm("db", "old", "post", message)
    manager.sweep()
    assert seen()["custom"] == f"42 {messages[-1]}"
    assert manager.plugins()["old"]["fault"].startswith("xxx")
    assert manager.sql("SELECT node_name, port, severity, value, message FROM events"
                       " WHERE type = 'custom' ORDER BY id") == [
        {"node_name": "n02 HCA-1", "port": 1, "severity": "warning", "value": 42, "message": text}
        for text in messages]

    manager.stop()
    assert "the old plugin closes" in manager.log()


@pytest.mark.parametrize("library_age, manager_age", [("old", "new"), ("new", "new"),
                                                      ("new", "old")])
def test_an_old_reader_follows_the_sweeps(simulator, new_manager, installation, release, folder,
                                          library_age, manager_age):
    def wait_for_line(errors):
        """A snapshot may also be published between sweeps, with the totals of the last."""
        while (line := next_line(reader.stdout)) != f"24 ports, {errors} at n02 HCA-1:1\n":
            assert line == f"24 ports, {errors - 1} at n02 HCA-1:1\n"

    versions = {"old": release, "new": installation}
    library = versions[library_age]
    program = build(release, "old_reader.c", folder / "reader", "-L", release.lib, "-libpm-reader")
    host = simulator.topology.port("n02 HCA-1")
    manager = new_manager()
    manager.installation = versions[manager_age]
    simulator.set_counter(host, "symbol_errors", 1)
    manager.start()
    with running([program, manager.run_dir], LD_LIBRARY_PATH=str(library.lib),
                 LD_PRELOAD=":".join(map(str, library.sanitizer_preloads))) as reader:
        wait_for_line(1)
        assert f"{library.lib}/libibpm-reader" in Path(f"/proc/{reader.pid}/maps").read_text()
        pull_cable(simulator, manager, "n03 HCA-1")
        simulator.set_counter(host, "symbol_errors", 2)
        manager.sweep()
        wait_for_line(2)
