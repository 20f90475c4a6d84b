"""Runs generated Python functions, and holds each executed trace to be a path of the function's graph.

Every statement and test of a generated function calls the `Run`, which records its number and how it came out. The
trace is then replayed on the graph, where each call must take the edge that its outcome names.
"""

import random
from itertools import count

import pytest

import goalint.languages  # noqa: F401
from goalint.engine.facts.nodes import Assert, Call, Case, Evaluate, Handler, If, Loop, Raise, Return, With, walk
from goalint.engine.facts.outline import Language, unpack
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.graph import Label, PointKind
from goalint.engine.flow.values.functions import flow_of
from goalint.engine.language import support_for

SIMPLE = ["run.step(#)"] * 4 + ["return run.leave(#)", "raise run.error(#)", "assert run.test(#)"]


class Fault(Exception):
    pass


class Run:
    """Decides each outcome at random, and records it with the label of the edge that stands for it."""

    def __init__(self, rng):
        self.rng, self.trace = rng, []

    def choose(self, number, *labels, may_fail=True):
        label = Label.ERROR if may_fail and self.rng.random() < 0.1 else self.rng.choice(labels)
        self.trace.append((number, label))
        if label is Label.ERROR:
            raise Fault
        return label

    def step(self, number):
        self.choose(number, Label.NEXT)

    def leave(self, number):
        self.choose(number, Label.JUMP)

    def error(self, number):
        self.choose(number, Label.RAISE, may_fail=False)
        return Fault()

    def test(self, number):
        return self.choose(number, Label.TRUE, Label.FALSE) is Label.TRUE

    def elements(self, number):
        while self.test(number):
            yield

    def catches(self, number):
        return Exception if self.test(number) else ()

    def manager(self, number):
        self.step(number)
        return Manager(self, number)


class Manager:
    def __init__(self, run, number):
        self.run, self.number = run, number

    def __enter__(self):
        pass

    def __exit__(self, kind, *_):
        return kind and self.run.choose(self.number, Label.SWALLOWED, Label.RAISE, may_fail=False) is Label.SWALLOWED


def block(rng, depth, in_loop=False):
    """The lines of a block, with `#` for each number."""

    def clause(heading, chance=1.0, in_loop=in_loop):
        return [heading, *block(rng, depth - 1, in_loop)] if rng.random() < chance else []

    lines = []
    for _ in range(rng.randint(1, 3)):
        match rng.choice(["simple", "simple", "if", "loop", "try", "try", "with", "match"]) if depth else "simple":
            case "simple":
                lines.append(rng.choice(SIMPLE + ["break", "continue"] * in_loop))
            case "if":
                lines += clause("if run.test(#):") + clause("elif run.test(#):", 0.2) + clause("else:", 0.5)
            case "loop":
                heading = rng.choice(["while run.test(#):", "for _ in run.elements(#):"])
                lines += clause(heading, in_loop=True) + clause("else:", 0.3)
            case "try":
                handlers = clause("except run.catches(#):", 0.6) + clause("except:", 0.2)
                lines += clause("try:") + handlers + clause("else:", 0.3 if handlers else 0)
                lines += clause("finally:", 0.4 if handlers else 1)
            case "with":
                lines += clause("with run.manager(#):")
            case "match":
                cases = (
                    clause("case _ if run.test(#):") + clause("case _ if run.test(#):", 0.5) + clause("case _:", 0.5)
                )
                lines += ["match run:", *(f" {line}" for line in cases)]
    return [f" {line}" for line in lines]


def source_of(lines):
    numbers = count()
    return "def f(run):\n" + "".join(line.replace("#", str(next(numbers))) + "\n" for line in lines)


def number_of(point):
    """The number in the call that a point makes, if it makes one."""
    match point.node:
        case Evaluate(own) | Return(own) | Raise(own) | If(own) | Assert(own) | With(own) | Case(own) | Handler(own):
            pass
        case Loop(source=source, test=test):
            own = source or test
        case _:
            return None
    return next((node.args[0].value for node in walk(own) if isinstance(node, Call)), None)


def settled(points):
    """Where control can be after it has passed the points that make no call."""
    found = set()
    for point in points:
        if number_of(point) is None and point.edges:
            labels = point.edges.keys() - {Label.ERROR, Label.INTERRUPTED}
            assert len(labels) == 1 or point.kind is PointKind.RESUME
            found |= settled(point.edges[label] for label in labels)
        else:
            found.add(point)
    return found


def check(source, rng, runs):
    written = unpack(support_for(Language.PYTHON).lower(source.encode()).definitions[1])
    graphs = [graph_of(each, Language.PYTHON) for each in (written, flow_of(written, Language.PYTHON).node)]
    scope = {}
    exec(source, scope)
    for _ in range(runs):
        run, raised = Run(rng), False
        try:
            scope["f"](run)
        except (Fault, AssertionError):
            raised = True
        for graph in graphs:
            points = settled([graph.entry])
            for number, label in run.trace:
                points = settled(point.edges[label] for point in points if number_of(point) == number)
            assert (graph.raised if raised else graph.returned) in points, (source, run.trace)


@pytest.mark.parametrize("seed", range(10))
def test_each_trace_is_a_path(seed):
    rng = random.Random(seed)
    for _ in range(20):
        check(source_of(block(rng, 3)), rng, runs=15)


def test_traces_through_a_shared_finally_block():
    lines = [" run.step(#)"]
    for _ in range(5):
        leaving = ["  if run.test(#):", "   return run.leave(#)", "  if run.test(#):", "   continue"]
        lines = [" try:", *leaving, " finally:", *(f" {line}" for line in lines), " run.step(#)"]
    check(source_of([" while run.test(#):", *(f" {line}" for line in lines)]), random.Random(0), runs=200)
