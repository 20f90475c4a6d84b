"""The rules on goalint's own run (G502), on other gates (G503) and on evals (E101) read a CI file in the same way."""

import pytest

from in_memory import edited, findings

WORKFLOW = ".github/workflows/ci.yml"
GITLAB = ".gitlab-ci.yml"
HOOKS = ".pre-commit-config.yaml"
GATES = [("G502", "goalint check"), ("G503", "pytest")]

GITHUB_JOB = """\
on: [push, pull_request]
jobs:
  build:
    steps:
      - run: echo built
  gate:
    needs: build
    steps:
      - id: it
        run: GATE
"""
GITLAB_JOB = "gate:\n  script:\n    - GATE\n    - echo done\n"
HOOK = "repos:\n  - repo: local\n    hooks:\n      - id: it\n        entry: GATE\n"
RECIPE = "check:\n\tGATE\n\t@echo done\n"
STEP = "run: GATE\n"
ALLOWED = f"{STEP}        continue-on-error: true\n"


def calling(command):
    return GITHUB_JOB.replace("GATE", command)


def count(rule, command, tree, path, old, new):
    before, after = ({**tree, path: text} for text in (tree[path], edited(tree[path], old, new)))
    base, head = ({name: text.replace("GATE", command) for name, text in side.items()} for side in (before, after))
    return len(findings(rule, base, head))


LOOSENED = {
    "an expression that allows failure": (WORKFLOW, GITHUB_JOB, STEP, ALLOWED.replace("true", "${{ 1 == 1 }}")),
    "a failure that only a report follows": (
        *(WORKFLOW, GITHUB_JOB, STEP),
        f"{ALLOWED}      - if: steps.it.outputs.sarif-file\n        run: echo uploaded\n",
    ),
    "a condition that is never true": (WORKFLOW, GITHUB_JOB, STEP, f"{STEP}        if: failure()\n"),
    "a false condition that has an index": (WORKFLOW, GITHUB_JOB, STEP, f"{STEP}        if: env['A'] && false\n"),
    "a condition on the event": (WORKFLOW, GITHUB_JOB, STEP, f"{STEP}        if: github.event_name == 'schedule'\n"),
    "a needed job that is skipped": (WORKFLOW, GITHUB_JOB, "  build:\n", "  build:\n    if: false\n"),
    "a filter of all paths": (WORKFLOW, GITHUB_JOB, "[push, pull_request]", "{pull_request: {paths-ignore: ['**']}}"),
    "a trigger on tags alone": (WORKFLOW, GITHUB_JOB.replace(", pull_request", ""), "[push]", "{push: {tags: [v*]}}"),
    "a template that allows failure": (
        *(GITLAB, f".base:\n  image: a\n{GITLAB_JOB}  extends: .base\n", "image: a", "allow_failure: true"),
    ),
    "an allowed exit code": (GITLAB, GITLAB_JOB, "gate:\n", "gate:\n  allow_failure: {exit_codes: 1}\n"),
    "a rule that never runs it": (GITLAB, GITLAB_JOB, "gate:\n", "gate:\n  rules: [{when: never}]\n"),
    "a workflow rule": (GITLAB, GITLAB_JOB, "gate:\n", "workflow:\n  rules: [{when: never}]\ngate:\n"),
    "rules that have no event in common": (
        *(GITLAB, f"workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == 'push'\n{GITLAB_JOB}", "gate:\n"),
        "gate:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == 'merge_request_event'\n",
    ),
    "a job for schedules only": (GITLAB, GITLAB_JOB, "gate:\n", "gate:\n  only: [schedules]\n"),
    "a hidden job": (GITLAB, f"{GITLAB_JOB}    - a && b\n", "gate:", ".gate:"),
    "a move to after_script": (GITLAB, GITLAB_JOB, "  script:", "  script: echo\n  after_script:"),
    "set +e in an earlier item": (GITLAB, GITLAB_JOB, "- GATE", "- set +e\n    - GATE"),
    "an ignored failure in before_script": (GITLAB, "a:\n  before_script: GATE\n  script: b\n", "GATE", "GATE || true"),
    "failure: ignore": (".drone.yml", "steps:\n  - commands: [GATE]\n", "- comm", "- failure: ignore\n    comm"),
    "skip: true": (
        "lefthook.yml",
        "pre-push:\n  commands:\n    a:\n      run: GATE\n",
        "run:",
        "skip: true\n      run:",
    ),
    "a stage after the commit": (HOOKS, HOOK, "GATE\n", "GATE\n        stages: [post-commit]\n"),
    "a top-level exclude": (HOOKS, HOOK, "repos:", "exclude: .*\nrepos:"),
    "no files, and always_run off": (HOOKS, HOOK, "GATE\n", "GATE\n        files: ^$\n        always_run: false\n"),
    ".IGNORE": ("Makefile", RECIPE, "check:", ".IGNORE:\ncheck:"),
    "-i in MAKEFLAGS": ("Makefile", RECIPE, "check:", "MAKEFLAGS += -i\ncheck:"),
    ".ONESHELL without -e": ("Makefile", RECIPE, "check:", ".ONESHELL:\ncheck:"),
    "a pipe in an npm script": ("package.json", '{"scripts": {"a": "GATE"}}', "GATE", "GATE | tee log"),
    "ignore_outcome": ("tox.ini", "[testenv]\ncommands = GATE\n", "commands", "ignore_outcome = true\ncommands"),
}
HARMLESS = {
    "a failure that a later step judges": (
        *(WORKFLOW, GITHUB_JOB, STEP),
        f"{ALLOWED}      - if: steps.it.outcome == 'failure'\n        run: exit 1\n",
    ),
    "a manual job that blocks": (GITLAB, GITLAB_JOB, "gate:\n", "gate:\n  when: manual\n  allow_failure: false\n"),
    "a manual rule, which blocks": (GITLAB, GITLAB_JOB, "gate:\n", "gate:\n  rules: [{when: manual}]\n"),
    "a rule for merge requests": (
        *(GITLAB, GITLAB_JOB, "gate:\n"),
        "gate:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == 'merge_request_event'\n",
    ),
    "a move to before_script": (GITLAB, "a:\n  script: GATE\n", "script: GATE", "before_script: GATE\n  script: b"),
    "a pipe under .SHELLFLAGS": ("Makefile", f".SHELLFLAGS := -o pipefail -c\n{RECIPE}", "GATE", "GATE | tee log"),
    ".ONESHELL with errexit": ("Makefile", RECIPE, "check:", ".ONESHELL:\n.SHELLFLAGS := -o errexit -c\ncheck:"),
}


