# SPDX-License-Identifier: BSD-2-Clause
"""What every command has: help, a manual entry, completion and a quiet end."""
import os
import re
import signal
import subprocess

import pytest

from sim import fat_tree
from sim.installation import SOURCE
from sim.process import PATH, PATIENCE, output_of


@pytest.fixture
def helps(installation, folder):
    listing = installation.run(folder, "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    assert {"status", "health"} < set(commands)
    return {command: installation.run(folder, command, "--help") for command in commands}


@pytest.fixture
def complete(installation, folder):
    script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ibpm "$1"; '
              'echo "${COMPREPLY[@]}"')
    return lambda *words: output_of(
        ["bash", "-c", script, "bash",
         installation.prefix / "share/bash-completion/completions/ibpm", installation.command,
         *words], env={"PATH": PATH, "IBPM_RUN_DIR": str(folder)}, cwd=folder).split()


def test_every_command_has_help_with_an_example(helps):
    manual = (SOURCE / "man/ibpm.1").read_text().replace("\\-", "-")
    for command, done in helps.items():
        assert (done.returncode, done.stderr) == (0, ""), command
        assert re.search(rf"^Examples?:\s+.*ibpm {command}\b", done.stdout, re.M), command
        assert re.search(rf"^\.B.*\b{command}\b", manual, re.M), command


def test_help_calls_a_length_of_time_a_duration(helps):
    def options_with(value):
        return {option for done in helps.values()
                for option in re.findall(rf"(?<!\w)(--?[a-z-]+) {value}\b", done.stdout)}

    assert options_with("(?:TIME|INTERVAL)") == {"--since", "--until", "--from"}
    assert options_with("DURATION") >= {"-i", "--interval", "--for", "--step"}


def test_headings_have_one_style(new_manager):
    manager = new_manager(keys={"interval": "100ms"}).start()
    manager.ibpm("mark", "start", "job")
    manager.sweep()
    rates = {"SENT/s", "RECEIVED/s"}
    for words, wanted in [(["mark", "list"], {"NAME", "EXPIRES"}),
                          (["mark", "report", "job"], rates), (["history", "n01"], rates),
                          (["stat", "-c", "1"], rates), (["top"], rates)]:
        heading = next(line for line in manager.ibpm(*words).splitlines()
                       if wanted <= set(line.split()))
        assert heading.replace("/s", "").isupper() and "/S" not in heading


def test_completion_follows_the_help(helps, complete, folder):
    assert complete("") == list(helps)
    for command, done in helps.items():
        options = re.findall(r"^  (?:-., |    )(--\S+)", done.stdout.split("Options:")[1], re.M)
        assert complete(command, "--") == options and "--format" in options
    assert complete("--format", "csv", "hea") == ["health"]
    assert complete("errors", "--format", "") == ["table", "csv", "json"]
    assert complete("errors", "--format", "=", "j") == ["json"]
    assert complete("mark", "st") == ["start", "stop"]
    (folder / "cables.csv").touch()
    assert complete("links", "--baseline", "ca") == complete("check-config", "ca") == ["cables.csv"]


def with_a_hostile_host():
    fabric = fat_tree()
    host = fabric.add("n0$(>made)", "hca", 1)
    fabric.connect(fabric.free_port(host), fabric.free_port(fabric.node("leaf01")))
    return fabric


@pytest.mark.parametrize("topology", [with_a_hostile_host()], ids=["hostile"])
def test_completion_offers_nodes_and_runs_none(manager, complete, folder):
    assert complete("history", "--run-dir", manager.run_dir, "n0") == [
        f"n0{number}" for number in range(1, 9)]
    assert not (folder / "made").exists()


def test_a_closed_pipe_is_quiet(installation, manager, helps):
    manager.sweep()
    reports = [["status"], ["dump"], ["errors"], ["history", "n01"], ["events"], ["links"],
               ["health"], ["events", "--follow"], ["top"], ["congestion"], ["alerts"]]
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        for words in reports + [[command, "--help"] for command in helps]:
            done = subprocess.run([installation.command, *words, "--run-dir", manager.run_dir],
                                  stdout=closed, stderr=subprocess.PIPE, timeout=PATIENCE)
            assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b""), words
