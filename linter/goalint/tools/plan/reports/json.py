"""The JSON report. It has one shape for any number of plans, and `plans` tells them apart."""

from __future__ import annotations

from collections.abc import Sequence

from goalint.analyses.plans.document import Passage
from goalint.base.escape import json_text
from goalint.check.reports.json import VERSION
from goalint.tools.plan.model import Challenge, Dimension, Mode, PlanReview
from goalint.tools.plan.reports import wording

Json = dict[str, object]


def render(reviews: Sequence[PlanReview], mode: Mode) -> str:
    return json_text(
        {
            "version": VERSION,
            "verdict": wording.overall_verdict(reviews),
            "mode": min((review.mode for review in reviews), key=list(Mode).index, default=mode),
            "dimensions": [each for each in Dimension if any(each in review.dimensions for review in reviews)],
            "findings": [_finding(each) for review in reviews for each in review.challenges],
            "omitted": sum(len(review.omitted) for review in reviews),
            "strengths": [
                {"dimension": each.dimension, "kind": each.kind, "note": each.note, **_passage(each.passage)}
                for review in reviews
                for each in review.strengths
            ],
            "assumptions": [
                {**_passage(each.passage), "stated": each.stated} for review in reviews for each in review.assumptions
            ],
            "security_review": any(review.sensitive for review in reviews),
            "notes": [note for review in reviews for note in wording.notes(review)]
            if reviews
            else [wording.NOTHING_REVIEWED],
            "gaps": [gap._asdict() for review in reviews for gap in review.gaps],
            "plans": [*map(summary, reviews)],
        }
    )


def summary(review: PlanReview) -> Json:
    asked = review.consultation
    return {
        "path": review.path,
        "requirements": review.requirements,
        "verdict": review.verdict,
        "mode": review.mode,
        "skipped": dict(review.skipped),
        "matrix": wording.matrix(review),
        "omitted": wording.omitted_counts(review),
        "sensitive": review.sensitive,
        "examined": wording.examined(review),
        "not_examined": wording.not_examined(review),
        "model": asked and {"kept": len(asked.kept), "dropped": asked.dropped, "error": asked.failure or None},
    }


def _finding(challenge: Challenge) -> Json:
    return {
        "id": challenge.id,
        "dimension": challenge.dimension,
        "severity": challenge.severity,
        "reference": wording.reference(challenge),
        "attack": challenge.attack,
        "impact": challenge.impact or None,
        "scale": challenge.scale and {"10x": challenge.scale.tenfold, "100x": challenge.scale.hundredfold},
        "remediation": challenge.remedy,
        "source": challenge.source,
        "kind": challenge.kind,
        **_passage(challenge.passage),
        "also": challenge.also,
        "citations": [
            {"path": step.site.path, "line": step.site.line, "note": step.note} for step in challenge.evidence
        ],
    }


def _passage(passage: Passage) -> Json:
    return {"path": passage.path, "line": passage.line, "section": passage.section, "quote": wording.quotation(passage)}
