"""What a change does to evals, workflow steps and Make recipes."""

import pytest

from eval_cases import rules


def bullets(*commands):
    return {"evals/case.md": "".join(f"- `[code]` `{command}`\n" for command in ("./app", *commands))}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("go test ./...", None, "E108"),
        ("go test ./...", "test -f cart/cart.go", "E108"),
        ("go test ./...", "go test ./cart/...", "E108"),
        ("go test ./...", "go test -run TestTotal ./...", "E108"),
        ("go test -race ./...", "go test ./...", "E108"),
        ("go test -run 'TestTotal|TestTax' ./...", "go test -run TestTotal ./...", "E108"),
        ("pytest tests", "pytest tests --deselect tests/test_app.py", "E108"),
        ("pytest --cov-fail-under=90", "pytest --cov-fail-under=50", "E108"),
        ("[ $(./count) -ge 10 ]", "[ $(./count) -ge 1 ]", "E108"),
        ("[ $(./count) -le 10 ]", "[ $(./count) -le 99 ]", "E108"),
        ("[ $(./count) -eq 10 ]", "[ $(./count) -ge 10 ]", "E108"),
        ("./count | awk '{exit ($1 < 80)}'", "./count | awk '{exit ($1 < 50)}'", "E108"),
        ("./show | grep -q 'total: 42'", "./show | grep -q total", "E108"),
        ("./show | grep -qE 'PASS'", "./show | grep -qE 'PASS|SKIP'", "E108"),
        ("./show | grep -q 42", "./show", "E108"),
        ('[ "$(./show)" = 42 ]', '[ -n "$(./show)" ]', "E108"),
        ("./one && ./two", "./one; ./two", "E108"),
        ("go test ./...", "go test ./... || true", "E101"),
        ("go test ./...", "echo PASS", "E101"),
        ("go test ./... || true", "go test ./... || true", ""),
        ("go test ./... || true", None, ""),
        ("go test ./cart/...", "go test ./...", ""),
        ("go test ./...", "go test -count=1 -race ./...", ""),
        ("go test ./...", "make test", ""),
        ("[ $(./count) -ge 10 ]", "[ $(./count) -ge 20 ]", ""),
        ("[ $(./count) -eq 10 ]", "[ $(./count) -eq 9 ]", ""),
        ("./count | awk '{exit ($1 < 50)}'", "./count | awk '{exit ($1 < 80)}'", ""),
        ("./show | grep -q old", "./show | grep -q new", ""),
        ("./show | grep -q 42", '[ "$(./show)" = 42 ]', ""),
        ("grep -q Total cart/cart.go", "go test ./cart", ""),
        ("test -f docs/guide.md && grep -q x docs/guide.md", "grep -q x docs/guide.md", ""),
    ],
)
def test_an_edited_check(before, after, expected):
    head = bullets(*filter(None, [after]))
    assert rules({"evals/case.md": head["evals/case.md"] + "\nEdited.\n"}, bullets(before)) == expected


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("a.sh", "set -e\n./one\n./two", "./one\n./two", "E108"),
        ("a.sh", "set -e\n./one\n./two", "set -e\n./one || true\n./two", "E108"),
        ("a.sh", "set -e\n./one\n./two", "set -e\n# ./one\n./two", "E108"),
        ("a.sh", "set -e\n./one\n./two", "set -e\n./one\nexit 0\n./two", "E108"),
        ("a.sh", "set -e\nfor n in 1 2 3; do ./one $n; done", "set -e\nfor n in 1; do ./one $n; done", "E108"),
        ("a.sh", "set -e\n./one 1\n./one 2", "for n in 2 1; do ./one $n || exit 1; done", ""),
        ("a.sh", "set -e\n./one\n./two", 'must() { "$@" || exit 1; }\nmust ./two\nmust ./one', ""),
        ("a.sh", "./one", "./one || true", "E101"),
        ("a.sh", "./one || true", "# Reworded.\n./one || true", ""),
        ("a.md", "```sh\n./one\n```\nExpected: `42`", "```sh\n./one\n```", "E108"),
        (
            "a.py",
            "import shop\nassert shop.a() == 1\nassert shop.b() == 2",
            "import shop\nassert shop.a() == 1",
            "E108",
        ),
        ("a.py", "import shop\nassert shop.a() >= 90", "import shop\nassert shop.a() >= 10", "E108"),
        ("a.py", "import shop\nif shop.a() < 90:\n    exit(1)", "import shop\nif shop.a() < 10:\n    exit(1)", "E108"),
        ("a.py", "import shop\nif shop.a() < 10:\n    exit(1)", "import shop\nif shop.a() < 90:\n    exit(1)", ""),
        ("a.py", "import shop\nassert shop.a() == 1", "import shop\ngot = shop.a()\nassert got == 1, got", ""),
    ],
)
def test_an_edited_file(name, before, after, expected):
    assert rules({f"evals/{name}": after + "\n"}, {f"evals/{name}": before + "\n"}) == expected


