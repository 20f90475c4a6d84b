"""The form of a shell script: commands, their words, and the parts that words are made of."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.base.places import Site
from goalint.engine.facts.nominal import NamedTuple


class Extent(NamedTuple):
    """Where a node is in the parsed text. Both count characters from 1; `end_column` is the first after it."""

    line: int
    column: int
    end_line: int
    end_column: int

    def site(self, path: str) -> Site:
        return Site(path, *self)


class Text(NamedTuple):
    """Characters that stand for themselves, with quotes and escapes taken off. Unquoted ones may be a glob."""

    value: str
    quoted: bool = False


class Parameter(NamedTuple):
    """`$name` or `${…}`. The name may also be a number or one of `@ * # ? - $ !`."""

    name: str
    at: Extent
    quoted: bool = False
    operator: str = ""
    """As written: `:-`, `-`, `:=`, `:?`, `:+`, `#`, `%%`, `/`, `//`, `^^`, `,`, `@`, or `:` for a slice.
    `names` is `${!prefix@}`, and `keys` is `${!array[@]}`."""
    operands: tuple[Word, ...] = ()
    """What follows the operator. A replacement and a slice can have two."""
    index: Word | None = None  # type: ignore[assignment]
    indirect: bool = False
    """`${!name}`"""
    length: bool = False
    """`${#name}`"""


class Substitution(NamedTuple):
    """`$(…)` or backquotes."""

    body: Block
    at: Extent
    quoted: bool = False


class ProcessSubstitution(NamedTuple):
    """`<(…)` or `>(…)`."""

    direction: str
    body: Block
    at: Extent


class Arithmetic(NamedTuple):
    """`$((…))` as a part, and `((…))` as a command. Bare names and operators stay text."""

    expression: Word
    at: Extent


class Array(NamedTuple):
    """The `(a b [k]=c)` of an assignment."""

    items: tuple[Word, ...]
    at: Extent


Part = Text | Parameter | Substitution | ProcessSubstitution | Arithmetic | Array


class Word(NamedTuple):
    """A stretch of text between blanks, as the parts that it is written in."""

    parts: tuple[Part, ...]
    at: Extent

    @property
    def literal(self) -> str | None:
        """The word's text, when it has no expansion."""
        texts = [part.value for part in self.parts if isinstance(part, Text)]
        return "".join(texts) if len(texts) == len(self.parts) else None

    @property
    def bare(self) -> str | None:
        """The word's text, when it has no expansion and no quoting, as a keyword or an operator must."""
        return None if any(isinstance(part, Text) and part.quoted for part in self.parts) else self.literal

    @property
    def has_glob(self) -> bool:
        bare = "".join(part.value for part in self.parts if isinstance(part, Text) and not part.quoted)
        return "*" in bare or "?" in bare or "]" in bare.partition("[")[2]


class Assignment(NamedTuple):
    """`name=value`, `name+=value` or `name[index]=value`. An array is a value whose one part is an `Array`."""

    name: str
    value: Word
    at: Extent
    index: Word | None = None  # type: ignore[assignment]
    append: bool = False


class Redirect(NamedTuple):
    """For a here-document (`<<`, `<<-`) the target is its body, all quoted, with the body's own extent."""

    operator: str
    """One of `< > >> >| <> <& >& &> &>> << <<- <<<`."""
    target: Word
    at: Extent
    descriptor: str = ""
    """The `2` of `2>`, or the `{fd}` of `{fd}>`."""


class Simple(NamedTuple):
    """A command with its arguments. The `K=v` after `export` or `local` is a word: see `assignment_in`."""

    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]
    at: Extent

    @property
    def name(self) -> str | None:
        return self.words[0].literal if self.words else None


