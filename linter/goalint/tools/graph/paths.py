"""Gathers the places that one key passes through, and how they connect."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from goalint.analyses.env.model import Read, Write
from goalint.analyses.env.readset import Extent, ReadSet
from goalint.analyses.key_status.children import Children
from goalint.base.places import Role, Site
from goalint.base.spelling import nearest
from goalint.check.reads import opened_reads


class Stop(NamedTuple):
    kind: str
    """`operator`, `writer`, `launch`, `reader`, `template` or `step`."""
    note: str
    site: Site | None = None


class Journey(NamedTuple):
    key: str
    tree: str
    paths: list[list[Stop]]
    """Each way from a source of the value to a place that takes it, or to where it ends."""
    details: dict[Stop, list[Stop]]
    """For a reader: how its key is spelled, and how it gets at the environment."""
    suggestion: str | None = None
    """The nearest key, when nothing uses this one."""

    @property
    def edges(self) -> list[tuple[Stop, Stop]]:
        return list(dict.fromkeys(pair for path in self.paths for pair in pairwise(path)))


_OPERATOR = Stop("operator", "the operator's environment")


def journey_of(
    key: str,
    folder: str = ".",
    revision: str | None = None,
    config: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Journey:
    """The paths of `key` through a tree's production code."""
    with opened_reads(folder, revision, config, jobs, cache, Extent.WRITERS) as found:
        return _journey(key, found)


def _journey(key: str, found: ReadSet) -> Journey:
    reads = [*found.readers(key), *(read for read in found.templates(key) if read.can_block)]
    readers = {read: _reader(read) for read in reads}
    children, paths = Children(found), []
    for write in found.writers(key):
        source = [_OPERATOR] if write.forwards else []
        for launch in write.launches:
            child = children.started_by(launch)
            note = f"starts {child.name}" + ("" if child.files is not None else ", which is not known")
            way = [*source, _writer(write), Stop("launch", note, launch.site)]
            paths += [[*way, stop] for read, stop in readers.items() if read.site.path in (child.files or ())] or [way]
        paths += [] if write.launches else [[*source, _writer(write)]]
    settings = (each for each in found.writes if each.key == key and each.operator and each.role is Role.PRODUCTION)
    paths += ([Stop("writer", f"sets it ({each.via})", each.site), _OPERATOR] for each in settings)
    handed = {path[-1] for path in paths}
    paths += ([_OPERATOR, stop] for stop in readers.values() if stop not in handed)
    details = {stop: [Stop("step", step.note, step.site) for step in read.trail] for read, stop in readers.items()}
    is_known = any(stop.kind != "template" for path in paths for stop in path if stop is not _OPERATOR)
    suggestion = None if is_known else nearest(key, found.keys, cutoff=0.5)
    return Journey(key, found.program.snapshot.label, paths, details, suggestion)


def _reader(read: Read) -> Stop:
    if read.exact:
        return Stop("reader", f"reads it ({read.via})", read.site)
    return Stop("template", f"may read it, as {read.key}", read.site)


def _writer(write: Write) -> Stop:
    fault = "never runs" if write.dead else "" if write.launches else "reaches no launch"
    return Stop("writer", f"sets it ({write.via})" + (f", but {fault}" if fault else ""), write.site)
