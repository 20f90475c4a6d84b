"""Coverage-guided differential fuzzing: varies calls, and gives each to the base and the head.

A *feature* is an edge that a call took on one side. The corpus keeps, for each feature, a few calls that have it. A
round picks features, those in changed statements most often, and varies one of their calls. The random numbers are
seeded, so a search gives the same result each time unless it runs out of seconds.
"""

from __future__ import annotations

import itertools
import math
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from goalint.base.places import Side
from goalint.engine.facts.outline import Language
from goalint.tools.review.inputs.statements import Span, file_and_line
from goalint.tools.review.probes.cases import CallEnd, CallResult, Stress
from goalint.tools.review.search.model import Harness, Seed
from goalint.tools.review.search.terms import Kind, Term
from goalint.tools.review.search.variants import Varier, followed_by, planted

CALL_SECONDS = 0.1
"""The processor time for one call."""
_CALLS_A_SUBJECT, _MOST_CALLS, _MOST_SEEDS, _BATCH = 3000, 6000, 400, 300
_SECONDS = 4.0
_CALLS_A_FEATURE = 6
_UNRUN = CallResult(CallEnd.UNRUN)


class Trial(NamedTuple):
    """One call on both sides."""

    call: Term
    seed: Seed
    head: CallResult
    base: CallResult


class Statement(NamedTuple):
    """A changed statement. `subject` is a place in the harness's list."""

    side: Side
    subject: int
    span: Span


