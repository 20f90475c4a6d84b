"""Commands that run other commands or code: wrappers, shells, `eval`, `source` and interpreters."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import Check, Kind
from goalint.analyses.evals.shell import builtins, invocation, tools
from goalint.analyses.evals.shell.call import Call
from goalint.analyses.evals.shell.state import FAILED, NONE, STATUS, Jump, State, Way
from goalint.analyses.evals.shell.unknowns import LOOSE, display
from goalint.analyses.evals.shell.world import in_tree
from goalint.engine.facts import shell as sh
from goalint.engine.shell.unknowns import is_known, known_pieces
from goalint.engine.shell.wrappers import SHELLS, Unwrapped, WrapperKind, unwrap

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.machine import States

_SETTINGS = ("activate", ".env", ".envrc", ".bashrc", ".profile", ".bash_profile", "env")
_IDLE_SCRIPT = r"""\s*((process\.)?exit\(? ?0?\)?|(console\.log|print|puts)\(? ?(['"])[^'"$#@]*\4\)?|true|1);?\s*"""


def launcher_for(call: Call) -> Callable[[Call], States] | None:
    if wrapped := unwrap((call.name, *call.argv[1:]), [WrapperKind.TRANSPARENT]):
        return lambda call: _wrapper(call, wrapped)
    if call.name in SHELLS:
        return _shell
    if re.fullmatch(r"python[0-9.]*", call.name):
        return _python
    if call.name in ("node", "perl", "ruby") and call.argv[1:2] == ("-e",) and len(call.argv) == 3:
        return _one_liner
    if call.argv[0] in ("source", ".") and len(call.argv) > 1:
        return _source
    if "/" in call.argv[0] and call.state.files.get(call.path(call.argv[0])):
        return _own_script
    return _eval if call.argv[0] == "eval" else None


def anything(call: Call) -> States:
    """Code that is not known runs in this shell: it may set any variable, and may end the script."""
    ends = call.on(builtins.forget_variables(call)).program()
    return ends + [end._replace(jump=Jump.EXIT) for end in ends if end.status]


def _wrapper(call: Call, wrapped: Unwrapped) -> States:
    name, state = wrapped.name, call.state
    if wrapped.runs_nothing:
        return call.either(call.check(Kind.ENVIRONMENT), call.argv, call.unknown())
    if name == "env" and "-C" in call.argv:
        return call.program()
    for place in wrapped.assignments:
        variable, _, value = call.argv[place].partition("=")
        if variable.isidentifier():
            state = state.holding(variable, (value,), call.used)._replace(exported=state.exported | {variable})
    if not wrapped.command:
        if name == "exec":
            return _redirect_for_good(call)
        return call.using(frozenset({(call.check(Kind.ENVIRONMENT), Way.OUTPUT)})).done(0, call.unknown())
    inner = call._replace(argv=tuple(wrapped.command), state=state)
    ends = invocation.dispatch(inner, functions=name == "time")
    if name in ("timeout", "gtimeout") and inner.name in (*SHELLS, "sleep", "tail"):
        ends.append(call.outcome(call.check(Kind.RUN), 124))
    if name == "exec":
        return [end._replace(jump=Jump.EXIT, traps={}) for end in ends]
    if name in ("command", "builtin", "time"):
        return ends
    return [end._replace(variables=call.state.variables, exported=call.state.exported, jump=None) for end in ends]


def _redirect_for_good(call: Call) -> States:
    """After `exec >file`, what later commands add to the file is not followed."""
    state = call.state
    for sink in (call.frame.stdout, call.frame.stderr):
        state = state.without_file(sink) if sink and sink[0] != "|" else state
    return [state.ending(0)]


def _shell(call: Call) -> States:
    options, operands = builtins.with_options(frozenset(), call.argv[1:])
    rest = operands or ()
    if "n" in options:
        return call.either(call.check(Kind.CONTENT, *rest), output=call.unknown())
    options |= {"inherit_errexit"} if call.name != "bash" else set()
    if "c" in options and rest:
        return _child(call, rest[0], options - {"c"}, rest[2:])
    if not rest and call.frame.stdin:
        call, text = call.stdin()
        return _child(call, text, options, [])
    own = call.state.files.get(call.path(rest[0])) if rest else None
    return _child(call, own, options, rest[1:]) if own else tools.run_program(call)


def _own_script(call: Call) -> States:
    text = call.state.files[call.path(call.argv[0])] or ""
    is_shell = not text.startswith("#!") or re.match(r"#!\S*(/|env )(ba)?sh\n", text)
    return _child(call, text, frozenset(), call.argv[1:]) if is_shell else call.program()


def _parsed(call: Call, text: str | None) -> sh.Block | None:
    """Unknowns may stand in the text as arguments, but not as commands."""
    script = None if text is None else call.machine.parse(text.replace(LOOSE, ""))
    if script is None or script.unparsed:
        return None
    names = (node.name or "" for node in sh.walk(script.body) if isinstance(node, sh.Simple))
    return script.body if is_known(text or "") or all(is_known(name.rpartition("/")[2]) for name in names) else None


def _inside(call: Call) -> Call:
    frame = call.frame._replace(line=call.frame.line or call.at.line, calls=call.frame.calls + 1)
    return call._replace(frame=frame.within(call.at))


def _child(call: Call, text: str, options: frozenset[str], arguments: Sequence[str]) -> States:
    """A new shell, which inherits only the exported variables."""
    body, state = _parsed(call, text), call.state
    if body is None or not options <= builtins.FOLLOWED_OPTIONS:
        return call.program()
    variables = {name: words for name, words in state.variables.items() if name in state.exported or name == "PWD"}
    options |= state.options if "SHELLOPTS" in state.exported else frozenset()
    start = state._replace(variables=variables, options=options, functions={}).ending(0)
    frame = _inside(call).frame._replace(exempt=False, loops=0)
    return call.machine.subshell(body, state, frame, start.holding("@", tuple(arguments), call.used))


def _eval(call: Call) -> States:
    text = " ".join(call.argv[1:])
    body = _parsed(call, text) if is_known(text) else None
    if body is None:
        return anything(call)
    frame = _inside(call).frame._replace(calls=call.frame.calls)
    if len(frame.trail) > 60:
        return anything(call)
    return (
        [end.also(STATUS, call.used) for end in call.machine.block(body, [call.state], frame)] if body else call.done()
    )


def _source(call: Call) -> States:
    if posixpath.basename(call.argv[1]) in _SETTINGS:
        return [builtins.forget_variables(call, exported_only=True).ending(0)]
    body = _parsed(call, call.state.files.get(call.path(call.argv[1])) or _library(call))
    if body is None:
        return anything(call)
    start = call.state.holding("BASH_SOURCE", (call.path(call.argv[1]),))
    ends = []
    for end in call.machine.block(body, [start], _inside(call).frame):
        for name in end.functions.keys() - call.state.functions.keys():
            end = end.holding(f"<foreign {name}>", ())
        end = end.holding("BASH_SOURCE", call.state.variables.get("BASH_SOURCE", ()))
        ends.append(end._replace(jump=None) if end.jump is Jump.RETURN else end)
    return ends


def _library(call: Call) -> str | None:
    """A sourced file's text, if it belongs to the evals. Any other file, or one that is under test, is the work."""
    tree, own = call.machine.tree, call.machine.predicate.path
    path = in_tree(call.path(call.argv[1]))
    if tree is None:
        return None
    if path is None:
        # The folder is often a variable that the caller sets, so the known end of the path has to do.
        ending = known_pieces(call.argv[1])[-1]
        found = [each for each in tree.snapshot.entries if ending[:1] == "/" and f"/{each}".endswith(ending)]
        path = found[0] if len(found) == 1 else None
    if not path or not tree.is_eval(path) or posixpath.basename(path).split(".")[0] in posixpath.basename(own):
        return None
    return tree.snapshot.text_or_none(path)


def _one_liner(call: Call) -> States:
    if not re.fullmatch(_IDLE_SCRIPT, call.argv[2][:500]) or not is_known(call.argv[2]):
        return call.program()
    return call.done(0, call.unknown())


def _python(call: Call) -> States:
    from goalint.analyses.evals.programs import judge_inline

    words = [word for word in call.argv[1:] if word not in ("-u", "-B", "-I", "-E", "-s", "-S")]
    if words[:1] == ["-c"] and len(words) > 1:
        code = words[1]
    elif words[:1] in ([], ["-"]) and call.frame.stdin:
        call, code = call.stdin()
    elif words and (own := call.state.files.get(call.path(words[0]))):
        code = own
    else:
        return tools.run(call)
    result = judge_inline(code.replace(LOOSE, ""))
    if result is None:
        return call.program()
    verdict, output = result
    kinds = {check.kind for check in verdict.asked}
    paths = [call.path(check.paths[0]) if check.paths else "" for check in verdict.asked if check.kind.is_work]
    if paths and all(call.state.files.get(path) for path in paths):
        call.machine.own_files.update(dict.fromkeys(map(display, paths)))
        call = call.using(NONE.union(*map(call.state.why, paths)))
    if all(call.state.files.get(path) for path in paths):
        text = call.unknown() if output is None else output
        if verdict.can_fail and verdict.can_pass:
            return call.either(call.comparison(), output=text)
        return (call.settled if kinds else call.done)(int(verdict.can_fail), text)
    return _python_outcomes(call, verdict.deciding, kinds, verdict.can_fail)


def _python_outcomes(call: Call, deciding: frozenset[Check], kinds: set[Kind], can_fail: bool) -> States:
    kind = next((each for each in (Kind.RUN, Kind.CONTENT, Kind.TEXT, Kind.EXISTS) if each in kinds), Kind.RUN)
    ends = call.program(kind)
    if can_fail and not all(check.kind.is_incidental for check in deciding):
        return ends
    passing: list[State] = [end.because(STATUS, NONE) for end in ends if not end.status] or call.done(0, call.unknown())
    crash = [call.disturbing().outcome(call.check(Kind.ACCIDENT), FAILED, call.unknown())]
    return passing + crash if can_fail else passing
