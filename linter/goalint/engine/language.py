"""What the engine needs from a language. `goalint.languages` implements it, and registers each language here.

Nothing in the engine or the analyses asks which language a file is in. It asks the file's support a question:

    if file.support.block_scoped: ...                       # a trait
    file.support.is_private("retries")                      # a rule of the language
    program.names.resolver(file.language).neighbours(file)  # a part that needs the whole program

Every run loads each language's support, so a support imports its parser, resolver and object model only when asked.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

from goalint.engine.facts.outline import Language, Outline

if TYPE_CHECKING:
    from goalint.engine.facts.nodes import Function
    from goalint.engine.facts.units import Substance
    from goalint.engine.link.files import Definition
    from goalint.engine.link.program import Program
    from goalint.engine.link.resolver import Resolver
    from goalint.engine.solve.evaluator import Solver
    from goalint.engine.solve.objects import ObjectModel

_TEST_FOLDERS = frozenset({"test", "tests", "testdata", "__tests__"})


def is_test_by_convention(path: str) -> bool:
    """Whether a path follows one of the usual ways to name a test, as `tests/a.json` and `a.spec.js` do."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] if "." in name else name
    is_named = stem.startswith(("test_", "test-")) or stem.endswith(("_test", "-test", ".test", ".spec"))
    return is_named or not _TEST_FOLDERS.isdisjoint(folders)


class FileSupport(ABC):
    """How a language's files are recognised, and which of them see each other. The shell has only this much."""

    language: ClassVar[Language]
    suffixes: ClassVar[tuple[str, ...]]
    """Without the dot."""
    interpreters: ClassVar[bytes] = b""
    """A pattern for the programs that a `#!` line may name."""
    word_marks: ClassVar[tuple[tuple[str, bytes], ...]] = ()
    """Each mark of `link.words`, with a pattern whose group holds the names that get it."""
    module_files: ClassVar[tuple[str, ...]] = ()
    """The names of the files, other than source, that decide what an import refers to."""
    folder_is_namespace: ClassVar[bool] = False
    """The files of a folder share their top-level names, so code may move between them. Otherwise a file is one."""

    def normalised(self, source: bytes) -> bytes:
        """`source` with its identifiers in the form in which the language compares them. ASCII stays as it is."""
        return source

    def has_test_role(self, path: str) -> bool:
        """Whether a file is test code or its data, unless production is found to use it."""
        return is_test_by_convention(path)

    def holds_tests(self, path: str) -> bool:
        """Whether the usual runner collects tests from a file, which is then no helper of other tests."""
        return False

    def is_test_only(self, path: str) -> bool:
        """Whether the toolchain leaves a file out of every program, so that production cannot use it."""
        return False

    def build_variant(self, path: str) -> str:
        """The part of a file's name that decides when it is built, such as a platform. Empty when it always is."""
        return ""

    def is_private_module(self, path: str) -> bool:
        """Whether a file is no public API, and does nothing unless other code of the tree names it."""
        return False

    def import_pattern(self, path: str) -> str:
        """A pattern for a line that imports this file without spelling its file name. Empty when there is none."""
        return ""

    def embeds(self, program: Program, path: str) -> bool:
        """Whether this language's toolchain builds the file at `path`, of any kind, into a program."""
        return False

    @abstractmethod
    def users_of(self, program: Program, path: str, name: str) -> Iterable[str]:
        """The files that can see a private name of the file at `path`, and spell it."""

    @abstractmethod
    def substance(self, text: str) -> Substance:
        """What is left of a file without its comments, layout, local names and dead statements.

        Two files with the same substance do the same. The reverse need not hold, so a doubt always keeps a token.
        Raises `Unreadable` for a syntax error, and for nesting past the limit.
        """


