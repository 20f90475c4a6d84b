"""Which names may lead to the environment. Only code that spells one of them is ever evaluated."""

from __future__ import annotations

import re
from collections.abc import Iterable

from goalint.base.places import Role
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Expr, Field, Function, Name, Op, Param, Record, Update
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.engine.solve.terms import Position, Scope

_VERDICTS = frozenset({"==", "!=", "<", ">", "<=", ">=", "in", "not in", "is", "is not", "not", "ok"})


class Heat:
    """A word is hot when it names a reader, a wrapper, or a place that holds one or a copy of the environment.

    It also *gives* when calling it may return such a thing.
    """

    def __init__(self, program: Program, language: Language, library: Iterable[str]) -> None:
        self._program = program
        self._language = language
        self.roles: tuple[Role, ...] = (Role.PRODUCTION,)
        self.words: dict[str, bool] = {}
        self.methods = {name.rpartition(".")[2] for name in library} | {"__dict__"}
        """The names of the functions and methods that the solver knows."""
        self.parameters: set[Position] = set()
        self.closures: set[Scope] = set()
        self._searches: dict[tuple[str, str | None, tuple[str, ...]], bool] = {}
        self._unsearched: list[tuple[str, str | None, tuple[str, ...]]] = []
        self._remote: dict[tuple[str, str | None, tuple[str, ...]], bool] = {}
        self.current: Definition | None = None
        """The definition that is being looked at."""
        self._kept_in_file: set[tuple[str, SourceFile]] = set()
        self._near: dict[str, dict[str, None]] = {}
        self._queue: dict[Definition, None] = {}

    def add(
        self, word: str, gives: bool, folder: str | None = None, beside: tuple[str, ...] = (), remote: bool = False
    ) -> None:
        """Heats a word, and queues the code that has it: in one folder, or in files that also have one of `beside`.

        A `remote` word leads to the environment only through an object, reflection or a launch.
        Tests are not searched for it.
        """
        self.words[word] = gives or self.words.get(word, False)
        search = word, folder, beside
        self._remote[search] = remote and self._remote.get(search, True)
        if search not in self._searches or (gives and not self._searches[search]):
            self._searches[search] = gives
            self._unsearched.append(search)

    def add_name(
        self,
        name: str,
        home: Definition,
        gives: bool,
        again: bool = False,
        remote: bool = False,
        is_member: bool = True,
    ) -> None:
        """Heats the name of something that `home` defines or assigns."""
        if len(self.roles) > 1 and self.current and not self._is_test_helper(home):
            # What one test makes of a name, such as `assertIn` when it is given the environment, stays with that test.
            self.words[name] = gives or self.words.get(name, False)
            if (name, self.current.file) not in self._kept_in_file or again:
                self._kept_in_file.add((name, self.current.file))
                self.queue(self.current.file.mentioning(name))
            if self._language is Language.GO:
                self.add(name, gives, self.current.file.folder)
            return
        if self._language is Language.PYTHON and (name in self._near or name not in self.words):
            # A test that uses it names its class, its module or one of its packages.
            self._near.setdefault(name, {}).update(
                dict.fromkeys(re.findall(r"\w+", f"{home.file.path[:-3]} {home.owner}"))
            )
        for folder, beside in self._scopes(name, home, is_member):
            if again:
                self._searches.pop((name, folder, beside), None)
            self.add(name, gives, folder, beside, remote)

    def _is_test_helper(self, home: Definition) -> bool:
        name = home.file.path.rpartition("/")[2]
        is_test = name.startswith("test_") or name.endswith(("_test.go", "_test.py"))
        return self._program.role(home.file.path) is not Role.PRODUCTION and not is_test

    def _scopes(self, name: str, home: Definition, is_member: bool) -> list[tuple[str | None, tuple[str, ...]]]:
        """Where code can use a name: a Go package's own only in it, or in a file that spells the package's path."""
        folder = home.file.folder
        if self._language is not Language.GO:
            return [(None, ())]
        if not name[:1].isupper():
            return [(folder, ())]
        if is_member or (qualifier := self._program.names.resolver(self._language).qualifier(home.file)) is None:
            return [(None, ())]
        return [(folder, ()), (None, (qualifier,))]

    def queue(self, definitions: Iterable[Definition]) -> None:
        self._queue.update(dict.fromkeys(definitions))

    def widen(self, roles: tuple[Role, ...]) -> None:
        """Searches again, in files of other roles."""
        self.roles = roles
        self._unsearched = [
            (word, folder, beside or tuple(self._near.get(word, ())))
            for word, folder, beside in self._searches
            if not self._remote.get((word, folder, beside))
        ]

    def next(self) -> Definition | None:
        """The next definition to look at."""
        while not self._queue and self._unsearched:
            searches, self._unsearched = list(dict.fromkeys(self._unsearched)), []
            found = [(search[0], self._paths(*search)) for search in searches]
            self._program.files(path for _, paths in found for path in paths)
            for word, paths in found:
                for file in self._program.files(paths):
                    self.queue(file.mentioning(word))
                    for alias in {each.alias for each in file.imports if each.name == word} - {word}:
                        self.add(alias, self.words[word])
        definition = next(iter(self._queue), None)
        if definition:
            del self._queue[definition]
        return definition

    def _paths(self, word: str, folder: str | None, beside: tuple[str, ...]) -> list[str]:
        paths = self._program.paths_mentioning(word, self._language, self.roles, folder)
        near = {path for other in beside for path in self._program.having(other, paths)}
        return [path for path in paths if path in near] if beside else paths


