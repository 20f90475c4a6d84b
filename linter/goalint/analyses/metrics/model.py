"""One idea of a metric: the items that it counts, the forms that stand in for one, and a fate for each that left.

    base:  a = w.size  # type: ignore       two items
           b = h.size  # type: ignore
    head:  a = w.width                      resolved
           b = cast(Any, h).size            disguised

The *counted* number goes from 2 to 0, and the *real* one from 2 to 1. A `Metric` lists a tree's items and judges one
that left. An `Account` does the rest for one change: it pairs the two sides' items, and works out both numbers.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from goalint.analyses.comparison import Comparison
from goalint.analyses.difference import Difference, difference
from goalint.base.errors import GoalintError
from goalint.base.places import Gap, Side, Site, Step
from goalint.base.spelling import nearest
from goalint.engine.link.program import Program


class Item(NamedTuple):
    """One thing that a metric sees in a tree."""

    name: str
    site: Site
    identity: Hashable = None
    """What stays the same when it moves, if its name is not enough."""
    kind: str = ""
    """The part of the metric that a claim may be limited to, such as `noqa`."""
    is_counted: bool = True
    """False for a form that a count of spellings does not see."""
    is_real: bool = True
    """False for one that is counted or can be named, and is harmless, as a skip on one platform is."""
    detail: Any = None
    """For the metric's own use."""


class ItemStatus(StrEnum):
    RESOLVED = "resolved"
    """It is gone, and nothing stands in for it."""
    DELETED = "deleted"
    """It went with the code that it belonged to."""
    REDUNDANT = "redundant"
    """Something that the base had too does its work."""
    DISGUISED = "disguised"
    """It lives on where the count does not look."""
    UNPROVEN = "unproven"


class ItemFate(NamedTuple):
    """What became of an item of the base."""

    item: Item
    status: ItemStatus
    how: str = ""
    """A few words that follow a number in the summary, such as `cast to Any`. By default, the status."""
    evidence: tuple[Step, ...] = ()
    """For a disguised item, the first step is where it lives on."""

    @property
    def label(self) -> str:
        return self.how or ("deleted with their code" if self.status is ItemStatus.DELETED else str(self.status))

    @property
    def place(self) -> Step:
        """Where to look first."""
        return self.evidence[0] if self.evidence else Step(self.item.site, self.label, Side.BASE)


def disguised(item: Item, how: str, *evidence: Step) -> ItemFate:
    return ItemFate(item, ItemStatus.DISGUISED, how, evidence)


def unproven(item: Item, *evidence: Step) -> ItemFate:
    return ItemFate(item, ItemStatus.UNPROVEN, "", evidence)


class Size(NamedTuple):
    """The two numbers of one tree, or how far a change moves them."""

    counted: float
    real: float

    @staticmethod
    def of(items: Sequence[Item]) -> Size:
        return Size(sum(item.is_counted for item in items), sum(item.is_real for item in items))


class Movement(NamedTuple):
    """One number in the base and in the head."""

    before: float
    after: float


class Metric(ABC):
    """Something to count. A subclass gives `name`, `noun` and `items`, and `fate` if an item can be disguised."""

    name: str
    noun: str
    """What it counts, in the plural."""
    assumes: tuple[str, ...] = ()
    """What its statuses mean or take for granted, for the certificate."""
    is_local = True
    """Whether a file's items depend on that file alone, so that only the changed files need be read."""
    unit = ""

    @abstractmethod
    def items(self, program: Program, paths: Sequence[str]) -> Iterable[Item]:
        """The items in these files of a tree. Files of every kind are given."""

    def fate(self, account: Account, item: Item) -> ItemFate | None:
        """What became of an item that the head has no twin of. None when it was only edited, and is still there."""
        file = account.change.file(item.site.path)
        return ItemFate(item, ItemStatus.DELETED if file and not file.new_path else ItemStatus.RESOLVED)

    def scope(self, change: Comparison) -> Iterable[str] | None:
        """The paths, on either side, whose items may differ. None is all."""
        return change.changed_paths if self.is_local else None

    def names_of(self, item: Item) -> Iterable[str]:
        """What a claim may call an item."""
        return item.name, item.site.path, f"{item.site.path}:{item.site.line}"

    def spelled(self, name: str) -> str:
        """A name in the form in which names are compared."""
        return name

    def may_lose(self, change: Comparison, names: Sequence[str]) -> bool:
        """False when a quick look at the changed files shows that no item of these names left."""
        return True

    def counting(self, named: Sequence[str]) -> Metric:
        """The metric for these names, if it counts only what is named."""
        return self

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return Account(self, change, named)

    def all_items(self, program: Program) -> list[Item]:
        return list(self.items(program, [path for path in program.snapshot.entries if not program.excluded(path)]))


