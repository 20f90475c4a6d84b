"""Resolves names across a project's Python modules, from their syntax trees. Nothing is imported.

After `from .orders import Sale as Order`, the name `Order` leads to the class `Sale` in `orders.py`. A name from
outside the project gives its full dotted name.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.languages.python.stdlib_ast import parse_python
from goalint.repo.snapshot.trees import Snapshot

_MOST_HOPS = 8


class Module(NamedTuple):
    path: str
    root: str
    """The folder that it is imported from."""
    name: str
    tree: ast.Module


class Declaration(NamedTuple):
    module: Module
    node: ast.ClassDef | ast.expr
    """A class, or the value of an alias."""


class Modules:
    def __init__(self, snapshot: Snapshot, roots: Sequence[str]) -> None:
        self._snapshot, self._roots = snapshot, sorted(roots, key=lambda root: -len(root.strip(".")))
        self._loaded: dict[str, Module | None] = {}

    def at(self, path: str) -> Module | None:
        if path not in self._loaded:
            try:
                tree = parse_python(self._snapshot.text_or_none(path) or "")
                self._loaded[path] = Module(path, *self._import_name(path), tree)
            except (SyntaxError, ValueError, RecursionError):
                self._loaded[path] = None
        return self._loaded[path]

    def _import_name(self, path: str) -> tuple[str, str]:
        for root in self._roots:
            parts = os.path.relpath(path, root).removesuffix(".py").removesuffix("/__init__").split("/")
            if all(part.isidentifier() for part in parts):
                return root, ".".join(parts)
        return os.path.dirname(path) or ".", os.path.basename(path).removesuffix(".py")

    def lookup(self, module: Module, name: str, hops: int = _MOST_HOPS) -> Declaration | str:
        """What a dotted name is in the project, or else its full name in a library."""
        first, dot, rest = name.partition(".")
        for node in _top_level(module.tree.body):
            if isinstance(node, ast.ClassDef) and node.name == name:
                return Declaration(module, node)
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if ast.unparse(targets[0]) == name:
                    return Declaration(module, node.value)
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    if (alias.asname or alias.name.partition(".")[0]) == first:
                        whole = alias.name if alias.asname else first
                        return self._follow(_source_of(module, node) + whole + dot + rest, hops)
        return name

    def _follow(self, full: str, hops: int) -> Declaration | str:
        owner, _, name = full.rpartition(".")
        stems = (os.path.normpath(os.path.join(root, *owner.split("."))) for root in self._roots)
        paths = (path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self._snapshot)
        module = next(map(self.at, paths), None) if owner and hops else None
        return self.lookup(module, name, hops - 1) if module else full


def _source_of(module: Module, node: ast.Import | ast.ImportFrom) -> str:
    if isinstance(node, ast.Import):
        return ""
    package = module.name.split(".") + (["__init__"] if module.path.endswith("__init__.py") else [])
    return "".join(f"{part}." for part in [*(package[: -node.level] if node.level else ()), node.module] if part)


def _top_level(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from _top_level(node.body) if isinstance(node, ast.If | ast.Try) else [node]
