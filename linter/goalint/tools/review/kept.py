"""Writes probes (a review's generated calls) into the user's tree as tests. No file that is there is ever replaced."""

from __future__ import annotations

import itertools
import os
import re
import select
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from goalint.base.errors import GoalintError, Unreadable
from goalint.base.output import write_atomically
from goalint.check.change import Change
from goalint.tools.review.go.files import go_file
from goalint.tools.review.inputs.files import own_path
from goalint.tools.review.python.files import python_file
from goalint.tools.review.results import KeptTest
from goalint.tools.review.verdict import Review

MARK = "Probes kept by `goalint review`."
_NAME = r"test_adversarial_\w+\.py|\w+_adversarial(_\d+)?_test\.go"
"""Matches `shop_adversarial_test.go` and `test_adversarial_shop.py`."""


def test_source(tests: Sequence[KeptTest], without: str = "") -> str:
    """A whole file. A Go declaration that is in `without` is left out, since its package has it already."""
    preamble = list(dict.fromkeys(piece for test in tests for piece in test.preamble))
    code = [test.code for test in tests]
    if tests[0].file.endswith(".go"):
        fresh = [piece for piece in preamble if piece.startswith(("package ", "import ")) or piece not in without]
        return f"// {MARK}\n\n{go_file(fresh, code)}"
    return f'"""{MARK}"""\n\n{python_file(preamble, code)}'


def fresh_reproductions(change: Change) -> list[str]:
    """Kept tests that are not in the base yet. They fail until their bugs are fixed, and must not stop a review."""
    added = (
        file for file in change.files if file.old_path is None and re.fullmatch(_NAME, os.path.basename(file.path))
    )
    return [file.path for file in added if MARK in (file.new_text or "")[:100]]


class Kept(NamedTuple):
    files: Sequence[str] = ()
    notes: Sequence[str] = ()
    """On what was not written."""
    failing: int = 0
    """How many tests of findings are now in the tree."""


def keep_tests(review: Review, root: str) -> Kept:
    mode, probes = review.evidence.settings.test_persistence, review.evidence.probes
    failing = [finding.test for finding in review.findings if finding.test]
    tests = failing + [probe.passing for probe in probes if probe.passing and mode == "always"]
    if mode == "never" or not tests:
        return Kept()
    if mode == "ask" and not _agreed(len(tests)):
        return Kept(notes=["no test was kept, since nobody answered yes"])
    written = []
    notes: list[str] = []
    for file in dict.fromkeys(test.file for test in tests):
        try:
            written += _keep(root, file, {test.name: test for test in tests if test.file == file}.values(), notes)
        except (Unreadable, GoalintError, OSError) as error:
            notes.append(f"{file} was not written: {error}")
            failing = [test for test in failing if test.file != file]
    return Kept(written, notes, len({(test.file, test.name) for test in failing}))


def _agreed(count: int) -> bool:
    """Away from a terminal, only an answer that is already waiting counts."""
    try:
        if not sys.stdin.isatty() and not select.select([sys.stdin], [], [], 0)[0]:
            return False
        print(f"Keep {count} probe(s) as tests in the repository? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    except (OSError, ValueError, AttributeError):
        return False


def _keep(root: str, file: str, tests: Iterable[KeptTest], notes: list[str]) -> list[str]:
    if os.path.isabs(file) or ".." in file.split("/") or not re.fullmatch(_NAME, os.path.basename(file)):
        raise Unreadable("that is no place for a kept test")
    folder = Path(own_path(root, os.path.dirname(file)))
    others = (each for each in folder.glob("*adversarial*") if each.is_file())
    earlier = "\n".join(each.read_text(errors="replace") for each in others)
    fresh = [test for test in tests if f" {test.name}(" not in earlier]
    if not fresh:
        notes.append(f"the tests for {file} were kept by an earlier review")
        return []
    numbered = (re.sub(r"(_test\.go|\.py)$", rf"_{number}\1", file) for number in itertools.count(2))
    free = next(path for path in itertools.chain([file], numbered) if not os.path.lexists(os.path.join(root, path)))
    write_atomically(os.path.join(root, free), test_source(fresh, earlier))
    return [free]
