"""Finds the imports of one dependency in a tree, and whether each is prepared for its absence.

import requests                                 plain
try: import requests ... except ImportError:    guarded, as is all of a module that is only imported so
def send(): import requests                     lazy
import_module("req" + "uests")                  by a built name, which the solver works out
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.metrics.dependencies.import_names import import_names, is_within
from goalint.analyses.metrics.dependencies.manifests import Need, Requirement
from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Role, Site
from goalint.engine.facts.nodes import If, Import, Node, Try, With, encloses, walk
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.packages import ancestors
from goalint.engine.link.program import Program
from goalint.engine.link.promotion import promote_used
from goalint.engine.link.strings import Strings
from goalint.engine.link.words import IMPORTED

_CATCHES_A_MISSING_MODULE = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
_RUNS_TEXT = frozenset({"exec", "eval"})


class Guard(IntEnum):
    NONE = 0
    LAZY = 1
    CAUGHT = 2
    UNUSED = 3
    """It is only for a type checker, or for when another module is missing."""


class Use(NamedTuple):
    site: Site
    module: str
    """With `*` for a part that is not known."""
    guard: Guard
    is_local: bool = False
    """The tree itself has a module of that name."""


class Uses:
    """`requirements` are all of the tree's, which tell whose a module is."""

    def __init__(self, program: Program, requirements: list[Requirement]) -> None:
        self._program, self._requirements = program.afresh(), requirements
        promote_used(self._program)

    def of(self, needed: Requirement) -> list[Use]:
        found = self._in_go(needed) if needed.language is Language.GO else self._in_python(needed)
        return sorted((each for each in found if self._belongs(each.site.path, needed)), key=lambda each: each.guard)

    def _belongs(self, path: str, needed: Requirement) -> bool:
        """Whether a file is of the project that needed it, and not of one inside it that has it for itself."""
        own = {each.folder for each in self._requirements if each.name == needed.name and each.need is Need.DIRECT}
        for folder in ancestors(path)[1:]:
            if folder == needed.folder:
                return True
            if needed.language is Language.GO and f"{folder}/go.mod" in self._program.snapshot:
                return self._is_imported(folder, needed.folder)
            if folder in own:
                return False
        # A folder such as `deploy` may hold the requirements of code that is elsewhere.
        has_code = any(each.startswith(f"{needed.folder}/") for each in self._program.all_paths[needed.language])
        return not has_code and not own

    def _is_imported(self, module: str, project: str) -> bool:
        """Whether a Go project's production code imports a module that is in a folder of its own."""
        program = self._program
        name = re.search(r"(?m)^module +(\S+)", program.snapshot.text_or_none(f"{module}/go.mod") or "")
        word = re.findall(r"\w+", name[1])[-1:] if name else []
        paths = (path for each in word for path in program.paths_mentioning(each, Language.GO, (Role.PRODUCTION,)))
        roots = {
            path: next((each for each in ancestors(path)[1:-1] if f"{each}/go.mod" in program.snapshot), "")
            for path in paths
        }
        imports = (
            each for file in program.files(path for path in roots if roots[path] == project) for each in file.imports
        )
        return any(name and f"{each.module}/".startswith(f"{name[1]}/") for each in imports)

    def _in_go(self, needed: Requirement) -> Iterator[Use]:
        longer = [each.name for each in self._requirements if each.name.startswith(f"{needed.name}/")]
        word = re.findall(r"\w+", needed.name)[-1]
        manifest = self._program.snapshot.text_or_none(needed.site.path) or ""
        if re.search(rf"(?m)^module {re.escape(needed.name)}$", manifest):
            return
        for found in re.finditer(rf"(?m)^.*=> *{re.escape(needed.name)} ", manifest):
            yield Use(Site(needed.site.path, manifest.count("\n", 0, found.start()) + 1), needed.name, Guard.NONE)
        # `go.mod` lists what tests import too.
        for file in self._program.files(self._program.paths_mentioning(word, Language.GO)):
            for each in file.imports if "testdata" not in file.path.split("/") else ():
                is_its = f"{each.module}/".startswith(f"{needed.name}/")
                is_another = any(f"{each.module}/".startswith(f"{name}/") for name in longer)
                if is_its and not is_another and not re.match(r"/v\d+\b", each.module[len(needed.name) :]):
                    yield Use(file.site(each), each.module, Guard.NONE)

    def _in_python(self, needed: Requirement) -> Iterator[Use]:
        # A backport shares its name with the standard library's module, and a successor with its forerunner.
        others = (each.name for each in self._requirements if each.name != needed.name and each.need is Need.DIRECT)
        names = (
            import_names(needed.name)
            - sys.stdlib_module_names
            - {name for each in others for name in import_names(each)}
        )
        roles = tuple(Role) if needed.need is Need.DEVELOPMENT else (Role.PRODUCTION,)
        for file, statement in self.imports(roles):
            module = f"{statement.module}.{statement.name}".removesuffix(".")
            # `pip._vendor.requests` is another package's copy of it.
            if is_within(re.sub(r".*\.(?:_?vendor(?:ed)?|extern|packages)\.", "", module), names):
                is_local = not isinstance(self._program.names.imported(file, statement.module), External)
                yield Use(file.site(statement), statement.module, self._guard(file, statement.at, set()), is_local)
        for file, site, at, text in self._loaded:
            is_its = is_within(text.partition("*")[0] if ".*" in text else text, names)
            if is_its or ("*" in text and any(fnmatchcase(name, text.lower()) for name in names)):
                yield Use(site, text.partition(".*")[0] if is_its else text, self._guard(file, at, set()))

    def imports(self, roles: tuple[Role, ...]) -> Iterator[tuple[SourceFile, Import]]:
        program = self._program
        paths = [path for path in program.paths(Language.PYTHON) if program.role(path) in roles]
        return ((file, each) for file in program.files(paths) for each in file.imports if each.module[:1] != ".")

    @cached_property
    def _loaded(self) -> list[tuple[SourceFile, Site, int, str]]:
        """The modules that production names in a string that it imports or runs."""
        program, loaders = self._program, support_for(Language.PYTHON).loaders - {"find_spec"}
        words = loaders | _RUNS_TEXT | {"executable"}
        paths = {path for word in words for path in program.paths_mentioning(word, Language.PYTHON, (Role.PRODUCTION,))}
        found = []
        for file in program.files(sorted(paths)):
            for text, before in Strings(program, file, words).found:
                is_run = not _RUNS_TEXT.isdisjoint(before)
                modules = re.findall(r"\b(?:import|from) ([\w.]+)", text) if is_run or before[-1:] == ["-c"] else []
                is_solved = len(before) == 1 and before[0] in loaders
                modules += [text.partition(":")[0]] if is_solved or before[-1:] == ["-m"] else []
                call = _first_use(file, before[0] if is_solved else "executable" if not is_run else "exec")
                found += [(file, file.site(call), call, each) for each in modules if re.fullmatch(r"[\w.*]+", each)]
        return found

    def _guard(self, file: SourceFile, at: int, seen: set[str]) -> Guard:
        where = file.definition_at(file.line(at))
        own = max((_guard_by(node, at, file) for node in walk(where.node)), default=Guard.NONE)
        own = max(own, Guard.NONE if where.is_module or where.is_class else Guard.LAZY)
        if own >= Guard.CAUGHT or file.path in seen:
            return own
        seen.add(file.path)
        outer = [self._guard(other, each.at, seen) for other, each in self._importers(file)]
        return max(own, min(outer, default=Guard.NONE))

    def _importers(self, file: SourceFile) -> Iterator[tuple[SourceFile, Import]]:
        program, resolver = self._program, self._program.names.resolver(Language.PYTHON)
        word = resolver.import_word(file.path)
        for other in program.files(program.paths_mentioning(IMPORTED + word, Language.PYTHON, (Role.PRODUCTION,))):
            if other is not file and file.path in resolver.imported_paths(other):
                yield from ((other, each) for each in other.imports if word in (*each.module.split("."), each.name))


