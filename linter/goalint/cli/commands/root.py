"""The command group. It imports only the command that is run, and turns errors into exit code 2."""

from __future__ import annotations

import gc
import importlib
import os
import sys

import click

from goalint import __version__
from goalint.base import limits
from goalint.base.errors import GoalintError, blaming

_ALLOCATIONS_BETWEEN_COLLECTIONS = 8_000_000


class Commands(click.Group):
    """Finds each command as the `command` of the module with its name."""

    NAMES = (
        *("check", "reads", "audit", "history", "graph", "evals", "review", "contain", "plan", "oracle"),
        *("init", "rules", "explain", "hook", "schema", "completion"),
    )

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.NAMES:
            return None
        command: click.Command = importlib.import_module(f"goalint.cli.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # click would exit with 1, which says that the change failed.
            print("goalint: interrupted", file=sys.stderr)
            sys.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", metavar="DIR", help="Run as if started in DIR.")
@click.version_option(__version__, prog_name="goalint", message="%(prog)s %(version)s")
def goalint(folder: str | None) -> None:
    """Tells whether a change met its goal or only moved its metric."""
    if folder:
        try:
            os.chdir(folder)
        except OSError as error:
            raise GoalintError(f"cannot enter {folder}: {error.strerror}") from None


def run() -> None:
    sys.setrecursionlimit(limits.RECURSION)
    # Facts and terms are made by the million and live to the end, so frequent collections only cost time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        with blaming("goalint", sparing=(SystemExit,)):
            goalint(prog_name="goalint")
    except GoalintError as error:
        from goalint.base.escape import printable

        print("goalint: error:", "\n  ".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
