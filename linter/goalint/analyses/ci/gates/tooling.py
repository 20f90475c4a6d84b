"""Compares the files that run tools together with those that set their options.

They must be read together, because `--strict` can move from a command line to `strict = true` in pyproject.toml.
`pairing` pairs the commands, and `ledger` accounts for the gates that they come down to. Then the options of those
commands and of the changed files go to `settings`, one tool at a time. A tool that the change adopts or gives up has no
settings to compare.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from goalint.analyses.ci.gates import accounting
from goalint.analyses.ci.gates.cases import Suite
from goalint.analyses.ci.gates.configs import readable_settings, settings_in_file
from goalint.analyses.ci.gates.files import holds_settings, may_leave_a_selection
from goalint.analyses.ci.gates.flags import settings_in_run
from goalint.analyses.ci.gates.inventory import Inventory
from goalint.analyses.ci.gates.ledger import Ledger
from goalint.analyses.ci.gates.model import Run, ToolSetting
from goalint.analyses.ci.gates.pairing import PairedRuns
from goalint.analyses.ci.gates.purposes import Purpose
from goalint.analyses.ci.gates.scope import Trees
from goalint.analyses.ci.gates.selecting import Selections
from goalint.analyses.ci.gates.settings import UNPAIRED, SettingsComparison, Sides
from goalint.analyses.ci.gates.steps import Causes
from goalint.analyses.ci.gates.waiting import no_longer_awaited, variants_dropped
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Site
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange
from goalint.repo.snapshot.trees import Snapshot

_NEED_NO_SETTINGS = ("pytest", "go test", "codecov")
"""These may have been gates before anything in the repository named them."""


def loosened_tooling(
    files: list[FileChange], everything: list[FileChange], base: Program, head: Program, gaps: set[Gap]
) -> Iterator[WeakenedGate]:
    """`files` are those of `everything` that hold commands or settings."""
    trees = Trees(base.snapshot, head.snapshot)
    changed = {path for file in files for path in (file.old_path, file.new_path) if path}
    steps = PairedRuns(files, Inventory(base, gaps, changed), Inventory(head, gaps, changed), gaps)
    moved = {file.old_path or "": file.path for file in everything if may_leave_a_selection(file)}
    known = accounting.Sides(Selections(Suite(base)), Selections(Suite(head)), trees, steps, everything, moved)
    ledger = Ledger(known, _pytest_folders(everything, trees), gaps)
    causes = Causes(ledger, steps)
    yield from causes.of_commands()
    yield from causes.of_files()
    for file in files:
        yield from no_longer_awaited(file, steps)
        yield from variants_dropped(file, steps)
        gaps.update(_new_doubts(file, steps))
    yield from _loosened_settings(files, steps, trees, ledger)
    yield from causes.of_the_rest()


def _pytest_folders(files: list[FileChange], trees: Trees) -> list[str]:
    """Where a plain `pytest` may now choose other tests."""

    def chosen(path: str | None, snapshot: Snapshot) -> set[tuple[str, str]]:
        return {(each.key, each.value) for each in readable_settings(path, snapshot) if each.tool == "pytest"}

    edited = [file for file in files if chosen(file.old_path, trees.base) != chosen(file.new_path, trees.head)]
    folders = [posixpath.dirname(file.path) for file in edited]
    return list(dict.fromkeys(folders or ([""] if any(map(may_leave_a_selection, files)) else [])))


def _new_doubts(file: FileChange, steps: PairedRuns) -> Iterator[Gap]:
    """The gates whose script the change makes too hard to follow."""
    known = {gap.reason for gap in steps.base.of(file.old_path or "").gaps}
    for gap in steps.head.of(file.new_path or "").gaps if file.old_path else ():
        if gap.reason not in known:
            yield gap._replace(reason=f"whether this gate can still fail was not worked out: {gap.reason}")


def _loosened_settings(
    files: list[FileChange], steps: PairedRuns, trees: Trees, ledger: Ledger
) -> Iterator[WeakenedGate]:
    sides = Sides(before=[], after=[], unchanged=_unchanged_settings(files, trees.head))
    for file in files:
        if holds_settings(file.path) or holds_settings(file.old_path):
            yield from _add_file(sides, file, trees)
    _add_commands(sides, steps, files)
    by_old_path = {file.old_path: file for file in files}

    def in_head(site: Site) -> Site | None:
        file = by_old_path[site.path]
        return Site(file.new_path, file.line_in_head(site.line)) if file.new_path else None

    tools_before, tools_after, _ = (dict.fromkeys(each.tool for each in side) for side in sides)
    new_tools = tools_after.keys() - tools_before.keys()
    for tool in tools_before | tools_after:
        own = sides.of(tool)
        is_adopted = not (own.before or own.unchanged or tool in _NEED_NO_SETTINGS or steps.was_run(tool.split()[0]))
        if not is_adopted and (tool in tools_after or not _is_given_up(tool, new_tools, steps)):
            yield from SettingsComparison(tool, own, trees, in_head, ledger).loosenings()


def _is_given_up(tool: str, new_tools: set[str], steps: PairedRuns) -> bool:
    """Whether its settings went with the tool itself. If a gate was lost, that is reported where it was run."""
    is_dropped = any(run.tool.name.startswith(tool) for run in steps.dropped)
    return is_dropped or (bool(new_tools) and not any(pair.new.tool.name.startswith(tool) for pair in steps.pairs))


def _unchanged_settings(files: list[FileChange], head: Snapshot) -> list[ToolSetting]:
    """The settings of the unchanged files in the root and beside the changed ones."""
    changed = {file.path for file in files}
    folders = dict.fromkeys(["", *(posixpath.dirname(path) for path in sorted(changed))])
    paths = [
        path for folder in folders for path in head.listdir(folder) if holds_settings(path) and path not in changed
    ]
    return [setting for path in paths for setting in readable_settings(path, head)]


def _add_file(sides: Sides, file: FileChange, trees: Trees) -> Iterator[WeakenedGate]:
    """Adds a changed file's settings, unless it comes or goes with its folder. Reports one that became unreadable."""
    before = readable_settings(file.old_path, trees.base)
    try:
        path = file.new_path
        after = settings_in_file(path, trees.head.text(path)) if path and holds_settings(path) else []
    except Unreadable as fault:
        if before:
            message = f"the settings in this file can no longer be read, because {fault.reason}"
            yield WeakenedGate(Site(file.path, fault.line), message, "repair the file", "unreadable")
        return
    folder = posixpath.dirname(file.path)
    if file.new_path is None and not any(path.startswith(folder) for path in trees.head.entries):
        return
    if file.old_path is None and folder != ".github" and trees.is_new(folder):
        return
    sides.before.extend(before)
    sides.after.extend(after)


