"""Reviews one plan: gathers what each analysis observes, ranks it, and caps what is shown.

An observation is a `Challenge`, which is a finding, or a `Strength`, a risk that the plan already answers. A language
model, if one is given, adds its findings last. A dimension with no challenge to show then gets a question instead.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.negation import without_reassurance
from goalint.base.errors import GoalintError
from goalint.base.places import Gap
from goalint.tools.consult.command import ModelCommand, ModelFailed
from goalint.tools.consult.redaction import redact
from goalint.tools.plan.acceptance import weak_commands
from goalint.tools.plan.assumptions import assumptions_of, unmet_requirements
from goalint.tools.plan.code.checks import code_observations
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.concerns import edges, errors, rollout, scalability, security
from goalint.tools.plan.consulting.prompt import prompt_for
from goalint.tools.plan.consulting.replies import Reply
from goalint.tools.plan.consulting.verification import verified
from goalint.tools.plan.coverage import coverage_of
from goalint.tools.plan.dependents import broken_dependents
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.impact import with_impact
from goalint.tools.plan.keys import surviving_readers
from goalint.tools.plan.measures import gameable_measures
from goalint.tools.plan.missing import missing_things
from goalint.tools.plan.model import (
    Challenge,
    Consultation,
    Dimension,
    Mode,
    Observation,
    PlanReview,
    Severity,
    Strength,
)
from goalint.tools.plan.packages import missing_packages, new_dependencies
from goalint.tools.plan.protected import protected_edits
from goalint.tools.plan.questions import question_for
from goalint.tools.plan.raised import raised_concerns
from goalint.tools.plan.scope import DIMENSIONS, chosen_mode, sensitive_topics
from goalint.tools.plan.storage import unignored_state, unmigrated_columns
from goalint.tools.plan.unbuilt import unbuilt_items

MAX_SHOWN = {Severity.CRITICAL: 3, Severity.HIGH: 5}
_CONCERNS = {
    Dimension.INTEGRATION: rollout.CONCERNS,
    Dimension.EDGE_CASES: edges.CONCERNS,
    Dimension.SECURITY: security.CONCERNS,
    Dimension.SCALABILITY: scalability.CONCERNS,
    Dimension.ERRORS: errors.CONCERNS,
}
_ALL_CONCERNS = [concern for table in _CONCERNS.values() for concern in table]


def review_plan(
    written: Plan, code: Codebase | None, mode: Mode = Mode.FULL, model: ModelCommand | Reply | None = None
) -> PlanReview:
    """The review of a plan. With no `code`, integration is skipped."""
    return _review(PlanCode(written), code, mode, model)


def plan_prompt(plan: Plan, code: Codebase | None, mode: Mode = Mode.FULL) -> str:
    """The prompt whose reply `review_plan` takes."""
    planned = PlanCode(plan)
    review = _review(planned, code, mode, None)
    return prompt_for(planned, code, review.dimensions, [*review.challenges, *review.omitted])


def _review(planned: PlanCode, code: Codebase | None, mode: Mode, model: ModelCommand | Reply | None) -> PlanReview:
    written, plan = planned.plan, without_reassurance(planned.plan)
    mode = chosen_mode(plan, mode)
    skipped = _skipped(mode, code)
    dimensions = tuple(each for each in Dimension if each not in skipped)
    grounding = Grounding(plan, code) if code else None
    observed = list(_observations(plan, planned, grounding, dimensions))
    found = [with_impact(plan, each) for each in _merged([each for each in observed if isinstance(each, Challenge)])]
    # Taken now, since choosing the code for a prompt reads files on which no finding of the rules depends.
    gaps = (*_language_gaps(written), *sorted(code.gaps if code else ()))
    consultation = _consult(model, planned, code, dimensions, found) if model else None
    shown, omitted = _capped(found, consultation.kept if consultation else ())
    shown += [question_for(plan, each) for each in dimensions if all(one.dimension is not each for one in shown)]
    return PlanReview(
        path=plan.path,
        mode=mode,
        dimensions=dimensions,
        skipped=skipped,
        challenges=tuple(replace(each, attack=redact(each.attack).text) for each in sorted(shown, key=_rank)),
        omitted=tuple(omitted),
        strengths=_strengths(observed),
        assumptions=tuple(assumptions_of(plan)),
        sensitive=sensitive_topics(written),
        requirements=next((each.path for each in written.requirements), None),
        gaps=gaps,
        consultation=consultation,
        coverage=coverage_of(planned, grounding),
    )


def _skipped(mode: Mode, code: Codebase | None) -> dict[Dimension, str]:
    skipped = {each: f"--mode {mode} leaves it out" for each in Dimension if each not in DIMENSIONS[mode]}
    if code is None:
        skipped[Dimension.INTEGRATION] = "the plan is outside a git repository, so there is no code to hold it against"
    return skipped


def _consult(
    model: ModelCommand | Reply,
    planned: PlanCode,
    code: Codebase | None,
    dimensions: Sequence[Dimension],
    known: Sequence[Challenge],
) -> Consultation:
    """A command's failure is part of the answer. A saved reply that cannot be read is bad input."""
    try:
        reply = model.text if isinstance(model, Reply) else model.ask(prompt_for(planned, code, dimensions, known))
        return verified(reply, planned.plan, code, dimensions, known)
    except ModelFailed as error:
        if isinstance(model, Reply):
            raise GoalintError(f"{model.path}: {error}") from None
        return Consultation(failure=str(error))


