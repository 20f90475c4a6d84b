"""A simple command: its assignments and redirects, and finding what it calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import Kind
from goalint.analyses.evals.shell import builtins, expansion, launchers, tools
from goalint.analyses.evals.shell.call import Call
from goalint.analyses.evals.shell.expansion import SUBSTITUTED
from goalint.analyses.evals.shell.state import GUARD, NONE, STATUS, USED, Causes, Frame, Jump, State, Way
from goalint.analyses.evals.shell.unknowns import LOOSE
from goalint.engine.facts import shell as sh
from goalint.engine.shell.builtins import Declaration, declaration_in
from goalint.engine.shell.unknowns import is_known

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.machine import Machine, States

_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin")
_STREAMS = {"/dev/null": "", "/dev/stdout": "1", "/dev/stderr": "2", "/dev/tty": ""}


def run_simple(machine: Machine, node: sh.Simple, start: State, frame: Frame) -> States:
    if SUBSTITUTED in start.variables:
        start = start.holding(SUBSTITUTED, ())
    if (declaration := declaration_in(node)) and node.name not in start.functions:
        return _declare(Call(machine, start, frame, node.at, (declaration.command,)), declaration)
    ends = []
    for state, argv in expansion.fields_of(machine, node.words, start, frame):
        call = Call(machine, state, frame, node.at, argv)
        ends += [state] if state.jump else _redirect(call, node.redirects, lambda ready: _assigned(ready, node))
    return [end.holding(SUBSTITUTED, ()) if end.variables.get(SUBSTITUTED) else end for end in ends]


def run_redirected(machine: Machine, node: sh.Redirected, state: State, frame: Frame) -> States:
    entered: list[Causes] = []

    def proceed(call: Call) -> States:
        ends = machine.run(node.command, [call.state], call.frame)
        entered.extend(end.why(STATUS) for end in ends)
        return ends

    ends = _redirect(Call(machine, state, frame, node.at, ("<",)), node.redirects, proceed)
    unopened = [end for end in ends if end.why(STATUS) not in entered]
    return [end for end in ends if end.why(STATUS) in entered] + machine.check_errors(unopened, node.at, frame)


def _assigned(call: Call, node: sh.Simple) -> States:
    """Makes the assignments: for good if there is no command, and otherwise for that command alone."""
    states = [call.state]
    for assignment in node.assignments:
        states = [end for state in states for end in _assign(call.on(state), assignment)]
    if not call.argv:
        return [
            state
            if state.jump
            else state.ending(int((state.variables.get(SUBSTITUTED) or "0")[0]), state.why(SUBSTITUTED))
            for state in states
        ]
    if not node.assignments:
        return dispatch(call)
    names, ends = [assignment.name for assignment in node.assignments], []
    for state in states:
        inner = call.on(state._replace(exported=state.exported.union(names), answers={}))
        ends += [state] if state.jump else dispatch(inner.using(call.used))
    return [_restored(end, call.state, names)._replace(exported=call.state.exported, answers={}) for end in ends]


def _restored(state: State, before: State, names: list[str]) -> State:
    state = state._replace(variables={name: words for name, words in state.variables.items() if name not in names})
    for name in names:
        state = state.holding(name, before.variables[name], before.why(name)) if name in before.variables else state
    return state


def _assign(call: Call, assignment: sh.Assignment, prepare: Callable[[State, str], State] | None = None) -> States:
    """`prepare` declares the variable, after its value is expanded and before it is set."""
    machine, name, ends = call.machine, assignment.name, []
    if call.state.jump:
        return [call.state]
    is_array = any(isinstance(part, sh.Array) for part in assignment.value.parts)
    for state, segments in expansion.segments_of(machine, assignment.value, call.state.because(USED, NONE), call.frame):
        words = tuple(segments[0].values) if is_array else (expansion.joined(segments),)
        here = call._replace(state=prepare(state, name) if prepare else state, at=assignment.at)
        if assignment.append or assignment.index:
            here, old = expansion.variable(here, name)
            words = (*old, *words) if is_array else ("".join(old[:1]) + words[0], *old[1:])
        if assignment.index or f"<typed {name}>" in here.state.variables or len(words) > 200:
            words = (LOOSE + here.unknown(name),)
        ends.append(state if state.jump else machine.assign(here.state, name, words, here.used).also(USED, call.used))
    return ends


def _declare(call: Call, declaration: Declaration) -> States:
    """`local` and its like succeed whatever their `$(…)` did."""
    if declaration.letters & set("pfFn"):
        return launchers.anything(call) if "n" in declaration.letters else call.program(Kind.ENVIRONMENT)

    def prepare(state: State, name: str) -> State:
        if call.frame.calls and declaration.makes_locals:
            state = _localised(state, name, call.frame.calls)
        if declaration.exports:
            state = state._replace(exported=state.exported | {name})
        return state.holding(f"<typed {name}>", ()) if declaration.letters & set("Ailu") else state

    states = [call.state]
    for word in declaration.operands:
        assignment = sh.assignment_in(word)
        name = assignment.name if assignment else word.literal
        if name is None:
            ends = [pair for state in states for pair in expansion.fields_of(call.machine, [word], state, call.frame)]
            states = [builtins.forget_variables(call.on(state), exported_only=True) for state, _ in ends]
        elif assignment:
            states = [end for state in states for end in _assign(call.on(state), assignment, prepare)]
        else:
            states = [prepare(state, name) for state in states]
    status = int(call.name == "local" and not call.frame.calls)
    return [state if state.jump else state.ending(status, state.why(GUARD)) for state in states]


def _localised(state: State, name: str, depth: int) -> State:
    saved = f"<local {depth}>{name}"
    if saved in state.variables:
        return state
    return state.holding(saved, state.variables.get(name, ("<inherited>",)), state.why(name)).holding(name, ())


def _redirect(call: Call, redirects: tuple[sh.Redirect, ...], proceed: Callable[[Call], States]) -> States:
    if not redirects:
        return proceed(call)
    redirect, ends = redirects[0], []
    for state, target in expansion.text_of(call.machine, redirect.target, call.state.because(USED, NONE), call.frame):
        opened, failed = ([], [state]) if state.jump else _open(call.on(state), redirect, target)
        ends += failed
        for ready in opened:
            inner = _redirect(ready.on(ready.state.because(USED, call.used)), redirects[1:], proceed)
            fresh = ready.frame.stdin if ready.frame.stdin != call.frame.stdin else None
            ends += [end.without_file(fresh) if fresh else end for end in inner]
    return ends


def _open(call: Call, redirect: sh.Redirect, target: str) -> tuple[list[Call], States]:
    """The calls that can go ahead after a redirect, and the states in which it failed."""
    operator, frame = redirect.operator, call.frame
    if operator.startswith("<"):
        if operator in ("<&", "<>") or redirect.descriptor not in ("", "0"):
            return [call._replace(frame=frame._replace(stdin=None)) if not redirect.descriptor else call], []
        if operator == "<":
            readable, failed = tools.read_files(call._replace(argv=(*call.argv, "<", target)), [target], Kind.CONTENT)
        else:
            readable, failed = [(call, target + "\n" * (operator == "<<<"))], []
        pipe = f"|{redirect.at}{len(frame.trail)}"
        inner = call._replace(frame=frame._replace(stdin=pipe))
        return [inner.on(call.machine.store(each.state, pipe, text, each.used)) for each, text in readable], failed
    stream = target if operator == ">&" and (target.isdigit() or target == "-") else _STREAMS.get(target)
    if stream is None:
        sink: str | None = call.path(target)
        call = _created(call, call.path(target), append=operator.endswith(">>"))
    else:
        sink = {"1": frame.stdout, "2": frame.stderr}.get(stream)
    both = operator.startswith("&") or (operator == ">&" and stream is None)
    if both or redirect.descriptor in ("", "1"):
        frame = frame._replace(stdout=sink)
    if both or redirect.descriptor == "2":
        frame = frame._replace(stderr=sink)
    return [call._replace(frame=frame)], []


def _created(call: Call, path: str, append: bool) -> Call:
    state = call.state._replace(answers={key: v for key, v in call.state.answers.items() if path not in str(key)})
    if append and state.files.get(path) is not None:
        return call.on(state)
    if append and path not in state.files:
        # What was there before may come from the work.
        check = call._replace(argv=(">>", path)).check(Kind.ENVIRONMENT)
        return call.on(call.machine.store(state, path, call.unknown(path), frozenset({(check, Way.OUTPUT)})))
    return call.on(call.machine.store(state, path, "", NONE))


def dispatch(call: Call, functions: bool = True) -> States:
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
        return launchers.anything(call)
    return tools.run(call) if command.rpartition("/")[0] in _SYSTEM_FOLDERS else tools.run_program(call)


def _may_be_function(call: Call) -> bool:
    """Whether a command's name is computed, as when a script finds its own `test_` functions."""
    command = call.argv[0]
    if is_known(command) or "/" in command or not call.state.functions:
        return False
    return any(check.kind is not Kind.ENVIRONMENT or not check.argv[0].isupper() for check, _ in call.used)


