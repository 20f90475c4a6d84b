"""Cuts a plan into its steps and acceptance criteria.

    ### Task 2: Totals                  a step, with what stands under it
    Modify: `cart.py`
    - [x] Add `net_price`               a step of its own, inside that one: it may be about `cart.py`

A box is always a step. A list entry is one when it is a criterion, or when the plan has no other steps. Where a plan
has numbered tasks or boxes, its other sections are design and not steps.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose

# Matches `- [x] ` and `1. `, a heading's `### `, and the tag `<task>`.
_START = re.compile(
    r"(?P<indent>[\s>]*)(?:(?P<hashes>#+) |(?P<tag><task[ >])|(?P<entry>(?:[-*+]|\d+[.)]) +)?(?P<box>\[[ xX~-]\] )?)"
)
# Matches `Task 2: Totals`, `2.1 Totals` and `T004`.
_NUMBERED_TASK = re.compile(
    r"(?i)\W*(?:(?:task|step|phase|stage|chunk|unit|issue|fix|change|part|milestone|pr|commit|slice|story|item|wave)"
    r" ?[-#]?(?:\d|[A-Z]\b|[A-Z]\d)|[A-Z]{0,2}-?\d+[a-z]?(?:\.\d+)*[.:)]? )"
)
# Matches the titles of the sections that hold the work.
_WORK = re.compile(r"(?i)\W*(?:\d[\d.]* )?(?:\w+ )?(?:tasks|steps|changes|implementation|to-?dos?|checklist|work)\b")
_LISTED = 10
"""The depth of a list entry at the margin, which is below every heading."""
_OF_STEPS = (Purpose.STEP, Purpose.TESTING, Purpose.ACCEPTANCE)


@dataclass(eq=False)
class PlanStep:
    passages: list[Passage]
    """Its own, the first of which is its title."""
    outer: PlanStep | None = None
    """The section or box that it stands in."""
    depth: int = 0
    has_box: bool = False
    is_ticked: bool = False
    """A task with no box of its own is ticked when all the boxes in it are."""
    is_task: bool = False
    """It is a box or a numbered task, or lies in one."""
    was_ticked: bool = False
    """The base's version of the plan has it ticked too."""
    inner: list[PlanStep] = field(default_factory=list)

    @property
    def title(self) -> Passage:
        return self.passages[0]

    @property
    def is_criterion(self) -> bool:
        return self.title.purpose is Purpose.ACCEPTANCE

    def with_inner(self) -> list[PlanStep]:
        return [self, *(each for step in self.inner for each in step.with_inner())]


def steps_of(plan: Plan) -> list[PlanStep]:
    """In the order of the plan. A section that only holds other steps is among them."""
    steps = _cut(plan, by_entry=False)
    if not any(step.is_task and not step.is_criterion for step in steps):
        return _cut(plan, by_entry=True)
    return [step for step in steps if step.is_task or step.is_criterion]


def _cut(plan: Plan, by_entry: bool) -> list[PlanStep]:
    lines = plan.text.replace("\xa0", " ").split("\n")
    steps: list[PlanStep] = []
    around: list[PlanStep] = []
    for before, passage in zip((None, *plan.passages), plan.passages, strict=False):
        last_line, last_item = (before.line, before.item) if before else (0, 0)
        start = _START.match(lines[passage.line - 1]) if passage.line != last_line and not passage.is_code else None
        depth = _depth(start, passage, around, by_entry) if start else 0
        if not depth and start and not start["indent"] and passage.item != last_item:
            _leave_list(around, lines)
        if not depth and around:
            around[-1].passages.append(passage)
            continue
        around[:] = [each for each in around if each.depth < depth]
        outer = around[-1] if around else None
        has_box = bool(start and start["box"])
        is_numbered = bool(start and start["hashes"] and depth > 1 and _NUMBERED_TASK.match(passage.words))
        is_listed = bool(start and start["entry"] and outer and _WORK.match(outer.title.words))
        is_task = has_box or is_numbered or bool(start and start["tag"]) or is_listed or bool(outer and outer.is_task)
        is_ticked = (start["box"][1] in "xX") if start and start["box"] else passage.done
        around.append(PlanStep([passage], outer, depth or 1, has_box, is_ticked, is_task))
        steps.append(around[-1])
        if outer:
            outer.inner.append(around[-1])
    for step in (each for each in steps if each.is_task and not each.has_box):
        boxes = [each.is_ticked for each in step.with_inner() if each.has_box]
        step.is_ticked |= bool(boxes) and all(boxes)
    return [step for step in steps if step.title.purpose in _OF_STEPS or (step.has_box and step.title.is_planned)]


def _leave_list(around: list[PlanStep], lines: list[str]) -> None:
    """A line at the margin ends a list, unless its entry is a title such as `- [ ] **Step 1**` for what follows."""
    while around and around[-1].depth >= _LISTED:
        title = around[-1].title
        if re.search(r"(?i)\] +(?:\*\*|step )|:\W*$", lines[title.line - 1]):
            return
        around.pop()


def _depth(start: re.Match[str], passage: Passage, around: list[PlanStep], by_entry: bool) -> int:
    """How deep the step lies that a line starts, or 0 when it starts none."""
    if start["hashes"] or start["tag"]:
        return len(start["hashes"] or "###")
    section = next((each for each in reversed(around) if each.depth < _LISTED), None)
    is_outermost = bool(start["entry"]) and not start["indent"]
    is_numbered_work = is_outermost and start["entry"][0].isdigit() and section and _WORK.match(section.title.words)
    is_own_entry = is_outermost and (by_entry or passage.purpose is Purpose.ACCEPTANCE)
    in_box = bool(around) and around[-1].has_box
    # An entry that is a file, with what is to be done to it nested below.
    is_file_entry = is_outermost and re.fullmatch(r"\W*`[\w./-]+\.\w+`(?: \(\w+\))?\W*", passage.text) is not None
    if (
        start["box"]
        or (is_file_entry and not in_box)
        or (is_own_entry and not in_box)
        or (is_numbered_work and not (section and section.is_task))
    ):
        return _LISTED + len(start["indent"].expandtabs(4))
    return 0
