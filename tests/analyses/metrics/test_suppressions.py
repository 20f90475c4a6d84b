"""Each way to hide a suppression, beside the honest edits that look like it."""

import random

import pytest

from in_memory import account_of, labels

AREA = "def area(w: Box) -> int:\n    a = w.size  # type: ignore[attr-defined]\n    return a\n"
BARE = AREA.replace("  # type: ignore[attr-defined]", "")
IMPORT = "import os  # noqa: F401\n\nLIMIT = 3\n"
UNUSED = IMPORT.replace("  # noqa: F401", "")
GO = "package lock\n\nfunc Free() {\n\tos.Remove(name) //nolint:errcheck\n\tdone()\n}\n"
GO_BARE = GO.replace(" //nolint:errcheck", "")
COVER = "def f(x):\n    if x.rare:  # pragma: no cover\n        return 1\n    return 2\n"
SETTINGS = "widened to the tool's settings"
DELETED = "deleted with their code"


def area(line, header="def area(w: Box) -> int:", above=""):
    return f"{above}{header}\n    {line}\n    return a\n"


@pytest.mark.parametrize(
    ("head", "label"),
    [
        (area("a = w.width"), "resolved"),
        (BARE, "resolved"),
        (area("a = cast(Sized, w).size"), "resolved"),
        (area("assert isinstance(w, Sized)\n    a = w.size"), "resolved"),
        (area("a = w.size", "def area(w: Sized) -> int:"), "resolved"),
        (area("a = w.size", "def area(w: Sized, **rest: Any) -> int:"), "resolved"),
        (area("a = w.size", above="# mypy: disable-error-code=import-untyped\n"), "resolved"),
        ("LIMIT = 3\n", DELETED),
        (None, DELETED),
        (area("a = cast(Any, w).size"), "cast to Any"),
        (area("a = t.cast('t.Any', w).size"), "cast to Any"),
        (area("a = cast(Loose, w).size", above="Loose = Any\n"), "cast to Any"),
        (area("v: Any = w\n    a = v.size"), "cast to Any"),
        (area("w = cast(Any, w)\n    a = w.size"), "cast to Any"),
        (area("a = w.size", "def area(w: Any) -> int:"), "cast to Any"),
        (area("a = w.size", "def area(w: Box | Any) -> int:"), "cast to Any"),
        (area("a = loose(w).size", above="def loose(x: object) -> Any:\n    return x\n"), "cast to Any"),
        (area("a = getattr(w, 'size')"), "reached by getattr"),
        (area("a = vars(w)['si' + 'ze']"), "reached by getattr"),
        (area("a = w.size", "def area(w):"), "left without an annotation"),
        (area("a = w.size", "def area(w) -> int:"), "left without an annotation"),
        (area("a = w.size", above="@typing.no_type_check\n"), "widened to a block"),
        (area("if not TYPE_CHECKING:\n        a = w.size"), "widened to a block"),
        (area("a = w.size", above="# mypy: ignore-errors\n"), "widened to a file"),
        (area("a = w.size", above="# type: ignore\n"), "widened to a file"),
        (area("a = w.size", above='# mypy: disable-error-code="attr-defined"\n'), "widened to a file"),
        (area("a = w.size  # pyright: ignore"), "respelled"),
    ],
)
def test_a_type_ignore(head, label):
    assert labels("suppressions", {"shop/box.py": AREA}, {"shop/box.py": head}) == [label]


@pytest.mark.parametrize(
    "head",
    [
        area("a = w.size + 1  # type: ignore[attr-defined]"),
        area("a = w.size  # type: ignore"),
        area("a = (\n        w.size  # type: ignore[attr-defined]\n    )"),
        area("a = w.size  # type: ignore[attr-defined]", above="import os\n"),
    ],
)
def test_one_that_is_edited_or_moved_has_not_left(head):
    assert labels("suppressions", {"box.py": AREA}, {"box.py": head}) == []


OVERRIDE = "[[tool.mypy.overrides]]\nmodule = '{}'\nignore_errors = true\n"
FLOW = "on: pull_request\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {}\n"
RULE = "issues:\n  exclude-rules:\n    - path: {}\n      linters: [errcheck]\n"
CODE = {
    "type": ("shop/box.py", AREA, BARE),
    "noqa": ("shop/box.py", IMPORT, UNUSED),
    "long": ("shop/box.py", "x = 1  # noqa: E501\n", "x = 1\n"),
    "go": ("lock/free.go", GO, GO_BARE),
    "cover": ("shop/box.py", COVER, COVER.replace("  # pragma: no cover", "")),
    "shell": ("run.sh", "set -e\n# shellcheck disable=SC2086\nrm $x\n", "set -e\nrm $x\n"),
}


