"""`calls_to`: the calls of a named function, each at the place that chooses its argument, with the strings it can be.

    def fetch(path): requests.get(BASE + path)    # the direct site of both calls
    fetch("/cart")                                # one call: this is its site, and its text is "http://shop/cart"
    fetch(input())                                # another, whose text is "http://shop{?}"

`callers` finds the direct calls, and `chains` follows each one's argument outwards through the wrappers. Chains that
share their direct site and their site are one `Call`. What is left of an argument, such as a loop's element or a field
of an unknown object, is listed by the solver when `texts` is asked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from goalint.base.places import Role, Site, Step
from goalint.engine.link.files import Definition
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.queries.callers import Callers
from goalint.engine.queries.chains import Cause, Chain, Link, bounded, follow, is_receiver, parameters_in
from goalint.engine.queries.libraries import models_for
from goalint.engine.queries.listing import Listing
from goalint.engine.queries.signatures import Selector, Signature, signature_of
from goalint.engine.queries.targets import targets_named
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    HOLE_MARK,
    SETTING,
    Argument,
    Code,
    How,
    Origin,
    Place,
    Scalar,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)
from goalint.repo.policy.model import FULL_NAME

HOLE = "{?}"
"""In a text, a stretch that is not known."""

_TEXT_TYPE = re.compile(r"(?i)\bstr(?:ing)?$|Str$|bytes$|path|url")  # typing.AnyStr
_STEPS_SHOWN = 12
_QUOTED_LENGTH = 60


class Call:
    """One way in which a program calls the function that `calls_to` was asked about."""

    def __init__(self, name: str, site: Place, arguments: list[_ArgumentFlow]) -> None:
        self._name, self._flows = name, arguments
        direct = arguments[0].chain.links[0].place
        self.site = _site(site)
        """Where the argument is chosen: the call itself, or the call of a wrapper that passes the argument down."""
        self.direct_site = _site(direct)
        """Where the function itself is called, or is handed to code that is not followed."""
        self.function = site.definition.qualified_name
        """The function or method around `site`, or `<module>`."""
        self._values: dict[Selector, list[tuple[Chain, Term]]] = {}

    def texts(self, argument: int | str, name: str = "") -> tuple[str, ...]:
        """The strings that an argument can be, sorted. `{?}` stands for a part, or a whole value, that is not known.

        The argument is given by its position, its name, or both: `texts(0, "url")`. There is no text when the call
        leaves it out, or passes None, a number or a truth value.
        """
        values = self._values_of(_selector(argument, name))
        return tuple(sorted({text_of(value) for _, value in values if not isinstance(value, Scalar)}))

    def evidence(self, argument: int | str, name: str = "") -> tuple[Step, ...]:
        """Steps for a finding: where the argument's pieces are written, then the calls that pass it down."""
        values = self._values_of(_selector(argument, name))
        pieces = dict.fromkeys(step for _, value in values for step in _pieces(getattr(value, "origins", ())))
        calls = dict.fromkeys(self._step(chain, link) for chain, _ in values for link in reversed(chain.links[1:]))
        last = self._flows[0].chain
        return (*[*pieces][:_STEPS_SHOWN], *[*calls][:_STEPS_SHOWN], self._step(last, last.links[0]))

    def _values_of(self, selector: Selector) -> list[tuple[Chain, Term]]:
        if selector not in self._values:
            ends = (end for flow in self._flows for end in flow.followed(selector))
            self._values[selector] = [(end.chain, value) for end in ends for value in end.values(selector)]
        return self._values[selector]

    def _step(self, chain: Chain, link: Link) -> Step:
        is_direct = link is chain.links[0]
        called = self._name if is_direct else _name_of(link.callee)
        notes = {
            Cause.CALL: f"{called} is called" if is_direct else f"passed to {called}",
            Cause.ESCAPE: f"{called} is handed to code that may call it with anything",
            Cause.NO_CALLER: f"no caller of {called} is known",
            Cause.BOUND: f"the search for calls of {called} hit a bound",
        }
        is_definition = link.place.at == link.place.definition.at
        return Step(link.place.definition.site if is_definition else _site(link.place), notes[link.cause])

    def __repr__(self) -> str:
        return f"<call of {self._name} at {self.site.path}:{self.site.line}>"


