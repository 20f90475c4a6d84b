"""Picks the crashes and hangs from a search's calls. Those with one error at one line form a group.

`probes/oracles.py` judges each as it would a probe's case. What it cannot know is allowed for here: that a varied call
may break a rule that the function's callers keep, and that the tests expect some errors.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from goalint.tools.review.probes.cases import INPUT, CallEnd, CallResult, Case, Probe, Stress, is_special_method
from goalint.tools.review.probes.oracles import Violation, against_base, lowered, violations
from goalint.tools.review.results import Bug, Oracle, ReviewSeverity
from goalint.tools.review.search.fuzzing import Fuzzer, Trial
from goalint.tools.review.search.groups import ENDED, MOST_GROUPS, Groups, Key, cut
from goalint.tools.review.search.terms import Kind, Term

_HANG_SECONDS = 2
_MISFITS = ("TypeError", "AttributeError", "ValueError")
"""What a function raises when arguments that each come from a test do not fit together, or when one is out of range."""
_PROTOCOL_ERRORS = " KeyError IndexError AttributeError StopIteration TypeError"
"""Python expects these from methods such as `__getitem__`."""
_PLAIN = [CallResult(CallEnd.RETURNED)]


class Crashes:
    def __init__(self, fuzzer: Fuzzer, new_behaviour: Collection[Term]) -> None:
        """`new_behaviour` has the tests' own calls that do something else on the base."""
        self._fuzzer, self._subjects, self._new_behaviour = fuzzer, fuzzer.harness.subjects, new_behaviour
        self._expected = {(each.call.value, each.head.error) for each in fuzzer.seeds if not each.seed.returned}
        self._groups = Groups(fuzzer, self._key)
        self.sites: set[str] = set()
        """Those of the bugs that were reported, or the message of one that has none."""

    def bugs(self, number: int) -> Iterator[Bug]:
        """The subject's gravest of each kind."""
        harness, subject, settled = self._fuzzer.harness, self._subjects[number], set[Oracle]()
        judged = [(found, group) for group in self._groups.of(number) if (found := self._violation(group[0], number))]
        for found, group in sorted(judged, key=lambda pair: pair[0].severity)[:MOST_GROUPS]:
            if found.oracle in settled:
                continue
            trial = self._still_hanging(group[0]) if found.oracle is Oracle.HANG else self._groups.smallest(group)
            if trial or found.oracle is Oracle.HANG:  # Trying a second hang would cost seconds.
                settled.add(found.oracle)
            if trial and (violation := self._violation(trial, number)):
                self.sites.add(trial.head.site or trial.head.message)
                line = self._line_in(number, trial.head) or subject.function.definition.site.line
                test = harness.test(subject, trial.call, trial.head, violation.oracle)
                message = f"{cut(harness.shown(trial.call))} {violation.what}"
                yield Bug(violation.oracle, violation.severity, line, message, test)

    def _key(self, trial: Trial) -> Key:
        number = self._fuzzer.last_subject(trial)
        if number is None or not (found := self._violation(trial, number)):
            return None
        return number, (found.oracle, found.severity, trial.head.error, trial.head.site)

    def _violation(self, trial: Trial, number: int) -> Violation | None:
        call, seed, head, base = trial
        if not (head.accidental or _may_hang(trial)) or (call.value, head.error) in self._expected:
            return None
        probe, case = self._as_a_probe(trial, number)
        found = [] if case.stress is Stress.UNDECLARED else list(violations(probe, case, head, _PLAIN))
        inherited = list(violations(probe, case, base, _PLAIN))
        is_doubtful = seed.guarded or head.error in _MISFITS
        if inherited and (is_doubtful or case.stress is not Stress.EDGE_VALUE or head.error == "KeyError"):
            return None
        # Where the base does not yet do what the seed asks for, it proves nothing that it gets through a variant.
        if base.end is not CallEnd.UNRUN and (inherited or seed.term not in self._new_behaviour):
            found = against_base(probe, case, head, found, base, inherited)
        regressed = bool(found) and found[0].oracle is Oracle.REGRESSION
        if not found or (seed.guarded and not seed.direct and not regressed):
            return None
        is_mild = seed.guarded or (is_doubtful and not regressed)
        return lowered(found[0]) if is_mild and found[0].severity < ReviewSeverity.P2 else found[0]

    def _as_a_probe(self, trial: Trial, number: int) -> tuple[Probe, Case]:
        function, call, head = self._subjects[number].function, trial.call, trial.head
        documentation = trial.seed.documentation + _PROTOCOL_ERRORS * is_special_method(call.callee)
        is_own = head.end is CallEnd.SPUN or self._line_in(number, head) or call.callee == function.definition.name
        probe = Probe(function, INPUT, "", (), "", (), documentation, well_typed=True)
        # A case's label begins with the parameter that got None.
        absent = [part.name.strip("=") for part in call.parts if part.kind is Kind.NIL and part.undeclared]
        case = Case(" ".join(absent) or "?", self._fuzzer.stress_of(call), (), "")
        return probe if is_own else probe._replace(changed_callee=function), case

    def _line_in(self, number: int, result: CallResult) -> int | None:
        """The line of a crash, if that is in the subject."""
        function, (path, _, line) = self._subjects[number].function, result.site.rpartition(":")
        return int(line) if path == function.path and int(line) in function.definition.lines else None

    def _still_hanging(self, trial: Trial) -> Trial | None:
        (again,) = self._fuzzer.try_calls([(trial.call, trial.seed)], _HANG_SECONDS, 10 * _HANG_SECONDS)
        return again if _may_hang(again) or again.head.accidental else None  # Endless recursion takes a while to crash.


def _may_hang(trial: Trial) -> bool:
    """A call with a large number, or with an object that may be an endless iterator, is allowed to take long."""
    if trial.head.end is not CallEnd.SPUN or trial.base.end is CallEnd.SPUN:
        return False
    parts = [each for part in trial.call.parts if part.name != "self" for each in part.walk()]
    large = any(re.search(r"\d{3}|e\+", each.value) for each in parts)
    return not large and (trial.base.end in ENDED or all(each.kind is not Kind.CALL for each in parts))
