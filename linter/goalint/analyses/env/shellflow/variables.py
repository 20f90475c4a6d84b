"""Assignments, and the builtins that set variables."""

from __future__ import annotations

from collections.abc import Sequence

from goalint.analyses.env.model import HOLE, Style
from goalint.analyses.env.shellflow import expansion, scans
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.state import Variable
from goalint.analyses.env.shellflow.values import (
    SYNTAX,
    UNKNOWN,
    Piece,
    Value,
    constant,
    either,
    is_spread,
    joined,
    noted,
    spreading,
    template_of,
    text_of,
)
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.arithmetic import integer
from goalint.engine.shell.builtins import Declaration
from goalint.engine.shell.words import split_text


def assign(m: Machine, assignment: sh.Assignment, via: str = "") -> None:
    name, site = assignment.name, m.site(assignment.at)
    first = assignment.value.parts[0] if assignment.value.parts else None
    if isinstance(first, sh.Array):
        _assign_array(m, m.referent(name), first, assignment.append)
        return
    value = expansion.expand(m, assignment.value)
    if assignment.index:
        _assign_item(m, m.referent(name), expansion.expand(m, assignment.index), noted(value, site, f"{name}[…]"))
        return
    if "i" in m.variable(name).attributes:
        value = expansion.arithmetic(m, value, site)
    if assignment.append:
        value = joined([m.lookup(name, site, "+="), value])
    m.assign(name, value, site, via=via)


def _assign_item(m: Machine, name: str, index: Value, value: Value) -> None:
    old, place = m.variable(name), integer(text_of(index))
    items = old.items or ()
    if old.keys is None and place is not None and 0 <= place <= len(items) and not any(map(is_spread, items)):
        m.ledger.feed(value, f"variable {name}")
        m.state.variables[name] = Variable(items=(*items[:place], value, *items[place + 1 :]))
    else:
        _add_items(m, name, [(index, value)])


def _assign_array(m: Machine, name: str, array: sh.Array, append: bool) -> None:
    entries: list[tuple[Value | None, Value]] = []
    for word in array.items:
        site, pair = m.site(word.at), sh.assignment_in(word)
        if pair and pair.index and not pair.name:
            key = noted(expansion.expand(m, pair.index), site, f"a key of {name}")
            entries.append((key, noted(expansion.expand(m, pair.value), site, f"{name}[…]")))
        else:
            entries += [(None, noted(field, site, f"{name}[…]")) for field in expansion.fields(m, word)]
    if not append:
        m.state.variables[name] = Variable(items=())
    _add_items(m, name, entries)


