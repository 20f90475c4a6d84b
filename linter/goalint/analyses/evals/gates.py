"""The workflow steps and Make recipes that run tests or linters, judged as predicates."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from goalint.analyses.evals.commands import LINTERS, TEST_RUNNERS, gate_name, is_housekeeping
from goalint.analyses.evals.faults import cannot_fail, passes_on_nothing
from goalint.analyses.evals.model import Fault, Kind, Predicate, Verdict, in_order
from goalint.analyses.evals.shell.builtins import FOLLOWED_OPTIONS, with_options
from goalint.analyses.evals.shell.state import State
from goalint.analyses.evals.shell.verdict import judge_shell
from goalint.analyses.evals.shell.world import Tree
from goalint.formats.makefiles import Makefile, MakeRule, is_makefile, parse_makefile
from goalint.formats.workflows import WorkflowStep, parse_workflow

_GATE_TITLE = r"(?i)(?<![a-z])(?:tests?|checks?|lint|verify|vet|evals?|gate|ci|validate|e2e|unit)(?![a-z])"
_ADVISORY = (
    r"(?i)advisory|optional|non-?[ ]?blocking|informational|best.effort|experimental|report|allowed to fail|warn|"
    r"update|generat|snapshot|golden|baseline|bench|profil|warm|watch|debug|fix|help|clean|list"
)
_REPORT_FLAGS = r"sarif|junit|checkstyle|--out-format|--output-file|--exit-zero"
_HANDED_ON = r"GITHUB_(?:OUTPUT|ENV|STEP_SUMMARY)|::set-output"
_AFTER_OTHER_STEPS = State({}, frozenset(), {}, {}, {}, {}, {}, disturbed=True)


class Gate(NamedTuple):
    predicate: Predicate
    verdict: Verdict
    what: str
    is_excused: bool
    """It says that it is advice, or leaves its result for something later to judge."""

    @property
    def enforced(self) -> set[str]:
        """The tools whose failure fails it."""
        return {name for check in self.verdict.deciding if (name := gate_name(check.argv))}

    @property
    def lost(self) -> set[str]:
        """The tools whose failure it lets pass."""
        return {name for check in self.verdict.ignored if (name := gate_name(check.argv))}


def gates_in(path: str, tree: Tree) -> list[Gate]:
    """The gates of a workflow or a Makefile. Raises `Unreadable`."""
    text = tree.snapshot.text(path)
    if is_makefile(path):
        makefile = parse_makefile(text)
        found = [each for rule in makefile.rules for each in _recipe(path, makefile, rule)]
    else:
        steps = parse_workflow(text).steps
        found = [each for place, step in enumerate(steps) for each in _step(path, step, steps[place + 1 :])]
    words = {name.split()[0] for name in (*TEST_RUNNERS, *LINTERS)}
    return [
        Gate(predicate, judge_shell(predicate, tree, _AFTER_OTHER_STEPS), what, excused)
        for predicate, what, excused in found
        if words.intersection(re.findall(r"[\w.-]+", predicate.text))
        or re.search("test|check|lint|verify|gate", predicate.text)
    ]


def _step(path: str, step: WorkflowStep, later: tuple[WorkflowStep, ...]) -> list[tuple[Predicate, str, bool]]:
    script = step.script
    if script is None:
        return []
    options = frozenset(name for name, on in (("errexit", step.errexit), ("pipefail", step.pipefail)) if on)
    following = " ".join(
        str(each.node.plain()) for each in later if each.job == step.job and "upload-artifact" not in each.uses
    )
    outputs = re.findall(r"(?:>|\btee(?: -a)?)\s*\"?([\w./-]*\w\.\w+)", script.text)
    tolerated = any(
        (node := each.get("continue-on-error")) and node.boolean is not False for each in (step.node, step.job_node)
    )
    excused = (
        tolerated
        or bool(
            re.search(_ADVISORY, step.name)
            or (re.search(f"{_HANDED_ON}|{_REPORT_FLAGS}", script.text) and "|| true" in script.text)
        )
        or bool(re.search(_HANDED_ON, script.text) and "$?" in script.text)
        or any(posixpath.basename(name) in following for name in outputs)
        or bool(re.search(r"--last-failed|--lf\b|rerun", following))
    )
    # The checkout may be of another repository, or in another folder.
    folder = None if "${{" in step.working_directory else posixpath.normpath(step.working_directory).removeprefix(".")
    predicate = Predicate(script.text, path, script.lines[0], options=options, folder=folder, title=step.name)
    return [(predicate, "step", excused)]


def _recipe(path: str, makefile: Makefile, rule: MakeRule) -> list[tuple[Predicate, str, bool]]:
    """A recipe as one script, in which each line is a shell of its own and the first to fail ends it."""
    title = " ".join(rule.targets)
    if not rule.recipe:
        return []
    flags = f"{makefile.value('SHELL') or ''} {makefile.value('.SHELLFLAGS') or ''}".split()
    options = with_options(
        frozenset(), flags[next((place for place, word in enumerate(flags) if word[0] == "-"), len(flags)) :]
    )[0]
    options &= FOLLOWED_OPTIONS
    first, text = rule.recipe[0].line, ""
    for command in rule.recipe:
        text += "\n" * max(0, command.line - first - text.count("\n"))
        line = makefile.script(command).text
        if not makefile.one_shell:
            line = _without_comment(line)
            line = f"( {line} ) || :" if command.ignores_errors else f"( {line} ); case $? in 0) ;; *) exit 1;; esac"
        text += line + "\n"
    unsure = makefile.includes or any(
        each.name in ("SHELL", ".SHELLFLAGS") and each.conditional for each in makefile.variables
    )
    options |= {"pipefail"} if unsure else set()
    excused = bool(re.search(_ADVISORY, title) or re.search(_REPORT_FLAGS, text)) or not re.search(_GATE_TITLE, title)
    predicate = Predicate(text, path, first, options=options, folder=posixpath.dirname(path), title=title)
    return [(predicate, "recipe", excused)]


def _without_comment(line: str) -> str:
    return re.sub(r"\s#[^\"'\n]*$", "", line).rstrip().removesuffix(";")


def faults_of_gate(gate: Gate) -> list[Fault]:
    predicate, verdict = gate.predicate, gate.verdict
    lost = in_order(check for check in verdict.ignored if gate_name(check.argv))
    if verdict.doubt or gate.is_excused:
        return []
    decided = [
        check for check in verdict.deciding if not check.kind.is_incidental and check.kind is not Kind.ENVIRONMENT
    ]
    if (
        lost
        and verdict.can_pass
        and all(is_housekeeping(check.argv) for check in decided if check.kind is not Kind.COMPARE)
    ):
        fault = cannot_fail(predicate, Verdict(), lost, gate.what)
        is_test = any(name in TEST_RUNNERS or "test" in name for name in gate.lost)
        return [fault._replace(proved=is_test, subject=f"{predicate.title} {gate_name(lost[0].argv)}")]
    # `-run '^$'` is how a build checks that the tests compile.
    selections = tuple(
        each
        for each in verdict.vacancies
        if re.match(r"`-[rk]", each.reason)
        and not re.search(r"(?i)\^\$|\$\^|-run \^?(?:x+|none|nothing|-)\$?`", each.reason)
    )
    return passes_on_nothing(predicate, verdict._replace(vacancies=selections))
