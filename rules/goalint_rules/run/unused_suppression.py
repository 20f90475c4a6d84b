"""The rule X102, unused-suppression."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Judges, Level, rule
from goalint.api.gate import Ledger, Suppression, ledger_of, nearest


@rule("X102", "unused-suppression", level=Level.NOTE, compares=False, judges=Judges.WAIVERS)
def unused_suppression(change: Change) -> Iterator[Finding]:
    """A suppression matches nothing, or gives no reason.

    A suppression is `goalint: ignore[G101] reason`, in a comment on the finding's line or above it. One with no reason
    silences nothing. One that matches nothing today would silence a real finding later, unseen. Give the reason, or
    delete the comment.

    On a change, only new suppressions are judged. `check --all` judges every one, apart from those for rules that it
    cannot run.
    """
    ledger = ledger_of(change)  # The record of this run's waivers. Those `brought` are the change's new ones.
    for suppression in ledger.suppressions.brought:
        if not suppression.reason or suppression not in ledger.used:
            fault, fix = _fault(suppression, ledger)
            yield Finding(suppression.site, fault, help=fix, subject=suppression.rule)


def _fault(suppression: Suppression, ledger: Ledger) -> tuple[str, str]:
    name, rules = suppression.rule, ledger.installed()
    if not name:
        return "this suppression names no rule, so it silences nothing", "write `goalint: ignore[ID] reason`"
    if not any(map(suppression.names, rules)):
        known = (word for each in rules for word in (each.id, each.name))
        return f"this suppression names {name}, which is not a rule", f"did you mean {nearest(name, known)}?"
    if not suppression.reason:
        return f"this suppression of {name} gives no reason, so it silences nothing", "say why, after the bracket"
    return f"this suppression matches no {name} finding", "delete it, or move it to the finding's line"