class Pipeline(NamedTuple):
    """Two commands or more."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]
    """The `|` or `|&` after each command but the last."""
    at: Extent


class AndOr(NamedTuple):
    """`a && b || c`, which runs from left to right."""

    commands: tuple[Command, ...]
    operators: tuple[str, ...]
    """The `&&` or `||` after each command but the last."""
    at: Extent


class Not(NamedTuple):
    command: Command
    at: Extent


class Background(NamedTuple):
    command: Command
    at: Extent


class Subshell(NamedTuple):
    body: Block
    at: Extent


class Group(NamedTuple):
    body: Block
    at: Extent


class Redirected(NamedTuple):
    """A compound command with redirects after it. A simple command holds its own."""

    command: Command
    redirects: tuple[Redirect, ...]
    at: Extent


class Function(NamedTuple):
    name: str
    body: Command
    at: Extent


class Branch(NamedTuple):
    condition: Block
    body: Block


class If(NamedTuple):
    branches: tuple[Branch, ...]
    """The `if` and each `elif`."""
    otherwise: Block
    at: Extent


class Arm(NamedTuple):
    patterns: tuple[Word, ...]
    body: Block
    terminator: str = ";;"
    """`;;`, `;&` or `;;&`."""


class Case(NamedTuple):
    subject: Word
    arms: tuple[Arm, ...]
    at: Extent


class While(NamedTuple):
    condition: Block
    body: Block
    at: Extent
    until: bool = False


class For(NamedTuple):
    """`for` or `select`. With no `in`, `items` is None and the loop visits the arguments."""

    variable: str
    items: tuple[Word, ...] | None
    body: Block
    at: Extent


class CountedFor(NamedTuple):
    """`for ((start; condition; step))`. The header holds all three."""

    header: Word
    body: Block
    at: Extent


class Test(NamedTuple):
    """One question in `[[ … ]]`, such as `-f a` or `a == b`. A lone word has the operator `-n`."""

    operator: str
    operands: tuple[Word, ...]


class Logic(NamedTuple):
    """`!`, `&&` or `||` in `[[ … ]]`."""

    operator: str
    operands: tuple[Test | Logic, ...]


class Conditional(NamedTuple):
    """`[[ … ]]`. `[` and `test` are simple commands: see `condition_in`."""

    expression: Test | Logic
    at: Extent


class Unparsed(NamedTuple):
    """A stretch that is not valid shell. Nothing can be proved across it."""

    reason: str
    at: Extent
    fragments: Block = ()
    """The commands that could be made out in it, with no word on whether or when they run."""


Command = (
    Simple
    | Pipeline
    | AndOr
    | Not
    | Background
    | Subshell
    | Group
    | Redirected
    | Function
    | If
    | Case
    | While
    | For
    | CountedFor
    | Conditional
    | Arithmetic
    | Unparsed
)
Block = tuple[Command, ...]


class Comment(NamedTuple):
    text: str
    """With its `#`."""
    at: Extent


class Script(NamedTuple):
    body: Block
    comments: tuple[Comment, ...]
    unparsed: tuple[Unparsed, ...]
    """Every `Unparsed` in `body`, at any depth."""
    text: str

    def source(self, at: Extent) -> str:
        lines = self.text.split("\n", at.end_line)[at.line - 1 : at.end_line]
        if not lines:
            return ""
        lines[-1] = lines[-1][: at.end_column - 1]
        return "\n".join(lines)[at.column - 1 :]


def walk(node: object) -> Iterator[object]:
    """`node` and every command, word and part in it, parents first. It also takes a block."""
    pending = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple) and not isinstance(item, Extent):
            if type(item) is not tuple:
                yield item
            pending.extend(reversed(item))


def split_at(word: Word, separator: str) -> tuple[Word, Word] | None:
    """The word before and after the first unquoted `separator`."""
    for place, part in enumerate(word.parts):
        if isinstance(part, Text) and not part.quoted and separator in part.value:
            left, _, right = part.value.partition(separator)
            before = (*word.parts[:place], *([Text(left)] if left else ()))
            after = (*([Text(right)] if right else ()), *word.parts[place + 1 :])
            return Word(before, word.at), Word(after, word.at)
    return None


def assignment_in(word: Word) -> Assignment | None:
    """The assignment that `word` spells. An array item `[k]=v` gives one with an empty name."""
    first = word.parts[0] if word.parts else None
    if not isinstance(first, Text) or first.quoted:
        return None
    name, bracket, _ = first.value.partition("[")
    if bracket and (not name or _is_name(name)):
        rest = Word((Text(first.value[len(name) + 1 :]), *word.parts[1:]), word.at)
        for closer in ("]=", "]+="):
            if halves := split_at(rest, closer):
                return Assignment(name, halves[1], word.at, halves[0], closer == "]+=")
        return None
    name, equals, _ = first.value.partition("=")
    if equals and _is_name(name.removesuffix("+")) and (halves := split_at(word, "=")):
        return Assignment(name.removesuffix("+"), halves[1], word.at, append=name.endswith("+"))
    return None


def _is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()
