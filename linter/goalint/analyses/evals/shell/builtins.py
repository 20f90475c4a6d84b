"""The shell's builtins, other than those that ask questions or run more shell."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import Kind
from goalint.analyses.evals.shell import conditions, expansion
from goalint.analyses.evals.shell.call import Call
from goalint.analyses.evals.shell.state import FAILED, GUARD, NONE, STATUS, Jump, State, Way
from goalint.analyses.evals.shell.unknowns import LOOSE, bounds_of, display, is_known
from goalint.analyses.evals.shell.world import in_tree
from goalint.base.errors import Unreadable
from goalint.engine.facts.shell_escapes import unescape

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.machine import States

_LETTERS = {"e": "errexit", "u": "nounset", "E": "errtrace"}
FOLLOWED_OPTIONS = frozenset((*_LETTERS.values(), "pipefail", "nullglob", "inherit_errexit", "lastpipe"))
_UNFOLLOWED = frozenset(("failglob", "nocasematch", "noclobber", "expand_aliases", "posix", "noexec", "C", "n"))


def _refuse(call: Call, what: str) -> Unreadable:
    return Unreadable(f"goalint does not follow {what}", call.frame.line or call.at.line)


def with_options(options: frozenset[str], words: list[str]) -> tuple[frozenset[str], list[str]]:
    """The options after the flags of `set` or `bash`, and the words that follow them."""
    rest = list(words)
    while rest and rest[0][:1] in ("-", "+") and rest[0] not in ("-", "--"):
        flag = rest.pop(0)
        for letter in "" if flag.startswith("--") else flag[1:]:
            name = rest.pop(0) if letter in "oO" and rest else _LETTERS.get(letter, letter)
            if name in FOLLOWED_OPTIONS | _UNFOLLOWED | {"c"} or not is_known(name):
                options = options | {name} if flag[0] == "-" else options - {name}
    return options, rest


def _set(call: Call) -> States:
    options, rest = with_options(call.state.options, list(call.argv[1:]))
    if unfollowed := options - FOLLOWED_OPTIONS:
        raise _refuse(call, f"the shell option {display(min(unfollowed))}")
    state = call.state._replace(options=options)
    if rest:
        state = call.machine.assign(state, "@", tuple(rest[rest[0] == "--" :]), call.used)
    return call.on(state).done()


def _shopt(call: Call) -> States:
    if "-s" not in call.argv and "-u" not in call.argv:
        return call.either(call.check(Kind.ENVIRONMENT))
    flag = "-o" if "-s" in call.argv else "+o"
    return _set(call._replace(argv=("set", *(word for name in call.argv[2:] for word in (flag, name)))))


def _leave(call: Call) -> States:
    jump = Jump.RETURN if call.name == "return" and call.frame.calls else Jump.EXIT
    state = call.state
    if len(call.argv) == 1:
        trapped = state.variables.get("<trapped>") if jump is Jump.EXIT else None
        ends = [state.ending(int(trapped[0]), state.why("<trapped>"))] if trapped else [state]
    elif (bounds := bounds_of(call.argv[1])) and bounds[0] >= 1 and bounds[0] != bounds[1]:
        ends = [state.ending(FAILED, call.used)]
    elif is_known(call.argv[1]):
        ends = [state.ending(int(bounds[0]) % 256 if bounds else 2, call.used | state.why(GUARD))]
    else:
        ends = call.either(call.comparison(), failure=FAILED)
    return [end._replace(jump=jump) for end in ends]


def _loop_jump(call: Call) -> States:
    levels = int((bounds_of("".join(call.argv[1:2])) or (1, 1))[0])
    jump = Jump.BREAK if call.name == "break" else Jump.CONTINUE
    if not call.frame.loops:
        return call.done()
    return [call.state.ending(0)._replace(jump=jump, levels=max(1, min(levels, call.frame.loops)))]


def _echo(call: Call) -> States:
    words, flags = list(call.argv[1:]), ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words).replace(LOOSE, "")
    return call.done(0, (unescape(text, leading_zero=True) if "e" in flags else text) + "\n" * ("n" not in flags))


def _printf(call: Call) -> States:
    words = [word.replace(LOOSE, "") for word in call.argv[1:]]
    target = words[1] if words[:1] == ["-v"] and len(words) > 2 else None
    words = words[2:] if target else words[words[:1] == ["--"] :]
    if not words:
        return call.done(2)
    form, values = words[0], words[1:]
    pieces = re.split(r"(%[-+ #0-9.*]*.)", form)
    slots = [piece for piece in pieces[1::2] if piece != "%%"]
    numeric = [value for place, value in enumerate(values) if slots and slots[place % len(slots)][-1] in "dif"]
    if not is_known(form) or set(slots) - {"%s", "%d"} or any(LOOSE in word for word in call.argv):
        text = call.unknown()
    else:
        text = ""
        while not text or (values and slots):
            for place, piece in enumerate(pieces):
                text += unescape(piece) if place % 2 == 0 else "%" if piece == "%%" else (values or [""]).pop(0)
            if not text and not (values and slots):
                break
    ends = call.done(0, text)
    if target:
        ends = call.on(call.machine.assign(call.state, target, (text,), call.used)).done()
    if any(value and not bounds_of(value) for value in numeric):
        ends.append(call.outcome(call.check(Kind.ACCIDENT), 1, call.unknown()))
    return ends


def _cd(call: Call) -> States:
    target = next((word for word in call.argv[1:] if word not in ("--", "-P", "-L")), "-")
    path = call.unknown() if target == "-" or call.name == "popd" else call.path(target)
    state = call.machine.assign(call.state, "PWD", (path,), NONE)
    present = call.presence(target)
    if present or not in_tree(path) or call.machine.predicate.path.startswith(f"{in_tree(path)}/"):
        return [state.ending(0)]
    failed = call.outcome(call.check(Kind.FOLDER, target), 1)
    return [failed] if present is False else [state.ending(0), failed]


def _trap(call: Call) -> States:
    words = [word for word in call.argv[1:] if word != "--"]
    action, signals = ("-", words) if len(words) == 1 else ("".join(words[:1]), words[1:])
    traps = dict(call.state.traps)
    for signal in ("EXIT" if name == "0" else name.upper() for name in signals):
        if signal in ("DEBUG", "RETURN") and "exit" in action:
            raise _refuse(call, f"a {signal} trap that exits")
        if signal in ("EXIT", "ERR"):
            traps.pop(signal, None)
            traps |= {signal: action} if action not in ("", "-") else {}
    return call.on(call.state._replace(traps=traps)).done()


def _read(call: Call) -> States:
    names, words, plain = [], list(call.argv[1:]), call.name == "read"
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            names.append(word)
        elif word != "-r":
            plain = False
            words = words[1:] if word[-1] in "dnNpuOs" or (word[-1] == "t" and call.name == "read") else words
    names = names or ["REPLY" if call.name == "read" else "MAPFILE"]
    call, text = call.stdin()
    state, stdin = call.state, call.frame.stdin
    if stdin and (not text or (plain and is_known(text) and len(names) == 1 and "\\" not in text)):
        line, newline, rest = text.partition("\n")
        line = line if state.variables.get("IFS") == ("",) else line.strip()
        for name in names:
            state = call.machine.assign(state, name, (line,) if call.name == "read" else (), call.used)
        state = call.machine.store(state, stdin, rest, state.why(stdin))
        return [state.ending(int(not newline and call.name == "read"), call.used)]
    if stdin:
        state = call.machine.store(state, stdin, call.unknown("rest"), state.why(stdin))
    for name in names:
        is_array = call.name != "read" or any(word[0] == "-" and "a" in word for word in call.argv[1:] if word)
        state = call.machine.assign(state, name, (LOOSE * is_array + call.unknown(name),), call.used)
    return [state.ending(status, call.used) for status in ((0, 1) if call.name == "read" else (0,))]


def _shift(call: Call) -> States:
    call, words = expansion.variable(call, "@")
    count = bounds_of("".join(call.argv[1:2]) or "1")
    if not count or count[0] != count[1] or any(LOOSE in word for word in words):
        state = call.machine.assign(call.state, "@", (LOOSE + call.unknown(),), call.used)
        return call.on(state).either(call.comparison())
    if count[0] > len(words):
        return call.done(1)
    return call.on(call.machine.assign(call.state, "@", words[int(count[0]) :], call.used)).done()


def _unset(call: Call) -> States:
    state = call.state
    for name in call.argv[1:]:
        if "-f" in call.argv:
            state = state._replace(functions={key: value for key, value in state.functions.items() if key != name})
        elif "[" in name:
            state = call.machine.assign(state, name.partition("[")[0], (LOOSE + call.unknown(),), call.used)
        elif not name.startswith("-") and name != "PWD":
            state = call.machine.assign(state, name, (), NONE)
    return call.on(state).done()


def _wait(call: Call) -> States:
    if len(call.argv) == 1:
        return call.done()
    job = f"<job {call.argv[-1]}>"
    if status := bounds_of("".join(call.state.variables.get(job, ()))):
        return [call.state.ending(int(status[0]), call.state.why(job))]
    jobs = NONE.union(*(call.state.why(name) for name in call.state.variables if name.startswith("<job ")))
    call = call.using(jobs)
    return call.either(call.comparison(), failure=FAILED)


def _let(call: Call) -> States:
    return conditions.decide_arithmetic(call, ",".join(call.argv[1:]))


def _getopts(call: Call) -> States:
    state, check = call.state, call.check(Kind.ENVIRONMENT)
    for name in (*call.argv[2:3], "OPTARG", "OPTIND"):
        state = call.machine.assign(state, name, (call.unknown(name),), frozenset({(check, Way.OUTPUT)}))
    return call.on(state).either(check)


def _kill(call: Call) -> States:
    if call.argv[-1] in ("0", expansion.variable(call, "$")[1][0]) and "-0" not in call.argv:
        return [call.state.ending(FAILED, call.state.why(GUARD))._replace(jump=Jump.EXIT)]
    return call.disturbing().either(call.check(Kind.RUN if "-0" in call.argv else Kind.ACCIDENT))


def forget_variables(call: Call, exported_only: bool = False) -> State:
    """The state after something that may have set any variable, or any upper-case one."""
    variables = {
        name: words
        for name, words in call.state.variables.items()
        if not name.isidentifier() or name == "PWD" or (exported_only and not name.isupper())
    }
    return call.state._replace(variables=variables).because(STATUS, NONE)


def _succeed(call: Call) -> States:
    return [call.state.ending(0, call.state.why(GUARD))]


BUILTINS: dict[str, Callable[[Call], States]] = {
    **dict.fromkeys((":", "true", "umask", "ulimit", "alias", "unalias", "disown"), _succeed),
    **dict.fromkeys(("exit", "return"), _leave),
    **dict.fromkeys(("break", "continue"), _loop_jump),
    **dict.fromkeys(("test", "["), conditions.run_test),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(
        ("type", "hash", "which"), lambda call: call.either(call.check(Kind.ENVIRONMENT), call.argv, call.unknown())
    ),
    "false": lambda call: call.done(1),
    "pwd": lambda call: call.done(0, call.state.folder + "\n"),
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
