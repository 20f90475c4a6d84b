"""Runs the mutants, the searches and the probes of a review.

They are planned first, on the main thread, which alone may read the repository. The mutants then run beside the rest.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from goalint.analyses.runners.command import CommandSuite
from goalint.analyses.runners.go.project import GoProject
from goalint.analyses.runners.model import CannotFork, RunnerFailed, Timeouts
from goalint.analyses.runners.mutant import Mutant
from goalint.analyses.runners.project import Project
from goalint.base.places import Gap
from goalint.tools.review.context import ReviewContext
from goalint.tools.review.go.probes import GoProber
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.memory.lessons import Briefing
from goalint.tools.review.mutation.mutants import mutants_of
from goalint.tools.review.mutation.phase import Mutation, mutate
from goalint.tools.review.probes.callers import is_private_with_callers
from goalint.tools.review.probes.cases import FAULT, INPUT, why_not_to_call
from goalint.tools.review.probes.phase import Planned, plan_probes, run_probes
from goalint.tools.review.python.probes import PythonProber
from goalint.tools.review.results import Evidence, MutantResult, ProbeResult, SearchResult, Unprobed
from goalint.tools.review.search.phase import ProjectSearch
from goalint.tools.review.shards import Shard

T = TypeVar("T")


class Attack:
    def __init__(self, context: ReviewContext, evidence: Evidence, briefing: Briefing, shard: Shard) -> None:
        self._context, self._evidence, self._briefing, self._shard = context, evidence, briefing, shard
        self._settings = evidence.settings
        self._gaps: list[Gap] = []
        self._mutants: list[MutantResult] = []
        self._flaky: set[str] = set()
        self._outcomes: list[ProbeResult | SearchResult | Unprobed] = []

    def run(
        self, projects: Sequence[Project], changed: Sequence[ChangedFunction], users: Sequence[ChangedFunction]
    ) -> Evidence:
        """`users` changed only in a constant that they use, and are only searched."""
        context, settings, briefing = self._context, self._settings, self._briefing
        mutants, self._gaps = mutants_of(changed, settings.max_mutations_per_function, briefing.operators)
        probers = {
            each: GoProber(context, each) if isinstance(each, GoProject) else PythonProber(context, each)
            for each in projects
        }
        functions = [(probers[project], each) for project in projects for each in _within(project, changed)]
        planned, unprobed = plan_probes(context.change, functions, settings.max_adversarial_tests, briefing.files)
        searched, wants_tests = self._searched(changed, users), self._evidence.same_behaviour is not None
        searches = {each: ProjectSearch(probers[each], _within(each, searched), wants_tests) for each in projects}
        own = [
            [each for each in planned if each.probe.kind == kind and self._shard.has(each.number)]
            for kind in (INPUT, FAULT)
        ]
        probing = [partial(self._probe, each) for each in own if each]
        context.together([partial(self._mutate_all, searches, mutants), partial(self._search_all, searches), *probing])
        return self._evidence._replace(
            mutants=tuple(sorted(self._mutants)),
            flaky=tuple(sorted(self._flaky)),
            probes=tuple(sorted(each for each in self._outcomes if isinstance(each, ProbeResult))),
            searches=tuple(sorted(each for each in self._outcomes if isinstance(each, SearchResult))),
            unprobed=tuple(sorted({*unprobed, *(each for each in self._outcomes if isinstance(each, Unprobed))})),
            gaps=tuple(self._gaps),
        )

    def _searched(self, changed: Sequence[ChangedFunction], users: Sequence[ChangedFunction]) -> list[ChangedFunction]:
        """The last shard makes the searches, since the first runs the tests both ways."""

        def rank(function: ChangedFunction) -> tuple[bool, bool]:
            private = is_private_with_callers(self._context.change.head_program, function.definition)
            return function.path not in self._briefing.files, private

        safe = [each for each in [*sorted(changed, key=rank), *users] if not why_not_to_call(each)]
        return safe[: self._settings.max_adversarial_tests] if self._shard.number == self._shard.total else []

    def _mutate_all(self, searches: dict[Project, ProjectSearch], mutants: Sequence[Mutant]) -> None:
        try:
            for project, search in searches.items():
                paths = set(project.paths)
                own = [mutant for mutant in mutants if mutant.path in paths and self._shard.has(mutant.number)]
                done = self._with_retry("mutation", min(paths), partial(self._mutate, project, own, search))
                search.after_mutants()
                if done and not done.tests:
                    self._gaps.append(Gap(min(paths), 1, "its project has no tests, so it has no mutation score"))
                elif done:
                    self._mutants += done.results
                    self._flaky |= done.flaky
        except BaseException:
            self._context.stopped.set()
            raise

    def _mutate(self, project: Project, mutants: Sequence[Mutant], search: ProjectSearch) -> Mutation:
        if project.command is None:
            return Mutation([], set(), 0)
        context, timeouts = self._context, Timeouts(self._settings.mutation_timeout)
        if native := project.native_suite(context.sandbox, timeouts):
            with contextlib.suppress(CannotFork):
                return mutate(context, native, mutants, search.after_baseline)
        return mutate(context, CommandSuite(project, context.sandbox, timeouts), mutants, search.after_baseline)

    def _search_all(self, searches: dict[Project, ProjectSearch]) -> None:
        for project, search in searches.items():
            for each in self._with_retry("search", min(project.paths), search.results) or ():
                self._gaps.append(each) if isinstance(each, Gap) else self._outcomes.append(each)

    def _probe(self, planned: Sequence[Planned]) -> None:
        first = planned[0].probe
        self._context.progress.say(f"running {len(planned)} {first.kind} probe(s)")
        done = self._with_retry(f"{first.kind} probes", first.function.path, partial(run_probes, planned))
        self._outcomes.extend(done or ())

    def _with_retry(self, phase: str, path: str, work: Callable[[], T]) -> T | None:
        """A phase that breaks is tried once more, and is then a gap."""
        for _ in range(2):
            try:
                return work()
            except (RunnerFailed, OSError, ValueError, LookupError) as error:
                cause = error
        self._gaps.append(Gap(path, 1, f"the {phase} phase broke twice: {cause}"))
        return None


def _within(project: Project, functions: Sequence[ChangedFunction]) -> list[ChangedFunction]:
    return [each for each in functions if each.definition in project.functions]
