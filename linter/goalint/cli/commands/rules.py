"""`goalint rules`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.check.plugins import installed_catalog
from goalint.check.reports import manual
from goalint.cli.commands import options


@click.command("rules")
@options.report_options("text", "json", "markdown")
def command(format: str, output: str | None) -> None:
    """Lists the installed rules."""
    rules = installed_catalog().rules()
    if format == "text":
        options.emit(manual.rule_list(rules, paint_for(output)), output)
    else:
        options.emit(manual.rules_json(rules) if format == "json" else manual.rules_markdown(rules), output)
