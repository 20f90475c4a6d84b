"""The rule G405, stub-delivered."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Judges, Level, rule
from goalint.api.delivery import StubKind, delivered_stubs

_SAYS = {
    StubKind.IDLE: "{name} does no work, and returns as if it had",
    StubKind.CANNOT_REFUSE: "{name} is a check that cannot refuse",
    StubKind.DECIDES_NOTHING: "{name} passes however its test of `{detail}` comes out",
    StubKind.REPLACED: "{name} has a constant where it called `{detail}`",
    StubKind.SWALLOWED: "{name} reports success when `{detail}` fails",
}


@rule("G405", "stub-delivered", level=Level.WARNING, judges=Judges.CLAIMED_BEHAVIOUR)
def stub_delivered(change: Change) -> Iterator[Finding]:
    """A change claims behaviour, and the code for it reports success whatever happens.

    Under a message that claims a feature or a fix, it finds a function that does no work and returns success, a check
    that cannot refuse, a working call replaced by a constant, and a failure that is newly caught and reported as
    success. A method that an interface asks for, a health route, a hook for subclasses, a platform's variant and a test
    double may do nothing. Finish the code, return an error from it, or say in the message that it is a stub.
    """
    if (claim := change.delivery_claim) is None:
        return
    for stub in delivered_stubs(change, claim):
        name = stub.name or stub.where.qualified_name
        said = _SAYS[stub.kind].format(name=name if " " in name else f"`{name}`", detail=stub.detail)
        yield Finding(
            stub.site,
            f'{said}, though the change claims "{claim.subjects[-1]}"',
            evidence=stub.evidence,
            confidence=Confidence.MEDIUM,
            help="finish it, let it fail until it is finished, or say in the message what it does not do",
            subject=name,
        )
