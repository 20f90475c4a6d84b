"""Sums up the paths through a shell predicate as a verdict.

    ! grep -q TODO gone.txt    # can pass and can fail; on the tree as it is, it passes because the file is missing

A *check* is a command whose result depends on the code under test, and the *causes* of a status are the checks that it
depends on. A *vacancy* is a way to pass with nothing checked, as above.

The predicate is executed up to three times, each with another premise about which files exist. With `ANYTHING` the
paths tell whether it can pass or fail, and which checks decide that. With `AS_IT_IS` they show its vacancies on this
tree, and with `NOTHING` whether it skips its checks when a file is missing.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from goalint.analyses.evals.expectations import shows
from goalint.analyses.evals.model import (
    CheckKind,
    ExitSummary,
    ExpectedResult,
    Predicate,
    PredicateCheck,
    Vacancy,
    in_order,
)
from goalint.analyses.evals.shell.executor import Executor
from goalint.analyses.evals.shell.premises import Premise, Tree
from goalint.analyses.evals.shell.state import NONE, STATUS, VACANT, Causes, Context, Influence, State
from goalint.analyses.evals.shell.unknowns import ROOT
from goalint.base.errors import Unreadable
from goalint.base.places import Gap
from goalint.engine.shell.unknowns import is_known, known_pieces

_OUTPUT = "|output"
"""The pipe that gathers the predicate's output, when that is graded."""


def judge_shell(predicate: Predicate, tree: Tree | None, before: State | None = None) -> ExitSummary:
    """`before` is what the eval's earlier commands left behind."""
    executor = Executor(predicate, tree, Premise.ANYTHING)
    try:
        ends = follow(executor, before)
        verdict, causes = _summary(executor, ends)
        if verdict.can_fail and verdict.can_pass and not predicate.is_setup:
            verdict = _with_vacancies_on_tree(executor, verdict, causes, before) if tree else verdict
            if not verdict.vacancies and any(check.argv[0] == "test" and check.paths for check in verdict.asked):
                verdict = verdict._replace(vacancies=_skipped_checks(executor, verdict, before))
    except Unreadable as error:
        return ExitSummary(doubt=Gap(predicate.path, predicate.site(error.line).line, error.reason))
    except RecursionError:
        return ExitSummary(doubt=Gap(predicate.path, predicate.line, "it nests deeper than goalint follows"))
    return verdict


def follow(executor: Executor, before: State | None = None) -> list[State]:
    """The states in which a predicate can end."""
    predicate = executor.predicate
    script = executor.parse(predicate.text)
    if script.unparsed:
        raise Unreadable(f"it is not valid shell: {script.unparsed[0].reason}", script.unparsed[0].at.line)
    folder = executor.unknowns.text("folder") if predicate.folder is None else f"{ROOT}/{predicate.folder}".rstrip("/")
    variables: dict[str, tuple[str, ...]] = {"PWD": (folder,)}
    if predicate.is_file:
        variables |= dict.fromkeys(("0", "BASH_SOURCE"), (f"{ROOT}/{predicate.path}",))
    files: Mapping[str, str | None] = {**(before.files if before else {}), _OUTPUT: ""}
    start = State(variables, predicate.options, {}, {}, files, {}, {}, program_ran=bool(before and before.program_ran))
    context = Context(stdout=_OUTPUT, stderr=_OUTPUT) if predicate.expectation.on_output else Context()
    return executor.finish(executor.block(script.body, [start], context), context)


def _has_expected_status(state: State, expectation: ExpectedResult) -> bool:
    return (state.status != 0) == expectation.fails


def _summary(executor: Executor, ends: list[State]) -> tuple[ExitSummary, Causes]:
    """The verdict, and the causes of all its failures."""
    expectation = executor.predicate.expectation
    failures = [_blamed(end.causes_of(STATUS)) for end in ends if not _has_expected_status(end, expectation)]
    if executor.endless:  # A loop that may never end is a failure, which any check could be the cause of.
        failures.append(frozenset((check, Influence.OUTPUT) for check in executor.asked))
    can_pass = any(_has_expected_status(end, expectation) for end in ends)
    if expectation.on_output:
        can_pass = bool(ends)
        printed = [end for end in ends if _has_expected_status(end, expectation)] or ends
        if not _output_is_fixed(printed, expectation.literal):
            failures.append(NONE.union(*(end.causes_of(_OUTPUT) for end in ends)))
    causes = NONE.union(*failures)
    if NONE in failures:
        # A failure that goes back to nothing in particular could go back to anything.
        causes |= {(check, Influence.OUTPUT) for check in executor.asked}
    verdict = ExitSummary(
        can_pass=can_pass,
        can_fail=bool(failures),
        asked=frozenset(executor.asked),
        deciding=frozenset(check for check, _ in causes),
        negative=frozenset(
            check
            for end in ends
            if not _has_expected_status(end, expectation)
            for check, influence in end.causes_of(STATUS)
            if influence is Influence.PASSED
        ),
        written=tuple(executor.own_files),
    )
    return verdict, causes


