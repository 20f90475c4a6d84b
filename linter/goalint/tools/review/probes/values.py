"""A type's values, as source code: one that any function should take, and hostile ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.tools.review.probes.cases import Stress, Value


class Values(NamedTuple):
    plain: str
    hostile: tuple[Value, ...] = ()
    real: bool = True
    """False when some part of it is a guess or a stand-in."""


def row(plain: str, ordinary: Iterable[str] = (), extreme: Iterable[str] = ()) -> Values:
    """A row of a table of types: the plain value, the ordinary hostile ones, and the extreme ones."""
    return Values(plain, (*map(Value, ordinary), *(Value(code, Stress.EXTREME) for code in extreme)))


def composed(form: str, parts: Sequence[tuple[str, Values]]) -> Values:
    """One value made of several, and its variants with one part made hostile.

    The form `Point({})` with the parts `x=` and `y=`, both ints, gives `Point(x=2, y=2)` and `Point(x=0, y=2)`.
    """

    def written(place: int = -1, code: str = "") -> str:
        return form.format(", ".join(key + (code if n == place else part.plain) for n, (key, part) in enumerate(parts)))

    hostile = [
        Value(written(place, value.code), value.stress)
        for place, (_, part) in enumerate(parts)
        for value in part.hostile[:2]
    ]
    return Values(written(), tuple(hostile), all(part.real for _, part in parts))


def variations(arguments: Mapping[str, Values]) -> Iterator[tuple[str, Stress, dict[str, str]]]:
    """A label, a stress and the arguments that differ from the plain ones.

    Arguments take turns, so that a limit cuts none of them short. Once, all of them are empty together.
    """
    for turn in range(max((len(values.hostile) for values in arguments.values()), default=0)):
        for name, values in arguments.items():
            for value in values.hostile[turn : turn + 1]:
                yield f"{name} = {value.code}", value.stress, {name: value.code}
        firsts = {name: values.hostile[0] for name, values in arguments.items() if values.hostile and not turn}
        together = {name: value.code for name, value in firsts.items() if value.stress is Stress.EDGE_VALUE}
        if len(together) > 1:
            yield ", ".join(f"{name} = {code}" for name, code in together.items()), Stress.EDGE_VALUE, together
