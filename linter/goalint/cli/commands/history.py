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
@options.metric_option
@click.option("--removed", metavar="NAME", multiple=True, help="A symbol to count, for --metric symbols.")
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
def command(
    revisions: tuple[str, ...],
    most: int | None,
    metric: str | None,
    removed: tuple[str, ...],
    config: str | None,
    format: str,
    output: str | None,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Sets a metric's count beside its real one at each commit of RANGE, such as v1.0..HEAD.

    RANGE is as for `git log`, and defaults to HEAD.
    """
    named = options.items_in(removed, metric)
    history = history_of(".", revisions or ("HEAD",), config, most, jobs, not no_cache, metric or "env", named)
    options.emit(render(history, format, paint_for(output)), output)
