"""What the metrics of production code share: which files are production, and what follows when one cannot be read.

    from examples.old import fetch      # in shop/app.py: moving `fetch` to examples/ did not remove it

A test, an example or an excluded file counts as production when production uses it, as it does for environment keys.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric
from goalint.base.places import Site, Step
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.promotion import is_outside
from goalint.engine.link.roles import is_test_only


def may_edit_production(change: Comparison) -> bool:
    sides = (change.base_program, change.head_program)
    paths = (path for path in change.changed_paths if not is_test_only(path))
    return any(side.language(path) in LOWERED for path in paths for side in sides)


def unread_production(program: Program, changed: Iterable[str], fate: ItemFate, words: Iterable[str]) -> Step | None:
    """A production file that cannot be read, and may have an item which seems gone: it is changed, or spells a word."""
    if fate.status not in (ItemStatus.RESOLVED, ItemStatus.DELETED):
        return None
    paths = {*changed, *(path for word in words for path in program.production_mentioning(word))}
    for gap in program.gaps(sorted(path for path in paths if not is_outside(program, path))):
        return Step(Site(gap.path, gap.line), f"it may be in this file, which was not analysed: {gap.reason}")
    return None


class ProductionAccount(Account, ABC):
    def __init__(self, metric: Metric, change: Comparison, named: Sequence[str] = ()) -> None:
        super().__init__(metric, change.afresh(), named)

    def all_in(self, program: Program) -> list[Item]:
        program.promote(program.used_by_production)
        return super().all_in(program)

    def doubt(self, fate: ItemFate) -> Step | None:
        return unread_production(self.change.head_program, self.change.changed_paths, fate, [self.word_of(fate.item)])

    @abstractmethod
    def word_of(self, item: Item) -> str:
        """A word that code which has the item is likely to spell."""