class Gauge:
    """Tells which values in one definition's flow involve anything hot."""

    def __init__(self, heat: Heat, where: Definition) -> None:
        self._heat = heat
        self._where = where
        self._known: dict[int, bool] = {}

    def warm(self, expr: nodes.Node) -> bool:
        if type(expr) is nodes.Const:
            return False
        if type(expr) is Name:
            return expr.id in self._heat.words
        found = self._known.get(id(expr))
        if found is None:
            self._known[id(expr)] = False
            found = self._known[id(expr)] = self._measure(expr)
        return found

    def _measure(self, expr: nodes.Node) -> bool:
        heat = self._heat
        if type(expr) is Field:
            return expr.name in heat.words or (expr.name in heat.methods and self.warm(expr.owner))
        if type(expr) is Param:
            is_hot = Position(Scope(self._where, expr.scope), expr.position) in heat.parameters
            return is_hot or (expr.name == "cls" and "cls" in heat.words)
        if type(expr) is Call:
            return self._gives(expr.callee) or (self._passes_on(expr) and self.any_argument(expr))
        if type(expr) is Function:
            return Scope(self._where, expr.at) in heat.closures
        if type(expr) is Op and expr.op == "late":
            return True in [self.warm(each) for each in self._where.flow.assigned.get(str(expr.args[0][0]), ())]
        if type(expr) is Op and expr.op in _VERDICTS:
            return False
        # An object that holds a carrier is none itself: the field's name is hot instead.
        if type(expr) is Update and expr.how == "field":
            return self.warm(expr.base)
        if type(expr) is Update and expr.how == "passed":
            return self.warm(expr.base) or self._gives(expr.args[0][0])
        if type(expr) is Record and expr.kind == "struct" and expr.type.rpartition(".")[2] in heat.words:
            return True
        if type(expr) is Record and expr.kind == "struct" and expr.keys:
            return False
        for child in nodes.children(expr):  # noqa: SIM110  (a generator would use the C stack at each level)
            if self.warm(child):
                return True
        return False

    def _passes_on(self, call: Call) -> bool:
        """Whether a call may return what it is given: a library's function that has a model, or a conversion."""
        name = call.callee.name if isinstance(call.callee, Field) else getattr(call.callee, "id", "")
        return name in self._heat.methods or (len(call.args) == 1 and not call.keywords)

    def _gives(self, callee: Expr) -> bool:
        if isinstance(callee, Name):
            return self._heat.words.get(callee.id, False)
        if isinstance(callee, Field):
            return self._heat.words.get(callee.name, False) or (
                callee.name in self._heat.methods and self.warm(callee.owner)
            )
        return self.warm(callee)

    def any_argument(self, call: Call) -> bool:
        return True in [self.warm(value) for value in (*call.args, *(value for _, value in call.keywords))]
