"""What a passage is about, for naming a step in a finding.

A subject is something that the plan builds: a route, or a function, type or source file that a step makes or edits. In
"After `a3f9c1e`, extend `load_cart` to take `https://`", it is `load_cart`.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Sequence

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.mentions import SOURCE_SUFFIXES, Action, Mention, looks_like_code, mentions_in
from goalint.base.places import Site
from goalint.tools.plan.concerns.concern import ROUTE
from goalint.tools.plan.packages import is_standard

_PLACES_NAMED = 4
_ROUTE = re.compile(rf"{ROUTE}[\w}}>]")
"""Matches `GET /orders`."""
_SOURCE = re.compile(rf"(?!.*(?:_test\.|\btest_|\.test\.)).*\.(?:{SOURCE_SUFFIXES})")
"""Matches `shop/cart.py`, and no test."""
_NOT_BUILT = re.compile(r"[\da-f]{7,64}|[A-Z\d_]+|v\d.*|.*\.(?:com|org|net|io|dev|tsv|xlsx|db)")
"""Matches a commit's hash such as `a3f9c1e`, a constant, a version, a host and a data file."""
_TEST_STEP = re.compile(
    r"(?i)(?:step \w+[:.] )?(?:(?:(?:add|write|update|run|create)\w* (?:\S+ ){0,5})?(?:tests?|document\w*)\b"
    r"|(?:verify|confirm)\b|ensure .* still\b)"
)
"""Matches `Write unit tests`."""
_LISTS_TESTS = re.compile(r"(?i)\btests?(?: (?:for|cover\w*|cases|that))?$|^\S*(?:_test\.|\btest_|\.test\.)")
"""Matches what introduces a list of cases: `table-driven tests for`, `cart_test.go`."""


def subject_of(passage: Passage) -> str:
    """What a passage builds, or else its place."""
    name = built_by(passage)
    return f"`{name}`" if name else f"the step at line {passage.line}"


def built_by(passage: Passage) -> str | None:
    if route := _ROUTE.search(passage.marked):
        return route[0]
    built = [each for each in mentions_in(passage) if _is_built(each)]
    # What a verb makes or edits is best, and then a definition rather than its file.
    best = min(built, key=lambda each: (each.action is None, each.is_path), default=None)
    return best.name if best else None


def _is_built(mention: Mention) -> bool:
    is_changed = mention.action in (Action.CREATE, Action.EDIT) and (mention.is_direct_object or mention.is_path)
    opens_sentence = mention.action is None and mention.start == 0
    if not (is_changed or opens_sentence) or mention.after.startswith(":/"):
        return False
    if mention.is_path:
        return _SOURCE.fullmatch(mention.name) is not None
    is_quoted = mention.passage.marked[mention.start] == "`"
    is_definition = mention.is_called or looks_like_code(mention.name) or (is_quoted and mention.name[0].isupper())
    is_foreign = hasattr(builtins, mention.name) or is_standard(mention.name.partition(".")[0])
    return is_definition and not is_foreign and not _NOT_BUILT.fullmatch(mention.name)


def is_test_step(passage: Passage) -> bool:
    """Whether a step, or the one that it is listed under, checks or documents the work and builds none of it."""
    lead = passage.lead if passage.lead != passage.section else ""
    return bool(_TEST_STEP.match(passage.words) or _TEST_STEP.match(lead) or _LISTS_TESTS.search(lead))


def places(sites: Sequence[Site]) -> str:
    """The first few sites as `file:line`, and how many more there are."""
    spelled = [f"{site.path}:{site.line}" for site in sites]
    more = f" and {len(spelled) - _PLACES_NAMED} more" if len(spelled) > _PLACES_NAMED else ""
    return ", ".join(spelled[:_PLACES_NAMED]) + more
