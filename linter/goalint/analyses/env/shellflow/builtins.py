"""The builtins that print, steer the script, or run other text."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence

from goalint.analyses.env.model import HOLE, Launch
from goalint.analyses.env.shellflow import expansion, files, scans, variables
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.state import ALL_EXPORTED, ARGUMENTS, Variable, merged
from goalint.analyses.env.shellflow.values import (
    EMPTY,
    ROOT,
    SYNTAX,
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
from goalint.base.places import Site
from goalint.engine.shell import printf, unknowns
from goalint.engine.shell.arithmetic import integer
from goalint.formats.dotenv import is_dotenv

Builtin = Callable[[Machine, Sequence[Value], Site], None]


def _echo(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    if m.is_captured:
        echo = SYNTAX.echo(arguments)
        m.print(mapped(spreading(joined(echo.operands, " "), False), echo.output))


def _printf(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    given = SYNTAX.printf(arguments)
    if given and (given.variable or m.is_captured):
        text = spreading(transformed(given.form, given.values, _formatted), False)
        if given.variable:
            variables.assign_each(m, given.variable, text, site)
        else:
            m.print(text)


def _formatted(form: str, values: list[str]) -> str:
    """A value that has a hole is printed as one hole."""
    return printf.formatted(form, [value if unknowns.is_known(value) else unknowns.UNKNOWN for value in values])


def _set(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    if not arguments:
        m.print(scans.LISTING)
    switches, operands = SYNTAX.set(arguments)
    for name, is_on in switches:
        if name == "allexport":
            m.state.variables[ALL_EXPORTED] = Variable(inherited=not is_on)
    if operands is not None:
        m.state.variables[ARGUMENTS] = Variable(items=tuple(operands))


def _shift(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    count = integer(text_of(arguments[0])) if arguments else 1
    rest = (spreading(either(m.arguments)),) if count is None or count < 0 else items_from(m.arguments, count)
    m.state.variables[ARGUMENTS] = Variable(items=rest)


def _status(m: Machine, arguments: Sequence[Value]) -> None:
    code = integer(text_of(arguments[0])) if arguments else None
    m.state.status = None if code is None else code == 0


def exit_shell(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    _status(m, arguments)
    subshell = next(frame for frame in reversed(m.frames) if frame.is_subshell)
    m.leave(subshell, f"the script has ended on line {site.line}")


def _return(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    _status(m, arguments)
    m.leave(m.frames[-1], f"it comes after the return on line {site.line}")


def _jump(continues: bool) -> Builtin:
    def jump(m: Machine, arguments: Sequence[Value], site: Site) -> None:
        if loops := m.frames[-1].loops:
            levels = integer(text_of(arguments[0])) if arguments else 1
            loops[-min(max(levels or 1, 1), len(loops))][continues].append(m.state)
            m.state = m.state.copy(dead=f"the loop is left on line {site.line}")

    return jump


def _eval(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    code = joined(arguments, " ")
    m.run_text(code, site, "eval")
    if any(piece.text.startswith(HOLE) for piece in code):
        m.unsettle()


def _alias(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    """An alias is taken to be used."""
    bodies = [mapped(argument, lambda text: text.partition("=")[2]) for argument in arguments]
    m.capture(lambda: m.run_text(either(bodies), site, "alias"))


def _trap(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    if action := SYNTAX.trap(arguments).action:
        m.traps.setdefault(site, (action, m.origin, m.state.dead))


def _source(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    if not arguments:
        return
    if code := files.written(m, arguments[0]):
        _eval(m, [code], site)
        return
    found = [file for piece in arguments[0] for file in m.find(m.absolute(piece.text), m.origin.path)]
    entry, ends = m.state, []
    for path, text in dict(found).items():
        # A dotenv file is the operator's word, so what it sets is still read.
        if not is_dotenv(path):
            m.state = entry.copy()
            if not entry.dead:
                m.ledger.launch(Launch(site, ("source", f"{ROOT}/{path}")), ())
            if arguments[1:]:
                m.state.variables[ARGUMENTS] = Variable(items=tuple(arguments[1:]))
            m.source(path, text)
            if arguments[1:]:
                m.state.variables[ARGUMENTS] = entry.variables[ARGUMENTS]
            ends.append(m.state)
    m.state = merged(ends or [entry])
    if not ends:
        m.sources_unknown = True
        m.unsettle()


def _cd(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    target = SYNTAX.cd(arguments)
    folder = mapped(target, m.absolute) if target and not is_spread(target) else UNKNOWN
    m.state.variables["PWD"] = Variable(tuple(piece._replace(computed=True) for piece in mapped(folder, _tidied)))


def _tidied(folder: str) -> str:
    return posixpath.normpath(folder) if folder.startswith(ROOT) and HOLE not in folder else HOLE


def _pwd(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    m.print(joined([m.lookup("PWD", site, "pwd"), constant("\n")]))


def _compgen(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    options, operands = SYNTAX.options(arguments, "AWFCGXPSo")
    if "v" in options or "e" in options or text_of(options.get("A", EMPTY)) in ("variable", "export"):
        prefixes = operands[0] if operands else EMPTY
        m.print(
            spreading(either(expansion.names_with_prefix(m, prefix, site, "compgen") for prefix in prefixes), False)
        )
    else:
        m.print(opaque(*arguments))


def _constant(status: bool) -> Builtin:
    def finish(m: Machine, arguments: Sequence[Value], site: Site) -> None:
        m.state.status = status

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