def _add_items(m: Machine, name: str, entries: Sequence[tuple[Value | None, Value]]) -> None:
    old = m.variable(name)
    items = (*(old.items or ()), *(item for _, item in entries))
    m.step(len(items) // 16)
    keys = None
    if old.keys is not None or any(key for key, _ in entries):
        keys = (*(old.keys or [UNKNOWN] * len(old.items or ())), *(key or UNKNOWN for key, _ in entries))
    for _, item in entries:
        m.ledger.feed(item, f"variable {name}")
    m.ledger.own_names.add(name)
    m.state.variables[name] = Variable(items=items, keys=keys)


def declare(m: Machine, declaration: Declaration) -> None:
    """`export`, `local` and their kin."""
    command, letters = declaration.command, declaration.letters
    names_functions = bool(letters & set("fF"))
    if not declaration.operands and not names_functions:
        m.print(scans.LISTING)
    for word in declaration.operands:
        site = m.site(word.at)
        if names_functions:
            m.passed_on.update(piece.text for piece in expansion.expand(m, word) if declaration.exports)
        elif "p" in letters:
            m.print(joined([UNKNOWN, m.lookup_each(expansion.expand(m, word), site, f"{command} -p")]))
        elif "x" in declaration.removed or (command == "export" and "n" in letters):
            name = text_of(expansion.expand(m, word)) or ""
            m.state.variables[name] = m.variable(name)._replace(exported=False, writes=frozenset())
        else:
            _declare_word(m, declaration, word, site)


def _declare_word(m: Machine, declaration: Declaration, word: sh.Word, site: Site) -> None:
    command, letters = declaration.command, declaration.letters
    via = "export" if command == "export" else f"{command} -x" if declaration.exports else ""
    is_local = declaration.makes_locals and bool(m.frames[-1].function)
    assignment = sh.assignment_in(word)
    if assignment and (assignment.index or assignment.append or _is_array(assignment.value)):
        _shadow(m, assignment.name, is_local)
        assign(m, assignment, via)
    elif assignment:
        _declare(m, Piece(assignment.name), expansion.expand(m, assignment.value), letters, via, is_local, site)
    else:
        for piece in (piece for field in expansion.fields(m, word) for piece in field):
            name, equals, rest = piece.text.partition("=")
            value = (piece.saying(rest),) if equals else None
            if equals or name != HOLE:
                _declare(m, piece.saying(name), value, letters, via, is_local, site)


def _is_array(value: sh.Word) -> bool:
    return any(isinstance(part, sh.Array) for part in value.parts)


def _shadow(m: Machine, name: str, is_local: bool) -> None:
    if is_local:
        m.frames[-1].shadowed.setdefault(name, m.state.variables.get(name))


def _declare(
    m: Machine, naming: Piece, value: Value | None, letters: frozenset[str], via: str, is_local: bool, site: Site
) -> None:
    name = naming.text
    is_new = is_local and name not in m.frames[-1].shadowed
    _shadow(m, name, is_local)
    old = m.variable(name)
    attributes = "".join(letter for letter in "niul" if letter in letters)
    if is_new and "I" not in letters:
        old = Variable(exported=old.exported)
    if value is None and letters & set("aA") and old.items is None:
        old = Variable(items=(), keys=() if "A" in letters else None)
    if "n" in letters:
        m.state.variables[name] = Variable(noted(value or (), site, name), attributes="n")
        return
    m.state.variables[name] = old._replace(attributes=attributes or old.attributes)
    if value is not None:
        m.assign(name, expansion.arithmetic(m, value, site) if "i" in letters else value, site, naming, via)
    elif via:
        # Exporting what was inherited passes it on, and is no read.
        passed = (Piece(HOLE, frozenset([(name, site)])),) if old.inherited else ()
        writes = frozenset([m.write(name, old.value + passed, site, via, naming)])
        m.state.variables[name] = old._replace(exported=True, writes=writes)


def assign_each(m: Machine, names: Value, value: Value, site: Site) -> None:
    """Sets the variable that `names` names. If that may be one of several, each may also keep its value."""
    for naming in names:
        old = m.variable(naming.text)
        m.assign(naming.text, value if len(names) == 1 else either([old.value, value]), site, naming)
        if len(names) > 1:
            m.state.variables[naming.text] = m.variable(naming.text)._replace(inherited=old.inherited)


def lines_of(value: Value) -> Value:
    """Any one line of the value."""
    return either((piece.saying(line),) for piece in value for line in piece.text.removesuffix("\n").split("\n"))


def read(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    """Gives each variable its field of any one line of the input."""
    names, is_array, letters = SYNTAX.read("read", arguments)
    lines = UNKNOWN if "u" in letters else lines_of(m.stdin)
    separators = expansion.separators(m)
    if is_array:
        _set_list(m, names[0], expansion.split(lines, separators))
        return
    blanks = "".join(character for character in separators if character.isspace())
    rows = [
        split_text(line.text.strip(blanks), separators, len(names) - 1) if names[1:] else [line.text] for line in lines
    ]
    for place, name in enumerate(names):
        texts = [row[place].strip(blanks) if place < len(row) else HOLE * (HOLE in row[-1]) for row in rows]
        # Which line is read is not known, so no test of it is constant. Only a listing's first field is a name.
        pieces = tuple(
            line.saying(text)._replace(computed=line.computed or not line.reads, listing=line.listing and not place)
            for line, text in zip(lines, texts, strict=True)
        )
        assign_each(m, name, either([pieces]), site)


def mapfile(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    _set_list(m, SYNTAX.read("mapfile", arguments).variables[0], [spreading(lines_of(m.stdin))])


def _set_list(m: Machine, name: Value, items: list[Value]) -> None:
    m.state.variables[text_of(name) or ""] = Variable(items=tuple(items[: limits.STRING_LENGTH]))


def unset(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    options, names = SYNTAX.options(arguments)
    for value in names:
        name = text_of(value)
        array = template_of(value).partition("[")[0]
        if array != name and m.variable(array).items:
            m.state.variables[array] = m.variable(array).shuffled()
        elif name and "f" not in options and not is_spread(value):
            m.state.variables[name] = Variable()


def getopts(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    for name in arguments[1:2]:
        assign_each(m, name, UNKNOWN, site)


def let(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    for argument in arguments:
        expansion.arithmetic(m, argument, site)


def printenv(m: Machine, arguments: Sequence[Value], site: Site) -> None:
    _, names = SYNTAX.options(arguments)
    for name in names:
        value = either(m.lookup_exported(piece, site, "printenv", Style.DIRECT) for piece in name)
        m.print(joined([value, constant("\n")]))
    if not names:
        m.print(scans.LISTING)
