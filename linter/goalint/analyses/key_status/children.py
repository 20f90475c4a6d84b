"""Tells which program a launch starts, and which files make up that program.

    timeout 60 python -m app.worker      app/worker.py, what it imports, and the programs that those launch
    sh -c "./bin/worker --once"          the same for bin/worker
    git status                           no files: it reads none of the project's keys
    {?} --once                           not identified

Wrappers such as `timeout` are taken off first. What is left names a file, an interpreter's script, or a command that
the tree installs.
"""

from __future__ import annotations

import posixpath
import re
from itertools import dropwhile, pairwise
from typing import NamedTuple

from goalint.analyses.env.model import HOLE, Launch
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.shell import command_usage
from goalint.analyses.env.shellflow.locator import Locator
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT
from goalint.engine.link.program import LOWERED
from goalint.engine.link.resolver import Resolver
from goalint.engine.shell.wrappers import WrapperKind, unwrap

_WRAPPER_KINDS = (WrapperKind.TRANSPARENT, WrapperKind.FROM_INPUT, WrapperKind.RUNNER)
_PACKAGE_RUNNERS = ("go run", "go tool", "npx", "bundle exec")
"""What follows these is the name of a package, and no command."""
_PROJECT_TOOLS = ("uv", "poetry", "pipenv")
"""With `sync`, or with no subcommand, these run none of the project's code."""
# Matches `bash`, `python3.12` and `go`.
_INTERPRETERS = re.compile(r"(?:ba|da|k|z)?sh|source|\.|(?:python|pypy)[\d.]*|go")
_TOOLS = frozenset(
    """true false : echo printf sleep date cat ls pwd id whoami uname hostname touch mkdir rm rmdir cp mv ln chmod chown
    grep sed head tail wc sort uniq cut tr tee diff tar gzip zip unzip curl wget git ps kill which test df du stat
    basename dirname realpath mktemp seq yes sync clear logger ping gofmt""".split()  # noqa: SIM905
)
"""Programs that read none of a project's keys."""
# Matches `APP_MODE=child`.
_ENTRY = re.compile(r"\w+=")


class Child(NamedTuple):
    name: str
    files: frozenset[str] | None
    """Its source files in this tree, with those of the programs that it starts. None when it is not identified."""