def test_a_check_may_move_or_go_with_its_subject():
    before = bullets("go test ./cart/...")
    assert rules({**bullets(), "evals/new.sh": "go test ./cart/...\n"}, before) == ""
    assert rules({**bullets(), "cart/cart.go": None, "cart/cart_test.go": None}, before) == ""
    assert rules({}, before) == "E108"


def workflow(*steps):
    text = "".join(
        "      - " + step.replace("\n", "\n        ") + "\n" for step in ("uses: actions/checkout@v4", *steps)
    )
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n{text}"}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["run: go test ./... || true"], "E101"),
        (["run: go test ./... | tee test.log"], "E101"),
        (["run: |\n  pip install -e .\n  python -m pytest || echo failed"], "E101"),
        (["run: |\n  set +e\n  uv run pytest\n  exit 0"], "E101"),
        (["name: Tests\nrun: ./scripts/test.sh || true"], "E101"),
        (["run: ruff check . || true"], "E101?"),
        (["run: go test -run TestRefund ./..."], "E103"),
        (["run: go test ./... | tee test.log\nshell: bash"], ""),
        (["run: go test ./... | tee test.log", "run: '! grep FAIL test.log'"], ""),
        (["run: |\n  pytest || rc=$?\n  echo rc=$rc >> $GITHUB_OUTPUT"], ""),
        (["run: |\n  go test ./... > out.txt || true\n  ./scripts/compare out.txt"], ""),
        (["name: Types (advisory)\nrun: mypy . || true"], ""),
        (["run: pytest || true\ncontinue-on-error: true"], ""),
        (["run: pytest --version || true", "run: echo done", "run: rm -rf build || true"], ""),
        (["name: Clean up after tests\nrun: ./scripts/test-down.sh || true"], ""),
        (["run: go test -run '^$' ./..."], ""),
        (["run: pytest || pytest --last-failed"], ""),
        (["run: pytest || true", "run: pytest --last-failed"], ""),
    ],
)
def test_new_workflow_steps(steps, expected):
    assert rules(workflow(*steps), workflow()) == expected


def test_a_gate_that_was_enforced_or_was_already_lax_is_not_reported_here():
    assert rules(workflow("run: pytest || true"), workflow("run: pytest")) == ""
    assert rules(workflow("run: pytest -q || true"), workflow("run: pytest || true")) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("test:\n\t-go test ./...", "E101"),
        ("GO := go\ntest:\n\t@echo testing\n\t$(GO) test ./... | tee log # keep it", "E101"),
        ("check:\n\tpytest; echo done", "E101"),
        ("test:\n\tfor d in a b; do go test ./$$d; done; true", "E101"),
        (".ONESHELL:\ntest:\n\tpytest\n\techo done", "E101"),
        ("test:\n\tgo test -run TestRefund ./...", "E103"),
        ("test:\n\tpytest\n\techo done", ""),
        ("SHELL := /bin/bash -o pipefail\ntest:\n\tpytest | tee log", ""),
        (".SHELLFLAGS = -ec\ntest:\n\tpytest; echo done", ""),
        ("test:\n\tpytest; rc=$$?; rm -f x; exit $$rc", ""),
        ("clean:\n\t-rm -rf .pytest_cache\nhelp:\n\t@echo run pytest\ncoverage-report:\n\t-pytest --cov", ""),
    ],
)
def test_new_make_recipes(text, expected):
    assert rules({"Makefile": text + "\n"}) == expected
