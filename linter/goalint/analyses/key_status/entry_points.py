"""Tells whether code outside the tree may call a function that nothing in the tree reaches.

package pool                       package main
func Start() { spawn() }           func Start() { spawn() }
// a user of the library may       // nobody can
"""

from __future__ import annotations

from collections.abc import Callable

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program


def _is_go_library(_program: Program, file: SourceFile) -> bool:
    return file.package != "main" and "internal" not in file.folder.split("/")


def _is_python_library(program: Program, file: SourceFile) -> bool:
    """It is in a package or in a project that can be installed, and is no lone script."""
    tree = program.snapshot
    if f"{file.folder}/__init__.py".lstrip("/") in tree:
        return not file.path.endswith("__main__.py")
    return "__main__" not in file.module.words and any(name in tree for name in ("pyproject.toml", "setup.py"))


_IS_LIBRARY: dict[Language, Callable[[Program, SourceFile], bool]] = {
    Language.GO: _is_go_library,
    Language.PYTHON: _is_python_library,
}


def is_importable(program: Program, file: SourceFile) -> bool:
    """Whether another project can import a file."""
    return _IS_LIBRARY[file.language](program, file)


def may_be_called_from_outside(program: Program, definition: Definition) -> bool:
    """Whether it or a caller is a library's public function, or a public method, which a framework may call."""
    callers = [definition]
    for where in callers:
        file = where.file
        is_private = file.support.is_private(where.name) or (where.name[:1] == "_" and where.name[-2:] != "__")
        if not is_private and (where.owner or is_importable(program, file)):
            return True
        callers += {use.caller for use in references(program, where, (Role.PRODUCTION,))}.difference(callers)
    return False
