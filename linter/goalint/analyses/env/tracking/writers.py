"""Turns the effects of writes and launches into `Write` and `Launch` values: who sets a key, and which child gets it.

    subprocess.run(["worker"], env={**os.environ, "APP_MODE": "child"})   # a write for this launch alone
    os.environ["APP_MODE"] = "child"; subprocess.run(["worker"])          # a write for each later launch that inherits
    subprocess.run("APP_MODE=child worker $APP_PORT", shell=True)         # a write and a read, which the shell finds

Launches are listed first, so that each write can then be matched with those whose child gets it.
An *effect* is a write or a launch as the tracker found it, with terms that may still wait on parameters (`effects.py`).
"""

from __future__ import annotations

import re

from goalint.analyses.env.effects import EffectKind, TracedEffect
from goalint.analyses.env.model import HOLE, Launch, Read, Usage, Write
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.evidence import Evidence, quoted, template_of
from goalint.analyses.env.tracking.later_launches import LaterLaunches
from goalint.base import limits
from goalint.base.places import Role, Step
from goalint.engine.facts.nodes import encloses
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.choices import Supply, blank, choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    SETTING,
    Ambient,
    How,
    Items,
    Opaque,
    Pair,
    Place,
    Some,
    Spread,
    Term,
    Text,
    alternatives,
    unwrapped,
)

# Matches `/bin/bash`, and a program that is not known.
_SHELLS = re.compile(r"(?:.*/)?(?:ba|da|k|z)?sh|\{\?\}")
# Matches `-c` and `-lc`.
_COMMAND_OPTION = re.compile(r"-\w*c")
# Matches `APP_PORT`, `APP_{?}` and `{?}_PORT`, but not a bare `{?}`.
_KEY = re.compile(r"(?:[A-Za-z_]|\{\?\}\w)[\w{?}]*")


