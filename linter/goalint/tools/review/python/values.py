"""Writes arguments for a Python function from its annotations: a plain value of each type, and hostile ones.

`list[int]` gives `[2, 2, 2]`, and the hostile `[]`, `[2]` and `[0]`. A class of the project is built through its
constructor, whose parameters get values in the same way.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from goalint.tools.review.probes.cases import MARKER, SHELL_INJECTION, SQL_INJECTION, Stress, Value
from goalint.tools.review.probes.values import Values, composed, row
from goalint.tools.review.python.modules import Declaration, Module, Modules

PYTHON_INJECTION = f"open('{MARKER}', 'w').close()"
_DEEPEST = 3


_TEXTS = (
    "",
    " ",
    "7",
    "a=1,b=2",
    "naïve ☃ \U0001d4b3",
    "a\nb",
    "{0} %s ([",
    SQL_INJECTION,
    SHELL_INJECTION,
    PYTHON_INJECTION,
    "../outside",
)
_UTC = "tzinfo=datetime.timezone.utc"
PLAIN_TYPES = {
    "str": row("'abc'", map(repr, _TEXTS), ["'x' * 100_000"]),
    "bytes": row("b'abc'", ["b''", r"b'\xff\x00'"]),
    "int": row("2", ["0", "-1", "1", "7"], ["10**18"]),
    "float": row("2.5", ["0.0", "-1.5"], ["float('nan')", "float('inf')", "1e308"]),
    "bool": row("True", ["False"]),
    "None": row("None"),
    "Decimal": row("decimal.Decimal('2.5')", ["decimal.Decimal(0)", "decimal.Decimal(-1)"]),
    "datetime": row("datetime.datetime(2020, 1, 15, 12)", [f"datetime.datetime(2020, 2, 29, {_UTC})"]),
    "date": row("datetime.date(2020, 1, 15)", ["datetime.date(2020, 2, 29)"], ["datetime.date.max"]),
    "timedelta": row("datetime.timedelta(hours=2)", ["datetime.timedelta(0)", "datetime.timedelta(days=-1)"]),
    "UUID": row("uuid.UUID(int=1)"),
    **dict.fromkeys(("Path", "PathLike"), row("pathlib.Path('abc')", ["pathlib.Path('naïve ☃')"])),
    **dict.fromkeys(("TextIO", "IO", "StringIO"), row("io.StringIO('abc')", ["io.StringIO()"])),
    **dict.fromkeys(("BinaryIO", "BytesIO"), row("io.BytesIO(b'abc')", ["io.BytesIO()"])),
}
MOCK = Values("mock.MagicMock()", real=False)
_SEQUENCES = {
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "Collection", "MutableSequence"), "[{}]"),
    **dict.fromkeys(("set", "Set", "AbstractSet"), "set([{}])"),
    **dict.fromkeys(("frozenset", "FrozenSet"), "frozenset([{}])"),
    **dict.fromkeys(("tuple", "Tuple"), "tuple([{}])"),
    "Iterator": "iter([{}])",
}
_MAPPINGS = ("dict", "Dict", "Mapping", "MutableMapping")


class PythonTypes:
    """Gives the values of annotations, as source code. It notes in `imports` each project module that one names."""

    def __init__(self, modules: Modules, subject: Module, keys: Sequence[str]) -> None:
        self._modules, self._subject = modules, subject
        self._keys = keys
        """The text keys that the function looks up, which a plain dictionary should have."""
        self.imports: set[str] = set()

    def of(self, module: Module, node: ast.expr | None, depth: int = 0) -> Values | None:
        """None when the annotation says nothing useful."""
        if node is None or depth > 2 * _DEEPEST:
            return None
        if isinstance(node, ast.Constant):
            return self._quoted(module, node.value, depth) if isinstance(node.value, str) else PLAIN_TYPES["None"]
        if isinstance(node, ast.BinOp):
            return _union([self.of(module, side, depth) for side in (node.left, node.right)])
        arguments: list[ast.expr] = []
        if isinstance(node, ast.Subscript):
            arguments, node = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice], node.value
        found = self._modules.lookup(module, ast.unparse(node))
        if isinstance(found, str):
            return self._library(module, found.rpartition(".")[2], arguments, depth + 1)
        if isinstance(found.node, ast.ClassDef):
            return self.instance(found, depth + 1)
        return None if isinstance(found.node, ast.Call) else self.of(found.module, found.node, depth + 1)

    def _quoted(self, module: Module, text: str, depth: int) -> Values | None:
        try:
            return self.of(module, ast.parse(text.strip(), mode="eval").body, depth + 1)
        except SyntaxError:
            return None

    def _library(self, module: Module, name: str, arguments: list[ast.expr], depth: int) -> Values | None:
        if name in PLAIN_TYPES:
            return PLAIN_TYPES[name]
        if name == "Literal" and all(isinstance(each, ast.Constant) for each in arguments):
            return row(ast.unparse(arguments[0]), map(ast.unparse, arguments[1:]))
        inner = [self.of(module, each, depth) for each in arguments]
        if name in ("Optional", "Union"):
            return _union([*inner, *([PLAIN_TYPES["None"]] if name == "Optional" else [])])
        if name in ("Annotated", "Final", "Required", "NotRequired"):
            return inner[0]._replace(hostile=()) if inner and inner[0] else None
        if name in ("tuple", "Tuple") and arguments and ast.unparse(arguments[-1]) != "...":
            return composed("({},)", [("", each or MOCK) for each in inner])
        if name in _SEQUENCES:
            return self.sequence(inner[0] if inner else None, _SEQUENCES[name])
        if name in _MAPPINGS:
            return self.mapping(*inner[:2])
        return None if name in ("Any", "object") else MOCK

    def sequence(self, element: Values | None, form: str = "[{}]") -> Values:
        element = element or (self.mapping() if self._keys else PLAIN_TYPES["int"])._replace(real=False)
        alone = [Value(element.plain), *(value for value in element.hostile[:2])]
        hostile = [Value(form.format("")), *(Value(form.format(value.code), value.stress) for value in alone)]
        hostile += [Value(form.format("None"))] if Value("None") in element.hostile else []
        return Values(form.format(", ".join([element.plain] * 3)), tuple(hostile), element.real)

    def mapping(self, key: Values | None = None, value: Values | None = None) -> Values:
        value = value or PLAIN_TYPES["int"]._replace(real=False, hostile=())
        textual = key is None or key.plain == "'abc'"
        keys = [*map(repr, self._keys), "'abc'"] if textual or key is None else [key.plain]
        plain, *others = (
            "{" + ", ".join(f"{each}: {code}" for each in keys) + "}"
            for code in (value.plain, *(each.code for each in value.hostile[:1]))
        )
        # A function that looks up fixed keys takes a record, and an empty one is outside its contract.
        empty = Value("{}", Stress.UNDECLARED if self._keys else Stress.EDGE_VALUE)
        return Values(plain, (empty, *map(Value, others)), value.real)

    def instance(self, found: Declaration, depth: int) -> Values:
        node = found.node
        assert isinstance(node, ast.ClassDef)
        bases = " ".join(map(ast.unparse, node.bases))
        if depth > _DEEPEST or re.search(r"\b(Protocol|ABC)\b", bases):
            return MOCK
        name = self.spelling(found)
        if re.search(r"Enum\b|Flag\b", bases):
            members = [f"{name}.{ast.unparse(each.targets[0])}" for each in node.body if isinstance(each, ast.Assign)]
            return row(members[0], members[1:]) if members else MOCK
        fields = [
            (f"{field}=", self.of(module, annotation, depth) or guess_by_name(field))
            for module, field, annotation, optional in self.constructor(found)
            if not optional or (annotation and depth < _DEEPEST - 1)
        ]
        return composed(name + "({})", fields)

    def spelling(self, found: Declaration) -> str:
        assert isinstance(found.node, ast.ClassDef)
        self.imports.add(found.module.name)
        return f"{found.module.name}.{found.node.name}"

    def constructor(self, found: Declaration, depth: int = 0) -> list[tuple[Module, str, ast.expr | None, bool]]:
        """Each parameter's module, name and annotation, and whether it has a default."""
        module, node = found
        assert isinstance(node, ast.ClassDef)
        for member in node.body:
            if isinstance(member, ast.FunctionDef) and member.name == "__init__":
                return [(module, each.arg, each.annotation, bool(default)) for each, default in parameters(member)[1:]]
        parents = (self._modules.lookup(module, ast.unparse(base)) for base in node.bases if depth < _DEEPEST)
        classes = (each for each in parents if isinstance(each, Declaration) and isinstance(each.node, ast.ClassDef))
        inherited = [field for each in classes for field in self.constructor(each, depth + 1)]
        is_record = node.decorator_list or re.search(
            "NamedTuple|Model|TypedDict", " ".join(map(ast.unparse, node.bases))
        )
        own = [
            (module, ast.unparse(member.target), member.annotation, member.value is not None)
            for member in node.body
            if is_record and isinstance(member, ast.AnnAssign) and not re.search("ClassVar|init=", ast.unparse(member))
        ]
        return list({field[1]: field for field in inherited + own}.values())


def parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[tuple[ast.arg, ast.expr | None]]:
    """The named parameters, each with its default."""
    spec = function.args
    ordered = spec.posonlyargs + spec.args
    defaults = [None] * (len(ordered) - len(spec.defaults)) + spec.defaults + spec.kw_defaults
    return list(zip(ordered + spec.kwonlyargs, defaults, strict=True))


def guess_by_name(name: str) -> Values:
    number = re.search(r"(^|_)(n|i|x|y|a|b|id|count|size|limit|total|amount|price|rate|index|num\w*|timeout)$", name)
    return PLAIN_TYPES["int" if number else "str"]._replace(real=False, hostile=())


def _union(options: Sequence[Values | None]) -> Values | None:
    """The plain value comes from one option, a real one if possible. The other real options count as hostile."""
    known = sorted((each for each in options if each), key=lambda each: (each.plain == "None", not each.real))
    if not known or (known[0].plain == "None" and None in options):
        return None
    usable = [known[0], *(each for each in known[1:] if each.real)]
    hostile = [*(Value(each.plain) for each in usable[1:]), *(value for each in usable for value in each.hostile)]
    return known[0]._replace(hostile=tuple(dict.fromkeys(hostile)))
