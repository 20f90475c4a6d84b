"""Lists the values of a term that no caller decides any more, such as a field of an object that is not known.

    def __init__(self, base): self.base = base    # the field holds this parameter,
    Client("http://shop")                         # and the parameter holds this

A field is whatever the program stores in it. A parameter that turns up on the way is followed through its callers. That
takes searches with budgets of their own, so the listing notes such parameters, follows them, and starts again.
"""

from __future__ import annotations

from goalint.engine.queries.callers import Callers
from goalint.engine.queries.chains import Chain, Link, bounded, follow, is_object, parameters_in
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.stores import Stores
from goalint.engine.solve.terms import NOTHING, UNKNOWN, Argument, Place, Slot, Term, alternatives, either, unwrapped


class Listing(Stores):
    """The solver's `Stores`, with a parameter's values taken from `Callers`, which follows aliases and partials too."""

    def __init__(self, callers: Callers) -> None:
        super().__init__(callers.solver)
        self.roles = callers.solver.stores.roles
        self._callers = callers
        self._parameters: dict[Argument, Term] = {}
        self._unfollowed: dict[Argument, None] = {}
        self._is_partial = False

    def of(self, term: Term) -> list[Term]:
        """Each value of a term. When listing them hits a bound, its shape with holes is one of them."""
        solver, self._is_partial = self._solver, False
        while True:
            listed = bounded(solver, lambda: either(choices(solver, term, self._supply, cut=self._cut)))
            if solver.widened or not self._unfollowed:
                break
            self._parameters.update({each: self._passed_for(each) for each in self._unfollowed})
            self._unfollowed.clear()
        self._unfollowed.clear()
        if solver.widened or self._is_partial:
            listed = either([listed, bounded(solver, lambda: either(choices(solver, term, blank)))])
        return [unwrapped(each) for each in alternatives(UNKNOWN if listed == NOTHING else listed)]

    def _supply(self, variable: Argument | Slot) -> Term:
        """What a field or a parameter can be. A parameter that is not followed yet is noted, and is unknown for now."""
        if isinstance(variable, Slot):
            return either(self._of_slot(variable.head) or [blank(variable)])
        if is_object(self._solver, variable):
            # An object's fields are looked up by its class, which is far cheaper than finding each object.
            return blank(variable)
        if variable not in self._parameters:
            self._unfollowed[variable] = None
        return self._parameters.get(variable, blank(variable))

    def _cut(self, variable: Argument | Slot) -> Term:
        """A field that grows from itself, as a builder's does, has more values than can be listed."""
        self._is_partial |= isinstance(variable, Slot)
        return blank(variable)

    def _passed_for(self, parameter: Argument) -> Term:
        """All that callers pass for a parameter: it is followed as the one argument of a made-up call."""
        place = Place(*parameter.head.scope)
        start = Chain.of(self._solver, (Link(place, UNKNOWN, Arguments(place, (parameter,))),))
        ends = follow(self._solver, start, lambda chain: parameters_in(chain.given.values[0]), self._callers.of_scope)
        return either(end.given.values[0] for end in ends)
