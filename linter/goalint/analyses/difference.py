"""Sets the base's answers to a question against the head's: which are new, and which are lost.

    difference(["a", "b"], ["b", "b", "c"])    # new: "b" and "c"; lost: "a"

It is the difference of two multisets. Answers are paired off by an identity that leaves their place out, so an answer
that only moved is neither new nor lost, and a second copy is new.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from goalint.analyses.comparison import Comparison

T = TypeVar("T")


class Difference(NamedTuple, Generic[T]):
    new: list[T]
    """The head's answers that have no twin in the base, in their order."""
    lost: list[T]


def difference(
    base: Iterable[T], head: Iterable[T], *identities: Callable[[T], Hashable], change: Comparison | None = None
) -> Difference[T]:
    """Pairs answers off by each identity in turn, so give the strictest first. With none, an answer is its own.

    Of several twins, the first ones are paired. Given the `change`, those on the same line and then those in the same
    file are paired first, through moved lines and renamed files, so that the new one is the one that the change wrote.
    Each answer then needs a `site`.
    """
    lost, new = list(base), list(head)
    for identity in identities or (lambda answer: answer,):
        for base_place, head_place in _places(change):
            unpaired: dict[Hashable, deque[int]] = {}
            for number, answer in enumerate(lost):
                unpaired.setdefault((identity(answer), base_place(answer)), deque()).append(number)
            twins = [unpaired.get((identity(answer), head_place(answer))) for answer in new]
            paired = [each.popleft() if each else None for each in twins]
            new = [answer for answer, twin in zip(new, paired, strict=True) if twin is None]
            lost = [lost[number] for number in sorted(number for left in unpaired.values() for number in left)]
    return Difference(new, lost)


_Place = Callable[[Any], Hashable]


def _places(change: Comparison | None) -> list[tuple[_Place, _Place]]:
    """Ever looser ways to say where an answer of the base and one of the head are, both in the base's terms."""
    anywhere: tuple[_Place, _Place] = (lambda _: None, lambda _: None)
    if change is None:
        return [anywhere]

    def in_base(answer: Any) -> tuple[str | None, int | None]:
        file = change.file(answer.site.path)
        return (file.old_path, file.kept_lines.get(answer.site.line)) if file else answer.site[:2]

    on_line: tuple[_Place, _Place] = (lambda answer: answer.site[:2], in_base)
    return [on_line, (lambda answer: answer.site.path, lambda answer: in_base(answer)[0]), anywhere]
