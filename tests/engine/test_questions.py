"""What an expression may be, and what it must be. Each case asks about the argument of the call `ask(...)`."""

import pytest

import goalint.languages  # noqa: F401  (it hands the engine its languages)
from goalint.engine.facts.nodes import Call, Name, dotted
from goalint.engine.link.program import Program
from goalint.engine.solve.library import same
from goalint.engine.solve.questions import CertainValues, Constant, PossibleValues, template
from goalint.engine.solve.terms import HOLE_MARK
from goalint.repo.snapshot.trees import Memory

CONSTANTS = {"os.sep": "/", "os.PathSeparator": "/"}


def asked(files):
    program = Program(Memory({path: text.encode() for path, text in files.items()}))
    for where in program.file(next(iter(files))).definitions:
        for event in where.flow.events:
            if isinstance(event.node, Call) and dotted(event.node.callee) == "ask":
                return program, where, event.node.args[0]
    raise AssertionError("nothing is asked")


def python(source):
    return {"main.py": f"import os, re\n{source}\n", "lists.py": 'BAD = ["a", "b"]\n'}


def go(body, top=""):
    return {"main.go": f'package main\nimport ("fmt"; "os")\n{top}\nfunc f(x string) {{\n{body}\n}}\n'}


def possible(files):
    program, where, expr = asked(files)
    return PossibleValues(program, where.file.language, {"re.compile": same()}, CONSTANTS), where, expr


def certain(files):
    program, where, expr = asked(files)
    return CertainValues(program, where.file.language, CONSTANTS), where, expr


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (python('ask("a" + "b")'), ["ab"]),
        (python('def f(x):\n  ask(f"{x}{os.sep}a")'), ["?/a"]),
        (python("from os import sep as slash\nask(slash * 2)"), ["//"]),
        (python('def f(x):\n  ask(x or "a")'), ["?", "a"]),
        (python('def f(x="a"):\n  ask(x)\nf("b")'), ["?"]),
        (python("from lists import BAD\nfor x in BAD:\n  ask(x + x)"), ["aa", "bb"]),
        (python('def g(x):\n  return x.upper()\nask(g("a"))'), ["A"]),
        (python('ask(re.compile("a"))'), ["a"]),
        (python('ask(os.getenv("A"))'), ["?"]),
        (python("ask(1)"), ["?"]),
        (python('class A:\n  X = "a"\n  def f(self):\n    ask(self.X)'), ["a"]),
        (python('class A:\n  def __init__(self):\n    self.x = "a"\n  def f(self):\n    ask(self.x)'), ["a"]),
        (go('ask(fmt.Sprintf("%s/%s", root, x))', 'const root = "/a"'), ["/a/?"]),
        (go("ask(x + string(os.PathSeparator))"), ["?/"]),
        (go("ask(name)", 'type kind string\nconst name kind = "a"'), ["a"]),
    ],
)
def test_strings(files, expected):
    solver, where, expr = possible(files)
    assert sorted(each.replace(HOLE_MARK, "?") for each in solver.strings(where, expr)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (python('ask("ab")'), ["ab"]),
        (python("ask([])"), []),
        (python('ask(("b", ["a", {"c"}]))'), ["b", "a", "c"]),
        (python('ask({"a": "value"})'), ["a"]),
        (python('import lists\ndef f(x):\n  ask([*lists.BAD, x, "c"])'), ["a", "b", "?", "c"]),
        (python('ask([x + "/" for x in ("a", "b")])'), ["a/", "b/"]),
        (go("ask(table)", 'var table = map[string]bool{"a": true}\nfunc init() { table["b"] = true }'), ["a", "b"]),
        (go('for _, row := range []row{{"a"}, {"b"}} { ask(row.text) }', "type row struct{ text string }"), ["a", "b"]),
    ],
)
def test_members(files, expected):
    solver, where, expr = possible(files)
    assert [template(each).replace(HOLE_MARK, "?") for each in solver.members(where, expr)] == expected


