"""`goalint schema`."""

from importlib import resources

import click

from goalint.cli.commands import options


@click.command("schema")
@click.argument("kind", type=click.Choice(["policy", "claim"], case_sensitive=False))
@click.option("--output", "-o", metavar="FILE", help="Write the schema to FILE.")
def command(kind: str, output: str | None) -> None:
    """Prints the JSON Schema of the policy or of a claim file, for an editor."""
    options.emit(resources.files("goalint.cli").joinpath(f"schemas/{kind}.schema.json").read_text("utf-8"), output)
