"""The rule G303, reflective-read."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Step, rule
from goalint.api.keys import Style, new_reads, prepare_reads

_HOW = {Style.REFLECTION: "through reflection", Style.SCAN: "by going through the whole environment"}


@rule("G303", "reflective-read", level=Level.WARNING, prepare=prepare_reads)
def reflective_read(change: Change) -> Iterator[Finding]:
    """A direct read became one through reflection, a tag or a scan of the whole environment.

    The key is read as before, but a check that looks for calls of the environment's API no longer sees it. Read the
    key directly. A move to a config library is often meant; suppress the finding and say so.
    """
    for read in new_reads(change):
        if read.style is Style.DIRECT or read.copies or change.read_changes is None:
            continue
        lost = (each for each in change.read_changes.lost if each.exact and each.style is Style.DIRECT)
        if old := next((each for each in lost if read.exact and read.may_be(each.key)), None):
            yield Finding(
                read.site,
                f"{old.key} was read directly, and is now read {_HOW[read.style]}",
                evidence=(Step(old.site, "the direct read").in_base(), *read.trail),
                key=old.key,
                help="read the key directly",
            )
