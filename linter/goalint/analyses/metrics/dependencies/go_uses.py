"""Finds the imports of a Go module, in the module that required it and in those of its own that it imports."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.metrics.dependencies.manifests import Requirement
from goalint.analyses.metrics.dependencies.uses import Guard, Use, Uses
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.packages import ancestors


class GoUses(Uses):
    @staticmethod
    def names_of(needed: Requirement) -> set[str]:
        last = re.sub(r"[/.]v\d+$", "", needed.name).rpartition("/")[2].lower()
        return {last, re.sub(r"^go-?|[-.]go$", "", last)}

    def _in_the_tree(self, needed: Requirement) -> Iterator[Use]:
        longer = [each.name for each in self._requirements if each.name.startswith(f"{needed.name}/")]
        word = re.findall(r"\w+", needed.name)[-1]
        manifest = self.program.snapshot.text_or_none(needed.site.path) or ""
        if re.search(rf"(?m)^module {re.escape(needed.name)}$", manifest):
            return
        for found in re.finditer(rf"(?m)^.*=> *{re.escape(needed.name)} ", manifest):
            yield Use(Site(needed.site.path, manifest.count("\n", 0, found.start()) + 1), needed.name, Guard.NONE)
        # `go.mod` lists what tests import too.
        for file in self.program.files(self.program.paths_mentioning(word, Language.GO)):
            for each in file.imports if "testdata" not in file.path.split("/") else ():
                is_its = f"{each.module}/".startswith(f"{needed.name}/")
                is_another = any(f"{each.module}/".startswith(f"{name}/") for name in longer)
                if is_its and not is_another and not re.match(r"/v\d+\b", each.module[len(needed.name) :]):
                    yield Use(file.site(each), each.module, Guard.NONE)

    def _belongs(self, path: str, needed: Requirement) -> bool:
        module = self._module_of(path, needed.folder)
        return module == needed.folder or (
            module.startswith(needed.folder) and self._is_imported(module, needed.folder)
        )

    def _module_of(self, path: str, project: str) -> str:
        """The folder of the module that has a file."""
        folders = (each for each in ancestors(path)[1:] if each == project or f"{each}/go.mod" in self.program.snapshot)
        return next(folders, "")

    def _is_imported(self, module: str, project: str) -> bool:
        """Whether a project's production code imports a module that is in a folder of its own."""
        program = self.program
        name = re.search(r"(?m)^module +(\S*?(\w+))$", program.snapshot.text_or_none(f"{module}/go.mod") or "")
        if name is None:
            return False
        paths = program.paths_mentioning(name[2], Language.GO, (Role.PRODUCTION,))
        files = program.files(path for path in paths if self._module_of(path, project) == project)
        return any(f"{each.module}/".startswith(f"{name[1]}/") for file in files for each in file.imports)