class LanguageSupport(FileSupport):
    """A language whose files are lowered to the nodes of `facts.nodes`, linked and solved."""

    # Variables and statements

    block_scoped: ClassVar[bool]
    """A variable is declared, and lives in its block. Assigning to any other name changes an outer one."""
    static_types: ClassVar[bool]
    """A declared type is binding: it limits what a variable, a field or a result can hold."""
    zero_values: ClassVar[bool]
    """A variable that is declared with no value holds its type's zero value."""
    comma_ok: ClassVar[bool]
    """A lookup or a cast can give a second result that says whether it succeeded."""
    break_leaves_switch: ClassVar[bool]
    errors_are_values: ClassVar[bool]
    """A function reports failure in its last result, and not with an exception."""
    mutating_functions: ClassVar[Mapping[str, str]] = {}
    """The functions that change their first argument, with the `Update.how` of each."""

    # Modules and classes

    top_level_runs: ClassVar[bool]
    """A file's top level is statements that run in order, and what it imports can be imported from it in turn."""
    entry_functions: ClassVar[tuple[str, ...]] = ()
    """The functions that the runtime calls, in order, after the top level."""
    declaration_keyword: ClassVar[bytes]
    """A pattern for what stands right before the name of a function or a class where it is defined."""
    initializer: ClassVar[str] = ""
    """The method that calling a class runs. Empty when that is only a conversion."""
    super_function: ClassVar[str] = ""
    """The function that gives a method its base classes."""
    special_methods: ClassVar[bool]
    """A class can define what calling or indexing its objects does."""
    loaders: ClassVar[frozenset[str]] = frozenset()
    """The last names of the functions that import or run the code which a string names."""

    def is_private(self, name: str) -> bool:
        """Whether only code in the folder that defines a name can use it."""
        return False

    def has_receiver(self, method: Definition) -> bool:
        """Whether a definition's first parameter is the object that it is called on."""
        return bool(method.owner) and not method.is_class

    @abstractmethod
    def is_builtin(self, name: str) -> bool: ...

    @abstractmethod
    def is_entry_point(self, program: Program, definition: Definition) -> bool:
        """Whether the runtime, a framework or a manifest may call a function that no code names."""

    # Parsing

    @abstractmethod
    def lower(self, source: bytes, lazily: bool = False) -> Outline:
        """A file's facts. Raises `Unreadable` for nesting past the limit. `lazily` leaves most functions for later."""

    @abstractmethod
    def lower_function(self, source: bytes, place: int) -> Function:
        """One of the functions that were left for later."""

    @abstractmethod
    def error_line(self, source: bytes) -> int:
        """The line of the first syntax error, or 0. Much cheaper than `lower`."""

    @abstractmethod
    def comments(self, source: bytes) -> Iterator[int]:
        """The `at` of each comment."""

    def as_function(self, code: str, *, returning: bool) -> str:
        """A file whose one function runs `code`, for a language that can run a string. Otherwise empty."""
        return ""

    # The parts that work on a whole program

    @abstractmethod
    def resolver(self, program: Program) -> Resolver:
        """Names and imports. `program.names.resolver` keeps the one that it makes."""

    @abstractmethod
    def object_model(self, solver: Solver) -> ObjectModel:
        """Objects, their members, and what the standard library returns."""


FILE_SUPPORT: dict[Language, FileSupport] = {}
BY_SUFFIX: dict[str, FileSupport] = {}
_LOWERED: dict[Language, LanguageSupport] = {}


def register(support: FileSupport) -> None:
    FILE_SUPPORT[support.language] = support
    BY_SUFFIX.update(dict.fromkeys(support.suffixes, support))
    if isinstance(support, LanguageSupport):
        _LOWERED[support.language] = support


def support_for(language: Language) -> LanguageSupport:
    """The support of any language but the shell."""
    return _LOWERED[language]


def support_by_name(path: str) -> FileSupport | None:
    """The support of the language that a path's suffix names, spelled as its toolchain wants it."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return BY_SUFFIX.get(suffix) if dot else None
