"""The functions that a search aims at, each with its changed statements on both sides and its literals.

A function counts as changed when a constant that it uses did, such as a regular expression at the top of its file.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.base.places import Side
from goalint.check.change import Change
from goalint.engine.facts.nodes import Assign, Const, Name, Node, walk
from goalint.engine.link.files import Definition, SourceFile
from goalint.tools.review.inputs.contract import test_files_of
from goalint.tools.review.inputs.functions import ChangedFunction, Difference
from goalint.tools.review.inputs.statements import Span, changed_statements
from goalint.tools.review.probes.callers import files_sharing_private_names, is_private_with_callers, public_callers

_MOST_CALLERS, _MOST_TEST_FILES, _MOST_TEXTS = 2, 6, 200
_MOST_USERS = 4
"""How many unchanged functions are searched for the constants of one file."""


class Subject(NamedTuple):
    function: ChangedFunction
    statements: dict[Side, list[Span]]
    guarded: bool
    """It is private and has callers, which may rule some inputs out."""
    callers: tuple[ChangedFunction, ...]
    """The nearest public functions that reach it, if it is guarded."""
    literals: tuple[str | int | float, ...]
    """Those of changed lines come several times."""
    texts: tuple[str, ...]
    """Those of its test files, which are in the language that it reads even where they never reach it."""

    def definition(self, side: Side) -> Definition | None:
        return self.function.definition if side is Side.HEAD else self.function.before


def subject_of(change: Change, function: ChangedFunction) -> Subject:
    sides = {Side.HEAD: (function.definition, function.changed_lines)}
    sides |= {Side.BASE: (function.before, function.deleted_lines)} if function.before else {}
    statements = {side: changed_statements(*each) for side, each in sides.items()}
    literals = [value for each in sides.values() for value in _literals(*each)]
    guarded = is_private_with_callers(change.head_program, function.definition)
    callers = tuple(itertools.islice(public_callers(change, function.definition), _MOST_CALLERS if guarded else 0))
    return Subject(
        function, {Side.BASE: [], **statements}, guarded, callers, tuple(literals), _test_texts(change, function)
    )


def _test_texts(change: Change, function: ChangedFunction) -> tuple[str, ...]:
    paths = test_files_of(change.head_program, function)[:_MOST_TEST_FILES]
    texts = dict.fromkeys(each for path in paths for each in _texts_in(change.head.text_or_none(path) or ""))
    return tuple(texts)[:: 1 + len(texts) // _MOST_TEXTS]


@functools.lru_cache(maxsize=_MOST_TEST_FILES)
def _texts_in(source: str) -> list[str]:
    """Only plain literals are wanted, and parsing a large test file would cost more than the search."""
    found = re.findall(r"""(["'`])([^\n\\]{2,120}?)\1""", source)
    return [text for _, text in found]


def users_of_changed_constants(change: Change, paths: Sequence[str]) -> Iterator[ChangedFunction]:
    for path in paths:
        new, old = change.head_program.file(path), change.base_program.file(path)
        if not new or not old or new.error_line or old.error_line:
            continue
        after, before = _constants(new), _constants(old)
        names = {name for name in after if name in before and _text(new, after[name]) != _text(old, before[name])}
        for name, value in after.items():  # A constant that is made of a changed one has changed too.
            if any(isinstance(node, Name) and node.id in names for node in walk(value)):
                names.add(name)
        files = files_sharing_private_names(change.head_program, new) if names else []
        users = {each: name for name in sorted(names) for file in files for each in file.mentioning(name)}
        yield from [each for user in users.items() for each in _as_changed(change, *user)][:_MOST_USERS]


def _as_changed(change: Change, definition: Definition, name: str) -> Iterator[ChangedFunction]:
    def lines(each: Definition) -> frozenset[int]:
        text = each.file.source(each.at).split("\n")
        return frozenset(n for n, line in zip(each.lines, text, strict=False) if re.search(rf"\b{name}\b", line))

    old = change.base_program.file(definition.file.path)
    for before in old.named(definition.qualified_name)[:1] if old else ():
        if not definition.is_module and not definition.is_class:
            yield ChangedFunction(definition, Difference.MODIFIED, lines(definition), before, lines(before))


def _constants(file: SourceFile) -> dict[str, Node]:
    """The values that are assigned at the top of a file or of a class."""
    bodies = (each.node.body for each in file.definitions if each.is_module or each.is_class)
    assignments = (node for body in bodies for node in body if isinstance(node, Assign) and node.value)
    names = ((name, each) for each in assignments for name in walk(each.targets))
    return {name.id: each for name, each in names if isinstance(name, Name)}


def _text(file: SourceFile, node: Node) -> list[str]:
    return file.source(node).split()


def _literals(definition: Definition, changed: frozenset[int]) -> Iterator[str | int | float]:
    """Those of the function, and of the constants that it names."""
    file, constants = definition.file, _constants(definition.file)
    for node in walk(definition.node):
        if isinstance(node, Const | Name):
            inner = walk(constants[node.id]) if isinstance(node, Name) and node.id in constants else [node]
            for each in (each for each in inner if isinstance(each, Const)):
                if each.value is not None and not isinstance(each.value, bool):
                    is_rune = isinstance(each.value, int) and file.source(each).startswith("'")
                    found = [each.value, *([chr(int(each.value))] if is_rune else [])]
                    yield from found * (4 if file.line(node) in changed else 1)
