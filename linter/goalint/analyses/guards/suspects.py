"""Tells from text alone which definitions are worth a search for denylists, so that most need no value flow."""

from __future__ import annotations

import re

from goalint.analyses.guards import libraries
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program

_DENYLIST = (
    rb"""["'`/]\.\.["'`/\\]|\\\.\\\.|pardir|%2e|/etc|passwd|/proc|\.ssh|localhost|127\\?\.|169\\?\.254|192\\?\.168"""
    rb"|0\.0\.0\.0|file:/|block(?:ed|list)|deny|denied_|blacklist|forbidden_|banned|dangerous|traversal|suspicious"
)
_GUARD_CALL = rb"(?:valid|safe|check|allow|saniti|clean|guard|verify|resolve|secure|ensure|require|reject|permit)\w*\("
_PLACE = rb"path|url|uri|file|host|dir|name"
_PLAIN_OPENERS = libraries.OPENER_WORDS - libraries.CLIENT_METHODS.keys() - {"replace", "copy", "connect", "stream"}


class Suspects:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._tainted: dict[SourceFile, set[str]] = {}

    def may_have_denylist(self, definition: Definition) -> bool:
        """Whether it has one in its text, uses something of its file that has, or calls what sounds like a guard."""
        text = definition.own_source.lower()
        return self.may_be_guard(definition) or bool(re.search(_GUARD_CALL, text) and re.search(_PLACE, text))

    def may_be_guard(self, definition: Definition) -> bool:
        names = self._names_with_denylist(definition.file)
        near = bool(names) and not names.isdisjoint({definition.owner, definition.name, *definition.words})
        return near or bool(re.search(_GUARD_CALL, f"{definition.name}(".lower().encode()))

    @staticmethod
    def may_open(definition: Definition) -> bool:
        words = definition.words
        if not words.isdisjoint(_PLAIN_OPENERS) or words & {"os", "shutil"}:
            return not words.isdisjoint(libraries.OPENER_WORDS)
        return not words.isdisjoint(libraries.CLIENT_METHODS) and any(
            re.search(libraries.CLIENT, each) for each in words
        )

    def _names_with_denylist(self, file: SourceFile) -> set[str]:
        """The functions, classes and variables of a file whose text may hold one."""
        if file not in self._tainted:
            names = self._tainted[file] = set()
            for each in file.definitions if re.search(_DENYLIST, file.data.lower()) else ():
                if re.search(_DENYLIST, each.own_source.lower()):
                    names.add(each.owner if each.name == "__init__" else each.name)
                    names.update(self._program.names.variables(file) if each.is_module else ())
        return self._tainted[file]
