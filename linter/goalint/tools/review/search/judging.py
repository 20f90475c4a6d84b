"""Picks from a search's calls the bugs and the differences between base and head, and shrinks each.

Calls that show the same thing form a group. A crash's group is its error and its line. A difference's group is its
aspect and the changed statements that ran, so a test whose own call is in the group may pin it. A group counts only if
its call gives the same results time after time, in fresh processes.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from goalint.base.places import Side
from goalint.tools.review.probes.cases import INPUT, CallEnd, CallResult, Case, Probe, Stress
from goalint.tools.review.probes.oracles import Violation, against_base, lowered, violations
from goalint.tools.review.results import BehaviourDifference, Bug, Oracle, ReviewSeverity, SearchResult
from goalint.tools.review.search.fuzzing import Fuzzer, Trial
from goalint.tools.review.search.model import Aspect
from goalint.tools.review.search.shrinking import shrunk
from goalint.tools.review.search.terms import Kind, Term

_MOST_SHOWN, _MOST_TRIED = 3, 6
"""For one function, the differences that are reported, and the groups that are looked into."""
_REPEATS = 4
_HANG_SECONDS = 2
_WIDTH = 120
_MINOR = (Aspect.MESSAGE, Aspect.STATE)
_ENDED = (CallEnd.RETURNED, CallEnd.RAISED)
_MISFITS = ("TypeError", "AttributeError", "ValueError")
"""What a function raises when arguments that each come from a test do not fit together, or when one is out of range."""
_PROTOCOL_ERRORS = "KeyError IndexError AttributeError StopIteration TypeError"
"""Python expects these from methods such as `__getitem__`."""


def aspect_of(trial: Trial) -> Aspect | None:
    head, base = trial.head, trial.base
    if head.end not in _ENDED or base.end not in _ENDED:
        return None
    if (head.error, head.failed) != (base.error, base.failed):
        return Aspect.ERROR
    if (head.message, head.result) != (base.message, base.result):
        return Aspect.MESSAGE if head.error or head.failed else Aspect.RESULT
    if head.failed:
        return None
    return Aspect.EFFECT if head.effect != base.effect else Aspect.STATE if head.state != base.state else None


class Judge:
    def __init__(self, fuzzer: Fuzzer, wants_tests: bool) -> None:
        """`wants_tests` asks for a test of each difference."""
        self._fuzzer, self._harness, self._wants_tests = fuzzer, fuzzer.harness, wants_tests
        refused = (each for each in fuzzer.seeds if not each.seed.returned)
        self._expected = {(each.call.value, each.head.error) for each in refused}
        """The errors that tests expect of a function, which are then part of its contract."""
        differing = [each for each in fuzzer.seeds if aspect_of(each)]
        again = fuzzer.try_calls([(each.call, each.seed) for each in differing])
        self._unstable = {old.call for old, new in zip(differing, again, strict=True) if _shown(old) != _shown(new)}
        """The seeds that give another result each time, as do their variants."""
        visible = (
            each for each in differing if aspect_of(each) is not Aspect.STATE and each.call not in self._unstable
        )
        self._new_behaviour = {each.call for each in visible if each.seed.test}
        calls, other = (Counter(each.call.value for each in trials) for trials in (fuzzer.seeds, differing))
        self._other_layout = {callee for callee, count in other.items() if 2 * count > calls[callee]}
        """The functions most of whose seeds differ, as they do when a private field is renamed."""
        self._crash_sites: set[str] = set()

    def results(self) -> Iterator[SearchResult]:
        fuzzer = self._fuzzer
        inner = [each for each in fuzzer.trials if each.seed.guarded and (each.head.accidental or aspect_of(each))]
        inner.sort(key=lambda each: (not each.head.accidental, *self._rank(each)))
        fuzzer.lift(inner[:_MOST_SHOWN])
        crashes = self._groups(self._bug_key)
        self._crash_sites = {group[0].head.site for groups in crashes.values() for group in groups} - {""}
        differences = self._groups(self._difference_key)
        ran = [(each, fuzzer.subjects_in(each.head)) for each in fuzzer.trials if each.head.end is not CallEnd.UNRUN]
        reached = {each for trial, _ in ran for each in fuzzer.statements_in(trial) if each.side is Side.HEAD}
        for number, subject in enumerate(self._harness.subjects):
            if own := [trial for trial, subjects in ran if number in subjects]:
                yield SearchResult(
                    subject.function.path,
                    subject.function.name,
                    seeds=sum(each.call is each.seed.term and each.seed.test is not None for each in own),
                    calls=len(own),
                    compared=sum(each.base.end in _ENDED for each in own),
                    reached=tuple(sorted(each.span[0] for each in reached if each.subject == number)),
                    bugs=tuple(self._bugs(number, crashes.get(number, []))),
                    differences=tuple(self._differences(number, differences.get(number, []))),
                )

    def _groups(self, key_of: Callable[[Trial], tuple[int, Hashable] | None]) -> dict[int, list[list[Trial]]]:
        """By subject, the groups. The most telling group comes first, and so does its most telling call."""
        groups: dict[tuple[int, Hashable], list[Trial]] = {}
        for trial in self._fuzzer.trials:
            if key := key_of(trial):
                groups.setdefault(key, []).append(trial)
        found: dict[int, list[list[Trial]]] = {}
        for (number, _), group in groups.items():
            found.setdefault(number, []).append(sorted(group, key=self._rank))
        return {number: sorted(each, key=lambda group: self._rank(group[0])) for number, each in found.items()}

    def _rank(self, trial: Trial) -> tuple[object, ...]:
        aspect = aspect_of(trial)
        return aspect in _MINOR, aspect is Aspect.STATE, self._remoteness(trial), trial.base.accidental, trial.call.size

    def _remoteness(self, trial: Trial) -> tuple[int, bool]:
        stresses = (Stress.EDGE_VALUE, Stress.EXTREME, Stress.UNDECLARED)
        return stresses.index(self._fuzzer.stress_of(trial.call)), trial.seed.guarded

    def _smallest(self, group: list[Trial], key_of: Callable[[Trial], object]) -> Trial | None:
        """The smallest call of a group. None if it does not give the same results each time."""
        key, by_callee = key_of(group[0]), {each.call.value: each for each in reversed(group)}
        firsts = (self._repeated(each, key_of) for each in sorted(by_callee.values(), key=self._rank)[:_MOST_SHOWN])
        first = next((each for each in firsts if each and key_of(each) == key), None)
        if first is None:
            return None

        def showing(calls: list[Term]) -> list[Term]:
            trials = self._fuzzer.try_calls([(call, first.seed) for call in calls])
            return [t.call for t in trials if key_of(t) == key and self._remoteness(t) <= self._remoteness(first)]

        smallest = self._repeated(first._replace(call=shrunk(first.call, self._fuzzer.varier, showing)), key_of)
        return smallest if smallest and key_of(smallest) == key else first

    def _repeated(self, trial: Trial, key_of: Callable[[Trial], object]) -> Trial | None:
        again = [
            each
            for anew in (False, True)
            for each in self._fuzzer.try_calls([(trial.call, trial.seed)] * _REPEATS, anew=anew)
        ]
        aspect = aspect_of(trial) or Aspect.ERROR
        outcomes = {(key_of(each), _outcome(each.base, aspect), _outcome(each.head, aspect)) for each in again}
        return again[0] if len(outcomes) == 1 else None

    def _bug_key(self, trial: Trial) -> tuple[int, Hashable] | None:
        number = self._fuzzer.last_subject(trial.head)
        found = self._violation(trial, number) if number is not None else None
        return (number or 0, (found.oracle, found.severity, trial.head.error, trial.head.site)) if found else None

    def _violation(self, trial: Trial, number: int) -> Violation | None:
        head, base, seed = trial.head, trial.base, trial.seed
        if not (head.accidental or self._may_hang(trial)) or (trial.call.value, head.error) in self._expected:
            return None
        function, stress, name = (
            self._harness.subjects[number].function,
            self._fuzzer.stress_of(trial.call),
            trial.call.callee,
        )
        documentation = seed.documentation + (_PROTOCOL_ERRORS if re.fullmatch(r"__(?!init|call)\w+__", name) else "")
        is_inside = (
            head.end is CallEnd.SPUN or self._line_in(number, head) is not None or name == function.definition.name
        )
        probe = Probe(function, INPUT, "", (), "", (), documentation, well_typed=True)
        probe = probe._replace(changed_callee=None if is_inside else function)
        absent = [part.name for part in trial.call.parts if part.kind is Kind.NIL and part.undeclared]
        case, plain = Case(" ".join(absent) or "?", stress, (), ""), [CallResult(CallEnd.RETURNED)]
        found = [] if stress is Stress.UNDECLARED else list(violations(probe, case, head, plain))
        inherited = list(violations(probe, case, base, plain))
        if inherited and (seed.guarded or stress is not Stress.EDGE_VALUE or head.error in (*_MISFITS, "KeyError")):
            return None
        # Where the base does not yet do what the seed asks for, it proves nothing that it gets through a variant.
        if base.end is not CallEnd.UNRUN and (inherited or seed.term not in self._new_behaviour):
            found = against_base(probe, case, head, found, base, inherited)
        if not found or (seed.guarded and not seed.direct and found[0].oracle is not Oracle.REGRESSION):
            return None
        misfit = head.error in _MISFITS and found[0].oracle is not Oracle.REGRESSION
        return lowered(found[0]) if (seed.guarded or misfit) and found[0].severity < ReviewSeverity.P2 else found[0]

    def _may_hang(self, trial: Trial) -> bool:
        """A call with a large number, or with an object that may be an endless iterator, is allowed to take long."""
        if trial.head.end is not CallEnd.SPUN or trial.base.end is CallEnd.SPUN:
            return False
        parts = [each for part in trial.call.parts if part.name != "self" for each in part.walk()]
        large = any(re.search(r"\d{3}|e\+", each.value) for each in parts)
        return not large and (trial.base.end in _ENDED or all(each.kind is not Kind.CALL for each in parts))

    def _line_in(self, number: int, result: CallResult) -> int | None:
        """The line of a crash, if that is in the subject."""
        function, (path, _, line) = self._harness.subjects[number].function, result.site.rpartition(":")
        return int(line) if path == function.path and int(line) in function.definition.lines else None

    def _bugs(self, number: int, groups: list[list[Trial]]) -> Iterator[Bug]:
        subject, shown = self._harness.subjects[number], set[Oracle]()
        judged = [(found, group) for group in groups if (found := self._violation(group[0], number))]
        for found, group in sorted(judged, key=lambda pair: pair[0].severity)[:_MOST_TRIED]:
            if found.oracle in shown:
                continue
            trial = (
                self._still_hanging(group[0]) if found.oracle is Oracle.HANG else self._smallest(group, self._bug_key)
            )
            shown |= {found.oracle} if trial or found.oracle is Oracle.HANG else set()
            if trial and (violation := self._violation(trial, number)):
                line = self._line_in(number, trial.head) or subject.function.definition.site.line
                test = self._harness.test(subject, trial.call, trial.head, violation.oracle)
                message = f"{_cut(self._harness.shown(trial.call), 3 * _WIDTH)} {violation.what}"
                yield Bug(violation.oracle, violation.severity, line, message, test)

    def _still_hanging(self, trial: Trial) -> Trial | None:
        (again,) = self._fuzzer.try_calls([(trial.call, trial.seed)], _HANG_SECONDS, 10 * _HANG_SECONDS)
        return again if self._may_hang(again) else None

    def _difference_key(self, trial: Trial) -> tuple[int, Hashable] | None:
        aspect, fuzzer = aspect_of(trial), self._fuzzer
        if aspect is None or trial.head.site in self._crash_sites:
            return None
        if trial.seed.term in self._unstable and aspect is not Aspect.ERROR:
            return None
        if trial.seed.only_looks and aspect in (Aspect.EFFECT, Aspect.STATE):
            return None  # Its object differed before the call.
        if aspect is Aspect.STATE and trial.call.value in self._other_layout:
            return None
        stress, both_fail = fuzzer.stress_of(trial.call), trial.head.error and trial.base.error
        # What becomes of an input that the base could not take either is of no interest.
        if (stress is Stress.UNDECLARED and trial.base.accidental) or (both_fail and trial.base.accidental):
            return None
        statements = fuzzer.statements_in(trial)
        ran = {each.subject for each in statements} or fuzzer.subjects_in(trial.head)
        named = (n for n in ran if self._harness.subjects[n].function.definition.name == trial.call.callee)
        changed = frozenset(statements)
        return (min(named, default=min(ran)), (aspect, changed)) if ran else None

    def _differences(self, number: int, groups: list[list[Trial]]) -> Iterator[BehaviourDifference]:
        """Those that no test's own call shows come first. Remote ones are left out once there is a nearer one."""
        subject, shown = self._harness.subjects[number], dict[object, tuple[int, bool]]()
        for group in sorted(groups[: 2 * _MOST_TRIED], key=lambda group: bool(_tests_in(group)))[:_MOST_TRIED]:
            tests, nearest = _tests_in(group), min(shown.values(), default=(3, True))
            if len(shown) >= (1 if aspect_of(group[0]) is Aspect.STATE else _MOST_SHOWN) or (
                not tests and nearest < self._remoteness(group[0])
            ):
                continue
            trial = self._smallest(group, self._difference_key)
            if (
                trial is None
                or (aspect := aspect_of(trial)) is None
                or (not tests and nearest < self._remoteness(trial))
            ):
                continue
            # Calls that fail in the same words are alike, whatever values the words quote.
            errors = tuple(re.sub(r"""\d+|'.*'|".*\"""", "", each.message) for each in (trial.base, trial.head))
            if (likeness := errors if any(errors) else trial.call) in shown:
                continue
            shown[likeness] = remoteness = self._remoteness(trial)
            ordinary = remoteness == (0, False) and aspect not in _MINOR and not trial.base.accidental
            test = (
                self._harness.test(subject, trial.call, trial.base, aspect) if ordinary and self._wants_tests else None
            )
            lines = [each.span[0] for each in self._fuzzer.statements_in(trial) if each[:2] == (Side.HEAD, number)]
            line, call = min(lines, default=subject.function.definition.site.line), self._harness.shown(trial.call)
            yield BehaviourDifference(
                line, _cut(call, 3 * _WIDTH), aspect, *_told_apart(trial, aspect), ordinary, tests, test
            )


