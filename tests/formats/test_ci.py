"""The model of CI and task files: events, jobs, steps, and what exempts a step."""

import shutil
import subprocess

import pytest

from goalint.formats.ci.expressions import truth_of
from goalint.formats.ci.files import Format, format_of
from goalint.formats.ci.model import Cause, Reach, needed_by, needs_of
from goalint.formats.ci.reading import read_ci_file

WORKFLOW = """\
on:
  pull_request:
  push: {branches: [main]}
  schedule:
defaults: {run: {working-directory: ./api}}
jobs:
  build:
    if: github.event_name != 'schedule'
    steps:
      - run: build
  test:
    needs: build
    steps:
      - run: unit
      - {run: flaky, continue-on-error: true}
      - {run: upload, if: github.event_name == 'push'}
  report:
    needs: test
    if: always()
    steps:
      - run: report
  shared:
    uses: ./.github/workflows/shared.yml
"""

GITLAB = """\
include: [{local: ci/more.yml}]
default: {before_script: [install]}
.base: {allow_failure: true}
lint:
  extends: .base
  script: lint
unit:
  needs: [{job: lint}]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script: [prepare, unit]
  after_script: clean
"""


def read(path, text):
    return read_ci_file(path, text, format_of(path) or Format.SCRIPT)


def failing(file):
    return {
        event.name: [step.run.text if step.run else step.uses for step in file.failing_steps(event)]
        for event in file.events
    }


def outline(file):
    return [(job.names, job.needs, [step.run.text for step in job.steps]) for job in file.jobs]


def test_what_can_fail_a_workflow_on_each_event():
    file = read(".github/workflows/ci.yml", WORKFLOW)
    shared = "./.github/workflows/shared.yml"
    assert failing(file) == {
        "pull_request": ["build", "unit", "report", shared],
        "push": ["build", "unit", "upload", "report", shared],
        "schedule": ["report", shared],
    }
    assert [event.reach for event in file.events] == [Reach.EVERY_CHANGE, Reach.AFTER_MERGE, Reach.ON_REQUEST]
    assert needed_by(["report"], needs_of(file.jobs)) == ["report", "test", "build"]
    assert file.steps[0].folder == "api"


def test_what_can_fail_a_gitlab_pipeline_on_each_event():
    file = read(".gitlab-ci.yml", GITLAB)
    assert failing(file) == {"push": [], "merge_request_event": ["install", "prepare\nunit"]}
    assert [(job.name, job.needs) for job in file.jobs] == [("lint", ()), ("unit", ("lint",))]
    assert [tuple(each) for each in file.includes] == [("ci/more.yml", 1)]


def test_other_yaml_keeps_unknown_texts_apart():
    text = "jobs:\n  a:\n    name: label\n    soft_fail: true\n    run: [one, two]\n    pwsh: three\n"
    file = read(".circleci/config.yml", text)
    (step,) = file.steps
    assert (step.job, step.run.text, step.exemptions[0].cause) == ("a", "one\ntwo", Cause.ALLOWED_FAILURE)
    assert [each.run.text for each in file.other_texts] == ["true", "three"]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "Makefile",
            "X = b\na c: $(X)\n\tone\n\ttwo\n",
            [(("a", "c"), ("b",), ["one", "two"]), (("",), ("a",), [])],
        ),
        (
            "justfile",
            'v := "1"\nalias t := a\n[group("x")]\na p="x:y": b (c "1")\n    @one\n\n    # why\n    two\n',
            [(("a", "t"), ("b", "c"), ["one", "two"]), (("",), ("a",), [])],
        ),
        (
            "package.json",
            '{"scripts": {"a": "one", "posta": "two"}}',
            [(("a",), ("posta",), ["one"]), (("posta",), (), ["two"])],
        ),
        (
            "tox.ini",
            "[tox]\nenvlist = a\n[testenv]\ncommands = one {posargs:x} {env:Y}\n[testenv:a]\ndeps = b\n",
            [(("",), ("a",), []), (("",), (), []), (("py",), (), ["one x ${_env_Y}"]), (("a",), ("py",), [])],
        ),
    ],
)
def test_a_task_file(path, text, expected):
    assert outline(read(path, text)) == expected


@pytest.mark.parametrize(
    ("path", "text", "options"),
    [
        ("a.sh", "#!/usr/bin/env bash\n", set()),
        ("a.sh", "#!/bin/sh -x -e\n", {"errexit"}),
        ("a.sh", "#!/usr/bin/env -S bash -eo pipefail\n", {"errexit", "pipefail"}),
        (".husky/pre-commit", "a\n", {"errexit"}),
        ("Makefile", "a:\n\tb\n", set()),
        ("Makefile", "SHELL := /bin/bash -o pipefail\na:\n\tb\n", {"pipefail"}),
        ("justfile", 'set shell := ["bash", "-euo", "pipefail", "-c"]\na:\n  b\n', {"errexit", "pipefail"}),
    ],
)
def test_the_options_of_a_steps_shell(path, text, options):
    assert read(path, text).steps[0].shell_options == options


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    "text",
    [
        "a:\n\tfalse\n",
        "a:\n\t-false\n",
        ".IGNORE:\na:\n\tfalse\n",
        ".IGNORE: b\na:\n\tfalse\n",
        "MAKEFLAGS += -i\na:\n\tfalse\n",
        ".ONESHELL:\na:\n\t-true\n\tfalse\n",
        ".ONESHELL:\na:\n\ttrue\n\t-false\n",
    ],
)
def test_exemptions_against_make(text, tmp_path):
    (tmp_path / "Makefile").write_text(text)
    fails = subprocess.run(["make", "a"], cwd=tmp_path, capture_output=True).returncode != 0
    assert bool(failing(read("Makefile", text))[""]) == fails


@pytest.mark.parametrize(
    ("expression", "truth"),
    [
        ("${{ matrix.a == 1 && false }}", False),
        ("matrix.a == 1 || false", None),
        ("needs['a'].result && false", False),
        ("needs['a'].result && false || true", None),
        ("${{ matrix.a }} && false", None),
    ],
)
def test_an_expression(expression, truth):
    assert truth_of(expression, {}) is truth
