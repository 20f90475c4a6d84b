"""Tells from a command's words which test runner, linter, task or script of the repository it runs.

uv run python -m pytest -x      # the tool `pytest`, with the argument `-x`
make lint test                  # two calls of tasks, whose purposes are guessed from their names
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from itertools import dropwhile

from goalint.analyses.ci.gates.model import Tool
from goalint.analyses.ci.gates.purposes import Purpose, purpose_of_name, purpose_of_script
from goalint.analyses.ci.tasks import PACKAGE_MANAGERS, TaskCall, runner_command
from goalint.engine.shell.wrappers import unwrap
from goalint.formats.ci.model import DEFAULT_JOB

UNKNOWN = "…"
"""Stands in a word for what is only known at run time."""

_TOOLS = {
    Purpose.TEST: """pytest, unittest, nose2, doctest, manage.py test, django-admin test, hatch test, go test, ginkgo,
        cargo test, cargo nextest, jest, vitest, mocha, playwright test, bats, ctest, rspec, phpunit, mvn test,
        mvn verify, gradle test, gradlew test, gradlew check, dotnet test, bazel test""",
    Purpose.LINT: """ruff check, ruff format, flake8, pylint, pyflakes, pycodestyle, black, isort, go vet, revive,
        golangci-lint, staticcheck, errcheck, golint, gocyclo, shellcheck, actionlint, eslint, cargo clippy,
        lint-imports, hadolint, yamllint""",
    Purpose.TYPES: "mypy, pyright, basedpyright, ty check, pyrefly check, pytype, tsc",
    Purpose.COVERAGE: "coverage report, diff-cover, go-test-coverage",
    Purpose.SECURITY: "bandit, gosec, govulncheck, pip-audit, semgrep, zizmor, trivy, gitleaks, codeql",
    Purpose.ANY: "pre-commit run, prek run",
}
_PURPOSES = {name.strip(): purpose for purpose, names in _TOOLS.items() for name in names.split(",")}
KNOWN_TOOLS = frozenset(_PURPOSES)
_ALIASES = {"py.test": ("pytest",), "pytest-3": ("pytest",), "gotest": ("go", "test"), "richgo": ("go",)}
_ACTIONS = {
    "golangci/golangci-lint-action": "golangci-lint",
    "astral-sh/ruff-action": "ruff check",
    "chartboost/ruff-action": "ruff check",
    "pre-commit/action": "pre-commit run",
    "psf/black": "black",
    "dominikh/staticcheck-action": "staticcheck",
    "golang/govulncheck-action": "govulncheck",
    "securego/gosec": "gosec",
    "github/codeql-action/analyze": "codeql",
    "jakebailey/pyright-action": "pyright",
    "ludeeus/action-shellcheck": "shellcheck",
    "vladopajic/go-test-coverage": "go-test-coverage",
}
_RUNS_NO_CHECK = frozenset({"--version", "--help", "version", "help", "cache", "--notest", "--listenvs", "--list"})
_RUNNING_OWN_SCRIPTS = ("hatch run", "pdm run", "pixi run", "rye run", "pipenv run")
# Matches `docker compose -f a.yml run`, `nix develop` and `conda run`.
_CONTAINERS = (
    r"(?:docker|podman)(?:-compose)? (?:.* )?(?:run|exec) |nix develop |(?:conda|micromamba|devbox|mise) (?:run|exec) "
)
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py")


def tools_in(words: Sequence[str], folder: str | None) -> list[Tool]:
    """The tools that one command runs. `make lint test` runs two."""
    runner = " ".join(words[:2])
    # What `xargs` reads is added to the command.
    words = [*without_wrappers(list(words)), *([UNKNOWN] if "xargs" in words[:1] else [])]
    if not words or not _RUNS_NO_CHECK.isdisjoint(words[1:3]):
        return []
    program = _program(words[0])
    named = [*_ALIASES.get(program, (program,)), *words[1:]]
    if program == "gotestsum":
        named = ["go", "test", *(words[words.index("--") + 1 :] if "--" in words else ["./..."])]
        named += [UNKNOWN] if any(word.startswith("--packages") for word in words) else []
    elif program == "ruff" and named[1:2] not in (["check"], ["format"]):
        named.insert(1, "check")
    elif named[:2] == ["setup.py", "test"]:
        named = ["pytest"]  # It runs all the tests, with whichever runner the project has.
    elif named[:2] == ["go", "-C"]:
        del named[1:3]
    for length in (2, 1):
        if (name := " ".join(named[:length])) in _PURPOSES:
            return [Tool(name, _PURPOSES[name], tuple(named[length:]))]
    if re.match(_CONTAINERS, " ".join(words)):
        return _tools_inside(words)
    found = _tasks_called(program, words[1:], folder) or _script_called(words, folder)
    if not found and runner in _RUNNING_OWN_SCRIPTS and (purpose := purpose_of_name(words[0])) is not Purpose.NONE:
        return [Tool(f"{runner} {words[0]}", purpose, tuple(words[1:]), TaskCall(()))]
    return found


def _tools_inside(words: Sequence[str]) -> list[Tool]:
    """The known tool that a container or an environment is asked to run. Which files it sees there is not known."""
    for start, word in enumerate(words[2:], 2):
        for name in (" ".join(words[start : start + 2]), word):
            if name in _PURPOSES:
                return [Tool(name, _PURPOSES[name], (*words[start + len(name.split()) :], UNKNOWN))]
    return []


def tool_of_action(uses: str, arguments: tuple[str, ...]) -> Tool | None:
    """What a step's `uses:` runs: a known tool, an action or workflow of the repository, or one named as a gate."""
    action = uses.partition("@")[0]
    wrapped = action.lower().rpartition("/")[2].removesuffix("-action").removeprefix("action-")
    if name := _ACTIONS.get(action.lower()) or (wrapped if wrapped in _PURPOSES and action[0] != "." else ""):
        command = name.split()[:1] if "format" in arguments else name.split()
        return next(iter(tools_in([*command, *arguments], "")), None)
    purpose = purpose_of_name(action.rpartition("/")[2].removesuffix(".yml").removesuffix(".yaml"))
    if action.startswith("./"):
        paths = [action] if action.endswith((".yml", ".yaml")) else [f"{action}/action.yml", f"{action}/action.yaml"]
        return Tool(action, purpose, (), TaskCall(tuple(map(posixpath.normpath, paths))))
    # A workflow that is called by a repository's name may be this repository's own.
    _, folder, name = action.partition("/.github/workflows/")
    callee = TaskCall((f"{folder[1:]}{name}",)) if folder else None
    if callee and purpose is Purpose.NONE and not re.search("release|publish|deploy", action):
        return Tool(action, Purpose.ANY, (), callee)
    return (
        Tool(action, purpose, (), callee)
        if purpose in (Purpose.TEST, Purpose.LINT, Purpose.TYPES, Purpose.ANY)
        else None
    )


