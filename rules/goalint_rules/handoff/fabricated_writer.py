"""The rule G201, fabricated-writer."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.keys import Status, fates, level_for


@rule("G201", "fabricated-writer", level=Level.ERROR)
def fabricated_writer(change: Change) -> Iterator[Finding]:
    """A key that is still read is declared a hand-off, or gains a writer as its row goes, but there is no hand-off.

    A hand-off needs a live production writer, a process launch that it reaches, and a reader in the launched program.
    A writer in a test, in code that nothing calls, behind a constant false, into a map that no launch gets, or after
    the launch is none, so the operator still sets the key. Put the row back, or delete the read.
    """
    for fate in fates(change, Status.IPC_FABRICATED):
        if not fate.forwarded:
            yield Finding(
                fate.readers[0].site,
                f"{fate.key} is presented as a hand-off, but {fate.reason}",
                evidence=(*fate.doubts, *fate.readers[0].trail, *fate.claim_steps),
                key=fate.key,
                level=level_for(fate),
                label="still the operator's setting",
                help="keep the key in the registry, delete the read, or have a parent really set it for this program",
            )
