"""Go's names and imports. A package is a folder, and its files share their top-level names."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property
from itertools import pairwise, takewhile

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External, Package, Symbol, Variable
from goalint.engine.link.program import Program
from goalint.engine.link.resolver import Mention, Resolver
from goalint.engine.link.word_index import WordIndex
from goalint.engine.link.words import DECLARED, DEFINED
from goalint.languages.go.packages import GoPackages, default_alias
from goalint.languages.go.support import BUILTINS

# Matches a comment, a quoted path, or the keyword that starts a declaration.
_HEADER_TOKEN = r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|["`](?P<path>[^"`\s]++)["`]|\b(?P<declaration>func|type|var|const)\b"""
_MAJOR_VERSION = r"/v\d+$"
_QUOTED_PATH = r'["`]([^"`\s]++)["`]'
_NO_MODULE = "/"


def _imports_in(text: str | None) -> list[str]:
    # The text above the first declaration is enough, and saves parsing the whole program.
    header = takewhile(lambda token: not token["declaration"], re.finditer(_HEADER_TOKEN, text or ""))
    return [token["path"] for token in header if token["path"]]


def packages_of(program: Program) -> GoPackages:
    resolver = program.names.resolver(Language.GO)
    assert isinstance(resolver, GoResolver)
    return resolver.packages