class Writers:
    def __init__(self, solver: Solver, cursor: Cursor, evidence: Evidence, roles: tuple[Role, ...]) -> None:
        self._solver, self._cursor, self._evidence, self._roles = solver, cursor, evidence, roles
        self._supply: Supply = self._solver.stores.values if roles == (Role.PRODUCTION,) else blank
        """What a parameter or a field can be: all that the program puts there, or with tests, any value of its type."""
        self._writes: dict[tuple[str, object], Write] = {}
        self._reached: dict[tuple[str, object], dict[Launch, None]] = {}
        """The launches of each of those."""
        self._reads: list[Read] = []

    def reads(self, effects: list[TracedEffect]) -> Usage:
        """Only what the command lines of these launches read."""
        for traced in effects:
            if traced.effect.kind is EffectKind.LAUNCH and not self._is_dead(traced):
                with self._cursor.at(traced.frames[-1], quiet=True):
                    self._launches(traced)
        return Usage(tuple(self._reads))

    def usage(self, effects: list[TracedEffect]) -> Usage:
        launches: list[tuple[TracedEffect, tuple[Launch, ...]]] = []
        inheriting: list[tuple[TracedEffect, tuple[Launch, ...]]] = []
        for traced in effects:
            if traced.effect.kind is EffectKind.LAUNCH and not self._is_dead(traced):
                with self._cursor.at(traced.frames[-1], quiet=True):
                    started = self._launches(traced)
                    launches.append((traced, started))
                    if self._add_entries(traced, traced.effect.terms[1], started):
                        inheriting.append((traced, started))
        later_launches = LaterLaunches(self._solver, [traced for traced, _ in inheriting])
        for traced in effects:
            with self._cursor.at(traced.frames[-1], quiet=True):
                if traced.effect.kind is EffectKind.CHILD_ENVIRONMENT:
                    self._add_entries(traced, traced.effect.terms[0], ())
                elif traced.effect.kind is EffectKind.WRITE:
                    later = later_launches.after(traced) if self._roles == (Role.PRODUCTION,) else set()
                    successors = (own for other, own in (inheriting if later else ()) if other.identity in later)
                    started = tuple(each for own in successors for each in own)
                    self._add_write(traced, traced.effect.terms[0], traced.effect.terms[1], traced.place, started)
        every = tuple(dict.fromkeys(each for _, own in launches for each in own))
        writes = (write._replace(launches=tuple(self._reached[place])) for place, write in self._writes.items())
        return Usage(tuple(self._reads), tuple(writes), every)

    def _is_dead(self, traced: TracedEffect) -> bool:
        return any(_never_runs(self._solver, *frame) for frame in traced.frames)

    def _values(self, term: Term) -> list[Term]:
        """What a term can be. When the search runs out of steps, its parameters and fields are also left unknown."""
        solver = self._solver
        found = choices(solver, term, self._supply, limits.LAUNCH_SUPPLY_DEPTH)
        if solver.widened:
            # The key of a `K=v` entry seldom depends on what the search was for.
            solver.begin(limits.WORD_STEPS)
            found += choices(solver, term, blank)
        return [unwrapped(each) for each in dict.fromkeys(found)]

    def _launches(self, traced: TracedEffect) -> tuple[Launch, ...]:
        """The first few command lines that a launch may have. The n-th has the n-th value of each word.

        All of them are searched for what they read.
        """
        site, role = self._evidence.site(traced.frames[0].place), self._evidence.role(traced, self._roles)
        found = []
        self._solver.begin(limits.WORD_STEPS)
        for number, argv in enumerate(self._values(traced.effect.terms[0])):
            listed = argv.args if isinstance(argv, Items) else (argv,)
            texts = [each.head for each in listed[:2] if isinstance(each, Text)]
            is_env = bool(texts) and _is_env(texts[0])
            if number >= limits.LAUNCH_COMMANDS and not is_env and not any(map(_COMMAND_OPTION.fullmatch, texts)):
                continue
            listed = listed if is_env else listed[: limits.LAUNCH_WORDS]
            words = [[HOLE] if isinstance(each, Some | Spread) else self._words(each) for each in listed] or [[HOLE]]
            for variant in range(max(map(len, words))):
                line = tuple(word[min(variant, len(word) - 1)] for word in words)
                if max(number, variant) < limits.LAUNCH_COMMANDS:
                    found.append(Launch(site, line[: limits.LAUNCH_WORDS]))
                self._follow_command_line(traced, line, role)
        return tuple(dict.fromkeys(found))

    def _words(self, term: Term) -> list[str]:
        self._solver.begin(limits.WORD_STEPS)
        options = self._values(term)
        if any(_is_self(option) for option in options):
            return [self._evidence.site(self._cursor.frame.place).path]
        # Known text comes first, so a path that is either a setting or a default is named by the default.
        return sorted(filter(None, map(template_of, options)), key=lambda word: word == HOLE) or [HOLE]

    def _follow_command_line(self, traced: TracedEffect, argv: tuple[str, ...], role: Role) -> None:
        """What a command line that is handed to a shell, or to `env`, reads and sets."""
        from goalint.analyses.env.shell import command_usage

        if len(argv) > 2 and _SHELLS.fullmatch(argv[0]) and _COMMAND_OPTION.fullmatch(argv[1]):
            text = argv[2]  # As in `sh -c TEXT` and `bash -lc TEXT`.
        elif _is_env(argv[0]):
            text = " ".join(argv)
        else:
            return
        if text.replace(HOLE, "").strip():
            usage = command_usage(text, self._evidence.site(traced.place), role)
            function = traced.place.definition.qualified_name
            self._reads += (read._replace(function=function) for read in usage.reads if read.exact)
            for write in usage.writes:
                self._merge(write._replace(function=function))

    def _add_entries(self, traced: TracedEffect, env: Term, launches: tuple[Launch, ...]) -> bool:
        """Records the entries of a child's environment, and tells whether it also inherits this process's."""
        self._solver.begin(limits.SUPPLY_STEPS)
        options = self._values(env)
        inherits = any(option == NIL or isinstance(option, Opaque) for option in options)
        for entry in list(entries(self._solver, env, self._supply, limits.LAUNCH_SUPPLY_DEPTH * 2)):
            self._solver.begin(limits.WORD_STEPS)
            if isinstance(entry, Pair):
                inherits = inherits or isinstance(entry.args[0], Ambient)
                self._add_write(traced, entry.args[0], entry.args[1], entry.head, launches)
                continue
            for text in self._values(entry.args[0] if isinstance(entry, Some) else entry):
                inherits = inherits or text == containers.ENTRY
                if isinstance(text, Text) and "=" in text.head:
                    key, _, value = text.head.partition("=")
                    self._add_write(traced, Text(key, text.origins), Text(value, text.origins), None, launches)
        return inherits

    def _add_write(
        self, traced: TracedEffect, key: Term, value: Term, place: Place | None, launches: tuple[Launch, ...]
    ) -> None:
        evidence = self._evidence
        for option in self._values(key):
            template = template_of(option)
            if not isinstance(option, Text) or not _KEY.fullmatch(template):
                continue
            own = place or self._place_of(option) or traced.place
            dead = self._is_dead(traced) or self._is_in_dead_code(own)
            line = template, evidence.site(own)[:2]
            if line in self._writes and not self._writes[line].dead:  # Only its launches are news.
                self._reached[line].update(dict.fromkeys(() if dead else launches))
                continue
            trail = (*evidence.sources(option), Step(evidence.site(own), f"sets {quoted(template)}"))
            self._merge(
                Write(
                    template,
                    evidence.site(own),
                    traced.effect.via,
                    evidence.role(traced._replace(place=own), self._roles),
                    tuple(dict.fromkeys(trail)),
                    () if dead else launches,
                    self._forwards(value),
                    "it stands behind a constant false, or after a return" if dead else "",
                    function=own.definition.qualified_name,
                )
            )

    def _place_of(self, entry: Text) -> Place | None:
        """Where a `K=v` string went into a list, or else where its key is written."""
        origins = [each for each in entry.origins if each.how is How.PLACED]
        origins += [each for each in reversed(entry.origins) if each.how is How.LITERAL and each.note.strip("=")]
        for origin in origins[:1]:
            return Place(origin.file.definition_at(origin.file.line(origin.at)), origin.at)
        return None

    def _is_in_dead_code(self, place: Place) -> bool:
        where = place.definition
        around = [event for event in where.flow.events if encloses(event.node.at, place.at)]
        return any(_never_runs(self._solver, where, event) for event in around[:1])

    def _forwards(self, value: Term) -> tuple[str, ...]:
        """The keys whose values are all that a write passes on, apart from a constant default."""
        keys: list[str] = []
        for option in self._values(value):
            text = strings.text_of(option)
            if HOLE_MARK in text:
                return ()
            if SETTING in text and isinstance(option, Text):
                keys += (each.note for each in option.origins if each.how is How.SETTING)
        return tuple(dict.fromkeys(filter(None, keys)))

    def _merge(self, write: Write) -> None:
        place = write.key, write.site[:2]
        known = self._writes.setdefault(place, write)
        self._reached.setdefault(place, {}).update(dict.fromkeys(write.launches))
        if known.dead and known is not write:
            self._writes[place] = known._replace(dead=write.dead)


def _never_runs(solver: Solver, where: Definition, event: Event) -> bool:
    """Whether an event follows a jump, or stands behind a condition that constants make false."""
    if event.dead:
        return True
    for test, holds in event.guards:
        values = alternatives(solver.value(where, test))
        if values and all(strings.truth_of(value) is (not holds) for value in values):
            return True
    return False


def _is_env(program: str) -> bool:
    return program.rpartition("/")[2] in ("env", "printenv")


def _is_self(term: Term) -> bool:
    """Whether a program's name is this program's own."""
    return (
        isinstance(term, Opaque)
        and term.head is not None
        and term.head.text in ("os.Executable()", "os.Args", "sys.argv")
    )
