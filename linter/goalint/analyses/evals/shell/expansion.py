"""Turns words into the strings that they stand for on each path."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.evals.model import Check, Kind
from goalint.analyses.evals.shell.arithmetic import calculate
from goalint.analyses.evals.shell.call import Call
from goalint.analyses.evals.shell.state import FAILED, NONE, STATUS, USED, Frame, Jump, State, Way
from goalint.analyses.evals.shell.unknowns import (
    ANY,
    LOOSE,
    ROOT,
    Range,
    bounds_of,
    display,
    is_count,
    is_known,
    may_be_empty,
)
from goalint.analyses.evals.shell.world import Premise
from goalint.engine.facts import shell as sh

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.machine import Machine

SUBSTITUTED = "<substituted>"
"""The variable that holds the status of a command's last `$(…)`."""
_MOST_WORDS = 200


class Piece(NamedTuple):
    """What one part of a word came to. An array can give several strings, or none."""

    strings: tuple[str, ...]
    quoted: bool
    literal: bool = False


Paths = list[tuple[State, tuple[Piece, ...]]]


def status_text(machine: Machine, status: int, origin: Hashable) -> str:
    return machine.unknowns.integer(origin, (1, 255)) if status == FAILED else str(status)


def pieces_of(machine: Machine, word: sh.Word, state: State, frame: Frame) -> Paths:
    paths: Paths = [(state, ())]
    for part in word.parts:
        if isinstance(part, sh.Text):
            paths = [(each, (*pieces, Piece((part.value,), part.quoted, True))) for each, pieces in paths]
            continue
        quoted = getattr(part, "quoted", True)
        paths = [
            (after, (*pieces, Piece(strings, quoted)))
            for before, pieces in paths
            for after, strings in ([(before, ())] if before.jump else _part(machine, part, before, frame))
        ]
        machine.spend(len(paths), word.at, frame)
    return paths


def text_of(machine: Machine, word: sh.Word, state: State, frame: Frame) -> list[tuple[State, str]]:
    """A word that is neither split nor matched against files, as in an assignment."""
    return [(after, joined(pieces)) for after, pieces in pieces_of(machine, word, state, frame)]


def joined(pieces: Iterable[Piece]) -> str:
    return "".join(" ".join(piece.strings) for piece in pieces).replace(LOOSE, "")


def fields_of(
    machine: Machine, words: Iterable[sh.Word], state: State, frame: Frame
) -> list[tuple[State, tuple[str, ...]]]:
    """The arguments that `words` come to."""
    paths: list[tuple[State, tuple[str, ...]]] = [(state, ())]
    for word in words:
        following = []
        for before, fields in paths:
            for after, pieces in pieces_of(machine, word, before, frame):
                call = Call(machine, after, frame, word.at, ())
                found = []
                for field, is_pattern in _split(call, pieces):
                    call, matches = _glob(call, field) if is_pattern else (call, [field])
                    found += matches
                following.append((call.state, (*fields, *found)))
        paths = following
    return paths


def _split(call: Call, pieces: tuple[Piece, ...]) -> list[tuple[str, bool]]:
    """The fields of a word, each with whether it is a pattern."""
    fields: list[tuple[str, bool] | None] = [None]

    def extend(text: str, active: bool) -> None:
        before, is_pattern = fields[-1] or ("", False)
        special = "*" in text or "?" in text or "]" in text.partition("[")[2] or re.search(r"\{.*(,|\.\.)", text[:999])
        fields[-1] = (before + text, is_pattern or (active and bool(special)))

    for piece in pieces:
        for place, text in enumerate(piece.strings):
            fields += [None] if place else []
            if piece.quoted or piece.literal:
                extend(text, not piece.quoted)
            elif "IFS" in call.state.variables and text and not is_count(text):
                extend(LOOSE + call.unknown("split"), False)
            else:
                for number, chunk in enumerate(re.split(r"[ \t\n]+", text)):
                    fields += [None] if number else []
                    if chunk:
                        solid = is_count(chunk) or is_known(chunk.replace(ROOT, "")) or chunk[0] == "/"
                        extend(chunk if solid else LOOSE + chunk, True)
    found = [field for field in fields if field]
    return found if len(found) <= _MOST_WORDS else [(LOOSE + call.unknown("many"), False)]


def _glob(call: Call, pattern: str) -> tuple[Call, list[str]]:
    if "*" not in pattern and "?" not in pattern and "[" not in pattern:
        return call, _braces(call, pattern)
    check = call._replace(argv=(pattern,)).check(Kind.EXISTS)
    call = call.using(frozenset({(check, Way.OUTPUT)}))
    if call.is_empty_glob(pattern):
        call = call.vacant(check, f"`{display(pattern)}` matches no file", "fail when nothing matches")
        return call, [] if "nullglob" in call.state.options else [pattern]
    return call, [re.sub(r"[*?]+|\[.*\]", LOOSE, pattern)]


