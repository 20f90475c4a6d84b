"""The program that a launch starts is found inside its wrappers."""

import pytest

from goalint.analyses.env.model import Launch
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.key_status.children import Children
from goalint.base.places import Site
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

FILES = {"main.py": b"", "worker.py": b"", "run": b"#!/bin/sh\n", "bin/retry": b"#!/bin/sh\n"}


def files_of(command):
    children = Children(ReadSet(Program(Memory(FILES)), []))
    files = children.started_by(Launch(Site("main.py", 1), tuple(command.split()))).files
    return files if files is None else sorted(files)


@pytest.mark.parametrize(
    "command",
    [
        "/usr/bin/env A=1 python worker.py",
        "timeout 60 nice -n 5 ./worker.py",
        "timeout -s KILL 60 ./worker.py",
        "timeout {?} python worker.py",
        "sudo -u ci ./worker.py",
        "gosu app ./worker.py",
        "xargs -I {} ./worker.py",
        "poetry run python worker.py",
        "uv run --with rich worker.py",
        "pdm run python -m worker",
    ],
)
def test_wrappers_are_taken_off(command):
    assert files_of(command) == ["worker.py"]


@pytest.mark.parametrize(("command", "script"), [("./run worker.py", "run"), ("bin/retry ./worker.py", "bin/retry")])
def test_a_script_of_the_tree_is_no_wrapper(command, script):
    assert files_of(command) == [script]


@pytest.mark.parametrize("command", ["env", "env A=1 git status", "command -v ./worker.py", "uv sync --frozen"])
def test_what_runs_none_of_the_tree(command):
    assert files_of(command) == []


@pytest.mark.parametrize("command", ["env {?}", "npx worker.py", "uv run --with a --with b", "poetry install", "bash"])
def test_what_is_not_identified(command):
    assert files_of(command) is None
