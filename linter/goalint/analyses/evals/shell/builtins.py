"""What the builtins do to a state, and what they exit with. `_SYNTAX` takes their arguments apart.

Each model takes a `CommandCall`, the command on one path, and returns a state for each way in which it can end.
Those that ask questions are in `conditions`, and those that run more shell in `launchers`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.shell import conditions, expansion
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.premises import in_tree
from goalint.analyses.evals.shell.state import (
    FAILED,
    JOB_STATUS,
    NONE,
    REACHED,
    STATUS,
    TRAPPED_STATUS,
    Influence,
    Jump,
    State,
)
from goalint.analyses.evals.shell.unknowns import ANY_WORDS, bounds_of, display
from goalint.base.errors import Unreadable
from goalint.engine.shell import printf
from goalint.engine.shell.builtins import BuiltinSyntax
from goalint.engine.shell.unknowns import UNKNOWN, is_known

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import States

_SYNTAX = BuiltinSyntax[str](text=str, value=str)
FOLLOWED_OPTIONS = frozenset(("errexit", "nounset", "errtrace", "pipefail", "nullglob", "inherit_errexit", "lastpipe"))
_UNFOLLOWED = frozenset(("failglob", "nocasematch", "noclobber", "expand_aliases", "posix", "noexec", "C", "n"))
"""A script that turns one of these on is a gap. `C` and `n` are short for `noclobber` and `noexec`."""


def _refuse(call: CommandCall, what: str) -> Unreadable:
    return Unreadable(f"goalint does not follow {what}", call.context.line or call.at.line)


def with_options(options: frozenset[str], words: Sequence[str]) -> tuple[frozenset[str], Sequence[str] | None]:
    """The options that matter after the flags of `set` or `bash`, and the operands, if it is given any."""
    switches, operands = _SYNTAX.set(words)
    for name, is_on in switches:
        if name in FOLLOWED_OPTIONS | _UNFOLLOWED | {"c"} or not is_known(name):
            options = options | {name} if is_on else options - {name}
    return options, operands


def _set(call: CommandCall) -> States:
    options, operands = with_options(call.state.options, call.argv[1:])
    if unfollowed := options - FOLLOWED_OPTIONS:
        raise _refuse(call, f"the shell option {display(min(unfollowed))}")
    state = call.state._replace(options=options)
    if operands is not None:
        state = call.executor.assign(state, "@", tuple(operands), call.causes)
    return call.in_state(state).exit_with()


def _shopt(call: CommandCall) -> States:
    if "-s" not in call.argv and "-u" not in call.argv:
        return call.pass_or_fail(call.check(CheckKind.ENVIRONMENT))
    flag = "-o" if "-s" in call.argv else "+o"
    return _set(call._replace(argv=("set", *(word for name in call.argv[2:] for word in (flag, name)))))


def _leave(call: CommandCall) -> States:
    """`exit` and `return`. In a trap, a bare `exit` keeps the status that set the trap off."""
    jump = Jump.RETURN if call.name == "return" and call.context.calls else Jump.EXIT
    state = call.state
    if len(call.argv) == 1:
        trapped = state.variables.get(TRAPPED_STATUS) if jump is Jump.EXIT else None
        ends = [state.with_status(int(trapped[0]), state.causes_of(TRAPPED_STATUS))] if trapped else [state]
    elif (bounds := bounds_of(call.argv[1])) and bounds[0] >= 1 and bounds[0] != bounds[1]:  # Unknown, but not 0.
        ends = [state.with_status(FAILED, call.causes)]
    elif is_known(call.argv[1]):
        ends = [state.with_status(int(bounds[0]) % 256 if bounds else 2, call.causes | state.causes_of(REACHED))]
    else:
        ends = call.pass_or_fail(call.comparison(), failure=FAILED)
    return [end._replace(jump=jump) for end in ends]


def _loop_jump(call: CommandCall) -> States:
    """`break` and `continue`."""
    loops_left = int((bounds_of("".join(call.argv[1:2])) or (1, 1))[0])
    jump = Jump.BREAK if call.name == "break" else Jump.CONTINUE
    if not call.context.loops:
        return call.exit_with()
    return [call.state.with_status(0)._replace(jump=jump, loops_left=max(1, min(loops_left, call.context.loops)))]


def _echo(call: CommandCall) -> States:
    echo = _SYNTAX.echo(call.argv[1:])
    return call.exit_with(0, echo.output(" ".join(echo.operands).replace(ANY_WORDS, "")))


def _printf(call: CommandCall) -> States:
    given = _SYNTAX.printf([word.replace(ANY_WORDS, "") for word in call.argv[1:]])
    if given is None:
        return call.exit_with(2)
    text = printf.formatted(given.form, given.values)
    if UNKNOWN in text or not is_known(given.form) or any(ANY_WORDS in word for word in call.argv):
        text = call.unknown()
    ends = call.exit_with(0, text)
    if given.variable:
        ends = call.in_state(call.executor.assign(call.state, given.variable, (text,), call.causes)).exit_with()
    if any(value and not bounds_of(value) for value in printf.numeric_arguments(given.form, given.values)):
        ends.append(call.outcome(call.check(CheckKind.ACCIDENT), 1, call.unknown()))
    return ends


def _cd(call: CommandCall) -> States:
    """It can fail only on a folder of the tree that may be missing. Where `popd` leads is unknown."""
    folder = None if call.name == "popd" else _SYNTAX.cd(call.argv[1:])
    target, path = ("-", call.unknown()) if folder is None else (folder, call.path(folder))
    state = call.executor.assign(call.state, "PWD", (path,), NONE)
    present = call.exists(target)
    if present or not in_tree(path) or call.executor.predicate.path.startswith(f"{in_tree(path)}/"):
        return [state.with_status(0)]
    failed = call.outcome(call.check(CheckKind.FOLDER, target), 1)
    return [failed] if present is False else [state.with_status(0), failed]


def _trap(call: CommandCall) -> States:
    action, signals = _SYNTAX.trap(call.argv[1:])
    traps = dict(call.state.traps)
    for signal in signals:
        if signal in ("DEBUG", "RETURN") and action and "exit" in action:
            raise _refuse(call, f"a {signal} trap that exits")
        if signal in ("EXIT", "ERR"):
            traps.pop(signal, None)
            traps |= {signal: action} if action else {}
    return call.in_state(call.state._replace(traps=traps)).exit_with()


def _read(call: CommandCall) -> States:
    """A known line is read exactly when it goes whole into one variable. Otherwise the variables become unknown."""
    names, is_array, letters = _SYNTAX.read(call.name, call.argv[1:])
    plain = not is_array and letters in ("", "r")
    call, text = call.stdin()
    state, stdin = call.state, call.context.stdin
    if stdin and (not text or (plain and is_known(text) and len(names) == 1 and "\\" not in text)):
        line, newline, rest = text.partition("\n")
        line = line if state.variables.get("IFS") == ("",) else line.strip()
        for name in names:
            state = call.executor.assign(state, name, (line,) if call.name == "read" else (), call.causes)
        state = call.executor.store(state, stdin, rest, state.causes_of(stdin))
        return [state.with_status(int(not newline and call.name == "read"), call.causes)]
    if stdin:
        state = call.executor.store(state, stdin, call.unknown("rest"), state.causes_of(stdin))
    for name in names:
        state = call.executor.assign(state, name, (ANY_WORDS * is_array + call.unknown(name),), call.causes)
    return [state.with_status(status, call.causes) for status in ((0, 1) if call.name == "read" else (0,))]


def _shift(call: CommandCall) -> States:
    call, words = expansion.variable(call, "@")
    count = bounds_of("".join(call.argv[1:2]) or "1")
    if not count or count[0] != count[1] or any(ANY_WORDS in word for word in words):
        state = call.executor.assign(call.state, "@", (ANY_WORDS + call.unknown(),), call.causes)
        return call.in_state(state).pass_or_fail(call.comparison())
    if count[0] > len(words):
        return call.exit_with(1)
    return call.in_state(call.executor.assign(call.state, "@", words[int(count[0]) :], call.causes)).exit_with()


def _unset(call: CommandCall) -> States:
    state = call.state
    options, names = _SYNTAX.options(call.argv[1:])
    for name in names:
        if "f" in options:
            state = state._replace(functions={key: value for key, value in state.functions.items() if key != name})
        elif "[" in name:
            state = call.executor.assign(state, name.partition("[")[0], (ANY_WORDS + call.unknown(),), call.causes)
        elif name != "PWD":
            state = call.executor.assign(state, name, (), NONE)
    return call.in_state(state).exit_with()


def _wait(call: CommandCall) -> States:
    if len(call.argv) == 1:
        return call.exit_with()
    job = JOB_STATUS + call.argv[-1]
    if status := bounds_of("".join(call.state.variables.get(job, ()))):
        return [call.state.with_status(int(status[0]), call.state.causes_of(job))]
    jobs = NONE.union(*(call.state.causes_of(name) for name in call.state.variables if name.startswith(JOB_STATUS)))
    call = call.depending_on(jobs)
    return call.pass_or_fail(call.comparison(), failure=FAILED)


def _let(call: CommandCall) -> States:
    return conditions.decide_arithmetic(call, ",".join(call.argv[1:]))


def _getopts(call: CommandCall) -> States:
    state, check = call.state, call.check(CheckKind.ENVIRONMENT)
    for name in (*call.argv[2:3], "OPTARG", "OPTIND"):
        state = call.executor.assign(state, name, (call.unknown(name),), frozenset({(check, Influence.OUTPUT)}))
    return call.in_state(state).pass_or_fail(check)


def _kill(call: CommandCall) -> States:
    """A script that kills itself fails. `kill -0` is a check on another process."""
    if call.argv[-1] in ("0", expansion.variable(call, "$")[1][0]) and "-0" not in call.argv:
        return [call.state.with_status(FAILED, call.state.causes_of(REACHED))._replace(jump=Jump.EXIT)]
    return call.forgetting_files().pass_or_fail(call.check(CheckKind.RUN if "-0" in call.argv else CheckKind.ACCIDENT))


def forget_variables(call: CommandCall, exported_only: bool = False) -> State:
    """The state after something that may have set any variable, or any upper-case one."""
    variables = {
        name: words
        for name, words in call.state.variables.items()
        if not name.isidentifier() or name == "PWD" or (exported_only and not name.isupper())
    }
    return call.state._replace(variables=variables).with_causes(STATUS, NONE)


def _succeed(call: CommandCall) -> States:
    return [call.state.with_status(0, call.state.causes_of(REACHED))]


BUILTINS: dict[str, Callable[[CommandCall], States]] = {
    **dict.fromkeys((":", "true", "umask", "ulimit", "alias", "unalias", "disown"), _succeed),
    **dict.fromkeys(("exit", "return"), _leave),
    **dict.fromkeys(("break", "continue"), _loop_jump),
    **dict.fromkeys(("test", "["), conditions.run_test),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(
        ("type", "hash", "which"),
        lambda call: call.pass_or_fail(call.check(CheckKind.ENVIRONMENT), call.argv, call.unknown()),
    ),
    "false": lambda call: call.exit_with(1),
    "pwd": lambda call: call.exit_with(0, call.state.folder + "\n"),
    "echo": _echo,
    "printf": _printf,
    "set": _set,
    "shopt": _shopt,
    "trap": _trap,
    "shift": _shift,
    "unset": _unset,
    "wait": _wait,
    "let": _let,
    "getopts": _getopts,
    "kill": _kill,
}
ALSO_PROGRAMS = frozenset(("true", "false", "echo", "printf", "test", "[", "pwd"))
"""The builtins that behave alike when they are called by a path, such as `/bin/true`."""
