"""Finds the unexplained uses of a key: the places where it is handed to code that goalint knows nothing about.

    log.info("APP_PORT")           # explained: it is only shown
    DEFAULTS["APP_PORT"]           # explained: the table is a literal of this tree
    vendor.fetch("APP_PORT")       # unexplained: that may read the environment

A call of one of the tree's own functions is followed a few levels down. An unexplained use keeps a key from being
proved gone, though no read of it is known.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.key_strings import KeyStrings
from goalint.base.places import Step
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Expr, Field, Index, operands
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.containers import contents
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import Bound, Items, Outside, Table, Term, Text, alternatives, unwrapped
from goalint.engine.solve.types import code_of

# Matches the names of functions that show a string, compare it, or set or drop a variable: `Fprintf`, `KeyError`.
_HARMLESS = re.compile(
    r"(?i)(?:[fs]?print|log|warn|error|fatal|panic|info|debug|trace|critical|exception|echo|write|usage|deprecat|exit"
    r"|unset|setenv|putenv|clearenv|del|remove|discard|append|add$|contains|equal|hasprefix|hassuffix|isinstance).*"
    r"|.*(?:error|exception|warning)|.*(?:msg|message)f?|pop|setdefault|repr|_"
)
# Matches `logger` in `self.logger.bind`.
_LOGGERS = re.compile(r"(?i)\b(?:s?log|logger|logging|logrus|zap|zerolog|errors|warnings)\b")
_MAX_CALL_DEPTH = 3


class UnexplainedUses:
    def __init__(self, strings: KeyStrings) -> None:
        self._strings, self._program, self._solvers = strings, strings.program, strings.solvers

    def of(self, key: str) -> Iterator[Step]:
        for where in self._strings.definitions_near(key):
            for node, value in self._strings.strings_in(where).get(key, ()):
                if not isinstance(node, Call | Index):
                    continue
                if use := self._unexplained_use(where, node, value, key, _MAX_CALL_DEPTH):
                    yield Step(where.file.site(value), f"the key is {use}, which goalint cannot see into")

    def _unexplained_use(self, where: Definition, node: Call | Index, value: Expr, key: str, depth: int) -> str:
        """What happens to `value`, in words. Empty when the use is explained."""
        solver = self._solvers[where.file.language]
        target = node.owner if isinstance(node, Index) else node.callee
        spelled = " ".join(where.file.source(target).split())[-60:]
        if isinstance(node, Index):
            return "" if _is_plain_container(solver.value(where, target)) else f"looked up in {spelled}"
        name = target.name if isinstance(target, Field) else getattr(target, "id", "")
        if own := callees(self._program, where, node):
            inner = (
                self._use_inside(where, node, callee, key, depth - 1) for callee in own if depth and not callee.is_class
            )
            return next(filter(None, inner), "")
        if _HARMLESS.fullmatch(name) or _LOGGERS.search(spelled) or _is_modelled(solver, solver.value(where, target)):
            return ""
        is_help = any(each is value and word in ("help", "description", "metavar") for word, each in node.keywords)
        return "" if is_help else f"passed to {spelled}"

    def _use_inside(self, where: Definition, call: Call, callee: Definition, key: str, depth: int) -> str:
        """The first unexplained use in `callee` of a parameter for which `call` passes the key."""
        solver = self._solvers[where.file.language]
        given, function = solver.arguments(where, call), solver.value(where, call.callee)
        binding = Binding(solver, code_of(callee), given.after(function) if isinstance(function, Bound) else given)
        passed = {
            head: Text(key) for head in binding if Text(key) in choices(solver, solver.force(binding[head]), blank)
        }
        for event in callee.flow.events:
            if isinstance(event.node, Call | Index):
                for value in operands(event.node):
                    is_key = isinstance(value, nodes.Param) and key in self._strings.fold(callee, value, passed)
                    if is_key and (use := self._unexplained_use(callee, event.node, value, key, depth)):
                        return use
        return ""


def _is_plain_container(term: Term) -> bool:
    return all(type(each) in (Table, Items) and contents(each) is each for each in map(unwrapped, alternatives(term)))


def _is_modelled(solver: Solver, callee: Term) -> bool:
    function = callee.args[0] if isinstance(callee, Bound) else callee
    return isinstance(function, Outside) and solver.has_model(function.head)
