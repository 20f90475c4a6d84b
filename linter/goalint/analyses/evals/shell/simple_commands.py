"""Runs a simple command: expands its words, opens its redirects, makes its assignments and finds what it calls.

    K=v check "$f" > log    # each step may fork the path, and the next one is taken on each of the results

`dispatch` then finds the model of the function, builtin or tool that the first word names. A `CommandCall` is the
command on one path. The *causes* that are passed along are the checks that a value depends on: see `state`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.shell import builtins, expansion, launchers, tools
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.expansion import SUBSTITUTED
from goalint.analyses.evals.shell.state import (
    INPUTS,
    NONE,
    REACHED,
    SOURCED,
    STATUS,
    TYPED,
    Causes,
    Context,
    Influence,
    Jump,
    State,
)
from goalint.analyses.evals.shell.unknowns import ANY_WORDS
from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell.builtins import Declaration, declaration_in
from goalint.engine.shell.unknowns import is_known

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import Executor, States

_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin")
_STREAMS = {"/dev/null": "", "/dev/stdout": "1", "/dev/stderr": "2", "/dev/tty": ""}
"""The descriptor that each device stands for. An empty one discards what it is given."""
_WAS_INHERITED = ("<inherited>",)
"""What a local saves as the value that it hides, when the script had not set the variable."""


def run_simple(executor: Executor, node: sh.Simple, start: State, context: Context) -> States:
    if SUBSTITUTED in start.variables:
        start = start.with_variable(SUBSTITUTED, ())
    if (declaration := declaration_in(node)) and node.name not in start.functions:
        return _declare(CommandCall(executor, start, context, node.at, (declaration.command,)), declaration)
    ends = []
    for state, argv in expansion.fields_of(executor, node.words, start, context):
        call = CommandCall(executor, state, context, node.at, argv)
        ends += [state] if state.jump else _redirect(call, node.redirects, lambda ready: _assign_and_run(ready, node))
    return [end.with_variable(SUBSTITUTED, ()) if end.variables.get(SUBSTITUTED) else end for end in ends]


def run_redirected(executor: Executor, node: sh.Redirected, state: State, context: Context) -> States:
    """A compound command with redirects. `set -e` applies here only to a redirect that fails."""
    entered: list[Causes] = []  # By the causes of their status, the command's own ends are told from a redirect's.

    def proceed(call: CommandCall) -> States:
        ends = executor.run(node.command, [call.state], call.context)
        entered.extend(end.causes_of(STATUS) for end in ends)
        return ends

    ends = _redirect(CommandCall(executor, state, context, node.at, ("<",)), node.redirects, proceed)
    unopened = [end for end in ends if end.causes_of(STATUS) not in entered]
    return [end for end in ends if end.causes_of(STATUS) in entered] + executor.check_errors(unopened, node.at, context)


def _assign_and_run(call: CommandCall, node: sh.Simple) -> States:
    """Makes the assignments: for good if there is no command, and otherwise for that command alone."""
    states = [call.state]
    for assignment in node.assignments:
        states = [end for state in states for end in _assign(call.in_state(state), assignment)]
    if not call.argv:  # `x=$(cmd)` has the status of cmd, and `x=1` has 0.
        return [
            state
            if state.jump
            else state.with_status(int((state.variables.get(SUBSTITUTED) or "0")[0]), state.causes_of(SUBSTITUTED))
            for state in states
        ]
    if not node.assignments:
        return dispatch(call)
    names, ends = [assignment.name for assignment in node.assignments], []
    for state in states:
        inner = call.in_state(state._replace(exported=state.exported.union(names), answers={}))
        ends += [state] if state.jump else dispatch(inner.depending_on(call.causes))
    return [_restored(end, call.state, names)._replace(exported=call.state.exported, answers={}) for end in ends]


def _restored(state: State, before: State, names: list[str]) -> State:
    """`state`, with the variables in `names` as they were `before`."""
    state = state._replace(variables={name: words for name, words in state.variables.items() if name not in names})
    for name in names:
        state = (
            state.with_variable(name, before.variables[name], before.causes_of(name))
            if name in before.variables
            else state
        )
    return state


def _assign(
    call: CommandCall, assignment: sh.Assignment, prepare: Callable[[State, str], State] | None = None
) -> States:
    """`prepare` declares the variable, after its value is expanded and before it is set."""
    executor, name, ends = call.executor, assignment.name, []
    if call.state.jump:
        return [call.state]
    is_array = any(isinstance(part, sh.Array) for part in assignment.value.parts)
    for state, segments in expansion.segments_of(
        executor, assignment.value, call.state.with_causes(INPUTS, NONE), call.context
    ):
        words = tuple(segments[0].values) if is_array else (expansion.joined(segments),)
        here = call._replace(state=prepare(state, name) if prepare else state, at=assignment.at)
        if assignment.append or assignment.index:
            here, old = expansion.variable(here, name)
            words = (*old, *words) if is_array else ("".join(old[:1]) + words[0], *old[1:])
        if assignment.index or TYPED + name in here.state.variables or len(words) > limits.EVAL_ELEMENTS:
            words = (ANY_WORDS + here.unknown(name),)
        ends.append(
            state
            if state.jump
            else executor.assign(here.state, name, words, here.causes).adding_causes(INPUTS, call.causes)
        )
    return ends


def _declare(call: CommandCall, declaration: Declaration) -> States:
    """`local` and its like succeed whatever their `$(…)` did."""
    if declaration.letters & set("pfFn"):  # `-p`, `-f` and `-F` only ask. With `-n`, any variable may be set.
        return (
            launchers.run_unknown_code(call) if "n" in declaration.letters else call.as_program(CheckKind.ENVIRONMENT)
        )

    def prepare(state: State, name: str) -> State:
        if call.context.calls and declaration.makes_locals:
            state = _localised(state, name, call.context.calls)
        if declaration.exports:
            state = state._replace(exported=state.exported | {name})
        return state.with_variable(TYPED + name, ()) if declaration.letters & set("Ailu") else state

    states = [call.state]
    for word in declaration.operands:
        assignment = sh.assignment_in(word)
        name = assignment.name if assignment else word.literal
        if name is None:
            ends = [
                pair for state in states for pair in expansion.fields_of(call.executor, [word], state, call.context)
            ]
            states = [builtins.forget_variables(call.in_state(state), exported_only=True) for state, _ in ends]
        elif assignment:
            states = [end for state in states for end in _assign(call.in_state(state), assignment, prepare)]
        else:
            states = [prepare(state, name) for state in states]
    status = int(call.name == "local" and not call.context.calls)
    return [state if state.jump else state.with_status(status, state.causes_of(REACHED)) for state in states]


def _localised(state: State, name: str, depth: int) -> State:
    """Makes `name` a local of the call at `depth`, and saves what it hides."""
    saved = f"<local {depth}>{name}"
    if saved in state.variables:
        return state
    hidden = state.variables.get(name, _WAS_INHERITED)
    return state.with_variable(saved, hidden, state.causes_of(name)).with_variable(name, ())


def _redirect(
    call: CommandCall, redirects: tuple[sh.Redirect, ...], proceed: Callable[[CommandCall], States]
) -> States:
    """Opens the redirects in turn, and then calls `proceed` on each path on which all of them opened."""
    if not redirects:
        return proceed(call)
    redirect, ends = redirects[0], []
    for state, target in expansion.text_of(
        call.executor, redirect.target, call.state.with_causes(INPUTS, NONE), call.context
    ):
        opened, failed = ([], [state]) if state.jump else _open(call.in_state(state), redirect, target)
        ends += failed
        for ready in opened:
            inner = _redirect(ready.in_state(ready.state.with_causes(INPUTS, call.causes)), redirects[1:], proceed)
            fresh = ready.context.stdin if ready.context.stdin != call.context.stdin else None
            ends += [end.without_file(fresh) if fresh else end for end in inner]
    return ends


def _open(call: CommandCall, redirect: sh.Redirect, target: str) -> tuple[list[CommandCall], States]:
    """The calls that can go ahead after a redirect, and the states in which it failed."""
    operator, context = redirect.operator, call.context
    if operator.startswith("<"):
        if operator in ("<&", "<>") or redirect.descriptor not in ("", "0"):
            return [call._replace(context=context._replace(stdin=None)) if not redirect.descriptor else call], []
        if operator == "<":
            readable, failed = tools.read_files(
                call._replace(argv=(*call.argv, "<", target)), [target], CheckKind.CONTENT
            )
        else:
            readable, failed = [(call, target + "\n" * (operator == "<<<"))], []
        pipe = f"|{redirect.at}{len(context.call_path)}"
        inner = call._replace(context=context._replace(stdin=pipe))
        return [
            inner.in_state(call.executor.store(each.state, pipe, text, each.causes)) for each, text in readable
        ], failed
    stream = target if operator == ">&" and (target.isdigit() or target == "-") else _STREAMS.get(target)
    if stream is None:
        sink: str | None = call.path(target)
        call = _created(call, call.path(target), append=operator.endswith(">>"))
    else:
        sink = {"1": context.stdout, "2": context.stderr}.get(stream)
    both = operator.startswith("&") or (operator == ">&" and stream is None)
    if both or redirect.descriptor in ("", "1"):
        context = context._replace(stdout=sink)
    if both or redirect.descriptor == "2":
        context = context._replace(stderr=sink)
    return [call._replace(context=context)], []


def _created(call: CommandCall, path: str, append: bool) -> CommandCall:
    """Opens a file for writing, which voids the earlier answers about it."""
    state = call.state._replace(answers={key: v for key, v in call.state.answers.items() if path not in str(key)})
    if append and state.files.get(path) is not None:
        return call.in_state(state)
    if append and path not in state.files:
        # What was there before may come from the work.
        check = call._replace(argv=(">>", path)).check(CheckKind.ENVIRONMENT)
        return call.in_state(
            call.executor.store(state, path, call.unknown(path), frozenset({(check, Influence.OUTPUT)}))
        )
    return call.in_state(call.executor.store(state, path, "", NONE))


def dispatch(call: CommandCall, functions: bool = True) -> States:
    """Runs a function, a builtin, a tool whose ways are known, or some program."""
    command = call.argv[0]
    if functions and command in call.state.functions:
        return _function(call, call.state.functions[command])
    if command in builtins.BUILTINS:
        return builtins.BUILTINS[command](call)
    if is_known(command) and command.rpartition("/")[0] in _SYSTEM_FOLDERS and call.name in builtins.ALSO_PROGRAMS:
        return builtins.BUILTINS[call.name](call)
    if launcher := launchers.launcher_for(call):
        return launcher(call)
    if functions and _may_be_function(call):
        return launchers.run_unknown_code(call)
    return tools.run(call) if command.rpartition("/")[0] in _SYSTEM_FOLDERS else tools.run_program(call)


def _may_be_function(call: CommandCall) -> bool:
    """Whether a command's name is computed, as when a script finds its own `test_` functions."""
    command = call.argv[0]
    if is_known(command) or "/" in command or not call.state.functions:
        return False
    return any(check.kind is not CheckKind.ENVIRONMENT or not check.argv[0].isupper() for check, _ in call.causes)


