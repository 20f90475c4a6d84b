"""Parses Makefiles: variables, rules, and recipes as the shell gets them.

    GO ?= go                # a Variable
    test: build             # a MakeRule
        -$(GO) test $$PKG   # a RecipeLine, whose `Makefile.script` is `go test $PKG`

Conditionals are not evaluated: both branches are read, and a variable that one of them sets has no known value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base import limits
from goalint.formats.model import UNKNOWN, Snippet, snippet_at

# Matches `export FLAGS += -race`.
_ASSIGNMENT = r"((?:(?:export|override|private)[ \t]+)*)([^\s:=#?+!]+)[ \t]*(:{1,3}=|[?+!]?=)[ \t]*(.*)"
_CONDITIONALS = ("ifeq", "ifneq", "ifdef", "ifndef")
_BUILT_IN = {"MAKE": "make", "CURDIR": ".", "RM": "rm -f", "CC": "cc", "CXX": "c++"}


class Variable(NamedTuple):
    name: str
    operator: str
    """`=`, `:=`, `?=`, `+=` or `!=`; empty for a lone `export NAME`."""
    value: str
    line: int
    exported: bool = False
    conditional: bool = False
    """It is set inside an `ifeq` or the like, or only for some targets."""


class RecipeLine(NamedTuple):
    text: str
    """As written, with its continuation lines and without its leading `@`, `-` and `+`."""
    line: int
    ignores_errors: bool


class MakeRule(NamedTuple):
    targets: tuple[str, ...]
    prerequisites: tuple[str, ...]
    line: int
    recipe: tuple[RecipeLine, ...]


class Reference(NamedTuple):
    """A use of a Make variable: `$(NAME)`, `${NAME}` or `ifdef NAME`."""

    name: str
    line: int


class Makefile(NamedTuple):
    variables: tuple[Variable, ...]
    rules: tuple[MakeRule, ...]
    references: tuple[Reference, ...]
    includes: tuple[str, ...]
    bound: tuple[str, ...]
    """The variables that a `foreach` or an `eval` sets."""

    @property
    def one_shell(self) -> bool:
        """Whether a recipe's lines share one shell, instead of having one each."""
        return any(".ONESHELL" in rule.targets for rule in self.rules)

    @property
    def own_names(self) -> set[str]:
        """The variables whose value cannot come from the environment, unless their own definition asks for it."""
        names = {variable.name for variable in self.variables if variable.operator not in ("", "?=", "+=")}
        return names.union(self.bound) - {
            variable.name
            for variable in self.variables
            if f"$({variable.name})" in variable.value and variable.operator != "+=" and not variable.exported
        }

    @property
    def included_paths(self) -> list[str]:
        """`includes` with known variables filled in, and with the globs that `$(wildcard …)` is given."""
        written = " ".join(self.includes)
        return _Expander(self, for_paths=True).expand(written, ()).split()

    def value(self, name: str) -> str | None:
        """A variable's text when nothing overrides it. None if it is not set here, or depends on a condition."""
        value = _BUILT_IN.get(name)
        for variable in self.variables:
            if variable.name != name or not variable.operator:
                continue
            if variable.conditional:
                value = None
            elif variable.operator == "+=":
                value = f"{UNKNOWN if value is None else value} {variable.value}"
            elif variable.operator == "!=":
                value = f"$(shell {variable.value})"
            elif variable.operator != "?=" or value is None:
                value = variable.value
        return value

    def script(self, command: RecipeLine) -> Snippet:
        """The command for `parse_shell`. Known variables are filled in, and what is unknown becomes `UNKNOWN`."""
        return snippet_at(_Expander(self).expand(command.text, ()), command.line)


class _Expander:
    """Replaces references by their values. `within` holds the variables being expanded, so that a cycle ends."""

    def __init__(self, makefile: Makefile, for_paths: bool = False) -> None:
        self._makefile = makefile
        self._for_paths = for_paths
        self._expansions_left = limits.MAKE_EXPANSIONS

    def expand(self, text: str, within: tuple[str, ...]) -> str:
        pieces = []
        position = 0
        while (start := text.find("$", position)) >= 0:
            end = _reference_end(text, start)
            written = text[start:end]
            value = "$" if written == "$$" else self._reference(written[2:-1], within)
            # The lines of what follows must stay where they were.
            pieces += [text[position:start], value, "\\\n" * (written.count("\n") - value.count("\n"))]
            position = end
        return "".join([*pieces, text[position:]])

    def _reference(self, inside: str, within: tuple[str, ...]) -> str:
        self._expansions_left -= 1
        if inside in within:
            return UNKNOWN
        if self._expansions_left < 0 or len(within) > limits.NESTING // 4:
            return self._unfollowed(self._makefile.value(inside) or inside)
        if inside.startswith("shell ") and not self._for_paths:
            return f"$({self.expand(inside.removeprefix('shell '), (*within, inside))} )"
        if self._for_paths and inside.startswith(("wildcard ", "sort ", "abspath ", "realpath ")):
            return self.expand(inside.partition(" ")[2], (*within, inside))
        value = self._makefile.value(inside)
        if value is None or len(value) > limits.STRING_LENGTH:
            return self._unfollowed(value or "")
        return self.expand(re.sub(r"\\\n\s*", " ", value).replace("\n", "; "), (*within, inside))

    def _unfollowed(self, text: str) -> str:
        """What stands for a text past a bound. One with expansions may read any key, as an indirect expansion does."""
        return UNKNOWN.replace("{", "{!") if "$" in text and not self._for_paths else UNKNOWN


