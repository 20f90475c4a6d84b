"""Turns words into the strings that they stand for on each path.

    "v$(./app)"    # two paths, on which ./app held or failed; on both, the word is "v" and a symbol

This is the step of expansion that needs the state: looking variables up and running substitutions. Braces, splitting
and the operators on text are those of `engine.shell`. Unknown text is a symbol inside the string, and `ANY_WORDS` marks
a word that may split into any number. The state's `INPUTS` slot gathers the checks that the words depend on.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind, PredicateCheck
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.premises import Premise
from goalint.analyses.evals.shell.state import FAILED, INPUTS, NONE, STATUS, Context, Influence, Jump, State
from goalint.analyses.evals.shell.unknowns import (
    ANY_WORDS,
    ROOT,
    bounds_of,
    display,
    is_count,
    may_be_empty,
)
from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell import parameters, patterns
from goalint.engine.shell.arithmetic import ANY, Range, calculate
from goalint.engine.shell.unknowns import is_known
from goalint.engine.shell.words import Segment, expand_braces, fields, split_text

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import Executor

SUBSTITUTED = "<substituted>"
"""The variable that holds the status of a command's last `$(…)`."""
_EXPANDING = frozenset("*?[{")


Segments = tuple[Segment[str], ...]


def status_text(executor: Executor, status: int, origin: Hashable) -> str:
    """A status as `$?` shows it."""
    return executor.unknowns.integer(origin, (1, 255)) if status == FAILED else str(status)


def segments_of(executor: Executor, word: sh.Word, state: State, context: Context) -> list[tuple[State, Segments]]:
    """What each part of a word comes to, on each path."""
    paths: list[tuple[State, Segments]] = [(state, ())]
    for part in word.parts:
        if isinstance(part, sh.Text):
            paths = [(each, (*segments, Segment(part, (part.value,)))) for each, segments in paths]
            continue
        paths = [
            (after, (*segments, Segment(part, strings)))
            for before, segments in paths
            for after, strings in ([(before, ())] if before.jump else _part(executor, part, before, context))
        ]
        executor.spend(len(paths), word.at, context)
    return paths


def operands_of(call: CommandCall, words: Iterable[sh.Word]) -> list[tuple[State, list[Segments]]]:
    """The segments of each of several words, on each path."""
    paths: list[tuple[State, list[Segments]]] = [(call.state, [])]
    for word in words:
        paths = [
            (after, [*operands, segments])
            for before, operands in paths
            for after, segments in segments_of(call.executor, word, before, call.context)
        ]
    return paths


def text_of(executor: Executor, word: sh.Word, state: State, context: Context) -> list[tuple[State, str]]:
    """A word that is neither split nor matched against files, as in an assignment."""
    return [(after, joined(segments)) for after, segments in segments_of(executor, word, state, context)]


def joined(segments: Iterable[Segment[str]]) -> str:
    return "".join(" ".join(segment.values) for segment in segments).replace(ANY_WORDS, "")


def as_pattern(segments: Segments, quote: Callable[[str], str] = patterns.quote) -> str:
    """The segments as a pattern, in which `quote` has made the quoted ones stand for themselves."""
    return "".join(quote(joined([each])) if each.quoted else joined([each]) for each in segments)


def fields_of(
    executor: Executor, words: Iterable[sh.Word], state: State, context: Context
) -> list[tuple[State, tuple[str, ...]]]:
    """The arguments that `words` come to."""
    paths: list[tuple[State, tuple[str, ...]]] = [(state, ())]
    for word in words:
        if (text := word.literal) and _EXPANDING.isdisjoint(text):  # Most words stand for themselves.
            paths = [(each, (*earlier, text)) for each, earlier in paths]
            continue
        variants = expand_braces(word)
        for variant in variants or [word]:
            following = []
            for before, earlier in paths:
                for after, segments in segments_of(executor, variant, before, context):
                    call = CommandCall(executor, after, context, word.at, ())
                    call, found = _fields(call, segments) if variants else (call, [ANY_WORDS + call.unknown("braces")])
                    following.append((call.state, (*earlier, *found)))
            paths = following
    return paths


