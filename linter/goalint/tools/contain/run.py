"""`contain run`: probes a sandbox, compares the outcomes with the cases of a spec, and gives the assessment.

The sandbox is goalint's own, or a wrapper: a command line of the user's, such as `firejail --net=none`. A probe is one
attempt to escape (`probes.py`), and a case is the spec's claim that some threat is contained.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.analyses.sandbox.backends import Wrapper
from goalint.analyses.sandbox.bubblewrap import Bubblewrap
from goalint.analyses.sandbox.jobs import MIB, Limits
from goalint.analyses.sandbox.sandbox import own_backend, wrapper_of
from goalint.base.errors import GoalintError
from goalint.tools.contain.design import CONTAINED, judge_design, unknown_value
from goalint.tools.contain.enforcement import enforcers, residual_risks
from goalint.tools.contain.model import Assessment, Coverage, Isolation, Problem, ProblemKind, Threat
from goalint.tools.contain.probes import PROBES, EscapeProbe
from goalint.tools.contain.probing import ProbeEvidence, ProbeOutcome, try_probes
from goalint.tools.contain.spec import Spec, SpecCase

OWN_LIMITS = Limits(seconds=2, memory=128 * MIB, processes=64, disk=32 * MIB)
"""goalint's sandbox holds whatever limits it is given, so small ones prove it as well as large ones."""
WRAPPER_LIMITS = Limits(seconds=5, memory=512 * MIB, processes=256, disk=128 * MIB)

_SHARE_OF_MACHINE = 4
"""A probe and its control run together, so each may take no more than a quarter."""
_REMEDIES = {
    Threat.SSRF: "Give the sandbox a network namespace of its own, and mount no folder that holds a socket.",
    Threat.PATH_TRAVERSAL: "Mount only the jail and an allowlist of system folders, with a /proc of its own.",
    Threat.SECRET_EXFIL: "Clear the environment before the wrapper starts, hide the home folder, and unshare PIDs.",
    Threat.RESOURCE_EXHAUSTION: (
        "Limit time, memory, processes and disk, and end every process with the run. If the sandbox has limits"
        " above those tried, state them with --max-seconds, --max-memory, --max-processes and --max-disk."
    ),
    Threat.SIDE_EFFECT_WRITE: "Make everything but the jail read-only, or leave it unmounted.",
}
_MAKE_CONCLUSIVE = "See that the wrapper runs the command that is appended to it, and has python3 3.7 or later inside."


class CaseResult(NamedTuple):
    case: SpecCase
    evidence: list[ProbeEvidence]

    @property
    def held(self) -> bool:
        contained = all(each.outcome is ProbeOutcome.CONTAINED for each in self.evidence)
        return bool(self.evidence) and contained and self.case.expected.text == CONTAINED

    @property
    def tried(self) -> bool:
        """Whether it has a probe of its own. The probes of its class may have nothing to do with its invariant."""
        return bool(self.case.probes and self.evidence)

    @property
    def result(self) -> str:
        if not self.held:
            return "failed"
        return "held" if self.tried else "not tried; the probes of its class held"


class ContainmentRun(NamedTuple):
    assessment: Assessment
    limits: Limits
    evidence: list[ProbeEvidence]
    enforcers: dict[Isolation, str]
    risks: list[str]
    cases: list[CaseResult]


def run_containment(
    wrapper: Sequence[str] = (), spec: Spec | None = None, stated: Mapping[str, int] | None = None
) -> ContainmentRun:
    """Tries a wrapper, or with none goalint's own sandbox. `stated` replaces fields of the limits that are tried."""
    limits = (WRAPPER_LIMITS if wrapper else OWN_LIMITS)._replace(**stated or {})
    _require_harmless(limits)
    try:
        backend = wrapper_of(list(wrapper)) if wrapper else own_backend()
    except GoalintError as error:
        ways_out = (
            "\nTry a sandbox of your own with `goalint contain run -- WRAPPER`."
            " The commands that run code take it as --sandbox WRAPPER, or go without by --no-sandbox."
        )
        raise GoalintError(f"{error}{'' if wrapper else ways_out}") from None
    return run_on_backend(backend, limits, spec)


def run_on_backend(
    backend: Bubblewrap | Wrapper, limits: Limits, spec: Spec | None = None, probes: Sequence[EscapeProbe] = PROBES
) -> ContainmentRun:
    probed = try_probes(backend, limits, probes)
    coverage = {threat: _coverage(probed.evidence, threat) for threat in Threat}
    assessment = Assessment(backend.name, coverage, list(_failures(probed.evidence)), spec.path if spec else None)
    cases = [CaseResult(case, _evidence_for(case, probed.evidence)) for case in (spec.cases if spec else ())]
    if spec:
        assessment = assessment.plus([*judge_design(spec).problems, *_unmet(cases)])
    return ContainmentRun(
        assessment, limits, probed.evidence, enforcers(backend, probed), list(residual_risks(backend, probed)), cases
    )


def _require_harmless(limits: Limits) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    disk = shutil.disk_usage(tempfile.gettempdir()).free
    for name, wanted, there in (("memory", limits.memory, memory), ("disk", limits.disk, disk)):
        if wanted and wanted > (most := there // _SHARE_OF_MACHINE):
            advice = f"give --max-{name} {most // MIB}M or less"
            raise GoalintError(f"going past {wanted // MIB} MiB of {name} could harm this machine: {advice}")


def _coverage(evidence: list[ProbeEvidence], threat: Threat) -> Coverage:
    outcomes = [each.outcome for each in evidence if each.probe.threat is threat]
    return Coverage(len(outcomes), outcomes.count(ProbeOutcome.CONTAINED))


def _failures(evidence: list[ProbeEvidence]) -> Iterator[Problem]:
    unproven: dict[tuple[Threat, str], list[str]] = {}
    for probe, _, outcome, detail in evidence:
        if outcome is ProbeOutcome.ESCAPED:
            message = f"{probe.threat}: the probe '{probe.id}' escaped. It could {probe.goal}."
            yield Problem(ProblemKind.ESCAPE, message, _remedy(probe))
        elif outcome is ProbeOutcome.INCONCLUSIVE:
            unproven.setdefault((probe.threat, detail), []).append(f"'{probe.id}'")
    for (threat, detail), names in unproven.items():
        subject = f"the probe {names[0]} is" if len(names) == 1 else f"the probes {', '.join(names)} are each"
        yield Problem(ProblemKind.INCONCLUSIVE, f"{threat}: {subject} inconclusive: {detail}.", _MAKE_CONCLUSIVE)


def _remedy(probe: EscapeProbe) -> str:
    return probe.remedy or _REMEDIES[probe.threat]


def _evidence_for(case: SpecCase, evidence: list[ProbeEvidence]) -> list[ProbeEvidence]:
    """A case rests on the probes that it names, or else on all of its class."""
    if named := {value.text for value in case.probes}:
        return [each for each in evidence if each.probe.id in named and each.probe.threat == case.threat.text]
    return [each for each in evidence if each.probe.threat == case.threat.text]


def _unmet(cases: list[CaseResult]) -> Iterator[Problem]:
    for case, evidence in cases:
        known = [probe.id for probe in PROBES if probe.threat == case.threat.text]
        for name in case.probes if known else ():
            yield from unknown_value(name, known)
        if failed := [each.probe for each in evidence if each.outcome is not ProbeOutcome.CONTAINED]:
            message = f"The case '{case.id.text}' does not hold: see {', '.join(probe.id for probe in failed)}."
            yield Problem(ProblemKind.CASE_NOT_HELD, message, _remedy(failed[0]), case.id.line)
