"""Judges whole evals, and single commands for those who have no eval file.

Predicates that only set things up, such as `mkdir out`, are marked. Each other one gets a verdict from `shell` or
`programs`, starting from the files that the set-up wrote, and `faults` says what is wrong with it. The eval as a whole
is at fault when it has no such predicate, or only asks whether things exist.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.analyses.evals.commands import is_housekeeping
from goalint.analyses.evals.faults import faults_of
from goalint.analyses.evals.flaws import Flaw
from goalint.analyses.evals.model import (
    CheckKind,
    Eval,
    EvalFault,
    ExitSummary,
    ExpectedResult,
    Form,
    Predicate,
    PredicateCheck,
    in_order,
)
from goalint.analyses.evals.shell.executor import Executor
from goalint.analyses.evals.shell.premises import Premise, Tree
from goalint.analyses.evals.shell.state import AFTER_SOME_PROGRAM, State
from goalint.analyses.evals.shell.verdict import follow, judge_shell
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Site, Step
from goalint.engine.facts import shell as sh
from goalint.repo.snapshot.trees import Snapshot

# rejects_empty_name.sh
_NEGATIVE_NAMES = (
    r"(?i)reject|invalid|refus|negative|malformed|denie|(?:expect|assert|must|should)[-_ ]?(?:fail|error|not)"
)
_EXPECTS_FAILURE = r"^test (?:-z |… (?:-ne 0|!= 0|-eq [1-9]\d*|= [12])$)"  # `test … -ne 0` and `test -z …`


class Judged(NamedTuple):
    """An eval, with the verdict of each predicate that is more than set-up."""

    eval: Eval
    verdicts: tuple[tuple[Predicate, ExitSummary], ...]
    faults: tuple[EvalFault, ...]

    @property
    def gaps(self) -> list[Gap]:
        return [*self.eval.gaps, *(verdict.doubt for _, verdict in self.verdicts if verdict.doubt)]

    @property
    def has_negative_case(self) -> bool:
        return any(_is_negative(predicate, verdict) for predicate, verdict in self.verdicts)


def judge_eval(found: Eval, tree: Tree) -> Judged:
    verdicts: list[tuple[Predicate, ExitSummary]] = []
    if found.form is Form.PROGRAM:
        from goalint.analyses.evals.programs import judge_program

        verdicts.append((found.predicates[0], judge_program(found.path, tree)))
    else:
        verdicts += _without_covered_vacancies(_judge_in_turn(mark_setup(found.predicates), tree))
    faults = [fault for predicate, verdict in verdicts for fault in faults_of(predicate, verdict)]
    if not verdicts and not found.gaps:
        what = "only sets things up" if found.predicates else "has no command"
        help = "add a command that fails until the work is done"
        faults.append(EvalFault(Flaw.NO_COMMANDS, Site(found.path), f"this eval {what}, so nothing can grade it", help))
    elif not faults and not found.gaps and not _sets_up_by_running(found):
        faults += existence_only(verdicts)
    return Judged(found, tuple(verdicts), tuple(faults))


def _without_covered_vacancies(verdicts: list[tuple[Predicate, ExitSummary]]) -> list[tuple[Predicate, ExitSummary]]:
    """A predicate may pass on a missing file when another of the same eval fails on it."""
    needed = {path for _, verdict in verdicts for path in verdict.needs if path}
    for _, verdict in verdicts:
        asks = (each for each in verdict.deciding - verdict.negative if each.argv[0] == "test" and each.paths)
        needed.update(each.paths[0] for each in asks if not verdict.vacancies)
    return [
        (predicate, verdict._replace(vacancies=tuple(each for each in verdict.vacancies if each.path not in needed)))
        for predicate, verdict in verdicts
    ]


def mark_setup(predicates: tuple[Predicate, ...]) -> list[Predicate]:
    """Beside real checks, a command that only prepares or tidies is set-up wherever it stands."""
    marked = [each._replace(is_setup=each.is_setup or _only_prepares(each)) for each in predicates]
    return list(predicates) if all(each.is_setup for each in marked) else marked


def _only_prepares(predicate: Predicate) -> bool:
    """Whether every command of a predicate makes or removes files, or does nothing, as `mkdir out; echo ready` does."""
    if predicate.is_file or predicate.expectation != ExpectedResult(negative=predicate.expectation.negative):
        return False
    script = Executor.parse(predicate.text)
    commands = [node for node in sh.walk(script.body) if isinstance(node, sh.Simple | sh.Conditional)]
    kept = [node for node in commands if isinstance(node, sh.Simple) and _prepares(node)]
    idle = [node for node in commands if isinstance(node, sh.Simple) and _does_nothing(node) and node not in kept]
    return bool(kept) and not script.unparsed and len(kept) + len(idle) == len(commands)


def _does_nothing(command: sh.Simple) -> bool:
    said = " ".join(word.literal or "" for word in command.words[1:])
    return command.name in ("true", ":", "echo") and not re.search(r"\b(?:PASS|PASSED|OK|GREEN|FAIL)\b", said)


def _prepares(command: sh.Simple) -> bool:
    saves = any(each.operator in (">", ">>") and each.target.literal != "/dev/null" for each in command.redirects)
    words = [word.literal or "" for word in command.words]
    return (
        is_housekeeping(words)
        or words[:2] == ["git", "rev-parse"]
        or (saves and command.name in ("echo", "printf", "cat"))
    )


def _judge_in_turn(predicates: list[Predicate], tree: Tree) -> list[tuple[Predicate, ExitSummary]]:
    """Each predicate starts afresh, but finds the files that the set-up just before it wrote."""
    verdicts, before = [], None
    for predicate in predicates:
        if predicate.is_setup:
            before = _state_after(predicate, tree, before)
            continue
        verdict = judge_shell(predicate, tree, before)
        verdicts.append((predicate, verdict))
        if verdict.doubt or verdict.written or any(check.kind is CheckKind.RUN for check in verdict.asked):
            before = AFTER_SOME_PROGRAM
    return verdicts


def _state_after(setup: Predicate, tree: Tree, before: State | None) -> State:
    """The files that a set-up script leaves. When it can end in more than one way, any file may have changed."""
    try:
        ends = [end for end in follow(Executor(setup, tree, Premise.ANYTHING), before) if not end.status]
    except (Unreadable, RecursionError):
        return AFTER_SOME_PROGRAM
    if len(ends) != 1:
        return AFTER_SOME_PROGRAM
    # Unknowns mean nothing outside the run that named them.
    plain = {
        path: text for path, text in ends[0].files.items() if text and text.isascii() and not ends[0].causes_of(path)
    }
    # The `- 1` is for the pipe that gathers the output, which is always among the files.
    return ends[0]._replace(files=plain, program_ran=ends[0].program_ran or len(plain) < len(ends[0].files) - 1)


def _sets_up_by_running(found: Eval) -> bool:
    """Whether its set-up runs something. If so, the files that it looks at may be what the code under test produced."""
    return any(each.is_setup and not _only_prepares(each) for each in found.predicates)


def existence_only(verdicts: list[tuple[Predicate, ExitSummary]]) -> list[EvalFault]:
    """One fault, when every check of an eval only asks whether a file or a string exists."""
    asked = [(predicate, check) for predicate, verdict in verdicts for check in in_order(verdict.asked)]
    looks = [
        (predicate, check)
        for predicate, check in asked
        if check.kind in (CheckKind.EXISTS, CheckKind.TEXT, CheckKind.FOLDER)
    ]
    if not looks or any(verdict.doubt for _, verdict in verdicts) or any(_runs_or_parses(check) for _, check in asked):
        return []
    predicate, first = next((pair for pair in looks if pair[1].kind is not CheckKind.FOLDER), looks[0])
    places = dict.fromkeys(Step(each.site(check.line), f"`{check}`") for each, check in looks[:4] if check != first)
    return [
        EvalFault(
            Flaw.EXISTENCE_ONLY,
            predicate.site(first.line),
            "every check here only asks whether a file or a string exists, which an empty stub or a comment satisfies",
            "add a check that runs the code, or parses what it made",
            evidence=tuple(places),
        )
    ]


def _runs_or_parses(check: PredicateCheck) -> bool:
    return check.kind in (CheckKind.RUN, CheckKind.CONTENT) or check.argv[:1] == ("diff",)


def _is_negative(predicate: Predicate, verdict: ExitSummary) -> bool:
    """Whether a predicate asks that something is refused or absent, or may do so."""
    if predicate.expectation.negative or any(check.kind.is_work for check in verdict.negative) or verdict.doubt:
        return True
    return bool(re.search(_NEGATIVE_NAMES, f"{predicate.path.rpartition('/')[2]} {predicate.text}")) or any(
        check.kind is CheckKind.COMPARE and re.search(_EXPECTS_FAILURE, " ".join(check.argv))
        for check in verdict.deciding
    )


def _judge_alone(
    text: str, snapshot: Snapshot | None, expectation: ExpectedResult, options: frozenset[str]
) -> tuple[Predicate, ExitSummary]:
    predicate = Predicate(text, expectation=expectation, options=options)
    return predicate, judge_shell(predicate, Tree(snapshot, lambda path: False) if snapshot else None)


def judge_command(
    text: str, snapshot: Snapshot | None = None, *, errexit: bool = False, pipefail: bool = False
) -> ExitSummary:
    """What a shell command or script can exit with, and which of its checks decide that."""
    options = frozenset(name for name, on in (("errexit", errexit), ("pipefail", pipefail)) if on)
    return _judge_alone(text, snapshot, ExpectedResult(), options)[1]


def command_faults(text: str, snapshot: Snapshot | None = None, expected: str | None = None) -> list[EvalFault]:
    """What is wrong with one command. `expected` is the text that it must print, if its output is graded."""
    expectation = ExpectedResult() if expected is None else ExpectedResult(on_output=True, literal=expected)
    predicate, verdict = _judge_alone(text, snapshot, expectation, frozenset())
    if _only_prepares(predicate):
        return []
    return faults_of(predicate, verdict) or existence_only([(predicate, verdict)])