def _program(word: str) -> str:
    """Without its folder and version: `/usr/bin/python3.12` gives `python`, and `a/gosec/v2@latest` gives `gosec`."""
    name = re.sub(r"/v\d+$", "", word.partition("@")[0]).rpartition("/")[2].removeprefix(UNKNOWN)
    return "python" if re.fullmatch(r"(?:python|pypy)[\d.]*|py|\{envpython\}", name) else name


def without_wrappers(words: list[str]) -> list[str]:
    while words:
        if words[0] == UNKNOWN and len(words) > 1:
            # `$PYTHON -m pytest`, `$GO test` and `$RUN pytest`.
            words = ["go", *words[1:]] if words[1] in ("test", "vet") else words[2 if words[1] == "-m" else 1 :]
        elif wrapped := unwrap([_program(words[0]), *words[1:]]):
            words = [] if wrapped.runs_nothing else list(dropwhile(re.compile(r"\w+=").match, wrapped.command))
        else:
            break
    return words


def _tasks_called(program: str, words: list[str], folder: str | None) -> list[Tool]:
    """The targets, environments, sessions or scripts that a task runner is asked for."""
    command = runner_command(program, words)
    if command is None or (program in PACKAGE_MANAGERS and command.tasks in (["ci"], ["audit"])):
        return []
    tasks = command.tasks
    if program in ("tox", "nox"):
        tasks = list(dict.fromkeys(map(_environment_named, tasks or [DEFAULT_JOB])))
    options = [word for word in words if word[:1] == "-" and not (program == "tox" and word[:2] in ("-e", "-f", "-m"))]
    # `tox -- -k fast` and `make test ARGS="-k fast"` hand options to the task's command. Those follow a `--` here.
    handed = words[words.index("--") + 1 :] if "--" in words else []
    handed += [part for word in words if re.match(r"\w+=-", word) for part in split_words(word.partition("=")[2])]
    own = [] if "--" in words else options
    passed = (*own, "--", *handed) if handed else tuple(own)
    return [
        Tool(
            f"{program} {task}".strip(),
            _purpose_of_task(program, task),
            passed,
            None if folder is None else TaskCall(command.paths_from(folder), (task,)),
        )
        for task in tasks
        if task not in passed
    ]


def split_words(line: str) -> list[str]:
    # Matches a word, with any quoted parts.
    return [re.sub(r"[\"']", "", word) for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", line)]


def _environment_named(name: str) -> str:
    """Every interpreter's environment, such as `py312` or `3.12`, runs the same commands, which are those of `py`."""
    return DEFAULT_JOB if UNKNOWN in name else "py" if re.match(r"py(?:py)?[\d.]*(?:\W|$)|\d", name) else name


def _purpose_of_task(program: str, task: str) -> Purpose:
    if program in ("tox", "nox") and task == DEFAULT_JOB:
        return Purpose.ANY
    return Purpose.TEST if task == "py" else purpose_of_name(task)


def _script_called(words: list[str], folder: str | None) -> list[Tool]:
    spelled = words[0].removeprefix(f"{UNKNOWN}/")
    name = spelled.rpartition("/")[2]
    if UNKNOWN in spelled or spelled.startswith("/") or not ("/" in spelled or name.endswith(_SCRIPT_SUFFIXES)):
        return []
    path = posixpath.normpath(posixpath.join(folder or "", spelled))
    return [Tool(path, purpose_of_script(path), tuple(words[1:]), TaskCall((path,)))]
