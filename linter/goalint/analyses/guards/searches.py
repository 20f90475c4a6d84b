"""Recognises a test that searches a value for some text, in the many ways that Go and Python spell it.

    ".." in name        name.find("..") != -1        strings.Contains(name, "..")

Each of these is the same `Search`: its subject is `name`, its needle is `".."`, and it is true when that is found.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.guards.expressions import last_name
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Index, Name, Op


class Matching(Enum):
    """Where in the subject the needle must be. With `MATCHES`, the needle is a regular expression."""

    CONTAINS = auto()
    STARTS = auto()
    ENDS = auto()
    EQUALS = auto()
    MATCHES = auto()


class Search(NamedTuple):
    """A test that comes out as `when` if `needle` is found in `subject`."""

    subject: Expr
    needle: Expr
    how: Matching
    when: bool = True


_TEXT_CALLS = {
    **dict.fromkeys(("Contains", "ContainsAny", "ContainsRune", "Count", "count", "__contains__"), Matching.CONTAINS),
    **dict.fromkeys(("HasPrefix", "startswith"), Matching.STARTS),
    **dict.fromkeys(("HasSuffix", "endswith"), Matching.ENDS),
    "EqualFold": Matching.EQUALS,
}
_POSITION_CALLS = frozenset({"find", "rfind", "Index", "LastIndex", "IndexByte", "IndexAny", "IndexRune"})
_REGEX_CALLS = frozenset({"search", "match", "fullmatch", "findall", "MatchString"})
_FOUND_WHEN = {("!=", -1): True, (">", -1): True, (">=", 0): True, ("==", -1): False, ("<", 0): False}
"""What a comparison of a position, such as `find(...) != -1`, comes out as when the needle is found."""
_REMOVERS = frozenset({"replace", "Replace", "ReplaceAll", "sub", "ReplaceAllString"})


def searches_in(test: Expr) -> Iterator[Search]:
    """The ways to read `test` as a search. `a in b` has two: a substring of `b`, or a member of it."""
    match test:
        case Op("in" | "not in" as op, (left, right)):
            yield Search(right, left, Matching.CONTAINS, op == "in")
            yield Search(left, right, Matching.EQUALS, op == "in")
        case Op(op, (Call() as call, bound)) if last_name(call) in _POSITION_CALLS:
            if (when := _FOUND_WHEN.get((op, _number(bound) or 0))) is not None:
                yield from (Search(*pair, Matching.CONTAINS, when) for pair in _subject_and_needle(call))
        case Op("==" | "!=", (_, Const(None | bool() | 0 | ""))):
            pass  # `err != nil` looks for no text, and is too common to ask the solver about.
        case Op("==" | "!=" as op, (left, right)):
            yield Search(left, right, Matching.EQUALS, op == "==")
            yield Search(right, left, Matching.EQUALS, op == "==")
        case Index(table, key) | Op("ok", (Index(table, key),)):
            yield Search(key, table, Matching.EQUALS)
        case Call(Field(Name("slices"), "Contains"), (table, key)):
            yield Search(key, table, Matching.EQUALS)
        case Call(Field(regex, name), (subject,)) | Call(Field(_, name), (regex, subject, *_)) if name in _REGEX_CALLS:
            yield Search(subject, regex, Matching.MATCHES)
        case Call() if last_name(test) in _TEXT_CALLS:
            yield from (Search(*pair, _TEXT_CALLS[last_name(test)]) for pair in _subject_and_needle(test))


def removal(call: Call) -> Search | None:
    """`name.replace("../", "")`, which is a denylist that deletes what it finds."""
    if last_name(call) not in _REMOVERS or not isinstance(call.callee, Field):
        return None
    match call.callee.name, (call.callee.owner, *call.args):
        case "replace", (subject, needle, Const(""), *_):
            return Search(subject, needle, Matching.CONTAINS)
        case "Replace" | "ReplaceAll", (_, subject, needle, Const(""), *_):
            return Search(subject, needle, Matching.CONTAINS)
        case "sub", (_, needle, Const(""), subject, *_) | (needle, Const(""), subject):
            return Search(subject, needle, Matching.MATCHES)
        case "ReplaceAllString", (needle, subject, Const("")):
            return Search(subject, needle, Matching.MATCHES)
    return None


def _number(value: Expr) -> int | None:
    match value:
        case Const(int(found)):
            return found
        case Op("neg", (Const(int(found)),)):
            return -found
    return None


def _subject_and_needle(call: Call) -> Iterator[tuple[Expr, Expr]]:
    """The subject and needle of `strings.Contains(subject, needle)` or `subject.count(needle)`."""
    if last_name(call)[:1].isupper():
        yield from [(call.args[0], call.args[1])] if len(call.args) == 2 else []
    elif isinstance(call.callee, Field) and call.args:
        yield call.callee.owner, call.args[0]
