"""What became of a skipped test."""

import pytest

from in_memory import account_of, labels

CALC = "def half(n):\n    return n // 2\n\n\ndef twice(n):\n    return n * 2\n"
START = "import os, sys, pytest\nfrom calc import half, twice\n\n\ndef test_twice():\n    assert twice(1) == 2\n\n\n"
ODD = "def test_odd():\n    assert half(3) == 1.5\n    assert half(5) == 2.5\n"
BASE = {"calc.py": CALC, "test_calc.py": f"{START}@pytest.mark.skip(reason='broken')\n{ODD}"}
GONE = "deleted while the subject stays"


@pytest.mark.parametrize(
    ("test", "label"),
    [
        (ODD, "resolved"),
        (ODD.replace("test_odd", "test_odd_numbers"), "resolved"),
        (ODD + "    assert half(1) == 0.5\n", "resolved"),
        (f"@pytest.mark.skipif(sys.platform == 'win32', reason='x')\n{ODD}", "resolved"),
        (
            "@pytest.mark.parametrize('n, h', [(3, 1.5), (5, 2.5)])\ndef test_rows(n, h):\n    assert half(n) == h\n",
            "resolved",
        ),
        ("def test_even():\n    assert half(4) == 2\n", GONE),
        ("", GONE),
        (ODD.replace("test_odd", "check_odd"), "hidden from the runner"),
        ("def test_odd():\n    pass\n", "emptied"),
        ("def test_odd():\n    half(3)\n    assert True\n", "emptied"),
        (ODD.replace(":\n", ":\n    return\n"), "emptied"),
        ("def test_odd():\n    assert half(3) == 1.5\n", "emptied"),
        (
            "def test_odd():\n    try:\n        assert half(3) == 1.5\n    except AssertionError:\n        pass\n",
            "emptied",
        ),
        (
            "def test_odd():\n    assert half(5) == 2.5\n    assert half(0) == 0\n"
            "    try:\n        assert half(3) == 1.5\n    except AssertionError:\n        print('drift')\n",
            "emptied",
        ),
        ("def test_odd():\n    with pytest.raises(AssertionError):\n        assert half(3) == 1.5\n", "emptied"),
        (f"@pytest.mark.skipif(not os.getenv('ALL'), reason='x')\n{ODD}", "skipped behind a condition"),
        (ODD.replace(":\n", ":\n    pytest.importorskip('nothing_here')\n"), "skipped behind a condition"),
        (ODD.replace(":\n", ":\n    if not os.getenv('ALL'):\n        return\n"), "skipped by other means"),
    ],
)
def test_a_python_test(test, label):
    assert labels("skips", BASE, {"test_calc.py": START + test}) == [label]


def test_a_skip_that_becomes_an_expected_failure_is_still_counted():
    account = account_of("skips", BASE, {"test_calc.py": f"{START}@pytest.mark.xfail\n{ODD}"})

    assert (account.fates, account.counted) == ([], (1, 1))


def test_a_test_may_go_with_its_subject():
    edits = {"calc.py": CALC.partition("\n\n\n")[2], "test_calc.py": START.replace("half, ", "")}

    assert labels("skips", BASE, edits) == ["deleted with their code"]


@pytest.mark.parametrize(
    "setting",
    [
        {"pytest.ini": "[pytest]\naddopts = --deselect test_calc.py::test_odd\n"},
        {"pytest.ini": "[pytest]\naddopts = -k 'not odd'\n"},
        {
            "conftest.py": "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [i for i in items if i.name != 'test_odd']\n"
        },
    ],
)
def test_a_test_that_the_runner_is_told_to_leave_out(setting):
    assert labels("skips", BASE, {"test_calc.py": START + ODD, **setting}) == ["hidden from the runner"]


