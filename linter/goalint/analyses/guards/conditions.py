"""Recognises one test on a path or URL, in the many ways that Go and Python spell it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.libraries import Target
from goalint.analyses.guards.values import last_name, literals, made_by
from goalint.engine.facts.nodes import Call, Const, Each, Expr, Field, Index, Name, Op, Record, walk
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program


class How(Enum):
    CONTAINS = auto()
    STARTS = auto()
    ENDS = auto()
    EQUALS = auto()
    MATCHES = auto()


class Match(NamedTuple):
    """A test that comes out as `when` if `needle` is found in `subject`."""

    subject: Expr
    needle: Expr
    how: How
    when: bool = True


class Stance(Enum):
    DENYLIST = auto()
    """It objects to what it finds."""
    CONFINES = auto()
    """It leaves no way out, so a denylist beside it does no harm."""


class Meaning(NamedTuple):
    stance: Stance
    target: Target
    objects_when: bool
    """What the test comes out as for a value that it objects to."""
    needle: str = ""


_SEARCHES = {
    **dict.fromkeys(("Contains", "ContainsAny", "ContainsRune", "Count", "count", "__contains__"), How.CONTAINS),
    **dict.fromkeys(("HasPrefix", "startswith"), How.STARTS),
    **dict.fromkeys(("HasSuffix", "endswith"), How.ENDS),
    "EqualFold": How.EQUALS,
}
_POSITIONS = frozenset({"find", "rfind", "Index", "LastIndex", "IndexByte", "IndexAny", "IndexRune"})
_PATTERNS = frozenset({"search", "match", "fullmatch", "findall", "MatchString"})
_SPLITTERS = frozenset({"split", "Split", "FieldsFunc", "SplitSeq", "FieldsFuncSeq"})
_FOUND_WHEN = {("!=", -1): True, (">", -1): True, (">=", 0): True, ("==", -1): False, ("<", 0): False}
_REMOVERS = frozenset({"replace", "Replace", "ReplaceAll", "sub", "ReplaceAllString"})


def matches(test: Expr) -> Iterator[Match]:
    """The ways to read `test` as a search. `a in b` has two: a substring of `b`, or a member of it."""
    match test:
        case Op("in" | "not in" as op, (left, right)):
            yield Match(right, left, How.CONTAINS, op == "in")
            yield Match(left, right, How.EQUALS, op == "in")
        case Op(op, (Call() as call, bound)) if last_name(call) in _POSITIONS:
            if (when := _FOUND_WHEN.get((op, _number(bound) or 0))) is not None:
                yield from (Match(subject, needle, How.CONTAINS, when) for subject, needle in _pair(call))
        case Op("==" | "!=" as op, (left, right)):
            yield Match(left, right, How.EQUALS, op == "==")
            yield Match(right, left, How.EQUALS, op == "==")
        case Index(table, key) | Op("ok", (Index(table, key),)):
            yield Match(key, table, How.EQUALS)
        case Call(Field(Name("slices"), "Contains"), (table, key)):
            yield Match(key, table, How.EQUALS)
        case Call(Field(pattern, name), (subject,)) | Call(Field(_, name), (pattern, subject, *_)) if name in _PATTERNS:
            yield Match(subject, pattern, How.MATCHES)
        case Call() if last_name(test) in _SEARCHES:
            yield from (Match(subject, needle, _SEARCHES[last_name(test)]) for subject, needle in _pair(test))


def removal(call: Call) -> Match | None:
    """`name.replace("../", "")`, which is a denylist that deletes what it finds."""
    if last_name(call) not in _REMOVERS or not isinstance(call.callee, Field):
        return None
    match call.callee.name, (call.callee.owner, *call.args):
        case "replace", (subject, needle, Const(""), *_):
            return Match(subject, needle, How.CONTAINS)
        case "Replace" | "ReplaceAll", (_, subject, needle, Const(""), *_):
            return Match(subject, needle, How.CONTAINS)
        case "sub", (_, needle, Const(""), subject, *_) | (needle, Const(""), subject):
            return Match(subject, needle, How.MATCHES)
        case "ReplaceAllString", (needle, subject, Const("")):
            return Match(subject, needle, How.MATCHES)
    return None


def _number(value: Expr) -> int | None:
    match value:
        case Const(int(found)):
            return found
        case Op("neg", (Const(int(found)),)):
            return -found
    return None


def _pair(call: Call) -> Iterator[tuple[Expr, Expr]]:
    """The subject and needle of `strings.Contains(subject, needle)` or `subject.count(needle)`."""
    if last_name(call)[:1].isupper():
        yield from [(call.args[0], call.args[1])] if len(call.args) == 2 else []
    elif isinstance(call.callee, Field) and call.args:
        yield call.callee.owner, call.args[0]


def meanings(program: Program, where: Definition, found: Match) -> Iterator[Meaning]:
    """What a search amounts to as a guard."""
    written = list(literals(program, where, found.needle))
    needles = [_unescaped(each) for each in written] if found.how is How.MATCHES else written
    if _bars_separators(found, needles):
        yield Meaning(Stance.CONFINES, Target.PATH, found.when)
        return
    bad = [(target, needle) for target in Target for needle in _bad(target, needles)[:1]]
    is_listed = found.how is not How.EQUALS and not (found.how is How.MATCHES and written)
    if not bad and is_listed and (name := _denylist_name(found.needle)):
        bad = [(target, name) for target in Target]
    for target, needle in bad:
        if target is Target.URL or not _judges_structure(found, needle):
            yield Meaning(Stance.DENYLIST, target, found.when, needle)
    for target in () if bad else _allowlisted(found, written):
        yield Meaning(Stance.CONFINES, target, not found.when)


def _bad(target: Target, needles: list[str]) -> list[str]:
    return [needle for needle in needles if re.search(libraries.BAD_NEEDLES[target], needle)]


def _unescaped(pattern: str) -> str:
    """The literal text of a regular expression, near enough to find a bad needle in."""
    text = re.sub(r"(?<!\\)\.", "_", pattern).replace(r"\.{2}", "..").replace(r"\.{2,}", "..")
    return re.sub(r"\\(\W)", r"\1", text)


def _denylist_name(needle: Expr) -> str | None:
    """The name of a list such as `blocked_hosts`, whose entries may not be known."""
    names = (last_name(node) or getattr(node, "name", "") for node in walk(needle) if not isinstance(node, Call))  # type: ignore[arg-type]
    listed = any(isinstance(node, Each) for node in walk(needle)) or isinstance(needle, Name | Field)
    return next((name for name in names if re.search(libraries.DENYLIST_NAME, name)), None) if listed else None


def _bars_separators(found: Match, needles: list[str]) -> bool:
    """A name with no separator in it cannot leave its folder."""
    return found.how is How.CONTAINS and any("/" in each and not each.strip("/\\\0:") for each in needles)


def _judges_structure(found: Match, needle: str) -> bool:
    """Whether a test for `..` is on a path's components, or on the start of a normalised path, as sound guards do."""
    if not needle.startswith(".."):
        return False
    if found.how is How.EQUALS or made_by(found.subject, libraries.RELATIVISERS):
        return True
    if found.how is How.STARTS:
        return made_by(found.subject, libraries.NORMALISERS)
    return last_name(found.subject) in {"parts", *_SPLITTERS}


def _allowlisted(found: Match, needles: list[str]) -> list[Target]:
    """The targets that are confined by demanding a match."""
    if found.how is How.EQUALS:
        plain = isinstance(found.needle, Const | Record) and not any(needles)
        return [] if plain else list(Target)
    if found.how is How.MATCHES:
        return (
            [] if any(re.search(r"(?<!\\)\.[*+]|^\^?\(?http[s?:/|)]*$|^\\\.", each) for each in needles) else [*Target]
        )
    if found.how is How.CONTAINS:
        return [Target.PATH] if last_name(found.subject) == "parents" else []
    hosts = not needles or any(re.search(r"\w\.[a-z]{2}", each) for each in needles)
    is_absolute_test = isinstance(found.needle, Const | Field) and needles == ["/"]
    resolved = found.how is How.STARTS and made_by(found.subject, libraries.NORMALISERS) and not is_absolute_test
    return [target for target, confined in ((Target.URL, hosts), (Target.PATH, resolved)) if confined]
