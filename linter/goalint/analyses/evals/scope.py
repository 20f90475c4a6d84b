"""Tells from paths alone whether the rules on evals have anything to do. Every `check` loads it, so it stays light."""

from __future__ import annotations

from goalint.analyses.comparison import Comparison
from goalint.base.patterns import matcher
from goalint.base.places import Gap
from goalint.formats.ci.files import is_makefile, is_workflow


def holds_gates(path: str) -> bool:
    """Whether a file is a workflow or a Makefile."""
    return is_workflow(path) or is_makefile(path)


def touches_evals(change: Comparison) -> bool:
    is_eval = matcher(change.policy.evals)
    return any(path and is_eval(path) for file in change.files for path in (file.old_path, file.new_path))


def touches_predicates(change: Comparison) -> bool:
    return touches_evals(change) or any(holds_gates(file.path) for file in change.files)


def eval_gaps(change: Comparison) -> list[Gap]:
    """The changed evals, and commands in them, that could not be followed."""
    if not touches_evals(change):
        return []
    from goalint.analyses.evals.survey import survey_of

    return survey_of(change).gaps
