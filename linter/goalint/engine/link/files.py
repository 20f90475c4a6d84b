"""A lowered file at a path, and its definitions.

A `Blob` holds what follows from a file's content alone, so the base and the head share it. The classes here add the
path, and turn a node's `at` into lines and text. A definition is unpacked, and its flow built, when first asked for.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.places import Site
from goalint.engine.facts.nodes import OFFSET_BITS, Class, Function, Node, end_of, start_of
from goalint.engine.facts.outline import MODULE, Language, pack, unpack
from goalint.engine.language import support_for
from goalint.engine.link.nesting import Nesting
from goalint.engine.link.words import MARKS, places_of, words_in
from goalint.engine.link.workspace import Blob, source_bytes
from goalint.repo.snapshot.trees import Snapshot

if TYPE_CHECKING:
    from goalint.engine.flow.name_uses import NameUses
    from goalint.engine.flow.values.results import Flow

_SEARCHES_BEFORE_AN_INDEX = 200


class Comment(NamedTuple):
    """`text` includes the comment's own marks."""

    site: Site
    text: str


class Definition:
    """A function, a method, a class or Go type, or a file's top-level code."""

    def __init__(self, file: SourceFile, number: int) -> None:
        self.file = file
        self._number = number
        packed = file.blob.outline.definitions[number]
        self.name = packed.name
        self.owner = packed.owner
        """The class (dotted when nested) or Go type of a method or nested class; otherwise empty."""
        self.is_class = packed.is_class
        self.at = packed.at
        self.opened = False
        """Whether its node or its flow was asked for."""
        self.qualified_name = f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def is_module(self) -> bool:
        return self.name == MODULE

    @property
    def lines(self) -> range:
        return range(self.file.line(self.at), self.file.last_line(self.at) + 1)

    @property
    def home(self) -> str | None:
        """The only folder from which it can be named, if there is one."""
        return self.file.folder if self.file.support.is_private(self.name) else None

    @property
    def node(self) -> Function | Class:
        """The definition as written."""
        self.opened = True
        return self._node()

    def _node(self) -> Function | Class:
        file, blob = self.file, self.file.blob
        if self._number not in blob.nodes:
            packed = blob.outline.definitions[self._number]
            blob.nodes[self._number] = (
                unpack(packed) if packed.text else file.support.lower_function(file.data, self.at)
            )
        return blob.nodes[self._number]

    @property
    def packed(self) -> str:
        """Its node as text. Asking for this does not open it."""
        blob = self.file.blob
        if self._number not in blob.packed:
            blob.packed[self._number] = blob.outline.definitions[self._number].text or pack(self._node()).text
        return blob.packed[self._number]

    @property
    def flow(self) -> Flow:
        """The definition with its locals replaced by their values."""
        blob, self.opened = self.file.blob, True
        if self._number not in blob.flows:
            from goalint.engine.flow.values.functions import flow_of

            blob.flows[self._number] = flow_of(self.node, self.file.language)
        return blob.flows[self._number]

    @property
    def named(self) -> NameUses:
        """The names and fields in its flow."""
        flow, known = self.flow, self.file.blob.named
        if self._number not in known:
            from goalint.engine.flow.name_uses import NameUses

            known[self._number] = NameUses(flow)
        return known[self._number]

    @cached_property
    def own_source(self) -> bytes:
        """Its text without the definitions inside it."""
        source, start, pieces = self.file.data, start_of(self.at), []
        for inner in self.file.nesting.inner.get(self._number, ()) if self.is_module or self.is_class else ():
            pieces.append(source[start : start_of(inner)])
            start = end_of(inner)
        return b"\n".join([*pieces, source[start : end_of(self.at)]])

    @cached_property
    def words(self) -> set[str]:
        known = self.file.blob.words
        if self._number not in known:
            known[self._number] = words_in(self.own_source, self.file.language)
        return known[self._number]

    @property
    def site(self) -> Site:
        """Where its name stands."""
        source = self.file.data
        named = re.compile(self.file.support.declaration_keyword + rb"(" + re.escape(self.name.encode()) + rb")(?!\w)")
        found = named.search(source, start_of(self.at), end_of(self.at))
        return self.file.site(found.start(1) << OFFSET_BITS | found.end(1)) if found else self.file.site(self.at)

    def __repr__(self) -> str:
        return f"<{self.file.path}:{self.qualified_name}>"