def _blamed(causes: Causes) -> Causes:
    """The causes of a failure. If they are only accidents, such as a missing file, and comparisons: the accidents."""
    accidents = frozenset(cause for cause in causes if cause[0].kind.is_incidental)
    return (
        accidents if accidents and all(check.kind is CheckKind.COMPARE for check, _ in causes - accidents) else causes
    )


def _output_is_fixed(ends: list[State], literal: str | None) -> bool:
    """Whether the output tells a grader the same thing on every path."""
    outputs = {end.files.get(_OUTPUT) or "" for end in ends}
    if all(map(is_known, outputs)) and (len(outputs) <= 1 or not literal):
        return len(outputs) <= 1 and (literal is None or all(shows(output, literal) for output in outputs))
    if not literal:
        return False
    # Every path must print the expected text. The rest, and lines such as "not ok", must not tell the paths apart.
    others = set()
    for output in outputs:
        lines = [line for piece in known_pieces(output) for line in piece.split("\n") if line.strip()]
        if not any(shows(line, literal) for line in lines):
            return False
        others.add(tuple(line for line in lines if not shows(line, literal) or re.search(r"(?i)\bnot?\b|fail", line)))
    return len(others) <= 1


def _passes(state: State, expectation: ExpectedResult) -> bool:
    if not expectation.on_output:
        return _has_expected_status(state, expectation)
    output, literal = state.files.get(_OUTPUT) or "", expectation.literal
    if literal is None or not is_known(output):
        return False
    return shows(output, literal)


def _with_vacancies_on_tree(first: Executor, verdict: ExitSummary, causes: Causes, before: State | None) -> ExitSummary:
    """Adds the ways in which it passes on the tree as it is with nothing checked, or the files that it misses there."""
    executor = Executor(first.predicate, first.tree, Premise.AS_IT_IS)
    ends = follow(executor, before)
    if not first.predicate.expectation.on_output and not any(_passes(end, first.predicate.expectation) for end in ends):
        return verdict._replace(needs=frozenset(executor.absent))
    # The checks that can fail the predicate by passing or by their output, as the grep in `! grep x a` does.
    wanted_absent = {_identity(check) for check, influence in causes if influence is not Influence.FAILED}
    run = {_identity(check) for check in verdict.deciding if check.kind is CheckKind.RUN}

    def matters(check: PredicateCheck) -> bool:
        """Whether it is a fault that `check` found nothing. For an empty loop, that depends on its body's checks."""
        if check in executor.empty_loops:
            inside = (each for each in verdict.deciding if each.line in executor.empty_loops[check])
            return any(_looks_inside(each) or _must_hold(each, verdict) for each in inside)
        return _identity(check) in (run if check.kind is CheckKind.RUN else wanted_absent) and _looks_inside(check)

    found = {executor.vacancies[check] for check in _vacant_in(executor, ends) if matters(check)}
    return verdict._replace(vacancies=tuple(sorted(found)))


def _identity(check: PredicateCheck) -> tuple[object, ...]:
    """What stays the same of a check, whether or not its globs and defaults are filled in."""
    return check.line, check.kind, *re.sub(r"[*?…]+", "…", "\0".join(check.argv)).split("\0")


def _must_hold(check: PredicateCheck, verdict: ExitSummary) -> bool:
    """Whether a test asks more of each match of a glob than that it exists."""
    return check.argv[:2] in (("test", "-s"), ("test", "-x")) and check not in verdict.negative


def _skipped_checks(first: Executor, verdict: ExitSummary, before: State | None) -> tuple[Vacancy, ...]:
    """The way in which it passes by leaving out its checks when a file is missing, as `[ -f a ] || exit 0` does."""
    executor = Executor(first.predicate, first.tree, Premise.NOTHING)
    vacant = _vacant_in(executor, follow(executor, before))
    guard = next((check for check in vacant if check.argv[0] == "test" and check.paths), None)
    only_looked = all(check.kind is CheckKind.EXISTS or not check.kind.is_work for check in executor.asked)
    reached = {check.line for check in executor.asked if check.kind is CheckKind.EXISTS}
    skipped = [each for each in verdict.deciding if _looks_inside(each) or (each.paths and each.line not in reached)]
    if guard is None or not only_looked or not any(each.kind.is_work for each in skipped):
        return ()
    vacancy = executor.vacancies[guard]
    return (vacancy._replace(reason=f"it skips its checks when {vacancy.reason}", path=guard.paths[0]),)


def _looks_inside(check: PredicateCheck) -> bool:
    return check.kind in (CheckKind.RUN, CheckKind.TEXT, CheckKind.CONTENT)


def _vacant_in(executor: Executor, ends: list[State]) -> list[PredicateCheck]:
    """The checks that found nothing to check on a path that passes."""
    passing = (end for end in ends if _passes(end, executor.predicate.expectation))
    return in_order({check for end in passing for check, _ in end.causes_of(VACANT)})
