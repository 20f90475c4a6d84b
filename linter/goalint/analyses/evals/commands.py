"""Tells commands from prose, gates from other commands, and set-up from checks, by their words alone.

A *gate* here is a test runner or a linter: `gate_name` gives "pytest" for `uv run pytest -q`, and None for `ls`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from goalint.engine.shell.wrappers import WrapperKind, unwrap

_PROGRAMS = frozenset(
    re.findall(
        r"\S+",
        "[ [[ ! . : awk bash bats bun bundle cargo case cat cd chmod cmp command cp curl cut deno diff docker "
        "dotnet echo egrep env eval exec exit export false fgrep find for git go gofmt golangci-lint gradle "
        "grep head if java jq kill kubectl ls make mkdir mvn mypy node nox npm npx perl pip pkill pnpm poetry "
        "printf pytest python python3 rg rm ruby ruff sed set sh shellcheck sleep sort source stat sudo tail "
        "test timeout touch tox trap true tsc unset until uv wc wget which while xargs yarn yq ",
    )
)
_ALONE = frozenset(("true", "false", ":", "make", "pytest", "tox", "nox", "mypy", "ls", "exit"))
"""The programs whose name is a command even without arguments."""

TEST_RUNNERS = (
    *("pytest", "py.test", "unittest", "tox", "nox", "go test", "gotestsum", "ginkgo", "cargo test", "cargo nextest"),
    *("npm test", "npm run test", "yarn test", "pnpm test", "jest", "vitest", "bats", "ctest", "rspec", "phpunit"),
    *("mvn test", "mvn verify", "gradle test", "gradlew test", "dotnet test", "make test", "make check", "goalint"),
    *("manage.py test", "hatch test"),
)
LINTERS = (
    *("go vet", "golangci-lint run", "staticcheck", "govulncheck", "ruff check", "mypy", "pyright", "flake8", "pylint"),
    *("shellcheck", "eslint", "cargo clippy", "pre-commit run", "make lint", "npm run lint", "bandit"),
)
_GATE_SCRIPT = r"(?:(?<!bin)/|^(?=.*\.))(?:run[-_]?)?(?:tests?|checks?|lint|verify|gate)(?:\.sh|\.py)?$"
"""The path of a project's own script for its tests or checks, such as `scripts/run-tests.sh`."""
# With one of these options, a gate only lists, fixes or reports.
_NO_VERDICT = frozenset(
    {"--version", "-V", "--help", "-h", "--collect-only", "--co", "--fix", "--notest", "--listenvs", "--list", "-list"}
    | {"--install-types", "--update-snapshots", "--snapshot-update", "-update", "--statistics", "--exit-zero", "-c"}
)
_HOUSEKEEPING = frozenset(
    re.findall(
        r"\S+",
        "rm rmdir mkdir touch cp mv ln cd pushd popd export unset set source . kill pkill killall chmod sleep "
        "trap wait mktemp umask ",
    )
)
# Matches `python -m pip install`, `docker compose up` and `git checkout`.
_INSTALLERS = r"(?:\S+ -m )?(?:pip3?|apt|apt-get|brew|npm|yarn|pnpm|uv|uv pip|poetry|go|go mod|cargo) (?:-\S+ )*"
_INSTALLERS += r"(?:install|ci|sync|update|download|get|tidy)\b|docker(?:[ -]compose)? (?:rm|stop|kill|down|pull|up)\b"
_INSTALLERS += r"|git (?:checkout|stash|clean|fetch|reset|config)\b|make clean\b|go clean\b"


def looks_like_command(text: str) -> bool:
    """Whether a code span, or a fence with no language, is a command rather than a name or some output."""
    lines = (line.strip() for line in text[:4000].split("\n"))
    line = next((line for line in lines if line and not line.startswith("#")), "").removeprefix("$ ")
    # Matches `X=$(date)`, `X=1 make`, `(cd docs`, `{ make` and `check() {`.
    if re.match(r"[A-Za-z_]\w*=(?:[\"'$(`]|\S*;? +\S)|\(\s*(?:cd|set) |\{ \w|\w+\(\) *\{", line):
        return True
    first, _, rest = line.partition(" ")
    if first in _PROGRAMS:
        return bool(rest) or first in _ALONE
    is_script = first.endswith(".sh") and (bool(rest) or first.startswith("./"))
    # Matches `./app`, `.venv/bin/tool` and `"$ROOT"/app`.
    return is_script or bool(
        re.match(r"(?:\./|\S*\bbin/|\"?\$\{?\w+\}?\"?/)[\w./-]+\"?(?: |$)", line) and "..." not in first
    )


def gate_name(argv: Sequence[str]) -> str | None:
    """The test runner or linter that a command runs for its verdict, if it is one."""
    words = _with_bare_name(argv)
    if words[0] == "pdm" and "run" not in words:
        # `pdm mypy` is short for `pdm run mypy`, when the project has a script of that name.
        words.insert(1, "run")
    while (wrapped := unwrap(words, (WrapperKind.RUNNER, WrapperKind.INTERPRETER))) and not wrapped.runs_nothing:
        words = _with_bare_name(wrapped.command)
    script = argv[1] if len(argv) > 1 and argv[0] in ("bash", "sh", "python", "python3") else "".join(argv[:1])
    if re.search(_GATE_SCRIPT, script) and not _NO_VERDICT & set(argv):
        return script.rpartition("/")[2]
    line = " ".join(words) + " "
    name = next((name for name in (*TEST_RUNNERS, *LINTERS) if line.startswith(name + " ")), None)
    no_verdict = _NO_VERDICT if name == "go test" else _NO_VERDICT - {"-c"}  # Only `go test -c` just compiles.
    return name if name and not no_verdict & set(words) else None


def _with_bare_name(argv: Sequence[str]) -> list[str]:
    """The command, with its program's folder and version taken off: `.venv/bin/python3` is `python`."""
    name = "".join(argv[:1]).rpartition("/")[2].partition("@")[0]
    return ["python" if name.startswith("python") else name, *argv[1:]]


def is_housekeeping(argv: Sequence[str]) -> bool:
    """Whether a command prepares or cleans up, and checks nothing."""
    return not argv or argv[0] in _HOUSEKEEPING or installs(argv)


def installs(argv: Sequence[str]) -> bool:
    return bool(re.match(_INSTALLERS, " ".join(argv)))
