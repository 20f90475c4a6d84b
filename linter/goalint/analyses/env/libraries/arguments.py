"""Lists the concrete values of an argument to a library, such as the prefix in `envconfig.Process(prefix, &config)`.

The solver's term for an argument may wait on parameters and fields. They are given all that the program puts there.
"""

from __future__ import annotations

from goalint.engine.facts.nodes import Call
from goalint.engine.solve import strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    UNKNOWN,
    Bound,
    Items,
    Made,
    Opaque,
    Place,
    Some,
    Term,
    Text,
    unwrapped,
)

UNKNOWN_TEXT = Text(HOLE_MARK)


def values(solver: Solver, term: Term) -> list[Term]:
    """All that `term` can be, given what the whole program passes and stores."""
    solver.begin()
    return choices(solver, solver.force(term), solver.stores.values)


def texts(solver: Solver, term: Term) -> list[Text]:
    """The strings that `term` can be. Nil is the empty one."""
    options = map(unwrapped, values(solver, term))
    found = (each if isinstance(each, Text) else Text("" if each == NIL else strings.text_of(each)) for each in options)
    return list(dict.fromkeys(found)) or [UNKNOWN_TEXT]


def sole_text(solver: Solver, term: Term) -> str:
    """The string that `term` is, or a hole if it can be several."""
    first, *others = dict.fromkeys(each.head for each in texts(solver, term))
    return UNKNOWN_TEXT.head if others else first


def members(solver: Solver, term: Term) -> list[Term]:
    """Each value that one of the `elements` can have."""
    return [value for each in elements(solver, term) for value in values(solver, each)]


def elements(solver: Solver, term: Term) -> list[Term]:
    """The elements of a list, or a lone value as it is."""
    found: list[Term] = []
    for option in values(solver, term):
        if isinstance(unwrapped(option), Items):
            listed = entries(solver, option, solver.stores.values)
            found += (entry.args[0] if isinstance(entry, Some) else entry for entry in listed)
        else:
            found.append(option)
    return found


def field_of(solver: Solver, owner: Term, name: str, default: Term = NIL) -> list[Term]:
    """A field of a Go library's struct, which is `default` where the literal leaves it out."""
    if isinstance(owner, Opaque) or owner == NIL:
        return [default if owner == NIL else UNKNOWN]
    found = values(solver, solver.objects.member(owner, name))
    # A field that was never assigned looks like a method to the solver.
    return [default if isinstance(each, Bound) else each for each in found]


def made_by(term: Term, *names: str) -> Arguments | None:
    """The arguments of `term`, if it is the result of a function whose last name is one of `names`."""
    return Arguments.of(term) if isinstance(term, Made) and term.head.name.rpartition(".")[2] in names else None


def call_at(place: Place) -> Call | None:
    events = (event.node for event in place.definition.flow.events)
    return next((node for node in events if node.at == place.at and isinstance(node, Call)), None)
