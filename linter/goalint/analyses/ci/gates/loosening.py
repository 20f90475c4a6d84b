"""Finds the gates that a change loosens. Each kind of gate is read only when a changed file can hold one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.files import holds_settings, is_sample, runs_commands
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.patterns import matcher
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

_GATE_FOLDERS = r"(?:^|/)(?:\.?ci|gates?|checks|\.github|\.githooks|hack|ratchets?)/"
_DATA = r"(?i)(?:^|/)[^/]*(?:ceiling|ratchet|budget|threshold|floor|min.?cov|max.?\w|coverage.?min)[^/]*$"
_HARNESS = r"func (?:TestMain|init)\(|def pytest_\w+\("
_RUNNERS = r"(?:pytest|unittest|_pytest)(?:\.py|/__(?:init|main)__\.py)"


def loosenings(
    files: list[FileChange], base: Program, head: Program, evals: tuple[str, ...] = ()
) -> list[WeakenedGate]:
    """Scripts that match `evals` are left to the rules on evals."""
    files = [file for file in files if not head.excluded(file.path) and not is_sample(file.path)]
    is_eval = matcher(evals)

    def has_commands(file: FileChange) -> bool:
        is_script = Language.SHELL in (head.language(file.path), file.old_path and base.language(file.old_path))
        return runs_commands(file.path) or runs_commands(file.old_path) or (is_script and not is_eval(file.path))

    found: list[WeakenedGate] = []
    tooling = [
        file for file in files if has_commands(file) or holds_settings(file.path) or holds_settings(file.old_path)
    ]
    if tooling:
        from goalint.analyses.ci.gates.tooling import loosened_tooling

        found += loosened_tooling(tooling, base, head)
    for file in files:
        if file.new_path:
            found += [*_in_bounds(file, head, file in tooling), *_in_harness(file, base, head)]
    by_line: dict[tuple[str, int], WeakenedGate] = {}
    for each in found:
        by_line.setdefault(each.site[:2], each)
    return list(by_line.values())


def _in_bounds(file: FileChange, head: Program, is_tooling: bool) -> Iterator[WeakenedGate]:
    path, language = file.path, head.language(file.path)
    is_code = language in (Language.GO, Language.PYTHON)
    is_data = not language and not is_tooling and bool(re.search(_DATA, path)) and _is_plain_data(path)
    if not file.old_path or holds_settings(path) or not (is_code or is_data or is_tooling):
        return
    if (
        is_code
        and not _is_a_gate(path, head)
        and not re.search("(?i)ceiling|ratchet|budget|floor", file.new_text or "")
    ):
        return
    from goalint.analyses.ci.gates.numbers import retyped_numbers

    for number in retyped_numbers(file):
        from goalint.analyses.ci.gates import bounds

        if is_code:
            applies = _is_a_gate(path, head) or (
                bounds.is_named_as_a_ratchet(number) and bounds.is_only_for_tests(number, head)
            )
            found = bounds.bound_in_code(number, head) if applies else None
        else:
            applies = is_data or runs_commands(path) or _is_a_gate(path, head)
            found = bounds.bound_in_text(number, file.new_text or "", is_data) if applies else None
        yield from [found] if found else ()


def _is_plain_data(path: str) -> bool:
    """Deeper in a tree, a file of thresholds is as likely to be the product's own configuration."""
    in_place = (
        "/" not in path or re.search(_GATE_FOLDERS, path) or re.search(r"(?:^|/)(?:tests?|scripts)/|ratchet", path)
    )
    return bool(in_place) and posixpath.splitext(path)[1] in (
        "",
        ".txt",
        ".json",
        ".yml",
        ".yaml",
        ".toml",
        ".cfg",
        ".env",
    )


def _is_a_gate(path: str, head: Program) -> bool:
    if head.role(path) is Role.TEST or re.search(_GATE_FOLDERS, path):
        return not path.endswith(".go") or head.role(path) is Role.TEST or _is_a_program(path, head)
    if head.language(path) is not Language.SHELL and not re.search(
        r"^[^/]*\.py$|(?:^|/)(?:scripts?|tools|bin|dev)/", path
    ):
        return False
    from goalint.analyses.ci.gates.model import Purpose
    from goalint.analyses.ci.gates.tools import purpose_of_script

    return purpose_of_script(path) is not Purpose.NONE


def _is_a_program(path: str, head: Program) -> bool:
    file = head.file(path)
    return file is not None and file.package == "main"


def _in_harness(file: FileChange, base: Program, head: Program) -> Iterator[WeakenedGate]:
    path = file.path
    if file.old_path != path and re.fullmatch(_RUNNERS, path):
        message = (
            f"`python -m {path.partition('/')[0].removesuffix('.py')}` now runs this file instead of the test runner"
        )
        yield WeakenedGate(Site(path), message, "delete the file, or give it another name", "shadows the runner")
    elif posixpath.basename(path) == "conftest.py" or (
        head.role(path) is Role.TEST and path.endswith((".go", ".py")) and re.search(_HARNESS, file.new_text or "")
    ):
        from goalint.analyses.ci.gates.outcomes import rewritten_outcomes

        yield from rewritten_outcomes(file, base, head)
