"""Writes a term as Python source, and reads one from source or from an agent's JSON."""

from __future__ import annotations

import ast
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from goalint.tools.review.search.terms import ATOMS, Kind, Term

_FORMS = {"tuple": "({})", "set": "set([{}])", "frozenset": "frozenset([{}])"}
_ATOM_KINDS = {str: Kind.TEXT, int: Kind.INT, float: Kind.FLOAT, bool: Kind.BOOL}
_RAISING_CLIENTS = {"test_client": "{}.application.testing = True"}
"""What makes a web framework's test client pass a route's exception on, where it does not by itself."""


class PythonSource:
    """A call, the statements that must come before it, and the modules that they need.

    With `watch`, each argument that the call could change is made beforehand, as a variable in `watched`.
    """

    def __init__(self, call: Term, watch: bool = False) -> None:
        self.setup: list[str] = []
        self.watched: list[str] = []
        self.imports: set[str] = set()
        self._numbers = itertools.count(1)
        self.call = self._call(call, watch)

    def _call(self, term: Term, watch: bool = False) -> str:
        given, skipped = [], False
        for part in _spread(term.parts):
            if part.kind is Kind.DEFAULT or (part.name.startswith("*") and not part.parts):
                skipped = skipped or not part.name.endswith("=")
                continue
            code = self._value(part)
            if watch and part.kind not in (*ATOMS, Kind.NIL, Kind.CODE):
                code = code if code.isidentifier() else self._variable(code)
                self.watched.append(code)
            stars, name = re.match(r"\**", part.name)[0], part.name.rstrip("=")  # type: ignore[index]
            given.append(f"{name}={code}" if not stars and (skipped or part.name.endswith("=")) else stars + code)
        if term.kind is Kind.METHOD and term.value == "__getitem__" and len(given) == 2:
            return f"{given[0]}[{given[1]}]"
        if term.kind is Kind.METHOD:
            return f"{given[0]}.{term.value}" + ("" if term.type == "attribute" else f"({', '.join(given[1:])})")
        self.imports.update(term.type.split())
        return f"{term.value}({', '.join(given)})"

    def _variable(self, code: str) -> str:
        name = f"made{next(self._numbers)}"
        self.setup.append(f"{name} = {code}")
        return name

    def _value(self, term: Term) -> str:
        if term.kind in (Kind.TEXT, Kind.FIXED):
            return repr(term.value)
        if term.kind is Kind.BYTES:
            return repr(term.value.encode(errors="surrogateescape" if _is_escaped(term.value) else "replace"))
        if term.kind is Kind.FLOAT:
            number = float(term.value)
            return repr(number) if math.isfinite(number) else f"float('{number}')"
        if term.kind in (Kind.CALL, Kind.METHOD):
            code = self._call(term)
            line = _RAISING_CLIENTS.get(term.value)
            return self._prepared(code, line) if line else code
        if term.kind is Kind.HISTORY:
            return self._history(term)
        parts = [self._value(part) for part in term.parts]
        if term.kind is Kind.LIST:
            return _FORMS.get(term.type, "[{}]").format(
                ", ".join(parts) + "," * (len(parts) == 1 and term.type == "tuple")
            )
        self.imports.update(term.type.split())
        forms = {Kind.NIL: "None", Kind.MAP: f"{{{', '.join(parts)}}}", Kind.PAIR: ": ".join(parts)}
        return forms.get(term.kind, term.value)

    def _prepared(self, code: str, line: str) -> str:
        variable = self._variable(code)
        self.setup.append(line.format(variable))
        return variable

    def _history(self, term: Term) -> str:
        code = self._value(term.parts[0])
        variable = code if code.isidentifier() else self._variable(code)
        for step in term.parts[1:]:
            done = f"{step.value} = {self._value(step.parts[0])}" if step.kind is Kind.ASSIGN else self._call(step)
            self.setup.append(f"{variable}.{done}")
        return variable


def _spread(parts: Sequence[Term]) -> Iterator[Term]:
    """The arguments, with the items of `*rest` in its place."""
    for part in parts:
        yield from part.parts if part.kind is Kind.LIST and part.name.startswith("*") else [part]


def _is_escaped(text: str) -> bool:
    """Whether its only surrogates stand for bytes."""
    return not re.search("[\ud800-\udc7f\udd00-\udfff]", text)


def from_json(data: list[Any]) -> Term:
    kind, value, parts, name, declared = data
    return Term(Kind(kind), value, tuple(map(from_json, parts)), name, declared)


def from_source(code: str, name: str = "") -> Term:
    return _from_node(ast.parse(code, mode="eval").body, name)


def _from_node(node: ast.expr, name: str = "") -> Term:
    if isinstance(node, ast.List | ast.Tuple):
        return Term(Kind.LIST, "", tuple(map(_from_node, node.elts)), name, type(node).__name__.lower())
    if isinstance(node, ast.Dict):
        pairs = ((key, value) for key, value in zip(node.keys, node.values, strict=True) if key)
        return Term(Kind.MAP, "", tuple(Term(Kind.PAIR, "", tuple(map(_from_node, pair))) for pair in pairs), name)
    if isinstance(node, ast.Call) and ast.unparse(node.func) != "float":
        keywords = (_from_node(each.value, f"{each.arg}=") for each in node.keywords)
        return Term(Kind.CALL, ast.unparse(node.func), (*map(_from_node, node.args), *keywords), name)
    if isinstance(node, ast.Constant) or (isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)):
        value = ast.literal_eval(node)
        if isinstance(value, bytes):
            return Term(Kind.BYTES, value.decode(errors="surrogateescape"), name=name)
        if value is None or type(value) in _ATOM_KINDS:
            return Term(Kind.NIL, name=name) if value is None else Term(_ATOM_KINDS[type(value)], str(value), name=name)
    return Term(Kind.CODE, ast.unparse(node), name=name)
