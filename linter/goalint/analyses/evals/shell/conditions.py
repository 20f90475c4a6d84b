"""The questions that the shell answers itself: `test`, `[[ … ]]`, `(( … ))` and `case`.

    [ "$(./app | wc -l)" -ge 0 ]        # settled, since a count is never negative
    [ -z "$out" ] || [ -n "$out" ]      # the first forks the path, and the second agrees with its answer

An answer is a status: 0 for true and 1 for false. Each test takes a `CommandCall`, the command on one path, and returns
a state for each answer that it can have. Unknown text is a symbol inside the string: see `unknowns`.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.regexes import compile_if_safe
from goalint.analyses.evals.shell import expansion
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.expansion import Segments, as_pattern, joined
from goalint.analyses.evals.shell.premises import Premise
from goalint.analyses.evals.shell.state import CHOSEN_ARM, FOLDER_TEXT, INPUTS, NONE, STATUS, Context, Influence, State
from goalint.analyses.evals.shell.unknowns import ANY_WORDS, bounds_of, display, may_be_empty
from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell import patterns
from goalint.engine.shell.arithmetic import ANY, EITHER, TRUE, compare, negate
from goalint.engine.shell.conditions import NUMERIC_TESTS, condition_in
from goalint.engine.shell.unknowns import is_known, known_pieces

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import Executor, States

_OPPOSITES = {"-z": "-n", "!=": "=", "-ne": "-eq", "-ge": "-lt", "-le": "-gt"}
"""A test and its opposite are one question."""
_FILE_TESTS = frozenset(("-a", "-e", "-f", "-d", "-s", "-r", "-w", "-x", "-L", "-h"))
_MISUSED = 2
"""The status of a test that is not well formed."""


def run_test(call: CommandCall) -> States:
    """`test` and `[`."""
    words = call.argv[1:]
    if call.name == "[":
        if words[-1:] != ("]",):
            return call.known_answer(_MISUSED)
        words = words[:-1]
    if len(words) == 2 and words[0] == "-n" and ANY_WORDS in words[1]:
        # `[ -n $x ]` holds even when x is empty, since `[ -n ]` does. Only several words in x make it fail.
        return [
            *call.known_answer(0),
            call.in_state(call.state.with_causes(INPUTS, NONE)).outcome(call.check(CheckKind.ACCIDENT), _MISUSED),
        ]
    if any(ANY_WORDS in word for word in words):
        return call.pass_or_fail(call._replace(argv=("test", *words)).comparison())
    condition = condition_in([sh.Word((sh.Text(word, True),), call.at) for word in words])
    if condition is None:
        return call.known_answer(_MISUSED if words else 1)
    return _evaluate(call, condition, double_brackets=False)


def run_double_brackets(executor: Executor, node: sh.Conditional, state: State, context: Context) -> States:
    return _evaluate(CommandCall(executor, state, context, node.at, ("test",)), node.expression, double_brackets=True)


def run_arithmetic(executor: Executor, node: sh.Arithmetic, state: State, context: Context) -> States:
    ends = []
    for before, text in expansion.text_of(executor, node.expression, state, context):
        ends += (
            [before] if before.jump else decide_arithmetic(CommandCall(executor, before, context, node.at, ()), text)
        )
    return ends


def decide_arithmetic(call: CommandCall, text: str) -> States:
    state, value = expansion.arithmetic(call, text)
    call = call._replace(state=state, argv=("test", *re.findall(r"\w+|[<>=!]+|\S", text)))
    truth = negate(negate(value))  # `!!value`
    return call.pass_or_fail(call.comparison()) if truth == EITHER else call.known_answer(int(truth != TRUE))


def _evaluate(call: CommandCall, node: sh.Test | sh.Logic, double_brackets: bool) -> States:
    """Evaluates a condition from left to right, and stops where `&&` or `||` is decided."""
    if isinstance(node, sh.Test):
        return [
            end
            for state, operands in expansion.operands_of(call, node.operands)
            for end in (
                [state] if state.jump else _single_test(call.in_state(state), node.operator, operands, double_brackets)
            )
        ]
    ends = _evaluate(call, node.operands[0], double_brackets)
    if node.operator == "!":
        return [end if end.jump or end.status == _MISUSED else end._replace(status=int(not end.status)) for end in ends]
    for operand in node.operands[1:]:
        following = []
        for end in ends:
            if end.jump or end.status == _MISUSED or (end.status == 0) == (node.operator == "||"):
                following.append(end)
            else:
                # `$?` keeps its value until the whole command is done.
                start = end.with_status(call.state.status, call.state.causes_of(STATUS)).with_causes(
                    INPUTS, call.causes
                )
                following += [
                    last.adding_causes(STATUS, end.causes_of(STATUS))
                    for last in _evaluate(call.in_state(start), operand, double_brackets)
                ]
        call.executor.spend(len(following), call.at, call.context)
        ends = following
    return ends


def _single_test(call: CommandCall, operator: str, operands: list[Segments], double_brackets: bool) -> States:
    """One test, such as `-f a` or `a = b`."""
    texts = [joined(segments) for segments in operands]
    operator = "=" if operator == "==" else operator
    call = call._replace(argv=("test", *texts[:-1], operator, texts[-1]))
    if len(texts) == 1 and operator in _FILE_TESTS:
        return _file_test(call, operator, texts[0])
    if operator in NUMERIC_TESTS:
        call, answer = _compare_numbers(call, operator, texts, double_brackets)
    elif operator in ("-n", "-z"):
        answer = None if texts[0] and may_be_empty(texts[0]) else int(bool(texts[0]) != (operator == "-n"))
    elif operator in ("=", "!="):
        same = matches(texts[0], operands[1]) if double_brackets else _equal(*texts)
        answer = None if same is None else int(same != (operator == "="))
    elif operator == "=~":
        answer = _searches(texts[0], operands[1])
        call = call.in_state(
            call.executor.assign(call.state, "BASH_REMATCH", (ANY_WORDS + call.unknown(),), call.causes)
        )
    elif operator in ("<", ">"):
        answer = None
    else:
        return call.pass_or_fail(
            call.check(CheckKind.ENVIRONMENT if operator in ("-v", "-t", "-o") else CheckKind.CONTENT, *texts)
        )
    if answer is not None:
        return call.known_answer(answer)
    return _undecided(call, operator, texts)


def _undecided(call: CommandCall, operator: str, texts: list[str]) -> States:
    """Both answers, in step with any earlier question on the same values."""
    check, is_opposite = call.comparison(), operator in _OPPOSITES
    question = (_OPPOSITES.get(operator, operator), *texts)
    # An order test on something that is no number fails whichever way it is put.
    if operator in NUMERIC_TESTS and not all(map(bounds_of, texts)):
        return call.pass_or_fail(check, (operator, *texts))
    earlier = call.state.answers.get(question)
    answers = (0, 1) if earlier is None else (earlier,)
    return [call.outcome(check, answer ^ is_opposite).answered(question, answer) for answer in answers]


def _compare_numbers(
    call: CommandCall, operator: str, texts: list[str], double_brackets: bool
) -> tuple[CommandCall, int | None]:
    """The status of a numeric comparison, if it is certain."""
    bounds = [bounds_of(text) for text in texts]
    if double_brackets:
        for place, text in enumerate(texts):
            state, bounds[place] = expansion.arithmetic(call, text)
            call = call.in_state(state)
    elif any(bound is None and is_known(text) for bound, text in zip(bounds, texts, strict=True)):
        return call, None if any(text.strip().isdigit() and len(text) > 15 for text in texts) else _MISUSED
    elif None in bounds:
        return call, None
    if texts[0] == texts[1] and bounds[0] != ANY:
        return call, int(operator not in ("-eq", "-le", "-ge"))
    truth = compare(NUMERIC_TESTS[operator], bounds[0] or ANY, bounds[1] or ANY)
    return call, None if truth == EITHER else int(truth != TRUE)


def _equal(left: str, right: str) -> bool | None:
    """Whether two strings are equal, if their known parts decide it."""
    if left == right or is_known(left + right):
        return left == right
    for unsure, other in ((left, right), (right, left)):
        if is_known(other):
            pieces, bounds = known_pieces(unsure), bounds_of(unsure)
            if not (other.startswith(pieces[0]) and other.endswith(pieces[-1])) or (bounds and not other.strip()):
                return False
            if bounds and not bounds[0] <= (bounds_of(other) or (-1, -1))[0]:
                return False
    return None


def matches(subject: str, pattern: Segments) -> bool | None:
    """Whether `subject` matches a shell pattern, or None if that is not certain."""
    active = joined(segment for segment in pattern if not segment.quoted)
    if is_known(active) and not set(active) & set("*?[(\\"):
        return _equal(subject, joined(pattern))
    glob = as_pattern(pattern)
    if set(active) & set("(\\[") or len(glob) > limits.EVAL_PATTERN_SUBJECT:
        return None
    found = patterns.matches(subject, glob)
    # A match holds for any value of an unknown when only a `*` can have covered it.
    return found if is_known(subject) or (found and "?" not in active) else None


def _searches(subject: str, pattern: Segments) -> int | None:
    """The status of `[[ subject =~ pattern ]]`, if it is certain."""
    text = as_pattern(pattern, re.escape)
    if text in ("", ".*", "^", "$", "^.*$", "^.*"):
        return 0
    compiled = (
        is_known(subject + text) and len(subject) <= limits.EVAL_PATTERN_SUBJECT and compile_if_safe(text, re.DOTALL)
    )
    return int(not compiled.search(subject)) if compiled else None


def _file_test(call: CommandCall, operator: str, word: str) -> States:
    """`-f a` and its like. A file that the script made is known. Any other is a check, unless `Premise` decides it."""
    path = call.path(word)
    if not word:
        return call.known_answer(1)
    own = call.state.files.get(path)
    if path in call.state.files and (own is None or operator in ("-e", "-a", "-f", "-r", "-w", "-d", "-s")):
        call.executor.own_files[display(path)] = None
        is_folder = own == FOLDER_TEXT
        if own and operator == "-s" and may_be_empty(own):
            call = call.depending_on(call.state.causes_of(path))
            return call.pass_or_fail(call.comparison(), ("-s", own))
        # Whether a redirect made the file does not hang on what was written to it.
        call = call.depending_on(
            frozenset(cause for cause in call.state.causes_of(path) if cause[1] is not Influence.OUTPUT)
        )
        holds = {"-f": not is_folder, "-d": is_folder, "-s": bool(own)}.get(operator, True)
        return call.known_answer(int(own is None or not holds))
    present = call.exists(word)
    if present and operator in ("-e", "-a", "-d") and call.path(word) in (call.state.folder, call.path(".")):
        return call.known_answer(0)
    check = call.check(CheckKind.EXISTS, word)
    if present is False:
        call.executor.absent.update(check.paths)
        help = "fail when it is missing"
        missing = (
            call.found_nothing(check, f"`{display(word)}` is missing", help)
            if call.executor.premise is Premise.NOTHING
            else call
        )
        return [missing.in_state(missing.state.with_causes(INPUTS, NONE)).outcome(check, 1)]
    if present and operator in ("-e", "-a"):
        return [call.outcome(check, 0)]
    ends = call.pass_or_fail(check, (operator, path))
    return [end if end.status else end.answered(("exists", path), 0) for end in ends]


def choose_arm(executor: Executor, node: sh.Case, subject: str, start: State, context: Context) -> States:
    """A state for each arm that `subject` may take, with its number in `CHOSEN_ARM`. One past the last is none."""
    chosen, state = [], start
    call = CommandCall(
        executor, start, context, node.at, ("case", subject, *(p.literal or "…" for a in node.arms for p in a.patterns))
    )
    if start.jump:
        return [start]
    causes = start.causes_of(INPUTS) and start.causes_of(INPUTS) | {(call.comparison(), Influence.OUTPUT)}
    call.comparison()  # Records the question, even on a constant subject.
    for number, arm in enumerate(node.arms):
        results = []
        for word in arm.patterns:
            paths = expansion.segments_of(executor, word, state, context)
            results += [matches(subject, segments) if len(paths) == 1 else None for _, segments in paths]
            causes = causes.union(*(after.causes_of(INPUTS) for after, _ in paths))
        if any(result is not False for result in results):
            chosen.append(number)
        if True in results:
            break
    else:
        chosen.append(len(node.arms))
    return [state.with_variable(CHOSEN_ARM, (str(number),)).with_causes(STATUS, causes) for number in chosen]
