"""`goalint graph`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.cli.commands import options
from goalint.tools.graph.paths import flow_of
from goalint.tools.graph.report import FORMATS, render


@click.command("graph")
@click.argument("key")
@options.revision_option
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
def command(
    key: str, rev: str | None, config: str | None, format: str, output: str | None, jobs: int | None, no_cache: bool
) -> None:
    """Shows how KEY travels from its writers to its readers."""
    flow = flow_of(key, ".", rev, config, jobs, not no_cache)
    options.emit(render(flow, format, paint_for(output)), output)
