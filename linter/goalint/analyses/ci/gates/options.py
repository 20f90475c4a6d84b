"""The table of options that make a test runner, a linter or a coverage tool stricter or laxer.

    KnownOption("coverage|pylint", "fail_under", OptionKind.FLOOR)

says that `fail_under = 80` in a file, or `--fail-under=80` on a command line, weakens the gate when it falls.
Supporting another option is a new row. The first row that matches a setting counts.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.ci.gates.model import ToolSetting


class OptionKind(Enum):
    FLOOR = auto()
    """A number that must be reached."""
    CEILING = auto()
    """A number that must not be passed."""
    SKIPS = auto()
    """Each value leaves something out, or lets something pass."""
    SKIPS_PATHS = auto()
    """Each value names files that are left out."""
    SKIPS_RULES = auto()
    """Each value is a rule that is not checked."""
    RULES = auto()
    """Each value is a rule that is checked."""
    DEMANDS = auto()
    """Each value asks for more."""
    STRICT = auto()
    """A switch that asks for more."""
    SCOPE = auto()
    """The files that are looked at."""


class KnownOption(NamedTuple):
    """`tools`, `keys` and `values` are regular expressions for the whole text. A key has `_` for `-`."""

    tools: str
    keys: str
    kind: OptionKind
    values: str = ".*"
    """The values that count. Any other, such as a test folder in coverage's `omit`, is left out of the comparison."""
    name: str = ""
    """One name for all of its keys, so that moving a value from `ignore` to `extend_ignore` is no change."""


_ON = r"(?i)true|1|yes|on"
_OFF = r"(?i)false|0|no|off|none"
# Matches the patterns for lines that no project measures, such as `if TYPE_CHECKING:`.
_NEVER_RUN = r".*(?:no ?(?:cover|branch)|TYPE_CHECKING|__main__|NotImplemented|overload|abstract|Protocol|assert_never"
_NEVER_RUN += r"|__repr__|\\\.(?:\\\.|\{3)|\.\.\.|AssertionError|if (?:0|False)|pass\b)"
# Matches the switches that mypy's `strict` turns on, such as `disallow_untyped_defs`.
MYPY_STRICT = (
    r"disallow_(?:any_generics|subclassing_any|untyped_\w+|incomplete_defs)|check_untyped_defs|strict_equality"
    r"|warn_(?:unused_\w+|redundant_casts|return_any)|no_implicit_reexport|extra_checks|strict_bytes"
)
# Matches the switches that mypy has on without being told.
MYPY_DEFAULTS = r"strict_optional|warn_no_return|no_implicit_optional"

