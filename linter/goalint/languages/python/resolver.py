"""Python's names and imports. A module is a file, and every name that its top level binds is a member of it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Set
from fnmatch import fnmatchcase
from functools import cached_property

from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Import, Name, Record
from goalint.engine.facts.outline import Language
from goalint.engine.flow.effects import changed_names, statements
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External, Package, Symbol, Variable
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program
from goalint.engine.link.resolver import Mention, Resolver
from goalint.engine.link.roles import role_by_name
from goalint.engine.link.workspace import searched_bytes
from goalint.languages.python.modules import PythonModules
from goalint.languages.python.support import PACKAGE_LOADERS, PROJECT_FILES, Python

_TYPE_WRAPPERS = r"(?:typing\.|t\.)?(?:Optional|Final|ClassVar|Annotated|type|Type)\[(.*)\]$"
"""Matches `typing.Optional[Settings]`."""
_MODULE_NAME = r"([A-Za-z_]\w*(?:\.\w+)*)(?::([A-Za-z_]\w*).*)?"
"""Matches `shop.wsgi` and `shop.wsgi:create_app()`."""
_PLAIN_IMPORT = r"(?m)^(?<!\\\n)[ \t]*+(?:from ([\w.]++) )?import (\([\w\s,]*+\)|[\w., *]++(?=#|$))"
"""Matches `from .a import (b, c)` and `import a.b, c`, on lines of their own."""
_MODULE_OPTIONS = frozenset({"-m", "-A", "--app", "--module", "FLASK_APP"})
_MODULE_LISTS = Python.loaders | {"include", "imports"}
"""After these even a name with no dot is a module's. Celery has the last two."""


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
        return (path for each in file.imports for path in self._loaded_by(each.module, each.name, file.folder))

    def paths_it_may_import(self, path: str, words: Set[str]) -> Iterator[str]:
        data = next(self.program.sources.read_many([path]))
        text = searched_bytes(data or b"", Language.PYTHON).decode()
        if re.search(r"\bimport\b", re.sub(_PLAIN_IMPORT, "", text)):  # Only the parser can tell what any other is.
            yield from self.paths_imported_by(path)
            return
        folder = posixpath.dirname(path)
        for source, names in re.findall(_PLAIN_IMPORT, text):
            for name in re.findall(r"[\w.*]+", names) if any(word in source + names for word in words) else ():
                yield from self._loaded_by(source, name, folder) if source else self._loaded_by(name, "", folder)

    def _loaded_by(self, module: str, name: str, importer: str) -> Iterator[str]:
        """A module's packages are loaded with it, and an imported name may be a module too."""
        if (stem := self.modules.stem(module, importer)) is not None:
            yield from filter(None, map(self.modules.path, [*ancestors(stem)[:-1], joined(stem, name)]))

    # Programs

    def run_target(self, target: str, folder: str) -> list[str] | None:
        stem = self.modules.stem(target, folder)
        if stem is None:
            return None
        return [path for each in (stem, f"{stem}/__main__") if (path := self.modules.path(each))]

    def named_by(self, mention: Mention) -> Iterator[str]:
        """A dotted name may end in something that the module defines. With a loader, `*` stands for any name."""
        word, before = mention.word, mention.before
        if "*" in word or "/" in word:
            yield from self._matching(mention) if Python.loaders.intersection(before) else ()
        if "import" in before[-1:] and "from" in before[-3:-2]:  # As in the code of `python -c`.
            word = f"{before[-2]}.{word}"
        name = re.fullmatch(_MODULE_NAME, word)
        is_run = not _MODULE_OPTIONS.isdisjoint(before[-1:])
        is_module = is_run or not _MODULE_LISTS.isdisjoint(before)
        if not name or not (is_module or re.search("[.:]", word)):
            return
        parts = name[1].split(".")
        for count in range(len(parts), 0, -1):
            member = next(iter(parts[count:]), name[2])
            for stem in self._stems("/".join(parts[:count]), mention, is_module=is_module or bool(name[2])):
                if not member or self._defines(stem, member):
                    stems = [*ancestors(stem)[:count], *([f"{stem}/__main__"] if is_run else ())]
                    yield from filter(None, map(self.modules.path, stems))
                    yield from self._inside(stem.removesuffix("/apps")) if PACKAGE_LOADERS.intersection(before) else ()

    def _stems(self, module: str, mention: Mention, *, is_module: bool) -> list[str]:
        """The modules that a name can mean. Tests and examples are a root only where their folder is named too."""
        found = self.modules.namesakes(module)
        roots = {stem: stem.removesuffix(module).rstrip("/") for stem in found}
        usual = self.modules.stem(module.replace("/", "."), mention.folder)
        root = roots.get(usual or "", "")
        is_usual = root in ancestors(mention.folder) or role_by_name(f"{root}/_") is Role.PRODUCTION
        certain = [*([usual] if usual and is_usual else ()), *(each for each in found if mention.follows(roots[each]))]
        return certain or [each for each in found if is_module and posixpath.basename(roots[each]) in mention.near]

    def _defines(self, stem: str, name: str) -> bool:
        files = self.program.files(filter(None, [self.modules.path(stem)]))
        found = (each for file in files if file.mentioning(name) for each in self.program.names.lookup(file, name))
        return any(isinstance(each, Definition | Variable) for each in found)

    def _inside(self, folder: str) -> Iterator[str]:
        """The modules under a folder, without its own tests."""
        for path in self.program.all_paths[Language.PYTHON]:
            if path.startswith(f"{folder}/") and not re.search(r"/(?:conf)?test", path[len(folder) :]):
                yield path

    def _matching(self, mention: Mention) -> Iterator[str]:
        """The modules that fit `plugins.*` or `plugins/*.py`, and those in a folder that is given by its path."""
        word = mention.word.removesuffix(".py")
        folder, _, name = posixpath.normpath(word if "/" in word else word.replace(".", "/")).rpartition("/")
        if "*" not in name and PACKAGE_LOADERS.intersection(mention.before):
            folder, name = joined(folder, name), "*"
        folder = folder.rpartition("*")[2].strip("/")
        for own, modules in self._modules_by_folder.items() if "*" in name else ():
            if f"/{own}".endswith(f"/{folder}") if folder else mention.follows(own):
                yield from (path for last, path in modules if fnmatchcase(last, name))

    @cached_property
    def _modules_by_folder(self) -> dict[str, list[tuple[str, str]]]:
        """The last name and the path of each module and package that is no test."""
        found: dict[str, list[tuple[str, str]]] = {}
        for path in self.program.all_paths[Language.PYTHON]:
            stem = path.removesuffix(".py")
            for own, _, last in (each.rpartition("/") for each in {stem, stem.removesuffix("/__init__")}):
                if not last.startswith(("test_", "conftest", "tests")):
                    found.setdefault(own, []).append((last, path))
        return found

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
