"""`goalint reads`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.base.places import Role
from goalint.check.reads import HALVES, list_reads
from goalint.check.reports.reads import FORMATS, render
from goalint.cli.commands import options


@click.command("reads")
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.option("--only", type=click.Choice(HALVES, case_sensitive=False), help="List only the readers or the writers.")
@click.option("--role", type=click.Choice(Role, case_sensitive=False), help="List only the uses in this kind of code.")
@options.revision_option
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
def command(
    keys: tuple[str, ...],
    only: str | None,
    role: Role | None,
    rev: str | None,
    config: str | None,
    format: str,
    output: str | None,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Lists the environment keys that this tree reads and writes, and where."""
    listing = list_reads(".", rev, keys, config, jobs, not no_cache, only, role)
    options.emit(render(listing, format, paint_for(output)), output)
