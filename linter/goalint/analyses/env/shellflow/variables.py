"""What assignments, declarations and the builtins that set variables do to the state.

    export APP_X=1       # a write
    local k=APP_Y        # hides `k` until the function returns
    declare -n ref=$k    # from here on, `$ref` reads APP_Y

A `Value` is the set of strings that a word may be (`values.py`). An array keeps one for each item for as long as their
places are known. `via` is the syntax that exports a variable, such as `export`, and is empty when none does.
"""

from __future__ import annotations

from collections.abc import Sequence

from goalint.analyses.env.model import HOLE, Style
from goalint.analyses.env.shellflow import expansion, scans
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.state import Variable
from goalint.analyses.env.shellflow.values import (
    UNKNOWN,
    Value,
    Variant,
    constant,
    either,
    is_spread,
    joined,
    spreading,
    template_of,
    text_of,
    traced,
)
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.arithmetic import integer
from goalint.engine.shell.builtins import BuiltinSyntax, Declaration
from goalint.engine.shell.words import split_text

SYNTAX = BuiltinSyntax[Value](text=lambda value: text_of(value) or "", value=constant)
"""Reads a builtin's arguments. Only a value with one exact text can be an option."""


def assign(shell: AbstractShell, assignment: sh.Assignment, via: str = "") -> None:
    """`name=value`, `name+=value`, `name[i]=value` or `name=(…)`. `via` says how it is exported as well."""
    name, site = assignment.name, shell.site(assignment.at)
    first = assignment.value.parts[0] if assignment.value.parts else None
    if isinstance(first, sh.Array):
        _assign_array(shell, shell.referent(name), first, assignment.append)
        return
    value = expansion.expand(shell, assignment.value)
    if assignment.index:
        index = expansion.expand(shell, assignment.index)
        _assign_item(shell, shell.referent(name), index, traced(value, site, f"{name}[…]"))
        return
    if "i" in shell.variable(name).attributes:
        value = expansion.arithmetic(shell, value, site)
    if assignment.append:
        value = joined([shell.lookup(name, site, "+="), value])
    shell.assign(name, value, site, via=via)


def _assign_item(shell: AbstractShell, name: str, index: Value, value: Value) -> None:
    old, place = shell.variable(name), integer(text_of(index))
    items = old.items or ()
    if old.keys is None and place is not None and 0 <= place <= len(items) and not any(map(is_spread, items)):
        shell.log.record_flow(value, f"variable {name}")
        shell.state.variables[name] = Variable(items=(*items[:place], value, *items[place + 1 :]))
    else:
        _add_items(shell, name, [(index, value)])


def _assign_array(shell: AbstractShell, name: str, array: sh.Array, append: bool) -> None:
    entries: list[tuple[Value | None, Value]] = []
    for word in array.items:
        site, pair = shell.site(word.at), sh.assignment_in(word)
        if pair and pair.index and not pair.name:
            key = traced(expansion.expand(shell, pair.index), site, f"a key of {name}")
            entries.append((key, traced(expansion.expand(shell, pair.value), site, f"{name}[…]")))
        else:
            entries += [(None, traced(field, site, f"{name}[…]")) for field in expansion.fields(shell, word)]
    if not append:
        shell.state.variables[name] = Variable(items=())
    _add_items(shell, name, entries)


