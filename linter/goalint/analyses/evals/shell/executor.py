"""The shell's control flow, followed for a set of states at once.

    if ./app; then ok=1; fi    # one state goes in, and two come out

Each command maps the states before it to those after it. A state with a `jump` is on its way out of a loop, a function
or the script, and passes through untouched.

A *check* is a command, such as ./app, whose result depends on the code under test. The *causes* of a value are the
checks that it depends on. A state keeps them in a *slot* for each variable and file, and in a few more that `state`
lists. `assign` and `store` record data dependence. `branch_on_status` adds control dependence: above, it makes `ok`
depend on ./app.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from goalint.analyses.evals.model import CheckKind, Predicate, PredicateCheck, Vacancy
from goalint.analyses.evals.shell import conditions, expansion, loops, simple_commands
from goalint.analyses.evals.shell.premises import Premise, Tree
from goalint.analyses.evals.shell.state import (
    CHOSEN_ARM,
    INPUTS,
    JOB_STATUS,
    NONE,
    REACHED,
    STATUS,
    TRAPPED_STATUS,
    VACANT,
    Causes,
    Context,
    Influence,
    Jump,
    State,
    bounded,
    merge,
)
from goalint.analyses.evals.shell.unknowns import Unknowns
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.engine.facts import shell as sh
from goalint.languages.shell.frontend import parse_cached

States = list[State]


class Executor:
    """Executes one predicate symbolically. `premise` says which files are assumed to exist."""

    def __init__(self, predicate: Predicate, tree: Tree | None, premise: Premise) -> None:
        self.predicate, self.tree, self.premise = predicate, tree, premise
        self.unknowns = Unknowns()
        self.asked: set[PredicateCheck] = set()
        """Every check that some path made."""
        self.own_files: dict[str, None] = {}
        """The files that the script wrote and then checked."""
        self.vacancies: dict[PredicateCheck, Vacancy] = {}
        """For each check that found nothing to check, such as a grep of a missing file, how to word that."""
        self.absent: set[str] = set()
        """The files that it asked for and the tree does not have."""
        self.empty_loops: dict[PredicateCheck, range] = {}
        """The lines of each loop that had nothing to visit."""
        self.endless: States = []
        """The states in which a loop may go on for ever."""
        self._written: list[str] = []
        """Each variable and file that was set, in order, which tells what a branch may have changed."""
        self._steps = 0

    @staticmethod
    def parse(text: str) -> sh.Script:
        return parse_cached(text)

    def assign(self, state: State, name: str, words: tuple[str, ...], causes: Causes) -> State:
        self._written.append(name)
        words = tuple(bounded(word, self.unknowns, word) for word in words)
        return state.with_variable(name, words, causes | state.causes_of(REACHED))

    def store(self, state: State, path: str, text: str | None, causes: Causes) -> State:
        """Sets a file's or a pipe's text. None removes the file."""
        self._written.append(path)
        files = {**state.files, path: text and bounded(text, self.unknowns, text)}
        return state._replace(files=files).with_causes(path, causes | state.causes_of(REACHED))

    def write(self, state: State, sink: str | None, text: str, causes: Causes) -> State:
        """Appends to a pipe, or to a file whose content is still known."""
        if sink is None or sink not in state.files:
            return state
        return self.store(state, sink, (state.files[sink] or "") + text, causes | state.causes_of(sink))

    def merge(self, states: States, origin: Hashable) -> States:
        return merge(states, self.unknowns, origin)

    def spend(self, steps: int, at: sh.Extent, context: Context) -> None:
        """Counts work towards the limit."""
        self._steps += steps
        if self._steps > limits.EVAL_SHELL_STEPS or context.calls > limits.EVAL_SHELL_CALLS:
            raise Unreadable("it has more paths or deeper calls than goalint follows", context.line or at.line)

    def block(self, body: Iterable[sh.Command], states: States, context: Context) -> States:
        for command in body:
            states = self.run(command, states, context)
        return states

    def run(self, node: sh.Command, states: States, context: Context) -> States:
        """The states after `node`. Those that are already on their way out pass through."""
        live = [state for state in states if state.jump is None]
        if not live:
            return states
        self.spend(len(live), node.at, context)
        after = self._step(node, live, context)
        if isinstance(node, sh.Simple | sh.Pipeline | sh.Subshell | sh.Conditional | sh.Arithmetic):
            if not isinstance(node, sh.Pipeline) and "PIPESTATUS" in self.predicate.text:
                after = [self._with_pipestatus(state, [state], node, context) for state in after]
            after = self.check_errors(after, node.at, context)
        return self.merge([state for state in states if state.jump] + after, (node.at, context.call_path))

    def _step(self, node: sh.Command, states: States, context: Context) -> States:
        """Runs the commands that take all the states at once, and hands the others to `_step_one`, state by state."""
        match node:
            case sh.AndOr():
                return self._and_or(node, states, context)
            case sh.Group():
                return self.block(node.body, states, context)
            case sh.If():
                return self._if(node.branches, node.otherwise, states, context)
            case sh.Case():
                return self._case(node, states, context)
            case sh.While() | sh.For() | sh.CountedFor():
                return loops.run(self, node, states, context)
            case sh.Function():
                return [each._replace(functions={**each.functions, node.name: node}).with_status(0) for each in states]
            case sh.Unparsed():
                raise Unreadable(f"it is not valid shell: {node.reason}", context.line or node.at.line)
        return [after for state in states for after in self._step_one(node, state.with_causes(INPUTS, NONE), context)]

    def _step_one(self, node: sh.Command, state: State, context: Context) -> States:
        match node:
            case sh.Simple():
                return simple_commands.run_simple(self, node, state, context)
            case sh.Redirected():
                return simple_commands.run_redirected(self, node, state, context)
            case sh.Conditional():
                return conditions.run_double_brackets(self, node, state, context)
            case sh.Arithmetic():
                return conditions.run_arithmetic(self, node, state, context)
            case sh.Pipeline():
                return self._pipeline(node, state, context)
            case sh.Subshell():
                return self.subshell(node.body, state, context)
            case sh.Background():
                return self._background(node, state, context)
        assert isinstance(node, sh.Not)
        inner = context._replace(
            ignores_errors=context.ignores_errors or "errexit" in state.options or "ERR" in state.traps
        )
        ends = self.run(node.command, [state], inner)
        return [end if end.jump else end._replace(status=int(end.status == 0)) for end in ends]

    def check_errors(self, states: States, at: sh.Extent, context: Context) -> States:
        """Applies the `ERR` trap and `set -e` to the states that have just failed."""
        if context.ignores_errors:
            return states
        after = []
        for state in states:
            if state.jump or state.status == 0:
                after.append(state)
                continue
            for end in self._trap("ERR", state, context.within(at)):
                after.append(end._replace(jump=Jump.EXIT) if not end.jump and "errexit" in end.options else end)
        return after

    def _trap(self, signal: str, state: State, context: Context) -> States:
        """Runs a trap, which leaves the status as it was unless it exits."""
        if signal not in state.traps:
            return [state]
        start = state._replace(jump=None, traps={name: text for name, text in state.traps.items() if name != signal})
        inner = context._replace(line=context.line or 1, calls=context.calls + 1, loops=0).within(signal)
        body = self.parse(state.traps[signal]).body
        start = start.with_variable(TRAPPED_STATUS, (str(state.status),), state.causes_of(STATUS))
        ends = self.branch_on_status([start], lambda live: self.block(body, live, inner))
        return [
            (end if end.jump else end.with_status(state.status, state.causes_of(STATUS)))
            ._replace(traps=state.traps)
            .with_variable(TRAPPED_STATUS, ())
            for end in ends
        ]

    def finish(self, states: States, context: Context) -> States:
        """Ends a shell: runs its `EXIT` trap."""
        return [end._replace(jump=None, loops_left=0) for state in states for end in self._trap("EXIT", state, context)]

    def subshell(self, body: sh.Block, state: State, context: Context, start: State | None = None) -> States:
        """Runs `body` in a child of `state`, from `start` if given. Its status and files come back, not variables."""
        start = start or state
        traps = {"ERR": start.traps["ERR"]} if "errtrace" in start.options and "ERR" in start.traps else {}
        ends = self.finish(self.block(body, [start._replace(traps=traps)], context), context)
        return [self._after_subshell(state, end) for end in ends]

    @staticmethod
    def _after_subshell(parent: State, child: State) -> State:
        kept = {slot: causes for slot, causes in child.causes.items() if slot in child.files or slot == VACANT}
        return parent._replace(
            status=child.status,
            files=child.files,
            answers=child.answers,
            program_ran=child.program_ran,
            causes={**parent.causes, **kept, STATUS: child.causes_of(STATUS)},
        )

    def branch_on_status(self, states: States, proceed: Callable[[States], States]) -> States:
        """Runs the branches of a condition with `proceed`, and makes what any of them changed depend on the condition.

        Each state's status is the condition's. Its causes travel along each path in a temporary slot.
        """
        slot, mark = f"<choice {len(self._written)}>", len(self._written)
        self._written.append(slot)
        ends = proceed([state.with_causes(slot, state.causes_of(STATUS)) for state in states])
        changed = set(self._written[mark:])
        # An exit with a failure is left out, because that path shows the dependence in its own status.
        some_jump = any(end.jump and (end.status == 0 or end.jump is not Jump.EXIT) for end in ends)
        return [self._add_control_dependence(end, slot, changed, some_jump) for end in ends]

    @staticmethod
    def _add_control_dependence(state: State, slot: str, changed: set[str], some_jump: bool) -> State:
        """Adds the causes of the condition, which are in `slot`, to what its branches changed or could have skipped."""
        causes = dict(state.causes)
        if condition := causes.pop(slot, NONE):
            # `ok=0; ./app && ok=1`: ok depends on ./app, also on the path that leaves it alone.
            for name in changed:
                if name in state.files or name in state.variables:
                    causes[name] = state.causes_of(name) | condition
            # `./app || exit 1`: the branch's status comes from constants (OWN), so it is the condition that decides.
            # In `./app || ./other` it comes from a check, which is then its only cause.
            if all(check.kind is CheckKind.OWN for check, _ in state.causes_of(STATUS) - state.causes_of(REACHED)):
                causes[STATUS] = state.causes_of(STATUS) | condition
            # `./app && exit 0; exit 1`: ./app decides whether the rest runs. OUTPUT leaves open how it came out.
            if some_jump and not state.jump:
                causes[REACHED] = state.causes_of(REACHED) | {(check, Influence.OUTPUT) for check, _ in condition}
        return state._replace(causes=causes)

    def _and_or(self, node: sh.AndOr, states: States, context: Context) -> States:
        """`a && b || c`, in which `set -e` applies only to the last command."""
        as_condition = context._replace(ignores_errors=True)
        states = self.run(node.commands[0], states, as_condition)
        for place, (operator, command) in enumerate(zip(node.operators, node.commands[1:], strict=True), 2):
            inner = context if place == len(node.commands) else as_condition
            states = self._run_if_status(states, operator == "&&", (command,), inner)
        return states

    def _run_if_status(self, states: States, on_success: bool, body: sh.Block, context: Context) -> States:
        """Runs `body` on the states whose status is the wanted one."""

        def proceed(live: States) -> States:
            taken = [state for state in live if (state.status == 0) == on_success]
            return self.block(body, taken, context) + [state for state in live if (state.status == 0) != on_success]

        return _jumping(states) + self.branch_on_status(_live(states), proceed)

    def _if(self, branches: tuple[sh.Branch, ...], otherwise: sh.Block, states: States, context: Context) -> States:
        if not states or not branches:
            return self.block(otherwise, states, context) if otherwise else [state.with_status(0) for state in states]

        def proceed(live: States) -> States:
            then = self.block(branches[0].body, [state for state in live if state.status == 0], context)
            return then + self._if(branches[1:], otherwise, [state for state in live if state.status != 0], context)

        states = self.block(branches[0].condition, states, context._replace(ignores_errors=True))
        return _jumping(states) + self.branch_on_status(_live(states), proceed)

    def _case(self, node: sh.Case, states: States, context: Context) -> States:
        if any(arm.terminator != ";;" for arm in node.arms[:-1]):
            raise Unreadable("goalint does not follow a `case` that falls through", context.line or node.at.line)
        chosen: States = []
        for start in states:
            for state, subject in expansion.text_of(self, node.subject, start.with_causes(INPUTS, NONE), context):
                chosen += conditions.choose_arm(self, node, subject, state, context)

        def proceed(live: States) -> States:
            ends = []
            for state in live:
                number = int(state.variables[CHOSEN_ARM][0])
                body = node.arms[number].body if number < len(node.arms) else ()
                state = state.with_variable(CHOSEN_ARM, ())
                ends += self.block(body, [state], context) if body else [state.with_status(0)]
            return ends

        return _jumping(chosen) + self.branch_on_status(_live(chosen), proceed)

    def _pipeline(self, node: sh.Pipeline, state: State, context: Context) -> States:
        """Runs the stages in turn, each in a subshell. A path keeps the state after each stage, for its status."""
        paths: list[tuple[State, list[State]]] = [(state, [])]
        stdin = context.stdin
        for command, operator in zip(node.commands, (*node.operators, ""), strict=True):
            pipe = f"|{command.at}{len(context.call_path)}" if operator else None
            inner = context._replace(stdin=stdin, stdout=pipe or context.stdout, loops=0)
            inner = inner._replace(stderr=pipe) if operator == "|&" else inner
            following = []
            for before, stages in paths:
                start = before.with_status(state.status, state.causes_of(STATUS))
                start = self.store(start, pipe, "", NONE) if pipe else start
                here = not pipe and "lastpipe" in start.options
                for end in self.run(command, [start], inner) if here else self.subshell((command,), start, inner):
                    following.append((end.without_file(stdin) if stages and stdin else end, [*stages, end]))
            paths, stdin = self._merge_pipeline_paths(following, (command.at, context.call_path)), pipe
        return [self._after_pipeline(end, stages, node, context) for end, stages in paths]

    def _merge_pipeline_paths(
        self, paths: list[tuple[State, list[State]]], origin: Hashable
    ) -> list[tuple[State, list[State]]]:
        """Merges the paths through a pipeline that agree on every status that can still be asked for."""
        groups: dict[Hashable, list[tuple[State, list[State]]]] = {}
        for state, stages in paths:
            failed = tuple(stage.causes_of(STATUS) for stage in stages if stage.status and "pipefail" in state.options)
            statuses = "PIPESTATUS" in self.predicate.text and tuple(stage.status for stage in stages)
            groups.setdefault((failed[-1:], statuses, stages[-1].causes_of(STATUS)), []).append((state, stages))
        return [
            (state, [*group[0][1][:-1], state])
            for group in groups.values()
            for state in self.merge([state for state, _ in group], origin)
        ]

    def _after_pipeline(self, state: State, stages: States, node: sh.Pipeline, context: Context) -> State:
        """A pipeline's status is its last stage's or, with `pipefail`, that of the last one that failed."""
        failed = [stage for stage in stages if stage.status and "pipefail" in state.options]
        last = failed[-1] if failed else stages[-1]
        causes = last.causes_of(STATUS)
        if not failed and "pipefail" in state.options:
            causes = causes.union(*(stage.causes_of(STATUS) for stage in stages))
        if "PIPESTATUS" in self.predicate.text:
            state = self._with_pipestatus(state, stages, node, context)
        return state.with_status(last.status, causes)

    def _with_pipestatus(self, state: State, stages: States, node: sh.Command, context: Context) -> State:
        """Sets `PIPESTATUS`."""
        words = tuple(
            expansion.status_text(self, stage.status, (node.at, context.call_path, place))
            for place, stage in enumerate(stages)
        )
        for place, stage in enumerate(stages):
            state = state.with_causes(f"PIPESTATUS[{place}]", stage.causes_of(STATUS))
        return state.with_variable("PIPESTATUS", words, NONE.union(*(stage.causes_of(STATUS) for stage in stages)))

    def _background(self, node: sh.Background, state: State, context: Context) -> States:
        """The job is followed to its end at once, and its status is kept for `wait`."""
        job = self.unknowns.integer((node.at, context.call_path), bounds=(1, 2))  # Stands for any positive id.
        return [
            end.with_variable(JOB_STATUS + job, (str(end.status),), end.causes_of(STATUS))
            .with_variable("!", (job,))
            .with_status(0)
            for end in self.subshell((node.command,), state, context._replace(loops=0))
        ]


def _live(states: States) -> States:
    return [state for state in states if state.jump is None]


def _jumping(states: States) -> States:
    return [state for state in states if state.jump is not None]
