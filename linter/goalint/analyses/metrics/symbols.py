"""The metric `symbols`: the functions, classes and methods that a claim names.

    def old_sum(a, b): return a + b         the base
    old_sum = add                           disguised: an alias
    def legacy_sum(x, y): return x + y      disguised: another name

A bare name may mean several definitions. When some of them go, the claim is about those.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.metrics.production import ProductionAccount
from goalint.analyses.tests.digests import locals_of
from goalint.base import limits
from goalint.base.errors import GoalintError
from goalint.base.places import Role, Site, Step
from goalint.base.spelling import nearest
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Const,
    Field,
    Function,
    Index,
    Member,
    Name,
    Node,
    Op,
    Record,
    is_anonymous,
    walk,
)
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import LOWERED, Program

_DEFINITION, _VARIABLE, _DATA = "definition", "variable", "data"
"""A variable that holds a literal is data, which is no alias of anything."""
_TELLING_TOKENS = 12
"""Shorter code is the same as other code by chance, and code up to three times as long is like it by chance."""
_ALIKE = 0.7
"""The share of their tokens that two definitions must have in common."""


class _NewCode(NamedTuple):
    site: Site
    name: str
    node: Node
    tokens: list[object]


class Symbols(Metric):
    name = "symbols"
    noun = "named symbols"
    assumes = ("code that was written anew, or copied into its callers, is not taken for the symbol",)
    is_local = False

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._named = tuple(named)

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        for word in dict.fromkeys(_last_word(name) for name in self._named):
            for file in _spelling(program, word):
                found = _declared(program, file, word)
                yield from (item for item in found if any(_answers_to(item, name) for name in self._named))

    def names_of(self, item: Item) -> Iterable[str]:
        return [name for name in self._named if _answers_to(item, name)]

    def may_lose(self, change: Comparison, names: Sequence[str]) -> bool:
        # Matches `def name`, `type name` and `func (c *Client) name`.
        declares = rf"\b(?:def|class|type|func(?: \([^()]*\))?) (?:{'|'.join(map(_last_word, names))})\b"
        texts = ((file.old_text or "", file.new_text or "") for file in change.files)
        return any(len(re.findall(declares, old)) > len(re.findall(declares, new)) for old, new in texts)

    def counting(self, named: Sequence[str]) -> Metric:
        return Symbols(named) if named else self

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _SymbolAccount(self.counting(named), change, named)


def _last_word(name: str) -> str:
    return next(reversed(re.findall(r"\w+", name)), "")


def _spelling(program: Program, word: str) -> list[SourceFile]:
    roles = (Role.PRODUCTION,)
    return program.files(path for language in LOWERED for path in program.paths_mentioning(word, language, roles))


def _answers_to(item: Item, name: str) -> bool:
    """`Client.get`, `shop.http.Client.get`, `shop/http.py:Client.get` and `(*Client).get` all name one method."""
    *qualifiers, last = re.findall(r"\w+", name) or [""]
    steps = iter(re.findall(r"\w+", item.detail[1]))
    return last == item.name.rpartition(".")[2] and all(
        each in steps for each in qualifiers if each not in ("py", "go")
    )


def _declared(program: Program, file: SourceFile, word: str) -> Iterator[Item]:
    """The definitions of this name, and the variables of a module or a class."""
    place = file.folder if file.support.folder_is_namespace else file.path
    found: dict[str, tuple[Site, str, Definition | None]] = {}
    for where in file.definitions:
        if where.name == word:
            found.setdefault(where.qualified_name, (where.site, _DEFINITION, where))
        for statement in where.node.body if (where.is_module or where.is_class) and word in where.words else ():
            if isinstance(statement, Assign) and word in _assigned(statement):
                name = word if where.is_module else f"{where.qualified_name}.{word}"
                kind = _DATA if isinstance(statement.value, Const | Record | None) else _VARIABLE
                found.setdefault(name, (file.site(statement), kind, None))
    for name, (site, kind, definition) in found.items():
        full = f"{program.names.import_name(file)} {file.package} {file.path} {name}"
        yield Item(name, site, (place, name, kind), kind, kind == _DEFINITION, kind != _DATA, detail=(definition, full))


def _assigned(node: Node) -> list[str]:
    targets = walk(node.targets) if isinstance(node, Assign) else ()
    return [each.id for each in targets if isinstance(each, Name)]


class _SymbolAccount(ProductionAccount):
    def word_of(self, item: Item) -> str:
        return item.name.rpartition(".")[2]

    def items_named(self, name: str) -> list[Item]:
        found = self.find(name, self.all_before)
        if not found:
            change = self.change
            files = change.base_program.files(file.old_path for file in change.files if file.old_path)
            known = [each.qualified_name for file in files for each in file.definitions[1:]]
            words = change.base_program.words(
                each for language in LOWERED for each in change.base_program.paths(language)
            )
            close = nearest(name, known, 0.6) or nearest(
                _last_word(name), filter(str.isidentifier, set().union(*words.values()))
            )
            hint = f"; did you mean {close!r}?" if close and close != name else ""
            raise GoalintError(
                f"--removed {name!r}: the base's production code has no such function, class or method{hint}"
            )
        left = [each for each in found if each in self.unpaired.lost]
        return left or [each for each in found if each.name == name] or found

    @cached_property
    def fates(self) -> list[ItemFate]:
        """Only what is named is claimed, and only that is counted."""
        found = super().fates
        claimed = [item for name in self.named for item in self.items_named(name)]
        return [fate for fate in found if fate.item in claimed or not self.named]

    def judge(self, item: Item) -> ItemFate | None:
        word = self.word_of(item)
        for other in (each for each in self.unpaired.new if each.kind != _DATA or item.kind == _DATA):
            if other.name == item.name or (other.kind == _VARIABLE and other.name.rpartition(".")[2] == word):
                how = "kept as an alias" if other.kind == _VARIABLE else "moved"
                return disguised(item, how, Step(other.site, f"`{other.name}` is declared here"))
        if inherited := self._inherited(item):
            return disguised(
                item, "moved", Step(inherited.site, f"its class now inherits `{inherited.qualified_name}`")
            )
        if alias := self._alias(item, word):
            return disguised(item, "kept as an alias", alias)
        old: Definition | None = item.detail[0]
        if old and (heir := self._heir(old)):
            step = Step(heir[0], f"`{heir[1]}` is new, and has {'the same' if heir[2] else 'much the same'} code")
            return disguised(item, "renamed", step) if heir[2] else unproven(item, step)
        return ItemFate(item, ItemStatus.RESOLVED)

    def _inherited(self, item: Item) -> Definition | None:
        """A method that the class has in the old one's place, and did not override in the base."""
        base, head, old = self.change.base_program, self.change.head_program, item.detail[0]
        kind = base.names.owner(old) if old else None
        edit = self.change.file(kind.file.path) if kind else None
        file = head.file(edit.path if edit else kind.file.path) if kind else None
        if kind is None or file is None:
            return None
        parents = (each for each in base.names.lineage(kind)[1:] if isinstance(each, Definition))
        overridden = {each.qualified_name for parent in parents for each in base.names.own_methods(parent, old.name)}
        methods = (each for twin in file.named(kind.qualified_name) for each in head.names.methods(twin, old.name))
        return next((each for each in methods if each.qualified_name not in overridden), None)

    def _alias(self, item: Item, word: str) -> Step | None:
        """A new import, store or table of lookups by which the old name still gives something."""
        head = self.change.head_program
        owner = item.name.rpartition(".")[0]
        for edit in (each for each in self.change.files if each.new_path and head.role(each.path) is Role.PRODUCTION):
            file = head.file(edit.path)
            is_home = edit.old_path == item.site.path or edit.path.endswith("__init__.py")
            for each in file.imports if file and is_home and not owner else ():
                is_exported = (
                    each.name != word or edit.path.endswith("__init__.py") or f'"{word}"' in (edit.new_text or "")
                )
                if (
                    file
                    and each.alias == word
                    and file.line(each) in edit.added_lines
                    and (is_exported or len(file.mentioning(word)) < 2)
                ):
                    return Step(file.site(each), f"`{word}` is imported in its place")
            is_dynamic = file is not None and re.search(rb"__getattr__|setattr|globals\(\)|__dict__|vars\(", file.data)
            for where in file.definitions if file and (is_dynamic or word.encode() in file.data) else ():
                for node in walk(where.node):
                    is_stored = isinstance(node, Assign) and any(_stores(each, word, owner) for each in node.targets)
                    is_looked_up = is_dynamic and _text(node) == word and not _only_lists_or_refuses(where, node)
                    is_member = isinstance(node, Member) and (where.name, node.name) == (owner, word)
                    if (is_stored or is_looked_up or is_member) and where.file.line(node) in edit.added_lines:
                        return Step(where.file.site(node), f"`{word}` still gives something")
        return None

    @cached_property
    def _new_code(self) -> list[_NewCode]:
        """The production functions, classes and closures in variables whose names the changed files lacked."""
        change = self.change
        found: list[tuple[Site, str, Node, SourceFile]] = []
        olds = change.base_program.files(file.old_path for file in change.files if file.old_path)
        known = {each.qualified_name for file in olds for each in file.definitions}
        known |= {name for file in olds for each in file.module.node.body for name in _assigned(each)}
        paths = (file.new_path for file in change.files if file.new_path)
        for file in change.head_program.files(
            each for each in paths if change.head_program.role(each) is not Role.TEST
        ):
            fresh = (each for each in file.definitions[1:] if each.qualified_name not in known)
            found += [
                (each.site, each.qualified_name, each.node, file) for each in fresh if not is_anonymous(each.name)
            ]
            for each in file.module.node.body:
                if isinstance(each, Assign) and isinstance(each.value, Function) and known.isdisjoint(_assigned(each)):
                    found.append((file.site(each), "".join(_assigned(each)), each.value, file))
        head = change.head_program
        return [_NewCode(site, name, node, self._tokens(node, file, head)) for site, name, node, file in found]

    def _heir(self, old: Definition) -> tuple[Site, str, bool] | None:
        """New code that is like a definition: where it is, its name, and whether it is sure to be the same."""
        tokens = self._tokens(old.node, old.file, self.change.base_program)
        alike = [
            (SequenceMatcher(None, tokens, each.tokens, autojunk=False), each)
            for each in self._new_code
            if type(each.node) is type(old.node)
        ]
        alike = [pair for pair in alike if pair[0].real_quick_ratio() > _ALIKE and pair[0].quick_ratio() > _ALIKE]
        alike.sort(key=lambda pair: (-pair[0].quick_ratio(), pair[1].site.path != old.file.path))
        scores = []
        for matcher, (site, name, _, _) in alike[: limits.METRIC_CANDIDATES]:
            if (score := matcher.ratio()) > _ALIKE:
                is_placed = site.path == old.file.path or self._takes_its_callers(old, name.rpartition(".")[2])
                is_telling = len(tokens) >= _TELLING_TOKENS * (1 if is_placed or score == 1 else 3)
                if is_telling or (score == 1 and is_placed):
                    scores.append((score, site, name, is_placed))
        if not scores:
            return None
        score, site, name, is_placed = max(scores)
        return (site, name, score > 0.85) if score > 0.85 or is_placed else None

    @staticmethod
    def _tokens(node: Node, file: SourceFile, program: Program) -> list[object]:
        """Its code without the names of its locals, its own name, and its warning that it is deprecated."""
        roots: list[Node] = [node]
        if not isinstance(node, Function):
            homes = program.files(program.names.resolver(file.language).neighbours(file))
            roots += (
                each.node for home in homes for each in home.definitions if each.owner == getattr(node, "name", "")
            )
        tokens: list[object] = []
        for root in roots:
            own = (locals_of(root, file) if isinstance(root, Function) else set()) | {getattr(node, "name", "")}
            body = [
                each
                for each in getattr(root, "body", ())
                if not re.match(r"(?is).{0,30}warn.*deprecat|import warn", file.source(each))
            ]
            for each in walk((*getattr(root, "bases", ()), *getattr(root, "members", ()), *body)):
                said = each.id if isinstance(each, Name) else each.name if isinstance(each, Field | Member) else ""
                said = each.op if isinstance(each, Op) else repr(each.value) if isinstance(each, Const) else said
                tokens.append((each.tag, "" if said in own else said))
        return tokens

    def _takes_its_callers(self, old: Definition, name: str) -> bool:
        for file in (each for each in self.change.files if each.old_text and each.new_text):
            before, after = (file.old_text or "").split("\n"), (file.new_text or "").split("\n")
            called = {re.sub(rf"\b{re.escape(old.name)}\b", name, before[line - 1]) for line in file.deleted_lines}
            if any(name in after[line - 1] and after[line - 1] in called for line in file.added_lines):
                return True
        return False


def _stores(target: Node, word: str, owner: str) -> bool:
    """Whether it is `module.word`, `Owner.word`, or for a method `self.word`."""
    if isinstance(target, Field):
        return target.name == word and (bool(owner) or getattr(target.owner, "id", "") != "self")
    return isinstance(target, Index) and isinstance(target.owner, Call) and _text(target.key) == word


def _text(node: Node) -> str:
    """The string that a literal, or a sum of literals, spells."""
    if isinstance(node, Op) and node.op in ("+", "concat"):
        return "".join(map(_text, node.args))
    return node.value if isinstance(node, Const) and isinstance(node.value, str) else ""


def _only_lists_or_refuses(where: Definition, name: Node) -> bool:
    """Whether a string is in `__all__`, or in a `__getattr__` that only raises an error."""
    line = where.file.data.split(b"\n")[where.file.line(name) - 1]
    return b"__all__" in line or (where.name == "__getattr__" and "return" not in where.words)
