"""Normalises a Go file, so that two versions which must behave the same compare equal.

    func f(name string) { if false { log() }; use(name) }       // is hashed as `func f(#1 string) { use(#1) }`

Comments, layout and dead statements are dropped, and locals are renamed by their order. What is left is the file's
`Substance`: one hash for each top-level declaration. Their order counts only for those that run code at start-up. The
tree is made of `pieces.Piece`, whose kinds are tree-sitter's node types.
"""

from __future__ import annotations

import re
from collections import ChainMap, Counter
from collections.abc import Iterator

from goalint.engine.facts.outline import Language
from goalint.engine.facts.units import Substance, Unit
from goalint.languages.pieces import Grammar, Piece, digest, parse

_GRAMMAR = Grammar(
    Language.GO,
    punctuation=frozenset({",", ";", "(", ")", "{", "}", "\n", "\0"}),
    whole=frozenset({"interpreted_string_literal", "raw_string_literal"}),
    punctuated=frozenset({"for_clause"}),
)
# Matches `//go:embed`, `//export f` and `// +build`: the comments that a tool reads.
_DIRECTIVE = re.compile(r"//(go:|export |extern |line |\s*\+\w)")
_CONSTRAINT = re.compile(r"//(go:build|\s*\+build)\s")
# Matches `//go:noinline` and what follows, down to the `func name` that it applies to.
_ATTACHED_DIRECTIVES = re.compile(
    r"^[ \t]*//(?:go:(?!build|generate)|export ).*\n(?:\s*//.*\n)*\s*(?:\w+ +)?\(?\w*", re.M
)
_NAMES = ("identifier", "field_identifier", "type_identifier", "package_identifier")
_SCOPES = frozenset(
    {"function_declaration", "method_declaration", "func_literal", "function_type", "method_elem", "block"}
    | {"if_statement", "for_statement", "expression_switch_statement", "type_switch_statement"}
    | {"expression_case", "type_case", "default_case", "communication_case"}
)
_SPECS = ("var_spec", "const_spec", "parameter_declaration", "variadic_parameter_declaration")
_JUMPS = ("return_statement", "break_statement", "continue_statement", "goto_statement")
_FUNCTIONS = ("function_declaration", "method_declaration")
_HARMLESS_CALLS = frozenset({"make", "new", "len", "errors.New", "fmt.Errorf", "fmt.Sprintf", "regexp.MustCompile"})


def substance(text: str) -> Substance:
    root, comments = parse(_GRAMMAR, text, _simplify)
    _drop_dead_code(root)
    packages = {_bound_name(spec): spec for spec in root.walk() if spec.kind == "import_spec"}
    paths = {name: spec.parts[-1].text for name, spec in packages.items()}
    used = set(root.texts("identifier", "package_identifier", "type_identifier")) if packages else set()
    units = [
        Unit(digest([spec]), frozenset())
        for spec in root.walk()
        if spec.kind == "import_spec" and _is_imported_for_more_than_its_name(spec, used, text)
    ]
    start_up_order = 0
    for declaration in _declarations(root):
        handles = _private_names(declaration)
        runs = _runs_at_start_up(declaration)
        _Locals(paths).rename(declaration)
        start_up_order += runs
        words = frozenset(declaration.texts(*_NAMES))
        units.append(Unit(digest([declaration], runs and start_up_order), words, () if runs else handles))
    # With cgo, a comment is C code.
    directives = [comment.rstrip() for comment in comments if "C" in packages or _DIRECTIVE.match(comment)]
    attached = [" ".join(found.split("\n")[-1].split()) for found in _ATTACHED_DIRECTIVES.findall(text)]
    if directives:
        words = frozenset(re.findall(r"\w+", " ".join([*directives, *attached])))
        units.append(Unit(digest([], directives, attached), words))
    package = [name for part in root.parts if part.kind == "package_clause" for name in part.texts(*_NAMES)]
    return Substance(tuple(units), " ".join(["package", *package, *filter(_CONSTRAINT.match, directives)]))


def _simplify(piece: Piece) -> Piece:
    if piece.kind in ("parenthesized_expression", "parenthesized_type", "literal_element") and len(piece.parts) == 1:
        return piece.parts[0]
    if piece.kind in ("interpreted_string_literal", "raw_string_literal") and not set("\\\n") & set(piece.text):
        return Piece("string", piece.text[1:-1])
    if piece.kind in ("int_literal", "float_literal"):
        piece.text = piece.text.lower().replace("_", "")
    elif piece.kind == "block" and piece.parts:
        piece.parts = piece.parts[0].parts
    return piece


