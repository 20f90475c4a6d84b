"""The relevance filter of a search for calls: which definitions to visit, and which of their expressions to evaluate.

    get = requests.get      # spells `requests`, so this file is parsed; `get` becomes a relevant word
    run(get, url)           # the first parameter of `run` becomes relevant, and `run` joins the worklist

It errs on the side of too much, since the solver decides afterwards. A file that spells no relevant word is not parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Field, Function, Name, Op, Param
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Place, Position, Scope


class Relevance:
    def __init__(self, solver: Solver, member: str) -> None:
        self._solver = solver
        self._member = member
        """The name of the function that is looked for."""
        self.words = {member}
        self.owner_words: set[str] = set()
        """The names of its module or class. Calling one gives an object that has the function."""
        self.modelled = {name.rpartition(".")[2] for name in solver.models}
        """The last names of the library functions that the solver has a model for."""
        self.parameters: set[Position] = set()
        self.places: set[Place] = set()
        """The closures, and the calls that return something relevant."""
        self._searched: set[tuple[str, str | None]] = set()
        self._worklist: dict[Definition, None] = {}

    def pop(self) -> Definition | None:
        """The next definition to visit. One comes again when more in it has become relevant."""
        where = next(iter(self._worklist), None)
        if where:
            del self._worklist[where]
        return where

    def visit(self, definitions: Iterable[Definition]) -> None:
        self._worklist.update(dict.fromkeys(definitions))

    def add_word(self, word: str, home: Definition | None = None, *, again: bool = False) -> None:
        """Makes a name relevant wherever it can be seen. `home` defines or assigns it.

        With `again`, its uses are visited once more, since it may hold something new.
        """
        self.words.add(word)
        folder = home.file.folder if home and self._solver.support.is_private(word) else None
        if (word, folder) in self._searched and not again:
            return
        self._searched.add((word, folder))
        for file in self._files_with(word, folder):
            self.visit(file.mentioning(word))
            for alias in _aliases(file, word):
                self.add_word(alias)

    def add_owner_word(self, word: str) -> None:
        """Makes a module's or a class's name relevant, where it is used as a value or the function is spelled too."""
        if word in self.owner_words:
            return
        self.words.add(word)
        self.owner_words.add(word)
        as_value = re.compile(rb"\b%b\b(?!\.)" % re.escape(word.encode()))  # client = requests
        for file in self._files_with(word, None):
            self.visit(each for each in file.mentioning(word) if as_value.search(each.own_source))
            self.visit(file.mentioning(self._member))
            for alias in _aliases(file, word):
                self.add_owner_word(alias)
            imports = (each for each in file.imports if word in re.findall(r"\w+", each.module))
            if any(self._member == each.name or each.alias == "*" for each in imports):
                # Other files may import the function from this one.
                self.add_word(self._member)

    def add_place(self, place: Place) -> None:
        if place not in self.places:
            self.places.add(place)
            self.visit([place.definition])

    def _files_with(self, word: str, folder: str | None) -> list[SourceFile]:
        solver = self._solver
        return solver.program.files(solver.program.paths_mentioning(word, solver.language, solver.stores.roles, folder))


def _aliases(file: SourceFile, word: str) -> list[str]:
    """The other names under which a file imports something that is called `word`."""
    named = (each for each in file.imports if word in re.findall(r"\w+", each.name or each.module)[-1:])
    return [each.alias for each in named if each.alias not in ("", "*", "_", word)]


class Filter:
    """Tells which expressions of one definition's flow may be, or may hold, something relevant."""

    def __init__(self, relevance: Relevance, where: Definition) -> None:
        self._relevance, self._where = relevance, where
        self._known: dict[int, bool] = {}

    def passes(self, expr: nodes.Node) -> bool:
        if id(expr) not in self._known:
            self._known[id(expr)] = False  # A closure's `late` variable may lead back to this expression.
            self._known[id(expr)] = self._decide(expr)
        return self._known[id(expr)]

    def _decide(self, expr: nodes.Node) -> bool:
        relevance, where = self._relevance, self._where
        parts: Iterable[nodes.Node]
        match expr:
            case Name(word):
                return word in relevance.words
            case Const(text):
                return text in relevance.owner_words
            case Field(_, word) if word in relevance.words:
                return True
            case Param():
                is_owner = not relevance.owner_words.isdisjoint(re.findall(r"\w+", expr.type))
                return is_owner or Position(Scope(where, expr.scope), expr.position) in relevance.parameters
            case Function():
                return Place(where, expr.at) in relevance.places
            case Call(callee, args, keywords):
                called = callee.name if isinstance(callee, Field) else getattr(callee, "id", "")
                if called in relevance.owner_words or Place(where, expr.at) in relevance.places:
                    return True
                # Only a conversion, or a modelled function such as `partial` or `table.get`, passes a value on.
                if called not in relevance.modelled and (len(args) != 1 or keywords):
                    return False
                receivers = [callee.owner] if isinstance(callee, Field) and called in relevance.modelled else []
                parts = [*receivers, *args, *(value for _, value in keywords)]
            case Op("late", (Const(str(variable)),)):
                parts = where.flow.assigned.get(variable, ())
            case nodes.Record(type=declared) if declared.rpartition(".")[2] in relevance.owner_words:
                return True
            case _:
                parts = nodes.children(expr)
        return True in [self.passes(part) for part in parts]
