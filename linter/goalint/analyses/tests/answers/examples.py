"""The examples in a test: for each check and each row of its table, the values that go in and those that must come out.

@parametrize("word, size", [("kiwi", 4)])
def test_size(word, size): assert measure(word) == size        # "kiwi" goes in, and 4 must come out
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from functools import cache, cached_property
from typing import TYPE_CHECKING

from goalint.analyses.tests.answers.literals import atoms, is_literal, spelled, tokens
from goalint.analyses.tests.answers.rows import together
from goalint.analyses.tests.terms import Literal, Symbolic, SymbolicKind, const, op, parts
from goalint.engine.link.files import Definition

if TYPE_CHECKING:
    from goalint.analyses.tests.accounting.atoms import Atom
    from goalint.analyses.tests.accounting.demands import Evaluated

FAILURE = op("failure")
"""Stands for an exception or an error, as an answer or as what is expected."""


class Inputs:
    """The calls in some terms, and the values that are written there."""

    def __init__(self, *terms: Symbolic) -> None:
        inside = list(parts(*terms, tables=False))
        self.calls = [each for each in inside if each.kind is SymbolicKind.CALL]
        self._written = [each for each in inside if each.kind in (SymbolicKind.CONST, SymbolicKind.RECORD)]
        constants = [atoms(each)[0] for each in self._written if each.kind is SymbolicKind.CONST]
        self.given = set(spelled(constants))
        self.words = set(tokens(constants))
        self.shown: dict[tuple[str, ...], tuple[bool, bool]] = {}
        """What `recognising` has found out so far. The checks of a long test share the calls that set them up."""

    @cached_property
    def calls_by_word(self) -> dict[str, list[Symbolic]]:
        found: dict[str, list[Symbolic]] = {}
        for call in self.calls:
            found.setdefault(call.word, []).append(call)
        return found

    @cached_property
    def values(self) -> list[Symbolic]:
        """Each value with its parts, and the arguments of each call taken together."""
        return [*self._written, *(together(*call.args[1:]) for call in self.calls if len(call.args) > 2)]

    @cached_property
    def texts(self) -> set[tuple[str, ...]]:
        return {tuple(tokens(atoms(each))) for each in self.values}


class Example:
    def __init__(self, test: Definition, actual: Symbolic, expected: Symbolic | None, *steps: Inputs) -> None:
        self.test = test
        self.actual = actual
        self.expected = expected
        """None when the check demands no particular value."""
        self.inputs = Inputs(actual), *steps
        """Those of the checked value, then those of the calls that set it up."""

    def calls_of(self, words: Set[str]) -> list[Symbolic]:
        """The calls in its inputs whose function has one of these names."""
        indexes = (each.calls_by_word for each in self.inputs if not words.isdisjoint(each.calls_by_word))
        return [call for index in indexes for word, calls in index.items() if word in words for call in calls]

    @cached_property
    def _wanted(self) -> list[Literal]:
        return _content(self.expected) if self.expected else []

    def expects(self, answer: Symbolic) -> bool:
        """Whether an answer is the expected value, a part of it, or a whole of which that is a part."""
        if self.expected is None:
            return False
        if self.expected is FAILURE or answer is FAILURE:
            return self.expected is answer
        wanted, given = self._wanted, _content(answer)
        if not wanted or not given:
            return not wanted and not given
        if len(wanted) == len(given):
            return sorted(spelled(wanted)) == sorted(spelled(given)) or _is_same_text(wanted[0], given[0])
        if len(wanted) > len(given) and not is_literal(self.expected):
            return False
        fewer, more = sorted((wanted, given), key=len)
        return set(spelled(fewer)) <= set(spelled(more)) and any(each not in (0, 1, "") for each in fewer)


def _content(value: Symbolic) -> list[Literal]:
    """Its constants, or else the name that it goes by. The `nil` beside a Go result says nothing."""
    found: list[Literal] = [each for each in atoms(value) if each is not None]
    first = value.args[0] if value.kind is SymbolicKind.RECORD and value.args else value
    return found or ([first.word] if first.kind in (SymbolicKind.GLOBAL, SymbolicKind.FIELD) else [])


def _is_same_text(wanted: Literal, given: Literal) -> bool:
    """A result that is printed may gain a line break, or lose its type."""
    return any(isinstance(each, str) for each in (wanted, given)) and str(wanted).strip() == str(given).strip()


def examples_in(evaluated: Evaluated) -> Iterator[Example]:
    test, inputs_of = evaluated.run.test, cache(Inputs)
    for demand in evaluated.demands:
        steps = [inputs_of(each.term) for each in demand.setting]
        for atom in demand.asserted:
            yield from (Example(test, *sides, *steps) for sides in _sides(atom))
    for case in () if evaluated.demands else evaluated.run.cases:
        before = Inputs(*(each.term for each in case))
        yield from (Example(test, together(), line, before) for line in _printed(test) or [None])


def _printed(test: Definition) -> list[Symbolic | None]:
    """The lines under a Go example's `Output:`."""
    output = re.search(r"(?is)//\s*(?:unordered )?output:(.*)}", test.file.source(test.at))
    lines = re.split(r"\n\s*//", output[1]) if output else []
    return [const(line.strip()) for line in lines if line.strip()]


def _sides(atom: Atom) -> Iterator[tuple[Symbolic, Symbolic | None]]:
    """The checked value and the expected one. When neither side is written out, each may be either."""
    if atom.relation == "true":
        yield atom.actual, const(atom.holds)
    elif atom.relation == "raises":
        yield atom.actual, FAILURE if atom.holds else None
    elif atom.relation not in ("==", "near", "like", "in", "among"):
        yield together(*atom.terms), None
    elif not atom.holds:
        yield atom.actual, FAILURE if atom.expected[0].shape == const(None).shape else None
    else:
        ways = [(atom.actual, atom.expected[0]), (atom.expected[0], atom.actual)]
        yield from [way for way in ways if is_literal(way[1]) or way[1].kind is SymbolicKind.GLOBAL][:1] or ways
