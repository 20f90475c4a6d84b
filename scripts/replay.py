#!/usr/bin/env python3
"""Checks each of a repository's last commits against its first parent, with no policy, and lists the findings.

    python scripts/replay.py ../project --last 200 --select T,G403

Run it on well-kept projects after changing a rule, and read each finding: that is where false alarms show.
"""

import json
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import click

from goalint.analyses.env.readset import read_set
from goalint.analyses.key_status.read_changes import ReadChanges
from goalint.base.errors import GoalintError
from goalint.base.escape import printable
from goalint.check.change import Change
from goalint.check.model import GateSettings, Result
from goalint.check.opening import open_workspace
from goalint.check.run import judge
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.git import Repository
from goalint.repo.snapshot.messages import range_messages
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Commit


def spans(repository: Repository, revision: str, last: int) -> Iterator[Span]:
    """The last commits of the main line. A merge counts as one change, with the messages of all that it brings."""
    tip = repository.commit(revision)
    for row in repository.run("rev-list", "--first-parent", "--parents", f"-{last}", tip).decode().splitlines():
        commit, *parents = row.split()
        if parents:
            messages = tuple(range_messages(repository, parents[0], commit))
            yield Span(Commit(repository, parents[0]), Commit(repository, commit), commit[:8], messages)


def line_for(commit: str, result: Result, as_json: bool) -> str:
    site, finding = result.site, result.finding
    if as_json:
        place = {"path": site.path, "line": site.line, "side": finding.side}
        return json.dumps(
            {"commit": commit, "rule": result.rule.id, "level": result.level, **place, "message": finding.message}
        )
    return printable(f"{commit} {result.level}[{result.rule.id}] {site.path}:{site.line} {finding.message}")


class SolvedWhole(Change):
    """A change whose read-sets are each worked out from nothing, whatever the edit reaches."""

    @cached_property
    def read_changes(self) -> ReadChanges:
        sides = []
        for program in (self.base_program, self.head_program):
            self.workspace.answers.clear()
            sides.append(read_set(program, self.policy.loaders))
        return ReadChanges(*sides)


def differences(change: Change, whole: Change, gate: GateSettings) -> Iterator[str]:
    """What only one of the two runs gives: a finding, or a read that is new or lost."""

    def seen(each: Change) -> set[str]:
        each.workspace.answers.clear()
        findings = {line_for("", result, as_json=False) for result in judge(each, gate).results}
        reads = {"new": each.read_changes.new, "lost": each.read_changes.lost} if each.read_changes else {}
        return findings | {
            f"{how} {read.key} {read.site.path}:{read.site.line}" for how in reads for read in reads[how]
        }

    own, wanted = seen(change), seen(whole)
    yield from (f"missed: {each}" for each in sorted(wanted - own))
    yield from (f"extra: {each}" for each in sorted(own - wanted))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
@click.option("--last", type=click.IntRange(min=1), default=200, show_default=True, help="How many commits.")
@click.option("--rev", default="HEAD", show_default=True, help="The newest commit.")
@click.option("--select", default="", help="Rule ids or prefixes, comma-separated.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each finding.")
@click.option("--against-whole", is_flag=True, help="List only what differs from a run that solves both whole trees.")
def replay(folder: str, last: int, rev: str, select: str, as_json: bool, against_whole: bool) -> None:
    gate = GateSettings(select=tuple(filter(None, select.split(","))))
    commits: Counter[str] = Counter()
    workspace = open_workspace(jobs=1, cache=not against_whole)
    try:
        for span in spans(Repository(folder), rev, last):
            commits["replayed"] += 1
            try:
                change = Change(span, policy=Policy(), workspace=workspace)
                if against_whole:
                    whole = SolvedWhole(span, policy=Policy(), workspace=workspace)
                    for each in differences(change, whole, gate):
                        click.echo(printable(f"{span.description} {each}"))
                    commits["moved"] += bool(whole.read_changes.new or whole.read_changes.lost)
                    continue
                results = judge(change, gate).results
            except GoalintError as error:
                commits["failed"] += 1
                click.echo(printable(f"{span.description} could not be checked: {error}"), err=True)
                continue
            commits.update({result.level for result in results})
            for result in results:
                click.echo(line_for(span.description, result, as_json))
    except GoalintError as error:
        raise click.UsageError(str(error)) from error
    finally:
        workspace.close()
    levels = f"{commits['error']} with an error, {commits['warning']} with a warning"
    found = f"{commits['moved']} with a new or lost read" if against_whole else levels
    click.echo(
        f"{commits['replayed']} commits: {found}, {commits['failed']} not checked ({time.process_time():.0f} s of CPU)",
        err=True,
    )
    raise SystemExit(2 if commits["failed"] else 0)


if __name__ == "__main__":
    replay()
