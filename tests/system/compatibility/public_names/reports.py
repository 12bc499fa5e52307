# SPDX-License-Identifier: BSD-2-Clause
"""The CSV and JSON fields of each command, and the columns of the files that programs read."""
import csv

from running import running
from sim.process import read_text

from .fields import csv_fields, json_fields

# One for each set of fields. Those that sweep come last, since a sweep ends the congestion.
REPORTS = ("status", "dump", "top", "congestion", "errors", "links", "history n02", "events",
           "health", "doctor", "alerts", "mute", "db qmap dump ports", "db qmap dump events",
           "check-config opensm.conf", "mark list", "mark report closed",
           "mark report closed --by port", "mark report closed --group job=n02",
           "run n02 -- true", "stat -c 1", "stat -c 1 --by node", "stat -c 1 --by port")
# The commands that print no fields.
SILENT = ("unmute", "serve", "sweep", "reload", "pause", "resume")


def names(manager):
    for report in REPORTS:
        yield from csv_fields(f"csv {report}", _output(manager, "csv", report))
        yield from json_fields(f"json {report}", _output(manager, "json", report))

    # The CSV of status has a row for each field.
    for field, *_ in list(csv.reader(_output(manager, "csv", "status").splitlines()))[1:]:
        yield f"csv status: row {field}"

    baseline = manager.folder / "baseline.csv"
    manager.try_ibpm("links", "--save", baseline)
    yield from csv_fields("csv links --save", read_text(baseline))

    # No positions: the node's name is the rest of a line, so new columns must come before it.
    for name in read_text(manager.run_dir / "totals.txt").partition("\n")[0].split():
        yield f"text totals.txt: {name}"


def _output(manager, form, report):
    words = ["--format", form, *report.split()]
    if not report.startswith("stat "):
        return manager.try_ibpm(*words, cwd=manager.folder).stdout
    # stat ends with the first sweep after it has started. Its few rows fit in the pipe.
    with running([manager.installation.command, "--run-dir", manager.run_dir, *words]) as stat:
        manager.sweep_until(lambda: stat.poll() is not None, "the end of ibpm stat")
        return stat.stdout.read().decode()
