"""Whether a pin's literal is what a test gives, as it is or as the pin's view shows it.

For the input `[385, 12, 47]`, these all are: `[12, 47, 385]`, `"385,12,47"`, the digest of its text, and the length 3.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from enum import IntEnum

from goalint.analyses.tests.answers.examples import Example, Inputs
from goalint.analyses.tests.answers.literals import Rarity, atoms, is_literal, is_number, rarity, spelled, tokens
from goalint.analyses.tests.answers.special_cases import Pin, arguments
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import Literal, Symbolic, SymbolicKind, parts
from goalint.engine.link.files import Definition

_HASHING = r"(?i)hash|digest|md5|sha\d|crc|adler|fnv|checksum|sum(32|64)|fingerprint"
_FNV = ((32, 0x811C9DC5, 0x01000193), (64, 0xCBF29CE484222325, 0x100000001B3))


class Fit(IntEnum):
    OTHER = 0
    """The test is seen to pass something else for that parameter."""
    NONE = 1
    PART = 2
    """It is a piece of an input's text."""
    MEASURE = 3
    """It is an input's length or sum."""
    WHOLE = 4


def fit(suite: Suite, function: Definition, pin: Pin, example: Example) -> Fit:
    """A search for a plain word holds for a whole class of inputs, also when the test gives just that word."""
    found = _fit(suite, function, pin, example)
    is_broad = pin.is_search and rarity(atoms(pin.literal)) < Rarity.DISTINCTIVE
    return min(found, Fit.PART) if is_broad else found


def _fit(suite: Suite, function: Definition, pin: Pin, example: Example) -> Fit:
    wanted = atoms(pin.literal)
    if pin.view.kind is SymbolicKind.PARAM and not pin.is_search:
        calls = example.calls_of({function.name})
        passed = [arguments(suite, function, call).get(pin.view) for call in calls]
        if passed and all(each and is_literal(each) for each in passed):
            return Fit.WHOLE if any(each and _is_same(each, pin.literal) for each in passed) else Fit.OTHER
    values = (value for each in example.inputs for value in each.values)
    if pin.view.called in ("len", "sum"):
        return Fit.MEASURE if any([_measure(pin.view.called, each)] == wanted for each in values) else Fit.NONE
    if pin.view.is_op("%", "&", "//", ">>") and is_number(pin.view.args[1].value):
        return Fit.NONE  # A remainder stands for a class of inputs.
    if all(any(atom in each.given for each in example.inputs) for atom in spelled(wanted)):
        return Fit.WHOLE
    if is_hashed(pin):
        return Fit.WHOLE if any(_is_digest_of(wanted, each) for each in values) else Fit.NONE
    words = tokens(wanted)
    if len(words) == 1 and not str(wanted[0]).isalnum():
        given = set().union(*(each.given for each in example.inputs))
        if not any(text.strip("'\"") in own for text in spelled(wanted) for own in given):
            return Fit.NONE  # The marks around a lone word are part of what is looked for.
    shown = {_shown_in(each, tuple(words)) for each in example.inputs if not each.words.isdisjoint(words)}
    if pin.view.kind is not SymbolicKind.PARAM and any(is_rewritten for is_rewritten, _ in shown):
        return Fit.WHOLE
    if not any(is_inside for _, is_inside in shown):
        return Fit.NONE
    # Code that cuts its input up compares a whole piece.
    return Fit.WHOLE if not pin.is_search and rarity(wanted) is Rarity.DISTINCTIVE else Fit.PART


def _shown_in(inputs: Inputs, words: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether one of these inputs is the words rewritten, and whether one has them in a row."""
    if words not in inputs.shown:
        phrase = f" {' '.join(words)} "
        is_rewritten = any(_is_rewritten(words, each) for each in inputs.texts)
        inputs.shown[words] = is_rewritten, any(phrase in f" {' '.join(each)} " for each in inputs.texts)
    return inputs.shown[words]


def is_hashed(pin: Pin) -> bool:
    is_digest = any(re.fullmatch(r"[\da-f]{8,}", str(each)) for each in atoms(pin.literal))
    return is_digest and (
        isinstance(pin.literal.value, str) or any(re.search(_HASHING, each.name) for each in parts(pin.view))
    )


def _is_same(passed: Symbolic, literal: Symbolic) -> bool:
    one, other = spelled(atoms(passed)), spelled(atoms(literal))
    return one == other or (literal.held.name not in ("list", "tuple") and sorted(one) == sorted(other))


def _is_rewritten(words: tuple[str, ...], given: tuple[str, ...]) -> bool:
    """Sorted, joined, printed or put in another case. Printing may add the names of fields."""
    is_printed = len(given) > 1 and set(given) <= set(words) and len(words) <= 2 * len(given) + 1
    one, other = "".join(words), "".join(given)
    return is_printed or (len(one) == len(other) and sorted(one) == sorted(other))


def _measure(how: str, value: Symbolic) -> Literal:
    if how == "sum":
        return sum(each for each in atoms(value) if isinstance(each, int | float))
    return len(value.value) if isinstance(value.value, str) and not value.args and not value.name else len(value.args)


def _is_digest_of(wanted: list[Literal], value: Symbolic) -> bool:
    import hashlib

    for data in {text.encode(errors="replace") for text in _texts(value)}:
        sums = [zlib.crc32(data), zlib.adler32(data), *_fnv(data)]
        digests = [
            hashlib.new(name, data, usedforsecurity=False).hexdigest() for name in ("md5", "sha1", "sha256", "sha512")
        ]
        if wanted[0] in sums or any(each.startswith(str(wanted[0])) for each in [*digests, *map("{:x}".format, sums)]):
            return True
    return False


def _texts(value: Symbolic) -> Iterator[str]:
    """The ways in which Python and Go print a scalar or a flat list."""
    items = atoms(value)
    if value.kind is SymbolicKind.CONST:
        yield from (str(value.value), repr(value.value))
        return
    plain = list(map(str, items))
    yield from (repr(items), repr(tuple(items)), repr(items).replace("'", '"'), f"[{' '.join(plain)}]")
    yield from (separator.join(plain) for separator in ("", ",", " ", "|", ":"))


def _fnv(data: bytes) -> Iterator[int]:
    for bits, start, prime in _FNV:
        first = second = start
        for byte in data:
            first, second = (first * prime % 2**bits) ^ byte, (second ^ byte) * prime % 2**bits
        yield from (first, second)
