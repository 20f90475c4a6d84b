"""Reads what a justfile takes from outside and sets. `ci/just.py` finds its recipes.

    export MODE := env("APP_MODE", "fast")     # a lookup of APP_MODE, and a setting of MODE
    run $PORT:                                 # PORT is set for this recipe
        app -n $APP_RETRIES {{ `whoami` }}     # two commands

What a justfile exports is set for its recipes, but not for `env()` or a backtick outside them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.formats.ci import just
from goalint.formats.ci.model import Job
from goalint.formats.makefiles import Reference, logical_lines
from goalint.formats.model import Setting, Snippet, mask_expressions, snippet_at

_INTERPOLATION = r"(?<!\{)\{\{(?!\{\{)(?:(?!\{\{).)*?\}\}"
# Matches a comment, a command in backticks, the start of a lookup, or a string, which with an `x` is expanded.
_TOKEN = (
    r"""\#.*|```(?P<block>[\s\S]*?)```|`(?P<line>[^`]*)`"""
    r"""|\b(?P<call>env(?:_var(?:_or_default)?)?|shell)\(\s*"""
    r"""(?:(?P<quote>["'])(?P<literal>(?:(?!(?P=quote)).)*)(?P=quote)(?P<end>\s*[,)])?)?"""
    r"""|(?P<prefix>\b[xf])?(?:'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|'[^']*'|"(?:[^"\\]|\\.)*")"""
)


class Command(NamedTuple):
    script: Snippet
    exported: frozenset[str] = frozenset()
    in_recipe: bool = False


class Justfile(NamedTuple):
    lookups: list[Reference]
    """The keys that its expressions read. One that goes on with a value ends in `*`."""
    commands: list[Command]
    programs: list[Snippet]
    """The recipes that are in a language other than shell, each from its `#!` line."""
    settings: list[Setting]
    imports: list[str]
    modules: list[str]
    """Those with a path. Any other is in `NAME.just` or a justfile."""


def parse_justfile(text: str) -> Justfile:
    exports_all = re.search(r"(?m)^set +export\b(?! *:= *false)", text) is not None
    assigned = re.finditer(r"(?m)^(export +)?([\w-]+) *:=", text)
    settings = [Setting(row[2], None, _line(text, row.start())) for row in assigned if row[1] or exports_all]
    imports, modules = (
        re.findall(rf"""(?m)^{each} +["']([^"'\n]+)""", text) for each in (r"import\??", r"mod\?? +\S+")
    )
    found = Justfile([], [], [], settings, imports, modules)
    lines, outside = dict(logical_lines(text)), text.split("\n")
    for job in just.read("", text).jobs:
        header = lines[job.line] if job.steps else ""
        parameters = re.findall(r"\s[+*]?\$?([\w-]+)" if exports_all else r"\s[+*]?\$([\w-]+)", _parameters(header))
        _recipe(found, job, frozenset([*parameters, *(setting.key for setting in settings)]))
        for line in (line for step in job.steps if step.run for line in step.run.lines):
            outside[line - 1] = ""
    _expressions(found, snippet_at("\n".join(outside), 1))
    return found


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _parameters(header: str) -> str:
    return re.sub(r""""[^"]*"|'[^']*'|`[^`]*`""", "", header).partition(":")[0]


def _recipe(found: Justfile, job: Job, exported: frozenset[str]) -> None:
    for run in (step.run for step in job.steps if step.run):
        for each in re.finditer(_INTERPOLATION, run.text, re.DOTALL):
            _expressions(found, snippet_at(each[0], run.line_of(_line(run.text, each.start()))))
        if re.match(r"#!(?!.*\b(?:ba|da|z|k)?sh\b)", run.text):
            found.programs.append(run)
        else:
            found.commands.append(
                Command(run._replace(text=mask_expressions(run.text, _INTERPOLATION)), exported, True)
            )


def _expressions(found: Justfile, code: Snippet) -> None:
    for token in re.finditer(_TOKEN, code.text):
        line = code.line_of(_line(code.text, token.start("literal") if token["literal"] else token.start()))
        if command := token["block"] or token["line"] or (token["call"] == "shell" and token["literal"]):
            found.commands.append(Command(snippet_at(command, line)))
        elif token["call"] and token["call"] != "shell":
            found.lookups.append(Reference((token["literal"] or "") + ("" if token["end"] else "*"), line))
        elif token["prefix"] == "x":
            found.lookups.extend(Reference(name, line) for name in re.findall(r"\$\{?([A-Za-z_]\w*)", token[0]))
        elif token["prefix"]:
            for each in re.findall(_INTERPOLATION, token[0]):
                _expressions(found, snippet_at(each, line))
