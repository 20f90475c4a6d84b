"""`goalint evals --run`, from the change to the report."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from goalint.analyses.evals.model import Eval, Fault
from goalint.analyses.evals.survey import survey_of
from goalint.analyses.runners.copies import scratch
from goalint.analyses.runners.mutant import Mutant
from goalint.analyses.sandbox.sandbox import choose
from goalint.base.places import Gap, Step
from goalint.base.progress import track
from goalint.check.change import Change
from goalint.check.evals import RULES, open_changed_evals
from goalint.check.model import Gate, Outcome, Report
from goalint.check.opening import Request
from goalint.check.run import judge
from goalint.tools.eval_runs.bench import Bench
from goalint.tools.eval_runs.model import Grade, Options, Trial
from goalint.tools.eval_runs.report import remarks
from goalint.tools.review.inputs.functions import changed_functions
from goalint.tools.review.mutation.mutants import mutants_of

_SLOWDOWN, _GRACE_SECONDS = 5, 10
"""A mutant may take this many times as long as the head did, and this much more."""


class Trials(NamedTuple):
    report: Report
    trials: tuple[Trial, ...]


def run_evals(paths: Sequence[str], request: Request, gate: Gate, options: Options) -> Trials:
    """Runs the new and changed evals, or those at `paths`. One that fails on the head fails the run."""
    whole, change = open_changed_evals(paths, request)
    try:
        survey = survey_of(change)
        chosen = [(after.eval, before is None) for _, before, after in survey.evals if after and after.verdicts]
        mutants, gaps = _mutants(whole, options.max_mutants) if chosen else ([], [])
        workers = request.jobs or min(4, os.cpu_count() or 1)
        # The sandbox closes first, so that an interrupt ends the commands that the pool waits for.
        with scratch() as folder, ThreadPoolExecutor(workers) as pool, choose(*options[:2]) as sandbox:
            bench = Bench(change, [found for found, _ in chosen], sandbox, folder, workers)
            trials = _try_all(change, chosen, mutants, bench, pool, options.timeout) if chosen else []
        survey.faults += [fault for trial in trials for fault in _faults(trial, survey.faults)]
        report = judge(change, gate._replace(select=gate.select or RULES))
    finally:
        change.workspace.close()
    gaps += [Gap(path, 1, "this clone lacks its content, so the evals ran without it") for path in bench.missing]
    is_red = gate.fail_on is not None and any(trial.head.failure for trial in trials)
    report = report._replace(
        outcome=Outcome.FAILED if is_red else report.outcome,
        gaps=tuple(sorted({*report.gaps, *gaps})),
        notes=(*report.notes, *remarks(trials, sandbox.name)),
    )
    return Trials(report, tuple(trials))


def _mutants(change: Change, most: int) -> tuple[list[Mutant], list[Gap]]:
    """At most `most`, spread over the changed functions and on changed lines first."""
    if change.whole_tree or not most:
        return [], []
    survey = survey_of(change)
    found = mutants_of(changed_functions(change))
    by_function: dict[tuple[str, str], list[Mutant]] = {}
    for mutant in found.mutants:
        if not survey.head.tree.is_eval(mutant.path):
            by_function.setdefault((mutant.path, mutant.function), []).append(mutant)
    ranked = [(not each.on_changed_line, place, each) for own in by_function.values() for place, each in enumerate(own)]
    return sorted(mutant for _, _, mutant in sorted(ranked)[:most]), found.gaps


def _try_all(
    change: Change, chosen: list[tuple[Eval, bool]], mutants: list[Mutant], bench: Bench, pool: Executor, seconds: float
) -> list[Trial]:
    head, empty = bench.lay_out("head", change.head), bench.lay_out("empty", None)
    base = None if change.whole_tree else bench.lay_out("base", change.base)
    runs = [
        [pool.submit(bench.attempt, found, tree, seconds) if tree else None for tree in (head, base, empty)]
        for found, _ in chosen
    ]
    trials = []
    for (found, is_new), futures in track(zip(chosen, runs, strict=True), "running evals", len(chosen)):
        on_head, on_base, on_empty = (future.result() if future else None for future in futures)
        assert on_head and on_empty
        trials.append(Trial(found.path, is_new and base is not None, on_head, on_base, on_empty))
    if all(trial.head.failure for trial in trials):
        return trials
    compiled = pool.map(lambda mutant: bench.compiles(head, mutant, seconds), mutants)
    mutants = [mutant for mutant, compiles in zip(mutants, compiled, strict=True) if compiles]
    return [
        trial if trial.head.failure else _against_mutants(trial, found, mutants, head, bench, pool, seconds)
        for trial, (found, _) in zip(trials, chosen, strict=True)
    ]


def _against_mutants(
    trial: Trial, found: Eval, mutants: list[Mutant], head: Path, bench: Bench, pool: Executor, seconds: float
) -> Trial:
    seconds = min(seconds, max(answer.seconds for answer in trial.head.answers) * _SLOWDOWN + _GRACE_SECONDS)
    if trial.head.grade is Grade.UNGRADED and not bench.attempt(found, head, seconds).agrees_with(trial.head):
        # Its output differs from run to run, so a difference would say nothing about a mutant.
        return trial
    attempts = pool.map(lambda mutant: bench.attempt(found, head, seconds, mutant), mutants)
    passed = [not each.failure and each.agrees_with(trial.head) for each in track(attempts, "mutants", len(mutants))]
    return trial._replace(
        killed=tuple(mutant for mutant, alive in zip(mutants, passed, strict=True) if not alive),
        survived=tuple(mutant for mutant, alive in zip(mutants, passed, strict=True) if alive),
    )


def _faults(trial: Trial, known: list[Fault]) -> Iterator[Fault]:
    fresh = [answer.predicate for answer in trial.head.answers if not answer.predicate.is_guard]
    if trial.is_new and trial.base and fresh and trial.base.agrees_with(trial.head, guards=False):
        graded = all(each.grade is Grade.PASSED for each in trial.base.answers if not each.predicate.is_guard)
        result = "already passes" if graded else "gives the same output"
        yield Fault(
            "E107",
            fresh[0].site(),
            f"this new eval {result} on the base, so it does not show that the work was done",
            "check something that the change brings about, or mark the eval as a regression guard",
            proved=graded,
            evidence=tuple(Step(each.site(), f"this {result} too") for each in fresh[1:4]),
        )
    explained = any(fault.site.path == trial.path and fault.rule in ("E101", "E102", "E103") for fault in known)
    if trial.empty.agrees_with(trial.head) and not explained:
        message = "this eval passes on an empty tree, where there is nothing to check"
        yield Fault("E103", trial.head.answers[0].predicate.site(), message, "check first that its subject exists")
