"""Resolves a called value to the functions that then run, each with the arguments that it gets.

    partial(fetch, "a")("b")    # fetch("a", "b")
    Client("a")                 # Client("a"), and Client.__init__(a new object, "a")
    decorated("a")              # the decorator's closure with "a", and the function with what that closure passes on

Among the solver's terms, `Code` is a function or class of the tree, and `Bound` one whose first arguments are given.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from goalint.engine.facts.nodes import Call, Expr, dotted, encloses
from goalint.engine.link.files import Definition
from goalint.engine.queries.chains import unknown_arguments
from goalint.engine.queries.libraries import TRANSPARENT_DECORATORS
from goalint.engine.queries.targets import CALL_METHOD
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import Bound, Code, Instance, Opaque, Place, Scope, Shape, Term, unwrapped
from goalint.engine.solve.types import code_of

Application = tuple[Term, Arguments]
"""A function, or a value that is not known to be one, with its arguments."""


def applications(
    solver: Solver, callee: Term, given: Arguments, options: Callable[[Term], list[Term]]
) -> Iterator[Application]:
    """What calling `callee` runs. `options` lists the values of a term that still waits."""
    names = solver.program.names
    for option in map(unwrapped, options(callee)):
        kind = solver.objects.class_of(option)
        if isinstance(option, Bound):
            yield from applications(solver, option.args[0], given.after(option), options)
        elif kind is None or (isinstance(option, Code) and option.head.at != kind.at):
            yield option, given
        elif not isinstance(option, Code) and (methods := names.methods(kind, CALL_METHOD)):
            yield from ((code_of(method), given.with_receiver(option)) for method in methods)
        elif isinstance(option, Code | Opaque):
            # A class method's first parameter is typed as an object of the class.
            yield code_of(kind), given
            fresh = Instance(Shape(kind, ()))
            yield from ((code_of(method), given.with_receiver(fresh)) for method in names.initializers(kind))
        else:
            yield option, given


def decorators(scope: Scope) -> list[Expr]:
    """The decorators that may change how a function is called, innermost first."""
    written = scope.definition.flow.scopes[scope.at].decorators
    names = (dotted(each.callee if isinstance(each, Call) else each) or "" for each in written)
    rows = zip(written, names, strict=True)
    return [each for each, name in rows if name.rpartition(".")[2] not in TRANSPARENT_DECORATORS][::-1]


def layers(solver: Solver, function: Code) -> tuple[list[Code], list[Place]]:
    """A function and the closures that its decorators put around it, and the decorators that do something else."""
    where, found, others = function.head.definition, [function], []
    for decorator in decorators(function.scope):
        place = Place(where, decorator.at)
        result = solver.call(solver.value(where, decorator), Arguments(place, (found[-1],)))
        if isinstance(result, Code) and result.scope != found[-1].scope:
            found.append(result)
        else:
            others.append(place)
    return found, others


def through_decorators(solver: Solver, function: Code, given: Arguments) -> Iterator[Application]:
    """The closures around a function from the outermost inwards, and then the function, with their arguments."""
    *inner, outer = layers(solver, function)[0]
    calls = [given]
    while True:
        yield from ((outer, each) for each in calls)
        if not inner:
            return
        passed_on = [found for each in calls for found in _calls_made(solver, outer, each, inner[-1])]
        outer, calls = inner.pop(), passed_on or [unknown_arguments(given.place)]


def _calls_made(solver: Solver, closure: Code, given: Arguments, wrapped: Code) -> Iterator[Arguments]:
    """The arguments with which a decorator's closure calls the function that it wraps."""
    where: Definition = closure.head.definition
    binding = Binding(solver, closure, given)
    for event in where.flow.events:
        if isinstance(call := event.node, Call) and encloses(closure.head.at, call.at):
            callee = solver.substitute(solver.value(where, call.callee), binding)
            if isinstance(callee, Code) and callee.scope == wrapped.scope:
                inner = solver.arguments(where, call)
                yield Arguments(
                    given.place, tuple(solver.substitute(each, binding) for each in inner.values), inner.names
                )
