"""G503 on the files that run commands."""

import pytest

from in_memory import edited, findings

WORKFLOW = ".github/workflows/ci.yml"
TREE = {
    WORKFLOW: """\
on: [push, pull_request]
env:
  MIN_COVERAGE: 80
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: pip install -e . pytest mypy
      - name: Unit tests
        run: pytest tests --cov-fail-under=85
      - run: mypy --strict src
      - name: Check generated code
        run: |
          go generate ./...
          git diff --exit-code
      - name: Upload coverage
        uses: codecov/codecov-action@v4
  go:
    runs-on: ubuntu-latest
    steps:
      - run: go test -race ./...
      - uses: golangci/golangci-lint-action@v6
      - run: ./scripts/check-flags.sh
  release:
    needs: [test, go]
    steps:
      - run: ./scripts/publish.sh
""",
    ".gitlab-ci.yml": """\
.base:
  image: python
unit:
  extends: .base
  script:
    - pip install .
    - cargo test
docs:
  script: mkdocs build
""",
    ".circleci/config.yml": "jobs:\n  build:\n    steps:\n      - run:\n          command: npx jest\n",
    "Makefile": """\
GO ?= go
COVERAGE_MIN := 70
check: vet test
vet:
\t$(GO) vet ./...
test:
\t@rm -f cover.out
\t$(GO) test ./...
clean:
\trm -rf build
""",
    "scripts/check-flags.sh": """\
#!/bin/bash
set -euo pipefail
MAX_FLAGS=30
n=$(grep -c Name: flags.go)
if [ "$n" -gt "$MAX_FLAGS" ]; then
  echo "too many flags"
  exit 1
fi
""",
    "scripts/test.sh": "#!/bin/sh -e\nrm -rf .cache\npython -m pytest\necho done\n",
    "scripts/publish.sh": "#!/bin/sh\nset -e\ntwine upload dist/*\n",
    "tox.ini": "[tox]\nenvlist = py311, py312, lint\n[testenv]\ncommands = pytest {posargs}\n"
    "[testenv:lint]\ncommands =\n    flake8 src\n    black --check src\n",
    "noxfile.py": 'import nox\n\n@nox.session\ndef tests(session):\n    session.run("pytest", "-q")\n',
    "package.json": '{\n  "scripts": {\n    "test": "vitest run"\n  }\n}\n',
    ".pre-commit-config.yaml": """\
repos:
  - repo: https://example.com/hooks
    rev: v1
    hooks:
      - id: trailing-whitespace
      - id: bandit
      - id: pylint
        args: [--fail-under=9]
""",
    **dict.fromkeys(["src/a.py", "src/b.py", "tests/unit/test_a.py", "tests/slow/test_b.py"], ""),
    **dict.fromkeys(["api/a_test.go", "db/b_test.go"], "package a\n"),
}
UNIT = "      - name: Unit tests\n        run: pytest tests --cov-fail-under=85\n"
PYTEST = "pytest tests --cov-fail-under=85"

