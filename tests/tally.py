# SPDX-License-Identifier: BSD-2-Clause
"""Prints the closing line of scripts/test, and fails if anything did.

Usage: tally.py UNIT_FOLDER MAKE_STATUS JUNIT_FILE PYTEST_STATUS
"""
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_unit_tests(folder: Path) -> Counter[str]:
    """cmocka's cases, from the logs that `make check` leaves."""
    counts: Counter[str] = Counter()
    for result in folder.rglob("*.trs"):
        log = result.with_suffix(".log").read_text(errors="replace")
        started, passed = log.count("[ RUN      ]"), log.count("[       OK ]")
        # A program can also fail outside its cases, as it does for a leak.
        program_failed = ":test-result: PASS" not in result.read_text()
        counts.update(passed=passed, failed=max(started - passed, int(program_failed)))
    return counts


def count_system_tests(report: Path) -> Counter[str]:
    # A test that also fails in its teardown is listed twice.
    outcomes: dict[tuple[str, str], set[str]] = {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        name = (case.get("classname", ""), case.get("name", ""))
        outcomes.setdefault(name, set()).update(child.tag for child in case)
    return Counter("failed" if tags & {"failure", "error"} else
                   "skipped" if "skipped" in tags else "passed" for tags in outcomes.values())


def main(unit_folder: str, make_status: str, report: str, pytest_status: str) -> int:
    total: Counter[str] = Counter()
    for runner, counts, status in (("make check", count_unit_tests(Path(unit_folder)), make_status),
                                   ("pytest", count_system_tests(Path(report)), pytest_status)):
        if status == "not-run":
            continue
        if not counts["failed"] and (status != "0" or not counts.total()):
            print(f"{runner} broke or found no test, which counts as a failure")
            counts["failed"] = 1
        total += counts
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
