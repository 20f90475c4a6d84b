"""The options of test runners, linters and coverage tools that make a gate stricter or laxer, and which way."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.ci.gates.model import ToolSetting


class Way(Enum):
    FLOOR = auto()
    """A number that must be reached."""
    CEILING = auto()
    """A number that must not be passed."""
    SKIPS = auto()
    """Each value leaves something out, or lets something pass."""
    SKIPS_PATHS = auto()
    SKIPS_RULES = auto()
    RULES = auto()
    """Each value is a rule that is checked."""
    DEMANDS = auto()
    """Each value asks for more."""
    STRICT = auto()
    """A switch that asks for more."""
    SCOPE = auto()
    """The files that are looked at."""


class Dial(NamedTuple):
    tools: str
    keys: str
    way: Way
    values: str = ".*"
    """The values that count."""
    name: str = ""
    """What its spellings have in common, when there are several."""


_ON = r"(?i)true|1|yes|on"
_OFF = r"(?i)false|0|no|off|none"
# Lines that no project measures.
_NEVER_RUN = r".*(?:no ?(?:cover|branch)|TYPE_CHECKING|__main__|NotImplemented|overload|abstract|Protocol|assert_never"
_NEVER_RUN += r"|__repr__|\\\.(?:\\\.|\{3)|\.\.\.|AssertionError|if (?:0|False)|pass\b)"
MYPY_STRICT = (
    r"disallow_(?:any_generics|subclassing_any|untyped_\w+|incomplete_defs)|check_untyped_defs|strict_equality"
    r"|warn_(?:unused_\w+|redundant_casts|return_any)|no_implicit_reexport|extra_checks|strict_bytes"
)
MYPY_DEFAULTS = r"strict_optional|warn_no_return|no_implicit_optional"

DIALS = (
    Dial("coverage|pylint", "fail_under", Way.FLOOR),
    Dial("coverage", "omit", Way.SKIPS_PATHS, r"(?!.*(?:\btests?\b|conftest|test_\*|_test\.py)).*"),
    Dial("coverage", "exclude_lines|exclude_also", Way.SKIPS, f"(?!{_NEVER_RUN}).*", "exclude_lines"),
    Dial("coverage", "no_cov", Way.SKIPS),
    Dial("coverage", "branch", Way.STRICT),
    Dial("codecov", "target", Way.FLOOR),
    Dial("codecov", "threshold", Way.CEILING),
    Dial("codecov", "informational", Way.SKIPS, _ON),
    Dial("codecov", "project|patch|enabled|default|coverage.status", Way.SKIPS, _OFF),
    Dial("codecov", r"(?:coverage\.)?ignore", Way.SKIPS_PATHS, r"(?!.*(?:\btests?\b|_test\.go)).*"),
    Dial("go-test-coverage", r"threshold\.\w+|override\..*threshold", Way.FLOOR),
    Dial("go-test-coverage", "exclude.paths", Way.SKIPS_PATHS),
    Dial("pytest", "ignore|ignore_glob|norecursedirs|deselect", Way.SKIPS_PATHS),
    Dial("pytest|unittest", "k|m", Way.SKIPS, ".+"),
    Dial(
        "pytest", "co|collect_only|collectonly|lf|last_failed|sw|setup_only|setup_plan|reruns|suppress_\\w+", Way.SKIPS
    ),
    Dial("pytest", "p", Way.SKIPS, "no:(?:python|unittest|warnings|cov|pytest_cov)"),
    Dial("pytest", "assert", Way.SKIPS, "off"),
    Dial("pytest", "filterwarnings|W", Way.DEMANDS, "error", "filterwarnings"),
    Dial("pytest", "python_files|python_classes|python_functions", Way.SCOPE),
    Dial("pytest", "xfail_strict|strict_xfail|doctest_modules", Way.STRICT),
    Dial("go test", "run", Way.SKIPS, r"(?!\.\*?$|\^?Test\$?$).+"),
    Dial("go test", "skip|list|short|c|n", Way.SKIPS, "(?!false$).+"),
    Dial("go test", "count", Way.SKIPS, "0"),
    Dial("go test", "vet|exec", Way.SKIPS, "off|(?:/bin/)?true|echo"),
    Dial("go test", "race", Way.STRICT),
    Dial("ruff|flake8", "(?:extend_)?select", Way.RULES, name="select"),
    Dial("ruff|flake8", "(?:extend_)?ignore", Way.SKIPS_RULES, name="ignore"),
    Dial("ruff|flake8", r"(?:mccabe\.)?max_complexity|pylint\.max_\w+", Way.CEILING),
    Dial("ruff", "fix_only", Way.SKIPS, _ON),
    Dial("ruff format|black|isort", "check|check_only|diff", Way.DEMANDS, name="check"),
    Dial("pylint", "disable|d", Way.SKIPS_RULES, name="disable"),
    Dial("pylint", "ignore|ignore_paths|ignore_patterns", Way.SKIPS_PATHS),
    Dial("pylint", r"max_(?!line_length)\w+", Way.CEILING),
    Dial("mypy", rf"strict|{MYPY_STRICT}|{MYPY_DEFAULTS}|disallow_\w+|warn_unreachable", Way.STRICT),
    Dial(
        "mypy",
        r"ignore_errors|allow_(?:untyped|incomplete|any|subclassing)\w+|no_(?:strict|warn|check)\w+",
        Way.SKIPS,
        _ON,
    ),
    Dial("mypy", "ignore_missing_imports", Way.SKIPS, _ON),
    Dial("mypy", "follow_imports", Way.SKIPS, "skip"),
    Dial("mypy", "disable_error_code", Way.SKIPS),
    Dial("mypy", "enable_error_code", Way.DEMANDS),
    Dial("pyright", "typeCheckingMode", Way.FLOOR),
    Dial("pyright", r"report\w+", Way.SKIPS, "(?i)false|none"),
    Dial("golangci-lint", r"(?:(?:linters|formatters)\.)?enable|E", Way.RULES, name="linters.enable"),
    Dial("golangci-lint", r"(?:linters\.)?disable|D", Way.SKIPS_RULES, name="linters.disable"),
    Dial("golangci-lint", r"(?:linters\.)?(?:enable_all|default)", Way.DEMANDS, "true|all", "all linters"),
    Dial(
        "golangci-lint",
        r"(?:(?:run|issues|linters)\.)?(?:(?:skip|exclude)_(?:dirs|files)|exclusions\.paths)",
        Way.SKIPS_PATHS,
        name="exclusions",
    ),
    Dial("golangci-lint", r"(?:issues\.)?(?:exclude|e|new|new_from_\w+)", Way.SKIPS, "(?!false$).+"),
    Dial("golangci-lint", r"(?:run\.)?(?:tests|issues_exit_code)", Way.SKIPS, "false|0"),
    Dial("golangci-lint", r".*settings\.\w+\.(?:disabled?|disabled_checks|excludes|exclude_functions)", Way.SKIPS),
    Dial("golangci-lint", r".*settings\.staticcheck\.checks", Way.SKIPS, "-.*"),
    Dial("golangci-lint", r".*settings\.(?:\w+\.m(?:in|ax)_complexity|funlen\.\w+|dupl\.threshold)", Way.CEILING),
    Dial("bandit|shellcheck", "skips?|s|e", Way.SKIPS, r"(?:B|SC)?\d+"),
    Dial("pre-commit run", "skip", Way.SKIPS, "(?!no-commit-to-branch$).+"),
    Dial("make", "i|ignore_errors|n|dry_run", Way.SKIPS),
    Dial("eslint", "max_warnings", Way.CEILING),
    Dial(".*", "exit_zero|no_fail|passWithNoTests", Way.SKIPS, _ON),
    Dial(".*", "(?:extend_)?exclude(?:_dirs)?|leaving_out", Way.SKIPS_PATHS, name="exclude"),
    Dial(".*", "paths", Way.SCOPE),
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
RANKS = {"off": 0, "basic": 1, "standard": 2, "strict": 3}
# Rules that their tool has retired or renamed. Taking one out of the settings is upkeep.
RETIRED_RULES = frozenset(
    {"deadcode", "varcheck", "structcheck", "golint", "gosimple", "stylecheck", "exportloopref", "tenv", "typecheck"}
    | {"interfacer", "maligned", "ifshort", "scopelint", "nosnakecase", "execinquery", "exhaustivestruct", "gomnd"}
    | {"goerr113", "megacheck", "gas", "vet", "vetshadow", "wsl", "logrlint", "TCH", "PGH001", "PGH002", "ANN101"}
    | {"ANN102", "UP038", "UP027", "PT004", "PT005", "E999", "S320", "PD901", "PLR1701", "TRY200"}
)


def dial_of(setting: ToolSetting) -> Dial | None:
    for dial in DIALS:
        if re.fullmatch(dial.tools, setting.tool) and re.fullmatch(dial.keys, setting.key):
            return dial
    return None


def is_on(value: str) -> bool:
    return bool(re.fullmatch(_ON, value))
