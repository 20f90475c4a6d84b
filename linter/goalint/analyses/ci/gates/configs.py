"""Reads each tool's settings out of the files that can hold them, in one spelling for all formats.

    [tool.ruff.lint.per-file-ignores]
    "tests/*" = ["S101"]

gives ruff's `ignore = S101`, for the section `tests/*`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.commands import words_in
from goalint.analyses.ci.gates.files import holds_settings
from goalint.analyses.ci.gates.flags import PATHS, settings_in_words
from goalint.analyses.ci.gates.model import ToolSetting
from goalint.base.errors import Unreadable
from goalint.base.places import Site
from goalint.formats.config_files import ITEM, Entry, entries_in
from goalint.repo.snapshot.trees import Snapshot

# A file of one tool's own, by its name.
_OWN_FILES = {
    r"\.?ruff\.toml": "ruff",
    r"\.coveragerc(?:\.toml)?": "coverage",
    r"\.?pylintrc": "pylint",
    r"pyrightconfig\.json": "pyright",
    r"\.golangci\..*": "golangci-lint",
    r"\.?codecov\..*": "codecov",
    r"\.testcoverage\..*": "go-test-coverage",
    r"\.?shellcheckrc": "shellcheck",
    r"staticcheck\.conf": "staticcheck",
    r"\.?bandit\.ya?ml": "bandit",
}
# Matches the table that starts a tool's part of a shared file, such as `tool:pytest` or `mypy-tests.*`.
_TABLES = r"(?:tool[:.])?(pytest|coverage|ruff|mypy|flake8|pylint|pyright|bandit)(?:$|[:.-](.*))"
# The tables that only group a tool's options, and are no part of a key.
_GROUPINGS = {"pytest": "ini_options", "ruff": "lint", "coverage": "run|report|tool|coverage", "pylint": ".*"}
_SPLIT_ON_SPACES = ("testpaths", "norecursedirs", "python_files", "python_classes", "python_functions")
_NOT_SPLIT = ("filterwarnings", "exclude_lines", "exclude_also")
_SAME_KEYS = {"testpaths": PATHS, "files": PATHS, "include": PATHS}


def settings_in_file(path: str, text: str) -> list[ToolSetting]:
    """Raises `Unreadable`."""
    folder, name = posixpath.split(path)
    own = next((tool for pattern, tool in _OWN_FILES.items() if re.fullmatch(pattern, name.lower())), None)
    by_tool: dict[str, list[Entry]] = {}
    for entry in entries_in(path, text):
        tool, keys = (own, entry.keys) if own else _owner(entry.keys, name.endswith(".toml"))
        if tool and keys:
            by_tool.setdefault(tool, []).append(entry._replace(keys=keys))
    is_ini = not name.endswith((".toml", ".conf", ".yml", ".yaml", ".json"))
    settings: list[ToolSetting] = []
    for tool, entries in by_tool.items():
        for key, section, entry in _sectioned(tool, entries):
            site = Site(path, entry.line)
            if (tool, key) == ("pytest", "addopts"):
                continue
            items = (
                _items(key, entry.value)
                if is_ini or (tool, key) in (("mypy", "files"), ("pytest", "testpaths"))
                else [entry.value]
            )
            settings += [ToolSetting(tool, _SAME_KEYS.get(key, key), item, site, section) for item in items]
        settings += _added_options(
            path, [entry for entry in entries if entry.keys[-1] == "addopts"], name.endswith(".toml")
        )
    root = "" if folder == ".github" else folder
    return [setting._replace(origin=f"files in {root}", folder=root, on_command_line=False) for setting in settings]


def readable_settings(path: str | None, snapshot: Snapshot) -> list[ToolSetting]:
    """Empty for a file that holds no settings, or cannot be read."""
    try:
        return settings_in_file(path, snapshot.text(path)) if path and holds_settings(path) else []
    except Unreadable:
        return []


def _owner(keys: tuple[str, ...], is_toml: bool) -> tuple[str | None, tuple[str, ...]]:
    """The tool that an entry of a shared file is for, and the keys below that tool's table."""
    if is_toml and keys[0] == "tool":
        keys = keys[1:]
    table = re.fullmatch(_TABLES, keys[0]) if keys else None
    if table is None or (is_toml and table[2]):
        return None, ()
    return table[1], (*filter(None, [table[2]]), *keys[1:])


def _items(key: str, value: str) -> list[str]:
    if key in _NOT_SPLIT:
        return [value]
    return value.split() if key in _SPLIT_ON_SPACES else [item.strip() for item in value.split(",") if item.strip()]


def _added_options(path: str, entries: list[Entry], is_toml: bool) -> Iterator[ToolSetting]:
    """pytest's `addopts`, each at the line that has its value."""
    words = [
        (word, entry.line)
        for entry in entries
        for word in (
            [entry.value] if is_toml and len(entries) > 1 and entry.value[:1] != "-" else words_in(entry.value)
        )
    ]
    for setting in settings_in_words("pytest", [word for word, _ in words], Site(path), ""):
        spelled = setting.key.replace("_", "-") if setting.value == "true" else setting.value
        yield setting._replace(
            site=Site(path, next((line for word, line in words if spelled in word), words[0][1])), is_added=True
        )


def _sectioned(tool: str, entries: list[Entry]) -> Iterator[tuple[str, str, Entry]]:
    """Each entry with its key in one spelling, and the part of the project that it is for."""
    siblings: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        siblings.setdefault(entry.keys[:-1], []).append(entry)
    for entry in entries:
        *tables, last = entry.keys
        while tables and re.fullmatch(_GROUPINGS.get(tool, ""), tables[0]):
            del tables[0]
        key = last.replace("-", "_")
        around = {each.keys[-1]: each.value for each in siblings[entry.keys[:-1]]} if tables else {}
        if tool == "mypy" and tables:
            listed = [each.value for each in siblings[entry.keys[:-1]] if each.keys[-1] == "module"]
            yield from ((key, module.strip(), entry) for module in listed or tables[0].split(","))
        elif tables and "per-file-ignores" in tables[-1]:
            yield "ignore", last, entry
        elif key == "per_file_ignores":
            # Matches flake8's `tests/*: S101, E501`.
            for files, codes in re.findall(r"([^\s:]+):\s*((?:[A-Z]+\d*\b[, ]*)+)", entry.value):
                yield "ignore", files, entry._replace(value=codes)
        elif tool == "golangci-lint" and re.search(r"(?:exclude-rules|exclusions\.rules)\.#", ".".join(tables)):
            # One item of a list of exclusions, such as `{path: _test.go, linters: [errcheck]}`. No `linters` is all.
            what = " ".join(around[each] for each in ("path", "text", "source") if each in around)
            if last == "linters" or ("linters" not in around and entry is siblings[entry.keys[:-1]][0]):
                yield "linters.disable", what, entry if last == "linters" else entry._replace(value="all")
        elif tool == "codecov" and tables[:2] == ["coverage", "status"]:
            yield key, " ".join(tables[2:]), entry
        else:
            named = [around.get("path", "") if table.startswith(ITEM) else table.replace("-", "_") for table in tables]
            yield ".".join([*filter(None, named), key]), "", entry
