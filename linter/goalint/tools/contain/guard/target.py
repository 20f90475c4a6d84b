"""Reads the command line's words for a guard: which function it is, and what it is called with."""

from __future__ import annotations

import ast
import json
import re
from enum import StrEnum
from typing import NamedTuple

from goalint.base.errors import GoalintError
from goalint.engine.facts.outline import Language


class GuardKind(StrEnum):
    URL = "url"
    PATH = "path"


class GuardTarget(NamedTuple):
    text: str
    language: Language
    place: str
    """A Python module, or a Go package."""
    name: str


class Role(StrEnum):
    INPUT = "input"
    ROOT = "root"
    CONSTANT = "constant"


class GuardArgument(NamedTuple):
    role: Role
    keyword: str = ""
    constant: object = None


_ROLES = {"url": Role.INPUT, "path": Role.INPUT, "input": Role.INPUT, "root": Role.ROOT}
_CONSTANTS = {"true": True, "false": False, "nil": None, "null": None}


def parse_target(text: str) -> GuardTarget:
    """A place with a slash, or `.`, is a Go package, unless it names a Python file."""
    place, _, name = text.rpartition(":")
    if place.endswith(".py"):
        place = place.removeprefix("./").removesuffix(".py").replace("/", ".")
    language = Language.GO if "/" in place or place in (".", "..") else Language.PYTHON
    words = name.split(".") + (place.split(".") if language is Language.PYTHON else [])
    # Matches a path that `go` cannot take for a flag, a pattern, a file or a version.
    is_package = re.fullmatch(r"(?![-/]|.*\.\.\.|.*\.go$)[\w./~+-]+", place)
    if not is_package or not all(map(str.isidentifier, words)):
        raise GoalintError(f"cannot read the target `{text}`: write module:function, or ./package:Func for Go")
    return GuardTarget(text, language, place, name)


def default_arguments(kind: GuardKind, parameters: int) -> list[GuardArgument]:
    roles = (Role.ROOT, Role.INPUT) if kind is GuardKind.PATH and parameters > 1 else (Role.INPUT,)
    return [GuardArgument(role) for role in roles]


def parse_arguments(text: str, kind: GuardKind) -> list[GuardArgument]:
    """Reads `--args`, which is written as in a call: `path, root`, or `url, ["a.test"], strict=true`."""
    try:
        call = ast.parse(f"guard({text})", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and all(k.arg for k in call.keywords)):
            raise ValueError(text)
        arguments = [*map(_argument, call.args), *(_argument(each.value, each.arg or "") for each in call.keywords)]
    except (SyntaxError, ValueError, TypeError):
        example = "path,root" if kind is GuardKind.PATH else "url,true"
        raise GoalintError(f"cannot read --args `{text}`: list names and constants, as in {example}") from None
    roles = [each.role for each in arguments]
    if roles.count(Role.INPUT) != 1:
        raise GoalintError(f"--args must have `{kind}` once, where the input goes")
    if kind is GuardKind.URL and Role.ROOT in roles:
        raise GoalintError("--args has `root`, which only a path guard gets")
    return arguments


def _argument(node: ast.expr, keyword: str = "") -> GuardArgument:
    if isinstance(node, ast.Name) and node.id in _ROLES:
        return GuardArgument(_ROLES[node.id], keyword)
    value = _CONSTANTS[node.id] if isinstance(node, ast.Name) and node.id in _CONSTANTS else ast.literal_eval(node)
    return GuardArgument(Role.CONSTANT, keyword, json.loads(json.dumps(value)))


def call_text(target: GuardTarget, kind: GuardKind, arguments: list[GuardArgument]) -> str:
    """Such as `safe_join(root, path)`."""
    words = []
    for role, keyword, constant in arguments:
        word = {Role.INPUT: kind, Role.ROOT: "root", Role.CONSTANT: json.dumps(constant)}[role]
        words.append(f"{keyword}={word}" if keyword else word)
    return f"{target.name}({', '.join(words)})"
