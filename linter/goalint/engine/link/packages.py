"""Where an import leads: Go import paths to folders, and Python module names to files."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property

from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

_MODULE_LINE = r'(?m)^\s*module\s+"?([^\s"]+)'
_SOURCE_ROOTS = ("src", "lib", "python")


def ancestors(folder: str) -> list[str]:
    """`folder` and each one above it, ending with the root, which is ""."""
    found = [folder]
    while folder:
        folder = folder.rpartition("/")[0]
        found.append(folder)
    return found


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


class GoPackages:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._snapshot = program.snapshot
        self._modules: dict[str, str | None] = {}
        self._folders: dict[tuple[str, str], str | None] = {}
        self._paths: dict[str, list[str]] = {}

    def paths(self, folder: str) -> list[str]:
        """The Go files of a folder: every build variant, and the tests."""
        if folder not in self._paths:
            listed = self._snapshot.listdir(folder)
            self._paths[folder] = [path for path in listed if path.endswith(".go") and self._program.language(path)]
        return self._paths[folder]

    def _module(self, folder: str) -> str | None:
        if folder not in self._modules:
            found = re.search(_MODULE_LINE, self._snapshot.text_or_none(joined(folder, "go.mod")) or "")
            self._modules[folder] = found.group(1) if found else None
        return self._modules[folder]

    def root(self, folder: str) -> str | None:
        """The folder of the module that `folder` belongs to."""
        return next((above for above in ancestors(folder) if self._module(above)), None)

    def import_path(self, folder: str) -> str:
        root = self.root(folder)
        if root is None:
            return folder
        module = self._module(root) or ""
        return joined("" if module == "std" else module, folder[len(root) :].strip("/"))

    @cached_property
    def _roots(self) -> list[str]:
        return [path[:-7] for path in self._snapshot.entries if path == "go.mod" or path.endswith("/go.mod")]

    def folder(self, import_path: str, importer: str) -> str | None:
        """The folder of a package in this tree, as seen from the folder `importer`."""
        if import_path.startswith("."):
            return posixpath.normpath(joined(importer, import_path)).removeprefix(".")
        root = self.root(importer)
        key = import_path, "/" if root is None else root
        if key not in self._folders:
            self._folders[key] = self._find(import_path, root)
        return self._folders[key]

    def _find(self, import_path: str, own_root: str | None) -> str | None:
        if own_root is not None and (own := self._inside(own_root, import_path)) is not None:
            return own
        if "/" not in import_path and import_path in _STANDARD_ROOTS:
            return None
        for root in self._roots:
            if (found := self._inside(root, import_path)) is not None:
                return found
        if own_root is None and import_path.partition("/")[0] not in _STANDARD_ROOTS:
            # With no go.mod, the longest tail of the path that is a folder here is the best guess.
            steps = import_path.split("/")
            return next((tail for n in range(len(steps)) if self.paths(tail := "/".join(steps[n:]))), None)
        return self._replaced(import_path, own_root)

    def _inside(self, root: str, import_path: str) -> str | None:
        module = self._module(root)
        if module == "std":
            # In the standard library's own tree, what these do is still better known from their rows.
            if import_path.partition("/")[0] in _MODELLED_ROOTS:
                return None
            folder = joined(root, import_path)
        elif module and f"{import_path}/".startswith(f"{module}/"):
            folder = joined(root, import_path[len(module) + 1 :])
        else:
            return None
        return folder if self.paths(folder) else None

    def _replaced(self, import_path: str, root: str | None) -> str | None:
        text = self._snapshot.text_or_none(joined(root, "go.mod")) if root is not None else None
        for module, target in re.findall(r"(?m)(\S+)(?: v\S+)? => (\.\S*)", text or ""):
            if f"{import_path}/".startswith(f"{module}/"):
                folder = posixpath.normpath(joined(root or "", target) + import_path[len(module) :])
                return folder if self.paths(folder) else None
        return None


_STANDARD_ROOTS = frozenset(
    """archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt
    go hash html image index io iter log maps math mime net os path plugin reflect regexp runtime slices sort strconv
    strings sync syscall testing text time unicode unsafe""".split()  # noqa: SIM905
)
_MODELLED_ROOTS = frozenset(
    """bytes cmp encoding errors fmt io log maps os path reflect regexp slices sort strconv strings sync syscall testing
    time unicode""".split()  # noqa: SIM905
)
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
        stems = {path.removesuffix(".py") for path in self._program.all_paths[Language.PYTHON]} | self._packages
        found: dict[str, list[str]] = {}
        for stem in sorted(stems):
            folder, _, name = stem.rpartition("/")
            if not self._is_package(folder) and not self._program.vendored(f"{stem}/"):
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
        import sys

        top = name.partition(".")[0]
        roots = [folder for folder in above if not self._is_package(folder)]
        if top in _PRELOADED or (top in _MODELLED_MODULES and any(self.path(joined(root, "os")) for root in roots)):
            return None
        if top in sys.stdlib_module_names:
            return next((joined(root, relative) for root in roots if self.path(joined(root, relative))), None)
        roots += [joined(root, source) for root in roots for source in _SOURCE_ROOTS] + [importer]
        for root in roots:
            if self.path(joined(root, relative)):
                return joined(root, relative)
        # Other source roots, and namespace packages: any folder of that name which is not inside a package.
        stems = [stem[: -len(top)] + relative for stem in self._by_last_name.get(top, ())]
        stems = [stem for stem in stems if self.exists(stem)]
        return max(stems, key=lambda stem: len(posixpath.commonprefix([stem, importer])), default=None)
