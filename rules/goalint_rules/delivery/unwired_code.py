"""The rule G406, unwired-code."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Judges, Level, Step, rule
from goalint.api.delivery import Unwired, unwired_code

_NAMED = 3
_SHOWN = 10


@rule("G406", "unwired-code", level=Level.WARNING, judges=Judges.CLAIMED_BEHAVIOUR)
def unwired(change: Change) -> Iterator[Finding]:
    """A change claims behaviour, and no entry point reaches the new code.

    Under a message that claims a feature or a fix, it finds a new function, method, class or handler that production
    never calls, and a new field, option or parameter that it never reads. A library's public API is wired, and so is
    what a decorator, a registration, an interface or reflection may reach. It is a warning when the claim rests on that
    code, and otherwise a note. Call the code, delete it, or say in the message that it is groundwork.
    """
    claim = change.delivery_claim
    by_file: dict[tuple[str, bool, bool], list[Unwired]] = {}
    for code, is_claimed in unwired_code(change, claim) if claim else ():
        by_file.setdefault((code.site.path, code.is_code, is_claimed), []).append(code)
    for (_, _, is_claimed), (first, *others) in by_file.items():
        steps = [Step(use.site, f"`{use.user.qualified_name}` uses it") for use in first.uses[:_NAMED]]
        steps += [Step(each.site, f"also: {_said(each)}") for each in others[:_SHOWN]]
        yield Finding(
            first.site,
            _said(first) + (f" ({len(others)} more in this file)" if others else ""),
            evidence=steps,
            level=None if is_claimed else Level.NOTE,
            confidence=Confidence.MEDIUM,
            help="wire it in, delete it, or say in the message that it is groundwork",
            subject=first.name,
        )


def _said(code: Unwired) -> str:
    names = list(dict.fromkeys(f"`{use.user.qualified_name}`" for use in code.uses))
    users = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
    if code.is_code:
        callers = f"it is called only by {users}" if names else "nothing calls it"
        return f"no entry point reaches the new {code.kind} `{code.name}`: {callers}"
    return f"production never reads the new {code.kind} `{code.name}`" + (
        f": it is used only by {users}" if names else ""
    )
