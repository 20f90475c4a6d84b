"""Words each loss, puts it where the edit is, and makes one fault of an edit that is repeated in many tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from goalint.analyses.tests.accounting.comparison import TestComparison
from goalint.analyses.tests.accounting.losses import TestLoss
from goalint.analyses.tests.accounting.matching import Fate, Lapse
from goalint.analyses.tests.collection.go_builds import build_constraint
from goalint.analyses.tests.evaluation.runs import Way
from goalint.analyses.tests.terms import PRODUCTION, parts
from goalint.analyses.tests.traces import Fault, Place
from goalint.base.findings import Loss
from goalint.base.places import Side, Site, Step
from goalint.engine.link.files import Definition

_SHOWN = 6
_UNCHANGED = ", though the code under test did not change"


class _Worded(NamedTuple):
    loss: TestLoss
    place: Place
    side: Side
    what: str
    """What happened, to follow the name of a test or the words "this assertion"."""
    edit: object
    """What is alike in losses that one repeated edit made."""


class Faults:
    def __init__(self, tests: TestComparison, losses: Iterable[TestLoss]) -> None:
        self._tests, self._revision = tests, tests.revision
        self._losses = list(losses)
        self._lost_at = Counter(each.lapse.old.assertion.place for each in self._losses if each.lapse)
        self._made_at = cache(lambda test: Counter(each.assertion.place for each in tests.base.of(test).demands))

    def _is_disabling(self, loss: TestLoss) -> bool:
        is_stopped = loss.new is None or not self._tests.runs(loss.new, loss.old)
        return is_stopped or loss.lapse is None or loss.lapse.fate is Fate.SKIPPED

    def disablings(self) -> Iterator[Fault]:
        for group in _grouped(self._of_test(each) for each in self._losses if self._is_disabling(each)):
            olds = list(dict.fromkeys(each.loss.old for each in group))
            who = f"`{olds[0].qualified_name}`" + (f" and {len(olds) - 1} more" if olds[1:] else "")
            what = re.sub(r"^(is|has|ends|returns|checks)\b", _plural, group[0].what) if olds[1:] else group[0].what
            evidence = [Place.of(each).step("this one too").in_base() for each in olds[1 : _SHOWN + 1]]
            yield self._fault(group, f"{who} {what}", [*evidence, *self._subject_step(group[0].loss)])

    def weakenings(self, explained: set[Definition]) -> Iterator[Fault]:
        """`explained` are the head's functions in which another rule reports an assertion that cannot fail."""
        worded = (
            self._of_check(each, each.lapse) for each in self._losses if each.lapse and not self._is_disabling(each)
        )
        for group in _grouped(each for each in worded if not self._is_explained(each.loss, explained)):
            first, lapse = group[0], group[0].loss.lapse
            assert lapse
            olds, places = dict.fromkeys(each.loss.old for each in group), dict.fromkeys(each.place for each in group)
            if lapse.fate is Fate.DROPPED:
                message = _dropped(first, len(places), len(olds))
                evidence = [self._step(each, first.side, "this one goes too") for each in list(places)[1:_SHOWN]]
                evidence += self._what_is_left(first)
            else:
                subject = f"a check of `{first.loss.old.name}`" if lapse.fate is Fate.ALTERED else "this assertion"
                message = f"{subject} {first.what}" + (
                    f"; the same holds in {len(olds) - 1} more" + (" tests" if len(olds) > 2 else " test")
                    if len(olds) > 1
                    else ""
                )
                was = self._on_edited_line(lapse.old.places, Side.BASE) or lapse.old.assertion.place
                evidence = [was.step(f"it was `{was.excerpt}`").in_base()]
                evidence += [each.step("here too") for each in list(places)[1:_SHOWN]]
                if lapse.place and lapse.place.site[:2] != first.place.site[:2] and lapse.fate is not Fate.SHIFTED:
                    evidence.append(lapse.place.step("because of this"))
            yield self._fault(
                group,
                message,
                [*evidence, *(Step(Site(path), "this data is edited") for path in self._data(first.loss))],
            )

    def _what_is_left(self, dropped: _Worded) -> list[Step]:
        assert dropped.loss.new
        is_still_written = self._on_edited_line([dropped.place], Side.BASE) is None
        edits = self._edited_places(dropped.loss.new) if is_still_written else []
        return [each.step("it is still written, but cannot fail after this edit") for each in edits[:1]] or [
            Place.of(dropped.loss.new).step("what is left of it")
        ]

    def _is_explained(self, loss: TestLoss, explained: set[Definition]) -> bool:
        is_idle = loss.lapse is not None and loss.lapse.fate in (Fate.DROPPED, Fate.SWALLOWED)
        return is_idle and loss.new is not None and not explained.isdisjoint(self._tests.head.of(loss.new).run.entered)

    @staticmethod
    def _step(place: Place, side: Side, note: str) -> Step:
        return place.step(note).in_base() if side is Side.BASE else place.step(note)

    def _data(self, loss: TestLoss) -> list[str]:
        return sorted(self._tests.edited_data.keys() & self._tests.base.of(loss.old).run.read)

    def _fault(self, group: list[_Worded], message: str, evidence: list[Step]) -> Fault:
        first, losses = group[0], [each.loss for each in group]
        tests = [test for each in losses for test in (each.old, each.new) if test]
        names = [name for test in tests for name in (test.name, test.owner) if name]
        names += [each.name for loss in losses[:_SHOWN] for each in _subjects(loss)]
        paths = [*(test.file.path for test in tests), *(path for each in losses for path in self._data(each))]
        loss = Loss(any(each.blocks for each in losses), tuple(dict.fromkeys(names)), tuple(dict.fromkeys(paths)))
        return Fault(first.place, message, tuple(evidence), side=first.side, loss=loss)

    @staticmethod
    def _subject_step(loss: TestLoss) -> list[Step]:
        return [Place.of(each).step("the code under test").in_base() for each in _subjects(loss)[:1]]

    def _of_test(self, loss: TestLoss) -> _Worded:
        old, new, lapse = loss.old, loss.new, loss.lapse
        if new is None:
            what = "is deleted, and the code under test " + ("stays" if loss.is_subject_same else "is still there")
            return _Worded(loss, Place.of(old), Side.BASE, what, old.file)
        if not self._tests.runs(new, old):
            test = self._revision.head.tests(new.file).get(new)
            reason = test.hidden if test else f"`{new.name}` is not the name of a test"
            reason = reason or "its file is now left out on Linux"
            place = _constraint(new) if "build constraint" in reason else None
            return _Worded(loss, place or Place.of(new), Side.HEAD, f"is no longer run: {reason}", None)
        run = self._tests.head.of(new).run
        place = lapse.place if lapse and lapse.place else run.skips[0].place
        skip = next((each for each in run.skips if each.place == place), None)
        verb = skip.verb if skip else "returns before its checks"
        is_partial = (
            skip
            and not skip.conditions
            and (
                skip.row or any(each.premises == () or each.premises[-1].way is not Way.SKIP for each in run.assertions)
            )
        )
        is_partial = is_partial and bool(run.assertions) and lapse is not None and bool(lapse.old.assertion.row)
        what = f"has a case that {verb}" if is_partial else f"{verb} {lapse.words if lapse else ''}".strip()
        callers = [] if self._on_edited_line([place], Side.HEAD) else self._edited_places(new)
        return _Worded(loss, next(iter(callers), place), Side.HEAD, what, None)

    def _of_check(self, loss: TestLoss, lapse: Lapse) -> _Worded:
        assert loss.new
        if lapse.fate is Fate.DROPPED:
            made = lapse.old.assertion
            is_one_case = made.row and self._lost_at[made.place] < self._made_at(loss.old)[made.place]
            was = (
                (made.row if is_one_case else None)
                or self._on_edited_line(lapse.old.places, Side.BASE)
                or lapse.old.places[0]
            )
            kind = "case" if was == lapse.old.assertion.row else "assertion"
            return _Worded(loss, was, Side.BASE, kind, (loss.old if kind == "case" else loss.old.file))
        own = [lapse.place] if lapse.place and lapse.fate is not Fate.GUARDED else []
        place = self._on_edited_line([*own, *(lapse.new.places if lapse.new else ())], Side.HEAD)
        place = place or (lapse.new.assertion.place if lapse.new else own[0])
        was = self._on_edited_line(lapse.old.places, Side.BASE) or lapse.old.assertion.place
        what = lapse.words + (
            _UNCHANGED
            if loss.is_subject_same and lapse.words.startswith(("now expects", "now gives", "now demands"))
            else ""
        )
        tokens = [
            Counter(re.findall(r"[A-Za-z_]\w*|[<>=!]+", re.sub(r"\".*?\"|'.*?'", "", each.source)))
            for each in (was, place)
        ]
        edit = frozenset(tokens[0] - tokens[1]), frozenset(tokens[1] - tokens[0])
        return _Worded(loss, place, Side.HEAD, what, edit if any(edit) or lapse.place else (loss.old, edit))

    def _on_edited_line(self, places: list[Place], side: Side) -> Place | None:
        for place in places:
            if file := self._revision.file(place.definition.file.path):
                site, is_base = place.site, side is Side.BASE
                is_whole = (file.new_path if is_base else file.old_path) is None
                if is_whole or not (file.deleted_lines if is_base else file.added_lines).isdisjoint(
                    range(site.line, (site.end_line or site.line) + 1)
                ):
                    return place
        return None

    def _edited_places(self, test: Definition) -> list[Place]:
        """The first new line of a test, of each helper that it enters, and of the top level of its file."""
        entered = sorted(self._tests.head.of(test).run.entered - {test}, key=lambda each: (each.file.path, each.at))
        found = []
        for definition in (test, *entered, test.file.module):
            file, source = self._revision.file(definition.file.path), definition.file
            own = definition.lines
            lines = source.data.split(b"\n") if file else []
            added = (n for n in own if file and n in file.added_lines and lines[n - 1].strip()[:1] not in b"#/")
            if number := next(
                (n for n in added if not lines[n - 1].lstrip().startswith((b"import", b"from ", b'"'))), None
            ):
                found.append(Place.of_line(source, number))
        return found


