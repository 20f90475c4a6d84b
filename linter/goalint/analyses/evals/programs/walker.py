"""Walks a program from its start, and notes each way in which it looks at the work and each in which it can fail.

    def check():
        assert run("./app") == 0    # a look at the work, and a way to fail
    check()                         # the walk enters `check` here. Without this line it would note nothing.

The *work* is the code under test, and a `Place` is the context of a statement: the condition and handlers around it.
This module follows calls between the program's own functions. `statements` walks one function, and `calls` one
expression. A function's results are kept, so it is walked once for each set of handlers that it is called under.
"""

from __future__ import annotations

from collections.abc import Set

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.programs.calls import Calls
from goalint.analyses.evals.programs.expressions import Expressions, Returns
from goalint.analyses.evals.programs.notes import Notes, Place
from goalint.analyses.evals.programs.statements import StatementWalker
from goalint.analyses.evals.shell.premises import Tree
from goalint.engine.facts import nodes as n
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.graph import ControlFlowGraph
from goalint.engine.link.files import Definition, SourceFile


def walk(file: SourceFile, tree: Tree, files_missing: bool = False) -> Notes:
    """With `files_missing`, every file that the program looks for is taken to be missing."""
    walker, place = Walker(file, tree, files_missing), Place(file)
    walker.body(file.module.flow.node, place, [])
    for name in file.support.entry_functions:
        for definition in file.named(name):
            walker.enter(definition, place)
    return walker.notes


class Walker:
    def __init__(self, file: SourceFile, tree: Tree, files_missing: bool) -> None:
        self.notes = Notes(file)
        self.values = Expressions(file, tree, self.notes, self.enter, files_missing)
        self.calls = Calls(self)
        self.handlers_at_entry: frozenset[str] = frozenset()
        """The exceptions that are caught around the call of the function that is being walked."""
        self._graphs: dict[int, ControlFlowGraph] = {}
        self._results: dict[tuple[Definition, frozenset[str]], Returns] = {}
        self._never_returns: dict[Definition, bool] = {}
        """For each function that always ends the program, whether it does so by failing."""

    def fail(self, node: n.Node, place: Place, stopped_by: Set[str] = frozenset()) -> None:
        """Notes a deliberate failure. It is ineffective when a handler around it catches one of `stopped_by`."""
        notes, test = self.notes, place.test
        failure = notes.check(self.values.kind(test, place) if test else CheckKind.COMPARE, test or node, place)
        (notes.ineffective if place.caught & stopped_by else notes.failures).append(failure)
        if not isinstance(node, n.Assert) and failure.argv[0] not in ("not", "!"):
            notes.negative_failures.add(failure)
        notes.always_fails |= place.is_certain and not place.caught and not notes.work

    def body(self, function: n.Function, place: Place, returns: Returns) -> None:
        """Walks a function or a closure, and adds what it can give back to `returns`."""
        if id(function) not in self._graphs:
            self._graphs[id(function)] = graph_of(function, place.file.language)
        if StatementWalker(self, place, returns).runs_off_the_end(self._graphs[id(function)]):
            returns.append((None, place))

    def enter(self, definition: Definition, place: Place) -> Returns:
        """Walks a definition that is called at `place`. Any method of a class may be called once the class is."""
        key = definition, place.caught
        if key in self._results:
            return self._results[key]
        outer, failures = self.handlers_at_entry, len(self.notes.failures)
        returns = self._results[key] = []
        self.handlers_at_entry = place.caught
        inner = Place(definition.file, None, place.is_certain, place.caught, place.depth + 1)
        self.body(definition.flow.node, inner, returns)
        if not returns:
            self._never_returns[definition] = len(self.notes.failures) > failures
        self.handlers_at_entry = outer
        for method in definition.file.definitions if definition.is_class else ():
            if method.owner == definition.qualified_name:
                self.enter(method, inner.under())
        return returns

    def call_own(self, call: n.Call, definition: Definition, place: Place) -> bool:
        """Walks a call of one of the program's own definitions. False when that ends the program."""
        self.enter(definition, place)
        if self._never_returns.get(definition) and place.test:
            # `if bad: die()`. The walk of `die` does not see the condition, so that is noted here.
            self.fail(call, place, place.caught)
        return definition not in self._never_returns or bool(definition.node.decorators)
