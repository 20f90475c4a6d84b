"""Escapes and shortens text for reports, so that nothing from the analysed repository can act as markup."""

import json
import re

_MARKDOWN_SPECIALS = {
    **{ord(letter): f"\\{letter}" for letter in "\\`*[]|~$"},
    ord("&"): "&amp;",
    ord("<"): "&lt;",
    ord(">"): "&gt;",
}


def printable(text: str) -> str:
    """`text` on one line, with control characters, direction marks and stray bytes spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else _spell(letter) for letter in text)


def _spell(letter: str) -> str:
    # A file name's byte that is not UTF-8 arrives as a lone surrogate.
    return f"\\x{ord(letter) - 0xDC00:02x}" if "\udc80" <= letter <= "\udcff" else ascii(letter)[1:-1]


def markdown_text(text: str) -> str:
    """`text` for a paragraph, a list item or a table cell: no markup, HTML, link or mention."""
    escaped = printable(text).translate(_MARKDOWN_SPECIALS)
    # Matches the underscores of `_x_` but not of `APP_X`, and what starts a heading or a list: `# x`, `- x`, `1. x`.
    escaped = re.sub(r"(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]", r"\\\g<0>", escaped.strip())
    # A word joiner stops GitHub and GitLab from linking `@ann`, `#12`, `https://x` and `www.x`.
    return re.sub(r"[@#](?=\w)|:(?=//)|\bwww(?=\.)", "\\g<0>&#8288;", escaped)


def markdown_code(text: str, *, in_table: bool = False) -> str:
    """`text` as a code span."""
    text = printable(text).replace("|", "\\|") if in_table else printable(text)
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text.strip() else f"{ticks}{text}{ticks}"


def markdown_block(text: str, language: str = "") -> str:
    """`text` in a fence that it cannot close."""
    body = "\n".join(printable(line.expandtabs(4)) for line in text.split("\n"))
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def json_text(document: object) -> str:
    """A JSON report. It is ASCII, so it holds no control character and survives any file name."""
    return json.dumps(document, indent=2) + "\n"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    """Such as `1 file` or `2 files`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
