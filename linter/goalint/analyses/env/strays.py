"""The second net: from a key, it finds where a string that folds to it is handed to code that is not known."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from goalint.analyses.env.model import Write
from goalint.base import limits
from goalint.base.places import Role, Step
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Field, Index, Name, Return
from goalint.engine.facts.outline import Language
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.containers import contents
from goalint.engine.solve.evaluator import Bindings, Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import GAP, Bound, Items, Outside, Table, Term, Text, alternatives, unwrapped
from goalint.engine.solve.types import code_of

_HARMLESS = re.compile(
    r"(?i)(?:[fs]?print|log|warn|error|fatal|panic|info|debug|trace|critical|exception|echo|write|usage|deprecat|exit"
    r"|unset|setenv|putenv|clearenv|del|remove|discard|append|add$|contains|equal|hasprefix|hassuffix|isinstance).*"
    r"|.*(?:error|exception|warning)|.*(?:msg|message)f?|pop|setdefault|repr|_"
)
"""The names of functions that show a string, compare it, or set or drop a variable."""
_LOGGERS = re.compile(r"(?i)\b(?:s?log|logger|logging|logrus|zap|zerolog|errors|warnings)\b")
_SETS_IN_A_STRING = r"""["'`][\w%{}]*=[^\n]* """
_PROGRAM = rf"""["']?(?:{GAP}|\S*/|(?:exec|python3?|(?:ba)?sh|go) )"""
_CALLS_DEEP = 3
_NAMES_DEEP = 3
_DEFINITIONS = 200
_CONSTANT_NODES = 200


class Strays:
    """`edited` gives the changed lines of each file. Every string on them is folded, however it is spelled."""

    def __init__(self, program: Program, edited: Mapping[str, Collection[int]], registry: Collection[str]) -> None:
        self._program, self._edited, self._registry = program, edited, registry
        self._solvers = {language: Solver(program, language, {}) for language in LOWERED}
        self._folded: dict[Definition, dict[str, list[tuple[nodes.Node, Expr]]]] = {}

    def uses(self, key: str) -> Iterator[Step]:
        for where in self._around(key):
            for node, value in self._strings_in(where).get(key, ()):
                if isinstance(node, Call | Index) and (use := self._unknown_use(where, node, value, key, _CALLS_DEEP)):
                    yield Step(where.file.site(value), f"the key is {use}, which goalint cannot see into")

    def command_lines(self, key: str) -> Iterator[Write]:
        """Where a function builds a command line that opens by setting the key, wherever that line then goes."""
        setting = rf"(?:\w+=\S* +)*{re.escape(key)}=\S* +(?:\w+=\S* +)*{_PROGRAM}"
        for where in self._around(key):
            for event in () if where.is_module else where.flow.events:
                node = event.node
                value = node.value if isinstance(node, Assign | Return) and not event.dead else None
                is_likely = re.search(_SETS_IN_A_STRING, where.file.source(node)) if value else None
                if value and is_likely and any(re.match(setting, text) for text in self._texts(where, value, {})):
                    site = where.file.site(value)
                    yield Write(key, site, "a command line", Role.PRODUCTION, function=where.qualified_name)

    def holders(self, key: str) -> list[Definition]:
        """The definitions that have the key as a string, or at the start of a `K=v` entry."""
        return [each for each in self._around(key) if not {key, f"{key}="}.isdisjoint(self._strings_in(each))]

    def _around(self, key: str) -> list[Definition]:
        """The changed definitions, those that spell the key, and those that use a name which holds it."""
        pending = [*self._changed, *self._spelling(key)]
        seen: dict[Definition, None] = {}
        for _ in range(_NAMES_DEEP):
            fresh, pending = [where for where in dict.fromkeys(pending) if where not in seen], []
            seen.update(dict.fromkeys(fresh))
            for where in fresh:
                for node, _ in self._strings_in(where).get(key, ()):
                    name = "" if isinstance(node, Call | Index) else _holder(where, node)
                    pending += self._mentioning(name, where.file.language) if name else ()
        return list(seen)

    @cached_property
    def _changed(self) -> list[Definition]:
        files = self._program.files(path for path in self._edited if self._is_searched(path))
        return [
            where
            for file in files
            for where in file.definitions
            if any(line in self._edited[file.path] for line in range(file.line(where.at), file.last_line(where.at) + 1))
        ]

    def _is_searched(self, path: str) -> bool:
        program = self._program
        return program.role(path) is Role.PRODUCTION and not program.excluded(path) and path not in self._registry

    def _spelling(self, key: str) -> list[Definition]:
        tail = key.partition("_")[2] or key
        return [
            where
            for word in (key, tail, f"_{tail}")
            for language in LOWERED
            for where in self._mentioning(word, language)
        ]

    def _mentioning(self, word: str, language: Language) -> list[Definition]:
        found = self._program.mentioning(word, language, (Role.PRODUCTION,))
        return [where for where in found if self._is_searched(where.file.path)][:_DEFINITIONS]

    def _strings_in(self, where: Definition) -> dict[str, list[tuple[nodes.Node, Expr]]]:
        """The constant strings that a definition passes, indexes by, stores or returns."""
        if where not in self._folded:
            found = self._folded[where] = {}
            for event in where.flow.events:
                for value in _operands(event.node):
                    if _is_constant(value) and not event.dead:
                        for text in self._texts(where, value, {}):
                            found.setdefault(text, []).append((event.node, value))
        return self._folded[where]

    def _texts(self, where: Definition, value: Expr, bindings: Bindings) -> list[str]:
        if isinstance(value, Const):
            return [value.value] if isinstance(value.value, str) else []
        solver = self._solvers[where.file.language]
        solver.begin(limits.SUPPLY_STEPS)
        try:
            options = choices(solver, solver.substitute(solver.value(where, value), bindings), blank)
        except RecursionError:
            return []
        return [each.head for each in map(unwrapped, options) if isinstance(each, Text)]

    def _unknown_use(self, where: Definition, node: Call | Index, value: Expr, key: str, depth: int) -> str:
        """What happens to `value`, in words, unless that is plainly harmless."""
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
        solver = self._solvers[where.file.language]
        given, function = solver.arguments(where, call), solver.value(where, call.callee)
        binding = Binding(solver, code_of(callee), given.after(function) if isinstance(function, Bound) else given)
        passed = {
            head: Text(key) for head in binding if Text(key) in choices(solver, solver.force(binding[head]), blank)
        }
        for event in callee.flow.events:
            if isinstance(event.node, Call | Index):
                for value in _operands(event.node):
                    is_key = isinstance(value, nodes.Param) and key in self._texts(callee, value, passed)
                    if is_key and (use := self._unknown_use(callee, event.node, value, key, depth)):
                        return use
        return ""


def _operands(node: nodes.Node) -> tuple[Expr, ...]:
    if isinstance(node, Call):
        return (*node.args, *(value for _, value in node.keywords))
    if isinstance(node, Assign | Return):
        return (node.value,) if node.value else ()
    return (node.key,) if isinstance(node, Index) else ()


def _is_constant(value: Expr) -> bool:
    for count, node in enumerate(nodes.walk(value)):
        if count > _CONSTANT_NODES or isinstance(node, nodes.Param | nodes.Function):
            return False
    return not isinstance(value, nodes.Record)


def _holder(where: Definition, node: nodes.Node) -> str:
    """The name under which other code can get at a value that is stored or returned here."""
    if isinstance(node, Return):
        return where.name
    target = node.targets[0] if isinstance(node, Assign) else None
    return target.id if isinstance(target, Name) and (where.is_module or where.is_class) else ""


def _is_plain_container(term: Term) -> bool:
    return all(type(each) in (Table, Items) and contents(each) is each for each in map(unwrapped, alternatives(term)))


def _is_modelled(solver: Solver, callee: Term) -> bool:
    function = callee.args[0] if isinstance(callee, Bound) else callee
    return isinstance(function, Outside) and solver.has_model(function.head)
