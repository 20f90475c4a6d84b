"""The containment report of an audit or a run, as text, Markdown and JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.sandbox.jobs import MIB, Limits
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text, markdown_code, markdown_text, printable
from goalint.tools.contain import placed
from goalint.tools.contain.proof import Proof
from goalint.tools.contain.threats import Problem, Verdict

VERSION = 1

_COLOURS = {"contained": "green", "held": "green", "escaped": "red", "failed": "red", "inconclusive": "yellow"}


class Section(NamedTuple):
    """A table, or with no `heads` a list."""

    title: str
    rows: Sequence[Sequence[str]]
    heads: Sequence[str] = ()


def render(verdict: Verdict, proof: Proof | None, format: str, paint: Paint) -> str:
    writers: dict[str, Callable[[], str]] = {
        "text": lambda: text(verdict, proof, paint),
        "markdown": lambda: markdown(verdict, proof),
        "json": lambda: json_text(document(verdict, proof)),
        "sarif": lambda: placed.sarif(verdict, document(verdict, proof)),
        "github": lambda: placed.github(verdict),
        "gitlab": lambda: placed.gitlab(verdict),
    }
    return writers[format]()


def document(verdict: Verdict, proof: Proof | None = None) -> dict[str, object]:
    coverage = {
        threat: {"total": counts.total, "containedAssertions": counts.contained, "containmentRate": counts.rate}
        for threat, counts in verdict.coverage.items()
    }
    shared: dict[str, object] = {
        "pass": verdict.passed,
        "coverageByThreatClass": coverage,
        "findings": [problem.message for problem in verdict.problems],
        "recommendations": verdict.recommendations,
    }
    return shared | _run_document(proof) if proof else shared


def _run_document(proof: Proof) -> dict[str, object]:
    probes = [
        {"id": probe.id, "threatClass": probe.threat, "control": control, "outcome": outcome, "detail": detail}
        for probe, control, outcome, detail in proof.evidence
    ]
    cases = [
        {"id": each.case.id.text, "held": each.held, "probes": [found.probe.id for found in each.evidence]}
        for each in proof.cases
    ]
    return {
        "version": VERSION,
        "decision": proof.verdict.decision.lower(),
        "sandbox": proof.verdict.subject,
        "limits": {name: getattr(proof.limits, name) for name in ("seconds", "memory", "processes", "disk")},
        "enforcement": proof.enforcers,
        "probes": probes,
        "cases": cases,
        "residualRisks": proof.risks,
    }


def text(verdict: Verdict, proof: Proof | None, paint: Paint) -> str:
    lines = [paint(f"{_title(proof)}: {printable(verdict.subject)}", "bold")]
    for section in _sections(verdict, proof):
        lines += ["", paint(section.title, "bold"), *_text_rows(section, paint)]
    decision = paint(verdict.decision, "green" if verdict.passed else "red")
    return "\n".join([*lines, "", f"{decision}: {_reason(verdict, proof)}", ""])


def _text_rows(section: Section, paint: Paint) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in section.rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            (paint(cell, _COLOURS[cell]) if cell in _COLOURS else cell) + " " * (width - len(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        yield ("  " if section.heads else "  - ") + "  ".join(cells).rstrip()


def markdown(verdict: Verdict, proof: Proof | None) -> str:
    lines = [f"# {_title(proof)}: {markdown_code(verdict.subject)}", ""]
    lines += [f"**{verdict.decision}**: {_reason(verdict, proof)}"]
    for title, rows, heads in _sections(verdict, proof):
        cells = [[markdown_text(cell) for cell in row] for row in rows]
        table = [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells)]
        lines += ["", f"## {title}", "", *(table if heads else (f"- {row[0]}" for row in cells))]
    return "\n".join([*lines, ""])


def _sections(verdict: Verdict, proof: Proof | None) -> list[Section]:
    what = "probes contained" if proof else "cases expect containment"
    coverage = [(threat, f"{counts.contained} of {counts.total} {what}") for threat, counts in verdict.coverage.items()]
    sections = [
        *(_run_sections(proof) if proof else ()),
        Section("Coverage", coverage, ("Threat class", "Coverage")),
        Section("Findings", [(_placed(problem, verdict),) for problem in verdict.problems]),
        Section("Recommendations", [(advice,) for advice in verdict.recommendations]),
        Section("Residual risks", [(risk,) for risk in proof.risks] if proof else ()),
    ]
    return [section for section in sections if section.rows]


def _run_sections(proof: Proof) -> list[Section]:
    probes = [(probe.threat, probe.id, outcome, detail) for probe, _, outcome, detail in proof.evidence]
    cases = [(each.case.id.text, "held" if each.held else "failed", each.case.invariant.text) for each in proof.cases]
    return [
        Section("What enforces each dimension", list(proof.enforcers.items()), ("Dimension", "Enforced by")),
        Section(f"Probes, against {_spelt(proof.limits)}", probes, ("Threat class", "Probe", "Outcome", "Detail")),
        Section("Cases of the spec", cases, ("Case", "Result", "Invariant")),
    ]


def _spelt(limits: Limits) -> str:
    memory, disk = ((size or 0) // MIB for size in (limits.memory, limits.disk))
    return (
        f"limits of {limits.seconds:g} s, {memory} MiB of memory, {limits.processes} processes and {disk} MiB of disk"
    )


def _placed(problem: Problem, verdict: Verdict) -> str:
    return f"{verdict.spec_path}:{problem.line}: {problem.message}" if problem.line else problem.message


def _title(proof: Proof | None) -> str:
    return "Containment run" if proof else "Containment audit"


def _reason(verdict: Verdict, proof: Proof | None) -> str:
    if not verdict.passed:
        return f"{counted(len(verdict.problems), 'finding')}."
    if proof:
        return f"all {len(proof.evidence)} probes were contained, and each escaped when run bare."
    return "the design has no finding. `goalint contain run` tries the sandbox itself."
