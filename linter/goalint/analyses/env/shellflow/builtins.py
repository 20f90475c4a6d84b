"""What the builtins that print, steer the script or run other text do to the state.

Each takes its arguments as `Value`s, the sets of strings that they may be (`values.py`), and `SYNTAX` splits those into
options and operands. The builtins that set variables are in `variables`.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence

from goalint.analyses.env.model import HOLE, Launch, Style
from goalint.analyses.env.shellflow import expansion, files, scans, variables
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.state import ALL_EXPORTED, ARGUMENTS, Variable
from goalint.analyses.env.shellflow.values import (
    EMPTY,
    ROOT,
    UNKNOWN,
    Value,
    constant,
    either,
    is_spread,
    items_from,
    joined,
    mapped,
    opaque,
    spreading,
    text_of,
    transformed,
)
from goalint.analyses.env.shellflow.variables import SYNTAX
from goalint.base.places import Site
from goalint.engine.shell import printf, unknowns
from goalint.engine.shell.arithmetic import integer
from goalint.formats.dotenv import is_dotenv

Builtin = Callable[[AbstractShell, Sequence[Value], Site], None]


def _echo(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    if shell.is_captured:
        echo = SYNTAX.echo(arguments)
        shell.print(mapped(spreading(joined(echo.operands, " "), False), echo.output))


def _printf(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    given = SYNTAX.printf(arguments)
    if given and (given.variable or shell.is_captured):
        text = spreading(transformed(given.form, given.values, _formatted), False)
        if given.variable:
            variables.assign_each(shell, given.variable, text, site)
        else:
            shell.print(text)


def _formatted(form: str, values: list[str]) -> str:
    """A value that has a hole is printed as one hole."""
    return printf.formatted(form, [value if unknowns.is_known(value) else unknowns.UNKNOWN for value in values])


def _set(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    if not arguments:
        shell.print(scans.WHOLE_ENVIRONMENT)
    switches, operands = SYNTAX.set(arguments)
    for name, is_on in switches:
        if name == "allexport":
            shell.state.variables[ALL_EXPORTED] = Variable(inherited=not is_on)
    if operands is not None:
        shell.state.variables[ARGUMENTS] = Variable(items=tuple(operands))


def _shift(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    count = integer(text_of(arguments[0])) if arguments else 1
    rest = (spreading(either(shell.arguments)),) if count is None or count < 0 else items_from(shell.arguments, count)
    shell.state.variables[ARGUMENTS] = Variable(items=rest)


def _status(shell: AbstractShell, arguments: Sequence[Value]) -> None:
    code = integer(text_of(arguments[0])) if arguments else None
    shell.state.status = None if code is None else code == 0


def exit_shell(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    _status(shell, arguments)
    subshell = next(frame for frame in reversed(shell.frames) if frame.is_subshell)
    shell.leave(subshell, f"the script has ended on line {site.line}")


def _return(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    _status(shell, arguments)
    shell.leave(shell.frames[-1], f"it comes after the return on line {site.line}")


def _jump(continues: bool) -> Builtin:
    """`continue` or `break`, which hands its state to the loop that it leaves."""

    def jump(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
        if loops := shell.frames[-1].loops:
            levels = integer(text_of(arguments[0])) if arguments else 1
            at_breaks, at_continues = loops[-min(max(levels or 1, 1), len(loops))]
            (at_continues if continues else at_breaks).append(shell.state)
            shell.state = shell.state.copy(dead=f"the loop is left on line {site.line}")

    return jump


def _eval(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    code = joined(arguments, " ")
    shell.run_text(code, site, "eval")
    if any(variant.text.startswith(HOLE) for variant in code):
        shell.forget_constants()


def _alias(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    """An alias is taken to be used."""
    bodies = [mapped(argument, lambda text: text.partition("=")[2]) for argument in arguments]
    shell.capture(lambda: shell.run_text(either(bodies), site, "alias"))


def _trap(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    """The action is run later, when the script ends."""
    if action := SYNTAX.trap(arguments).action:
        shell.traps.setdefault(site, (action, shell.origin, shell.state.dead))


def _source(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    """Runs a file in this shell: one that the script wrote, or else each file of the tree that the path can mean."""
    if not arguments:
        return
    if code := files.written(shell, arguments[0]):
        _eval(shell, [code], site)
        return
    found = [file for variant in arguments[0] for file in files.found(shell, variant)]
    if not found and any(HOLE in each.text.rpartition("/")[2] and files.may_be_own(each) for each in arguments[0]):
        shell.read(HOLE, site, "source", None, Style.REFLECTION)
    # Whoever runs the script fills in its dotenv file, so a key that it sets still counts as read.
    scripts = [(path, text) for path, text in dict(found).items() if not is_dotenv(path) and not path.endswith(".md")]
    for path, text in shell.on_each_path(scripts):
        if not shell.state.dead:
            shell.log.launch(Launch(site, ("source", f"{ROOT}/{path}")), ())
        outer = shell.variable(ARGUMENTS)
        if arguments[1:]:
            shell.state.variables[ARGUMENTS] = Variable(items=tuple(arguments[1:]))
        shell.source(path, text)
        if arguments[1:]:
            shell.state.variables[ARGUMENTS] = outer
    if not scripts:
        shell.sources_unknown = True
        shell.forget_constants()


def _cd(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    target = SYNTAX.cd(arguments)
    folder = mapped(target, shell.absolute) if target and not is_spread(target) else UNKNOWN
    likely = tuple(variant._replace(computed=True) for variant in mapped(folder, _tidied))
    shell.state.variables["PWD"] = Variable(likely)


def _tidied(folder: str) -> str:
    """Only a folder that is known to be in the repository is kept."""
    return posixpath.normpath(folder) if folder.startswith(ROOT) and HOLE not in folder else HOLE


def _pwd(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    shell.print(joined([shell.lookup("PWD", site, "pwd"), constant("\n")]))


def _compgen(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    options, operands = SYNTAX.options(arguments, "AWFCGXPSo")  # These options take a value.
    if "v" in options or "e" in options or text_of(options.get("A", EMPTY)) in ("variable", "export"):
        prefixes = operands[0] if operands else EMPTY
        names = either(expansion.names_with_prefix(shell, prefix, site, "compgen") for prefix in prefixes)
        shell.print(spreading(names, False))
    else:
        shell.print(opaque(*arguments))


def _constant(status: bool) -> Builtin:
    def finish(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
        shell.state.status = status

    return finish


BUILTINS: dict[str, Builtin] = {
    ":": _constant(True),
    "true": _constant(True),
    "false": _constant(False),
    "echo": _echo,
    "printf": _printf,
    "set": _set,
    "shift": _shift,
    "exit": exit_shell,
    "return": _return,
    "break": _jump(continues=False),
    "continue": _jump(continues=True),
    "eval": _eval,
    "alias": _alias,
    "trap": _trap,
    "source": _source,
    ".": _source,
    "cd": _cd,
    "pushd": _cd,
    "popd": _cd,
    "pwd": _pwd,
    "compgen": _compgen,
    "read": variables.read,
    "mapfile": variables.mapfile,
    "readarray": variables.mapfile,
    "unset": variables.unset,
    "getopts": variables.getopts,
    "let": variables.let,
    "printenv": variables.printenv,
}
