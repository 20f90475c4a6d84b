"""The mutation phase on Python projects, through the real sandbox and real test runners."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from review_projects import NO_PROBES, SHIPPING, STRONG, WEAK, changed, outside, review, survivors


def environment(repo, with_pytest=True):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    packages = next((repo.path / ".venv").glob("lib/*/site-packages"))
    if with_pytest:
        (packages / "borrowed.pth").write_text(f"{Path(pytest.__file__).parents[1]}\n{sysconfig.get_path('purelib')}\n")
    return packages


def test_strong_tests_pass(repo):
    done = review(changed(repo, NO_PROBES, {"shop.py": SHIPPING, "test_shop.py": STRONG}))
    assert (done.code, done.json["token"], done.json["mutation"]["score"]) == (0, "ADVERSARIAL_PASS", 100)


def test_weak_tests_are_a_concern_and_each_survivor_survives_outside_too(repo):
    done = review(changed(repo, NO_PROBES, {"shop.py": SHIPPING, "test_shop.py": WEAK}))
    assert (done.code, done.json["token"]) == (3, "ADVERSARIAL_CONCERN")
    assert "if total >= 50: → if total > 50:" in survivors(done)
    for survivor in done.json["mutation"]["survivors"]:
        (repo.path / "patch").write_text(survivor["diff"])
        repo.git("apply", "patch")
        assert outside(repo, sys.executable, "-c", "import test_shop; test_shop.test_fee()").returncode == 0
        repo.git("apply", "--reverse", "patch")


UNITTEST = """\
import unittest
from shop import fee

class FeeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.fees = [fee(49), fee(50), fee(51)]

    def test_nothing(self):
        pass

    def test_shared(self):
        self.assertEqual(self.fees, [5, 0, 0])
"""
INDIRECT = {
    "on import": "from shop import fee\nFEES = [fee(49), fee(50)]\ndef test_fees():\n    assert FEES == [5, 0]\n",
    "in a shared fixture": """\
import pytest, shop
@pytest.fixture(scope="module")
def fees(): return [shop.fee(49), shop.fee(50)]
def test_first(fees): assert fees
def test_second(fees): assert fees == [5, 0]
""",
    "in a child process": """\
import subprocess, sys
def test_child():
    code = "import shop; print(shop.fee(49), shop.fee(50))"
    assert subprocess.check_output([sys.executable, "-S", "-c", code]) == b"5 0\\n"
""",
    "after an earlier test": """\
import shop
seen = []
def test_first(): seen.append(49)
def test_second(): assert [shop.fee(seen[0]), shop.fee(50)] == [5, 0]
""",
}


@pytest.mark.parametrize("how", INDIRECT)
def test_a_mutant_is_killed_however_the_test_reaches_it(repo, how):
    done = review(changed(repo, NO_PROBES, {"shop.py": SHIPPING, "test_shop.py": INDIRECT[how]}), "--jobs", 1)
    assert (survivors(done), done.json["mutation"]["flaky_tests"]) == ([], [])
    assert done.json["mutation"]["killed"] == 8


def test_unittest_needs_no_pytest_and_pytest_is_missed_by_name(repo):
    changed(repo, NO_PROBES | {".gitignore": ".venv\n"}, {"shop.py": SHIPPING, "tests/test_shop.py": UNITTEST})
    environment(repo, with_pytest=False)
    done = review(repo)
    assert (done.json["contract"]["test_command"], survivors(done)) == ("python -m unittest discover -s tests", [])
    repo.write({"tests/test_shop.py": STRONG})
    done = review(repo)
    assert done.code == 2
    assert "has no pytest" in done.err


def test_any_command_will_do(repo):
    check = "from shop import fee\nassert fee(1) == 5 and fee(99) == 0\n"
    changed(repo, NO_PROBES | {"check.py": check}, {"shop.py": SHIPPING})
    done = review(repo, "--test-command", "true && python -S check.py")
    assert survivors(done) == ["if total >= 50: → if total > 50:", "if total >= 50: → if total >= 51:"]
    done = review(repo, "--test-command", "no-such-runner --all")
    assert done.code == 2
    assert "no-such-runner" in done.err


def test_an_editable_install_under_another_name_loads_the_copy(repo):
    base = NO_PROBES | {".gitignore": ".venv\nbuilt.py\n", "tests/test_shop.py": STRONG, "code/built.py": "X = 1\n"}
    changed(repo, base, {"code/__init__.py": f"from . import built\n{SHIPPING}"})
    packages = environment(repo)
    (packages / "__editable__.shop.pth").write_text("import __editable___shop_finder\n")
    (packages / "__editable___shop_finder.py").write_text(f"MAPPING = {{'shop': {str(repo.path / 'code')!r}}}\n")
    assert review(repo).json["mutation"]["score"] == 100


def test_a_failing_baseline_is_an_error_that_shows_the_failure(repo):
    done = review(changed(repo, NO_PROBES, {"shop.py": SHIPPING, "test_shop.py": WEAK.replace("== 5", "== 6")}))
    assert done.code == 2
    assert "baseline fails" in done.err
    assert "assert 5 == 6" in done.err


@pytest.mark.parametrize("first", [0, 1])
def test_a_flaky_test_kills_nothing(repo, first):
    flaky = f"""\
import os, shop
def test_flaky():
    shop.fee(1), shop.fee(99)
    with open("runs", "a") as runs:
        runs.write(".")
    assert os.path.getsize("runs") % 2 == {first}
"""
    done = review(changed(repo, NO_PROBES, {"shop.py": SHIPPING, "test_shop.py": flaky}), "--jobs", 1)
    assert (done.json["mutation"]["killed"], done.json["mutation"]["flaky_tests"]) == (0, ["test_shop.py::test_flaky"])


def test_an_endless_loop_is_a_kill_by_timeout(repo):
    source = "def drain(n):\n    while n:\n        n -= 1\n    return n\n"
    test = "import shop\ndef test_drain():\n    assert shop.drain(2) == 0\n"
    mutation = review(changed(repo, NO_PROBES, {"shop.py": source, "test_shop.py": test})).json["mutation"]
    assert [each["change"] for each in mutation["timeouts"]] == ["n -= 1 → n += 1"]
    assert mutation["killed"] == mutation["total"] - 1


def test_a_closure_made_on_import_and_a_method_that_loses_super_are_mutated(repo):
    source = """\
def doubled(function):
    def wrapper(n):
        return function(n) * 2
    return wrapper

class Stack(list):
    def push(self, n):
        super().append(n)

same = doubled(int)
"""
    test = "import shop\ndef test_it():\n    s = shop.Stack()\n    s.push(shop.same(3))\n    assert s == [6]\n"
    done = review(changed(repo, NO_PROBES, {"shop.py": source, "test_shop.py": test}))
    assert (survivors(done), done.json["mutation"]["total"]) == ([], 7)