def _observations(
    plan: Plan, planned: PlanCode, grounding: Grounding | None, dimensions: Sequence[Dimension]
) -> Iterator[Observation]:
    code = grounding.code if grounding else None
    if grounding:
        for analysis in (broken_dependents, surviving_readers, protected_edits, missing_things, unignored_state):
            yield from analysis(grounding)
        yield from unmigrated_columns(grounding, planned)
        yield from missing_packages(plan, grounding.code)
    # Deleting data needs no repository to be seen, so outside one it counts as a failure that cannot be undone.
    stand_in = {} if code or Dimension.ERRORS not in dimensions else {Dimension.INTEGRATION: Dimension.ERRORS}
    in_code = [
        replace(each, dimension=dimension)
        for each in code_observations(planned, code, _ALL_CONCERNS)
        if (dimension := stand_in.get(each.dimension, each.dimension)) in dimensions
    ]
    in_prose = [each for one in dimensions for each in raised_concerns(plan, one, _CONCERNS[one])]
    yield from _joined(in_code, in_prose)
    yield from new_dependencies(plan, code)
    # These need no code, so outside a repository they count as edge cases: the ways to be done without the work.
    if dimensions[0] in (Dimension.INTEGRATION, Dimension.EDGE_CASES):
        yield from weak_commands(plan, dimensions[0])
        yield from gameable_measures(plan, dimensions[0])
        yield from unbuilt_items(plan, dimensions[0])
        yield from unmet_requirements(plan, dimensions[0], [each.passage for each in in_prose])


def _joined(in_code: Sequence[Observation], in_prose: Sequence[Observation]) -> Iterator[Observation]:
    """A fault that both the code and the words show is one finding: the graver, or else the code's."""
    by_kind: dict[str, list[Challenge]] = {}
    for each in (*in_code, *in_prose):
        if isinstance(each, Challenge):
            by_kind.setdefault(each.kind, []).append(each)
        else:
            yield each
    for challenges in by_kind.values():
        gravest = min(challenges, key=lambda each: list(Severity).index(each.severity))
        lines = {line for each in challenges for line in (each.passage.line, *each.also)}
        yield replace(gravest, also=tuple(sorted(lines - {gravest.passage.line})))


def _strengths(observed: Sequence[Observation]) -> tuple[Strength, ...]:
    """One for each thing that is answered. A concern that is open at another step earns none."""
    still_open = {each.kind for each in observed if isinstance(each, Challenge)} & {row.kind for row in _ALL_CONCERNS}
    return tuple(dict.fromkeys(each for each in observed if isinstance(each, Strength) and each.kind not in still_open))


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


def _capped(by_rules: Sequence[Challenge], by_model: Sequence[Challenge]) -> tuple[list[Challenge], list[Challenge]]:
    """Those to show and the rest. The dimensions take turns, and a model takes only the room that the rules left."""
    turns: Counter[tuple[Severity, Dimension]] = Counter()
    queue = []
    for place, challenge in enumerate(by_rules):
        turns[challenge.severity, challenge.dimension] += 1
        queue.append((turns[challenge.severity, challenge.dimension], place))
    room = dict.fromkeys(Severity, len(by_rules) + len(by_model)) | MAX_SHOWN
    shown: list[Challenge] = []
    omitted: list[Challenge] = []
    for challenge in (*(by_rules[place] for _, place in sorted(queue)), *by_model):
        room[challenge.severity] -= 1
        (shown if room[challenge.severity] >= 0 else omitted).append(challenge)
    return shown, omitted


def _rank(challenge: Challenge) -> tuple[int, bool, bool, int]:
    """A model's findings keep their own order, which is that of their importance."""
    from_model = challenge.source == "model"
    line = 0 if from_model else challenge.passage.line
    return list(Severity).index(challenge.severity), challenge.is_question, from_model, line


def _language_gaps(plan: Plan) -> Iterator[Gap]:
    letters = [letter for passage in plan.prose for letter in passage.words if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) > len(letters) / 4:
        yield Gap(plan.path, 1, "much of it is not in English, and the rules read only English")
