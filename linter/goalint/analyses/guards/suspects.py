"""Tells from text alone which definitions are worth a search for weak guards, so that most need no value flow.

A definition may have a denylist when it spells text such as `".."`, uses a name of its file that does, calls what
sounds like a guard, or may open a path or a URL. It may fail open when it takes in an error and speaks of access.
This is a relevance filter: only such suspects are analysed further.
"""

from __future__ import annotations

import re

from goalint.analyses.guards import libraries
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program

_DENYLIST = (
    rb"""["'`/]\.\.["'`/\\]|\\\.\\\.|pardir|%2e|/etc|passwd|/proc|\.ssh|localhost|127\\?\.|169\\?\.254|192\\?\.168"""
    rb"|0\.0\.0\.0|file:/|block(?:ed|list)|deny|denied_|blacklist|forbidden_|banned|dangerous|traversal|suspicious"
)
"""Text of a denylist, in lower case, such as `"../"`, `"localhost"` or `blocked_hosts`."""
_GUARD_CALL = rb"(?:valid|safe|check|allow|saniti|clean|guard|verify|resolve|secure|ensure|require|reject|permit)\w*\("
"""A call such as `validate_path(` or `issafe(`."""
_PLACE = rb"path|url|uri|file|host|dir|name"
"""A word such as `filename`, which shows that a path or a URL is at hand."""
_PLAIN_OPENERS = libraries.OPENER_WORDS - libraries.CLIENT_METHODS.keys() - {"replace", "copy", "connect", "stream"}
"""The words that open something whatever they are called on, as `get` and `copy` do not."""
_CAN_FAIL = {Language.GO: rb"\berr|Err\b|\be :?=|, _ :?=", Language.PYTHON: rb"except|suppress"}
"""A function that catches or receives an error has this in its text, as `x, err := f()` and `except OSError:` do."""
_ACCESS_WORDS = (
    rb"auth|perm|access|acl|admin|role|token|sign|passw|cred|csrf|jwt|allow|safe|trust|forbid|den[iy]|block|bann"
    rb"|list|revok|valid|verify|check|ensure|require|within|inside|under|contain|private|internal|local|\bcan|_can|may"
    rb"|40[13]|owner|escape|travers|member|staff|privilege|enforce|restrict|danger|suspend|expired|outside"
    rb"|resolve|realpath|abs|hosts|domains|public"
)
"""A check, or a call of one, has one of these in its text, as `is_allowed(user)` does."""


def may_fail_open(definition: Definition) -> bool:
    text = definition.own_source
    return bool(re.search(_CAN_FAIL[definition.file.language], text) and re.search(_ACCESS_WORDS, text.lower()))


def spells_a_needle(definition: Definition) -> bool:
    """Whether a string starts like an entry of a denylist, as `".."` and `"localhost"` do."""
    needle = rb"""["'`](?:/?\.\.["'`/\\]|%2e|/etc|/proc|localhost|127\.|169\.254)"""
    return bool(re.search(needle, definition.own_source))


class Suspects:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._holders: dict[SourceFile, set[str]] = {}

    def may_have_denylist(self, definition: Definition) -> bool:
        """Whether it has one in its text, uses something of its file that has, or calls what sounds like a guard."""
        text = definition.own_source.lower()
        return self.may_be_guard(definition) or bool(re.search(_GUARD_CALL, text) and re.search(_PLACE, text))

    def may_be_guard(self, definition: Definition) -> bool:
        """Whether it is named like a guard, or has or uses something of its file that may hold a denylist."""
        names = self._names_with_denylist(definition.file)
        near = bool(names) and not names.isdisjoint({definition.owner, definition.name, *definition.words})
        return near or bool(re.search(_GUARD_CALL, f"{definition.name}(".lower().encode()))

    @staticmethod
    def may_open(definition: Definition) -> bool:
        """Whether it has the name of a sink. A name such as `get` counts only beside that of an HTTP client."""
        words = definition.words
        if not words.isdisjoint(_PLAIN_OPENERS) or words & {"os", "shutil"}:
            return not words.isdisjoint(libraries.OPENER_WORDS)
        return not words.isdisjoint(libraries.CLIENT_METHODS) and any(
            re.search(libraries.CLIENT, each) for each in words
        )

    def _names_with_denylist(self, file: SourceFile) -> set[str]:
        """The functions, classes and variables of a file whose text may hold one."""
        if file not in self._holders:
            names = self._holders[file] = set()
            for each in file.definitions if re.search(_DENYLIST, file.data.lower()) else ():
                if re.search(_DENYLIST, each.own_source.lower()):
                    names.add(each.owner if each.name == file.support.initializer else each.name)
                    names.update(self._program.names.variables(file) if each.is_module else ())
        return self._holders[file]
