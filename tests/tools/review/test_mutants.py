"""Which functions count as changed, and which mutants they get."""

import random

import pytest

from goalint.check.change import Change
from goalint.engine.facts.edits import Operator
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory
from goalint.tools.review.inputs.functions import changed_code, changed_functions
from goalint.tools.review.mutation.mutants import mutants_of

PYTHON = '''\
class Till:
    @staticmethod
    def total(items, log):
        """Adds up. é"""
        logger.info("%d", len(items) + 1)
        if not items or len(items) > 9:
            raise ValueError("bad " + "count")
        log.flush(); audit(items)
        return sum(items) * 2
'''
GO = """\
package till

import (
	"errors"
	"log"
)

func Total(items []int) (int, error) {
	log.Println(len(items) + 1)
	if items == nil || len(items) > 9 {
		return 0, errors.New("bad " + "count")
	}
	audit(items)
	return items[0] * 2, nil
}
"""


def change(base, head):
    sides = (Memory({p: t if isinstance(t, bytes) else t.encode() for p, t in side.items()}) for side in (base, head))
    return Change(Span(*sides, ""), policy=Policy())


def mutants(base, head, most=100, favoured=()):
    return mutants_of(changed_functions(change(base, head)), most, favoured).mutants


@pytest.mark.parametrize(("path", "source"), [("till.py", PYTHON), ("till.go", GO)])
def test_every_kind_of_mutant_is_made_and_none_in_a_log_line_or_a_message(path, source):
    made = mutants({}, {path: source})
    assert {each.operator for each in made} == set(Operator)
    assert not [each.change for each in made if '"bad " -' in each.change or "len(items) - 1" in each.change]


@pytest.mark.parametrize(
    "saved",
    [
        PYTHON.encode(),
        PYTHON.replace("\n", "\r\n").encode(),
        PYTHON.replace("    ", "\t").encode("utf-8-sig"),
        b"# coding: latin-1\n" + PYTHON.rstrip().encode("latin-1"),
    ],
)
def test_a_mutant_differs_in_its_own_lines_only_however_the_file_was_saved(saved):
    made = mutants({}, {"till.py": saved})
    assert [each.change for each in made] == [each.change for each in mutants({}, {"till.py": PYTHON})]
    for mutant in made:
        broken = mutant.apply(saved)
        compile(broken, "till.py", "exec")
        assert broken != saved
        assert broken.split(b"\n")[: mutant.line - 1] == saved.split(b"\n")[: mutant.line - 1]


def test_changed_lines_come_first_and_then_what_memory_favours():
    base = PYTHON.replace("* 2", "* 3")
    assert all(each.on_changed_line for each in mutants({"till.py": base}, {"till.py": PYTHON}, most=4))
    (only,) = mutants({}, {"till.py": PYTHON}, most=1, favoured={("till.py", Operator.DROPPED_CALL)})
    assert only.operator is Operator.DROPPED_CALL


def test_functions_are_added_modified_or_deleted():
    base = {"a.py": "def kept(): return 1\ndef edited(): return 1\ndef gone(): return 1\n"}
    head = {"a.py": "def new(): return 1\ndef edited(): return 2\ndef kept(): return 1\n", "test_a.py": "def t(): ..."}
    found = {each.name: each.difference for each in changed_functions(change(base, head))}
    assert found == {"new": "added", "edited": "modified", "gone": "deleted"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", PYTHON, PYTHON.replace("Adds up.", "Sums.").replace("* 2", "*  2  # twice")),
        ("a.go", GO, GO.replace("audit(items)", "// Keep a trail.\n\taudit(\n\t\titems,\n\t)")),
        ("README.md", "old", "new"),
    ],
)
def test_layout_comments_and_prose_are_no_change_of_code(path, old, new):
    assert changed_code(change({path: old}, {path: new})) == []


def test_mutants_of_random_expressions_always_compile():
    chance = random.Random(7)

    def expression(depth):
        if not depth:
            return chance.choice(["a", "1", "True", "f(a)", "'é'", "a[0]"])
        forms = [
            "{} + {}",
            "({})<({})",
            "(not ({}) or {})",
            "(-{})**({})",
            "({} if {} else 0)",
            "({} not  in\n        {})",
        ]
        return chance.choice(forms).format(expression(depth - 1), expression(depth - 1))

    source = "".join(f"def f{n}(a):\n    return {expression(3)}\n" for n in range(8)).encode()
    made = mutants({}, {"a.py": source})
    assert len({each.apply(source) for each in made} - {source}) == len(made) > 50
    with pytest.warns(SyntaxWarning):
        for mutant in made:
            compile(mutant.apply(source) + b"1 is 1", "a.py", "exec")