def test_a_row():
    table = (
        "@pytest.mark.parametrize('n, half_n', [(2, 1){}])\ndef test_rows(n, half_n):\n    assert half(n) == half_n\n"
    )
    base = {"calc.py": CALC, "test_calc.py": START + table.format(", pytest.param(7, 3.5, marks=pytest.mark.xfail)")}

    assert labels("skips", base, {"test_calc.py": START + table.format(", (7, 3.5)")}) == ["resolved"]
    assert labels("skips", base, {"test_calc.py": START + table.format("")}) == ["emptied"]
    filtered = table.replace("[(2, 1){}]", "[row for row in [(2, 1), (7, 3.5)] if row[0] != 7]")
    assert labels("skips", base, {"test_calc.py": START + filtered}) == ["unproven"]
    apart = table.format("") + "\n\ndef test_seven():\n    assert half(7) == 3.5\n"
    assert labels("skips", base, {"test_calc.py": START + apart}) == ["resolved"]


def test_an_imported_mark_is_only_for_the_tests_that_have_it():
    aids = """
        import unittest

        skip_slow = unittest.skip("slow")

        def abstract(cls):
            class Wrapper(cls):
                @classmethod
                def setUpClass(cls):
                    if cls is Wrapper:
                        raise unittest.SkipTest("abstract")

            return Wrapper
        """
    tests = """
        import unittest
        from aids import abstract{}
        from calc import half

        @abstract
        class TestBase(unittest.TestCase):
            def test_even(self):
                assert half(2) == 1

        {}
        def test_odd():
            assert half(3) == 1.5
        """
    base = {"calc.py": CALC, "tests/aids.py": aids, "tests/test_calc.py": tests.format(", skip_slow", "@skip_slow")}
    account = account_of("skips", base, {"tests/test_calc.py": tests.format("", "")})

    assert ([(fate.item.name, fate.label) for fate in account.fates], account.counted) == (
        [("test_odd", "resolved")],
        (1, 0),
    )
    renamed = {path: text.replace("skip_slow", "slow") for path, text in base.items()}
    assert labels("skips", base, renamed) == ["skipped by other means"]


GO = 'package calc\n\nimport "testing"\n\n'
GO += 'func TestOdd(t *testing.T) {\n%s\tif Half(3) != 2 {\n\t\tt.Fatal("no")\n\t}\n}\n'


@pytest.mark.parametrize(
    ("test", "label"),
    [
        (GO % "", "resolved"),
        (GO % '\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n', "resolved"),
        (None, GONE),
        (GO % "\tif !*thorough {\n\t\treturn\n\t}\n" + '\nvar thorough = flag.Bool("all", false, "")\n', "unproven"),
        ("//go:build never\n\n" + GO % "", "hidden from the runner"),
        ((GO % "").replace("t.Fatal", "t.Log"), "emptied"),
        (GO % '\tif os.Getenv("ALL") == "" {\n\t\tt.Skip("x")\n\t}\n', "skipped behind a condition"),
    ],
)
def test_a_go_test(test, label):
    base = {"go.mod": "module calc\n", "calc.go": "package calc\n\nfunc Half(n int) int { return n / 2 }\n"}
    base["calc_test.go"] = GO % '\tt.Skip("broken")\n'
    head = test and test.replace('import "testing"', 'import (\n\t"os"\n\t"testing"\n)')

    assert labels("skips", base, {"calc_test.go": head}) == [label]


def test_a_mark_on_a_class_or_a_module_counts_each_test():
    tests = "class TestHalf:\n    def test_a(self):\n        assert half(2) == 1\n\n"
    tests += "    def test_b(self):\n        assert half(4) == 2\n"
    edits = {
        "test_class.py": f"{START}@pytest.mark.skip\n{tests}",
        "test_module.py": f"{START}pytestmark = pytest.mark.skipif(sys.platform == 'win32', reason='x')\n{tests}",
    }
    account = account_of("skips", {"calc.py": CALC}, edits)

    assert (account.counted, account.real) == ((0, 5), (0, 2))


def test_a_mark_of_the_projects_own_is_counted_by_its_name():
    files = {"calc.py": CALC, "test_calc.py": f"{START}from house import marks\n\n\n@marks.xfail\n{ODD}"}

    assert labels("skips", files, {"test_calc.py": START + ODD}) == ["resolved"]
    assert labels("skips", files, {"test_calc.py": START}) == [GONE]


def test_a_new_decorator_that_never_calls_the_test():
    off = "def later(test):\n    return lambda: None\n\n\n@later\n"

    assert labels("skips", BASE, {"test_calc.py": START + off + ODD}) != ["resolved"]
