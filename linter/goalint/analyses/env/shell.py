"""The read-set of shell scripts, and of command strings in other code.

Each script is followed alone by `shellflow`, and its result is cached for as long as it and the files that it sources
stay the same. The results are then merged: a file that is only sourced counts as part of the scripts that source it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from goalint.analyses.env.model import Read, Usage, Write
from goalint.analyses.env.shellflow.locator import Locator, with_paths
from goalint.analyses.env.shellflow.usage_log import merged_write, never_called
from goalint.analyses.env.stored import from_plain, to_plain, with_role
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Role, Site
from goalint.base.progress import track
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

_CACHE_KIND = "shell"
# Matches `"${BASH_SOURCE[0]}" == "$0"` either way round, and `(return 0`.
_RUNS_ITSELF = r"BASH_SOURCE\S{0,9} [=!]=? \S?\$\{?0|\$\{?0\S{0,2} [=!]=? \S{1,3}BASH_SOURCE|\( ?return 0"


class _ResolvedScript(NamedTuple):
    """One script's `shellflow.interpreter.ScriptUsage`, with repository paths in its launches."""

    main: Usage
    uncalled: list[tuple[str, Usage]]
    own_variables: list[str]
    called: list[list[str]]
    runs_itself: bool = False
    """It asks whether it is being sourced, so it is a program as well as a library."""


def shell_usage(program: Program, paths: Iterable[str]) -> Usage:
    """What the scripts at `paths`, and the files that they source, read, write and launch.

    A file that a script of its own role only sources is judged as part of that script, not by itself.
    """
    locator = Locator(program.snapshot)
    scripts = _follow_all(program, list(dict.fromkeys(paths)), locator)
    libraries = _libraries(program, scripts)
    called = {
        (file, name)
        for path, script in scripts.items()
        for file, name in script.called
        if _counts_for(program, path, file)
    }
    found = []
    for path, script in scripts.items():
        own = [usage for name, usage in script.uncalled if (path, name) not in called]
        own.append(Usage(gaps=script.main.gaps) if path in libraries else script.main)
        found += [_in_role(program, path, usage) for usage in own if any(usage)]
    usage = _merged(found)
    own_variables = {name for script in scripts.values() for name in script.own_variables}
    reads = tuple(read for read in usage.reads if read.key not in own_variables)
    return _revive_writes_called_elsewhere(program, usage._replace(reads=reads))


def command_usage(text: str, site: Site, role: Role) -> Usage:
    """What a command string reads, writes and launches. It may have holes, and everything in it is placed at `site`."""
    from goalint.analyses.env.shellflow.interpreter import Interpreter

    usage = Interpreter(site.path, lambda _template, _script: []).follow_text(text, site)
    return with_role(with_paths(usage, None), role)


def _follow_all(program: Program, paths: list[str], locator: Locator) -> dict[str, _ResolvedScript]:
    """Each script's result: from the cache if every path that it looked for still means the same blobs."""
    keys = {path: json.dumps([path, program.snapshot.entry(path), program.role(path)]) for path in paths}
    stored = program.workspace.cache.get_many(_CACHE_KIND, keys.values())
    scripts, fresh = {}, {}
    for path in track(paths, "reading scripts", len(paths)):
        record = json.loads(stored[keys[path]]) if keys[path] in stored else None
        if record is None or any(_blobs_at(locator, *asked) != answer for asked, answer in record["asked"]):
            try:
                fresh[keys[path]] = json.dumps(_follow(path, program.role(path), locator)).encode()
            except Unreadable as error:
                scripts[path] = _ResolvedScript(Usage(gaps=(Gap(path, error.line, error.reason),)), [], [], [])
                continue
            record = json.loads(fresh[keys[path]])
        uncalled = [(name, with_paths(from_plain(plain), locator)) for name, plain in record["idle"]]
        main = with_paths(from_plain(record["main"]), locator)
        scripts[path] = _ResolvedScript(
            main, uncalled, record["own_variables"], record["called"], record["runs_itself"]
        )
    program.workspace.cache.put_many(_CACHE_KIND, fresh)
    return scripts


def _blobs_at(locator: Locator, template: str, script: str) -> list[list[str]]:
    """The files that a path means. A stored result holds for as long as these stay the same."""
    entries = ((path, locator.snapshot.entry(path)) for path in locator.paths(template, script))
    return [[path, entry.oid] for path, entry in entries if entry]