def calls_to(
    program: Program, name: str, *, argument: int | str | None = None, roles: Iterable[Role] = (Role.PRODUCTION,)
) -> list[Call]:
    """The calls of a function, a method or a class, in the order of their sites.

    `name` is spelled as for an import: `requests.get`, `requests.Session.get`, `net/http.Client.Get` or `open`.
    A call's site is the place that chooses `argument`. With none, it is the outermost place that chooses a string for
    a required argument. Only the files of `roles` are searched, and one that production uses is production.
    """
    if not re.fullmatch(FULL_NAME, name):
        raise ValueError(f"calls_to takes a full name, such as 'requests.get' or 'net/http.Get', and not {name!r}")
    wanted = None if argument is None else _selector(argument, "")
    # The answer must not depend on the files that another analysis found production to use.
    used, program, searched = program.used_by_production, program.afresh(), tuple(roles)
    program.promote(used)
    found: dict[tuple[Place, Place], list[_ArgumentFlow]] = {}
    for language in LOWERED:
        solver = Solver(program, language, models_for(name))
        solver.stores.roles = searched
        callers = Callers(solver)
        listing = Listing(callers)
        for links in [links for target in targets_named(solver, name) for links in callers.of(target)]:
            chain = Chain.of(solver, links)
            flow = _ArgumentFlow(callers, listing, signature_of(solver, links[0].callee, chain.views[0]), chain)
            for end, site in flow.split_by_site(wanted):
                found.setdefault((site, links[0].place), []).append(end)
    calls = [Call(name, site, flows) for (site, _), flows in found.items()]
    return sorted(calls, key=lambda call: (call.site, call.direct_site))


class _ArgumentFlow:
    """The arguments of one direct call, as far as one chain has followed them."""

    def __init__(self, callers: Callers, listing: Listing, signature: Signature, chain: Chain) -> None:
        self._solver, self._callers, self._listing, self._signature = callers.solver, callers, listing, signature
        self.chain = chain

    def split_by_site(self, wanted: Selector | None) -> list[tuple[_ArgumentFlow, Place]]:
        """This flow split by the places that choose its arguments, with each place."""
        selectors = [wanted] if wanted else [each for each in self._signature.required if self._may_be_text(each)]
        # Each flow comes with the number of the link that chooses its arguments so far. Link 0 is the direct call.
        flows = [(self, 0)]
        for selector in selectors:
            split = []
            for flow, chosen in flows:
                ends = flow.followed(selector)
                # A later argument may be no string, so it moves the site only when a caller adds to its text.
                is_text = selector is selectors[0] or self._signature.requires_text
                counts = is_text or any(end._known_texts(selector) - flow._known_texts(selector) for end in ends)
                split += (
                    [(end, max(chosen, end._choosing_link(selector))) for end in ends] if counts else [(flow, chosen)]
                )
            flows = split
        return [(flow, flow.chain.links[chosen].place) for flow, chosen in flows]

    def followed(self, selector: Selector) -> list[_ArgumentFlow]:
        """This flow extended through the callers on which an argument depends."""
        solver, callers = self._solver, self._callers
        ends = follow(solver, self.chain, lambda chain: parameters_in(self._term(selector, chain)), callers.of_scope)
        return [_ArgumentFlow(callers, self._listing, self._signature, chain) for chain in ends]

    def values(self, selector: Selector) -> list[Term]:
        return self._listing.of(self._term(selector, self.chain))

    def _term(self, selector: Selector, chain: Chain, link: int = -1) -> Term:
        """An argument's value in terms of the code that holds a link, by default the outermost."""
        return bounded(self._solver, partial(self._signature.argument, self._solver, chain.views[link], selector))

    def _may_be_text(self, selector: Selector) -> bool:
        kind = self._solver.objects.type_of(self._term(selector, self.chain))
        if isinstance(kind, Definition):
            return self._solver.objects.holds_value(kind)
        return kind is None or bool(_TEXT_TYPE.search(kind.name))

    def _known_texts(self, selector: Selector) -> set[str]:
        """The texts that an argument has on this chain alone."""
        solver, term = self._solver, self._term(selector, self.chain)
        shapes = alternatives(bounded(solver, lambda: either(choices(solver, term, blank))))
        return {text_of(unwrapped(each)) for each in shapes} - {HOLE}

    def _choosing_link(self, selector: Selector) -> int:
        """The number of the link that chooses an argument.

        It is the outermost link that passes a part of it, which a default is not. With none, it is one whose function
        spells a part of it, as when it makes the receiver. Otherwise it is the direct call.
        """
        links = self.chain.links
        terms = [self._term(selector, self.chain, number) for number in range(len(links))]
        calls = [each for each in range(1, len(links)) if links[each].cause in (Cause.CALL, Cause.ESCAPE)]
        needed = {each: parameters_in(terms[each - 1]) for each in calls}
        passing = [each for each in calls if any(_passes(links[each], parameter) for parameter in needed[each])]
        spelling = (
            each for each in calls if needed[each] and _is_written_in(terms[each], links[each].place.definition)
        )
        return max(passing or spelling, default=0)


