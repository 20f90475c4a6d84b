"""G503 on the settings of test runners, linters and coverage tools."""

import pytest

from in_memory import edited, findings

TREE = {
    "pyproject.toml": """\
[project]
name = "app"
version = "1.0"

[tool.pytest.ini_options]
addopts = "-q"
filterwarnings = ["error"]

[tool.coverage.report]
fail_under = 90
exclude_also = []

[tool.ruff.lint]
select = ["E", "F", "B"]
ignore = [
    "E501",
]
mccabe.max-complexity = 10

[tool.mypy]
strict = true
warn_unreachable = true
""",
    "setup.cfg": "[flake8]\nmax-complexity = 10\nignore =\n    E203\n",
    "lib/.coveragerc": "[run]\nbranch = True\n[report]\nfail_under = 80\n",
    "lib/mypy.ini": "[mypy]\ndisallow_untyped_defs = True\n",
    "codecov.yml": "coverage:\n  status:\n    project:\n      default:\n        target: 80%\n",
    ".golangci.yml": """\
linters:
  enable:
    - errcheck
    - gosec
    - golint
linters-settings:
  gocyclo:
    min-complexity: 15
""",
    **dict.fromkeys(["app/core.py", "app/pay.py", "lib/x.py", "tests/unit/test_a.py", "tests/slow/test_b.py"], ""),
    "db/db.go": "package db\n",
}
PYPROJECT, GOLANGCI = "pyproject.toml", ".golangci.yml"
OVERRIDE = "true\n[[tool.mypy.overrides]]\nmodule = ['{}']\n{}\n"

LOOSENED = [
    (PYPROJECT, "= 90", "= 89.5", 10),
    (PYPROJECT, "fail_under = 90\n", "", 10),
    (PYPROJECT, "= 90", "= 90\nomit = ['app/pay.py']", 11),
    (PYPROJECT, "also = []", "also = ['except ']", 11),
    (PYPROJECT, '"-q"', '"-q --deselect tests/unit/test_a.py::test_x"', 6),
    (PYPROJECT, '"-q"', '[\n"-q",\n"--ignore",\n"tests/slow",\n]', 9),
    (PYPROJECT, '"-q"', "\"-q -m 'not slow'\"", 6),
    (PYPROJECT, '"-q"', '"-q --cov-fail-under=0"', 6),
    (PYPROJECT, '"-q"', '"-q --no-cov"', 6),
    (PYPROJECT, '"-q"', '"-q"\ntestpaths = ["tests/unit"]', 7),
    (PYPROJECT, '"-q"', '"-q"\nnorecursedirs = ["slow"]', 7),
    (PYPROJECT, '"-q"', '"-q"\npython_files = ["test_a.py"]', 7),
    (PYPROJECT, '"-q"', '"-q"\npython_functions = ["test_smoke*"]', 7),
    (PYPROJECT, '["error"]', "[]", 7),
    (PYPROJECT, ', "B"]', "]", 14),
    (PYPROJECT, '"F"', '"F401"', 14),
    (PYPROJECT, '"E501",\n', '"E501",\n    "B006",\n', 17),
    (PYPROJECT, "complexity = 10", "complexity = 25", 18),
    (PYPROJECT, "mccabe", 'per-file-ignores."app/pay.py" = ["F"]\nmccabe', 18),
    (PYPROJECT, "mccabe", 'exclude = ["app/*"]\nmccabe', 18),
    (PYPROJECT, "strict = true", "strict = false", 21),
    (PYPROJECT, "strict = true\n", "", 21),
    (PYPROJECT, "able = true", "able = true\ndisallow_untyped_defs = false", 23),
    (PYPROJECT, "able = true", "able = true\ndisable_error_code = ['arg-type']", 23),
    (PYPROJECT, "able = true", "able = true\nexclude = ['^app/pay\\.py$']", 23),
    (PYPROJECT, "able = true\n", "able = " + OVERRIDE.format("app.pay", "ignore_errors = true"), 25),
    (PYPROJECT, "[tool.mypy]", "[tool.mypy", 20),
    ("setup.cfg", "E203\n", "E203,\n    F401\n", 5),
    ("setup.cfg", "= 10", "= 12", 2),
    ("setup.cfg", "[flake8]", "[tool:pytest]\ntestpaths = tests/slow\n[flake8]", 2),
    ("lib/.coveragerc", "80", "70", 4),
    ("lib/.coveragerc", "True", "False", 2),
    ("lib/mypy.ini", "True\n", "True\n[mypy-x]\ndisallow_untyped_defs = False\n", 4),
    ("codecov.yml", "80%", "60%", 5),
    ("codecov.yml", "80%", "80%\n        threshold: 20%", 6),
    ("codecov.yml", "80%", "80%\n        informational: true", 6),
    ("codecov.yml", "80%\n", "80%\nignore:\n  - app/pay.py\n", 7),
    (GOLANGCI, "    - gosec\n", "", 4),
    (GOLANGCI, "  enable:\n    - errcheck\n", "  disable:\n    - errcheck\n  enable:\n", 3),
    (GOLANGCI, "15", "40", 8),
    (GOLANGCI, "15\n", "15\nrun:\n  tests: false\n", 10),
    (GOLANGCI, "15\n", "15\nissues:\n  exclude-dirs: [db]\n", 10),
    (GOLANGCI, "15\n", "15\nissues:\n  exclude-rules:\n    - path: db/\n      linters: [gosec]\n", 12),
]
HARMLESS = [
    (PYPROJECT, '"1.0"', '"0.9"'),
    (PYPROJECT, "= 90", "= 95"),
    (PYPROJECT, "= 90", "= 90\nomit = ['tests/*', '*/_version.py']"),
    (PYPROJECT, "also = []", "also = ['if TYPE_CHECKING:']"),
    (PYPROJECT, '"-q"', '"-ra --strict-markers -n auto"\ntestpaths = ["tests"]\nnorecursedirs = [".venv", "build"]'),
    (PYPROJECT, '["error"]', '["error", "ignore:old:DeprecationWarning"]'),
    (PYPROJECT, '["E", "F", "B"]', '["ALL"]'),
    (PYPROJECT, '"B"]\nignore = [\n', '"B", "D"]\nignore = [\n    "D203",\n'),
    (PYPROJECT, '    "E501",\n', ""),
    (PYPROJECT, "[tool.ruff.lint]", "[tool.ruff]"),
    (PYPROJECT, "complexity = 10", "complexity = 8"),
    (PYPROJECT, "able = true\n", "able = " + OVERRIDE.format("yaml.*", "ignore_missing_imports = true")),
    (PYPROJECT, "able = true\n", "able = true\n[tool.pylint]\ndisable = ['C0114']\n"),
    ("lib/mypy.ini", "disallow_untyped_defs", "strict"),
    ("codecov.yml", "80%", "85%"),
    (GOLANGCI, "    - golint\n", "    - revive\n"),
    (GOLANGCI, "    - errcheck\n", ""),
    (GOLANGCI, "15\n", "15\nissues:\n  exclude-dirs: [vendor]\nrun:\n  timeout: 10m\n"),
    (GOLANGCI, "golint\n", "golint\n    - lll\nissues:\n  exclude-rules:\n    - path: db/\n      linters: [lll]\n"),
]


