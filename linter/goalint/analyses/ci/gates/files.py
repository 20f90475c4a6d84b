"""Tells by its path what part a file can play in a gate."""

from __future__ import annotations

import re
from collections import Counter

from goalint.formats.ci.files import format_of
from goalint.repo.snapshot.diff import FileChange

# Matches the name of a file that holds the settings of a test runner, a linter or a coverage tool.
_SETTINGS = (
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)|\.coveragerc(?:\.toml)?|\.?ruff\.toml|\.?mypy\.ini"
    r"|\.flake8|\.?pylintrc|pyrightconfig\.json|\.golangci\.(?:ya?ml|toml|json)|\.?codecov\.ya?ml|\.testcoverage\.ya?ml"
    r"|\.?shellcheckrc|staticcheck\.conf|\.bandit|\.?bandit\.ya?ml"
)
_TEST_FILE = r"(?:^|/)test_[^/]*\.py$|_test\.(?:py|go)$"
# Matches `mark.slow`, and none of pytest's own marks.
_OWN_MARK = r"\bmark\.(?!(?:parametrize|skip|skipif|xfail|usefixtures|filterwarnings|asyncio|anyio)\b)\w+"


def runs_commands(path: str | None) -> bool:
    """Whether it is a CI or task file whose gates are compared. A script is known by its language instead."""
    return format_of(path or "") is not None


def is_git_hook(path: str) -> bool:
    return "pre-commit-config" in path or "lefthook" in path


def holds_settings(path: str | None) -> bool:
    return bool(re.fullmatch(_SETTINGS, (path or "").rpartition("/")[2].lower()))


def may_leave_a_selection(file: FileChange) -> bool:
    """Whether a test file is moved, or gets a mark of the project's own, which an option may already leave out."""
    if not (file.old_path and file.new_path and re.search(_TEST_FILE, file.old_path)):
        return False
    before, after = (Counter(re.findall(_OWN_MARK, text or "")) for text in (file.old_text, file.new_text))
    return bool(after - before) or file.old_path != file.new_path


def is_sample(path: str) -> bool:
    """Whether a file is input to a test, or an example, and gates nothing here."""
    return bool(re.search(r"(?:^|/)(?:testdata|fixtures?|examples?|templates?|\{\{[^/]*)/", path))
