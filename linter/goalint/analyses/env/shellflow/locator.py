"""Finds the files of a repository that a path in a script can mean.

    . "$ROOT/lib/log.sh"    # in tools/run.sh, `{?}/lib/log.sh` means tools/lib/log.sh, or else lib/log.sh

A `*` is a wildcard. Only the snapshot is searched, so a system path means no file.
"""

from __future__ import annotations

import posixpath
from functools import cached_property

from goalint.analyses.env.model import HOLE, Launch, Usage, fits
from goalint.analyses.env.shellflow.values import ROOT
from goalint.base import limits
from goalint.repo.snapshot.trees import Snapshot

SYSTEM_FOLDERS = ("/etc/", "/usr/share/", "/usr/bin/", "/bin/", "/dev/", "/proc/", "/sys/", "/tmp/", "/var/", "~")
_LEADING_WORDS = 4
"""How many words at the start of a launch may name its program or script."""


class Locator:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._known: dict[tuple[str, str], list[str]] = {}

    def paths(self, template: str, script: str) -> list[str]:
        """A script may be started from anywhere, so a relative path is tried from its folder and each above it."""
        folder = posixpath.dirname(script)
        if (template, folder) not in self._known:
            self._known[template, folder] = self._search(template, folder)
        return self._known[template, folder]

    def texts(self, template: str, script: str) -> list[tuple[str, str]]:
        """The path and text of each of `paths` that can be read."""
        found = ((path, self.snapshot.text_or_none(path)) for path in self.paths(template, script))
        return [(path, text) for path, text in found if text is not None]

    def _search(self, template: str, folder: str) -> list[str]:
        if template.startswith(SYSTEM_FOLDERS):
            return []
        if template.startswith(ROOT):
            return self._matching(template.removeprefix(ROOT).lstrip("/"))
        tail = template.removeprefix(HOLE)
        if template.startswith(HOLE) and not tail.startswith("/"):
            return []
        folders = folder.split("/") if folder else []
        for depth in range(len(folders), -1, -1):
            if found := self._matching("/".join([*folders[:depth], tail.lstrip("/")])):
                return found
        return self._ending_with(tail) if tail.startswith("/") else []

    def _matching(self, template: str) -> list[str]:
        template = posixpath.normpath(template)
        folder, name = posixpath.split(template)
        if HOLE in folder or template.startswith("..") or name == HOLE:
            return []
        if HOLE in name or "*" in template:
            pattern, depth = template.replace("*", HOLE), template.count("/")
            paths = self.snapshot.entries if "*" in folder else self.snapshot.listdir(folder)
            visible = (path for path in paths if not (name[0] == "*" and path.rpartition("/")[2][0] == "."))
            return sorted(path for path in visible if path.count("/") == depth and fits(pattern, path))
        entry = self.snapshot.entry(template)
        return [template] if entry and entry.is_file else []

    def _ending_with(self, tail: str) -> list[str]:
        """For an installed copy such as `/app/scripts/run.sh`: the one file that shares the longest end with it."""
        parts = [part for part in tail.split("/") if part not in ("", ".", "..")]
        named = self._by_name.get(parts[-1], []) if parts else []
        # The file's name alone is enough only when it has a dot.
        for start in range(len(parts) - ("." not in tail.rpartition("/")[2])):
            found = [path for path in named if f"/{path}".endswith("/" + "/".join(parts[start:]))]
            if found:
                return found if len(found) == 1 else []
        return []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, entry in self.snapshot.entries.items():
            if entry.is_file:
                found.setdefault(path.rpartition("/")[2], []).append(path)
        return found


def with_paths(usage: Usage, locator: Locator | None) -> Usage:
    """The usage with repository paths in its launches, wherever an argument means just one file."""

    def argument(text: str, script: str, leads: bool) -> str:
        if text.startswith(ROOT):
            return posixpath.normpath("." + text.removeprefix(ROOT)).replace(ROOT, "")
        is_path = "/" in text or text.endswith((".sh", ".bash", ".py"))
        found = (
            locator.paths(text, script)
            if locator and leads and is_path and len(text) < limits.SCRIPT_PATH_LENGTH
            else []
        )
        return found[0] if len(found) == 1 and HOLE not in text.rpartition("/")[2] else text.replace(ROOT, ".")

    def placed(launch: Launch) -> Launch:
        if launch not in done:
            argv = (argument(text, launch.site.path, place < _LEADING_WORDS) for place, text in enumerate(launch.argv))
            done[launch] = Launch(launch.site, tuple(argv))
        return done[launch]

    done: dict[Launch, Launch] = {}
    writes = tuple(write._replace(launches=tuple(map(placed, write.launches))) for write in usage.writes)
    return usage._replace(writes=writes, launches=tuple(map(placed, usage.launches)))
