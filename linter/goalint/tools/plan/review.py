"""Reviews one plan: gathers what each analysis observes, ranks it, and caps what is shown.

An observation is a `Challenge`, which is a finding, or a `Strength`, a risk that the plan already answers. A dimension
with no challenge to show gets a question instead. A language model, if one is given, adds its findings last.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.negation import without_reassurance
from goalint.base.places import Gap
from goalint.tools.consult.command import ModelCommand
from goalint.tools.consult.redaction import redact
from goalint.tools.plan.acceptance import weak_commands
from goalint.tools.plan.assumptions import assumptions_of, unmet_requirements
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.concerns import edges, errors, rollout, scalability, security
from goalint.tools.plan.consulting import consult
from goalint.tools.plan.dependents import broken_dependents
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.keys import surviving_readers
from goalint.tools.plan.measures import gameable_measures
from goalint.tools.plan.missing import missing_things
from goalint.tools.plan.model import Challenge, Dimension, Mode, Observation, PlanReview, Severity, Strength
from goalint.tools.plan.packages import missing_packages, new_dependencies
from goalint.tools.plan.protected import protected_edits
from goalint.tools.plan.questions import question_for
from goalint.tools.plan.raised import raised_concerns
from goalint.tools.plan.scope import DIMENSIONS, chosen_mode, sensitive_topics

MAX_SHOWN = {Severity.CRITICAL: 3, Severity.HIGH: 5}
_CONCERNS = {
    Dimension.INTEGRATION: rollout.CONCERNS,
    Dimension.EDGE_CASES: edges.CONCERNS,
    Dimension.SECURITY: security.CONCERNS,
    Dimension.SCALABILITY: scalability.CONCERNS,
    Dimension.ERRORS: errors.CONCERNS,
}


def review_plan(
    written: Plan, code: Codebase | None, mode: Mode = Mode.FULL, model: ModelCommand | None = None
) -> PlanReview:
    """The review of a plan. With no `code`, integration is skipped."""
    plan = without_reassurance(written)
    mode = chosen_mode(plan, mode)
    skipped = {each: f"--mode {mode} leaves it out" for each in Dimension if each not in DIMENSIONS[mode]}
    if code is None:
        skipped[Dimension.INTEGRATION] = "the plan is outside a git repository, so there is no code to hold it against"
    dimensions = tuple(each for each in Dimension if each not in skipped)
    observed = list(_observations(plan, code, dimensions))
    shown, omitted = _capped(_merged([each for each in observed if isinstance(each, Challenge)]))
    shown += [question_for(plan, each) for each in dimensions if all(found.dimension is not each for found in shown)]
    consultation = consult(model, written, code, dimensions, [*shown, *omitted]) if model else None
    for challenge in consultation.kept if consultation else ():
        # A model's finding takes only the room that the rules left, so it can never push one of theirs out.
        cap = MAX_SHOWN.get(challenge.severity)
        full = cap is not None and sum(each.severity is challenge.severity for each in shown) >= cap
        (omitted if full else shown).append(challenge)
    return PlanReview(
        path=plan.path,
        mode=mode,
        dimensions=dimensions,
        skipped=skipped,
        challenges=tuple(replace(each, attack=redact(each.attack).text) for each in sorted(shown, key=_rank)),
        omitted=tuple(omitted),
        strengths=tuple(each for each in observed if isinstance(each, Strength)),
        assumptions=tuple(assumptions_of(plan)),
        sensitive=sensitive_topics(written),
        requirements=next((each.path for each in written.requirements), None),
        gaps=(*_language_gaps(written), *sorted(code.gaps if code else ())),
        consultation=consultation,
    )


def _observations(plan: Plan, code: Codebase | None, dimensions: Sequence[Dimension]) -> Iterator[Observation]:
    if code:
        grounding = Grounding(plan, code)
        for analysis in (broken_dependents, surviving_readers, protected_edits, missing_things):
            yield from analysis(grounding)
        yield from missing_packages(plan, code)
    raised = [each for dimension in dimensions for each in raised_concerns(plan, dimension, _CONCERNS[dimension])]
    yield from raised
    yield from new_dependencies(plan, code)
    # These need no code, so outside a repository they count as edge cases: the ways to be done without the work.
    if dimensions[0] in (Dimension.INTEGRATION, Dimension.EDGE_CASES):
        yield from weak_commands(plan, dimensions[0])
        yield from gameable_measures(plan, dimensions[0])
        yield from unmet_requirements(plan, dimensions[0], [each.passage for each in raised])


def _merged(challenges: Sequence[Challenge]) -> list[Challenge]:
    """Makes one finding of those of one kind about one passage, such as two missing files in one step."""
    merged: dict[object, Challenge] = {}
    for challenge in sorted(challenges, key=_rank):
        key = "missing" if challenge.kind.startswith("missing-") else challenge.kind, challenge.passage
        if first := merged.get(key):
            evidence = (*first.evidence, *challenge.evidence)
            challenge = replace(first, attack=f"{first.attack} {challenge.attack}", evidence=evidence)
        merged[key] = challenge
    return list(merged.values())


def _capped(challenges: Sequence[Challenge]) -> tuple[list[Challenge], list[Challenge]]:
    """Those to show and the rest. The dimensions take turns, so that none is crowded out."""
    turns: Counter[tuple[Severity, Dimension]] = Counter()
    queue = []
    for place, challenge in enumerate(challenges):
        turns[challenge.severity, challenge.dimension] += 1
        queue.append((turns[challenge.severity, challenge.dimension], place))
    room = dict.fromkeys(Severity, len(challenges)) | MAX_SHOWN
    shown: list[Challenge] = []
    omitted: list[Challenge] = []
    for _, place in sorted(queue):
        challenge = challenges[place]
        room[challenge.severity] -= 1
        (shown if room[challenge.severity] >= 0 else omitted).append(challenge)
    return shown, omitted


def _rank(challenge: Challenge) -> tuple[int, bool, int]:
    return list(Severity).index(challenge.severity), challenge.source == "model", challenge.passage.line


def _language_gaps(plan: Plan) -> Iterator[Gap]:
    letters = [letter for passage in plan.prose for letter in passage.words if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) > len(letters) / 4:
        yield Gap(plan.path, 1, "much of it is not in English, and the rules read only English")
