"""Keeps only those claims of a reply that cite lines, and name code, which the bundle showed.

"The lock is never released (db.py:40)" stays if the bundle held line 40 of db.py. Without a diagnosis and an action
that stay, the opinion has failed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from goalint.base.escape import shorten
from goalint.tools.consult.citations import Citation
from goalint.tools.consult.command import tidy
from goalint.tools.oracle import wording
from goalint.tools.oracle.bundle import Shown, read_shown
from goalint.tools.oracle.mentions import mentions_in
from goalint.tools.oracle.references import References
from goalint.tools.oracle.reply import Part, ReplyStatement, only_cites, statements_of
from goalint.tools.oracle.vocabulary import Vocabulary

_UNCITED = "it cites no file:line"
_NAMES_IN_A_WARNING = 3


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
    """Strips each claim that cites nothing, or cites a line or names code that `bundle` lacks. Sees what is left."""
    reply, shown = tidy(reply, bundle), read_shown(bundle)
    references = References(shown.lines)
    statements = [
        statement
        for statement in statements_of(reply, references)
        if statement.part is Part.EVIDENCE or not only_cites(statement.text, references)
    ]
    claims = _with_summary(list(_judged(statements, shown, references)))
    stripped = tuple(claim for claim in claims if claim.fault)
    failure = _failure(claims) if reply else "the reply is empty"
    return Opinion(() if failure else tuple(claim for claim in claims if not claim.fault), stripped, failure)


def _judged(statements: Sequence[ReplyStatement], shown: Shown, references: References) -> Iterator[Claim]:
    vocabulary = Vocabulary(shown)
    proposed: set[str] = set()
    for part, text in statements:
        acts = part is Part.ACTION
        citations = tuple(_resolved(citation, shown, references) for citation in references.cited(text))
        faults = [fault for citation in citations if (fault := _fault(citation, shown))]
        # An action says what to do. It need not cite, but what it cites must have been shown.
        if not citations and not acts:
            faults.append(_UNCITED)
        if part is Part.DIAGNOSIS and wording.declines(text):
            faults.append("it declines to answer")
        lacking = []
        for name, asserted in mentions_in(references.without(text), acts):
            # Once the reply has said that a name is new or absent, it may go on to speak of it.
            if not asserted:
                proposed.add(name)
            elif name not in proposed and not vocabulary.has(name):
                lacking.append(name)
        if names := [f"`{shorten(name, 60)}`" for name in list(dict.fromkeys(lacking))[:_NAMES_IN_A_WARNING]]:
            faults.append(f"it names {', '.join(names)}, which the bundle does not show")
        yield Claim(part, text, citations, "; ".join(faults))


def _resolved(citation: Citation, shown: Shown, references: References) -> Citation:
    """With the bundle's path. A path that is no end of it counts only as the question spells it, as in a traceback."""
    path = references.file_of(citation.path)
    if path and (f"/{path}".endswith(f"/{citation.path}") or path == citation.path or citation.path in shown.question):
        return citation._replace(path=path)
    return citation


def _fault(citation: Citation, shown: Shown) -> str:
    lines = shown.lines.get(citation.path)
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
    summary = replace(diagnosis[0], fault=diagnosis[0].fault.removeprefix(_UNCITED).removeprefix("; "))
    return [summary if claim is diagnosis[0] else claim for claim in claims]


def _failure(claims: Sequence[Claim]) -> str:
    needed = {part: [claim for claim in claims if claim.part is part] for part in (Part.DIAGNOSIS, Part.ACTION)}
    if absent := [part for part, stated in needed.items() if not stated]:
        return "the reply has no " + " and no ".join(absent)
    for part, stated in needed.items():
        if all(claim.fault for claim in stated):
            first = stated[0]
            ill_cited = first.fault.startswith((_UNCITED, *map(str, first.citations)))
            return f"the {part} {'has no valid citation' if ill_cited else 'was stripped'}: {first.fault}"
    return ""
