"""Finds the measures of success that can be met without the goal.

"Coverage reaches 90%" can be met by tests that assert nothing. Each row of the table is one such measure, with the
words of a second criterion that would rule the shortcut out.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.base.escape import shorten
from goalint.tools.plan.answers import pattern, promises
from goalint.tools.plan.concerns.concern import skip
from goalint.tools.plan.model import Challenge, Dimension, Observation, Severity, Strength


class Proxy(NamedTuple):
    """A number that stands in for a goal, the cheap way to move it, and the words of a check that closes that way."""

    measure: str
    """Matches a criterion of success that uses it. `closed_by` and `goal` are regular expressions too."""
    shortcut: str
    remedy: str
    closed_by: str
    goal: str
    """Matches a goal that it stands in for. Under another goal, among many criteria, it is only routine."""


_FALLS = (
    r"(?:drops?|falls?|shrinks?|goes (?:down|from)|decreases?|is reduced|fewer|down to|at most|or fewer"
    r"|\d+ ?(?:->|\u2192|to) ?\d+)"
)
"""Matches `40 -> 25`."""
_REALLY_READ = (
    r"goalint (?:audit|reads|check)|\b(?:no|nothing|never|not)\b.{0,40}\breads?\b|\b(?:keys|variables|flags) "
    r"(?:\w+ ){0,3}read\b"
    r"|\bsetting\b.{0,60}\b(?:no effect|changes nothing|is ignored)"
)
"""Matches `nothing reads`."""
_PROXIES = (
    Proxy(
        rf"(?=.*(?:registry|\.env\.\w+|\bflags?\b|env(?:ironment)? (?:var\w*|keys?|switches)))"
        rf"(?:.*\b(?:rows?|entries|lines|count|number of|wc -l|grep -c)\b.*(?:{_FALLS}|\d)"
        rf"|.*{_FALLS}.*\b(?:rows?|entries|lines)\b"
        rf"|.*(?:registry|\.env\.\w+){skip(3)}(?:{_FALLS}|(?:has|lists|contains) (?:only )?\d)"
        r"|.*\d+ (?:rows|entries|lines)|.*\b(?:number of (?:rows|entries|lines)|(?:row|line) count))",
        "deleting rows from the list while the code goes on reading the keys",
        "Measure the keys that the code really reads, with `goalint audit`.",
        _REALLY_READ,
        r"\benv|\bflags?\b|switch|setting|config|\bkeys?\b|(?-i:[A-Z]_[A-Z])",
    ),
    Proxy(
        r"(?=.*\b(?:grep|rg|search)\b)(?=.*(?-i:[A-Z]{2,}_[A-Z]+)).*(?:^\W*! "
        r"|\b(?:no (?:\w+ )?(?:matches|results|hits|output)|nothing|zero|empty|0)\b)",
        'spelling the name in two pieces, as in `"APP_" + "KEY"`',
        "Prove that no read is left with `goalint audit`, which follows values.",
        _REALLY_READ,
        r"\benv|\bflags?\b|switch|setting|config|\bkeys?\b|(?-i:[A-Z]_[A-Z])",
    ),
    Proxy(
        r".*(?:\bcoverage\b.{0,40}\d+ ?%|\d+ ?%.{0,20}\bcoverage\b|fail[-_]under)",
        "tests that run the lines and assert nothing",
        "Also require that the tests fail when the code is broken, as `goalint review` measures.",
        r"\bmutation|\bmutants?\b|goalint review|\btests?\b.{0,40}\bfails? (?:when|if|before|without|on)",
        r"\btest|coverage|regression",
    ),
)
_KIND = "gameable-measure"
_FEW_CRITERIA = 3


def gameable_measures(plan: Plan, dimension: Dimension) -> Iterator[Observation]:
    """One observation for each kind of stand-in that the plan or its requirements accept as success."""
    criteria = [
        each for each in (*plan.passages, *plan.requirements) if each.purpose is Purpose.ACCEPTANCE and not each.heading
    ]
    criteria = criteria or _goals(plan)
    checks = len(criteria) + sum(each.purpose is Purpose.TESTING and not each.heading for each in plan.prose)
    aim = " ".join(each.words for each in (plan.passages[0], *_goals(plan)[:2]))
    taken: set[Passage] = set()
    for proxy in _PROXIES:
        measures = [each for each in criteria if each not in taken and pattern(proxy.measure).match(each.words)]
        taken.update(measures)
        if not measures or not (checks <= _FEW_CRITERIA or pattern(proxy.goal).search(aim)):
            continue
        # A check that closes the shortcut is often a prohibition, so a negation does not void it here.
        closing = (each for each in criteria if pattern(proxy.closed_by).search(each.words))
        if closed := next(closing, None) or _promised_goalint_check(plan, proxy):
            yield Strength(
                _KIND, dimension, closed, f"The measure of line {measures[0].line} cannot be met by {proxy.shortcut}."
            )
        else:
            attack = f"This measure of success can be met without the goal{_quoted_goal(plan)}, by {proxy.shortcut}."
            # Beside another check, the shortcut alone no longer gets the plan accepted.
            severity = Severity.MEDIUM if checks == len(measures) == 1 else Severity.LOW
            yield Challenge(_KIND, dimension, severity, measures[0], attack, proxy.remedy).with_lines(measures)


def _promised_goalint_check(plan: Plan, proxy: Proxy) -> Passage | None:
    return next((each for each in promises(plan, proxy.closed_by) if "goalint" in each.words), None)


def _goals(plan: Plan) -> list[Passage]:
    return [each for each in (*plan.prose, *plan.requirements) if each.purpose is Purpose.GOAL and not each.heading]


def _quoted_goal(plan: Plan) -> str:
    return next((f" (“{shorten(goal.words.removeprefix('Goal: ').rstrip('.'), 80)}”)" for goal in _goals(plan)), "")
