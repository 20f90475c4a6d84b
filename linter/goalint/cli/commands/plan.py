"""`goalint plan`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.base.escape import printable
from goalint.check.opening import Request
from goalint.cli.commands import options
from goalint.cli.commands.model_options import model_options
from goalint.tools.consult.command import ModelCommand
from goalint.tools.plan.model import Mode
from goalint.tools.plan.reports import json, markdown, sarif, text, wording
from goalint.tools.plan.sources import plans_among, prompt_for_plan, read_reply, review_plans


@click.command("plan")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode], case_sensitive=False),
    default=Mode.FULL.value,
    show_default=True,
    help="quick leaves out scalability and errors; security is security and integration; auto picks quick or full.",
)
@click.option("--only-plans", is_flag=True, help="Skip each FILE that is not in a place for plans, as a hook must.")
@click.option("--prompt", is_flag=True, help="Print a prompt that asks any model to review the plan, and stop.")
@click.option("--reply", metavar="FILE", help="Check a model's reply to that prompt, and add what holds. - is stdin.")
@model_options(required=False)
@options.range_options
@options.config_option
@options.report_options("text", "markdown", "json", "sarif")
@options.work_options
@options.with_request
def command(
    request: Request,
    files: tuple[str, ...],
    mode: str,
    only_plans: bool,
    prompt: bool,
    reply: str | None,
    model_command: str | None,
    timeout: float,
    format: str,
    output: str | None,
) -> None:
    """Finds what will go wrong with a plan, before the work.

    With no FILE it takes the changed plans in the usual places, such as docs/plans/ and specs/*/plan.md,
    and where the policy's `plans` says.

    Exits 0 for PROCEED, 1 for REVISE, 3 for HARDEN, and 2 when it could not run.
    """
    if prompt + (reply is not None) + (model_command is not None) > 1:
        raise click.UsageError("give only one of --prompt, --reply and --model-command")
    if reply == "-" and "-" in files:
        raise click.UsageError("the plan and the reply cannot both come from stdin")
    named = plans_among(files, request) if only_plans and files else files
    if files and not named and (prompt or reply is not None):
        raise click.UsageError("none of the files is in a place for plans")
    if prompt:
        options.finish(prompt_for_plan(named, request, Mode(mode)), output, 0)
    asking = None if model_command is None else ModelCommand(model_command, timeout)
    model = asking if reply is None else read_reply(reply)
    reviews = review_plans(named, request, Mode(mode), model) if named or not files else []
    for asked in filter(None, (review.consultation for review in reviews)):
        for warning in [asked.failure] if asked.failure else wording.dropped(asked):
            click.echo(f"goalint: warning: {printable(warning)}", err=True)
    renderers = {
        "text": lambda: text.render(reviews, paint_for(output)),
        "markdown": lambda: markdown.render(reviews),
        "json": lambda: json.render(reviews, Mode(mode)),
        "sarif": lambda: sarif.render(reviews),
    }
    verdict = wording.overall_verdict(reviews)
    options.finish(renderers[format](), output, verdict.exit_code if verdict else 0)
