"""Reads Cobertura XML, LCOV, coverage.py's JSON and Go's profile alike, and fits their paths to a tree."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from goalint.analyses.code_lines import CodeLines
from goalint.base import limits
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.spelling import nearest
from goalint.engine.link.program import Program
from goalint.repo.snapshot.named import read_named

_MISFIT_SHARE = 0.1
"""With more than this share of a file's measured lines on no code, the report is of another version of the file."""


class Measured(NamedTuple):
    """A line, or one of Go's blocks with its number of statements."""

    first: int
    last: int
    statements: int = 1
    columns: tuple[int, ...] = ()

    @property
    def line(self) -> int:
        """A block starts on the line of the brace before its statements."""
        return self.first + (self.last > self.first and bool(self.columns) and self.columns[0] > 2)


Coverage = dict[str, dict[Measured, bool]]
"""For each file, whether each measured part was run."""
_Row = tuple[str, Measured, bool]


def read_report(file: str, program: Program, side: str) -> Coverage:
    """The report in `file`, by the paths of the tree that it is of. Raises `GoalintError`.

    A generated or installed file keeps the report's own path, and counts only towards the percentage.
    """
    text = read_named(file, "coverage report", limits.COVERAGE_REPORT_BYTES)
    named: Coverage = {}
    try:
        for path, part, was_run in _rows(text):
            parts = named.setdefault(path.replace("\\", "/"), {})
            parts[part] = parts.get(part, False) or was_run
    except Unreadable as error:
        raise GoalintError(f"{file}:{error.line}: cannot read the coverage report: {error.reason}") from None
    if not named:
        raise GoalintError(f"{file}:1: the coverage report measures no line")
    found, others = _placed(named, program, f"{file}: the report is not of the {side}")
    for path, parts in found.items():
        if line := _misfit(path, parts, program):
            raise GoalintError(
                f"{file}: the report is not of the {side}: it measures {path}:{line}, where the {side} has no code; "
                "make it again from that commit, and name the base's report first"
            )
    return others | found


def _rows(text: str) -> Iterable[_Row]:
    start = text.lstrip()[:5]
    if start.startswith("<"):
        return _cobertura(text)
    if start.startswith("{"):
        return _json(text)
    if start.lower() == "mode:":
        return _go(text)
    if re.search(r"(?m)^\s*SF:", text):
        return _lcov(text)
    raise Unreadable("it is not Cobertura XML, LCOV, coverage.py's JSON or Go's profile")


def _cobertura(text: str) -> list[_Row]:
    parser = expat.ParserCreate("utf-8")
    rows: list[_Row] = []
    sources: list[str] = []
    open_tags, path = [""], ""

    def start(tag: str, fields: dict[str, str]) -> None:
        nonlocal path
        open_tags.append(tag)
        if tag == "class":
            # A file's name is below one of the sources, which is only known when there is one.
            path = "/".join([*(sources if len(sources) == 1 else ()), fields["filename"]])
        elif tag == "line" and "method" not in open_tags:
            rows.append((path, Measured(int(fields["number"]), int(fields["number"])), float(fields["hits"]) > 0))

    def refuse(*_: object) -> None:
        raise Unreadable("it declares an entity, which no coverage tool does", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_tags.pop()
    parser.CharacterDataHandler = lambda data: sources.extend(data.split("\n")[:1] if open_tags[-1] == "source" else ())
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.lstrip().encode(errors="replace"), True)
    except expat.ExpatError as error:
        raise Unreadable(f"it is not valid XML: {expat.ErrorString(error.code)}", error.lineno) from None
    except (KeyError, ValueError):
        raise Unreadable("a class needs `filename`, and a line `number` and `hits`", parser.CurrentLineNumber) from None
    return rows


