"""What a script gets when it reads a file: one that it wrote itself, or one in the repository."""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE
from goalint.analyses.env.shellflow import scans
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.state import Variable
from goalint.analyses.env.shellflow.values import Piece, Value, either, joined, noted, opaque, template_of
from goalint.base import limits
from goalint.base.places import Site

SUBSTITUTED = "/dev/fd/63"
"""The path that stands for a `<(…)`."""


def _slot(path: Value) -> str:
    """Written files are kept among the variables, so that they follow the script's paths."""
    return f"file {template_of(path)}"


def is_kept(path: Value) -> bool:
    """Whether the path is a file, and is known well enough not to be taken for another."""
    text = template_of(path)
    return not text.endswith(HOLE) and not text.startswith("/dev/") and not text.isdigit() and text != "-"


def store(m: Machine, path: Value, text: Value, site: Site, append: bool = False) -> None:
    earlier = m.variable(_slot(path)).value if append else ()
    text = noted(text, site, "the file")
    is_unknown = all(piece.text.strip() == HOLE for piece in text)
    if earlier or not is_unknown or _slot(path) in m.state.variables:
        m.state.variables[_slot(path)] = Variable(joined([earlier, text]) if earlier else text)


def written(m: Machine, path: Value) -> Value:
    """The text of a file that the script itself fills, or nothing."""
    if re.fullmatch(r"/proc/[^/]+/environ", template_of(path)):
        return scans.LISTING
    return m.stdin if template_of(path) == "/dev/stdin" else m.variable(_slot(path)).value


def contents(m: Machine, path: Value) -> Value:
    """Other programs may change a file, so its text is a likely value and never a certain one."""
    if own := written(m, path):
        return tuple(piece._replace(computed=piece.computed or not piece.reads) for piece in own)
    found = [text for piece in path if piece.exact for _, text in m.find(m.absolute(piece.text), m.origin.path)]
    return either((Piece(text[: limits.FILE_BYTES], computed=True),) for text in found) if found else opaque(path)
