"""The value flow: what a local holds where paths meet, and which events are guarded or dead."""

import pytest

import goalint.languages  # noqa: F401
from goalint.engine.facts.nodes import Call, Const, Fold, Param, Phi, dotted, walk
from goalint.engine.facts.outline import Language, unpack
from goalint.engine.flow.values.functions import flow_of
from goalint.engine.language import support_for

GO, PYTHON = Language.GO, Language.PYTHON


def use(language, body):
    """The event of the call of `use` in a function with the parameter `p`."""
    indented = body.replace("\n", "\n ")
    source = f"package a\nfunc f(p int) {{\n{body}\n}}\n" if language is GO else f"def f(p):\n {indented}\n"
    flow = flow_of(unpack(support_for(language).lower(source.encode()).definitions[1]), language)
    return next(each for each in flow.events if isinstance(each.node, Call) and dotted(each.node.callee) == "use")


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (PYTHON, "x = 1\nif p:\n  x = 2\nuse(x)", {1, 2}),
        (PYTHON, "x = 1\nif p:\n  x = 2\n  return\nuse(x)", {1}),
        (PYTHON, "x = 1\ntry:\n  x = 2\nexcept E:\n  use(x)", {1, 2}),
        (PYTHON, "x = 1\ndef g():\n  x = 2\nuse(x)", {1}),
        (PYTHON, "x = 1\ndef g():\n  nonlocal x\n  x = 2\nuse(x)", {1, 2}),
        (PYTHON, "x = 1\nwhile True:\n  match p:\n    case 0:\n      break\n  return\nuse(x)", {1}),
        (GO, "x := 1\nif p > 0 {\n x := 2\n}\nuse(x)", {1}),
        (GO, "x := 1\ng := func() { x = 2 }\nuse(x)", {1, 2}),
        (GO, "x := 1\nswitch p {\ncase 0:\n x = 2\n break\n x = 3\n}\nuse(x)", {1, 2}),
        (GO, "x := 1\nout:\nswitch p {\ncase 0:\n x = 2\n if p > 0 { break out }\n x = 3\n}\nuse(x)", {1, 2, 3}),
    ],
)
def test_the_values_that_reach_a_use(language, body, expected):
    (value,) = use(language, body).node.args
    assert {each.value for each in (value.options if isinstance(value, Phi) else [value])} == expected


@pytest.mark.parametrize(
    ("language", "body", "dead"),
    [
        (PYTHON, "sys.exit(1)\nuse()", True),
        (PYTHON, "on = False\non and use()", True),
        (PYTHON, "with p:\n  raise E\nuse()", False),
        (PYTHON, "with p:\n  return\nuse()", True),
        (PYTHON, "match 1:\n  case 2:\n    pass\n  case _:\n    return\nuse()", False),
        (GO, "for {\n switch p {\n case 0:\n break\n }\n}\nuse()", True),
        (GO, "out:\nfor {\n for {\n break out\n }\n use()\n}", True),
        (GO, "out:\nfor {\n for {\n break out\n }\n}\nuse()", False),
        (GO, "out:\nfor {\n for {\n continue out\n }\n}\nuse()", True),
    ],
)
def test_dead_code(language, body, dead):
    assert use(language, body).dead is dead


def test_an_early_return_guards_what_follows():
    ((test, holds),) = use(PYTHON, "if p:\n  return\nuse()").guards
    assert isinstance(test, Param)
    assert not holds


def test_a_labelled_continue_carries_its_values_to_the_next_round():
    body = "x := 1\nout:\nfor range p {\n for {\n x = 2\n continue out\n }\n}\nuse(x)"
    (value,) = use(GO, body).node.args
    assert isinstance(value, Fold)
    assert [each.value for each in walk(value.step) if isinstance(each, Const)] == [2]


def test_a_function_named_delete_changes_its_argument_only_where_it_is_built_in():
    assert isinstance(use(GO, "for range q {\n delete(p, 1)\n}\nuse(p)").node.args[0], Fold)
    assert isinstance(use(PYTHON, "for _ in q:\n  delete(p, 1)\nuse(p)").node.args[0], Param)
