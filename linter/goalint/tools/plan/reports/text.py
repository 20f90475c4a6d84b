"""The report for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.base.colour import Paint
from goalint.base.escape import printable
from goalint.tools.plan.model import Challenge, PlanReview, PlanVerdict, Severity
from goalint.tools.plan.reports import wording

_COLOURS = {Severity.CRITICAL: "red", Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "cyan"}
_VERDICT_COLOURS = {PlanVerdict.REVISE: "red", PlanVerdict.HARDEN: "yellow", PlanVerdict.PROCEED: "green"}


def render(reviews: Sequence[PlanReview], paint: Paint) -> str:
    parts = ["\n".join(_review(review, paint)) for review in reviews] or [wording.NOTHING_REVIEWED]
    if len(reviews) > 1:
        parts.append(f"Verdict on all {len(reviews)} plans: {wording.overall_verdict(reviews)}")
    return "\n\n".join(parts) + "\n"


def _review(review: PlanReview, paint: Paint) -> Iterator[str]:
    beside = f", with {review.requirements}" if review.requirements else ""
    yield paint(printable(f"Review of {review.path} ({review.mode} mode{beside})"), "bold")
    for challenge in review.findings:
        yield from _challenge(challenge, paint)
    if review.questions:
        yield paint("\nQuestions, where nothing was found (LOW)", "bold")
    for question in review.questions:
        yield printable(f"  {question.id} {question.dimension}, line {question.passage.line}: {question.attack}")
    if review.strengths:
        yield paint("\nStrength Notes", "bold")
    for strength in review.strengths:
        yield printable(f'  {strength.note} {wording.place(strength.passage)}: "{wording.quotation(strength.passage)}"')
    if review.assumptions:
        yield paint("\nAssumptions", "bold")
    for assumption in review.assumptions:
        passage, how = assumption.passage, "stated" if assumption.stated else "implied"
        yield printable(f"  {passage.path}:{passage.line} ({how}) {wording.quotation(passage)}")
    yield paint(f"\n{'Risk matrix':19}" + "".join(f"{severity:>10}" for severity in Severity), "bold")
    for dimension, counts in wording.matrix(review).items():
        yield f"  {dimension:17}" + "".join(f"{count:10}" for count in counts.values())
    yield ""
    yield from (f"note: {printable(note)}" for note in wording.notes(review))
    yield from wording.scope(review)
    yield f"Verdict: {paint(review.verdict, _VERDICT_COLOURS[review.verdict])} ({wording.tally(review)})"


def _challenge(challenge: Challenge, paint: Paint) -> Iterator[str]:
    title = paint(f"{challenge.severity}[{challenge.id}]", _COLOURS[challenge.severity])
    yield f"\n{title} {challenge.dimension}: {'from the model' if challenge.source == 'model' else challenge.kind}"
    yield f"  --> {printable(wording.place(challenge.passage))}"
    yield f"   | {printable(wording.quotation(challenge.passage))}"
    if challenge.also:
        yield f"   = {wording.other_lines(challenge)}"
    yield from (printable(f"   = {step.site.path}:{step.site.line} {step.note}") for step in challenge.evidence)
    yield from (f"{label}: {printable(sentence)}" for label, sentence in wording.consequences(challenge))
