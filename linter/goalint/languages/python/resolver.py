"""Python's names and imports. A module is a file, and every name that its top level binds is a member of it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.engine.facts.nodes import Assign, Import, Name, Record
from goalint.engine.facts.outline import Language
from goalint.engine.flow.effects import changed_names, statements
from goalint.engine.link.files import SourceFile
from goalint.engine.link.names import External, Package, Symbol, Variable
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program
from goalint.engine.link.resolver import Resolver
from goalint.languages.python.modules import PythonModules
from goalint.languages.python.support import PROJECT_FILES

_TYPE_WRAPPERS = r"(?:typing\.|t\.)?(?:Optional|Final|ClassVar|Annotated|type|Type)\[(.*)\]$"
"""Matches `typing.Optional[Settings]`."""


def modules_of(program: Program) -> PythonModules:
    resolver = program.names.resolver(Language.PYTHON)
    assert isinstance(resolver, PythonResolver)
    return resolver.modules


class PythonResolver(Resolver):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.modules = PythonModules(program)

    # Names

    def lookup(self, file: SourceFile, name: str, variables: bool) -> list[Symbol]:
        """Tries variables, definitions and imports, the file that runs this code from a string, then `import *`."""
        names = self.program.names
        if variables and name in names.variables(file):
            return [Variable(file, name)]
        found: list[Symbol] = [*file.named(name)]
        for statement in file.imports:
            if _bound_by(statement) == name:
                whole = statement.alias or statement.name
                package = self.imported(file, statement.module if whole else name)
                found += names.member(package, statement.name) if statement.name else [package]
        if found:
            return list(dict.fromkeys(found))
        if file in names.hosts:
            return names.lookup(names.hosts[file], name)
        for statement in file.imports:
            if statement.alias == "*":
                package = self.imported(file, statement.module)
                if isinstance(package, Package) or not file.support.is_builtin(name):
                    found += names.member(package, name)
        return [each for each in found if not isinstance(each, External)] or found or [External(name)]

    def member(self, package: Package, name: str) -> list[Symbol]:
        path = self.modules.path(package.place)
        file = self.program.file(path) if path else None
        found = [each for each in self.program.names.lookup(file, name) if each != External(name)] if file else []
        inner = joined(package.place, name)
        return found or ([Package(package.language, inner)] if self.modules.exists(inner) else [])

    def variables(self, file: SourceFile) -> set[str]:
        body = file.module.node.body
        bound = set()
        targets = [target for stmt in statements(body) if isinstance(stmt, Assign) for target in stmt.targets]
        while targets:
            target = targets.pop()
            if isinstance(target, Record):
                targets += target.values
            elif isinstance(target, Name):
                bound.add(target.id)
        static = {each.name for each in file.definitions} | {_bound_by(each) for each in file.imports}
        return bound | (changed_names(body).keys() - static)

    def type_name(self, declared: str) -> str:
        while wrapped := re.match(_TYPE_WRAPPERS, declared):
            declared = wrapped.group(1).strip("'\"")
        return next((part.strip() for part in re.split(r"[|,]", declared) if part.strip() != "None"), "")

    # Imports

    def imported(self, file: SourceFile, module: str) -> Package | External:
        stem = self.modules.stem(module, file.folder)
        return External(module) if stem is None else Package(file.language, stem)

    def package_of(self, file: SourceFile) -> Package:
        return Package(file.language, file.path.removesuffix(".py").removesuffix("/__init__"))

    def import_name(self, package: Package) -> str:
        return self.modules.dotted_name(package.place)

    def import_word(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        return re.split(r"[/.-]", folder if name == "__init__.py" else name.removesuffix(".py"))[-1]

    def imported_paths(self, file: SourceFile) -> Iterator[str]:
        """A module's packages are loaded with it, and an imported name may be a module too."""
        for statement in file.imports:
            if isinstance(package := self.imported(file, statement.module), Package):
                stems = [*ancestors(package.place)[:-1], joined(package.place, statement.name)]
                yield from filter(None, map(self.modules.path, stems))

    # Programs

    def run_target(self, target: str, folder: str) -> list[str] | None:
        stem = self.modules.stem(target, folder)
        if stem is None:
            return None
        return [path for each in (stem, f"{stem}/__main__") if (path := self.modules.path(each))]

    def installed(self, command: str) -> list[str] | None:
        """Finds a console script, as in `tool = "package.cli:main"`."""
        for path in self.program.snapshot.entries:
            if path.rpartition("/")[2] in PROJECT_FILES:
                text = self.program.snapshot.text_or_none(path) or ""
                if found := re.search(rf"""(?m)(?:^|["'\s]){re.escape(command)}["']? *= *["']?([\w.]+):""", text):
                    stem = self.modules.stem(found[1], posixpath.dirname(path))
                    return list(filter(None, [self.modules.path(stem or "")]))
        return None


def _bound_by(statement: Import) -> str:
    return statement.alias or statement.module.partition(".")[0]
