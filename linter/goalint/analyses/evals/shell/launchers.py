"""Commands that run other commands or code: wrappers, shells, `eval`, `source` and interpreters.

    timeout 60 bash -c './app || true'    # the wrapper is taken off, and the text is followed in a new shell

Each model takes a `CommandCall`, the command on one path, and returns a state for each way in which it can end. Code
whose text is not known counts as a program, which may succeed or fail.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind, PredicateCheck
from goalint.analyses.evals.shell import builtins, simple_commands, tools
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.premises import in_tree
from goalint.analyses.evals.shell.state import FAILED, NONE, SOURCED, STATUS, Influence, Jump
from goalint.analyses.evals.shell.unknowns import ANY_WORDS, display
from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell.unknowns import is_known, known_pieces
from goalint.engine.shell.wrappers import SHELLS, Unwrapped, WrapperKind, unwrap

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import States

_SETTINGS = ("activate", ".env", ".envrc", ".bashrc", ".profile", ".bash_profile", "env")
"""Sourced files that are taken only to set upper-case variables."""
_TIMED_OUT = 124
"""The status of `timeout` when the time runs out."""
# Matches `process.exit(0)` and `puts "ok"`.
_TRIVIAL_SCRIPT = r"""\s*((process\.)?exit\(? ?0?\)?|(console\.log|print|puts)\(? ?(['"])[^'"$#@]*\4\)?|true|1);?\s*"""


def launcher_for(call: CommandCall) -> Callable[[CommandCall], States] | None:
    """The model of a command that runs other code, or None if it is no such command."""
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


def run_unknown_code(call: CommandCall) -> States:
    """Code that is not known runs in this shell: it may set any variable, and may end the script."""
    ends = call.in_state(builtins.forget_variables(call)).as_program()
    return ends + [end._replace(jump=Jump.EXIT) for end in ends if end.status]


def _wrapper(call: CommandCall, wrapped: Unwrapped) -> States:
    """`env`, `timeout`, `exec` and the like, which end as the command in their arguments does."""
    name, state = wrapped.name, call.state
    if wrapped.runs_nothing:  # As in `command -v go`.
        return call.pass_or_fail(call.check(CheckKind.ENVIRONMENT), question=call.argv, output=call.unknown())
    if name == "env" and "-C" in call.argv:
        return call.as_program()
    for place in wrapped.assignments:
        variable, _, value = call.argv[place].partition("=")
        if variable.isidentifier():
            state = state.with_variable(variable, (value,), call.causes)._replace(exported=state.exported | {variable})
    if not wrapped.command:
        if name == "exec":
            return _redirect_for_good(call)
        return call.depending_on(frozenset({(call.check(CheckKind.ENVIRONMENT), Influence.OUTPUT)})).exit_with(
            0, call.unknown()
        )
    inner = call._replace(argv=tuple(wrapped.command), state=state)
    ends = simple_commands.dispatch(inner, functions=name == "time")
    if name in ("timeout", "gtimeout") and inner.name in (*SHELLS, "sleep", "tail"):
        ends.append(call.outcome(call.check(CheckKind.RUN), _TIMED_OUT))
    if name == "exec":
        return [end._replace(jump=Jump.EXIT, traps={}) for end in ends]
    if name in ("command", "builtin", "time"):
        return ends
    return [end._replace(variables=call.state.variables, exported=call.state.exported, jump=None) for end in ends]


def _redirect_for_good(call: CommandCall) -> States:
    """After `exec >file`, what later commands add to the file is not followed."""
    state = call.state
    for sink in (call.context.stdout, call.context.stderr):
        state = state.without_file(sink) if sink and sink[0] != "|" else state
    return [state.with_status(0)]


def _shell(call: CommandCall) -> States:
    """`bash`, with its code after `-c`, on its input, or in a file that the script wrote."""
    options, operands = builtins.with_options(frozenset(), call.argv[1:])
    rest = operands or ()
    if "n" in options:  # `bash -n` only checks the syntax.
        return call.pass_or_fail(call.check(CheckKind.CONTENT, *rest), output=call.unknown())
    options |= {"inherit_errexit"} if call.name != "bash" else set()
    if "c" in options and rest:
        return _child_shell(call, rest[0], options - {"c"}, rest[2:])
    if not rest and call.context.stdin:
        call, text = call.stdin()
        return _child_shell(call, text, options, [])
    own = call.state.files.get(call.path(rest[0])) if rest else None
    return _child_shell(call, own, options, rest[1:]) if own else tools.run_program(call)


def _own_script(call: CommandCall) -> States:
    """Runs a file that the script itself wrote."""
    text = call.state.files[call.path(call.argv[0])] or ""
    is_shell = not text.startswith("#!") or re.match(r"#!\S*(/|env )(ba)?sh\n", text)  # `#!/bin/sh`
    return _child_shell(call, text, frozenset(), call.argv[1:]) if is_shell else call.as_program()


def _parsed(call: CommandCall, text: str | None) -> sh.Block | None:
    """The commands in `text`, or None if they cannot be followed. Their arguments may be unknown, but not a name."""
    script = None if text is None else call.executor.parse(text.replace(ANY_WORDS, ""))
    if script is None or script.unparsed:
        return None
    names = (node.name or "" for node in sh.walk(script.body) if isinstance(node, sh.Simple))
    return script.body if is_known(text or "") or all(is_known(name.rpartition("/")[2]) for name in names) else None


def _inside(call: CommandCall) -> CommandCall:
    """The call, one level deeper, with its own line as the one to report."""
    context = call.context._replace(line=call.context.line or call.at.line, calls=call.context.calls + 1)
    return call._replace(context=context.within(call.at))


def _child_shell(call: CommandCall, text: str, options: frozenset[str], arguments: Sequence[str]) -> States:
    """A new shell, which inherits only the exported variables."""
    body, state = _parsed(call, text), call.state
    if body is None or not options <= builtins.FOLLOWED_OPTIONS:
        return call.as_program()
    variables = {name: words for name, words in state.variables.items() if name in state.exported or name == "PWD"}
    options |= state.options if "SHELLOPTS" in state.exported else frozenset()
    start = state._replace(variables=variables, options=options, functions={}).with_status(0)
    context = _inside(call).context._replace(ignores_errors=False, loops=0)
    return call.executor.subshell(body, state, context, start.with_variable("@", tuple(arguments), call.causes))


def _eval(call: CommandCall) -> States:
    text = " ".join(call.argv[1:])
    body = _parsed(call, text) if is_known(text) else None
    if body is None:
        return run_unknown_code(call)
    context = _inside(call).context._replace(calls=call.context.calls)
    if len(context.call_path) > limits.EVAL_NESTED_TEXTS:
        return run_unknown_code(call)
    if not body:
        return call.exit_with()
    return [end.adding_causes(STATUS, call.causes) for end in call.executor.block(body, [call.state], context)]


def _source(call: CommandCall) -> States:
    if posixpath.basename(call.argv[1]) in _SETTINGS:
        return [builtins.forget_variables(call, exported_only=True).with_status(0)]
    body = _parsed(call, call.state.files.get(call.path(call.argv[1])) or _helper_text(call))
    if body is None:
        return run_unknown_code(call)
    start = call.state.with_variable("BASH_SOURCE", (call.path(call.argv[1]),))
    ends = []
    for end in call.executor.block(body, [start], _inside(call).context):
        for name in end.functions.keys() - call.state.functions.keys():
            end = end.with_variable(SOURCED + name, ())
        end = end.with_variable("BASH_SOURCE", call.state.variables.get("BASH_SOURCE", ()))
        ends.append(end._replace(jump=None) if end.jump is Jump.RETURN else end)
    return ends


def _helper_text(call: CommandCall) -> str | None:
    """A sourced file's text, if it is a helper among the evals. None for code under test, which is not followed."""
    tree, own = call.executor.tree, call.executor.predicate.path
    path = in_tree(call.path(call.argv[1]))
    if tree is None:
        return None
    if path is None:
        # The folder is often a variable that the caller sets, so the known end of the path has to do.
        ending = known_pieces(call.argv[1])[-1]
        found = [each for each in tree.snapshot.entries if ending[:1] == "/" and f"/{each}".endswith(ending)]
        path = found[0] if len(found) == 1 else None
    # A file that the eval is named after is under test, as `deploy.sh` is for `test_deploy.sh`.
    if not path or not tree.is_eval(path) or posixpath.basename(path).split(".")[0] in posixpath.basename(own):
        return None
    return tree.snapshot.text_or_none(path)


def _one_liner(call: CommandCall) -> States:
    """`node -e`, `perl -e` and `ruby -e`."""
    if not re.fullmatch(_TRIVIAL_SCRIPT, call.argv[2][:500]) or not is_known(call.argv[2]):
        return call.as_program()
    return call.exit_with(0, call.unknown())


def _python(call: CommandCall) -> States:
    """Python code that the script holds is judged as a program, and that verdict gives the command's outcomes."""
    from goalint.analyses.evals.programs import judge_inline

    words = [word for word in call.argv[1:] if word not in ("-u", "-B", "-I", "-E", "-s", "-S")]
    if words[:1] == ["-c"] and len(words) > 1:
        code = words[1]
    elif words[:1] in ([], ["-"]) and call.context.stdin:
        call, code = call.stdin()
    elif words and (own := call.state.files.get(call.path(words[0]))):
        code = own
    else:
        return tools.run(call)
    result = judge_inline(code.replace(ANY_WORDS, ""))
    if result is None:
        return call.as_program()
    verdict, output = result
    kinds = {check.kind for check in verdict.asked}
    paths = [call.path(check.paths[0]) if check.paths else "" for check in verdict.asked if check.kind.is_work]
    if not all(call.state.files.get(path) for path in paths):
        return _python_outcomes(call, verdict.deciding, kinds, verdict.can_fail)
    # The code looks at nothing that the script did not write.
    call.executor.own_files.update(dict.fromkeys(map(display, paths)))
    call = call.depending_on(NONE.union(*map(call.state.causes_of, paths)))
    text = call.unknown() if output is None else output
    if verdict.can_fail and verdict.can_pass:
        return call.pass_or_fail(call.comparison(), output=text)
    return (call.known_answer if kinds else call.exit_with)(int(verdict.can_fail), text)


def _python_outcomes(
    call: CommandCall, deciding: frozenset[PredicateCheck], kinds: set[CheckKind], can_fail: bool
) -> States:
    """The outcomes of Python code that looks at the code under test. `deciding` are the checks that can fail it."""
    kind = next(
        (each for each in (CheckKind.RUN, CheckKind.CONTENT, CheckKind.TEXT, CheckKind.EXISTS) if each in kinds),
        CheckKind.RUN,
    )
    ends = call.as_program(kind)
    if can_fail and not all(check.kind.is_incidental for check in deciding):
        return ends
    # No check decides its status, so it passes, unless it crashes.
    passing = [end.with_causes(STATUS, NONE) for end in ends if not end.status] or call.exit_with(0, call.unknown())
    crash = [call.forgetting_files().outcome(call.check(CheckKind.ACCIDENT), FAILED, call.unknown())]
    return passing + crash if can_fail else passing
