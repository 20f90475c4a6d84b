"""Drops the findings that the change itself did not bring about. There are two cases.

A merge is checked against each of its parents, and only a finding that shows against all of them is its own.

Under `git commit --amend`, the message speaks for HEAD's change as well as the staged one. So a finding about a claim
of the message is checked again against HEAD's parent, and stays only if it shows there too.
"""

from __future__ import annotations

import os

from goalint.base.places import Side
from goalint.check.change import Change
from goalint.check.model import GateSettings, Result
from goalint.check.opening import Request, change_of
from goalint.check.plugins import Catalog
from goalint.check.rule import Judges
from goalint.check.running import Run
from goalint.repo.snapshot.trees import Commit, Memory, Snapshot


def only_its_own(
    change: Change, results: list[Result], gate: GateSettings, catalog: Catalog, request: Request
) -> tuple[list[Result], list[Change]]:
    """The results that the change answers for, and the change as set against each of its parents."""

    def against(parent: Snapshot) -> Change:
        span = change.span._replace(base=parent, other_parents=())
        return change_of(span, request.config, change.statement, change.workspace)

    changes = [change, *map(against, change.span.other_parents)]
    for other in changes[1:]:
        if results:
            also = {_identity(result) for result in Run(other, gate, catalog).results()}
            results = [result for result in results if _identity(result) in also]
    if len(changes) == 1 and request.range.staged and request.range.message_file is not None:
        kinds = _kinds_to_recheck(change)
        to_recheck = {result.rule.id for result in results if result.rule.judges in kinds}
        if to_recheck and (parent := _parent(change.base)):
            wider = Run(against(parent), GateSettings(select=tuple(to_recheck)), catalog).results()
            still = {(result.rule.id, result.finding.key) for result in wider}
            results = [
                each for each in results if each.rule.id not in to_recheck or (each.rule.id, each.finding.key) in still
            ]
    return results, changes


def _identity(result: Result) -> tuple[object, ...]:
    finding = result.finding
    """What a finding has in common against every parent."""
    # A line of the base, and a file's first changed line, have another number against each parent.
    line = finding.site.line if finding.side is Side.HEAD and finding.subject != finding.site.path else 0
    return (result.rule.id, finding.site.path, line, finding.key, finding.subject)


def _kinds_to_recheck(change: Change) -> set[Judges]:
    """The kinds of rule whose findings are checked again against HEAD's parent.

    git does not tell a hook that it is amending. A claim about keys that holds over both changes is true either way.
    A claim of new behaviour, or about items, needs a sign of an amend: the same author date or subject as HEAD.
    """
    base = change.base
    if not isinstance(base, Commit):
        return set()
    header, _, message = base.repository.read(base.commit).decode(errors="replace").partition("\n\n")
    dates = [line.rpartition("> ")[2] for line in header.split("\n") if line.startswith("author ")]
    same_date = os.environ.get("GIT_AUTHOR_DATE", "").removeprefix("@") in dates
    same_subject = change.messages[-1].text.partition("\n")[0] == message.partition("\n")[0]
    amended = {Judges.CLAIMED_BEHAVIOUR, Judges.CLAIMED_ITEMS} if same_date or same_subject else set()
    return {Judges.CLAIMED_KEYS, *amended}


def _parent(base: Snapshot) -> Snapshot | None:
    if not isinstance(base, Commit):
        return None
    parent = base.repository.find_commit(f"{base.commit}^")
    if parent:
        return Commit(base.repository, parent)
    # A first commit's parent is the empty tree, but a shallow clone may only hide the real one.
    return None if base.repository.shallow else Memory()
