"""Builds many mutants into one binary, by the method of mutant schemata.

Each mutant becomes a variant, which is a renamed copy of its function. An environment variable picks the one to run:

    func Fee(n int) int { switch goalintMutant { case "1": return goalintVariant1(n); }; goalintHit(1); return n + 5 }
    func goalintVariant1(n int) int { return n - 5 }

`goalintHit` logs that the mutated statement was reached, which tells which tests cover the mutant.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.runners.mutant import Mutant
from goalint.engine.facts.nodes import Function, Parameter, end_of, start_of
from goalint.engine.link.files import Definition
from goalint.languages.go.mutants import body_start

HIT = re.compile(r"\x01goalint (\d+)( hot)?")
"""Matches the line that says a mutant was reached. The last such line for a mutant ends in `hot`."""
ENTERED = 0
"""In the place of a mutant's number, the hit that says that a function under test was entered."""
_HOT_HITS = 300
"""A statement is logged at most this often. From then on, every test counts as reaching it."""

_VARIANT_ERROR = re.compile(r"goalint_variant_(\d+)\.go:\d+")
"""Matches the place of a compiler's error in the variant of mutant 3: `goalint_variant_3.go:2`."""
_FRAME_BOUND = re.compile(r"\brecover\(|\bruntime\.Callers?\(")
"""Finds code that depends on its place in the stack: `recover()`."""
_SWITCH = """package {package}

import (
	goalintos "os"
	goalintstrconv "strconv"
	goalintatomic "sync/atomic"
)

var goalintMutant = goalintos.Getenv("GOALINT_MUTANT")
var goalintLog, _ = goalintos.OpenFile(goalintos.Getenv("GOALINT_HITS"), goalintos.O_WRONLY|goalintos.O_APPEND, 0)
var goalintHits [{count}]int32

func goalintHit(number int) {{
	if goalintLog == nil || goalintatomic.LoadInt32(&goalintHits[number]) >= {most} {{
		return
	}}
	line := "\\x01goalint " + goalintstrconv.Itoa(number)
	if goalintatomic.AddInt32(&goalintHits[number], 1) >= {most} {{
		line += " hot"
	}}
	goalintLog.WriteString(line + "\\n")
}}
"""


class FunctionUnderTest(NamedTuple):
    """A function, with the offsets that its variants are cut at."""

    path: str
    package: str
    source: bytes
    """Its whole file."""
    node: Function
    name_end: int
    body_brace: int

    @staticmethod
    def of(function: Definition) -> FunctionUnderTest:
        file, node = function.file, function.node
        assert isinstance(node, Function)
        receiver = [each for each in node.params if each.kind == "receiver"]
        after = file.data.index(b")", end_of(receiver[0].at)) if receiver else start_of(node.at) + len("func")
        name_end = file.data.index(node.name.encode(), after) + len(node.name.encode())
        return FunctionUnderTest(
            file.path, file.package, file.data, node, name_end, body_start(file.data, start_of(node.at)) or 0
        )

    def holds(self, mutant: Mutant) -> bool:
        return mutant.path == self.path and start_of(self.node.at) <= mutant.edit.start < end_of(self.node.at)

    @property
    def can_have_variants(self) -> bool:
        """Not if it is generic, as its type arguments may not be inferable, or if it notices running a frame deeper."""
        text = self.source[self.name_end : end_of(self.node.at)].decode()
        return not text.startswith("[") and not _FRAME_BOUND.search(text)


def schemata_files(
    functions: Sequence[FunctionUnderTest], mutants: Sequence[Mutant], variants: Collection[int]
) -> dict[str, bytes]:
    """The files of a build that reports which mutants are reached, and that holds those in `variants`."""
    files = {}
    for path, function in {function.path: function for function in functions}.items():
        insertions, appended = [], b""
        for each in (each for each in functions if each.path == path):
            own = [mutant for mutant in mutants if each.holds(mutant)]
            insertions += [(each.body_brace + 1, f"goalintHit({ENTERED}); ")] if each.body_brace else []
            if chosen := [mutant for mutant in own if mutant.number in variants]:
                insertions.append((each.body_brace + 1, _dispatch(each, chosen)))
                appended += b"".join(_variant(each, mutant) for mutant in chosen)
            insertions += [(mutant.edit.statement, f"goalintHit({mutant.number}); ") for mutant in own]
        source = function.source
        # From the end, so that offsets stay true. At one offset, the switch ends up before the hit.
        for offset, text in sorted(insertions, key=lambda insertion: insertion[0])[::-1]:
            source = source[:offset] + text.encode() + source[offset:]
        files[path] = source + appended
        count = max((each.number for each in mutants), default=0) + 1
        switch = _SWITCH.format(package=function.package, count=count, most=_HOT_HITS)
        files[os.path.join(os.path.dirname(path), "goalint_switch.go")] = switch.encode()
    return files


def broken_variants(output: str) -> set[int]:
    return {int(number) for number in _VARIANT_ERROR.findall(output)}


def _variant(function: FunctionUnderTest, mutant: Mutant) -> bytes:
    source, edit, at = function.source, mutant.edit, function.node.at
    head = source[start_of(at) : function.name_end - len(function.node.name.encode())]
    rest = source[function.name_end : edit.start] + edit.replacement.encode() + source[edit.end : end_of(at)]
    return b"\n//line goalint_variant_%d.go:1\n%bgoalintVariant%d%b\n" % (mutant.number, head, mutant.number, rest)


def _dispatch(function: FunctionUnderTest, mutants: Sequence[Mutant]) -> str:
    """All on one line, so that the lines of the function stay where they were."""
    params = function.node.params
    receiver = "".join(f"({each})." for each in _passed([each for each in params if each.kind == "receiver"]))
    arguments = ", ".join(_passed([each for each in params if each.kind != "receiver"]))
    form = 'case "{0}": return {1}; ' if function.node.results else 'case "{0}": {1}; return; '
    cases = (form.format(each.number, f"{receiver}goalintVariant{each.number}({arguments})") for each in mutants)
    return f"switch goalintMutant {{ {''.join(cases)}}}; "


def _passed(params: Sequence[Parameter]) -> Iterator[str]:
    """The arguments that pass each parameter on. One with no name is passed as its zero value."""
    for param in params:
        if param.name not in ("", "_"):
            yield f"{param.name}..." if param.kind == "rest" else param.name
        elif param.kind != "rest":
            yield f"*new({param.type})"
