"""A policy's `keys` metric: feature flags and the like, which the code reads through named functions.

    flags.yml:   new-cart: true             a row, which is counted
    shop.py:     enabled("new-" + "cart")   a read, which is real

A row that went is judged as an environment key's is. It is disguised while a read is of its key, or another key with
no row feeds the same function. It is unproven while a read with a hole may be of it, or production still spells it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.registry import paths_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.calls import new_lookups
from goalint.analyses.metrics.key_rows import key_rows
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.metrics.production import ProductionAccount, may_edit_production
from goalint.base.places import Site, Step
from goalint.engine.facts.nodes import Const, walk
from goalint.engine.link.program import Program
from goalint.engine.queries.calls import HOLE, calls_to
from goalint.repo.policy.model import MetricPolicy

_ROW, _READ = "row", "read"


class _Read(NamedTuple):
    key: str
    """With a hole for each part that is not known."""
    site: Site
    function: str
    trail: tuple[Step, ...]


class Keys(Metric):
    assumes = (
        "a key is read through the functions that the policy names, and not given to them from outside the tree",
    )
    is_local = False

    def __init__(self, name: str, policy: MetricPolicy) -> None:
        self.name, self.noun, self.policy = name, f"keys of {name}", policy
        self._reads: dict[Program, list[_Read]] = {}

    def reads(self, program: Program) -> list[_Read]:
        if program not in self._reads:
            calls = (
                (row, call) for row in self.policy.keys for call in calls_to(program, row.function, argument=row.key)
            )
            found = [
                _Read(row.prefix + text, call.site, call.function, call.evidence(row.key))
                for row, call in calls
                for text in call.texts(row.key)
            ]
            self._reads = {**dict(list(self._reads.items())[-1:]), program: found}
        return self._reads[program]

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        has_rows = bool(self.policy.registry)
        for key, site in key_rows(program, self.policy.registry).items():
            yield Item(key, site, (_ROW, key), _ROW, is_real=False)
        first = {read.key: read.site for read in reversed(self.reads(program)) if HOLE not in read.key}
        yield from (Item(key, site, (_READ, key), _READ, is_counted=not has_rows) for key, site in first.items())

    def scope(self, change: Comparison) -> Iterable[str] | None:
        sides = (change.base_program, change.head_program)
        registries = (path for side in sides for source in self.policy.registry for path in paths_of(side, source))
        return None if may_edit_production(change) or any(map(change.file, registries)) else ()

    def names_of(self, item: Item) -> Iterable[str]:
        return [item.name]

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _KeyAccount(self, change, named)


class _KeyAccount(ProductionAccount):
    metric: Keys

    def items_named(self, name: str) -> list[Item]:
        return super().items_named(name)[:1]

    @cached_property
    def fates(self) -> list[ItemFate]:
        """One for each key: that of its row, if it had one."""
        by_key: dict[str, ItemFate] = {}
        for fate in sorted(super().fates, key=lambda each: each.item.kind != _ROW):
            by_key.setdefault(fate.item.name, fate)
        return list(by_key.values())

    @cached_property
    def lingering(self) -> list[ItemFate]:
        return []  # The real count is of reads, so it misses no key that lives on.

    def _stayed(self, item: Item) -> ItemFate:
        """A claim on a key is about its reads, whether or not its row stays."""
        return self.unless_in_doubt(self.judge(item))

    def word_of(self, item: Item) -> str:
        return max(re.findall(r"\w+", item.name), key=len, default="")

    def judge(self, item: Item) -> ItemFate:
        key, change = item.name, self.change
        olds, news = self.metric.reads(change.base_program), self.metric.reads(change.head_program)
        for read in (each for each in news if each.key == key):
            return disguised(item, "still read", Step(read.site, f'evaluates to "{key}"'), *read.trail)
        functions = {(each.site.path, each.function) for each in olds if each.key == key}
        counted = {each.name for each in self.sides[1] if each.kind == _ROW} | {each.key for each in olds}
        for read in (each for each in news if (each.site.path, each.function) in functions):
            if read.key not in counted and HOLE not in read.key:
                return disguised(item, "renamed", Step(read.site, f'reads "{read.key}" in its place, which has no row'))
        known = {(each.site.path, each.function, each.key) for each in olds}
        for read in (each for each in news if HOLE in each.key):
            fits = re.fullmatch(".*".join(map(re.escape, read.key.split(HOLE, 4))), key)
            is_specific = re.search(r"\w", read.key.replace(HOLE, ""))
            if fits and (is_specific or (read.site.path, read.function, read.key) not in known):
                return unproven(item, Step(read.site, f'a read of "{read.key}" may be of it'), *read.trail)
        if doubt := self._spelling(item) or self._new_lookup:
            return unproven(item, doubt)
        return ItemFate(item, ItemStatus.RESOLVED, "" if functions else "never read")

    def _spelling(self, item: Item) -> Step | None:
        """A string of production code that is the whole key, and that no known read takes."""
        program, word = self.change.head_program, self.word_of(item)
        registries = {path for source in self.metric.policy.registry for path in paths_of(program, source)}
        for file in program.files(each for each in program.production_mentioning(word) if each not in registries):
            for node in (node for where in file.mentioning(word) for node in walk(where.node)):
                if isinstance(node, Const) and node.value == item.name:
                    return Step(file.site(node), "production still spells the key, and no known read explains it")
        return None

    @cached_property
    def _new_lookup(self) -> Step | None:
        for row in self.metric.policy.keys:
            for lookup in new_lookups(self.change, row.function):
                if {row.function.rpartition(".")[2], HOLE} & lookup.names:
                    return Step(lookup.site, f"{row.function} may be called by reflection, with any key")
        return None
