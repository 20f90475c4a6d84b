"""Reports the rewrites of test outcomes that the head's harness code has and the base's does not.

Harness code is a conftest.py, a pytest plugin or a Go `TestMain`. A rewrite there makes a failed test count as passed,
or keeps it from running. Each function is reported once, and hiding a file that the change itself adds is let be.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from goalint.analyses.ci.gates import go_test_main, pytest_hooks
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.places import Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

_FINDERS = {Language.GO: go_test_main.rewrites_in, Language.PYTHON: pytest_hooks.rewrites_in}


def rewritten_outcomes(file: FileChange, base: Program, head: Program) -> Iterator[WeakenedGate]:
    after = head.file(file.path)
    if after is None:
        return
    before = base.file(file.old_path) if file.old_path else None
    left_in_base = Counter((each.effect, each.detail) for each in (_FINDERS[before.language](before) if before else ()))
    reported = set()
    for each in _FINDERS[after.language](after):
        left_in_base[each.effect, each.detail] -= 1
        hidden = f"{after.folder}/{each.detail}".lstrip("/")
        is_new_path = each.detail and hidden in head.snapshot and hidden not in base.snapshot
        if left_in_base[each.effect, each.detail] < 0 and each.where not in reported and not is_new_path:
            reported.add(each.where)
            help = "let the tests decide the outcome, and fix the ones that fail"
            yield WeakenedGate(
                Site(after.path, after.line(each.at)), f"`{each.where}` now {each.effect}", help, each.where
            )
