"""Finds the test, example and excluded files that production code imports or launches, and counts them as production.

    from examples import settings       # in app.py: examples/settings.py is now production, and so is what it imports

It repeats until nothing is added. Only files whose words could name such a file are parsed.
"""

from __future__ import annotations

import re

from goalint.base.places import Role
from goalint.engine.language import FILE_SUPPORT
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import is_test_only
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
    import_words = {
        language: {IMPORTED + program.names.resolver(language).import_word(path) for path in outside[language]}
        for language in LOWERED
    }
    # The left-out files that could be launched, by the first word of their names.
    scripts: dict[str, list[str]] = {}
    for path in (path for language, paths in outside.items() if FILE_SUPPORT[language].interpreters for path in paths):
        scripts.setdefault(re.split(r"\W", path.rpartition("/")[2])[0], []).append(path)
    program.searched.update(scripts, *import_words.values())
    unvisited = [path for language in LOWERED for path in program.paths(language, Role.PRODUCTION)]
    while unvisited:
        used: set[str] = set()
        words = program.words(unvisited)
        importers = [
            path
            for path in unvisited
            if (own := program.language(path)) and not words[path].isdisjoint(import_words[own])
        ]
        for file in program.files(importers):
            used.update(program.names.resolver(file.language).imported_paths(file))
        for path in unvisited if scripts else ():
            if not words[path].isdisjoint(_LAUNCH_WORDS):
                named = (script for word in words[path] & scripts.keys() for script in scripts[word])
                used.update(script for script in named if _names_script(program.snapshot.text_or_none(path), script))
        promoted = sorted(path for path in used if is_outside(program, path) and not _never_built(program, path))
        program.promote(promoted)
        unvisited = [path for path in promoted if program.language(path) in LOWERED]


def _never_built(program: Program, path: str) -> bool:
    return is_test_only(path) or program.vendored(path)


def _names_script(text: str | None, script: str) -> bool:
    """Whether a string in `text` names the script, with its folder somewhere near."""
    folder, _, name = script.rpartition("/")
    own_folder = re.escape(folder.rpartition("/")[2])
    # Matches `"tools/gen.py"`, `"tools", "gen.py"` and `"tools" / "gen.py"`, outside a `#` comment.
    pattern = rf"""(?m)^[^#\n]*["' /]{own_folder}(?:/|["'][,/ ]+["']){re.escape(name)}["' ]"""
    return bool(text and name in text and re.search(pattern if folder else rf"""["' /]{re.escape(name)}["' ]""", text))
