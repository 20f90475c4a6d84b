"""Leaves out the mutants that no test on this machine could kill.

These are edits in another platform's branch or in the condition that picks it, and the known equivalent mutants:

    if a > b: b = a                 `>=` only assigns what is there already; so too `a if a > b else b`
    if n < 0: n = -n                `<=` negates zero
    n * 1, n + 0                    `/` and `-` give the same
    text.split("=", 1)[0]           the first piece is the same whatever the limit
    return value, err               `nil`, where `if err != nil { return … }` came just before
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from goalint.engine.facts.edits import Edit, Operator
from goalint.engine.facts.nodes import (
    Assign,
    Block,
    Call,
    Const,
    Field,
    Function,
    If,
    Index,
    Node,
    Op,
    Return,
    end_of,
    start_of,
    walk,
)
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.tools.review.inputs.platforms import lines_of_other_platforms, platform_conditions

_ORDERS = ("<", "<=", ">", ">=")
_Region = tuple[int, int, Operator | None]
"""Two offsets, between which an edit of this operator changes nothing. None stands for any."""


def telling(definition: Definition, edits: Iterable[Edit]) -> list[Edit]:
    """The edits that a test could notice."""
    file, elsewhere = definition.file, lines_of_other_platforms(definition)
    regions: list[_Region] = [(start_of(at), end_of(at), None) for at in platform_conditions(definition)]
    regions += [region for node in walk(definition.node) for region in _equivalent_in(file, node)]

    def is_idle(edit: Edit) -> bool:
        within = (operator for start, end, operator in regions if start <= edit.start and edit.end <= end)
        if any(operator in (None, edit.operator) for operator in within):
            return True
        line = file.data.count(b"\n", 0, edit.start) + 1
        return line in elsewhere and (edit.operator is not Operator.EMPTIED_BODY or definition.lines[0] in elsewhere)

    return [edit for edit in edits if not is_idle(edit)]


def _equivalent_in(file: SourceFile, node: Node) -> Iterator[_Region]:
    if isinstance(node, If) and len(node.then) == 1:
        yield from _tie(file, node.test, _chosen_by(file, node))
    elif isinstance(node, Op) and node.op == "if":
        yield from _tie(file, node.args[0], {file.source(each) for each in node.args[1:]})
    elif isinstance(node, Op) and len(node.args) == 2 and isinstance(last := node.args[1], Const):
        # Python's `/` gives a float, so `* 1` is not equivalent there.
        neutral = {"+": 0, "-": 0, "<<": 0, ">>": 0} | ({"*": 1, "/": 1} if file.language is Language.GO else {})
        if node.op in neutral and neutral[node.op] == last.value:
            yield _sign_of(node, Operator.ARITHMETIC)
    elif isinstance(node, Index) and isinstance(node.owner, Call) and isinstance(callee := node.owner.callee, Field):
        end = {"split": "0", "SplitN": "0", "rsplit": "-1"}.get(callee.name)
        if file.source(node.key) == end and len(node.owner.args) > 1 and isinstance(node.owner.args[-1], Const):
            limit = node.owner.args[-1]
            yield from (
                [(start_of(limit.at), end_of(limit.at), None)] if limit.value == 1 + (callee.name == "SplitN") else ()
            )
    elif isinstance(node, Function | Block) and file.language is Language.GO:
        yield from _nil_errors(file, node.body)


def _chosen_by(file: SourceFile, node: If) -> set[str]:
    """The two values that an `if` of one assignment or return chooses between."""
    (then,), orelse = node.then, node.orelse
    if isinstance(then, Assign) and then.value and then.op == "=" and not orelse:
        return {file.source(then.targets[0]), file.source(then.value)}
    if isinstance(then, Return) and then.value:
        following = re.match(rb"[\s}]*(?:else\s*[:{]\s*)?return ([^\n]+)", file.data[end_of(then.at) :][:200])
        return {file.source(then.value), following[1].decode(errors="replace").strip()} if following else set()
    return set()


def _tie(file: SourceFile, test: Node, chosen: set[str]) -> Iterator[_Region]:
    """Where both operands are equal, it does not matter which of them is chosen, or whether zero is negated."""
    if isinstance(test, Op) and test.op in _ORDERS:
        left, right = map(file.source, test.args)
        if chosen == {left, right} or (right == "0" and chosen == {left, f"-{left}"}):
            yield _sign_of(test, Operator.BOUNDARY)


def _sign_of(node: Op, operator: Operator) -> _Region:
    return end_of(node.args[0].at), start_of(node.args[1].at), operator


def _nil_errors(file: SourceFile, body: Sequence[Node]) -> Iterator[_Region]:
    """The returns of an `err` that the last statement to name it has shown to be nil."""
    is_nil = False
    for node in body:
        text = file.source(node)
        if isinstance(node, Return) and is_nil and re.search(r"[ ,]err$", text):
            yield start_of(node.at), end_of(node.at), Operator.SWALLOWED_ERROR
        elif re.search(r"\berr\b", text):
            checks = isinstance(node, If) and file.source(node.test) == "err != nil" and not node.orelse
            is_nil = isinstance(node, If) and checks and any(isinstance(each, Return) for each in node.then[-1:])
