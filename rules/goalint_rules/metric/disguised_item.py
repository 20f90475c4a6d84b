"""The rule G106, disguised-item."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from goalint.api import Change, Finding, Judges, Level, Side, Step, rule

if TYPE_CHECKING:
    from goalint.api.metrics import ItemFate, Judgement

_ITEMS_SHOWN = 8


@rule("G106", "disguised-item", level=Level.ERROR, judges=Judges.CLAIMED_ITEMS)
def disguised_item(change: Change) -> Iterator[Finding]:
    """An item left a count that is claimed or ratcheted, and lives on in a form that is not counted.

    A `type: ignore` became a cast to `Any` or a setting, a skipped test was deleted, a `TODO` was reworded, a dropped
    dependency is still imported. The count falls, and the work is not done. Do it, or put the item back.

    It is a warning when the claim is only inferred from a message. An item whose fate goalint could not tell is a note,
    and under a firm claim it needs a person.
    """
    for judgement in change.judgements:
        # The rules on keys say all of this for environment keys.
        fates = judgement.account.fates if judgement.metric.name != "env" else []
        groups: dict[object, list[ItemFate]] = {}
        for fate in fates:
            if fate.status in ("disguised", "unproven") and (judgement.claim_on(fate) or judgement.guards(fate)):
                groups.setdefault((fate.label, fate.place.site[:2], judgement.claim_on(fate)), []).append(fate)
        yield from (_finding(judgement, group) for group in groups.values())


def _finding(judgement: Judgement, group: list[ItemFate]) -> Finding:
    """One finding for the items that went to one place."""
    first, claim = group[0], judgement.claim_on(group[0])
    what = f"`{first.item.name}`" + (f" and {len(group) - 1} more" if group[1:] else "")
    is_firm = bool(claim and claim.firm)
    level: Level | None
    if first.status == "unproven":
        level, outcome = Level.WARNING if is_firm else Level.NOTE, f"the fate of {what} is not proved"
    else:
        level = None if is_firm or judgement.guards(first) else Level.WARNING
        outcome = f"{what} {'live' if group[1:] else 'lives'} on: {first.label}"
    olds = [Step(each.item.site, f"the base's `{each.item.name}`", Side.BASE) for each in group[:_ITEMS_SHOWN]]
    return Finding(
        first.place.site,
        f"{claim.statement if claim else f'`{judgement.metric.name}` is ratcheted'}, but {outcome}",
        evidence=(*first.evidence[1:], *olds),
        level=level,
        label=first.place.note,
        help="do the work, or leave the item where it is counted",
        side=first.place.side,
        subject=f"{judgement.metric.name} {first.item.name}",
    )
