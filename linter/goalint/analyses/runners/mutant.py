"""A mutant: one small edit to one function, which a runner puts in place while tests run."""

from __future__ import annotations

import contextlib
import difflib
import io
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.runners.copies import Copy
from goalint.engine.facts.edits import Edit, Operator
from goalint.engine.link.workspace import source_bytes


class Mutant(NamedTuple):
    number: int
    """Its place among all the mutants of a change, from 1."""
    path: str
    function: str
    line: int
    edit: Edit
    change: str
    """The edit in one line."""
    on_changed_line: bool

    @property
    def operator(self) -> Operator:
        return self.edit.operator

    def apply(self, data: bytes) -> bytes:
        """The file's bytes with the edit made."""
        source, edit = source_bytes(data), self.edit
        broken = source[: edit.start] + edit.replacement.encode() + source[edit.end :]
        if b"\r\n" in data:
            broken = broken.replace(b"\n", b"\r\n")
        with contextlib.suppress(SyntaxError, UnicodeError):
            return broken.decode().encode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
        return broken

    def diff(self, data: bytes) -> str:
        """The edit as a patch that `git apply` takes."""
        old, new = ([line.decode(errors="replace") for line in io.BytesIO(each)] for each in (data, self.apply(data)))
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", n=2)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


@contextlib.contextmanager
def on_disk(copy: Copy, mutant: Mutant | None) -> Iterator[None]:
    """Writes the mutant into the copy for the length of the block."""
    if mutant:
        copy.write(mutant.path, mutant.apply(copy.original(mutant.path)))
    try:
        yield
    finally:
        if mutant:
            copy.write(mutant.path, copy.original(mutant.path))
