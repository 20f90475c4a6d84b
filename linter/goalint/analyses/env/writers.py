"""Turns the traces of writes and launches into writers: who sets a key, and which child gets it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.analyses.env.code import quoted, template_of
from goalint.analyses.env.guards import ruled_out
from goalint.analyses.env.model import HOLE, Launch, Read, Usage, Write
from goalint.analyses.env.reach import Reach
from goalint.analyses.env.rows import Act
from goalint.analyses.env.tracker import Trace
from goalint.base import limits
from goalint.base.places import Gap, Role, Step
from goalint.engine.facts.nodes import encloses
from goalint.engine.solve import containers, strings
from goalint.engine.solve.choices import Supply, blank, choices, entries
from goalint.engine.solve.terms import (
    GAP,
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
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.analyses.env.code import CodeAnalysis

_DEPTH = 3
_COMMANDS = 4
_WORDS = 6
_SHELLS = re.compile(r"(?:.*/)?(?:ba|da|k|z)?sh|\{\?\}")
_KEY = re.compile(r"(?:[A-Za-z_]|\{\?\}\w)[\w{?}]*")


class Writers:
    def __init__(self, analysis: CodeAnalysis, roles: tuple[Role, ...]) -> None:
        self._analysis = analysis
        self._solver = analysis.solver
        self._roles = roles
        self._supply: Supply = self._solver.stores.values if roles == (Role.PRODUCTION,) else blank
        self._writes: dict[tuple[str, object], Write] = {}
        self._reads: list[Read] = []
        self._gaps: list[Gap] = []

    def usage(self, traces: list[Trace]) -> Usage:
        budget = self._analysis.launcher.budget
        launches: list[tuple[Trace, tuple[Launch, ...]]] = []
        inheriting: list[tuple[Trace, tuple[Launch, ...]]] = []
        for trace in traces:
            if trace.deed.act is Act.LAUNCH and not self._dead(trace):
                with budget(trace.frames[-1], quiet=True):
                    started = self._launches(trace)
                    launches.append((trace, started))
                    if self._prepared(trace, trace.deed.terms[1], started):
                        inheriting.append((trace, started))
        reach = Reach(self._solver, [trace for trace, _ in inheriting])
        for trace in traces:
            with budget(trace.frames[-1], quiet=True):
                if trace.deed.act is Act.PREPARE:
                    self._prepared(trace, trace.deed.terms[0], ())
                elif trace.deed.act is Act.WRITE:
                    later = reach.after(trace) if self._roles == (Role.PRODUCTION,) else set()
                    heirs = (own for other, own in (inheriting if later else ()) if other.identity in later)
                    started = tuple(each for own in heirs for each in own)
                    self._set(trace, trace.deed.terms[0], trace.deed.terms[1], trace.place, started)
        every = tuple(dict.fromkeys(each for _, own in launches for each in own))
        return Usage(tuple(self._reads), tuple(self._writes.values()), every, tuple(self._gaps))

    def _dead(self, trace: Trace) -> bool:
        return any(ruled_out(self._solver, *frame) for frame in trace.frames)

    def _options(self, term: Term) -> list[Term]:
        solver = self._solver
        found = choices(solver, term, self._supply, _DEPTH)
        if solver.widened:
            # The key of a `K=v` entry seldom depends on what the search was for.
            solver.begin(limits.WORD_STEPS)
            found += choices(solver, term, blank)
        return [unwrapped(each) for each in dict.fromkeys(found)]

    def _launches(self, trace: Trace) -> tuple[Launch, ...]:
        site, role = self._analysis.site(trace.frames[0].place), self._analysis.role(trace, self._roles)
        found = []
        self._solver.begin(limits.WORD_STEPS)
        for argv in self._options(trace.deed.terms[0])[:_COMMANDS]:
            listed = argv.args[:_WORDS] if isinstance(argv, Items) else (argv,)
            words = [[HOLE] if isinstance(each, Some | Spread) else self._words(each) for each in listed] or [[HOLE]]
            for variant in range(min(max(map(len, words)), _COMMANDS)):
                launch = Launch(site, tuple(word[min(variant, len(word) - 1)] for word in words))
                found.append(launch)
                self._command(trace, launch, role)
        return tuple(dict.fromkeys(found))

    def _words(self, term: Term) -> list[str]:
        self._solver.begin(limits.WORD_STEPS)
        options = self._options(term)
        if any(_is_self(option) for option in options):
            return [self._analysis.site(self._analysis.launcher.frame.place).path]
        # The known forms come first: a path that is set or else guessed is best named by the guess.
        return sorted(filter(None, map(template_of, options)), key=lambda word: word == HOLE) or [HOLE]

    def _command(self, trace: Trace, launch: Launch, role: Role) -> None:
        """What a command line that is handed to a shell, or to `env`, reads and sets."""
        from goalint.analyses.env.shell import command_usage

        argv = launch.argv
        if len(argv) > 2 and _SHELLS.fullmatch(argv[0]) and re.fullmatch(r"-\w*c", argv[1]):
            text = argv[2]
        elif argv[0].rpartition("/")[2] in ("env", "printenv"):
            text = " ".join(argv)
        else:
            return
        if text.replace(HOLE, "").strip():
            usage = command_usage(text, self._analysis.site(trace.place), role)
            function = trace.place.definition.qualified_name
            self._reads += (read._replace(function=function) for read in usage.reads if read.exact)
            for write in usage.writes:
                self._add(write._replace(function=function))

    def _prepared(self, trace: Trace, env: Term, launches: tuple[Launch, ...]) -> bool:
        """Records the entries of a child's environment, and tells whether it also inherits this process's."""
        self._solver.begin(limits.SUPPLY_STEPS)
        options = self._options(env)
        inherits = any(option == NIL or isinstance(option, Opaque) for option in options)
        for entry in list(entries(self._solver, env, self._supply, _DEPTH * 2)):
            self._solver.begin(limits.WORD_STEPS)
            if isinstance(entry, Pair):
                inherits = inherits or isinstance(entry.args[0], Ambient)
                self._set(trace, entry.args[0], entry.args[1], entry.head, launches)
                continue
            for text in self._options(entry.args[0] if isinstance(entry, Some) else entry):
                inherits = inherits or text == containers.ENTRY
                if isinstance(text, Text) and "=" in text.head:
                    key, _, value = text.head.partition("=")
                    self._set(trace, Text(key, text.origins), Text(value, text.origins), None, launches)
        return inherits

    def _set(self, trace: Trace, key: Term, value: Term, place: Place | None, launches: tuple[Launch, ...]) -> None:
        analysis = self._analysis
        for option in self._options(key):
            template = template_of(option)
            if not isinstance(option, Text) or not _KEY.fullmatch(template):
                continue
            own = place or self._place_of(option) or trace.place
            dead = self._dead(trace) or self._behind_false(own)
            trail = (*analysis.sources(option), Step(analysis.site(own), f"sets {quoted(template)}"))
            self._add(
                Write(
                    template,
                    analysis.site(own),
                    trace.deed.via,
                    analysis.role(trace._replace(place=own), self._roles),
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

    def _behind_false(self, place: Place) -> bool:
        where = place.definition
        around = [event for event in where.flow.events if encloses(event.node.at, place.at)]
        return any(ruled_out(self._solver, where, event) for event in around[:1])

    def _forwards(self, value: Term) -> tuple[str, ...]:
        """The keys whose values are all that a write passes on, apart from a constant default."""
        keys: list[str] = []
        for option in self._options(value):
            text = strings.text_of(option)
            if GAP in text:
                return ()
            if SETTING in text and isinstance(option, Text):
                keys += (each.note for each in option.origins if each.how is How.SETTING)
        return tuple(dict.fromkeys(filter(None, keys)))

    def _add(self, write: Write) -> None:
        known = self._writes.setdefault((write.key, write.site[:2]), write)
        if known is not write:
            launches = tuple(dict.fromkeys(known.launches + write.launches))
            self._writes[write.key, write.site[:2]] = known._replace(launches=launches, dead=known.dead and write.dead)


def _is_self(term: Term) -> bool:
    """Whether a program's name is this program's own."""
    return (
        isinstance(term, Opaque)
        and term.head is not None
        and term.head.text in ("os.Executable()", "os.Args", "sys.argv")
    )