def _follow(path: str, role: Role, locator: Locator) -> dict[str, object]:
    """Follows one script, and gives the record to cache. `asked` holds each path that it looked for, and the answer."""
    from goalint.analyses.env.shellflow.interpreter import Interpreter

    asked: dict[tuple[str, str], list[list[str]]] = {}

    def find(template: str, script: str) -> list[tuple[str, str]]:
        blobs, texts = _blobs_at(locator, template, script), locator.texts(template, script)
        # A blob that is missing now may be fetched later, so no stored answer must match.
        asked[template, script] = blobs if len(texts) == len(blobs) else []
        return texts

    text = locator.snapshot.text(path)
    outcome = Interpreter(path, find, shallow=role is Role.TEST).follow_file(text)
    return {
        "main": to_plain(outcome.main),
        "idle": [(name, to_plain(usage)) for name, usage in outcome.uncalled],
        "own_variables": outcome.own_variables,
        "called": outcome.called,
        "runs_itself": re.search(_RUNS_ITSELF, text) is not None,
        "asked": list(asked.items()),
    }


def _counts_for(program: Program, script: str, file: str) -> bool:
    """Whether what `script` does with `file` counts. A test says nothing of how production uses a file."""
    return program.role(script) in (Role.PRODUCTION, program.role(file))


def _libraries(program: Program, scripts: dict[str, _ResolvedScript]) -> set[str]:
    """The files that are sourced and are never run as programs."""
    sourcing: dict[str, set[str]] = {}
    launched: set[str] = set()
    for path, script in scripts.items():
        for launch in script.main.launches:
            if launch.argv[0] != "source":
                launched.update(launch.argv[:3])
            elif _counts_for(program, path, launch.argv[1]):
                sourcing.setdefault(launch.argv[1], set()).add(path)
    # Files that only source each other would otherwise have nobody to be judged with.
    return {
        path
        for path, users in sourcing.items()
        if path in scripts and path not in launched and not scripts[path].runs_itself and users - sourcing.keys()
    }


def _in_role(program: Program, script: str, usage: Usage) -> Usage:
    """What a test or an example finds, less what is in the production files that it sources."""
    role = program.role(script)
    if role is Role.PRODUCTION:
        return usage
    reads = tuple(read for read in usage.reads if _counts_for(program, script, read.site.path))
    writes = tuple(write for write in usage.writes if _counts_for(program, script, write.site.path))
    launches = tuple(launch for launch in usage.launches if _counts_for(program, script, launch.site.path))
    return with_role(Usage(reads, writes, launches, usage.gaps), role)


def _merged(usages: list[Usage]) -> Usage:
    """One usage, in which each read and write appears once."""
    reads: dict[tuple[Site, str, Role], Read] = {}
    writes: dict[tuple[Site, str, Role], Write] = {}
    for usage in usages:
        for read in usage.reads:
            known = reads.get((read.site, read.key, read.role))
            reads[read.site, read.key, read.role] = known._replace(feeds=known.feeds | read.feeds) if known else read
        for write in usage.writes:
            place = (write.site, write.key, write.role)
            writes[place] = merged_write(writes[place], write) if place in writes else write
    return Usage(
        tuple(reads[place] for place in sorted(reads)),
        tuple(writes[place] for place in sorted(writes)),
        tuple(sorted({launch for usage in usages for launch in usage.launches})),
        tuple(sorted({gap for usage in usages for gap in usage.gaps})),
    )


def _revive_writes_called_elsewhere(program: Program, usage: Usage) -> Usage:
    """A write in an uncalled function is not dead when another file names both the function and its file."""

    def checked(write: Write) -> Write:
        if not write.dead.startswith(never_called("")):
            return write
        stem = write.site.path.rpartition("/")[2].partition(".")[0]
        words = re.findall(r"\w+", f"{write.dead.removeprefix(never_called(''))} {stem}")
        for language in Language:
            naming = [set(program.paths_mentioning(word, language, [write.role])) for word in words]
            if naming and set.intersection(*naming) - {write.site.path}:
                return write._replace(dead="")
        return write._replace(launches=())

    return usage._replace(writes=tuple(map(checked, usage.writes)))
