"""Where a Python module name leads: to a file of this tree, from any likely source root, or outside it.

    import app.keys     # app/keys.py or src/app/keys.py, under a folder that is above the importer and is no package

`sys.path` is not known, so such roots are tried in turn. Failing those, the match most like the importer's path wins.
"""

from __future__ import annotations

import posixpath
import sys
from functools import cached_property

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program
from goalint.engine.link.roles import role_by_name

_SOURCE_ROOTS = ("src", "lib", "python")
_PRELOADED = frozenset({"os", "sys", "builtins", "posixpath", "ntpath", "codecs", "io"})
"""Python has loaded these before any script starts, so a file of the same name shadows nothing."""
_MODELLED_MODULES = frozenset(
    """base64 collections copy dataclasses enum functools importlib inspect itertools json operator pathlib re shlex
    shutil string subprocess textwrap types typing""".split()  # noqa: SIM905
)


class PythonModules:
    """A module is named by its stem: its path without `.py` or `/__init__.py`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._snapshot = program.snapshot
        self._stems: dict[tuple[str, str], str | None] = {}

    def path(self, stem: str) -> str | None:
        """A module's file. A namespace package has none."""
        candidates = (joined(stem, "__init__.py"), f"{stem}.py")
        return next((path for path in candidates if self._program.language(path) is Language.PYTHON), None)

    def exists(self, stem: str) -> bool:
        return self.path(stem) is not None or stem in self._packages

    @cached_property
    def _packages(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self._program.all_paths[Language.PYTHON]}
        return {above for folder in folders for above in ancestors(folder)}

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        """The modules and folders that are inside no package, and so could be imported by their last name alone."""
        stems = {path.removesuffix(".py") for path in self._program.all_paths[Language.PYTHON]} | self._packages
        found: dict[str, list[str]] = {}
        for stem in sorted(stems):
            folder, _, name = stem.rpartition("/")
            if not self._is_package(folder) and not self._program.installed(f"{stem}/"):
                found.setdefault(name, []).append(stem)
        return found

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and joined(folder, "__init__.py") in self._snapshot

    def dotted_name(self, path: str) -> str:
        """The name by which a file is usually imported."""
        stem = path.removesuffix(".py").removesuffix("/__init__")
        root = next(above for above in ancestors(path.rpartition("/")[0]) if not self._is_package(above))
        return stem[len(root) :].strip("/").replace("/", ".")

    def stem(self, module: str, importer: str) -> str | None:
        """The module of this tree that `module` names, as seen from the folder `importer`."""
        if (module, importer) not in self._stems:
            self._stems[module, importer] = self._find(module, importer)
        return self._stems[module, importer]

    def _find(self, module: str, importer: str) -> str | None:
        name = module.lstrip(".")
        relative = name.replace(".", "/")
        above = ancestors(importer)
        if dots := len(module) - len(name):
            stem = joined(above[min(dots, len(above)) - 1], relative)
            return stem if self.exists(stem) else None
        top = name.partition(".")[0]
        roots = [folder for folder in above if not self._is_package(folder)]
        # A root with an `os.py` is the standard library's own tree, where the models still know better.
        if top in _PRELOADED or (top in _MODELLED_MODULES and any(self.path(joined(root, "os")) for root in roots)):
            return None
        if top in sys.stdlib_module_names:
            return next((joined(root, relative) for root in roots if self.path(joined(root, relative))), None)
        roots += [joined(root, source) for root in roots for source in _SOURCE_ROOTS] + [importer]
        for root in roots:
            if self.path(joined(root, relative)):
                return joined(root, relative)
        # Other source roots, and namespace packages: any folder of that name which is not inside a package.
        return max(self.namesakes(relative), key=lambda stem: self._likelihood(stem, importer), default=None)

    def namesakes(self, relative: str) -> list[str]:
        """The modules whose stem is `relative` from some folder that is no package."""
        top = relative.partition("/")[0]
        stems = (stem[: -len(top)] + relative for stem in self._by_last_name.get(top, ()))
        return [stem for stem in stems if self.exists(stem)]

    def _likelihood(self, stem: str, importer: str) -> tuple[bool, int, bool]:
        is_production = role_by_name(f"{stem}.py") is Role.PRODUCTION
        return not self._program.vendored(stem), len(posixpath.commonprefix([stem, importer])), is_production
