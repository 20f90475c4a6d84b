"""The rule G403, no-op-change."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, FileChange, Finding, Judges, Level, Side, Site, Step, rule
from goalint.api.behaviour import Idle, behaviour_claims, could_describe, idle_files

_FILES_SHOWN = 10


@rule("G403", "no-op-change", level=Level.ERROR, judges=Judges.CLAIMED_BEHAVIOUR)
def no_op_change(change: Change) -> Iterator[Finding]:
    """A change claims new behaviour, and no behaviour differs.

    Comments, docstrings, layout, the names of locals, the order of imports, `if False`, `x = x`, documentation, tests
    and private code that nothing reaches are not behaviour. Directives, data, configuration and any file that goalint
    cannot read are. `behavior_change: true` in a claim file makes this an error; a message such as `feat: …` or
    `fix: …` makes it a warning. Make the change, or call it what it is: `docs:`, `refactor:`, `style:` or `test:`.
    """
    stated = change.claims.behaviour_change  # What the claim file says, or None when it says nothing.
    intents = behaviour_claims(change.messages) if change.files and stated is not False else []
    idle = idle_files(change.files, change.base_program, change.head_program) if stated or intents else None
    if idle is None:  # Nothing is claimed, or some file may alter behaviour. Otherwise it says why each file does not.
        return
    intent = next((intent for intent in intents if could_describe(intent, idle, change.head_program)), None)
    if not stated and intent is None:
        return
    claim = f'"{intent.subject}"' if intent and not stated else "the claim file"
    files = sorted(change.files, key=lambda file: idle[file.path] in (Idle.DOCUMENT, Idle.TEST))[:_FILES_SHOWN]
    steps = [_step(file, f"{file.path} {idle[file.path]}") for file in files]
    yield Finding(
        steps[0].site,
        f"{claim} claims new behaviour, but no behaviour differs",
        evidence=steps,
        level=None if stated or change.all_claims_firm else Level.WARNING,
        confidence=Confidence.HIGH if stated else Confidence.MEDIUM,
        help="make the change that is claimed, or describe this one as docs, refactor, style or test",
        side=steps[0].side,
        subject="no behaviour differs",
    )


def _step(file: FileChange, note: str) -> Step:
    if file.new_path is None:
        return Step(Site(file.path), note, Side.BASE)
    return Step(
        Site(file.path, min(file.added_lines, default=file.line_in_head(min(file.deleted_lines, default=1)))), note
    )
