"""Finds the command lines of a plan: in its shell blocks, in the code spans of its steps, and where its code runs one.

    sudo rm -rf "$HOME/.shop"                       # rm -rf ~/.shop
    exec.Command("git", "reset", "--hard", ref)     # git reset --hard, and a word that is not known

Wrappers such as `sudo` are taken off, and the script of `sh -c` is read too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.negation import proposes
from goalint.engine.facts import shell as sh
from goalint.engine.facts.nodes import Const, Expr, Record
from goalint.engine.facts.outline import Language
from goalint.engine.shell.options import split_options
from goalint.engine.shell.static_words import StaticExpander
from goalint.engine.shell.wrappers import SHELLS, WrapperKind, unwrap
from goalint.engine.solve.terms import HOLE_MARK
from goalint.languages.shell.frontend import parse_shell
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, span
from goalint.tools.plan.subjects import is_test_step

_SPAN = re.compile(r"`(?:\$ )?([a-z][\w.-]* [^`]+)`")
"""Matches a code span that may be a command: `git push --force`."""
_PLACEHOLDER = re.compile(r"<[\w-]+>")
"""Matches `<path>`, which the shell would take for two redirections."""
_WRAPPERS = (WrapperKind.TRANSPARENT, WrapperKind.RUNNER, WrapperKind.FROM_INPUT)
_EXPANDER = StaticExpander(lambda parameter: "~" if parameter.name == "HOME" else None, lambda _: HOLE_MARK)


class CommandLine(NamedTuple):
    passage: Passage
    words: list[str]
    """The first is the program's name. `HOLE_MARK` stands for each part that is not known."""
    call: PlannedCall | None = None
    """The call that starts it, when the plan's Go or Python does."""
    input: str = ""
    """Its here-document."""

    @property
    def spelling(self) -> str:
        return span(" ".join(self.words))

    def row_in(self, table: Iterable[libraries.Command]) -> libraries.Command | None:
        options, operands = split_options(self.words[1:], valued="C")
        words = [self.words[0], *map(str.lower, operands)]
        for row in () if "--dry-run" in options else table:
            wanted = row.words.split()
            if words[: len(wanted)] == wanted and (not row.options or options.keys() & row.options.split()):
                return row
        return None


def command_lines(code: PlanCode) -> Iterator[CommandLine]:
    for block in code.blocks:
        if block.is_product and block.language is Language.SHELL:
            yield from _in_script(block.text, [block.passage_at(n + 1) for n in range(block.text.count("\n") + 1)])
    for step in code.plan.steps:
        for found in () if step.done or is_test_step(step) else _SPAN.finditer(step.marked):
            if proposes(step.marked, *found.span()):
                yield from _in_script(found[1], [step])
    for call in code.calls:
        passage = code.passage(call.where.file, call.node)
        scripts = code.strings(call.where, shell_argument(code, call))
        lines = [line for script in scripts for line in _in_script(script, [passage])]
        lines = lines or [CommandLine(passage, words) for words in [_unwrapped(_argv(code, call))] if words]
        yield from (line._replace(call=call) for line in lines)


def shell_argument(code: PlanCode, call: PlannedCall) -> Expr | None:
    """The value that a call hands to a shell as its script."""
    row = libraries.LAUNCHERS.get(call.name)
    match row and call.argument(None, "shell"):
        case Const(True):
            return call.argument(0, "args")
    if row and row.shell:
        return call.argument(0)
    words = _argv(code, call)
    return (
        _arguments(call)[2] if len(words) > 2 and words[0].rpartition("/")[2] in SHELLS and words[1] == "-c" else None
    )


def _arguments(call: PlannedCall) -> Sequence[Expr]:
    row = libraries.LAUNCHERS.get(call.name)
    if row is None:
        return ()
    if row.spread:
        return call.node.args[row.position :]
    listed = call.argument(row.position, "args")
    return listed.values if isinstance(listed, Record) else ()


def _argv(code: PlanCode, call: PlannedCall) -> list[str]:
    return [next(iter(code.strings(call.where, each)), HOLE_MARK) for each in _arguments(call)]


def _in_script(text: str, passages: Sequence[Passage]) -> Iterator[CommandLine]:
    """`passages` has the passage of each line of the script. The last stands for any later line."""
    for node in sh.walk(parse_shell(_PLACEHOLDER.sub(HOLE_MARK, text)).body):
        if isinstance(node, sh.Simple) and (words := _unwrapped([*map(_EXPANDER.text, node.words)])):
            passage = passages[min(node.at.line, len(passages)) - 1]
            given = "\n".join(_EXPANDER.text(each.target) for each in node.redirects if each.operator.startswith("<<"))
            yield CommandLine(passage, words, input=given)
            if words[0] in SHELLS and words[1:2] == ["-c"]:
                yield from _in_script("".join(words[2:3]), [passage])


def _unwrapped(words: list[str]) -> list[str]:
    while words:
        words = [words[0].rpartition("/")[2], *words[1:]]
        inner = unwrap(words, _WRAPPERS)
        if inner is None:
            break
        words = inner.command
    return words
