"""Writes arguments for a Go function from their types: a plain value of each, hostile ones, and stand-ins.

`[]int` gives `[]int{2, 2, 2}`, and the hostile `[]int{}`, `nil` and `[]int{0}`. An interface gives a stand-in: a
generated fake, whose methods can be made to fail. All of it is Go source, and `stand_ins.py` has the `standIn` type.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from goalint.engine.facts.nodes import Class, Function, is_anonymous
from goalint.engine.facts.outline import unpack
from goalint.engine.link.files import Definition, SourceFile
from goalint.languages.go.frontend import lower
from goalint.languages.go.mutants import zero_of
from goalint.tools.review.inputs.dependencies import DependencyKind, collaborator_kind
from goalint.tools.review.probes.cases import SHELL_INJECTION, SQL_INJECTION, Stress, Value
from goalint.tools.review.probes.values import Values, composed, row

_DEEPEST = 3
_RELEASES = ("Close", "Release", "Commit", "Rollback")
_TEXTS = ("", " ", "7", "a=1,b=2", "naïve ☃", "a\nb", "{0} %s ([", SQL_INJECTION, SHELL_INJECTION, "../outside")
_STRINGS = [*(json.dumps(text, ensure_ascii=False) for text in _TEXTS), r'"\xff"']
_NIL = Value("nil", Stress.UNDECLARED)
PLAIN_TYPES = {
    "string": row('"abc"', _STRINGS, ['strings.Repeat("x", 100000)']),
    "bool": row("true", ["false"]),
    "[]byte": row('[]byte("abc")', ["nil", *(f"[]byte({text})" for text in _STRINGS[1:6])]),
    "rune": row("'a'", ["0", "'☃'"]),
    "byte": row("'a'", ["0", "255"]),
    **{
        f"int{bits}": row("2", ["0", "-1", "1", "7"], [f"math.MaxInt{bits or 64}", f"math.MinInt{bits or 64}"])
        for bits in ("", "8", "16", "32", "64")
    },
    **{f"uint{bits}": row("2", ["0", "1", "7"], [f"math.MaxUint{bits or 64}"]) for bits in ("", "8", "16", "32", "64")},
    "float64": row("2.5", ["0", "-1.5"], ["math.NaN()", "math.Inf(1)", "math.MaxFloat64"]),
    "float32": row("2.5", ["0", "-1.5"], ["float32(math.NaN())"]),
    "error": row('errors.New("abc")'),
    "any": row('"abc"')._replace(real=False),
    "interface{}": row('"abc"')._replace(real=False),
    "time.Duration": row("time.Millisecond", ["0", "-time.Millisecond"]),
    "time.Time": row("time.Date(2020, 1, 15, 12, 0, 0, 0, time.UTC)", ["time.Time{}"]),
    "context.Context": row("context.Background()"),
    "*big.Int": row("big.NewInt(2)", ["big.NewInt(0)", "big.NewInt(-1)"]),
    "*big.Float": row("big.NewFloat(2.5)", ["big.NewFloat(0)", "big.NewFloat(-1.5)"]),
    "*bytes.Buffer": row('bytes.NewBufferString("abc")', ["new(bytes.Buffer)"]),
    "*strings.Builder": row("new(strings.Builder)"),
    "io.StringWriter": row("new(strings.Builder)"),
    "http.Handler": row("http.NotFoundHandler()"),
    "http.HandlerFunc": row("http.HandlerFunc(http.NotFound)"),
    "http.ResponseWriter": row("httptest.NewRecorder()"),
    "*http.Request": row(
        'httptest.NewRequest("POST", "/a/b?id=1", strings.NewReader("{}"))', ['httptest.NewRequest("GET", "/", nil)']
    ),
}
_STREAMS = {"io.Reader": "Read", "io.ReadCloser": "Read", "io.Writer": "Write", "io.WriteCloser": "Write"}
_STREAMS |= {"io.ReadWriter": "Read Write", "io.ReadWriteCloser": "Read Write", "io.Closer": ""}


class GoStandIn(NamedTuple):
    variable: str
    name: str
    kind: DependencyKind | None
    operations: Sequence[str]
    """The methods that can be made to fail."""
    leaked: str = ""
    """A condition that holds when something that it gave out is still open."""
    setup: Sequence[str] = ()


class GoTypes:
    """The types of one package. Making a value notes the stand-ins and the declarations that it needs."""

    def __init__(self, files: Sequence[SourceFile]) -> None:
        self._definitions = {each.qualified_name: each for file in files for each in file.definitions[1:]}
        self.stand_ins: list[GoStandIn] = []
        self.declarations: list[str] = []

    def of(self, declared: str, name: str, depth: int = 0) -> Values | None:
        """None when no value of the type can be made."""
        if declared in PLAIN_TYPES:
            values = PLAIN_TYPES[declared]
            is_url = declared == "string" and re.search(r"(?i)url|uri$|endpoint", name)
            return values._replace(plain='"http://service.invalid/a"') if is_url else values
        if depth > _DEEPEST or is_anonymous(declared):
            return None
        if dependency := self._dependency(declared, name):
            return Values(dependency, real=False)
        if found := re.fullmatch(r"\[\](.+)|map\[([\w.]+)\](.+)", declared, re.DOTALL):
            return self._collection(declared, found[2], found[1] or found[3], depth)
        if declared.startswith("*"):
            return self._pointer(declared[1:], name, depth)
        if declared.startswith("func("):
            return self._function(_signature(declared), name, depth)
        definition = self._definitions.get(declared)
        return self._named(definition, name, depth) if definition and definition.is_class else None

    def _dependency(self, declared: str, name: str) -> str | None:
        if declared in _STREAMS:
            return f"{self.stand_in(name, DependencyKind.FILE_IO, _STREAMS[declared].split())}.stream()"
        if declared == "*http.Client":
            return f"&http.Client{{Transport: standInTransport{{{self.transport(name)}}}}}"
        if declared == "*sql.DB":
            handle = f"{_variable(name)}Handle"
            setup = [f"{handle} := sql.OpenDB(standInSQL{{{_variable(name)}}})"]
            self.stand_in(
                name,
                DependencyKind.DATABASE,
                ["Exec", "Query", "Begin", "Commit"],
                f"{handle}.Stats().InUse > 0",
                setup,
            )
            return handle
        return None

    def transport(self, name: str, setup: Sequence[str] = ()) -> str:
        return self.stand_in(
            name, DependencyKind.EXTERNAL_API, ["RoundTrip", "Read"], f"{_variable(name)}.open > 0", setup
        )

    def stand_in(
        self,
        name: str,
        kind: DependencyKind | None,
        operations: Sequence[str],
        leaked: str = "",
        setup: Sequence[str] = (),
    ) -> str:
        if all(each.variable != _variable(name) for each in self.stand_ins):
            self.stand_ins.append(GoStandIn(_variable(name), name, kind, operations, leaked, setup))
        return _variable(name)

    def _collection(self, declared: str, key: str | None, element: str, depth: int) -> Values:
        inner, index = self.of(element, "item", depth + 1), self.of(key or "int", "key", depth + 1)
        if inner is None or index is None:
            return Values(f"{declared}{{}}", (Value("nil"),), real=False)
        prefix = f"{index.plain}: " if key else ""
        alone = [Value(inner.plain), *inner.hostile[:2]]
        hostile = [Value(f"{declared}{{}}"), _NIL if key else Value("nil")]
        hostile += [Value(f"{declared}{{{prefix}{value.code}}}", value.stress) for value in alone]
        return Values(
            f"{declared}{{{prefix}{', '.join([inner.plain] * (1 if key else 3))}}}", tuple(hostile), inner.real
        )

    def _pointer(self, target: str, name: str, depth: int) -> Values | None:
        if built := self.constructed(f"*{target}", depth):
            return built._replace(hostile=(*built.hostile, _NIL))
        values = self.of(target, name, depth)
        if values is None:
            return None

        def pointed(code: str) -> str:
            """`&Point{}` for a literal. Go has no `&2`, so anything else goes through a slice: `&[]int{2}[0]`."""
            return f"&{code}" if code.startswith(f"{target}{{") else f"&[]{target}{{{code}}}[0]"

        hostile = (_NIL, *(Value(pointed(value.code), value.stress) for value in values.hostile))
        return Values(pointed(values.plain), hostile, values.real)

    def constructed(self, declared: str, depth: int) -> Values | None:
        """A value from the type's own constructor, which upholds what its methods rely on."""
        bare = declared.lstrip("*")
        for name in (f"New{bare[:1].upper()}{bare[1:]}", f"new{bare[:1].upper()}{bare[1:]}", "New"):
            node = self._definitions[name].node if name in self._definitions else None
            if isinstance(node, Function) and [each.type for each in node.results] in ([declared], [declared, "error"]):
                given = [self.of(each.type, each.name, depth + 1) for each in node.params if each.kind != "rest"]
                if all(given):
                    call = f"{name}({', '.join(each.plain for each in given if each)})"
                    first = f"func() {declared} {{ made, err := {call}; standInMade(t, err); return made }}()"
                    return Values(call if len(node.results) == 1 else first, real=all(g and g.real for g in given))
        return None

    def _named(self, definition: Definition, name: str, depth: int) -> Values | None:
        node = definition.node
        assert isinstance(node, Class)
        if node.kind == "interface":
            return self._interface(definition, name, depth)
        if node.kind == "struct":
            return self.constructed(node.name, depth) or self._struct(node, depth)
        inner = self.of(node.underlying, name, depth + 1)
        if inner is None:
            return None
        # A named number is mostly an enumeration, and other values of it are no input that anyone promised to take.
        stress = Stress.UNDECLARED if "int" in node.underlying.split("]")[0] else None
        hostile = (Value(f"{node.name}({each.code})", stress or each.stress) for each in inner.hostile)
        return Values(f"{node.name}({'1' if stress else inner.plain})", tuple(hostile), inner.real and not stress)

    def _struct(self, node: Class, depth: int) -> Values:
        """Only exported fields get hostile values."""
        fields, whole = [], True
        for member in node.members:
            values = None if member.name == "_" else self.of(member.type, member.name, depth + 1)
            whole = whole and (values is not None or member.type.startswith("sync."))
            if values:
                fields.append((f"{member.name}: ", values if member.name[0].isupper() else values._replace(hostile=())))
        made = composed(node.name + "{{{}}}", fields)
        return made._replace(real=made.real and whole and all(key[0].isupper() for key, _ in fields))

    def _methods(self, definition: Definition) -> list[tuple[str, Function]] | None:
        """An interface's methods, with those that it embeds. None if an embedded one is unknown."""
        node, found = definition.node, []
        assert isinstance(node, Class)
        for member in node.members:
            inner = self._definitions.get(member.type) if member.embedded else None
            methods = self._methods(inner) if inner and inner.is_class and inner is not definition else None
            if member.embedded and member.type == "io.Closer":
                methods = [("Close", _signature("func() error"))]
            elif not member.embedded:
                methods = [(member.name, _signature("func" + definition.file.source(member)[len(member.name) :]))]
            if methods is None:
                return None
            found += methods
        return found

    def _interface(self, definition: Definition, name: str, depth: int, variable: str = "") -> Values | None:
        """Declares a stub type for the interface. With `variable`, it shares that stand-in, and adds none."""
        methods, stub = self._methods(definition), f"standInFor{definition.name}"
        if methods is None:
            return None
        if not any(each.startswith(f"type {stub} ") for each in self.declarations):
            self.declarations.append(f"type {stub} struct{{ of *standIn }}")
            for method, signature in methods:
                self.declarations.append(f"func (s {stub}) {method}{self._body(signature, method, 's.of')}")
        if not variable:
            given = [self._definitions.get(result.type) for _, signature in methods for result in signature.results]
            of_results = [
                method for each in given if each and self._is_closable(each) for method in self._methods(each) or ()
            ]
            fallible = [
                method for method, sign in methods + of_results if sign.results and sign.results[-1].type == "error"
            ]
            fallible += ["Read", "Write"] if any(r.type in _STREAMS for _, s in methods for r in s.results) else []
            kind = collaborator_kind(definition.file, name, definition.name)
            variable = self.stand_in(name, kind, fallible, f"{_variable(name)}.open > 0")
        return Values(f"{stub}{{{variable}}}", real=False)

    def _is_closable(self, definition: Definition) -> bool:
        node = definition.node
        is_interface = isinstance(node, Class) and node.kind == "interface"
        return is_interface and any(name in _RELEASES for name, _ in self._methods(definition) or ())

    def _function(self, signature: Function, name: str, depth: int) -> Values:
        fallible = bool(signature.results) and signature.results[-1].type == "error"
        variable = self.stand_in(name, None, [name] * fallible, f"{_variable(name)}.open > 0")
        return Values(f"func{self._body(signature, name, variable)}", real=False)

    def _body(self, signature: Function, operation: str, owner: str) -> str:
        """A stand-in's method from its parameters on. It gives plain results, or zeros and an error."""
        params = ", ".join(("..." if each.kind == "rest" else "") + each.type for each in signature.params)
        kinds = [each.type for each in signature.results]
        steps = [f"{owner}.open--"] if operation in _RELEASES else []
        if kinds and kinds[-1] == "error":
            zeros = ", ".join([*map(zero_of, kinds[:-1]), "err"])
            steps.append(f'if err := {owner}.fault("{operation}"); err != nil {{\n\t\treturn {zeros}\n\t}}')
        results = [self._result(kind, owner, steps) for kind in kinds]
        steps += [f"return {', '.join(results)}"] if results else []
        returns = f" ({', '.join(kinds)})" if len(kinds) > 1 else "".join(f" {kind}" for kind in kinds)
        return f"({params}){returns} {{\n" + "".join(f"\t{step}\n" for step in steps) + "}"

    def _result(self, kind: str, owner: str, steps: list[str]) -> str:
        """A plain result for a stub's method. One that must be closed is counted as open."""
        if kind in _STREAMS:
            return f"{owner}.stream()" if "Closer" in kind else f"bytes.NewBufferString({owner}.data)"
        definition = self._definitions.get(kind)
        closable = definition and self._is_closable(definition)
        if definition and closable and (made := self._interface(definition, kind, depth=0, variable=owner)):
            steps.append(f"{owner}.open++")
            return made.plain
        # A value that needs a new stand-in cannot be made inside a method, so that stand-in is taken back.
        known = list(self.stand_ins)
        values = None if kind == "error" else self.of(kind, "result", depth=1)
        needs_more, self.stand_ins = len(self.stand_ins) > len(known), known
        return values.plain if values and not needs_more else zero_of(kind)


def _variable(name: str) -> str:
    return f"fake{name[:1].upper()}{name[1:]}"


def _signature(declared: str) -> Function:
    """Parses a function type, such as `func(int) error`."""
    node = unpack(lower(f"package p\nfunc f{declared.removeprefix('func')} {{}}\n".encode()).definitions[-1])
    assert isinstance(node, Function)
    return node
