"""`goalint reads`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.check.reads import list_reads
from goalint.check.reports.reads import FORMATS, render
from goalint.cli.commands import options


@click.command("reads")
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@options.revision_option
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
def command(
    keys: tuple[str, ...],
    rev: str | None,
    config: str | None,
    format: str,
    output: str | None,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Lists the environment keys that this tree reads and writes, and where."""
    listing = list_reads(".", rev, keys, config, jobs, not no_cache)
    options.emit(render(listing, format, paint_for(output)), output)
