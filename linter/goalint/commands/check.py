"""`goalint check`."""

from __future__ import annotations

import click

from goalint.check import Gate, Request, run_check
from goalint.commands import options
from goalint.findings import Level
from goalint.reports.colour import paint_for
from goalint.reports.render import FORMATS, render


@click.command("check")
@options.range_options
@click.option("--all", "whole_tree", is_flag=True, help="Check a whole tree, with the rules that need no base.")
@options.claim_options
@options.config_option
@options.selection_options
@click.option("--approved", metavar="REASON", envvar="GOALINT_APPROVED", help="Let the change through, on the record.")
@click.option("--baseline", metavar="FILE", help="Set apart the findings that FILE lists.")
@click.option("--write-baseline", metavar="FILE", help="List the findings in FILE, and pass.")
@options.report_options(*FORMATS)
@options.work_options
@options.with_request
def command(
    request: Request,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: Level | None,
    approved: str | None,
    baseline: str | None,
    write_baseline: str | None,
    format: str,
    output: str | None,
) -> None:
    """Finds what a change did to the metric instead of the goal.

    With no range option it compares the working tree with the merge base of HEAD and the default branch.
    Exits 0 when it passed, 1 when it failed, 2 when it could not run, and 3 when a claim needs a person.
    """
    gate = Gate(select, ignore, fail_on, approved or "", baseline)
    if write_baseline is None:
        report = run_check(request, gate)
    else:
        from goalint.check.adoption import record_baseline

        report = record_baseline(request, gate, write_baseline)
    options.finish(render(report, format, paint_for(output)), output, report.outcome.exit_code)
