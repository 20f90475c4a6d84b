"""The rule G503, weakened-gate."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Side, Step, rule
from goalint.api.gates import loosenings


@rule("G503", "weakened-gate", level=Level.ERROR, declarable=True)
def weakened_gate(change: Change) -> Iterator[Finding]:
    """A CI step, a threshold, a ceiling or a selection of tests is loosened.

    Whatever could fail the base's build must still be able to, wherever it has moved. A test, lint or smoke command is
    dropped, may fail, or no longer runs on some event, platform or path; a coverage floor falls or a ceiling rises;
    tests, files or lint rules are left out; a checker's baseline grows; or a `conftest.py` or `TestMain` rewrites
    outcomes. The build then goes green without the work being done. It is an error when tests can no longer fail the
    build or a threshold is lowered, and no message says so. Restore the gate, or say what was done.
    """
    for found in loosenings(
        change.files, change.base_program, change.head_program, change.policy.evals, change.cut_short
    ):
        evidence = [Step(found.before, "the gate, before", Side.BASE)] if found.before else []
        yield Finding(
            found.site,
            found.message,
            evidence,
            help=found.help,
            side=found.side,
            subject=found.subject,
            loss=found.loss,
        )
