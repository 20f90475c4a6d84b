"""The rule G402, stale-surface."""

from collections.abc import Iterator
from itertools import groupby

from goalint.api import Change, Finding, Level, Step, rule
from goalint.api.keys import Status, fates


@rule("G402", "stale-surface", level=Level.WARNING)
def stale_surface(change: Change) -> Iterator[Finding]:
    """Docs, CI, containers or deployment files still set or describe a key that is gone or retired.

    An operator who follows them sets a variable that does nothing. Delete the lines, or say there that the key was
    removed. A changelog, a decision record and a line that says so already are not reported.
    """
    for fate in fates(change, Status.GONE, Status.RETIRED, Status.NEVER_READ, Status.REPLACED):
        from goalint.api.goals import stale_mentions

        verb = "uses" if fate.status is Status.RETIRED else "reads"
        for _, found in groupby(stale_mentions(change, fate), key=lambda mention: mention.site.path):
            first, *others = found
            deleted = (Step(read.site, "the read that was deleted").in_base() for read in fate.deleted_readers[:1])
            yield Finding(
                first.site,
                f"nothing {verb} {fate.key}, but this {first.surface} still names it",
                evidence=(*(Step(each.site, "also named here") for each in others[:10]), *deleted),
                key=fate.key,
                help="delete it, or say that the key was removed",
            )
