"""Opens the change that the command line selects, for `check`, `audit` and `review` alike."""

from __future__ import annotations

from typing import NamedTuple

from goalint.analyses.comparison import Statement
from goalint.base.cache import Cache, default_folder
from goalint.check.change import Change
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.load import load_policies
from goalint.repo.snapshot.ranges import Range, open_span
from goalint.repo.snapshot.span import Span


class Request(NamedTuple):
    """Which change to open, and how."""

    folder: str = "."
    range: Range = Range()
    config: str | None = None
    statement: Statement = Statement()
    jobs: int | None = None
    cache: bool = True


def open_workspace(jobs: int | None = None, cache: bool = True) -> Workspace:
    return Workspace(Cache(default_folder if cache else None), jobs)


def open_change(request: Request) -> Change:
    """The change, with its policies. Close its `workspace` when done."""
    span = open_span(request.folder, request.range)
    return change_of(span, request.config, request.statement, open_workspace(request.jobs, request.cache))


def change_of(span: Span, config: str | None, statement: Statement, workspace: Workspace) -> Change:
    """The change over `span`, judged by the join of its two sides' policies."""
    joined, base, head = load_policies(span.base, span.head, config)
    if base is not head and base.path and head.path:
        from goalint.analyses.claims.dead_entries import binding_part

        base = binding_part(base, head, span, workspace)
    return Change(span, policy=joined, base_policy=base, head_policy=head, statement=statement, workspace=workspace)
