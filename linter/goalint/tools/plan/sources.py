"""Finds the plans to review, reads them, and reviews each against the repository around them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from goalint.analyses.plans.document import Plan, checked_text, parse_passages, parse_plan
from goalint.analyses.plans.locations import is_plan
from goalint.base.errors import GoalintError, Unreadable
from goalint.check.change import Change
from goalint.check.opening import Request, open_change
from goalint.repo.snapshot.git import NotARepository, Repository
from goalint.repo.snapshot.trees import Snapshot
from goalint.tools.consult.command import ModelCommand
from goalint.tools.consult.files import read_text, shown_path
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.model import Mode, PlanReview
from goalint.tools.plan.review import review_plan

REQUIREMENTS = "requirements.md"


def review_plans(
    files: Sequence[str], request: Request, mode: Mode = Mode.FULL, model: ModelCommand | None = None
) -> list[PlanReview]:
    """A review of each of `files`, or with none, of each plan that the range of `request` changes.

    A named plan is read from the index under `--staged`, from the commit under `--head`, and otherwise from the disk.
    Outside a repository it is judged by its words alone. With no base to compare with, the code is the whole tree.
    """
    chosen = request.range
    from_git = chosen.staged or chosen.head is not None
    folder = _repository_folder([request.folder, *(os.path.dirname(file) or "." for file in files)])
    plans = [] if from_git else [_from_disk(file) for file in dict.fromkeys(files)]
    if folder is None and plans:
        return _numbered([review_plan(plan, None, mode, model) for plan in plans])
    if folder is None:
        raise GoalintError("this is not a git repository, so there are no changed plans; name a plan file")
    if files and not chosen.staged and chosen.base is None:
        chosen = chosen._replace(whole_tree=True)
    change = open_change(request._replace(folder=folder, range=chosen))
    with closing(change.workspace):
        if not plans:
            paths = [shown_path(file) for file in files] if files else _changed_plans(change)
            plans = [_from_tree(change.head, path) for path in paths]
        code = Codebase(change, [plan.path for plan in plans])
        reviews = []
        for plan in plans:
            code.gaps.clear()  # Each plan reports only the unreadable files that it met.
            reviews.append(review_plan(plan, code, mode, model))
        return _numbered(reviews)


def _repository_folder(folders: Sequence[str]) -> str | None:
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        try:
            return Repository(folder).root
        except NotARepository:
            continue
    return None


def _changed_plans(change: Change) -> list[str]:
    return [file.new_path for file in change.files if file.new_path and is_plan(file.new_path, change.policy)]


def _from_disk(file: str) -> Plan:
    plan = parse_plan("stdin" if file == "-" else shown_path(file), read_text(file, "plan"))
    folder, own = os.path.split(file)
    names = os.listdir(folder or ".") if file != "-" and os.access(folder or ".", os.R_OK) else []
    for beside in (
        os.path.join(folder, name) for name in sorted(names) if name.lower() == REQUIREMENTS and name != own
    ):
        return _with_requirements(plan, shown_path(beside), read_text(beside, "requirements"))
    return plan


def _from_tree(tree: Snapshot, path: str) -> Plan:
    def text(path: str, what: str) -> str:
        try:
            return tree.text(path)
        except Unreadable as error:
            raise GoalintError(f"{path}: cannot read the {what} in {tree.label}: {error.reason}") from None

    plan = parse_plan(path, text(path, "plan"))
    for beside in tree.listdir(posixpath.dirname(path)):
        if posixpath.basename(beside).lower() == REQUIREMENTS and beside != path:
            return _with_requirements(plan, beside, text(beside, "requirements"))
    return plan


def _with_requirements(plan: Plan, path: str, text: str) -> Plan:
    return replace(plan, requirements=parse_passages(path, checked_text(path, text)))


def _numbered(reviews: Sequence[PlanReview]) -> list[PlanReview]:
    """Numbers the challenges, a plan's adversarial findings, from `ADV-001`. The ids run on from plan to plan."""
    numbered, start = [], 1
    for review in reviews:
        challenges = (replace(each, id=f"ADV-{number:03}") for number, each in enumerate(review.challenges, start))
        numbered.append(replace(review, challenges=tuple(challenges)))
        start += len(review.challenges)
    return numbered