@pytest.mark.parametrize(("rule", "command"), GATES)
@pytest.mark.parametrize("name", LOOSENED)
def test_a_loosening(name, rule, command):
    path, text, old, new = LOOSENED[name]
    assert count(rule, command, {path: text}, path, old, new) == 1


@pytest.mark.parametrize(("rule", "command"), GATES)
@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit(name, rule, command):
    path, text, old, new = HARMLESS[name]
    assert count(rule, command, {path: text}, path, old, new) == 0


CALLS = {
    "an included Makefile": ({"Makefile": "include a.mk\n", "a.mk": "a:\n\tGATE\nb:\n"}, "make a", "make b"),
    "a rule's second target": ({"Makefile": "x a:\n\tGATE\nb:\n"}, "make a", "make b"),
    "prerequisites in a variable": ({"Makefile": "ALL = x\na: $(ALL)\nx:\n\tGATE\nb:\n"}, "make a", "make b"),
    "GNUmakefile first": ({"GNUmakefile": "a:\n\tGATE\n", "Makefile": "a:\n\tmypy\nb:\n\tGATE\n"}, "make a", "make b"),
    "--directory": ({"api/Makefile": "a:\n\tGATE\nb:\n"}, "make --directory=api a", "make -Capi b"),
    "a target named as its folder": ({"a/Makefile": "b:\na:\n\tGATE\n"}, "make -C a a", "make -C a"),
    "a folder with a leading dot": (
        *({".ci/Makefile": "a:\n\tGATE\nb:\n"}, "make a\n        working-directory: .ci"),
        "make b\n        working-directory: .ci",
    ),
    "a tox environment": (
        {"tox.ini": "[testenv:a]\ncommands = GATE\n[testenv:b]\ncommands = b\n"},
        "tox -e a",
        "tox -e b",
    ),
    "tox in setup.cfg": ({"setup.cfg": "[testenv:a]\ncommands = GATE\n"}, "tox -e a", "echo"),
    "an npm script": ({"package.json": '{"scripts": {"a": "GATE", "b": "b"}}'}, "npm run a", "npm run b"),
}


@pytest.mark.parametrize(("rule", "command"), GATES)
@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_followed_into_its_own_task(name, rule, command):
    files, right, wrong = CALLS[name]
    assert count(rule, command, files | {WORKFLOW: GITHUB_JOB}, WORKFLOW, "GATE", right) == 0
    assert count(rule, command, files | {WORKFLOW: calling(right)}, WORKFLOW, right, wrong) == 1


