"""Finds the runs of goalint that a gate file sets off, through the Makefiles, scripts and hooks that it calls."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from goalint.analyses.ci.invocations.commands import Call, calls_in, why_harmless
from goalint.analyses.ci.invocations.formats import PRE_COMMIT_CONFIGS, Files, Job, Shell, jobs_in
from goalint.analyses.ci.invocations.model import Argument, Environment, Invocation, folder_in, invocation_of
from goalint.base.errors import Unreadable
from goalint.formats.model import snippet_at
from goalint.repo.snapshot.trees import Snapshot

_GOALINT = r"goalint(\.exe|[@:=].*)?|\$\w*goalint\w*"
_SHELL = r"(ba|da|z)?sh|source|[.]"
_RUNNERS = {
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "tox": ("tox.ini", "tox.toml", "pyproject.toml"),
    "hatch|poe|pdm": ("pyproject.toml",),
    "nox": ("noxfile.py",),
    "npm|pnpm|yarn": ("package.json",),
    "pre[-_]commit|prek": PRE_COMMIT_CONFIGS,
    "lefthook": ("lefthook.yml", "lefthook.yaml", ".lefthook.yml"),
}
_SETTING_UP = frozenset({"install", "install-hooks", "ci", "autoupdate", "add", "--version"})
_DEPTH = 12
_JOBS = 5000
"""How many jobs are followed from one file, so that scripts which call each other many times come to an end."""


class Finder:
    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree
        self._jobs: dict[tuple[str, tuple[str, ...]], list[Job]] = {}
        self._barren: set[Files] = set()
        self._jobs_left = _JOBS

    def invocations(self, path: str) -> list[Invocation]:
        """Every run of goalint that the file at `path` can lead to, once each."""
        self._barren, self._jobs_left = set(), _JOBS
        found = self._follow(path, Job(Files((path,))), {}, ())
        return list({(each.site, each.command, *each.options.items(), each.disarmed): each for each in found}.values())

    def _follow(self, path: str, job: Job, outer: Environment, within: tuple[object, ...]) -> Iterator[Invocation]:
        self._jobs_left -= 1
        if job.runs in within or len(within) > _DEPTH or self._jobs_left < 0:
            return
        environment = {**outer, **job.environment}
        skip = environment.get("SKIP")
        is_skipped = skip and job.hook in skip.text.replace(",", " ").split()
        disarmed = Argument("SKIP names its hook", skip.site) if skip and is_skipped else job.disarmed
        for found in self._started_by(path, job.runs, environment, (*within, job.runs)):
            amended = found._replace(options={**found.options, **job.options}, events=job.events or found.events)
            yield amended.under(environment).disarm(disarmed)

    def _started_by(
        self, path: str, runs: Shell | Files | Invocation, environment: Environment, within: tuple[object, ...]
    ) -> Iterator[Invocation]:
        if isinstance(runs, Invocation):
            yield runs
        elif isinstance(runs, Files):
            yield from self._in_files(runs, environment, within)
        elif _may_lead_to_goalint(runs.snippet.text, environment):
            for call in calls_in(path, runs.snippet, environment):
                found = [
                    each
                    for job in self._jobs_of(path, call)
                    for each in self._follow(path, job, call.environment, within)
                ]
                why = why_harmless(runs, call) if found else None
                yield from (each.disarm(why) for each in found)

    def _in_files(self, files: Files, environment: Environment, within: tuple[object, ...]) -> list[Invocation]:
        if files in self._barren:
            return []
        jobs = [(path, job) for path in files.paths for job in self._jobs_in(path, files.targets)]
        found = [each for path, job in jobs for each in self._follow(path, job, environment, within)]
        if not found:
            self._barren.add(files)
        return found

    def _jobs_in(self, path: str, targets: tuple[str, ...]) -> list[Job]:
        if (path, targets) not in self._jobs:
            try:
                self._jobs[path, targets] = jobs_in(self._tree, path, self._tree.text(path), targets)
            except Unreadable:
                # Whatever runs this file would refuse it too.
                self._jobs[path, targets] = []
        return self._jobs[path, targets]

    def _jobs_of(self, path: str, call: Call) -> Iterator[Job]:
        """What one command starts."""
        program = call.words[0]
        for arguments in call.after(_GOALINT):
            if found := invocation_of(program.site, arguments):
                yield Job(found)
                return
        yield from (_make_job(self._tree, arguments, call.environment) for arguments in call.after("g?make"))
        if _SETTING_UP.isdisjoint(word.text for word in call.words):
            yield from (Job(Files(files)) for runner, files in _RUNNERS.items() for _ in call.after(runner))
        for arguments in call.after(_SHELL):
            for script in [word for word in arguments if not word.text.startswith("-")][:1]:
                is_text = " " in script.text
                yield Job(
                    Shell(snippet_at(script.text, script.site.line)) if is_text else self._script(path, script, call)
                )
        if "/" in program.text:
            yield Job(self._script(path, program, call))

    def _script(self, caller: str, name: Argument, call: Call) -> Files:
        """A script, named from the current folder, the root or its caller's folder, perhaps through a variable."""
        relative = re.sub(r"^\$[^/]*/", "", name.text)
        folders = (folder_in(call.environment), "", posixpath.dirname(caller))
        return Files(_first_in(self._tree, (folder_in({}, folder, relative) for folder in folders)))


def _may_lead_to_goalint(script: str, environment: Environment) -> bool:
    """Spares most steps their parsing."""
    names = "|".join(("goalint", "make", "source", "sh", *_RUNNERS))
    in_variable = any("goalint" in value.text for value in environment.values())
    return in_variable or re.search(rf"(?im)\b({names})\b|goalint|/|^\s*\. ", script) is not None


def _first_in(tree: Snapshot, paths: Iterable[str]) -> tuple[str, ...]:
    return next(((path,) for path in paths if not path.startswith("/") and path in tree), ())


def _make_job(tree: Snapshot, arguments: Sequence[Argument], environment: Environment) -> Job:
    chosen, targets, variables = {"-C": "", "-f": ""}, [], {}
    rest = iter(arguments)
    for word in rest:
        name, equals, value = word.text.partition("=")
        if word.text in chosen:
            chosen[word.text] = next(rest, word).text
        elif equals:
            variables[name] = word._replace(text=value)
        elif not word.text.startswith("-") and not word.text.isdigit():
            targets.append(word.text)
    names = [chosen["-f"]] if chosen["-f"] else ["GNUmakefile", "makefile", "Makefile"]
    paths = (folder_in(start, chosen["-C"], name) for start in (environment, {}) for name in names)
    return Job(Files(_first_in(tree, paths), tuple(targets or [""])), variables)
