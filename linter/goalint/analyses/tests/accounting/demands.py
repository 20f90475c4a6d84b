"""A test's assertions as *demands*: clauses of atoms, of which at least one must hold.

    if slow: assert a == 1 and b == 2           # {not slow, a == 1} and {not slow, b == 2}
    if slow && a != 1 { t.Fatal() }             # {not slow, a == 1} again

This is conjunctive normal form. Each way past an assertion is one more atom, so a head that demands less has a larger
clause, whether it gained a condition, an early return, a skip, a handler or an `or`.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import NamedTuple

from goalint.analyses.tests.accounting.atoms import Atom, atom_of
from goalint.analyses.tests.assertions import is_tester, plain, sounds_like_assertion
from goalint.analyses.tests.evaluation import containers, literals
from goalint.analyses.tests.evaluation.runs import Assertion, Effect, Premise, Run
from goalint.analyses.tests.evaluation.values import FALSE, conditions_of, content, is_result
from goalint.analyses.tests.terms import PRODUCTION, RESULT, UNKNOWN, Symbolic, SymbolicKind, op, parts
from goalint.analyses.tests.traces import Place
from goalint.base import limits

Clauses = list[list[Atom]]
"""No clause is true, and one clause with no atom is false."""
_WAITS = frozenset(
    {"Sleep", "sleep", "Now", "now", "After", "receive", "Listen", "NewServer", "patch", "Mock", "MagicMock"}
)
_COMPARISONS = ("==", "!=", "is", "is not", "<", "<=", ">", ">=", "in", "not in")


class Demand:
    def __init__(self, atoms: list[Atom], assertion: Assertion, run: Run) -> None:
        self.atoms, self.assertion, self.run = atoms, assertion, run
        self.key = frozenset(each.key for each in atoms)

    @cached_property
    def asserted(self) -> list[Atom]:
        """Its own atoms, or for a failure that only marks a place, the last way past that."""
        return [each for each in self.atoms if not each.premise] or self.atoms[-1:]

    @cached_property
    def main(self) -> Atom:
        return next((each for each in reversed(self.asserted) if is_result(each.actual)), self.asserted[0])

    @property
    def terms(self) -> list[Symbolic]:
        return [term for atom in self.asserted for term in atom.terms]

    @cached_property
    def inputs(self) -> set[object]:
        """The literals that go into the value under test."""
        return {each.value for each in parts(self.main.actual) if each.kind is SymbolicKind.CONST and each.value}

    @property
    def places(self) -> list[Place]:
        """Where an edit to it may be, the most particular first."""
        made = self.assertion
        return [*([made.row] if made.row else []), made.place, *reversed(made.callers)]

    @cached_property
    def setting(self) -> list[Effect]:
        """The earlier effects that may bear on it: bare ones, and calls that are given one of its objects."""
        inside = set(parts(*self.terms))
        objects = {
            each for each in inside if each.kind in (SymbolicKind.CALL, SymbolicKind.CHANGED, SymbolicKind.PARAM)
        }
        objects -= {each for each in objects if each.kind is SymbolicKind.PARAM and each.name in ("self", "t")}
        inside |= {each.term for each in self.assertion.before[-1:] if self.main.method in each.term.args}
        earlier = self.assertion.effects[
            max(0, self.assertion.position - limits.TEST_SETTING) : self.assertion.position
        ]
        return [
            each
            for each in earlier
            if each.term not in inside
            and (each.is_bare or not objects.isdisjoint(_given_to(each.term)))
            and not _asserts(each.term)
        ]

    @cached_property
    def is_self_contained(self) -> bool:
        """Whether it is about an object that the test makes from literals: no file, fake or plugin comes into it."""
        inside = list(parts(*self.terms, *(each.term for each in self.setting)))
        has_subject = any(each.kind is SymbolicKind.CALL and each.args[0].traits & PRODUCTION for each in inside)
        return has_subject and not any(each.kind is SymbolicKind.PARAM or each.word in _WAITS for each in inside)

    @cached_property
    def is_closed(self) -> bool:
        """Whether it is about production code on literal input, and so stands without the rest of its test."""
        traits = 0
        for term in self.terms:
            traits |= term.traits
        calls = [
            each for each in parts(*self.terms) if each.kind is SymbolicKind.CALL and each.args[0].traits & PRODUCTION
        ]
        shared = (each for each in self.setting if not set(calls).isdisjoint(parts(each.term)) and each.is_bare)
        has_input = any(call.args[1:] or call.receiver for call in calls)
        is_alone = has_input or not any(each.is_bare for each in self.setting)
        has_fake = any(isinstance(each, int) for each in self.assertion.given) and any(
            each.kind is SymbolicKind.RECORD and each.name == "struct" and not each.symbol
            for each in parts(*self.terms)
        )
        return bool(traits & PRODUCTION) and not traits & UNKNOWN and is_alone and not any(shared) and not has_fake


class Evaluated(NamedTuple):
    run: Run
    demands: list[Demand]
    idle: list[Assertion]
    """Its assertions that hold whatever the code does."""
    evaded: list[tuple[Assertion, Premise]]
    """Those that are reached only when they hold, each with the condition that sees to that."""


def demands_of(run: Run) -> Evaluated:
    made, idle, evaded = [], [], []
    known: dict[int, Clauses] = {}
    for assertion in run.assertions:
        clauses = _clauses(assertion.condition, True)
        if not clauses:
            idle.append(assertion)
        for premise in reversed(assertion.premises):
            if id(premise) not in known:
                known[id(premise)] = _ways_past(premise)
            if clauses and not (clauses := _either(known[id(premise)], clauses)):
                evaded.append((assertion, premise))
        made += [Demand(atoms, assertion, run) for atoms in clauses if atoms and any(map(_is_open, atoms))]
    return Evaluated(run, _resolved(made), idle, evaded)


# Each of a test's checks asks this and the next of the same calls before it.
@lru_cache(maxsize=2 * limits.TEST_SETTING)
def _given_to(call: Symbolic) -> frozenset[Symbolic]:
    return frozenset(parts(*call.args))


@lru_cache(maxsize=2 * limits.TEST_SETTING)
def _asserts(call: Symbolic) -> bool:
    """Whether a call is a library's assertion, or the start of one."""
    is_library = call.kind is SymbolicKind.CALL and not call.args[0].traits
    return is_library and (sounds_like_assertion(call.word) or any(map(is_tester, call.passed)))


