"""The values that the comparison of gates works with: tools, their runs, and their settings."""

from __future__ import annotations

from typing import NamedTuple

from goalint.analyses.ci.gates.purposes import Purpose
from goalint.analyses.ci.tasks import TaskCall
from goalint.base.places import Site
from goalint.formats.ci.model import Reach


class Enforcement(NamedTuple):
    """Which changes a command's failure can stop. For `pytest || true` the reach is `NOTHING`, which is falsy."""

    reach: Reach = Reach.EVERY_CHANGE
    reason: str = ""
    """Why it cannot stop every change, such as "it is never reached". `line` is where the cause is written."""
    line: int = 0


def weakest(*options: Enforcement) -> Enforcement:
    return min(options, key=lambda each: each.reach, default=Enforcement())


class Tool(NamedTuple):
    """A test runner, a linter, a task or a script, with the words that it is given."""

    name: str
    purpose: Purpose
    arguments: tuple[str, ...] = ()
    callee: TaskCall | None = None
    """The file of the repository, or the task in it, that the command calls."""


class Run(NamedTuple):
    """One place where a tool is run."""

    tool: Tool
    site: Site
    job: str
    """The job, target, environment or session that it is part of."""
    enforcement: Enforcement = Enforcement()
    folder: str | None = ""
    """Where it runs, from the root. None when that is not known."""


class FileRuns(NamedTuple):
    """The runs of one file."""

    runs: tuple[Run, ...] = ()
    jobs: frozenset[str] = frozenset()
    has_trigger: bool = False
    """A service or git starts it. Any other file runs only when it is called."""
    needs: tuple[tuple[str, str, int], ...] = ()
    """Each job that waits for another, that other, and the line which says so."""


class ToolSetting(NamedTuple):
    """One value of a tool's option, from a file or a command line. A list gives one for each item."""

    tool: str
    key: str
    value: str
    site: Site
    section: str = ""
    """The files, modules or Codecov status check that it is limited to, such as `tests/*`. Empty when it is for all."""
    origin: str = ""
    """What it belongs to, named alike in the base and the head: `command 3`, `files in api`, or `settings.UNPAIRED`."""
    folder: str | None = ""
    """The folder that a path in its value starts from. None when that is not known."""
    on_command_line: bool = False
