"""The stubs of a change that its messages do not own up to."""

from __future__ import annotations

from goalint.analyses.claims.delivery import Claim, Shortfall
from goalint.analyses.comparison import Comparison
from goalint.analyses.delivery.edits import edited_definitions, edited_names, names_of
from goalint.analyses.delivery.exposure import Exposure
from goalint.analyses.delivery.model import Stub, StubKind
from goalint.analyses.delivery.replacing import replaced_calls
from goalint.analyses.delivery.stubs import Stubs
from goalint.analyses.delivery.swallowing import swallowed_failures


def delivered_stubs(change: Comparison, claim: Claim) -> list[Stub]:
    """At most one kind for each definition."""
    stubs = Stubs(change.head_program, Exposure(change.head_program), claim.text)
    found: list[Stub] = []
    for edit in edited_definitions(change):
        own = [*stubs.within(edit)] or [*replaced_calls(change, edit)] or [*swallowed_failures(edit)]
        found += (each for each in own if not _is_admitted(change, claim, each, was_working=edit.base is not None))
    return found


def _is_admitted(change: Comparison, claim: Claim, stub: Stub, *, was_working: bool) -> bool:
    """A message that says that something is removed or skipped explains why a function has less to do."""
    usual = (Shortfall.STUB, Shortfall.REMOVAL) if was_working else (Shortfall.STUB,)
    shortfalls = (Shortfall.TOLERANCE,) if stub.kind is StubKind.SWALLOWED else usual
    return any(claim.admits(each, names_of(stub.where), edited_names(change)) for each in shortfalls)
