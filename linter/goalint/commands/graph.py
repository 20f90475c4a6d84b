"""`goalint graph`."""

from __future__ import annotations

import click

from goalint.commands import options
from goalint.graph.paths import journey_of
from goalint.graph.report import FORMATS, render
from goalint.reports.colour import paint_for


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
    journey = journey_of(key, ".", rev, config, jobs, not no_cache)
    options.emit(render(journey, format, paint_for(output)), output)
