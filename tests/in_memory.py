"""Runs rules on two trees that are held in memory, for tables of many small cases."""

from collections.abc import Mapping
from textwrap import dedent

from goalint.analyses.comparison import Statement
from goalint.base.findings import Finding
from goalint.check.change import Change
from goalint.check.model import GateSettings, Result
from goalint.check.run import judge
from goalint.repo.policy.model import Policy
from goalint.repo.policy.parse import parse_policy
from goalint.repo.snapshot.span import Message, Span
from goalint.repo.snapshot.trees import Memory

Files = Mapping[str, str | None]


def results(base: dict[str, str], head: dict[str, str], select: str, message: str = "Change") -> tuple[Result, ...]:
    sides = (Memory({path: text.encode() for path, text in files.items()}) for files in (base, head))
    span = Span(*sides, "two trees", (Message(message, "the commit"),))
    return judge(Change(span, policy=Policy()), GateSettings(select=(select,))).results


def verdicts(base: dict[str, str], head: dict[str, str], select: str, message: str = "Change") -> str:
    """The rules that fire, in order. `T101?` is a finding below its rule's level."""
    found = results(base, head, select, message)
    return " ".join(sorted(each.rule.id + ("" if each.level is each.rule.level else "?") for each in found))


def findings(rule: str, base: Files, edits: Files, message: str = "Change") -> list[Finding]:
    """What `rule` finds when `edits` are made to `base`. None deletes a file."""
    before, after = (
        {path: dedent(text) for path, text in files.items() if text is not None} for files in (base, {**base, **edits})
    )
    return [result.finding for result in results(before, after, rule, message)]


def fate_of(key: str, base: dict[str, str], head: dict[str, str]):
    """What becomes of a key that the commit claims to remove."""
    sides = (Memory({path: dedent(text).encode() for path, text in files.items()}) for files in (base, head))
    span = Span(*sides, "two trees", (Message(f"Change\n\nRemoves-Env: {key}", "the commit"),))
    return next(each for each in Change(span, policy=Policy()).fates if each.key == key)


def edited(text: str, old: str, new: str) -> str:
    assert old in text
    return text.replace(old, new)


def account_of(metric: str, base: Files, edits: Files, *named: str, policy: str = "", coverage: tuple[str, ...] = ()):
    """The account of `metric` when `edits` are made to `base`. None deletes a file."""
    sides = (
        Memory({path: dedent(text).encode() for path, text in files.items() if text is not None})
        for files in (base, {**base, **edits})
    )
    statement = Statement(named, metric=metric, coverage=coverage, all_firm=True)
    change = Change(Span(*sides, "two trees"), policy=parse_policy(policy, ".goalint.yml"), statement=statement)
    return change.judgements[0].account


def labels(metric: str, base: Files, edits: Files, *named: str, **options) -> list[str]:
    """What became of each item, in the words of the certificate."""
    return [fate.label for fate in account_of(metric, base, edits, *named, **options).fates]