def _add_commands(sides: Sides, steps: PairedRuns, files: list[FileChange]) -> None:
    """Adds the options of the commands. The two runs of a pair get one origin, so that they are compared."""
    changed = {file.path: file for file in files}

    def settings_of(run: Run, origin: str) -> list[ToolSetting]:
        return [each._replace(origin=origin) for each in settings_in_run(run) if run.tool.purpose is not Purpose.PART]

    for number, (old, new) in enumerate(steps.pairs):
        # A command that cannot fail on one side is reported as such, or was no gate.
        if old.enforcement.reach and new.enforcement.reach and old.tool.purpose is not Purpose.NONE:
            sides.before.extend(settings_of(old, f"command {number}"))
            sides.after.extend(
                _at_its_line(each, changed[each.site.path]) for each in settings_of(new, f"command {number}")
            )
    sides.before.extend(each for run in steps.dropped for each in settings_of(run, UNPAIRED))
    for run in steps.added:
        if run.enforcement.reach:
            # The blank one marks that the command is there, even with no option.
            blank = ToolSetting(run.tool.name, key="", value="", site=run.site, origin=UNPAIRED)
            sides.after.extend([*settings_of(run, UNPAIRED), blank])


def _at_its_line(setting: ToolSetting, file: FileChange) -> ToolSetting:
    """An option may stand on a later line of its command, or in a variable."""
    lines = (file.new_text or "").split("\n")
    spelled = f"-{setting.key.replace('_', '-')}" if setting.value == "true" else setting.value
    near = sorted(file.added_lines, key=lambda line: abs(line - setting.site.line))[:50]
    line = next((line for line in near if spelled in lines[line - 1]), setting.site.line)
    return setting._replace(site=setting.site._replace(line=line))
