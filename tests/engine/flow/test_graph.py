"""The control-flow graph and its queries, on small functions in which each call names its own statement."""

from textwrap import dedent, indent

import pytest

import goalint.languages  # noqa: F401
from goalint.engine.facts.nodes import Call, Evaluate, Name
from goalint.engine.facts.outline import Language, unpack
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.exploration import explore
from goalint.engine.flow.graph import Label, PointKind
from goalint.engine.flow.queries import control_dependence, feasible_edges, handlers_around, point_at, reachable
from goalint.engine.flow.values.functions import flow_of
from goalint.engine.language import support_for

GO, PYTHON = Language.GO, Language.PYTHON


def function(language, body):
    body = indent(dedent(body), "    ")
    source = f"package a\nfunc f() {{\n{body}\n}}\n" if language is GO else f"def f():\n{body}\n"
    outline = support_for(language).lower(source.encode())
    assert not outline.error_line
    return unpack(outline.definitions[1])


def graph(language, body):
    return graph_of(function(language, body), language)


def called(point):
    match point.node:
        case Evaluate(Call(Name(name))):
            return name
    return ""


def point_of(found, name):
    return next(point for point in found.points if called(point) == name)


def reached(start, follow=feasible_edges):
    return "".join(sorted({called(point) for point in reachable(start, follow)}))


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (PYTHON, "a()\nreturn\nb()", "a"),
        (PYTHON, "if False:\n  a()\nelse:\n  b()\nc()", "bc"),
        (PYTHON, "if x:\n  return\nelse:\n  raise E\na()", ""),
        (PYTHON, "sys.exit(0)\na()", ""),
        (PYTHON, "assert False\na()", ""),
        (PYTHON, "while True:\n  a()\nelse:\n  b()\nc()", "a"),
        (PYTHON, "while True:\n  break\n  a()\nelse:\n  b()\nc()", "c"),
        (PYTHON, "for x in y:\n  a()\nelse:\n  return\nb()", "a"),
        (PYTHON, "while True:\n  match x:\n    case 1:\n      break\na()", "a"),
        (PYTHON, "match x:\n  case 1:\n    return\n  case _:\n    return\na()", ""),
        (PYTHON, "match 1:\n  case 2:\n    a()\nb()", "ab"),
        (PYTHON, "try:\n  return\nexcept E:\n  a()\nelse:\n  b()\nc()", "ac"),
        (PYTHON, "try:\n  return\nfinally:\n  a()\nb()", "a"),
        (PYTHON, "try:\n  a()\nfinally:\n  return\nb()", "a"),
        (PYTHON, "with m:\n  raise E\n  a()\nb()", "b"),
        (GO, "for {\n a()\n}\nb()", "a"),
        (GO, "for {\n switch {\n case x:\n break\n }\n a()\n}\nb()", "a"),
        (GO, "out:\nfor {\n for {\n break out\n }\n a()\n}\nb()", "b"),
        (GO, "out:\nfor ; ; b() {\n for {\n continue out\n }\n a()\n}\nc()", "b"),
        (GO, "out:\nswitch x := 1; {\ndefault:\n for {\n break out\n }\n a()\n}\nb()", "b"),
        (GO, "goto end\na()\nend:\nb()", "b"),
    ],
)
def test_reachable(language, body, expected):
    assert reached(graph(language, body).entry) == expected


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (GO, "switch x {\ncase 1:\n a()\n fallthrough\ncase 2:\n b()\ncase 3:\n c()\n}\nd()", "abd"),
        (GO, "switch x {\ndefault:\n a()\ncase 1:\n b()\n}", "a"),
        (GO, "again:\nb()\na()\ngoto again\nc()", "ab"),
        (GO, "for i := 0; i < n; c() {\n a()\n continue\n b()\n}", "ac"),
        (PYTHON, "for x in y:\n  b()\n  a()\nc()", "abc"),
    ],
)
def test_what_can_follow_a_statement(language, body, expected):
    assert reached(point_of(graph(language, body), "a")) == expected


def test_a_default_case_is_tried_last():
    found = graph(GO, "switch x {\ndefault:\n a()\ncase 1, 2:\n b()\n}")
    case = found.entry.edges[Label.NEXT]
    assert [(option.op, option.args[1].value) for option in case.test.args] == [("==", 1), ("==", 2)]
    assert (reached(case.edges[Label.TRUE]), reached(case.edges[Label.FALSE])) == ("b", "a")


def test_the_caller_decides_conditions_and_exits():
    def follow(point):
        return feasible_edges(point, truth=lambda test: test.id == "on", never_returns=lambda call: call[0].id == "d")

    assert reached(graph(PYTHON, "if on:\n  a()\nif off:\n  b()\nd()\nc()").entry, follow) == "ad"


