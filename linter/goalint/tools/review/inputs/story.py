"""What a change was meant to do: from a story and its hand-off, or from prose, such as a commit message.

A story, `.shaktra/stories/ST-001.yml`, is a task with acceptance criteria and invariants. Its hand-off,
`ST-001/handoff.yml`, lists the files and the tests of the finished work.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.comparison import Comparison
from goalint.analyses.plans.locations import STORIES
from goalint.analyses.plans.progress import progress_of
from goalint.analyses.plans.stories import story_as_plan, words_in
from goalint.base.errors import GoalintError
from goalint.base.yamlfile import Node
from goalint.check.reports.plans import StepRow, rows_of
from goalint.repo.snapshot.trees import Snapshot
from goalint.tools.review.inputs.files import read_mapping, refuse, user_root

_ITEM = r"\s*(?:[-*+]|\d+[.)])\s+(\[[ xX]\]\s+)?(.+)"
"""Matches `- [x] Totals are rounded`."""
_HEADING = r"\s*(?:#+\s+(.+)|\*\*(.+)\*\*:?\s*|(\w[\w ]{0,40}):\s*)"
"""Matches `## Acceptance criteria`."""


class Criterion(NamedTuple):
    id: str
    text: str


class Invariant(NamedTuple):
    rule: str
    test: str | None


class Intent(NamedTuple):
    criteria: tuple[Criterion, ...] = ()
    invariants: tuple[Invariant, ...] = ()
    files: tuple[str, ...] | None = None
    """The files that the review keeps to, if it keeps to some."""
    test_files: tuple[str, ...] = ()
    story: str | None = None
    pull_request: int | None = None


def story_intent(base: Snapshot, head: Snapshot, story: str) -> Intent:
    """A story with the files that its hand-off lists."""
    intent = read_story(head, story)
    path = f"{STORIES}/{story}/handoff.yml"
    handoff = read_mapping(head, path, disk_first=True)
    if handoff is None:
        raise GoalintError(f"{path}: there is no such file, so story {story} has no finished work to review")
    listed = handoff.get("code_summary", "files_modified")
    if listed is None:
        refuse(path, handoff.get("code_summary") or handoff, "`code_summary.files_modified` is missing")
    files = _paths(path, listed, "code_summary.files_modified")
    for file, node in zip(files, listed.elements(), strict=True):
        if file not in head and file not in base:
            refuse(path, node, f"`code_summary.files_modified` lists {file}, which is not in the repository")
    tests = _paths(path, handoff.get("test_summary", "test_files") or Node(""), "test_summary.test_files")
    return intent._replace(files=files, test_files=tests, story=story)


def story_steps(change: Comparison, story: str) -> tuple[StepRow, ...]:
    """The table that `check --plan` gives for a story."""
    return rows_of(progress_of(change, *story_as_plan(*_story_file(change.head, story))))


def _story_file(head: Snapshot, story: str) -> tuple[str, Node]:
    if not re.fullmatch(r"\w[\w.-]*", story):
        raise GoalintError(f"{story!r} is not a story id; one looks like ST-001")
    path = f"{STORIES}/{story}.yml"
    top = read_mapping(head, path, disk_first=True)
    if top is None or top.is_null:
        raise GoalintError(f"{path}: {'the story is empty' if top else 'there is no such story'}")
    return path, top


def read_story(head: Snapshot, story: str) -> Intent:
    path, top = _story_file(head, story)
    criteria = [_criterion(node, number) for number, node in enumerate(_list(path, top, "acceptance_criteria"), 1)]
    invariants = [
        Invariant(_words(node, "rule", "description", "text"), _words(node.get("test") or Node("")) or None)
        for node in _list(path, top, "invariants")
    ]
    return Intent(tuple(criteria), tuple(invariants))


def story_named_in(head: Snapshot, text: str) -> str | None:
    for word in dict.fromkeys(re.findall(r"[A-Za-z]+-\d+", text)):
        for name in (word, word.upper()):
            path, root = f"{STORIES}/{name}.yml", user_root(head)
            if path in head or (root and os.path.isfile(os.path.join(root, path))):
                return str(name)
    return None


def prose_intent(text: str) -> Intent:
    """The lists under headings about criteria and invariants. With no such heading, task items are the criteria."""
    items = list(_items(re.sub(r"(?s)<!--.*?(-->|\Z)", "", text)))
    headed = [item for heading, _, item in items if re.search(r"criteri|acceptance|requirements|^ac$", heading)]
    criteria = headed or [item for heading, task, item in items if task and "invariant" not in heading]
    invariants = [
        Invariant(item, test[0] if (test := re.search(r"\b(test_|Test[A-Z])\w+", item)) else None)
        for heading, _, item in items
        if "invariant" in heading
    ]
    return Intent(tuple(Criterion(f"AC-{n}", item) for n, item in enumerate(criteria, 1)), tuple(invariants))


def _items(text: str) -> Iterator[tuple[str, bool, str]]:
    """Each list item, as its heading, whether it has a checkbox, and its text."""
    heading = ""
    for line in text.splitlines():
        if item := re.fullmatch(_ITEM, line):
            yield heading, bool(item[1]), item[2].strip()
        elif found := re.fullmatch(_HEADING, line):
            heading = "".join(found.groups("")).strip().lower()


def _criterion(node: Node, number: int) -> Criterion:
    steps = [f"{key} {_words(step)}" for key in ("given", "when", "then") if (step := node.get(key))]
    name = _words(node.get("id") or Node("")) or f"AC-{number}"
    return Criterion(name, ", ".join(steps) or _words(node, "description", "text", "criterion"))


def _words(node: Node, *keys: str) -> str:
    chosen = next((found for key in keys if (found := node.get(key))), node)
    return words_in(chosen)


def _list(path: str, top: Node, key: str) -> list[Node]:
    node = top.get(key) or Node("")
    if not node.is_null and not isinstance(node.value, list):
        refuse(path, node, f"`{key}` must be a list")
    return node.elements()


def _paths(path: str, node: Node, key: str) -> tuple[str, ...]:
    if not node.is_null and not isinstance(node.value, list):
        refuse(path, node, f"`{key}` must be a list of paths")
    found = []
    for element in node.elements():
        text = (element.get("path") or element.get("file") or element).text
        if not text:
            refuse(path, element, f"each entry of `{key}` must be a path")
        found.append(posixpath.normpath(text.strip().replace("\\", "/")))
    return tuple(found)
