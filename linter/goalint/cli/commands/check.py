"""`goalint check`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.base.findings import Level
from goalint.check.model import GateSettings
from goalint.check.opening import Request
from goalint.check.reports.render import FORMATS, render
from goalint.check.run import run_check
from goalint.cli.commands import options
from goalint.cli.commands.run_options import run_options, with_run


@click.command("check", context_settings={"allow_extra_args": True})
@options.range_options
@click.option("--all", "whole_tree", is_flag=True, help="Check a whole tree, with the rules that need no base.")
@options.claim_options
@click.option("--commit-msg", is_flag=True, help="As --message, for a hook that is handed the file last.")
@click.option("--plan", "plans", metavar="FILE", multiple=True, help="Hold the change against this plan or story.")
@options.config_option
@options.selection_options
@click.option("--approved", metavar="REASON", envvar="GOALINT_APPROVED", help="Let the change through, on the record.")
@click.option("--baseline", metavar="FILE", help="Set apart the findings that FILE lists.")
@click.option("--write-baseline", metavar="FILE", help="List the findings in FILE, and pass.")
@options.report_options(*FORMATS)
@run_options
@options.work_options
@options.with_request
@with_run
def command(
    request: Request,
    commit_msg: bool,
    plans: tuple[str, ...],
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
    request = _with_last_argument(request, click.get_current_context().args, commit_msg)
    if plans and request.range.whole_tree:
        raise click.UsageError("--plan needs a change to hold against the plan, so it cannot go with --all")
    request = request._replace(statement=request.statement._replace(plans=tuple(dict.fromkeys(plans))))
    gate = GateSettings(select, ignore, fail_on, approved or "", baseline)
    if write_baseline is None:
        report = run_check(request, gate)
    else:
        from goalint.check.adoption import record_baseline

        report = record_baseline(request, gate, write_baseline)
    options.finish(render(report, format, paint_for(output)), output, report.outcome.exit_code)


def _with_last_argument(request: Request, arguments: list[str], commit_msg: bool) -> Request:
    """pre-commit puts the user's `args` between a hook's command and the message file, which `--message` needs next."""
    if commit_msg and len(arguments) == 1:
        return request._replace(range=request.range._replace(message_file=arguments[0]))
    if commit_msg:
        raise click.UsageError("--commit-msg needs one argument, the message file")
    if arguments:
        raise click.UsageError(
            f"unexpected argument {arguments[0]!r}: check takes a change, as in --base REV, not paths"
        )
    return request