class Fuzzer:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self._places: dict[tuple[Side, int], tuple[int | None, tuple[Statement, ...]]] = {}
        self._corpus: dict[object, list[Trial]] = {}
        self._weights: dict[object, float] = {}
        self._sizes: dict[object, int] = {}
        """That of the first call of each feature, which is its smallest."""
        self._began = time.monotonic()
        offered = harness.seeds()
        seeds = list({each.term: each for each in reversed(offered)}.values())[::-1]
        spread = seeds[:: 1 + len(seeds) // _MOST_SEEDS]
        self.trials = [each for each in self.try_calls([(seed.term, seed) for seed in spread]) if self._replays(each)]
        """Those of the seeds come first."""
        self.seeds = list(self.trials)
        self._seconds_a_call = (time.monotonic() - self._began) / max(len(spread), _BATCH)
        literals = [value for subject in harness.subjects for value in subject.literals]
        names = {each.function.definition.name for each in harness.subjects}
        is_go = harness.subjects[0].function.language is Language.GO
        self.varier = Varier([each.call for each in self.seeds], literals, names, is_go)
        self._known = {each.value for trial in self.seeds if trial.seed.test is not None for each in trial.call.walk()}

    def try_calls(self, calls: Sequence[tuple[Term, Seed]], cpu: float = CALL_SECONDS) -> list[Trial]:
        seconds = _SECONDS / 2 + 4 * cpu
        heads = self.harness.run(Side.HEAD, [call for call, _ in calls], cpu, seconds) if calls else []
        ran = [n for n, head in enumerate(heads) if head.end is not CallEnd.UNRUN]
        bases = self.harness.run(Side.BASE, [calls[n][0] for n in ran], cpu, seconds) if ran else []
        on_base = dict(zip(ran, bases, strict=True))
        return [Trial(*calls[n], head, on_base.get(n, _UNRUN)) for n, head in enumerate(heads)]

    def _replays(self, trial: Trial) -> bool:
        """Whether a seed does away from its test what it did there. One from a signature must not crash."""
        head, seed = trial.head, trial.seed
        refused = head.end is CallEnd.RAISED and (not seed.returned or (seed.test is None and not head.accidental))
        return bool(head.edges) and (refused or (head.end is CallEnd.RETURNED and seed.returned))

    def search(self) -> None:
        for trial in self.seeds:
            self._learn(trial)
        tried, began = {each.call for each in self.trials}, time.monotonic()
        most = len(self.trials) + min(_MOST_CALLS, _CALLS_A_SUBJECT * len(self.harness.subjects))
        while self._corpus and len(self.trials) < most and time.monotonic() - began < _SECONDS:
            size = max(10, min(_BATCH, int(_SECONDS / 4 / self._seconds_a_call)))
            batch = {call: seed for call, seed in self._variants(size) if call not in tried}
            tried.update(batch)
            trials = self.try_calls(list(batch.items()))
            self.trials += trials
            for trial in trials:
                self._learn(trial)
            if sum(CallEnd.SPUN in (each.head.end, each.base.end) for each in trials):
                self.varier.atoms.large_numbers = False
            if len(batch) < size / 10:
                break

    def _variants(self, count: int) -> list[tuple[Term, Seed]]:
        random, found = self.varier.random, []
        for feature in random.choices(list(self._weights), list(self._weights.values()), k=count):
            call, seed, *_ = random.choice(self._corpus[feature])
            for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
                call = self.varier.variant(call)
            # What a method does to its object shows only in a later call.
            later = random.choice(self.seeds)
            sequence = followed_by(call, later.call) if random.random() < 0.15 else None
            found.append((sequence, later.seed) if sequence else (call, seed))
        return found

    def lift(self, inner: Sequence[Trial]) -> None:
        """Tries the arguments of these calls of private functions in the calls that reach them from outside."""
        values = dict.fromkeys(part for trial in inner for part in trial.call.parts if part.name != "self")
        outer = sorted((each for each in self.seeds if not each.seed.guarded), key=lambda each: each.call.size)[:10]
        calls = ((call, each.seed) for value in values for each in outer for call in planted(each.call, value))
        self.trials += self.try_calls(list(itertools.islice(calls, _BATCH)))

    def _learn(self, trial: Trial) -> None:
        """Keeps a call that has a new feature. A seed, or a smaller call, also joins those of a known one."""
        if trial.head.end not in (CallEnd.RETURNED, CallEnd.RAISED) or trial.head.accidental:
            return
        is_seed, size = trial.call is trial.seed.term, trial.call.size
        for side, result in ((Side.HEAD, trial.head), (Side.BASE, trial.base)):
            for edge in sorted(result.edges):
                changed = self._place(side, edge)[1]
                feature = side, edge, trial.seed.guarded, trial.call.value if changed else ""
                known = self._corpus.setdefault(feature, [])
                if not known:
                    self._sizes[feature] = size
                    self._weights[feature] = (6 if changed else 1) / (2 if trial.seed.guarded else 1)
                if not known or (is_seed and len(known) < _CALLS_A_FEATURE):
                    known.append(trial)
                elif is_seed and self.varier.random.random() < 0.2:
                    known[self.varier.random.randrange(1, len(known))] = trial
                elif size < self._sizes[feature] and self.stress_of(trial.call) is Stress.EDGE_VALUE:
                    known[:1] = [trial, known[0]] if len(known) == 1 else [trial]
                    self._sizes[feature] = size

    def _place(self, side: Side, edge: int) -> tuple[int | None, tuple[Statement, ...]]:
        """The subject in which an edge ends, and the changed statements around that line."""
        if (side, edge) not in self._places:
            (number, line), subjects = file_and_line(edge), self.harness.subjects
            definitions = [each.definition(side) for each in subjects]
            paths = list(dict.fromkeys(each.file.path for each in definitions if each))
            holding = (n for n, each in enumerate(definitions) if each and each.file.path == paths[number])
            subject = next((n for n in holding if line in definitions[n].lines), None)  # type: ignore[union-attr]
            spans = subjects[subject].statements[side] if subject is not None else []
            around = (Statement(side, subject or 0, span) for span in spans if span[0] <= line <= span[1])
            self._places[side, edge] = subject, tuple(around)
        return self._places[side, edge]

    def subjects_in(self, result: CallResult) -> set[int]:
        """The subjects that a call ran on the head."""
        return {subject for edge in result.edges if (subject := self._place(Side.HEAD, edge)[0]) is not None}

    def last_subject(self, result: CallResult) -> int | None:
        return self._place(Side.HEAD, result.last)[0] if result.last else None

    def statements_in(self, trial: Trial) -> frozenset[Statement]:
        sides = ((Side.HEAD, trial.head), (Side.BASE, trial.base))
        return frozenset(each for side, result in sides for edge in result.edges for each in self._place(side, edge)[1])

    def stress_of(self, call: Term) -> Stress:
        """How far a call is from what its function is known to take."""
        parts = list(call.walk())
        if any(each.undeclared for each in parts):
            return Stress.UNDECLARED
        extreme = any(each.value not in self._known and _is_extreme(each) for each in parts)
        return Stress.EXTREME if extreme else Stress.EDGE_VALUE


def _is_extreme(term: Term) -> bool:
    if term.kind in (Kind.INT, Kind.FLOAT):
        size = abs(float(term.value[:300]))
        return math.isnan(size) or size >= (1e15 if term.type == "time.Duration" else 1e7) or 0 < size < 1e-7
    return term.kind is Kind.TEXT and (len(term.value) > 1000 or bool(re.search(r"\d{9}|\0", term.value)))