def _shown(trial: Trial) -> tuple[str, ...]:
    return trial.head.result, trial.head.effect, trial.head.message


def _tests_in(group: list[Trial]) -> tuple[str, ...]:
    return tuple(sorted({each.seed.test for each in group if each.call is each.seed.term and each.seed.test}))


def _told_apart(trial: Trial, aspect: Aspect) -> tuple[str, str]:
    """What the base and the head did. A long text is cut to the place where they part."""
    verbs, texts = zip(*(_outcome(each, aspect) for each in (trial.base, trial.head)), strict=True)
    alike = next((n for n, (one, other) in enumerate(zip(*texts, strict=False)) if one != other), min(map(len, texts)))
    start = max(0, alike - _WIDTH // 3) if max(map(len, texts)) > _WIDTH else 0
    base, head = (
        f"{verb} {'…' * bool(start)}{_cut(text[start:], _WIDTH)}" for verb, text in zip(verbs, texts, strict=True)
    )
    return base, head


def _outcome(result: CallResult, aspect: Aspect) -> tuple[str, str]:
    if aspect is Aspect.EFFECT:
        return "leaves its arguments as", result.effect
    if aspect is Aspect.STATE:
        return "leaves the private state", result.state
    if result.error:
        return (
            ("panics:", result.message) if result.error == "panic" else ("raises", f"{result.error}: {result.message}")
        )
    return "returns", result.result or "nothing"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
