"""Works out which changes a step can stop, and says in words what keeps it from stopping all.

    on: {push: {branches: [main]}, pull_request: {}}
    if: github.event_name == 'push'

This step is exempt on pull requests, and the pushes that it sees are merged already. So its reach is `AFTER_MERGE`,
and the reason is "`if: …` keeps it from running on pull requests".
"""

from __future__ import annotations

from goalint.analyses.ci.gates.model import Enforcement, weakest
from goalint.formats.ci.model import Cause, CiFile, Event, Exemption, Reach, Step

_REASONS = {
    Cause.ALLOWED_FAILURE: "`{key}` lets it fail",
    Cause.DASH_PREFIX: "the `-` before it makes {key} ignore its failure",
    Cause.MAKE_IGNORES_ERRORS: "`{key}` makes Make ignore its failure",
    Cause.AFTER_SCRIPT: "a failure in `after_script` does not fail the job",
    Cause.SUCCESS_CODES: "`success_codes` takes its failure for success",
    Cause.CAUGHT: "its failure is caught",
    Cause.UNREACHABLE: "it is never reached",
    Cause.FALSE_CONDITION: "`if: {value}` keeps it from {running}",
    Cause.DISABLED: "`{key}: {value}` keeps it from running",
    Cause.MANUAL: "`when: manual` runs it only by hand",
    Cause.NO_MATCHING_RULE: "its `rules` keep it from running on pushes and merge requests",
    Cause.ONLY_OR_EXCEPT: "`{key}` keeps it from running on {value}",
    Cause.HIDDEN_JOB: "a job whose name starts with a dot never runs",
    Cause.MANUAL_STAGE: "`stages: [manual]` runs it only by hand",
    Cause.LATE_STAGE: "`{key}: [{value}]` runs it when the commit is already made",
    Cause.NO_FILES: "`{key}` leaves it no file to check",
    Cause.EVENT_FILTER: "`{key}` keeps it from {running}",
}
_RUNNING = {
    Reach.NOTHING: "ever running",
    Reach.ON_REQUEST: "running on pushes and pull requests",
    Reach.AFTER_MERGE: "running on pull requests",
}
_STILL_RUN_ON_REQUEST = (Cause.MANUAL, Cause.MANUAL_STAGE, Cause.ONLY_OR_EXCEPT)


def enforcement_of(file: CiFile, step: Step) -> Enforcement:
    always = (_explained(each, _reach_under(each)) for each in step.exemptions if each.event is None)
    return weakest(*always, _on_its_best_event(file, step))


def _on_its_best_event(file: CiFile, step: Step) -> Enforcement:
    """The widest reach that the step has on any of the file's events, with the reason when that is not all changes."""

    def exemption_on(event: Event) -> Exemption | None:
        return min((each for each in step.exemptions if each.event == event.name), key=_reach_under, default=None)

    exemptions = [exemption_on(event) for event in file.events]
    reaches = (_reach_under(each) if each else event.reach for event, each in zip(file.events, exemptions, strict=True))
    reach = max(reaches, default=Reach.NOTHING)
    if reach is Reach.EVERY_CHANGE:
        return Enforcement()
    causes = [cause for event, each in zip(file.events, exemptions, strict=True) if (cause := each or event.filter)]
    if causes:
        # A rule that matches says more than the lack of one on another event.
        return _explained(min(causes, key=lambda each: each.cause is Cause.NO_MATCHING_RULE), reach)
    return Enforcement(reach, f"the workflow's `on:` keeps it from {_RUNNING[reach]}", file.events_line)


def _reach_under(exemption: Exemption) -> Reach:
    return Reach.ON_REQUEST if exemption.cause in _STILL_RUN_ON_REQUEST else Reach.NOTHING


def _explained(exemption: Exemption, reach: Reach) -> Enforcement:
    reason = _REASONS[exemption.cause].format(key=exemption.key, value=exemption.value, running=_RUNNING[reach])
    return Enforcement(reach, reason, exemption.line)
