"""The output of `goalint oracle`, as text and JSON: a prompt or its cost, and a language model's verified opinion."""

from __future__ import annotations

from goalint.base.escape import counted, json_text, printable, shorten
from goalint.check.reports.json import VERSION
from goalint.tools.oracle.bundle import MAX_FILES, Bundle
from goalint.tools.oracle.reply import Part
from goalint.tools.oracle.verify import Claim, Opinion


def render_bundle(bundle: Bundle, format: str, preview: bool) -> str:
    """The bundle, or for a preview only its cost."""
    if format == "json":
        files = [{name: value for name, value in vars(each).items() if name != "body"} for each in bundle.excerpts]
        cost = {"files": files, "characters": len(bundle.text), "tokens": bundle.tokens, "secrets": bundle.secrets}
        return json_text({"version": VERSION, **cost, **({} if preview else {"bundle": bundle.text})})
    if not preview:
        return bundle.text
    rows = [
        f"{each.path}: lines {each.first}-{each.last}, {len(each.body):,} characters{', truncated' * each.truncated}"
        for each in bundle.excerpts
    ]
    total = f"{len(rows)} of {MAX_FILES} files, {len(bundle.text)} characters, about {bundle.tokens} tokens"
    return "\n".join([*rows, f"{total}, {counted(bundle.secrets, 'secret')} redacted; nothing was sent"]) + "\n"


def render_opinion(opinion: Opinion, format: str) -> str:
    if format == "json":
        return json_text(
            {
                "version": VERSION,
                "status": opinion.status,
                "reason": opinion.failure or None,
                "diagnosis": " ".join(opinion.said(Part.DIAGNOSIS)) or None,
                "action": " ".join(opinion.said(Part.ACTION)) or None,
                "claims": [_claim(claim) for claim in opinion.claims if claim.citations],
                "warnings": warnings(opinion),
            }
        )
    lines = []
    for part in Part:
        if said := opinion.said(part):
            lines += [
                f"{part.title()}:",
                *(f"  {line.expandtabs(4)}" for text in said for line in text.split("\n")),
                "",
            ]
    lines.append(f"{opinion.status}: {opinion.failure}" if opinion.failure else opinion.status)
    return "".join(f"{printable(line)}\n" for line in lines)


def render_dispatch(result_file: str, process: int, format: str) -> str:
    if format == "json":
        return json_text({"version": VERSION, "status": "oracle.dispatched", "result": result_file, "pid": process})
    return f"oracle.dispatched: the result will appear in\n{printable(result_file)}\n"


def warnings(opinion: Opinion) -> list[str]:
    return [printable(f"stripped “{shorten(claim.text, 80)}”: {claim.fault}") for claim in opinion.stripped]


def _claim(claim: Claim) -> dict[str, object]:
    citations = [{"path": each.path, "line": each.first, "end_line": each.last} for each in claim.citations]
    return {"part": claim.part, "text": claim.text, "citations": citations}
