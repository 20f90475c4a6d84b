"""Keeps lessons from one review to the next, so that later reviews try the known weak spots first.

A finding is logged as an observation, and then merged into the lesson for its file and its `gap`, which here is a kind
of weakness, such as `boundary`. The lesson's confidence rises when the finding comes back, and falls when a review
looks and does not find it, once for each version of the code. Other tools share these YAML files; goalint's agent name
is `adversary`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import yaml

from goalint.analyses.plans.locations import STORIES
from goalint.base.errors import GoalintError, Unreadable
from goalint.engine.facts.edits import Operator
from goalint.tools.review.memory.store import MemoryEntry, MemoryFile, home, set_flag
from goalint.tools.review.outcomes import probes_of, unprobed_of
from goalint.tools.review.probes.cases import FAULT, INPUT
from goalint.tools.review.results import MutantFate, Oracle
from goalint.tools.review.verdict import CHANGED_BEHAVIOUR, GAPS, UNTESTED, Review

FIRST_CONFIDENCE, GAIN_ON_REPEAT, LOSS_ON_CONTRADICTION, ARCHIVE_BELOW = 0.6, 0.1, 0.2, 0.3
_BRIEFING_LINES = 10
_REVIEWS_KEPT = 10
"""How many reviews a lesson remembers, so as not to count one twice."""
_KEPT = 200
"""How many of goalint's own observations stay in a file once they are merged, which `consumed` marks."""


class LessonFile(NamedTuple):
    """A file of lessons, the key that holds their list, and the prefix of their ids."""

    file: str
    key: str
    prefix: str


PRINCIPLES = LessonFile("principles.yml", "principles", "PR")
ANTI_PATTERNS = LessonFile("anti-patterns.yml", "anti_patterns", "AP")
PROCEDURES = LessonFile("procedures.yml", "procedures", "PC")
_LESSON_FILES = {"test-gap": PRINCIPLES, "bug": ANTI_PATTERNS, "unreliable": PROCEDURES}
"""Where each type of observation ends up."""


class Briefing(NamedTuple):
    lines: tuple[str, ...] = ()
    operators: frozenset[tuple[str, Operator]] = frozenset()
    """The mutants that have survived before, by file."""
    files: frozenset[str] = frozenset()
    """Where probes have found bugs before."""


def briefing(root: str, paths: set[str]) -> Briefing:
    """The active lessons about these files, and those about no file in particular, the surest first."""
    lessons, faults = _lessons(root, paths)
    lines = [f"{e.get('id')} ({_confidence(e):.2f}): {e.get('text') or e.get('name')}" for _, e in lessons]
    placed = [(where, str(entry["file"]), entry.get("gap")) for where, entry in lessons if "file" in entry]
    return Briefing(
        (*lines[:_BRIEFING_LINES], *faults),
        frozenset((file, operator) for _, file, gap in placed for operator in Operator if GAPS[operator] == gap),
        frozenset(file for where, file, _ in placed if where is ANTI_PATTERNS),
    )


def _lessons(root: str, paths: set[str]) -> tuple[list[tuple[LessonFile, MemoryEntry]], list[str]]:
    """The lessons of a briefing, and a line for each file that could not be read."""
    lessons: list[tuple[LessonFile, MemoryEntry]] = []
    faults = []
    for where in _LESSON_FILES.values():
        try:
            lessons += [(where, entry) for entry in _open(root, where).entries if entry.get("status") != "archived"]
        except Unreadable as error:
            faults.append(f"{home(root)}/memory/{where.file}:{error.line} was not read: {error.reason}")
    lessons = [(where, entry) for where, entry in lessons if "file" not in entry or str(entry["file"]) in paths]
    return sorted(lessons, key=lambda lesson: ("file" not in lesson[1], -_confidence(lesson[1]))), faults


