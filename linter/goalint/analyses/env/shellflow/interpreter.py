"""Follows a whole script: into its functions, the files that it sources and the strings that it runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from goalint.analyses.env.model import HOLE, Launch, Usage
from goalint.analyses.env.shellflow.control import Walker
from goalint.analyses.env.shellflow.ledger import never_called
from goalint.analyses.env.shellflow.machine import PLACEHOLDER, Definition, Exhausted, Finder, Frame, Origin
from goalint.analyses.env.shellflow.state import ARGUMENTS, OUTPUT, State, Variable, merged
from goalint.analyses.env.shellflow.values import ANY_NUMBER, Choice, Piece, Value, opaque
from goalint.base import limits
from goalint.base.places import Gap, Site
from goalint.engine.facts import shell as sh
from goalint.languages.shell.frontend import parse_cached

_SMALL_FUNCTION = 12
"""The steps up to which a function is followed at every call, even in a long script."""
_SHORT_FUNCTION = 15
"""In lines."""
_NESTED_TEXTS = 8


class Outcome(NamedTuple):
    """What following one script found."""

    main: Usage
    idle: list[tuple[str, Usage]]
    """What is only in each of its functions that it never calls."""
    lent: list[str]
    """Its lower-case variables, if it sources a file that was not found. That file may be using them."""
    called: list[tuple[str, str]]
    """The path and name of each function of another file that it calls."""


class _Summary(NamedTuple):
    """What one call did, to stand in for later ones."""

    steps: int
    names_variables: bool
    changes: dict[str, Variable]
    uses: dict[str, tuple[Site, Variable]]
    launches: dict[Launch, None]
    ends: str
    """Why it never returns."""


class Interpreter(Walker):
    """With `shallow`, the long functions of other files are not entered. Many tests source one large program."""

    def __init__(self, path: str, find: Finder, shallow: bool = False) -> None:
        super().__init__(path, find)
        self._shallow = shallow
        self._calls = 0
        self._active: list[object] = []
        self._called: dict[tuple[str, sh.Extent], str] = {}
        self._summaries: dict[tuple[object, ...], _Summary] = {}

    def follow_file(self, text: str) -> Outcome:
        script = self._open(self.path, text)
        self._active.append(self.path)
        self.is_file = True
        starts = [("", self.ledger.counts())]
        uncalled = set()
        with self._bounded(script, Site(self.path)):
            self.run(script.body)
            self._finish()
            end, is_dispatcher = self.state, self.calls_anything
            for node in self._idle_functions(script):
                starts.append((node.name, self.ledger.counts()))
                if not is_dispatcher and node.name not in self.passed_on:
                    uncalled.add(node.name)
                self._run_idle(node, end, inherits_writes=node.name not in uncalled)
        ends = [*(start for _, start in starts[1:]), self.ledger.counts()]
        main, *idle = [(name, self.ledger.usage(start, stop)) for (name, start), stop in zip(starts, ends, strict=True)]
        return Outcome(
            main[1]._replace(gaps=tuple(self.ledger.gaps)),
            [(name, _never_run(usage, name) if name in uncalled else usage) for name, usage in idle if any(usage)],
            sorted(name for name in self.ledger.own_names if self.sources_unknown and not name.isupper()),
            sorted({(path, name) for (path, _), name in self._called.items() if path != self.path}),
        )

    def follow_text(self, text: str, site: Site) -> Usage:
        """Follows a command string, and places all that it finds at `site`."""
        self.origin = Origin(site.path, site)
        return self.follow_snippet(text.replace(HOLE, PLACEHOLDER))

    def follow_snippet(self, text: str) -> Usage:
        """Follows commands that are part of another file. Lines count in `text`."""
        script = self._open(self.path, text)
        with self._bounded(script, self.origin.site or Site(self.path)):
            self.run(script.body)
            self._finish()
        return self.ledger.usage((0, 0, 0), self.ledger.counts())._replace(gaps=tuple(self.ledger.gaps))

    @contextmanager
    def _bounded(self, script: sh.Script, site: Site) -> Iterator[None]:
        origin = self.origin
        try:
            yield
        except (Exhausted, RecursionError):
            self.ledger.gaps[Gap(site.path, site.line, "following its values takes more work than the limit")] = None
            self.origin, self.frames, self.state = origin, self.frames[:1], State({})
            nodes = list(sh.walk(script.body))
            assigned = {node.name for node in nodes if isinstance(node, sh.Assignment)}
            for node in nodes:
                if isinstance(node, sh.Parameter) and node.name.isupper() and node.name not in assigned:
                    self.lookup(node.name, self.site(node.at), "${…}")

    def _open(self, path: str, text: str) -> sh.Script:
        script = parse_cached(text)
        self.lines.setdefault(path, text.split("\n"))
        for part in script.unparsed[:1]:
            line = self.origin.site.line if self.origin.site and path == self.path else part.at.line
            self.ledger.gaps[Gap(path, line, part.reason)] = None
        return script

    def _finish(self) -> None:
        """Runs the traps, in the state in which the script ends."""
        root = self.frames[0]
        # An early exit is taken to come before any use of what is set after it.
        end = self.state if not self.state.dead or not root.exits else root.exits[-1]
        for site, (code, origin, dead) in list(self.traps.items()):
            self.state = State(end.variables).copy(dead)
            with self.at(origin):
                self.run_text(code, site, "trap")
        self.state = State(end.variables)

    def _idle_functions(self, script: sh.Script) -> Iterator[sh.Function]:
        """The functions that were not called: first those that no other one names, since they may call the rest."""
        nodes = [node for node in sh.walk(script.body) if isinstance(node, sh.Function)]
        idle = [node for node in nodes if (self.path, node.at) not in self._called]
        named = {
            word.literal
            for node in idle
            for word in sh.walk(node.body)
            if isinstance(word, sh.Word) and word.literal != node.name
        }
        for node in sorted(idle, key=lambda node: (node.name not in self.passed_on, node.name in named)):
            if (self.path, node.at) not in self._called:
                yield node

    def _run_idle(self, node: sh.Function, end: State, inherits_writes: bool) -> None:
        self.state = end.copy()
        for name, variable in end.variables.items():
            if variable.writes and not inherits_writes:
                self.state.variables[name] = variable._replace(writes=frozenset())
        self._calls += 1
        self._enter(Definition(node, Origin(self.path)), (ANY_NUMBER,))

    def run_text(self, code: Value, site: Site, via: str) -> None:
        if self._active.count("text") >= _NESTED_TEXTS:
            self.lookup(HOLE, site, via)
            return
        self._active.append("text")
        self.note_naming(code)
        entry, ends = self.state, []
        for piece in code:
            self.step(1 + len(piece.text) // 64)
            self.state = entry.copy()
            with self.at(Origin(self.origin.path, site, piece, via)):
                if piece.encoded:
                    self.lookup(HOLE, site, via)
                self.run(parse_cached(piece.text.replace(HOLE, PLACEHOLDER)).body)
            ends.append(self.state)
        self._active.pop()
        self.state = merged(ends)

    def source(self, path: str, text: str) -> None:
        if path in self._active or len(self._active) > limits.NESTING:
            return
        script = self._open(path, text)
        frame = Frame(-1, self.frames[-1].function)
        self._active.append(path)
        self.frames.append(frame)
        with self.at(Origin(path)):
            guard = _include_guard(script)
            self.run(script.body[:guard])
            # The guard only returns when the file has been run before, with all that it sets.
            frame.exits[:] = frame.exits if self.state.dead else []
            self.run(script.body[guard:])
        self.frames.pop()
        self._active.pop()
        self.state = merged([*frame.exits, self.state])

    def call(self, definition: Definition, arguments: Sequence[Value], site: Site) -> None:
        identity = (definition.origin.path, definition.node.at)
        # A call from dead code launches nothing, so it cannot stand in for a live one.
        alike = (*identity, bool(self.state.dead))
        exact = (*alike, *(tuple(piece.text for piece in argument) for argument in arguments))
        summary = self._summaries.get(alike)
        if summary and summary.names_variables:
            summary = self._summaries.get(exact)
        is_long = definition.node.at.end_line - definition.node.at.line > _SHORT_FUNCTION
        is_recursive = self._active.count(identity) > (0 if self.hurried else 1)
        if (
            is_recursive
            or len(self._active) > limits.NESTING
            or (self._shallow and is_long and identity[0] != self.path)
        ):
            self.print(opaque(*arguments))
        elif summary and self.hurried and summary.steps > _SMALL_FUNCTION:
            self._replay(summary, arguments)
        else:
            self._calls += 1
            choice = Choice(self._calls, site, self.frames[-1].function)
            given = tuple(tuple(self._passed(piece, choice) for piece in argument) for argument in arguments)
            self._summaries[alike] = self._summaries[exact] = self._enter(definition, given)

    def _passed(self, piece: Piece, choice: Choice) -> Piece:
        in_progress = piece.choice and any(frame.number == piece.choice.call for frame in self.frames)
        return piece if in_progress else piece._replace(choice=choice)

    def _enter(self, definition: Definition, arguments: tuple[Value, ...]) -> _Summary:
        identity = (definition.origin.path, definition.node.at)
        self._called[identity] = definition.node.name
        frame = Frame(self._calls, definition.node.name)
        frame.shadowed[ARGUMENTS] = self.state.variables.get(ARGUMENTS)
        entry, steps = self.state.copy(), self.steps
        outer = self.uses, self.launched, self.guarded
        self.uses, self.launched, self.guarded = {}, {}, ()
        self.state.variables[ARGUMENTS] = Variable(items=arguments)
        self.frames.append(frame)
        self._active.append(identity)
        with self.at(definition.origin):
            self.run((definition.node.body,))
        self._active.pop()
        self.frames.pop()
        self.state = merged([*frame.exits, self.state])
        self.restore(frame.shadowed.items())
        changes = self.state.changes_since(entry)
        uses = {name: use for name, use in self.uses.items() if entry.variables.get(name) is use[1]}
        ends = self.state.dead if self.state.remoteness > entry.remoteness else ""
        summary = _Summary(self.steps - steps, frame.names_variables, changes, uses, self.launched, ends)
        self.uses, self.launched, self.guarded = uses | outer[0], outer[1] | self.launched, outer[2]
        return summary

    def _replay(self, summary: _Summary, arguments: Sequence[Value]) -> None:
        self.step((len(summary.uses) + len(summary.launches)) // 16)
        self.note_naming(piece for argument in arguments for piece in argument if summary.names_variables)
        for name, (site, _) in summary.uses.items():
            self.lookup(name, site, "${…}")
        for launch in summary.launches:
            self.launch(launch)
        for name, variable in summary.changes.items():
            if name != OUTPUT:
                inherited = variable.inherited and self.variable(name).inherited
                self.state.variables[name] = variable.widened()._replace(inherited=inherited)
        self.print(opaque(*arguments))
        self.state.rule_out(summary.ends)


def _never_run(usage: Usage, function: str) -> Usage:
    """The writes keep their launches, in case another file turns out to call the function."""
    writes = tuple(write._replace(dead=write.dead or never_called(function)) for write in usage.writes)
    return Usage(usage.reads, writes)


def _include_guard(script: sh.Script) -> int:
    """How many commands there are up to a `[ -n "$LOADED" ] && return`, or 0 if the script starts with none."""
    for place, command in enumerate(script.body[:4]):
        nodes = list(sh.walk(command)) if isinstance(command, sh.AndOr | sh.If) else []
        if any(isinstance(node, sh.Simple) and node.name == "return" for node in nodes):
            tested = [node.name for node in nodes if isinstance(node, sh.Parameter) and node.name.isidentifier()]
            if any(re.search(rf"\b{name}=", script.text) for name in tested):
                return place + 1
    return 0
