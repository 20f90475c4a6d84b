"""How the builtins take their arguments, for any kind of value.

    syntax = BuiltinSyntax(text=str, value=str)
    syntax.read("read", ["-rp", "Name: ", "first", "last"]).variables    # ["first", "last"]
    syntax.set(["-eo", "pipefail", "--", "a"])    # switches errexit and pipefail on, and makes `a` the one argument

An analysis asks here what a command line means, and then does that to its own kind of state.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from goalint.engine.facts import shell as sh
from goalint.engine.shell.escapes import unescape
from goalint.engine.shell.options import leading_options

V = TypeVar("V")
"""What an analysis knows of one string."""

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
_OPTION_NAMES = {"a": "allexport", "e": "errexit", "u": "nounset", "E": "errtrace"}


class EchoArguments(NamedTuple, Generic[V]):
    operands: Sequence[V]
    letters: str

    def output(self, line: str) -> str:
        """What is printed, given the operands with spaces between them."""
        line = unescape(line, leading_zero=True) if "e" in self.letters else line
        return line if "n" in self.letters else line + "\n"


class PrintfArguments(NamedTuple, Generic[V]):
    form: V
    values: Sequence[V]
    variable: V | None
    """Where `-v` sends the output."""


class ReadArguments(NamedTuple, Generic[V]):
    variables: Sequence[V]
    is_array: bool
    """The one variable gets a list."""
    letters: str


class SetArguments(NamedTuple, Generic[V]):
    switches: list[tuple[str, bool]]
    """Each option by its long name, or else by its letter, and whether it is turned on."""
    operands: Sequence[V] | None
    """None when the positional parameters stay as they are."""


class TrapArguments(NamedTuple, Generic[V]):
    action: V | None
    """None takes the trap away."""
    signals: list[str]


@dataclass(frozen=True)
class BuiltinSyntax(Generic[V]):
    """Each method takes the arguments after the builtin's name."""

    text: Callable[[V], str]
    """A value's text. It may be empty for one that is not known."""
    value: Callable[[str], V]
    """The value of a constant."""

    def options(self, arguments: Sequence[V], valued: str = "") -> tuple[dict[str, V], Sequence[V]]:
        """The leading options with their values, and the operands. The letters in `valued` take a value."""
        texts = [self.text(argument) for argument in arguments]
        options, start = leading_options(texts, valued)
        values = {name: arguments[at] if texts[at] == text else self.value(text) for name, text, at in options}
        return values, arguments[start:]

    def echo(self, arguments: Sequence[V]) -> EchoArguments[V]:
        """Any word but `-n`, `-e`, `-E` and their clusters is printed, even `--`."""
        letters = ""
        while arguments and re.fullmatch(r"-[neE]+", text := self.text(arguments[0])):
            letters, arguments = letters + text, arguments[1:]
        return EchoArguments(arguments, letters)

    def printf(self, arguments: Sequence[V]) -> PrintfArguments[V] | None:
        """None for a usage error. A format such as `- %s` is taken as it is meant."""
        has_options = arguments and re.match(r"-[A-Za-z-]", self.text(arguments[0]))
        options, operands = self.options(arguments, valued="v") if has_options else ({}, arguments)
        if not operands or options.keys() - {"v"}:
            return None
        return PrintfArguments(operands[0], operands[1:], options.get("v"))

    def read(self, name: str, arguments: Sequence[V]) -> ReadArguments[V]:
        """`read`, `mapfile` or `readarray`."""
        options, operands = self.options(arguments, valued="adinNptu" if name == "read" else "dnOsuCc")
        if name != "read":
            return ReadArguments(operands[:1] or [self.value("MAPFILE")], is_array=True, letters="".join(options))
        variables = [options["a"]] if "a" in options else operands or [self.value("REPLY")]
        return ReadArguments(variables, "a" in options, "".join(options))

    def set(self, arguments: Sequence[V]) -> SetArguments[V]:
        """A new shell takes its options in the same way. `-` turns one on, and `+` off."""
        texts = [self.text(argument) for argument in reversed(arguments)]
        switches = []
        while texts and texts[-1].startswith(("-", "+")) and texts[-1] not in ("-", "--"):
            flag = texts.pop()
            for letter in "" if flag.startswith("--") else flag[1:]:
                name = texts.pop() if letter in "oO" and texts else _OPTION_NAMES.get(letter, letter)
                switches.append((name, flag[0] == "-"))
        if texts in ([], ["-"]):
            return SetArguments(switches, None)
        return SetArguments(switches, arguments[len(arguments) - len(texts) + (texts[-1] in ("-", "--")) :])

    def trap(self, arguments: Sequence[V]) -> TrapArguments[V]:
        options, operands = self.options(arguments)
        if options:
            return TrapArguments(None, [])  # `-l` and `-p` only list.
        action, signals = (operands[0], operands[1:]) if len(operands) > 1 else (self.value("-"), operands)
        names = ["EXIT" if name == "0" else name.upper() for name in map(self.text, signals)]
        return TrapArguments(None if self.text(action) == "-" else action, names)

    def cd(self, arguments: Sequence[V]) -> V | None:
        """Where `cd`, `pushd` or `popd` goes, or None if that is the home folder or an earlier one."""
        _, operands = self.options(arguments)
        return operands[0] if operands and self.text(operands[0]) != "-" else None


class Declaration(NamedTuple):
    """`export`, `local` or one of their kin. Their operands are assignments, so these are not expanded as arguments."""

    command: str
    letters: frozenset[str]
    """The options that follow a `-`."""
    removed: frozenset[str]
    """The attributes that a `+` takes away."""
    operands: list[sh.Word]

    @property
    def exports(self) -> bool:
        return self.command == "export" or "x" in self.letters

    @property
    def makes_locals(self) -> bool:
        """Whether, in a function, its variables end with the call."""
        return self.command in ("local", "declare", "typeset") and "g" not in self.letters

    @property
    def assignments(self) -> list[sh.Assignment]:
        return [assignment for word in self.operands if (assignment := sh.assignment_in(word))]


def declaration_in(command: sh.Simple) -> Declaration | None:
    name = command.name
    if name not in DECLARATIONS:
        return None
    letters = {"-": "", "+": ""}
    operands = []
    for word in command.words[1:]:
        if (text := word.literal or "")[:1] in letters:
            letters[text[0]] += text[1:]
        else:
            operands.append(word)
    return Declaration(name, frozenset(letters["-"]), frozenset(letters["+"]), operands)
