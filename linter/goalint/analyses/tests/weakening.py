"""Assertions that a change drops or loosens.

    assert total(cart) == 30   ->   assert total(cart) > 0      # now accepts more values

For each edited function, the expectations (see `expectations.py`) that both sides have are set aside. Each lost one is
then paired with the gained one that is most like it, and the pair is judged by whether the new one asks less. A lost
one with no partner is dropped, unless a kept one implies it, it moved elsewhere, or the code that it checked is gone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from goalint.analyses.tests.cases import case_faults
from goalint.analyses.tests.expectations import (
    Expectation,
    Strength,
    escapes,
    expectations_of,
    is_related,
    lineage,
    loosening,
    outline,
)
from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.subjects import is_production, subjects_of
from goalint.analyses.tests.successors import Successors, is_general, without
from goalint.analyses.tests.tautologies import always_holds
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, const, literals_in, parts
from goalint.analyses.tests.traces import Fault
from goalint.base import limits
from goalint.base.places import Side
from goalint.engine.link.files import Definition

_NIL = const(None).shape


def weakenings(revision: Revision) -> Iterator[Fault]:
    successors = Successors(revision)
    for old in () if revision.is_revert else revision.before:
        new = successors.successor(old)
        is_still_run = new is not None and (revision.head.test(new) is None) == (revision.base.test(old) is None)
        if new and is_still_run:
            edit = _Edit(revision, successors, old, new)
            faults = [*edit.faults(), *case_faults(revision, successors, old, new)]
            yield from {(fault.side, fault.place): fault for fault in reversed(faults)}.values()


class _Edit:
    """One function, before and after."""

    def __init__(self, revision: Revision, successors: Successors, old: Definition, new: Definition) -> None:
        self._revision, self._successors = revision, successors
        self._old, self._new = revision.base.trace(old), revision.head.trace(new)
        had = [each for each in expectations_of(self._old) if not each.check.dead]
        self._had = [each for each in had if not always_holds(self._old, each.check)]
        self._has = expectations_of(self._new)
        # A second copy of a check on literal input adds nothing.
        copies = {
            each.shape
            for each in had
            if each.actual.called and all(map(_is_literal, each.actual.args[1:])) and each.actual.passed
        }
        self._gained = [each for each in without(self._has, had) if each.shape not in copies]

    def faults(self) -> Iterator[Fault]:
        guarded = list(self._newly_guarded())
        yield from guarded
        # A check that became the way out of the test is one fault.
        exits = {way.shape for each in self._has for way in escapes(each)} if guarded else set()
        lost = [each for each in without(self._had, self._has) if each.check.condition.shape not in exits]
        lost = [each for each in lost if not self._is_helpers_business(each)]
        if len(lost) * len(self._gained) > limits.TEST_CHECK_PAIRS:
            return
        lost = self._unless_tabled(lost) if lost else []
        pairs = [pair for likeness in self._likenesses() for pair in self._pair(lost, likeness)]
        for old, new in pairs:
            how = self._how_loosened(old, new)
            if how and not self._is_made_up_for(old, new) and not self._is_excused(old):
                yield self._loosened(old, new, how)
        yield from self._unpaired([each for each in lost if not self._is_implied(each) and not self._is_excused(each)])

    def _is_helpers_business(self, lost: Expectation) -> bool:
        """What an edited helper no longer checks is reported there, not at each of its callers."""
        helper = lost.check.helper.definition if lost.check.helper else None
        if helper is None or helper is self._old.definition or helper not in self._revision.before:
            return False
        called = {each.definition.name for each in self._new.helpers}
        return helper in self._revision.twins and any(each.definition.name in called for each in self._old.helpers)

    def _unless_tabled(self, lost: list[Expectation]) -> list[Expectation]:
        """The lost checks that did not become rows of a table. The table's own checks then pair with no other."""
        if not any(map(is_general, self._gained)) or any(map(is_general, lost)):
            return lost
        rest = [each for each in lost if not self._successors.table_for(each)]
        if len(rest) < len(lost):
            self._gained = [each for each in self._gained if not is_general(each)]
        return rest

    def _likenesses(self) -> list[Callable[[Expectation, Expectation], bool]]:
        """What makes a new check the successor of an old one, the surest sign first."""

        def is_spelled_alike(old: Expectation, new: Expectation) -> bool:
            return self._old.place(old.check.at).source == self._new.place(new.check.at).source

        return [
            lambda old, new: old.demand == new.demand and outline(old.actual) == outline(new.actual),
            lambda old, new: old.relation == new.relation and is_spelled_alike(old, new),
            lambda old, new: old.actual.shape == new.actual.shape,
            lambda old, new: old.relation == new.relation and outline(old.actual) == outline(new.actual),
            lambda old, new: old.demand == new.demand and is_related(old.actual, new.actual),
            lambda old, new: old.demand == new.demand,
            lambda old, new: is_related(old.actual, new.actual),
        ]

    def _pair(
        self, lost: list[Expectation], is_like: Callable[[Expectation, Expectation], bool]
    ) -> list[tuple[Expectation, Expectation]]:
        pairs = []
        for old in list(lost):
            if options := [new for new in self._gained if is_like(old, new)]:
                new = max(options, key=lambda each: each.strength)
                lost.remove(old)
                self._gained.remove(new)
                pairs.append((old, new))
        return pairs

    def _how_loosened(self, old: Expectation, new: Expectation) -> str | None:
        if new.check.dead or always_holds(self._new, new.check) or not is_related(old.actual, new.actual):
            return None
        if how := loosening(old, new):
            return how
        if old.relation == new.relation == "==" and self._is_mirror(old, new):
            return "now takes its expected value from the code under test"
        if old.demand == new.demand and self._is_fed_otherwise(old, new):
            return "now gives another input for the same answer, though the code under test did not change"
        if old.actual.shape == new.actual.shape and self._is_only_edit(old.expected, new.expected):
            is_inverted = {old.relation, new.relation} in ({"true", "false"}, {"==", "!="}, {"in", "not in"})
            if is_inverted or (old.relation == new.relation and _are_other_literals(old, new)):
                return "now expects something else, though the code under test did not change"
        return None

    def _is_mirror(self, old: Expectation, new: Expectation) -> bool:
        """Whether a literal expectation became a second copy of the call under test, as in `f(x) == f(x)`."""
        program = self._revision.head.program
        is_call = new.expected[0].kind is SymbolicKind.CALL and subjects_of(program, new.expected)
        was_literal = not any(each.kind is SymbolicKind.CALL for each in parts(*old.expected, tables=False))
        return bool(is_call) and was_literal and new.expected[0].shape == new.actual.shape

    def _is_fed_otherwise(self, old: Expectation, new: Expectation) -> bool:
        one, other = old.actual, new.actual
        if old.relation != "==" or not (
            one.kind is other.kind is SymbolicKind.CALL and len(one.args) == len(other.args)
        ):
            return False
        if one.args[0].shape != other.args[0].shape or not is_production(self._revision.head.program, other.args[0]):
            return False
        is_literal = all(map(_is_literal, (*one.args[1:], *other.args[1:], *old.expected)))
        is_gone = not literals_in(one.args[1:]) <= literals_in(self._new.terms)
        return is_literal and is_gone and self._is_only_edit(old.terms, new.terms)

    def _is_only_edit(self, *expected: tuple[Symbolic, ...]) -> bool:
        """Whether the test does just what it did, to code that behaves just as it did."""
        compared = {term for side in expected for term in parts(*side)}
        before, after = (
            [term.shape for term in (*trace.calls, *(value for _, value in trace.stores)) if term not in compared]
            for trace in (self._old, self._new)
        )
        return before == after and not self._revision.changes_behaviour and not self._revision.changes_support

    def _is_made_up_for(self, old: Expectation, new: Expectation) -> bool:
        """One comparison of a whole value may be split into several of its parts."""
        others = [each for each in self._gained if is_related(each.actual, old.actual)]
        return new.relation != old.relation and any(each.strength >= Strength.PARTLY for each in others)

    def _is_implied(self, lost: Expectation) -> bool:
        """Whether the remaining checks cover a lost one, as `x == 3` covers `x is not None`."""
        texts = {each.text for each in lost.expected if each.text}
        if any(each.text in texts for gained in without(self._has, self._had) for each in gained.expected):
            return True
        patterns = (
            each.expected[1].text or "" for each in self._has if each.relation == "raises" and each.expected[1:]
        )
        if any(text in pattern.replace("\\", "") for pattern in patterns for text in texts):
            return True
        for kept in self._has:
            sources = lineage(lost.actual)
            is_whole = kept.relation == "==" and any(kept.actual.shape == each.shape for each in sources[1:])
            is_part = any(lost.actual.shape == each.shape for each in lineage(kept.actual))
            is_stronger = kept.actual.shape == lost.actual.shape and kept.relation == "==" != lost.relation
            if is_whole or is_stronger or (is_part and lost.strength is Strength.ANYTHING_BUT):
                return True
        return any(each is not lost and each.shape == lost.shape and each.actual is lost.actual for each in self._had)

    def _is_excused(self, lost: Expectation) -> bool:
        if self._successors.is_moved(self._old, lost, besides=self._new.definition):
            return True
        home = self._successors.table_for(lost)
        return (home is not None and home.definition is not self._new.definition) or self._revision.removed.takes(
            lost.terms
        )

    def _unpaired(self, lost: list[Expectation]) -> Iterator[Fault]:
        lost = [each for each in lost if not self._went_with_its_set_up(each)]
        if not lost or self._has_new_doubts() or any(self._is_reported_elsewhere(each) for each in self._gained):
            return
        strongest = max(lost, key=lambda each: each.strength)
        if not self._gained or self._is_only_filler(lost):
            yield self._dropped(lost)
        elif strongest.strength > Strength.KIND and all(each.is_loose for each in self._gained):
            yield self._loosened(strongest, self._gained[0], "takes the place of a stricter one")

    def _is_only_filler(self, lost: list[Expectation]) -> bool:
        """Whether the unchanged subject is still called, and the new checks look at nothing that any call gave."""
        called = {call.shape for call in self._new.calls}
        is_still_called = all(lineage(each.actual)[-1].shape in called for each in lost)
        kinds = {part.kind for each in self._gained for part in parts(*each.terms)}
        return (
            is_still_called
            and kinds <= {SymbolicKind.CONST, SymbolicKind.GLOBAL, SymbolicKind.OP}
            and not self._revision.changes_behaviour
        )

    def _is_reported_elsewhere(self, gained: Expectation) -> bool:
        return bool(gained.check.dead or always_holds(self._new, gained.check))

    def _went_with_its_set_up(self, lost: Expectation) -> bool:
        """The check of a library call's error goes when that call does, and a message's when its error does."""
        root = lineage(lost.actual)[-1]
        raises = [sum(each.relation == "raises" for each in side) for side in (self._had, self._has)]
        if any(step.word == "raises" for step in lineage(lost.actual)) and raises[1] < raises[0]:
            return self._revision.changes_behaviour
        if root.kind is not SymbolicKind.CALL or subjects_of(self._revision.base.program, [root]):
            return False
        count = [sum(call.word == root.word for call in trace.calls) for trace in (self._old, self._new)]
        return lost.expected[:1] != () and lost.expected[0].shape == _NIL and count[1] < count[0]

    def _has_new_doubts(self) -> bool:
        """Whether the function has a new call that may assert, and so may stand in for a lost check."""
        return bool(
            Counter(each.word for each in self._new.doubtful) - Counter(each.word for each in self._old.doubtful)
        )

    def _newly_guarded(self) -> Iterator[Fault]:
        guarded = Counter(each.shape for each in self._had if escapes(each))
        plain = {each.shape: each for each in self._had if not escapes(each)}
        reported = set()
        for new in self._has:
            ways = escapes(new) if new.shape in plain and not guarded[new.shape] and not new.check.dead else []
            if ways and ways[-1] not in reported and not self._is_checked(ways[-1]):
                reported.add(ways[-1])
                yield self._loosened(plain[new.shape], new, "is now made only for some results")

    def _is_checked(self, condition: Symbolic) -> bool:
        """Whether the other branch of a condition has checks of its own."""
        places = {guard.at for check in self._new.checks for guard in check.guards if guard.condition is condition}
        return any(
            check.at in places or any(guard.at in places and guard.condition is not condition for guard in check.guards)
            for check in self._new.checks
        )

    def _loosened(self, old: Expectation, new: Expectation, how: str) -> Fault:
        was = self._old.place(old.check.at)
        evidence = (was.step(f"it was `{was.excerpt}`").in_base(),)
        return Fault(self._new.place(new.check.at), f"this assertion {how}", evidence)

    def _dropped(self, lost: list[Expectation]) -> Fault:
        first, *others = dict.fromkeys(self._old.place(each.check.at) for each in lost)
        what = f"{len(others) + 1} assertions" if others else f"the assertion `{first.excerpt}`"
        message = f"`{self._new.definition.name}` loses {what}, and the code under test stays"
        evidence = [each.step("this one goes too").in_base() for each in others[:4]]
        evidence.append(self._new.place(self._new.definition.at).step("what is left of it"))
        return Fault(first, message, tuple(evidence), side=Side.BASE)


def _is_literal(value: Symbolic) -> bool:
    kinds = (SymbolicKind.CONST, SymbolicKind.RECORD, SymbolicKind.KEYWORD)
    return all(each.held.kind in kinds or each.is_op("pair", "bytes") for each in parts(value))


def _are_other_literals(old: Expectation, new: Expectation) -> bool:
    are_literal = all(map(_is_literal, (*old.expected, *new.expected)))
    if old.relation in ("==", "called"):
        return are_literal and literals_in(old.expected) != literals_in(new.expected)
    if old.relation == "in" and (before := old.expected[0].text) and (after := new.expected[0].text):
        return before not in after and after not in before
    return old.relation == "near" and are_literal and old.expected[0].shape != new.expected[0].shape
