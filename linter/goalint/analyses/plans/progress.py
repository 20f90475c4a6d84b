"""Holds a change against a plan: each step is done, missing or not checkable, by what became of its promises.

    Create `limits.py` with `allow()`       done: both are there
    Modify `server.py`                      missing: it is unchanged
    Add `Bucket`, if needed                 not checkable: it is not there, and was hedged

One missing promise makes its step missing, unless the rest of the step shows that the work was done another way: in
another file, or with tests of other names.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

from goalint.analyses.comparison import Comparison
from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.edits import PlannedEdit, edits_of
from goalint.analyses.plans.model import Promise, Thing, Verb
from goalint.analyses.plans.outcomes.blocks import behaviour_outcome, block_outcome, tests_outcome
from goalint.analyses.plans.outcomes.files import file_outcome
from goalint.analyses.plans.outcomes.model import Outcome, Status
from goalint.analyses.plans.outcomes.names import PromisedName
from goalint.analyses.plans.promises import promises_of
from goalint.analyses.plans.steps import PlanStep
from goalint.analyses.plans.work import DECLARATION, Work, is_code_file, is_prose
from goalint.base import limits
from goalint.base.places import Gap, Site


class Judged(NamedTuple):
    promise: Promise
    outcome: Outcome

    @property
    def is_code(self) -> bool:
        return self.promise.thing is not Thing.FILE


class Row(NamedTuple):
    """One step or acceptance criterion."""

    site: Site
    """Its line in the plan."""
    text: str
    is_ticked: bool
    promises: tuple[Judged, ...]
    """Those that decide its status come first."""

    @property
    def outcome(self) -> Outcome:
        return self.promises[0].outcome if self.promises else Outcome(Status.NOT_CHECKABLE, "it names no code")


class Progress(NamedTuple):
    path: str
    rows: tuple[Row, ...]
    outside: tuple[str, ...]
    """The changed production source files that the plan does not name, and that hold none of its work."""


def progress_of(change: Comparison, plan: Plan, steps: list[PlanStep]) -> Progress:
    edits: dict[Passage, list[PlannedEdit]] = {}
    for edit in edits_of(plan):
        edits.setdefault(edit.passage, []).append(edit)
    promised = _promised(change, steps, edits)
    created = Counter(word for own in promised.values() for word in {*_created_names(own)})
    work = Work(change, plan, created)
    judged: dict[PlanStep, list[Judged]] = {}
    earlier: set[str] = set()
    for step, own in promised.items():
        judged[step] = [Judged(each, _outcome(work, each, created, earlier)) for each in own]
        earlier.update(_created_names(own))
    rows = [_row(work, step, judged) for step in judged if judged[step] or step.has_box or not step.inner]
    every = [each for own in judged.values() for each in own]
    used = {each.outcome.site.path for each in every if each.outcome.site and each.outcome.status is Status.DONE}
    program = change.head_program
    sources = (path for path in work.unplanned if program.language(path) and not program.excluded(path))
    outside = tuple(path for path in sources if path not in used and not work.is_test(path))
    return Progress(plan.path, tuple(rows), () if all(each.is_code for each in every) else outside)


def _promised(
    change: Comparison, steps: list[PlanStep], edits: dict[Passage, list[PlannedEdit]]
) -> dict[PlanStep, list[Promise]]:
    """The steps with their promises, up to the limit. The step that passes it is a gap."""
    found: dict[PlanStep, list[Promise]] = {}
    room = limits.PLAN_PROMISES
    for step in steps:
        own = promises_of(step, edits)
        if (room := room - len(own)) < 0:
            reason = (
                f"the plan makes over {limits.PLAN_PROMISES:,} promises, so its steps from here on were not checked"
            )
            change.cut_short.add(Gap(step.title.path, step.title.line, reason))
            break
        found[step] = own
    return found


def _created_names(promises: list[Promise]) -> Iterator[str]:
    for each in (each for each in promises if each.verb is Verb.CREATE and each.thing is not Thing.FILE):
        yield from DECLARATION.findall(each.name) if each.thing is Thing.CODE else [each.word]


def _outcome(work: Work, promise: Promise, created: Counter[str], earlier: Container[str]) -> Outcome:
    """`created` counts the steps that create each name, and `earlier` has the names of the steps before this one."""
    match promise.thing:
        case Thing.FILE:
            outcome = file_outcome(work, promise)
        case Thing.CODE:
            outcome = block_outcome(work, promise, earlier)
        case Thing.TESTS:
            outcome = tests_outcome(work, promise)
        case Thing.BEHAVIOUR:
            outcome = behaviour_outcome(work)
        case _:
            outcome = PromisedName(work, promise, is_promised_twice=created[promise.word] > 1).outcome()
    if outcome.status is Status.MISSING and promise.is_about_tests and promise.verb not in (Verb.REMOVE, Verb.RENAME):
        places = [promise.name] if promise.thing is Thing.FILE else promise.places
        if other := work.other_tests(work.in_head(places)):
            return Outcome(Status.NOT_CHECKABLE, f"{outcome.note}, but {other} has other tests", work.first_edit(other))
    return outcome


def _row(work: Work, step: PlanStep, judged: dict[PlanStep, list[Judged]]) -> Row:
    within = [each for part in step.with_inner() for each in judged.get(part, ())]
    is_misinformed = _is_misinformed(work, within)
    weighed = []
    for each in judged[step]:
        if each.outcome.status is Status.DONE:
            is_open = _says_more(work, each, step)
        elif each.outcome.status is Status.NOT_CHECKABLE:
            is_open = False
        else:
            is_earlier = step.was_ticked and each.outcome.rests_on_the_diff
            is_open = is_earlier or is_misinformed or each.promise.is_hedged or _may_be_done_another_way(each, within)
        weighed.append(each._replace(outcome=each.outcome._replace(status=Status.NOT_CHECKABLE)) if is_open else each)
    weighed.sort(key=lambda each: ([*Status].index(each.outcome.status), not each.is_code, each.outcome.site is None))
    title = step.title
    return Row(Site(title.path, title.line), title.words, step.is_ticked, tuple(weighed))


def _is_misinformed(work: Work, promises: list[Judged]) -> bool:
    """Whether a step is to modify only files that never were, so that its work may be in one that the plan lacks."""
    files = [each.promise for each in promises if not each.is_code and not each.promise.is_about_tests]
    is_edit = all(each.verb is Verb.CHANGE and each.passage.words.lower().startswith("modif") for each in files)
    has_rival = any(is_code_file(path) and not work.is_test(path) for path in work.unplanned)
    return bool(files) and is_edit and has_rival and not any(work.files_named(each.name) for each in files)


def _says_more(work: Work, kept: Judged, step: PlanStep) -> bool:
    """Whether more is asked than is shown: behaviour in a criterion, or an edit that few of its words bear out."""
    promise, site = kept.promise, kept.outcome.site
    if promise.verb is Verb.USE:
        return step.is_criterion
    if kept.is_code or promise.verb is not Verb.CHANGE or site is None or not work.added(site.path):
        return False
    words = promise.other_words
    return len(words) > 1 and 3 * len(words & work.stems_written_in(site.path)) < len(words)


def _may_be_done_another_way(missing: Judged, within: list[Judged]) -> bool:
    promise = missing.promise
    if promise.verb in (Verb.REMOVE, Verb.RENAME) or (not missing.is_code and is_prose(promise.name)):
        return False
    firm = [each for each in within if not each.promise.is_hedged or each.outcome.status is Status.DONE]
    peers = [each for each in firm if each.promise.is_about_tests == promise.is_about_tests]
    kept = [each for each in peers if each.is_code and each.outcome.status is Status.DONE]
    if promise.is_about_tests:
        # Code that is there and has some new test has been tested, whatever that test is called.
        done = [each for each in firm if each.outcome.status is Status.DONE]
        has_code = any(each.is_code and not each.promise.is_about_tests for each in done)
        return bool(kept) or (missing.is_code and has_code and any(each.promise.is_about_tests for each in done))
    if missing.is_code:
        lost = sum(each.is_code and each.outcome.status is Status.MISSING for each in peers)
        return len(kept) > lost if promise.thing is Thing.CODE else bool(kept) and not promise.is_firm
    if promise.verb is not Verb.CHANGE or missing.outcome.site is None:  # The file is not there at all.
        return any(promise.name in each.promise.places and each.promise.verb is not Verb.USE for each in kept)
    # Of several files that are listed as to be changed, one often turns out to need nothing.
    edits = (each for each in peers if not each.is_code and each.promise.verb is Verb.CHANGE)
    return bool(kept) or any(each.outcome.status is Status.DONE and not is_prose(each.promise.name) for each in edits)
