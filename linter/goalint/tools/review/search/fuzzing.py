"""Coverage-guided differential fuzzing: varies calls, and gives each to the base and the head.

A *feature* is an edge that a call took on one side; in a changed statement, with whether the two results differed. The
corpus keeps a few calls for each feature. The search first tries the boundaries of a few seeds. Then each round picks
features, evenly among the functions and most often in changed statements, and varies one of their calls. The random
numbers are seeded, so a search gives the same result each time unless it runs out of seconds.
"""

from __future__ import annotations

import itertools
import math
import re
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.base.places import Side
from goalint.engine.facts.outline import Language
from goalint.tools.review.inputs.statements import Span, file_and_line, spans_of
from goalint.tools.review.probes.cases import CallEnd, CallResult, Stress
from goalint.tools.review.search.directed import at_boundaries, followed_by, planted, with_other_types
from goalint.tools.review.search.model import Harness, Seed
from goalint.tools.review.search.terms import Kind, Term
from goalint.tools.review.search.variants import Varier

_CALL_SECONDS = 0.1
"""The processor time for one call."""
_MOST_SEEDS, _BATCH = 400, 300
_CALLS, _SECONDS, _MOST_SCALE = 1800, 1.5, 1.5
"""The budget for one function. That for several grows as the square root of their number, up to a limit."""
_QUICK_SECONDS = 0.0012
"""While calls take less than this on average, the clock ends no search, so that its result can be repeated."""
_PATIENCE = 1000
"""A search ends sooner once this many calls have found no new feature."""
_CALLS_A_FEATURE, _MOST_LIFTED = 6, 4
_UNRUN = CallResult(CallEnd.UNRUN)


