"""Judges the workflow steps and Make recipes that run tests or linters, as if each were an eval.

    - name: Unit tests
      run: pytest | tee log      # cannot fail: without `pipefail`, the status is that of `tee`

A step is excused when it says that it is advice, or when a later step may judge its result.
"""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from goalint.analyses.evals.commands import LINTERS, TEST_RUNNERS, gate_name, is_housekeeping
from goalint.analyses.evals.faults import cannot_fail, passes_on_nothing
from goalint.analyses.evals.model import CheckKind, EvalFault, ExitSummary, Predicate, in_order
from goalint.analyses.evals.shell.builtins import FOLLOWED_OPTIONS, with_options
from goalint.analyses.evals.shell.premises import Tree
from goalint.analyses.evals.shell.state import AFTER_SOME_PROGRAM
from goalint.analyses.evals.shell.verdict import judge_shell
from goalint.formats.ci.files import Format, is_makefile
from goalint.formats.ci.model import CiFile, Job, Step
from goalint.formats.ci.reading import read_ci_file
from goalint.formats.model import UNKNOWN, Snippet

# Matches `test`, `unit-tests` or `ci`, and not `latest`.
_GATE_TITLE = r"(?i)(?<![a-z])(?:tests?|checks?|lint|verify|vet|evals?|gate|ci|validate|e2e|unit)(?![a-z])"
# Matches the title of a step or a target that is not meant to stop anything, such as "Lint (advisory)".
_ADVISORY = (
    r"(?i)advisory|optional|non-?[ ]?blocking|informational|best.effort|experimental|report|allowed to fail|warn|"
    r"update|generat|snapshot|golden|baseline|bench|profil|warm|watch|debug|fix|help|clean|list"
)
# Matches the options with which a tool writes a report for something else to read.
_REPORT_FLAGS = r"sarif|junit|checkstyle|--out-format|--output-file|--exit-zero"
# Matches the ways in which a step leaves a value for later steps.
_HANDED_ON = r"GITHUB_(?:OUTPUT|ENV|STEP_SUMMARY)|::set-output"


class GateStep(NamedTuple):
    predicate: Predicate
    verdict: ExitSummary
    what: str
    """For messages: "step" or "recipe"."""
    is_excused: bool
    """It says that it is advice, or leaves its result for something later to judge."""

    @property
    def enforced(self) -> set[str]:
        """The tools whose failure fails it."""
        return {name for check in self.verdict.deciding if (name := gate_name(check.argv))}

    @property
    def unenforced(self) -> set[str]:
        """The tools whose failure it lets pass."""
        return {name for check in self.verdict.ignored if (name := gate_name(check.argv))}


def gates_in(path: str, tree: Tree) -> list[GateStep]:
    """The gates of a workflow or a Makefile. Raises `Unreadable`."""
    file = read_ci_file(path, tree.snapshot.text(path), Format.MAKE if is_makefile(path) else Format.GITHUB)
    if file.format is Format.MAKE:
        found = [_recipe(file, job) for job in file.jobs if job.steps]
    else:
        found = [
            _step(path, step, script, job.steps[place + 1 :])
            for job in file.jobs
            for place, step in enumerate(job.steps)
            if (script := step.script)
        ]
    words = {name.split()[0] for name in (*TEST_RUNNERS, *LINTERS)}
    return [
        GateStep(predicate, judge_shell(predicate, tree, AFTER_SOME_PROGRAM), what, excused)
        for predicate, what, excused in found
        if words.intersection(re.findall(r"[\w.-]+", predicate.text))
        or re.search("test|check|lint|verify|gate", predicate.text)
    ]


