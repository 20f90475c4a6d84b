"""The containment report, as text, Markdown and JSON. `ci_reports` has the formats for CI.

An audit judges only a sandbox's written spec. A run also tries the real sandbox with escape probes, and says what
enforces each dimension of isolation, such as the network. A probe's control is its outcome with no sandbox.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.sandbox.jobs import MIB, Limits
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text, markdown_code, markdown_text, printable
from goalint.tools.contain import ci_reports
from goalint.tools.contain.model import Assessment, Problem
from goalint.tools.contain.run import ContainmentRun

VERSION = 1

_MOST_PADDING = 40
_COLOURS = {"contained": "green", "held": "green", "escaped": "red", "failed": "red", "inconclusive": "yellow"}


class Section(NamedTuple):
    """A table, or with no `heads` a list."""

    title: str
    rows: Sequence[Sequence[str]]
    heads: Sequence[str] = ()


def render(assessment: Assessment, run: ContainmentRun | None, format: str, paint: Paint) -> str:
    writers: dict[str, Callable[[], str]] = {
        "text": lambda: text(assessment, run, paint),
        "markdown": lambda: markdown(assessment, run),
        "json": lambda: json_text(document(assessment, run)),
        "sarif": lambda: ci_reports.sarif(assessment, document(assessment, run)),
        "github": lambda: ci_reports.github(assessment),
        "gitlab": lambda: ci_reports.gitlab(assessment),
    }
    return writers[format]()


def document(assessment: Assessment, run: ContainmentRun | None = None) -> dict[str, object]:
    coverage = {
        threat: {"total": counts.total, "containedAssertions": counts.contained, "containmentRate": counts.rate}
        for threat, counts in assessment.coverage.items()
    }
    shared: dict[str, object] = {
        "pass": assessment.passed,
        "coverageByThreatClass": coverage,
        "findings": [problem.message for problem in assessment.problems],
        "recommendations": assessment.recommendations,
    }
    return shared | _run_document(run) if run else shared


def _run_document(run: ContainmentRun) -> dict[str, object]:
    probes = [
        {"id": probe.id, "threatClass": probe.threat, "control": control, "outcome": outcome, "detail": detail}
        for probe, control, outcome, detail in run.evidence
    ]
    cases = [
        {"id": each.case.id.text, "held": each.held, "probes": [found.probe.id for found in each.evidence]}
        for each in run.cases
    ]
    return {
        "version": VERSION,
        "decision": run.assessment.decision.lower(),
        "sandbox": run.assessment.subject,
        "limits": {name: getattr(run.limits, name) for name in ("seconds", "memory", "processes", "disk")},
        "enforcement": run.enforcers,
        "probes": probes,
        "cases": cases,
        "residualRisks": run.risks,
    }


def text(assessment: Assessment, run: ContainmentRun | None, paint: Paint) -> str:
    lines = [paint(f"{_title(run)}: {printable(assessment.subject)}", "bold")]
    for section in _sections(assessment, run):
        lines += ["", paint(section.title, "bold"), *_text_rows(section, paint)]
    decision = paint(assessment.decision, "green" if assessment.passed else "red")
    return "\n".join([*lines, "", f"{decision}: {_reason(assessment, run)}", ""])


def _text_rows(section: Section, paint: Paint) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in section.rows]
    widths = [min(max(map(len, column)), _MOST_PADDING) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            (paint(cell, _COLOURS[cell]) if cell in _COLOURS else cell) + " " * (width - len(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        yield ("  " if section.heads else "  - ") + "  ".join(cells).rstrip()


def markdown(assessment: Assessment, run: ContainmentRun | None) -> str:
    lines = [f"# {_title(run)}: {markdown_code(assessment.subject)}", ""]
    lines += [f"**{assessment.decision}**: {_reason(assessment, run)}"]
    for title, rows, heads in _sections(assessment, run):
        cells = [[markdown_text(cell) for cell in row] for row in rows]
        table = [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells)]
        lines += ["", f"## {title}", "", *(table if heads else (f"- {row[0]}" for row in cells))]
    return "\n".join([*lines, ""])


def _sections(assessment: Assessment, run: ContainmentRun | None) -> list[Section]:
    what = "probes contained" if run else "cases expect containment"
    coverage = [
        (threat, f"{counts.contained} of {counts.total} {what}") for threat, counts in assessment.coverage.items()
    ]
    sections = [
        *(_run_sections(run) if run else ()),
        Section("Coverage", coverage, ("Threat class", "Coverage")),
        Section("Findings", [(_with_line(problem, assessment),) for problem in assessment.problems]),
        Section("Recommendations", [(advice,) for advice in assessment.recommendations]),
        Section("Residual risks", [(risk,) for risk in run.risks] if run else ()),
    ]
    return [section for section in sections if section.rows]


def _run_sections(run: ContainmentRun) -> list[Section]:
    probes = [(probe.threat, probe.id, outcome, detail) for probe, _, outcome, detail in run.evidence]
    cases = [(each.case.id.text, "held" if each.held else "failed", each.case.invariant.text) for each in run.cases]
    return [
        Section("What enforces each dimension", list(run.enforcers.items()), ("Dimension", "Enforced by")),
        Section(f"Probes, against {_limits_text(run.limits)}", probes, ("Threat class", "Probe", "Outcome", "Detail")),
        Section("Cases of the spec", cases, ("Case", "Result", "Invariant")),
    ]


def _limits_text(limits: Limits) -> str:
    memory, disk = ((size or 0) // MIB for size in (limits.memory, limits.disk))
    return (
        f"limits of {limits.seconds:g} s, {memory} MiB of memory, {limits.processes} processes and {disk} MiB of disk"
    )


def _with_line(problem: Problem, assessment: Assessment) -> str:
    return f"{assessment.spec_path}:{problem.line}: {problem.message}" if problem.line else problem.message


def _title(run: ContainmentRun | None) -> str:
    return "Containment run" if run else "Containment audit"


def _reason(assessment: Assessment, run: ContainmentRun | None) -> str:
    if not assessment.passed:
        return f"{counted(len(assessment.problems), 'finding')}."
    if run:
        return f"all {len(run.evidence)} probes were contained, and each escaped when run bare."
    return "the design has no finding. `goalint contain run` tries the sandbox itself."
