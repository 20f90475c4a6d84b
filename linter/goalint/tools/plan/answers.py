"""Tells whether a safeguard somewhere in a plan concerns a given step.

    Drop the `orders` table.
    Back up the `orders` table.     it does: both name the same thing
    Take a snapshot first.          it does: it names nothing else, and belongs to no other task
    Back up the avatar folder.      it does not: its object is another
    backup := dir + ".bak"          it does not: code answers only in its own function, or by naming the same thing

A passage's *names* are its routes and code spans, and its *objects* the nouns after "the", "of" and the like.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache, lru_cache

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.negation import commits
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.stems import stems
from goalint.tools.plan.concerns.concern import ROUTE

_NEVER_ANSWERS = (Purpose.NON_GOAL, Purpose.REJECTED)
_TASK = re.compile(r"(?i)\W*(?:(?:task|step|phase|part|stage|milestone) ?\w{1,3}\b|\d+[.)] )")
"""Matches the start of the title `Task 3: Sync`."""
_SPAN = re.compile(r"`([\w./~-]+)(?:\(\))?`")
"""Matches a code span that is one name: `orders`."""
_DEFINITION = re.compile(r"\s*(?:func|(?:async )?def) ")
"""Matches the start of `def migrate():`."""
_FUNCTION_WORDS = (
    r"(?:the|an?|its|our|their|each|every|all|any|of|for|to|in|into|on|at|by|from|with|and|or|is|are|has|have|will|must"
    r"|that|which|before|after|first|then|so|as|when|if|it|them|up|gets?|uses?|\w+ed|\w+ly)"
)
"""Matches `before`."""
_OBJECT = re.compile(
    rf"(?i)(?<!with )\b(?:the|its|our|their|of|for|up)(?: the| all| each| every)?"
    rf"((?: (?!{_FUNCTION_WORDS}\b)[a-z][\w-]*){{1,2}})"
)
"""Matches `the avatar folder`."""
_GENERAL = stems(
    "call request response result entry value item row record data database table column schema migration job worker "
    "work task queue message endpoint route server service client caller program process command query search "
    "lookup fetcher logger number name list section step system application input key write read cache existing old "
    "new whole same related last next first second limit down lock api"
)
"""The nouns by which a plan refers back to a step, and which name no thing of their own."""


@cache
def pattern(source: str) -> re.Pattern[str]:
    """`source`, compiled to ignore case. An empty one matches nothing."""
    return re.compile(source or r"(?!)", re.IGNORECASE)


def non_goal(plan: Plan, topic: str, step: Passage | None = None) -> Passage | None:
    """The passage that lists `topic` as a non-goal, unless it does so for something other than `step`."""
    for passage in (*plan.passages, *plan.requirements):
        if passage.purpose is Purpose.NON_GOAL and (found := pattern(topic).search(passage.words)):
            # Only the words that follow can narrow it, as in "backups of the avatars".
            narrowing = re.match(r"\w* (?:of|for) [^,.;]*", passage.words[found.end() :])
            if not (step and narrowing and _has_another_object(narrowing[0], plan.item_text(step))):
                return passage
    return None


@lru_cache(maxsize=16)
def promises(plan: Plan, source: str) -> tuple[Passage, ...]:
    """The passages of the plan or its requirements that commit to something that `source` matches."""
    found = []
    for passage in (*plan.passages, *plan.requirements) if source else ():
        if passage.purpose not in _NEVER_ANSWERS and not passage.heading:
            words = _with_label(passage)
            if any(commits(words, *match.span()) for match in pattern(source).finditer(words)):
                found.append(passage)
    return tuple(found)


def _with_label(passage: Passage) -> str:
    """Under a short title such as "Rollback", a sentence is about that even when it does not repeat the word."""
    titled = 0 < len(passage.lead.split()) <= 2 and len(passage.words.split()) > 3
    denies = re.search(r"(?i)\b(?:none|no|not|never|cannot|impossible|n/a)\b|n't", passage.words)
    return f"{passage.lead}: {passage.words}" if titled and not denies else passage.words


def answer_to(plan: Plan, step: Passage, safeguard: str, names: Collection[str] = ()) -> Passage | None:
    """The first promise of `safeguard` that concerns `step`. `names` are what a step in code is about."""
    return next((each for each in promises(plan, safeguard) if _concerns(plan, each, step, safeguard, names)), None)


def nearby_answer_to(plan: Plan, step: Passage, safeguard: str) -> Passage | None:
    """The same for words that are too common to count anywhere but beside the step, or among its own words."""
    for each in promises(plan, safeguard):
        shares_words = not each.is_code and len(stems(step.words) & stems(each.words)) >= 2
        if (_is_beside(each, step) or shares_words) and _concerns(plan, each, step, safeguard, ()):
            return each
    return None


def _concerns(plan: Plan, answer: Passage, step: Passage, safeguard: str, names: Collection[str]) -> bool:
    if answer == step:
        return True
    about = " ".join([step.words if step.is_code else plan.item_text(step), *names])
    routes = [
        {route.split()[1].rstrip(".:") for route in pattern(ROUTE).findall(text)} for text in (about, answer.words)
    ]
    if all(routes):
        return not routes[0].isdisjoint(routes[1])
    ours = {*names, *(() if step.is_code else _SPAN.findall(step.marked))}
    if any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", answer.words) for name in ours):
        return True
    if answer.is_code and step.is_code:
        return _runs_before(plan, answer, step)
    if answer.is_code:
        shares_words = not (stems(plan.item_text(answer)) - _GENERAL).isdisjoint(stems(about))
        return _is_beside(answer, step) or (_share_task(answer, step) and shares_words)
    if _is_same_item(answer, step):
        return True
    # The safeguard's own words, such as "the backup", are no object.
    own = (found[0] for found in pattern(safeguard).finditer(answer.words) if len(found[0].split()) <= 2)
    if _has_another_object(answer.words, about, " ".join(own)):
        return False
    if _is_task(answer) and answer.section != step.section:
        return not (stems(answer.words) - _GENERAL).isdisjoint(stems(f"{about} {step.section}"))
    return True


def _has_another_object(text: str, about: str, own: str = "") -> bool:
    """Whether the first thing that `text` speaks of is one of its own, and `about` has none of its things."""
    objects = _OBJECT.findall(text)
    vague = _GENERAL | stems(own)
    if not objects or stems(objects[0].split()[0]) <= vague:
        return False
    return (stems(" ".join(objects)) - vague).isdisjoint(stems(about))


def _runs_before(plan: Plan, answer: Passage, step: Passage) -> bool:
    """Whether a line of code stands above another in the same function, or in the commands of the same task."""
    between = (each for each in plan.passages if answer.line < each.line <= step.line)
    is_together = answer.line < step.line and (_is_same_item(answer, step) or _share_task(answer, step))
    return is_together and not any(each.is_code and _DEFINITION.match(each.text) for each in between)


def _share_task(answer: Passage, step: Passage) -> bool:
    return _is_task(step) and (answer.path, answer.section) == (step.path, step.section)


def _is_task(passage: Passage) -> bool:
    return _TASK.match(passage.section) is not None


def _is_same_item(answer: Passage, step: Passage) -> bool:
    return answer.path == step.path and answer.item == step.item


def _is_beside(answer: Passage, step: Passage) -> bool:
    """Whether it is part of the step, follows it directly, or is listed under it."""
    return answer.path == step.path and (0 <= answer.item - step.item <= 1 or answer.lead[:40] == step.marked[:40])
