"""Matches a plan against the tables of concerns: which steps raise one, and whether anything answers it.

"Retry the upload" raises the concern of retries with no bound. "At most 3 attempts" answers it, and a non-goal about
retries waives it. A concern that stays open is a challenge; any other is a strength.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.negation import proposes
from goalint.analyses.plans.purposes import Purpose
from goalint.base.escape import shorten
from goalint.tools.plan.answers import answer_to, nearby_answer_to, non_goal, pattern, promises
from goalint.tools.plan.concerns.concern import Concern
from goalint.tools.plan.model import Challenge, Dimension, Observation, Strength
from goalint.tools.plan.subjects import is_test_step, subject_of

_WORD_END = r"(?!(?<=\w)-?\w)"
"""Matches after `retry` in `retry it`, and neither in `Retry-After` nor after `success` in `successfully`."""
_STEP_CHARACTERS = 80
_MAX_STEPS_CHECKED = 40
"""How many steps with one concern are each searched for an answer. More change nothing but the list of lines."""


def raised_concerns(plan: Plan, dimension: Dimension, concerns: Iterable[Concern]) -> Iterator[Observation]:
    """One observation for each kind of concern that the plan raises. Of rows of one kind, the first that fires wins."""
    challenged: set[str] = set()
    strengths: dict[str, Strength] = {}
    for concern in concerns:
        steps = [] if concern.kind in challenged else list(islice(_steps_raising(plan, concern), _MAX_STEPS_CHECKED))
        if not steps:
            continue
        answers = [_answer(plan, concern, step) for step, _ in steps]
        if open_steps := [step for step, answer in zip(steps, answers, strict=True) if answer is None]:
            challenged.add(concern.kind)
            yield _challenge(dimension, concern, open_steps)
        elif answer := answers[0]:
            strengths.setdefault(concern.kind, Strength.answering(concern.kind, dimension, steps[0][0], answer))
    yield from (strength for kind, strength in strengths.items() if kind not in challenged)


def _steps_raising(plan: Plan, concern: Concern) -> Iterator[tuple[Passage, str]]:
    """Each passage that raises the concern, with the words that do."""
    if concern.context and not pattern(concern.context).search(plan.text):
        return
    for passage, following in zip_longest(plan.steps, plan.steps[1:]):
        text = passage.words
        if concern.spans_steps and following and not (passage.heading or following.heading):
            text = f"{text.rstrip('.')}, then {following.words.removeprefix('Then ').removeprefix('Then, ')}"
        words = next(_proposed(concern, text, passage.words), None)
        if words is None or is_test_step(passage):
            continue
        around = plan.item_text(passage)
        if (not concern.given or pattern(concern.given).search(around)) and not pattern(concern.unless).search(around):
            yield passage, words


def _proposed(concern: Concern, text: str, sentence: str) -> Iterator[str]:
    """The words that raise the concern. `text` is `sentence`, with the next one added if the row spans steps."""
    for found in pattern(f"(?:{concern.step}){_WORD_END}").finditer(text):
        if found.start() < len(sentence) - 1 and proposes(text, *found.span()):
            yield found[0].strip(" ,")
    for focus, *others in concern.signs:
        for found in pattern(focus).finditer(sentence):
            if all(pattern(other).search(sentence) for other in others) and proposes(sentence, *found.span()):
                yield shorten(sentence.rstrip("."), _STEP_CHARACTERS)


def _answer(plan: Plan, concern: Concern, step: Passage) -> Passage | None:
    waiver = non_goal(plan, concern.waived_by, step)
    settled = next(iter(promises(plan, concern.settled_by)), None)
    return waiver or settled or answer_to(plan, step, concern.answer) or nearby_answer_to(plan, step, concern.nearby)


def _challenge(dimension: Dimension, concern: Concern, steps: Sequence[tuple[Passage, str]]) -> Challenge:
    # A heading names the work, and the sentence under it says how it is done.
    passage, words = min(steps, key=lambda step: step[0].heading or step[0].purpose is Purpose.GOAL)
    attack = concern.attack.format(step=words, subject=subject_of(passage))
    attack = attack[0].upper() + attack[1:]
    challenge = Challenge(concern.kind, dimension, concern.severity, passage, attack, concern.remedy)
    return challenge.with_lines(step for step, _ in steps)
