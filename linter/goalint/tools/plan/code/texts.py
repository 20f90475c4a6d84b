"""Finds text that a plan's code cuts or marks up as if it were plain ASCII.

title[:40] + "..."                      // Go cuts bytes, so this can split a character
console.print(f"[dim]{note.title}")     # a `[/x]` in the title is read as a tag
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.guards.expressions import last_name
from goalint.engine.facts.nodes import Const, Expr, Field, Name, Op, Param, walk
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, span, title

FREE_TEXT = frozenset({"title", "content", "comment", "body", "query", "user_input", "description", "subject"})
"""A value with one of these names is what someone typed."""


def mishandled_text(code: PlanCode) -> Iterator[Fault]:
    for where in code.functions:
        for node in walk(where.flow.node):
            match node:
                case Op("+", (Op("slice", (Param(type="string"), *_)), Const("..." | "…"))):
                    attack = f"{title(where)} cuts text at a byte offset, which can fall inside a non-ASCII character."
                    yield code.fault("split-character", where, node, attack, "Cut by runes, or by width on screen.")
        for node in walk(where.node):
            if isinstance(node, Op) and node.op == "concat":
                yield from _unescaped(code, where, node)


def _unescaped(code: PlanCode, where: Definition, text: Op) -> Iterator[Fault]:
    written = " ".join(str(part.value) for part in text.args if isinstance(part, Const))
    typed = [value for value in map(_formatted, text.args) if last_name(value) in FREE_TEXT]
    for row in libraries.MARKUPS if typed and "escape" not in where.words else ():
        if re.search(row.tag, written):
            attack = f"{title(where)} puts {span(where.file.source(typed[0]))} into {row.name} unescaped. {row.effect}"
            yield code.fault(row.kind, where, typed[0], attack, f"Pass it through `{row.escape}` first.")


def _formatted(part: Expr) -> Expr:
    value = part.args[0] if isinstance(part, Op) and part.op == "format" else part
    return value if isinstance(value, Name | Field) else Const(None, part.at)
