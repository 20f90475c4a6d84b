"""The rule C101, denylist-guard."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, Step, rule
from goalint.api.guards import Target, new_denylists

_GETS_PAST = {
    Target.PATH: "a symlink, an absolute path or another spelling gets past that",
    Target.URL: "another spelling of the address, or a name that resolves to it, gets past that",
}
_HELP = {
    Target.PATH: "resolve the path, then check that it is under the root",
    Target.URL: "allow only listed hosts, or resolve the host and check its addresses",
}


@rule("C101", "denylist-guard", level=Level.WARNING, compares=False)
def denylist_guard(change: Change) -> Iterator[Finding]:
    """An outside path or URL is opened because it lacks a bad substring.

    A denylist stops only the spellings that its author thought of. `/etc/passwd` and a symlink have no `..`, and
    `http://2130706433/` has no `localhost`. Deleting the bad text is no better: `....//` becomes `../`.

    Resolve the path and check it against the root, with `Path.resolve().is_relative_to(root)` or Go's `os.Root`.
    For a URL, allow only listed hosts, or resolve the host and check its addresses. A denylist that stands beside
    such a check is not reported.
    """
    for found in new_denylists(change):
        how = "after this deletes" if found.removes else "if it lacks"
        test = Step(found.test, f"the only check looks for `{found.needle}`")
        handed_on = [Step(found.call, "it is passed on")] if found.call != found.opened else []
        yield Finding(
            found.call if found.is_new_use else found.test,
            f"an outside {found.target} is opened {how} `{found.needle}`; {_GETS_PAST[found.target]}",
            evidence=[test, *handed_on, Step(found.opened, f"the {found.target} is opened")],
            confidence=Confidence.MEDIUM,
            help=_HELP[found.target],
            subject=f"{found.guard.qualified_name} {found.target}",
        )
