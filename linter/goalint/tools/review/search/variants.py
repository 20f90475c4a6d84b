"""Makes a variant of a call, by changing one thing in one argument.

A random descent picks the place, so that each argument gets the same share however large it is. What stands there is
varied as an atom, resized as a container, or swapped for what a test passed in the same *slot*: the same parameter of
the same function, or the same Go type.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from random import Random

from goalint.tools.review.search.atoms import Atoms
from goalint.tools.review.search.terms import ATOMS, Kind, Term

_CALLS = (Kind.CALL, Kind.METHOD, Kind.STEP)
_OBJECTS = {Kind.CALL, Kind.METHOD, Kind.HISTORY}
PYTHON_VALUES = (
    *(Term(Kind.NIL), Term(Kind.INT, "0"), Term(Kind.INT, "2"), Term(Kind.FLOAT, "1.5"), Term(Kind.BOOL, "True")),
    *(Term(Kind.TEXT), Term(Kind.TEXT, "a"), Term(Kind.BYTES, "a"), Term(Kind.LIST, type="list"), Term(Kind.MAP)),
)
_GO_ATOMS = {
    "string": Term(Kind.TEXT, "a"),
    "bool": Term(Kind.BOOL, "True"),
    "[]uint8": Term(Kind.BYTES, "a"),
    **{f"{sign}int{bits}": Term(Kind.INT, "1") for sign in ("", "u") for bits in ("", "8", "16", "32", "64")},
    **dict.fromkeys(("float32", "float64"), Term(Kind.FLOAT, "1.5")),
}
_ANY = "interface {}"


class Varier:
    def __init__(
        self,
        seeds: Sequence[Term],
        literals: Sequence[str | int | float],
        changed: Collection[str],
        is_go: bool,
        texts: Sequence[str] = (),
    ) -> None:
        """`changed` has the names of the changed functions, and `texts` more to borrow from."""
        self.random, self._changed, self._is_go = Random(0), changed, is_go
        slots: dict[object, dict[Term, None]] = {}
        for parent in (each for seed in seeds for each in seed.walk()):
            for part in parent.parts:
                for slot in self._slots(parent, part):
                    slots.setdefault(slot, {})[part._replace(name="")] = None
        self._seen = {slot: list(values) for slot, values in slots.items()}
        calls = (each for seed in seeds for each in seed.walk() if each.kind in _CALLS)
        self._modes = {
            (c.callee, p.name) for c in calls for p in c.parts if p.kind is Kind.DEFAULT and _is_text(p.parts)
        }
        passed = (each.value for seed in seeds for each in seed.walk() if each.kind in (Kind.TEXT, Kind.BYTES))
        self.atoms = Atoms(self.random, literals, list(dict.fromkeys([*passed, *texts])))
        self._whole = Term(Kind.NIL)

    def _slots(self, parent: Term, part: Term) -> Iterator[object]:
        if parent.kind in _CALLS:
            yield parent.callee, part.name.strip("=")
        elif parent.kind in (Kind.LIST, Kind.MAP, Kind.HISTORY):
            yield parent.kind, parent.type, parent.name, parent.parts[0].value if parent.kind is Kind.HISTORY else ""
        if self._is_go and part.type and part.kind not in (Kind.STEP, Kind.ASSIGN):
            yield part.type

    def seen_in(self, parent: Term, part: Term) -> list[Term]:
        """What the tests passed in the slot, going by its narrowest meaning that has a choice."""
        options = (self._seen.get(slot, []) for slot in self._slots(parent, part))
        return next((each for each in options if len(each) > 1), [])

    def variant(self, call: Term) -> Term:
        self._whole = call
        return self._with_one_part_varied(call)

    def _with_one_part_varied(self, term: Term) -> Term:
        places = term.variable_parts
        if not places:
            return term
        (place,) = self.random.choices(places, [self._share(term.parts[place]) for place in places])
        return term.with_part(place, self._other(term, term.parts[place]))

    def _share(self, part: Term) -> float:
        """An argument that is left out gets less, since there may be many. A call of a changed function gets more."""
        if part.kind in (Kind.DEFAULT, Kind.FIXED):
            return 0.35 if part.kind is Kind.DEFAULT else 1e-9
        return 8 if part.kind in _CALLS and part.callee in self._changed else 1

    def _other(self, parent: Term, part: Term) -> Term:
        choose, roll = self.random.choice, self.random.random()
        if part.kind in (Kind.STEP, Kind.ASSIGN, Kind.PAIR):
            return self._varied(part)
        if part.kind in (Kind.DEFAULT, Kind.NIL, Kind.CODE):
            return self._in_place_of_nothing(parent, part)
        seen = self.seen_in(parent, part)
        if roll < 0.12 and seen:
            other = choose(seen)
            is_like = self._is_go or other.kind in (part.kind, Kind.DEFAULT) or {other.kind, part.kind} <= _OBJECTS
            return other if is_like else other._replace(undeclared=True)
        if roll < 0.2 and (siblings := [each for each in self._whole.walk() if _are_alike(each, part)]):
            return self._varied(choose(siblings)) if roll < 0.16 else choose(siblings)
        if roll > 0.95 and part.name != "self" and not part.name.startswith("*") and parent.kind is not Kind.HISTORY:
            return self._foreign(part)
        # A text with a default is mostly a format or a mode, which few other texts could be.
        is_mode = part.kind is Kind.TEXT and (parent.callee, part.name) in self._modes
        return self._varied(part)._replace(undeclared=True) if is_mode else self._varied(part)

    def _in_place_of_nothing(self, parent: Term, part: Term) -> Term:
        seen = [each for each in self.seen_in(parent, part)[:50] if each.kind not in (Kind.DEFAULT, Kind.NIL)]
        usual = [each for each in part.parts if each.kind is not Kind.NIL] + list(_go_examples(part.type))
        if not seen and not usual:
            return part if self._is_go else self._foreign(part)
        other = self.random.choice(self.random.choice([each for each in (seen, usual) if each]))
        other = other if self._is_go or parent.kind in _CALLS else other._replace(undeclared=True)
        varied = self._varied(other)
        varied = varied._replace(undeclared=True) if _is_text(part.parts) else varied
        return other if other in seen and self.random.random() < 0.5 else varied

    def _foreign(self, part: Term) -> Term:
        """A value of another type, or nil."""
        if self._is_go:
            is_nilable = part.type.startswith(("*", "map[")) or part.kind is Kind.BOX
            return Term(Kind.NIL, type=part.type, undeclared=True) if is_nilable else self._varied(part)
        converted = {Kind.INT: (Kind.FLOAT, Kind.TEXT), Kind.FLOAT: (Kind.TEXT,), Kind.TEXT: (Kind.BYTES,)}
        options = [Term(kind, part.value) for kind in converted.get(part.kind, ())]
        options += [part._replace(type="tuple" if part.type == "list" else "list")] if part.kind is Kind.LIST else []
        return self.random.choice([*options * 3, *PYTHON_VALUES])._replace(undeclared=True)

    def _varied(self, term: Term) -> Term:
        if term.kind in ATOMS:
            return self._atom(term)
        if term.kind in (Kind.LIST, Kind.MAP, Kind.HISTORY) and (not term.parts or self.random.random() < 0.35):
            return self._resized(term)
        if term.kind is Kind.BOX and "struct{" in term.parts[0].type and self.random.random() < 0.3:
            return term.with_parts([self._retyped(term.parts[0])])
        if term.kind is Kind.BOX and term.type == _ANY and self.random.random() < 0.25:
            (other,) = _go_examples(self.random.choice(list(_GO_ATOMS)))
            return term.with_parts([self._atom(other)._replace(undeclared=other.type != term.parts[0].type)])
        if term.kind is Kind.PAIR and not self._is_go and self.random.random() < 0.2:
            return term.with_part(0, self._varied(term.parts[0])._replace(undeclared=True))
        if term.kind is Kind.PAIR and not self._is_go:
            return term.with_part(1, self._other(term, term.parts[1]))
        return self._with_one_part_varied(term)

    def _retyped(self, term: Term) -> Term:
        """An empty value of a test's own struct, in which one field has another type."""
        fields = list(re.finditer(rf"(?<=[] *])({'|'.join(map(re.escape, _GO_ATOMS))})(?= \")", term.type))
        if not fields or term.kind is not Kind.POINTER:
            return self._with_one_part_varied(term)
        field, other = (
            self.random.choice(fields),
            self.random.choice([*_GO_ATOMS, "[]string", "*int", "map[string]string"]),
        )
        declared = term.type[: field.start()] + other + term.type[field.end() :]
        return Term(Kind.POINTER, parts=(Term(Kind.NIL, type=declared[1:]),), type=declared, undeclared=True)

    def _atom(self, term: Term) -> Term:
        if term.kind is Kind.BOOL:
            return term._replace(value=str(term.value != "True"))
        if term.kind is Kind.FLOAT:
            return term._replace(value=repr(self.atoms.real(float(term.value))))
        if term.kind is not Kind.INT:
            return term._replace(value=self.atoms.text(term.value))
        number = self.atoms.integer(int(term.value))
        return term._replace(
            value=str(abs(number) if "uint" in term.type else number), undeclared=term.undeclared or term.is_enumerated
        )

    def _resized(self, term: Term) -> Term:
        choose, fixed = self.random.choice, list(term.parts[: term.kind is Kind.HISTORY])
        items = list(term.parts[len(fixed) :])
        others = self._new_items(term, items)
        place = self.random.randint(0, len(items))
        before, after = items[:place], items[place:]
        options = [before, after, before + after[1:], [], before + after[:1] + after, items[::-1], items + items]
        if others:
            other = choose(others)
            options += [[*before, other, *after], [*before, self._varied(other), *after], [*items, other]] * 2
        resized = choose(options)
        if term.kind is Kind.MAP:
            resized = list({pair.parts[0]: pair for pair in resized}.values())
        return term._replace(parts=(*fixed, *resized), undeclared=term.undeclared or term.is_record)

    def _new_items(self, term: Term, items: list[Term]) -> list[Term]:
        """What could be added to a container: its own items, those of others in its slot, or an example."""
        seen = self._seen.get(next(self._slots(term, term)), [])
        if term.kind is Kind.HISTORY:
            return [each for each in seen if each.kind in (Kind.STEP, Kind.ASSIGN)]
        kinds = {each.kind for each in items}
        seen = [
            each if self._is_go or not kinds or each.kind in kinds else each._replace(undeclared=True) for each in seen
        ]
        examples = [part for each in _go_examples(term.type) for part in each.parts]
        guesses = [] if self._is_go or term.kind is Kind.MAP else [self._foreign(Term(Kind.NIL))]
        return (items if self.random.random() < 0.4 else []) or seen or items or examples or guesses