def _reference_end(text: str, start: int) -> int:
    """Where the `$X`, `$(…)` or `${…}` that begins at `start` ends."""
    brackets = {"(": "[()]", "{": "[{}]"}.get(text[start + 1 : start + 2])
    if brackets is None:
        return start + 2
    level = 0
    for bracket in re.compile(brackets).finditer(text, start):
        level += 1 if bracket.group() in "({" else -1
        if not level:
            return bracket.end()
    return len(text)


def parse_makefile(text: str) -> Makefile:
    reader = _Reader(text)
    rules = tuple(rule._replace(recipe=tuple(recipe)) for rule, recipe in reader.rules)
    bound = tuple(re.findall(r"\$\((?:foreach|eval) +(\w+) *[,:=]", text))
    return Makefile(tuple(reader.variables), rules, tuple(reader.references), tuple(reader.includes), bound)


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line together with those that a backslash joins to it, and the number of the first."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        parts.append(line)
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0:
            yield number - len(parts) + 1, "\n".join(parts)
            parts = []


class _Reader:
    """Goes once through the lines. One that starts with a tab belongs to the recipe of the rule before it."""

    def __init__(self, text: str) -> None:
        self.variables: list[Variable] = []
        self.rules: list[tuple[MakeRule, list[RecipeLine]]] = []
        self.references: list[Reference] = []
        self.includes: list[str] = []
        self._recipe: list[RecipeLine] | None = None
        self._prefix = "\t"
        self._if_depth = 0
        self._lines = logical_lines(text)
        for number, line in self._lines:
            if line.startswith(self._prefix) and self._recipe is not None:
                self._command(line[1:], number)
                self._note_references("" if line[1:].lstrip("@ \t").startswith("#") else line, number)
            elif line := re.split(r"(?<!\\)#", line, maxsplit=1)[0].strip():
                self._note_references(line, number)
                self._statement(line, number)

    def _note_references(self, text: str, number: int) -> None:
        for offset, line in enumerate(text.split("\n")):
            # Matches `$(NAME)`, `${NAME:.c=.o}` and `$(origin NAME)`. `$$` is matched only to be passed over.
            names = re.findall(r"\$\$|\$[({](?:(?:origin|value|flavor) +)?([A-Za-z_]\w*)[:)}]", line)
            names += re.findall(r"^(?:else +)?ifn?def +(\w+)", line)
            self.references += [Reference(name, number + offset) for name in names if name]

    def _command(self, text: str, number: int) -> None:
        command = text.lstrip("@-+ \t")
        if command and not command.startswith("#") and self._recipe is not None:
            self._recipe.append(RecipeLine(command, number, "-" in text[: -len(command)]))

    def _statement(self, line: str, number: int) -> None:
        first, *rest = line.replace("\\\n", " ").split() or [""]
        if first.partition("(")[0] in (*_CONDITIONALS, "else", "endif"):
            self._if_depth += (first.partition("(")[0] in _CONDITIONALS) - (first == "endif")
            return
        self._recipe = None
        if self._assignment(line, number, self._if_depth > 0):
            return
        if first == "define" and rest:
            self._definition(rest[0], number)
        elif first in ("include", "-include", "sinclude"):
            self.includes += rest
        elif first == "export":
            self.variables += [Variable(name, "", "", number, exported=True) for name in rest]
        else:
            self._rule(line, number)

    def _assignment(self, line: str, number: int, conditional: bool) -> bool:
        found = re.fullmatch(_ASSIGNMENT, line, re.DOTALL)
        if found:
            modifiers, name, operator, value = found.groups()
            self.variables.append(Variable(name, operator, value, number, "export" in modifiers, conditional))
            if name == ".RECIPEPREFIX":
                self._prefix = value[:1] or "\t"
        return found is not None

    def _definition(self, name: str, number: int) -> None:
        body = []
        for inner_number, line in self._lines:
            if line.strip() == "endef":
                break
            self._note_references(line, inner_number)
            body.append(line.lstrip("@ \t"))
        value = "\n".join(filter(None, body))
        self.variables.append(Variable(name, "=", value, number, conditional=self._if_depth > 0))

    def _rule(self, line: str, number: int) -> None:
        # The colon of `$(SOURCES:.c=.o)` does not end the targets.
        colon = re.sub(r"\$[({][^()${}]*[)}]", lambda found: "_" * len(found.group()), line).find(":")
        rest = line[colon:].lstrip(": \t")
        if colon < 0 or self._assignment(rest, number, conditional=True):
            return
        prerequisites, _, command = rest.partition(";")
        self._recipe = []
        self.rules.append((MakeRule(_names(line[:colon]), _names(prerequisites), number, ()), self._recipe))
        self._command(command, number + prerequisites.count("\n"))


def _names(text: str) -> tuple[str, ...]:
    return tuple(name for name in text.split() if name not in ("\\", "|"))
