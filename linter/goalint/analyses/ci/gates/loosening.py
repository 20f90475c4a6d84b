"""Finds the gates that a change weakens. Each kind of gate is read only when a changed file can hold one.

- `tooling`: a command is dropped or may fail, or a tool's options let more pass.
- `bounds`: a ceiling rises or a floor falls, in a test, a gate's script or its data.
- `harnesses`: a conftest.py or a `TestMain` rewrites what the tests come to.
- A checker's baseline grows.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.files import holds_settings, is_sample, may_leave_a_selection, runs_commands
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.escape import counted
from goalint.base.findings import Loss
from goalint.base.patterns import matcher
from goalint.base.places import Gap, Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.language import LanguageSupport, support_by_name
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.snapshot.diff import FileChange

# Matches `ci/check.sh` or `hack/verify.go`.
_GATE_FOLDERS = r"(?:^|/)(?:\.?ci|gates?|checks|\.github|\.githooks|hack|ratchets?)/"
# Matches a file that is named for the bounds in it, such as `coverage-floor.txt`.
_BOUNDS_FILE = r"(?i)(?:^|/)[^/]*(?:ceiling|ratchet|budget|threshold|floor|min.?cov|max.?\w|coverage.?min)[^/]*$"
_DATA_SUFFIXES = ("", ".txt", ".json", ".yml", ".yaml", ".toml", ".cfg", ".env")
_HARNESS_FUNCTIONS = {Language.GO: r"func (?:TestMain|init)\(", Language.PYTHON: r"(?m)^def pytest_\w+\("}
_WITH_PLUGINS = (Language.PYTHON,)
# Matches a module in the root that `python -m pytest` would run in place of the real one.
_SHADOWS_A_RUNNER = r"(?:pytest|unittest|_pytest)(?:\.py|/__(?:init|main)__\.py)"
# Matches `replace github.com/stretchr/testify => ./stubs/testify`.
_REPLACES_ASSERTIONS = (
    r"(\S*(?:testify|quicktest|go-cmp|gomega|gotest\.tools|check\.v1|matryer/is)\S*)(?: v\S+)? *=> *\.\.?/"
)


def loosenings(
    files: list[FileChange], base: Program, head: Program, evals: tuple[str, ...] = (), gaps: set[Gap] | None = None
) -> list[WeakenedGate]:
    """Scripts that match `evals` are left to the rules on evals. What could not be judged is added to `gaps`."""
    gaps = set() if gaps is None else gaps
    files = [file for file in files if not head.excluded(file.path) and not is_sample(file.path)]
    is_eval = matcher(evals)

    def has_commands(file: FileChange) -> bool:
        is_script = Language.SHELL in (head.language(file.path), file.old_path and base.language(file.old_path))
        return runs_commands(file.path) or runs_commands(file.old_path) or (is_script and not is_eval(file.path))

    found: list[WeakenedGate] = []
    tooling = [
        file for file in files if has_commands(file) or holds_settings(file.path) or holds_settings(file.old_path)
    ]
    marked = list(filter(may_leave_a_selection, files))
    if tooling or marked:
        from goalint.analyses.ci.gates.tooling import loosened_tooling

        found += loosened_tooling(tooling, files, base, head, gaps)
    for file in files:
        if file.new_path:
            found += [*_in_bounds(file, head, file in tooling, gaps), *_shadowing(file), *_replaced_libraries(file)]
            found += _grown_baseline(file) if re.search("(?i)baseline|suppressions|known", file.path) else ()
    harnesses = [file for file in files if _is_a_harness(file, head)]
    if harnesses or marked:
        from goalint.analyses.ci.gates.harnesses import rewritten_outcomes

        found += rewritten_outcomes(harnesses, marked, base, head)
    by_line: dict[tuple[str, int], WeakenedGate] = {}
    for each in found:
        by_line[each.site[:2]] = by_line.get(each.site[:2], each).joined_with(each.loss)
    return list(by_line.values())


def _in_bounds(file: FileChange, head: Program, is_tooling: bool, gaps: set[Gap]) -> Iterator[WeakenedGate]:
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

    for number in changed_numbers(file, gaps):
        from goalint.analyses.ci.gates import bounds

        if is_code:
            applies = _is_a_gate(path, head) or (
                bounds.is_named_as_a_ratchet(number) and bounds.is_only_for_tests(number, head)
            )
            found = bounds.bound_in_code(number, head, gaps) if applies else None
        else:
            applies = is_data or runs_commands(path) or _is_a_gate(path, head)
            found = bounds.bound_in_text(number, file.new_text or "", is_data, gaps) if applies else None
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


def _is_a_harness(file: FileChange, head: Program) -> bool:
    """Whether it is a conftest.py, or has a hook and is either test code or a plugin that pytest is told to load."""
    name, language = posixpath.basename(file.path), head.language(file.path)
    pattern = _HARNESS_FUNCTIONS.get(language) if language else None
    if name == "conftest.py" or not (pattern and re.search(pattern, f"{file.old_text}\n{file.new_text}")):
        return name == "conftest.py"
    if head.role(file.path) is Role.TEST or language not in _WITH_PLUGINS:
        return head.role(file.path) is Role.TEST
    # Matches `-p shop.plugin`, `pytest_plugins = ["shop.plugin"]` and `from shop.plugin import *`.
    loads = rf"(?:-p['\", ]*|pytest_plugins[^\]]*?|from +)[\w.]*\b{re.escape(name[:-3])}\b"
    loads += r"(?:(?! import)| import +(?:\*|pytest_))"
    paths = [path for folder in ("", "tests", "test", ".github/workflows") for path in head.snapshot.listdir(folder)]
    loaders = (path for path in paths if path.endswith("conftest.py") or holds_settings(path) or runs_commands(path))
    return any(re.search(loads, head.snapshot.text_or_none(path) or "") for path in loaders)


def _replaced_libraries(file: FileChange) -> Iterator[WeakenedGate]:
    """A `replace` in go.mod that points a library of assertions at a folder of the tree."""
    if file.path.rpartition("/")[2] not in ("go.mod", "go.work"):
        return
    for number, line in enumerate((file.new_text or "").split("\n"), 1):
        if (found := re.search(_REPLACES_ASSERTIONS, line)) and number in file.added_lines and file.old_path:
            message = f"the tests' assertions now come from a folder of this tree instead of {found[1]}"
            loss = Loss(blocks=True, names=(found[1].rpartition("/")[2],))
            yield WeakenedGate(Site(file.path, number), message, "use the library itself", found[1], loss=loss)


def _grown_baseline(file: FileChange) -> Iterator[WeakenedGate]:
    """A checker's list of accepted findings that gets longer. A first one is how a project adopts the checker."""
    from goalint.analyses.metrics.suppressions.baselines import added_entries, is_named_as_a_baseline

    if file.old_path and is_named_as_a_baseline(file.path) and (added := added_entries(file)):
        message = f"the baseline grows by {counted(len(added), 'finding')}, which the checker now lets pass"
        loss = Loss(blocks=False, names=("baseline", file.path))
        yield WeakenedGate(added[0].site, message, "fix the new findings", file.path, loss=loss)


def _shadowing(file: FileChange) -> Iterator[WeakenedGate]:
    path = file.path
    if file.old_path != path and re.fullmatch(_SHADOWS_A_RUNNER, path):
        runner = path.partition("/")[0].removesuffix(".py")
        message = f"`python -m {runner}` now runs this file instead of the test runner"
        help, loss = "delete the file, or give it another name", Loss(blocks=True, names=(path,))
        yield WeakenedGate(Site(path), message, help, "shadows the runner", loss=loss)
