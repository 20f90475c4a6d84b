"""Runs one simple command: its redirects, its assignments, and whatever its first word names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from goalint.analyses.env.model import HOLE, fits
from goalint.analyses.env.shellflow import conditions, expansion, files, programs, scans, shapes, tables, variables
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
    transformed,
    with_unknowns,
)
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.builtins import DECLARATIONS, declaration_in
from goalint.engine.shell.conditions import condition_in
from goalint.engine.shell.options import Option
from goalint.engine.shell.wrappers import WRAPPERS, Unwrapped, WrapperKind, unwrap

_CALLEES = 64
_FOLLOWED_WRAPPERS = (WrapperKind.TRANSPARENT, WrapperKind.FROM_INPUT)
"""A runner or an interpreter is a child of its own, and its launch keeps all of its words."""


def run_simple(m: Machine, command: sh.Simple) -> None:
    m.state.status = None
    name = command.name
    if declaration := declaration_in(command):
        with redirected(m, command.redirects):
            variables.declare(m, declaration)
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
        for field in expansion.fields(m, word):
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
        path = expansion.expand(m, redirect.target)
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
        return (expansion.expand(m, redirect.target)[0]._replace(text=first.value),)
    value = expansion.expand(m, redirect.target)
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
    elif name in WRAPPERS and (wrapped := unwrap([name, *map(_wrapper_word, argv[1:])], _FOLLOWED_WRAPPERS)):
        _run_wrapped(m, wrapped, argv, site)
    elif name in DECLARATIONS:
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


def _wrapper_word(value: Value) -> str:
    """One text for the value. Alternatives that are all `K=v` stay an assignment, even if they share no start."""
    are_assignments = all(re.match(r"(?:\w|\{\?\})+=", piece.text) for piece in value)
    return value[0].text if are_assignments else template_of(value)


def _run_wrapped(m: Machine, wrapped: Unwrapped, argv: Sequence[Value], site: Site) -> None:
    """Runs the command after `env`, `exec`, `timeout` and the like."""
    name, command = wrapped.name, list(argv[wrapped.start :])
    if wrapped.runs_nothing:
        m.print(tuple(piece._replace(computed=True) for piece in either(command)))
        return
    outer = m.state.variables
    if wrapped.wrapper.assigns:
        options = wrapped.options if name == "env" else []
        m.state.variables = {key: _passed(key, variable, options) for key, variable in outer.items()}
    for piece in (piece for place in wrapped.assignments for piece in argv[place]):
        key, _, text = piece.text.partition("=")
        m.assign(key, (piece.saying(text),), site, piece.saying(key), f"{name} K=v")
    if command:
        _dispatch(m, _with_input(m, command, wrapped.options) if name == "xargs" else command, site, functions=False)
    elif name in ("env", "xargs"):
        m.print(scans.LISTING if name == "env" else m.stdin)
    if wrapped.wrapper.assigns:
        m.state.variables = outer | {key: each for key, each in m.state.variables.items() if key == OUTPUT}
    if name == "exec" and command:
        exit_shell(m, (), site)


def _passed(key: str, variable: Variable, options: list[Option]) -> Variable:
    """A variable as it is after the options of `env`."""
    dropped = any(
        name in ("-", "i", "--ignore-environment") or (name in ("u", "--unset") and value == key)
        for name, value, _ in options
    )
    return variable._replace(exported=False, writes=frozenset()) if dropped else variable


def _with_input(m: Machine, argv: list[Value], options: list[Option]) -> list[Value]:
    """The command that `xargs` runs."""
    item = either(expansion.split(m.stdin)) if m.stdin != UNKNOWN else UNKNOWN
    mark = next((with_unknowns(option.value) for option in options if option.name == "I"), "")
    if not mark:
        return [*argv, spreading(item)]
    return [transformed(value, [item], lambda text, given: text.replace(mark, given[0])) for value in argv]
