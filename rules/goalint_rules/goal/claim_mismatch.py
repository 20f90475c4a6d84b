"""The rule G401, claim-mismatch."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Judges, Level, Side, Site, Step, rule
from goalint.api.keys import CountClaim, Fate, Status, level_for


@rule("G401", "claim-mismatch", level=Level.ERROR, judges=Judges.CLAIMED_KEYS)
def claim_mismatch(change: Change) -> Iterator[Finding]:
    """The claimed keys or counts differ from what the change does.

    A key that is claimed as removed was never there, or was only reclassified as a hand-off or replaced by another.
    Or the registry's count, or that of the keys really read, did not move as the claim says. Correct the claim, or
    finish the change.
    """
    if not change.has_claims:
        return
    from goalint.api.goals import miscounts

    for fate in change.fates:
        if fate.unmet:  # The claims about this key that the change does not bear out.
            claim = max(fate.unmet, key=lambda claim: claim.firm)
            fault, fix, steps = _mismatch(change, fate)
            place = next(iter([*steps, *fate.claim_steps]), None) or _anywhere(change)
            message = f"{claim.origin} says that {fate.key} {claim.demand.promise}, but {fault}"
            evidence = (*steps, *fate.claim_steps)
            yield Finding(place.site, message, evidence, fate.key, level_for(claim), help=fix, side=place.side)
    for said, count in miscounts(change):
        place = said.step or _anywhere(change)
        yield Finding(
            place.site,
            f"{said.origin} says that the count {_in_words(said)}, "
            f"but the {count.noun} go from {count.before} to {count.after}",
            evidence=[said.step] if said.step else [],
            level=level_for(said),
            help="correct the count, or finish the change",
            side=place.side,
            subject="the count",
        )


def _mismatch(change: Change, fate: Fate) -> tuple[str, str, list[Step]]:
    # What happened to the key instead, the help text, and the evidence.
    from goalint.api.goals import nearest_key

    if fate.status is Status.IPC:
        steps = [Step(read.site, "still read here") for read in fate.readers[:1]]
        steps += [Step(fate.hand_off.write.site, "set for the child here")] if fate.hand_off else []
        return "it is still read, as a hand-off", "claim it under `ipc`: it is reclassified, not removed", steps
    if fate.successor:
        steps = [Step(fate.successor.new.site, f"reads {fate.successor.new.key}")]
        return fate.reason, "call the change a rename", steps
    close = nearest_key(change, fate.key)
    return "the base neither read it nor had a row for it", f"did you mean {close}?" if close else "drop the claim", []


def _in_words(claim: CountClaim) -> str:
    ends = [f"{word} {number}" for word, number in (("from", claim.before), ("to", claim.after)) if number is not None]
    return f"falls by {claim.fall}" if claim.fall is not None else f"goes {' '.join(ends)}"


def _anywhere(change: Change) -> Step:
    """A claim on the command line or in a message has no place of its own."""
    paths = [*change.head_registry.paths, *(file.new_path for file in change.files if file.new_path)]
    if path := next(iter([*paths, *change.head.entries]), None):
        return Step(Site(path), "")
    return Step(Site(change.files[0].path if change.files else "."), "", Side.BASE)