class GoResolver(Resolver):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.packages = GoPackages(program)
        self._indexes: dict[tuple[str, bool], WordIndex] = {}

    # Names

    def lookup(self, file: SourceFile, name: str, variables: bool) -> list[Symbol]:
        """Tries imports' likely names, the file's package, builtins, then dot imports and imports' real names."""
        for statement in file.imports:
            if (statement.alias or default_alias(statement.module)) == name:
                return [self.imported(file, statement.module)]
        if found := list(self._in_package(file.folder, name, file)):
            return found
        if name in BUILTINS:
            return [External(name)]
        for statement in file.imports:
            package = self.imported(file, statement.module)
            if statement.alias == "*":
                found += self.program.names.member(package, name)
            elif not statement.alias and isinstance(package, Package) and self._package_name(package) == name:
                return [package]
        return [each for each in found if not isinstance(each, External)] or found

    def member(self, package: Package, name: str) -> list[Symbol]:
        return list(self._in_package(package.place, name, None))

    def _package_name(self, package: Package) -> str:
        return next((file.package for file in self.program.files(self.packages.built_paths(package.place)[:1])), "")

    def _files_having(self, folder: str, word: str, viewer: SourceFile | None) -> list[SourceFile]:
        """The files of a package that have `word`. Only a test sees tests."""
        with_tests = viewer is not None and viewer.support.is_test_only(viewer.path)
        if (folder, with_tests) not in self._indexes:
            paths = self.packages.paths(folder) if with_tests else self.packages.built_paths(folder)
            self._indexes[folder, with_tests] = WordIndex(self.program.words(paths))
        self.program.searched.add(f"{word}@{folder}")
        files = self.program.files(self._indexes[folder, with_tests].having(word))
        return [file for file in files if viewer is None or file.package == viewer.package]

    def _in_package(self, folder: str, name: str, viewer: SourceFile | None) -> Iterator[Symbol]:
        files = self._files_having(folder, DECLARED + name, viewer)
        # The word index marks a name as `DECLARED` only in gofmt's layout, so the plain word is the fallback.
        for file in files or (() if name in BUILTINS else self._files_having(folder, name, viewer)):
            yield from file.named(name)
            if name in self.program.names.variables(file):
                yield Variable(file, name)

    def variables(self, file: SourceFile) -> set[str]:
        return set(file.blob.outline.variables)

    def type_name(self, declared: str) -> str:
        return "" if declared.startswith(("map[", "func(", "interface{", "struct{")) else declared

    def owners(self, method: Definition) -> Iterable[Symbol]:
        return self.program.names.lookup(method.file, method.owner)

    def method_files(self, kind: Definition, name: str) -> list[SourceFile]:
        return self._files_having(kind.file.folder, DEFINED + name, kind.file)

    def neighbours(self, file: SourceFile) -> list[str]:
        paths = self.packages.paths(file.folder)
        return [path for path in paths if path == file.path or not file.support.is_test_only(path)]

    # Imports

    def imported(self, file: SourceFile, module: str) -> Package | External:
        folder = self.packages.folder(module, file.folder)
        return External(re.sub(_MAJOR_VERSION, "", module)) if folder is None else Package(file.language, folder)

    def package_of(self, file: SourceFile) -> Package:
        return Package(file.language, file.folder)

    def import_name(self, package: Package) -> str:
        return self.packages.import_path(package.place)

    def import_word(self, path: str) -> str:
        return re.split(r"[/.-]", path.rpartition("/")[0])[-1]

    def qualifier(self, file: SourceFile) -> str | None:
        """The end of the import path. That of a module's root is the module's name, which the folder does not give."""
        if self.packages.root(file.folder) in (file.folder, None):
            return None
        return next(reversed(re.findall(r"\w+", file.folder)), None)

    def imported_paths(self, file: SourceFile) -> Iterable[str]:
        return self._paths_of((statement.module for statement in file.imports), file.folder)

    def paths_imported_by(self, path: str) -> Iterable[str]:
        return self._paths_of(_imports_in(self.program.snapshot.text_or_none(path)), posixpath.dirname(path))

    def paths_it_may_import(self, path: str, words: Set[str]) -> Iterable[str]:
        modules = re.findall(_QUOTED_PATH, self.program.sources.text_or_none(path) or "")
        wanted = (module for module in modules if not words.isdisjoint(re.findall(r"\w+", module)))
        return self._paths_of(wanted, posixpath.dirname(path))

    def parts(self, paths: list[str]) -> list[list[str]]:
        """A module is one part with the modules that it imports."""
        modules: dict[str, list[str]] = {}
        for path in paths:
            modules.setdefault(self.unit_of(path), []).append(path)
        part_of = {root: {root} for root in modules}
        for root, own in modules.items() if len(modules) > 1 else ():
            for path in self._may_import_another(root, own, modules.keys()):
                for other in (self.links(path) & modules.keys()) - part_of[root]:
                    joined = part_of[root] | part_of[other]
                    part_of.update(dict.fromkeys(joined, joined))
        found = dict.fromkeys(frozenset(each) for each in part_of.values())
        return [sorted(path for root in roots for path in modules[root]) for roots in found]

    def unit_of(self, path: str) -> str:
        return self._module_of(posixpath.dirname(path))

    def links(self, path: str) -> set[str]:
        """The other modules of the tree that a file imports."""
        importer = posixpath.dirname(path)
        modules = _imports_in(self.program.sources.text_or_none(path))
        folders = (self.packages.folder(module, importer) for module in modules)
        return {self._module_of(folder) for folder in folders if folder is not None} - {self._module_of(importer)}

    def _module_of(self, folder: str) -> str:
        root = self.packages.root(folder)
        return _NO_MODULE if root is None else root

    def _may_import_another(self, root: str, paths: list[str], roots: Collection[str]) -> list[str]:
        """An import spells its module's path or an inner module's folder, unless it is replaced or has no module."""
        if root == _NO_MODULE or self.packages.replacements(root):
            return paths
        names = {self.packages.import_path(other) for other in roots if other not in (root, _NO_MODULE)}
        names |= {other[len(root) :] for other in roots if other != root and f"/{other}".startswith(f"/{root}")}
        spellings = [set(re.findall(r"\w+", name)) for name in names]
        return [path for path, words in self.program.words(paths).items() if any(map(words.issuperset, spellings))]

    def _paths_of(self, modules: Iterable[str], importer: str) -> Iterator[str]:
        for module in modules:
            folder = self.packages.folder(module, importer)
            yield from self.packages.built_paths(folder) if folder is not None else ()

    # Programs

    @cached_property
    def _main_folders(self) -> list[str]:
        paths = self.program.paths_mentioning(DECLARED + "main", Language.GO, (Role.PRODUCTION,))
        return sorted({file.folder for file in self.program.files(paths) if file.package == "main"})

    def run_target(self, target: str, folder: str) -> list[str] | None:
        """The target is an import path, or a path from the module's root, the tree's root or `folder`."""
        starts = (self.packages.built_paths(each) for each in self._folders_named(target, folder))
        return next(filter(self._is_program, starts), None)

    def _is_program(self, paths: list[str]) -> bool:
        files = map(self.program.file, self.program.having("main", paths))
        return any(file and file.package == "main" for file in files)

    def named_by(self, mention: Mention) -> Iterable[str]:
        """The program in `go run ./cmd/serve`, and in `go build` and `go install`."""
        commands = {(posixpath.basename(tool), verb) for tool, verb in pairwise(mention.before)}
        is_built = any(("go", verb) in commands for verb in ("run", "build", "install"))
        if not is_built or "-o" in mention.before[-1:] or not re.search("[./]", mention.word):
            return ()
        return self.run_target(mention.word.rpartition("}")[2], mention.folder) or ()

    def _folders_named(self, target: str, folder: str) -> list[str]:
        target = posixpath.dirname(target) if target.endswith(".go") else target
        tail = posixpath.normpath(target.lstrip("/") or ".")
        starts = (self.packages.root(folder) or "", "", folder)
        near = (posixpath.normpath(posixpath.join(start, tail)) for start in starts)
        named = [self.packages.folder(target, folder), *("" if each == "." else each for each in near)]
        return [each for each in named if each is not None]

    def installed(self, command: str) -> list[str] | None:
        for folder in self._main_folders:
            if re.sub(_MAJOR_VERSION, "", self.packages.import_path(folder)).rpartition("/")[2] == command:
                return self.packages.built_paths(folder)
        return None

    def programs_with(self, path: str, loaded_by: Callable[[list[str]], set[str]]) -> list[str] | None:
        """In a library, which has no program of its own, it is all of the code."""
        programs = [files for files in map(self.packages.built_paths, self._main_folders) if path in loaded_by(files)]
        return [each for files in programs for each in files] or self.program.paths(Language.GO, Role.PRODUCTION)
