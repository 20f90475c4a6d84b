"""`goalint explain`."""

from __future__ import annotations

import click
from click.shell_completion import CompletionItem

from goalint.base.colour import paint_for
from goalint.check.plugins import installed_catalog
from goalint.check.reports import manual
from goalint.cli.commands import options


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    rules = installed_catalog().rules()
    return [CompletionItem(rule.id, help=rule.name) for rule in rules if rule.id.startswith(typed.upper())]


@click.command("explain")
@click.argument("rule", metavar="ID", shell_complete=_complete)
@options.report_options("text", "json", "markdown")
def command(rule: str, format: str, output: str | None) -> None:
    """Prints a rule's manual page. ID is its id, its name, or a prefix such as G1."""
    rules = installed_catalog().matching(rule)
    if format == "json":
        options.emit(manual.rules_json(rules), output)
    elif format == "markdown":
        options.emit("\n".join(map(manual.rule_markdown, rules)), output)
    else:
        options.emit("\n".join(manual.rule_page(each, paint_for(output)) for each in rules), output)