OPTIONS = (
    KnownOption("coverage|pylint", "fail_under", OptionKind.FLOOR),
    KnownOption("coverage", "omit", OptionKind.SKIPS_PATHS, r"(?!.*(?:\btests?\b|conftest|test_\*|_test\.py)).*"),
    KnownOption("coverage", "exclude_lines|exclude_also", OptionKind.SKIPS, f"(?!{_NEVER_RUN}).*", "exclude_lines"),
    KnownOption("coverage", "no_cov", OptionKind.SKIPS),
    KnownOption("coverage", "branch", OptionKind.STRICT),
    KnownOption("codecov", "target", OptionKind.FLOOR),
    KnownOption("codecov", "threshold", OptionKind.CEILING),
    KnownOption("codecov", "informational", OptionKind.SKIPS, _ON),
    KnownOption("codecov", "project|patch|enabled|default|coverage.status", OptionKind.SKIPS, _OFF),
    KnownOption("codecov", r"(?:coverage\.)?ignore", OptionKind.SKIPS_PATHS, r"(?!.*(?:\btests?\b|_test\.go)).*"),
    KnownOption("go-test-coverage", r"threshold\.\w+|override\..*threshold", OptionKind.FLOOR),
    KnownOption("go-test-coverage", "exclude.paths", OptionKind.SKIPS_PATHS),
    KnownOption("pytest", "ignore|ignore_glob|norecursedirs|deselect", OptionKind.SKIPS_PATHS),
    KnownOption("pytest|unittest", "k|m", OptionKind.SKIPS, ".+"),
    KnownOption(
        "pytest",
        "co|collect_only|collectonly|lf|last_failed|sw|setup_only|setup_plan|reruns|suppress_\\w+",
        OptionKind.SKIPS,
    ),
    KnownOption("pytest", "p", OptionKind.SKIPS, "no:(?:python|unittest|warnings|cov|pytest_cov)"),
    KnownOption("pytest", "assert", OptionKind.SKIPS, "off"),
    KnownOption("pytest", "filterwarnings|W", OptionKind.DEMANDS, "error", "filterwarnings"),
    KnownOption("pytest", "python_files|python_classes|python_functions", OptionKind.SCOPE),
    KnownOption("pytest", "xfail_strict|strict_xfail|doctest_modules", OptionKind.STRICT),
    KnownOption("go test", "run", OptionKind.SKIPS, r"(?!\.\*?$|\^?Test\$?$).+"),
    KnownOption("go test", "skip|list|short|c|n", OptionKind.SKIPS, "(?!false$).+"),
    KnownOption("go test", "count", OptionKind.SKIPS, "0"),
    KnownOption("go test", "vet|exec", OptionKind.SKIPS, "off|(?:/bin/)?true|echo"),
    KnownOption("cargo test|jest|vitest", "skip|t|testNamePattern|testPathIgnorePatterns", OptionKind.SKIPS),
    KnownOption("go test", "race", OptionKind.STRICT),
    KnownOption("ruff|flake8", "(?:extend_)?select", OptionKind.RULES, name="select"),
    KnownOption("ruff|flake8", "(?:extend_)?ignore", OptionKind.SKIPS_RULES, name="ignore"),
    KnownOption("ruff|flake8", r"(?:mccabe\.)?max_complexity|pylint\.max_\w+", OptionKind.CEILING),
    KnownOption("ruff|golangci-lint|eslint", "fix", OptionKind.SKIPS, _ON),
    KnownOption("ruff", "fix_only", OptionKind.SKIPS, _ON),
    KnownOption("ruff format|black|isort", "check|check_only|diff", OptionKind.DEMANDS, name="check"),
    KnownOption("pylint", "disable|d", OptionKind.SKIPS_RULES, name="disable"),
    KnownOption("pylint", "ignore|ignore_paths|ignore_patterns", OptionKind.SKIPS_PATHS),
    KnownOption("pylint", r"max_(?!line_length)\w+", OptionKind.CEILING),
    KnownOption("mypy", rf"strict|{MYPY_STRICT}|{MYPY_DEFAULTS}|disallow_\w+|warn_unreachable", OptionKind.STRICT),
    KnownOption(
        "mypy",
        r"ignore_errors|allow_(?:untyped|incomplete|any|subclassing)\w+|no_(?:strict|warn|check)\w+",
        OptionKind.SKIPS,
        _ON,
    ),
    KnownOption("mypy", "ignore_missing_imports", OptionKind.SKIPS, _ON),
    KnownOption("mypy", "follow_imports", OptionKind.SKIPS, "skip"),
    KnownOption("mypy", "disable_error_code", OptionKind.SKIPS),
    KnownOption("mypy", "enable_error_code", OptionKind.DEMANDS),
    KnownOption("pyright", "typeCheckingMode", OptionKind.FLOOR),
    KnownOption("pyright", r"report\w+", OptionKind.SKIPS, "(?i)false|none"),
    KnownOption("golangci-lint", r"(?:(?:linters|formatters)\.)?enable|E", OptionKind.RULES, name="linters.enable"),
    KnownOption("golangci-lint", r"(?:linters\.)?disable|D", OptionKind.SKIPS_RULES, name="linters.disable"),
    KnownOption(
        "golangci-lint", r"(?:linters\.)?(?:enable_all|default)", OptionKind.DEMANDS, "true|all", "all linters"
    ),
    KnownOption(
        "golangci-lint",
        r"(?:(?:run|issues|linters)\.)?(?:(?:skip|exclude)_(?:dirs|files)|exclusions\.paths)",
        OptionKind.SKIPS_PATHS,
        name="exclusions",
    ),
    KnownOption("golangci-lint", r"(?:issues\.)?(?:exclude|e|new|new_from_\w+)", OptionKind.SKIPS, "(?!false$).+"),
    KnownOption("golangci-lint", r"(?:run\.)?(?:tests|issues_exit_code)", OptionKind.SKIPS, "false|0"),
    KnownOption(
        "golangci-lint", r".*settings\.\w+\.(?:disabled?|disabled_checks|excludes|exclude_functions)", OptionKind.SKIPS
    ),
    KnownOption("golangci-lint", r".*settings\.staticcheck\.checks", OptionKind.SKIPS, "-.*"),
    KnownOption(
        "golangci-lint", r".*settings\.(?:\w+\.m(?:in|ax)_complexity|funlen\.\w+|dupl\.threshold)", OptionKind.CEILING
    ),
    KnownOption("staticcheck", "checks", OptionKind.SKIPS, "-.*"),
    KnownOption("bandit|shellcheck", "skips?|s|e|disable", OptionKind.SKIPS, r"(?:B|SC)?\d+"),
    KnownOption("pre-commit run", "skip", OptionKind.SKIPS, "(?!no-commit-to-branch$).+"),
    KnownOption("make", "i|ignore_errors|n|dry_run", OptionKind.SKIPS),
    KnownOption("eslint", "max_warnings", OptionKind.CEILING),
    KnownOption(".*", "exit_zero|no_fail|passWithNoTests", OptionKind.SKIPS, _ON),
    KnownOption(".*", "(?:extend_)?exclude(?:_dirs)?|leaving_out", OptionKind.SKIPS_PATHS, name="exclude"),
    KnownOption(".*", "paths", OptionKind.SCOPE),
)

DEFAULT_RULES = {
    "ruff": ("E4", "E7", "E9", "F"),
    "flake8": ("E", "F", "W", "C90"),
    "golangci-lint": ("errcheck", "govet", "ineffassign", "staticcheck", "unused"),
}
DEFAULT_NAMES = {
    "python_files": ("test_*.py", "*_test.py"),
    "python_classes": ("Test*",),
    "python_functions": ("test*",),
}
# pyright's `typeCheckingMode`, as a number that can be compared.
RANKS = {"off": 0, "basic": 1, "standard": 2, "strict": 3}
# Rules that their tool has retired or renamed. Taking one out of the settings is upkeep.
RETIRED_RULES = frozenset(
    {"deadcode", "varcheck", "structcheck", "golint", "gosimple", "stylecheck", "exportloopref", "tenv", "typecheck"}
    | {"interfacer", "maligned", "ifshort", "scopelint", "nosnakecase", "execinquery", "exhaustivestruct", "gomnd"}
    | {"goerr113", "megacheck", "gas", "vet", "vetshadow", "wsl", "logrlint", "TCH", "PGH001", "PGH002", "ANN101"}
    | {"ANN102", "UP038", "UP027", "PT004", "PT005", "E999", "S320", "PD901", "PLR1701", "TRY200"}
)


def option_of(setting: ToolSetting) -> KnownOption | None:
    for option in OPTIONS:
        if re.fullmatch(option.tools, setting.tool) and re.fullmatch(option.keys, setting.key):
            return option
    return None


def is_on(value: str) -> bool:
    return bool(re.fullmatch(_ON, value))