def _first_use(file: SourceFile, word: str) -> int:
    where: list[Definition] = file.mentioning(word)
    nodes = (node for each in where for node in walk(each.node) if last_name(node) == word)  # type: ignore[arg-type]
    return next((node.at for node in nodes), file.module.at)


def _guard_by(node: Node, at: int, file: SourceFile) -> Guard:
    def holds(body: tuple[Node, ...]) -> bool:
        return any(encloses(each.at, at) for each in body)

    if isinstance(node, Try):
        caught = [each for each in node.handlers if _catches(each.types) or not each.types]
        if any(holds(each.body) for each in caught):
            return Guard.UNUSED
        return Guard.CAUGHT if caught and holds((*node.body, *node.orelse)) else Guard.NONE
    if isinstance(node, With) and last_name(node.manager) == "suppress" and holds(node.body):
        return Guard.CAUGHT if _catches((node.manager,)) else Guard.NONE
    if isinstance(node, If) and holds((*node.then, *node.orelse)):
        test = file.source(node.test)
        if re.fullmatch(r"(?:\w+\.)?TYPE_CHECKING", test):
            return Guard.UNUSED if holds(node.then) else Guard.NONE
        return Guard.CAUGHT if re.search(r"(?i)find_spec|has_|available|installed", test) else Guard.LAZY
    return Guard.NONE


def _catches(types: tuple[Node, ...]) -> bool:
    return any(last_name(each) in _CATCHES_A_MISSING_MODULE for each in walk(types))  # type: ignore[arg-type]
