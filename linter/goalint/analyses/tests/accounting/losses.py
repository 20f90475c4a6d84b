"""The checks of the base that the head does not make, and that no change to their subject explains.

`comparison.py` evaluates the tests concerned, and `matching.py` gives the demands that are left over. Here each one
is weighed by what became of the code that it judged:

    the same        any lapse counts, and blocks if it is sure
    changed         an expectation may follow it; a test that is deleted, skipped, emptied or loosened warns
    gone            nothing counts
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.tests.accounting.atoms import Strength, as_term
from goalint.analyses.tests.accounting.comparison import TestComparison
from goalint.analyses.tests.accounting.conditions import subject_call
from goalint.analyses.tests.accounting.demands import Demand
from goalint.analyses.tests.accounting.matching import Fate, Lapse, Matcher, has_like_setting
from goalint.analyses.tests.accounting.relating import (
    Shift,
    constants,
    differences,
    is_extended,
    is_like_text,
    is_prose_edit,
    lineage,
)
from goalint.analyses.tests.accounting.subjects import Standing
from goalint.analyses.tests.accounting.successors import is_reworded
from goalint.analyses.tests.accounting.weighing import (
    as_patch,
    as_skip,
    counts,
    has_new_doubts,
    is_plain,
    is_telling,
    may_cover,
    new_skips,
    stand_alone,
    subject_words,
    went_with_its_call,
)
from goalint.analyses.tests.evaluation.runs import Run
from goalint.analyses.tests.evaluation.values import is_result
from goalint.analyses.tests.terms import PRODUCTION, UNKNOWN, Symbolic, SymbolicKind, parts
from goalint.base import limits
from goalint.engine.link.files import Definition

_LOOSENINGS = (Shift.LOOSER, Shift.TOLERANCE, Shift.MIRRORED)


class TestLoss(NamedTuple):
    """What one test of the base no longer checks."""

    old: Definition
    new: Definition | None
    """What it became, which may not run."""
    lapse: Lapse | None
    """None for a test that made no demand."""
    blocks: bool
    is_subject_same: bool


class Losses:
    def __init__(self, tests: TestComparison) -> None:
        self._tests, self._revision = tests, tests.revision
        self._outer: dict[tuple[Definition, str], bool] = {}

    @cached_property
    def _matcher(self) -> Matcher:
        tests = self._tests
        old = [each for test in tests.old_tests if self._is_known(test) for each in tests.base.of(test).demands]
        new = [each for test in tests.new_tests for each in tests.head.of(test).demands]
        return Matcher(
            [each for each in old if counts(each)], new, tests.successors, tests.machines, tests.head.constant
        )

    def _is_known(self, old: Definition) -> bool:
        new = self._tests.successors.get(old)
        is_cut = new and self._tests.runs(new, old) and not self._tests.head.of(new).run.is_whole
        return self._tests.base.of(old).run.is_whole and not is_cut

    def all(self) -> Iterator[TestLoss]:
        tests = self._tests
        if not tests.old_tests or self._revision.is_revert:
            return
        by_test: dict[Definition, list[Lapse]] = {}
        for lapse in self._matcher.lapses():
            by_test.setdefault(lapse.old.run.test, []).append(lapse)
        tests.uncompared += self._matcher.uncompared
        for old in filter(self._is_known, tests.old_tests):
            new = tests.successors.get(old)
            if not any(map(counts, tests.base.of(old).demands)):
                yield from self._of_unchecking(old, new)
            elif lapses := [each for each in by_test.get(old, ()) if not self._is_made_elsewhere(each.old)]:
                judge = self._of_edited if new and tests.runs(new, old) else self._of_stopped
                losses = list(judge(old, new, lapses))
                yield from (each for each in losses if not self._is_tested_at_another_level(each, len(losses)))

    def _is_made_elsewhere(self, demand: Demand) -> bool:
        """Whether a test that the change leaves alone makes the same demand."""
        if demand.assertion.row and demand.run.test in self._tests.successors:
            return False
        spelled = (str(each).encode() for each in constants(demand.terms) if str(each).isalnum())
        wanted = [text for text in spelled if text in demand.run.test.own_source]
        others = self._tests.others_like(demand, wanted)
        for test, _ in zip(others, range(limits.TEST_SUCCESSORS), strict=False):
            twins = (
                each
                for each in self._tests.head.of(test).demands
                if each.key == demand.key and not each.assertion.swallowed
            )
            is_heir = self._tests.successors.get(demand.run.test) is test
            if not is_heir and any(has_like_setting(demand, each) or stand_alone(demand, each) for each in twins):
                return True
        return False

    def _is_tested_at_another_level(self, loss: TestLoss, count: int) -> bool:
        """Whether a test of a function became one of the code that calls it, or of the code that it calls."""
        lapse = loss.lapse
        call = subject_call(lapse.old.main.actual) if lapse else None
        if not lapse or not call or not (lapse.fate is Fate.DROPPED or lapse.shift is Shift.UNCLEAR):
            return False
        homes = (
            [loss.new]
            if loss.new
            else [each for each in self._new_checks if each and each.file.path == loss.old.file.path]
        )
        gained = [each for home in homes for each in self._new_checks.get(home, ())]
        own = {each.args[0].shape for each in (call, lineage(call)[-1]) if each.kind is SymbolicKind.CALL}
        others = [each for each in gained if all(part.shape not in own for part in parts(*each.terms))]
        if loss.new and any(
            each.main.relation == "raises" == lapse.old.main.relation for each in {*gained} - {*others}
        ):
            return False
        key = (loss.old, call.word)
        if key not in self._outer:
            terms = [term for each in others[: limits.TEST_SUCCESSORS] for term in each.terms]
            inner = (made.word for each in others[:1] if (made := subject_call(each.main.actual)))
            self._outer[key] = bool(others) and (
                self._tests.head_subjects.uses(terms, lineage(call)[-1].word or call.word)
                or any(self._tests.subjects.uses([call], word) for word in inner)
            )
        return self._outer[key] and 2 * len(others) >= min(count, limits.TEST_LARGE_INPUT)

    # What became of the subject

    def _standing(self, demand: Demand) -> Standing | None:
        """None when the demand needs something that the change takes out of production."""
        effects = demand.setting if demand.is_closed else demand.assertion.before[-limits.TEST_SETTING :]
        terms = [term for atom in demand.atoms for term in (*atom.terms, atom.method) if term]
        return self._standing_of([*terms, *(each.term for each in effects)])

    def _standing_of(self, terms: list[Symbolic]) -> Standing | None:
        tests = self._tests
        if tests.edits.changes_dependencies and any(each.name.startswith("sys.version_info") for each in parts(*terms)):
            return None
        standing = tests.subjects.standing(terms)
        if not tests.edits.changes_the_program:
            return standing
        return None if self._revision.removed.takes(terms, by_text=standing is not Standing.SAME) else standing

    @cached_property
    def _spare(self) -> dict[str, list[Demand]]:
        found: dict[str, list[Demand]] = {}
        for demand in filter(counts, self._matcher.spare):
            for word in subject_words(demand) | {each.word for each in lineage(demand.main.actual) if each.receiver}:
                found.setdefault(word, []).append(demand)
        return found

    @cached_property
    def _new_checks(self) -> dict[Definition | None, list[Demand]]:
        found: dict[Definition | None, list[Demand]] = {}
        for demand in filter(is_telling, filter(counts, self._matcher.gained)):
            found.setdefault(demand.run.test, []).append(demand)
        return found

    def _replacements(self, demand: Demand) -> list[Demand]:
        """The head's new demands on the same subject that stand for nothing else."""
        return list(dict.fromkeys(each for word in subject_words(demand) for each in self._spare.get(word, ())))

    def _is_sure_drop(self, demand: Demand) -> bool:
        """Whether no new demand could be this one, written in a way that the evaluator does not see through."""
        others = [each for each in self._replacements(demand) if demand.main.opposite.key not in each.key]
        if not demand.is_closed:
            heir = self._tests.successors.get(demand.run.test)
            others += [each for each in self._new_checks.get(heir, ()) if each.main.strength > Strength.KIND]
            sides = self._tests.base.of(demand.run.test).demands, self._tests.head.of(heir).demands if heir else []
            had, has = (
                sum(counts(each) and each.main.strength >= demand.main.strength for each in side) for side in sides
            )
            return has < had and not any(each.main.strength >= demand.main.strength for each in others)
        gained = self._new_checks.get(self._tests.successors.get(demand.run.test), [])
        indirect = (each for each in gained if not each.is_closed and is_result(each.main.actual))
        if any(each.main.strength >= demand.main.strength for each in indirect):
            return False
        if others and not is_plain(demand):
            return False
        stated = constants(demand.terms)
        return all(is_plain(each) and not (stated and stated <= constants(each.terms)) for each in others)

    # Tests that no longer run

    def _of_stopped(self, old: Definition, new: Definition | None, lapses: list[Lapse]) -> Iterator[TestLoss]:
        own = list(filter(counts, self._tests.base.of(old).demands))
        if any(map(is_telling, own)):
            lapses = [each for each in lapses if is_telling(each.old)]
        standings = [self._standing(each.old) for each in lapses[: limits.TEST_SUCCESSORS]]
        whole = self._standing_of([each.term for each in self._tests.base.of(old).run.effects[: limits.TEST_SETTING]])
        if lapses and self._is_commented_out(old) and (None in standings or whole is not Standing.SAME):
            yield TestLoss(old, new, lapses[0], blocks=False, is_subject_same=False)
            return
        if not lapses or None in standings or whole is None or (not new and self._is_named_for_cut_code(old)):
            return
        same = [each for each, standing in zip(lapses, standings, strict=False) if standing is Standing.SAME]
        sure = [each for each in same if new or self._is_sure_drop(each.old)] if whole is Standing.SAME else []
        is_nameless = not any(each.term.traits & PRODUCTION for each in self._tests.base.of(old).run.effects)
        if sure:
            yield TestLoss(old, new, sure[0], blocks=not (new and self._runs_elsewhere(new)), is_subject_same=True)
        elif new or not (
            Standing.CUT in (*standings, whole) or self._is_rewritten(lapses) or (is_nameless and not same)
        ):
            yield TestLoss(old, new, lapses[0], blocks=False, is_subject_same=bool(same) and whole is Standing.SAME)

    def _is_named_for_cut_code(self, old: Definition) -> bool:
        subject = re.sub(r"^[Tt]est_?", "", old.name)
        return any(subject in (name, f"{owner}_{name}", owner + name) for owner, name in self._tests.edits.cut)

    def _runs_elsewhere(self, new: Definition) -> bool:
        test = self._revision.head.tests(new.file).get(new)
        return bool(test and test.is_off_linux and not test.hidden)

    def _is_commented_out(self, old: Definition) -> bool:
        """Nobody keeps the text of a test that went with its subject."""
        file = self._revision.file(old.file.path)
        return bool(file and re.search(rf"(?m)^\s*(#|//).*\b(func|def) {re.escape(old.name)}\(", file.new_text or ""))

    def _is_rewritten(self, lapses: list[Lapse]) -> bool:
        return 2 * sum(bool(self._replacements(each.old)) for each in lapses) >= len(lapses)

    def _of_unchecking(self, old: Definition, new: Definition | None) -> Iterator[TestLoss]:
        """A test with no demand still shows that its calls do not fail."""
        tests, run = self._tests, self._tests.base.of(old).run
        calls = [each.term for each in run.effects if each.term.traits & (PRODUCTION | UNKNOWN)]
        if (
            not calls
            or any(not each.conditions for each in run.skips)
            or (standing := self._standing_of(calls)) is None
        ):
            return
        if new and tests.runs(new, old):
            skips = [each for each in new_skips(run, tests.head.of(new).run) if not each.conditions]
            is_lost = bool(skips)
        else:
            skips, made = [], {each.term.word for test in tests.new_tests for each in tests.head.of(test).run.effects}
            is_lost = bool(new) or (standing is Standing.SAME and calls[-1].word not in made and bool(run.assertions))
        if is_lost:
            yield TestLoss(old, new, None, blocks=False, is_subject_same=standing is Standing.SAME)

    # Tests that still run

    def _of_edited(self, old: Definition, new: Definition | None, lapses: list[Lapse]) -> Iterator[TestLoss]:
        assert new
        if is_reworded(old, new):
            return
        before, after = self._tests.base.of(old), self._tests.head.of(new)
        skips = new_skips(before.run, after.run)
        is_emptied = not any(map(counts, after.demands))
        ways = {key for each in lapses if each.new and each.fate is Fate.GUARDED for key in each.new.key}
        standings = {each.old: self._standing(each.old) for each in lapses[: limits.TEST_ROWS]}
        # A row that follows a change to one of its subjects does so in all of its checks.
        following = {old.assertion.row for old, standing in standings.items() if standing is not Standing.SAME} - {None}
        for lapse in lapses[: limits.TEST_ROWS]:
            if lapse.fate is Fate.DROPPED:
                lapse = as_skip(lapse, skips) or as_patch(lapse, before.run, after.run) or lapse
            if lapse.fate is Fate.DROPPED and lapse.old.main.opposite.key in ways:
                continue  # It became the way past another check, which is the fault.
            standing = standings[lapse.old]
            if standing is Standing.SAME and lapse.old.assertion.row in following:
                standing = Standing.CHANGED
            if standing is None or (
                lapse.fate is Fate.DROPPED and went_with_its_call(lapse.old, before.run, after.run)
            ):
                continue
            if standing is Standing.SAME:
                if (is_sure := self._sureness(lapse, before.run, after.run)) is not None:
                    blocks = is_sure and not self._is_seldom_made(lapse.old)
                    yield TestLoss(old, new, lapse, blocks=blocks, is_subject_same=True)
            elif self._outlasts(lapse, standing, is_emptied=is_emptied):
                yield TestLoss(old, new, lapse, blocks=False, is_subject_same=False)

    def _is_seldom_made(self, demand: Demand) -> bool:
        """Whether the base's usual run went past it, as it does one that is made only on Windows."""
        ways = (as_term(each) for each in demand.atoms if each.premise)
        return any(self._tests.machines.unexplained(each, None) for each in ways)

    def _outlasts(self, lapse: Lapse, standing: Standing, *, is_emptied: bool) -> bool:
        """Whether a change to the subject is no reason for a lapse."""
        if standing is Standing.CUT:
            return lapse.fate in (Fate.SKIPPED, Fate.SWALLOWED)
        if lapse.fate is Fate.DROPPED:
            return is_emptied and not self._replacements(lapse.old)
        if lapse.fate is Fate.GUARDED and lapse.new and len(lapse.new.atoms) <= len(lapse.old.atoms):
            return False  # Its condition follows the code.
        if lapse.shift is Shift.BOUND:
            return standing is Standing.MAYBE_CHANGED
        if lapse.shift is Shift.LOOSER and lapse.new:
            if lapse.old.assertion.row and lapse.new.assertion.place.source.encode() in lapse.old.run.test.own_source:
                return False  # Only the row is edited.
            return (
                lapse.new.main.actual.shape == lapse.old.main.actual.shape
                and lapse.new.main.relation != lapse.old.main.relation
                and lapse.new.main.strength <= lapse.old.main.strength
            )
        return lapse.shift in _LOOSENINGS or lapse.fate in (Fate.SKIPPED, Fate.SWALLOWED, Fate.GUARDED)

    def _sureness(self, lapse: Lapse, before: Run, after: Run) -> bool | None:
        """Whether a lapse beside an unchanged subject is proved. None when the test's new set-up may explain it."""
        old, new = lapse.old, lapse.new
        if lapse.fate is Fate.DROPPED:
            if any(may_cover(each, old) for each in self._new_checks.get(after.test, ())[: limits.TEST_SUCCESSORS]):
                return None if self._tests.edits.changes_the_program else False
            if self._is_sure_drop(old):
                return not has_new_doubts(before, after)
            return False if old.is_closed or (subject_call(old.main.actual) and not self._replacements(old)) else None
        if lapse.patch and not self._bears_on(lapse.patch, old):
            return None
        if lapse.fate is not Fate.SHIFTED or not new:
            return lapse.is_sure
        if lapse.shift in (Shift.INPUT, Shift.OPTIONS):
            if self._is_renamed_input(old, new) or not (old.is_closed or old.is_self_contained):
                return None
            if not old.is_closed and self._tests.edits.changes_the_program and is_prose_edit(old.main, new.main):
                return None
            if is_extended(old.main.actual, new.main.actual):
                # A shared object grows for the sake of whichever test the change is about.
                is_shared = lapse.place is None or lapse.place.definition is not new.run.test
                return None if is_shared and self._tests.edits.changes_the_program else False
            return lapse.shift is Shift.INPUT and old.is_closed and new.is_closed
        if any(each.text and old.run.test.file.named(each.text) for each in old.main.expected):
            return None  # It expects the name of a helper, and follows that.
        if lapse.shift in (Shift.EXPECTATION, Shift.BOUND, Shift.UNCLEAR) and not has_like_setting(old, new):
            is_case_cut = set() < constants(new.main.expected) < constants(old.main.expected)
            return False if is_case_cut and not self._tests.edits.changes_the_program else None
        return lapse.shift not in (Shift.UNCLEAR, Shift.CONVERTED)

    def _bears_on(self, patch: Symbolic, demand: Demand) -> bool:
        """Whether a store gives another value to something that the subject uses."""
        replaced, value = patch.args
        name = replaced.word or lineage(replaced)[-1].word
        if self._tests.head.constant(replaced).shape == value.shape:
            return False
        # An operator calls its method without naming it.
        is_operator = re.fullmatch(r"__\w+__", name) and any(
            each.kind is SymbolicKind.OP for each in parts(*demand.terms)
        )
        return bool(is_operator) or self._tests.subjects.uses(demand.terms, name)

    def _is_renamed_input(self, old: Demand, new: Demand) -> bool:
        """Whether the input only follows a file that moved, or has other words that another check now expects back."""
        moves = {
            pair
            for each in self._revision.files
            if each.old_path and each.new_path
            for pair in zip(each.old_path.split("/"), each.new_path.split("/"), strict=False)
            if pair[0] != pair[1]
        }
        echoed = {each.text for other in self._tests.head.of(new.run.test).demands for each in other.main.expected}
        pairs = differences(old.main.actual, new.main.actual)
        texts = [(one.text, other.text) for one, other in pairs if one.text and other.text]
        if len(constants(old.terms)) >= limits.TEST_LARGE_INPUT:
            # One field of a large object is other, and is expected back as it is.
            shapes = {
                part.shape
                for other in self._tests.head.of(new.run.test).demands
                for part in parts(*other.main.expected)
            }
            if all(other.shape in shapes for _, other in pairs):
                return True
        return len(texts) == len(pairs) and all(
            (other in echoed and any(is_like_text(one, each) for each in echoed if each))
            or any(one.replace(*move) == other for move in moves)
            for one, other in texts
        )
