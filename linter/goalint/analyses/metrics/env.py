"""The metric `env`: the registry's rows are counted, and the keys that production reads are real.

`key_status` does the judging. This gives its answers the shape that every metric has.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from goalint.analyses.claims.model import place_of
from goalint.analyses.claims.registry import base_registry, head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.sides import base_keys, head_keys
from goalint.analyses.key_status.counts import count_read
from goalint.analyses.key_status.judge import fates_of
from goalint.analyses.key_status.model import Fate, Status
from goalint.analyses.key_status.read_changes import read_changes
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, Size
from goalint.base.places import Gap, Role, Step
from goalint.engine.link.program import LOWERED, Program

_STATUSES = {
    **dict.fromkeys((Status.SURVIVES, Status.RENAMED, Status.IPC_FABRICATED), ItemStatus.DISGUISED),
    Status.UNPROVEN: ItemStatus.UNPROVEN,
}


class Env(Metric):
    name = "env"
    noun = "keys"
    is_local = False

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        """Which files are the registry depends on the policy and on both sides, so the account lists the rows."""
        return iter(())

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _EnvAccount(self, change)


class _EnvAccount(Account):
    @cached_property
    def sides(self) -> tuple[list[Item], list[Item]]:
        before, after = (
            [Item(key, site, is_real=False) for key, site in registry.rows.items()]
            for registry in (base_registry(self.change), head_registry(self.change))
        )
        return before, after

    @cached_property
    def fates(self) -> list[ItemFate]:
        return list(map(self._as_item, fates_of(self.change)))

    def _as_item(self, fate: Fate) -> ItemFate:
        site = base_registry(self.change).rows.get(fate.key) or place_of(fate.claim).site
        steps = [Step(read.site, f"read here ({read.via})") for read in fate.readers]
        steps += [Step(fate.successor.new.site, f"reads {fate.successor.new.key}")] if fate.successor else []
        status = _STATUSES.get(fate.status, ItemStatus.RESOLVED)
        return ItemFate(Item(fate.key, site, detail=fate), status, str(fate.status), (*steps, *fate.doubts))

    @cached_property
    def came(self) -> list[Item]:
        namespace, reads = namespace_of(self.change), head_keys(self.change)
        keys = namespace.counted(reads) - namespace.counted(base_keys(self.change))
        return [Item(key, reads.readers(key)[0].site) for key in sorted(keys)]

    @cached_property
    def lingering(self) -> list[ItemFate]:
        return []  # The real count is of reads, so it misses no key that lives on.

    @property
    def gaps(self) -> list[Gap]:
        program = head_keys(self.change).program
        return sorted(program.gaps(path for each in LOWERED for path in program.paths(each, Role.PRODUCTION)))

    @cached_property
    def size(self) -> Size:
        return Size(len(self.sides[1]), count_read(self.change, head_keys(self.change)))

    @cached_property
    def growth(self) -> Size:
        rows = len(self.sides[1]) - len(self.sides[0])
        if read_changes(self.change) is None:
            return Size(rows, 0)
        return Size(rows, self.size.real - count_read(self.change, base_keys(self.change)))
