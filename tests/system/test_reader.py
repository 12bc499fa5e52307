# SPDX-License-Identifier: BSD-2-Clause
"""The reader library and the text file of totals."""
import re
import struct

import pytest

from running import next_line, running
from sim import Port
from sim.process import output_of, run

PORT_OFFSET_AT, NODE_INDEX_AT = 32, 40  # in the header, and in a port's record


@pytest.fixture
def follow_port(installation, compile_c):
    """The command that runs it, built as the .pc file says."""
    flags = output_of(["pkg-config", "--libs", installation.lib / "pkgconfig/ibpm-reader.pc"])
    program = compile_c("modules/follow_port.c", "follow_port", *flags.split(),
                        f"-Wl,-rpath,{installation.lib}", "-Wl,--allow-shlib-undefined")
    return ["env", "LD_PRELOAD=" + ":".join(map(str, installation.sanitizer_preloads)), program]


def test_the_library_exports_only_its_versioned_functions(installation):
    symbols = output_of(["nm", "-D", "--defined-only", installation.lib / "libibpm-reader.so.1"])
    header = (installation.include / "ibpm/reader.h").read_text()
    declared = re.findall(r"(ibpm_reader_\w+)\(", header)
    versions = {"ibpm_reader_table": 2}
    assert set(re.findall(r" T (\S+)", symbols)) == {
        f"{name}@@IBPM_READER_{versions.get(name, 1)}" for name in declared}


def test_a_program_follows_sweeps_and_checks_only_what_it_uses(simulator, new_manager, follow_port,
                                                               folder):
    manager = new_manager(keys={"plugins": "none"}).start()
    port = simulator.topology.port("n02 HCA-1")
    with running([*follow_port, manager.run_dir, port.guid, "2"]) as reader:
        assert next_line(reader.stdout) == "0\n"
        simulator.set_counter(port, "symbol_errors", 7)
        manager.sweep()
        assert next_line(reader.stdout) == "7\n"

    data = bytearray((manager.run_dir / "snapshot").read_bytes())
    (first_port,) = struct.unpack_from("Q", data, PORT_OFFSET_AT)
    struct.pack_into("I", data, first_port + NODE_INDEX_AT, 1 << 30)
    (folder / "snapshot").write_bytes(data)
    assert output_of([*follow_port, folder, port.guid, "1"]) == "7\n"
    assert "damaged" in run([*follow_port, folder, min(simulator.topology.nodes), "1"]).stderr
    assert "damaged" in manager.installation.run(folder, "dump").stderr
    (folder / "snapshot").write_bytes(data[:first_port])
    assert "cut short" in run([*follow_port, folder, port.guid, "1"]).stderr


def test_the_text_file_has_totals_that_outlast_a_clear(simulator, new_manager):
    manager = new_manager(keys={"plugins": "text"}).start()
    port = simulator.topology.port("n02 HCA-1")
    for value in (40, 2):
        simulator.set_counter(port, "symbol_errors", value)
        manager.sweep()
    file = manager.run_dir / "totals.txt"
    heading, *lines = file.read_text().splitlines()
    names = heading.split()
    rows = [dict(zip(names, line.split(" ", len(names) - 1))) for line in lines]
    assert {Port.of(row) for row in rows} == set(simulator.topology.links)
    assert [(row["node_name"], row["symbol_errors"], row["qp1_dropped"]) for row in rows
            if row["symbol_errors"] != "0"] == [("n02 HCA-1", "42", "-")]
    assert file.stat().st_mode & 0o777 == 0o644
    manager.stop()
    assert not file.exists()