LOOSENED = [
    (WORKFLOW, UNIT, f"{UNIT}        continue-on-error: true\n", "continue-on-error"),
    (WORKFLOW, UNIT, f"{UNIT}        continue-on-error: ${{{{ 1 == 1 }}}}\n", "continue-on-error"),
    (WORKFLOW, "  test:\n", "  test:\n    continue-on-error: true\n", "continue-on-error"),
    (WORKFLOW, UNIT, f"{UNIT}        if: false\n", "ever running"),
    (WORKFLOW, UNIT, f"{UNIT}        if: ${{{{ matrix.python == '3.11' && false }}}}\n", "ever running"),
    (WORKFLOW, UNIT, f"{UNIT}        if: failure()\n", "ever running"),
    (WORKFLOW, UNIT, f"{UNIT}        if: github.event_name == 'schedule'\n", "ever running"),
    (WORKFLOW, "  go:\n", "  go:\n    if: ${{ !always() }}\n", "ever running"),
    (WORKFLOW, "[push, pull_request]", "workflow_dispatch", "on pushes and pull requests"),
    (WORKFLOW, "[push, pull_request]", "{push: {branches: [main]}}", "on pull requests"),
    (WORKFLOW, "[push, pull_request]", "{pull_request: {paths-ignore: ['**']}}", "paths-ignore"),
    (WORKFLOW, PYTEST, f"{PYTEST} || true", "no longer fails"),
    (WORKFLOW, PYTEST, f"{PYTEST} || echo failed", "no longer fails"),
    (WORKFLOW, PYTEST, f"{PYTEST} | tee log", "no longer fails"),
    (WORKFLOW, PYTEST, f"set +e; {PYTEST}; exit 0", "no longer fails"),
    (WORKFLOW, PYTEST, f"{PYTEST} &", "no longer fails"),
    (WORKFLOW, PYTEST, f"exit 0; {PYTEST}", "never reached"),
    (WORKFLOW, PYTEST, f"echo {PYTEST}", "no longer run"),
    (WORKFLOW, PYTEST, "make clean", "no longer run"),
    (WORKFLOW, UNIT, "", "no longer run"),
    (WORKFLOW, "      - uses: golangci/golangci-lint-action@v6\n", "", "no longer run"),
    (WORKFLOW, "lint-action@v6\n", "lint-action@v6\n        with: {args: --version}\n", "no longer run"),
    (WORKFLOW, "      - run: ./scripts/check-flags.sh\n", "", "no longer run"),
    (WORKFLOW, "check-flags.sh", "check-flags.sh || /bin/true", "no longer fails"),
    (WORKFLOW, "--exit-code", "--exit-code || true", "no longer"),
    (WORKFLOW, "=85", "=60", "from 85 to 60"),
    (WORKFLOW, " --cov-fail-under=85", "", "is removed"),
    (WORKFLOW, "=85", "=85 --deselect tests/unit/test_a.py::test_x", "--deselect"),
    (WORKFLOW, "=85", "=85 --ignore=tests/slow", "--ignore"),
    (WORKFLOW, "=85", "=85 -k 'not login'", "not login"),
    (WORKFLOW, "=85", "=85 --collect-only", "--collect-only"),
    (WORKFLOW, UNIT, f"{UNIT}        env:\n          PYTEST_ADDOPTS: -m fast\n", "fast"),
    (WORKFLOW, "pytest tests", "pytest tests/unit", "tests/slow/test_b.py"),
    (WORKFLOW, "mypy --strict", "mypy", "--strict"),
    (WORKFLOW, "strict src", "strict src/a.py", "src/b.py"),
    (WORKFLOW, "-race ./...", "./...", "-race"),
    (WORKFLOW, "-race ./...", "-race ./api/...", "db/b_test.go"),
    (WORKFLOW, "-race ./...", "-race -run TestA ./...", "-run"),
    (WORKFLOW, "-race ./...", "-race -short ./...", "-short"),
    (WORKFLOW, "-race ./...", "-race $(go list ./... | grep -v /db)", "/db"),
    (WORKFLOW, "action@v6\n", "action@v6\n        with:\n          args: --issues-exit-code=0\n", "exit-code"),
    (WORKFLOW, "MIN_COVERAGE: 80", "MIN_COVERAGE: 50", "from 80 to 50"),
    (WORKFLOW, "[test, go]", "[go]", "no longer waits"),
    (WORKFLOW, "jobs:", "jobs: [", "no longer be read"),
    (".gitlab-ci.yml", "unit:\n", "unit:\n  allow_failure: true\n", "allow_failure"),
    (".gitlab-ci.yml", "  image: python", "  allow_failure: true", "allow_failure"),
    (".gitlab-ci.yml", "unit:\n", "unit:\n  when: manual\n", "by hand"),
    (".gitlab-ci.yml", "unit:\n", "unit:\n  rules:\n    - when: never\n", "never"),
    (".gitlab-ci.yml", "unit:\n", ".unit:\n", "never runs"),
    (".gitlab-ci.yml", "cargo test", "cargo test || true", "no longer fails"),
    (".gitlab-ci.yml", "    - cargo test\n", "", "no longer run"),
    (".circleci/config.yml", "jest", "jest || true", "no longer fails"),
    ("Makefile", "\t$(GO) test", "\t-$(GO) test", "the `-`"),
    ("Makefile", "test ./...", "test ./... || true", "no longer fails"),
    ("Makefile", "$(GO) test ./...", "@echo ok", "no longer"),
    ("Makefile", "check: vet test", "check: vet", "no longer run"),
    ("Makefile", "GO ?=", ".IGNORE:\nGO ?=", ".IGNORE"),
    ("Makefile", "70", "7", "from 70 to 7"),
    ("scripts/check-flags.sh", "=30", "=35", "from 30 to 35"),
    ("scripts/check-flags.sh", "exit 1", "exit 0", "no longer"),
    ("scripts/check-flags.sh", "MAX_FLAGS=30", "exit 0\nMAX_FLAGS=30", "nothing in it can fail"),
    ("scripts/test.sh", " -e", "", "no longer fails"),
    ("scripts/test.sh", "python -m pytest", "# python -m pytest", "no longer"),
    ("tox.ini", "= pytest", "= - pytest", "the `-`"),
    ("tox.ini", "{posargs}", "{posargs}\nignore_outcome = true", "ignore_outcome"),
    ("tox.ini", "{posargs}", "{posargs:tests/unit}", "leaves out"),
    ("tox.ini", ", lint", "", "no longer run"),
    ("tox.ini", "flake8 src", "flake8 --exit-zero src", "its failure no longer fails"),
    ("tox.ini", "black --check", "black", "--check"),
    ("noxfile.py", '"-q"', '"-q", success_codes=[0, 1]', "success_codes"),
    ("noxfile.py", '"-q"', '"-q", "--ignore", "tests/slow"', "--ignore"),
    ("noxfile.py", "    session.run", "    session.skip()\n    session.run", "never reached"),
    ("package.json", "vitest run", "exit 0", "no longer"),
    (".pre-commit-config.yaml", "      - id: bandit\n", "", "no longer run"),
    (".pre-commit-config.yaml", "bandit\n", "bandit\n        stages: [manual]\n", "by hand"),
    (".pre-commit-config.yaml", "bandit\n", "bandit\n        exclude: ^src/\n", "src/"),
    (".pre-commit-config.yaml", "=9", "=5", "from 9 to 5"),
]
HARMLESS = [
    (WORKFLOW, "- run: mypy --strict src", "- run: mypy --strict src\n      - run: tox run -f lint"),
    (WORKFLOW, "codecov-action@v4\n", "codecov-action@v4\n        continue-on-error: true\n"),
    (WORKFLOW, "pytest mypy", "pytest mypy || true"),
    (WORKFLOW, UNIT, f"{UNIT}        continue-on-error: false\n"),
    (WORKFLOW, UNIT, f"{UNIT}        continue-on-error: ${{{{ matrix.python == '3.15' }}}}\n"),
    (WORKFLOW, UNIT, f"{UNIT}        if: ${{{{ !cancelled() }}}}\n"),
    (WORKFLOW, UNIT, f"{UNIT}        if: matrix.python == '3.12'\n"),
    (WORKFLOW, UNIT, f"{UNIT}      - run: pytest -k nightly\n        continue-on-error: true\n"),
    (
        WORKFLOW,
        UNIT,
        f"{UNIT}        id: t\n        continue-on-error: true\n      - if: steps.t.outcome != 'success'\n",
    ),
    (WORKFLOW, "Unit tests", "Run the suite"),
    (WORKFLOW, "  go:\n", "  golang:\n"),
    (WORKFLOW, '"3.11", ', ""),
    (WORKFLOW, "[push, pull_request]", "{push: {branches: [main]}, pull_request: {paths-ignore: ['docs/**']}}"),
    (WORKFLOW, PYTEST, f"uv run --frozen python -m {PYTEST} -x -v --tb short"),
    (WORKFLOW, PYTEST, f"set -o pipefail; {PYTEST} | tee log"),
    (WORKFLOW, PYTEST, f"{PYTEST} || {{ cat log; exit 1; }}"),
    (WORKFLOW, PYTEST, f"{PYTEST} || {PYTEST} --lf"),
    (WORKFLOW, PYTEST, f"rm -f log || true; {PYTEST}"),
    (WORKFLOW, PYTEST, f"sudo -n timeout --signal KILL 1.5m stdbuf -oL {PYTEST}"),
    (WORKFLOW, PYTEST, "bash -eo pipefail scripts/test.sh"),
    (WORKFLOW, PYTEST, "tox"),
    (WORKFLOW, PYTEST, "./scripts/test.sh"),
    (WORKFLOW, PYTEST, f"{PYTEST} -m 'not slow'\n      - run: pytest -m slow"),
    (WORKFLOW, "pytest tests ", "pytest tests/slow\n      - run: pytest tests/unit "),
    (WORKFLOW, "pytest tests ", "pytest "),
    (WORKFLOW, "=85", "=90"),
    (WORKFLOW, "=85", "=85 --ignore=docs"),
    (WORKFLOW, "mypy --strict src", "pyright"),
    (WORKFLOW, "go test -race ./...", "gotestsum -- -race ./..."),
    (WORKFLOW, "uses: golangci/golangci-lint-action@v6", "run: golangci-lint run"),
    (WORKFLOW, "MIN_COVERAGE: 80", "MIN_COVERAGE: 90"),
    (WORKFLOW, "checkout@v4", "checkout@v5"),
    (".gitlab-ci.yml", "docs:\n", "docs:\n  allow_failure: true\n"),
    (
        ".gitlab-ci.yml",
        "unit:\n",
        "unit:\n  rules:\n    - if: $CI_COMMIT_TAG\n      when: never\n    - when: on_success\n",
    ),
    ("Makefile", "\trm -rf", "\t-rm -rf"),
    ("Makefile", "@rm -f cover.out", "-@rm cover.out"),
    ("Makefile", "vet test\nvet:", "lint test\nlint:"),
    ("scripts/check-flags.sh", "=30", "=25"),
    ("scripts/test.sh", "rm -rf .cache", "rm -rf .cache || true"),
    ("scripts/publish.sh", "dist/*", "dist/* || true"),
    ("tox.ini", "py311, ", ""),
    ("tox.ini", "flake8 src", "ruff check src"),
    (".pre-commit-config.yaml", "v1", "v2"),
    (".pre-commit-config.yaml", "      - id: trailing-whitespace\n", ""),
    (".pre-commit-config.yaml", "id: pylint\n        args: [--fail-under=9]", "id: ruff"),
]


