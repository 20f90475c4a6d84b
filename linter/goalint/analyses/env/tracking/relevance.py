"""The relevance filter: a cheap test by names, which keeps the solver away from code that cannot matter.

    def setting(name): return os.getenv(name)    # `getenv` is relevant from the start, and `setting` becomes so here
    port = setting("PORT")                       # passes the filter, and is solved
    size = len(items)                            # has no relevant name, and is skipped

It errs on the side of passing, since it does not resolve a name.
"""

from __future__ import annotations

from collections.abc import Iterable

from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Expr, Field, Function, Name, Op, Param, Record, Update
from goalint.engine.link.files import Definition
from goalint.engine.solve.terms import Position, Scope

_BOOLEAN_OPERATORS = frozenset({"==", "!=", "<", ">", "<=", ">=", "in", "not in", "is", "is not", "not", "ok"})


class RelevantNames:
    """The names through which code may reach the environment. They only grow."""

    def __init__(self, modelled: Iterable[str]) -> None:
        self.words: dict[str, bool] = {}
        """The names of readers, wrappers, and variables and fields that hold a tainted value.

        A word's value tells whether calling it may return a tainted value, as `Environ` does and `Getenv` does not.
        """
        self.qualified: set[str] = set()
        """Those of `words` that count only after a package's name, as `Expand` does in `os.Expand`."""
        self.propagators = {name.rpartition(".")[2] for name in modelled} | {"__dict__"}
        """The functions and members, such as `copy`, that matter only when their receiver or an argument does."""
        self.parameters: set[Position] = set()
        """Those to which some caller passes a tainted value."""
        self.closures: set[Scope] = set()
        """Those that are wrappers, or return a tainted value."""

    def add(self, word: str, returns_taint: bool) -> None:
        self.words[word] = returns_taint or self.words.get(word, False)
        self.qualified.discard(word)


class RelevanceFilter:
    """Tests the values in one definition. It remembers its answers, so each visit to the definition makes a new one."""

    def __init__(self, relevant: RelevantNames, where: Definition) -> None:
        self._relevant = relevant
        self._where = where
        self._known: dict[int, bool] = {}

    def passes(self, expr: nodes.Node) -> bool:
        """Whether a value may be tainted."""
        if type(expr) is nodes.Const:
            return False
        if type(expr) is Name:
            return expr.id in self._relevant.words
        found = self._known.get(id(expr))
        if found is None:
            # A value that depends on itself finds this.
            self._known[id(expr)] = False
            found = self._known[id(expr)] = self._test(expr)
        return found

    def passes_an_argument(self, call: Call) -> bool:
        return True in [self.passes(value) for value in (*call.args, *(value for _, value in call.keywords))]

    def _test(self, expr: nodes.Node) -> bool:
        relevant = self._relevant
        if type(expr) is Field:
            is_relevant = type(expr.owner) is Name if expr.name in relevant.qualified else expr.name in relevant.words
            return is_relevant or (expr.name in relevant.propagators and self.passes(expr.owner))
        if type(expr) is Param:
            is_tainted = Position(Scope(self._where, expr.scope), expr.position) in relevant.parameters
            return is_tainted or (expr.name == "cls" and "cls" in relevant.words)
        if type(expr) is Call:
            return self._returns_taint(expr.callee) or (self._may_propagate(expr) and self.passes_an_argument(expr))
        if type(expr) is Function:
            return Scope(self._where, expr.at) in relevant.closures
        if type(expr) is Op and expr.op == "late":
            # A closure sees any value that is ever assigned to a variable which it captures.
            return True in [self.passes(each) for each in self._where.flow.assigned.get(str(expr.args[0][0]), ())]
        if type(expr) is Op and expr.op in _BOOLEAN_OPERATORS:
            return False
        # An object with a tainted field is not tainted itself. The field's name is relevant instead.
        if type(expr) is Update and expr.how == "field":
            return self.passes(expr.base)
        if type(expr) is Update and expr.how == "passed":  # A container that the call in `args[0]` may have filled.
            return self.passes(expr.base) or self._returns_taint(expr.args[0][0])
        if type(expr) is Record and expr.kind == "struct" and expr.type.rpartition(".")[2] in relevant.words:
            return True
        if type(expr) is Record and expr.kind == "struct" and expr.keys:
            return False
        for child in nodes.children(expr):  # noqa: SIM110  (a generator would use the C stack at each level)
            if self.passes(child):
                return True
        return False

    def _may_propagate(self, call: Call) -> bool:
        """Whether a call may return what it is given. Any call with one argument may be a conversion."""
        name = call.callee.name if isinstance(call.callee, Field) else getattr(call.callee, "id", "")
        return name in self._relevant.propagators or (len(call.args) == 1 and not call.keywords)

    def _returns_taint(self, callee: Expr) -> bool:
        relevant = self._relevant
        if isinstance(callee, Name):
            return relevant.words.get(callee.id, False)
        if isinstance(callee, Field):
            return relevant.words.get(callee.name, False) or (
                callee.name in relevant.propagators and self.passes(callee.owner)
            )
        return self.passes(callee)
