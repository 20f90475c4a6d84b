"""Finds the lines that a question or a reply refers to, with or without the name of a file.

`a.py:3`, `a.py#L3`, "lines 3 to 5 of a.py" and `File "a.py", line 3` name their file. "line 3" and "L3" do not, so
they count only when there is one file.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from goalint.tools.consult.citations import FILE, HOST, RANGES, Citation

_RANGE = r"L?\d{1,9}(?:(?: ?[-\u2010-\u2013] ?|\u2014|\.\.| to | through )L?\d{1,9})?(?!\w|\.\d)"
"""Matches `3 to 5`."""
_LINES = (
    rf"(?<![\w-])(?:(?i:lines):?[ \xa0]{_RANGE}(?:(?:, ?|,? and | & ){_RANGE}){{0,50}}"
    rf"|(?i:line(?: number| no\.)?):?[ \xa0]#?{_RANGE}(?:,{_RANGE}){{0,50}}"
    rf"|(?=L\d)(?!L[1-7] (?:cache|norm|regulari|load)){_RANGE})"
)
"""Matches `lines 3, 5 and 8-9`, `Line 3` and `L3-L5`."""
_OF_DATA = re.compile(
    r"(?i) column \d+ \(char| (?:of|in) (?:the|my|your|an?) (?:\w+ )?(?:log|output|input|traceback|csv|json|yaml)\b"
)
"""Matches the rest of `line 3 of the log`, which is no line of the code."""
_INSTALLED = re.compile(r"-packages/|/lib/python|/pkg/mod/|/go/src/|/node_modules/")
"""Matches in `/usr/lib/python3.11/json/decoder.py`."""
_SUFFIXES = frozenset(
    """py pyi go js mjs jsx ts tsx java kt rb rs c h cc cpp hpp cs php swift scala sh bash sql proto tf html css json
    yaml yml toml ini cfg conf xml md txt csv""".split()  # noqa: SIM905
)


class References:
    """Reads references to lines, given the paths of a bundle's files."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        file = "|".join([*map(re.escape, sorted(paths, key=len, reverse=True)), FILE])
        self._pattern = re.compile(
            r'File "(?P<frame>[^"\n]{1,500})", line (?P<number>\d{1,9})'
            rf"|(?<![\w./@+~-])(?P<path>{file})[`*\"']{{0,2}}"
            rf"(?:(?:: ?|#)(?P<ranges>{RANGES})|[,:]? \(?(?:at |on |around |near )?(?P<lines>{_LINES}))"
            rf"|(?P<bare>{_LINES})"
            rf"(?:[`*]{{0,2}} (?:of|in) (?:the )?(?:file )?[`*\"']{{0,2}}(?P<after>{file})(?![\w(]))?"
        )

    def cited(self, text: str) -> list[Citation]:
        """Each reference, with its path as it is written."""
        return list(dict.fromkeys(each for match in self._pattern.finditer(text) for each in self._citations(match)))

    def without(self, text: str) -> str:
        """`text` with a space for each reference."""
        return self._pattern.sub(self._rest, text)

    def file_of(self, written: str) -> str | None:
        """The one file whose path ends as `written` does. An absolute path may be that of another checkout."""
        if written in self._paths:
            return written
        parts = written.replace("\\", "/").split("/")[::-1]
        moved = not parts[-1] and not _INSTALLED.search(written)
        shared = {path: _shared_start(parts, path.split("/")[::-1]) for path in self._paths}
        fitting = [path for path, n in shared.items() if n == min(len(parts), path.count("/") + 1) or (n and moved)]
        best = [path for path in fitting if shared[path] == max(map(shared.__getitem__, fitting))]
        return best[0] if len(best) == 1 else None

    def _rest(self, match: re.Match[str]) -> str:
        if not any(self._citations(match)):
            return match[0]
        # The backticks inside a reference stay, so that those outside it remain in pairs.
        method = self._method(match)
        ticks = "`" * match[0].count("`")
        return (f" {ticks}{method}" if match["after"] else f"{method}{ticks} ") if method else f" {ticks} "

    def _method(self, match: re.Match[str]) -> str:
        """The name in "line 3 in Cart.total" or "Cart.total (line 3)", which only looks like a file's."""
        name = match["after"] or (match["lines"] and match["path"])
        return name if name and not self.file_of(name) and not is_file_name(name) else ""

    def _citations(self, match: re.Match[str]) -> Iterator[Citation]:
        path = None if self._method(match) else match["frame"] or match["path"] or match["after"]
        if not path and len(self._paths) == 1 and not _OF_DATA.match(match.string, match.end()):
            (path,) = self._paths
        if path and (path in self._paths or not HOST.fullmatch(path)):
            for stretch in re.findall(_RANGE, match["number"] or match["ranges"] or match["lines"] or match["bare"]):
                numbers = [int(number) for number in re.findall(r"\d+", stretch)]
                yield Citation(path.removeprefix("./"), min(numbers), max(numbers))


def _shared_start(left: list[str], right: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False))))


def is_file_name(name: str) -> bool:
    """Whether `name` is like `cart.py`, and not like `cart.total`."""
    stem, _, suffix = name.rpartition(".")
    return bool(stem) and suffix in _SUFFIXES
