"""Runs one simple command: its redirects, its assignments, and whatever its first word names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from goalint.analyses.env.model import HOLE, fits
from goalint.analyses.env.shellflow import conditions, files, programs, scans, shapes, tables, variables, words
from goalint.analyses.env.shellflow.builtins import BUILTINS, exit_shell
from goalint.analyses.env.shellflow.machine import Definition, Machine
from goalint.analyses.env.shellflow.state import OUTPUT, Variable, merged
from goalint.analyses.env.shellflow.values import (
    EMPTY,
    UNKNOWN,
    Value,
    constant,
    either,
    joined,
    mapped,
    spreading,
    template_of,
    text_of,
)
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.facts.shell_conditions import condition_in

_CALLEES = 64


def run_simple(m: Machine, command: sh.Simple) -> None:
    m.state.status = None
    name = command.name
    if name in variables.DECLARATIONS:
        with redirected(m, command.redirects):
            variables.declare(m, name, command.words[1:])
    elif name in ("[", "test") and (condition := condition_in(command.words[1 : -1 if name == "[" else None])):
        m.state.status = conditions.answer(m, condition, keyword=False)
    else:
        argv = _arguments(m, command.words)
        with redirected(m, command.redirects):
            m.state.status = None
            if argv:
                _run_with_assignments(m, command, argv)
            else:
                _assign_only(m, command)


def _assign_only(m: Machine, command: sh.Simple) -> None:
    for assignment in command.assignments:
        variables.assign(m, assignment)
    if command.redirects and not command.assignments:
        m.print(m.stdin)  # `$(< file)`


def _run_with_assignments(m: Machine, command: sh.Simple, argv: list[Value]) -> None:
    shadowed = [(each.name, m.state.variables.get(each.name)) for each in command.assignments]
    for assignment in command.assignments:
        variables.assign(m, assignment, "" if tables.is_shells_own(assignment.name) else "K=v command")
    _dispatch(m, argv, m.site(command.at))
    m.restore(shadowed)


def _arguments(m: Machine, written: Sequence[sh.Word]) -> list[Value]:
    argv = []
    for place, word in enumerate(written):
        for field in words.fields(m, word):
            argv.append(field)
            if any(piece.reads for piece in field):
                for name in shapes.argument_names(written, place, m.scope):
                    m.ledger.feed(field, name)
    m.step(len(argv) // 8)
    return argv


@contextmanager
def redirected(m: Machine, redirects: Sequence[sh.Redirect]) -> Iterator[None]:
    """Sets the input, and keeps output that goes elsewhere from being captured."""
    outer = m.stdin, m.stdin_site
    diverted: tuple[Value, bool] | None = None
    for redirect in redirects:
        if redirect.operator.startswith("<"):
            value = _input(m, redirect)
            if redirect.descriptor in ("", "0"):
                m.stdin, m.stdin_site = value, m.site(redirect.target.at)
            continue
        path = words.expand(m, redirect.target)
        m.ledger.feed(path, f"the file `{shapes.shape([redirect.target])}` of {m.scope}")
        if redirect.descriptor in ("", "1"):
            diverted = path, redirect.operator.endswith(">>")
    output = m.state.variables.get(OUTPUT)
    if diverted and files.is_kept(diverted[0]):
        m.state.variables[OUTPUT] = Variable(EMPTY)
    yield
    m.stdin, m.stdin_site = outer
    if diverted:
        if files.is_kept(diverted[0]):
            files.store(m, diverted[0], m.variable(OUTPUT).own_value, _lines_of(m, redirects), append=diverted[1])
        m.restore([(OUTPUT, output)])


def _lines_of(m: Machine, redirects: Sequence[sh.Redirect]) -> Site:
    """The lines of a command's redirects, with its here-documents."""
    site = m.site(redirects[0].at)
    return Site(site.path, site.line, 0, max(m.site(each.target.at).end_line for each in redirects))


def _input(m: Machine, redirect: sh.Redirect) -> Value:
    first = redirect.target.parts[0] if redirect.target.parts else None
    if isinstance(first, sh.ProcessSubstitution):
        return m.capture(lambda: m.run(first.body))
    if redirect.operator.startswith("<<") and isinstance(first, sh.Text) and len(redirect.target.parts) == 1:
        # A long here-document may be a whole program, so it is not cut to the length of a folded string.
        return (words.expand(m, redirect.target)[0]._replace(text=first.value),)
    value = words.expand(m, redirect.target)
    return value if redirect.operator.startswith("<<") else files.contents(m, value)


