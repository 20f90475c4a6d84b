"""Where a change put what it took out of a test: under another name, in another test, in a helper or in a table.

A lost check has moved when another function gains one like it. It has become a table's row when a function with a loop
or parameters has its literals and names. A function is renamed when a new one shares at least half of its lines, or
failing that, of the values that it checks.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.tests.expectations import Expectation, expectations_of, outline
from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.subjects import reached_terms
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, literals_in, parts
from goalint.analyses.tests.traces import Trace
from goalint.base import limits
from goalint.engine.link.files import Definition

Marks = Set[Hashable]
"""What functions are compared by: their lines, or the shapes of the values that they check."""


class Arrival(NamedTuple):
    """What one function of the head checks that its namesake in the base did not."""

    definition: Definition
    gained: list[Expectation]
    literals: set[str]
    words: set[str]


def without(these: list[Expectation], those: Iterable[Expectation]) -> list[Expectation]:
    """`these`, less one for each of `those` that is written alike."""
    spare = Counter(each.shape for each in those)
    found = []
    for each in these:
        spare[each.shape] -= 1
        if spare[each.shape] < 0:
            found.append(each)
    return found


def words_in(terms: Iterable[Symbolic]) -> set[str]:
    return {each.word for each in parts(*terms) if each.kind in (SymbolicKind.GLOBAL, SymbolicKind.FIELD)}


def is_general(expectation: Expectation) -> bool:
    """Whether it is made once for each row of a table, or each call of a helper."""
    inside = parts(*expectation.terms, tables=False)
    return any(
        each.kind is SymbolicKind.ROW or (each.kind is SymbolicKind.PARAM and each.name not in ("self", "t"))
        for each in inside
    )


class Successors:
    def __init__(self, revision: Revision) -> None:
        self._revision = revision

    @cached_property
    def arrivals(self) -> list[Arrival]:
        revision = self._revision
        earlier = {new: old for old, new in revision.twins.items()}
        found = []
        for definition in revision.after:
            trace = revision.head.trace(definition)
            had = expectations_of(revision.base.trace(earlier[definition])) if definition in earlier else []
            terms = [*reached_terms(trace), *revision.head.decorators(definition)]
            gained = without(expectations_of(trace), had)
            if gained or trace.tables:
                found.append(Arrival(definition, gained, literals_in(terms), words_in(terms)))
        return found

    @cached_property
    def _homes(self) -> dict[object, set[Definition]]:
        found: dict[object, set[Definition]] = {}
        for arrival in self.arrivals:
            for expectation in arrival.gained:
                for key in _keys(self._revision.head.trace(arrival.definition), expectation):
                    found.setdefault(key, set()).add(arrival.definition)
        return found

    def is_moved(self, trace: Trace, lost: Expectation, besides: Definition | None = None) -> bool:
        """Whether another function of the head has gained the same check."""
        return any(self._homes.get(key, set()) - {besides} for key in _keys(trace, lost))

    def table_for(self, lost: Expectation) -> Arrival | None:
        """The function that now makes a check as one case among others."""
        literals, words = literals_in(lost.terms) - {"None"}, words_in([lost.actual])
        for arrival in self.arrivals:
            if literals <= arrival.literals and words <= arrival.words and (literals or words):
                made = expectations_of(self._revision.head.trace(arrival.definition))
                if any(is_general(each) and each.strength >= lost.strength for each in made):
                    return arrival
        return None

    @cached_property
    def renamed(self) -> dict[Definition, Definition]:
        """For each function that is gone by name, the new one that is most like it."""
        revision = self._revision
        gone = [each for each in revision.before if each not in revision.twins]
        added = revision.added if gone else []
        found = _most_alike({each: _lines(each) for each in gone}, {each: _lines(each) for each in added})
        taken = set(found.values())
        olds = {each: _examined(revision.base.trace(each)) for each in gone if added and each not in found}
        news = {each: _examined(revision.head.trace(each)) for each in added if revision.head.test(each) and olds}
        return found | _most_alike(olds, {each: marks for each, marks in news.items() if each not in taken})

    def successor(self, old: Definition) -> Definition | None:
        return self._revision.twins.get(old) or self.renamed.get(old)


def _most_alike(olds: Mapping[Definition, Marks], news: Mapping[Definition, Marks]) -> dict[Definition, Definition]:
    """Pairs functions that share at least half of their marks, the closest first."""
    holders: dict[Hashable, list[Definition]] = {}
    for new, marks in news.items():
        for mark in marks:
            holders.setdefault(mark, []).append(new)
    scores = []
    for old, marks in olds.items():
        shared = Counter(new for mark in marks for new in holders.get(mark, ())[: limits.TEST_SUCCESSORS])
        scores += [(count / max(len(marks), len(news[new])), old, new) for new, count in shared.items()]
    found: dict[Definition, Definition] = {}
    taken = set()
    for score, old, new in sorted(scores, key=lambda row: (-row[0], row[1].at, row[2].at, row[2].file.path)):
        if score >= 0.5 and old not in found and new not in taken:
            found[old] = new
            taken.add(new)
    return found


def _examined(trace: Trace) -> set[int]:
    return {each.actual.shape for each in expectations_of(trace)}


def _keys(trace: Trace, expectation: Expectation) -> list[object]:
    """The keys under which a check is looked for in other functions. Two checks that share one count as the same."""
    keys: list[object] = [expectation.shape]
    if literals_in(expectation.expected) - {"None", "True", "False", "0"}:
        keys += [(outline(expectation.actual)[:1], expectation.demand)]
    return [*keys, (trace.place(expectation.check.at).source, outline(expectation.actual))]


def _lines(function: Definition) -> set[str]:
    """The lines of its body that say something."""
    text = function.own_source.decode(errors="replace").partition(function.name)[2]
    return {words for line in text.split("\n")[1:] if len(words := " ".join(line.split())) > 2} or {text}
