"""Tells a library's public API from the public names of an application, which nobody else imports.

    pool/pool.go          func Start()      API, in a module that others can import
    cmd/shop/db/db.go     func Open()       not API: it is part of a command
    shop/cart.py          def total():      API, unless the project declares a program and does not export the name

In a tree that declares no entry point, every public name is API.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property

from goalint.analyses.env.text_search.files import files_naming
from goalint.analyses.key_status.entry_points import is_importable
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.packages import ancestors
from goalint.engine.link.program import Program
from goalint.engine.link.roles import role_by_name

_PRODUCTION = (Role.PRODUCTION,)
# Matches `[project.scripts]` and `console_scripts`.
_DECLARES_A_PROGRAM = r"\[(?:project|tool\.poetry)\.(?:gui-)?scripts\]|console_scripts"
# Matches `shop/__main__.py`, `app/main.py` and `Procfile`.
_STARTS_A_PROGRAM = r"(?:[\w-]+/){0,3}(?:__main__|main|manage|[aw]sgi)\.py|(?:app|server|bot|run|cli)\.py|Procfile"
# Matches a classifier for libraries, and the tools that make a reference from the code.
_DOCUMENTS_AN_API = r":: Libraries|sphinx\.ext\.autodoc|autoapi|mkdocstrings|pdoc"
_PROJECT_FILES = r"(?:[\w-]+/){0,2}(?:pyproject\.toml|setup\.(?:py|cfg)|mkdocs\.yml|conf\.py)"


def _is_manual(path: str) -> bool:
    return bool(re.fullmatch(r"(?i)readme\.\w+|docs?/(?:.*/)?(?:api|reference|usage)[\w/-]*\.(?:md|rst)", path))


class PublicNames:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._rules: dict[Language, Callable[[Definition, str], bool]] = {
            Language.GO: self._is_in_go_api,
            Language.PYTHON: self._is_in_python_api,
        }
        self._is_go_library = cache(self._go_library_has)

    def has(self, where: Definition, name: str) -> bool:
        """Whether other projects may use `name`, which is that of `where` or of one of its members."""
        is_private = where.file.support.is_private(name) or (name[:1] == "_" and name[-2:] != "__")
        return not is_private and self._rules[where.file.language](where, name)

    def _is_in_go_api(self, where: Definition, name: str) -> bool:
        if self._is_go_library(where.file):
            return True
        # A library can hand out a type of an internal package, with its members.
        kind = where.name if where.is_class else where.owner
        paths = self._program.paths_mentioning(kind, where.file.language, _PRODUCTION) if kind else []
        handed_out = rb"(?m)^(?:type |\t)\w+ += +\w+\.%b$|^func .*\) \(?\*?\w+\.%b\b" % ((kind.encode(),) * 2)
        public = self._program.files(path for path in paths if "internal" not in path.split("/"))
        return any(self._is_go_library(file) and re.search(handed_out, file.data) for file in public)

    def _go_library_has(self, file: SourceFile) -> bool:
        """A package below a command belongs to it, unless it is in `pkg`."""
        program, folders = self._program, file.folder.split("/")
        if not is_importable(program, file) or ("cmd" in folders and "pkg" not in folders):
            return False
        above = (f"{folder}/main.go".lstrip("/") for folder in ancestors(file.folder))
        return "pkg" in folders or not any(each.package == "main" for each in program.files(above))

    def _is_in_python_api(self, where: Definition, name: str) -> bool:
        program, file = self._program, where.file
        if not is_importable(program, file):
            return not self._declares_a_program and "__main__" not in file.module.words
        outermost = where.qualified_name.partition(".")[0] if not where.is_module else name
        if self._documents_an_api or not self._declares_a_program:
            return True
        top = next((folder for folder in reversed([*ancestors(file.folder)]) if self._is_package(folder)), "")
        exported = program.having(outermost, [f"{top}/__init__.py"]) if top else []
        return bool(exported) or any("import" in text for _, text in files_naming(program, outermost, _is_manual))

    def _is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self._program.snapshot

    @cached_property
    def _project_text(self) -> str:
        tree = self._program.snapshot
        return "\n".join(tree.text_or_none(path) or "" for path in tree.entries if re.fullmatch(_PROJECT_FILES, path))

    @cached_property
    def _documents_an_api(self) -> bool:
        return re.search(_DOCUMENTS_AN_API, self._project_text) is not None

    @cached_property
    def _declares_a_program(self) -> bool:
        program = self._program
        paths = (path for path in program.snapshot.entries if role_by_name(path) is Role.PRODUCTION)
        if re.search(_DECLARES_A_PROGRAM, self._project_text) or any(re.fullmatch(_STARTS_A_PROGRAM, p) for p in paths):
            return True
        # A script counts only in a tree that cannot be installed. Elsewhere it is likely a tool of the developers.
        return not self._project_text and bool(program.production_mentioning("__main__"))
