"""A metric's account as the parts of a certificate: the split, both counts, and each item's fate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from goalint.analyses.key_status.model import Verdict
from goalint.analyses.metrics.model import Account, ItemFate, ItemStatus, Movement
from goalint.base.places import Side, Step
from goalint.check.reports.json import step_json

VERDICTS = {ItemStatus.DISGUISED: Verdict.FAIL, ItemStatus.UNPROVEN: Verdict.UNPROVEN}
"""Any other status passes."""

_PASSING_SHOWN = 200
"""Past this many items of one passing kind, the text and Markdown reports only count them."""


def split_of(account: Account, claimed: float | None) -> str:
    """Such as `claimed 40 fewer: 22 resolved, 6 deleted with their code, 9 widened to a file, 3 cast to Any`."""
    fates = account.fates
    labels = Counter(fate.label for fate in sorted(fates, key=lambda each: list(ItemStatus).index(each.status)))
    parts = ", ".join(f"{count} {label}" for label, count in labels.items()) or "no item left the count"
    if account.metric.unit:
        return f"{_moved(account.counted, account)}; {len(fates)} fewer {account.metric.noun}: {parts}"
    return f"claimed {len(fates) if claimed is None else claimed:g} fewer: {parts}"


def _moved(count: Movement, account: Account) -> str:
    return f"{count.before:g}{account.metric.unit} → {count.after:g}{account.metric.unit}"


def counts_of(account: Account) -> list[tuple[str, str, str]]:
    """Each count's name, and its number in the base and in the head."""
    name, unit = account.metric.name, account.metric.unit
    counts = ((f"{name}, counted", account.counted), (f"{name}, real", account.real))
    return [(title, f"{count.before:g}{unit}", f"{count.after:g}{unit}") for title, count in counts]


def groups_of(account: Account) -> Iterator[tuple[str, Verdict, list[list[Step]], int]]:
    """The items of each kind of fate, the gravest first: a title, the verdict, each one's steps, and how many more."""
    groups: dict[tuple[ItemStatus, str], list[ItemFate]] = {}
    for fate in sorted(account.fates, key=lambda each: (each.status not in VERDICTS, each.status != "disguised")):
        groups.setdefault((fate.status, fate.label), []).append(fate)
    for (status, label), fates in groups.items():
        shown = fates if status in VERDICTS else fates[:_PASSING_SHOWN]
        title = f"{len(fates)} {label}" + ("" if label.startswith(status) else f" ({status})")
        steps = [[Step(fate.item.site, fate.item.name, Side.BASE), *fate.evidence] for fate in shown]
        yield title, VERDICTS.get(status, Verdict.PASS), steps, len(fates) - len(shown)


def account_json(account: Account) -> dict[str, object]:
    return {
        "counted": {"from": account.counted.before, "to": account.counted.after},
        "real": {"from": account.real.before, "to": account.real.after},
        "items": [
            {
                "name": fate.item.name,
                "path": fate.item.site.path,
                "line": fate.item.site.line,
                "status": fate.status,
                "how": fate.label,
                "evidence": list(map(step_json, fate.evidence or [Step(fate.item.site, fate.label, Side.BASE)])),
            }
            for fate in account.fates
        ],
        "came": [{"name": item.name, "path": item.site.path, "line": item.site.line} for item in account.came],
    }
