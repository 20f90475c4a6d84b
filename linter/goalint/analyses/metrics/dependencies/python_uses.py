"""Finds the imports of a Python distribution, and whether each is prepared for its absence.

    import requests                                 plain
    try: import requests ... except ImportError:    caught, as is all of a module that is only imported so
    def send(): import requests                     lazy, as is a module whose handler raises or exits
    if sys.version_info < (3, 8): import requests   unused, when the project needs 3.8 or later
    import_module("req" + "uests")                  by a built name, which the solver works out

Files that production imports count as production, wherever they are.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from goalint.analyses.metrics.dependencies.import_names import import_names, is_within
from goalint.analyses.metrics.dependencies.manifests import Need, Requirement, canonical
from goalint.analyses.metrics.dependencies.uses import Guard, Use, Uses
from goalint.analyses.python_versions import oldest_python
from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import (
    Evaluate,
    Field,
    Handler,
    If,
    Import,
    Name,
    Node,
    Raise,
    Try,
    With,
    encloses,
    walk,
)
from goalint.engine.facts.outline import Language
from goalint.engine.flow.control import never_returns
from goalint.engine.language import support_for
from goalint.engine.link.files import SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.strings import Strings
from goalint.engine.link.words import IMPORTED

_CATCHES_A_MISSING_MODULE = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
_RUNS_TEXT = frozenset({"exec", "eval"})
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")
# Matches `sys.version_info >= (3, 9)` and `version_info[:2] < (3,)`.
_VERSION_CHECK = r"(?:sys\.)?version_info(?:\[0?:[23]\])? *(>=|<) *\(3,(?: *(\d{1,3}))?\)"
_ALWAYS_THERE = frozenset({*sys.stdlib_module_names, "setuptools", "distutils", "_typeshed", "typing_extensions"})


class PythonUses(Uses):
    @staticmethod
    def names_of(needed: Requirement) -> set[str]:
        return import_names(needed.name)

    def _belongs(self, path: str, needed: Requirement) -> bool:
        own = {each.folder for each in self._requirements if each.name == needed.name and each.need is Need.DIRECT}
        for folder in (each for each in ancestors(path)[1:] if each in (needed.folder, *own)):
            return folder == needed.folder
        # A folder such as `deploy` may hold the requirements of code that is elsewhere.
        has_code = any(each.startswith(f"{needed.folder}/") for each in self.program.all_paths[Language.PYTHON])
        return not has_code and not own

    def unexplained(self, needed: Requirement) -> Step | None:
        program = self.program
        locks = "\n".join(program.snapshot.text_or_none(joined(needed.folder, name)) or "" for name in _LOCK_FILES)
        known = {needed.name, *(each.name for each in self._requirements), *re.findall(r'(?m)^name = "(.+)"', locks)}
        explained = {
            *map(str.lower, _ALWAYS_THERE),
            *(name for each in known for name in import_names(canonical(each))),
        }
        for file, each in self._imports((Role.PRODUCTION,)):
            is_outside = isinstance(program.names.imported(file, each.module.partition(".")[0]), External)
            module = f"{each.module}.{each.name}".removesuffix(".")
            if is_outside and file.path.startswith(needed.folder) and not is_within(module, explained):
                return Step(file.site(each), f"no requirement is known to give `{each.module}`, so this one may")
        return None

    def _in_the_tree(self, needed: Requirement) -> Iterator[Use]:
        # A backport shares its name with the standard library's module, and a successor with its forerunner.
        others = (each.name for each in self._requirements if each.name != needed.name and each.need is Need.DIRECT)
        names = (
            import_names(needed.name)
            - sys.stdlib_module_names
            - {name for each in others for name in import_names(each)}
        )
        oldest = oldest_python(self.program, needed.folder) or 0
        roles = tuple(Role) if needed.need is Need.DEVELOPMENT else (Role.PRODUCTION,)
        for file, statement in self._imports(roles):
            module = f"{statement.module}.{statement.name}".removesuffix(".")
            # `pip._vendor.requests` is another package's copy of it.
            if is_within(re.sub(r".*\.(?:_?vendor(?:ed)?|extern|packages)\.", "", module), names):
                is_local = not isinstance(self.program.names.imported(file, statement.module), External)
                guard = self._guard(file, statement.at, oldest, set())
                yield Use(file.site(statement), statement.module, guard, is_local)
        for file, site, at, text in self._loaded:
            is_its = is_within(text.partition("*")[0] if ".*" in text else text, names)
            if is_its or ("*" in text and any(fnmatchcase(name, text.lower()) for name in names)):
                yield Use(site, text.partition(".*")[0] if is_its else text, self._guard(file, at, oldest, set()))

    def _imports(self, roles: tuple[Role, ...]) -> Iterator[tuple[SourceFile, Import]]:
        program = self.program
        paths = [path for path in program.paths(Language.PYTHON) if self._role(path) in roles]
        return ((file, each) for file in program.files(paths) for each in file.imports if each.module[:1] != ".")

    def _role(self, path: str) -> Role:
        """A package that ships its tests keeps them in `_tests`."""
        return Role.TEST if "/_tests/" in path else self.program.role(path)

    @cached_property
    def _loaded(self) -> list[tuple[SourceFile, Site, int, str]]:
        """The modules that production names in a string that it imports or runs."""
        program, loaders = self.program, support_for(Language.PYTHON).loaders - {"find_spec"}
        words = loaders | _RUNS_TEXT | {"executable"}
        paths = {path for word in words for path in program.paths_mentioning(word, Language.PYTHON, (Role.PRODUCTION,))}
        found = []
        for file in program.files(sorted(paths)):
            for text, before in Strings(program, file, words, _RUNS_TEXT).found:
                is_run = not _RUNS_TEXT.isdisjoint(before)
                modules = _imported_by(text) if is_run or before[-1:] == ["-c"] else []
                is_solved = len(before) == 1 and before[0] in loaders
                modules += [text.partition(":")[0]] if is_solved or before[-1:] == ["-m"] else []
                call = _first_use(file, before[0] if is_solved else "executable" if not is_run else "exec")
                found += [(file, file.site(call), call, each) for each in modules if re.fullmatch(r"[\w.*]+", each)]
        return found

    def _guard(self, file: SourceFile, at: int, oldest: int, seen: set[str]) -> Guard:
        where = file.definition_at(file.line(at))
        own = max((_guard_by(node, at, file, oldest) for node in walk(where.node)), default=Guard.NONE)
        own = max(own, Guard.NONE if where.is_module or where.is_class else Guard.LAZY)
        if own >= Guard.CAUGHT or file.path in seen:
            return own
        seen.add(file.path)
        outer = [self._guard(other, each.at, oldest, seen) for other, each in self._importers(file)]
        return max(own, min(outer, default=Guard.NONE))

    def _importers(self, file: SourceFile) -> Iterator[tuple[SourceFile, Import]]:
        program, resolver = self.program, self.program.names.resolver(Language.PYTHON)
        word = resolver.import_word(file.path)
        for other in program.files(program.paths_mentioning(IMPORTED + word, Language.PYTHON, (Role.PRODUCTION,))):
            if other is not file and file.path in resolver.imported_paths(other):
                yield from ((other, each) for each in other.imports if word in (*each.module.split("."), each.name))


def _imported_by(code: str) -> list[str]:
    # Matches `from a.b import c` and `import a, b as c`, with `*` for a part that is not known.
    statements = re.findall(r"\bfrom\s+([\w.*]+)\s+import|\bimport[ \t]+([\w.*, \t]+)", code)
    return [
        name for source, listed in statements for each in (source or listed).split(",") for name in each.split()[:1]
    ]


def _first_use(file: SourceFile, word: str) -> int:
    nodes = (node for each in file.mentioning(word) for node in walk(each.node) if _word_of(node) == word)
    return next((node.at for node in nodes), file.module.at)


def _guard_by(node: Node, at: int, file: SourceFile, oldest: int) -> Guard:
    """`oldest` is the minor version of the oldest Python 3 that the project allows."""

    def holds(body: tuple[Node, ...]) -> bool:
        return any(encloses(each.at, at) for each in body)

    if isinstance(node, Try):
        caught = [each for each in node.handlers if _catches(each.types) or not each.types]
        if any(holds(each.body) for each in caught):
            wanted = (each.module.partition(".")[0] for each in node.body if isinstance(each, Import))
            return Guard.CAUGHT if sys.stdlib_module_names.isdisjoint(wanted) else Guard.UNUSED
        if not caught or not holds((*node.body, *node.orelse)):
            return Guard.NONE
        is_fatal = file.definition_at(file.line(node)).is_module and all(map(_gives_up, caught))
        return Guard.LAZY if is_fatal else Guard.CAUGHT
    if isinstance(node, With) and last_name(node.manager) == "suppress" and holds(node.body):
        return Guard.CAUGHT if _catches((node.manager,)) else Guard.NONE
    if isinstance(node, If) and holds((*node.then, *node.orelse)):
        test = file.source(node.test)
        if re.fullmatch(r"(?:\w+\.)?TYPE_CHECKING", test):
            return Guard.UNUSED if holds(node.then) else Guard.NONE
        if (check := re.fullmatch(_VERSION_CHECK, test)) and int(check[2] or 0) <= oldest:
            return Guard.UNUSED if holds(node.then) == (check[1] == "<") else Guard.NONE
        return Guard.CAUGHT if re.search(r"(?i)find_spec|has_|available|installed", test) else Guard.LAZY
    return Guard.NONE


def _gives_up(handler: Handler) -> bool:
    return any(
        isinstance(each, Raise) or (isinstance(each, Evaluate) and never_returns(each.value)) for each in handler.body
    )


def _catches(types: tuple[Node, ...]) -> bool:
    return any(_word_of(each) in _CATCHES_A_MISSING_MODULE for each in walk(types))


def _word_of(node: Node) -> str:
    return last_name(node) if isinstance(node, Name | Field) else ""
