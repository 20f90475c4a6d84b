"""Plans the probes within the budget, runs them on the head, and checks what they find against the base.

A probe is a list of calls of one function, its cases (`cases.py`). Every case runs on the head, and `oracles.py` judges
the result. A suspect case runs on the base too, and once more on the head to see that it repeats. A probe keeps its
gravest bug of each kind. A private function is also probed through its public callers.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.base.places import Side
from goalint.check.change import Change
from goalint.engine.link.files import Definition
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.inputs.statements import changed_statements, reached
from goalint.tools.review.probes.callers import is_private_with_callers, public_callers
from goalint.tools.review.probes.cases import (
    INPUT,
    CallEnd,
    CallResult,
    Case,
    Observer,
    Probe,
    Prober,
    Stress,
    Unprobeable,
)
from goalint.tools.review.probes.oracles import (
    Violation,
    against_base,
    may_have_regressed,
    unexplained_panic,
    violations,
)
from goalint.tools.review.results import Bug, Oracle, ProbeResult, Unprobed

_MOST_CALLERS = 2
_MOST_HANGS = 2
"""Each one costs seconds, and after a few the rest add nothing."""


class Planned(NamedTuple):
    number: int
    prober: Prober
    probe: Probe


def plan_probes(
    change: Change, functions: Sequence[tuple[Prober, ChangedFunction]], budget: int, favoured: Collection[str]
) -> tuple[list[Planned], list[Unprobed]]:
    """Each function gets one probe before any gets a second. `favoured` files go first, then public functions."""
    if not budget:
        return [], [Unprobed(each.path, each.name, "max_adversarial_tests is 0") for _, each in functions]
    ranked, unprobed = [], []
    taken = {function.definition for _, function in functions}
    for prober, function in functions:
        private, probes = is_private_with_callers(change.head_program, function.definition), []
        try:
            probes = [probe._replace(private_with_callers=private) for probe in prober.plan(function)]
        except Unprobeable as reason:
            unprobed.append(Unprobed(function.path, function.name, str(reason)))
        probes += itertools.islice(_through_callers(change, prober, function, taken), _MOST_CALLERS) if private else ()
        ranked += [((function.path not in favoured, turn, private), prober, each) for turn, each in enumerate(probes)]
    ranked.sort(key=lambda row: row[0])
    for _, _, probe in ranked[budget:]:
        why = f"its {probe.kind} probe of {probe.target} is past max_adversarial_tests ({budget})"
        unprobed.append(Unprobed(probe.changed.path, probe.changed.name, why, probe.kind))
    return [Planned(number, prober, probe) for number, (_, prober, probe) in enumerate(ranked[:budget], 1)], unprobed


def _through_callers(
    change: Change, prober: Prober, function: ChangedFunction, taken: set[Definition]
) -> Iterator[Probe]:
    for caller in public_callers(change, function.definition):
        with contextlib.suppress(Unprobeable):
            probe = prober.plan(caller)[0]
            if probe.kind == INPUT and caller.definition not in taken:
                taken.add(caller.definition)
                yield probe._replace(changed_callee=function, target=f"the arguments of its caller {caller.name}")


def run_probes(planned: Sequence[Planned]) -> list[ProbeResult | Unprobed]:
    with contextlib.ExitStack() as stack:
        observers: dict[tuple[Prober, Side], Observer] = {}
        for prober in dict.fromkeys(each.prober for each in planned):
            probes = [each.probe for each in planned if each.prober is prober]
            for side in Side:
                observers[prober, side] = stack.enter_context(contextlib.closing(prober.open(side, probes)))
        return [
            _ProbeExecution(each, {side: observers[each.prober, side] for side in Side}).result() for each in planned
        ]


class _ProbeExecution:
    def __init__(self, planned: Planned, observers: Mapping[Side, Observer]) -> None:
        self._number, self._prober, self._probe = planned
        self._head, self._base = observers[Side.HEAD], observers[Side.BASE]
        self._results: list[CallResult] = []

    def result(self) -> ProbeResult | Unprobed:
        probe, function = self._probe, self._probe.changed
        self._observe_all()
        ran = [
            (case, seen) for case, seen in zip(probe.cases, self._results, strict=True) if seen.end is not CallEnd.UNRUN
        ]
        bugs: dict[Oracle, Bug] = {}
        for case, seen in ran:
            for violation in self._violations(case, seen, bugs):
                known = bugs.get(violation.oracle)
                if (known is None or violation.severity < known.severity) and self._repeats(case, seen):
                    bugs[violation.oracle] = self._bug(case, seen, violation)
        if not bugs and (reason := self._why_it_shows_nothing()):
            panics = [(case, seen) for case, seen in ran if seen.error == "panic" and seen.accidental]
            if not panics:
                return Unprobed(function.path, function.name, reason, probe.kind)
            bugs[Oracle.PANIC] = self._unexplained(*panics[0])
        survived = [(case, seen) for case, seen in ran[1:] + ran[:1] if seen.end is CallEnd.RETURNED and not bugs]
        passing = self._prober.test(probe, *survived[0], None) if survived else None
        lines = {line for _, seen in ran for line in seen.edges}
        statements = reached(changed_statements(function.definition, function.changed_lines), lines)
        place = (self._number, function.path, function.name, probe.kind, probe.target)
        return ProbeResult(*place, len(ran), tuple(bugs.values()), passing, tuple(first for first, _ in statements))

    def _unexplained(self, case: Case, seen: CallResult) -> Bug:
        """It gets no test, since one that passes wrong arguments could never be made to pass."""
        on_base = self._base.observe(self._probe, case, cpu_seconds=1) if self._probe.function.before else None
        return self._bug(case, seen, unexplained_panic(seen, on_base))._replace(test=None, guessed=True)

    def _observe_all(self) -> None:
        hangs = 0
        for case in self._probe.cases:
            plain_did_not_run = bool(self._results) and self._results[0].end is CallEnd.UNRUN
            given_up = plain_did_not_run or hangs >= _MOST_HANGS + (1 if self._probe.well_typed else 0)
            seen = CallResult(CallEnd.UNRUN) if given_up else self._head.observe(self._probe, case, cpu_seconds=1)
            hangs += seen.end in (CallEnd.SPUN, CallEnd.BLOCKED) and case.stress is not Stress.EXTREME
            self._results.append(seen)

    def _violations(self, case: Case, seen: CallResult, known: Collection[Oracle]) -> list[Violation]:
        probe, results = self._probe, self._results
        skipped = {Oracle.HANG} & set(known)  # Confirming a second hang would cost seconds.
        found = [each for each in violations(probe, case, seen, results) if each.oracle not in skipped]
        if probe.function.before is None or not (found or may_have_regressed(probe, case, seen, results)):
            return found
        before = self._base.observe(probe, case, cpu_seconds=1)
        plain = self._base.observe(probe, probe.cases[0], cpu_seconds=1) if probe.kind != INPUT else results[0]
        inherited = list(violations(probe, case, before, [plain, *results[1:]]))
        return against_base(probe, case, seen, found, before, inherited)

    def _repeats(self, case: Case, seen: CallResult) -> bool:
        """A finding must happen twice. The second run of a hang gets longer, in case it was only slow."""
        again = self._head.observe(self._probe, case, cpu_seconds=3)
        first, second = (each._replace(message="", result="", edges=(), last=0) for each in (seen, again))
        return first == second

    def _bug(self, case: Case, seen: CallResult, violation: Violation) -> Bug:
        function, called = self._probe.changed, self._probe.function.name
        first, last = function.lines
        line = seen.line if first <= seen.line <= last else function.definition.site.line
        message = f"{'with' if self._probe.kind == INPUT else 'when'} {case.label}, {called} {violation.what}"
        return Bug(
            violation.oracle,
            violation.severity,
            line,
            message,
            self._prober.test(self._probe, case, seen, violation.oracle),
        )

    def _why_it_shows_nothing(self) -> str | None:
        plain = self._results[0]
        if self._probe.kind != INPUT and plain.end is not CallEnd.UNRUN:
            reached = any(seen.fault_reached for seen in self._results)
            return None if reached else f"no call of it reached {self._probe.target}"
        if any(seen.end is CallEnd.RETURNED or seen.deliberate or seen.error == "ValueError" for seen in self._results):
            return None
        if plain.end is CallEnd.UNRUN:
            return f"it cannot be set up: {plain.message}"
        outcome = f"gave {plain.error}: {plain.message}" if plain.end is CallEnd.RAISED else "did not return"
        return f"no arguments were found that it accepts; {self._probe.cases[0].call} {outcome}"
