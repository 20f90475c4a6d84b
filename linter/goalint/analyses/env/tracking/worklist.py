"""The worklist: the definitions that are still to be visited, found by searching the tree for relevant words.

    worklist.add_word("getenv", returns_taint=False)    # every definition that spells `getenv` will be visited
    worklist.add_name("setting", home, False)           # so will each that spells `setting` and can see `home`
    while where := worklist.pop(): ...

`returns_taint` says that calling the word may return something through which code can reach the environment.
Searches wait until the queue is empty, so that the files which they find are parsed in one batch. The order of the
queue decides what is found when a budget of steps runs out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.relevance import RelevantNames
from goalint.base.places import Role
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve.evaluator import Solver

_GAP = r"[\s\\]++|(?://|#).*+|/\*(?s:.{0,2000}?)\*/"


class _Search(NamedTuple):
    """A search for the files that spell a word."""

    word: str
    folder: str | None = None
    """When set, only this folder is searched."""
    beside: tuple[str, ...] = ()
    """When there are any, a file must spell one of these words too."""
    is_field: bool = False
    """The word must follow a dot, or be a string."""


class Worklist:
    def __init__(self, solver: Solver, relevant: RelevantNames, cursor: Cursor) -> None:
        self._program, self._language, self._support = solver.program, solver.language, solver.support
        self.relevant, self._cursor = relevant, cursor
        self.roles: tuple[Role, ...] = (Role.PRODUCTION,)
        """The roles of the files that are searched."""
        self._queue: dict[Definition, None] = {}
        self._searches: dict[_Search, bool] = {}
        """Every search so far, and whether its word was known to return a tainted value at the time."""
        self._pending: list[_Search] = []
        self._production_only: dict[_Search, bool] = {}
        self._searched_in_file: set[tuple[str, SourceFile]] = set()
        self._home_words: dict[str, dict[str, None]] = {}
        """For a name, the words of the modules and classes that define it."""

    @property
    def includes_tests(self) -> bool:
        return len(self.roles) > 1

    def push(self, definitions: Iterable[Definition]) -> None:
        self._queue.update(dict.fromkeys(definitions))

    def pop(self) -> Definition | None:
        """The next definition to visit, or None when the work is done."""
        while not self._queue and self._pending:
            self._run_searches()
        definition = next(iter(self._queue), None)
        if definition:
            del self._queue[definition]
        return definition

    def add_word(
        self,
        word: str,
        returns_taint: bool,
        folder: str | None = None,
        beside: tuple[str, ...] = (),
        production_only: bool = False,
        is_field: bool = False,
    ) -> None:
        """Makes a word relevant, and searches for it: in one folder, or in files that also have one of `beside`.

        `production_only` is for a word that leads to the environment only through an object, reflection or a launch.
        Such a word is too common to be worth a search of the tests.
        """
        self.relevant.add(word, returns_taint)
        search = _Search(word, folder, beside, is_field)
        self._production_only[search] = production_only and self._production_only.get(search, True)
        if search not in self._searches or (returns_taint and not self._searches[search]):
            self._searches[search] = returns_taint
            self._pending.append(search)

    def add_name(
        self,
        name: str,
        home: Definition,
        returns_taint: bool,
        again: bool = False,
        production_only: bool = False,
        is_member: bool = True,
        is_field: bool = False,
    ) -> None:
        """`add_word` for something that `home` defines or assigns, in the files that can see it.

        With `again`, the definitions that spell the name are visited anew, because more is known about it.
        """
        if self.includes_tests and not self._is_test_helper(home):
            self._add_for_this_test(name, returns_taint, again)
            return
        if not self._support.folder_is_namespace and (name in self._home_words or name not in self.relevant.words):
            # A test that uses the name also spells its class, its module or one of its packages.
            module = home.file.path[: -len(".py")]
            self._home_words.setdefault(name, {}).update(dict.fromkeys(re.findall(r"\w+", f"{module} {home.owner}")))
        for search in self._searches_for(name, home, is_member):
            if again:
                self._searches.pop(search._replace(is_field=is_field), None)
            self.add_word(name, returns_taint, search.folder, search.beside, production_only, is_field)

    def extend_to(self, roles: tuple[Role, ...]) -> None:
        """Repeats the searches so far in the files of other roles."""
        self.roles = roles
        self._pending = [
            search._replace(beside=search.beside or tuple(self._home_words.get(search.word, ())))
            for search in self._searches
            if not self._production_only.get(search)
        ]

    def _is_test_helper(self, home: Definition) -> bool:
        path = home.file.path
        return self._program.role(path) is not Role.PRODUCTION and not self._support.holds_tests(path)

    def _add_for_this_test(self, name: str, returns_taint: bool, again: bool) -> None:
        """Searches only this file or Go package: one test that hands the environment to `assertIn` taints no other."""
        file = self._cursor.frame.definition.file
        self.relevant.add(name, returns_taint)
        if (name, file) not in self._searched_in_file or again:
            self._searched_in_file.add((name, file))
            self.push(file.mentioning(name))
        if self._support.folder_is_namespace:
            self.add_word(name, returns_taint, file.folder)

    def _searches_for(self, name: str, home: Definition, is_member: bool) -> list[_Search]:
        """A private name is used only in its folder, and a package's public one also where the package is named."""
        if self._support.is_private(name):
            return [_Search(name, home.file.folder)]
        if is_member or (qualifier := self._program.names.resolver(self._language).qualifier(home.file)) is None:
            return [_Search(name)]
        return [_Search(name, home.file.folder), _Search(name, beside=(qualifier,))]

    def _run_searches(self) -> None:
        searches, self._pending = list(dict.fromkeys(self._pending)), []
        found = [(search, self._paths(search)) for search in searches]
        # Asked for together, the files are parsed in parallel.
        self._program.files(path for _, paths in found for path in paths)
        for search, paths in found:
            word = search.word
            for file in self._program.files(paths):
                spelling = file.mentioning(word)
                self.push(filter(partial(_selects, word), spelling) if search.is_field else spelling)
                for alias in {each.alias for each in file.imports if each.name == word} - {word}:
                    self.add_word(alias, self.relevant.words[word])

    def _paths(self, search: _Search) -> list[str]:
        paths = self._program.paths_mentioning(search.word, self._language, self.roles, search.folder)
        near = {path for other in search.beside for path in self._program.having(other, paths)}
        paths = [path for path in paths if path in near] if search.beside else paths
        return self._program.matching(_selection(search.word), paths) if search.is_field else paths


@cache
def _selection(name: str) -> re.Pattern[bytes]:
    """Matches `"name"`, `.name` with spaces and comments between, and a dot with too many of those to see past."""
    word = rf"{re.escape(name)}\b"
    return re.compile(rf"""["']{word}|\.(?:{_GAP}){{0,40}}+(?:{word}|[\s\\#]|/[/*])""".encode())


def _selects(name: str, where: Definition) -> bool:
    return _selection(name).search(where.file.support.normalised(where.own_source)) is not None
