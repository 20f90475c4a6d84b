"""Runs one simple command: its redirects, its assignments, and whatever its first word names.

    K=v "$runner" --all < input    # sets the input, exports K for this command, and runs each thing that $runner may be

A function is followed into its body, a builtin is in `builtins`, and any other program is in `programs`.
Each word expands to a `Value`: the set of strings that it may be, each a `Variant` that may have holes (`values.py`).
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from goalint.analyses.env.model import HOLE, fits
from goalint.analyses.env.shellflow import conditions, expansion, files, labels, programs, scans, tables, variables
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.builtins import BUILTINS, exit_shell
from goalint.analyses.env.shellflow.state import OUTPUT, Variable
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
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.builtins import DECLARATIONS, declaration_in
from goalint.engine.shell.conditions import condition_in
from goalint.engine.shell.options import Option
from goalint.engine.shell.wrappers import WRAPPERS, Unwrapped, WrapperKind, unwrap

_WORDS_PER_STEP = 8
_FOLLOWED_WRAPPERS = (WrapperKind.TRANSPARENT, WrapperKind.FROM_INPUT)
"""Wrappers such as `env` and `xargs`, whose command is followed. Any other, such as `uv run`, is a launch itself."""


def run_simple(shell: AbstractShell, command: sh.Simple) -> None:
    shell.state.status = None
    name = command.name
    if declaration := declaration_in(command):
        with redirected(shell, command.redirects):
            variables.declare(shell, declaration)
    elif name in ("[", "test") and (condition := condition_in(command.words[1 : -1 if name == "[" else None])):
        shell.state.status = conditions.answer(shell, condition, keyword=False)
    else:
        argv = _arguments(shell, command.words)
        with redirected(shell, command.redirects):
            shell.state.status = None
            if argv:
                _run_with_assignments(shell, command, argv)
            else:
                _assign_only(shell, command)


def _assign_only(shell: AbstractShell, command: sh.Simple) -> None:
    for assignment in command.assignments:
        variables.assign(shell, assignment)
    if command.redirects and not command.assignments:
        shell.print(shell.stdin)  # `$(< file)`


def _run_with_assignments(shell: AbstractShell, command: sh.Simple, argv: list[Value]) -> None:
    shadowed = [(each.name, shell.state.variables.get(each.name)) for each in command.assignments]
    for assignment in command.assignments:
        variables.assign(shell, assignment, via="" if tables.is_shells_own(assignment.name) else "K=v command")
    _dispatch(shell, argv, shell.site(command.at))
    shell.restore(shadowed)


def _arguments(shell: AbstractShell, written: Sequence[sh.Word]) -> list[Value]:
    """Expands the words, and records where the reads in them flow to."""
    argv = []
    for place, word in enumerate(written):
        for field in expansion.fields(shell, word):
            argv.append(field)
            if any(variant.reads for variant in field):
                for name in labels.argument_names(written, place, shell.scope):
                    shell.log.record_flow(field, name)
    shell.step(len(argv) // _WORDS_PER_STEP)
    return argv


@contextmanager
def redirected(shell: AbstractShell, redirects: Sequence[sh.Redirect]) -> Iterator[None]:
    """Sets the input, and keeps output that goes elsewhere from being captured.

    What a command prints collects in the pseudo-variable `OUTPUT`. It becomes a file's text when the path is known.
    """
    outer = shell.stdin, shell.stdin_site
    diverted: tuple[Value, bool] | None = None  # The file that gets the output, and whether it is appended to.
    is_shown = True
    for redirect in redirects:
        if redirect.operator.startswith("<"):
            value = _input(shell, redirect)
            if redirect.descriptor in ("", "0"):
                shell.stdin, shell.stdin_site = value, shell.site(redirect.target.at)
            continue
        path = expansion.expand(shell, redirect.target)
        shell.log.record_flow(path, f"the file `{labels.label([redirect.target])}` of {shell.scope}")
        if redirect.descriptor in ("", "1"):
            diverted = path, redirect.operator.endswith(">>")
            is_shown = files.is_shown(
                path, [each.name for each in redirect.target.parts[-1:] if isinstance(each, sh.Parameter)]
            )
    output = shell.state.variables.get(OUTPUT)
    is_kept = diverted and (files.is_tracked(diverted[0]) or not is_shown)
    if is_kept:
        shell.state.variables[OUTPUT] = Variable(EMPTY)
    yield
    shell.stdin, shell.stdin_site = outer
    if diverted:
        if is_kept:
            printed, site = shell.variable(OUTPUT).own_value, _lines_of(shell, redirects)
            if not is_shown:
                files.write(shell, diverted[0], printed, site)
            if files.is_tracked(diverted[0]):
                files.store(shell, diverted[0], printed, site, append=diverted[1])
        shell.restore([(OUTPUT, output)])


def _lines_of(shell: AbstractShell, redirects: Sequence[sh.Redirect]) -> Site:
    """The lines of a command's redirects, with its here-documents."""
    site = shell.site(redirects[0].at)
    return Site(site.path, site.line, 0, max(shell.site(each.target.at).end_line for each in redirects))


def _input(shell: AbstractShell, redirect: sh.Redirect) -> Value:
    """The text that an input redirect supplies."""
    first = redirect.target.parts[0] if redirect.target.parts else None
    if isinstance(first, sh.ProcessSubstitution):
        return shell.capture(lambda: shell.run(first.body))
    if redirect.operator.startswith("<<") and isinstance(first, sh.Text) and len(redirect.target.parts) == 1:
        # A long here-document may be a whole program, so it is not cut to the length of a folded string.
        return (expansion.expand(shell, redirect.target)[0]._replace(text=first.value),)
    value = expansion.expand(shell, redirect.target)
    return value if redirect.operator.startswith("<<") else files.contents(shell, value)


