"""Finds the lines of a changed file in which only a number differs.

    -MAX_FLAGS = 30
    +MAX_FLAGS = 35

Each added line is matched with a deleted line of the same shape, which is its text with every number as 0.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.places import Site
from goalint.repo.snapshot.diff import FileChange

# Matches `30`, `1_000` or `0.8`, and not a part of `v2` or `1.2.3`.
NUMBER = r"(?<![\w.])(?:\d[\d_]{0,17}(?:\.\d+)?)(?![\w.])"
_LONGEST_LINE = 400


class ChangedNumber(NamedTuple):
    """A number that was changed in place."""

    site: Site
    before: Site
    old: float
    new: float
    left: str
    """What stands before it on its line."""
    right: str

    @property
    def label(self) -> str:
        """The name, key or option that is given the number."""
        # Matches the end of `limit: int = `, `limit int = `, `"limit": ` or `--limit `.
        named = re.search(
            r"""([\w./-]+)["']?\]?(?:\s*:\s*\w+\s*=|\s+u?(?:int|float)\d*\s*=|\s*[:?]?[=:]-?|\s)\s*["']?$""", self.left
        )
        return named[1] if named else ""

    def loosening(self, is_ceiling: bool, what: str) -> WeakenedGate | None:
        if (self.new > self.old) != is_ceiling:
            return None
        change = "ceiling {} is raised" if is_ceiling else "floor {} is lowered"
        message = f"the {change.format(what)} from {self.old:.15g} to {self.new:.15g}"
        return WeakenedGate(self.site, message, "keep the bound, and bring the measure within it", what, self.before)


def changed_numbers(file: FileChange) -> list[ChangedNumber]:
    if not (file.old_path and file.old_text and file.new_text):
        return []
    old_lines, new_lines = file.old_text.split("\n"), file.new_text.split("\n")
    by_shape: dict[str, list[int]] = {}
    for line in sorted(file.deleted_lines):
        by_shape.setdefault(_shape(old_lines[line - 1]), []).append(line)
    found = []
    for line in sorted(file.added_lines):
        code = _code(new_lines[line - 1])
        twins = by_shape.get(_shape(code))
        if twins and code:
            same = (twin for twin in twins[:50] if _code(old_lines[twin - 1]).split() == code.split())
            twin = next(same, twins[0])
            twins.remove(twin)
            for old, new in zip(
                re.finditer(NUMBER, _code(old_lines[twin - 1])), re.finditer(NUMBER, code), strict=False
            ):
                values = [float(number[0].replace("_", "")) for number in (old, new)]
                site = Site(file.path, line, new.start() + 1, line, new.end() + 1)
                if values[0] != values[1]:
                    found.append(
                        ChangedNumber(
                            site,
                            Site(file.old_path, twin),
                            values[0],
                            values[1],
                            code[: new.start()],
                            code[new.end() :],
                        )
                    )
    return found


def words_of(name: str) -> str:
    """`maxFlagCount` and `MAX_FLAG_COUNT` both give `max flag count`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


def _code(line: str) -> str:
    """The line without its comment."""
    return re.sub(r"(?:^|\s)(?:#|//)(?:\s.*)?$", "", line).rstrip() if len(line) <= _LONGEST_LINE else ""


def _shape(line: str) -> str:
    return "".join(re.sub(NUMBER, "0", _code(line)).split())
