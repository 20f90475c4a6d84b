"""The words that every form of the report shares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.analyses.plans.document import Passage
from goalint.base.escape import counted, shorten
from goalint.tools.consult.redaction import redact
from goalint.tools.plan.model import Challenge, Dimension, PlanReview, PlanVerdict, Severity

NOTHING_REVIEWED = "nothing reviewed: no plan under docs/plans/ or .topia/features/*/plan.md has changed"
_QUOTE_CHARACTERS = 300


def overall_verdict(reviews: Sequence[PlanReview]) -> PlanVerdict | None:
    return min((review.verdict for review in reviews), key=list(PlanVerdict).index, default=None)


def quotation(passage: Passage) -> str:
    """A report may be posted or uploaded, so a secret in the plan stays out of it."""
    return shorten(redact(passage.text.strip()).text, _QUOTE_CHARACTERS)


def place(passage: Passage) -> str:
    return f"{passage.path}:{passage.line}" + (f" ({passage.section})" if passage.section else "")


def reference(challenge: Challenge) -> str:
    code = ", ".join(f"{step.site.path}:{step.site.line}" for step in challenge.evidence)
    return f'{place(challenge.passage)}: "{quotation(challenge.passage)}"' + (f"; code: {code}" if code else "")


def other_lines(challenge: Challenge) -> str:
    return f"also at line{'s' if len(challenge.also) > 1 else ''} {', '.join(map(str, challenge.also))}"


def omitted_counts(review: PlanReview) -> dict[Severity, int]:
    return {
        severity: sum(each.severity is severity for each in review.omitted)
        for severity in (Severity.CRITICAL, Severity.HIGH)
    }


def matrix(review: PlanReview) -> dict[Dimension, dict[Severity, int]]:
    return {each: {severity: review.count(severity, each) for severity in Severity} for each in review.dimensions}


def tally(review: PlanReview) -> str:
    return ", ".join(f"{review.count(severity)} {severity}" for severity in Severity)


def notes(review: PlanReview) -> Iterator[str]:
    """What a reader must know beside the findings."""
    for severity, count in omitted_counts(review).items():
        if count:
            yield f"{count} more {severity} not shown; they count towards the verdict"
    if review.sensitive:
        yield f"needs a security review: it touches {', '.join(review.sensitive)}"
    for dimension, reason in review.skipped.items():
        yield f"{dimension} was skipped: {reason}"
    for gap in review.gaps:
        yield f"not analysed: {gap.path}:{gap.line}: {gap.reason}"
    if (asked := review.consultation) and asked.failure:
        yield f"{asked.failure}; the rules' findings stand"
    elif asked:
        yield (
            f"the model gave {counted(len(asked.kept) + len(asked.dropped), 'finding')}: {len(asked.kept)} "
            f"kept, {len(asked.dropped)} dropped"
        )