class Trial(NamedTuple):
    """One call on both sides."""

    call: Term
    seed: Seed
    head: CallResult
    base: CallResult

    @property
    def is_seed(self) -> bool:
        return self.call is self.seed.term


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
        self._weights: dict[object, tuple[int | None, float]] = {}
        """Each feature's subject, and its weight among that subject's."""
        self._sizes: dict[object, int] = {}
        """That of the first call of each feature, which is its smallest."""
        offered = harness.seeds()
        seeds = list({each.term: each for each in reversed(offered)}.values())[::-1]
        spread = seeds[:: 1 + len(seeds) // _MOST_SEEDS]
        self.trials = [each for each in self.try_calls([(seed.term, seed) for seed in spread]) if self._replays(each)]
        """Those of the seeds come first."""
        self.seeds = list(self.trials)
        self._tried, self._seconds_a_call = {each.term for each in spread}, _SECONDS / _BATCH
        literals = [value for subject in harness.subjects for value in subject.literals]
        names = {each.function.definition.name for each in harness.subjects}
        texts = [text for subject in harness.subjects for text in subject.texts]
        self._is_go = harness.subjects[0].function.language is Language.GO
        self.varier = Varier([each.call for each in self.seeds], literals, names, self._is_go, texts)
        self._known = {each.value for trial in self.seeds if trial.seed.test is not None for each in trial.call.walk()}

    def try_calls(
        self,
        calls: Sequence[tuple[Term, Seed]],
        cpu: float = _CALL_SECONDS,
        seconds: float = 2 * _SECONDS,
        anew: bool = False,
    ) -> list[Trial]:
        """`seconds` limits each side's batch. With `anew`, the head's code is loaded a second time for them."""
        heads = self.harness.run(Side.HEAD, [call for call, _ in calls], cpu, seconds, anew) if calls else []
        ran = [n for n, head in enumerate(heads) if head.end is not CallEnd.UNRUN]
        bases = self.harness.run(Side.BASE, [calls[n][0] for n in ran], cpu, seconds, False) if ran else []
        on_base = dict(zip(ran, bases, strict=True))
        return [Trial(*calls[n], head, on_base.get(n, _UNRUN)) for n, head in enumerate(heads)]

    def _replays(self, trial: Trial) -> bool:
        """Whether a seed does away from its test what it did there. One from a signature must fit one of the sides."""
        head, seed = trial.head, trial.seed
        fits = seed.test is None and (not head.accidental or trial.base.end is CallEnd.RETURNED)
        refused = head.end is CallEnd.RAISED and (not seed.returned or fits)
        return bool(head.edges) and (refused or (head.end is CallEnd.RETURNED and seed.returned))

    def search(self, mutants_ended: threading.Event) -> None:
        """While the mutants run, they take most of the processor, and nobody waits. So the search gets longer."""
        for trial in self.seeds:
            self._learn(trial)
        subjects = range(len(self.harness.subjects))
        scale, began = min(math.sqrt(len(subjects)), _MOST_SCALE), time.monotonic()
        turns = itertools.zip_longest(*map(self._boundaries, subjects))
        self._try_new([each for turn in turns for each in turn if each], math.sqrt(len(subjects)) * _SECONDS)
        progress = len(self.trials)
        while self._corpus and len(self.trials) < min(len(self.seeds) + scale * _CALLS, progress + scale * _PATIENCE):
            seconds = scale * _SECONDS * (1 if mutants_ended.is_set() else 2)
            if time.monotonic() - began > max(seconds, _QUICK_SECONDS * len(self.trials)):
                break
            features, size = len(self._corpus), min(_BATCH, math.ceil(_SECONDS / 2 / self._seconds_a_call))
            if self._try_new(self._variants(size), _SECONDS) <= size // 10:
                break
            progress = len(self.trials) if len(self._corpus) > features else progress

    def _try_new(self, calls: Sequence[tuple[Term, Seed]], seconds: float) -> int:
        """Tries those of the calls that are new, and tells how many they were."""
        began, batch = time.monotonic(), {call: seed for call, seed in calls if call not in self._tried}
        self._tried.update(batch)
        trials = self.try_calls(list(batch.items()), seconds=seconds)
        self.trials += trials
        for trial in trials:
            self._learn(trial)
        if any(CallEnd.SPUN in (each.head.end, each.base.end) for each in trials):
            self.varier.atoms.large_numbers = False
        self._seconds_a_call = (time.monotonic() - began) / max(len(batch), 50)
        return len(batch)

    def _boundaries(self, number: int) -> Iterator[tuple[Term, Seed]]:
        """Those of the subject's best seeds: from outside, through many of its changed statements, and small."""

        def rank(trial: Trial) -> tuple[bool, int, bool, int]:
            reached = sum(each.subject == number for each in self.statements_in(trial))
            return trial.seed.guarded, -reached, trial.seed.test is None, trial.call.size

        subject = self.harness.subjects[number]
        seeds = sorted((each for each in self.seeds if number in self.subjects_in(each.head)), key=rank)
        own = [each for each in seeds if each.call.callee == subject.function.definition.name][:1]
        chosen = [*own, *seeds[:2]]
        calls = [[(call, each.seed) for call in at_boundaries(each.call, subject.literals)] for each in chosen]
        calls += [[(call, each.seed) for call in with_other_types(each.call)] for each in chosen[:2] if not self._is_go]
        return itertools.islice(
            (each for turn in itertools.zip_longest(*calls) for each in turn if each), _BATCH * 2 // 3
        )

    def _variants(self, count: int) -> list[tuple[Term, Seed]]:
        random, found = self.varier.random, []
        totals: dict[int | None, float] = {}
        for subject, weight in self._weights.values():
            totals[subject] = totals.get(subject, 0) + weight
        weights = [weight / totals[subject] for subject, weight in self._weights.values()]
        for feature in random.choices(list(self._weights), weights, k=count):
            # A small call is quicker to run, and more of its variants matter.
            call, seed, *_ = min(random.choices(self._corpus[feature], k=2), key=lambda each: each.call.size)
            for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
                call = self.varier.variant(call)
            # What a method does to its object shows only in a later call.
            later = random.choice(self.seeds)
            sequence = followed_by(call, later.call) if random.random() < 0.15 else None
            found.append((sequence, later.seed) if sequence else (call, seed))
        return found

    def lift(self, inner: Sequence[Trial]) -> None:
        """Tries the arguments of these calls of private functions in the calls that reach them from outside."""
        calls: list[tuple[Term, Seed]] = []
        for call, seed, *_ in sorted(inner, key=lambda each: (not each.head.accidental, each.call.size))[:_MOST_LIFTED]:
            outer = [each for each in self.seeds if not each.seed.guarded]
            outer.sort(key=lambda each: (each.seed.test != seed.test, each.call.size))
            pairs = [(new, old) for new, old in zip(call.parts, seed.term.parts, strict=False) if new.name != "self"]
            calls += [(made, each.seed) for each in outer[:5] for pair in pairs for made in planted(each.call, *pair)]
        self._try_new(calls[:_BATCH], _SECONDS / 2)

    def _learn(self, trial: Trial) -> None:
        """Keeps a call that has a new feature. A seed, or a smaller call, also joins those of a known one."""
        if trial.head.end not in (CallEnd.RETURNED, CallEnd.RAISED) or trial.head.accidental:
            return
        is_seed, size = trial.is_seed, trial.call.size
        weight = 1 / (2 if trial.seed.guarded else 1) / (3 if trial.seed.only_looks else 1)
        differs = trial.base.end is not CallEnd.UNRUN and trial.head.result != trial.base.result
        for side, result in ((Side.HEAD, trial.head), (Side.BASE, trial.base)):
            for edge in sorted(result.edges):
                subject, changed = self._place(side, edge)
                feature = side, edge, trial.seed.guarded, (trial.call.value, differs) if changed else None
                known = self._corpus.setdefault(feature, [])
                if not known:
                    self._sizes[feature] = size
                    self._weights[feature] = subject, weight * (6 if changed else 1)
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
            paths = list(spans_of(filter(None, definitions)))
            holding = (n for n, each in enumerate(definitions) if each and each.file.path == paths[number])
            subject = next((n for n in holding if line in definitions[n].lines), None)  # type: ignore[union-attr]
            spans = subjects[subject].statements[side] if subject is not None else []
            around = (Statement(side, subject or 0, span) for span in spans if span[0] <= line <= span[1])
            self._places[side, edge] = subject, tuple(around)
        return self._places[side, edge]

    def subjects_in(self, result: CallResult) -> set[int]:
        """The subjects that a call ran on the head."""
        return {subject for edge in result.edges if (subject := self._place(Side.HEAD, edge)[0]) is not None}

    def last_subject(self, trial: Trial) -> int | None:
        """The subject that a call was last in. One that brought its process down has only the base's word for it."""
        side, place = (Side.HEAD, trial.head.last) if trial.head.last else (Side.BASE, trial.base.last)
        return self._place(side, place)[0] if place else None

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