def _add_items(shell: AbstractShell, name: str, entries: Sequence[tuple[Value | None, Value]]) -> None:
    """Appends items to an array, each with its key if it has one."""
    old = shell.variable(name)
    items = (*(old.items or ()), *(item for _, item in entries))
    shell.step(len(items) // 16)
    keys = None
    if old.keys is not None or any(key for key, _ in entries):
        keys = (*(old.keys or [UNKNOWN] * len(old.items or ())), *(key or UNKNOWN for key, _ in entries))
    for _, item in entries:
        shell.log.record_flow(item, f"variable {name}")
    shell.log.own_names.add(name)
    shell.state.variables[name] = Variable(items=items, keys=keys)


def declare(shell: AbstractShell, declaration: Declaration) -> None:
    """`export`, `local` and their kin."""
    command, letters = declaration.command, declaration.letters
    names_functions = bool(letters & set("fF"))
    if not declaration.operands and not names_functions:
        shell.print(scans.WHOLE_ENVIRONMENT)
    for word in declaration.operands:
        site = shell.site(word.at)
        if names_functions:
            shell.possible_callees.update(
                variant.text for variant in expansion.expand(shell, word) if declaration.exports
            )
        elif "p" in letters:  # `declare -p NAME` prints the variable.
            shell.print(joined([UNKNOWN, shell.lookup_each(expansion.expand(shell, word), site, f"{command} -p")]))
        elif "x" in declaration.removed or (command == "export" and "n" in letters):
            name = text_of(expansion.expand(shell, word)) or ""
            shell.state.variables[name] = shell.variable(name)._replace(exported=False, writes=frozenset())
        else:
            _declare_word(shell, declaration, word, site)


def _declare_word(shell: AbstractShell, declaration: Declaration, word: sh.Word, site: Site) -> None:
    command, letters = declaration.command, declaration.letters
    via = "export" if command == "export" else f"{command} -x" if declaration.exports else ""
    is_local = declaration.makes_locals and bool(shell.frames[-1].function)
    assignment = sh.assignment_in(word)
    if assignment and (assignment.index or assignment.append or _is_array(assignment.value)):
        _shadow(shell, assignment.name, is_local)
        assign(shell, assignment, via)
    elif assignment:
        _declare(
            shell, Variant(assignment.name), expansion.expand(shell, assignment.value), letters, via, is_local, site
        )
    else:
        for variant in (variant for field in expansion.fields(shell, word) for variant in field):
            name, equals, rest = variant.text.partition("=")
            value = (variant.with_text(rest),) if equals else None
            if equals or name != HOLE:
                _declare(shell, variant.with_text(name), value, letters, via, is_local, site)


def _is_array(value: sh.Word) -> bool:
    return any(isinstance(part, sh.Array) for part in value.parts)


def _shadow(shell: AbstractShell, name: str, is_local: bool) -> None:
    """Saves the variable that a local hides, to be put back when the function returns."""
    if is_local:
        shell.frames[-1].shadowed.setdefault(name, shell.state.variables.get(name))


def _declare(
    shell: AbstractShell,
    naming: Variant,
    value: Value | None,
    letters: frozenset[str],
    via: str,
    is_local: bool,
    site: Site,
) -> None:
    """Declares the variable that `naming` names. Without a value it only gets its attributes, or is exported."""
    name = naming.text
    is_new = is_local and name not in shell.frames[-1].shadowed
    _shadow(shell, name, is_local)
    old = shell.variable(name)
    attributes = "".join(letter for letter in "niul" if letter in letters)  # Reference, integer, upper and lower case.
    if is_new and "I" not in letters:  # `local -I` inherits the outer value.
        old = Variable(exported=old.exported)
    if value is None and letters & set("aA") and old.items is None:
        old = Variable(items=(), keys=() if "A" in letters else None)
    if "n" in letters:
        shell.state.variables[name] = Variable(traced(value or (), site, name), attributes="n")
        return
    shell.state.variables[name] = old._replace(attributes=attributes or old.attributes)
    if value is not None:
        shell.assign(name, expansion.arithmetic(shell, value, site) if "i" in letters else value, site, naming, via)
    elif via:
        # Exporting what was inherited passes it on, and is no read.
        passed = (Variant(HOLE, frozenset([(name, site)])),) if old.inherited else ()
        writes = frozenset([shell.write(name, old.value + passed, site, via, naming)])
        shell.state.variables[name] = old._replace(exported=True, writes=writes)


def assign_each(shell: AbstractShell, names: Value, value: Value, site: Site) -> None:
    """Sets the variable that `names` names. If that may be one of several, each may also keep its value."""
    for naming in names:
        old = shell.variable(naming.text)
        shell.assign(naming.text, value if len(names) == 1 else either([old.value, value]), site, naming)
        if len(names) > 1:
            shell.state.variables[naming.text] = shell.variable(naming.text)._replace(inherited=old.inherited)


def lines_of(value: Value) -> Value:
    """Any one line of the value."""
    return either(
        (variant.with_text(line),) for variant in value for line in variant.text.removesuffix("\n").split("\n")
    )


def read(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    """Gives each variable its field of any one line of the input."""
    names, is_array, letters = SYNTAX.read("read", arguments)
    lines = UNKNOWN if "u" in letters else lines_of(shell.stdin)  # `read -u` takes another descriptor.
    separators = expansion.separators(shell)
    if is_array:
        _set_list(shell, names[0], expansion.split(lines, separators))
        return
    blanks = "".join(character for character in separators if character.isspace())
    rows = [
        split_text(line.text.strip(blanks), separators, len(names) - 1) if names[1:] else [line.text] for line in lines
    ]
    for place, name in enumerate(names):
        texts = [row[place].strip(blanks) if place < len(row) else HOLE * (HOLE in row[-1]) for row in rows]
        # Which line is read is not known, so no test of it is constant. Only a listing's first field is a name.
        variants = tuple(
            line.with_text(text)._replace(computed=line.computed or not line.reads, listing=line.listing and not place)
            for line, text in zip(lines, texts, strict=True)
        )
        assign_each(shell, name, either([variants]), site)


def mapfile(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    _set_list(shell, SYNTAX.read("mapfile", arguments).variables[0], [spreading(lines_of(shell.stdin))])


def _set_list(shell: AbstractShell, name: Value, items: list[Value]) -> None:
    kept, rest = items[: limits.STRING_LENGTH], items[limits.STRING_LENGTH :]
    shell.state.variables[text_of(name) or ""] = Variable(items=(*kept, *([spreading(either(rest))] if rest else [])))


def unset(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    options, names = SYNTAX.options(arguments)
    for value in names:
        name = text_of(value)
        array = template_of(value).partition("[")[0]
        if array != name and shell.variable(array).items:
            shell.state.variables[array] = shell.variable(array).unordered()
        elif name and "f" not in options and not is_spread(value):
            shell.state.variables[name] = Variable()


def getopts(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    for name in arguments[1:2]:
        assign_each(shell, name, UNKNOWN, site)


def let(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    for argument in arguments:
        expansion.arithmetic(shell, argument, site)


def printenv(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> None:
    _, names = SYNTAX.options(arguments)
    for name in names:
        value = either(shell.lookup_exported(variant, site, "printenv", Style.DIRECT) for variant in name)
        shell.print(joined([value, constant("\n")]))
    if not names:
        shell.print(scans.WHOLE_ENVIRONMENT)