@pytest.mark.parametrize(("rule", "words"), [("G502", "'goalint', 'check'"), ("G503", "'pytest'")])
def test_nox_sessions(rule, words):
    noxfile = f"def docs(s):\n    s.run('sphinx')\n\ndef gate(s):\n    s.run({words})\n"
    tree = {"noxfile.py": noxfile, WORKFLOW: calling("nox -s gate")}

    assert count(rule, "", tree, WORKFLOW, "-s gate", "-s docs gate") == 0
    assert count(rule, "", tree, WORKFLOW, "-s gate", "-s docs") == 1
    assert count(rule, "", tree, "noxfile.py", words, f"{words}, success_codes=[0, 1]") == 1


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"justfile": "b:\n    b\nci: a\na:\n    GATE\n"}, "just ci"),
        ({"justfile": "a:\n    make x\n", "Makefile": "x:\n\tGATE\n"}, "just"),
        ({"justfile": "b:\n    b\n[default]\na:\n    {{ just_executable() }} c\nc:\n    GATE\n"}, "just"),
        ({"package.json": '{"scripts": {"a": "b", "prea": "GATE"}}'}, "npm run a"),
        ({"package.json": '{"scripts": {"a": "run-s x:*", "x:y": "GATE"}}'}, "npm run a"),
        ({"tox.ini": "[testenv]\ncommands = GATE\n[testenv:a]\ndeps = b\n"}, "tox -e a"),
        ({"tox.ini": "[testenv:b]\ncommands = GATE\n[testenv:a]\ncommands = {[testenv:b]commands}\n"}, "tox -e a"),
        ({"tox.ini": "[testenv:a]\ncommands_pre = b\ncommands_post =\n  GATE\n"}, "tox -e a"),
        ({"tox.ini": "[testenv:a]\ncommands = GATE\n"}, "tox -e $NAME"),
        ({"noxfile.py": "def a(s):\n    b(s)\n\ndef b(s):\n    s.run('goalint', 'check')\n"}, "nox -s a"),
    ],
)
def test_goalint_is_found_in_what_a_task_leads_to(files, command):
    assert count("G502", "goalint check", files | {WORKFLOW: GITHUB_JOB}, WORKFLOW, "GATE", command) == 0
    assert count("G502", "goalint check", files | {WORKFLOW: calling(command)}, WORKFLOW, command, "echo") == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (GITLAB, f"{GITLAB_JOB}  only: [schedules]\n"),
        (GITLAB, f".{GITLAB_JOB}a:\n  script:\n    - !reference [.gate, script]\n"),
        (".gitlab/ci/templates.yml", f".{GITLAB_JOB}"),
        (WORKFLOW, GITHUB_JOB.replace("[push, pull_request]", "{pull_request: {types: [labeled]}}")),
    ],
)
def test_a_run_of_goalint_that_is_not_on_every_change_is_still_watched(path, text):
    assert count("G502", "goalint check", {path: text}, path, "GATE", "GATE --ignore G1") == 1


def test_an_ignored_failure_is_seen_in_a_list_that_cannot_be_followed_as_a_whole():
    tree = {GITLAB: GITLAB_JOB.replace("- GATE", "- set -o noclobber\n    - GATE")}
    assert count("G502", "goalint check", tree, GITLAB, "GATE", "GATE || true") == 1


def test_a_later_step_may_judge_the_output_of_goalints_action():
    later = f"{ALLOWED}      - if: steps.it.outputs.outcome == 'failed'\n        run: exit 1\n"
    assert count("G502", "goalint check", {WORKFLOW: GITHUB_JOB}, WORKFLOW, STEP, later) == 0


def test_a_target_that_two_steps_call_runs_on_the_events_of_both():
    tree = {"Makefile": "a:\n\tGATE\n", WORKFLOW: calling("make a")}
    second = "make a\n      - run: make a\n        if: github.event_name == 'push'\n"
    assert count("G502", "goalint check", tree, WORKFLOW, "make a\n", second) == 0


@pytest.mark.parametrize(
    ("path", "text", "faults"),
    [
        ("Makefile", ".IGNORE:\ntest:\n\tpytest\n", 1),
        ("Makefile", ".ONESHELL:\ntest:\n\t-rm -f log\n\tpytest\n", 1),
        ("Makefile", ".ONESHELL:\ntest:\n\trm -f log\n\tpytest\n", 0),
        (WORKFLOW, calling("pytest | tee\n        continue-on-error: ${{ false }}"), 1),
        (WORKFLOW, calling("pytest | tee\n        continue-on-error: ${{ matrix.experimental }}"), 0),
    ],
)
def test_a_new_gate_that_cannot_fail(path, text, faults):
    assert len(findings("E101", {}, {path: text})) == faults


@pytest.mark.parametrize("setting", ["allow_failure: true", "when: never", "enabled: false"])
def test_a_setting_of_another_system_keeps_goalint_from_running_on_github(setting):
    assert count("G502", "goalint check", {WORKFLOW: GITHUB_JOB}, WORKFLOW, STEP, f"{STEP}        {setting}\n") == 1
