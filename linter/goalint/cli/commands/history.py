"""`goalint history`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.cli.commands import options
from goalint.tools.history.report import FORMATS, render
from goalint.tools.history.walk import history_of


@click.command("history")
@click.argument("revisions", nargs=-1, metavar="[RANGE]...")
@click.option("--max-count", "-n", "most", type=click.IntRange(min=1), metavar="N", help="Take only the newest N.")
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
def command(
    revisions: tuple[str, ...],
    most: int | None,
    config: str | None,
    format: str,
    output: str | None,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Sets the registry's count beside the real one at each commit of RANGE, such as v1.0..HEAD.

    RANGE is as for `git log`, and defaults to HEAD.
    """
    history = history_of(".", revisions or ("HEAD",), config, most, jobs, not no_cache)
    options.emit(render(history, format, paint_for(output)), output)
