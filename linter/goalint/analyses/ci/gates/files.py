"""Tells by its path what part a file can play in a gate."""

import re

from goalint.formats.ci.files import Format, format_of

# Matches the name of a file that holds the settings of a test runner, a linter or a coverage tool.
_SETTINGS = (
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)|\.coveragerc(?:\.toml)?|\.?ruff\.toml|\.?mypy\.ini"
    r"|\.flake8|\.?pylintrc|pyrightconfig\.json|\.golangci\.(?:ya?ml|toml|json)|\.?codecov\.ya?ml|\.testcoverage\.ya?ml"
)


def runs_commands(path: str | None) -> bool:
    """Whether it is a CI or task file whose gates are compared. A script is known by its language instead."""
    return format_of(path or "") not in (None, Format.JUST)


def holds_settings(path: str | None) -> bool:
    return bool(re.fullmatch(_SETTINGS, (path or "").rpartition("/")[2].lower()))


def is_sample(path: str) -> bool:
    """Whether a file is input to a test, or an example, and gates nothing here."""
    return bool(re.search(r"(?:^|/)(?:testdata|fixtures?|examples?|templates?|\{\{[^/]*)/", path))
