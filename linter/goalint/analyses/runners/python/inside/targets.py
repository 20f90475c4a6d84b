"""Notes which statements of the functions under test run, and swaps a mutant's code into the live functions.

An import hook puts `__goalint_hits__.add(LINE)` before each of their statements. A swap compiles the mutated file,
and gives the new code objects to the function objects that were found through the garbage collector.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from .errors import real_path

UNSEEN = -1
"""The hit of a test that starts a process or opens a changed file, and so may run any of the code unobserved."""

_HITS = "__goalint_hits__"
_LINES_PER_FILE = 1 << 20
"""A hit is one integer: the file's number times this, plus the line. A search calls that a place."""
_SPAWN_EVENTS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty"})
_NOT_PYTHON = frozenset({"git", "uname", "ldconfig", "gcc", "cc", "ld", "file", "cat", "echo", "ls", "true", "sleep"})


class Targets:
    """The changed files, each with the first and last lines of its changed functions."""

    def __init__(self, spans: dict[str, list[list[int]]]) -> None:
        self._spans = spans
        self._paths = list(spans)
        self._names = {os.path.basename(path) for path in spans}
        self._instrumented: set[str] = set()
        self._reading_source = False
        self._live: list[FunctionType] = []
        self._caches: list[Any] = []
        self.hits: set[int] = set()

    def install(self, log: object = None) -> None:
        """Each hit goes to the `add` of `log`, or else into `hits`."""
        setattr(builtins, _HITS, log or self.hits)
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = str(loader.path)
            if os.path.basename(path) not in self._names or real_path(path) not in self._spans:
                return usual(loader, name)
            self._instrumented.add(real_path(path))
            return self.compile(path, counted=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def watch_for_unseen_runs(self) -> None:
        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open":
                path = arguments[0]
                named = type(path) is str and not self._reading_source and path.rpartition("/")[2] in self._names
                if named and real_path(path) in self._spans:
                    self.hits.add(UNSEEN)
            elif event in _SPAWN_EVENTS and os.path.basename(str(arguments[0] if arguments else "")) not in _NOT_PYTHON:
                self.hits.add(UNSEEN)

        sys.addaudithook(notice)

    def take_hits(self) -> set[int]:
        taken = set(self.hits)
        self.hits.clear()
        return taken

    def compile(self, path: str, counted: bool = False) -> CodeType:
        self._reading_source = True
        try:
            source = SourceFileLoader("", path).get_data(path)
        finally:
            self._reading_source = False
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not counted:
                return compile(source, path, "exec", dont_inherit=True)
            tree = ast.parse(source, path)
            self._count_statements(tree, real_path(path))
            return compile(tree, path, "exec", dont_inherit=True)

    def _count_statements(self, tree: ast.AST, path: str) -> None:
        functions = (ast.FunctionDef, ast.AsyncFunctionDef)
        changed = [each for each in ast.walk(tree) if isinstance(each, functions) and self._within(path, each.lineno)]
        offset = self._paths.index(path) * _LINES_PER_FILE
        for node in {id(node): node for function in changed for node in ast.walk(function)}.values():
            for field in ("body", "orelse", "finalbody"):
                block = getattr(node, field, None)
                if isinstance(block, list):
                    setattr(node, field, [each for statement in block for each in _counted(statement, offset)])

    def holds(self, code: CodeType) -> bool:
        """Whether the code is a changed function's."""
        return self._within(real_path(code.co_filename), code.co_firstlineno)

    def _within(self, path: str, line: int) -> bool:
        return any(first <= line <= last for first, last in self._spans.get(path, ()))

    def find_live(self, root: str) -> None:
        for each in gc.get_objects():
            if type(each) is FunctionType and os.path.basename(each.__code__.co_filename) in self._names:
                self._live.append(each)
            elif type(each) is functools._lru_cache_wrapper:
                code = getattr(each.__wrapped__, "__code__", None)
                if code and code.co_filename.startswith(root):
                    self._caches.append(each)

    def clear_caches(self) -> None:
        """A cached result would hide that a test depends on the function."""
        for cache in self._caches:
            cache.cache_clear()

    def loaded(self) -> dict[str, list[str]]:
        """Files of a changed one's name that loaded from `elsewhere`, and changed ones that loaded `uncounted`."""
        places = (getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values()))
        files = {real_path(path) for path in places if isinstance(path, str) and os.path.basename(path) in self._names}
        uncounted = files.intersection(self._spans) - self._instrumented
        return {"elsewhere": sorted(files.difference(self._spans)), "uncounted": sorted(uncounted)}

    def swaps(self, path: str, first: int, last: int) -> list[tuple[FunctionType, CodeType]] | None:
        """The live functions of a span, each with its code as the file now has it. None when they do not fit."""
        fresh = {(code.co_name, code.co_firstlineno): code for code in _codes(self.compile(path))}
        found = []
        for function in self._live:
            old = function.__code__
            if real_path(old.co_filename) == path and first <= old.co_firstlineno <= last:
                new = fresh.get((old.co_name, old.co_firstlineno))
                if new is None or new.co_freevars != old.co_freevars or new.co_flags != old.co_flags:
                    return None
                found.append((function, new))
        return found if found or path not in self._instrumented else None


def _counted(statement: ast.stmt, offset: int) -> Iterator[ast.stmt]:
    if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
        hit = ast.parse(f"{_HITS}.add({offset + statement.lineno})").body[0]
        for node in ast.walk(hit):
            with contextlib.suppress(AttributeError):
                ast.copy_location(node, statement)
        yield hit
    yield statement


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def places(hits: set[int]) -> list[tuple[int, int]]:
    """Each hit as the number of its file and its line. An unseen one is in file -1."""
    return [divmod(hit, _LINES_PER_FILE) for hit in hits]