def _passes(link: Link, parameter: Argument) -> bool:
    """Whether a call gives a value for a parameter of its callee, other than the receiver."""
    scope, position = parameter.head
    if not isinstance(link.callee, Code) or link.callee.scope != scope or is_receiver(parameter):
        return False
    param = scope.definition.flow.scopes[scope.at].params[position]
    if param.kind == "keywords":
        return bool(link.given.names)
    return link.given.has(None if param.kind == "keyword" else position, param.name)


def _is_written_in(term: Term, where: Definition) -> bool:
    """Whether a piece of a string is a literal in a function's own code."""
    origins = [each for option in alternatives(term) for each in getattr(unwrapped(option), "origins", ())]
    literals = (each for each in origins if each.how is How.LITERAL and each.file is where.file)
    return not where.is_module and any(where.file.definition_at(where.file.line(each.at)) is where for each in literals)


def _selector(argument: int | str, name: str) -> Selector:
    if isinstance(argument, str):
        return Selector(None, argument)
    if argument < 0:
        raise ValueError(f"an argument's position counts from 0, so it cannot be {argument}")
    return Selector(argument, name)


def text_of(value: Term) -> str:
    """The string that a value is, with a `HOLE` for each part that is not known."""
    return re.sub(f"[{HOLE_MARK}{SETTING}]+", HOLE, value.head) if isinstance(value, Text) else HOLE


def _site(place: Place) -> Site:
    return place.definition.file.site(place.at)


def _name_of(function: Term) -> str:
    assert isinstance(function, Code)
    where, at = function.scope
    return where.qualified_name if at == where.at else where.flow.scopes[at].name or "a closure"


def _pieces(origins: Iterable[Origin]) -> Iterator[Step]:
    """A step for each constant and literal of a string. A constant speaks for the literals on its line."""
    # A path with a NUL is code that is run from a string, which has no place to show.
    kept = [
        each for each in origins if each.how in (How.NAMED, How.LITERAL) and each.note and "\0" not in each.file.path
    ]
    named = {(each.file, each.file.line(each.at)) for each in kept if each.how is How.NAMED}
    for origin in kept:
        source = " ".join(origin.file.source(origin.at).split())
        source = source if len(source) <= _QUOTED_LENGTH else source[: _QUOTED_LENGTH - 1] + "…"
        if origin.how is How.NAMED:
            yield Step(origin.file.site(origin.at), f"{origin.note} is {source}")
        elif (origin.file, origin.file.line(origin.at)) not in named:
            yield Step(origin.file.site(origin.at), f"the text {source}")
