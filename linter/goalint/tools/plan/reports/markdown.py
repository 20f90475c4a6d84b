"""The report for a pull request or a file beside the plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from goalint.base.escape import markdown_code, markdown_text
from goalint.tools.plan.model import Challenge, PlanReview, Severity
from goalint.tools.plan.reports import wording


def render(reviews: Sequence[PlanReview]) -> str:
    blocks = [block for review in reviews for block in _review(review)] or [markdown_text(wording.NOTHING_REVIEWED)]
    return "\n\n".join(blocks) + "\n"


def _review(review: PlanReview) -> Iterator[str]:
    yield f"# Review of {markdown_code(review.path)}"
    yield f"Mode: {review.mode}. Dimensions: {', '.join(review.dimensions)}."
    for severity in Severity:
        if found := [each for each in review.findings if each.severity is severity]:
            yield f"## {severity}"
            yield from map(_challenge, found)
    if review.questions:
        yield "## Questions, where nothing was found (LOW)"
        yield _list(f"{each.id} {each.dimension}, line {each.passage.line}: {each.attack}" for each in review.questions)
    yield "## Strength Notes"
    yield _list(
        f"{each.note} {wording.place(each.passage)}: {wording.quotation(each.passage)}" for each in review.strengths
    )
    yield "## Assumptions"
    yield _list(f"{wording.place(each.passage)}: {wording.quotation(each.passage)}" for each in review.assumptions)
    yield "## Risk matrix"
    rows = [(dimension, *map(str, counts.values())) for dimension, counts in wording.matrix(review).items()]
    yield "\n".join(
        f"| {' | '.join(row)} |" for row in [("Dimension", *Severity), ("---", *["---:"] * len(Severity)), *rows]
    )
    yield f"## Verdict: {review.verdict}"
    yield _list([wording.tally(review), *wording.notes(review), *wording.scope(review)])


def _challenge(challenge: Challenge) -> str:
    passage = challenge.passage
    also = f", {wording.other_lines(challenge)}" if challenge.also else ""
    code = (
        f"- **Code:** {markdown_code(f'{step.site.path}:{step.site.line}')} {_prose(step.note)}"
        for step in challenge.evidence
    )
    return "\n".join(
        [
            f"### {challenge.id} {challenge.dimension}: {challenge.kind}\n",
            f"> {_prose(wording.quotation(passage))}\n",
            f"- **Plan:** {markdown_text(wording.place(passage))}{also}",
            *code,
            *(f"- **{label.capitalize()}:** {_prose(text)}" for label, text in wording.consequences(challenge)),
        ]
    )


def _list(entries: Iterable[str]) -> str:
    return "\n".join(f"- {_prose(entry)}" for entry in entries) or "None."


def _prose(text: str) -> str:
    """`text` with its code spans kept, and all other markup made plain."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or "``" in text:
        return markdown_text(text)
    return "".join(
        markdown_code(piece) if number % 2 else _keeping_spaces(piece) for number, piece in enumerate(pieces)
    )


def _keeping_spaces(text: str) -> str:
    return " " * text.startswith(" ") + markdown_text(text) + " " * (text.endswith(" ") and not text.isspace())
