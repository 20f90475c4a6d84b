"""The options of the commands that run code."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., object])


def sandbox_options(command: Command) -> Command:
    """Adds the parameters `wrapper` and `no_sandbox`, which are the arguments of `choose` in `analyses.sandbox`."""
    wrapper = click.option(
        "--sandbox",
        "wrapper",
        metavar="WRAPPER",
        help="Run code inside this command instead of goalint's own sandbox. {jail} stands for the copy's path.",
    )
    no_sandbox = click.option("--no-sandbox", is_flag=True, help="Run code unconfined, with your own rights.")
    return wrapper(no_sandbox(command))
