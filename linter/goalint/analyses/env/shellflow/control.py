"""Follows every path through compound commands, and joins the states where the paths meet.

    for k in A B; do printenv "APP_$k"; done       # unrolled: reads APP_A and APP_B
    while more; do k="${k}x"; done                 # iterated to a fixed point, with `k` widened to unknown

A condition gives two states, one for success and one for failure. If constants decide it, the other one is dead.
A dead state is still followed, carries the reason why it is never reached, and is dropped at a join (`state.py`).
"""

from __future__ import annotations

from collections.abc import Callable

from goalint.analyses.env.shellflow import conditions, expansion, labels, scans
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell, CallFrame, Definition
from goalint.analyses.env.shellflow.commands import redirected, run_simple
from goalint.analyses.env.shellflow.state import ARGUMENTS, OUTPUT, PICKED, FlowState, Variable, least_dead, merged
from goalint.analyses.env.shellflow.values import EMPTY, UNKNOWN, Value, either, is_spread, spreading, text_of, traced
from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell.arithmetic import integer


class ControlFlow(AbstractShell):
    _branches = 0
    """How many conditional commands are around the present one."""

    def run(self, block: sh.Block) -> None:
        for command in block:
            self._command(command)

    def _command(self, command: sh.Command) -> None:
        self.step(1 + len(self.state.variables) // 400)
        is_branch = isinstance(command, sh.If | sh.Case | sh.AndOr)
        self._branches += is_branch
        self._follow(command)
        self._branches -= is_branch

    def _follow(self, command: sh.Command) -> None:
        match command:
            case sh.Simple():
                run_simple(self, command)
            case sh.Pipeline():
                self._pipeline(command)
            case sh.AndOr() | sh.Not():
                self.state = merged(self._outcomes((command,)))
            case sh.Background():
                self.capture(lambda: self._command(command.command))
                self.state.status = True
            case sh.Subshell():
                self.print(self.capture(lambda: self.run(command.body)))
            case sh.Group():
                self.run(command.body)
            case sh.Redirected():
                with redirected(self, command.redirects):
                    self._command(command.command)
            case sh.Function():
                self._define(command)
            case sh.If():
                self._if(command)
            case sh.Case():
                self._case(command)
            case sh.While():
                self._while(command)
            case sh.For():
                self._for(command)
            case sh.CountedFor():
                expansion.arithmetic(self, expansion.expand(self, command.header), self.site(command.header.at))
                self._repeat(lambda: self._run_or_skip(command.body))
            case sh.Conditional():
                self.state.status = conditions.answer(self, command.expression, keyword=True)
            case sh.Arithmetic():
                value = expansion.arithmetic(self, expansion.expand(self, command.expression), self.site(command.at))
                self.log.record_flow(value, self.condition_name())
                number = integer(text_of(value))
                self.state.status = None if number is None else number != 0
            case sh.Unparsed():
                for fragment in command.fragments:
                    self.capture(lambda fragment=fragment: self._command(fragment))  # type: ignore[misc]

    def _define(self, function: sh.Function) -> None:
        earlier = self.functions.get(function.name, []) if self._branches else []
        others = [definition for definition in earlier if definition.node is not function]
        if len(others) > limits.SCRIPT_DEFINITIONS:
            self.over_limit(self.site(function.at))
        self.functions[function.name] = [*others[-limits.SCRIPT_DEFINITIONS :], Definition(function, self.origin)]

    def capture(self, action: Callable[[], None]) -> Value:
        outer, self.state = self.state, self.state.copy()
        self.state.variables[OUTPUT] = Variable(EMPTY)
        frame = CallFrame(-1, self.frames[-1].function, is_subshell=True)
        self.frames.append(frame)
        action()
        self.frames.pop()
        # Only the output outlives a subshell, so the rest need not be joined.
        ends = least_dead([*frame.exits, self.state])
        self.state = outer
        self.state.status = ends[0].status if all(end.status == ends[0].status for end in ends) else None
        return either(end.variables[OUTPUT].value for end in ends)

    def _pipeline(self, pipeline: sh.Pipeline) -> None:
        outer = self.stdin, self.stdin_site
        for command in pipeline.commands:
            self.stdin = self.capture(lambda command=command: self._command(command))  # type: ignore[misc]
            self.stdin_site = self.site(command.at)
        self.print(self.stdin)
        self.stdin, self.stdin_site = outer
        self.state.status = None

    def _outcomes(self, block: sh.Block) -> tuple[FlowState, FlowState]:
        """The states after the block has succeeded, and after it has failed."""
        self.run(block[:-1])
        last = block[-1] if block else None
        if isinstance(last, sh.Not):
            on_failure, on_success = self._outcomes((last.command,))
        elif isinstance(last, sh.AndOr):
            on_success, on_failure = self._and_or(last)
        else:
            picks = self.picks
            self.run(block[-1:])
            reason = f"the condition on line {self.site(last.at).line if last else 0} is constant"
            on_success = self.state.copy(reason if self.state.status is False else "")
            on_failure = self.state
            on_failure.rule_out(reason if on_failure.status is True else "")
            if last and self.picks > picks and isinstance(last, sh.Conditional | sh.Simple):
                (on_failure if conditions.is_negative(last) else on_success).variables[PICKED] = Variable(EMPTY)
        on_success.status, on_failure.status = True, False
        return on_success, on_failure

    def _and_or(self, chain: sh.AndOr) -> tuple[FlowState, FlowState]:
        on_success, on_failure = self._guard(chain.commands[:1], self.guarded or chain.commands[-1:])
        for operator, command in zip(chain.operators, chain.commands[1:], strict=True):
            self.state = on_success if operator == "&&" else on_failure
            succeeded, failed = self._guard((command,), self.guarded or chain.commands[-1:])
            if operator == "&&":
                on_success, on_failure = succeeded, merged([on_failure, failed])
            else:
                on_success, on_failure = merged([on_success, succeeded]), failed
        return on_success, on_failure

    def _guard(self, condition: sh.Block, body: sh.Block) -> tuple[FlowState, FlowState]:
        """The outcomes of a condition. `body` is what it guards, which labels the reads that flow into it."""
        outer, self.guarded = self.guarded, body
        outcomes = self._outcomes(condition)
        self.guarded = outer
        return outcomes

    def _if(self, command: sh.If) -> None:
        ends = []
        for branch in command.branches:
            self.state, otherwise = self._guard(branch.condition, branch.body)
            self.run(branch.body)
            ends.append(self.state)
            self.state = otherwise
        self.state.status = True
        self.run(command.otherwise)
        self.state = merged([*ends, self.state])

    def _case(self, command: sh.Case) -> None:
        """`unmatched` is the state in which no arm has matched yet, and `falling` that of an arm that ends in `;&`."""
        subject = expansion.expand(self, command.subject)
        patterns = labels.label([word for arm in command.arms for word in arm.patterns])
        self.log.record_flow(subject, f"the case on `{patterns}` in {self.scope}")
        reason = f"the case on line {self.site(command.at).line} is constant"
        unmatched, ends = self.state, []
        falling: list[FlowState] = []
        for arm in command.arms:
            self.state, picks = unmatched, self.picks
            answers = [
                conditions.matches(self, subject, expansion.pattern(self, w), self.site(w.at)) for w in arm.patterns
            ]
            never = all(answer is False for answer in answers)
            self.state = merged([*falling, unmatched.copy(reason if never else "")])
            if self.picks - picks == len(arm.patterns):
                self.state.variables[PICKED] = Variable(EMPTY)
            self.run(arm.body)
            falling = [self.state] if arm.terminator == ";&" else []
            if arm.terminator == ";;&":
                unmatched = merged([unmatched, self.state])
            elif True in answers:
                unmatched = unmatched.copy(reason)
            if arm.terminator == ";;":
                ends.append(self.state)
        unmatched.status = True
        self.state = merged([*ends, *falling, unmatched])

    def _while(self, command: sh.While) -> None:
        def iterate() -> FlowState:
            on_success, on_failure = self._guard(command.condition, command.body)
            self.state, done = (on_failure, on_success) if command.until else (on_success, on_failure)
            # The loop's own `read` takes a listing, so the commands in its body do not get it.
            outer, self.stdin = self.stdin, UNKNOWN if scans.is_listing(self.stdin) else self.stdin
            self.run(command.body)
            self.stdin = outer
            return done

        self._repeat(iterate)

    def _for(self, command: sh.For) -> None:
        """Unrolls the loop while its items are known one by one. The rest are followed as any number of iterations."""
        site = self.site(command.at)._replace(end_line=0, column=0, end_column=0)
        items = list(self.variable(ARGUMENTS).items or ()) if command.items is None else []
        for word in command.items or ():
            items += [traced(field, self.site(word.at), command.variable) for field in expansion.fields(self, word)]

        def iterate(value: Value) -> None:
            if "n" in self.variable(command.variable).attributes:
                self.state.variables[command.variable] = Variable(value, attributes="n")
            else:
                self.assign(command.variable, value, site, adds_to_trail=False)

        breaks: list[FlowState] = []
        while items and len(items) <= limits.SCRIPT_UNROLLED and not self.is_coarse and not is_spread(items[0]):
            iterate(items.pop(0))
            self._iteration(lambda: self._run_or_skip(command.body), breaks)
            if not items:
                self.state = merged([*breaks, self.state])
                return
        entry, any_item = self.state.copy(), spreading(either(items), False) if items else UNKNOWN
        self.state.rule_out("" if items else f"the loop on line {site.line} has no items")

        def iterate_any() -> FlowState:
            iterate(any_item)
            self.run(command.body)
            return self.state.copy()

        self._repeat(iterate_any, ends_at_continue=True)
        # If each item left stands for any number of words, as a glob does, the body may not run at all.
        self.state = merged([*breaks, self.state, *([entry] if all(map(is_spread, items)) else [])])

    def _run_or_skip(self, body: sh.Block) -> FlowState:
        """Runs a loop's body, and gives the state in which the loop would have ended before it."""
        before = self.state.copy()
        self.run(body)
        return before

    def _iteration(self, iterate: Callable[[], FlowState], breaks: list[FlowState]) -> FlowState:
        """Follows one iteration, with its `break`s and `continue`s. Gives the state in which its test ends the loop."""
        continues: list[FlowState] = []
        self.frames[-1].loops.append((breaks, continues))
        done = iterate()
        self.frames[-1].loops.pop()
        self.state = merged([*continues, self.state])
        return done

    def _repeat(self, iterate: Callable[[], FlowState], ends_at_continue: bool = False) -> None:
        """Iterates until no variable changes, and widens those that still do before the last pass."""
        ends: list[FlowState] = []
        passes = 2 if self.is_coarse else limits.SCRIPT_PASSES
        # Nested loops multiply, so depth is charged for.
        self.step(len(self.frames[-1].loops))
        for number in range(1, passes + 1):
            entry = self.state.copy()
            ends.append(self._iteration(iterate, ends))
            if ends_at_continue:
                ends.append(self.state.copy())
            self.state = merged([entry.copy(), self.state])
            changes = self.state.changes_since(entry).items()
            changing = [name for name, new in changes if new.texts != entry.variables.get(name, Variable()).texts]
            if not changing:
                break
            if number == passes - 1:
                self._widen([name for name in changing if name in entry.variables])
        self.state = merged(ends)
        self.state.status = None

    def _widen(self, names: list[str]) -> None:
        for name in names:
            self.state.variables[name] = self.state.variables[name].widened()
