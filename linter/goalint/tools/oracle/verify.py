"""Keeps only those claims of a reply that cite lines which the bundle showed.

"The lock is never released (db.py:40)" stays if the bundle held line 40 of db.py. Without a diagnosis and an action
that stay, the opinion has failed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goalint.tools.consult.citations import Citation, citation_pattern, citations_in, resolve
from goalint.tools.oracle.bundle import lines_shown
from goalint.tools.oracle.reply import Part, only_cites, statements_of

Shown = Mapping[str, frozenset[int]]


@dataclass(frozen=True)
class Claim:
    part: Part
    text: str
    citations: tuple[Citation, ...]
    fault: str = ""
    """Why it was stripped."""


@dataclass(frozen=True)
class Opinion:
    """What is left of a reply. With a `failure`, it is not to be acted on."""

    claims: tuple[Claim, ...] = ()
    stripped: tuple[Claim, ...] = ()
    failure: str = ""

    @property
    def status(self) -> str:
        return "oracle.failed" if self.failure else "oracle.response"

    def said(self, part: Part) -> list[str]:
        return [claim.text for claim in self.claims if claim.part is part]


def verify_reply(bundle: str, reply: str) -> Opinion:
    """Strips each claim that cites nothing or cites a line that `bundle` lacks, then sees what is left."""
    shown = lines_shown(bundle)
    pattern = citation_pattern(shown)
    statements = statements_of(reply, pattern)
    claims = [
        _judged(part, text, citations_in(text, pattern), shown)
        for part, text in statements
        if part is Part.EVIDENCE or not only_cites(text, pattern)
    ]
    claims = _with_summary(claims)
    stripped = tuple(claim for claim in claims if claim.fault)
    failure = _failure(claims) if reply.strip() else "the reply is empty"
    return Opinion(() if failure else tuple(claim for claim in claims if not claim.fault), stripped, failure)


def _judged(part: Part, text: str, citations: Sequence[Citation], shown: Shown) -> Claim:
    resolved = tuple(citation._replace(path=resolve(citation.path, shown) or citation.path) for citation in citations)
    faults = [fault for citation in resolved if (fault := _fault(citation, shown))]
    # An action says what to do. It need not cite, but what it cites must have been shown.
    if not resolved and part is not Part.ACTION:
        faults.append("it cites no file:line")
    return Claim(part, text, resolved, "; ".join(faults))


def _fault(citation: Citation, shown: Shown) -> str:
    lines = shown.get(citation.path)
    if lines is None:
        return f"{citation} does not name one file of the bundle"
    if not all(line in lines for line in range(citation.first, citation.last + 1)):
        return f"{citation} lies outside the lines that the bundle showed"
    return ""


def _with_summary(claims: list[Claim]) -> list[Claim]:
    """Lets a diagnosis that cites nothing keep its first sentence, as the summary of evidence that stands."""
    diagnosis = [claim for claim in claims if claim.part is Part.DIAGNOSIS]
    supported = any(claim.part is Part.EVIDENCE and not claim.fault for claim in claims)
    if not diagnosis or not supported or any(claim.citations for claim in diagnosis):
        return claims
    return [Claim(claim.part, claim.text, ()) if claim is diagnosis[0] else claim for claim in claims]


def _failure(claims: Sequence[Claim]) -> str:
    needed = {part: [claim for claim in claims if claim.part is part] for part in (Part.DIAGNOSIS, Part.ACTION)}
    if absent := [part for part, stated in needed.items() if not stated]:
        return "the reply has no " + " and no ".join(absent)
    for part, stated in needed.items():
        if all(claim.fault for claim in stated):
            return f"the {part} has no valid citation: {stated[0].fault}"
    return ""
