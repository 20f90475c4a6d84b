"""Whether a function is private, and through which public ones it can be reached."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.base.places import Role
from goalint.check.change import Change
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.tools.review.inputs.functions import ChangedFunction, Difference


def files_sharing_private_names(program: Program, file: SourceFile) -> list[SourceFile]:
    """The files that may use a file's private names: a Go package, or the Python file alone."""
    if file.language is not Language.GO:
        return [file]
    paths = (path for path in program.snapshot.listdir(file.folder) if program.role(path) is not Role.TEST)
    return [each for each in program.files(paths) if each.language is Language.GO and each.package == file.package]


def is_private_with_callers(program: Program, definition: Definition) -> bool:
    """Whether it is private and has callers, which may rule some inputs out."""
    return _is_private(definition) and any(each.name != "main" for each in _callers(program, definition))


def public_callers(change: Change, definition: Definition) -> Iterator[ChangedFunction]:
    """The public functions that reach a private one and that the base has too, the nearest first."""
    reached = [definition]
    for current in reached:
        if _is_private(current):
            reached += [each for each in _callers(change.head_program, current) if each not in reached]
        elif not current.is_module and not current.is_class:
            file = change.base_program.file(current.file.path)
            for before in file.named(current.qualified_name)[:1] if file else ():
                yield ChangedFunction(current, Difference.MODIFIED, frozenset(), before)


def _is_private(definition: Definition) -> bool:
    name = definition.name
    if definition.file.language is Language.GO:
        return name[0].islower() or name[0] == "_"
    return (name.startswith("_") and not name.endswith("__")) or definition.owner.startswith("_")


def _callers(program: Program, definition: Definition) -> list[Definition]:
    word = definition.owner if definition.name == "__init__" else definition.name
    found = (each for file in files_sharing_private_names(program, definition.file) for each in file.mentioning(word))
    return [each for each in found if each is not definition and not each.is_class]
