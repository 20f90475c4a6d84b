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
from goalint.tools.plan.sources import review_plans


@click.command("plan")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode], case_sensitive=False),
    default=Mode.FULL.value,
    show_default=True,
    help="quick leaves out scalability and errors; security is security and integration; auto picks quick or full.",
)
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
    model_command: str | None,
    timeout: float,
    format: str,
    output: str | None,
) -> None:
    """Finds what will go wrong with a plan, before the work.

    With no FILE it takes the changed plans under docs/plans/ and .topia/features/*/plan.md.
    Exits 0 for PROCEED, 1 for REVISE, 3 for HARDEN, and 2 when it could not run.
    """
    reviews = review_plans(
        files, request, Mode(mode), None if model_command is None else ModelCommand(model_command, timeout)
    )
    for asked in filter(None, (review.consultation for review in reviews)):
        warnings = (
            [asked.failure] if asked.failure else [f"dropped a finding of the model: {why}" for why in asked.dropped]
        )
        for warning in dict.fromkeys(warnings):
            click.echo(f"goalint: warning: {printable(warning)}", err=True)
    renderers = {
        "text": lambda: text.render(reviews, paint_for(output)),
        "markdown": lambda: markdown.render(reviews),
        "json": lambda: json.render(reviews, Mode(mode)),
        "sarif": lambda: sarif.render(reviews),
    }
    verdict = wording.overall_verdict(reviews)
    options.finish(renderers[format](), output, verdict.exit_code if verdict else 0)
