"""The rule G107, ratchet-slipped."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Step, rule

_ITEMS_SHOWN = 20


@rule("G107", "ratchet-slipped", level=Level.ERROR)
def ratchet_slipped(change: Change) -> Iterator[Finding]:
    """The real count of a ratcheted metric rises.

    The base is the number to stay under, so nothing is stored. The real count includes the forms that a search for the
    usual spellings misses, and the items that the change only disguises. Take out as many as the change adds.
    """
    for judgement in change.judgements:
        account, name = judgement.account, judgement.metric.name
        if judgement.is_ratcheted and account.rise > 0:
            new = [Step(item.site, f"`{item.name}` is new") for item in account.came]
            first, *others = (
                new or [fate.place for fate in account.lingering] or [Step(change.policy.site("metrics", name), "")]
            )
            yield Finding(
                first.site,
                f"`{name}` is ratcheted, and the real count of {judgement.metric.noun} rises by {account.rise:g}",
                evidence=others[:_ITEMS_SHOWN],
                label=first.note,
                help="do without the new ones, or resolve as many old ones",
                side=first.side,
                subject=name,
            )
