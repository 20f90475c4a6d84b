"""Finds the reads in Python code that a script holds, such as `python -c 'print(os.environ["APP_X"])'`.

The code is analysed as a tree of one file. Each key that it reads is then looked up as a child of the script sees it.
"""

from __future__ import annotations

import re
import textwrap
from functools import lru_cache

from goalint.analyses.env.model import HOLE, Read, united
from goalint.analyses.env.shellflow.abstract_shell import PLACEHOLDER, AbstractShell
from goalint.analyses.env.shellflow.values import Value, Variant
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

_PATH = "script.py"
_MAY_READ = r"env|expandvars|getattr|eval|exec|vars|import_|__import__|__dict__|subprocess|popen|system"
"""Code that has none of these words, as `print(1)` has none, is not analysed."""


def read_python(shell: AbstractShell, code: Variant, site: Site, is_document: bool) -> list[Value]:
    """The values that the code reads. With `is_document`, it is the here-document at `site`, line for line."""
    values = []
    for read in _reads(code.text) if re.search(_MAY_READ, code.text) else ():
        line = site.line + read.site.line - 1
        place = Site(site.path, line) if is_document and line < site.end_line else site
        key = code.with_text(read.key.replace(PLACEHOLDER, HOLE))
        values.append(shell.lookup_exported(key, place, f"{read.via} in Python", read.style))
    return values


@lru_cache(maxsize=64)
def _reads(code: str) -> tuple[Read, ...]:
    from goalint.analyses.env.code import CodeAnalysis

    source = textwrap.dedent(code.replace(HOLE, PLACEHOLDER)).encode(errors="replace")
    program = Program(Memory({_PATH: source}))
    analysis = CodeAnalysis(program, Language.PYTHON, (), (Role.PRODUCTION,))
    usage = united([analysis.readers(), analysis.writers()])
    gaps = (*usage.gaps, *program.gaps([_PATH])) if "env" in code else ()
    unread = [Read(HOLE, Site(_PATH, gap.line), "unread code", Role.PRODUCTION) for gap in gaps[:1]]
    return tuple(read for read in (*usage.reads, *unread) if not read.copies)