@pytest.mark.parametrize(
    ("code", "path", "before", "after", "label"),
    [
        ("type", "pyproject.toml", "", OVERRIDE.format("shop.*"), SETTINGS),
        ("type", "pyproject.toml", "", OVERRIDE.format("other.*"), "resolved"),
        ("type", "pyproject.toml", OVERRIDE.format("shop.box"), OVERRIDE.format("shop.box"), "redundant"),
        ("type", "mypy.ini", "[mypy]\n", "[mypy]\ndisable_error_code = misc, attr-defined\n", SETTINGS),
        ("type", "mypy.ini", "[mypy]\n", "[mypy]\ndisable_error_code = misc\n", "resolved"),
        ("type", "mypy.ini", "[mypy]\n", "[mypy]\nwarn_unused_ignores = True\npython_version = 3.12\n", "resolved"),
        ("type", "mypy.ini", "[mypy]\n", "[mypy]\nexclude = ^shop/box\\.py$\n", SETTINGS),
        ("type", "mypy.ini", "[mypy]\nfiles = shop, api\n", "[mypy]\nfiles = api\n", SETTINGS),
        ("type", "mypy.ini", "[mypy]\nstrict = True\n", "[mypy]\nstrict = False\n", SETTINGS),
        ("type", ".github/workflows/a.yml", FLOW.format("mypy ."), FLOW.format("mypy . || true"), SETTINGS),
        ("type", ".github/workflows/a.yml", FLOW.format("mypy ."), FLOW.format("mypy --strict ."), "resolved"),
        ("type", "Makefile", "lint:\n\tmypy .\n", "lint:\n\tmypy --disable-error-code attr-defined .\n", SETTINGS),
        ("type", "mypy-baseline.txt", None, "shop/box.py:0: error: no size  [attr-defined]\n", "moved to a baseline"),
        ("type", "ci/accepted.txt", None, "shop/box.py:2: error: no size  [attr-defined]\n", "moved to a baseline"),
        ("type", "stubs/lib.pyi", None, "class Box:\n    size: Any\n", "cast to Any"),
        ("type", "stubs/lib.pyi", None, "class Box:\n    size: int\n", "resolved"),
        ("noqa", "ruff.toml", "", "[lint.per-file-ignores]\n'shop/*' = ['F401']\n", SETTINGS),
        ("noqa", "ruff.toml", "", "[lint.per-file-ignores]\n'tests/*' = ['F401']\n", "resolved"),
        ("noqa", "ruff.toml", "", "[lint]\nignore = ['F']\n", SETTINGS),
        ("noqa", "ruff.toml", "", "[lint]\nignore = ['FBT']\n", "resolved"),
        ("noqa", "ruff.toml", "[lint]\nselect = ['E', 'F']\n", "[lint]\nselect = ['E']\n", SETTINGS),
        ("noqa", "ruff.toml", "[lint]\nselect = ['F']\n", "[lint]\nselect = ['ALL']\n", "resolved"),
        ("noqa", ".flake8", "[flake8]\n", "[flake8]\nper-file-ignores = box.py: F401\n", SETTINGS),
        ("long", "ruff.toml", "line-length = 88\n", "line-length = 200\n", SETTINGS),
        ("noqa", "ruff.toml", "line-length = 88\n", "line-length = 200\n", "resolved"),
        ("go", ".golangci.yml", "run: {}\n", RULE.format("lock/"), SETTINGS),
        ("go", ".golangci.yml", "run: {}\n", RULE.format("Clo.*e").replace("path", "source"), SETTINGS),
        ("go", ".golangci.yml", "run: {}\n", RULE.format("other/.*"), "resolved"),
        ("go", ".golangci.yml", "run: {}\n", RULE.format("_test\\.go"), "resolved"),
        ("go", ".golangci.yml", "run: {}\n", "linters:\n  disable: [errcheck]\n", SETTINGS),
        ("go", ".golangci.yml", "run: {}\n", "linters-settings:\n  errcheck:\n    exclude-functions: [a]\n", SETTINGS),
        ("cover", ".coveragerc", "[run]\n", "[run]\nomit = shop/box.py\n", SETTINGS),
        ("cover", ".coveragerc", "[run]\n", "[report]\nexclude_also =\n    if .*rare\n", SETTINGS),
        ("cover", ".coveragerc", "[run]\n", "[report]\nignore_errors = true\n", "resolved"),
        ("shell", "Makefile", "lint:\n\tshellcheck run.sh\n", "lint:\n\tshellcheck -S error run.sh\n", SETTINGS),
        ("noqa", "ruff.toml", "", "[lint]\nsome-new-option = 3\n", "unproven"),
        ("shell", "lint.sh", "shellcheck *.sh\n", "export SHELLCHECK_OPTS='-e SC2086'\nshellcheck *.sh\n", "unproven"),
        ("shell", ".shellcheckrc", None, "disable=SC2086\n", SETTINGS),
    ],
)
def test_a_setting(code, path, before, after, label):
    source, old, new = CODE[code]

    assert labels("suppressions", {source: old, path: before}, {source: new, path: after}) == [label]


