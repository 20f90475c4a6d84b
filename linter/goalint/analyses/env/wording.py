"""Says in words which keys a read may be of, for messages."""

from __future__ import annotations

from goalint.analyses.env.model import HOLE


def described(template: str, read: str = "a read") -> str:
    """`a read of any key that starts with APP_` for `APP_{?}`. `read` opens the phrase."""
    first, *rest = template.split(HOLE)
    if not rest:
        return f"{read} of {template}"
    inner = " and ".join(filter(None, rest[:-1]))
    parts = (("starts with", first), ("contains", inner), ("ends with", rest[-1]))
    known = " and ".join(f"{verb} {part}" for verb, part in parts if part)
    return f"{read} of any key that {known}" if known else f"{read} whose key is not known"
