"""The part of name resolution that each language supplies: its scopes, imports and programs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple

from goalint.engine.link.packages import ancestors

if TYPE_CHECKING:
    from goalint.engine.link.files import Definition, SourceFile
    from goalint.engine.link.names import External, Package, Symbol
    from goalint.engine.link.program import Program


class Mention(NamedTuple):
    """One word of a command line or of a string, which may name code."""

    word: str
    before: Sequence[str]
    """The words that lead up to it: those of its command, and the names of the functions that it is given to."""
    folder: str
    """That of the file which has it."""
    near: Container[str]
    """The other words of that file, among which may be a folder that it is looked up in."""

    def follows(self, folder: str) -> bool:
        """Whether the words before it name `folder`, as in `cd /app/docs; python site.py`."""
        if f"{folder.rpartition('/')[2]}/" not in f"{'/'.join(self.before)}/":
            return False
        start = next(above for above in ancestors(self.folder) if f"{folder}/".startswith(f"{above}/") or not above)
        rest = folder[len(start) :].strip("/")
        return bool(rest) and f"/{rest}/" in f"/{'/'.join(self.before)}/"


class Resolver(ABC):
    """Answers for one language in one program. `Names` remembers the answers, and builds on them."""

    def __init__(self, program: Program) -> None:
        self.program = program

    # Names

    @abstractmethod
    def lookup(self, file: SourceFile, name: str, variables: bool) -> list[Symbol]:
        """What a name that is not a local means in `file`. Without `variables`, only imports and definitions count."""

    @abstractmethod
    def member(self, package: Package, name: str) -> list[Symbol]:
        """What a package or module of this tree offers under `name`."""

    @abstractmethod
    def variables(self, file: SourceFile) -> set[str]:
        """The names that a file's top-level code assigns."""

    @abstractmethod
    def type_name(self, declared: str) -> str:
        """The dotted name in a declared type, without its wrappers. Empty when the type is no named one."""

    def owners(self, method: Definition) -> Iterable[Symbol]:
        """What the name of a method's class or type refers to."""
        return method.file.named(method.owner)

    def method_files(self, kind: Definition, name: str) -> list[SourceFile]:
        """The files that may define a method of `kind`."""
        return [kind.file]

    def neighbours(self, file: SourceFile) -> list[str]:
        """`file`, and the production files that see its top-level names with no import."""
        return [file.path]

    # Imports

    @abstractmethod
    def imported(self, file: SourceFile, module: str) -> Package | External:
        """The package or module that an import statement in `file` names."""

    @abstractmethod
    def package_of(self, file: SourceFile) -> Package: ...

    @abstractmethod
    def import_name(self, package: Package) -> str:
        """The name by which other code imports a package or module."""

    @abstractmethod
    def import_word(self, path: str) -> str:
        """The word that the `IMPORTED` mark is on, in a file that imports the file at `path`."""

    def qualifier(self, file: SourceFile) -> str | None:
        """A word that every file elsewhere must spell to use a top-level name of `file`, if there is one."""
        return None

    @abstractmethod
    def imported_paths(self, file: SourceFile) -> Iterable[str]:
        """The files of this tree that importing `file` loads directly."""

    @abstractmethod
    def paths_it_may_import(self, path: str, words: Set[str]) -> Iterable[str]:
        """At least those of `imported_paths` whose import has one of these words, parsing the file only if need be."""

    def parts(self, paths: list[str]) -> list[list[str]]:
        """These files in groups between which no value can flow, because none imports from another."""
        return [paths]

    def unit_of(self, path: str) -> str:
        """Names the files that are always in one of the `parts` with this one."""
        return ""

    def links(self, path: str) -> set[str]:
        """What a file imports that decides the `parts`."""
        return set()

    def paths_imported_by(self, path: str) -> Iterable[str]:
        """`imported_paths` for a file that need not be parsed for any other reason."""
        file = self.program.file(path)
        return self.imported_paths(file) if file else ()

    # Programs

    @abstractmethod
    def run_target(self, target: str, folder: str) -> list[str] | None:
        """The files at which a package or module starts when it is run from `folder`, as by `go run` or `python -m`."""

    @abstractmethod
    def named_by(self, mention: Mention) -> Iterable[str]:
        """The files that are loaded if the word is the name of a module or a package, and is used as one."""

    @abstractmethod
    def installed(self, command: str) -> list[str] | None:
        """The files at which the program starts that this tree builds or installs under the name `command`."""

    def programs_with(self, path: str, loaded_by: Callable[[list[str]], set[str]]) -> list[str] | None:
        """For a language that is linked, the starts of the programs that have a file. None when a file runs alone."""
        return None
