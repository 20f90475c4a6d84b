"""Finds the test, example, vendored and excluded files that production reaches, and counts them as production.

    from examples import settings       # in app.py: examples/settings.py is now production, and so is what it imports
    import_module("docs.worker")        # so is a file that a string names: see `strings` and `naming`
    CMD ["python", "tests/worker.py"]   # and one that a launch manifest names

It repeats until nothing is added. Only files whose words could name such a file are parsed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT, support_for
from goalint.engine.link.files import SourceFile
from goalint.engine.link.naming import Naming
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import is_test_only
from goalint.engine.link.words import IMPORTED
from goalint.formats.launch_manifests import is_launch_manifest, launch_lines

_CACHE_KIND = "launches"
_LAUNCH_WORDS = frozenset({"subprocess", "system", "popen", "execv", "execvp", "exec", "Command", "CommandContext"})
_LAUNCHERS = _LAUNCH_WORDS | {"run", "call", "check_call", "check_output", "Popen", "split", "Fields", "-c"}
"""The words after which a string with spaces is a command line."""
# Matches the start of `python3 -m app`, `go run .` and `./start.sh --now`.
_COMMAND = r"\s*(?:\S*/\S+|python[\d.]*|(?:ba)?sh|(?:go|uv|poetry) run) "
# Matches `shop.cli:main`.
_ENTRY_POINT = r"(?<![\w./])[\w.]++:[A-Za-z_][\w.]*"
# Matches the text from one quote to the next, and `= a.b:main` in a string of many lines.
_IN_QUOTES = r"""["'`][^"'`\n]*+(?=["'`])|= ?[\w.]++:\w++"""
# Matches `-m worker`, `tests.worker`, `import worker`, `MODULE=worker`, `worker:app`, `worker.py` and `./worker`.
_AS_A_NAME = r"""(?:-m |[.=/]|import )["']?NAME(?![\w-])|(?<![\w-])NAME[.:]\w"""
# Matches `examples/$name`, `examples.${name}`, `cd "$ROOT/examples"` and `FOLDER=examples`.
_AS_A_FOLDER = r"""(?<![\w-])NAME[/.][\w"'-]*[$`{]|(?:cd |[=/])["']?NAME/?(?![\w/-])"""
_COMMENT_LINE = r"(?m)^[ \t]*#.*"


def is_outside(program: Program, path: str) -> bool:
    return program.role(path) is not Role.PRODUCTION or program.excluded(path)


def promote_used(program: Program) -> Promotion:
    """Promotes until production code and manifests reach nothing that is left out."""
    promotion = Promotion(program)
    promotion.follow_production()
    return promotion


class Promotion:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._sources = [path for paths in program.all_paths.values() for path in paths if self._may_be_built(path)]
        self._outside = {path for path in self._sources if is_outside(program, path)}

    def _may_be_built(self, path: str) -> bool:
        return not (is_test_only(path) or self._program.installed(path))

    def follow_production(self) -> None:
        if self._outside:
            self._follow([path for path in (*self._sources, *self._manifests) if not is_outside(self._program, path)])

    def follow_launches(self, launches: Iterable[tuple[str, Sequence[str]]]) -> bool:
        """Promotes what these commands start, each given with the file that has it. Whether there was any such file."""
        named = (
            found
            for path, argv in (launches if self._outside else ())
            for found in self._naming.files(" ".join(argv), path.rpartition("/")[0])
        )
        promoted = self._promote(named)
        self._follow(promoted)
        return bool(promoted)

    def launching_scripts(self) -> list[str]:
        """The scripts that may start left-out code or a left-out manifest, by themselves or through another script.

        Such a script lies beside the file, or spells its name or its folder's.
        """
        program, scripts = self._program, self._program.all_paths[Language.SHELL]
        named = [path for path in self._outside if self._language(path) in LOWERED]
        if not (named and scripts):
            return []
        named += (path for path in self._manifests if is_outside(program, path))
        folders = {path.rpartition("/")[0] for path in named}
        rest = {path: re.sub(_COMMENT_LINE, "", program.snapshot.text_or_none(path) or "") for path in scripts}
        spellings = {each for path in named for each in self._spellings_of(path)}
        while spellings:
            found = [
                path
                for path, text in rest.items()
                if path.rpartition("/")[0] in folders or any(n in text and re.search(p, text) for n, p in spellings)
            ]
            rest = {path: text for path, text in rest.items() if path not in found}
            spellings = {(path.rpartition("/")[2], "") for path in found}
        return [path for path in scripts if path not in rest]

    def _spellings_of(self, path: str) -> Iterator[tuple[str, str]]:
        """Each name in a command that starts this file, with a pattern for how it stands there."""
        *folders, name = path.split("/")
        language = self._program.language(path)
        if language and folders and (FILE_SUPPORT[language].folder_is_namespace or name.startswith("__")):
            name = folders.pop()
        stem = name.partition(".")[0] if language else name
        yield stem, _AS_A_NAME.replace("NAME", re.escape(stem))
        yield from ((folder, _AS_A_FOLDER.replace("NAME", re.escape(folder))) for folder in folders[-1:])

    def _promote(self, paths: Iterable[str]) -> list[str]:
        promoted = sorted(path for path in set(paths) if is_outside(self._program, path) and self._may_be_built(path))
        self._program.promote(promoted)
        return promoted

    def _follow(self, paths: list[str]) -> None:
        while paths:
            code = [path for path in paths if self._program.language(path) in LOWERED]
            manifests = [path for path in paths if path in self._manifests]
            paths = self._promote([*self._imported(code), *self._named_in_code(code), *self._launched(manifests)])

    @cached_property
    def _manifests(self) -> dict[str, None]:
        entries = self._program.snapshot.entries
        return {path: None for path, entry in entries.items() if is_launch_manifest(path) and entry.is_file}

    @cached_property
    def _naming(self) -> Naming:
        scripts = (path for path in self._sources if FILE_SUPPORT[self._language(path)].interpreters)
        return Naming(self._program, [*scripts, *self._manifests])

    def _language(self, path: str) -> Language:
        language = self._program.language(path)
        assert language
        return language

    # Imports

    @cached_property
    def _import_words(self) -> dict[Language, set[str]]:
        found: dict[Language, set[str]] = {language: set() for language in LOWERED}
        for path in self._outside:
            if (language := self._language(path)) in found:
                found[language].add(IMPORTED + self._program.names.resolver(language).import_word(path))
        self._program.searched.update(*found.values())
        return found

    def _may_import(self, path: str, words: frozenset[str]) -> bool:
        language = self._language(path)
        wanted = {word.removeprefix(IMPORTED) for word in words & self._import_words[language]}
        resolver = self._program.names.resolver(language)
        return bool(wanted) and not self._outside.isdisjoint(resolver.paths_it_may_import(path, wanted))

    def _imported(self, paths: list[str]) -> Iterator[str]:
        program = self._program
        importers = [path for path, words in program.words(paths).items() if self._may_import(path, words)]
        for file in program.files(importers):
            yield from program.names.resolver(file.language).imported_paths(file)

    # Strings in code

    @cached_property
    def _name_words(self) -> set[str]:
        """For each file that is left out, a word that a string has to spell to name it."""
        found = set()
        for path in self._outside:
            folder, _, name = path.rpartition("/")
            by_folder = FILE_SUPPORT[self._language(path)].folder_is_namespace or name.startswith("__")
            found.update(re.findall(r"\w+", folder.rpartition("/")[2] if by_folder else name)[:1])
        self._program.searched.update(found)
        return found

    def _named_in_code(self, paths: list[str]) -> Iterator[str]:
        program = self._program
        loaders = {word for language in LOWERED for word in support_for(language).loaders}
        program.searched.update(loaders)
        wanted = loaders | self._name_words
        spelling = {path: words & wanted for path, words in program.words(paths).items() if words & wanted}
        for (path, words), data in zip(spelling.items(), program.sources.read_many(spelling), strict=True):
            searched = words & support_for(self._language(path)).loaders
            searched |= self._likely(path, words, (data or b"").decode(errors="replace"))
            if searched and (file := program.file(path)):
                yield from self._named_in_strings(file, searched)

    def _likely(self, path: str, words: frozenset[str], source: str) -> set[str]:
        """Those of `words` that would name a left-out file if their string were run. It saves parsing most files."""
        found: set[str] = set()
        folder, near = path.rpartition("/")[0], _WordsOf(self._program, path)
        lines = _lines_with(words, source)
        for name in set(re.findall(r"[\w./:-]+", " ".join(re.findall(_IN_QUOTES, lines)))):
            if own := words.intersection(re.findall(r"\w+", name)):
                named = self._naming.files(name, folder, near, ("go", "run", "-m"))
                found |= own if self._outside.intersection(named) else set()
        return found

    def _named_in_strings(self, file: SourceFile, words: frozenset[str]) -> Iterator[str]:
        from goalint.engine.link.strings import Strings

        near, loaders = _WordsOf(self._program, file.path), file.support.loaders
        launches = any(word in near for word in (*_LAUNCH_WORDS, *loaders))
        for text, before in Strings(self._program, file, words).found:
            is_loaded = not loaders.isdisjoint(before)
            if not is_loaded and not any(word in text for word in words):
                continue
            is_prose = " " in text and _LAUNCHERS.isdisjoint(before) and not re.match(_COMMAND, text)
            line = " ".join(re.findall(_ENTRY_POINT, text)) if is_prose else text
            for named in self._naming.files(line, file.folder, near if is_loaded else (), before):
                # A file that starts nothing only lists the tests whose paths it has.
                name = named.rpartition("/")[2]
                if launches or not ("test" in name and name in text):
                    yield named

    # Manifests

    def _launched(self, manifests: list[str]) -> Iterator[str]:
        snapshot, cache = self._program.snapshot, self._program.workspace.cache
        keys = {path: json.dumps([path, snapshot.entry(path)]) for path in manifests}
        stored = cache.get_many(_CACHE_KIND, keys.values())
        texts = ((path, snapshot.text_or_none(path)) for path in manifests if keys[path] not in stored)
        fresh = {keys[path]: _lines_and_words(path, text) for path, text in texts if text is not None}
        cache.put_many(_CACHE_KIND, fresh)
        for path, key in keys.items():
            lines, near = json.loads(stored.get(key) or fresh.get(key) or b"[[], []]")
            for line in lines:
                yield from self._naming.files(line, path.rpartition("/")[0], near)


class _WordsOf:
    """The words of a file. Each one that is asked about is recorded as a search."""

    def __init__(self, program: Program, path: str) -> None:
        self._program, self._path = program, path

    def __contains__(self, word: object) -> bool:
        return bool(self._program.having(str(word), [self._path]))


def _lines_with(words: Iterable[str], text: str) -> str:
    found = []
    for word in words:
        at = text.find(word)
        while at >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
            found.append(text[start : end if end >= 0 else None])
            at = text.find(word, end) if end >= 0 else -1
    return "\n".join(found)


def _lines_and_words(path: str, text: str) -> bytes:
    lines = launch_lines(path, text)
    return json.dumps([lines, sorted(set(re.findall(r"[\w-]+", text))) if lines else []]).encode()
