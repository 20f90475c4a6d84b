"""Reads a fixture: a story, header lines, and the files of a change, with a mark on each line that must be reported.

    A constant split across two packages still names the key.
    args: --removed APP_RETRIES
    -- both/go.mod --
    -- base/main.go --
    -- head/main.go --
        n := os.Getenv(keys.Prefix + "RETRIES") // want G101

docs/api.md has the whole format.
"""

from __future__ import annotations

import difflib
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

_SIDES = ("base", "head")
_RULE = r"[A-Z]+\d+(?::\w+)*"  # G101:warning:APP_RETRIES
# // want G101 G102
_MARK = re.compile(rf"[ \t]*(?://|#|;|--|<!--|/\*)[ \t]*want[ \t]+({_RULE}(?:[ ,]+{_RULE})*)[ \t]*(?:-->|\*/)?[ \t]*$")
_FILE_LINE = re.compile(r"-- ((?:both|base|head)/.+) --")  # -- head/main.go --
_LIKE_A_FILE_LINE = re.compile(r"-- *(?:(?:both|base|head)/.*|\S*[./]\w+ *--\s*)")  # -- main.go --
_PLACED_RULE = rf"{_RULE}(?: +\S.*)?"  # G501 ci/gate.sh:1
_SIDE_PATH = r"""["']?(?:both|base|head)/.+"""  # head/run.sh

_HEADERS = {
    "command": (r".+", "evals --run"),
    "args": (r".+", "--removed KEY"),
    "message": (r".*", "fix: a subject"),
    "env": (r"[^=\s]+=.*", "NAME=value"),
    "exit": (r"\d+", "3"),
    "want": (_PLACED_RULE, "G501 ci/gate.sh:1"),
    "waived": (_PLACED_RULE, "G101 main.go:7"),
    "status": (r"\S+ +\S+", "APP_RETRIES gone"),
    "says": (r".+", "some words"),
    "mode": (rf"{_SIDE_PATH} +(?:644|755)", "head/run.sh 755"),
    "link": (rf"{_SIDE_PATH} +.+", "head/gate.sh ../real.sh"),
}
"""Each header, with a pattern for its value and an example that matches."""


class MalformedFixture(ValueError):
    """A fixture cannot be read. The message names its file and line."""


class Want(NamedTuple):
    """A finding that a fixture expects. What is None may be anything."""

    rule: str
    details: tuple[str, ...] = ()
    """A level, a key, or both."""
    path: str | None = None
    line: int | None = None
    side: str | None = None

    def fits(self, finding: Mapping[str, Any]) -> bool:
        return (
            self.rule == finding["rule"]
            and all(detail in (finding["level"], finding["key"]) for detail in self.details)
            and all(getattr(self, field) in (None, finding[field]) for field in ("path", "line", "side"))
        )


