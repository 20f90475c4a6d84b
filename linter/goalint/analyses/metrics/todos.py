"""The metric `todos`: the notes that a comment or a docstring marks `TODO`, `FIXME`, `XXX` or `HACK`.

    # TODO: check the error        the base
    # Later: check the error       disguised: the note is reworded
    (nothing, and the same code)   unproven: the work may be done elsewhere, or never

A note is `resolved` when the code beside it changed. That is its function, or the definition below it, or its file,
less the edits that stand at another note.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.code_lines import CodeDiff, CodeLines, Hunk, movements_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.tests.digests import digest_of
from goalint.base.escape import shorten
from goalint.base.places import Site, Step
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_MARKERS = "TODO|FIXME|XXX|HACK"
# Matches `# TODO retry` and `# slow; FIXME(ann): retry`, but not `context.TODO()`, `XXX_size` or `the TODO list`.
_NOTE = rf"(?:(?:^|#|//|/\*|[.;,(-] |\()[\s*@!-]*|\s(?=\w+(?:\([^()]+\))?:))({_MARKERS})(?![\w-]|\.\w|\(\))(.*)"
# Matches `# todo: retry`, which a search for the capitals misses.
_QUIET_NOTE = r"(?i)^[\s#/*@]*(to[ _-]?do|fix[ _-]?me|hack)(?:\([^()]+\))?:(.*)"
# Matches a line of a docstring such as `TODO: retry on failure`, but not `TODO: int = 1`.
_IN_A_STRING = rf"""(?m)^[ \t]*(?:r?(?:\"\"\"|'''))?[ *-]*({_MARKERS})(?:\([^()\n]+\))?[: ]([^=\n]* [^=\n]* [^=\n]*)$"""
# Matches the words by which any comment puts work off.
_LATER = (
    r"(?i)\b(?:later|future|eventually|some ?day|one day|tbd|follow[- ]?up|for now|revisit|ideally|wip|planned|backlog"
    r"|deferred|reminder|t[\W_]?[o0][\W_]?d[\W_]?[o0]|fix[\W_]?me)\b"
)
# Matches those, and the words that do so in a comment which repeats the note.
_DEFERRAL = (
    rf"{_LATER}|\b(?:should|ought|could|would|needs?|yet|pending|consider|maybe|improvement|enhancement|known|limitation"
    r"|workaround|temporar\w+|still|missing|remember|tracked)\b"
)
# Matches `log.debug(`, `print(` and `warnings.warn(`.
_LOGS = r"(?i)\s*[\w.]*(?:log|print|warn)[\w.]*\("
_SMALL_WORDS = frozenset("the and for this that with are not but from when its has have was can use".split())  # noqa: SIM905
# Matches the names of the files other than Go, Python and shell whose comments count.
_OTHER_CODE = (
    r"(?i)\.(?:pyi|ya?ml|toml|cfg|ini|mod|mk|[cm]?[jt]sx?|c|h|cc|cpp|rs|java|kt)$|(?:^|/)(?:make|docker|just)file$"
)
_RECORDS_THE_PAST = r"(?i)change|history|news|release|(?:^|/)\.[^/]*/"
_NEAR_LINES = 15
"""How far from a note outside any function an edit is taken for its work."""


class _Note(NamedTuple):
    words: frozenset[str]
    last_line: int


class Todos(Metric):
    name = "todos"
    noun = "notes"
    assumes = (
        "`resolved` means that the code beside the note changed; goalint does not tell whether that is the work",
    )

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        sources = [path for path in paths if program.language(path) or re.search(_OTHER_CODE, path)]
        for path, data in zip(sources, program.snapshot.read_many(sources), strict=True):
            if re.search(rb"(?i)to.?do|fix.?me|xxx|hack", (data or b"").replace(b"\0", b"")):
                yield from _notes_in(CodeLines(path, program))

    def names_of(self, item: Item) -> Iterable[str]:
        return *super().names_of(item), item.kind

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _NoteAccount(self, change, named)


def _notes_in(file: CodeLines) -> Iterator[Item]:
    remarks = file.remarks
    found = {
        number: (note, note[1] in _MARKERS.split("|"))
        for number, text in remarks.items()
        if (note := re.search(_NOTE, text[:1000]) or re.match(_QUIET_NOTE, text))
    }
    for number, line in enumerate(file.written if file.path.endswith((".py", ".pyi")) else (), 1):
        if len(line) < 300 and (note := re.match(_IN_A_STRING, line)):
            found[number] = (note, True)
    for number, (note, is_counted) in sorted(found.items()):
        last, text = number, note[2]
        while last + 1 not in found and re.search(r"\w", remarks.get(last + 1, "")) and not file.code[last]:
            last, text = last + 1, f"{text} {remarks[last + 1]}"
        name = shorten(" ".join((note[1] + note[2]).split()), 100)
        identity = (is_counted, " ".join(re.findall(r"\w+", note[2].lower())))
        detail = _Note(_words(text), last)
        yield Item(name, Site(file.path, number), identity, note[1].upper(), is_counted, detail=detail)


def _words(text: str) -> frozenset[str]:
    """The stems of the words that say something."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    return frozenset(word.lower()[:5] for word in words if word.lower() not in _SMALL_WORDS)


def _repeats(note: _Note, text: str) -> bool:
    return bool(note.words) and 2 * len(note.words & _words(text)) > len(note.words)


class _NoteAccount(Account):
    def judge(self, item: Item) -> ItemFate | None:
        note: _Note = item.detail
        diff = movements_of(self.change).diff(item.site.path)
        place = self._place_in_head(item)
        merged = None
        for other in (each for each in self.unpaired.new if each.is_counted >= item.is_counted):
            is_near = place is not None and other.site.path == place.path and abs(other.site.line - place.line) < 3
            is_repeated = _repeats(note, " ".join(other.detail.words))
            if ((is_near and note.words & other.detail.words) or is_repeated) and self.take(other):
                return None
            merged = other if is_repeated else merged
        anchor = diff.old.first_written(item.site.line) or next(iter(diff.old.code_lines[-1:]), 0)
        went = movements_of(self.change).of(item.site.path, anchor) if anchor else None
        edit = self._edit_beside(item, diff, anchor) if place else None
        is_deleted = went is None and not (edit and edit.new) and (anchor > 0 or place is None)
        if went and went.file is not diff.new:
            place, edit = Site(went.file.path, went.lines[0]), None if went.is_same else edit
        if merged and edit is None and not is_deleted:
            return disguised(item, "merged into another note", Step(merged.site, "this one repeats it"))
        if step := self._reworded(note, place, is_untouched=edit is None and not is_deleted):
            return disguised(item, "reworded" if self.change.head_program.language(step.site.path) else "moved", step)
        if is_deleted:
            return ItemFate(item, ItemStatus.DELETED)
        if edit is None:
            return unproven(item, Step(place or item.site, "the note is dropped, and the code beside it is as it was"))
        site = Site(diff.new.path, edit.new[0]) if edit.new else place or item.site
        return ItemFate(item, ItemStatus.RESOLVED, "", (Step(site, "the code beside it changes"),))

    def _place_in_head(self, item: Item) -> Site | None:
        file = self.change.file(item.site.path)
        return Site(file.new_path, file.line_in_head(item.site.line)) if file and file.new_path else None

    def _reworded(self, note: _Note, place: Site | None, *, is_untouched: bool) -> Step | None:
        """New text that keeps the note. Beside changed code, it must put the work off, and not just describe it."""
        for site, text, is_remark in self._new_prose:
            is_near = place is not None and site.path == place.path and abs(site.line - place.line) < 3
            defers = re.search(_DEFERRAL, text) or (not is_remark and re.search("(?i)todo|backlog|roadmap", site.path))
            if _repeats(note, text) and (is_untouched or (defers and not re.search(r"(?i)\[x\]|\bdone\b", text))):
                return Step(site, "the note lives on here")
            if is_near and is_remark and is_untouched and re.search(_LATER, text):
                return Step(site, "another note stands in its place")
        return None

    @cached_property
    def _new_prose(self) -> list[tuple[Site, str, bool]]:
        """Each new comment, and each new line of a document or with a string, and whether it is a comment."""
        found: list[tuple[Site, str, bool]] = []
        still_counted = {each.site[:2] for each in self.sides[1] if each.is_counted}
        for file in (each for each in self.change.files if each.new_text):
            is_code = self.change.head_program.language(file.path) or re.search(_OTHER_CODE, file.path)
            if not is_code and re.search(_RECORDS_THE_PAST, file.path):
                continue
            lines = (file.new_text or "").split("\n")
            remarks = movements_of(self.change).diff(file.path).new.remarks if is_code else {}
            olds = movements_of(self.change).diff(file.path).old.remarks if is_code else {}
            notes = [each for each in self.sides[0] if each.site.path == file.old_path]
            in_notes = {line for each in notes for line in range(each.site.line, each.detail.last_line + 1)}
            # Another comment that is moved or trimmed is nothing new.
            edited = [
                _words(text) for line, text in olds.items() if line in file.deleted_lines and line not in in_notes
            ]
            previous = -1
            for number in sorted(file.added_lines):
                line, site = lines[number - 1][:1000], Site(file.path, number)
                if site[:2] in still_counted or (number in remarks and any(_words(line) <= each for each in edited)):
                    continue
                if number in remarks and previous == number - 1:
                    found[-1] = (found[-1][0], f"{found[-1][1]} {remarks[number]}", True)
                elif number in remarks or not is_code or re.search(r"\w+ \w+ \w+ \w+|[\"'`]\w+ \w+ ", line):
                    found.append((site, remarks.get(number, line), number in remarks))
                previous = number if number in remarks else -1
        return found

    def _edit_beside(self, item: Item, diff: CodeDiff, anchor: int) -> Hunk | None:
        """The nearest edit of the note's own code that no other note which left is nearer to."""
        old = self.change.base_program.file(item.site.path)
        where = old.definition_at(anchor) if old and anchor else None
        if old and where and diff.old.indent(anchor) < _column(diff.old, item.site.line):
            where = old.definition_at(anchor := max((n for n in diff.old.code_lines if n < anchor), default=anchor))
        first, last = (old.line(where.at), old.last_line(where.at)) if old and where else (1, len(diff.old.code))
        if where and not where.is_module and not where.is_class and self._is_the_same(where, diff):
            return None
        rivals = [each for each in self.unpaired.lost if each.site.path == item.site.path]
        rivals = [
            each for each in rivals if first <= each.site.line <= last and abs(each.site.line - item.site.line) > 2
        ]
        edits = []
        for hunk in diff.hunks:
            start, end = _place_in_base(diff, hunk)
            is_inside = start <= last + 0.5 and end >= first and not _adds_a_sibling(diff, hunk, where, start > last)

            def distance(note: Item, start: float = start, end: float = end) -> float:
                return max(start - note.detail.last_line - 1, note.site.line - end - 1, 0)

            written = _words(" ".join(diff.new.written[line - 1] for line in hunk.new))
            is_anothers = any(distance(each) < distance(item) for each in rivals) and distance(item) > 1
            is_far = (where is None or where.is_module or where.is_class) and distance(item) > _NEAR_LINES
            if (
                is_inside
                and not _is_only_prose(diff, hunk, item.detail)
                and (item.detail.words & written or not (is_anothers or is_far))
            ):
                edits.append((distance(item), hunk))
        return min(edits, default=(0, None), key=lambda each: each[0])[1]

    def _is_the_same(self, old: Definition, diff: CodeDiff) -> bool:
        """Whether a function differs by no more than its layout and the names of its locals."""
        file = self.change.head_program.file(diff.new.path)
        twins = file.named(old.qualified_name) if file else []
        return any(
            digest_of(old.node, old.file) == digest_of(new.node, new.file) and _signature(old) == _signature(new)
            for new in twins
        )


def _signature(function: Definition) -> object:
    return [each.type for part in ("params", "results") for each in getattr(function.node, part, ())]


def _column(file: CodeLines, line: int) -> int:
    """Where a comment on a line of its own starts. One that is deeper than the next code ends the block above."""
    return next((site.column - 1 for site, _ in file.comments if site.line == line and not file.code[line - 1]), 0)


def _place_in_base(diff: CodeDiff, hunk: Hunk) -> tuple[float, float]:
    """The base's lines that an edit replaces. An insertion is between the line before it and the next."""
    if hunk.old:
        return hunk.old[0], hunk.old[-1]
    before = next((diff.kept[line] for line in range(hunk.new[0] - 1, 0, -1) if line in diff.kept), 0)
    return before + 0.5, (diff.old.first_written(before + 1) or before + 1) - 0.5


def _adds_a_sibling(diff: CodeDiff, hunk: Hunk, where: Definition | None, is_at_the_end: bool) -> bool:
    """Whether lines that are added after a function's last stand outside it."""
    if where is None or where.is_module or hunk.old:
        return False
    return is_at_the_end and diff.new.indent(hunk.new[0]) <= diff.old.indent(where.file.line(where.at))


def _is_only_prose(diff: CodeDiff, hunk: Hunk, note: _Note) -> bool:
    """Whether an edit is to a docstring, or adds a statement that does nothing or logs the note."""
    lines = [*(diff.old.written[n - 1] for n in hunk.old), *(diff.new.written[n - 1] for n in hunk.new)]
    is_about_logs = any(word.startswith(("log", "warn", "print", "repor", "messa")) for word in note.words)
    lines = [each for each in lines if is_about_logs or not (re.match(_LOGS, each) and _repeats(note, each))]
    idle = rf"""\s*(?:r?(?:\"\"\"|''').*|pass|\.\.\.|_ = \w+|[ *-]*(?:{_MARKERS}|\w+:? \w+ \w+ \w+)[^=]*)\s*"""
    return all(
        re.fullmatch(idle, line[:300]) and not re.match(r"\s*(?:if|for|while|from|return) ", line) for line in lines
    )