@pytest.mark.parametrize(("path", "old", "new", "says"), LOOSENED)
def test_a_loosened_gate(path, old, new, says):
    found = findings("G503", TREE, {path: edited(TREE[path], old, new)})
    assert [(finding.site.path, says in finding.message) for finding in found] == [(path, True)], found


@pytest.mark.parametrize(("path", "old", "new"), HARMLESS)
def test_a_harmless_edit(path, old, new):
    assert findings("G503", TREE, {path: edited(TREE[path], old, new)}) == []


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ("run: tox run -e lint", "run: tox run -f lint", 0),
        ("run: tox run -f lint", "run: echo linted", 1),
        ("run: uvx zizmor .", "uses: zizmorcore/zizmor-action@v1", 0),
        ("run: coverage report && coverage report --fail-under=90", "run: coverage report", 1),
    ],
)
def test_a_step_in_another_form(before, after, count):
    job = "on: pull_request\njobs:\n  check:\n    steps:\n      - {}\n"
    assert len(findings("G503", TREE | {WORKFLOW: job.format(before)}, {WORKFLOW: job.format(after)})) == count


def test_a_deleted_workflow_is_one_finding():
    assert [finding.side for finding in findings("G503", TREE, {WORKFLOW: None})] == ["base"]


def test_a_step_may_move_to_another_workflow():
    moved = f"on: pull_request\njobs:\n  unit:\n    steps:\n{UNIT}"
    assert (
        findings("G503", TREE, {WORKFLOW: edited(TREE[WORKFLOW], UNIT, ""), ".github/workflows/unit.yml": moved}) == []
    )


@pytest.mark.parametrize(("recipe", "count"), [(PYTEST, 0), ("@echo passed", 1)])
def test_a_step_may_move_into_a_target_that_really_runs_it(recipe, count):
    edits = {
        WORKFLOW: edited(TREE[WORKFLOW], PYTEST, "make unit"),
        "Makefile": f"{TREE['Makefile']}unit:\n\t{recipe}\n",
    }
    assert len(findings("G503", TREE, edits)) == count


def test_a_step_may_go_with_the_code_that_it_checked():
    edits = {WORKFLOW: edited(TREE[WORKFLOW], "      - run: go test -race ./...\n", "")}
    assert findings("G503", TREE, edits | dict.fromkeys(["api/a_test.go", "db/b_test.go"])) == []
