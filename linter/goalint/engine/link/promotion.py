"""Finds the test, example and excluded files that production code imports or launches, and so makes production."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import SourceFile
from goalint.engine.link.names import Package
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.words import IMPORTED

_LAUNCH_WORDS = frozenset({"subprocess", "system", "popen", "execv", "execvp", "runpy", "Command", "CommandContext"})


def is_outside(program: Program, path: str) -> bool:
    return program.role(path) is not Role.PRODUCTION or program.excluded(path)


def promote_used(program: Program) -> None:
    """Promotes until production uses nothing that is left out."""
    outside = {
        language: [path for path in paths if is_outside(program, path) and not _never_built(program, path)]
        for language, paths in program.all_paths.items()
    }
    if not any(outside.values()):
        return
    marks = {language: _import_marks(outside[language]) for language in LOWERED}
    scripts: dict[str, list[str]] = {}
    for path in outside[Language.PYTHON] + outside[Language.SHELL]:
        scripts.setdefault(re.split(r"\W", path.rpartition("/")[2])[0], []).append(path)
    program.searched.update(scripts, *marks.values())
    fresh = [path for language in LOWERED for path in program.paths(language, Role.PRODUCTION)]
    while fresh:
        used: set[str] = set()
        words = program.words(fresh)
        importers = [path for path in fresh if not words[path].isdisjoint(marks[program.language(path) or Language.GO])]
        for file in program.files(importers):
            used.update(imported_paths(program, file))
        for path in fresh if scripts else ():
            if not words[path].isdisjoint(_LAUNCH_WORDS):
                named = (script for word in words[path] & scripts.keys() for script in scripts[word])
                used.update(script for script in named if _names_script(program.snapshot.text_or_none(path), script))
        promoted = sorted(path for path in used if is_outside(program, path) and not _never_built(program, path))
        program.promote(promoted)
        fresh = [path for path in promoted if program.language(path) in LOWERED]


def _never_built(program: Program, path: str) -> bool:
    return path.endswith("_test.go") or program.vendored(path)


def _import_marks(paths: list[str]) -> set[str]:
    """The words of which a file must have one to import any of `paths`."""
    marks = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        is_package = name == "__init__.py" or name.endswith(".go")
        marks.add(IMPORTED + re.split(r"[/.-]", folder if is_package else name.removesuffix(".py"))[-1])
    return marks


def _names_script(text: str | None, script: str) -> bool:
    """Whether a string in `text` names the script, with its folder somewhere near."""
    folder, _, name = script.rpartition("/")
    own_folder = re.escape(folder.rpartition("/")[2])
    pattern = rf"""(?m)^[^#\n]*["' /]{own_folder}(?:/|["'][,/ ]+["']){re.escape(name)}["' ]"""
    return bool(text and name in text and re.search(pattern if folder else rf"""["' /]{re.escape(name)}["' ]""", text))


def imported_paths(program: Program, file: SourceFile) -> Iterator[str]:
    """The files of this tree that importing `file` loads directly."""
    names = program.names
    for statement in file.imports:
        package = names.imported(file, statement.module)
        if not isinstance(package, Package):
            continue
        if file.language is Language.GO:
            yield from (path for path in names.go.paths(package.place) if not path.endswith("_test.go"))
        else:
            stems = [*ancestors(package.place)[:-1], joined(package.place, statement.name)]
            yield from filter(None, map(names.python.path, stems))
