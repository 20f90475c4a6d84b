"""Renames a Python function's locals by their order, so that two versions which differ only in those compare equal.

    def _area(width): size = width * 2      # becomes `def _area(#1.0): #1.1 = #1.0 * 2`

A new name is the scope's depth and the variable's position. A name stays if other code can see it, as a parameter of
a public function does. The tree is made of `pieces.Piece`, whose kinds are tree-sitter's node types.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator

from goalint.languages.pieces import Piece

_FUNCTIONS = frozenset({"function_definition", "lambda"})
_COMPREHENSIONS = frozenset(
    {"list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"}
)
_DEFINITIONS = frozenset({*_FUNCTIONS, "class_definition"})
_BINDERS = {"assignment": "left", "augmented_assignment": "left", "for_statement": "left", "named_expression": "name"}
"""The kinds that bind names, with the role of the part that holds them."""
_NOT_VARIABLES = {("attribute", "attribute"), ("keyword_argument", "name")}
"""The `b` in `a.b` and in `f(b=1)`, by its parent's kind and its own role."""
_IMPORTS = ("import_statement", "import_from_statement")


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def reads_its_locals(function: Piece) -> bool:
    return not {"locals", "vars", "eval", "exec"}.isdisjoint(function.texts("identifier"))


def _targets(target: Piece) -> Iterator[str]:
    if target.kind == "identifier":
        yield target.text
    elif target.kind not in ("attribute", "subscript"):
        for part in target.parts:
            yield from _targets(part)


def bound_names(statement: Piece) -> Iterator[str]:
    """The names that `statement` binds in the scope where it stands."""
    for piece in Piece("block", "", [statement]).walk(_DEFINITIONS):
        if piece.kind in _BINDERS:
            for target in piece.all(_BINDERS[piece.kind]):
                yield from _targets(target)
        elif piece.kind == "as_pattern_target":
            yield from _targets(piece)
        elif piece.kind in _DEFINITIONS:
            yield from (name.text for name in piece.all("name"))
        elif piece.kind == "binds":  # `tokens` makes one for each imported name.
            yield piece.text


def bound_in(function: Piece) -> list[str]:
    """The variables of its own that a function's body binds, in order."""
    body = function.parts[-1]
    shared = ("global_statement", "nonlocal_statement", *_IMPORTS)
    pieces = list(body.walk(_DEFINITIONS))
    kept = {name for piece in pieces if piece.kind in shared for name in piece.texts("identifier")}
    # A class's name shows in its instances, and a decorator may register a function by its name.
    kept.update(piece.parts[1].text for piece in pieces if piece.kind == "class_definition")
    for piece in pieces:
        if piece.kind == "decorated_definition":
            kept.update(name.text for name in piece.parts[-1].all("name"))
    return [name for name in dict.fromkeys(bound_names(body)) if name not in kept]


def rename_locals(root: Piece) -> None:
    keywords = {piece.parts[0].text for piece in root.walk() if piece.kind == "keyword_argument"}
    _Renamer(keywords).visit(root, ChainMap())


class _Renamer:
    def __init__(self, keywords: set[str]) -> None:
        self._keywords = keywords
        """The names that some call in the file passes as keywords."""

    def visit(self, piece: Piece, scope: ChainMap[str, str], decorated: bool = False) -> None:
        if piece.kind == "identifier":
            piece.text = scope.get(piece.text, piece.text)
        elif piece.kind in _FUNCTIONS:
            self._function(piece, scope, decorated)
        elif piece.kind in _COMPREHENSIONS:
            self._comprehension(piece, scope)
        elif piece.kind == "class_definition":
            attributes = {name: name for name in bound_names(piece.parts[-1])}
            self._visit_all(piece.parts[:-1], scope)
            self.visit(piece.parts[-1], scope.new_child(attributes) if scope else scope)
        elif piece.kind == "interpolation" and piece.has("="):
            # `f"{x=}"` prints its own source.
            piece.text = " ".join(piece.texts("identifier"))
            self._visit_all(piece.parts, scope)
        elif piece.kind not in (*_IMPORTS, "global_statement"):
            parts = piece.parts[1:] if piece.kind == "keyword_pattern" else piece.parts
            for part in parts:
                if (piece.kind, part.role) not in _NOT_VARIABLES:
                    self.visit(part, scope, piece.kind == "decorated_definition")

    def _visit_all(self, pieces: list[Piece], scope: ChainMap[str, str]) -> None:
        for piece in pieces:
            self.visit(piece, scope)

    def _function(self, function: Piece, outer: ChainMap[str, str], decorated: bool) -> None:
        parameters = [parameter for part in function.all("parameters") for parameter in part.parts]
        names = [name for parameter in parameters for name in _parameter_name(parameter)]
        spelled = "".join(name.text for name in function.all("name"))
        # Callers may pass a parameter by its name, and a decorator may read the signature.
        is_internal = not decorated and (is_private(spelled) or not spelled or len(outer.maps) > 1)
        unrenamed = {name.text for name in names if not is_internal or name.text in self._keywords}
        unrenamed -= {
            name.text for parameter in parameters if _is_splat(parameter) for name in _parameter_name(parameter)
        }
        declared = [piece for piece in function.parts[-1].walk(_DEFINITIONS) if piece.kind == "global_statement"]
        unrenamed.update(name for piece in declared for name in piece.texts("identifier"))
        own = list(dict.fromkeys([*(name.text for name in names), *bound_in(function)]))
        if reads_its_locals(function):
            unrenamed.update(own)
        inner = outer.new_child(_numbered([name for name in own if name not in unrenamed], outer))
        inner.update((name, name) for name in unrenamed)
        self._visit_all([part for part in function.parts[:-1] if part.role != "parameters"], outer)
        for parameter in parameters:
            self._visit_all([*parameter.all("type"), *parameter.all("value")], outer)
        self._visit_all([*names, function.parts[-1]], inner)

    def _comprehension(self, comprehension: Piece, outer: ChainMap[str, str]) -> None:
        clauses = [part for part in comprehension.parts if part.kind == "for_in_clause"]
        names = [name for clause in clauses for target in clause.all("left") for name in _targets(target)]
        inner = outer.new_child(_numbered(list(dict.fromkeys(names)), outer))
        for part in comprehension.parts:
            for piece in part.parts if part is clauses[0] else [part]:
                self.visit(piece, outer if part is clauses[0] and piece.role == "right" else inner)


def _numbered(names: list[str], outer: ChainMap[str, str]) -> dict[str, str]:
    return {name: f"#{len(outer.maps)}.{place}" for place, name in enumerate(names)}


def _parameter_name(parameter: Piece) -> list[Piece]:
    return [piece for piece in parameter.walk() if piece.kind == "identifier"][:1]


def _is_splat(parameter: Piece) -> bool:
    return any(piece.kind.endswith("splat_pattern") for piece in (parameter, *parameter.parts[:1]))
