"""Works out from an edit which passes over the two trees can differ, so that no other is run.

    docs/guide.md                  none, and nothing is analysed
    .github/workflows/ci.yml       scripts and surfaces
    tools/gen/main.go              the Go module that it is in, and only if the base's answer depends on the edit
    app.py imports an example      all, since a file changes its role

The reads that the other passes find are the same on both sides, so they are neither new nor lost.
"""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

from goalint.analyses.comparison import Comparison, once
from goalint.analyses.env.analysis import Pass, Question, Unit
from goalint.analyses.env.incremental import relevance
from goalint.analyses.env.incremental.answer_cache import AnswerCache
from goalint.analyses.env.incremental.answers import (
    ROLES,
    SCRIPTS,
    answer_for,
    have_the_same_roles,
    holds_for,
    in_background,
    is_large,
    launched_in,
    promoted_in,
)
from goalint.analyses.env.incremental.dependencies import joins_or_splits_parts
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED, Program

if TYPE_CHECKING:
    from goalint.engine.link.forked_work import ForkedWork


class Reach:
    def __init__(self, change: Comparison) -> None:
        self._sides = self._base, self._head = change.base_program, change.head_program
        self._keys = Question(Pass.KEYS, change.policy.loaders)
        self._solving_base: ForkedWork | None = None
        self._paths = [path for path in change.changed_paths if relevance.may_alter_reads(*self._sides, path)]

    @property
    def is_nothing(self) -> bool:
        """Whether the paths and texts of the edit show that no read can differ."""
        return not self._paths

    @cached_property
    def questions(self) -> list[Question] | None:
        """Those whose answers may differ between the sides by more than their places. None when any read may."""
        if self.is_nothing:
            return []
        if self._solving_base and not self._solving_base.is_done:
            # This process would only wait. Whether the head's answer is needed is known once the base's is.
            self._start_on(self._head)
        if not have_the_same_roles(*self._sides):
            return None
        code = [path for path in self._paths if self._is_code(path)]
        production = [path for path in code if self._is_production(path)]
        if (self._reaches_scripts or production != code) and launched_in(self._base):
            return None
        if self._reaches_scripts and launched_in(self._head):
            return None
        reaches_code = (production or self._edits_an_input) and not holds_for(*self._sides, self._near_keys)
        return [*([SCRIPTS] if self._reaches_scripts else ()), *([self._near_keys] if reaches_code else ())]

    def prepare(self) -> None:
        """Starts on a large tree's answers in other processes, if they will be needed and the cache lacks them."""
        base = self._base
        if base.workspace.jobs < 2:
            return
        if self._edits_production and not AnswerCache(base, self._near_keys).is_at_hand() and is_large(base):
            self._solving_base = self._start_on(base)
        if self._reaches_scripts and not AnswerCache(base, SCRIPTS).is_at_hand() and is_large(base):
            asked = [(side, SCRIPTS) for side in self._sides]
            in_background(asked, lambda: [answer_for(*each) for each in asked])

    def _start_on(self, side: Program) -> ForkedWork | None:
        return in_background([(side, ROLES), (side, self._near_keys)], partial(answer_for, side, self._near_keys))

    @cached_property
    def _reaches_scripts(self) -> bool:
        return any(relevance.may_alter_scripts(*self._sides, path) for path in self._paths)

    @property
    def _edits_production(self) -> bool:
        return any(self._is_code(path) and self._base.role(path) is Role.PRODUCTION for path in self._paths)

    def _is_code(self, path: str) -> bool:
        return any(side.language(path) in LOWERED for side in self._sides)

    def _is_production(self, path: str) -> bool:
        return self._base.role(path) is Role.PRODUCTION or path in promoted_in(self._base)

    @cached_property
    def _edits_an_input(self) -> bool:
        """Whether code takes an edited file in otherwise than as code: it is a `go.mod`, say, or a template."""
        return any(relevance.may_alter_code(*self._sides, path) for path in self._paths)

    @cached_property
    def _near_keys(self) -> Question:
        """The question about keys, narrowed to the unit of the edit if it has only one."""
        units: set[Unit | None] = set()
        for path in self._paths:
            for language in {language for side in self._sides if (language := side.language(path)) in LOWERED}:
                unit = Unit(language, self._head.names.resolver(language).unit_of(path))
                units.add(None if joins_or_splits_parts(*self._sides, path, language) else unit)
        return self._keys._replace(unit=units.pop() if len(units) == 1 and not self._edits_an_input else None)


@once
def reach_of(change: Comparison) -> Reach:
    return Reach(change)