def _dispatch(m: Machine, argv: Sequence[Value], site: Site, functions: bool = True) -> None:
    """Runs each thing that the first word may name."""
    names = [piece.text for piece in argv[0]]
    if functions and HOLE in names and not m.state.dead:
        m.calls_anything = m.calls_anything or not m.frames[-1].function or m.frames[-1].function == "main"
    patterns = [name for name in names if HOLE in name and name.replace(HOLE, "").isidentifier()]
    callees = [name for name in m.functions if any(fits(pattern, name) for pattern in patterns)] if patterns else []
    if len(names) == 1 and not callees:
        _run(m, argv, site, functions)
        return
    known = [name for name in (*names, *callees) if name in m.functions or name in BUILTINS][:_CALLEES]
    others = tuple(piece for piece in argv[0] if piece.text and piece.text not in known)
    entry, ends = m.state, []
    for first in (*map(constant, known), *([others] if others else [])):
        m.state = entry.copy()
        _run(m, [first, *argv[1:]], site, functions)
        ends.append(m.state)
    if "" in names and argv[1:]:
        # As in `$SUDO command`.
        m.state = entry.copy()
        _dispatch(m, argv[1:], site, functions)
        ends.append(m.state)
    m.state = merged(ends or [entry])


def _run(m: Machine, argv: Sequence[Value], site: Site, functions: bool) -> None:
    m.step(1 + len(argv) // 8)
    written = text_of(argv[0]) or ""
    name = tables.program_of(written)
    if functions and written in m.functions:
        _call(m, m.functions[written], argv[1:], site)
    elif name in BUILTINS:
        BUILTINS[name](m, argv[1:], site)
    elif name in tables.WRAPPERS:
        _unwrap(m, name, argv[1:], site)
    elif name in variables.DECLARATIONS:
        m.run_text(joined([constant(name), *(mapped(each, _quoted) for each in argv[1:])], " "), site, "")
    elif name not in ("[", "test"):
        programs.start(m, argv, site)


def _call(m: Machine, definitions: list[Definition], arguments: Sequence[Value], site: Site) -> None:
    entry, ends = m.state, []
    for definition in definitions:
        m.state = entry.copy() if definitions[1:] else entry
        m.call(definition, arguments, site)
        ends.append(m.state)
    m.state = merged(ends)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _unwrap(m: Machine, name: str, arguments: Sequence[Value], site: Site) -> None:
    """Runs the command after `env`, `exec`, `timeout` and the like."""
    wrapper, rest = tables.WRAPPERS[name], list(arguments)
    options: list[tuple[str, str]] = []
    while rest and (option := template_of(rest[0])).startswith("-"):
        del rest[0]
        options.append((option, template_of(rest.pop(0)) if option in wrapper.valued and rest else ""))
    if name == "command" and any(option in ("-v", "-V") for option, _ in options):
        m.print(tuple(piece._replace(computed=True) for piece in either(rest)))
        return
    outer = m.state.variables
    if wrapper.assigns:
        m.state.variables = {key: _passed(key, variable, name, options) for key, variable in outer.items()}
        while rest and all(re.match(r"(?:\w|\{\?\})+=", piece.text) for piece in rest[0]):
            for piece in rest.pop(0):
                key, _, text = piece.text.partition("=")
                m.assign(key, (piece.saying(text),), site, piece.saying(key), f"{name} K=v")
    del rest[: wrapper.operands]
    if rest:
        _dispatch(m, _with_input(m, rest, dict(options)) if name == "xargs" else rest, site, functions=False)
    elif name in ("env", "xargs"):
        m.print(scans.LISTING if name == "env" else m.stdin)
    if wrapper.assigns:
        m.state.variables = outer | {key: each for key, each in m.state.variables.items() if key == OUTPUT}
    if name == "exec" and rest:
        exit_shell(m, (), site)


def _passed(key: str, variable: Variable, wrapper: str, options: list[tuple[str, str]]) -> Variable:
    """A variable as it is after the options of `env`."""
    dropped = wrapper == "env" and any(
        option in ("-", "-i", "--ignore-environment", f"-u{key}", f"--unset={key}") or value == key
        for option, value in options
    )
    return variable._replace(exported=False, writes=frozenset()) if dropped else variable


def _with_input(m: Machine, argv: list[Value], options: dict[str, str]) -> list[Value]:
    """The command that `xargs` runs."""
    item = either(words.split(m.stdin, " \t\n")) if m.stdin != UNKNOWN else UNKNOWN
    mark = options.get("-I") or next((option[2:] for option in options if option.startswith("-I")), "")
    if not mark:
        return [*argv, spreading(item)]
    return [words.transformed(value, [item], lambda text, given: text.replace(mark, given[0])) for value in argv]
