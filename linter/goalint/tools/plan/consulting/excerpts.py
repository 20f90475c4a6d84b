"""Chooses the lines of the repository that a reader of a plan needs, within a budget.

For "Make `net_price` in `prices.py` round down", the tiers are, in order:

    the definitions that the plan names, rewrites, or points at by line       net_price
    the small files that it names                                             prices.py
    the callers of those definitions                                          cart_total
    the definitions in those files that use its names too                     gross_price
    what the plan's own code calls, and what those definitions call           tax_rate
    the rest of the files that it names

Each tier may fill the budget up to its own share, so that a long list of one kind leaves room for the next.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple, TypeVar

from goalint.analyses.guards.naming import words_of
from goalint.analyses.plans.mentions import looks_like_code
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.codebase import Declared, site_of
from goalint.tools.plan.grounding import Grounding

Item = TypeVar("Item")

_SMALL_FILE_LINES = 200
_DEFINITION_LINES = 220
_AROUND = 20
_CALLERS = 4
_SHARED_NAMES = 2
_CITED_LINES = re.compile(r":~?L?(\d{1,6})(?:[-\u2013]L?(\d{1,6}))?")
"""Matches the end of `cart.py:12-20`."""
_WORD = re.compile(r"\w+")
"""Matches `net_price`."""
_NOT_SHOWN = re.compile(
    r"(?i)(?:^|/)(?:\.env(?!\.(?:example|sample|template))[^/]*|\w*(?:credential|secret)s?\.(?:json|ya?ml|toml|txt|ini))$"
    r"|\.(?:md|markdown|rst|lock|sum|log|csv|jsonl|pem|key)$|-lock\."
)
"""Matches a file of secrets, such as `.env.local`, and one of prose or generated data."""


class Stretch(NamedTuple):
    path: str
    first: int
    last: int


def excerpts(grounding: Grounding, planned: PlanCode) -> dict[str, list[int]]:
    """The numbers of the lines to show, by file."""
    return _Chooser(grounding, planned).choose()


class _Chooser:
    def __init__(self, grounding: Grounding, planned: PlanCode) -> None:
        self._grounding, self._code, self._planned = grounding, grounding.code, planned
        self._texts: dict[str, list[str]] = {}
        # A short name such as `client.go` may fit many files, of which the plan means one.
        fits = (self._code.paths_named(each.name) for each in grounding.mentions if each.is_path)
        certain = {paths[0] for paths in fits if len(paths) == 1}
        self._files = [path for path in sorted(grounding.named_files) if self._is_shown(path)]
        self._certain = [path for path in self._files if path in certain]

    def choose(self) -> dict[str, list[int]]:
        named = list(dict.fromkeys(self._named()))
        functions = [each for each in named if isinstance(each, Definition) and not each.is_class]
        small = (path for path in self._certain if len(self._lines(path)) <= _SMALL_FILE_LINES)
        rest = self._rest([each.file.path for each in named])
        tiers: list[tuple[float, Iterable[Stretch]]] = [
            (0.5, [*self._cited(), *(stretch for each in named for stretch in self._whole(each))]),
            (0.6, (Stretch(path, 1, _SMALL_FILE_LINES) for path in small)),
            (0.75, _in_turns(map(self._callers, functions))),
            (0.87, (stretch for score, stretch in rest if score >= _SHARED_NAMES)),
            (0.95, (stretch for each in self._called(functions) for stretch in self._whole(each))),
            (1, (stretch for each in named for stretch in self._whole(each))),
            (1, (stretch for _, stretch in rest)),
        ]
        chosen: dict[str, set[int]] = {}
        used = 0
        for share, stretches in tiers:
            for path, first, last in stretches:
                lines = self._lines(path) if self._is_shown(path) else []
                fresh = set(range(max(first, 1), min(last, len(lines)) + 1)) - chosen.get(path, set())
                cost = sum(len(lines[number - 1]) + len(f"{number}| \n") for number in fresh)
                if fresh and used + cost <= share * limits.PLAN_PROMPT_CODE_CHARACTERS:
                    chosen.setdefault(path, set()).update(fresh)
                    used += cost
        return {path: sorted(numbers) for path, numbers in sorted(chosen.items())}

    def _is_shown(self, path: str) -> bool:
        program = self._code.program
        entry = self._code.tree.entry(path)
        is_product = program.role(path) is not Role.TEST and not program.excluded(path)
        return bool(entry and entry.is_file and is_product and not _NOT_SHOWN.search(path))

    def _lines(self, path: str) -> list[str]:
        if path not in self._texts:
            self._texts[path] = (self._code.tree.text_or_none(path) or "").removesuffix("\n").split("\n")
        return self._texts[path]

    def _named(self) -> Iterator[Declared]:
        """What the plan rewrites comes first, and then what it speaks of most."""
        names = [each.name for each in self._grounding.mentions if not each.is_path]
        counts = {name: names.count(name) for name in set(names)}
        rewritten = [each.name for each in self._planned.definitions if not each.is_module]
        for name in dict.fromkeys([*rewritten, *sorted(dict.fromkeys(names), key=lambda name: -counts[name])]):
            owner, _, last = name.rpartition(".")
            yield from self._meant_by(last) or self._meant_by(owner.rpartition(".")[2])

    def _meant_by(self, name: str) -> list[Declared]:
        """The declarations in the files that the plan names, or else the only one that there is."""
        found = [each for each in self._code.declarations(name) if self._is_shown(each.file.path)] if name else []
        near = [each for each in found if each.file.path in self._grounding.named_files]
        return near[:3] if near else found * (len(found) == 1)

    def _cited(self) -> Iterator[Stretch]:
        for mention in self._grounding.mentions:
            found = _CITED_LINES.search(mention.passage.marked, mention.start, mention.end) if mention.is_path else None
            paths = self._code.paths_named(mention.name) if found else []
            if found and len(paths) == 1:
                first = int(found[1])
                yield Stretch(
                    paths[0], first - _AROUND, min(int(found[2] or first), first + _DEFINITION_LINES) + _AROUND
                )

    def _whole(self, declared: Declared) -> Iterator[Stretch]:
        """A definition. Of a long class, it is the start, the initializer and the first line of each method."""
        file = declared.file
        if not isinstance(declared, Definition):
            yield Stretch(file.path, site_of(declared).line, site_of(declared).line + 5)
            return
        first, last = file.line(declared.at), file.last_line(declared.at)
        methods = [each for each in file.definitions if each.owner == declared.name and first < each.site.line < last]
        if last - first <= _DEFINITION_LINES or not methods:
            yield Stretch(file.path, first, min(last, first + _DEFINITION_LINES))
            return
        yield Stretch(file.path, first, methods[0].site.line)
        for method in methods:
            is_initializer = method.name == file.support.initializer
            yield from self._whole(method) if is_initializer else [Stretch(file.path, *[method.site.line] * 2)]

    def _callers(self, function: Definition) -> Iterator[Stretch]:
        uses = (use for use in self._code.uses(function) if use.role is Role.PRODUCTION)
        for use in islice(uses, _CALLERS):
            if file := self._code.program.file(use.site.path):
                caller, line = file.definition_at(use.site.line), use.site.line
                first, last = (line, line) if caller.is_module else (file.line(caller.at), file.last_line(caller.at))
                if first < line - 2 * _AROUND:
                    yield Stretch(file.path, first, first + 2)
                yield Stretch(file.path, max(first, line - 2 * _AROUND), min(last, line + 2 * _AROUND))

    def _called(self, functions: Sequence[Definition]) -> Iterator[Declared]:
        # The plan's calls go by their names alone, and one word such as `get` may be any library's.
        names = dict.fromkeys(call.method for call in self._planned.calls)
        yield from (each for name in names if len(words_of(name)) > 1 for each in self._meant_by(name))
        yield from _in_turns(map(self._callees, functions))

    def _callees(self, where: Definition) -> Iterator[Definition]:
        calls = (event.node for event in where.flow.events if isinstance(event.node, Call))
        return (each for call in calls for each in callees(self._code.program, where, call))

    def _rest(self, homes: Sequence[str]) -> list[tuple[int, Stretch]]:
        """The parts of the named files and of `homes`, by how many of the plan's names each uses."""
        wanted = set(filter(looks_like_code, _WORD.findall(self._grounding.plan.text)))
        scored = []
        for path in dict.fromkeys([*(self._certain or self._files), *homes]):
            if path.startswith("."):  # A tool's own scripts, which a plan's template names.
                continue
            lines, file = self._lines(path), self._code.program.file(path)
            parts = [(file.line(each.at), file.last_line(each.at)) for each in file.definitions[1:]] if file else []
            # A file in another language has no definitions, so it is cut into pieces of one size.
            pieces = [(first, first + 2 * _AROUND - 1) for first in range(1, len(lines), 2 * _AROUND)]
            for first, last in parts or pieces:
                if last - first <= _DEFINITION_LINES:
                    words = _WORD.findall("\n".join(lines[first - 1 : last]))
                    scored.append((len(wanted.intersection(words)), Stretch(path, first, last)))
        return sorted(scored, key=lambda each: -each[0])


def _in_turns(groups: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first of each group, then the second of each, and so on."""
    return (item for row in zip_longest(*groups) for item in row if item is not None)