def _braces(call: Call, word: str) -> list[str]:
    found = re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", word)
    if found and (span := re.fullmatch(r"([1-9]?\d)\.\.([1-9]?\d)", found[2])) and int(span[1]) <= int(span[2]):
        return [f"{found[1]}{number}{found[3]}" for number in range(int(span[1]), int(span[2]) + 1)]
    if found and "," in found[2]:
        return [found[1] + option + found[3] for option in found[2].split(",")]
    return [LOOSE + call.unknown("braces")]


def _part(machine: Machine, part: sh.Part, state: State, frame: Frame) -> list[tuple[State, tuple[str, ...]]]:
    match part:
        case sh.Parameter():
            return _parameter(Call(machine, state, frame, part.at, (f"${part.name}",)), part)
        case sh.Substitution():
            return [(after, (text.rstrip("\n"),)) for after, text in _substitute(machine, part, state, frame)]
        case sh.ProcessSubstitution():
            return _process(machine, part, state, frame)
        case sh.Array():
            return fields_of(machine, part.items, state, frame)
    assert isinstance(part, sh.Arithmetic)
    return [
        (after, (machine.unknowns.integer((part.at, frame.trail), value),))
        for before, text in text_of(machine, part.expression, state, frame)
        for after, value in [arithmetic(Call(machine, before, frame, part.at, (text,)), text)]
    ]


def arithmetic(call: Call, text: str) -> tuple[State, Range]:
    """The value of an arithmetic expression, and the state after its assignments."""

    def lookup(name: str) -> Range:
        nonlocal call
        call, words = variable(call, name)
        value = "".join(words[:1])
        return ANY if value[:1] == "0" and value != "0" else bounds_of(value or "0") or ANY

    value, assigned = calculate(text, lookup)
    state = call.state
    for name, bounds in assigned.items():
        state = call.machine.assign(
            state, name, (call.machine.unknowns.integer((call.origin, name), bounds),), call.used
        )
    return state, value


def _captured(machine: Machine, body: sh.Block, at: sh.Extent, state: State, frame: Frame) -> list[tuple[State, str]]:
    pipe = f"|{at}{len(frame.trail)}"
    start = machine.store(state, pipe, "", NONE)
    inner = start if "inherit_errexit" in state.options else start._replace(options=state.options - {"errexit"})
    ends = machine.subshell(body, start, frame._replace(stdout=pipe, loops=0), inner)
    return [(end.also(USED, end.why(pipe)).without_file(pipe), end.files.get(pipe) or "") for end in ends]


def _substitute(machine: Machine, part: sh.Substitution, state: State, frame: Frame) -> list[tuple[State, str]]:
    body = part.body
    if len(body) == 1 and isinstance(body[0], sh.Simple) and not body[0].words and not body[0].assignments:
        body = (body[0]._replace(words=(sh.Word((sh.Text("cat"),), part.at),)),)
    ends = _captured(machine, body, part.at, state, frame)
    return [(end.holding(SUBSTITUTED, (str(end.status),), end.why(STATUS)), text) for end, text in ends]


def _process(
    machine: Machine, part: sh.ProcessSubstitution, state: State, frame: Frame
) -> list[tuple[State, tuple[str, ...]]]:
    name = f"/dev/fd/{machine.unknowns.text((part.at, frame.trail))}"
    if part.direction == ">":
        return [(state, (name,))]
    return [
        (machine.store(end, name, text, end.why(USED)).ending(state.status, state.why(STATUS)), (name,))
        for end, text in _captured(machine, part.body, part.at, state, frame)
    ]


def variable(call: Call, name: str) -> tuple[Call, tuple[str, ...]]:
    """The elements of a variable. One that the script has not set comes from the environment."""
    state = call.state
    if name == "?":
        return call.using(state.why(STATUS)), (status_text(call.machine, state.status, call.origin),)
    if name in state.variables:
        return call.using(state.why(name)), state.variables[name]
    if name == "$":
        return call, (call.machine.unknowns.integer("process", (1, math.inf)),)
    check = Check(Kind.ENVIRONMENT, (f"${name}",), 1)
    call.machine.asked.add(check)
    value = call.unknown(name) if name in ("RANDOM", "SECONDS") else call.machine.unknowns.text(name)
    return call.using(frozenset({(check, Way.OUTPUT)})), (LOOSE + value if name == "@" else value,)