def _fields(call: CommandCall, segments: Segments) -> tuple[CommandCall, list[str]]:
    """The fields of one word, after splitting and globs."""
    found = fields(segments, lambda text: _split(call, text))
    if len(found) > limits.EVAL_FIELDS:
        return call, [ANY_WORDS + call.unknown("many")]
    texts = []
    for chunks in found:
        text = "".join(chunk.value for chunk in chunks)
        is_glob = any(not chunk.quoted and patterns.has_wildcard(chunk.value) for chunk in chunks)
        call, matches = _glob(call, text) if is_glob else (call, [text])
        texts += matches
    return call, texts


def _split(call: CommandCall, text: str) -> list[str | None]:
    """An unknown may hold blanks, unless it is a number or part of an absolute path."""
    if "IFS" in call.state.variables and text and not is_count(text):
        return [ANY_WORDS + call.unknown("split")]
    return [
        (chunk or None)
        if is_count(chunk) or is_known(chunk.replace(ROOT, "")) or chunk[0] == "/"
        else ANY_WORDS + chunk
        for chunk in split_text(text)
    ]


def _glob(call: CommandCall, pattern: str) -> tuple[CommandCall, list[str]]:
    """A glob is a check on which files exist. It gives any number of names, unless it certainly matches none."""
    check = call._replace(argv=(pattern,)).check(CheckKind.EXISTS)
    call = call.depending_on(frozenset({(check, Influence.OUTPUT)}))
    if call.is_empty_glob(pattern):
        call = call.found_nothing(check, f"`{display(pattern)}` matches no file", "fail when nothing matches")
        return call, [] if "nullglob" in call.state.options else [pattern]
    return call, [re.sub(r"[*?]+|\[.*\]", ANY_WORDS, pattern)]


def _part(executor: Executor, part: sh.Part, state: State, context: Context) -> list[tuple[State, tuple[str, ...]]]:
    match part:
        case sh.Parameter():
            return _parameter(CommandCall(executor, state, context, part.at, (f"${part.name}",)), part)
        case sh.Substitution():
            return [(after, (text.rstrip("\n"),)) for after, text in _substitute(executor, part, state, context)]
        case sh.ProcessSubstitution():
            return _process(executor, part, state, context)
        case sh.Array():
            return fields_of(executor, part.items, state, context)
    assert isinstance(part, sh.Arithmetic)
    return [
        (after, (executor.unknowns.integer((part.at, context.call_path), value),))
        for before, text in text_of(executor, part.expression, state, context)
        for after, value in [arithmetic(CommandCall(executor, before, context, part.at, (text,)), text)]
    ]


def arithmetic(call: CommandCall, text: str) -> tuple[State, Range]:
    """The value of an arithmetic expression, and the state after its assignments."""

    def lookup(name: str) -> Range:
        nonlocal call
        call, words = variable(call, name)
        value = "".join(words[:1])
        is_octal_or_hex = value[:1] == "0" and value != "0"
        return ANY if is_octal_or_hex else bounds_of(value or "0") or ANY

    value, assigned = calculate(text, lookup, bounds_of)
    state = call.state
    for name, bounds in assigned.items():
        state = call.executor.assign(
            state, name, (call.executor.unknowns.integer((call.origin, name), bounds),), call.causes
        )
    return state, value


def _captured(
    executor: Executor, body: sh.Block, at: sh.Extent, state: State, context: Context
) -> list[tuple[State, str]]:
    """Runs `body` in a subshell, and gives each state after it with what it printed."""
    pipe = f"|{at}{len(context.call_path)}"
    start = executor.store(state, pipe, "", NONE)
    inner = start if "inherit_errexit" in state.options else start._replace(options=state.options - {"errexit"})
    ends = executor.subshell(body, start, context._replace(stdout=pipe, loops=0), inner)
    return [
        (end.adding_causes(INPUTS, end.causes_of(pipe)).without_file(pipe), end.files.get(pipe) or "") for end in ends
    ]


