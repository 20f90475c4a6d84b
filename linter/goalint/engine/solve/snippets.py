"""Code that a program holds in a string and runs, as with Python's `eval` and `exec`.

The string is wrapped in a function, and lowered as a file of its own. That file's path is its host's, then a NUL and
a number, so the NULs in a path count how deeply snippets are nested.
"""

from __future__ import annotations

from collections.abc import Callable

from goalint.base import limits
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.engine.solve.terms import HOLE_MARK, SETTING, Place, Term, Text
from goalint.repo.snapshot.trees import Memory


class Snippets:
    def __init__(self, program: Program, give_up: Callable[[str], object]) -> None:
        self._program, self._give_up = program, give_up
        self._workspace = Workspace(jobs=1)
        """A snippet is parsed faster than the cache answers."""
        self._known: dict[tuple[Place, str, bool], Definition | None] = {}
        self.hosts: dict[SourceFile, Place] = {}
        """Where each snippet is run."""

    def of(self, place: Place, code: Term, *, returning: bool) -> Definition | None:
        """The code as a function that sees the names of the file that runs it."""
        if not isinstance(code, Text) or not code.head.strip(HOLE_MARK + SETTING):
            return None
        if place.definition.file.path.count("\0") >= limits.NESTED_SNIPPETS:
            self._give_up(f"it runs code that is nested in more than {limits.NESTED_SNIPPETS} strings")
            return None
        key = place, code.head, returning
        if key not in self._known:
            self._known[key] = self._lower(place, code.head, returning)
        return self._known[key]

    def _lower(self, place: Place, code: str, returning: bool) -> Definition | None:
        host = place.definition.file
        suffix, text = host.support.suffixes[0], host.support.as_function(code, returning=returning)
        path = f"{host.path}\0{len(self._known)}.{suffix}"
        snapshot = Memory({path: text.encode(errors="replace")})
        file = Program(snapshot, self._workspace).file(path)
        if file is None or len(file.definitions) < 2:  # The module comes first, and then the function.
            return None
        self.hosts[file] = place
        self._program.names.adopt(file, host)
        return file.definitions[1]
