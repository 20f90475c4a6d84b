"""A policy's `calls` metric: the uses of named functions in production code.

    legacy.fetch(url)               counted
    get = legacy.fetch; get(url)    real, and not counted: an alias
    getattr(legacy, "fetch")(url)   real, and not counted: reflection

`calls_to` finds them through imports, variables and objects. A use that left is disguised when such a call is new,
or when its function, by whatever name, now calls a new function that does little but make the call.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from goalint.analyses.code_lines import movements_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.metrics.production import ProductionAccount, may_edit_production
from goalint.analyses.reflection import Lookup, lookups_in
from goalint.base.escape import shorten
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import Loop, Stmt, walk
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.link.promotion import is_outside
from goalint.engine.queries.calls import HOLE, calls_to

_DIRECT, _ALIAS, _REFLECTION = "called", "called through an alias", "called by reflection"
_WRAPPED = "called through a new wrapper"
_THIN_STATEMENTS = 6
"""A function with more statements does work of its own."""


class Calls(Metric):
    assumes = (
        "a function that wrapped it in the base already is another way to do the work, and its calls are no uses",
    )
    is_local = False

    def __init__(self, name: str, functions: Sequence[str]) -> None:
        self.name, self.noun, self.functions = name, f"uses of {', '.join(functions)}", functions

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        for function in self.functions:
            word, seen = function.rpartition(".")[2], set()
            for site in dict.fromkeys(call.direct_site for call in calls_to(program, function)):
                if file := program.file(site.path):
                    text = _text_at(file.data.decode(errors="replace"), site)
                    seen.add(site[:2])
                    is_spelled = re.search(rf"(?<![\w\"']){re.escape(word)}(?![\w\"'])", text)
                    yield _item(function, file.definition_at(site.line), site, text, _DIRECT if is_spelled else _ALIAS)
            for lookup in _lookups_of(program, function):
                if word in lookup.names and lookup.site[:2] not in seen:
                    yield _item(function, lookup.where, lookup.site, lookup.text, _REFLECTION)

    def scope(self, change: Comparison) -> Iterable[str] | None:
        return None if may_edit_production(change) else ()

    def names_of(self, item: Item) -> Iterable[str]:
        return *super().names_of(item), item.detail[0], item.detail[0].rpartition(".")[2]

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _CallAccount(self, change, named)


def _lookups_of(program: Program, function: str) -> list[Lookup]:
    """The lookups by a string in the files that name the function's module or class."""
    return lookups_in(program, re.findall(r"\w+", function)[-2:][0])


def new_lookups(change: Comparison, function: str) -> list[Lookup]:
    """Those that the change writes."""
    found = _lookups_of(change.head_program, function)
    return [each for each in found if (edit := change.file(each.site.path)) and each.site.line in edit.added_lines]


def _text_at(text: str, site: Site) -> str:
    lines = text.split("\n")[site.line - 1 : max(site.line, site.end_line)]
    if site.end_column:
        lines[-1] = lines[-1][: site.end_column - 1]
    return " ".join("\n".join(lines)[max(0, site.column - 1) :].split())


def _item(function: str, where: Definition, site: Site, text: str, kind: str) -> Item:
    identity = (function, kind, where.qualified_name, text)
    return Item(shorten(text, 80), site, identity, kind, is_counted=kind == _DIRECT, detail=(function, where))


def _is_thin(function: Definition) -> bool:
    statements = [each for each in walk(function.node.body) if isinstance(each, Stmt)]
    return len(statements) <= _THIN_STATEMENTS and not any(isinstance(each, Loop) for each in statements)


def _replaced(item: Item, other: Item) -> ItemFate | None:
    """None when the call in its place is counted as much."""
    step = Step(other.site, f"this still calls {item.detail[0]}")
    return None if other.is_counted >= item.is_counted else disguised(item, other.kind, step)


