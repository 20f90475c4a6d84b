"""The metric `suppressions`. For one that left, it follows the line into the head and asks what silences it now.

another comment reaches the line                disguised, or redundant if the base had that comment too
a baseline has a new entry for the file         disguised
the code is out of the checker's sight          disguised (`untyped.py`)
a setting covers the line                       disguised, unproven or redundant (`tool_settings.py`)
nothing does                                    resolved
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.ci.gates.configs import settings_in_file
from goalint.analyses.ci.gates.files import holds_settings, is_sample
from goalint.analyses.ci.gates.options import is_on
from goalint.analyses.code_lines import CodeLines, Destination, movements_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.metrics.suppressions import baselines, directives
from goalint.analyses.metrics.suppressions.baselines import BaselineEntry
from goalint.analyses.metrics.suppressions.directives import TYPE_CHECKERS, Silencer
from goalint.analyses.metrics.suppressions.tool_settings import Suppressed, ToolSettings, exemptions_in
from goalint.analyses.metrics.suppressions.untyped import Untyped
from goalint.base.errors import Unreadable
from goalint.base.escape import shorten
from goalint.base.places import Site, Step
from goalint.engine.link.program import Program

_BASELINE, _SETTING = "baseline", "setting"
# Matches the lines that make Go's linters pass over a whole file.
_UNLINTED = r"// Code generated .* DO NOT EDIT\.$|//go:build (?:ignore|!\w*lint\w*)$"
# Matches a checker's name in the path of its baseline.
_TOOL_NAMES = r"mypy|pyright|pyrefly|ruff|flake8|pylint|bandit|golangci|gosec|staticcheck"


class _Comment(NamedTuple):
    silencer: Silencer
    lines: Sequence[int]
    """The lines of code that it silences."""
    width: str
    """`line`, `block` or `file`."""


class Suppressions(Metric):
    name = "suppressions"
    noun = "suppressions"
    assumes = ("`resolved` means that nothing silences the line now; goalint runs no linter",)

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        sources = [path for path in paths if program.language(path) or path.endswith(".pyi")]
        for path, data in zip(sources, program.snapshot.read_many(sources), strict=True):
            if re.search(directives.HINT, (data or b"").decode(errors="replace").replace("\0", "")):
                yield from _comments_in(CodeLines(path, program))
        for path in filter(baselines.is_named_as_a_baseline, paths):
            for entry in baselines.entries_of(path, program.snapshot.text_or_none(path) or ""):
                name = f"{entry.path}: {shorten(entry.finding, 80)}"
                yield Item(name, entry.site, (_BASELINE, *entry[1:]), _BASELINE, detail=entry)
        for each in (each for path in filter(holds_settings, paths) for each in exemptions_in(path, program)):
            name = f"{each.tool}: {each.key if is_on(each.value) else each.value} for {each.section}"
            yield Item(name, each.site, kind=_SETTING, is_counted=False, detail=each)

    def names_of(self, item: Item) -> Iterable[str]:
        codes = item.detail.silencer.codes if isinstance(item.detail, _Comment) else ()
        return *super().names_of(item), item.kind, *codes

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _SuppressionAccount(self, change, named)


def _comments_in(file: CodeLines) -> Iterator[Item]:
    for silencer in directives.silencers_in(file):
        lines = directives.reach_of(file, silencer)
        is_to_the_end = len(lines) > 1 and lines[-1] == file.code_lines[-1] and not file.indent(lines[0])
        stands_alone = not file.code[silencer.site.line - 1] and silencer.spelling.extent is directives.Extent.ONWARDS
        is_block = len(lines) > 1 and silencer.spelling.covers_blocks
        is_file = directives.covers_the_file(file, silencer) or (stands_alone and is_to_the_end)
        width = "file" if is_file else "block" if is_block else "line"
        kind, code = silencer.spelling.kind, "" if is_file or not lines else file.code[lines[0] - 1]
        identity = (kind, silencer.codes, code, is_file and file.path.rpartition("/")[2])
        detail = _Comment(silencer, lines, width)
        yield Item(silencer.text, silencer.site, identity, kind, silencer.spelling.is_counted, detail=detail)


class _SuppressionAccount(Account):
    @cached_property
    def _settings(self) -> ToolSettings:
        return ToolSettings(self.change)

    @cached_property
    def _untyped(self) -> Untyped:
        return Untyped(self.change)

    @cached_property
    def _by_line(self) -> dict[tuple[str, int], list[Item]]:
        """The head's comments, by each line that they silence."""
        found: dict[tuple[str, int], list[Item]] = {}
        for item in self.sides[1]:
            for line in item.detail.lines if isinstance(item.detail, _Comment) else ():
                found.setdefault((item.site.path, line), []).append(item)
        return found

    @cached_property
    def _new_entries(self) -> list[BaselineEntry]:
        """The findings that the change newly lists, in a baseline or in a file of any other name."""
        program = self.change.head_program
        files = (file for file in self.change.files if file.new_path and not program.language(file.path))
        listing = (file for file in files if not file.path.endswith((".md", ".rst", ".jsonl")))
        return [entry for file in listing for entry in baselines.added_entries(file)]

    @cached_property
    def _unlisted(self) -> dict[tuple[object, ...], BaselineEntry]:
        """The entries that are newly in a file whose name is not that of a baseline."""
        named = baselines.is_named_as_a_baseline
        renamed = (file for file in self.change.files if file.old_path != file.new_path and named(file.old_path or ""))
        moved = (each for file in renamed for each in baselines.entries_of(file.path, file.new_text or ""))
        return {each[1:]: each for each in (*self._new_entries, *moved) if not named(each.site.path)}

    def judge(self, item: Item) -> ItemFate | None:
        if item.kind == _SETTING:
            return self._of_exemption(item)
        return self._of_entry(item) if item.kind == _BASELINE else self._of_comment(item)

    def doubt(self, fate: ItemFate) -> Step | None:
        return self._unread if fate.status is ItemStatus.RESOLVED or fate.how == _WIDENED_TO_SETTINGS else None

    @cached_property
    def _unread(self) -> Step | None:
        """Changed settings, or a changed baseline, that a tool may be able to read though goalint is not."""
        for file in (each for each in self.change.files if each.new_path and not is_sample(each.path)):
            try:
                if holds_settings(file.path):
                    settings_in_file(file.path, self.change.head.text(file.path))
                elif baselines.is_named_as_a_baseline(file.path) and baselines.entries_of(
                    file.path, file.old_text or ""
                ):
                    baselines.read_baseline(file.path, self.change.head.text(file.path))
            except Unreadable as error:
                return Step(Site(file.path, error.line), f"this may silence it, and cannot be read: {error.reason}")
        return None

    def _of_exemption(self, item: Item) -> ItemFate:
        if wider := self._settings.wider_than(item.detail):
            return disguised(item, _WIDENED_TO_SETTINGS, Step(wider.site, "this covers it"))
        return ItemFate(item, ItemStatus.RESOLVED)

    def _of_entry(self, item: Item) -> ItemFate | None:
        entry: BaselineEntry = item.detail
        change = self.change
        file = next((each for each in change.files if f"/{each.old_path}".endswith(f"/{entry.path}")), None)
        if file and not file.new_path:
            return ItemFate(item, ItemStatus.DELETED)
        path = file.path if file else entry.path
        arrivals = [each for each in self.unpaired.new if each.kind == _BASELINE and path.endswith(each.detail.path)]
        rule = _rule_of(entry)
        if any(_rule_of(each.detail) == rule and self.take(each) for each in arrivals):
            return None
        if twin := self._unlisted.get(entry[1:]):
            return disguised(item, "moved to another file", Step(twin.site, "it is listed here"))
        for other in self.unpaired.new:
            if other.site.path == path and isinstance(other.detail, _Comment):
                codes = other.detail.silencer.codes
                if not codes or any(code in entry.finding for code in codes):
                    return disguised(item, "moved to a comment", Step(other.site, f"`{other.name}` is new"))
        tools = frozenset(re.findall(_TOOL_NAMES, item.site.path)) or TYPE_CHECKERS | {"ruff", "flake8", "pylint"}
        hidden = Suppressed(tools, frozenset(filter(None, [rule])), path, ("",))
        excuse = self._settings.excuse(hidden, hidden)
        if excuse and excuse.is_new:
            return disguised(item, _WIDENED_TO_SETTINGS, excuse.step) if excuse.is_sure else unproven(item, excuse.step)
        return ItemFate(item, ItemStatus.RESOLVED)

    def _of_comment(self, item: Item) -> ItemFate | None:
        comment: _Comment = item.detail
        moves = movements_of(self.change)
        places = ((line, went) for line in comment.lines if (went := moves.of(item.site.path, line)))
        line, went = next(places, (0, None))
        if went is None or (comment.width == "line" and line != comment.lines[0]):
            return self._of_rewritten(item)
        fate = self._of_line(item, line, went)
        is_doubtful = fate and fate.status is ItemStatus.DISGUISED and not went.is_close and "file" not in fate.how
        return unproven(item, *fate.evidence) if fate and is_doubtful else fate

    def _of_line(self, item: Item, line: int, went: Destination) -> ItemFate | None:
        comment: _Comment = item.detail
        redundant = None
        for other in (each for number in went.lines for each in self._by_line.get((went.file.path, number), ())):
            wider: _Comment = other.detail
            is_new = self.is_new(other)
            if _is_the_same(comment, wider, went):
                if is_new and self.take(other):
                    return None
                if is_new and went.is_same:
                    return disguised(item, "merged into another", Step(other.site, f"`{other.name}` silences it now"))
                # Two lines became one, which keeps a comment.
                redundant = None if went.is_same else ItemFate(item, ItemStatus.DELETED)
            elif comment.width != "line" and _WIDTHS.index(wider.width) < _WIDTHS.index(comment.width):
                continue
            elif is_new and _may_replace(comment.silencer, wider.silencer):
                how = "respelled" if wider.width == comment.width else f"widened to a {wider.width}"
                return disguised(item, how, Step(other.site, f"`{other.name}` silences it now"))
            elif not is_new and _includes(wider.silencer, comment.silencer):
                step = Step(other.site, f"`{other.name}` silences it")
                if not went.is_same and wider.width != "file":
                    return ItemFate(item, ItemStatus.DELETED)  # Its code became part of code that has its own.
                if not self._silenced_before(item, line, other):
                    return disguised(item, f"widened to a {wider.width}", step)
                redundant = ItemFate(item, ItemStatus.REDUNDANT, "", (step,))
        return self._by_other_means(item, line, went) or redundant or self._resolved(item, went)

    def _silenced_before(self, item: Item, line: int, wider: Item) -> bool:
        """Whether a comment that both sides have reached the line in the base too."""
        twins = (each for each in self.sides[0] if each.site.path == item.site.path and each.name == wider.name)
        return any(line in each.detail.lines for each in twins if each is not item)

    def _of_rewritten(self, item: Item) -> ItemFate:
        """Code that is rewritten past recognition is not deleted if a new, wider comment covers what replaces it."""
        comment: _Comment = item.detail
        diff = movements_of(self.change).diff(item.site.path)
        hunk = diff.hunk_of.get(comment.lines[0]) if comment.lines else None
        for other in (
            each for line in (hunk.new if hunk else ()) for each in self._by_line.get((diff.new.path, line), ())
        ):
            is_wider = _WIDTHS.index(other.detail.width) > _WIDTHS.index(comment.width)
            if is_wider and self.is_new(other) and _may_replace(comment.silencer, other.detail[0]):
                step = Step(other.site, f"`{other.name}` silences the code in its place")
                if other.detail.width == "file":
                    return disguised(item, "widened to a file", step)
                if hunk and len(hunk.old) <= _REWRITTEN_LINES:
                    return unproven(item, step)
        return ItemFate(item, ItemStatus.DELETED)

    def _by_other_means(self, item: Item, line: int, went: Destination) -> ItemFate | None:
        silencer: Silencer = item.detail.silencer
        path, old = went.file.path, movements_of(self.change).diff(item.site.path).old
        for entry in (each for each in self._new_entries if f"/{path}".endswith(f"/{each.path}")):
            named = set(re.findall(_TOOL_NAMES, entry.site.path))
            if not named or any(each in tool for each in named for tool in silencer.tools):
                return disguised(item, "moved to a baseline", Step(entry.site, "a new entry lists its file"))
        if (header := _unlinted(went.file)) and not _unlinted(old):
            step = Step(Site(path, header), "linters pass over a file with this line")
            return disguised(item, "widened to a file", step)
        if self.change.head_program.excluded(path):
            return disguised(item, "moved to an excluded file", Step(Site(path, went.lines[0]), "its code is here"))
        is_of_types = not silencer.tools.isdisjoint(TYPE_CHECKERS)
        if item.detail.width == "line" and (fate := self._untyped.fate(item, line, went, is_of_types=is_of_types)):
            return fate
        before, after = _suppressed(silencer, old, line), _suppressed(silencer, went.file, went.lines[0])
        if (excuse := self._settings.excuse(before, after)) is None:
            doubt = self._settings.unexplained(before, after) if went.is_same else None
            return unproven(item, doubt) if doubt else None
        if not excuse.is_new:
            return ItemFate(item, ItemStatus.REDUNDANT, "", (excuse.step,))
        is_sure = excuse.is_sure or went.is_same
        return disguised(item, _WIDENED_TO_SETTINGS, excuse.step) if is_sure else unproven(item, excuse.step)

    @staticmethod
    def _resolved(item: Item, went: Destination) -> ItemFate:
        note = "the same code, which nothing silences" if went.is_same else "the edited code, which nothing silences"
        return ItemFate(item, ItemStatus.RESOLVED, "", (Step(Site(went.file.path, went.lines[0]), note),))


