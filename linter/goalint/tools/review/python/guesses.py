"""What a parameter with no annotation takes, going by the tests' calls, its default, and how the body uses it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from goalint.tools.review.probes.values import Values
from goalint.tools.review.python.values import PLAIN_TYPES, PythonTypes, guess_by_name

_BY_USE = (
    (
        "str",
        r"{0}\.(r?strip|lstrip|r?split|splitlines|lower|upper|title|startswith|endswith|replace|encode|r?partition)\(",
    ),
    ("dict", r"{0}\.(items|keys|values|get|setdefault)\(|{0}\['"),
    ("list", r"\bin {0}\b(?![.\[(])|\b(len|sum|max|min|sorted|enumerate|zip)\({0}[,)]|{0}\[|{0}\.(append|pop|sort)\("),
    ("int", r"{0} (-|\*|//?|%|<|>)=? |(-|\*|//?|<|>)=? {0}\b(?![.\[(])|{0} [+=!]=? -?\d|range\({0}\)"),
)
"""Uses that give a type away, with `{0}` for the parameter: `x.strip(`, `x.items(`, `len(x)`, `x - 1`."""
_RAISES = "aises"
"""It is in both `pytest.raises` and `assertRaises`."""


def guess(types: PythonTypes, name: str, example: ast.expr | None, function: ast.AST) -> Values:
    values = _values_like(types, example) if example else None
    if values is None:
        body = ast.unparse(function)
        used_as = next((kind for kind, use in _BY_USE if re.search(use.format(rf"\b{name}"), body)), None)
        by_name = PLAIN_TYPES["int" if guess_by_name(name).plain == PLAIN_TYPES["int"].plain else "str"]
        values = {"dict": types.mapping(), "list": types.sequence(None)}.get(used_as or "")
        values = values or PLAIN_TYPES.get(used_as or "", by_name)
    return values._replace(real=False)


def _values_like(types: PythonTypes, example: ast.expr) -> Values | None:
    if isinstance(example, ast.UnaryOp):
        return _values_like(types, example.operand)
    if isinstance(example, ast.List | ast.Tuple):
        first = _values_like(types, example.elts[0]) if example.elts else None
        return types.sequence(first and first._replace(plain=ast.unparse(example.elts[0])))
    if isinstance(example, ast.Dict):
        return types.mapping()._replace(hostile=types.mapping().hostile[:1])
    return PLAIN_TYPES.get(type(example.value).__name__) if isinstance(example, ast.Constant) else None


def examples(tests: Iterable[ast.Module], function: str, names: Sequence[str]) -> dict[str, ast.expr]:
    """The literal arguments of the fullest call that a test makes without expecting an error."""
    calls = (
        call
        for tree in tests
        for call in _calls_that_must_work(tree)
        if ast.unparse(call.func).rpartition(".")[2] == function
    )
    passed = (
        {**dict(zip(names, call.args, strict=False)), **{k.arg or "": k.value for k in call.keywords}} for call in calls
    )
    literal = [{name: node for name, node in each.items() if _is_literal(node)} for each in passed]
    return max(literal, key=len, default={})


def expected_errors(tests: Iterable[ast.Module], function: str) -> Iterator[str]:
    """The exceptions that tests expect of the function, which are then part of its contract."""
    for node in (node for tree in tests for node in ast.walk(tree) if isinstance(node, ast.With | ast.Expr)):
        opening = node.items[0].context_expr if isinstance(node, ast.With) else node.value
        expects = isinstance(opening, ast.Call) and opening.args and _RAISES in ast.unparse(opening.func)
        if expects and re.search(rf"\b{function}\b", ast.unparse(node)):
            yield from re.findall(r"\w+Error", ast.unparse(opening))


def _calls_that_must_work(tree: ast.AST) -> Iterator[ast.Call]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.With) and _RAISES in ast.unparse(node.items[0]):
            continue
        if isinstance(node, ast.Call):
            yield node
        pending.extend(reversed(list(ast.iter_child_nodes(node))))


def _is_literal(node: ast.expr) -> bool:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return (bool(value) or value is False) and len(repr(value)) < 200


def boundaries(function: ast.AST, name: str) -> list[str]:
    """The constants that a parameter is compared with, and the whole numbers beside them."""
    found: list[object] = []
    for node in ast.walk(function):
        if isinstance(node, ast.Compare) and name in map(ast.unparse, (node.left, *node.comparators)):
            for value in (each.value for each in (node.left, *node.comparators) if isinstance(each, ast.Constant)):
                if type(value) is int and value <= 1000:
                    found += [value - 1, value, value + 1]
                elif type(value) is str:
                    found.append(value)
    return list(dict.fromkeys(map(repr, found)))[:6]


def looked_up_keys(function: ast.AST) -> list[str]:
    subscripts = (node.slice for node in ast.walk(function) if isinstance(node, ast.Subscript))
    keys = (node.value for node in subscripts if isinstance(node, ast.Constant))
    return list(dict.fromkeys(key for key in keys if isinstance(key, str)))
