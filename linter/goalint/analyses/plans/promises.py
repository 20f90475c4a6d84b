"""Gathers the promises of one step, from its sentences and its blocks of code.

Modify `cart.py`:                   change that file
```python                           create this code, in the file that was named last
def total(items): ...
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.edits import PlannedEdit
from goalint.analyses.plans.mentions import mentions_in
from goalint.analyses.plans.model import Promise, Thing, Verb
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.sentences import NUMBERING, only_runs, places_in, promises_in
from goalint.analyses.plans.steps import PlanStep
from goalint.analyses.plans.work import is_code_file
from goalint.engine.language import is_test_by_convention

_SUFFIXES = {
    "go": (".go",),
    "golang": (".go",),
    "python": (".py",),
    "py": (".py",),
    "sql": (".sql", ".go", ".py"),
    **dict.fromkeys(("ts", "tsx", "typescript", "js", "jsx", "javascript"), (".ts", ".tsx", ".js", ".jsx", ".html")),
    "rust": (".rs",),
    "java": (".java",),
    "yaml": (".yml", ".yaml"),
    "toml": (".toml",),
    "proto": (".proto",),
}
"""The files that a block of code may be for, by the language on its fence."""
# Matches `if needed`, `or similar` and `skipped`.
_HEDGE = re.compile(
    r"(?i)\b(?:if (?:\w+ ){0,3}(?:needed|necessary|required|applicable|any|possible|exists?|present|missing|already)"
    r"|(?:as|where) (?:needed|necessary|appropriate|safe|possible)"
    r"|optional(?:ly)?\b(?! [`\w]+ ?(?:field|param|arg|flag))"
    r"|or similar|or equivalent|e\.g\.|such as|for example|consider|maybe|might|possibly|likely|either|alternativ\w+"
    r"|skipped|deferred|n/a|not needed|no (?:\w+ )?changes?|no-op|unchanged|obsolete|superseded|cancell?ed|won't|future"
    r"|temporar\w+)(?!\w)|^\W*if\b"
)
# Matches the words before a block that shows something and is not to be written.
_ILLUSTRATES = re.compile(
    r"(?i)\b(?:examples?|usage|expected|outputs?|current(?:ly)?|existing (?:code|pattern)|before(?=\W*$| \()|problem"
    r"|reference|pseudo\w*|sketch|something like|roughly|option [A-Z\d]\b|old|remove|delete|find|locate)\b"
    r"(?![^:]*\b(?:with|add)\b)"
)
# Matches `// shop/cart.go`, the first line of a block that says where it goes.
_NAMES_ITS_FILE = re.compile(r"\s*(?://|#|--) ?(?:\w+: )?\S+( \(.*)?$")
# Matches `Add failing tests` and `write the fakes`, and not `Add totals and tests`.
_WRITES_TESTS = re.compile(r"(?i)\b(?:add|write) (?:(?!and |with )[\w/-]+ ){0,3}(?:tests?|fakes?|fixtures?)\b")
# Matches the start of `T004 [P] Implement retries`.
_BUILDS = re.compile(rf"(?i){NUMBERING}(?:add|implement|support|handle|create|build|expose|wire)\b")
# Matches `docs` and `ticket`: work that is no production code.
_NOT_CODE = (
    r"(?i)\b(?:tests?|doc\w*|readme|changelog|comments?|examples?|notes?|issues?|tickets?|pr|branch|fixtures?)\b"
)
_NOT_PROMISED = (Purpose.BACKGROUND, Purpose.RISK, Purpose.REJECTED, Purpose.NON_GOAL)


def promises_of(step: PlanStep, edits: dict[Passage, list[PlannedEdit]]) -> list[Promise]:
    """Each thing once, by the first promise about it."""
    near, title = _files_around(step), step.title
    found = [*_in_passages(step, near, edits)]
    names_code = any(each.verb is not Verb.USE and each.thing is not Thing.FILE for each in found)
    builds = _BUILDS.match(title.words) and not re.search(_NOT_CODE, title.words) and all(map(is_code_file, near))
    if builds and not (names_code or step.is_criterion or title.heading):
        found.append(Promise(title, Verb.CREATE, Thing.BEHAVIOUR, title.words, near, is_firm=False))
    firsts: dict[tuple[Thing, str], Promise] = {}
    is_optional = _is_optional(step)
    for each in found:
        firsts.setdefault((each.thing, each.name), each._replace(is_hedged=each.is_hedged or is_optional))
    return list(firsts.values())


def _is_optional(step: PlanStep) -> bool:
    titles = [each.title for each in _outwards(step) if each.is_task or each is step]
    is_bare = len(step.title.words.split()) == 1  # A file's name, with what is to be done to it on the next line.
    return any(_HEDGE.search(each.words) for each in (*titles, *(step.passages[1:2] if is_bare else ())))


def _in_passages(step: PlanStep, near: tuple[str, ...], edits: dict[Passage, list[PlannedEdit]]) -> Iterator[Promise]:
    latest: tuple[str, ...] = ()
    if _WRITES_TESTS.search(step.title.words) and not step.inner:
        near = tuple(filter(is_test_by_convention, near)) or near
    lead = ""  # The last sentence so far.
    for (_, is_code), group in groupby(step.passages, lambda each: (each.item, each.is_code)):
        passages = list(group)
        if passages[0].purpose in _NOT_PROMISED:
            continue
        if is_code:
            own = [*_in_block(passages, latest, near, lead)]
        else:
            own = [each for passage in passages for each in promises_in(passage, near, edits.get(passage, []))]
            lead = passages[-1].words
            named = tuple(name for passage in passages for name in places_in(passage))
            is_listed = re.match(r"(?i)(?:create|modify|test|delete)\w*:", lead) is not None
            latest = () if is_listed else named or latest
        for each in own:
            # A condition may be what the new code tests, but seldom is for an edit.
            is_conditional = each.verb is Verb.CHANGE and re.search(r"(?i)\bif\b", lead)
            yield each._replace(is_hedged=True) if is_conditional or _HEDGE.search(lead) else each


def _outwards(step: PlanStep | None) -> Iterator[PlanStep]:
    while step:
        yield step
        step = step.outer


def _files_around(step: PlanStep) -> tuple[str, ...]:
    """The files that a step names, or else those of the nearest task around it that names any."""
    for each in (each for each in _outwards(step) if each is step or each.is_task):
        prose = (passage for passage in each.passages if not passage.is_code and not only_runs(passage))
        if named := [name for passage in prose for name in places_in(passage)]:
            return tuple(dict.fromkeys(named))
    return ()


def _in_block(lines: list[Passage], latest: tuple[str, ...], near: tuple[str, ...], lead: str) -> Iterator[Promise]:
    first, language = lines[0], lines[0].language or ""
    headed = [each.name for each in mentions_in(first)] if _NAMES_ITS_FILE.match(first.text) else []
    suffixes = _SUFFIXES.get(language, ())
    places = next((own for each in (headed, latest, near) if (own := [p for p in each if p.endswith(suffixes)])), [])
    texts = [each.text for each in lines]
    if language == "diff":
        texts, places = [text[1:] for text in texts if re.match(r"\+(?!\+\+)", text)], [*(latest or near)]
    if (suffixes or language == "diff") and (places or language not in ("yaml", "toml", "sql")):
        is_shown = _ILLUSTRATES.search(lead) is not None or first.purpose is Purpose.ACCEPTANCE
        yield Promise(first, Verb.CREATE, Thing.CODE, "\n".join(texts), tuple(places), is_hedged=is_shown)
