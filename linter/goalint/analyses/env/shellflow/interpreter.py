"""Follows a whole script: into its functions, the files that it sources and the strings that it runs.

    get() { printenv "$1"; }
    get APP_A; get APP_B       # the body is followed at each call, with that call's arguments
    old() { export X=1; }      # never called: followed at the end with unknown arguments, and its write is dead

Each call leaves a summary. In a long script, a later call of a large function applies the summary and skips the body.
Past the limit on work, the script is a gap, and every upper-case variable that it uses and never sets is a read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from goalint.analyses.env.model import HOLE, Launch, Usage
from goalint.analyses.env.shellflow.abstract_shell import (
    PLACEHOLDER,
    CallFrame,
    Definition,
    FileFinder,
    Origin,
    OutOfSteps,
)
from goalint.analyses.env.shellflow.control import ControlFlow
from goalint.analyses.env.shellflow.state import ARGUMENTS, OUTPUT, FlowState, Variable, merged
from goalint.analyses.env.shellflow.usage_log import never_called
from goalint.analyses.env.shellflow.values import ANY_NUMBER, CallSite, Value, Variant, opaque
from goalint.base import limits
from goalint.base.places import Gap, Site
from goalint.engine.facts import shell as sh
from goalint.languages.shell.frontend import parse_cached

# Matches `{?}`, `echo "{?}"` and `out=$(cat <<END`, which run or expand all of a text.
_EXPANDS_TEXT = r"""\s*(?:\w+=["$(]*)?(?:\{\?\}|(?:echo|cat|printf)\b)"""


class ScriptUsage(NamedTuple):
    """What following one script found."""

    main: Usage
    uncalled: list[tuple[str, Usage]]
    """What is only in each of its functions that it never calls."""
    own_variables: list[str]
    """Its lower-case variables, if it sources a file that was not found. That file may be using them."""
    called: list[tuple[str, str]]
    """The path and name of each function of another file that it calls."""


class _Summary(NamedTuple):
    """What one call did, to stand in for later ones."""

    steps: int
    names_variables: bool
    """An argument became a variable's name, so the summary holds only for the same arguments."""
    changes: dict[str, Variable]
    uses: dict[str, tuple[Site, Variable]]
    """The caller's variables that it used. They are looked up again at a later call, where they may be unset."""
    launches: dict[Launch, None]
    ends: str
    """Why it never returns."""


class Interpreter(ControlFlow):
    """With `shallow`, the long functions of other files are not entered. Many tests source one large program."""

    def __init__(self, path: str, find: FileFinder, shallow: bool = False) -> None:
        super().__init__(path, find)
        self._shallow = shallow
        self._calls = 0
        self._active: list[object] = []
        """The files, functions and strings that are being run, which tells recursion."""
        self._called: dict[tuple[str, sh.Extent], str] = {}
        self._summaries: dict[tuple[object, ...], _Summary] = {}

    def follow_file(self, text: str) -> ScriptUsage:
        """Follows a script from its start, and then each of its functions that was not called."""
        script = self._open(self.path, text)
        self._active.append(self.path)
        self.is_file = True
        starts = [("", self.log.counts())]  # Where in the log the main body starts, and then each uncalled function.
        never_run = set()
        with self._bounded(script, Site(self.path)):
            self.run(script.body)
            self._finish()
            end, is_dispatcher = self.state, self.calls_anything
            for node in self._uncalled_functions(script):
                starts.append((node.name, self.log.counts()))
                if not is_dispatcher and node.name not in self.possible_callees:
                    never_run.add(node.name)
                self._run_uncalled(node, end, inherits_writes=node.name not in never_run)
        ends = [*(start for _, start in starts[1:]), self.log.counts()]
        main, *uncalled = [
            (name, self.log.usage(start, stop)) for (name, start), stop in zip(starts, ends, strict=True)
        ]
        return ScriptUsage(
            main[1]._replace(gaps=tuple(self.log.gaps)),
            [(name, _never_run(usage, name) if name in never_run else usage) for name, usage in uncalled if any(usage)],
            sorted(name for name in self.log.own_names if self.sources_unknown and not name.isupper()),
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
        return self.log.usage((0, 0, 0), self.log.counts())._replace(gaps=tuple(self.log.gaps))

    @contextmanager
    def _bounded(self, script: sh.Script, site: Site) -> Iterator[None]:
        """When the work runs out, records a gap and takes the reads from the text alone."""
        origin = self.origin
        try:
            yield
        except (OutOfSteps, RecursionError):
            self.over_limit(site)
            self.origin, self.frames, self.state = origin, self.frames[:1], FlowState({})
            nodes = list(sh.walk(script.body))
            assigned = {node.name for node in nodes if isinstance(node, sh.Assignment)}
            for node in nodes:
                if isinstance(node, sh.Parameter) and node.name.isupper() and node.name not in assigned:
                    self.lookup(node.name, self.site(node.at), "${…}")

    def _open(self, path: str, text: str) -> sh.Script:
        """Parses a file, and records a gap if it is not valid shell."""
        script = parse_cached(text)
        self.lines.setdefault(path, text.split("\n"))
        for part in script.unparsed[:1]:
            line = self.origin.site.line if self.origin.site and path == self.path else part.at.line
            self.log.gaps[Gap(path, line, part.reason)] = None
        return script

    def _finish(self) -> None:
        """Runs the traps, in the state in which the script ends."""
        root = self.frames[0]
        # An early exit is taken to come before any use of what is set after it.
        end = self.state if not self.state.dead or not root.exits else root.exits[-1]
        for site, (code, origin, dead) in list(self.traps.items()):
            self.state = FlowState(end.variables).copy(dead)
            with self.at(origin):
                self.run_text(code, site, "trap")
        self.state = FlowState(end.variables)

    def _uncalled_functions(self, script: sh.Script) -> Iterator[sh.Function]:
        """The functions that were not called: first those that no other one names, since they may call the rest."""
        nodes = [node for node in sh.walk(script.body) if isinstance(node, sh.Function)]
        uncalled = [node for node in nodes if (self.path, node.at) not in self._called]
        named = {
            word.literal
            for node in uncalled
            for word in sh.walk(node.body)
            if isinstance(word, sh.Word) and word.literal != node.name
        }
        for node in sorted(uncalled, key=lambda node: (node.name not in self.possible_callees, node.name in named)):
            if (self.path, node.at) not in self._called:
                yield node

    def _run_uncalled(self, node: sh.Function, end: FlowState, inherits_writes: bool) -> None:
        """Runs a function that the script did not call, in the state in which the script ends."""
        self.state = end.copy()
        for name, variable in end.variables.items():
            if variable.writes and not inherits_writes:
                self.state.variables[name] = variable._replace(writes=frozenset())
        self._calls += 1
        self._enter(Definition(node, Origin(self.path)), (ANY_NUMBER,))

    def run_text(self, code: Value, site: Site, via: str) -> None:
        if self._active.count("text") >= limits.SCRIPT_NESTED_TEXTS:
            self.lookup(HOLE, site, via)
            return
        self._active.append("text")
        self.mark_calls_that_name_variables(code)
        for variant in self.on_each_path(code):
            self.step(1 + len(variant.text) // 64)
            with self.at(Origin(self.origin.path, site, variant, via)):
                if variant.encoded or (variant.from_file and re.match(_EXPANDS_TEXT, variant.text)):
                    self.lookup(HOLE, site, via)
                self.run(parse_cached(variant.text.replace(HOLE, PLACEHOLDER)).body)
        self._active.pop()

    def source(self, path: str, text: str) -> None:
        if path in self._active:
            return
        if len(self._active) > limits.NESTING:
            raise OutOfSteps
        script = self._open(path, text)
        frame = CallFrame(-1, self.frames[-1].function)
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
        """Follows the body, applies the summary of an earlier call, or for recursion assumes only unknown output."""
        identity = (definition.origin.path, definition.node.at)
        # A call from dead code launches nothing, so it cannot stand in for a live one.
        any_arguments = (*identity, bool(self.state.dead))
        same_arguments = (*any_arguments, *(tuple(variant.text for variant in argument) for argument in arguments))
        summary = self._summaries.get(any_arguments)
        if summary and summary.names_variables:
            summary = self._summaries.get(same_arguments)
        is_long = definition.node.at.end_line - definition.node.at.line > limits.SCRIPT_SHORT_FUNCTION
        is_recursive = self._active.count(identity) > (0 if self.is_coarse else 1)
        if len(self._active) > limits.NESTING:
            raise OutOfSteps
        if is_recursive or (self._shallow and is_long and identity[0] != self.path):
            if is_recursive and self.frames[-1].names_variables and arguments:
                self.lookup(HOLE, site, "a recursive call")
            self.print(opaque(*arguments))
        elif (
            summary and self.is_coarse and summary.steps > limits.SCRIPT_SMALL_FUNCTION and not self._matter(arguments)
        ):
            self._replay(summary, arguments)
        else:
            self._calls += 1
            call_site = CallSite(self._calls, site, self.frames[-1].function)
            given = tuple(tuple(self._passed(variant, call_site) for variant in argument) for argument in arguments)
            self._summaries[any_arguments] = self._summaries[same_arguments] = self._enter(definition, given)

    def _matter(self, arguments: Sequence[Value]) -> bool:
        """Whether a summary would lose a listing of the environment, or the word that is watched."""
        variants = (variant for argument in arguments for variant in argument)
        return any(variant.listing or (self.watched and self.watched in variant.text) for variant in variants)

    def _passed(self, variant: Variant, call_site: CallSite) -> Variant:
        """A variant remembers the outermost call in progress that passed it on."""
        in_progress = variant.call_site and any(frame.number == variant.call_site.call for frame in self.frames)
        return variant if in_progress else variant._replace(call_site=call_site)

    def _enter(self, definition: Definition, arguments: tuple[Value, ...]) -> _Summary:
        """Follows a function's body, and gives the summary of this call."""
        identity = (definition.origin.path, definition.node.at)
        self._called[identity] = definition.node.name
        frame = CallFrame(self._calls, definition.node.name)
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
        ends = self.state.dead if self.state.dead_depth > entry.dead_depth else ""
        summary = _Summary(self.steps - steps, frame.names_variables, changes, uses, self.launched, ends)
        self.uses, self.launched, self.guarded = uses | outer[0], outer[1] | self.launched, outer[2]
        return summary

    def _replay(self, summary: _Summary, arguments: Sequence[Value]) -> None:
        """Applies a summary in place of a call. What that call assigned is widened, since the arguments may differ."""
        self.step((len(summary.uses) + len(summary.launches)) // 16)
        self.mark_calls_that_name_variables(
            variant for argument in arguments for variant in argument if summary.names_variables
        )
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
