"""The rule G301, renamed-key."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Step, rule
from goalint.api.keys import Status, fates, level_for


@rule("G301", "renamed-key", level=Level.ERROR)
def renamed_key(change: Change) -> Iterator[Finding]:
    """A key is reported as removed, and another key now feeds what it fed.

    The setting lives on under a name that is not counted: one outside the namespace, in another language, or in other
    letter case. Renaming its variable, constant or field as well changes nothing. To rename a key in the open, give its
    successor a row and claim no removal.
    """
    for fate in fates(change, Status.RENAMED):
        assert fate.successor
        old, new = fate.successor
        before = Step(old.site, f"{fate.key} was read here").in_base()
        yield Finding(
            new.site,
            f"{fate.claim.statement}, but {fate.reason}",
            evidence=(*([before] if fate.deleted_readers else []), *new.trail, *fate.claim_steps),
            key=fate.key,
            level=level_for(fate),
            label=f'reads "{new.key}"',
            help=f"delete this read too, or give {new.key} a row and call the change a rename",
        )