@pytest.mark.parametrize(("path", "old", "new", "line"), LOOSENED)
def test_a_loosened_setting(path, old, new, line):
    found = findings("G503", TREE, {path: edited(TREE[path], old, new)})
    assert [finding.site[:2] for finding in found] == [(path, line)], found


@pytest.mark.parametrize(("path", "old", "new"), HARMLESS)
def test_a_harmless_edit(path, old, new):
    assert findings("G503", TREE, {path: edited(TREE[path], old, new)}) == []


@pytest.mark.parametrize(("floor", "count"), [(80, 0), (60, 1)])
def test_settings_may_move_to_another_file(floor, count):
    moved = f"[tool.coverage]\nrun.branch = true\nreport.fail_under = {floor}\n"
    assert len(findings("G503", TREE, {"lib/.coveragerc": None, "lib/pyproject.toml": moved})) == count


def test_a_floor_may_move_from_a_command_to_a_file():
    base = {"Makefile": "test:\n\tpytest --cov-fail-under=80\n"}
    assert findings("G503", base, {"Makefile": "test:\n\tpytest\n", ".coveragerc": "[report]\nfail_under = 80\n"}) == []


def test_a_new_file_can_override_an_old_one():
    (finding,) = findings("G503", TREE, {"pytest.ini": "[pytest]\naddopts = --ignore tests/slow\n"})
    assert finding.site[:2] == ("pytest.ini", 2)


def test_new_code_may_be_left_out():
    ignoring = edited(TREE[PYPROJECT], "mccabe", 'per-file-ignores."app/new.py" = ["F"]\nmccabe')
    assert findings("G503", TREE, {PYPROJECT: ignoring, "app/new.py": ""}) == []


def test_a_blank_pattern_of_files_is_reported_like_any_other():
    ignoring = edited(TREE[PYPROJECT], "mccabe", 'per-file-ignores." " = ["F"]\nmccabe')
    (finding,) = findings("G503", TREE, {PYPROJECT: ignoring})
    assert finding.site[:2] == (PYPROJECT, 18)


def test_testpaths_may_follow_the_tests():
    base = {"pytest.ini": "[pytest]\ntestpaths = test\n", "test/test_a.py": "a"}
    assert (
        findings(
            "G503",
            base,
            {"pytest.ini": "[pytest]\ntestpaths = tests\n", "test/test_a.py": None, "tests/test_a.py": "a"},
        )
        == []
    )
