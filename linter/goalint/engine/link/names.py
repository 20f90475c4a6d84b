"""What a name refers to: across files, packages, imports, aliases and base classes."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Class, Expr, Field, Import, Index, Member, Name, Record
from goalint.engine.facts.outline import Language
from goalint.engine.link.effects import changed_names, statements
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.packages import GoPackages, PythonModules, joined
from goalint.engine.link.program import Program
from goalint.engine.link.words import DECLARED, DEFINED, EXTENDED

_GO_BUILTINS = frozenset(
    """append cap clear close copy delete len make max min new panic print println recover any bool byte error float32
    float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64 uintptr""".split()  # noqa: SIM905
)
_TYPE_WRAPPERS = r"(?:typing\.|t\.)?(?:Optional|Final|ClassVar|Annotated|type|Type)\[(.*)\]$"


class Variable(NamedTuple):
    """A package-level or module-level variable or constant. Its value is in the flow of `file.module`."""

    file: SourceFile
    name: str


class Package(NamedTuple):
    """A Go package by its folder, or a Python module by its path without the suffix."""

    language: Language
    place: str


class External(NamedTuple):
    """Something outside the tree, such as `os.Getenv`, `os/exec.Command`, `os.environ` or the builtin `len`."""

    name: str


Symbol: TypeAlias = Definition | Variable | Package | External


def default_alias(import_path: str) -> str:
    """The name that a Go package outside the tree most likely has."""
    last = re.sub(r"[/.]v\d+$", "", import_path).rpartition("/")[2]
    return last.removeprefix("go-").removesuffix("-go").removesuffix(".go").replace("-", "")


class Names:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._lookups: dict[tuple[str, str, bool], list[Symbol]] = {}
        self._bases: dict[Definition, list[Definition | External]] = {}
        self._subclasses: dict[tuple[Definition, tuple[Role, ...]], list[Definition]] = {}
        self._methods: dict[tuple[Definition, str], list[Definition]] = {}
        self._hosts: dict[SourceFile, SourceFile] = {}
        self._variables: dict[SourceFile, set[str]] = {}

    @cached_property
    def go(self) -> GoPackages:
        return GoPackages(self._program)

    @cached_property
    def python(self) -> PythonModules:
        return PythonModules(self._program)

    def resolve(self, file: SourceFile, value: Expr) -> list[Symbol]:
        """What a global name, or a chain of fields on one, refers to. Empty for anything else."""
        if isinstance(value, Name):
            return self.lookup(file, value.id)
        if isinstance(value, Field):
            return [found for owner in self.resolve(file, value.owner) for found in self.member(owner, value.name)]
        if isinstance(value, Index):
            return [found for found in self.resolve(file, value.owner) if not isinstance(found, Variable)]
        return []

    def qualified(self, file: SourceFile, value: Expr) -> str | None:
        """The full name of something outside the tree, however it was imported."""
        return next((found.name for found in self.resolve(file, value) if isinstance(found, External)), None)

    def lookup(self, file: SourceFile, name: str, *, variables: bool = True) -> list[Symbol]:
        """What a name that is not a local means in `file`. Build variants and conditional imports give several."""
        key = file.path, name, variables
        if key not in self._lookups:
            # An import cycle that comes back here finds nothing.
            self._lookups[key] = []
            go = file.language is Language.GO
            self._lookups[key] = self._go_lookup(file, name) if go else self._python_lookup(file, name, variables)
        return self._lookups[key]

    def member(self, owner: Symbol, name: str) -> list[Symbol]:
        if isinstance(owner, External):
            return [External(f"{owner.name}.{name}".removeprefix("builtins."))]
        if isinstance(owner, Definition):
            nested = [inner for inner in owner.file.named(f"{owner.qualified_name}.{name}") if inner.is_class]
            return [*(nested or self.methods(owner, name))] if owner.is_class else []
        if isinstance(owner, Variable):
            return []
        if owner.language is Language.GO:
            return list(self._in_package(owner.place, name, None))
        path = self.python.path(owner.place)
        file = self._program.file(path) if path else None
        found = [each for each in self.lookup(file, name) if each != External(name)] if file else []
        inner = joined(owner.place, name)
        return found or ([Package(Language.PYTHON, inner)] if self.python.exists(inner) else [])

    def imported(self, file: SourceFile, module: str) -> Package | External:
        """The package or module that an import statement in `file` names."""
        if file.language is Language.GO:
            place = self.go.folder(module, file.folder)
            module = re.sub(r"/v\d+$", "", module)
        else:
            place = self.python.stem(module, file.folder)
        return External(module) if place is None else Package(file.language, place)

    def _go_lookup(self, file: SourceFile, name: str) -> list[Symbol]:
        for statement in file.imports:
            if (statement.alias or default_alias(statement.module)) == name:
                return [self.imported(file, statement.module)]
        if found := list(self._in_package(file.folder, name, file)):
            return found
        if name in _GO_BUILTINS:
            return [External(name)]
        for statement in file.imports:
            package = self.imported(file, statement.module)
            if statement.alias == "*":
                found += self.member(package, name)
            elif not statement.alias and isinstance(package, Package) and self._package_name(package) == name:
                return [package]
        return [each for each in found if not isinstance(each, External)] or found

    def _package_name(self, package: Package) -> str:
        paths = [path for path in self.go.paths(package.place) if not path.endswith("_test.go")]
        return next((file.package for file in self._program.files(paths[:1])), "")

    def _go_files(self, folder: str, word: str, viewer: SourceFile | None) -> list[SourceFile]:
        """The files of a package that have `word`. Only a test sees tests."""
        with_tests = viewer is not None and viewer.path.endswith("_test.go")
        paths = [path for path in self.go.paths(folder) if with_tests or not path.endswith("_test.go")]
        files = self._program.files(self._program.having(word, paths))
        return [file for file in files if viewer is None or file.package == viewer.package]

    def _in_package(self, folder: str, name: str, viewer: SourceFile | None) -> Iterator[Symbol]:
        files = self._go_files(folder, DECLARED + name, viewer)
        # A declaration that is not laid out as gofmt would has no mark.
        for file in files or (() if name in _GO_BUILTINS else self._go_files(folder, name, viewer)):
            yield from file.named(name)
            if name in self.variables(file):
                yield Variable(file, name)

    def variables(self, file: SourceFile) -> set[str]:
        """The names that a file's top-level code assigns."""
        if file not in self._variables:
            go = file.language is Language.GO
            self._variables[file] = set(file.blob.outline.variables) if go else self._python_variables(file)
        return self._variables[file]

    @staticmethod
    def _python_variables(file: SourceFile) -> set[str]:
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

    def _python_lookup(self, file: SourceFile, name: str, variables: bool) -> list[Symbol]:
        if variables and name in self.variables(file):
            return [Variable(file, name)]
        found: list[Symbol] = [*file.named(name)]
        for statement in file.imports:
            if _bound_by(statement) == name:
                whole = statement.alias or statement.name
                package = self.imported(file, statement.module if whole else name)
                found += self.member(package, statement.name) if statement.name else [package]
        if found:
            return list(dict.fromkeys(found))
        if file in self._hosts:
            return self.lookup(self._hosts[file], name)
        for statement in file.imports:
            if statement.alias == "*":
                package = self.imported(file, statement.module)
                if isinstance(package, Package) or not hasattr(builtins, name):
                    found += self.member(package, name)
        return [each for each in found if not isinstance(each, External)] or found or [External(name)]

    def type_named(self, file: SourceFile, text: str) -> list[Definition | External]:
        """The class or type that a declared type names, through pointers, `Optional` and type arguments."""
        text = text.strip("*&() '\"")
        if file.language is Language.PYTHON:
            while wrapped := re.match(_TYPE_WRAPPERS, text):
                text = wrapped.group(1).strip("'\"")
            text = next((part.strip() for part in re.split(r"[|,]", text) if part.strip() != "None"), "")
        elif text.startswith(("map[", "func(", "interface{", "struct{")):
            return []
        elif text.startswith("struct·"):
            return [*file.named(text)]
        first, *rest = text.partition("[")[0].split(".")
        found = self.lookup(file, first) if first.isidentifier() else []
        for name in rest:
            found = [inner for outer in found for inner in self.member(outer, name)]
        return [
            each for each in found if isinstance(each, External) or (isinstance(each, Definition) and each.is_class)
        ]

    def bases(self, kind: Definition) -> list[Definition | External]:
        """A class's bases, or the types that a Go type embeds or is defined as."""
        if kind not in self._bases:
            self._bases[kind] = []
            node = kind.node
            assert isinstance(node, Class)
            texts = [member.type for member in node.members if member.embedded] + [node.underlying]
            found = [each for text in texts if text for each in self.type_named(kind.file, text)]
            for base in node.bases:
                symbols = self.resolve(kind.file, base)
                found += [each for each in symbols if isinstance(each, External | Definition) and each is not kind]
            self._bases[kind] = [each for each in found if isinstance(each, External) or each.is_class]
        return self._bases[kind]

    def lineage(self, kind: Definition) -> list[Definition | External]:
        """`kind` and all that it inherits from, nearest first."""
        found: dict[Definition | External, None] = {}
        pending: list[Definition | External] = [kind]
        while pending:
            each = pending.pop(0)
            if each not in found:
                found[each] = None
                pending += self.bases(each) if isinstance(each, Definition) else ()
        return list(found)

    def subclasses(self, kind: Definition, roles: tuple[Role, ...]) -> list[Definition]:
        """The Python classes that inherit from `kind`, however far."""
        if (kind, roles) not in self._subclasses:
            found = self._subclasses[kind, roles] = []
            paths = self._program.paths_mentioning(EXTENDED + kind.name, Language.PYTHON, roles)
            for file in self._program.files([kind.file.path, *paths]):
                for other in file.mentioning(EXTENDED + kind.name):
                    if other.is_class and other not in found and kind in self.bases(other):
                        found += [other, *self.subclasses(other, roles)]
        return self._subclasses[kind, roles]

    def adopt(self, snippet: SourceFile, host: SourceFile) -> None:
        """Lets code that `host` runs from a string see the host's names."""
        self._hosts[snippet] = host

    def own_methods(self, kind: Definition, name: str) -> list[Definition]:
        if (kind, name) not in self._methods:
            go = kind.file.language is Language.GO
            files = self._go_files(kind.file.folder, DEFINED + name, kind.file) if go else [kind.file]
            named = (each for file in files for each in file.named(f"{kind.qualified_name}.{name}"))
            self._methods[kind, name] = [each for each in named if not each.is_class]
        return self._methods[kind, name]

    def methods(self, kind: Definition, name: str) -> list[Definition]:
        """The method that a value of this class or type has, its own or inherited."""
        owned = (self.own_methods(each, name) for each in self.lineage(kind) if isinstance(each, Definition))
        return next((found for found in owned if found), [])

    def field(self, kind: Definition, name: str) -> tuple[Definition, Member] | None:
        """A declared field or interface method, with the type that declares it."""
        for each in self.lineage(kind):
            if isinstance(each, Definition) and isinstance(each.node, Class):
                for member in each.node.members:
                    if member.name == name:
                        return each, member
        return None

    def full_name(self, definition: Definition) -> str:
        """The name under which other code would import it, as in a policy's loader row."""
        file = definition.file
        home = self.go.import_path(file.folder) if file.language is Language.GO else self.python.dotted_name(file.path)
        return f"{home}.{definition.qualified_name}"

    def owner(self, method: Definition) -> Definition | None:
        """The class or type of a method."""
        if not method.owner:
            return None
        go = method.file.language is Language.GO
        found = self.lookup(method.file, method.owner) if go else method.file.named(method.owner)
        return next((each for each in found if isinstance(each, Definition) and each.is_class), None)


def _bound_by(statement: Import) -> str:
    return statement.alias or statement.module.partition(".")[0]
