"""Runs rules on two trees that are held in memory, for tables of many small cases."""

from goalint.change import Change
from goalint.check import Gate, Result, judge
from goalint.policy.model import Policy
from goalint.snapshot.span import Message, Span
from goalint.snapshot.trees import Memory


def results(base: dict[str, str], head: dict[str, str], select: str, message: str = "Change") -> tuple[Result, ...]:
    sides = (Memory({path: text.encode() for path, text in files.items()}) for files in (base, head))
    span = Span(*sides, "two trees", (Message(message, "the commit"),))
    return judge(Change(span, policy=Policy()), Gate(select=(select,))).results


def verdicts(base: dict[str, str], head: dict[str, str], select: str, message: str = "Change") -> str:
    """The rules that fire, in order. `T101?` is a finding below its rule's level."""
    found = results(base, head, select, message)
    return " ".join(sorted(each.rule.id + ("" if each.level is each.rule.level else "?") for each in found))