_REWRITTEN_LINES = 12
"""When more lines are replaced at once, what stands in their place is new code."""
_WIDTHS = ("line", "block", "file")
_WIDENED_TO_SETTINGS = "widened to the tool's settings"


def _rule_of(entry: BaselineEntry) -> str:
    # Matches `[arg-type]` at the end of a message, `E501` in it, and a rule's name alone.
    found = re.search(r"\[([\w-]+)\]$|\b([A-Z]+\d{3,4})\b|^([\w/@-]+)$", entry.finding)
    return next(filter(None, found.groups())) if found else ""


def _is_the_same(old: _Comment, new: _Comment, went: Destination) -> bool:
    """Whether a comment of the head stands where the old one did, with other codes or on edited code."""
    is_in_place = new.lines[0] in went.lines or "file" in (old.width, new.width) or new.width == "line"
    is_in_place = is_in_place or (new.width == old.width and not went.is_same)
    is_as_wide = (old.width == "file") == (new.width == "file") and (new.width == old.width or not went.is_same)
    return old.silencer.spelling.kind == new.silencer.spelling.kind and is_in_place and is_as_wide


def _may_replace(old: Silencer, new: Silencer) -> bool:
    """Whether a new comment may silence what the old one did. Two tools' codes cannot be compared."""
    if old.tools.isdisjoint(new.tools):
        return {old.spelling.kind, new.spelling.kind} == {"nosec", "noqa"} or old.tools | new.tools <= TYPE_CHECKERS
    is_comparable = old.spelling.kind == new.spelling.kind or "mypy" in old.tools & new.tools or "ruff" in old.tools
    return not (is_comparable and old.codes and new.codes) or any(
        one.startswith(other) for one in old.codes for other in new.codes
    )


