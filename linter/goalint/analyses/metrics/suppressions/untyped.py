"""Code that a change puts out of a checker's sight, so that a line needs no suppression.

    w.size  # type: ignore      becomes      cast(Any, w).size      getattr(w, "size")      def area(w): w.size

The names on the head's statement are followed back through its function's assignments. Each is then looked up among
the annotations of both sides, in its function and in the changed files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, cached_property

from goalint.analyses.code_lines import Destination
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Item, ItemFate, disguised
from goalint.analyses.metrics.suppressions.statements import Annotations, Body, Declared, Statement
from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Site, Step
from goalint.engine.facts.nodes import (
    Call,
    Const,
    Field,
    Name,
    Node,
)
from goalint.engine.link.files import SourceFile
from goalint.repo.snapshot.diff import FileChange

_REFLECTION = frozenset(
    {"getattr", "setattr", "delattr", "vars", "__dict__", "__getattribute__", "__setattr__", "attrgetter"}
    | {"methodcaller", "import_module", "__import__", "globals", "eval", "exec", "MethodByName", "FieldByName"}
)
_CAST, _BARE = "cast to Any", "left without an annotation"


class Untyped:
    def __init__(self, change: Comparison) -> None:
        self._change = change
        self._body, self._declarations = cache(Body), cache(self._find_declarations)

    def fate(self, item: Item, line: int, went: Destination, *, is_of_types: bool) -> ItemFate | None:
        """`line` is the base's line that was suppressed."""
        old, new = self._change.base_program.file(item.site.path), self._change.head_program.file(went.file.path)
        if old is None or new is None:
            return None
        before, after = self._statement(old, (line,)), self._statement(new, went.lines)
        found = [*self._reflection(before, after)]
        if is_of_types:
            found += [*self._casts(before, after), *self._annotations(before, after), *self._unchecked(before, after)]
            found = found or [*self._outer_annotations(before, after), *self._open_stubs(before, after)]
        return disguised(item, *found[0]) if found else None

    def _statement(self, file: SourceFile, lines: tuple[int, ...]) -> Statement:
        return Statement(self._body(file.definition_at(lines[0])), lines[0], lines[-1])

    def _reflection(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        """A new use of `getattr` or the like, which is given a name that the old statement spelled."""
        spelled = set(re.findall(r"\w+", before.text))
        texts = "".join(each.value for each in after.slice if isinstance(each, Const) and isinstance(each.value, str))
        for node in after.slice:
            word = last_name(node) if isinstance(node, Name | Field) else ""
            if word in _REFLECTION and word not in before.names and any(each in texts for each in spelled - after.own):
                yield "reached by getattr", Step(after.file.site(node), f"`{word}` hides the name from the checker")

    def _casts(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        old = [before.file.source(each) for each in self._casts_in(before)]
        for call in self._casts_in(after):
            if after.file.source(call) not in old:
                yield _CAST, Step(after.file.site(call), "the value is cast to `Any`")

    def _casts_in(self, statement: Statement) -> Iterator[Call]:
        file = statement.file
        words = {"cast", *(each.alias for each in file.imports if each.name == "cast")}
        for node in statement.slice:
            if isinstance(node, Call) and last_name(node) in words:
                kinds = [*node.args[:1], *(value for name, value in node.keywords if name == "typ")]
                yield from (node for kind in kinds if self._is_any(file.source(kind)))

    def _annotations(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        """The annotations of its own function that say less than they did."""
        olds, news = before.body.annotations, after.body.annotations
        if _is_typed(before.body) and before.where.name == after.where.name and not _is_typed(after.body):
            yield _BARE, Step(after.where.site, "its function no longer has annotations")
        for name in sorted(after.names & news.keys()):
            is_signature = name in after.body.signature
            # A variable whose statement is rewritten may get its type from its new value.
            may_go = is_signature or before.text.partition("=")[2] == after.text.partition("=")[2]
            old = olds[name].type if name in olds else ""
            yield from self._loosened(name, old, news[name], may_start=not is_signature, may_go=may_go)

    def _outer_annotations(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        """The same for the functions, fields and globals that it names."""
        is_same = after.text == before.text
        for name in sorted(after.names - after.body.annotations.keys()):
            olds, news = self._declarations(name)
            for key in news if is_same else news.keys() & {name}:
                old = olds[key].type if key in olds else ""
                yield from self._loosened(
                    key, old, news[key], may_start=key == name and key not in olds, may_go=is_same
                )
        olds, news = self._declarations("__getattr__") if is_same else ({}, {})
        if news and not olds:
            yield "reached by getattr", Step(news["__getattr__"].site, "a new `__getattr__` makes every attribute pass")

    def _open_stubs(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        """A stub of a module or a name on the line, which newly lets everything pass."""
        nodes = before.body.statements.get(before.first, ())
        words = before.own.union(*(re.findall(r"\w+", before.file.source(each)) for each in nodes))
        for file in (each for each in self._change.files if each.path.endswith(".pyi") and after.text == before.text):
            lines, is_named = (file.new_text or "").split("\n"), not words.isdisjoint(re.findall(r"\w+", file.path))
            for number in sorted(file.added_lines):
                declared = re.match(r"\s*(\w+): (.*)", lines[number - 1])
                is_any = declared and declared[1] in words and self._is_any(declared[2])
                if is_any or (is_named and "def __getattr__" in lines[number - 1]):
                    yield _CAST, Step(Site(file.path, number), "a stub declares it as `Any`")

    def _loosened(
        self, name: str, old: str, new: Declared, *, may_start: bool, may_go: bool
    ) -> Iterator[tuple[str, Step]]:
        """With `may_start`, an `Any` in the place of nothing counts. With `may_go`, a dropped annotation does."""
        if self._is_any(new.type) and (not self._is_any(old) if old else may_start):
            yield _CAST, Step(new.site, f"`{name}` is now declared `{new.type}`")
        elif "[" in old and not self._has_any(old) and self._has_any(new.type):
            yield _CAST, Step(new.site, f"`{name}` goes from `{old}` to `{new.type}`")
        elif old and not new.type and not self._is_any(old) and may_go:
            yield _BARE, Step(new.site, f"`{name}` is no longer declared `{old}`")

    def _find_declarations(self, name: str) -> tuple[Annotations, Annotations]:
        """Each side's for a name in the changed files, with those of its parameters if it is a function or a class."""
        change, files = self._change, self._declaring.get(name, [])
        olds = change.base_program.files(each.old_path for each in files if each.old_path)
        news = change.head_program.files(each.path for each in files)
        return self._declared_in(olds, name), self._declared_in(news, name)

    @cached_property
    def _declaring(self) -> dict[str, list[FileChange]]:
        """The changed files that may declare each name, so that no other is parsed."""
        found: dict[str, list[FileChange]] = {}
        for file in (each for each in self._change.files if self._change.head_program.language(each.path)):
            # Matches `def name`, `class name`, and `name:` or `self.name =` at the start of a line.
            pairs = re.findall(r"(?m)(?:def|class) (\w+)|^ *(?:self\.)?(\w+) ?[:=]", file.new_text or "")
            for name in {"".join(pair) for pair in pairs}:
                found.setdefault(name, []).append(file)
        return found

    def _declared_in(self, files: list[SourceFile], name: str) -> Annotations:
        found: Annotations = {}
        for file in (each for each in files if not each.support.static_types):
            for where in (*file.mentioning(name), *file.named(f"{name}.{file.support.initializer}")):
                found |= self._body(where).offers(name)
        return found

    def _unchecked(self, before: Statement, after: Statement) -> Iterator[tuple[str, Step]]:
        """A decorator or a branch that newly keeps a type checker from the statement."""
        if (hiding := self._hiding_place(after)) and not self._hiding_place(before):
            yield "widened to a block", Step(after.file.site(hiding), "a type checker skips this code")

    def _hiding_place(self, statement: Statement) -> Node | None:
        file, where = statement.file, statement.where
        owners = [each.node for each in (where, *file.named(where.owner))]
        for decorator in (each for node in owners for each in node.decorators if last_name(each) == "no_type_check"):
            return decorator
        for branch in (*statement.body.branches, *self._body(file.module).branches):
            if test := re.fullmatch(r"(not )?(?:\w+\.)?TYPE_CHECKING", file.source(branch.test)):
                skipped = branch.then if test[1] else branch.orelse
                if any(file.line(each) <= statement.first <= file.last_line(each) for each in skipped):
                    return branch.test
        return None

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


def _is_typed(body: Body) -> bool:
    return any(each.type for each in body.signature.values())