def _write_briefing(root: str, story: str, paths: set[str]) -> tuple[list[str], list[str]]:
    """Puts the lessons that the review began with into the story's file, beside what other tools have put there."""
    path, written, lessons = f"{STORIES}/{story}/.briefing.yml", [], _lessons(root, paths)[0][:_BRIEFING_LINES]
    try:
        for where in _LESSON_FILES.values():
            stored = MemoryFile(root, path, f"relevant_{where.key}")
            for lesson in (entry for file, entry in lessons if file is where):
                if all(each.get("id") != lesson.get("id") for each in stored.entries):
                    stored.all.append({"id": lesson.get("id"), "text": lesson.get("text") or lesson.get("name")})
                for each in (each for each in stored.entries if each.get("id") == lesson.get("id")):
                    each["confidence"] = _confidence(lesson)
            written += stored.save(even_if_empty=True)
    except (Unreadable, GoalintError, yaml.YAMLError, ValueError) as error:
        return written[:1], [f"the briefing was not written: {path}: {error}"]
    return written[:1], []


def remember(review: Review, root: str) -> tuple[list[str], list[str]]:
    """The files that were written, and notes on what was not. A file that cannot be read is left as it is."""
    contract, folder = review.evidence.contract, home(root)
    name = f"adversarial-pr-{contract.pull_request}" if contract.pull_request else "adversarial-review"
    path = f"{STORIES}/{contract.story}/.observations.yml" if contract.story else f"{folder}/observations/{name}.yml"
    story, code = contract.story, set(review.evidence.changed_code)
    written, notes = _write_briefing(root, story, code) if story else ([], [])
    try:
        log = MemoryFile(root, path, "observations")
        memory = {}
        for kind, where in _LESSON_FILES.items():
            path = f"{folder}/memory/{where.file}"
            memory[kind] = _open(root, where)
        _observe(review, log, memory)
        written += log.save()
        for observation in log.entries:
            if _is_ours(observation) and not observation.get("consumed"):
                _merge_into_lesson(observation, memory[observation["type"]], _LESSON_FILES[observation["type"]])
        for old in [each for each in log.entries if each.get("agent") == "adversary" and each.get("consumed")][:-_KEPT]:
            log.all.remove(old)
        for stored in (*memory.values(), log):
            path = stored.path
            written += stored.save()
        if contract.story:
            path = f"{STORIES}/{contract.story}/handoff.yml"
            written += set_flag(root, path, "memory_captured")
    except (Unreadable, GoalintError, yaml.YAMLError, ValueError) as error:
        return list(dict.fromkeys(written)), [*notes, f"memory was not captured: {path}: {error}"]
    return list(dict.fromkeys(written)), notes


def _observe(review: Review, log: MemoryFile, memory: dict[str, MemoryFile]) -> None:
    """Logs the first observation on each subject, and a contradiction of each lesson that was tried and not seen."""
    seen = list({_subject(each): each for each in reversed(list(_observations(review)))}.values())[::-1]
    disproved = set(_tested_subjects(review)) - set(map(_subject, seen))
    for kind, stored in memory.items():
        for lesson in stored.entries:
            if lesson.get("status") != "archived" and (kind, *_subject(lesson)[1:]) in disproved:
                text = f"Tried again, and not seen: {lesson.get('text')}"
                seen.append(_observation(kind, lesson["file"], lesson["gap"], text) | {"contradicts": lesson.get("id")})
    if not seen:
        seen.append({"type": "outcome", "text": f"{review.verdict}: {review.reason}", "consumed": True})
    for each in seen:
        source = {"source": review.evidence.range, "code": review.evidence.fingerprint}
        log.add("OB", {"agent": "adversary", "phase": "adversarial-review", **each, **source})


def _observations(review: Review) -> Iterator[MemoryEntry]:
    for finding in review.findings:
        kind = "bug" if finding.kind in (*Oracle, CHANGED_BEHAVIOUR) else "test-gap"
        about = {"function": finding.function, "severity": str(finding.severity)}
        yield _observation(kind, finding.path, finding.gap, finding.message) | about
    paths = dict.fromkeys(each.file for each in review.evidence.contract.changed_functions)
    for path in paths if review.evidence.flaky else ():
        yield _observation("unreliable", path, "flaky", f"These tests are flaky: {', '.join(review.evidence.flaky)}")
    for mutant in review.evidence.mutants:
        if mutant.fate is MutantFate.TIMEOUT:
            yield _observation(
                "unreliable", mutant.path, "no-deadline", f"The tests of {mutant.function} hang when it loops"
            )
    for each in (each for each in unprobed_of(review.evidence) if "max_adversarial_tests" not in each.reason):
        yield _observation("unreliable", each.path, "unprobed", f"{each.function} was not probed: {each.reason}")


