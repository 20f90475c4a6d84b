"""Finds commands with `goalint` in them where no reader finds a step, by searching the text for that word.

sh 'goalint check'                # a line of a Jenkinsfile
cmd = "goalint check"             # a task of poe, hatch or pdm, in pyproject.toml
ARGS = ["goalint", "check"]       # a list in a noxfile
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.ci.invocations.launches import Launch, ShellText
from goalint.analyses.ci.invocations.model import Argument
from goalint.base import limits
from goalint.base.places import Site
from goalint.formats.ci.model import CiFile
from goalint.formats.model import snippet_at

# The ends of the names of the files that have a command on a line, and of those that have it in quoted strings.
_IN_LINES = ("jenkinsfile", "justfile", ".ini")
_IN_STRINGS = (".toml", "noxfile.py")
# Matches what comes before the command in `commands = @goalint check` and in `steps { sh 'goalint check' }`.
_LEAD = r"^(commands\s*=|.*\{\s*(?=sh\b))?\s*@?"
# Matches from the start of a line with `goalint` in a string, through the further lines of its list.
_QUOTED = r"""(?m)^[^#\n]*?["'][^"'\n]*goalint(?:.*,\s*\n)*.*"""


def is_searched_as_text(path: str) -> bool:
    return path.lower().endswith((*_IN_LINES, *_IN_STRINGS))


def mentioned_in(path: str, text: str, file: CiFile | None) -> list[Launch]:
    """The commands that mention goalint, apart from those that `file`, the same text as parsed, has as steps."""
    if "goalint" not in text:
        return []
    lines = text.split("\n")
    lines_of_steps: set[int] = set()
    for run in (step.run for step in (file.steps if file else ()) if step.run and "goalint" in step.run.text):
        last = run.lines[-1]
        while last < len(lines) and lines[last - 1].rstrip().endswith((",", "\\")):
            last += 1
        lines_of_steps.update(range(run.lines[0], last + 1))
    found = _in_lines(path, lines) if path.lower().endswith(_IN_LINES) else _in_strings(text)
    return [launch for line, launch in found if line not in lines_of_steps]


def _in_lines(path: str, lines: list[str]) -> Iterator[tuple[int, Launch]]:
    for number, line in enumerate(lines, 1):
        if "goalint" in line and not line.lstrip().startswith(("//", ";")):
            command = re.sub(_LEAD, "", line[: limits.CI_MENTION_LENGTH].strip().rstrip(" }"))
            why = Argument("its exit code is ignored", Site(path, number)) if command.startswith("-") else None
            yield number, Launch(ShellText(snippet_at(command.lstrip("-@ "), number)), disarmed=why)


def _in_strings(text: str) -> Iterator[tuple[int, Launch]]:
    for found in re.finditer(_QUOTED, text):
        if not found[0].lstrip().startswith(("description", "help")):
            strings = re.findall(r"""["']([^"'\n]*)["']""", re.split(r"[\])]", found[0])[0])
            number = text.count("\n", 0, found.start()) + 1
            yield number, Launch(ShellText(snippet_at(" ".join(strings), number)))