class SourceFile:
    """A file of any language but the shell."""

    def __init__(self, snapshot: Snapshot, path: str, language: Language, blob: Blob, searched: set[str]) -> None:
        # `searched` is the program's record of searches, on which a cached answer depends.
        self._snapshot, self._searched = snapshot, searched
        self._searches = 0
        self._sites: dict[int, Site] = {}
        self.path = path
        self.folder = path.rpartition("/")[0]
        self.language = language
        self.support = support_for(language)
        self.blob = blob
        self.package = blob.outline.package
        self.imports = blob.outline.imports
        self.error_line = blob.outline.error_line
        """The line of its first syntax error, or 0. Prove nothing about a file that has one."""

    @cached_property
    def definitions(self) -> list[Definition]:
        """The module, then each function, method and class."""
        return [Definition(self, number) for number in range(len(self.blob.outline.definitions))]

    @property
    def module(self) -> Definition:
        return self.definitions[0]

    def named(self, qualified_name: str) -> list[Definition]:
        return self._by_name.get(qualified_name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            found.setdefault(definition.qualified_name, []).append(definition)
        return found

    def mentioning(self, word: str) -> list[Definition]:
        """The definitions whose own text has `word`."""
        self._searched.add(f"{word}@{self.folder}")
        return self.spelling(word)

    def spelling(self, word: str) -> list[Definition]:
        """`mentioning`, for a caller that records by itself what it searched for."""
        self._searches += 1
        if self._searches > _SEARCHES_BEFORE_AN_INDEX or self._respells_words:
            return self._by_word.get(word, [])
        # Cutting a definition into words costs far more than looking for one in the text.
        bare = word.lstrip(MARKS)
        numbers = {number for at in places_of(bare, self.data) for number in self.nesting.owners_at(at)}
        found = [self.definitions[number] for number in sorted(numbers)]
        return found if bare == word else [each for each in found if word in each.words]

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self.blob.outline.definitions)

    @cached_property
    def _respells_words(self) -> bool:
        """Whether a word may stand in the text in another form than the one that it is indexed by."""
        return self.support.normalised(self.data) != self.data

    @cached_property
    def _by_word(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            for word in definition.words:
                found.setdefault(word, []).append(definition)
        return found

    def definition_at(self, line: int) -> Definition:
        """The innermost definition around a line."""
        return self._by_line.get(line, self.module)

    @cached_property
    def _by_line(self) -> dict[int, Definition]:
        # Of two that start together, the first stands.
        outermost_first = sorted(self.definitions[:0:-1], key=lambda each: start_of(each.at))
        return {n: each for each in outermost_first for n in each.lines}

    @cached_property
    def data(self) -> bytes:
        """The text that the offsets in its nodes count in."""
        if self.blob.data is None:
            self.blob.data = source_bytes(self._snapshot.read(self.path))
        return self.blob.data

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.data.split(b"\n")), initial=0))

    def line(self, node: Node | int) -> int:
        return bisect_right(self._line_starts, start_of(node if isinstance(node, int) else node.at))

    def last_line(self, node: Node | int) -> int:
        at = node if isinstance(node, int) else node.at
        return bisect_right(self._line_starts, max(start_of(at), min(end_of(at), len(self.data)) - 1))

    def site(self, node: Node | int) -> Site:
        at = node if isinstance(node, int) else node.at
        if at not in self._sites:
            line, last = self.line(at), self.last_line(at)
            self._sites[at] = Site(
                self.path, line, self._column(line, start_of(at)), last, self._column(last, end_of(at))
            )
        return self._sites[at]

    def _column(self, line: int, offset: int) -> int:
        return len(self.data[self._line_starts[line - 1] : offset].decode(errors="replace")) + 1

    def source(self, node: Node | int) -> str:
        """A node's text."""
        at = node if isinstance(node, int) else node.at
        return self.data[start_of(at) : end_of(at)].decode(errors="replace")

    @cached_property
    def comments(self) -> list[Comment]:
        return [Comment(self.site(at), self.source(at)) for at in self.support.comments(self.data)]

    def __repr__(self) -> str:
        return f"<{self.path}>"
