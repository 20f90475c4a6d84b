"""Normalises a shell script, so that two versions which must behave the same compare equal.

Comments, layout and dead statements are dropped, and locals are renamed by their order. What is left is the file's
`Substance`: one hash for each top-level definition or statement. A function that is defined once can move among its
neighbours, and any other statement keeps its place. The tree is made of `pieces.Piece`, with tree-sitter's node types.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from goalint.engine.facts.outline import Language
from goalint.engine.facts.units import Substance, Unit
from goalint.languages.pieces import Grammar, Piece, digest, parse

_GRAMMAR = Grammar(
    Language.SHELL,
    punctuation=frozenset({";", "\n"}),
    verbatim=frozenset({"string", "translated_string", "heredoc_body", "expansion", "concatenation"}),
    punctuated=frozenset({"c_style_for_statement"}),
)
_BODIES = ("program", "compound_statement", "do_group", "subshell", "if_statement", "elif_clause", "else_clause")
_CLOSERS = ("}", ")", "done", "fi", "elif_clause", "else_clause")
_TEXTS = ("word", "string_content", "raw_string", "heredoc_content", "heredoc_body", "text", "regex")
_CALLED_BY_THE_SHELL = ("command_not_found_handle",)


def substance(text: str) -> Substance:
    root, comments = parse(_GRAMMAR, text, _simplify)
    # An idle command still sets `$?`.
    if "?" not in root.texts("special_variable_name"):
        for piece in reversed(list(root.walk())):
            if piece.kind in _BODIES:
                piece.parts = list(_live(piece))
    _rename_locals(root)
    defined = Counter(_function_name(statement) for statement in root.parts)
    units, place = [], 0
    for statement in root.parts:
        name = _function_name(statement)
        movable = bool(name) and defined[name] == 1 and name not in _CALLED_BY_THE_SHELL
        place += not movable
        words = re.findall(r"[\w:.-]+", " ".join(statement.texts(*_TEXTS)))
        units.append(
            Unit(digest([statement], place), frozenset(words[1:] if name else words), (name,) if movable else ())
        )
    # A script may print its own comments as its help, as with `sed -n 2,9p "$0"`.
    prints_itself = re.search(r"\b(sed|grep|awk|head|cat)\b.*\$\{?(0|BASH_SOURCE)\b", text)
    directives = [comment for comment in comments if prints_itself or re.match(r"#(!|SBATCH|PBS|compdef)", comment)]
    units.append(Unit(digest([], directives), frozenset()))
    computed_calls = [piece for piece in root.walk() if piece.kind == "command_name" and piece.parts[0].kind != "word"]
    fragments = re.findall(r"[\w:.-]+", " ".join(part for call in computed_calls for part in call.texts(*_TEXTS)))
    # A script that runs its first argument can call any of its functions.
    dispatches = any(
        re.fullmatch(r"[@1]", "".join(call.texts("variable_name", "special_variable_name"))) for call in computed_calls
    )
    return Substance(tuple(units), fragments=frozenset([*fragments, *([""] if dispatches else [])]))


def _simplify(piece: Piece) -> Piece:
    kinds = [part.kind for part in piece.parts]
    if piece.kind == "expansion" and kinds == ["${", "variable_name", "}"] and not piece.parts[1].text.isdigit():
        return Piece("simple_expansion", "", [Piece("$", "$"), piece.parts[1]])
    if piece.kind == "function_definition":
        piece.parts = [part for part in piece.parts if part.kind not in ("function", "(", ")")]
    return piece


def _function_name(statement: Piece) -> str:
    return statement.parts[0].text if statement.kind == "function_definition" else ""


def _live(body: Piece) -> Iterator[Piece]:
    """Its statements without the idle ones. The last of a list gives its status, so it stays."""
    in_test = body.kind in ("if_statement", "elif_clause")
    for part, following in zip(body.parts, [*body.parts[1:], None], strict=False):
        in_test = in_test and part.kind != "then"
        if in_test or following is None or following.kind in (*_CLOSERS, "&") or not _is_idle(part):
            yield part


def _is_idle(statement: Piece) -> bool:
    """Whether it does nothing, like `x=$x`, `if false; then …; fi`, `:` and `true`."""
    if statement.kind == "variable_assignment" and statement.has("=") and len(statement.parts) == 3:
        name, _, value = statement.parts
        return [piece.text for piece in value.walk() if piece.text not in ("", '"')] == ["$", name.text]
    if statement.kind in ("if_statement", "while_statement") and statement.parts[0].kind != "until":
        decided = statement.parts[2].kind in ("then", "do_group") and _is_command(statement.parts[1], "false")
        return decided and not statement.has("else_clause") and not statement.has("elif_clause")
    return _is_command(statement, ":") or _is_command(statement, "true")


def _is_command(statement: Piece, name: str) -> bool:
    return statement.kind == "command" and [piece.text for piece in statement.walk() if piece.text] == [name]


def _rename_locals(root: Piece) -> None:
    """Shell scope is dynamic, so a local is renamed only when no code can see it under its name."""
    functions = [statement for statement in root.parts if statement.kind == "function_definition"]
    own = {function: _locals_of(function) for function in functions}
    seen = set(re.findall(r"\w+", " ".join(root.texts(*_TEXTS))))
    for statement in root.parts:
        seen.update(set(statement.texts("variable_name")).difference(own.get(statement, ())))
    for function, names in own.items():
        # One in capitals, such as IFS or PATH, may be read by the shell or a child.
        unseen = [name for name in names if name not in seen and not name.isupper()]
        numbers = {name: f"#{place}" for place, name in enumerate(unseen)}
        for piece in function.walk():
            if piece.kind == "variable_name":
                piece.text = numbers.get(piece.text, piece.text)


def _locals_of(function: Piece) -> list[str]:
    declarations = [piece for piece in function.walk() if piece.kind == "declaration_command" and piece.has("local")]
    names = [
        part.texts("variable_name")[:1]
        for declaration in declarations
        if not any("x" in option for option in declaration.texts("word") if option.startswith("-"))
        for part in declaration.parts
    ]
    return list(dict.fromkeys(name for first in names for name in first))