def _is_text(parts: Sequence[Term]) -> bool:
    return any(each.kind is Kind.TEXT and each.value for each in parts)


def _are_alike(one: Term, other: Term) -> bool:
    same_shape = one.kind in ATOMS or (one.value == other.value and one.kind in (Kind.CALL, Kind.RECORD))
    return one is not other and (one.kind, one.type) == (other.kind, other.type) and same_shape and bool(one.name)


def _go_examples(declared: str) -> Iterator[Term]:
    """A value of a built-in Go type, if it is one."""
    if declared in _GO_ATOMS:
        yield _GO_ATOMS[declared]._replace(type=declared)
    elif declared == _ANY:
        yield Term(Kind.BOX, parts=tuple(_go_examples("string")), type=declared)
    elif declared.startswith(("[]", "*")):
        kind, inner = (Kind.LIST, declared[2:]) if declared[0] == "[" else (Kind.POINTER, declared[1:])
        yield from (Term(kind, parts=(each,), type=declared) for each in _go_examples(inner))
    elif found := re.fullmatch(r"map\[(\w+)\](.+)", declared):
        pairs = zip(_go_examples(found[1]), _go_examples(found[2]), strict=False)
        yield from (Term(Kind.MAP, parts=(Term(Kind.PAIR, parts=pair),), type=declared) for pair in pairs)
