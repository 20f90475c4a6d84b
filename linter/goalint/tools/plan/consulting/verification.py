"""Keeps those findings of a model's reply that the plan and the repository bear out.

A finding is kept only if its quotation is in the plan, each `file:line` that it cites exists, and it has a known
dimension and severity. Any other is dropped, with the reason.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.mentions import SOURCE_SUFFIXES
from goalint.base.escape import shorten
from goalint.base.places import Site, Step
from goalint.tools.consult.citations import Citation, citation_pattern, citations_in
from goalint.tools.consult.redaction import redact
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.consulting.quotations import Quotations
from goalint.tools.plan.consulting.replies import ATTACK, QUOTE, Entry, entries_in, field
from goalint.tools.plan.model import Challenge, Consultation, Dimension, Scale, Severity

_MAX_FINDINGS = 50
_ATTACK_CHARACTERS = 1_500
_SENTENCE_CHARACTERS = 500
_REMEDY = ("remediation", "remedy", "fix", "recommendation", "mitigation")
_DIMENSION_WORDS = dict(zip(Dimension, ("integ", "edge", "secur", "scal", "error"), strict=True))
_SOURCE = re.compile(rf".*\.(?:{SOURCE_SUFFIXES})")
"""Matches `cart.py`."""
_BARE_PATH = re.compile(r"[\w./-]+\.\w+")
"""Matches `shop/cart.py`, cited with no line."""


class _Unfounded(Exception):
    """Why a model's finding is dropped."""


def verified(
    reply: str, plan: Plan, code: Codebase | None, dimensions: Sequence[Dimension], known: Sequence[Challenge]
) -> Consultation:
    """Raises `ModelFailed` when nothing in the reply can be read."""
    entries, unreadable = entries_in(reply)
    quotations = Quotations(plan)
    kept: list[Challenge] = []
    dropped = []
    for number, entry in enumerate(entries, 1):
        try:
            if number > _MAX_FINDINGS:
                raise _Unfounded(f"it is past the first {_MAX_FINDINGS} findings")
            challenge = _challenge(entry, quotations, dimensions, _evidence(entry, plan, code))
            if any(each.attack == challenge.attack and each.passage == challenge.passage for each in (*known, *kept)):
                raise _Unfounded("it repeats another finding")
            kept.append(challenge)
        except _Unfounded as fault:
            dropped.append(f"finding {number} (“{_tidy(field(entry, ATTACK), 50)}”): {fault}")
    return Consultation(tuple(kept), (*dropped, *["a finding whose JSON is not valid"] * unreadable))


def _challenge(
    entry: Entry, quotations: Quotations, dimensions: Sequence[Dimension], cited: Sequence[Step]
) -> Challenge:
    quote = field(entry, QUOTE)
    line = re.search(r"\d{1,7}", field(entry, ("line", "lines", "plan_line")))
    passage = quotations.find(quote, int(line[0]) if line else 1)
    if passage is None:
        raise _Unfounded(f"its quotation is not in the plan: “{_tidy(quote, 60)}”" if quote else "it quotes nothing")
    attack, remedy = field(entry, ATTACK), field(entry, _REMEDY)
    grade = re.search("|".join(Severity), field(entry, ("severity",)).upper())
    if not attack or not remedy or grade is None:
        raise _Unfounded("it lacks an attack, a remedy or a known severity")
    named = field(entry, ("dimension", "category")).lower()
    dimension = next((each for each in dimensions if _DIMENSION_WORDS[each] in named), None)
    if dimension is None:
        raise _Unfounded("it names no dimension that was analysed")
    tenfold, hundredfold = (_tidy(field(entry, (f"at_{times}x", f"{times}x"))) for times in (10, 100))
    return Challenge(
        "model",
        dimension,
        Severity(grade[0]),
        passage,
        _tidy(attack, _ATTACK_CHARACTERS),
        _tidy(remedy),
        tuple(cited),
        source="model",
        impact=_tidy(field(entry, ("impact",))),
        scale=Scale(tenfold, hundredfold) if tenfold and hundredfold and dimension is Dimension.SCALABILITY else None,
    )


def _tidy(text: str, limit: int = _SENTENCE_CHARACTERS) -> str:
    return shorten(" ".join(redact(text).text.split()), limit)


def _evidence(entry: Entry, plan: Plan, code: Codebase | None) -> list[Step]:
    listed = [citation for name in ("citations", "citation", "evidence") for citation in _listed(entry.get(name), plan)]
    # In a sentence, `cfg.Retries: 3` is no citation, and a remedy may speak of a file that is yet to be written.
    in_prose = citations_in(f"{field(entry, ATTACK)}\n{field(entry, ('impact',))}", citation_pattern())
    spoken = [each for each in in_prose if _SOURCE.fullmatch(each.path) or (code and code.paths_named(each.path))]
    steps = (step for citation in dict.fromkeys([*listed, *spoken]) for step in _cited(citation, plan, code))
    return list(dict.fromkeys(steps))


def _listed(value: object, plan: Plan) -> Iterator[Citation]:
    match value:
        case str(text) if _BARE_PATH.fullmatch(text):
            # With no line, a file that the plan names is no claim that it exists.
            yield from [Citation(text, 1, 1)] if text not in plan.text else ()
        case str(text):
            yield from citations_in(text, citation_pattern())
        case list(entries):
            yield from (citation for each in entries if not isinstance(each, list) for citation in _listed(each, plan))
        case dict(fields):
            path, line = field(fields, ("path", "file")), field(fields, ("line", "lines", "start_line"))
            yield from _listed(f"{path}:{line}" if line else path, plan)


def _cited(citation: Citation, plan: Plan, code: Codebase | None) -> list[Step]:
    """The step for a place in the code. A line of the plan or its requirements needs none."""
    documents = {plan.path: plan.text.count("\n") + 1, **{each.path: each.line for each in plan.requirements}}
    for path, length in documents.items():
        if f"/{path}".endswith(f"/{citation.path}") and 1 <= citation.first <= length:
            return []
    # A short name may fit several files. The one that the plan names is meant.
    for path in sorted(code.paths_named(citation.path), key=lambda path: path not in plan.text) if code else ():
        text = code.tree.text_or_none(path) if code else None
        if text is not None and citation.first >= 1 and citation.last <= text.removesuffix("\n").count("\n") + 1:
            return [Step(Site(path, citation.first), "cited by the model")]
    raise _Unfounded(f"it cites {citation}, which does not exist")
