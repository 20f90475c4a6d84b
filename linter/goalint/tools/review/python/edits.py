"""Lists the edits that make mutants of a Python function, such as `a < b` to `a <= b`, or a call to `pass`.

It walks libcst's tree, which has each node's byte offsets. A method `_at_TYPE` gives the edits of one type of node.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import ByteSpanPositionProvider, MetadataWrapper

from goalint.base.errors import Unreadable
from goalint.engine.facts.edits import SHARED_SWAPS, Edit, Operator, is_logging

_SWAPS = SHARED_SWAPS | {
    "is": ((Operator.COMPARISON, "is not"),),
    "is not": ((Operator.COMPARISON, "is"),),
    "in": ((Operator.COMPARISON, "not in"),),
    "not in": ((Operator.COMPARISON, "in"),),
    "and": ((Operator.LOGIC, "or"),),
    "or": ((Operator.LOGIC, "and"),),
    "//": ((Operator.ARITHMETIC, "*"),),
    "//=": ((Operator.ARITHMETIC, "*="),),
    "**": ((Operator.ARITHMETIC, "*"),),
}
_NOT_ENTERED = (cst.Annotation, cst.Assert, cst.Raise, cst.MatchPattern)
"""Nothing inside these is mutated, though a `raise` is replaced as a whole."""
_TOO_MANY_DIGITS = 20
_OPENER = b"if 1:\n"
"""Lets a method be parsed by itself at its own indentation."""


def edits(source: bytes, start: int, end: int) -> list[Edit]:
    """The edits of the function between two offsets. Raises `Unreadable`."""
    start = source.rfind(b"\n", 0, start) + 1
    opener = _OPENER if source[start : start + 1].isspace() else b""
    try:
        module = cst.parse_module((opener + source[start:end]).decode() + "\n")
        return list(_EditFinder(source, module, start - len(opener)).edits())
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        raise Unreadable("libcst cannot parse it") from None


class _EditFinder:
    def __init__(self, source: bytes, module: cst.Module, offset: int) -> None:
        self._source, self._offset = source, offset
        self._spans = MetadataWrapper(module, unsafe_skip_copy=True).resolve(ByteSpanPositionProvider)
        first = module.body[0]
        self._function = cst.ensure_type(first.body.body[0] if isinstance(first, cst.If) else first, cst.FunctionDef)
        self._statement_start = 0

    def edits(self) -> Iterator[Edit]:
        body = _without_docstring(self._function.body.body)
        if not body or self._is_stub(body):
            return
        pending: list[tuple[cst.CSTNode, int]] = [(node, 0) for node in reversed(body)]
        generates = False
        while pending:
            node, self._statement_start = pending.pop()
            if isinstance(node, cst.BaseStatement | cst.BaseSmallStatement):
                self._statement_start = self._span(node)[0]
            if visit := getattr(self, f"_at_{type(node).__name__.lower()}", None):
                yield from visit(node)
            generates = generates or isinstance(node, cst.Yield)
            if not isinstance(node, _NOT_ENTERED) and not _logs(node) and not _asks_the_version(node):
                pending.extend((child, self._statement_start) for child in reversed(node.children))
        start, end = self._span(body[0])[0], self._span(body[-1])[1]
        if self._source[start:end] not in (b"return", b"return None"):
            # A generator keeps a `yield` that is never reached, so that it stays a generator.
            yield Edit(Operator.EMPTIED_BODY, start, end, "return; yield" if generates else "pass", start)

    def _is_stub(self, body: Sequence[cst.CSTNode]) -> bool:
        return len(body) == 1 and self._text(body[0]).startswith(("...", "pass", "raise NotImplementedError"))

    def _at_comparisontarget(self, node: cst.ComparisonTarget | cst.BooleanOperation) -> Iterator[Edit]:
        return self._swaps(node.operator)

    _at_booleanoperation = _at_comparisontarget

    def _at_binaryoperation(self, node: cst.BinaryOperation) -> Iterator[Edit]:
        if not _is_text(node):
            yield from self._swaps(node.operator)

    def _at_augassign(self, node: cst.AugAssign) -> Iterator[Edit]:
        if not _is_text(node.value):
            yield from self._swaps(node.operator)

    def _at_unaryoperation(self, node: cst.UnaryOperation) -> Iterator[Edit]:
        start = self._span(node.operator)[0]
        if isinstance(node.operator, cst.Not):
            end = start + len("not " if self._source.startswith(b"not ", start) else "not")
            yield Edit(Operator.LOGIC, start, end, "", self._statement_start)
        elif isinstance(node.operator, cst.Minus):
            yield Edit(Operator.ARITHMETIC, start, start + 1, "+", self._statement_start)

    def _at_integer(self, node: cst.Integer) -> Iterator[Edit]:
        if len(node.value) < _TOO_MANY_DIGITS:
            yield self._edit(Operator.BOUNDARY, node, str(node.evaluated_value + 1))

    def _at_name(self, node: cst.Name) -> Iterator[Edit]:
        if node.value in ("True", "False"):
            returned = self._source[self._statement_start : self._span(node)[0]].strip() == b"return"
            yield self._edit(Operator.RETURN_VALUE if returned else Operator.LOGIC, node, str(node.value != "True"))

    def _at_if(self, node: cst.If | cst.IfExp) -> Iterator[Edit]:
        if isinstance(node.test, cst.Name | cst.Call | cst.Attribute | cst.Subscript):
            yield self._edit(Operator.LOGIC, node.test, f"not {self._text(node.test)}")

    _at_ifexp = _at_if

    def _at_continue(self, node: cst.Continue) -> Iterator[Edit]:
        yield self._edit(Operator.LOGIC, node, "break")

    def _at_return(self, node: cst.Return) -> Iterator[Edit]:
        if node.value and self._text(node.value) not in ("None", "True", "False"):
            yield self._edit(Operator.RETURN_VALUE, node, "return None")

    def _at_raise(self, node: cst.Raise) -> Iterator[Edit]:
        yield self._edit(Operator.SWALLOWED_ERROR, node, "pass")

    def _at_expr(self, node: cst.Expr) -> Iterator[Edit]:
        call = node.value.expression if isinstance(node.value, cst.Await) else node.value
        if isinstance(call, cst.Call) and not _logs(call):
            yield self._edit(Operator.DROPPED_CALL, node, "pass")

    def _swaps(self, sign: cst.CSTNode) -> Iterator[Edit]:
        start, end = self._span(sign)
        written = self._source[start:end]
        start, end = end - len(written.lstrip()), start + len(written.rstrip())
        for operator, new in _SWAPS.get(" ".join(written.decode().split()), ()):
            yield Edit(operator, start, end, new, self._statement_start)

    def _edit(self, operator: Operator, node: cst.CSTNode, replacement: str) -> Edit:
        return Edit(operator, *self._span(node), replacement, self._statement_start)

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        span = self._spans[node]
        return span.start + self._offset, span.start + span.length + self._offset

    def _text(self, node: cst.CSTNode) -> str:
        start, end = self._span(node)
        return self._source[start:end].decode()


def _without_docstring(body: Sequence[cst.CSTNode]) -> Sequence[cst.CSTNode]:
    first = body[0].body[0] if body and isinstance(body[0], cst.SimpleStatementLine) else None
    documented = isinstance(first, cst.Expr) and isinstance(first.value, cst.SimpleString | cst.ConcatenatedString)
    return body[1:] if documented else body


def _logs(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Call) and is_logging(get_full_name_for_node(node.func) or "")


def _asks_the_version(node: cst.CSTNode) -> bool:
    """One interpreter runs the tests, so most changes to such a comparison could not be noticed."""
    return isinstance(node, cst.Comparison) and "version_info" in (get_full_name_for_node(node.left) or "")


def _is_text(node: cst.CSTNode) -> bool:
    """Arithmetic on text fails at once, and such a kill would only flatter the score."""
    if isinstance(node, cst.BinaryOperation):
        return _is_text(node.left) or _is_text(node.right)
    return isinstance(node, cst.BaseString)
