"""The report of a review for people, as titled lists that the text and the Markdown form share.

    Mutation Analysis
      score: 80.0% (4 of 5 killed), threshold 80%

A mutant is a small edit to a changed function, and is killed when a test fails on it. A probe calls such a function
with generated inputs, and an oracle is a sign of a bug that needs no expected value, such as a crash. The memory is
what earlier reviews stored in the repository, and the briefing is the part of it that concerns the changed files.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base.escape import counted, printable
from goalint.check.reports import cross_run, plans
from goalint.tools.review.inputs.settings import SETTING_NAMES
from goalint.tools.review.outcomes import differences_of, probes_of, reach_of, uncompared_of, unprobed_of
from goalint.tools.review.results import MutantFate, Oracle, ReviewSeverity
from goalint.tools.review.verdict import UNTESTED, Review


class Item(NamedTuple):
    text: str
    code: str = ""
    language: str = ""


class Risk(NamedTuple):
    untested_areas: tuple[str, ...]
    brittle_areas: tuple[str, ...]
    """The functions that a probe broke, each with a test that shows it."""
    confidence: str


def sections(review: Review) -> list[tuple[str, list[Item]]]:
    parts = {
        "Behaviour Contract": _contract,
        **({"Story Against the Change": _story} if review.evidence.steps else {}),
        **({"Tests Run Both Ways": _both_ways} if review.evidence.both_ways.sandbox else {}),
        "Mutation Analysis": _mutation,
        "Surviving Mutations": _survivors,
        "Adversarial Probe Results": _probes,
        "Base Against Head": _differences,
        "Findings by Severity": _findings,
        "Risk Assessment": _risk,
        "Test Persistence": _persistence,
        "Summary": _summary,
    }
    return [(title, list(items(review)) or [Item("none")]) for title, items in parts.items()]


def risk_of(review: Review) -> Risk:
    untested = [f"{each.path}: {each.function}" for each in review.findings if each.gap == UNTESTED]
    unreached = (each for each in review.survivors if each.fate is MutantFate.UNCOVERED)
    untested += [f"{m.path}:{m.line}: {m.function}" for m in unreached if f"{m.path}: {m.function}" not in untested]
    brittle = [f"{each.path}: {each.function}" for each in review.findings if each.test]
    return Risk(tuple(dict.fromkeys(untested)), tuple(dict.fromkeys(brittle)), _confidence(review))


def _confidence(review: Review) -> str:
    """The confidence in the review itself: how much of the change it could put to the test."""
    evidence, reach = review.evidence, reach_of(review.evidence)
    if not evidence.changed_code:
        return "high"
    if not review.score.total or not reach.reached or 2 * reach.reached < reach.total:
        return "low"
    left_out = evidence.gaps or evidence.flaky or reach.missed or unprobed_of(evidence) or uncompared_of(evidence)
    return "medium" if left_out else "high"


def score_text(review: Review) -> str:
    score = review.score
    return "N/A" if score.percent is None else f"{score.percent:.1f}% ({score.killed} of {score.total} killed)"


def _contract(review: Review) -> Iterator[Item]:
    evidence, contract = review.evidence, review.evidence.contract
    yield Item(f"range: {evidence.range}")
    for each in contract.changed_functions:
        yield Item(f"{each.change_type}: {each.function} ({each.file}:{each.lines[0]}-{each.lines[1]})")
    yield from (Item(f"criterion {each.id}: {each.text}") for each in contract.acceptance_criteria)
    yield from (Item(f"invariant: {each.rule} ({each.test or 'no test names it'})") for each in contract.invariants)
    yield from (Item(f"dependency of {each.function}: {each.name} ({each.type})") for each in contract.dependencies)
    if contract.test_files:
        yield Item(f"test files: {', '.join(contract.test_files)}")
    if contract.test_command:
        yield Item(f"test command: {contract.test_command}")
    yield Item(f"sandbox: {evidence.sandbox}")
    settings = evidence.settings
    given = [name for name in SETTING_NAMES if name not in settings.defaulted]
    defaulted = [name for name in SETTING_NAMES if name in settings.defaulted]
    for label, names in ((f"from the base's {' and '.join(settings.sources)}", given), ("defaults apply", defaulted)):
        if names:
            yield Item(f"{label}: {', '.join(f'{name} {getattr(settings, name)}' for name in names)}")
    yield from (Item(f"briefing: {line}") for line in evidence.briefing)


def _story(review: Review) -> Iterator[Item]:
    steps, story = review.evidence.steps, review.evidence.contract.story or ""
    yield Item(plans.summary(story, steps), "\n".join(map(printable, plans.lines(steps))), "text")


def _both_ways(review: Review) -> Iterator[Item]:
    run = review.evidence.both_ways
    yield Item(cross_run.summary(run.cases, run.rows))
    if run.rows:
        yield Item(cross_run.TITLE, "\n".join(map(printable, cross_run.lines(run.rows))), "text")


def _mutation(review: Review) -> Iterator[Item]:
    evidence = review.evidence
    yield Item(f"score: {score_text(review)}, threshold {evidence.settings.mutation_kill_threshold:g}%")
    counted_ones = [mutant for mutant in evidence.mutants if mutant.fate is not MutantFate.INVALID]
    killed = Counter((each.path, each.function) for each in counted_ones if each.fate.is_kill)
    for (path, function), total in Counter((each.path, each.function) for each in counted_ones).items():
        yield Item(f"{function} ({path}): {killed[path, function]} of {total} killed")
    for each in evidence.mutants:
        if each.fate is MutantFate.TIMEOUT:
            yield Item(f"killed by timeout: {each.path}:{each.line}: {each.change}")
    if review.score.invalid:
        yield Item(f"not counted: {counted(review.score.invalid, 'mutant')} that did not compile")
    yield from (Item(f"flaky, so it killed nothing: {test}") for test in evidence.flaky)


def _survivors(review: Review) -> Iterator[Item]:
    for each in review.survivors:
        unreached = ", no test reaches it" if each.fate is MutantFate.UNCOVERED else ""
        yield Item(f"{each.path}:{each.line} in {each.function} ({each.operator}{unreached})", each.diff, "diff")


def _probes(review: Review) -> Iterator[Item]:
    for each in probes_of(review.evidence):
        outcome = ", ".join(bug.oracle for bug in each.bugs) or "no bug seen"
        yield Item(f"{each.function}, {each.kind} probe of {each.target}, {counted(each.cases, 'case')}: {outcome}")
    yield from (
        Item(f"not probed: {each.function} ({each.path}): {each.reason}") for each in unprobed_of(review.evidence)
    )


def _differences(review: Review) -> Iterator[Item]:
    listed = list(differences_of(review.evidence))
    for search in (each for each in review.evidence.searches if each.compared):
        own = [each for each in listed if each[:2] == search[:2]]
        crashes = any(bug.oracle is Oracle.REGRESSION for bug in search.bugs)
        outcome = "they differ" if own or crashes else "no difference seen" + " but its findings" * bool(search.bugs)
        calls = f"{counted(search.compared, 'call')} on both sides, {search.seeds} of them the tests' own"
        yield Item(f"{search.function}: {calls}: {outcome}")
        for path, _, each, pinned_by in own:
            if not pinned_by:
                yield Item(
                    f"no test pins this, at {path}:{each.line}",
                    f"{each.call}\nbase {each.base}\nhead {each.head}",
                    "text",
                )
        yield from (Item(f"pinned by {test}") for test in dict.fromkeys(each.pinned_by for each in own) if test)
    yield from (Item(f"not compared: {function} ({path})") for path, function in uncompared_of(review.evidence))


def _findings(review: Review) -> Iterator[Item]:
    for each in review.findings:
        text = f"{each.severity} {each.kind} {each.path}:{each.line}: {each.message}"
        yield Item(text, each.test.code, "go" if each.path.endswith(".go") else "python") if each.test else Item(text)


def _risk(review: Review) -> Iterator[Item]:
    risk = risk_of(review)
    yield Item(f"untested areas: {', '.join(risk.untested_areas) or 'none found'}")
    yield Item(f"brittle areas: {', '.join(risk.brittle_areas) or 'none found'}")
    yield from (Item(f"gap: {gap.path}:{gap.line}: {gap.reason}") for gap in review.evidence.gaps)
    reach = reach_of(review.evidence)
    if reach.total:
        yield Item(f"probes reached {reach.reached} of {counted(reach.total, 'changed statement')}")
    for path, function, lines in reach.missed:
        yield Item(f"not reached in {function}: {path}:{', '.join(map(str, lines))}")
    yield Item(f"confidence: {risk.confidence}")


def _persistence(review: Review) -> Iterator[Item]:
    written = review.written
    yield Item(f"mode: {review.evidence.settings.test_persistence}" + ("" if written.tests else "; no test was kept"))
    yield from (Item(f"kept: {path}") for path in written.tests)
    yield from (Item(f"memory: {path}") for path in written.memory)
    yield from map(Item, written.notes)


def _summary(review: Review) -> Iterator[Item]:
    findings = ", ".join(f"{review.count_of(severity)} {severity}" for severity in ReviewSeverity)
    yield Item(f"mutation score {score_text(review)}; {counted(len(probes_of(review.evidence)), 'probe')}; {findings}")
    if unpinned := sum(not each.pinned_by for each in differences_of(review.evidence)):
        yield Item(f"{counted(unpinned, 'difference')} from the base that no test pins")
    yield Item(f"{review.verdict}: {review.reason}")
