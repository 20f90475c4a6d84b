"""Text of which only a part is known.

Each stretch that is not known is one character of Unicode's private-use planes, so the text stays a plain `str`:
`"APP_" + UNKNOWN` is any string that starts with `APP_`. An analysis may give the other characters of those planes
meanings of its own.
"""

import re

FIRST_UNKNOWN = "\U000f0000"
UNKNOWN = "\U000f0003"
"""What the functions of this package write for a stretch that they cannot work out."""

UNKNOWNS = re.compile("[\U000f0000-\U0010ffff]")


def is_known(text: str) -> bool:
    return text.isascii() or max(text) < FIRST_UNKNOWN


def known_pieces(text: str) -> list[str]:
    """The stretches between the unknowns."""
    return UNKNOWNS.split(text)
