"""The options of the commands that can consult a model."""

from __future__ import annotations

import click

from goalint.cli.commands.options import Decorator, together


def model_options(*, required: bool) -> Decorator:
    """Adds `model_command` and `timeout`. Neither has a default from the policy or the environment."""
    return together(
        click.option(
            "--model-command",
            metavar="CMD",
            required=required,
            help="A shell command that reads a prompt on stdin and prints a model's reply.",
        ),
        click.option(
            "--timeout",
            "--model-timeout",
            type=click.FloatRange(min=0, min_open=True),
            default=120,
            show_default=True,
            metavar="SECONDS",
            help="Stop the model command after this long.",
        ),
    )
