"""Picks the question that is asked for a dimension with no finding, from a table, about the most concrete step."""

from __future__ import annotations

from typing import NamedTuple

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.tools.plan.answers import pattern
from goalint.tools.plan.concerns.concern import ENDPOINT, RECORDS, SECRET
from goalint.tools.plan.model import Challenge, Dimension, Severity
from goalint.tools.plan.subjects import built_by, is_test_step, subject_of


class Question(NamedTuple):
    step: str
    """Matches the steps that it suits. The last question of a dimension suits any."""
    text: str
    remedy: str


_RESHAPES = r"^\W*(?:renam|mov|extract|split|remov|delet|inlin)\w*\b"
"""Matches the start of `Extract the parser`."""
_QUESTIONS = {
    Dimension.INTEGRATION: (
        Question(
            r"\b(?:config\w*|settings?|flags?|options?)\b",
            "What does an installation that still has the old configuration do once {subject} ships?",
            "Say what an absent or old value means.",
        ),
        Question(
            ENDPOINT,
            "Which deployed clients meet {subject} before they are updated, and what do they get?",
            "Say whether the change is additive, or which side ships first.",
        ),
        Question(
            _RESHAPES,
            "Does a script, a document or another repository depend on {subject} as it is today?",
            "Name who else uses it, or say that nobody does.",
        ),
        Question(
            r"\w",
            "Can {subject} be merged and released by itself, or does it only work together with another step?",
            "Say which steps must land together.",
        ),
    ),
    Dimension.EDGE_CASES: (
        Question(
            r"\b(?:pars(?:e|es|ing)|reads?|loads?)\b",
            "What does {subject} do when what it reads is blank, cut short or far larger than usual?",
            "Add those three inputs to the step's tests.",
        ),
        Question(
            r"\b(?:writes?|saves?|stores?)\b.*\b(?:files?|state|table|record)",
            "What is left when two runs reach {subject} at the same moment?",
            "Say which run wins, and test it.",
        ),
        Question(
            r"\b(?:timeout|limit|max\w*|interval|duration)\b",
            "What do zero, a negative value and exactly the limit mean for {subject}?",
            "Define the three, and test them.",
        ),
        Question(
            rf"\b(?:each|every|all|list of) (?:\w+ )?(?:{RECORDS}|files)\b",
            "What does {subject} give when there are no items, or when one of them is malformed?",
            "Say both, and test them.",
        ),
        Question(
            _RESHAPES,
            "Is {subject} also reached by its name in a string, through reflection or from stored data?",
            "Search configuration and data for the old name too.",
        ),
        Question(
            r"\w",
            "What are the smallest and the largest input that {subject} must take, and what happens just past them?",
            "State both bounds, and test them.",
        ),
    ),
    Dimension.SECURITY: (
        Question(
            SECRET,
            "Who can read the credential in {subject}, at rest and in an error message?",
            "Say where it is kept and what may show it.",
        ),
        Question(
            ENDPOINT,
            "Can one caller reach another's data through {subject} by changing an id?",
            "Say where ownership is checked.",
        ),
        Question(
            r"\b(?:e-?mails?|exports?|sends?|uploads?|shares?|publish\w*)\b",
            "Who chooses where the data of {subject} goes, and could it reach someone who may not see it?",
            "Say who may receive it, and where that is checked.",
        ),
        Question(
            r"\b(?:exec|subprocess|shell|spawns?)\b",
            "Who controls the arguments and the environment that reach {subject}?",
            "Say which of them come from outside.",
        ),
        Question(
            r"\b(?:paths?|director(?:y|ies)|folders?)\b",
            "Can a link or a `..` in a path lead {subject} outside the place that it is meant for?",
            "Say who chooses the path, and how it is confined.",
        ),
        Question(
            _RESHAPES,
            "Does a permission check or a validation sit in or around {subject} today, and does it survive the step?",
            "Name the check and its test, or say that there is none.",
        ),
        Question(
            r"\w",
            "Which values that reach {subject} come from someone less trusted than the code that runs it?",
            "Name them, or say that there are none.",
        ),
    ),
    Dimension.SCALABILITY: (
        Question(
            rf"\b(?:each|every|all|scans?|lists?|loops?)\b.*\b(?:{RECORDS}|files|lines)\b",
            "How long does {subject} take with 10 and 100 times as many items as today?",
            "State today's size and the time allowed.",
        ),
        Question(
            r"\b(?:quer(?:y|ies)|search\w*|filters?|sorts?)\b",
            "Does an index serve {subject}, or does it scan 10 and then 100 times as many rows?",
            "Name the index, or the size at which one is needed.",
        ),
        Question(
            r"\w",
            "How often does {subject} run, and what does it cost at 10 and 100 times that?",
            "State the expected load, or that it runs once.",
        ),
    ),
    Dimension.ERRORS: (
        Question(
            r"\b(?:retr(?:y|ies)|timeouts?|falls? ?back)\b",
            "When {subject} finally gives up, who is told, and what becomes of the work?",
            "Say what follows the last attempt.",
        ),
        Question(
            r"\b(?:writes?|saves?|sends?|migrates?)\b.*\b(?:files?|table|records?|messages?)",
            "If the process dies in the middle of {subject}, what is left, and does the next run repair it?",
            "Say what a second run finds and does.",
        ),
        Question(
            _RESHAPES,
            "If a use of {subject} is missed, does it fail in the tests, or first in production?",
            "Name the test that would notice.",
        ),
        Question(
            r"\w",
            "When {subject} fails, who sees the failure, and what do they do next?",
            "Say how the failure is reported.",
        ),
    ),
}


def question_for(plan: Plan, dimension: Dimension) -> Challenge:
    """The most fitting question, about the most concrete step that it suits."""
    steps = sorted(plan.steps or plan.passages, key=_vagueness)
    best = [step for step in steps if _vagueness(step) == _vagueness(steps[0])]
    suited = (
        (question, step)
        for question in _QUESTIONS[dimension]
        for step in best
        if pattern(question.step).search(step.words)
    )
    question, step = next(suited, (_QUESTIONS[dimension][-1], steps[0]))
    return Challenge(
        "question", dimension, Severity.LOW, step, question.text.format(subject=subject_of(step)), question.remedy
    )


def _vagueness(step: Passage) -> tuple[int, bool, bool]:
    """A sort key, lowest for a sentence that is a step and names code. Headings come last."""
    aside = 2 if step.heading else len(step.words.split()) < 3 or is_test_step(step)
    return aside, step.purpose is not Purpose.STEP, not built_by(step)
