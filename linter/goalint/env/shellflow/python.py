"""Finds the reads in Python code that a script holds."""

from __future__ import annotations

import re

from goalint.env.model import HOLE
from goalint.env.shellflow.machine import Machine
from goalint.env.shellflow.values import Piece
from goalint.places import Site


def read_python(m: Machine, code: Piece, site: Site) -> None:
    for key in re.findall(
        r"""(?:environ\[|environ\.get\(|getenv\()\s*(?:["']((?:\w|\{\?\})+)["']\s*[,\])])?""", code.text
    ):
        m.lookup_exported(code.saying(key or HOLE), site, "python")
