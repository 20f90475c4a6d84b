"""The report as text for a terminal, and as Markdown.

Both end in a token for scripts to match, such as `ADVERSARIAL_PASS`. One shard's report has none.
"""

from __future__ import annotations

from goalint.base.colour import Paint
from goalint.base.escape import markdown_block, markdown_text, printable
from goalint.tools.review.report.sections import Item, sections
from goalint.tools.review.verdict import Review, ReviewVerdict

_VERDICT_COLOURS = {ReviewVerdict.PASS: "green", ReviewVerdict.CONCERN: "yellow", ReviewVerdict.BLOCKED: "red"}
_DIFF_COLOURS = {"+": "green", "-": "red"}


def text(review: Review, paint: Paint) -> str:
    lines = []
    for title, items in sections(review):
        lines.append(paint(title, "bold"))
        for item in items:
            lines += [f"  {printable(item.text)}", *(f"    {line}" for line in _code(item, paint))]
        lines.append("")
    if token := review.verdict.token:
        lines.append(paint(token, _VERDICT_COLOURS[review.verdict]))
    return "\n".join(lines) + "\n"


def _code(item: Item, paint: Paint) -> list[str]:
    lines = [printable(line.removesuffix("\r").expandtabs(4)) for line in item.code.split("\n") if line]
    return [
        paint(line, _DIFF_COLOURS.get(line[0], "dim")) if line and item.language == "diff" else line for line in lines
    ]


def markdown(review: Review) -> str:
    lines = [f"# Adversarial review: {review.verdict}", ""]
    for title, items in sections(review):
        lines += [f"## {title}", ""]
        for item in items:
            lines.append(f"- {markdown_text(item.text)}")
            if item.code:
                lines += ["", markdown_block(item.code.replace("\r\n", "\n").rstrip("\n"), item.language), ""]
        lines += [""] if lines[-1] else []
    return "\n".join([*lines, *([f"`{review.verdict.token}`"] if review.verdict.token else [])]) + "\n"
