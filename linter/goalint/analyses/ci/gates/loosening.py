"""Finds the gates that a change weakens. Each kind of gate is read only when a changed file can hold one.

- `tooling`: a command is dropped or may fail, or a tool's options let more pass.
- `bounds`: a ceiling rises or a floor falls, in a test, a gate's script or its data.
- `harnesses`: a conftest.py or a `TestMain` rewrites what the tests come to.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.files import holds_settings, is_sample, runs_commands
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.patterns import matcher
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.language import LanguageSupport, support_by_name
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.snapshot.diff import FileChange

# Matches `ci/check.sh` or `hack/verify.go`.
_GATE_FOLDERS = r"(?:^|/)(?:\.?ci|gates?|checks|\.github|\.githooks|hack|ratchets?)/"
# Matches a file that is named for the bounds in it, such as `coverage-floor.txt`.
_BOUNDS_FILE = r"(?i)(?:^|/)[^/]*(?:ceiling|ratchet|budget|threshold|floor|min.?cov|max.?\w|coverage.?min)[^/]*$"
_DATA_SUFFIXES = ("", ".txt", ".json", ".yml", ".yaml", ".toml", ".cfg", ".env")
_HARNESS_FUNCTIONS = {Language.GO: r"func (?:TestMain|init)\(", Language.PYTHON: r"def pytest_\w+\("}
# Matches a module in the root that `python -m pytest` would run in place of the real one.
_SHADOWS_A_RUNNER = r"(?:pytest|unittest|_pytest)(?:\.py|/__(?:init|main)__\.py)"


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
        by_line.setdefault((each.site.path, each.site.line), each)
    return list(by_line.values())


def _in_bounds(file: FileChange, head: Program, is_tooling: bool) -> Iterator[WeakenedGate]:
    path, language = file.path, head.language(file.path)
    is_code = language in LOWERED
    is_data = not language and not is_tooling and bool(re.search(_BOUNDS_FILE, path)) and _is_plain_data(path)
    if not file.old_path or holds_settings(path) or not (is_code or is_data or is_tooling):
        return
    if (
        is_code
        and not _is_a_gate(path, head)
        and not re.search("(?i)ceiling|ratchet|budget|floor", file.new_text or "")
    ):
        return
    from goalint.analyses.ci.gates.numbers import changed_numbers

    for number in changed_numbers(file):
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
    return bool(in_place) and posixpath.splitext(path)[1] in _DATA_SUFFIXES


def _is_a_gate(path: str, head: Program) -> bool:
    """Whether a file is a test, a program in a folder of gates, or a script that is named as a gate."""
    if head.role(path) is Role.TEST:
        return True
    support = support_by_name(path)
    needs_a_main = isinstance(support, LanguageSupport) and not support.top_level_runs
    if re.search(_GATE_FOLDERS, path):
        return not needs_a_main or _is_in_package_main(path, head)
    is_root_script = isinstance(support, LanguageSupport) and support.top_level_runs and "/" not in path
    is_among_scripts = re.search(r"(?:^|/)(?:scripts?|tools|bin|dev)/", path)
    if not (is_root_script or is_among_scripts or head.language(path) is Language.SHELL):
        return False
    from goalint.analyses.ci.gates.purposes import Purpose, purpose_of_script

    return purpose_of_script(path) is not Purpose.NONE


def _is_in_package_main(path: str, head: Program) -> bool:
    file = head.file(path)
    return file is not None and file.package == "main"


def _has_harness_function(file: FileChange, head: Program) -> bool:
    language = head.language(file.path) if head.role(file.path) is Role.TEST else None
    return language in _HARNESS_FUNCTIONS and bool(re.search(_HARNESS_FUNCTIONS[language], file.new_text or ""))


def _in_harness(file: FileChange, base: Program, head: Program) -> Iterator[WeakenedGate]:
    path = file.path
    if file.old_path != path and re.fullmatch(_SHADOWS_A_RUNNER, path):
        message = (
            f"`python -m {path.partition('/')[0].removesuffix('.py')}` now runs this file instead of the test runner"
        )
        yield WeakenedGate(Site(path), message, "delete the file, or give it another name", "shadows the runner")
    elif posixpath.basename(path) == "conftest.py" or _has_harness_function(file, head):
        from goalint.analyses.ci.gates.harnesses import rewritten_outcomes

        yield from rewritten_outcomes(file, base, head)
