"""Writes calls of one Go function: the plain one, those with a hostile argument, and those with a fault.

For `func Load(r io.Reader, n int)`, the plain call is `Load(fakeR.stream(), 2)`, and a hostile one passes 0. `fakeR` is
a stand-in: a fake that a fault tells to fail. All of it is Go source, and the `standIn…` names are in `stand_ins.py`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from goalint.engine.facts.nodes import Function, Parameter, end_of, start_of
from goalint.engine.link.files import Definition, SourceFile
from goalint.tools.review.go.values import GoStandIn, GoTypes
from goalint.tools.review.inputs.dependencies import DependencyKind, uses_of
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.probes.cases import (
    MARKER,
    SQL_INJECTION,
    Case,
    Stress,
    Unprobeable,
    is_write,
    runs_on_purpose,
)
from goalint.tools.review.probes.values import Values, variations

_CONTENT = "{}"
_FILE = f"standInFile(t, {json.dumps(_CONTENT)})"
_CONVENTION_USES = 8
"""A pointer type is taken on trust if this many parameters have it, and at most one in this many is checked for nil."""
_HOLDS_A_RESOURCE = r"\b(io\.|os\.File|http\.Response|sql\.|net\.|bufio\.|chan\b|func\()"
"""Finds a type that may hold something open: `*os.File`."""


class GoCalls:
    def __init__(self, function: ChangedFunction, package: Sequence[SourceFile]) -> None:
        node = function.definition.node
        assert isinstance(node, Function)
        self._function, self.node, self._package = function, node, package
        self._require_callable()
        self.types = GoTypes(package)
        libraries = [use for use in uses_of(function.definition) if use.is_library]
        self._opens_files = any(use.kind is DependencyKind.FILE_IO for use in libraries)
        self._arguments = {name: self._values(name, param) for name, param in self._named() if param.kind != "receiver"}
        self._receiver = next((self._values(n, p) for n, p in self._named() if p.kind == "receiver"), None)
        if any(use.name.startswith("net/http.") for use in libraries) or "http.DefaultClient" in function.source:
            restore = "t.Cleanup(func() { http.DefaultTransport = usual })"
            swap = ["usual := http.DefaultTransport", "http.DefaultTransport = standInTransport{fakeHttp}", restore]
            self.types.transport("http", swap)
        self.file_parameters = [name for name, values in self._arguments.items() if values.plain == f"{name}File"]

    def _require_callable(self) -> None:
        if not self._function.definition.owner and self.node.name in ("main", "init", "_"):
            raise Unprobeable("Go itself calls it")
        # Matches `func Map[` and `func (s *Stack[`.
        if re.match(rf"func\s*(\([^)]*\[|{self.node.name}\[)", self._function.source):
            raise Unprobeable("it has type parameters")

    def _named(self) -> list[tuple[str, Parameter]]:
        return [(p.name if p.name.strip("_") else f"argument{n}", p) for n, p in enumerate(self.node.params, 1)]

    def _values(self, name: str, param: Parameter) -> Values:
        if self._opens_files and param.type == "string" and re.search(r"(?i)path|file|^name$|src|dst|dest", name):
            return Values(f"{name}File", real=False)
        values = self.types.of(f"[]{param.type}" if param.kind == "rest" else param.type, name)
        if values is None and re.search(rf"\b{name}\b", self._function.source.partition("{")[2]):
            raise Unprobeable(f"goalint cannot make a value of {param.type} for {name}")
        if values and param.type.startswith("*") and self._is_never_nil(param):
            return values._replace(hostile=tuple(each for each in values.hostile if each.code != "nil"))
        return values or Values(f"*new({param.type})")

    def _is_never_nil(self, param: Parameter) -> bool:
        """Whether the package takes such pointers on trust: many functions get one, and hardly any checks it."""
        before = self._function.before
        if before and _checks_for_nil(before, param.name):
            return False
        checked = [
            _checks_for_nil(definition, each.name)
            for file in self._package
            for definition in file.definitions[1:]
            if isinstance(definition.node, Function)
            for each in definition.node.params
            if each.type == param.type and each.kind != "receiver"
        ]
        return len(checked) >= _CONVENTION_USES and sum(checked) * _CONVENTION_USES <= len(checked)

    @property
    def well_typed(self) -> bool:
        return self._receiver is None and all(values.real for values in self._arguments.values())

    @property
    def returns_error(self) -> bool:
        return bool(self.node.results) and self.node.results[-1].type == "error"

    def plain(self) -> Case:
        return self._case("ordinary arguments", Stress.PLAIN, {})

    def hostile(self) -> Iterator[Case]:
        return (self._case(*variation) for variation in variations(self._arguments))

    def faults(self, stand_in: GoStandIn) -> Iterator[Case]:
        own = stand_in.variable
        for operation in (each for each in dict.fromkeys(stand_in.operations) if each not in ("Close", "Rollback")):
            label = stand_in.name if operation == stand_in.name else f"{stand_in.name}.{operation}"
            writes = is_write(operation) or (
                operation == "RoundTrip" and bool(re.search("Post|POST", self._function.source))
            )
            for how, error in (("fails", 'errors.New("refused")'), ("times out", "context.DeadlineExceeded")):
                case = self._case(
                    f"{label} {how}", Stress.FAILURE, {}, f'{own}.failing, {own}.err = "{operation}", {error}'
                )
                yield case._replace(fault_reached=f"{own}.failed", writes=writes)
        for garbage in ('""', '"null"', r'"\x00<garbage"') if "Read" in stand_in.operations else ():
            case = self._case(f"{stand_in.name} gives {garbage}", Stress.GARBAGE, {}, f"{own}.data = {garbage}")
            yield case._replace(fault_reached="true")

    def file_faults(self, name: str) -> Iterator[Case]:
        writes = bool(re.search(r"\.(Create|WriteFile)\(|O_WRONLY|O_RDWR", self._function.source))
        case = self._case(f"{name} is a folder", Stress.FAILURE, {}, f"{name}File = t.TempDir()")
        if not re.search(r"\.(ReadDir|MkdirAll|IsDir)\(", self._function.source):
            yield case._replace(fault_reached="true", writes=writes)
        for garbage in ('""', r'"\x00<garbage"'):
            case = self._case(f"{name} holds {garbage}", Stress.GARBAGE, {}, f"{name}File = standInFile(t, {garbage})")
            yield case._replace(fault_reached="true")

    def _case(self, label: str, stress: Stress, chosen: Mapping[str, str], fault: str = "") -> Case:
        setup = [f"{name}File := {_FILE}" for name in self.file_parameters]
        for each in self.types.stand_ins:
            setup += [f"{each.variable} := &standIn{{data: {json.dumps(_CONTENT)}}}", *each.setup]
        setup += [fault] if fault else []
        setup += [f"subject := {self._receiver.plain}"] if self._receiver else []
        call = self._call(chosen)
        unused = [each.variable for each in self.types.stand_ins if "\n".join([*setup, call]).count(each.variable) < 2]
        setup += [f"_ = {variable}" for variable in unused]
        leaks = list(self._leaks())
        setup += ["openFiles := standInOpenFiles()"] if any("openFiles" in leak for leak in leaks) else []
        return Case(label, stress, tuple(setup), call, leaked=" || ".join(leaks), injected=self._injected(chosen))

    def _leaks(self) -> Iterator[str]:
        """Conditions that show a leak. There are none if the function may store or return what it opens."""
        file = self._function.definition.file
        body = file.data[start_of(self.node.body[0].at) : end_of(self.node.at)].decode() if self.node.body else ""
        # `opened` matches the `f` of each `f, err := …`, or else "-". `stored` finds `s.file = f` or `{file: f}`.
        opened = "|".join(re.findall(r"(\w+), \w+ :?= ", body)) or "-"
        stored = re.search(
            rf"\.\w+(\[.*\])? = ({opened})\n|[:{{,] ?({opened})(\.Body)?[,}}]\s*(\n|\w+:|}}|$|, nil)", body
        )
        returned = any(re.search(_HOLDS_A_RESOURCE, each.type) for each in self.node.results)
        if stored or returned or (re.search(rf"return ({opened}), nil", body) and self._returns_an_interface()):
            return
        yield from (each.leaked for each in self.types.stand_ins if each.leaked)
        if self.file_parameters:
            yield "standInOpenFiles() > openFiles"
        if re.search(r"\bgo \w", body) and not self._receiver and all("*" not in r.type for r in self.node.results):
            yield "standInStuckSenders() > 0"

    def _returns_an_interface(self) -> bool:
        return any(f"type standInFor{self.node.results[0].type} " in each for each in self.types.declarations)

    def _injected(self, chosen: Mapping[str, str]) -> str:
        """A condition that holds if an injection string among the `chosen` arguments ran as code."""
        text = "".join(code for name, code in chosen.items() if not runs_on_purpose(name))
        if SQL_INJECTION in text:
            databases = (each for each in self.types.stand_ins if "standInSQL" in "".join(each.setup))
            return " || ".join(f"""strings.Contains({each.variable}.statements, "' OR '1")""" for each in databases)
        return f'standInExists("{MARKER}")' if MARKER in text else ""

    def _call(self, chosen: Mapping[str, str]) -> str:
        given = [chosen.get(name, values.plain) for name, values in self._arguments.items()]
        spread = "..." if self.node.params and self.node.params[-1].kind == "rest" else ""
        return f"{'subject.' if self._receiver else ''}{self.node.name}({', '.join(given)}{spread})"


def _checks_for_nil(definition: Definition, name: str) -> bool:
    return bool(re.search(rf"\b{name} [!=]= nil", definition.file.source(definition.at)))
