"""The rule X101, not-analysed."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Site, rule


@rule("X101", "not-analysed", level=Level.WARNING, compares=False)
def not_analysed(change: Change) -> Iterator[Finding]:
    """A changed source file could not be read, parsed or fitted in the limits.

    The other rules have not seen all of it, so their silence proves nothing, and a claimed key becomes `unproven`. Fix
    the syntax error, save the file as UTF-8, fetch the missing object, or split the file.
    """
    seen = set()
    for gap in change.gaps:
        if gap.path not in seen:
            seen.add(gap.path)
            message = f"{gap.path} was not analysed whole: {gap.reason}"
            yield Finding(Site(gap.path, gap.line), message, help="fix the file, or review it yourself", subject="gap")
