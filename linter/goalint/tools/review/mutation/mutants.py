"""Chooses the mutants of the changed functions.

Each language lists the edits that it can make to a function. A greedy choice takes those on changed lines first, and
spreads the budget over operators and lines.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from goalint.analyses.runners.mutant import Mutant
from goalint.base.errors import Unreadable
from goalint.base.places import Gap
from goalint.engine.facts.edits import Edit, Operator
from goalint.engine.facts.nodes import end_of, start_of
from goalint.engine.facts.outline import Language
from goalint.tools.review.inputs.functions import ChangedFunction, Difference
from goalint.tools.review.mutation.equivalents import telling

_WIDTH, _MARGIN = 80, 30
"""In a mutant's description: the most characters of code in all, and on each side of the edit."""


class Mutants(NamedTuple):
    mutants: list[Mutant]
    gaps: list[Gap]


def mutants_of(
    functions: Iterable[ChangedFunction], per_function: int = 10, favoured: Collection[tuple[str, Operator]] = ()
) -> Mutants:
    """At most `per_function` of each: on changed lines first, and among those the `favoured` for their file."""
    mutants: list[Mutant] = []
    gaps = []
    for function in functions:
        if function.difference is Difference.DELETED:
            continue
        try:
            candidates = [_mutant(function, edit) for edit in telling(function.definition, _edits(function))]
        except Unreadable as fault:
            gaps.append(Gap(function.path, function.lines[0], f"{function.name} has no mutants: {fault.reason}"))
            continue
        chosen = sorted(_choose(candidates, per_function, favoured), key=_source_order)
        mutants += [mutant._replace(number=number) for number, mutant in enumerate(chosen, len(mutants) + 1)]
    return Mutants(mutants, gaps)


def _source_order(mutant: Mutant) -> tuple[int, int, str]:
    return mutant.edit.start, mutant.edit.end, mutant.edit.replacement


def _edits(function: ChangedFunction) -> list[Edit]:
    source, at = function.definition.file.data, function.definition.at
    if function.language is Language.GO:
        from goalint.languages.go import mutants as go_mutants

        return go_mutants.edits(source, start_of(at))
    from goalint.tools.review.python.edits import edits

    return edits(source, start_of(at), end_of(at))


def _choose(candidates: Sequence[Mutant], most: int, favoured: Collection[tuple[str, Operator]]) -> list[Mutant]:
    """Spreads the budget over operators and lines."""
    operators: Counter[Operator] = Counter()
    lines: Counter[int] = Counter()
    order = {operator: place for place, operator in enumerate(Operator)}

    def rank(mutant: Mutant) -> tuple[int, ...]:
        operator = mutant.operator
        usual = (mutant.path, operator) not in favoured
        return not mutant.on_changed_line, usual, operators[operator], lines[mutant.line], order[operator]

    left, chosen = list(candidates), list[Mutant]()
    while left and len(chosen) < most:
        best = min(left, key=rank)
        left.remove(best)
        chosen.append(best)
        operators[best.operator] += 1
        lines[best.line] += 1
    return chosen


def _mutant(function: ChangedFunction, edit: Edit) -> Mutant:
    source = function.definition.file.data
    line = source.count(b"\n", 0, edit.start) + 1
    spanned = range(line, line + source.count(b"\n", edit.start, edit.end) + 1)
    touched = not function.changed_lines.isdisjoint(spanned)
    return Mutant(0, function.path, function.name, line, edit, _describe(source, edit), touched)


def _describe(source: bytes, edit: Edit) -> str:
    """The edit in one line: `if n > 0: → if n >= 0:`."""
    if edit.operator is Operator.EMPTIED_BODY:
        return "the body is emptied"
    start, end = source.rfind(b"\n", 0, edit.start) + 1, (source + b"\n").index(b"\n", edit.end)
    before, after = source[start : edit.start].lstrip(), source[edit.end : end]
    before = before if len(before) <= _MARGIN else "…".encode() + before[-_MARGIN:].partition(b" ")[2]
    after = after if len(after) <= _MARGIN else after[:_MARGIN].rpartition(b" ")[0] + "…".encode()
    middles = (source[edit.start : edit.end], edit.replacement.encode())
    old, new = (_short(before + middle + after) for middle in middles)
    return f"{old} → {new or '(nothing)'}"


def _short(code: bytes) -> str:
    text = " ".join(code.decode(errors="ignore").split())
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 1]}…"