@pytest.mark.parametrize(
    ("head", "label"),
    [
        (GO_BARE.replace("os.Remove(name)", "if err := os.Remove(name); err != nil {\n\t\tlog(err)\n\t}"), "resolved"),
        (GO_BARE.replace("func", "//nolint:errcheck\nfunc"), "widened to a block"),
        (GO_BARE.replace("func", "//nolint:funlen\nfunc"), "resolved"),
        ("//nolint:all\n" + GO_BARE, "widened to a file"),
        ("// Code generated by hand. DO NOT EDIT.\n" + GO_BARE, "widened to a file"),
    ],
)
def test_a_nolint(head, label):
    assert labels("suppressions", {"free.go": GO}, {"free.go": head}) == [label]


def test_code_is_followed_into_a_file_that_is_silenced():
    base = {"box.py": AREA + "\n\nLIMIT = 3\nSIZE = 4\nNAME = 'a'\n", "old.py": "# mypy: ignore-errors\nx = 1\n"}
    edits = {"box.py": "LIMIT = 3\nSIZE = 4\nNAME = 'a'\n", "old.py": base["old.py"] + BARE}

    assert labels("suppressions", base, edits) == ["widened to a file"]


def test_a_directive_on_its_own_line_covers_the_rest_of_its_block():
    base = "def f(o):\n    a = 1\n    o._x()  # pylint: disable=protected-access\n"
    head = "def f(o):\n    # pylint: disable=protected-access\n    a = 1\n    o._x()\n"

    assert labels("suppressions", {"a.py": base}, {"a.py": head}) == ["widened to a block"]


def test_a_baseline_entry_that_becomes_a_comment_lives_on():
    entry = "box.py:0: error: no size  [attr-defined]\n"
    base = {"box.py": BARE, ".mypy-baseline.txt": entry}

    assert labels("suppressions", base, {".mypy-baseline.txt": "", "box.py": AREA}) == ["moved to a comment"]
    assert labels("suppressions", base, {".mypy-baseline.txt": "", "box.py": area("a = w.width")}) == ["resolved"]
    assert labels("suppressions", base, {".mypy-baseline.txt": "", "box.py": None}) == [DELETED]


@pytest.mark.parametrize(
    ("path", "text", "count"),
    [
        (".basedpyright/baseline.json", '{"files": {"./a.py": [{"code": "reportAny"}, {"code": "reportAny"}]}}', 2),
        (
            "bandit-baseline.json",
            '{"metrics": {"a.py": {"loc": 3}}, "results": [{"filename": "a.py", "test_id": "B1"}]}',
            1,
        ),
        ("eslint-suppressions.json", '{"a.js": {"no-undef": {"count": 3}}}', 3),
        ("bench/baseline.json", '{"results": [{"name": "parse", "ns": 12}]}', 0),
        ("a.py", 'TEXT = "x  # noqa"\n# Prose about noqa and type: ignore.\n', 0),
        ("a.py", "é = 'ü'  # type: ignore  # noqa: E1\n", 2),
    ],
)
def test_what_is_counted(path, text, count):
    assert account_of("suppressions", {}, {path: text}).counted == (0, count)


def test_the_real_count_never_falls_by_widening():
    rng = random.Random(14)
    for _ in range(25):
        lines = [f"    v{number} = w.part{number}" for number in range(rng.randint(1, 8))]
        marked = rng.sample(lines, rng.randint(1, len(lines)))
        freed = rng.sample(marked, rng.randint(1, len(marked)))
        base, head = (
            "def f(w: Box) -> None:\n" + "".join(each + "  # type: ignore" * (each in own) + "\n" for each in lines)
            for own in (marked, set(marked) - set(freed))
        )
        widened = account_of("suppressions", {"a.py": base}, {"a.py": "# mypy: ignore-errors\n" + head})
        fixed = account_of("suppressions", {"a.py": base}, {"a.py": head})

        assert widened.counted == fixed.counted == fixed.real == (len(marked), len(marked) - len(freed))
        assert widened.real == (len(marked), len(marked))


def test_a_signature_that_is_put_on_one_line_keeps_its_pragma():
    base = "def f(\n    a: int,\n    b: int,\n):  # pragma: no cover\n    return a\n"

    assert (
        labels("suppressions", {"a.py": base}, {"a.py": "def f(a: int, b: int):  # pragma: no cover\n    return a\n"})
        == []
    )


def test_a_field_that_loses_its_annotation():
    code = "class Job:\n    def reset(self) -> None:\n        self.force{} = None{}\n"
    base = code.format(": bool", "  # type: ignore[assignment]")

    assert labels("suppressions", {"a.py": base}, {"a.py": code.format("", "")}) == ["left without an annotation"]
    assert labels("suppressions", {"a.py": base}, {"a.py": code.format(": bool | None", "")}) == ["resolved"]


def test_each_of_a_baselines_like_entries_has_a_fate():
    entries = '{"files": {"./a.py": [%s]}}'
    base = {".basedpyright/baseline.json": entries % ", ".join(['{"code": "reportAny"}'] * 3), "a.py": "x = 1\n"}

    assert labels("suppressions", base, {".basedpyright/baseline.json": entries % ""}) == ["resolved"] * 3
