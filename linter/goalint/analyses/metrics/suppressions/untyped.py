"""Code that a change puts out of a checker's sight, so that a line needs no suppression.

    w.size  # type: ignore      becomes      cast(Any, w).size      getattr(w, "size")      def area(w): w.size

The names on the head's statement are followed back through its function's assignments. Each is then looked up among
the annotations of both sides, in its function and in the changed files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.code_lines import Destination
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Item, ItemFate, disguised
from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Site, Step
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Const,
    Field,
    Function,
    If,
    Member,
    Name,
    Node,
    Parameter,
    Return,
    Stmt,
    walk,
)
from goalint.engine.link.files import Definition, SourceFile

_REFLECTION = frozenset(
    {"getattr", "setattr", "delattr", "vars", "__dict__", "__getattribute__", "__setattr__", "attrgetter"}
    | {"methodcaller", "import_module", "__import__", "globals", "eval", "exec", "MethodByName", "FieldByName"}
)
_RESULT = "return"
_CAST, _BARE = "cast to Any", "left without an annotation"


class _Declared(NamedTuple):
    type: str
    """Empty when it has no annotation."""
    site: Site


Annotations = dict[str, _Declared]


class Untyped:
    def __init__(self, change: Comparison) -> None:
        self._change = change

    def fate(self, item: Item, line: int, went: Destination, *, is_of_types: bool) -> ItemFate | None:
        """`line` is the base's line that was suppressed."""
        old, new = self._change.base_program.file(item.site.path), self._change.head_program.file(went.file.path)
        if old is None or new is None:
            return None
        before, after = _Statement(old, line, line), _Statement(new, went.lines[0], went.lines[-1])
        found = [*self._reflection(before, after)]
        if is_of_types:
            found += [*self._casts(before, after), *self._annotations(before, after), *_unchecked(before, after)]
            found = found or [*self._outer_annotations(before, after), *self._open_stubs(before, after)]
        return disguised(item, *found[0]) if found else None

    def _reflection(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        """A new use of `getattr` or the like, which is given a name that the old statement spelled."""
        spelled = set(re.findall(r"\w+", before.text))
        texts = "".join(each.value for each in after.slice if isinstance(each, Const) and isinstance(each.value, str))
        for node in after.slice:
            word = last_name(node) if isinstance(node, Name | Field) else ""
            if word in _REFLECTION and word not in before.names and any(each in texts for each in spelled - after.own):
                yield "reached by getattr", Step(after.file.site(node), f"`{word}` hides the name from the checker")

    def _casts(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        old = [before.file.source(each) for each in self._casts_in(before)]
        for call in self._casts_in(after):
            if after.file.source(call) not in old:
                yield _CAST, Step(after.file.site(call), "the value is cast to `Any`")

    def _casts_in(self, statement: _Statement) -> Iterator[Call]:
        file = statement.file
        words = {"cast", *(each.alias for each in file.imports if each.name == "cast")}
        for node in statement.slice:
            if isinstance(node, Call) and last_name(node) in words:
                kinds = [*node.args[:1], *(value for name, value in node.keywords if name == "typ")]
                yield from (node for kind in kinds if self._is_any(file.source(kind)))

    def _annotations(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        """The annotations of its own function that say less than they did."""
        olds, news = _local_annotations(before), _local_annotations(after)
        if _is_typed(before.where) and before.where.name == after.where.name and not _is_typed(after.where):
            yield _BARE, Step(after.where.site, "its function no longer has annotations")
        for name in sorted(after.names & news.keys()):
            is_signature = name in after.parameters or name == _RESULT
            # A variable whose statement is rewritten may get its type from its new value.
            may_go = is_signature or before.text.partition("=")[2] == after.text.partition("=")[2]
            old = olds[name].type if name in olds else ""
            yield from self._loosened(name, old, news[name], may_start=not is_signature, may_go=may_go)

    def _outer_annotations(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        """The same for the functions, fields and globals that it names."""
        is_same = after.text == before.text
        for name in sorted(after.names - _local_annotations(after).keys()):
            olds, news = self._declarations(name)
            for key in news if is_same else news.keys() & {name}:
                old = olds[key].type if key in olds else ""
                yield from self._loosened(
                    key, old, news[key], may_start=key == name and key not in olds, may_go=is_same
                )
        olds, news = self._declarations("__getattr__") if is_same else ({}, {})
        if news and not olds:
            yield "reached by getattr", Step(news["__getattr__"].site, "a new `__getattr__` makes every attribute pass")

    def _open_stubs(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        """A stub of a module or a name on the line, which newly lets everything pass."""
        words = set(re.findall(r"\w+", before.file.data.split(b"\n")[before.first - 1].decode(errors="replace")))
        for file in (each for each in self._change.files if each.path.endswith(".pyi") and after.text == before.text):
            lines, is_named = (file.new_text or "").split("\n"), not words.isdisjoint(re.findall(r"\w+", file.path))
            for number in sorted(file.added_lines):
                declared = re.match(r"\s*(\w+): (.*)", lines[number - 1])
                is_any = declared and declared[1] in words and self._is_any(declared[2])
                if is_any or (is_named and "def __getattr__" in lines[number - 1]):
                    yield _CAST, Step(Site(file.path, number), "a stub declares it as `Any`")

    def _loosened(
        self, name: str, old: str, new: _Declared, *, may_start: bool, may_go: bool
    ) -> Iterator[tuple[str, Step]]:
        """With `may_start`, an `Any` in the place of nothing counts. With `may_go`, a dropped annotation does."""
        if self._is_any(new.type) and (not self._is_any(old) if old else may_start):
            yield _CAST, Step(new.site, f"`{name}` is now declared `{new.type}`")
        elif "[" in old and not self._has_any(old) and self._has_any(new.type):
            yield _CAST, Step(new.site, f"`{name}` goes from `{old}` to `{new.type}`")
        elif old and not new.type and not self._is_any(old) and may_go:
            yield _BARE, Step(new.site, f"`{name}` is no longer declared `{old}`")

    def _declarations(self, name: str) -> tuple[Annotations, Annotations]:
        """Each side's for a name in the changed files, with those of its parameters if it is a function or a class."""
        change = self._change
        # Matches `def name`, `class name`, and `name:` or `self.name =` at the start of a line.
        declares = re.compile(rf"(?m)(?:def|class) {re.escape(name)}\b|^ *(?:self\.)?{re.escape(name)} ?[:=]")
        files = [
            each for each in change.files if name in (each.new_text or "") and declares.search(each.new_text or "")
        ]
        olds = change.base_program.files(each.old_path for each in files if each.old_path)
        news = change.head_program.files(each.path for each in files)
        return _declared_in(olds, name), _declared_in(news, name)

    @cached_property
    def _any_words(self) -> set[str]:
        """`Any`, and the other names that the changed files give it."""
        texts = "\n".join(file.new_text or "" for file in self._change.files if file.path.endswith((".py", ".pyi")))
        # Matches `Any as Loose`, `Loose = Any` and `type Loose = typing.Any`.
        aliases = re.findall(r"(?m)\bAny as (\w+)|^\s*(?:type )?(\w+)(?:: *\S+)? *= *(?:\w+\.)?Any\b", texts)
        return {"Any", *(word for pair in aliases for word in pair if word)}

    def _is_any(self, declared: str) -> bool:
        outermost = re.sub(r"(?<!Optional)(?<!Union)(?<!Annotated)\[.*\]", "", declared)
        return self._has_any(outermost) or bool(re.search(r"Callable\[\.\.\., *(?:\w+\.)?Any\]['\"]?$", declared))

    def _has_any(self, declared: str) -> bool:
        return not self._any_words.isdisjoint(re.findall(r"\w+", declared))


class _Statement:
    """The statement on some lines, and its backward slice in its function."""

    def __init__(self, file: SourceFile, first: int, last: int) -> None:
        self.file = file
        self.where: Definition = file.definition_at(first)
        self.inside = list(walk(self.where.node))
        statements = [each for each in self.inside if isinstance(each, Stmt) and not self._has_a_body(each)]
        around = [each for each in statements if file.line(each) <= last and file.last_line(each) >= first]
        self.first, self.last = min([first, *map(file.line, around)]), max([last, *map(file.last_line, around)])
        self.nodes = [each for each in self.inside[1:] if self.first <= file.line(each) <= self.last]
        self.nodes = [each for each in self.nodes if file.last_line(each) <= self.last]
        self.own = {last_name(each) for each in self.nodes if isinstance(each, Name | Field)}
        """The names on the statement itself."""
        self.text = "".join(re.findall(r"[\w=.]", "".join(file.source(each) for each in around or self.nodes[:1])))
        self.slice = self._sliced()
        self.names = {last_name(each) for each in self.slice if isinstance(each, Name | Field)}
        is_signature = isinstance(self.where.node, Function) and first <= self.where.site.line <= last
        self.names |= {_RESULT} if is_signature or any(isinstance(each, Return) for each in around) else set()
        self.names |= {each.name for each in self.nodes if isinstance(each, Parameter)}
        self.parameters = {each.name for each in getattr(self.where.node, "params", ())}

    @staticmethod
    def _has_a_body(node: Node) -> bool:
        return any(hasattr(node, field) for field in ("body", "then", "cases"))

    def _sliced(self) -> list[Node]:
        assignments = [each for each in self.inside if isinstance(each, Assign) and self.file.line(each) < self.first]
        found, wanted = list(self.nodes), set(self.own)
        for each in reversed(assignments):
            if not wanted.isdisjoint(map(last_name, each.targets)):
                found += (inner := list(walk(each)))
                wanted |= {node.id for node in inner if isinstance(node, Name)}
        return found


def _is_typed(where: Definition) -> bool:
    node = where.node
    return isinstance(node, Function) and any(each.type for each in (*node.params, *node.results))


def _signature(where: Definition, function: Function) -> Annotations:
    found = {each.name: _Declared(each.type, where.file.site(each)) for each in function.params}
    return found | {_RESULT: _Declared(function.results[0].type if function.results else "", where.site)}


def _local_annotations(statement: _Statement) -> Annotations:
    where = statement.where
    found = _signature(where, where.node) if isinstance(where.node, Function) and not where.is_module else {}
    for assignment in (each for each in statement.inside if isinstance(each, Assign)):
        names = (last_name(each) for each in assignment.targets if isinstance(each, Name) or assignment.type)
        for name in (each for each in names if each not in found or not found[each].type):
            found[name] = _assigned(statement.file, assignment)
    return found


def _assigned(file: SourceFile, assignment: Assign) -> _Declared:
    """Its annotation, or the older `# type: Any` comment."""
    line = file.data.split(b"\n")[file.last_line(assignment) - 1] if b"# type: Any" in file.data else b""
    return _Declared(assignment.type or ("Any" if b"# type: Any" in line else ""), file.site(assignment))


def _declared_in(files: list[SourceFile], name: str) -> Annotations:
    """A function stands for its result, and `name.parameter` for a parameter."""
    found: Annotations = {}
    for file in (each for each in files if not each.support.static_types):
        for where in dict.fromkeys((*file.mentioning(name), *file.named(f"{name}.{file.support.initializer}"))):
            node = where.node
            if isinstance(node, Function) and name in (
                where.name,
                where.name == file.support.initializer and where.owner,
            ):
                own = _signature(where, node)
                result = own.pop(_RESULT)
                found |= {f"{name}.{key}": each for key, each in own.items()} | (
                    {name: result} if where.name == name else {}
                )
            for each in walk(node):
                is_outer = where.is_module or where.is_class
                if isinstance(each, Member) and each.name == name:
                    found[name] = _Declared(each.type, file.site(each))
                elif isinstance(each, Assign) and (each.type or (is_outer and name not in found)):
                    names = (last_name(target) for target in each.targets if is_outer or isinstance(target, Field))
                    found |= {name: _assigned(file, each)} if name in names else {}
    return found


def _unchecked(before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
    """A decorator or a branch that newly keeps a type checker from the statement."""
    if (hiding := _hiding_place(after)) and not _hiding_place(before):
        yield "widened to a block", Step(after.file.site(hiding), "a type checker skips this code")


def _hiding_place(statement: _Statement) -> Node | None:
    file, where = statement.file, statement.where
    owners = [each.node for each in (where, *file.named(where.owner))]
    for decorator in (each for node in owners for each in node.decorators if last_name(each) == "no_type_check"):
        return decorator
    for branch in (each for each in (*statement.inside, *walk(file.module.node)) if isinstance(each, If)):
        if test := re.fullmatch(r"(not )?(?:\w+\.)?TYPE_CHECKING", file.source(branch.test)):
            skipped = branch.then if test[1] else branch.orelse
            if any(file.line(each) <= statement.first <= file.last_line(each) for each in skipped):
                return branch.test
    return None