class Children:
    def __init__(self, reads: ReadSet) -> None:
        self._reads, self._program = reads, reads.program
        self._locator = Locator(reads.program.snapshot)
        self._imports: dict[str, list[str]] = {}
        self._children: dict[tuple[Launch, int], Child] = {}

    def started_by(self, launch: Launch, generations: int = limits.GENERATIONS) -> Child:
        if (launch, generations) not in self._children:
            entries = self._entries(launch, launch.argv, limits.GENERATIONS)
            files = None if entries is None else self._closure(entries)
            for later in self._reads.launches if files and generations else ():
                if files is not None and later.site.path in files and later != launch:
                    files |= self.started_by(later, generations - 1).files or set()
            name = " ".join(launch.argv[:4])[:80]
            self._children[launch, generations] = Child(name, None if files is None else frozenset(files))
        return self._children[launch, generations]

    def outside_program(self, launch: Launch) -> str:
        """The name of the program that a launch starts, unless it is the tree's own or reads no keys."""
        words = self._without_wrappers(launch, launch.argv) or [""]
        name = words[2] if words[1:2] == ["-m"] and words[2:] else posixpath.basename(words[0].partition(" ")[0])
        return name if self._entries(launch, launch.argv, limits.GENERATIONS) is None else ""

    def _entries(self, launch: Launch, argv: tuple[str, ...], depth: int) -> list[str] | None:
        """The files at which the child starts. Here and below, None means that it is not identified."""
        words = self._without_wrappers(launch, argv)
        if not words:
            return [] if words is not None and argv and HOLE not in "".join(argv) else None
        name = posixpath.basename(words[0])
        if len(argv) == 1 and " " in words[0] and depth:  # The one word is a whole command line.
            return self._of_command_line(launch, words[0], depth)
        if found := self._files_named_by(words[0], launch):
            return found
        if _INTERPRETERS.fullmatch(name) or (name == HOLE and words[1:2] in (["-c"], ["-m"])):
            return self._interpreted(launch, name, words[1:], depth)
        if name == HOLE and words[1:] and words[1].endswith((".py", ".sh")):
            return self._files_named_by(words[1], launch) or None
        if name in _PROJECT_TOOLS and all(word == "sync" or word.startswith("-") for word in words[1:]):
            return []
        return [] if name in _TOOLS else self._installed(name) or None

    def _without_wrappers(self, launch: Launch, argv: tuple[str, ...]) -> list[str] | None:
        """The command inside its wrappers. It is empty when they run none, and None when it may have been cut off."""
        words = list(argv)
        while words := list(dropwhile(_ENTRY.match, words)):
            inner = unwrap([posixpath.basename(words[0]), *words[1:]], _WRAPPER_KINDS)
            if inner is None or inner.name in _PACKAGE_RUNNERS or self._files_named_by(words[0], launch):
                break
            # A launch keeps only its first few words, and the values of options can use them up.
            if not inner.command and any(option.value for option in inner.options):
                return None
            words = [] if inner.runs_nothing else inner.command
        return words

    def _interpreted(self, launch: Launch, name: str, words: list[str], depth: int) -> list[str] | None:
        """The files at which the interpreter `name` starts, when `words` are its arguments."""
        if name == "go":
            if words[:1] != ["run"]:
                return [] if words[:1] in (["version"], ["env"]) else None
            target = next((word for word in words[1:] if not word.startswith("-")), HOLE)
            # An unknown start, as in `$ROOT/cmd/tool`, is taken for one of the usual folders.
            return self._run_target(Language.GO, target.removeprefix(HOLE), launch)
        for option, operand in pairwise([*words, HOLE]):
            if option == "-m" and not name.endswith("sh"):
                return self._python_module(operand, launch)
            if re.fullmatch(r"-[a-z]*c", option):
                return (
                    self._of_command_line(launch, operand, depth)
                    if name.endswith("sh") or name == HOLE
                    else self._of_python(launch, operand)
                )
            if not option.startswith("-"):
                return self._files_named_by(option, launch) or None
        return [] if words and words[0] in ("--version", "-V") else None

    def _of_command_line(self, launch: Launch, text: str, depth: int) -> list[str] | None:
        """A shell's command line. What it reads by itself is placed in the file that holds it."""
        usage = command_usage(text, launch.site, Role.PRODUCTION)
        inner = [self._entries(launch, each.argv, depth - 1) if depth else None for each in usage.launches]
        if None in inner or not text.replace(HOLE, "").strip():
            return None
        return [path for entries in inner for path in entries or ()]

    def _of_python(self, launch: Launch, code: str) -> list[str] | None:
        """The modules that the code of `python -c` imports."""
        modules = re.findall(r"\b(?:from|import) ([\w.]+)", code)
        found = [path for module in modules for path in self._python_module(module, launch) or ()]
        return None if HOLE in code else found

    def _files_named_by(self, word: str, launch: Launch) -> list[str]:
        """The files at which a program starts that is named by a path."""
        if (resolver := self._resolver(word)) and (linked := resolver.programs_with(word, self._closure)) is not None:
            return linked
        exact = [word] if "/" in word or "." in word else []
        paths = [path for path in exact if self._program.language(path)] or self._locator.paths(word, launch.site.path)
        return [path for path in paths if self._program.language(path)] if "/" in word or "." in word else []

    def _resolver(self, path: str) -> Resolver | None:
        language = self._program.language(path)
        return self._program.names.resolver(language) if language in LOWERED else None

    def _run_target(self, language: Language, target: str, launch: Launch) -> list[str] | None:
        return self._program.names.resolver(language).run_target(target, posixpath.dirname(launch.site.path))

    def _python_module(self, module: str, launch: Launch) -> list[str] | None:
        return None if HOLE in module else self._run_target(Language.PYTHON, module, launch)

    def _installed(self, name: str) -> list[str]:
        """The entry of a program that this tree builds or installs under `name`."""
        program, name = self._program, name.removesuffix(".exe")
        for language in LOWERED:
            if (entries := program.names.resolver(language).installed(name)) is not None:
                return entries
        scripts = (path for each in Language if FILE_SUPPORT[each].interpreters for path in program.all_paths[each])
        return [path for path in scripts if path.rpartition("/")[2] == name][:1]

    def _closure(self, entries: list[str]) -> set[str]:
        """`entries`, and all that they import."""
        files, pending = set(entries), list(entries)
        while pending:
            path = pending.pop()
            if path not in self._imports:
                resolver = self._resolver(path)
                self._imports[path] = list(resolver.paths_imported_by(path)) if resolver else []
            pending += (each for each in self._imports[path] if each not in files)
            files.update(self._imports[path])
        return files
