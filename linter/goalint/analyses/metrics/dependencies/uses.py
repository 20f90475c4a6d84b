"""The places where a tree imports one dependency. Each language's `Uses` finds them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from goalint.analyses.metrics.dependencies.manifests import Requirement
from goalint.base.places import Site, Step
from goalint.engine.link.program import Program
from goalint.engine.link.promotion import promote_used


class Guard(IntEnum):
    NONE = 0
    LAZY = 1
    CAUGHT = 2
    UNUSED = 3
    """It is only for a type checker, for when a standard module is missing, or for a Python that is too old."""


class Use(NamedTuple):
    site: Site
    module: str
    """With `*` for a part that is not known."""
    guard: Guard
    is_local: bool = False
    """The tree itself has a module of that name."""


class Uses(ABC):
    """`requirements` are all of the tree's, which tell whose a module is."""

    def __init__(self, program: Program, requirements: list[Requirement]) -> None:
        self.program, self._requirements = program.afresh(), requirements
        promote_used(self.program)

    def of(self, needed: Requirement) -> list[Use]:
        """The least guarded first."""
        found = (each for each in self._in_the_tree(needed) if self._belongs(each.site.path, needed))
        return sorted(found, key=lambda each: each.guard)

    @abstractmethod
    def _in_the_tree(self, needed: Requirement) -> Iterator[Use]: ...

    @abstractmethod
    def _belongs(self, path: str, needed: Requirement) -> bool:
        """Whether a file is of the project that needed it, and not of one inside it that has it for itself."""

    @staticmethod
    @abstractmethod
    def names_of(needed: Requirement) -> set[str]:
        """What a copy of it would be called, in lower case."""

    def unexplained(self, needed: Requirement) -> Step | None:
        """An import that no requirement explains, and that so may be of this one."""
        return None