def _dispatch(shell: AbstractShell, argv: Sequence[Value], site: Site, functions: bool = True) -> None:
    """Runs each thing that the first word may name."""
    names = [variant.text for variant in argv[0]]
    if functions and HOLE in names and not shell.state.dead:
        # `"$@"` at the top or in `main` lets the script's caller run any function, so none of them is dead.
        shell.calls_anything |= shell.frames[-1].function in ("", "main")
    # A name such as `do_{?}` may be each function that fits it.
    patterns = [name for name in names if HOLE in name and name.replace(HOLE, "").isidentifier()]
    callees = [name for name in shell.functions if any(fits(pattern, name) for pattern in patterns)] if patterns else []
    if len(names) == 1 and not callees:
        _run(shell, argv, site, functions)
        return
    known = [name for name in (*names, *callees) if name in shell.functions or name in BUILTINS]
    if len(known) > limits.SCRIPT_CALLEES:
        shell.over_limit(site)
        del known[limits.SCRIPT_CALLEES :]
    others = tuple(variant for variant in argv[0] if variant.text and variant.text not in known)
    commands = [[first, *argv[1:]] for first in (*map(constant, known), *([others] if others else []))]
    # A first word that may be empty leaves the rest as the command, as in `$SUDO make`.
    rest = [list(argv[1:])] if "" in names and argv[1:] else []
    for command in shell.on_each_path(commands + rest):
        has_new_first_word = len(command) < len(argv)
        (_dispatch if has_new_first_word else _run)(shell, command, site, functions)


def _run(shell: AbstractShell, argv: Sequence[Value], site: Site, functions: bool) -> None:
    """Runs a function, a builtin, a wrapper or a program. `functions` is false inside a wrapper, which sees none."""
    shell.step(1 + len(argv) // _WORDS_PER_STEP)
    written = text_of(argv[0]) or ""
    name = tables.program_of(written)
    if functions and written in shell.functions:
        for definition in shell.on_each_path(shell.functions[written]):
            shell.call(definition, argv[1:], site)
    elif name in BUILTINS:
        BUILTINS[name](shell, argv[1:], site)
    elif name in WRAPPERS and (wrapped := unwrap([name, *map(_wrapper_word, argv[1:])], _FOLLOWED_WRAPPERS)):
        _run_wrapped(shell, wrapped, argv, site)
    elif name in DECLARATIONS:
        shell.run_text(joined([constant(name), *(mapped(each, _quoted) for each in argv[1:])], " "), site, via="")
    elif name not in ("[", "test"):
        programs.start(shell, argv, site)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _wrapper_word(value: Value) -> str:
    """One text for the value. Variants that are all `K=v` stay an assignment, even if they share no start."""
    # Matches `KEY=` and `APP_{?}=`.
    are_assignments = all(re.match(r"(?:\w|\{\?\})+=", variant.text) for variant in value)
    return value[0].text if are_assignments else template_of(value)


def _run_wrapped(shell: AbstractShell, wrapped: Unwrapped, argv: Sequence[Value], site: Site) -> None:
    """Runs the command after `env`, `exec`, `timeout` and the like."""
    name, command = wrapped.name, list(argv[wrapped.start :])
    if wrapped.runs_nothing:  # `command -v make` prints where it is.
        shell.print(tuple(variant._replace(computed=True) for variant in either(command)))
        return
    outer = shell.state.variables
    if wrapped.wrapper.assigns:
        options = wrapped.options if name == "env" else []
        shell.state.variables = {key: _after_env_options(key, variable, options) for key, variable in outer.items()}
    for variant in (variant for place in wrapped.assignments for variant in argv[place]):
        key, _, text = variant.text.partition("=")
        shell.assign(key, (variant.with_text(text),), site, naming=variant.with_text(key), via=f"{name} K=v")
    if command:
        command = _with_input(shell, command, wrapped.options) if name == "xargs" else command
        _dispatch(shell, command, site, functions=False)
    elif name in ("env", "xargs"):
        shell.print(scans.WHOLE_ENVIRONMENT if name == "env" else shell.stdin)
    if wrapped.wrapper.assigns:
        shell.state.variables = outer | {key: each for key, each in shell.state.variables.items() if key == OUTPUT}
    if name == "exec" and command:
        exit_shell(shell, (), site)


def _after_env_options(key: str, variable: Variable, options: list[Option]) -> Variable:
    """A variable as it is after the options of `env`."""
    dropped = any(
        name in ("-", "i", "--ignore-environment") or (name in ("u", "--unset") and value == key)
        for name, value, _ in options
    )
    return variable._replace(exported=False, writes=frozenset()) if dropped else variable


def _with_input(shell: AbstractShell, argv: list[Value], options: list[Option]) -> list[Value]:
    """The command that `xargs` runs."""
    item = either(expansion.split(shell.stdin)) if shell.stdin != UNKNOWN else UNKNOWN
    mark = next((with_unknowns(option.value) for option in options if option.name == "I"), "")
    if not mark:
        return [*argv, spreading(item)]
    return [transformed(value, [item], lambda text, given: text.replace(mark, given[0])) for value in argv]
