"""What a check expects of which value, and whether one expectation asks less than another.

`assert f(x) == 3` is an expectation with the relation `==`, the actual value `f(x)` and the expected value `3`.
`assert f(x) > 0` has a lower `Strength`, so `loosening` says that it accepts more values. The values are the terms of
`terms.py`, and `assertions.py` lists the relations.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from goalint.analyses.tests.assertions import plain
from goalint.analyses.tests.terms import EXPECTED_NAME, Symbolic, SymbolicKind, const, operands, parts
from goalint.analyses.tests.traces import Check, Trace
from goalint.base import limits

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!=", "is": "is", "is not": "is not"}
_PREDICATE_NAME = r"(is|has|can)_|(Is|Has|Can)[A-Z]"
_ROUNDING_TOLERANCE = 0.01
_BROAD_ERRORS = frozenset({"Exception", "BaseException", "Warning"})
_LOSSY_FUNCTIONS = frozenset(
    {
        *("len", "type", "bool", "set", "sorted", "abs", "round", "int", "lower", "upper", "casefold", "strip"),
        *("replace", "keys", "ToLower", "ToUpper", "TrimSpace", "Replace", "ReplaceAll", "Abs", "Round"),
    }
)
_CONVERSIONS = _LOSSY_FUNCTIONS | {
    "str",
    "repr",
    "list",
    "tuple",
    "dict",
    "next",
    "string",
    "float",
    "float64",
    "int64",
}


class Strength(IntEnum):
    """How few values pass."""

    ANYTHING_BUT = 1
    KIND = 2
    PARTLY = 3
    NEARLY = 4
    EXACTLY = 5


_STRENGTHS = {
    **dict.fromkeys(("==", "is", "empty", "false", "raises", "called", "custom"), Strength.EXACTLY),
    **dict.fromkeys(("near", "like"), Strength.NEARLY),
    **dict.fromkeys(("in", "not in", "matches", "<", "<=", ">", ">=", "among", "or"), Strength.PARTLY),
    "instance": Strength.KIND,
}


class Expectation(NamedTuple):
    check: Check
    relation: str
    actual: Symbolic
    expected: tuple[Symbolic, ...]
    """What it is compared with, then any tolerance or message. For `or`, the options."""

    @property
    def shape(self) -> int:
        return hash((self.actual.shape, self.demand))

    @property
    def demand(self) -> int:
        """What is asked, whatever it is asked of."""
        return hash((self.relation, *[each.shape for each in self.expected]))

    @property
    def terms(self) -> tuple[Symbolic, ...]:
        return (self.actual, *self.expected)

    @property
    def strength(self) -> Strength:
        if self.relation in (">", ">=") and self.actual.called == "len" and self.expected[0].value in (0, 1):
            return Strength.ANYTHING_BUT
        return _STRENGTHS.get(self.relation, Strength.ANYTHING_BUT)

    @property
    def is_loose(self) -> bool:
        """Whether nearly any value passes. A predicate that the test calls may be as strict as any comparison."""
        return self.strength <= Strength.KIND and not (
            self.relation == "true" and self.actual.kind is SymbolicKind.CALL
        )


def expectations_of(trace: Trace) -> list[Expectation]:
    return [each for check in trace.checks for each in _split(check, check.condition)]


def _split(check: Check, condition: Symbolic) -> Iterator[Expectation]:
    for part in operands(plain(condition), "and")[: limits.TEST_CONJUNCTS]:
        yield _expectation(check, plain(part))


def _expectation(check: Check, condition: Symbolic) -> Expectation:
    if condition.is_op("not"):
        inner = _expectation(check, condition.args[0])
        relation = {"true": "false", "in": "not in"}.get(inner.relation, f"not {inner.relation}")
        return inner._replace(relation=relation)
    name, args = condition.name, condition.args
    if condition.is_op("or"):
        options = [plain(each) for each in operands(condition, "or")]
        return Expectation(check, "or", _expectation(check, options[0]).actual, tuple(options))
    if condition.is_op("in", "within", "not in"):
        is_choice = name == "in" and args[1].held.kind is SymbolicKind.RECORD and not _is_given(args[0])
        relation = "among" if is_choice else "not in" if name == "not in" else "in"
        return Expectation(check, relation, args[0] if is_choice else args[1], (args[1] if is_choice else args[0],))
    if condition.is_op(*_MIRRORED, "near", "like") and _is_given(args[0]) and not _is_given(args[1]):
        name, args = _MIRRORED.get(name, name), (args[1], args[0], *args[2:])
    if condition.is_op(*_MIRRORED, *_STRENGTHS):
        same = {"is": "==", "is not": "!="}.get(name, name)
        return Expectation(check, same, args[0], args[1:])
    return Expectation(check, "true", condition, ())


def _is_given(value: Symbolic) -> bool:
    """Whether the test supplies a value, rather than the code under test."""
    if any(re.match(EXPECTED_NAME, name) for name in (*value.holders, value.word)):
        return True
    return not any(
        each.kind in (SymbolicKind.CALL, SymbolicKind.PARAM, SymbolicKind.OPAQUE) for each in parts(value, tables=False)
    )


def source_of(value: Symbolic) -> Symbolic | None:
    """The value that this one is a part or a conversion of."""
    if value.kind in (SymbolicKind.FIELD, SymbolicKind.CHANGED) or value.is_op(
        "index", "item", "slice", "deref", "cast", "enter"
    ):
        return value.args[0]
    if value.receiver:
        return value.receiver
    return value.passed[0] if value.kind is SymbolicKind.CALL and value.word in _CONVERSIONS and value.passed else None


def lineage(value: Symbolic) -> list[Symbolic]:
    """A value, and each that it is taken from: `len(f(x).rows)`, then `f(x).rows`, then `f(x)`."""
    found = [value]
    while source := source_of(found[-1]):
        found.append(source)
    return found


def outline(value: Symbolic) -> tuple[str, ...]:
    """How a value is arrived at, whatever the arguments were: `("len", "rows", "f")` for `len(f(x).rows)`."""
    steps = (each for each in lineage(value) if each.kind is not SymbolicKind.CHANGED)
    return tuple(map(_step_name, steps))


def _step_name(step: Symbolic) -> str:
    if step.called in ("all", "any"):
        return "all"
    return step.word or (repr(step.args[1].value) if step.is_op("index", "item") else step.kind.name)


def is_related(one: Symbolic, other: Symbolic) -> bool:
    """Whether one of two values is taken from the other."""
    shorter, longer = sorted((outline(one), outline(other)), key=len)
    return longer[len(longer) - len(shorter) :] == shorter


def loosening(old: Expectation, new: Expectation) -> str | None:
    """How `new` lets through more than `old` did, if it does."""
    if new.relation == "or" and old.relation != "or":
        return None if _was_guarded(old, new) else "now has another way to pass"
    if old.relation == new.relation and (how := _within_relation(old, new)):
        return how
    if old.relation == new.relation == "true" and (old.actual.called, new.actual.called) == ("all", "any"):
        return "now asks it of any one, not of all"
    if old.relation in ("true", "or", "custom") or new.relation == "custom" or _is_restated(old, new):
        return _truth_to_presence(old, new)
    if new.strength < old.strength:
        return "now accepts more values"
    if old.strength is Strength.EXACTLY and (lossy := _lossy_step(old.actual, new.actual)):
        return f"now sees the value only through `{lossy}`"
    return None


def _was_guarded(old: Expectation, new: Expectation) -> bool:
    """Whether the options of a new `or` can be just the old check and the conditions that it stood under."""
    return len(new.expected) <= 1 + len(old.check.guards) - len(new.check.guards)


def _truth_to_presence(old: Expectation, new: Expectation) -> str | None:
    is_presence = new.relation == "instance" or (new.relation == "!=" and new.expected[0].shape == const(None).shape)
    is_boolean = old.relation == "==" and isinstance(old.expected[0].value, bool)
    is_boolean |= old.relation == "true" and bool(re.match(_PREDICATE_NAME, old.actual.word))
    if old.relation == new.relation == "or" and len(new.expected) > len(old.expected):
        return "now has another way to pass"
    return "now accepts more values" if is_presence and is_boolean else None


def _is_restated(old: Expectation, new: Expectation) -> bool:
    """Whether a weaker form says the same of this expected value, as `assert x` does for `x == True`."""
    if old.relation == "==" and isinstance(old.expected[0].value, bool):
        return True
    if old.actual.called == "type" and new.relation == "instance":
        return True
    if old.relation == "==" and new.relation == "near":
        tolerance = new.expected[1].held.value
        return not isinstance(tolerance, int | float) or tolerance <= _ROUNDING_TOLERANCE
    # A predicate of the tests' own may be as strict as the comparison that it replaces.
    return (
        new.relation == "true" and new.actual.kind is SymbolicKind.CALL and outline(new.actual) != outline(old.actual)
    )


def _within_relation(old: Expectation, new: Expectation) -> str | None:
    """How a check was loosened while its relation stayed the same, as by a wider tolerance."""
    before, after = ([each.held for each in side.expected] for side in (old, new))
    match old.relation:
        case "near" if _grew(before[1], after[1]):
            return f"now has a tolerance of {after[1].value:g}, not {before[1].value:g}"
        case "<" | "<=" if _grew(before[0], after[0]) and not _is_ceiling(new):
            return f"now allows up to {after[0].value}, not {before[0].value}"
        case ">" | ">=" if _grew(after[0], before[0]) and not _is_named(new.expected[0]):
            return f"now allows down to {after[0].value}, not {before[0].value}"
        case "raises" if _is_broader(before[0], after[0]):
            return "now accepts more kinds of error"
        case "raises" if len(after) < len(before):
            return "no longer checks the error's message"
        case "called" if len(after) == 1 and (len(before) > 1 or _drops_count(before[0], after[0])):
            return "no longer checks how the mock was called"
        case "among" if len(after[0].args) > len(before[0].args):
            return "now accepts more values"
        case "in" | "matches" if _is_fragment(before[0], after[0]):
            return "now looks for less of the text"
        case "raises" if before[1:] and _is_fragment(before[1], after[1]):
            return "now looks for less of the error's message"
    wildcards = [sum(term.word in ("ANY", "Anything") for term in parts(*side)) for side in (before, after)]
    return "now accepts anything in one place" if wildcards[1] > wildcards[0] else None


def _grew(old: Symbolic, new: Symbolic) -> bool:
    return isinstance(old.value, int | float) and isinstance(new.value, int | float) and new.value > old.value


def _is_fragment(old: Symbolic, new: Symbolic) -> bool:
    whole, part = old.text or "", (new.text or "").removeprefix(".*")
    return new.text is not None and part in whole and 2 * len(part) < len(whole)


def _is_named(bound: Symbolic) -> bool:
    return bound.kind is SymbolicKind.GLOBAL or bool(bound.holders)


def _is_ceiling(bound: Expectation) -> bool:
    """A limit with a name, or on a count, is a gate: raising it is reported as a loosened one."""
    names = " ".join([bound.actual.word, *bound.actual.holders]).lower()
    return _is_named(bound.expected[0]) or any(word in names for word in ("len", "count", "size", "lines"))


def _is_broader(old: Symbolic, new: Symbolic) -> bool:
    before, after = (
        {each.word for each in (kind.args if kind.kind is SymbolicKind.RECORD else (kind,))} for kind in (old, new)
    )
    return before < after or (bool(after & _BROAD_ERRORS) and not before & _BROAD_ERRORS)


def _drops_count(old: Symbolic, new: Symbolic) -> bool:
    return old.value != new.value and new.value in ("assert_called", "assert_awaited")


def _lossy_step(old: Symbolic, new: Symbolic) -> str | None:
    steps = lineage(new)
    extra = steps[: max(0, len(outline(new)) - len(outline(old)))]
    if any(step.is_op("slice") for step in extra):
        return "a slice"
    return next((step.word for step in extra if step.kind is SymbolicKind.CALL and step.word in _LOSSY_FUNCTIONS), None)


def escapes(expectation: Expectation) -> list[Symbolic]:
    """The conditions on the value under test without which a check is not made."""
    made = {each for each in lineage(expectation.actual) if each.kind is SymbolicKind.CALL}
    guards = (guard.condition for guard in expectation.check.guards)
    return [each for each in guards if not made.isdisjoint(parts(each))]