def _substitute(executor: Executor, part: sh.Substitution, state: State, context: Context) -> list[tuple[State, str]]:
    """`$(…)`. `$(< file)` is run as `$(cat < file)`."""
    body = part.body
    if len(body) == 1 and isinstance(body[0], sh.Simple) and not body[0].words and not body[0].assignments:
        body = (body[0]._replace(words=(sh.Word((sh.Text("cat"),), part.at),)),)
    ends = _captured(executor, body, part.at, state, context)
    return [(end.with_variable(SUBSTITUTED, (str(end.status),), end.causes_of(STATUS)), text) for end, text in ends]


def _process(
    executor: Executor, part: sh.ProcessSubstitution, state: State, context: Context
) -> list[tuple[State, tuple[str, ...]]]:
    """`<(…)` gives the name of a file that holds the output. `>(…)` is not followed."""
    name = f"/dev/fd/{executor.unknowns.text((part.at, context.call_path))}"
    if part.direction == ">":
        return [(state, (name,))]
    return [
        (
            executor.store(end, name, text, end.causes_of(INPUTS)).with_status(state.status, state.causes_of(STATUS)),
            (name,),
        )
        for end, text in _captured(executor, part.body, part.at, state, context)
    ]


def variable(call: CommandCall, name: str) -> tuple[CommandCall, tuple[str, ...]]:
    """The elements of a variable. One that the script has not set comes from the environment."""
    state = call.state
    if name == "?":
        return call.depending_on(state.causes_of(STATUS)), (status_text(call.executor, state.status, call.origin),)
    if name in state.variables:
        return call.depending_on(state.causes_of(name)), state.variables[name]
    if name == "$":
        return call, (call.executor.unknowns.integer("process", (1, math.inf)),)
    check = PredicateCheck(CheckKind.ENVIRONMENT, (f"${name}",), 1)
    call.executor.asked.add(check)
    value = call.unknown(name) if name in ("RANDOM", "SECONDS") else call.executor.unknowns.text(name)
    return call.depending_on(frozenset({(check, Influence.OUTPUT)})), (ANY_WORDS + value if name == "@" else value,)


def _elements(call: CommandCall, part: sh.Parameter) -> tuple[CommandCall, tuple[str, ...]]:
    """What a parameter names, before any operator."""
    index = part.index.literal if part.index else "0"
    name = part.name
    if name in ("@", "*", "#") or (name.isdecimal() and name != "0"):
        # The arguments are kept as the array `@`, so `$1` is its element 0.
        name, index = "@", str(int(name[:9]) - 1) if name.isdecimal() else "*" if name == "*" else "@"
    if name == "PIPESTATUS" and f"{name}[{index}]" in call.state.causes:
        call, words = call.depending_on(call.state.causes_of(f"{name}[{index}]")), call.state.variables.get(name, ())
    else:
        call, words = variable(call, name)
    length_unknown = any(ANY_WORDS in word for word in words) or (
        part.index is not None and name not in call.state.variables
    )
    if (
        part.indirect
        or part.operator in ("names", "keys")
        or (index not in ("@", "*") and not (index or "").isdecimal())
    ):
        # `${!x}` or `${a[$i]}`: what it names is not worked out, so it may depend on any variable.
        call = call.depending_on(NONE.union(*(call.state.causes_of(each) for each in call.state.variables)))
        return call, (ANY_WORDS * (index == "@" or part.operator == "names") + call.unknown(),)
    if part.name == "#" or (part.length and index in ("@", "*")):
        return call, (call.number() if length_unknown else str(len(words)),)
    if index in ("@", "*"):
        words = (ANY_WORDS + call.unknown(),) if length_unknown and name not in call.state.variables else words
        return call, words if index == "@" or not words else (" ".join(words).replace(ANY_WORDS, ""),)
    place = int(index[:9]) if index else 0
    if length_unknown and (place or name == "@"):
        return call, (call.executor.unknowns.text((words, place)),)
    words = tuple(word.replace(ANY_WORDS, "") for word in words[place : place + 1])
    if part.length:
        text = "".join(words)
        return call, (str(len(text)) if is_known(text) else call.number(int(not may_be_empty(text))),)
    return call, words


