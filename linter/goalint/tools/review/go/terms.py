"""Writes a term as Go source, and as the JSON that `runners/go/inside` reads and writes."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Collection
from typing import Any

from goalint.languages.go.mutants import zero_of
from goalint.tools.review.search.terms import ATOMS, Kind, Term

_TEXTS = (Kind.TEXT, Kind.BYTES, Kind.FIXED)
_UNWATCHED = (Kind.NIL, Kind.BOOL, Kind.INT, Kind.FLOAT, Kind.TEXT, Kind.CODE)
_OF_LITERALS = ("string", "bool", "int")
"""The types that a literal has by itself."""
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": "\\\\"}
FAIL_ON_ERROR = "if err != nil {\n\tt.Fatal(err)\n}"


class GoSource:
    """A call, and the statements that must come before it. `fallible` names the functions that also give an error.

    With `watch`, each argument that the call could change is made beforehand, as a variable in `watched`.
    """

    def __init__(self, call: Term, package: str, fallible: Collection[str], watch: bool = False) -> None:
        self._package, self._fallible, self._numbers = package, fallible, itertools.count(1)
        self.setup: list[str] = []
        self.watched: list[str] = []
        self.call = self._call(call, watch)

    def _call(self, term: Term, watch: bool = False, receiver: str = "") -> str:
        given = []
        for part in term.parts:
            is_watched = watch and part.kind not in _UNWATCHED and part.type != "string"
            code = self._value(part, typed=is_watched or part.name == "self")
            if is_watched:
                code = code if code.isidentifier() else self._variable(code)
                self.watched.append(code)
            given.append(code + "..." * part.name.startswith("*"))
        if term.parts and term.parts[0].name == "self":
            receiver = given.pop(0)
            receiver = f"({receiver})" if receiver.startswith(("&", "*")) else receiver
        arguments = ", ".join(each for each in given if each != "nil...")
        return f"{receiver}.{term.callee}({arguments})" if receiver else f"{term.value}({arguments})"

    def _variable(self, code: str, fallible: bool = False) -> str:
        name = f"made{next(self._numbers)}"
        self.setup += [f"{name}, err := {code}", FAIL_ON_ERROR] if fallible else [f"{name} := {code}"]
        return name

    def _unqualified(self, code: str) -> str:
        """Types as the package itself spells them."""
        spelt = code.replace("interface {}", "interface{}").replace("[]uint8", "[]byte")
        return re.sub(rf"(?<![\w.]){self._package}\.", "", spelt.replace(' ""; ', "; ").replace("; }", " }"))

    def _value(self, term: Term, typed: bool = False) -> str:
        """With `typed`, the code has its type wherever it stands."""
        declared = self._unqualified(term.type)
        if term.kind in (*ATOMS, Kind.FIXED):
            is_converted = _atom(term).startswith("math.") and declared != "float64"
            needs_type = term.kind is Kind.BYTES or (typed and declared not in _OF_LITERALS) or is_converted
            return f"{declared}({_atom(term)})" if needs_type else _atom(term)
        if term.kind is Kind.NIL:
            return f"({declared})(nil)" if typed and zero_of(declared) == "nil" else zero_of(declared)
        if term.kind is Kind.CALL:
            code = self._call(term)
            return self._variable(code, fallible=True) if term.value in self._fallible else code
        if term.kind is Kind.HISTORY:
            return self._history(term)
        if term.kind is Kind.RECORD:
            set_parts = (each for each in term.parts if not (each.name and _is_zero(each)))
            return f"{declared}{{{', '.join(f'{p.name}: ' * bool(p.name) + self._value(p) for p in set_parts)}}}"
        parts = [self._value(part, typed=term.kind in (Kind.BOX, Kind.DEREF)) for part in term.parts]
        if term.kind is Kind.POINTER:  # Go has no `&2`, so anything but a literal goes through a slice.
            if _is_zero(term.parts[0]):
                return f"new({declared[1:]})"
            return f"&{parts[0]}" if term.parts[0].kind is Kind.RECORD else f"&[]{declared[1:]}{{{parts[0]}}}[0]"
        forms = {Kind.CODE: self._unqualified(term.value), Kind.BOX: "".join(parts), Kind.DEREF: f"*{''.join(parts)}"}
        return (forms | {Kind.PAIR: ": ".join(parts)}).get(term.kind, f"{declared}{{{', '.join(parts)}}}")

    def _history(self, term: Term) -> str:
        code = self._value(term.parts[0])
        variable = code if code.isidentifier() else self._variable(code)
        for step in term.parts[1:]:
            if step.kind is Kind.ASSIGN:
                self.setup.append(f"{variable}.{step.value} = {self._value(step.parts[0])}")
            else:
                self.setup.append(self._call(step, receiver=variable))
        return variable


def _is_zero(term: Term) -> bool:
    zeros = {Kind.NIL: "", Kind.TEXT: "", Kind.INT: "0", Kind.FLOAT: "0", Kind.BOOL: "False"}
    return zeros.get(term.kind) == term.value or (term.kind is Kind.RECORD and all(map(_is_zero, term.parts)))


def _atom(term: Term) -> str:
    if term.kind in _TEXTS:
        return quoted(term.value)
    if term.kind is Kind.FLOAT and not math.isfinite(number := float(term.value)):
        return "math.NaN()" if math.isnan(number) else f"math.Inf({'-' * (number < 0)}1)"
    return "math.Copysign(0, -1)" if term.value == "-0.0" else term.value.lower()


def quoted(text: str) -> str:
    def escaped(character: str) -> str:
        as_bytes = "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        return _ESCAPES.get(character) or (character if character.isprintable() else as_bytes)

    return f'"{"".join(map(escaped, text))}"'


def to_json(term: Term) -> dict[str, object]:
    value = term.value.encode(errors="surrogateescape").hex() if term.kind in _TEXTS else term.value
    return {"k": term.kind, "v": value, "p": list(map(to_json, term.parts)), "n": term.name, "t": term.type}


def from_json(data: dict[str, Any]) -> Term:
    kind = Kind(data["k"])
    value = bytes.fromhex(data["v"]).decode(errors="surrogateescape") if kind in _TEXTS else data["v"]
    return Term(kind, value, tuple(map(from_json, data["p"] or ())), data["n"], data["t"])
