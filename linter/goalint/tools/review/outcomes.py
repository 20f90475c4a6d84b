"""Puts together what the probes and the searches saw of each function: its bugs, its differences, what was reached."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.runners.cases import State
from goalint.tools.review.inputs.functions import Difference
from goalint.tools.review.probes.cases import INPUT
from goalint.tools.review.results import (
    BehaviourDifference,
    ChangedLines,
    Evidence,
    ProbeResult,
    SearchResult,
    Unprobed,
)


class Reach(NamedTuple):
    """How many of the changed statements a probe or a search ran."""

    reached: int
    total: int
    missed: tuple[ChangedLines, ...]


class ListedDifference(NamedTuple):
    path: str
    function: str
    difference: BehaviourDifference
    pinned_by: str | None
    """A test that makes such a call, and fails on the base."""


def probes_of(evidence: Evidence) -> list[ProbeResult]:
    """A function's search counts as a part of its input probe. A test's own arguments overrule guessed ones."""
    searches = {(each.path, each.function): each for each in evidence.searches}
    carved = {key for key, search in searches.items() if search.seeds}
    found = [
        each._replace(bugs=tuple(bug for bug in each.bugs if not bug.guessed)) if each[1:3] in carved else each
        for each in evidence.probes
    ]
    for key, search in searches.items():
        place = next((n for n, each in enumerate(found) if each[1:4] == (*key, INPUT)), len(found))
        found[place:] = found[place:] or [ProbeResult(place + 1, *key, INPUT, "its arguments", 0, ())]
        found[place] = _with_search(found[place], search)
    return found


def _with_search(probe: ProbeResult, search: SearchResult) -> ProbeResult:
    gravest = {bug.oracle: bug for bug in sorted([*search.bugs, *probe.bugs], key=lambda bug: bug.severity)[::-1]}
    bugs = tuple(sorted(gravest.values(), key=lambda bug: bug.severity))
    return probe._replace(cases=probe.cases + search.calls, bugs=bugs)


def unprobed_of(evidence: Evidence) -> list[Unprobed]:
    searched = {(each.path, each.function, INPUT) for each in evidence.searches}
    return [each for each in evidence.unprobed if (each.path, each.function, each.kind) not in searched]


def uncompared_of(evidence: Evidence) -> list[tuple[str, str]]:
    """The path and name of each modified function that no call ran on both sides."""
    compared = {(each.path, each.function) for each in evidence.searches if each.compared}
    modified = (each for each in evidence.contract.changed_functions if each.change_type is Difference.MODIFIED)
    return [(each.file, each.function) for each in modified if (each.file, each.function) not in compared]


def reach_of(evidence: Evidence) -> Reach:
    results: list[ProbeResult | SearchResult] = [*evidence.probes, *evidence.searches]
    ran = {(each.path, line) for each in results for line in each.reached}
    left = (
        each._replace(lines=tuple(n for n in each.lines if (each.path, n) not in ran))
        for each in evidence.changed_lines
    )
    missed, total = tuple(each for each in left if each.lines), sum(len(each.lines) for each in evidence.changed_lines)
    return Reach(total - sum(len(each.lines) for each in missed), total, missed)


def differences_of(evidence: Evidence) -> Iterator[ListedDifference]:
    rows = (row for row in evidence.both_ways.rows if row.head_on_base in (State.FAILED, State.UNBUILT))
    failing = {_function_of(row.name) for row in rows}
    for search in evidence.searches:
        for each in search.differences:
            pinning = (test for test in each.tests if _function_of(test) in failing)
            yield ListedDifference(search.path, search.function, each, next(pinning, None))


def _function_of(test: str) -> str:
    """The `test_fee` of `tests/test_shop.py::test_fee[50]`, and the `TestFee` of `./shop::TestFee/free`."""
    return re.split(r"::|\.", test.partition("[")[0].rpartition("::")[2].partition("/")[0])[-1]
