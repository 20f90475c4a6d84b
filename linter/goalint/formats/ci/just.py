"""Reads a justfile's recipes.

    check: lint (test "unit")     # a job that needs `lint` and `test`
        -@rm cover.out            # a step whose failure is ignored

Each line is a step, unless the recipe starts with `#!`, which makes it one script. `{{ … }}` is left as it is.
"""

from __future__ import annotations

import posixpath
import re

from goalint.formats.ci.files import Format
from goalint.formats.ci.model import DEFAULT_JOB, PLAIN_SHELL, Cause, CiFile, Exemption, Job, Step
from goalint.formats.ci.script import shell_of
from goalint.formats.makefiles import logical_lines
from goalint.formats.model import Snippet, joined, snippet_at

# Matches `@test filter="a:b" *more: build`, and not `name := "value"`.
_HEADER = r"""@?([A-Za-z_][\w-]*+)(?:[^:"'#]|"[^"]*+"|'[^']*+')*+:(?!=)([^#]*)"""
# Matches `alias t := test`.
_ALIAS = r"(?m)^alias +([\w-]+) *:= *([\w-]+)"
# Matches `[default]`, up to the name of the recipe that it marks.
_DEFAULT = r"(?m)^\[default\]\n(?:\[.*\n)*@?([\w-]+)"
# Matches `set shell := ["bash", "-euo", "pipefail", "-c"]`.
_SHELL = r"(?m)^set +shell *:= *\[(.*)\]"
# Matches `build` and the `test` of `(test "unit")`.
_DEPENDENCY = r"\(\s*([\w-]+)[^()]*\)|([\w-]+)"


def read(path: str, text: str) -> CiFile:
    recipes: list[tuple[Job, list[Snippet]]] = []
    body: list[Snippet] = []
    for number, line in logical_lines(text):
        if line[:1].isspace():
            body += [snippet_at(line.strip(), number)] if line.strip() else []
        elif line and not line.startswith("#"):
            body = []
            if header := re.match(_HEADER, line):
                needs = tuple(called or plain for called, plain in re.findall(_DEPENDENCY, header[2]))
                recipes.append((Job(header[1], number, needs=needs), body))
    chosen = re.search(_SHELL, text)
    shell = " ".join(["sh", *re.findall(r"[\w/.-]+", chosen[1])[1:], "-c"]) if chosen else PLAIN_SHELL
    template = Step("", "", 1, None, shell, working_directory=posixpath.dirname(path), has_expressions=False)
    aliases, names = re.findall(_ALIAS, text), [job.name for job, _ in recipes]
    jobs = [
        job._replace(
            steps=_steps(lines, template._replace(job=job.name, name=job.name)),
            needs=(*job.needs, *_called_again(lines, names)),
            aliases=tuple(alias for alias, target in aliases if target == job.name),
        )
        for job, lines in recipes
    ]
    default = re.findall(_DEFAULT, text) or names
    return CiFile(path, Format.JUST, (*jobs, Job(DEFAULT_JOB, 1, needs=tuple(default[:1]))))


def _called_again(lines: list[Snippet], names: list[str]) -> list[str]:
    """The recipes named in a line such as `{{ just_executable() }} test`."""
    words = [word for line in lines if "just_executable" in line.text for word in line.text.split()]
    return [name for name in names if name in words]


def _steps(lines: list[Snippet], template: Step) -> tuple[Step, ...]:
    if lines and lines[0].text.startswith("#!"):
        script = joined(lines)
        return (template._replace(line=script.lines[0], run=script, shell=shell_of(script.text), parts=tuple(lines)),)
    steps = []
    for line in lines:
        command, number = line.text.lstrip("@- "), line.lines[0]
        is_ignored = "-" in line.text.removesuffix(command)
        exemptions = (Exemption(Cause.DASH_PREFIX, "just", "-", number),) if is_ignored else ()
        if not command.startswith("#"):
            steps.append(template._replace(line=number, run=line._replace(text=command), exemptions=exemptions))
    return tuple(steps)
