"""What a script gets when it reads a file: one that it wrote itself, or one in the repository.

    echo APP_PORT > names; printenv "$(cat names)"    # reads APP_PORT

Both a path and a text are a `Value`: the set of strings that it may be (`values.py`).
"""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE
from goalint.analyses.env.shellflow import scans
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.state import Variable
from goalint.analyses.env.shellflow.values import Value, Variant, either, joined, opaque, template_of, traced
from goalint.base import limits
from goalint.base.places import Site

SUBSTITUTED = "/dev/fd/63"
"""The path that stands for a `<(…)`."""


def _variable_for(path: Value) -> str:
    """A written file is kept as a variable of this name, so that branches copy and join it like any other."""
    return f"file {template_of(path)}"


def is_tracked(path: Value) -> bool:
    """Whether the path is a file, and is known well enough not to be taken for another."""
    text = template_of(path)
    return not text.endswith(HOLE) and not text.startswith("/dev/") and not text.isdigit() and text != "-"


def store(shell: AbstractShell, path: Value, text: Value, site: Site, append: bool = False) -> None:
    """Records that the script writes `text` to a file."""
    earlier = shell.variable(_variable_for(path)).value if append else ()
    text = traced(text, site, "the file")
    is_unknown = all(variant.text.strip() == HOLE for variant in text)
    if earlier or not is_unknown or _variable_for(path) in shell.state.variables:
        shell.state.variables[_variable_for(path)] = Variable(joined([earlier, text]) if earlier else text)


def written(shell: AbstractShell, path: Value) -> Value:
    """The text of a file that the script itself fills, or nothing."""
    if re.fullmatch(r"/proc/[^/]+/environ", template_of(path)):
        return scans.WHOLE_ENVIRONMENT
    return shell.stdin if template_of(path) == "/dev/stdin" else shell.variable(_variable_for(path)).value


def contents(shell: AbstractShell, path: Value) -> Value:
    """Other programs may change a file, so its text is a likely value and never a certain one."""
    if own := written(shell, path):
        return tuple(variant._replace(computed=variant.computed or not variant.reads) for variant in own)
    found = [
        text
        for variant in path
        if variant.exact
        for _, text in shell.find(shell.absolute(variant.text), shell.origin.path)
    ]
    return either((Variant(text[: limits.FILE_BYTES], computed=True),) for text in found) if found else opaque(path)