def test_resolved_values_decide_more_than_written_ones():
    written = function(PYTHON, "on = False\nif on:\n  a()\nb()")
    assert reached(graph_of(written, PYTHON).entry) == "ab"
    assert reached(graph_of(flow_of(written, PYTHON).node, PYTHON).entry) == "b"


def test_a_statement_in_finally_is_asked_about_once():
    found, asked = graph(PYTHON, "try:\n  if x:\n    return\nfinally:\n  a()"), []
    reachable(found.entry, lambda point: asked.append(called(point)) or point.edges)
    assert [called(point) for point in found.points].count("a") == 3
    assert asked.count("a") == 1


def test_nested_finally_blocks_do_not_multiply_without_end():
    body = "a()"
    for _ in range(15):
        body = "try:\n  if x:\n    return\nfinally:\n" + indent(body, "  ")
    found = graph(PYTHON, f"{body}\nb()")
    assert len(found.points) < 3000
    assert reached(found.entry) == "ab"


def test_deferred_calls_run_in_reverse_and_may_recover():
    found = graph(GO, "defer a()\ngo c()\ndefer b()\npanic(1)")
    assert found.returned in reachable(found.entry)
    first = point_of(found, "panic").edges[Label.ERROR]
    second = first.edges[Label.RAISE]
    assert [(each.kind, each.node.call.callee.id) for each in (first, second)] == [
        (PointKind.DEFERRED, "b"),
        (PointKind.DEFERRED, "a"),
    ]
    assert (second.edges[Label.RAISE], second.edges[Label.SWALLOWED]) == (found.raised, found.returned)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if x:\n  b()\na()", set()),
        ("if x:\n  a()", {"x true"}),
        ("if x:\n  return\na()", {"x false"}),
        ("if x:\n  sys.exit(1)\na()", {"x false"}),
        ("if x:\n  if y:\n    a()", {"y true"}),
        ("if x:\n  if y:\n    return\na()", {"x false", "y false"}),
        ("if True:\n  a()", set()),
        ("while x:\n  a()", {"x true"}),
        ("while x:\n  if y:\n    continue\n  a()", {"y false"}),
        ("if x:\n  while True:\n    b()\na()", {"x false"}),
        ("while True:\n  if x:\n    a()", {"x true"}),
    ],
)
def test_control_dependence(body, expected):
    found = graph(PYTHON, body)
    branches = control_dependence(found)[point_of(found, "a")]
    assert {f"{point.test.id} {label}" for point, label in branches} == expected


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (PYTHON, "with m:\n  try:\n    a()\n  except E:\n    pass\n  finally:\n    b()", "Handler Try With"),
        (PYTHON, "try:\n  b()\nexcept E:\n  a()", ""),
        (PYTHON, "try:\n  b()\nexcept E:\n  pass\nelse:\n  a()\nfinally:\n  c()", "Try"),
        (PYTHON, "try:\n  b()\nfinally:\n  a()", ""),
        (GO, "defer b()\ngo c()\na()\ndefer d()", "Defer"),
        (GO, "if x {\n defer b()\n return\n}\na()", ""),
        (GO, "for {\n a()\n defer b()\n}", "Defer"),
    ],
)
def test_handlers_around(language, body, expected):
    found = graph(language, body)
    assert " ".join(type(each).__name__ for each in handlers_around(found, point_of(found, "a"))) == expected


def test_point_at_gives_the_innermost_statement():
    found = graph(PYTHON, "if x:\n  a(y)\nb()")
    inner = point_of(found, "a")
    assert point_at(found, inner.node.value.args[0].at) is inner
    assert point_at(found, found.entry.test.at) is found.entry
    assert point_at(found, found.function.at) is None


def with_calls(point, calls):
    return [(label, calls | set(called(point))) for label in feasible_edges(point)]


def test_exploration_keeps_paths_apart():
    found = graph(PYTHON, "if x:\n  a()\nelse:\n  b()\nwhile y:\n  c()")
    states = explore(found.entry, frozenset(), with_calls)[found.returned]
    assert sorted("".join(sorted(calls)) for calls in states) == ["a", "ac", "b", "bc"]


def test_exploration_with_a_join_reaches_a_fixed_point():
    found = graph(PYTHON, "while x:\n  a()\n  if y:\n    b()\nc()")
    states = explore(found.entry, frozenset(), with_calls, lambda states: [frozenset().union(*states)])
    assert states[point_of(found, "a")] == [{"a", "b"}]
    assert states[found.returned] == [{"a", "b", "c"}]