def _step(path: str, step: Step, script: Snippet, later: tuple[Step, ...]) -> tuple[Predicate, str, bool]:
    """A workflow step's `predicate`, `what` and `is_excused`. `later` are the steps after it in its job."""
    following = " ".join(str(each.node.plain()) for each in later if "upload-artifact" not in each.uses)
    # Matches the `report.txt` of `> report.txt` or `tee report.txt`.
    outputs = re.findall(r"(?:>|\btee(?: -a)?)\s*\"?([\w./-]*\w\.\w+)", script.text)
    excused = (
        step.may_be_allowed_to_fail
        or bool(
            re.search(_ADVISORY, step.name)
            or (re.search(f"{_HANDED_ON}|{_REPORT_FLAGS}", script.text) and "|| true" in script.text)
        )
        or bool(re.search(_HANDED_ON, script.text) and "$?" in script.text)
        or any(posixpath.basename(name) in following for name in outputs)
        or bool(re.search(r"--last-failed|--lf\b|rerun", following))
    )
    predicate = Predicate(
        script.text, path, script.lines[0], options=step.shell_options, folder=step.folder, title=step.name
    )
    return predicate, "step", excused


def _recipe(file: CiFile, job: Job) -> tuple[Predicate, str, bool]:
    """A recipe as one script, in which each step is a subshell and the first to fail ends it. Lines stay in place."""
    title, first, text = " ".join(job.names), job.steps[0], ""
    for step in job.steps:
        commands = ""
        for part in step.parts:
            padding = "\n" * max(0, part.lines[0] - first.line - (text + commands).count("\n"))
            commands += f"{padding}{part.text}\n"
        # Several parts are a whole recipe under `.ONESHELL`, which needs no subshell.
        text += commands if len(step.parts) > 1 and not step.exemptions else _in_a_subshell(commands, step)
    options = with_options(frozenset(), first.shell.split()[1:])[0] & FOLLOWED_OPTIONS
    # An included file or a condition may choose a stricter shell.
    options |= {"pipefail"} if file.includes or UNKNOWN in first.shell else set()
    excused = bool(re.search(_ADVISORY, title) or re.search(_REPORT_FLAGS, text)) or not re.search(_GATE_TITLE, title)
    return Predicate(text, file.path, first.line, options=options, folder=first.folder, title=title), "recipe", excused


def _in_a_subshell(commands: str, step: Step) -> str:
    body = commands.lstrip("\n")
    ending = " || :" if step.exemptions else "; case $? in 0) ;; *) exit 1;; esac"
    return f"{commands.removesuffix(body)}( {_without_comment(body[:-1])} ){ending}\n"


def _without_comment(line: str) -> str:
    return re.sub(r"\s#[^\"'\n]*$", "", line).rstrip().removesuffix(";")


def faults_of_gate(gate: GateStep) -> list[EvalFault]:
    predicate, verdict = gate.predicate, gate.verdict
    """That a test runner or linter cannot fail the gate, or else that it selects no test."""
    unenforced = in_order(check for check in verdict.ignored if gate_name(check.argv))
    if verdict.doubt or gate.is_excused:
        return []
    decided = [
        check for check in verdict.deciding if not check.kind.is_incidental and check.kind is not CheckKind.ENVIRONMENT
    ]
    if (
        unenforced
        and verdict.can_pass
        and all(is_housekeeping(check.argv) for check in decided if check.kind is not CheckKind.COMPARE)
    ):
        fault = cannot_fail(predicate, ExitSummary(), unenforced, gate.what)
        is_test = any(name in TEST_RUNNERS or "test" in name for name in gate.unenforced)
        return [fault._replace(proved=is_test, subject=f"{predicate.title} {gate_name(unenforced[0].argv)}")]
    # Only an empty `-run` or `-k` counts here, and not `-run '^$'`, which is how a build checks that the tests compile.
    selections = tuple(
        each
        for each in verdict.vacancies
        if re.match(r"`-[rk]", each.reason)
        and not re.search(r"(?i)\^\$|\$\^|-run \^?(?:x+|none|nothing|-)\$?`", each.reason)
    )
    return passes_on_nothing(predicate, verdict._replace(vacancies=selections))
