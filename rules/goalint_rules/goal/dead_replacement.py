"""The rule G404, dead-replacement."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, Step, rule
from goalint.api.keys import Status, fates


@rule("G404", "dead-replacement", level=Level.WARNING)
def dead_replacement(change: Change) -> Iterator[Finding]:
    """The flag or field that replaces a key is never set or never used.

    The environment read is gone, but the setting was lost on the way, not converted. The replacement is a field that
    the key fed, or a new flag or field with the key's name or that of what it fed. Wire it up, or delete it. A field
    with a tag, or of a class that a library fills, counts as set.
    """
    for fate in fates(change, Status.GONE, Status.RETIRED):
        from goalint.api.goals import dead_replacements

        for dead in dead_replacements(change, fate):
            yield Finding(
                dead.site,
                f"the {dead.kind} {dead.name} replaces {fate.key}, but is {dead.fault}",
                evidence=[Step(read.site, "the read that it replaces").in_base() for read in fate.deleted_readers[:1]],
                key=fate.key,
                confidence=Confidence.MEDIUM,
                help="wire it up, or delete it",
            )