def _tested_subjects(review: Review) -> Iterator[tuple[str, str, str]]:
    """The subjects (type, file and gap) that this review tested, whether or not it found them."""
    for mutant in review.evidence.mutants:
        if mutant.fate.is_kill:
            yield from (("test-gap", mutant.path, gap) for gap in (GAPS[mutant.operator], UNTESTED))
            yield from (("unreliable", mutant.path, gap) for gap in ("flaky", "no-deadline"))
    tried = {INPUT: ("crash", Oracle.HANG, Oracle.INJECTION), FAULT: ("error-handling", Oracle.LEAK)}
    for probe in probes_of(review.evidence):
        yield from (("bug", probe.path, str(gap)) for gap in tried[probe.kind])
        yield "unreliable", probe.path, "unprobed"


def _merge_into_lesson(observation: MemoryEntry, stored: MemoryFile, where: LessonFile) -> None:
    lesson = next((each for each in stored.entries if _subject(each)[1:] == _subject(observation)[1:]), None)
    contradicts = "contradicts" in observation
    # The same code with the same outcome is no new evidence.
    mark = f"{observation.get('code')} {'not seen' if contradicts else 'seen'}"
    counted = lesson["reviews"] if lesson and isinstance(lesson.get("reviews"), list) else []
    if lesson is not None and mark not in counted:
        lesson["reviews"] = [*counted, mark][-_REVIEWS_KEPT:]
        moved = _confidence(lesson) + (-LOSS_ON_CONTRADICTION if contradicts else GAIN_ON_REPEAT)
        revived = not contradicts and lesson.get("status") == "archived"
        lesson["confidence"] = FIRST_CONFIDENCE if revived else round(min(1.0, max(0.0, moved)), 2)
        lesson["status"] = "archived" if lesson["confidence"] < ARCHIVE_BELOW else "active"
        lesson["source_count"] = _number(lesson.get("source_count"), 1) + (not contradicts)
    elif lesson is None and not contradicts:
        about = {key: observation[key] for key in ("file", "gap")}
        stored.add(
            where.prefix,
            {
                "text": _lesson(observation),
                **about,
                "confidence": FIRST_CONFIDENCE,
                "source_count": 1,
                "status": "active",
                "reviews": [mark],
            },
        )
    observation["consumed"] = True


def _lesson(observation: MemoryEntry) -> str:
    file, gap, text = observation["file"], observation["gap"], observation.get("text")
    return {
        "test-gap": f"A change to {file} needs tests that close its `{gap}` gap. First seen: {text}",
        "bug": f"Code in {file} is prone to a `{gap}` bug. First seen: {text}",
        "unreliable": f"When reviewing {file}, allow for this: {text}",
    }[observation["type"]]


def _observation(kind: str, file: str, gap: str, text: str) -> MemoryEntry:
    return {"type": kind, "text": text, "file": file, "gap": gap}


def _is_ours(observation: MemoryEntry) -> bool:
    known = str(observation.get("type")) in _LESSON_FILES and {"file", "gap"} <= observation.keys()
    return observation.get("agent") == "adversary" and known


def _subject(entry: MemoryEntry) -> tuple[str, str, str]:
    return str(entry.get("type")), str(entry.get("file")), str(entry.get("gap"))


def _confidence(entry: MemoryEntry) -> float:
    return _number(entry.get("confidence"), FIRST_CONFIDENCE)


def _number(value: object, otherwise: float) -> float:
    return value if isinstance(value, int | float) else otherwise


def _open(root: str, where: LessonFile) -> MemoryFile:
    return MemoryFile(root, f"{home(root)}/memory/{where.file}", where.key)
