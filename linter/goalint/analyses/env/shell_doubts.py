"""Finds the lines of a script that spell a key in a way that following the script does not explain.

    name=APP_X; tool --from-env "$name"    # an unknown program may read the key that it is given
    echo 'port=$APP_X' > template          # something else may expand the text
    echo "APP_X is gone"                   # only a message, so it is not doubtful

The script is followed once more, to see which texts with the key leave it: for a program, a file or a child's variable.
Each of those must be prose or a writer. A doubt keeps a claim that the key is gone from being proved.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.model import spells
from goalint.analyses.env.shellflow.abstract_shell import FileFinder, Handed
from goalint.analyses.env.shellflow.interpreter import Interpreter
from goalint.base.places import Site
from goalint.languages.shell.frontend import parse_cached

# Matches `git` and `log_warning`.
_HARMLESS = (
    r"(?i)git|find|(?:.*[-_:])?(?:log|warn(?:ing)?|err(?:or)?|die|fail|fatal|abort|info|debug|msg|say|note|usage|help)"
    r"(?:[-_:].*)?"
)
_PASSES_ON = ("-e", "--env", "-u", "--unset", "--build-arg", "--preserve-env", "unset")
"""The words after which a key is handed on or unset, and not read."""


def doubtful_lines(text: str, key: str, path: str = "", find: FileFinder = lambda _template, _script: []) -> list[int]:
    """The lines of the script at `path`, or of commands that are part of another file."""
    shell = Interpreter(path, find)
    shell.watched = key
    (shell.follow_file if path else shell.follow_snippet)(text)
    lines = text.split("\n")

    def spelling(places: list[Site]) -> Iterator[int]:
        spans = (range(each.line, max(each.line, each.end_line) + 1) for each in places if each.path == path)
        return (line for span in spans for line in span if spells("".join(lines[line - 1 : line]), key))

    found = set()
    for each in shell.handed:
        variant = each.variant
        callers = [variant.call_site.site] if variant.call_site else []
        line = next(spelling([each.site, *callers, *(step.site for step in variant.trail)]), 0)
        if not spells(variant.text, key):  # A bound has cut the text, so the key is looked for where it was written.
            found.add(line)
        elif not _is_explained(each, key):
            found.add(line or next(spelling([Site(path, 1, 0, len(lines))]), 0))
    # What the script sets and never uses may be for a script that sources it.
    for name, variable in shell.state.variables.items():
        if name.isidentifier() and not re.search(rf"\$\{{?[!#]?{name}\b", text):
            named = (each for value in variable.as_list for each in value if each.text == key)
            found.update(spelling([step.site for each in named for step in each.trail]))
    unparsed = [part.at.site(path) for part in parse_cached(text).unparsed]
    found.update(line for line in spelling(unparsed) if not lines[line - 1].lstrip().startswith("#"))
    return sorted(found - {0})


def _is_explained(handed: Handed, key: str) -> bool:
    text = handed.variant.text
    if re.fullmatch(_HARMLESS, handed.program[:100]) or (text == key and handed.before in _PASSES_ON):
        return True
    for found in re.finditer(rf"(?<!\w){re.escape(key)}(?!\w)", text):
        head = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
        tail = text[found.end() : found.end() + 200].partition("\n")[0]
        is_comment = re.match(r"\s*(?:#|//)", head)
        # Matches `$KEY`, `%(KEY`, `{{ .KEY`, `printenv KEY` and `--from KEY`.
        is_looked_up = re.search(r"(?:[$%][{(]*|\{\{[ .]*|\bprintenv |(?<!\w)--[\w-]+[ =])\Z", head)
        is_passed = re.search(rf"(?<![\w-])(?:{'|'.join(_PASSES_ON)})[ =][\w,]*\Z", head)
        # Matches `KEY=`, `KEY: ` and `"KEY": `.
        is_set = re.match(r"""["']?\s*(?:=(?!=)|: )""", tail)
        is_prose = re.search(r"[a-z]{2}[:,]? `?\Z", head) or re.match(r"[`:,]? \(?[a-z]{2}", tail)
        if not (is_comment or is_passed or (not is_looked_up and (is_set or is_prose))):
            return False
    return True