def _is_open(atom: Atom) -> bool:
    return any(each.traits & (PRODUCTION | UNKNOWN | RESULT) for each in atom.terms)


def _ways_past(premise: Premise) -> Clauses:
    return [[atom._replace(premise=premise) for atom in atoms] for atoms in _clauses(premise.condition, False)]


def conjuncts(condition: Symbolic) -> list[Atom]:
    """The atoms that are sure to hold where a condition does."""
    return [atoms[0] for atoms in _clauses(condition, True) if len(atoms) == 1]


def _clauses(condition: Symbolic, holds: bool, depth: int = 0) -> Clauses:
    if condition.is_op("either"):
        condition = content(condition.args[0])
    if (known := literals.truth(condition)) is not None:
        return [] if known == holds else [[]]
    if condition.is_op("not"):
        return _clauses(condition.args[0], not holds, depth)
    if depth < limits.TEST_CLAUSE_DEPTH and (found := _expanded(condition, holds, depth + 1)) is not None:
        return found
    atom = atom_of(condition, holds)
    is_emptiness = atom.relation == "==" and atom.expected[0].kind is SymbolicKind.RECORD and not atom.expected[0].args
    if (atom.relation == "true" or is_emptiness) and (filters := _filters(atom.actual)):
        return _clauses(op("or", *filters), atom.holds != is_emptiness, depth + 1)
    return [[atom]]


def _filters(listed: Symbolic) -> list[Symbolic]:
    """For a list of collected failures, what puts each of them in it."""
    own = [conditions_of(each) for each in listed.args] if listed.kind is SymbolicKind.RECORD else []
    return [op("and", *each) for each in own] if all(own) else []


def _expanded(condition: Symbolic, holds: bool, depth: int) -> Clauses | None:
    if (simple := plain(condition)) is not condition and simple.shape != condition.shape:
        return _clauses(simple, holds, depth)
    args = condition.args
    if condition.is_op("and", "or"):
        sides = [_clauses(each, holds, depth) for each in args]
        if (condition.name == "and") == holds:
            return [atoms for side in sides for atoms in side]
        found: Clauses = [[]]
        for side in sides:
            found = _either(found, side)
        return found
    if condition.is_op("if"):
        return _by_cases(args[0], args[1], args[2], holds, depth)
    if condition.is_op("raises") and args[2:]:
        message = op("matches", op("error", args[0]), args[2])
        return _clauses(op("and", op("raises", *args[:2]), message), holds, depth)
    if condition.is_op(*_COMPARISONS) and len(args) == 2:
        return _of_comparison(condition, holds, depth)
    return None


