"""Opens a tree's evals as a change, so that `goalint evals` shares the check's waivers and reports."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from goalint.change import Change
from goalint.check.model import Gate, Report
from goalint.check.opening import Request, open_workspace
from goalint.check.run import judge
from goalint.errors import GoalintError
from goalint.evals.scope import eval_gaps, holds_gates
from goalint.evals.survey import survey_of
from goalint.patterns import matcher
from goalint.places import Gap
from goalint.policy.load import policy_of
from goalint.snapshot.diff import FileChange
from goalint.snapshot.git import NotARepository, Repository
from goalint.snapshot.ranges import open_tree
from goalint.snapshot.span import Span
from goalint.snapshot.trees import Folder, Memory, Snapshot

RULES = ("E",)
_EVAL_FOLDERS = ("evals", ".evolve", "acs")


class EvalChange(Change):
    """A change of which only some evals and gates are looked at."""

    is_chosen: Callable[[str], bool]

    @cached_property
    def files(self) -> list[FileChange]:
        is_eval = matcher(self.policy.evals)
        paths = (path for path in self.head.entries if self.is_chosen(path) and (is_eval(path) or holds_gates(path)))
        return [FileChange(self.base, self.head, None, path) for path in paths]

    @cached_property
    def gaps(self) -> list[Gap]:
        return eval_gaps(self)


def check_evals(paths: Sequence[str], request: Request, gate: Gate) -> Report:
    """Judges the evals at `paths`, or with none all that the policy names, and the gates beside them."""
    change = open_evals(paths, request)
    try:
        return judge(change, gate._replace(select=gate.select or RULES))
    finally:
        change.workspace.close()


def open_evals(paths: Sequence[str], request: Request) -> EvalChange:
    root = root_of(paths)
    places = [place_in(root, path) for path in paths] if not request.range.head else list(paths)
    tree = open_tree(root, request.range.head)
    if not request.range.head and not all(_holds(tree, place) for place in places):
        # Git ignores it, and the caller asks for it all the same.
        tree = Folder(root)
    policy = policy_of(tree, request.config)
    policy = policy._replace(evals=patterns_for(places, tree, policy.evals))
    span = Span(Memory(), tree, f"the evals in {tree.label}", whole_tree=True)
    change = EvalChange(span, policy=policy, head_policy=policy, workspace=open_workspace(request.jobs, request.cache))
    change.is_chosen = lambda path: not places or any(is_within(path, place) for place in places)
    for place in places:
        _require_eval(change, place)
    return change


def is_within(path: str, place: str) -> bool:
    return not place or path == place or path.startswith(place + "/")


def _holds(tree: Snapshot, place: str) -> bool:
    return any(is_within(path, place) for path in tree.entries)


def patterns_for(places: Sequence[str], tree: Snapshot, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """The policy's patterns, and each named file, and each named folder in which they find no eval."""
    is_eval = matcher(patterns)
    added = [
        "/" + re.sub(r"[*?[\]\\ ]", r"\\\g<0>", place) if place else "*"
        for place in places
        if not holds_gates(place + "/x.yml")
        and not holds_gates(place)
        and (place in tree or not any(is_eval(path) for path in tree.entries if is_within(path, place)))
    ]
    return (*patterns, *added)


def root_of(paths: Sequence[str]) -> str:
    """The repository that holds the first path; else this folder, if it holds it; else the path's own project."""
    for path in paths:
        if not os.path.exists(path):
            raise GoalintError(f"{path}: no such file or folder")
    first = os.path.abspath(paths[0] if paths else ".")
    folder = os.path.realpath(first if os.path.isdir(first) else os.path.dirname(first))
    try:
        return Repository(folder).root
    except NotARepository:
        here = os.path.realpath(".")
    if os.path.commonpath([here, folder]) == here and here != os.sep:
        return here
    parts = folder.split(os.sep)
    end = next((place for place in range(max(2, len(parts) - 3), len(parts)) if parts[place] in _EVAL_FOLDERS), None)
    return os.sep.join(parts[:end])


def place_in(root: str, path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    full = os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)
    place = os.path.relpath(full, os.path.realpath(root)).replace(os.sep, "/")
    if place == ".." or place.startswith("../"):
        raise GoalintError(f"{path} is outside {root}; check the evals of one project at a time")
    return "" if place == "." else place


def _require_eval(change: Change, place: str) -> None:
    """A file that was asked for by name must not pass for want of being understood."""
    if place not in change.head or holds_gates(place) or change.head_program.excluded(place):
        return
    judged = survey_of(change).head.judged(place)
    if judged is None and change.head_program.language(place) is None:
        raise GoalintError(f"{place}: not an eval; goalint reads Markdown, shell, Go, Python, workflows and Makefiles")
    if judged and judged.eval.gaps:
        gap = judged.eval.gaps[0]
        raise GoalintError(f"{gap.path}:{gap.line}: cannot read the eval: {gap.reason}")
