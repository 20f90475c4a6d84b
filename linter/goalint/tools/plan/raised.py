"""Matches a plan against the tables of concerns: which steps raise one, and whether anything answers it.

"Retry the upload" raises the concern of retries with no bound. "At most 3 attempts" answers it, and a non-goal about
retries waives it. A concern that stays open is a challenge; any other is a strength.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, zip_longest

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.negation import commits, proposes
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.stems import stems
from goalint.base.escape import shorten
from goalint.tools.plan.concerns.concern import RECORDS, ROUTE, Concern
from goalint.tools.plan.model import Challenge, Dimension, Observation, Strength
from goalint.tools.plan.subjects import subject_of

_NEVER_ANSWERS = (Purpose.NON_GOAL, Purpose.REJECTED)
_TEST_CODE = re.compile(r"\b(?:func Test|def test_|assert\b|t\.Run\(|describe\(|def downgrade)|(?i:\bdown\b)")
"""Matches `def test_`."""
_TEST_STEP = re.compile(
    r"(?i)(?:(?:add|write|update|run|create)\w* (?:\S+ ){0,3})?(?:tests?|document\w*)\b|(?:verify|confirm)\b"
)
"""Matches `Write unit tests`."""
_QUANTITY = re.compile(
    rf"(?i)(?<![\w.:-])(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{2,9}})(k)? ((?:[a-z]+ )?(?:{RECORDS}|requests|files))\b"
)
"""Matches `20,000 orders`."""
_OLD_CODE = re.compile(
    r"(?i)\b(?:before|current\w*|old|existing|replace|remove|delete|instead of|never|not|avoid|bad)\b"
)
"""Matches `instead of`."""
_STEP_CHARACTERS = 80
_MAX_STEPS_CHECKED = 40
"""How many steps with one concern are each searched for an answer. More change nothing but the list of lines."""


@cache
def pattern(source: str) -> re.Pattern[str]:
    """`source`, compiled to ignore case. An empty one matches nothing."""
    return re.compile(source or r"(?!)", re.IGNORECASE)


def raised_concerns(plan: Plan, dimension: Dimension, concerns: Iterable[Concern]) -> Iterator[Observation]:
    """One observation for each kind of concern that the plan raises. Of rows of one kind, the first that fires wins."""
    challenged: set[str] = set()
    strengths: dict[str, Strength] = {}
    for concern in concerns:
        steps = [] if concern.kind in challenged else list(islice(_steps_raising(plan, concern), _MAX_STEPS_CHECKED))
        if not steps:
            continue
        waiver = non_goal(plan, concern.waived_by)
        answers = [waiver or _answer(plan, concern, step) for step, _ in steps]
        if open_steps := [step for step, answer in zip(steps, answers, strict=True) if answer is None]:
            challenged.add(concern.kind)
            yield _challenge(plan, dimension, concern, open_steps)
        elif answer := answers[0]:
            how = "is a stated non-goal" if waiver else "is answered"
            note = f"The {concern.kind} risk of line {steps[0][0].line} {how}."
            strengths.setdefault(concern.kind, Strength(concern.kind, dimension, answer, note))
    yield from (strength for kind, strength in strengths.items() if kind not in challenged)


def non_goal(plan: Plan, topic: str) -> Passage | None:
    """The passage of the plan or its requirements that lists `topic` as a non-goal."""
    listed = (passage for passage in (*plan.passages, *plan.requirements) if passage.purpose is Purpose.NON_GOAL)
    return next((passage for passage in listed if pattern(topic).search(passage.words)), None)


def promises(plan: Plan, source: str) -> Iterator[Passage]:
    """The passages of the plan or its requirements that commit to something that `source` matches."""
    return iter(_promises(plan, source))


@lru_cache(maxsize=16)
def _promises(plan: Plan, source: str) -> list[Passage]:
    found = []
    for passage in (*plan.passages, *plan.requirements) if source else ():
        if passage.purpose not in _NEVER_ANSWERS and not passage.heading:
            words = _with_label(passage)
            if any(commits(words, *match.span()) for match in pattern(source).finditer(words)):
                found.append(passage)
    return found


def is_test_step(passage: Passage) -> bool:
    """Whether a step checks or documents the work, and builds none of it."""
    return _TEST_STEP.match(passage.words) is not None


def _with_label(passage: Passage) -> str:
    """Under a short title such as "Rollback", a sentence is about that even when it does not repeat the word."""
    titled = 0 < len(passage.lead.split()) <= 2 and len(passage.words.split()) > 3
    denies = re.search(r"(?i)\b(?:none|no|not|never|cannot|impossible|n/a)\b|n't", passage.words)
    return f"{passage.lead}: {passage.words}" if titled and not denies else passage.words


def _steps_raising(plan: Plan, concern: Concern) -> Iterator[tuple[Passage, str]]:
    """Each passage that raises the concern, with the words that do."""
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
    for passage in plan.passages if concern.code else ():
        if passage.is_code and (line := pattern(concern.code).search(passage.text)) and _will_be_written(plan, passage):
            yield passage, line[0]


def _proposed(concern: Concern, text: str, sentence: str) -> Iterator[str]:
    """The words that raise the concern. `text` is `sentence`, with the next one added if the row spans steps."""
    for found in pattern(concern.step).finditer(text):
        if found.start() < len(sentence) - 1 and proposes(text, *found.span()):
            yield found[0].strip(" ,")
    for focus, *others in concern.signs:
        for found in pattern(focus).finditer(sentence):
            if all(pattern(other).search(sentence) for other in others) and proposes(sentence, *found.span()):
                yield shorten(sentence.rstrip("."), _STEP_CHARACTERS)


def _will_be_written(plan: Plan, code: Passage) -> bool:
    """Whether a line of code is proposed, and not a comment, a test, or what the step replaces."""
    if code.purpose is not Purpose.STEP or code.text.lstrip().startswith(("-", "#", "//")):
        return False
    return not _TEST_CODE.search(plan.item_text(code)) and not _OLD_CODE.search(code.lead)


def _answer(plan: Plan, concern: Concern, step: Passage) -> Passage | None:
    general = (passage for passage in promises(plan, concern.answer) if not _about_another_route(step, passage, plan))
    local = (passage for passage in promises(plan, concern.nearby) if _related(step, passage))
    return next(general, None) or next(local, None)


def _about_another_route(step: Passage, answer: Passage, plan: Plan) -> bool:
    asked, answered = (
        {route.split()[1].rstrip(".:") for route in pattern(ROUTE).findall(text)}
        for text in (plan.item_text(step), answer.words)
    )
    return bool(asked and answered) and asked.isdisjoint(answered)


def _related(step: Passage, other: Passage) -> bool:
    """Whether `other` is part of the step, follows it directly, or speaks of the same things."""
    if other.path == step.path and (0 <= other.item - step.item <= 1 or other.lead[:40] == step.marked[:40]):
        return True
    return not other.is_code and len(stems(step.words) & stems(other.words)) >= 2


def _challenge(plan: Plan, dimension: Dimension, concern: Concern, steps: Sequence[tuple[Passage, str]]) -> Challenge:
    # A heading names the work, and the sentence under it says how it is done.
    passage, words = min(steps, key=lambda step: step[0].heading or step[0].purpose is Purpose.GOAL)
    attack = concern.attack.format(step=words, subject=subject_of(passage), growth=_growth(plan, passage))
    attack = attack[0].upper() + attack[1:]
    challenge = Challenge(concern.kind, dimension, concern.severity, passage, attack, concern.remedy)
    return challenge.with_lines(step for step, _ in steps)


def _growth(plan: Plan, step: Passage) -> str:
    """The load at 10 and 100 times, from a figure that the plan gives for what the step handles."""
    for passage in (step, *plan.prose, *plan.requirements):
        for found in _QUANTITY.finditer(passage.words):
            if stems(found[3]) & stems(step.words):
                size = int(found[1].replace(",", "")) * (1000 if found[2] else 1)
                return f"At 10 times the plan's {size:,} {found[3]} that is {size * 10:,}, at 100 times {size * 100:,}"
    return "The plan gives no size; from 1,000 today, 10 times is 10,000 and 100 times is 100,000"
