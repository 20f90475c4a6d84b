"""Tells what a search amounts to as a guard, from the solver's strings for its *needle*: the text that it looks for.

    any(bad in name for bad in ("..", "~"))   # a denylist on a path, because `..` is a known bad needle
    "/" in name                               # confines a path: a name with no separator stays in its folder
    host in {"api.example.org"}               # confines a path or a URL, when a match is demanded

A test *confines* a value when it leaves it no way out. A needle that the solver cannot find is judged by its name, as
in `blocked_hosts`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.expressions import contains_call_to, last_name
from goalint.analyses.guards.libraries import Protection, Target
from goalint.analyses.guards.searches import Matching, Search
from goalint.engine.facts.nodes import Call, Const, Each, Expr, Field, Name, Record, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.solve.library import Model, constant, same
from goalint.engine.solve.questions import PossibleValues, template
from goalint.engine.solve.terms import HOLE_MARK, UNKNOWN, Scalar

_MODELS: dict[str, Model] = {
    **dict.fromkeys(libraries.REGEX_COMPILERS, same()),
    **dict.fromkeys(libraries.ROOT_MAKERS, constant(UNKNOWN)),
    "convert": same(1),  # `[]byte("..")` is one needle, not a list of letters.
}
_SLASH_RUNE = Scalar(ord("/"))

_FIXED_HOST = rf"\w+://[\w.:-]+(/|$|(?<![.-]){HOLE_MARK})"
"""A URL that spells its whole host: `https://api.example.org/` and then a hole, but not `https://api.` and a hole."""
_HOST = rf"\w\.[a-z]{{2}}|^{HOLE_MARK}/|://{HOLE_MARK}|^\.{HOLE_MARK}$"
"""A needle that has a host name, as `https://example.org/` does, or a hole in its place, as `base + "/"` does."""
_LOOSE_PATTERN = r"(?<!\\)\.[*+]|^\^?\(?http[s?:/|)]*$|^\\\."
r"""A regular expression that lets nearly anything through, such as `/srv/.*`, `^https?://` or `\.txt$`."""


class Meaning(NamedTuple):
    protection: Protection
    target: Target
    objects_when: bool
    """What the test comes out as for a value that the guard would refuse."""
    needle: str = ""


class Meanings:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._solvers: dict[Language, PossibleValues] = {}

    def of(self, where: Definition, search: Search) -> Iterator[Meaning]:
        written = self._needles(where, search.needle)
        needles = [_unescaped(each) for each in written] if search.how is Matching.MATCHES else written
        if _bars_separators(search, needles):
            yield Meaning(Protection.CONFINES, Target.PATH, search.when)
            return
        bad = [(target, needle) for target in Target for needle in _bad(target, needles)[:1]]
        is_known_pattern = search.how is Matching.MATCHES and any(HOLE_MARK not in each for each in written)
        goes_by_name = not bad and search.how is not Matching.EQUALS and not is_known_pattern
        if goes_by_name and (name := _denylist_name(search.needle)):
            bad = [(target, name) for target in Target]
        for target, needle in bad:
            if target is Target.URL or not _judges_structure(search, needle):
                yield Meaning(Protection.DENYLIST, target, search.when, needle)
        for target in () if bad else _allowlisted(search, written):
            yield Meaning(Protection.CONFINES, target, not search.when)

    def has_fixed_host(self, where: Definition, url: Expr) -> bool:
        """Whether the program chooses a URL's host, so that an outsider chooses only what follows it."""
        options = self._solver(where).strings(where, url)
        return bool(options) and all(re.match(_FIXED_HOST, each) for each in options)

    def _needles(self, where: Definition, needle: Expr) -> list[str]:
        """The strings that are searched for, which may have holes. Those with no known letter are left out."""
        texts = ("/" if each == _SLASH_RUNE else template(each) for each in self._solver(where).members(where, needle))
        return [text for text in texts if text not in ("", HOLE_MARK)]

    def _solver(self, where: Definition) -> PossibleValues:
        language = where.file.language
        if language not in self._solvers:
            self._solvers[language] = PossibleValues(self._program, language, _MODELS, libraries.CONSTANTS)
        return self._solvers[language]


def _bad(target: Target, needles: list[str]) -> list[str]:
    """The known parts of `needles` that a denylist on `target` would look for."""
    parts = (part for needle in needles for part in needle.split(HOLE_MARK))
    return [part for part in parts if re.search(libraries.BAD_NEEDLES[target], part)]


def _unescaped(pattern: str) -> str:
    r"""The literal text of a regular expression, near enough to find a bad needle in: `\.{2}/.` gives `../_`."""
    text = re.sub(r"(?<!\\)\.", "_", pattern).replace(r"\.{2}", "..").replace(r"\.{2,}", "..")
    return re.sub(r"\\(\W)", r"\1", text)


def _denylist_name(needle: Expr) -> str | None:
    """The name of a list such as `blocked_hosts`, whose entries may not be known."""
    names = (last_name(node) or getattr(node, "name", "") for node in walk(needle) if not isinstance(node, Call))  # type: ignore[arg-type]
    listed = any(isinstance(node, Each) for node in walk(needle)) or isinstance(needle, Name | Field)
    return next((name for name in names if re.search(libraries.DENYLIST_NAME, name)), None) if listed else None


def _bars_separators(search: Search, needles: list[str]) -> bool:
    """Whether the search is for a bare separator. A name with none in it cannot leave its folder."""
    return search.how is Matching.CONTAINS and any("/" in each and not each.strip("/\\\0:") for each in needles)


def _judges_structure(search: Search, needle: str) -> bool:
    """Whether a test for `..` is on a path's components, or on the start of a normalised path, as sound guards do."""
    if not needle.startswith(".."):
        return False
    if search.how is Matching.EQUALS or contains_call_to(search.subject, libraries.RELATIVISERS):
        return True
    if search.how is Matching.STARTS:
        return contains_call_to(search.subject, libraries.NORMALISERS)
    return last_name(search.subject) in libraries.SPLITTERS


def _allowlisted(search: Search, needles: list[str]) -> list[Target]:
    """The targets that are confined by demanding a match."""
    if search.how is Matching.EQUALS:
        # A comparison with `""`, `None` or a number allows no list of values.
        is_trivial = isinstance(search.needle, Const | Record) and not any(needles)
        return [] if is_trivial else list(Target)
    if search.how is Matching.MATCHES:
        return [] if any(re.search(_LOOSE_PATTERN, each) for each in needles) else list(Target)
    if search.how is Matching.CONTAINS:
        return [Target.PATH] if last_name(search.subject) == "parents" else []
    names_host = not needles or any(re.search(_HOST, each) for each in needles)
    only_absolute = isinstance(search.needle, Const | Field) and needles == ["/"]
    names_root = (
        search.how is Matching.STARTS and contains_call_to(search.subject, libraries.NORMALISERS) and not only_absolute
    )
    return [target for target, confined in ((Target.URL, names_host), (Target.PATH, names_root)) if confined]