def test_a_comparison_of_the_interpreters_version_is_left_alone():
    source = "import sys\ndef new(n):\n    return sys.version_info >= (3, 11) and n >= 2\n"
    changes = [each.change for each in mutants({}, {"new.py": source})]
    assert all("version_info >= (3, 11)" in each.partition("→")[2] for each in changes if "→ return sys" in each)
    assert any(each.endswith("n > 2") for each in changes)


def changes_in(path, source):
    return [each.change for each in mutants_of(changed_functions(change({}, {path: source})), 100).mutants]


GO_FUNCTION = (
    'package p\n\nimport ("runtime"; "strings")\n\nfunc F(a, b int, s string) (int, error) {{\n{}\nreturn 7, nil\n}}\n'
)
PYTHON_FUNCTION = "import os, sys\nWIN = sys.platform.startswith('win')\ndef f(a, b, s):\n    {}\n    return 7\n"


@pytest.mark.parametrize(
    ("form", "idle", "twin", "edit"),
    [
        (PYTHON_FUNCTION, "if a > b: b = a", "if a > b: s = a", "a >= b"),
        (PYTHON_FUNCTION, "s = a if a < b else b", "s = a if a < b else s", "a <= b"),
        (PYTHON_FUNCTION, "if a < 0: a = -a", "if a < 0: a = -b", "a <= 0"),
        (PYTHON_FUNCTION, "s = a + 0", "s = a + b", "a - "),
        (PYTHON_FUNCTION, "s = s.split('=', 1)[0]", "s = s.split('=', 1)[1]", "'=', 2"),
        (PYTHON_FUNCTION, "if sys.platform == 'win32': s = a + b", "if sys.platform != 'win32': s = a + b", "a - b"),
        (PYTHON_FUNCTION, "if WIN and a: s = a + b", "if WIN or a: s = a + b", "a - b"),
        (
            PYTHON_FUNCTION,
            "if os.name in ('posix', 'java'): return 1",
            "if s in ('posix', 'java'): return 1",
            "return 8",
        ),
        (PYTHON_FUNCTION, "if os.name == 'nt': pass", "if s == 'nt': pass", "!= 'nt'"),
        (GO_FUNCTION, "b = a * 1", "b = a * 2", "a / "),
        (GO_FUNCTION, 'if runtime.GOOS == "windows" {\nb = a + b\n}', 'if s == "windows" {\nb = a + b\n}', "a - b"),
        (
            GO_FUNCTION,
            'switch runtime.GOOS {\ncase "linux", "darwin":\ndefault:\nb = a + b\n}',
            'switch runtime.GOOS {\ncase "plan9":\ndefault:\nb = a + b\n}',
            "a - b",
        ),
        (
            GO_FUNCTION,
            "err := g()\nif err != nil {\nreturn 0, errBad\n}\nreturn a, err",
            "err := g()\nif err != nil {\nreturn 0, errBad\n}\nerr = g()\nreturn a, err",
            "return a, err → return a, nil",
        ),
    ],
)
def test_no_mutant_goes_to_another_platform_or_is_a_known_equivalent(form, idle, twin, edit):
    path = "p.go" if form is GO_FUNCTION else "p.py"
    assert [any(edit in each for each in changes_in(path, form.format(body))) for body in (idle, twin)] == [False, True]


def test_a_function_that_only_another_platform_defines_gets_no_mutant():
    source = "import sys\nif sys.platform == 'win32':\n    def f(a): return a + 1\nelse:\n    def f(a): return a + 2\n"
    assert {"a + 1" in each for each in changes_in("p.py", source)} == {False}


@pytest.mark.parametrize(
    ("path", "heading", "built"),
    [
        ("p_windows.go", "", False),
        ("p.go", "//go:build plan9 || js\n\n", False),
        ("p_linux.go", "", True),
        ("p.go", "//go:build !windows && slow && go1.21\n\n", True),
    ],
)
def test_a_go_file_for_another_system_gets_no_mutant(path, heading, built):
    assert bool(changes_in(path, heading + GO_FUNCTION.format("b = a + b"))) is built
