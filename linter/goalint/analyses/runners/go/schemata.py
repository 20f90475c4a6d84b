"""Builds many mutants into one binary: each is a twin of its function, and a variable picks the one that runs."""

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
"""A test has reached a mutant. A hot one has been reached so often that it stops saying so."""

_TWIN_ERROR = re.compile(r"goalint_twin_(\d+)\.go:\d+")
_FRAME_BOUND = re.compile(r"\brecover\(|\bruntime\.Callers?\(")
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
	if goalintLog == nil || goalintatomic.LoadInt32(&goalintHits[number]) >= 300 {{
		return
	}}
	line := "\\x01goalint " + goalintstrconv.Itoa(number)
	if goalintatomic.AddInt32(&goalintHits[number], 1) >= 300 {{
		line += " hot"
	}}
	goalintLog.WriteString(line + "\\n")
}}
"""


class FunctionUnderTest(NamedTuple):
    """A changed function, as far as twins of it need to know."""

    path: str
    package: str
    source: bytes
    """Its whole file."""
    node: Function
    name_end: int
    body: int

    @staticmethod
    def of(function: Definition) -> FunctionUnderTest:
        file, node = function.file, function.node
        assert isinstance(node, Function)
        receiver = [each for each in node.params if each.kind == "receiver"]
        after = end_of(receiver[0].at) if receiver else start_of(node.at) + len("func")
        name_end = file.data.index(node.name.encode(), after) + len(node.name.encode())
        return FunctionUnderTest(
            file.path, file.package, file.data, node, name_end, body_start(file.data, start_of(node.at)) or 0
        )

    def holds(self, mutant: Mutant) -> bool:
        return mutant.path == self.path and start_of(self.node.at) <= mutant.edit.start < end_of(self.node.at)

    @property
    def can_have_twins(self) -> bool:
        """A twin runs one frame deeper, and cannot be handed type arguments that its parameters do not show."""
        text = self.source[self.name_end : end_of(self.node.at)].decode()
        return not text.startswith("[") and not _FRAME_BOUND.search(text)


def schema(
    subjects: Sequence[FunctionUnderTest], mutants: Sequence[Mutant], twins: Collection[int]
) -> dict[str, bytes]:
    """The files of a build that reports which mutants are reached, and that holds those in `twins`."""
    files = {}
    for path, subject in {subject.path: subject for subject in subjects}.items():
        insertions, appended = [], b""
        for each in (each for each in subjects if each.path == path):
            own = [mutant for mutant in mutants if each.holds(mutant)]
            if chosen := [mutant for mutant in own if mutant.number in twins]:
                insertions.append((each.body + 1, _dispatch(each, chosen)))
                appended += b"".join(_twin(each, mutant) for mutant in chosen)
            insertions += [(mutant.edit.statement, f"goalintHit({mutant.number}); ") for mutant in own]
        source = subject.source
        for offset, text in sorted(insertions, key=lambda insertion: insertion[0])[::-1]:
            source = source[:offset] + text.encode() + source[offset:]
        files[path] = source + appended
        switch = _SWITCH.format(package=subject.package, count=max((each.number for each in mutants), default=0) + 1)
        files[os.path.join(os.path.dirname(path), "goalint_switch.go")] = switch.encode()
    return files


def broken_twins(output: str) -> set[int]:
    return {int(number) for number in _TWIN_ERROR.findall(output)}


def _twin(subject: FunctionUnderTest, mutant: Mutant) -> bytes:
    source, edit, at = subject.source, mutant.edit, subject.node.at
    head = source[start_of(at) : subject.name_end - len(subject.node.name.encode())]
    rest = source[subject.name_end : edit.start] + edit.replacement.encode() + source[edit.end : end_of(at)]
    return b"\n//line goalint_twin_%d.go:1\n%bgoalintTwin%d%b\n" % (mutant.number, head, mutant.number, rest)


def _dispatch(subject: FunctionUnderTest, mutants: Sequence[Mutant]) -> str:
    """All on one line, so that the lines of the function stay where they were."""
    params = subject.node.params
    receiver = "".join(f"({each})." for each in _passed([each for each in params if each.kind == "receiver"]))
    arguments = ", ".join(_passed([each for each in params if each.kind != "receiver"]))
    form = 'case "{0}": return {1}; ' if subject.node.results else 'case "{0}": {1}; return; '
    cases = (form.format(each.number, f"{receiver}goalintTwin{each.number}({arguments})") for each in mutants)
    return f"switch goalintMutant {{ {''.join(cases)}}}; "


def _passed(params: Sequence[Parameter]) -> Iterator[str]:
    for param in params:
        if param.name not in ("", "_"):
            yield f"{param.name}..." if param.kind == "rest" else param.name
        elif param.kind != "rest":
            yield f"*new({param.type})"
