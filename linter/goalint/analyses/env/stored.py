"""Turns a `Usage` into plain lists for the cache and back, and fits a cached one to its file's role and lines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from goalint.analyses.env.model import Launch, Read, Style, Usage, Write
from goalint.base.places import Gap, Role, Site, Step


def to_plain(usage: Usage) -> object:
    """What `json.dumps` takes."""
    reads = [read._replace(feeds=sorted(read.feeds)) for read in usage.reads]  # type: ignore[arg-type]
    return [reads, usage.writes, usage.launches, usage.gaps]


def from_plain(plain: Any) -> Usage:
    reads, writes, launches, gaps = plain
    return Usage(
        tuple(map(_read, reads)),
        tuple(map(_write, writes)),
        tuple(map(_launch, launches)),
        tuple(Gap(*gap) for gap in gaps),
    )


def with_role(usage: Usage, role: Role) -> Usage:
    """A file's usage is cached as production's, since its role does not depend on its content."""
    if role is Role.PRODUCTION:
        return usage
    reads = tuple(read._replace(role=role) for read in usage.reads)
    return usage._replace(reads=reads, writes=tuple(write._replace(role=role) for write in usage.writes))


def _trail(steps: list[Any]) -> tuple[Step, ...]:
    return tuple(Step(Site(*site), note) for site, note, _ in steps)


def _launch(row: list[Any]) -> Launch:
    return Launch(Site(*row[0]), tuple(row[1]), *row[2:])


def _read(row: list[Any]) -> Read:
    key, site, via, role, trail, style, assembled, function, feeds, *rest = row
    return Read(
        key, Site(*site), via, Role(role), _trail(trail), Style(style), assembled, function, frozenset(feeds), *rest
    )


def _write(row: list[Any]) -> Write:
    key, site, via, role, trail, launches, forwards, *rest = row
    return Write(
        key, Site(*site), via, Role(role), _trail(trail), tuple(map(_launch, launches)), tuple(forwards), *rest
    )


def relocated(usage: Usage, move: Callable[[Site], Site]) -> Usage:
    """`usage` with each of its places moved."""

    def trail(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(step._replace(site=move(step.site)) for step in steps)

    def launches(started: tuple[Launch, ...]) -> tuple[Launch, ...]:
        return tuple(launch._replace(site=move(launch.site)) for launch in started)

    reads = (read._replace(site=move(read.site), trail=trail(read.trail)) for read in usage.reads)
    writes = (
        write._replace(site=move(write.site), trail=trail(write.trail), launches=launches(write.launches))
        for write in usage.writes
    )
    gaps = (gap._replace(line=move(Site(gap.path, gap.line)).line) for gap in usage.gaps)
    return Usage(tuple(reads), tuple(writes), launches(usage.launches), tuple(gaps))
