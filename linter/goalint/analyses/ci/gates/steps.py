"""Compares the commands that the base and the head run: which were dropped, and which can stop fewer changes.

    base:  - run: pytest tests
    head:  - run: make test          # fine if that target runs pytest, or a new test runner, on as much

Runs of the same tool are paired greedily, the most alike first. A run that is left over or weaker is reported only
when one of its *leaves* has no replacement in the head. The leaves are the gates that it finally runs, through any
tasks and scripts: see `inventory`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.ci.gates.files import runs_commands
from goalint.analyses.ci.gates.flags import paths_named_by
from goalint.analyses.ci.gates.inventory import Inventory
from goalint.analyses.ci.gates.model import Run
from goalint.analyses.ci.gates.purposes import Purpose
from goalint.analyses.ci.gates.scope import Trees, is_within
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base import limits
from goalint.base.places import Side, Site
from goalint.formats.ci.model import Reach
from goalint.repo.snapshot.diff import FileChange

_RESTORE = "restore the gate, and fix what fails it"
# Matches the name of a job that should wait for the gates, such as `deploy` or `all-green`.
_FINAL_JOBS = r"(?i)deploy|release|publish|gate|required|success|status|green|pass|result|^all\b|^check$|^ci\b"


class Pair(NamedTuple):
    old: Run
    new: Run


class PairedRuns:
    """The runs of the changed files, paired across the change."""

    def __init__(self, files: list[FileChange], base: Inventory, head: Inventory, trees: Trees) -> None:
        self.base, self.head, self._trees = base, head, trees
        self._files = {path: file for file in files for path in (file.old_path, file.new_path) if path}
        # A script that comes or goes matters only through whatever calls it.
        files = [file for file in files if (file.old_path and file.new_path) or runs_commands(file.path)]
        old = [run for file in files if file.old_path for run in base.of(file.old_path).runs]
        new = [run for file in files if file.new_path for run in head.of(file.new_path).runs]
        self.pairs, self.dropped, self.added = self._paired(old, new)

    def _paired(self, old: list[Run], new: list[Run]) -> tuple[list[Pair], list[Run], list[Run]]:
        by_tool: dict[str, list[int]] = {}
        for place, run in enumerate(new):
            by_tool.setdefault(run.tool.name, []).append(place)
        # Sorted, these put the most alike first, then those at the nearest positions, then the earliest.
        scores = [
            (-score, abs(one - other), one, other)
            for one, run in enumerate(old)
            for other in by_tool.get(run.tool.name, ())[: limits.CI_COMMAND_CANDIDATES]
            if (score := self._likeness(run, new[other]))
        ]
        left_old, left_new, pairs = dict(enumerate(old)), dict(enumerate(new)), []
        for _, _, one, other in sorted(scores):
            if one in left_old and other in left_new:
                pairs.append(Pair(left_old.pop(one), left_new.pop(other)))
        return sorted(pairs, key=lambda pair: pair.new.site), list(left_old.values()), list(left_new.values())

    def _likeness(self, old: Run, new: Run) -> float:
        """Higher for the same job, file, arguments and reach. Zero means that they are not the same run."""
        same_file = self._files[old.site.path] is self._files[new.site.path]
        same_job = same_file and old.job == new.job
        words = [set(run.tool.arguments) for run in (old, new)]
        shared = len(words[0] & words[1]) / len(words[0] | words[1]) if words[0] or words[1] else 1
        if not same_job and (old.tool.purpose is Purpose.PART or (not same_file and shared < 0.5)):
            return 0
        return 1 + 2 * same_job + same_file + 2 * shared + 0.5 * (old.enforcement.reach == new.enforcement.reach)

    def loosenings(self) -> Iterator[WeakenedGate]:
        yield from self._less_enforced()
        yield from self._dropped()
        for file in dict.fromkeys(self._files.values()):
            yield from self._unreadable(file)
            yield from self._no_longer_awaited(file)

    def _less_enforced(self) -> Iterator[WeakenedGate]:
        """The runs that are kept but can stop fewer changes, as after `|| true`. Each cause is reported once."""
        causes: set[object] = set()
        weaker = [pair for pair in self.pairs if pair.new.enforcement.reach < pair.old.enforcement.reach]
        for old, new in sorted(weaker, key=lambda pair: pair.new.tool.purpose is Purpose.PART):
            if old.tool.purpose is Purpose.PART or self._lost(old, [run for run in self._peers(old) if run != new]):
                site = Site(new.site.path, new.enforcement.line or new.site.line)
                # One edit, such as `set +e`, may disarm many lines that it does not touch.
                is_edited = site.line in self._files[site.path].added_lines
                job = (site.path, new.job)
                if site not in causes and (job not in causes or (is_edited and old.tool.purpose is not Purpose.PART)):
                    message = f"{_named(old)} no longer gates the change: {new.enforcement.reason}"
                    yield WeakenedGate(site, message, _RESTORE, f"{old.job} {old.tool.name}", old.site)
                causes.update((site, job))

    def _dropped(self) -> Iterator[WeakenedGate]:
        reported: set[object] = set()
        for run in self.dropped:
            file = self._files[run.site.path]
            in_head = self.head.of(file.new_path) if file.new_path else None
            # Whoever calls a target or a script that is gone fails, or has been changed too.
            is_still_called = self.base.of(run.site.path).has_trigger or (in_head and run.job in in_head.jobs)
            if run.enforcement.reach <= Reach.ON_REQUEST or not is_still_called or file.path in self.head.faults:
                continue
            cause = (file.path, run.job if file.new_path else "")
            if cause not in reported and self._lost(run, self._peers(run)):
                reported.add(cause)
                site = Site(file.path, file.line_in_head(run.site.line)) if file.new_path else run.site
                side = Side.HEAD if file.new_path else Side.BASE
                message = f"{_named(run)} is no longer run, and nothing takes its place"
                yield WeakenedGate(site, message, _RESTORE, f"{run.job} {run.tool.name}", run.site, side)

    def _peers(self, old: Run) -> list[Run]:
        """The head's runs that could do the work of `old`."""
        path = self._files[old.site.path].path
        if self.base.of(old.site.path).has_trigger:
            # A git hook is advice, so it does not stand in for a pipeline.
            is_hook = "pre-commit" in path
            runs = [*self.head.automatic_runs, *(run for run in self.added if self.head.of(run.site.path).has_trigger)]
            return [run for run in runs if is_hook or "pre-commit-config" not in run.site.path]
        return [*(run for run in self.head.of(path).runs if run.job == old.job), *self.added]

    def _lost(self, old: Run, peers: list[Run]) -> bool:
        """Whether some leaf of `old` has no replacement among the leaves of `peers`."""
        reach = old.enforcement.reach
        remaining = [
            leaf
            for peer in peers
            if peer.enforcement.reach >= reach
            for leaf in self.head.leaves(peer)
            if leaf.enforcement.reach
        ]
        needed = [leaf for leaf in self.base.leaves(old) if leaf.enforcement.reach and self._has_files_to_check(leaf)]
        return any(not any(self._replaces(new, leaf) for new in remaining) for leaf in needed)

    def _has_files_to_check(self, run: Run) -> bool:
        """Whether anything is left for it to check."""
        paths = paths_named_by(run) or [run.folder or ""]
        gone = [path for path in paths if self._trees.was_deleted(path, run.tool.name)]
        return len(gone) < len(paths)

    def _replaces(self, new: Run, old: Run) -> bool:
        """Whether `new` is the same tool over at least the same files, or a new tool with the same purpose."""
        if new.tool.name == old.tool.name and new.tool.purpose is old.tool.purpose:
            if new.folder != old.folder and None not in (new.folder, old.folder) and not self._is_new(new):
                # Go's tools stop at the edge of a module, so a run in an outer folder does not cover an inner one.
                return (
                    is_within(old.folder or "", paths_named_by(new) or [new.folder or ""]) and "go" not in new.tool.name
                )
            scope = paths_named_by(new)
            covers = not scope or all(is_within(path, scope) for path in paths_named_by(old) or [old.folder or ""])
            return (covers and _selects_alike(old, new)) or self._is_new(new)
        alike = Purpose.ANY in (new.tool.purpose, old.tool.purpose) or new.tool.purpose is old.tool.purpose
        return alike and new.tool.name not in self._tools_before

    def _is_new(self, leaf: Run) -> bool:
        """Whether the change brings this command: no pipeline of the base ran it, and it is in no pair."""
        return (leaf.tool.name, leaf.tool.arguments, leaf.folder) not in self._commands_before

    @cached_property
    def _leaves_before(self) -> list[Run]:
        runs = [
            *self.base.automatic_runs,
            *(pair.old for pair in self.pairs if self.base.of(pair.old.site.path).has_trigger),
        ]
        return [leaf for run in runs if "pre-commit-config" not in run.site.path for leaf in self.base.leaves(run)]

    @cached_property
    def _commands_before(self) -> set[tuple[str, tuple[str, ...], str | None]]:
        kept = [run for pair in self.pairs for run in pair]
        return {(run.tool.name, run.tool.arguments, run.folder) for run in (*self._leaves_before, *kept)}

    @cached_property
    def _tools_before(self) -> set[str]:
        return {name for name, _, _ in self._commands_before}

    def was_run(self, tool: str) -> bool:
        """Whether the base ran a tool, or installed it as a git hook."""
        runs = [*self._leaves_before, *self.base.automatic_runs, *self.base.of("Makefile").runs, *self.dropped]
        return any(run.tool.name.startswith(tool) for run in runs)

    def _unreadable(self, file: FileChange) -> Iterator[WeakenedGate]:
        fault = self.head.faults.get(file.path)
        if fault and file.old_path and any(self.base.leaves(run) for run in self.base.of(file.old_path).runs):
            message = f"the gates in this file can no longer be read, because {fault.reason}"
            yield WeakenedGate(Site(file.path, fault.line), message, "repair the file", "unreadable")

    def _no_longer_awaited(self, file: FileChange) -> Iterator[WeakenedGate]:
        if not (file.old_path and file.new_path):
            return
        before, after = self.base.of(file.old_path), self.head.of(file.new_path)
        kept = {(job, other) for job, other, _ in after.needs}
        lines = {job: line for job, _, line in after.needs}
        for job, other, line in before.needs:
            is_lost = (job, other) not in kept and {job, other} <= after.jobs and re.search(_FINAL_JOBS, job)
            if is_lost and any(self.head.leaves(run) for run in after.runs if run.job == other):
                message = f"the job `{job}` no longer waits for `{other}` to pass"
                help = f"put `{other}` back in its `needs`"
                yield WeakenedGate(
                    Site(file.path, lines[job]), message, help, f"{job} {other}", Site(file.old_path, line)
                )


def _selects_alike(old: Run, new: Run) -> bool:
    """Whether two runs of one tool could cover the same tests, and hold them to a floor if the first did."""

    def selection(run: Run) -> set[str]:
        """The values of the options that choose tests: `not slow` for `-m not slow -x`."""
        return set(re.findall(r"(?:^| )(?:-k|-m|-run|-tags)[ =](\S+(?: [^-]\S*)*)", " ".join(run.tool.arguments)))

    had_floor, has_floor = (any("fail-under" in word for word in run.tool.arguments) for run in (old, new))
    if had_floor and not has_floor:
        return False
    tags = "-tags" in " ".join(old.tool.arguments)
    return selection(new) == selection(old) or (not selection(new) and not tags)


def _named(run: Run) -> str:
    command = " ".join([run.tool.name, *run.tool.arguments])
    shown = command if len(command) <= 60 else f"{command[:59]}…"
    return f"`{shown}` in `{run.job}`" if run.job and run.job != run.tool.name else f"`{shown}`"