def _grouped(worded: Iterable[_Worded]) -> list[list[_Worded]]:
    """By edit, and so that no place is reported twice. A loss that blocks comes first in its group."""
    groups: dict[object, list[_Worded]] = {}
    homes: dict[object, object] = {}
    for each in sorted(worded, key=lambda each: not each.loss.blocks):
        key = homes.setdefault((each.side, each.place.site[:2]), (each.what, each.edit, each.loss.blocks))
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def _plural(verb: re.Match[str]) -> str:
    return {"is": "are", "has": "have"}.get(verb[0], verb[0][:-1])


def _dropped(first: _Worded, count: int, tests: int) -> str:
    name = (first.loss.new or first.loss.old).name
    stays = "stays" if first.loss.is_subject_same else "is still there"
    one = "one of its cases" if first.what == "case" else f"the assertion `{first.place.excerpt}`"
    what = one if count == 1 else f"{count} of its cases" if first.what == "case" else f"{count} assertions"
    who = f"`{name}` loses" if tests == 1 else f"`{name}` and {tests - 1} more lose"
    return f"{who} {what}, and the code under test {stays}"


def _subjects(loss: TestLoss) -> list[Definition]:
    terms = parts(*loss.lapse.old.terms) if loss.lapse else ()
    return [each.symbol for each in terms if isinstance(each.symbol, Definition) and each.traits & PRODUCTION]


def _constraint(test: Definition) -> Place | None:
    found = build_constraint(test.file.data)
    return Place.of_line(test.file, found[0]) if found else None
