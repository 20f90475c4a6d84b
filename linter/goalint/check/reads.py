"""`goalint reads`: the keys that one tree reads and writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from goalint.analyses.env.escapes.accounting import Accounting
from goalint.analyses.env.model import HOLE, Read, Write
from goalint.analyses.env.readset import Extent, ReadSet, read_set
from goalint.base.errors import blaming
from goalint.base.places import Gap
from goalint.check.opening import open_workspace
from goalint.engine.link.program import Program
from goalint.repo.policy.load import policy_of
from goalint.repo.snapshot.ranges import open_tree


class Uses(NamedTuple):
    readers: list[Read]
    writers: list[Write]


class Listing(NamedTuple):
    tree: str
    keys: dict[str, Uses]
    unresolved: list[Read]
    """The reads whose key is a template: it has a hole, as in `APP_{?}_MODEL`."""
    gaps: list[Gap]
    escapes: Sequence[Read] = ()
    """The uses of the environment that no model explains, and the libraries with no row that are named for it."""


@contextmanager
def opened_reads(
    folder: str, revision: str | None, config: str | None, jobs: int | None, cache: bool, extent: Extent
) -> Iterator[ReadSet]:
    """One tree's read-set under its own policy. Only `Extent.ALL` takes in the `vendor` folder."""
    tree = open_tree(folder, revision)
    with closing(open_workspace(jobs, cache)) as workspace, blaming("goalint"):
        policy = policy_of(tree, config)
        yield read_set(Program(tree, workspace, policy.exclude, vendor=extent is Extent.ALL), policy.loaders, extent)


def list_reads(
    folder: str = ".",
    revision: str | None = None,
    keys: tuple[str, ...] = (),
    config: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Listing:
    """Every key's readers and writers. Given `keys`, only theirs, and the templates that could be one of them."""
    with opened_reads(folder, revision, config, jobs, cache, Extent.ALL) as found:
        unresolved, escapes = (
            [read for read in reads if not read.exact and (not keys or any(map(read.may_be, keys)))]
            for reads in (found.reads, [*found.escapes, *Accounting(found, {}, ()).named_libraries])
        )
        return Listing(found.program.snapshot.label, _by_key(found, keys), unresolved, found.gaps, escapes)


def _by_key(found: ReadSet, wanted: tuple[str, ...]) -> dict[str, Uses]:
    used = {read.key for read in found.reads} | {write.key for write in found.writes}
    names = wanted or sorted(key for key in used if HOLE not in key)
    keys = {key: Uses([], []) for key in names}
    for read in found.reads:
        for key in [key for key in wanted if read.may_be(key)] if wanted else [read.key]:
            if read.exact:
                keys[key].readers.append(read)
    for write in found.writes:
        if write.key in keys:
            keys[write.key].writers.append(write)
    return keys