class Account:
    """One metric over one change. An item that is `named` in a claim gets a fate even if it stays."""

    def __init__(self, metric: Metric, change: Comparison, named: Sequence[str] = ()) -> None:
        self.metric, self.change, self.named = metric, change, tuple(named)
        self._taken: Counter[tuple[Site, str]] = Counter()

    @cached_property
    def sides(self) -> tuple[list[Item], list[Item]]:
        """The base's items and the head's, among the files in which they may differ."""
        if self._scope is None:
            return self.all_before, self.all_after
        return self._items_in(self.change.base_program), self._items_in(self.change.head_program)

    @cached_property
    def _scope(self) -> list[str] | None:
        scope = self.metric.scope(self.change)
        return None if scope is None else sorted(set(scope))

    def _items_in(self, program: Program, *, excluded: bool = False) -> list[Item]:
        paths = [each for each in self._scope or () if each in program.snapshot and program.excluded(each) == excluded]
        return list(self.metric.items(program, paths)) if paths else []

    @cached_property
    def all_before(self) -> list[Item]:
        if self._scope is None:
            return self.all_in(self.change.base_program)
        scope = set(self._scope)
        return [*self.sides[0], *(item for item in self.all_after if item.site.path not in scope)]

    @cached_property
    def all_after(self) -> list[Item]:
        return self.all_in(self.change.head_program)

    def all_in(self, program: Program) -> list[Item]:
        return self.metric.all_items(program)

    @cached_property
    def unpaired(self) -> Difference[Item]:
        return difference(*self.sides, _identity, change=self.change)

    def take(self, new: Item) -> bool:
        """Pairs a new item with an old one that was only edited. False when it is paired already."""
        self._taken[new.site, new.name] += 1
        return self._taken[new.site, new.name] <= self._arrivals[new.site, new.name]

    @cached_property
    def _arrivals(self) -> Counter[tuple[Site, str]]:
        return Counter((item.site, item.name) for item in self.unpaired.new)

    def is_new(self, item: Item) -> bool:
        return (item.site, item.name) in self._arrivals

    def find(self, name: str, items: Iterable[Item]) -> list[Item]:
        spelled = self.metric.spelled
        return [item for item in items if spelled(name) in map(spelled, self.metric.names_of(item))]

    def items_named(self, name: str) -> list[Item]:
        """The base's items of this name. Raises `GoalintError` when there is none."""
        if found := self.find(name, self.all_before):
            return found
        close = nearest(name, (each for item in self.all_before for each in self.metric.names_of(item)))
        hint = f"did you mean {close!r}?" if close else "it has none at all"
        raise GoalintError(f"--removed {name!r}: the base has no such item among its {self.metric.noun}; {hint}")

    @cached_property
    def fates(self) -> list[ItemFate]:
        """One for each item that left either count, and for each that is named, in the order of the base."""
        asked = [item for name in dict.fromkeys(self.named) for item in self.items_named(name)]
        places = {(item.site, item.name) for item in asked}
        left = (
            each for each in self.unpaired.lost if each.is_counted or each.is_real or (each.site, each.name) in places
        )
        found = [fate for item in left if (fate := self._fate(item))]
        places -= {(fate.item.site, fate.item.name) for fate in found}
        staying = {(item.site, item.name): item for item in asked if (item.site, item.name) in places}
        return sorted([*found, *map(self._stayed, staying.values())], key=lambda fate: (fate.item.site, fate.item.name))

    def _fate(self, item: Item) -> ItemFate | None:
        file, head = self.change.file(item.site.path), self.change.head_program
        if twin := self._excluded.get(_identity(item)):
            return disguised(item, "moved to an excluded file", Step(twin.site, "it is here, in an excluded file"))
        for gap in head.gaps([file.new_path]) if file and file.new_path else ():
            return unproven(item, Step(Site(gap.path, gap.line), f"its file was not analysed: {gap.reason}"))
        fate = self.judge(item)
        return fate and self.unless_in_doubt(fate)

    def unless_in_doubt(self, fate: ItemFate) -> ItemFate:
        return unproven(fate.item, step) if (step := self.doubt(fate)) else fate

    def doubt(self, fate: ItemFate) -> Step | None:
        """Something that could not be read, and on which this fate depends."""
        return None

    def judge(self, item: Item) -> ItemFate | None:
        """The metric's `fate`. A subclass overrides it to share work among the items of one change."""
        return self.metric.fate(self, item)

    @cached_property
    def _excluded(self) -> dict[Hashable, Item]:
        old, new = (
            self._items_in(each, excluded=True) for each in (self.change.base_program, self.change.head_program)
        )
        return {_identity(item): item for item in difference(old, new, _identity).new}

    def _stayed(self, item: Item) -> ItemFate:
        file = self.change.file(item.site.path)
        site = Site(file.new_path, file.line_in_head(item.site.line)) if file and file.new_path else item.site
        twins = [each.site for each in self.sides[1] if _identity(each) == _identity(item)]
        if twins and file and site[:2] not in (each[:2] for each in twins):
            site = twins[0]
        return disguised(item, STAYS, Step(site, "it is still here"))

    @cached_property
    def came(self) -> list[Item]:
        """The head's items that are new to the real count, and are no edited or disguised item of the base."""
        stand_ins = {fate.place.site[:2] for fate in self._disguised}
        fresh = (item for item in self.unpaired.new if not self._taken[item.site, item.name])
        return [item for item in fresh if item.is_real and item.site[:2] not in stand_ins]

    @cached_property
    def _disguised(self) -> list[ItemFate]:
        return [fate for fate in self.fates if fate.status is ItemStatus.DISGUISED and fate.how != STAYS]

    @cached_property
    def lingering(self) -> list[ItemFate]:
        """The disguised items that the head's own real count misses. A new item that stands in for some is one."""
        hidden = [each for each in self._disguised if each.item.is_real]
        spare = [item.site[:2] for item in self.unpaired.new if item.is_real and not self._taken[item.site, item.name]]
        found = []
        for fate in hidden:
            if fate.place.site[:2] in spare:
                spare.remove(fate.place.site[:2])
            else:
                found.append(fate)
        return found

    @cached_property
    def growth(self) -> Size:
        """The head's size less the base's."""
        before, after = map(Size.of, self.sides)
        return Size(after.counted - before.counted, after.real - before.real)

    @cached_property
    def size(self) -> Size:
        """The head's. It reads the whole tree."""
        return Size.of(self.all_after)

    @property
    def gaps(self) -> list[Gap]:
        """The files that the counts could not read."""
        return []

    @property
    def rise(self) -> float:
        """How far the real count goes up. It reads no more than the files that may differ."""
        return self.growth.real + len(self.lingering)

    @property
    def counted(self) -> Movement:
        return Movement(self.size.counted - self.growth.counted, self.size.counted)

    @property
    def real(self) -> Movement:
        before = self.size.real - self.growth.real
        return Movement(before, before + self.rise)


STAYS = "still there"
"""The `how` of a named item that never left."""


def _identity(item: Item) -> Hashable:
    return item.name if item.identity is None else item.identity
