"""`goalint completion`."""

import click
from click.shell_completion import get_completion_class

from goalint.cli.commands import options


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Prints the script that completes goalint's commands and options in a shell."""
    if completion := get_completion_class(shell):
        root = click.get_current_context().find_root().command
        options.emit(completion(root, {}, "goalint", "_GOALINT_COMPLETE").source())