def _drop_dead_code(root: Piece) -> None:
    constants = [spec.parts for spec in root.walk() if spec.kind == "const_spec"]
    bound = Counter(name.text for piece in root.walk() for name in _declared_by(piece))
    # The constants that are `true` or `false`, and whose name nothing else declares.
    flags = {
        parts[0].text: parts[-1].parts[0].kind == "true"
        for parts in constants
        if bound[parts[0].text] == 1 and [part.kind for part in parts[-1].parts] in (["true"], ["false"])
    }
    for piece in reversed(list(root.walk())):
        if piece.kind in ("block", "statement_list"):
            piece.parts = list(_live(piece.parts, flags))
        elif piece.kind.endswith("_case"):
            piece.parts = [part for part in piece.parts if part.kind != "statement_list" or part.parts]
    for function in root.parts:
        if function.kind in _FUNCTIONS:
            _drop_unused_locals(function)


def _live(statements: list[Piece], flags: dict[str, bool]) -> Iterator[Piece]:
    for place, statement in enumerate(statements):
        yield from _reduced(statement, flags)
        if statement.kind in _JUMPS and not any(later.kind == "labeled_statement" for later in statements[place:]):
            return


def _reduced(statement: Piece, flags: dict[str, bool]) -> list[Piece]:
    """What remains of `statement` once constant conditions are decided."""
    kind, parts = statement.kind, statement.parts
    if kind == "empty_statement":
        return []
    if kind == "block" and not any(_declared_by(part) or part.kind.endswith("_declaration") for part in parts):
        return parts
    if kind == "assignment_statement" and parts[1].text == "=" and _is_inert(parts[2]):
        return [] if parts[0].tokens() == parts[2].tokens() or parts[0].texts(*_NAMES) == ["_"] else [statement]
    if kind == "for_statement" and _truth(parts[1], flags) is False:
        return []
    if kind == "if_statement" and parts[1].role == "condition":
        truth = _truth(parts[1], flags)
        if truth is not None:
            branch = statement.part("consequence" if truth else "alternative")
            return _reduced(branch, flags) if branch else []
        if len(parts) == 3 and not parts[2].parts and _is_inert(parts[1]):
            return []
    return [statement]


def _truth(test: Piece, flags: dict[str, bool]) -> bool | None:
    if test.kind in ("true", "false", "identifier"):
        return flags.get(test.text) if test.kind == "identifier" else test.kind == "true"
    if test.kind == "unary_expression" and test.parts[0].text == "!":
        inner = _truth(test.parts[1], flags)
        return None if inner is None else not inner
    if test.kind != "binary_expression":
        return None
    left, operator, right = test.parts
    # Only single digits are compared, since a longer number has several spellings.
    if operator.text in ("==", "!=") and left.kind == right.kind == "int_literal" and len(left.text + right.text) == 2:
        return (left.text == right.text) == (operator.text == "==")
    if operator.text in ("&&", "||"):
        decisive = operator.text == "||"
        if _truth(left, flags) is decisive or (_truth(right, flags) is decisive and _is_inert(left)):
            return decisive
    return None


def _drop_unused_locals(function: Piece) -> None:
    uses = Counter(function.texts("identifier"))

    def is_unused(statement: Piece) -> bool:
        if statement.kind not in ("short_var_declaration", "var_declaration", "const_declaration"):
            return False
        names = [name.text for piece in statement.walk() for name in _declared_by(piece)]
        return _is_inert(statement) and all(name == "_" or uses[name] == 1 for name in names)

    for piece in function.walk():
        if piece.kind in ("block", "statement_list"):
            piece.parts = [statement for statement in piece.parts if not is_unused(statement)]


def _is_inert(value: Piece) -> bool:
    """Whether evaluating it can neither act nor panic. `_ = x[n]` is how Go code checks a bound."""
    for piece in value.walk(frozenset({"func_literal"})):
        if piece.kind in ("index_expression", "slice_expression", "type_assertion_expression", "<-"):
            return False
        if piece.kind == "call_expression" and ".".join(piece.parts[0].texts(*_NAMES)) not in _HARMLESS_CALLS:
            arguments = piece.parts[-1].parts
            # `(*T)(nil)` is a conversion, and no call.
            if piece.parts[0].kind != "unary_expression" or [argument.kind for argument in arguments] != ["nil"]:
                return False
    return True


