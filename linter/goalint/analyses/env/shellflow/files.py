"""What a script gets when it reads a file: one that it wrote itself, or one in the repository.

    echo APP_PORT > names; printenv "$(cat names)"    # reads APP_PORT

Both a path and a text are a `Value`: the set of strings that it may be (`values.py`).
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from goalint.analyses.env.model import HOLE
from goalint.analyses.env.shellflow import scans
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.locator import SYSTEM_FOLDERS
from goalint.analyses.env.shellflow.state import Variable
from goalint.analyses.env.shellflow.values import Value, Variant, either, joined, opaque, template_of, traced
from goalint.base.places import Site
from goalint.formats.dotenv import is_dotenv

SUBSTITUTED = "/dev/fd/63"
"""The path that stands for a `<(…)`."""
TEMPORARY = "/tmp/tmp."
"""The start of the path that stands for a file from `mktemp`."""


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
    texts = []
    for variant in path:
        known = found(shell, variant) if variant.exact or variant.globbed else []
        texts += [(Variant(text, computed=True),) for _, text in known]
        texts += [] if known else [(opaque(path)[0]._replace(from_file=may_be_own(variant)),)]
    return either(texts)


def found(shell: AbstractShell, path: Variant) -> list[tuple[str, str]]:
    """The path and text of each file of the tree that `path` can mean."""
    start = HOLE if path.text.startswith(f"{HOLE}/") else ""
    text = start + path.text.removeprefix(start).replace(HOLE, "*") if path.globbed else path.text
    return shell.find(shell.absolute(text), shell.origin.path)


def may_be_own(path: Variant) -> bool:
    """Whether a file that was not found may still be the project's, and not the system's or the operator's."""
    is_operators = (path.reads and not path.computed and path.text == HOLE) or is_dotenv(path.text)
    is_at_home = any(key == "HOME" for key, _ in path.reads)
    return not (is_operators or is_at_home or path.text.startswith(SYSTEM_FOLDERS))


def is_shown(path: Value, variables: Sequence[str] = ()) -> bool:
    """Whether it is a device, a descriptor, or a log by its own name or that of one of the `variables` that hold it."""
    names = [template_of(path).rpartition("/")[2], *variables]
    names += (key for variant in path if variant.text == HOLE for key, _ in variant.reads)
    is_log = any(re.search(r"(?i)(?<![a-z])(?:log(?:file|s)?|debug|summary)(?![a-z])", name) for name in names)
    return is_log or re.fullmatch(r"/dev/.*|\d+|-", template_of(path)) is not None


def write(shell: AbstractShell, path: Value, text: Value, site: Site) -> None:
    """Text goes into a file. Only the script knows a file from `mktemp`, and its uses are followed."""
    if not is_shown(path) and not template_of(path).startswith(TEMPORARY):
        shell.hand_over(text, site)
