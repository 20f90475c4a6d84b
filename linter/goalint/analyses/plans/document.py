"""Reads a Markdown or plain-text plan into sentences and lines of code, each with its place and purpose.

    ## Non-goals                 a heading, which gives the purpose NON_GOAL to what is under it
    - Retries. Caching.          two passages of one item

markdown-it finds the blocks. A heading, a label such as `**Goal:**` and a list entry each open a scope, and a passage
takes its purpose from the innermost, unless its own words say otherwise. `purposes.py` tells a purpose from words.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token

from goalint.analyses.plans.purposes import Purpose, purpose_of_sentence, purpose_of_title, within
from goalint.base import limits
from goalint.base.errors import GoalintError

_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
"""Matches a control character that is no white space or escape, and the mark for a byte that could not be decoded."""
_BINARY_SHARE = 0.02
_WRAPPED_WIDTH = 55
"""A line that is shorter was probably ended on purpose, and not wrapped."""

_COMMENT = re.compile(r"(?s)^[ \t]*<!--.*?(?:-->|\Z)", re.MULTILINE)
"""Matches `<!-- a note -->`."""
_FRONT_MATTER = re.compile(r"(?s)\A---\n(.*?\n)---\n")
"""Matches YAML between two `---` lines at the top."""
_MARKER = re.compile(r"(?:\[(?P<tick>[ xX])\]|[\u2022\u25e6]|\(?[a-z\d]{1,2}\)|\d{1,3}\.)\s+")
"""Matches the marker of `[x] Done` and of `a) First`."""
_LABEL = re.compile(r"[*_]{0,2}(?P<name>[A-Za-z][\w '&/()-]{0,40}?)(?:[*_]{0,2}:[*_]{0,2}|\*\*)(?:\s+|$)")
"""Matches `**Goal:**`."""
_BOUNDARY = re.compile(r"`[^`]*`|(?P<end>(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!\d\.)\s+(?=[A-Z`*\"(]))")
"""Its group `end` is the space between two sentences. A code span is matched only to be skipped."""
_OPEN_ENDED = re.compile(r"(?i)(?:,|\b(?:the|an?|of|to|in|and|or|with|for|from|by|on|that))$")
"""Matches the end of a line that must go on: `write it to the`."""
_MARKUP = re.compile(r"\*\*|(?<![\w*/.`])\*(?=\w)|(?<=\w)\*(?![\w*/.`])|~~.*?~~|\]\([^)\s]*\)|\[(?=[^][]*\]\()")
"""Matches the marks of `**bold**` and `[text](target)`, and all of `~~struck out~~`."""


@dataclass(frozen=True)
class Passage:
    """A sentence, a table row, a heading or a line of code."""

    path: str
    line: int
    text: str
    """As written, on one line."""
    section: str
    purpose: Purpose
    item: int
    """The same for all passages of one paragraph, list entry or block of code."""
    lead: str = ""
    """The words that introduce it: its label, or the list entry above it."""
    language: str | None = None
    """Set, if only to "", for a line of code."""
    done: bool = False
    """It is ticked off, by `[x]` or by a check mark in its heading."""
    heading: bool = False

    @cached_property
    def marked(self) -> str:
        """The text without emphasis and link targets, but with its backticks."""
        return self.text if self.is_code else _MARKUP.sub("", self.text).replace("\u2019", "'")

    @cached_property
    def words(self) -> str:
        return self.marked.replace("`", "")

    @property
    def is_code(self) -> bool:
        return self.language is not None

    @property
    def is_planned(self) -> bool:
        """It says what will be built or is relied on, and not what is feared, rejected or checked."""
        return self.purpose in (Purpose.STEP, Purpose.GOAL, Purpose.ASSUMPTION)


@dataclass(frozen=True, eq=False)
class Plan:
    path: str
    text: str
    passages: tuple[Passage, ...]
    requirements: tuple[Passage, ...] = ()

    @cached_property
    def prose(self) -> tuple[Passage, ...]:
        return tuple(passage for passage in self.passages if not passage.is_code)

    @cached_property
    def steps(self) -> tuple[Passage, ...]:
        """The prose that says what will be built."""
        return tuple(passage for passage in self.prose if passage.purpose in (Purpose.STEP, Purpose.GOAL))

    def item_text(self, passage: Passage) -> str:
        """The whole paragraph, list entry or block of code around `passage`."""
        return self._items.get(passage.item, passage.words)

    @cached_property
    def _items(self) -> dict[int, str]:
        items: dict[int, list[str]] = {}
        for passage in self.passages:
            items.setdefault(passage.item, []).append(passage.words)
        return {item: "\n".join(texts)[: 8 * limits.PLAN_SENTENCE_CHARACTERS] for item, texts in items.items()}


def parse_plan(path: str, text: str) -> Plan:
    """The plan in `text`. Raises `GoalintError` when there is nothing to review."""
    passages = parse_passages(path, checked_text(path, text))
    if not any(letter.isalpha() for passage in passages for letter in passage.text):
        raise GoalintError(f"{path}: the plan is empty; there is nothing to review")
    return Plan(path, text, passages)


def checked_text(path: str, text: str) -> str:
    """`text`, unless it is too long or binary. Then it raises `GoalintError`."""
    if len(text) > limits.PLAN_CHARACTERS:
        raise GoalintError(f"{path}: it is longer than the limit of {limits.PLAN_CHARACTERS:,} characters; split it")
    if len(_NOT_TEXT.findall(text)) > len(text) * _BINARY_SHARE or text.startswith("%PDF-"):
        raise GoalintError(f"{path}: it is binary, not Markdown or plain text")
    return text


def parse_passages(path: str, text: str) -> tuple[Passage, ...]:
    """The passages of a document, in order."""
    source = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    source = _FRONT_MATTER.sub(r"\n\1\n", source).replace("\r", " ").replace("\xa0", " ")
    # In plain text an indent marks a sub-step more often than code.
    parser = MarkdownIt("commonmark", {"maxNesting": limits.PLAN_NESTING, "html": False}).enable("table")
    return tuple(_Reader(path).read(parser.disable(["code", "inline", "reference"]).parse(source)))


@dataclass
class _Scope:
    """A heading, label or list entry, which sets the purpose of what follows it."""

    title: str
    purpose: Purpose
    depth: int = 0
    done: bool = False


@dataclass
class _Reader:
    path: str
    headings: list[_Scope] = field(default_factory=list)
    label: _Scope | None = None
    label_lasts: bool = False
    """The label stands on a line of its own like a heading, so it holds until the next one."""
    entries: list[_Scope | None] = field(default_factory=list)
    """The open list entries, the outermost first. Each is None until its first line is read."""
    item: int = 0

    def read(self, tokens: Sequence[Token]) -> Iterator[Passage]:
        row: list[str] = []
        for before, token in zip([tokens[-1], *tokens] if tokens else (), tokens, strict=False):
            line = token.map[0] + 1 if token.map else 0
            if token.type == "list_item_open":
                self.entries.append(None)
            elif token.type == "list_item_close":
                self.entries.pop()
            elif token.type == "fence":
                yield from self._code(token, line)
            elif before.type == "heading_open":
                yield from self._heading(token.content, int(before.tag[1]), line)
            elif before.type == "paragraph_open":
                yield from self._paragraph(token.content, line)
            elif before.type == "td_open":
                row.append(token.content)
                row_line = line
            elif token.type == "tr_close" and row:
                self.item += 1
                yield self._passage(" | ".join(row)[: limits.PLAN_SENTENCE_CHARACTERS], row_line, self._scope())
                row = []

    def _scope(self) -> _Scope:
        scopes = (*reversed(self.entries), self.label, *reversed(self.headings))
        return next((scope for scope in scopes if scope), _Scope("", Purpose.STEP))

    def _passage(self, text: str, line: int, scope: _Scope) -> Passage:
        titled = self.label if self.label_lasts and len(self.headings) < 2 else None
        section = (titled or (self.headings[-1] if self.headings else _Scope("", Purpose.STEP))).title
        return Passage(self.path, line, text, section, scope.purpose, self.item, scope.title, done=scope.done)

    def _heading(self, text: str, depth: int, line: int) -> Iterator[Passage]:
        title = _MARKUP.sub("", " ".join(text.split()))[:200]
        self.headings = [heading for heading in self.headings if heading.depth < depth]
        self.label, self.label_lasts = None, False
        own = purpose_of_title(title)
        if depth == 1 and not self.item and len(title.split()) > 2:
            own = None  # The document's title, such as "Future of billing", says nothing of its sections.
        outer = self.headings[-1].purpose if self.headings else Purpose.STEP
        self.headings.append(_Scope(title, within(outer, own), depth, done="\u2705" in title))
        self.item += 1
        if title:
            yield replace(self._passage(title, line, self.headings[-1]), heading=True)

    def _code(self, token: Token, line: int) -> Iterator[Passage]:
        self.item += 1
        language = (token.info.split() or [""])[0].lower()
        for number, text in enumerate(token.content.split("\n"), line + 1):
            if text.strip():
                passage = self._passage(text.rstrip()[: limits.PLAN_SENTENCE_CHARACTERS], number, self._scope())
                yield replace(passage, language=language)

    def _paragraph(self, content: str, line: int) -> Iterator[Passage]:
        if not self.entries and not self.label_lasts:
            self.label = None
        for offset, lines in _logical_lines(content.split("\n")):
            self.item += 1
            marker = _MARKER.match(lines[0])
            lines[0] = lines[0][marker.end() if marker else 0 :]
            scope = self._open_scope(" ".join(lines), ticked=bool(marker and (marker["tick"] or " ") != " "))
            for down, sentence in _sentences("\n".join(lines)):
                passage = self._passage(sentence, line + offset + down, scope)
                own = purpose_of_sentence(passage.words)
                yield replace(passage, purpose=within(passage.purpose, own), heading=_is_title(sentence))

    def _open_scope(self, text: str, ticked: bool) -> _Scope:
        """The scope of a logical line. The line in turn introduces what is nested in it, or listed after it."""
        label = _LABEL.match(text)
        titled = _is_title(text)
        own = purpose_of_title(text if titled else label["name"] if label else "")
        if titled and (own or text.isupper()) and self.entries and self.entries[-1]:
            self.entries[:] = [None] * len(self.entries)  # In plain text, a title can follow a list with no gap.
            is_top_level = True
        else:
            is_top_level = not self.entries
        if is_top_level and (titled or own):
            self.label, self.label_lasts = None, False
        outer = self._scope()
        scope = _Scope(outer.title, within(outer.purpose, own), done=ticked or outer.done)
        inner_scope = replace(scope, title=_MARKUP.sub("", text).strip(":_ ")[:200])
        if not is_top_level:
            self.entries[-1] = self.entries[-1] or inner_scope
        elif titled or (text.rstrip("*").endswith(":") and not self.label_lasts):
            self.label, self.label_lasts = inner_scope, titled and (bool(own) or not self.headings)
        return scope


def _is_title(text: str) -> bool:
    """Whether a line is a heading in all but markup: `Non-goals:`, `**Files**` or `STEPS`."""
    label = _LABEL.fullmatch(text)
    if label:
        return len(label["name"].split()) <= 4
    bare = text.replace("-", "").replace(" ", "").isalpha() and len(text.split()) <= 3
    return bare and (text.isupper() or (text[0].isupper() and purpose_of_title(text) is not None))


def _logical_lines(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Groups a paragraph's lines, with each group's offset: wrapped ones stay together, listed ones do not."""
    start = 0
    rows = [" ".join(line.split()) for line in lines]
    for number in range(1, len(rows)):
        previous, line = rows[number - 1], rows[number]
        short = len(previous) < _WRAPPED_WIDTH and not _OPEN_ENDED.search(previous)
        labelled = line[:1] in "*ABCDEFGHIJKLMNOPQRSTUVWXYZ" and _LABEL.match(line)
        listed = _MARKER.match(line) or line.startswith(("- ", "$ "))
        if listed or labelled or _is_title(previous) or (short and (line[:1].isupper() or len(previous) < 30)):
            yield start, rows[start:number]
            start = number
    yield start, rows[start:]


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence, with how many lines down it starts."""
    start = down = 0
    ends = [found.span() for found in _BOUNDARY.finditer(text) if found["end"]]
    for end, following in [*ends, (len(text), len(text))]:
        for piece in range(start, end, limits.PLAN_SENTENCE_CHARACTERS):
            part = text[piece : min(end, piece + limits.PLAN_SENTENCE_CHARACTERS)]
            if part.strip():
                yield down, " ".join(part.split())
            down += part.count("\n")
        down += text.count("\n", end, following)
        start = following