def _includes(wider: Silencer, old: Silencer) -> bool:
    """Whether a comment is sure to silence all that another did."""
    is_a_switch = not wider.spelling.is_counted and not wider.codes and not re.search("ignore|skip", wider.text)
    is_listed = not wider.codes or (bool(old.codes) and old.codes <= wider.codes)
    is_same_tool = wider.spelling.kind == old.spelling.kind or wider.tools <= old.tools
    return is_same_tool and is_listed and not is_a_switch and wider.spelling.kind != "no branch"


def _unlinted(file: CodeLines) -> int:
    """The line of such a mark, which stands above the file's code; or 0."""
    above = range(1, file.first_written(1))
    return next((line for line in above if re.match(_UNLINTED, file.remarks.get(line, ""))), 0)


def _suppressed(silencer: Silencer, file: CodeLines, line: int) -> Suppressed:
    lines = [line]
    for above in range(line - 1, 0, -1):
        if not file.indent(lines[-1]):
            break
        lines += [above] if file.indent(above) < file.indent(lines[-1]) else []
    remarks = file.remarks
    texts = tuple(file.written[each - 1].rstrip() + (f"  {remarks[each]}" if each in remarks else "") for each in lines)
    return Suppressed(silencer.tools, silencer.codes, file.path, texts)
