"""The words that every form of the report shares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.analyses.plans.document import Passage
from goalint.base.escape import counted, shorten
from goalint.tools.consult.redaction import redact
from goalint.tools.plan.model import Challenge, Consultation, Dimension, PlanReview, PlanVerdict, Severity

NOTHING_REVIEWED = (
    "nothing reviewed: no plan has changed in the usual places, such as docs/plans/, or in the policy's `plans`"
)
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


def dropped(asked: Consultation) -> list[str]:
    return [f"dropped from the model's reply: {why}" for why in asked.dropped]


def consequences(challenge: Challenge) -> Iterator[tuple[str, str]]:
    """The labelled sentences of a finding."""
    yield "attack", challenge.attack
    if challenge.impact:
        yield "impact", challenge.impact
    if challenge.scale:
        yield "at 10 times", challenge.scale.tenfold
        yield "at 100 times", challenge.scale.hundredfold
    yield "remedy", challenge.remedy


def examined(review: PlanReview) -> str:
    coverage = review.coverage
    parts = [f"{counted(coverage.sentences, 'sentence')} of its steps, by their phrasing"]
    if coverage.blocks:
        parts.append(f"{counted(coverage.blocks, 'block')} of Go, Python, shell or SQL, for known faults")
    if coverage.names:
        parts.append(f"{counted(coverage.names, 'name')} of files and symbols, against the repository")
    if _was_judged(review):
        parts.append("its design, by a model whose quotations and citations were checked, and not its reasoning")
    return "; ".join(parts)


def not_examined(review: PlanReview) -> str:
    parts = [f"{counted(count, 'block')} {what}" for what, count in review.coverage.unread.items()]
    if review.skipped:
        parts.append(", ".join(review.skipped))
    if _was_judged(review):
        return "; ".join([*parts, "code that the plan does not name or lead to"])
    return "; ".join([*parts, "whether the design is sound and meets its goal, which --prompt and --reply ask a model"])


def _was_judged(review: PlanReview) -> bool:
    return review.consultation is not None and not review.consultation.failure


def scope(review: PlanReview) -> Iterator[str]:
    """What a verdict of PROCEED rests on, so that it is not taken for approval."""
    if review.verdict is PlanVerdict.PROCEED:
        yield f"examined: {examined(review)}"
        yield f"not examined: {not_examined(review)}"


def notes(review: PlanReview) -> Iterator[str]:
    """What a reader must know beside the findings."""
    for severity, count in omitted_counts(review).items():
        if count:
            yield f"{count} more {severity} not shown; they count towards the verdict"
    for each in review.challenges:
        if first := next(filter(each.repeats, review.findings), None):
            yield f"{each.id} repeats {first.id}; only the graver counts towards the verdict"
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
        yield from dropped(asked)