def _function(call: CommandCall, function: sh.Function) -> States:
    """Runs a function with its own arguments, and then puts back what its locals hid."""
    depth, before = call.context.calls + 1, call.state
    context = call.context._replace(calls=depth, loops=0).within(call.at)
    if call.context.line is None and SOURCED + function.name in before.variables:
        context = context._replace(line=call.at.line)
    start = before.with_variable("@", call.argv[1:], call.causes)
    hidden = "ERR" in start.traps and "errtrace" not in start.options
    if hidden:
        start = start._replace(traps={name: text for name, text in start.traps.items() if name != "ERR"})
    ends = []
    for end in call.executor.run(function.body, [start], context):
        prefix = f"<local {depth}>"
        saved = {name.removeprefix(prefix): name for name in end.variables if name.startswith(prefix)}
        variables = {name: words for name, words in end.variables.items() if name not in {*saved, *saved.values()}}
        after = end._replace(variables=variables, jump=None if end.jump is Jump.RETURN else end.jump)
        for name, slot in saved.items():
            if end.variables[slot] != _WAS_INHERITED:
                after = after.with_variable(name, end.variables[slot], end.causes_of(slot))
        if hidden:
            after = after._replace(traps={"ERR": before.traps["ERR"], **after.traps})
        ends.append(_restored(after, before, ["@"]).with_causes(REACHED, before.causes_of(REACHED)))
    return ends