def _runs_at_start_up(declaration: Piece) -> bool:
    if declaration.kind == "function_declaration":
        return declaration.parts[1].text == "init"
    return declaration.kind == "var_spec" and not _is_inert(declaration)


def _bound_name(spec: Piece) -> str:
    alias = spec.part("name")
    return alias.text if alias else re.sub(r"[./]v\d+$", "", spec.parts[-1].text).rpartition("/")[2]


def _is_imported_for_more_than_its_name(spec: Piece, used: set[str], text: str) -> bool:
    """Any other import shows in the code that uses it, where its name is replaced by its path."""
    name = _bound_name(spec)
    return name in ("_", ".", "") or (name not in used and f"{name}." not in text)


def _declarations(root: Piece) -> Iterator[Piece]:
    """The top-level declarations. A group is split up, unless `iota` or a repeated value ties it together."""
    for declaration in root.parts:
        specs = [piece for piece in declaration.walk(frozenset(_SPECS)) if piece.kind in ("var_spec", "const_spec")]
        depends_on_order = declaration.has("const_spec") and (
            declaration.texts("iota") or not all(s.has("=") for s in specs)
        )
        if declaration.kind == "type_declaration":
            yield from declaration.parts[1:]
        elif declaration.kind in ("var_declaration", "const_declaration") and not depends_on_order:
            yield from specs
        elif declaration.kind not in ("import_declaration", "package_clause"):
            yield declaration


def _private_names(declaration: Piece) -> tuple[str, ...]:
    """The unexported names that other code must use to reach it: its own, and its receiver's type."""
    names = [name.text for name in declaration.all("name")]
    if len(names) != 1 or (names == ["main"] and declaration.kind == "function_declaration"):
        return ()
    if receiver := declaration.part("receiver"):
        names += receiver.texts("type_identifier")[:1]
    return tuple("the blank name" if name == "_" else name for name in names if not name[0].isupper())


def _declared_by(piece: Piece) -> list[Piece]:
    if piece.kind in _SPECS:
        return piece.all("name")
    names = piece.has(":=") and (piece.part("left") or piece.part("alias"))
    return names.parts if names else []


class _Locals:
    """Numbers the locals of one declaration, and spells each package by its import path."""

    def __init__(self, packages: dict[str, str]) -> None:
        self._packages = {name: f"<{path}>" for name, path in packages.items() if name != "_"}
        self._count = 0

    def rename(self, declaration: Piece) -> None:
        scope: ChainMap[str, str] = ChainMap({}, self._packages)
        self._visit(declaration, scope)

    def _visit(self, piece: Piece, scope: ChainMap[str, str]) -> None:
        if piece.kind in ("identifier", "package_identifier"):
            piece.text = scope.get(piece.text, piece.text)
            return
        if piece.kind in _SCOPES:
            scope = scope.new_child()
        # The two outermost scopes are the imports and the top level, whose names stay.
        declared = _declared_by(piece) if len(scope.maps) > 2 else []
        for part in piece.parts:
            if part.kind.endswith("_case"):
                # A type switch's name is in scope in its cases.
                self._declare(declared, scope)
            if part.role == "body" and piece.kind in (*_FUNCTIONS, "func_literal"):
                # A function's body shares the scope of its parameters.
                for statement in part.parts:
                    self._visit(statement, scope)
            elif part.role == "body" and piece.kind == "composite_literal" and piece.parts[0].kind == "map_type":
                for element in part.parts:
                    for inner in element.parts if element.kind == "keyed_element" else [element]:
                        self._visit(inner, scope)
            elif not _is_not_a_use(piece, part, declared):
                self._visit(part, scope)
        self._declare(declared, scope)

    def _declare(self, names: list[Piece], scope: ChainMap[str, str]) -> None:
        for name in names:
            if name.text != "_" and not name.text.startswith("#"):
                if name.text not in scope.maps[0]:
                    self._count += 1
                    scope[name.text] = f"#{self._count}"
                name.text = scope[name.text]


def _is_not_a_use(parent: Piece, part: Piece, declared: list[Piece]) -> bool:
    """Whether `part` gives a name, or names a struct's field, instead of using one."""
    if part.role == "key" and parent.kind == "keyed_element":
        return part.kind == "identifier"
    return (part.role == "name" and part.kind == "identifier") or (bool(declared) and part.parts is declared)
