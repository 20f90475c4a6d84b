"""What a name refers to: across files, packages, imports, aliases and base classes.

    from app import config as c
    c.PREFIX                        # Variable(app/config.py, "PREFIX"), as a member of Package("app/config")
    os.getenv                       # External("os.getenv")

A `kind` is the definition of a class or a Go type.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from goalint.base.places import Role
from goalint.engine.facts.nodes import Class, Expr, Field, Index, Member, Name, is_anonymous
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.engine.link.resolver import Resolver
from goalint.engine.link.words import EXTENDED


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


class Names:
    """Resolves names in one program. What differs between languages is asked of their `Resolver`s."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._lookups: dict[tuple[str, str, bool], list[Symbol]] = {}
        self._bases: dict[Definition, list[Definition | External]] = {}
        self._subclasses: dict[tuple[Definition, tuple[Role, ...]], list[Definition]] = {}
        self._methods: dict[tuple[Definition, str], list[Definition]] = {}
        self.hosts: dict[SourceFile, SourceFile] = {}
        """For code that is run from a string, the file that runs it."""
        self._resolvers: dict[Language, Resolver] = {}
        self._variables: dict[SourceFile, set[str]] = {}

    def resolver(self, language: Language) -> Resolver:
        if language not in self._resolvers:
            self._resolvers[language] = support_for(language).resolver(self._program)
        return self._resolvers[language]

    def resolve(self, file: SourceFile, value: Expr) -> list[Symbol]:
        """What a global name, or a chain of fields on one, refers to. Empty for anything else."""
        if isinstance(value, Name):
            return self.lookup(file, value.id)
        if isinstance(value, Field):
            return [found for owner in self.resolve(file, value.owner) for found in self.member(owner, value.name)]
        if isinstance(value, Index):  # `Name[T]` with type arguments is still `Name`.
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
            self._lookups[key] = self.resolver(file.language).lookup(file, name, variables)
        return self._lookups[key]

    def member(self, owner: Symbol, name: str) -> list[Symbol]:
        if isinstance(owner, External):
            return [External(f"{owner.name}.{name}".removeprefix("builtins."))]
        if isinstance(owner, Definition):
            nested = [inner for inner in owner.file.named(f"{owner.qualified_name}.{name}") if inner.is_class]
            return [*(nested or self.methods(owner, name))] if owner.is_class else []
        if isinstance(owner, Variable):
            return []
        return self.resolver(owner.language).member(owner, name)

    def imported(self, file: SourceFile, module: str) -> Package | External:
        """The package or module that an import statement in `file` names."""
        return self.resolver(file.language).imported(file, module)

    def variables(self, file: SourceFile) -> set[str]:
        """The names that a file's top-level code assigns."""
        if file not in self._variables:
            self._variables[file] = self.resolver(file.language).variables(file)
        return self._variables[file]

    def named(self, file: SourceFile, text: str) -> list[Symbol]:
        """What a dotted name means in `file`."""
        first, *rest = text.split(".")
        found = self.lookup(file, first) if first.isidentifier() else []
        for name in rest:
            found = [inner for outer in found for inner in self.member(outer, name)]
        return found

    def type_named(self, file: SourceFile, text: str) -> list[Definition | External]:
        """The class or type that a declared type names, through pointers, `Optional` and type arguments."""
        text = self.resolver(file.language).type_name(text.strip("*&() '\""))
        if is_anonymous(text):
            return [*file.named(text)]
        found = self.named(file, text.partition("[")[0])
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
        """The classes that inherit from `kind`, however far."""
        if (kind, roles) not in self._subclasses:
            found = self._subclasses[kind, roles] = []
            paths = self._program.paths_mentioning(EXTENDED + kind.name, kind.file.language, roles)
            for file in self._program.files([kind.file.path, *paths]):
                for other in file.mentioning(EXTENDED + kind.name):
                    if other.is_class and other not in found and kind in self.bases(other):
                        found += [other, *self.subclasses(other, roles)]
        return self._subclasses[kind, roles]

    def adopt(self, snippet: SourceFile, host: SourceFile) -> None:
        """Lets code that `host` runs from a string see the host's names."""
        self.hosts[snippet] = host

    def own_methods(self, kind: Definition, name: str) -> list[Definition]:
        if (kind, name) not in self._methods:
            files = self.resolver(kind.file.language).method_files(kind, name)
            named = (each for file in files for each in file.named(f"{kind.qualified_name}.{name}"))
            self._methods[kind, name] = [each for each in named if not each.is_class]
        return self._methods[kind, name]

    def methods(self, kind: Definition, name: str) -> list[Definition]:
        """The method that a value of this class or type has, its own or inherited."""
        owned = (self.own_methods(each, name) for each in self.lineage(kind) if isinstance(each, Definition))
        return next((found for found in owned if found), [])

    def initializers(self, kind: Definition) -> list[Definition]:
        """The method that calling a class runs."""
        name = kind.file.support.initializer
        return self.methods(kind, name) if name else []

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
        return f"{self.import_name(definition.file)}.{definition.qualified_name}"

    def import_name(self, file: SourceFile) -> str:
        """The name under which other code imports a file's package or module."""
        resolver = self.resolver(file.language)
        return resolver.import_name(resolver.package_of(file))

    def owner(self, method: Definition) -> Definition | None:
        """The class or type of a method."""
        if not method.owner:
            return None
        found = self.resolver(method.file.language).owners(method)
        return next((each for each in found if isinstance(each, Definition) and each.is_class), None)