def _parameter(call: CommandCall, part: sh.Parameter) -> list[tuple[State, tuple[str, ...]]]:
    """A parameter after its operator, and the path on which `set -u` ends the script, if there is one."""
    inherited = part.name not in call.state.variables and part.name.isidentifier()
    call, words = _elements(call, part)
    many = part.name == "@" or (part.index is not None and part.index.literal == "@")
    if parameters.tests_if_set(part):
        return _with_default(call, part, words, inherited)
    unset = not words and not many and part.name != "*"
    # An upper-case name that the script never sets is taken to be given by whoever runs it.
    may_be_unset = inherited and (not part.name.isupper() or f"{part.name}=" in call.executor.predicate.text)
    # A value that stands for any words, as after paths are joined, may stand for none.
    may_be_no_words = any(ANY_WORDS in word for word in call.state.variables.get(part.name, ())) and not many
    aborted = (
        [(_abort(call), words)]
        if "nounset" in call.state.options and (unset or may_be_unset or may_be_no_words)
        else []
    )
    if unset and aborted:
        return aborted
    if part.operator in ("", "names", "keys"):
        return [(call.state, words if many else words or ("",)), *aborted]
    paths = operands_of(call, part.operands)
    return [(state, (ANY_WORDS * many + _edited(call, part, words, operands),)) for state, operands in paths] + aborted


def _abort(call: CommandCall) -> State:
    return call.outcome(call.check(CheckKind.ENVIRONMENT), 1)._replace(jump=Jump.EXIT)


def _with_default(
    call: CommandCall, part: sh.Parameter, words: tuple[str, ...], inherited: bool
) -> list[tuple[State, tuple[str, ...]]]:
    """`${x:-d}`, `${x:=d}`, `${x:+d}` and `${x:?d}`. Where x may or may not be empty, the result is unknown."""
    operator, text = part.operator[-1], " ".join(words)
    if inherited and operator != "?" and call.executor.premise is not Premise.ANYTHING:
        words, text = (), ""
    is_empty = not words or (not text and part.operator[0] == ":")
    unsure = bool(text) and may_be_empty(text)
    if operator == "?":
        passing = [] if is_empty else [(call.state, words)]
        return passing + ([(_abort(call), words)] if is_empty or unsure else [])
    # `+` takes its operand when x is not empty, and the others when it is.
    kept = [(call.state, words if operator != "+" else ("",))]
    if not unsure and is_empty == (operator == "+"):
        return kept
    ends: list[tuple[State, tuple[str, ...]]] = []
    for state, value in text_of(call.executor, (*part.operands, sh.Word((), part.at))[0], call.state, call.context):
        value = call.unknown("default") if unsure else value
        if operator == "=":
            state = call.executor.assign(state, part.name, (value,), state.causes_of(INPUTS))
        ends.append((state, (value,)))
    return ends


def _edited(call: CommandCall, part: sh.Parameter, words: tuple[str, ...], operands: list[Segments]) -> str:
    """The result of an operator that edits a text. It is unknown unless it is certain."""
    text, given = " ".join(words), [joined(segments) for segments in operands]
    if operands and parameters.takes_pattern(part):
        given[0] = as_pattern(operands[0])
    if (part.operator, given) == ("%", ["/*"]) and "/" in text and is_known(text.rpartition("/")[2]):
        return text.rpartition("/")[0]  # `${x%/*}` needs only the last part of x to be known.
    # On a list an operator works on each item, which is not always the same as on their joined text.
    is_list = part.name in ("@", "*") or (part.index is not None and part.index.literal in ("@", "*"))
    differs = is_list and part.operator not in ("^^", ",,") and (part.operator == ":" or " " in text or not text)
    result = parameters.edit(text, part.operator, given) if not differs and is_known(text + "".join(given)) else None
    return result if result is not None else call.unknown("edited") if text else ""
