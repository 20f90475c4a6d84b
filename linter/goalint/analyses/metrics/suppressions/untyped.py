"""Code that a change puts out of a checker's sight, so that a line needs no suppression.

    w.size  # type: ignore      becomes      cast(Any, w).size      getattr(w, "size")      def area(w): w.size

The names on the head's statement are followed back through its function's assignments. Each is then looked up among
the annotations of both sides, in its function and in the changed files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from goalint.analyses.code_lines import Destination
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Item, ItemFate, disguised
from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Site, Step
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Class,
    Const,
    Field,
    Function,
    If,
    Name,
    Node,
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
Annotations = dict[str, tuple[str, Site]]
"""The declared type of each name, which is empty when it has none, and where it is declared."""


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
                yield "cast to Any", Step(after.file.site(call), "the value is cast to `Any`")

    def _casts_in(self, statement: _Statement) -> Iterator[Call]:
        file = statement.file
        words = {"cast", *(each.alias for each in file.imports if each.name == "cast")}
        for node in statement.slice:
            if isinstance(node, Call) and last_name(node) in words:
                kinds = [*node.args[:1], *(value for name, value in node.keywords if name == "typ")]
                yield from (node for kind in kinds if self._is_any(file.source(kind)))

    def _annotations(self, before: _Statement, after: _Statement) -> Iterator[tuple[str, Step]]:
        olds, news = _local_annotations(before), _local_annotations(after)
        old_outer, new_outer = self._outer_annotations
        had_types = isinstance(before.where.node, Function) and _is_typed(before.where.node)
        if had_types and isinstance(after.where.node, Function) and not _is_typed(after.where.node):
            yield "left without an annotation", Step(after.where.site, "its function no longer has annotations")
        for name in sorted(after.names):
            is_local = name in news
            old, new = (olds.get(name), news[name]) if is_local else (old_outer.get(name), new_outer.get(name))
            if new is None or (old and old[0] == new[0]):
                continue
            # Any in the place of nothing changes a variable's type, and not a parameter's or an old function's.
            is_free = name in _parameters(after) or name == _RESULT or (old is not None and not is_local)
            if self._is_any(new[0]) and not (self._is_any(old[0]) if old and old[0] else is_free):
                yield "cast to Any", Step(new[1], f"`{name}` is now declared `{new[0]}`")
            elif old and "[" in old[0] and not self._has_any(old[0]) and self._has_any(new[0]):
                yield "cast to Any", Step(new[1], f"`{name}` goes from `{old[0]}` to `{new[0]}`")
            elif old and old[0] and not new[0] and (name in _parameters(after) or went_bare(before, after, name)):
                yield "left without an annotation", Step(new[1], f"`{name}` is no longer declared `{old[0]}`")
        for name in sorted(after.names) if after.text == before.text else ():
            for key in (each for each in self._by_function.get(name, ()) if each in old_outer):
                old, new = old_outer[key], new_outer[key]
                if old[0] and not self._is_any(old[0]) and (not new[0] or self._is_any(new[0])):
                    how = "cast to Any" if new[0] else "left without an annotation"
                    yield how, Step(new[1], f"`{key}` is no longer declared `{old[0]}`")
        if after.text == before.text and (hook := new_outer.get("__getattr__")) and "__getattr__" not in old_outer:
            yield "reached by getattr", Step(hook[1], "a new `__getattr__` makes every attribute pass")

    @cached_property
    def _outer_annotations(self) -> tuple[Annotations, Annotations]:
        """Those of the changed files. A function stands for its result, and `function.name` for a parameter."""
        change = self._change
        olds = change.base_program.files(file.old_path for file in change.files if file.old_path)
        news = change.head_program.files(file.new_path for file in change.files if file.new_path)
        return _declared_in(olds), _declared_in(news)

    @cached_property
    def _by_function(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in (each for each in self._outer_annotations[1] if "." in each):
            found.setdefault(key.partition(".")[0], []).append(key)
        return found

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


def went_bare(before: _Statement, after: _Statement, name: str) -> bool:
    """Whether a statement is as it was but for an annotation, which is then all that fixed it."""
    return after.text == before.text or name == _RESULT or before.text.partition("=")[2] == after.text.partition("=")[2]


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
        self.names |= {each.name for each in self.nodes if hasattr(each, "kind") and hasattr(each, "default")}  # type: ignore[union-attr]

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


def _parameters(statement: _Statement) -> set[str]:
    return {each.name for each in getattr(statement.where.node, "params", ())}


def _is_typed(function: Function) -> bool:
    return any(each.type for each in (*function.params, *function.results))


def _local_annotations(statement: _Statement) -> Annotations:
    file, node = statement.file, statement.where.node
    found: Annotations = {}
    if isinstance(node, Function) and not statement.where.is_module:
        found = {each.name: (each.type, file.site(each)) for each in node.params}
        found[_RESULT] = (node.results[0].type if node.results else "", statement.where.site)
    for each in statement.inside:
        for name in map(last_name, each.targets) if isinstance(each, Assign) else ():
            is_local = any(isinstance(target, Name) for target in each.targets) or each.type  # type: ignore[union-attr]
            if is_local and name and not found.get(name, ("",))[0]:
                found[name] = (_declared(file, each), file.site(each))  # type: ignore[arg-type]
    return found


def _declared(file: SourceFile, assignment: Assign) -> str:
    """Its annotation, or the older `# type: T` comment."""
    line = file.data.split(b"\n")[file.last_line(assignment) - 1] if b"# type: Any" in file.data else b""
    return assignment.type or ("Any" if b"# type: Any" in line else "")


def _declared_in(files: list[SourceFile]) -> Annotations:
    found: Annotations = {}
    for definition in (each for file in files if not file.support.static_types for each in file.definitions):
        node, file = definition.node, definition.file
        if isinstance(node, Function) and not definition.is_module:
            called = definition.owner.rpartition(".")[2] if node.name == file.support.initializer else node.name
            found[node.name] = (node.results[0].type if node.results else "", definition.site)
            found |= {f"{called}.{each.name}": (each.type, file.site(each)) for each in node.params}
        for each in walk(node):
            if isinstance(each, Assign) and (definition.is_module or isinstance(node, Class) or each.type):
                is_outer = definition.is_module or isinstance(node, Class)
                names = (last_name(target) for target in each.targets if is_outer or isinstance(target, Field))
                found |= {name: (each.type, file.site(each)) for name in names if each.type or name not in found}
        if isinstance(node, Class):
            found |= {each.name: (each.type, file.site(each)) for each in node.members}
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