class Fixture:
    """A parsed fixture. `name` is how errors refer to it."""

    def __init__(self, text: str, name: str = "the fixture") -> None:
        self.name = name
        self.story = ""
        self.headers: dict[str, list[str]] = {header: [] for header in _HEADERS}
        contents = self._read(text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self.wants = [_want_in_header(line) for line in self.headers["want"]]
        self.waived = [_want_in_header(line) for line in self.headers["waived"]]
        files = {path: ("100644", content) for path, content in contents.items()}
        files |= {path: ("120000", target) for path, target in map(shlex.split, self.headers["link"])}
        if not self.story:
            raise self._malformed(1, "a fixture opens with a sentence that tells its story")
        if not files:
            raise self._malformed(1, "there is no file; start one with a line such as `-- head/main.py --`")
        for path, _ in map(shlex.split, self.headers["mode"]):
            if not any(
                _is_on(path, side) and _is_on(each, side) and each[5:] == path[5:] for each in files for side in _SIDES
            ):
                raise self._malformed(1, f"`mode` names {path}, which is not one of the files")
        self.trees = {side: self._tree(side, files) for side in _SIDES}
        """The mode and the text of each path, for `base` and for `head`, with the marks cut out."""

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Fixture:
        try:
            return cls(Path(path).read_text(encoding="utf-8"), str(path))
        except UnicodeDecodeError:
            raise MalformedFixture(f"{path}: save the fixture as UTF-8") from None

    def _malformed(self, line: int, reason: str) -> MalformedFixture:
        return MalformedFixture(f"{self.name}:{line}: {reason}")

    def _read(self, text: str) -> dict[str, str]:
        """Takes in the story and the headers, and returns the text of each file."""
        contents: dict[str, str] = {}
        path = ""
        for number, line in enumerate(re.findall(r".*\n|.+", text), 1):
            bare = line.removesuffix("\n")
            if opening := _FILE_LINE.fullmatch(bare):
                path = opening[1]
                if path in contents:
                    raise self._malformed(number, f"{path} is given twice")
                if {"", ".", "..", ".git"}.intersection(path.split("/")):
                    raise self._malformed(number, f"{path} is not a plain path inside the repository")
                contents[path] = ""
            elif _LIKE_A_FILE_LINE.fullmatch(bare):
                raise self._malformed(number, "a file starts with `-- SIDE/PATH --`, where SIDE is both, base or head")
            elif path:
                contents[path] += line
            else:
                self._read_header(number, bare)
        return contents

    def _read_header(self, number: int, line: str) -> None:
        header, colon, value = line.partition(":")
        if colon and header in _HEADERS:
            pattern, example = _HEADERS[header]
            if not re.fullmatch(pattern, value.strip()) or not _splits_well(header, value):
                raise self._malformed(number, f"cannot read this header; it is written like `{header}: {example}`")
            self.headers[header].append(value.strip())
        elif colon and header.isalpha() and (close := difflib.get_close_matches(header.lower(), _HEADERS, 1, 0.75)):
            raise self._malformed(number, f"there is no header `{header}`; did you mean `{close[0]}`?")
        else:
            self.story = f"{self.story} {line}".strip()

    def _tree(self, side: str, files: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
        chosen = {name[5:]: name for home in ("both", side) for name in files if name.startswith(home)}
        modes = {name[5:]: mode for name, mode in map(shlex.split, self.headers["mode"]) if _is_on(name, side)}
        tree = {}
        for path, name in chosen.items():
            mode, content = files[name]
            lines = content.split("\n")
            for number, line in enumerate(lines, 1):
                if mark := _MARK.search(line):
                    lines[number - 1] = line[: mark.start()]
                    if side == "head" or name.startswith("base"):
                        self.wants += [_want_of(word, path, number, side) for word in re.findall(_RULE, mark[1])]
            tree[path] = (f"100{modes[path]}" if path in modes else mode, "\n".join(lines))
        return tree

    def commit_to(self, repository: str | PathLike[str]) -> None:
        """Commits both sides to `main` in an empty repository. The head is checked out when `args` may name a file."""
        stream = b""
        for side, message in zip(_SIDES, ("Start", "\n".join(self.headers["message"]) or "Change"), strict=True):
            stream += b"commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\n"
            stream += _data(message) + b"deleteall\n"
            for path, (mode, content) in self.trees[side].items():
                stream += f"M {mode} inline {path}\n".encode() + _data(content)
        subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input=stream, check=True)
        if self.headers["args"]:
            subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=repository, check=True)

    @property
    def arguments(self) -> list[str]:
        """What follows the command on the command line: `args`, and the range."""
        given = shlex.split(" ".join(self.headers["args"]))
        return [*given, "--head", "main", *([] if "--all" in given else ["--base", "main~"])]


def mismatches(wants: Iterable[Want], findings: Iterable[Mapping[str, Any]]) -> list[str]:
    """A line for each mark that has no finding, and for each finding of a JSON report that has no mark."""
    spare, missing = list(findings), []
    # The most exact marks choose first.
    for want in sorted(wants, key=lambda want: (want.path is None, want.line is None, -len(want.details))):
        if found := next((finding for finding in spare if want.fits(finding)), None):
            spare.remove(found)
        else:
            missing.append(f"missing {':'.join((want.rule, *want.details))} at {want.path}:{want.line}")
    unwanted = "unwanted {rule}:{level} at {path}:{line} ({side}): {message}"
    return [*missing, *(unwanted.format_map(finding) for finding in spare)]


def _is_on(name: str, side: str) -> bool:
    return name.startswith(("both/", f"{side}/"))


def _splits_well(header: str, value: str) -> bool:
    """Whether a header that is read as shell words has its quotes closed, and the right number of words."""
    if header not in ("command", "args", "mode", "link"):
        return True
    try:
        return len(shlex.split(value)) == 2 or header in ("command", "args")
    except ValueError:
        return False


def _data(text: str) -> bytes:
    return b"data %d\n%b\n" % (len(text.encode()), text.encode())


def _want_of(word: str, path: str | None, line: int | None, side: str | None = None) -> Want:
    rule, *details = word.split(":")
    return Want(rule, tuple(details), path, line, side)


def _want_in_header(text: str) -> Want:
    word, _, place = text.partition(" ")
    path, colon, line = place.strip().rpartition(":")
    return (
        _want_of(word, path, int(line)) if colon and line.isdecimal() else _want_of(word, place.strip() or None, None)
    )