def _of_comparison(condition: Symbolic, holds: bool, depth: int) -> Clauses | None:
    name, (left, right) = condition.name, condition.args
    if (known := literals.binary(name, left, right)).kind is SymbolicKind.CONST:
        return _clauses(known, holds, depth)
    if left.is_op("if"):
        return _by_cases(left.args[0], op(name, left.args[1], right), op(name, left.args[2], right), holds, depth + 2)
    if right.is_op("if"):
        return _by_cases(right.args[0], op(name, left, right.args[1]), op(name, left, right.args[2]), holds, depth + 2)
    for flag, other in ((left, right), (right, left)) if name in _COMPARISONS[:4] else ():
        if isinstance(flag.value, bool) and flag.kind is SymbolicKind.CONST:
            return _clauses(other, holds == (flag.value == (name in ("==", "is"))), depth)
    if name == "==" and (pairs := _by_key(left, right)):
        return _clauses(op("and", *(op("==", *each) for each in pairs)), holds, depth)
    is_tuples = left.kind is right.kind is SymbolicKind.RECORD and left.name == right.name in ("tuple", "list")
    if (
        is_tuples
        and name == "=="
        and len(left.args) == len(right.args)
        and left.args
        and not any(each.is_op("spread") for each in (*left.args, *right.args))
    ):
        return _clauses(op("and", *map(op, ["=="] * len(left.args), left.args, right.args)), holds, depth)
    return None


def _by_key(left: Symbolic, right: Symbolic) -> list[tuple[Symbolic, Symbolic]]:
    """The values of two written maps that have the same keys, or the fields of two written structs."""
    if left.kind is right.kind is SymbolicKind.RECORD and left.name == right.name == "struct":
        got, wanted = ({each.name: each.args[0] for each in side.args if each.args} for side in (left, right))
        is_named = all(each.kind is SymbolicKind.KEYWORD for each in (*left.args, *right.args))
        names = sorted(got | wanted) if is_named else []
        return [(got.get(name, FALSE), wanted.get(name, FALSE)) for name in names]  # A field that is left out is zero.
    one, other = (containers.entries(each) or [] if each.name == "map" else [] for each in (left, right))
    values = {key.shape: value for key, value in other}
    is_alike = {key.shape for key, _ in one} == values.keys()
    return [(value, values[key.shape]) for key, value in one] if is_alike else []


def _by_cases(test: Symbolic, then: Symbolic, orelse: Symbolic, holds: bool, depth: int) -> Clauses:
    arms = ((False, then), (True, orelse))
    return [atoms for way, arm in arms for atoms in _either(_clauses(test, way, depth), _clauses(arm, holds, depth))]


def _either(one: Clauses, other: Clauses) -> Clauses:
    if len(one) * len(other) > limits.TEST_CLAUSES and min(len(one), len(other)) > 1:
        one = one[:1]
    found = []
    for left in one:
        for right in other:
            atoms = {each.key: each for each in (*left, *right)}
            if not any(each.opposite.key in atoms for each in left):
                found.append(list(atoms.values()))
    return found


def _resolved(demands: list[Demand]) -> list[Demand]:
    """Takes out each way past an assertion that another assertion closes, as `err != nil` is by `NoError(err)`."""
    by_atom: dict[int, list[Demand]] = {}
    for demand in demands:
        for atom in demand.asserted if not demand.assertion.swallowed else ():
            by_atom.setdefault(atom.key, []).append(demand)
    found = []
    for demand in demands:
        atoms = demand.atoms
        for atom in demand.atoms if len(atoms) > 1 else ():
            others = (
                each for each in by_atom.get(atom.opposite.key, ())[: limits.TEST_SUCCESSORS] if each is not demand
            )
            own = {each.key for each in atoms} - {atom.key} | {atom.opposite.key}
            if len(atoms) > 1 and any(each.key <= own and _is_same_value(each, atom) for each in others):
                atoms = [each for each in atoms if each is not atom]
        found.append(demand if atoms is demand.atoms else Demand(atoms, demand.assertion, demand.run))
    return found


def _is_same_value(demand: Demand, atom: Atom) -> bool:
    """Two atoms that are written alike may be about two moments of one object."""
    made = next((each for each in parts(atom.actual) if each.kind is SymbolicKind.CALL), None)
    return made is None or made in set(parts(*(each.actual for each in demand.atoms)))
