"""The rule G103, unresolved-read."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Judges, Level, rule
from goalint.api.keys import Status, described, fates, new_reads, prepare_reads


@rule("G103", "unresolved-read", level=Level.WARNING, compares=False, judges=Judges.REMOVALS, prepare=prepare_reads)
def unresolved_read(change: Change) -> Iterator[Finding]:
    """A claimed key cannot be proved gone, or a new read cannot be resolved and could be a counted key.

    Unknown is not clean: a key that comes from a file, an argument or code that was not analysed may be any key. When
    the claim is firm, `check` exits 3, and a person must decide. Take the key from a constant or a table of constants.
    """
    unproven = fates(change, Status.UNPROVEN)
    for fate in unproven:
        yield Finding(
            fate.doubts[0].site,
            f"{fate.claim.statement}, but that cannot be proved: {fate.reason}",
            evidence=(*fate.doubts, *fate.claim_steps),
            key=fate.key,
            confidence=Confidence.MEDIUM,
            help=fate.remedy or "make this plain enough to resolve, or have a person approve the change",
        )
    explained = {doubt.site for fate in unproven for doubt in fate.doubts}
    for read in new_reads(change):
        if read.can_block and read.site not in explained and change.namespace.may_hold(read.key):
            yield Finding(
                read.site,
                f"this is {described(read.key)}, so it could read one of the project's own keys",
                evidence=read.trail,
                confidence=Confidence.MEDIUM,
                help="take the key from a constant, or from a table of constants",
                subject=read.key,
            )
