"""`goalint evals`."""

from __future__ import annotations

import click

from goalint.check import Gate, Request
from goalint.check.evals import check_evals
from goalint.commands import options
from goalint.findings import Level
from goalint.reports.colour import paint_for
from goalint.reports.render import FORMATS, render


@click.command("evals")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.config_option
@options.selection_options
@options.report_options(*FORMATS)
@options.work_options
@options.with_request
def command(
    request: Request,
    paths: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: Level | None,
    format: str,
    output: str | None,
) -> None:
    """Finds evals that cannot fail, or do not depend on the work.

    With no PATH it reads the evals that the policy names, and the workflow steps and Make recipes that run tests.
    """
    report = check_evals(paths, request, Gate(select, ignore, fail_on))
    options.finish(render(report, format, paint_for(output)), output, report.outcome.exit_code)