def _json(text: str) -> list[_Row]:
    try:
        files: dict[str, Any] = json.loads(text)["files"]
        return [
            (path, Measured(int(line), int(line)), field == "executed_lines")
            for path, file in files.items()
            for field in ("executed_lines", "missing_lines")
            for line in set(file[field]) - {0, *file.get("excluded_lines", ())}
        ]
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not valid JSON: {error.msg}", error.lineno) from None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise Unreadable(
            "it has no `files` with `executed_lines` and `missing_lines`, as `coverage json` writes"
        ) from None


def _go(text: str) -> Iterator[_Row]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        # Matches `example.com/shop/cart.go:12.34,15.2 3 1`.
        if found := re.fullmatch(r"(.+):(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) (\d{1,9}) (\d+)", line):
            first, start, last, end, statements = map(int, found.groups()[1:6])
            yield from [(found[1], Measured(first, last, statements, (start, end)), found[7] != "0")] * bool(statements)
        elif line and not line.lower().startswith(("mode:", "#")):
            raise Unreadable("a line of Go's profile reads `FILE:1.2,3.4 STATEMENTS COUNT`", number)


def _lcov(text: str) -> Iterator[_Row]:
    path, number = "", 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("SF:") or line == "end_of_record":
            path = line.removeprefix("end_of_record")[3:]
        elif line.startswith("DA:"):
            if not path or not (found := re.fullmatch(r"DA:(\d{1,9}),(-?\d+)(?:,.*)?", line)):
                raise Unreadable("a line's record reads `DA:LINE,COUNT`, after an `SF:` line", number)
            yield path, Measured(int(found[1]), int(found[1])), found[2] != "0"
    if path:
        raise Unreadable("it is cut short: its last file has no `end_of_record`", number)


def _placed(named: Coverage, program: Program, fault: str) -> tuple[Coverage, Coverage]:
    """A report's path is the file of the tree that shares most of its end. The others are given apart."""
    by_name: dict[str, list[list[str]]] = {}
    for path in program.snapshot.entries:
        by_name.setdefault(path.rpartition("/")[2], []).append(path.split("/"))
    found: Coverage = {}
    others: Coverage = {}
    for path, parts in named.items():
        steps = [each for each in path.split("/") if each not in ("", ".")] or [""]

        def shared(other: list[str], steps: list[str] = steps) -> int:
            pairs = zip(reversed(steps), reversed(other), strict=False)
            return next((count for count, (one, two) in enumerate(pairs) if one != two), min(len(steps), len(other)))

        fitting = [each for each in by_name.get(steps[-1], ()) if shared(each) >= min(len(each), len(steps), 2)]
        if best := max(
            fitting or _at_a_module_root(by_name.get(steps[-1], ()), program),
            key=lambda each: (shared(each), -len(each)),
            default=None,
        ):
            own = found.setdefault("/".join(best), {})
            own.update((part, was_run or own.get(part, False)) for part, was_run in parts.items())
        else:
            others[path] = parts
    strangers = [path for path in others if "site-packages" not in path]
    # A few may be generated, and not committed.
    if not found or len(strangers) > max(1, len(found) * _MISFIT_SHARE):
        path = (strangers or list(named))[0]
        close = nearest(path, (each for each in program.snapshot.entries if program.language(each)))
        raise GoalintError(
            f"{fault}: it measures {path}, which is not there" + (f"; the nearest is {close}" if close else "")
        )
    return found, others


def _at_a_module_root(candidates: Iterable[list[str]], program: Program) -> list[list[str]]:
    """A Go module's path need not end in the name of its folder."""
    return [each for each in candidates if "/".join([*each[:-1], "go.mod"]) in program.snapshot]


def _misfit(path: str, parts: dict[Measured, bool], program: Program) -> int:
    """A measured line that cannot be one of this file, or 0."""
    written = CodeLines(path, program).written
    lines = len(written) - (not written[-1])
    if past := [part.last for part in parts if part.last > max(lines, 1) or part.first < 1]:
        return min(past) or 1
    blank = [part.first for part in parts if not written[part.first - 1].strip()]
    return min(blank) if len(blank) > len(parts) * _MISFIT_SHARE and any(map(str.strip, written)) else 0
