"""Takes out of a Python tree the statements that do nothing or never run.

    _DEBUG = False
    if _DEBUG: log()        # dropped, as are `pass`, `x = x`, docstrings, unused locals and code after a `return`

The tree is made of `pieces.Piece`, whose kinds are tree-sitter's node types. A first pass marks what only looks idle by
writing the reason into the piece's `text`, which is otherwise empty. A marked statement stays, and its mark is hashed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from goalint.languages.pieces import Piece
from goalint.languages.python.scopes import bound_in, is_private, reads_its_locals

_JUMPS = ("return_statement", "raise_statement", "break_statement", "continue_statement")
_MAY_HAVE_EFFECTS = frozenset({"await", "yield", "named_expression", "subscript", "assignment", "augmented_assignment"})
_HARMLESS_CALLS = frozenset({"dict", "list", "set", "frozenset", "tuple", "object", "getLogger", "TypeVar", "compile"})
_CONSTANTS = {"true": True, "false": False, "none": False}
_SHOW_THEIR_DOCSTRING = frozenset({"command", "group", "callback", "tool"})


def is_inert(value: Piece) -> bool:
    """Whether evaluating it does nothing but give a value."""
    for piece in value.walk(frozenset({"lambda"})):
        if piece.kind in _MAY_HAVE_EFFECTS or piece.kind.endswith(("comprehension", "splat")):
            return False
        if piece.kind == "call" and "".join(piece.parts[0].texts("identifier")[-1:]) not in _HARMLESS_CALLS:
            return False
    return True


def drop_dead_code(root: Piece) -> None:
    pieces = list(root.walk())
    flags = _constant_flags(root)
    for piece in pieces:
        if piece.kind == "decorated_definition" and _shows_docstring(piece):
            _keep_docstring(piece.parts[-1].parts[-1])
        elif piece.kind == "class_definition":
            # In a class, `x = x` copies a global.
            for statement in piece.parts[-1].parts:
                if statement.has("assignment"):
                    statement.text = "in a class"
        elif piece.kind == "try_statement":
            # Here a bare name is a test for `NameError`, and `x = x` likewise.
            for statement in piece.parts[2].parts:
                if statement.has("assignment") or statement.has("identifier"):
                    statement.text = "may raise"
        elif piece.kind == "function_definition" and any(inner.kind == "yield" for inner in piece.parts[-1].walk()):
            piece.text = "may be a generator"
    if "__doc__" in root.texts("identifier"):
        for piece in pieces:
            if piece.kind in ("module", "block"):
                _keep_docstring(piece)
    for piece in reversed(pieces):
        if piece.kind in ("module", "block"):
            piece.parts = list(_live(piece.parts, flags))
        elif piece.kind == "function_definition":
            _drop_unused_locals(piece)


def _shows_docstring(decorated: Piece) -> bool:
    """Whether a decorator such as `@app.command` makes the docstring a help text."""
    return any(not _SHOW_THEIR_DOCSTRING.isdisjoint(part.texts("identifier")) for part in decorated.parts[:-1])


def _keep_docstring(body: Piece) -> None:
    if body.parts and body.parts[0].kind == "expression_statement" and body.parts[0].has("string"):
        body.parts[0].text = "shown to users"


def _constant_flags(root: Piece) -> dict[str, bool]:
    """The private constants that are only ever set to one truth value."""
    assignments = [piece for piece in root.walk() if piece.kind in ("assignment", "augmented_assignment")]
    times_set = Counter(name for assignment in assignments for name in assignment.parts[0].texts("identifier"))
    rebound = {name for piece in root.walk() if piece.kind == "global_statement" for name in piece.texts("identifier")}
    top = [part.parts[0].parts for part in root.parts if part.kind == "expression_statement" and part.has("assignment")]
    return {
        name.text: _CONSTANTS[value.kind]
        for name, *_, value in top
        if value.kind in _CONSTANTS and is_private(name.text) and name.text.isupper()
        if times_set[name.text] == 1 and name.text not in rebound
    }


def _live(statements: list[Piece], flags: dict[str, bool]) -> Iterator[Piece]:
    for statement in statements:
        for taken in _reduced(statement, flags):
            yield taken
            if taken.kind in _JUMPS:
                return


def _reduced(statement: Piece, flags: dict[str, bool]) -> list[Piece]:
    """What remains of `statement` once constant conditions are decided."""
    kind, parts = statement.kind, statement.parts
    if kind == "pass_statement" or (kind == "expression_statement" and not statement.text and _is_idle(parts)):
        return []
    if kind == "assert_statement" and _truth(parts[1], flags):
        return []
    if kind == "while_statement" and _truth(parts[1], flags) is False:
        return [inner for clause in statement.all("alternative") for inner in clause.parts[-1].parts]
    return _live_branches(statement, flags) if kind == "if_statement" else [statement]


def _is_idle(expressions: list[Piece]) -> bool:
    if len(expressions) != 1:
        return False
    value = expressions[0]
    if value.kind == "assignment":
        return len(value.parts) == 3 and value.parts[1].kind == "=" and _are_the_same_name(*value.parts[::2])
    return value.kind in ("identifier", "ellipsis", "integer", *_CONSTANTS) or (
        value.kind == "string" and not value.has("interpolation")
    )


def _are_the_same_name(left: Piece, right: Piece) -> bool:
    return left.kind == right.kind == "identifier" and left.text == right.text


def _live_branches(statement: Piece, flags: dict[str, bool]) -> list[Piece]:
    """An `if` without the branches that cannot run. One that stays has only tests and bodies as its parts."""
    branches: list[Piece] = []
    for clause in (statement, *statement.all("alternative")):
        test = clause.part("condition")
        body = clause.part("consequence") or clause.parts[-1]
        truth = _truth(test, flags) if test else True
        if truth and not branches:
            return body.parts
        if truth:
            branches += [body] if body.parts else []
            break
        if truth is None and test:
            branches += [test, body]
    if len(branches) == 2 and not branches[1].parts and is_inert(branches[0]):
        return []
    return [Piece("if_statement", "", branches)] if branches else []


def _truth(test: Piece, flags: dict[str, bool]) -> bool | None:
    if test.kind in _CONSTANTS or test.kind == "identifier":
        return _CONSTANTS.get(test.kind, flags.get(test.text))
    if test.kind == "integer" and test.text.isdigit():
        return bool(test.text.strip("0"))
    if test.kind == "not_operator":
        inner = _truth(test.parts[1], flags)
        return None if inner is None else not inner
    if test.kind not in ("boolean_operator", "comparison_operator") or len(test.parts) != 3:
        return None
    left, operator, right = test.parts
    # Only single digits are compared.
    if operator.text in ("==", "!=") and left.kind == right.kind == "integer" and len(left.text + right.text) == 2:
        return (left.text == right.text) == (operator.text == "==")
    if operator.text in ("and", "or"):
        decisive = operator.text == "or"
        if _truth(left, flags) is decisive or (_truth(right, flags) is decisive and is_inert(left)):
            return decisive
    return None


def _drop_unused_locals(function: Piece) -> None:
    if reads_its_locals(function):
        return
    uses = Counter(function.texts("identifier"))
    own = bound_in(function)

    def is_unused(statement: Piece) -> bool:
        if statement.kind != "expression_statement" or statement.text or not statement.has("assignment"):
            return False
        name, *_, value = statement.parts[0].parts
        # Reading an attribute may run a property.
        inert = is_inert(value) and not any(piece.kind == "attribute" for piece in value.walk())
        return name.text in own and uses[name.text] == 1 and inert

    for piece in function.walk(frozenset({"class_definition", "function_definition"})):
        if piece.kind == "block":
            piece.parts = [statement for statement in piece.parts if not is_unused(statement)]
