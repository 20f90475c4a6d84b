"""Moves the sites in an earlier read-set to where they are after an irrelevant edit, such as a new comment.

`dependencies.py` has checked that each definition which the analysis opened has the same nodes on both sides, apart
from their places. So its n-th node in the old file is its n-th in the new one.
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.env.incremental.dependencies import Dependencies, node_places
from goalint.base.places import Site
from goalint.engine.link.program import Program


class UnmappedSite(Exception):
    """A site of the old answer has no counterpart in the edited file, so the answer must be worked out anew."""


class SiteMap:
    """`paths` are the edited files."""

    def __init__(self, dependencies: Dependencies, old: Program, new: Program, paths: list[str]) -> None:
        self._dependencies, self._old, self._new = dependencies, old, new
        self._moves: dict[str, dict[Site, Site] | None] = dict.fromkeys(paths)

    def moved(self, site: Site) -> Site:
        """Raises `UnmappedSite`."""
        if site.path not in self._moves:
            return site
        moves = self._moves[site.path] = self._moves[site.path] or dict(self._pairs(site.path))
        if site not in moves:
            raise UnmappedSite
        return moves[site]

    def _pairs(self, path: str) -> Iterator[tuple[Site, Site]]:
        before, after = self._old.file(path), self._new.file(path)
        for name in self._dependencies.opened.get(path, ()) if before and after else ():
            assert before and after
            for was, now in zip(before.named(name), after.named(name), strict=True):
                for old, new in zip(node_places(was), node_places(now), strict=True):
                    # Evidence quotes the source, and a comment inside a value would change the quotation.
                    if before.source(old).split() == after.source(new).split():
                        yield before.site(old), after.site(new)
                    # Some sites hold only a line.
                    yield Site(path, before.line(old)), Site(path, after.line(new))
