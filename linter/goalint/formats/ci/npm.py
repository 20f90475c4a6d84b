"""Reads the scripts of a package.json. npm runs each one with `sh -c`, between its `pre` and `post` scripts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from goalint.formats.ci.files import Format
from goalint.formats.ci.model import STRICT_SHELL, CiFile, Job, Step
from goalint.formats.config_files import entries_in
from goalint.formats.model import snippet_at

_RUNNING_SCRIPTS = r"\b(?:run|concurrently)\b"
"""Matches a command that runs other scripts by name or pattern, as `run-s lint test:*` and `bun run lint` do."""


def read(path: str, text: str) -> CiFile:
    entries = entries_in(path, text)
    scripts = {each.keys[1]: each for each in entries if each.keys[0] == "scripts" and len(each.keys) == 2}
    template = Step("", "", 1, None, working_directory=posixpath.dirname(path), has_expressions=False)
    jobs = []
    for name, (_, command, line) in scripts.items():
        step = template._replace(job=name, name=name, line=line, run=snippet_at(command, line))
        jobs.append(Job(name, line, (step,), _needs(name, command, scripts)))
    # Tools such as lint-staged and husky keep their commands under keys of their own.
    texts = tuple(
        template._replace(line=line, run=snippet_at(value, line), shell=STRICT_SHELL)
        for keys, value, line in entries
        if not (keys[0] == "scripts" and len(keys) == 2) and keys[-1] not in ("name", "description")
    )
    return CiFile(path, Format.NPM, tuple(jobs), other_texts=texts)


def _needs(name: str, command: str, scripts: Collection[str]) -> tuple[str, ...]:
    words = re.findall(r"[\w:*-]+", command) if re.search(_RUNNING_SCRIPTS, command) else []
    named = [f"pre{name}", f"post{name}", *(word.removeprefix("npm:") for word in words)]
    matched = [other for word in named if "*" in word for other in scripts if fnmatchcase(other, word)]
    return tuple(other for other in (*named, *matched) if other in scripts)