def _function(call: Call, function: sh.Function) -> States:
    depth, before = call.frame.calls + 1, call.state
    frame = call.frame._replace(calls=depth, loops=0).within(call.at)
    if call.frame.line is None and f"<foreign {function.name}>" in before.variables:
        frame = frame._replace(line=call.at.line)
    start = before.holding("@", call.argv[1:], call.used)
    hidden = "ERR" in start.traps and "errtrace" not in start.options
    if hidden:
        start = start._replace(traps={name: text for name, text in start.traps.items() if name != "ERR"})
    ends = []
    for end in call.machine.run(function.body, [start], frame):
        prefix = f"<local {depth}>"
        saved = {name.removeprefix(prefix): name for name in end.variables if name.startswith(prefix)}
        variables = {name: words for name, words in end.variables.items() if name not in {*saved, *saved.values()}}
        after = end._replace(variables=variables, jump=None if end.jump is Jump.RETURN else end.jump)
        for name, slot in saved.items():
            if end.variables[slot] != ("<inherited>",):
                after = after.holding(name, end.variables[slot], end.why(slot))
        if hidden:
            after = after._replace(traps={"ERR": before.traps["ERR"], **after.traps})
        ends.append(_restored(after, before, ["@"]).because(GUARD, before.why(GUARD)))
    return ends