def _elements(call: Call, part: sh.Parameter) -> tuple[Call, tuple[str, ...]]:
    """What a parameter names, before any operator."""
    index = part.index.literal if part.index else "0"
    name = part.name
    if name in ("@", "*", "#") or (name.isdecimal() and name != "0"):
        name, index = "@", str(int(name[:9]) - 1) if name.isdecimal() else "*" if name == "*" else "@"
    if name == "PIPESTATUS" and f"{name}[{index}]" in call.state.causes:
        call, words = call.using(call.state.why(f"{name}[{index}]")), call.state.variables.get(name, ())
    else:
        call, words = variable(call, name)
    loose = any(LOOSE in word for word in words) or (part.index is not None and name not in call.state.variables)
    if (
        part.indirect
        or part.operator in ("names", "keys")
        or (index not in ("@", "*") and not (index or "").isdecimal())
    ):
        call = call.using(NONE.union(*(call.state.why(each) for each in call.state.variables)))
        return call, (LOOSE * (index == "@" or part.operator == "names") + call.unknown(),)
    if part.name == "#" or (part.length and index in ("@", "*")):
        return call, (call.number() if loose else str(len(words)),)
    if index in ("@", "*"):
        words = (LOOSE + call.unknown(),) if loose and name not in call.state.variables else words
        return call, words if index == "@" or not words else (" ".join(words).replace(LOOSE, ""),)
    place = int(index[:9]) if index else 0
    if loose and (place or name == "@"):
        return call, (call.machine.unknowns.text((words, place)),)
    words = tuple(word.replace(LOOSE, "") for word in words[place : place + 1])
    if part.length:
        text = "".join(words)
        return call, (str(len(text)) if is_known(text) else call.number(int(not may_be_empty(text))),)
    return call, words


def _parameter(call: Call, part: sh.Parameter) -> list[tuple[State, tuple[str, ...]]]:
    inherited = part.name not in call.state.variables and part.name.isidentifier()
    call, words = _elements(call, part)
    operator, text = part.operator, " ".join(words)
    many = part.name == "@" or (part.index is not None and part.index.literal == "@")
    if operator.lstrip(":") in ("-", "=", "+", "?"):
        return _with_default(call, part, words, inherited)
    unset = not words and not many and part.name != "*"
    # An upper-case name that the script never sets is taken to be given by whoever runs it.
    doubtful = inherited and (not part.name.isupper() or f"{part.name}=" in call.machine.predicate.text)
    joined_paths = any(LOOSE in word for word in call.state.variables.get(part.name, ())) and not many
    aborted = [(_abort(call), words)] if "nounset" in call.state.options and (unset or doubtful or joined_paths) else []
    if unset and aborted:
        return aborted
    if not operator or operator in ("names", "keys"):
        return [(call.state, words if many else words or ("",)), *aborted]
    ends = [(call.state, "")]
    for operand in part.operands[-1:]:
        ends = text_of(call.machine, operand, call.state, call.frame)
    return [(state, (LOOSE * many + _edited(call, operator, text, operand),)) for state, operand in ends] + aborted


def _abort(call: Call) -> State:
    return call.outcome(call.check(Kind.ENVIRONMENT), 1)._replace(jump=Jump.EXIT)


def _with_default(
    call: Call, part: sh.Parameter, words: tuple[str, ...], inherited: bool
) -> list[tuple[State, tuple[str, ...]]]:
    operator, text = part.operator[-1], " ".join(words)
    if inherited and operator != "?" and call.machine.premise is not Premise.ANYTHING:
        words, text = (), ""
    is_empty = not words or (not text and part.operator[0] == ":")
    unsure = bool(text) and may_be_empty(text)
    if operator == "?":
        passing = [] if is_empty else [(call.state, words)]
        return passing + ([(_abort(call), words)] if is_empty or unsure else [])
    kept = [(call.state, words if operator != "+" else ("",))]
    if not unsure and is_empty == (operator == "+"):
        return kept
    ends: list[tuple[State, tuple[str, ...]]] = []
    for state, value in text_of(call.machine, (*part.operands, sh.Word((), part.at))[0], call.state, call.frame):
        value = call.unknown("default") if unsure else value
        if operator == "=":
            state = call.machine.assign(state, part.name, (value,), state.why(USED))
        ends.append((state, (value,)))
    return ends


def _edited(call: Call, operator: str, text: str, pattern: str) -> str:
    if operator in ("^^", ",,") and not pattern and is_known(text):
        return text.upper() if operator == "^^" else text.lower()
    if (operator, pattern) == ("%", "/*") and "/" in text and is_known(text.rpartition("/")[2]):
        return text.rpartition("/")[0]
    if operator in ("#", "##", "%", "%%") and is_known(text + pattern) and not set(pattern) & set("*?[\\"):
        return text.removeprefix(pattern) if operator[0] == "#" else text.removesuffix(pattern)
    return call.unknown("edited") if text else ""
