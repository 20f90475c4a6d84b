"""The backslash escapes of `$'…'`, `printf` and `echo -e`."""

import re

_LETTERS = {"a": "\a", "b": "\b", "e": "\x1b", "E": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
# Matches what follows the backslash in `\x41`, `\u00e9` and `\n`.
_OTHERS = r"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[abeEfnrtv\\'\"?]"


def unescape(text: str, leading_zero: bool = False) -> str:
    """`leading_zero` is for `echo -e` and `%b`, where an octal escape may have a zero before its three digits."""
    octal = "0?[0-7]{1,3}" if leading_zero else "[0-7]{1,3}"
    return re.sub(rf"\\({octal}|{_OTHERS})", lambda found: _character(found.group(1)), text)


def _character(escape: str) -> str:
    if escape[0].isdigit():
        return chr(int(escape, 8) & 0xFF)
    if len(escape) == 1:
        return _LETTERS.get(escape, escape)
    code = int(escape[1:], 16)
    return chr(code) if code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