def test_a_field_that_grows_from_itself_is_listed_within_the_budget():
    methods = 'def __init__(self): self.x = ["a"]', 'def add(self): self.x = self.x + ["b"]', "def f(self): ask(self.x)"
    solver, where, expr = possible(python("class A:\n  " + "\n  ".join(methods)))
    assert set(map(template, solver.members(where, expr))) - {HOLE_MARK} == {"a", "b"}
    assert not solver.widened


def test_a_long_list_is_listed_whole():
    solver, where, expr = possible(python(f"BAD = {list(map(str, range(5000)))}\ndef f():\n  ask(BAD)"))
    assert len(solver.members(where, expr)) == 5000


def test_no_question_searches_the_whole_tree():
    source = "from lists import BAD\nclass A:\n  def f(self):\n    ask([BAD, self.x])"
    solver, where, expr = possible({**python(source), "far/away.py": "import lists\nlists.BAD = []\n"})
    solver.members(where, expr)
    assert not solver.program.was_loaded("far/away.py")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (python("x = 2\nask(x + 2 - 1)"), Constant(3)),
        (python("ask(-1)"), Constant(-1)),
        (python("ask(None)"), Constant(None)),
        (python('x = "a"\nask(f"{x}{os.sep}b")'), Constant("a/b")),
        (python("if g():\n  x = 1\nelse:\n  x = 1\nask(x)"), Constant(1)),
        (python("x = 0\nif g():\n  x = 1\nask(x)"), None),
        (python('ask("a" + g())'), None),
        (python("ask(1 / 2)"), None),
        (python("def f(x=1):\n  ask(x)"), None),
        (python("x = 0\nfor _ in g():\n  x += 1\nask(x)"), None),
        (python("x = 0\ndef g():\n  global x\n  x += 1\ng()\nask(x)"), None),
        (python("x = 0\ndef g():\n  global x\n  x += 1\ng()\ny = 0\nif x > 0:\n  y = 1\nask(y)"), None),
        (go("n := 1\nn++\nask(n)"), Constant(2)),
        (go("n := 0\nset(&n)\nask(n)"), None),
        (go("set(&n)\nask(n)", "var n = 0"), None),
    ],
)
def test_constant(files, expected):
    solver, where, expr = certain(files)
    assert solver.constant(where, expr) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("ask(g() or 2 > 1)", True),
        ("ask(g() and not 1)", False),
        ("ask(g() and True)", None),
        ("ask(1 == 1.0)", True),
        ('ask("a" == 97)', False),
        ('ask("ab" < "b")', True),
        ('ask("a" in "cat")', True),
        ('ask("a" < 1)', None),
        ("x = g()\nask(x == x)", True),
        ("ask(g() == g())", None),
        ("ask(len(g()) >= 0)", True),
        ("ask(len(g()) > 0)", None),
        ('ask((g(), "why"))', True),
        ("ask((*g(),))", None),
        ('ask(f"{g()} failed")', True),
        ('ask(f"{g()}")', None),
        ("ask(1 if g() else 2)", True),
        ("failures = []\ndef g():\n  failures.append(1)\ng()\nask(failures)", None),
        ("failures = []\nalias = failures\nalias.append(1)\nask(len(failures) == 0)", None),
        ("def g():\n  if h():\n    return True\nask(g())", None),
        ('import shutil\nask(shutil.which("git"))', None),
        ("from lists import BAD\nask(BAD)", None),
    ],
)
def test_truth(source, expected):
    solver, where, expr = certain(python(source))
    assert solver.truth(where, expr) is expected


def test_an_assumption_decides_its_part_of_a_condition():
    solver, where, expr = certain(python("ask(not missing and 2 > 1)"))
    assert solver.truth(where, expr) is None
    assert solver.truth(where, expr, lambda part: False if isinstance(part, Name) else None) is True


def test_a_condition_that_repeats_its_parts_is_decided_in_linear_time():
    solver, where, expr = certain(python("x = g()\n" + "x = x or x\n" * 12 + "ask(x or 1)"))
    parts = []
    assert solver.truth(where, expr, parts.append) is True
    assert len(parts) == 2
