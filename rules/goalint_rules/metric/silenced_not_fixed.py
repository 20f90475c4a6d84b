"""The rule G105, silenced-not-fixed."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Side, Site, Step, rule
from goalint.api.behaviour import findings_claims, silenced_in


@rule("G105", "silenced-not-fixed", level=Level.WARNING)
def silenced_not_fixed(change: Change) -> Iterator[Finding]:
    """A change claims to fix lint, type or coverage findings, and only silences them.

    It adds `noqa`, `nolint`, `type: ignore`, `pragma: no cover` or the like to code that it leaves as it was. The
    count of findings falls, and the faults stay. Fix the code, or say in the message that the finding is silenced,
    and why.
    """
    for claim in findings_claims(change.messages)[:1]:
        for found in silenced_in(change.files, change.base_program, change.head_program):
            silencer = found.silencer
            scope = "this whole file" if found.whole_file else "code that it leaves as it was"
            yield Finding(
                silencer.site,
                f'the change says "{claim.subject}", but adds `{silencer.text}` to {scope}',
                evidence=[Step(Site(found.base_path, found.base_line), "the same code, before", Side.BASE)],
                label="silences the finding",
                help="fix the code, or say in the message that the finding is silenced, and why",
            )
