"""What symbolic execution assumes about the files that a predicate asks for, and the tree in which it looks them up.

`test -f out.txt` goes both ways under `Premise.ANYTHING`, is false under `NOTHING`, and under `AS_IT_IS` asks the tree.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.analyses.evals.shell.unknowns import ROOT
from goalint.engine.shell.unknowns import is_known
from goalint.repo.snapshot.trees import Snapshot

if TYPE_CHECKING:
    from goalint.analyses.evals.selection import TestNames
    from goalint.engine.link.program import Program

_SOURCE_SUFFIXES = (".go", ".py", ".md", ".sh", ".js", ".ts", ".rs", ".java", ".c", ".rb")
_SOURCE_COMMAND = r"(?m)(?:^|[;&|{])[ \t]*(?:source|\.)[ \t]+(.{1,300})"  # . "$here/lib.sh"


class Premise(Enum):
    ANYTHING = auto()
    """The work may have come out in any way."""
    AS_IT_IS = auto()
    """Files and tests exist just when the tree has them."""
    NOTHING = auto()
    """Every file that is asked for is missing."""


class Tree:
    """The snapshot that predicates are judged against."""

    def __init__(self, snapshot: Snapshot, is_eval: Callable[[str], bool], program: Program | None = None) -> None:
        self.snapshot = snapshot
        self.is_eval = is_eval
        self._program = program

    @cached_property
    def program(self) -> Program:
        from goalint.engine.link.program import Program

        return self._program or Program(self.snapshot)

    @cached_property
    def tests(self) -> TestNames:
        from goalint.analyses.evals.selection import TestNames

        return TestNames(self.snapshot)

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.snapshot.entries:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def sourced_names(self) -> frozenset[str]:
        """The names of the files that shell evals source."""
        paths = [path for path in self.snapshot.entries if path.endswith((".sh", ".bash")) and self.is_eval(path)]
        texts = (data.decode(errors="replace") for data in self.snapshot.read_many(paths) if data)
        lines = (line for text in texts for line in re.findall(_SOURCE_COMMAND, text))
        return frozenset(name for line in lines for name in re.findall(r"[\w.-]+", line))

    def has(self, path: str) -> bool:
        return path in self.snapshot or path in self.folders

    def lacks(self, path: str, program_ran: bool) -> bool:
        """Whether `path` is certainly missing. Once a program has run, that holds only for source files."""
        if self.has(path) or path.split("/")[0] == ".git" or (program_ran and not path.endswith(_SOURCE_SUFFIXES)):
            return False
        parts = path.split("/")
        # A link or a submodule on the way hides what is behind it.
        return not any("/".join(parts[:end]) in self.snapshot for end in range(1, len(parts)))

    def matches_nothing(self, pattern: str, program_ran: bool) -> bool:
        """Whether no path matches a glob. Here `*` matches `/` too, which covers `globstar`."""
        if not self.lacks(pattern, program_ran):
            return False
        pattern = pattern.replace("**/", "*")
        if pattern.count("*") > 4 or "[" in pattern:
            return False
        return not any(fnmatchcase(path, pattern) for path in (*self.snapshot.entries, *self.folders))


def absolute(path: str, folder: str) -> str:
    """Where `path` is, seen from `folder`. An unknown start is taken to be absolute."""
    return posixpath.normpath(path if not is_known(path[:1]) else posixpath.join(folder, path))


def in_tree(path: str) -> str | None:
    """The path from the root, for an absolute one that is known to lie in the tree."""
    inner = path[len(ROOT) + 1 :]
    return inner if (path + "/").startswith(ROOT + "/") and is_known(inner) else None
