"""`contain audit`: judges a sandbox's written spec, and whether its recorded run (`record.py`) is up to date."""

from __future__ import annotations

import os

from goalint.tools.contain.design import judge_design
from goalint.tools.contain.model import Assessment, Problem, ProblemKind
from goalint.tools.contain.record import beside_spec, staleness
from goalint.tools.contain.spec import load_spec


def audit(spec_path: str, record_path: str | None = None) -> Assessment:
    """Without `record_path`, the record is the one that the spec names, if any."""
    spec = load_spec(spec_path)
    assessment = judge_design(spec)
    if record_path is None and spec.record:
        record_path = beside_spec(spec, spec.record)
        if not os.path.exists(record_path):
            message = f"No run is recorded in {record_path}."
            advice = "Run `goalint contain run --spec SPEC --record FILE`."
            return assessment.plus([Problem(ProblemKind.STALE_RECORD, message, advice, spec.record.line)])
    if record_path is not None:
        return assessment.plus(staleness(spec, record_path))
    if spec.guard_files:
        unchecked = "The guard files were not checked: name a recorded run with --record, or with `record` in the spec."
        return assessment._replace(notes=(unchecked,))
    return assessment
