"""Finds the reads, writes and launches in one language's code.

The `Catalogue` says what each library function does. From that a `Tracker`, the taint analysis, finds *effects*: uses
of the environment whose key is still a term. `Readers` and `Writers` then list the strings that each key can be.
A *config call*, such as viper's `SetEnvPrefix`, reads nothing itself, but its library derives reads from it.
"""

from __future__ import annotations

from collections.abc import Hashable

from goalint.analyses.env.catalogue import Catalogue
from goalint.analyses.env.effects import EffectKind, TracedEffect
from goalint.analyses.env.libraries.rows import Searches
from goalint.analyses.env.model import Read, Style, Usage
from goalint.analyses.env.tracking.evidence import Evidence
from goalint.analyses.env.tracking.readers import Readers
from goalint.analyses.env.tracking.tracker import Tracker
from goalint.base.places import Gap, Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Place
from goalint.repo.policy.model import LoaderRow


class CodeAnalysis:
    """Ask for production's usage first. Asking again with more roles gives only what those add."""

    def __init__(
        self,
        program: Program,
        language: Language,
        loaders: tuple[LoaderRow, ...],
        roles: tuple[Role, ...],
        *,
        thorough: bool = False,
    ) -> None:
        self._catalogue = catalogue = Catalogue(program, language, loaders, roles)
        self._solver = solver = Solver(program, language, catalogue.models())
        # In one tracker, each wrapper of a launch would bring in every wrapper of a read, and the other way round.
        self._read_tracker = Tracker(solver, catalogue.for_reads)
        self._write_tracker = Tracker(solver, catalogue.for_writes)
        catalogue.seed_reads(self._read_tracker.worklist)
        self._evidence = Evidence(solver)
        self._readers = Readers(solver, self._read_tracker.taint, self._evidence, thorough=thorough)
        self._config_calls: dict[Hashable, TracedEffect] = {}
        self._reported: set[Hashable] = set()
        self._scans: dict[Place, list[Read]] = {}

    def keys(self, roles: tuple[Role, ...] = (Role.PRODUCTION,)) -> Usage:
        """The reads alone."""
        tracker = self._read_tracker
        reads: list[Read] = []
        for traced in self._unreported(self._with_derived_reads(tracker.run(roles), roles)):
            with tracker.cursor.at(traced.frames[-1]):
                own = list(self._readers.reads(traced, self._evidence.role(traced, roles)))
                reads += own
                if traced.effect.style is Style.SCAN:
                    self._scans.setdefault(traced.frames[0].place, []).extend(own)
        return Usage(tuple(reads))

    def readers(self, roles: tuple[Role, ...] = (Role.PRODUCTION,)) -> Usage:
        """The reads, the escapes, and the gaps of both."""
        from goalint.analyses.env.escapes.environment import Escapes

        tracker, reads = self._read_tracker, self.keys(roles).reads
        escapes = Escapes(self._solver, tracker, self._catalogue.for_reads, self._catalogue.for_writes, roles)
        reads += tuple(escapes.found_in(tracker.take_visited(), self._scans))
        return Usage(reads, gaps=self._gaps(tracker, "a value"))

    def writers(self, roles: tuple[Role, ...] = (Role.PRODUCTION,), *, only_reads: bool = False) -> Usage:
        """The writes and launches, and what the command lines of those launches read."""
        from goalint.analyses.env.tracking.writers import Writers

        tracker = self._write_tracker
        self._catalogue.seed_writes(tracker.worklist, in_tests=len(roles) > 1, only_launches=only_reads)
        effects = self._unreported(tracker.run(roles))
        writers = Writers(self._solver, tracker.cursor, self._evidence, roles)
        found = writers.reads(effects) if only_reads else writers.usage(effects)
        return found._replace(gaps=self._gaps(tracker, "a value that may reach a launch"))

    def _with_derived_reads(self, effects: list[TracedEffect], roles: tuple[Role, ...]) -> list[TracedEffect]:
        """`effects` without its config calls, and with the reads that follow from all config calls so far."""
        self._config_calls.update((each.identity, each) for each in effects if each.effect.kind is EffectKind.CONFIGURE)
        searches = [row for row in self._catalogue.for_reads.rows.values() if isinstance(row, Searches)]
        if not self._config_calls and not searches:
            return effects
        from goalint.analyses.env.tracking.derived import configured_reads, searched_reads

        return [
            *(each for each in effects if each.effect.kind is not EffectKind.CONFIGURE),
            *configured_reads(self._solver, self._read_tracker.cursor, self._config_calls.values()),
            *searched_reads(self._solver, self._read_tracker.cursor, searches, roles),
        ]

    def _unreported(self, effects: list[TracedEffect]) -> list[TracedEffect]:
        new = [each for each in effects if each.identity not in self._reported]
        self._reported.update(each.identity for each in new)
        return new

    def _gaps(self, tracker: Tracker, what: str) -> tuple[Gap, ...]:
        overruns = [(self._evidence.site(place), reason) for place, reason in tracker.cursor.overruns.items()]
        return tuple(Gap(site.path, site.line, f"{what} was not followed to its end: {why}") for site, why in overruns)
