"""Finds the plans to review, reads them, and reviews each against the repository around them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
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
from goalint.tools.plan.consulting.replies import Reply
from goalint.tools.plan.model import Mode, PlanReview
from goalint.tools.plan.review import plan_prompt, review_plan

REQUIREMENTS = "requirements.md"


def review_plans(
    files: Sequence[str], request: Request, mode: Mode = Mode.FULL, model: ModelCommand | Reply | None = None
) -> list[PlanReview]:
    """A review of each of `files`, or with none, of each plan that the range of `request` changes.

    A named plan is read from the index under `--staged`, from the commit under `--head`, and otherwise from the disk.
    Outside a repository it is judged by its words alone. With no base to compare with, the code is the whole tree.
    """
    with _opened(files, request, [shown_path(model.path)] if isinstance(model, Reply) else []) as (plans, code):
        reviews = []
        for plan in [_only(plans, "--reply")] if isinstance(model, Reply) else plans:
            if code:
                code.gaps.clear()  # Each plan reports only the unreadable files that it met.
            reviews.append(review_plan(plan, code, mode, model))
        return _numbered(reviews)


def prompt_for_plan(files: Sequence[str], request: Request, mode: Mode = Mode.FULL) -> str:
    """The prompt that asks a model to review one plan, which is found as `review_plans` finds it."""
    with _opened(files, request) as (plans, code):
        return plan_prompt(_only(plans, "--prompt"), code, mode)


def plans_among(files: Sequence[str], request: Request) -> list[str]:
    """Those of `files` that lie in the usual places, or where the policy says."""
    change = open_change(_for_named_files(request))
    with closing(change.workspace):
        return [file for file in files if is_plan(shown_path(file), change.policy)]


def read_reply(file: str) -> Reply:
    return Reply("stdin" if file == "-" else file, read_text(file, "reply"))


@contextmanager
def _opened(
    files: Sequence[str], request: Request, ignored: Sequence[str] = ()
) -> Iterator[tuple[list[Plan], Codebase | None]]:
    """The plans and the code around them. The files in `ignored` are no part of that code."""
    chosen = request.range
    from_git = chosen.staged or chosen.head is not None
    folder = _repository_folder([request.folder, *(os.path.dirname(file) or "." for file in files)])
    plans = [] if from_git else [_from_disk(file) for file in dict.fromkeys(files)]
    if folder is None and not plans:
        raise GoalintError("this is not a git repository, so there are no changed plans; name a plan file")
    if folder is None:
        yield plans, None
        return
    change = open_change((_for_named_files(request) if files else request)._replace(folder=folder))
    with closing(change.workspace):
        if not plans:
            paths = [shown_path(file) for file in files] if files else _changed_plans(change)
            plans = [_from_tree(change.head, path) for path in paths]
        yield plans, Codebase(change, [*(plan.path for plan in plans), *ignored])


def _for_named_files(request: Request) -> Request:
    chosen = request.range
    return (
        request
        if chosen.staged or chosen.base is not None
        else request._replace(range=chosen._replace(whole_tree=True))
    )


def _only(plans: Sequence[Plan], option: str) -> Plan:
    if len(plans) != 1:
        raise GoalintError(f"{option} is about one plan, and there are {len(plans)}; name one plan file")
    return plans[0]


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
