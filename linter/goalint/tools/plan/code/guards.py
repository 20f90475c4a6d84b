"""Finds the guards in a plan's code that do not hold: denylists, and checks that allow when they fail.

Those on a path or a URL, and those that fail open, come from the analysis behind C101 and C102. The third kind grants
every command, tool or variable that a list does not name:

    def may_run(command):
        return command not in BLOCKED_COMMANDS     # and the function has no list of what is allowed
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.guards.denylists import Denylists
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.failures import fail_opens
from goalint.analyses.guards.naming import words_of
from goalint.analyses.guards.suspects import Suspects
from goalint.engine.facts.nodes import Call, Clause, Expr, Index, Loop, Node, Op, walk
from goalint.engine.link.files import Definition
from goalint.engine.shell.options import split_options
from goalint.tools.plan.code.commands import CommandLine
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, subject, title
from goalint.tools.plan.model import Severity

_DENIES = re.compile(r"(?i)deny|denied|block(?:ed|_?list)|black_?list|forbidden|dangerous|disallow|banned")
"""Matches the start of `BLOCKED_COMMANDS`."""
_ALLOWS = re.compile(r"(?i)(?<!dis)allow(?:ed_?|_?list)\w|allow_?list|white_?list")
"""Matches `allowed_commands`."""
_GRANTED = re.compile(r"(?:command|cmd|tool|env|var|sql|keyword|import|module|builtin|permission|syscall|extension)s?")
"""Matches a word for what a guard lets through: `commands`."""
_ONLY_LABELS = frozenset({"risk", "warn", "warning", "highlight", "classify", "label"})
_LIST_IT = "List what is allowed, and refuse the rest."


def weak_guards(code: PlanCode, commands: Sequence[CommandLine]) -> Iterator[Fault]:
    for found in Denylists(code.program, Suspects(code.program)).within(code.definitions):
        attack = (
            f"{title(found.guard)} lets an outside {found.target} through if it lacks `{found.needle}`. Another "
            "spelling of the same place gets past that (C101)."
        )
        remedy = f"Resolve the {found.target} first, and then allow only what lies in a listed place."
        passage = code.passage_on(found.test.path, found.test.line)
        yield Fault("denylist", passage, subject(found.guard), attack, remedy, Severity.HIGH)
    for failure in fail_opens(code.program, code.definitions, set()):
        attack = (
            f"{title(failure.guard)} allows when `{failure.text}` fails, so whoever can make it fail is let in (C102)."
        )
        passage = code.passage_on(failure.site.path, failure.site.line)
        remedy = "Refuse when the check cannot be completed."
        yield Fault("fail-open", passage, subject(failure.guard), attack, remedy, Severity.HIGH)
    for where in code.definitions:
        yield from _all_but_a_list(code, where)
    for command in commands:
        options = [name for name in split_options(command.words[1:])[0] if name.startswith("--")]
        if any(map(_DENIES.match, (name[2:] for name in options if "tool" in name.lower()))) and not any(
            name.lower().startswith(("--allow", "--tools")) for name in options
        ):
            attack = (
                f"{command.spelling} grants every tool that it does not name, including those that are added later."
            )
            yield Fault("denylist", command.passage, command.spelling, attack, _LIST_IT)


def _all_but_a_list(code: PlanCode, where: Definition) -> Iterator[Fault]:
    searched = [(node, last_name(each)) for node in walk(where.node) for each in _searched_by(node)]
    if any(_ALLOWS.search(name) for _, name in searched) or _ONLY_LABELS.intersection(words_of(where.name)):
        return
    for node, name in searched:
        if _DENIES.search(name) and any(map(_GRANTED.fullmatch, words_of(f"{name}_{where.qualified_name}"))):
            attack = (
                f"{title(where)} lets through whatever `{name}` does not name. Another spelling, a wrapper, or "
                "anything that its author did not think of is granted."
            )
            yield code.fault("denylist", where, node, attack, _LIST_IT)


def _searched_by(node: Node) -> Sequence[Expr]:
    """The collections that a node looks through."""
    match node:
        case Op("in" | "not in", (_, collection)) | Op("range", (collection,)) | Index(collection):
            return [collection]
        case Loop(source=collection) | Clause(source=collection) if collection:
            return [collection]
        case Call(args=(collection, _)) if last_name(node) in ("Contains", "contains"):
            return [collection]
    return ()
