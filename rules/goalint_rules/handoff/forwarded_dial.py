"""The rule G202, forwarded-dial."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Step, rule
from goalint.api.keys import Status, fates, level_for


@rule("G202", "forwarded-dial", level=Level.ERROR)
def forwarded_dial(change: Change) -> Iterator[Finding]:
    """The writer of a key that is presented as a hand-off only passes on what the operator set.

    The parent reads a variable and gives its value to the child, so the operator turns the same dial as before. Have
    the parent work the value out, or take it from a flag or a config field; otherwise keep the key in the registry.
    """
    for fate in fates(change, Status.IPC_FABRICATED):
        if fate.forwarded:
            readers = (Step(read.site, f"reads {read.key}") for read in fate.readers)
            yield Finding(
                fate.doubts[0].site,
                f"{fate.key} is presented as a hand-off, but {fate.reason}",
                evidence=(*fate.doubts, *readers, *fate.claim_steps),
                key=fate.key,
                level=level_for(fate),
                help="let the parent decide the value, or keep the key in the registry",
            )
