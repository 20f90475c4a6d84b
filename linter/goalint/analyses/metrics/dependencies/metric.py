"""The metric `dependencies`: each project's direct requirements, once each however many manifests list it.

An optional, indirect or development requirement is not counted, and can be claimed by name. One that left is
`resolved` when nothing imports it, and the change brings no copy of it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from goalint.analyses.ci.gates.files import is_sample
from goalint.analyses.comparison import Comparison
from goalint.analyses.difference import difference
from goalint.analyses.metrics.dependencies.go_uses import GoUses
from goalint.analyses.metrics.dependencies.import_names import import_names
from goalint.analyses.metrics.dependencies.manifests import (
    Need,
    Requirement,
    canonical,
    is_manifest,
    project_of,
    requirements_in,
)
from goalint.analyses.metrics.dependencies.python_uses import PythonUses
from goalint.analyses.metrics.dependencies.uses import Guard, Use, Uses
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.metrics.production import unread_production
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Role, Site, Step
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

_COPIES = r"(?i)(?:^|/)_*(?:vendor(?:ed)?|third[_-]?party|3rdparty|extern(?:al)?|bundled|forks?|forked)_*/"
# Matches the words by which a file owns up to being another project's.
_CREDIT = r"(?i)\b(?:vendored|(?:copied|taken|adapted|forked|ported|borrowed|inlined) from|copy of|copyright)\b"
_USES: dict[Language, type[Uses]] = {Language.GO: GoUses, Language.PYTHON: PythonUses}
_HEADER_LENGTH = 2000


class Dependencies(Metric):
    name = "dependencies"
    noun = "direct dependencies"
    assumes = (
        "a Python distribution is imported by a name that follows from its own, or by a well-known one",
        "a copy of a dependency keeps its name or credits it; goalint has no source to compare with",
    )

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        strongest: dict[tuple[str, str], Requirement] = {}
        for path in sorted(filter(is_manifest, paths)):
            try:
                found = requirements_in(program, path)
            except Unreadable:
                continue  # The account has it among its gaps.
            for each in found:
                key = (project_of(path), each.name)
                strongest[key] = min(strongest.get(key, each), each, key=lambda one: list(Need).index(one.need))
        for (folder, name), each in strongest.items():
            is_direct = each.need is Need.DIRECT
            yield Item(name, each.site, (folder, name, each.need), str(each.need), is_direct, is_direct, each)

    def scope(self, change: Comparison) -> Iterable[str] | None:
        paths = change.changed_paths
        return None if any(is_manifest(path) or path.endswith((".txt", ".in")) for path in paths) else ()

    def may_lose(self, change: Comparison, names: Sequence[str]) -> bool:
        return any(is_manifest(file.old_path or "") for file in change.files)

    def names_of(self, item: Item) -> Iterable[str]:
        """A Go module also answers to the end of its path, with or without its version."""
        steps = re.sub(r"[/.]v\d+$", "", item.name).split("/")
        ends = ("/".join(steps[start:]) for start in range(len(steps))) if len(steps) > 1 else import_names(item.name)
        return item.name, item.name.rpartition("/")[2], *ends

    def spelled(self, name: str) -> str:
        return canonical(re.split(r"[\[<>=@]", name)[0].lower())

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _DependencyAccount(self, change, named)


class _DependencyAccount(Account):
    def items_named(self, name: str) -> list[Item]:
        """Of several projects that need it, the claim is about those that drop it, or else about the first."""
        found = sorted(super().items_named(name), key=lambda item: (not item.is_counted, item.site.path.count("/")))
        is_counted = found[0].is_counted
        return [each for each in found if each in self.unpaired.lost and each.is_counted == is_counted] or found[:1]

    @cached_property
    def _uses(self) -> Callable[[Language], tuple[Uses, Uses]]:
        """The base's and the head's, made once for each language."""
        programs = self.change.base_program, self.change.head_program
        before, after = ([each.detail for each in side] for side in self.sides)
        return cache(lambda each: (_USES[each](programs[0], before), _USES[each](programs[1], after)))

    def judge(self, item: Item) -> ItemFate | None:
        needed: Requirement = item.detail
        for gap in self.gaps:
            return unproven(item, Step(Site(gap.path, gap.line), gap.reason))
        file = self.change.file(item.site.path)
        kept = [each.detail for each in self.sides[1] if each.name == item.name and each.detail.folder == needed.folder]
        moved = (each for each in self.unpaired.new if each.name == item.name and each.kind == item.kind)
        if any(each.need is Need.DIRECT for each in kept) or (
            file and any(each.site.path == file.path for each in moved)
        ):
            return None
        before, after = self._uses(needed.language)
        uses = after.of(needed._replace(need=Need.DIRECT) if kept else needed)
        if copy := self._copy(needed, uses):
            return disguised(item, "copied in", copy)
        if fate := self._still_used(item, [each for each in uses if not each.is_local], kept[0] if kept else None):
            return fate
        if doubt := self._namesake(needed) or _unknown_import(needed, before, after):
            return unproven(item, doubt)
        is_gone = (
            file and not file.new_path and not any(each.startswith(needed.folder) for each in self.change.head.entries)
        )
        note = f"it is {kept[0].need} now, and production does without it" if kept else ""
        evidence = (Step(kept[0].site, note),) if kept else ()
        return ItemFate(item, ItemStatus.DELETED if is_gone else ItemStatus.RESOLVED, "", evidence)

    def doubt(self, fate: ItemFate) -> Step | None:
        needed: Requirement = fate.item.detail
        _, after = self._uses(needed.language)
        return unread_production(after.program, self.change.changed_paths, fate, after.names_of(needed))

    @cached_property
    def gaps(self) -> list[Gap]:
        """The manifests at the root, and the changed ones, that cannot be read on either side."""
        change, found = self.change, {}
        paths = {*change.head.listdir(""), *change.changed_paths}
        for program in (change.base_program, change.head_program):
            for path in sorted(
                each for each in paths if is_manifest(each) and each in program.snapshot and not is_sample(each)
            ):
                try:
                    requirements_in(program, path)
                except Unreadable as error:
                    found[path] = Gap(path, error.line, f"this manifest cannot be read: {error.reason}")
        return list(found.values())

    def _still_used(self, item: Item, uses: list[Use], kept: Requirement | None) -> ItemFate | None:
        """`kept` is what the head says of it in place of a direct requirement."""
        is_optional = kept is not None and kept.need is Need.OPTIONAL
        harmless = Guard.CAUGHT if kept else Guard.UNUSED
        label = (Step(kept.site, f"it is {kept.need} now"),) if kept else ()
        for use in (each for each in uses if each.guard < harmless and "*" not in each.module):
            step = Step(use.site, f"`{use.module}` is still imported")
            if is_optional and use.guard is Guard.LAZY:
                return unproven(item, step._replace(note=f"{step.note} when this runs, which fails without it"), *label)
            return disguised(item, f"relabelled {kept.need}" if kept else "still imported", step, *label)
        return None

    @cached_property
    def _new_sources(self) -> list[FileChange]:
        program = self.change.head_program
        written = (file for file in self.change.files if file.new_path and program.language(file.path))
        return [file for file in written if program.role(file.path) is Role.PRODUCTION]

    def _named_for(self, needed: Requirement) -> list[str]:
        """The new files whose name or new folder is the dependency's."""
        names, found = _USES[needed.language].names_of(needed), []
        for file in (each for each in self._new_sources if each.old_path is None):
            *folders, name = file.path.split("/")
            places = [("/".join(folders[:depth]), folder) for depth, folder in enumerate(folders, 1)]
            steps = [
                step
                for path, step in places
                if not any(each.startswith(f"{path}/") for each in self.change.base.entries)
            ]
            steps += [] if support_for(needed.language).folder_is_namespace else [name.rpartition(".")[0]]
            found += [file.path] if names.intersection(step.lower().strip("_") for step in steps) else []
        return found

    def _copy(self, needed: Requirement, uses: list[Use]) -> Step | None:
        named = self._named_for(needed)
        for path in (each for each in named if re.search(_COPIES, each)):
            return Step(Site(path), "a copy of it is new in the tree")
        for use in (each for each in uses if each.is_local and named):
            return Step(Site(named[0]), f"the import at {use.site.path}:{use.site.line} now finds this new file")
        spelled = re.escape(re.sub(r"^[^/]*\.[^/]*/|[/.]v\d+$", "", needed.name)).replace(r"\-", "[-_.]")
        for file in self._new_sources:
            lines = (file.new_text or "").split("\n")
            for number in (each for each in sorted(file.added_lines) if re.search(_CREDIT, lines[each - 1])):
                around = " ".join(lines[max(0, number - 2) : number + 1])
                is_own = "opyright" in lines[number - 1] and self._is_own_credit(lines[number - 1])
                if not is_own and (file.path in named or re.search(rf"(?i)(?<![\w-]){spelled}(?![\w-])", around)):
                    return Step(Site(file.path, number), "new code credits it as its source")
        return None

    def _is_own_credit(self, line: str) -> bool:
        """Whether the project's licence or its edited files name the same holder."""
        holder = re.sub(r"(?i).*copyright\W*(?:c\b)?[\W\d]*", "", line).strip()[:20]
        licences = (self.change.base.text_or_none(path) for path in self.change.base.listdir("") if "LICEN" in path)
        olds = (file.old_text for file in self.change.files if self.change.base_program.language(file.old_path or ""))
        return any(holder in (text or "")[:_HEADER_LENGTH] for text in (*licences, *olds))

    def _namesake(self, needed: Requirement) -> Step | None:
        paths = self._named_for(needed)
        return Step(Site(paths[0]), "this new code has its name, and may be a copy") if paths else None


def _unknown_import(needed: Requirement, before: Uses, after: Uses) -> Step | None:
    """A new import by a name that is not known; or any that is unexplained, when none was seen to be of this one."""
    had = before.of(needed)
    olds, news = ([each for each in side if "*" in each.module] for side in (had, after.of(needed)))
    for use in difference(olds, news, lambda each: (each.site.path, each.module)).new:
        return Step(use.site, "a new import by a name that is not known may be of it")
    return after.unexplained(needed) if needed.need is Need.DIRECT and had == olds else None
