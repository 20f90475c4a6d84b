"""The shell's control flow, followed for a set of states at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from goalint.analyses.evals.model import Check, Kind, Predicate, Vacancy
from goalint.analyses.evals.shell import conditions, expansion, invocation, loops
from goalint.analyses.evals.shell.state import (
    GUARD,
    NONE,
    STATUS,
    USED,
    VACANT,
    Causes,
    Frame,
    Jump,
    State,
    Way,
    bounded,
    merge,
)
from goalint.analyses.evals.shell.unknowns import Unknowns
from goalint.analyses.evals.shell.world import Premise, Tree
from goalint.base.errors import Unreadable
from goalint.engine.facts import shell as sh
from goalint.languages.shell.frontend import parse_cached

STEPS = 60_000
"""How many commands may be followed for one predicate, over all of its paths."""
CALLS = 12
"""How deep functions, `eval` and `bash -c` may nest."""

States = list[State]


class Machine:
    def __init__(self, predicate: Predicate, tree: Tree | None, premise: Premise) -> None:
        self.predicate, self.tree, self.premise = predicate, tree, premise
        self.unknowns = Unknowns()
        self.asked: set[Check] = set()
        self.own_files: dict[str, None] = {}
        """The files that the script wrote and then checked."""
        self.vacancies: dict[Check, Vacancy] = {}
        self.absent: set[str] = set()
        """The files that it asked for and the tree does not have."""
        self.empty_loops: dict[Check, range] = {}
        """The lines of each loop that had nothing to visit."""
        self.endless: States = []
        """The states in which a loop may go on for ever."""
        self._written: list[str] = []
        self._steps = 0

    @staticmethod
    def parse(text: str) -> sh.Script:
        return parse_cached(text)

    def assign(self, state: State, name: str, words: tuple[str, ...], causes: Causes) -> State:
        self._written.append(name)
        words = tuple(bounded(word, self.unknowns, word) for word in words)
        return state.holding(name, words, causes | state.why(GUARD))

    def store(self, state: State, path: str, text: str | None, causes: Causes) -> State:
        self._written.append(path)
        files = {**state.files, path: text and bounded(text, self.unknowns, text)}
        return state._replace(files=files).because(path, causes | state.why(GUARD))

    def write(self, state: State, sink: str | None, text: str, causes: Causes) -> State:
        """Appends to a pipe, or to a file whose content is still known."""
        if sink is None or sink not in state.files:
            return state
        return self.store(state, sink, (state.files[sink] or "") + text, causes | state.why(sink))

    def merge(self, states: States, origin: Hashable) -> States:
        return merge(states, self.unknowns, origin)

    def spend(self, steps: int, at: sh.Extent, frame: Frame) -> None:
        self._steps += steps
        if self._steps > STEPS or frame.calls > CALLS:
            raise Unreadable("it has more paths or deeper calls than goalint follows", frame.line or at.line)

    def block(self, body: Iterable[sh.Command], states: States, frame: Frame) -> States:
        for command in body:
            states = self.run(command, states, frame)
        return states

    def run(self, node: sh.Command, states: States, frame: Frame) -> States:
        """The states after `node`. Those that are already on their way out pass through."""
        live = [state for state in states if state.jump is None]
        if not live:
            return states
        self.spend(len(live), node.at, frame)
        after = self._step(node, live, frame)
        if isinstance(node, sh.Simple | sh.Pipeline | sh.Subshell | sh.Conditional | sh.Arithmetic):
            if not isinstance(node, sh.Pipeline) and "PIPESTATUS" in self.predicate.text:
                after = [self._with_statuses(state, [state], node, frame) for state in after]
            after = self.check_errors(after, node.at, frame)
        return self.merge([state for state in states if state.jump] + after, (node.at, frame.trail))

    def _step(self, node: sh.Command, states: States, frame: Frame) -> States:
        match node:
            case sh.AndOr():
                return self._and_or(node, states, frame)
            case sh.Group():
                return self.block(node.body, states, frame)
            case sh.If():
                return self._if(node.branches, node.otherwise, states, frame)
            case sh.Case():
                return self._case(node, states, frame)
            case sh.While() | sh.For() | sh.CountedFor():
                return loops.run(self, node, states, frame)
            case sh.Function():
                return [each._replace(functions={**each.functions, node.name: node}).ending(0) for each in states]
            case sh.Unparsed():
                raise Unreadable(f"it is not valid shell: {node.reason}", frame.line or node.at.line)
        return [after for state in states for after in self._step_one(node, state.because(USED, NONE), frame)]

    def _step_one(self, node: sh.Command, state: State, frame: Frame) -> States:
        match node:
            case sh.Simple():
                return invocation.run_simple(self, node, state, frame)
            case sh.Redirected():
                return invocation.run_redirected(self, node, state, frame)
            case sh.Conditional():
                return conditions.run_keyword(self, node, state, frame)
            case sh.Arithmetic():
                return conditions.run_arithmetic(self, node, state, frame)
            case sh.Pipeline():
                return self._pipeline(node, state, frame)
            case sh.Subshell():
                return self.subshell(node.body, state, frame)
            case sh.Background():
                return self._background(node, state, frame)
        assert isinstance(node, sh.Not)
        inner = frame._replace(exempt=frame.exempt or "errexit" in state.options or "ERR" in state.traps)
        ends = self.run(node.command, [state], inner)
        return [end if end.jump else end._replace(status=int(end.status == 0)) for end in ends]

    def check_errors(self, states: States, at: sh.Extent, frame: Frame) -> States:
        """Applies the `ERR` trap and `set -e` to the states that have just failed."""
        if frame.exempt:
            return states
        after = []
        for state in states:
            if state.jump or state.status == 0:
                after.append(state)
                continue
            for end in self._trap("ERR", state, frame.within(at)):
                after.append(end._replace(jump=Jump.EXIT) if not end.jump and "errexit" in end.options else end)
        return after

    def _trap(self, signal: str, state: State, frame: Frame) -> States:
        """Runs a trap, which leaves the status as it was unless it exits."""
        if signal not in state.traps:
            return [state]
        start = state._replace(jump=None, traps={name: text for name, text in state.traps.items() if name != signal})
        inner = frame._replace(line=frame.line or 1, calls=frame.calls + 1, loops=0).within(signal)
        body = self.parse(state.traps[signal]).body
        start = start.holding("<trapped>", (str(state.status),), state.why(STATUS))
        ends = self.choose([start], lambda live: self.block(body, live, inner))
        return [
            (end if end.jump else end.ending(state.status, state.why(STATUS)))
            ._replace(traps=state.traps)
            .holding("<trapped>", ())
            for end in ends
        ]

    def finish(self, states: States, frame: Frame) -> States:
        """Ends a shell: runs its `EXIT` trap."""
        return [end._replace(jump=None, levels=0) for state in states for end in self._trap("EXIT", state, frame)]

    def subshell(self, body: sh.Block, state: State, frame: Frame, start: State | None = None) -> States:
        """Runs `body` in a child, which hands back only its status and the files that it wrote."""
        start = start or state
        traps = {"ERR": start.traps["ERR"]} if "errtrace" in start.options and "ERR" in start.traps else {}
        ends = self.finish(self.block(body, [start._replace(traps=traps)], frame), frame)
        return [self._back_in(state, end) for end in ends]

    @staticmethod
    def _back_in(parent: State, child: State) -> State:
        kept = {slot: causes for slot, causes in child.causes.items() if slot in child.files or slot == VACANT}
        return parent._replace(
            status=child.status,
            files=child.files,
            answers=child.answers,
            disturbed=child.disturbed,
            causes={**parent.causes, **kept, STATUS: child.why(STATUS)},
        )

    def choose(self, states: States, proceed: Callable[[States], States]) -> States:
        """Runs what hangs on each state's status, and makes all that it could have changed depend on that status."""
        slot, mark = f"<choice {len(self._written)}>", len(self._written)
        self._written.append(slot)
        ends = proceed([state.because(slot, state.why(STATUS)) for state in states])
        changed = set(self._written[mark:])
        skipped = any(end.jump and (end.status == 0 or end.jump is not Jump.EXIT) for end in ends)
        return [self._depending(end, slot, changed, skipped) for end in ends]

    @staticmethod
    def _depending(state: State, slot: str, changed: set[str], skipped: bool) -> State:
        causes = dict(state.causes)
        if choice := causes.pop(slot, NONE):
            for name in changed:
                if name in state.files or name in state.variables:
                    causes[name] = state.why(name) | choice
            if all(check.kind is Kind.OWN for check, _ in state.why(STATUS) - state.why(GUARD)):
                causes[STATUS] = state.why(STATUS) | choice
            if skipped and not state.jump:
                causes[GUARD] = state.why(GUARD) | {(check, Way.OUTPUT) for check, _ in choice}
        return state._replace(causes=causes)

    def _and_or(self, node: sh.AndOr, states: States, frame: Frame) -> States:
        exempt = frame._replace(exempt=True)
        states = self.run(node.commands[0], states, exempt)
        for place, (operator, command) in enumerate(zip(node.operators, node.commands[1:], strict=True), 2):
            inner = frame if place == len(node.commands) else exempt
            states = self._either(states, operator == "&&", (command,), inner)
        return states

    def _either(self, states: States, on_success: bool, body: sh.Block, frame: Frame) -> States:
        def proceed(live: States) -> States:
            taken = [state for state in live if (state.status == 0) == on_success]
            return self.block(body, taken, frame) + [state for state in live if (state.status == 0) != on_success]

        return _jumping(states) + self.choose(_live(states), proceed)

    def _if(self, branches: tuple[sh.Branch, ...], otherwise: sh.Block, states: States, frame: Frame) -> States:
        if not states or not branches:
            return self.block(otherwise, states, frame) if otherwise else [state.ending(0) for state in states]

        def proceed(live: States) -> States:
            then = self.block(branches[0].body, [state for state in live if state.status == 0], frame)
            return then + self._if(branches[1:], otherwise, [state for state in live if state.status != 0], frame)

        states = self.block(branches[0].condition, states, frame._replace(exempt=True))
        return _jumping(states) + self.choose(_live(states), proceed)

    def _case(self, node: sh.Case, states: States, frame: Frame) -> States:
        if any(arm.terminator != ";;" for arm in node.arms[:-1]):
            raise Unreadable("goalint does not follow a `case` that falls through", frame.line or node.at.line)
        chosen: States = []
        for start in states:
            for state, subject in expansion.text_of(self, node.subject, start.because(USED, NONE), frame):
                chosen += conditions.choose_arm(self, node, subject, state, frame)

        def proceed(live: States) -> States:
            ends = []
            for state in live:
                number = int(state.variables["<arm>"][0])
                body = node.arms[number].body if number < len(node.arms) else ()
                state = state.holding("<arm>", ())
                ends += self.block(body, [state], frame) if body else [state.ending(0)]
            return ends

        return _jumping(chosen) + self.choose(_live(chosen), proceed)

    def _pipeline(self, node: sh.Pipeline, state: State, frame: Frame) -> States:
        paths: list[tuple[State, list[State]]] = [(state, [])]
        stdin = frame.stdin
        for command, operator in zip(node.commands, (*node.operators, ""), strict=True):
            pipe = f"|{command.at}{len(frame.trail)}" if operator else None
            inner = frame._replace(stdin=stdin, stdout=pipe or frame.stdout, loops=0)
            inner = inner._replace(stderr=pipe) if operator == "|&" else inner
            following = []
            for before, stages in paths:
                start = before.ending(state.status, state.why(STATUS))
                start = self.store(start, pipe, "", NONE) if pipe else start
                here = not pipe and "lastpipe" in start.options
                for end in self.run(command, [start], inner) if here else self.subshell((command,), start, inner):
                    following.append((end.without_file(stdin) if stages and stdin else end, [*stages, end]))
            paths, stdin = self._fewer(following, (command.at, frame.trail)), pipe
        return [self._after_pipeline(end, stages, node, frame) for end, stages in paths]

    def _fewer(self, paths: list[tuple[State, list[State]]], origin: Hashable) -> list[tuple[State, list[State]]]:
        """Merges the paths through a pipeline that agree on every status that can still be asked for."""
        groups: dict[Hashable, list[tuple[State, list[State]]]] = {}
        for state, stages in paths:
            failed = tuple(stage.why(STATUS) for stage in stages if stage.status and "pipefail" in state.options)
            statuses = "PIPESTATUS" in self.predicate.text and tuple(stage.status for stage in stages)
            groups.setdefault((failed[-1:], statuses, stages[-1].why(STATUS)), []).append((state, stages))
        return [
            (state, [*group[0][1][:-1], state])
            for group in groups.values()
            for state in self.merge([state for state, _ in group], origin)
        ]

    def _after_pipeline(self, state: State, stages: States, node: sh.Pipeline, frame: Frame) -> State:
        failed = [stage for stage in stages if stage.status and "pipefail" in state.options]
        last = failed[-1] if failed else stages[-1]
        causes = last.why(STATUS)
        if not failed and "pipefail" in state.options:
            causes = causes.union(*(stage.why(STATUS) for stage in stages))
        if "PIPESTATUS" in self.predicate.text:
            state = self._with_statuses(state, stages, node, frame)
        return state.ending(last.status, causes)

    def _with_statuses(self, state: State, stages: States, node: sh.Command, frame: Frame) -> State:
        words = tuple(
            expansion.status_text(self, stage.status, (node.at, frame.trail, place))
            for place, stage in enumerate(stages)
        )
        for place, stage in enumerate(stages):
            state = state.because(f"PIPESTATUS[{place}]", stage.why(STATUS))
        return state.holding("PIPESTATUS", words, NONE.union(*(stage.why(STATUS) for stage in stages)))

    def _background(self, node: sh.Background, state: State, frame: Frame) -> States:
        """The job is followed to its end at once, and its status is kept for `wait`."""
        job = self.unknowns.integer((node.at, frame.trail), (1, 2))
        return [
            end.holding(f"<job {job}>", (str(end.status),), end.why(STATUS)).holding("!", (job,)).ending(0)
            for end in self.subshell((node.command,), state, frame._replace(loops=0))
        ]


def _live(states: States) -> States:
    return [state for state in states if state.jump is None]


def _jumping(states: States) -> States:
    return [state for state in states if state.jump is not None]
