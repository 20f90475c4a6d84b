"""Finds where a side declares a key to be a hand-off: a value that a parent process sets for its child.

    # ipc-protocol                     (a marker, if the policy's `env.ipc.markers` has this text)
    mode = os.getenv("APP_MODE")       (declared, since it is the statement under the marker)

The policy can also list such keys under `env.ipc.keys`. A new declaration is a claim, which is then checked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from goalint.analyses.comparison import Comparison
from goalint.analyses.env.sides import base_uses, head_uses
from goalint.base.places import Role, Side, Site, Step
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

if TYPE_CHECKING:
    from goalint.analyses.env.model import Read, Write

_STATEMENT_LINES = 12
"""How far a marker reaches into a statement whose first line only opens a bracket."""


class MarkerComment(NamedTuple):
    """A marker comment, and the code beside it."""

    site: Site
    lines: range
    words: frozenset[str]
    """The words on those lines, with neighbouring string literals joined."""

    def touches(self, use: Read | Write) -> bool:
        sites = (use.site, *(step.site for step in use.trail))
        return any(site.path == self.site.path and site.line in self.lines for site in sites)


_known: WeakKeyDictionary[Program, dict[tuple[str, ...], list[MarkerComment]]] = WeakKeyDictionary()


def declaration(change: Comparison, key: str, side: Side) -> Step | None:
    """Where that side declares `key` a hand-off: in the policy's `ipc.keys`, or by a marker beside it."""
    policy = (change.base_policy if side is Side.BASE else change.head_policy) or change.policy
    if policy.env and key in policy.env.ipc_keys:
        return Step(policy.site("env", "ipc", "keys", key), f"the policy declares {key} a hand-off", side)
    marks = _all_marks(change.base_program if side is Side.BASE else change.head_program, _markers(change))
    mark = next((mark for mark in marks if key in mark.words), None)
    if marks and mark is None:
        uses = [use for use in _uses(change, side) if use.key == key]
        mark = next((mark for mark in marks if any(map(mark.touches, uses))), None)
    return Step(mark.site, f"this comment declares {key} a hand-off", side) if mark else None


def newly_declared(change: Comparison) -> Iterator[tuple[str, Step]]:
    """The keys that the head declares hand-offs and the base did not. Nothing is solved unless a marker was added."""
    env = change.policy.env
    if env is None:
        return
    keys = set(env.ipc_keys)
    if added := list(_added_marks(change)):
        for use in _uses(change, Side.HEAD):
            is_counted = "{" not in use.key and (not env.prefixes or use.key.startswith(env.prefixes))
            if is_counted and any(use.key in mark.words or mark.touches(use) for mark in added):
                keys.add(use.key)
    for key in sorted(keys):
        if not declaration(change, key, Side.BASE) and (step := declaration(change, key, Side.HEAD)):
            yield key, step


def _markers(change: Comparison) -> tuple[str, ...]:
    return change.policy.env.ipc_markers if change.policy.env else ()


def _uses(change: Comparison, side: Side) -> list[Read | Write]:
    found = base_uses(change) if side is Side.BASE else head_uses(change)
    return [*found.production, *(write for write in found.writes if write.role is Role.PRODUCTION)]


def _added_marks(change: Comparison) -> Iterator[MarkerComment]:
    program, markers = change.head_program, _markers(change)
    for file in change.files if markers else ():
        path = file.new_path
        if not path or not program.language(path) or program.role(path) is not Role.PRODUCTION:
            continue
        for mark in () if program.excluded(path) else _marks(program, path, markers):
            if not file.added_lines.isdisjoint((mark.site.line, *mark.lines)):
                yield mark


def _all_marks(program: Program, markers: tuple[str, ...]) -> list[MarkerComment]:
    known = _known.setdefault(program, {})
    if markers not in known:
        paths = {path for marker in markers for language in Language for path in _candidates(program, marker, language)}
        known[markers] = [mark for path in sorted(paths) for mark in _marks(program, path, markers)]
    return known[markers]


def _candidates(program: Program, marker: str, language: Language) -> list[str]:
    """The files that have every word of `marker`."""
    words = re.findall(r"\w+", marker, re.ASCII) if marker.isascii() else []
    paths = program.paths(language, Role.PRODUCTION)
    for word in words:
        paths = program.having(word, paths)
    return paths


def _marks(program: Program, path: str, markers: tuple[str, ...]) -> Iterator[MarkerComment]:
    text = program.snapshot.text_or_none(path) or ""
    if not any(marker in text for marker in markers):
        return
    from goalint.analyses.claims.uncommented import blanked
    from goalint.analyses.comments import comments_in
    from goalint.analyses.env.text_search.files import without_seams

    comments = comments_in(program, path, text, in_fences=False)
    written, code = text.split("\n"), blanked(text, comments)
    for site, said in comments:
        if any(marker in said for marker in markers):
            lines = _marked_lines(site, written, code)
            words = re.findall(r"\w+", without_seams("\n".join(code[line - 1] for line in lines)))
            yield MarkerComment(site, lines, frozenset(words))


def _marked_lines(comment: Site, written: list[str], code: list[str]) -> range:
    """The comment's own line when that has code, else the statement right under its block of comments."""
    first = comment.line
    while first <= len(code) and not code[first - 1].strip():
        if first > comment.end_line and not written[first - 1].strip():
            return range(0)
        first += 1
    if first > len(code):
        return range(0)
    last, depth = first, _open_brackets(code[first - 1])
    has_key = re.search(r"[A-Z0-9]_|_[A-Z]", code[first - 1])  # Matches within `APP_MODE`.
    while not has_key and depth > 0 and last < min(first + _STATEMENT_LINES, len(code)):
        depth += _open_brackets(code[last])
        last += 1
    return range(first, last + 1)


def _open_brackets(line: str) -> int:
    """How many brackets a line leaves open. A brace after a space opens a Go block, not a value."""
    return len(re.findall(r"[(\[]|(?<=\S)\{|(?<=[=:,] )\{", line)) - len(re.findall(r"[)\]}]", line))
