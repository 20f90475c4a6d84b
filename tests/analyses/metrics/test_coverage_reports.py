"""Two coverage reports, in each format."""

import json
import subprocess

import pytest

from goalint.base.errors import GoalintError
from in_memory import account_of

CALC = "def half(n):\n    return n // 2\n\n\ndef twice(n):\n    return n * 2\n"
TEST = "from shop.calc import half, twice\n\n\ndef test_half():\n    assert half(4) == 2\n"
BASE = {"shop/__init__.py": "", "shop/calc.py": CALC, "test_calc.py": TEST}
WARM_UP = "import pytest\nfrom shop import calc\n\n\n@pytest.fixture(autouse=True)\ndef warm():\n    calc.twice(1)\n"
BEFORE = {1: 1, 2: 1, 5: 1, 6: 0}


def lcov(hits, path="shop/calc.py"):
    return f"TN:\nSF:{path}\n" + "".join(f"DA:{line},{count}\n" for line, count in hits.items()) + "end_of_record\n"


def cobertura(hits, path="calc.py"):
    lines = "".join(f'<line number="{line}" hits="{count}"/>' for line, count in hits.items())
    sources = "<sources><source>/home/ci/work/shop</source></sources>"
    return (
        f'<?xml version="1.0" ?>\n<coverage>{sources}<class filename="{path}"><lines>{lines}</lines></class></coverage>'
    )


def as_json(hits, path="shop/calc.py"):
    run, missed = ([line for line, count in hits.items() if bool(count) is wanted] for wanted in (True, False))
    return json.dumps({"files": {path: {"executed_lines": run, "missing_lines": missed}}})


def from_windows(hits):
    return "\ufeff" + lcov(hits, "C:\\ci\\shop\\calc.py").replace("\n", "\r\n")


@pytest.fixture
def compare(tmp_path):
    def account(before, after, edits, base=BASE):
        files = tmp_path / "base", tmp_path / "head"
        for file, text in zip(files, (before, after), strict=True):
            file.write_bytes(text.encode())
        found = account_of("coverage", base, edits, coverage=tuple(map(str, files)))
        return [fate.label for fate in found.fates], found.counted, found.real.after

    return account


@pytest.mark.parametrize("report", [lcov, cobertura, as_json, from_windows])
@pytest.mark.parametrize(
    ("after", "edits", "label", "real"),
    [
        ({**BEFORE, 6: 1}, {"test_calc.py": TEST + "\n\ndef test_2():\n    assert twice(2) == 4\n"}, "now run", 100),
        ({1: 1, 2: 1}, {"shop/calc.py": CALC.partition("\n\n")[0] + "\n"}, "deleted with their code", 100),
        ({**BEFORE, 6: 1}, {"conftest.py": WARM_UP}, "run only by tests that cannot fail", 75),
        (
            {1: 1, 2: 1},
            {"shop/calc.py": CALC.replace("twice(n):", "twice(n):  # pragma: no cover")},
            "no longer measured",
            66.67,
        ),
        (
            {**BEFORE, 6: 1},
            {"test_calc.py": TEST + "\n\ndef test_2():\n    twice(2)\n"},
            "run only by tests that cannot fail",
            75,
        ),
        ({**BEFORE, 6: 1}, {"test_calc.py": TEST + "    twice(2)\n"}, "run only by tests that cannot fail", 75),
    ],
)
def test_a_line_that_was_not_run(compare, report, after, edits, label, real):
    assert compare(report(BEFORE), report(after), edits) == ([label], (75, 100), real)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "head:1: cannot read the coverage report: it is not Cobertura"),
        (cobertura(BEFORE)[:-20], "head:2: .* not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><coverage/>', "declares an entity"),
        ("<coverage/>", "measures no line"),
        (as_json(BEFORE)[:-3], "not valid JSON"),
        ('{"files": {"a.py": 3}}', "`executed_lines`"),
        (lcov(BEFORE).replace("DA:5,1", "DA:x"), "head:5: "),
        (lcov(BEFORE).replace("end_of_record\n", ""), "cut short"),
        ("mode: set\na.go:1.1\n", "head:2: "),
        (lcov(BEFORE, "shop/calk.py"), "not of the head: .* the nearest is shop/calc.py"),
        (lcov({**BEFORE, 40: 1}), "it measures shop/calc.py:40"),
        (lcov({1: 1, 3: 1, 4: 0}), "it measures shop/calc.py:3"),
    ],
)
def test_a_bad_report(compare, text, cause):
    with pytest.raises(GoalintError, match=cause):
        compare(lcov(BEFORE), text, {})


SIGN = "package calc\n\nfunc Sign(n int) int {\n\tif n < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}\n"
GO_TEST = 'package calc\n\nimport "testing"\n\nfunc TestUp(t *testing.T) {\n\tif Sign(2) != 1 {\n\t\tt.Fail()\n\t}\n}\n'


@pytest.mark.parametrize(
    ("test", "label", "real"),
    [
        ("func TestDown(t *testing.T) { Sign(-2) }", "run only by tests that cannot fail", 66.67),
        ("func ExampleSign() {\n\tfmt.Println(Sign(-2))\n\t// Output: -1\n}", "now run", 100),
    ],
)
def test_profiles_of_the_real_toolchain(compare, tmp_path, test, label, real):
    def profile(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        subprocess.run(["go", "test", "-vet=off", "-coverprofile=out"], cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "out").read_text()

    base = {"go.mod": "module example.com/calc\n\ngo 1.19\n", "sign.go": SIGN, "sign_test.go": GO_TEST}
    start = GO_TEST.replace('"testing"', '"testing"\nimport "fmt"') if "fmt" in test else GO_TEST
    edits = {"sign_test.go": f"{start}\n{test}\n"}

    assert compare(profile(base), profile(edits), edits, base) == ([label], (66.67, 100), real)


def test_a_generated_file_counts_towards_the_percentage_alone(compare):
    generated = lcov({1: 0, 2: 0, 3: 0, 4: 0}, "venv/site-packages/shop/_version.py")

    assert compare(lcov(BEFORE) + generated, lcov(BEFORE) + generated, {}) == ([], (37.5, 37.5), 37.5)


def test_a_common_line_is_not_followed_into_another_file(compare):
    check = "\tif err != nil {\n\t\treturn nil, err\n\t}\n"
    base = {"a.go": f"package a\n\nfunc A() {{\n{check}\tfinish()\n}}\n"}
    edits = {"a.go": "package a\n\nfunc A() {\n\tfinish()\n}\n", "a_test.go": f"package a\n\nfunc b() {{\n{check}}}\n"}

    assert compare(lcov({5: 0, 7: 1}, "a.go"), lcov({4: 1}, "a.go"), edits, base)[0] == ["deleted with their code"]
