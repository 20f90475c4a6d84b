"""Where a Go import path leads: to a folder of this tree, by its `go.mod` files, or outside it.

    example.com/app/keys    with `module example.com/app` in svc/go.mod, is the folder svc/keys

The importer's own module is tried first, then the tree's other modules, and then the `replace` lines of its `go.mod`.
"""

from __future__ import annotations

import posixpath
import re
from functools import cached_property

from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program

_MODULE_LINE = r'(?m)^\s*module\s+"?([^\s"]+)'  # module example.com/app
_REPLACE_LINE = r"(?<!\S)(\S++)(?: v\S++)? => (\.\S*)"  # example.com/lib v1.0.0 => ../lib
_STANDARD_ROOTS = frozenset(
    """archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt
    go hash html image index io iter log maps math mime net os path plugin reflect regexp runtime slices sort strconv
    strings sync syscall testing text time unicode unsafe""".split()  # noqa: SIM905
)
_MODELLED_ROOTS = frozenset(
    """bytes cmp encoding errors fmt io log maps os path reflect regexp slices sort strconv strings sync syscall testing
    time unicode""".split()  # noqa: SIM905
)


def default_alias(import_path: str) -> str:
    """The name that a Go package outside the tree most likely has."""
    last = re.sub(r"[/.]v\d+$", "", import_path).rpartition("/")[2]
    return last.removeprefix("go-").removesuffix("-go").removesuffix(".go").replace("-", "")


class GoPackages:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._snapshot = program.sources
        self._modules: dict[str, str | None] = {}
        self._folders: dict[tuple[str, str], str | None] = {}
        self._roots_above: dict[str, str | None] = {}
        self._paths: dict[str, list[str]] = {}
        self._replacements: dict[str | None, list[tuple[str, str]]] = {}

    def paths(self, folder: str) -> list[str]:
        """The Go files of a folder: every build variant, and the tests."""
        if folder not in self._paths:
            listed = self._snapshot.listdir(folder)
            self._paths[folder] = [path for path in listed if path.endswith(".go") and self._program.language(path)]
        return self._paths[folder]

    def built_paths(self, folder: str) -> list[str]:
        """`paths` without the tests."""
        return [path for path in self.paths(folder) if not path.endswith("_test.go")]

    def _module(self, folder: str) -> str | None:
        if folder not in self._modules:
            found = re.search(_MODULE_LINE, self._snapshot.text_or_none(joined(folder, "go.mod")) or "")
            self._modules[folder] = found.group(1) if found else None
        return self._modules[folder]

    def root(self, folder: str) -> str | None:
        """The folder of the module that `folder` belongs to."""
        if folder not in self._roots_above:
            self._roots_above[folder] = next((above for above in ancestors(folder) if self._module(above)), None)
        return self._roots_above[folder]

    def import_path(self, folder: str) -> str:
        root = self.root(folder)
        if root is None:
            return folder
        module = self._module(root) or ""
        return joined("" if module == "std" else module, folder[len(root) :].strip("/"))

    @cached_property
    def _roots(self) -> list[str]:
        paths = (path for path in self._snapshot.entries if path == "go.mod" or path.endswith("/go.mod"))
        return [path[: -len("/go.mod")] for path in paths if not self._program.installed(path)]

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
        """The folder of a package, if it is in the module at `root`."""
        module = self._module(root)
        if module == "std":
            # In the standard library's own tree, what these do is still better known from their models.
            if import_path.partition("/")[0] in _MODELLED_ROOTS:
                return None
            folder = joined(root, import_path)
        elif module and f"{import_path}/".startswith(f"{module}/"):
            folder = joined(root, import_path[len(module) + 1 :])
        else:
            return None
        return folder if self.paths(folder) else None

    def replacements(self, root: str | None) -> list[tuple[str, str]]:
        """The modules that a `go.mod` replaces with a folder, each with that folder."""
        if root not in self._replacements:
            text = self._snapshot.text_or_none(joined(root, "go.mod")) if root is not None else None
            self._replacements[root] = re.findall(_REPLACE_LINE, text or "")
        return self._replacements[root]

    def _replaced(self, import_path: str, root: str | None) -> str | None:
        for module, target in self.replacements(root):
            if f"{import_path}/".startswith(f"{module}/"):
                folder = posixpath.normpath(joined(root or "", target) + import_path[len(module) :])
                return folder if self.paths(folder) else None
        return None