class _CallAccount(ProductionAccount):
    metric: Calls

    @cached_property
    def _new_lookups(self) -> dict[str, list[Lookup]]:
        return {function: new_lookups(self.change, function) for function in self.metric.functions}

    def _twin(self, old: Definition) -> Definition | None:
        """What a function of the base is in the head: in its own file, or moved to a changed one of production."""
        edit = self.change.file(old.file.path)
        paths = [edit.new_path if edit else old.file.path, *(each.new_path for each in self.change.files)]
        program = self.change.head_program
        files = program.files(path for path in paths if path and not is_outside(program, path))
        return next((each for file in files for each in file.named(old.qualified_name)), None)

    @cached_property
    def _renamed(self) -> dict[Definition, Definition]:
        """The functions that lost a call and their name, each with the new one that its first line became."""
        found = {}
        for old in {each.detail[1] for each in self.unpaired.lost}:
            is_gone = self._twin(old) is None and not old.is_module
            went = movements_of(self.change).of(old.file.path, old.site.line) if is_gone else None
            if went and (file := self.change.head_program.file(went.file.path)):
                new = file.definition_at(went.lines[0])
                if self._is_new(new) and new.site.line in went.lines:
                    found[old] = new
        return found

    @cached_property
    def _losers(self) -> set[Definition | None]:
        """The head's functions that lost a call. A new call in one of them stands in for that."""
        return {self._twin(each.detail[1]) or self._renamed.get(each.detail[1]) for each in self.unpaired.lost}

    def _is_new(self, function: Definition) -> bool:
        return function.qualified_name not in self._old_names and self.change.file(function.file.path) is not None

    @cached_property
    def _old_names(self) -> set[str]:
        files = self.change.base_program.files(each.old_path for each in self.change.files if each.old_path)
        return {each.qualified_name for file in files for each in file.definitions}

    @cached_property
    def _wrappers(self) -> dict[Definition, Item]:
        """The thin new functions that make a call, or call another such function, each with that call."""
        found: dict[Definition, Item] = {}
        pending = [(each.detail[1], each) for each in self.unpaired.new]
        while pending:
            function, call = pending.pop()
            is_new = self._is_new(function) and function not in self._renamed.values()
            if is_new and function not in found and not function.is_module and _is_thin(function):
                found[function] = call
                pending += (
                    (each.caller, call) for each in references(self.change.head_program, function, (Role.PRODUCTION,))
                )
        return found

    @cached_property
    def _wrapped(self) -> list[tuple[Definition, Site, Item]]:
        """Each call of such a function from other code: the caller, the place, and the call that it leads to."""
        program, roles = self.change.head_program, (Role.PRODUCTION,)
        uses = (
            (each, call) for wrapper, call in self._wrappers.items() for each in references(program, wrapper, roles)
        )
        return [(each.caller, each.site, call) for each, call in uses if each.caller not in self._wrappers]

    def word_of(self, item: Item) -> str:
        function: str = item.detail[0]
        return function.rpartition(".")[2]

    def judge(self, item: Item) -> ItemFate | None:
        function, old = item.detail
        twin = self._twin(old)
        new = twin or self._renamed.get(old)
        arrivals = [each for each in self.unpaired.new if each.detail[0] == function]
        for other in arrivals:
            if (other.detail[1] is new or (twin is None and other.name == item.name)) and self.take(other):
                return _replaced(item, other)
        for caller, site, call in self._wrapped:
            is_in_its_place = caller is new or (new is None and self._is_new(caller))
            if is_in_its_place and call.detail[0] == function:
                steps = (
                    Step(call.site, f"`{call.detail[1].name}` is new, and calls {function}"),
                    Step(site, "it is called here"),
                )
                return disguised(item, _WRAPPED, *steps)
        for other in arrivals:
            if not other.is_counted and other.detail[1] not in self._losers and self.take(other):
                return _replaced(item, other)
        for lookup in self._new_lookups[function]:
            if any(HOLE in each and self.word_of(item).startswith(each.partition(HOLE)[0]) for each in lookup.names):
                return unproven(item, Step(lookup.site, "a new lookup by a name that is not known may be of it"))
        if twin is None:
            return ItemFate(item, ItemStatus.DELETED)
        return ItemFate(item, ItemStatus.RESOLVED, "", (Step(twin.site, f"`{twin.name}` no longer makes this call"),))

    @cached_property
    def lingering(self) -> list[ItemFate]:
        """A call through an alias or by reflection is in the real count already."""
        return [fate for fate in super().lingering if fate.how == _WRAPPED]

    @property
    def rise(self) -> float:
        """Each call of a thin new wrapper is a use, in place of the one call in the wrapper."""
        return self.growth.real + len(self._wrapped) - len({call for _, _, call in self._wrapped})
