"""The questions that the shell answers itself: `test`, `[[ … ]]`, `(( … ))` and `case`.

    [ "$(./app | wc -l)" -ge 0 ]        # settled, since a count is never negative
    [ -z "$out" ] || [ -n "$out" ]      # the first forks the path, and the second agrees with its answer

An answer is a status: 0 for true and 1 for false.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.regexes import LONGEST_SUBJECT, compile_tame
from goalint.analyses.evals.shell import expansion
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.expansion import Segments, as_pattern, joined
from goalint.analyses.evals.shell.premises import Premise
from goalint.analyses.evals.shell.state import NONE, STATUS, USED, Context, Influence, State
from goalint.analyses.evals.shell.unknowns import SPREAD, bounds_of, display, may_be_empty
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
            return call.settled(_MISUSED)
        words = words[:-1]
    if len(words) == 2 and words[0] == "-n" and SPREAD in words[1]:
        # With no word after it, `-n` is itself a string that is not empty. Only several words make this fail.
        return [
            *call.settled(0),
            call.on(call.state.with_causes(USED, NONE)).outcome(call.check(CheckKind.ACCIDENT), _MISUSED),
        ]
    if any(SPREAD in word for word in words):
        return call.either(call._replace(argv=("test", *words)).comparison())
    condition = condition_in([sh.Word((sh.Text(word, True),), call.at) for word in words])
    if condition is None:
        return call.settled(_MISUSED if words else 1)
    return _logic(call, condition, keyword=False)


def run_keyword(executor: Executor, node: sh.Conditional, state: State, context: Context) -> States:
    return _logic(CommandCall(executor, state, context, node.at, ("test",)), node.expression, keyword=True)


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
    truth = negate(negate(value))
    return call.either(call.comparison()) if truth == EITHER else call.settled(int(truth != TRUE))


def _logic(call: CommandCall, node: sh.Test | sh.Logic, keyword: bool) -> States:
    """Evaluates a condition from left to right, and stops where `&&` or `||` is decided. `keyword` is for `[[`."""
    if isinstance(node, sh.Test):
        return [
            end
            for state, operands in expansion.operands_of(call, node.operands)
            for end in ([state] if state.jump else _question(call.on(state), node.operator, operands, keyword))
        ]
    ends = _logic(call, node.operands[0], keyword)
    if node.operator == "!":
        return [end if end.jump or end.status == _MISUSED else end._replace(status=int(not end.status)) for end in ends]
    for operand in node.operands[1:]:
        following = []
        for end in ends:
            if end.jump or end.status == _MISUSED or (end.status == 0) == (node.operator == "||"):
                following.append(end)
            else:
                # `$?` keeps its value until the whole command is done.
                start = end.with_status(call.state.status, call.state.why(STATUS)).with_causes(USED, call.used)
                following += [
                    last.adding_causes(STATUS, end.why(STATUS)) for last in _logic(call.on(start), operand, keyword)
                ]
        call.executor.spend(len(following), call.at, call.context)
        ends = following
    return ends


def _question(call: CommandCall, operator: str, operands: list[Segments], keyword: bool) -> States:
    """One test, such as `-f a` or `a = b`."""
    texts = [joined(segments) for segments in operands]
    operator = "=" if operator == "==" else operator
    call = call._replace(argv=("test", *texts[:-1], operator, texts[-1]))
    if len(texts) == 1 and operator in _FILE_TESTS:
        return _file_test(call, operator, texts[0])
    if operator in NUMERIC_TESTS:
        call, answer = _order(call, operator, texts, keyword)
    elif operator in ("-n", "-z"):
        answer = None if texts[0] and may_be_empty(texts[0]) else int(bool(texts[0]) != (operator == "-n"))
    elif operator in ("=", "!="):
        same = matches(texts[0], operands[1]) if keyword else _equal(*texts)
        answer = None if same is None else int(same != (operator == "="))
    elif operator == "=~":
        answer = _searches(texts[0], operands[1])
        call = call.on(call.executor.assign(call.state, "BASH_REMATCH", (SPREAD + call.unknown(),), call.used))
    elif operator in ("<", ">"):
        answer = None
    else:
        return call.either(
            call.check(CheckKind.ENVIRONMENT if operator in ("-v", "-t", "-o") else CheckKind.CONTENT, *texts)
        )
    if answer is not None:
        return call.settled(answer)
    return _undecided(call, operator, texts)


def _undecided(call: CommandCall, operator: str, texts: list[str]) -> States:
    """Both answers, in step with any earlier question on the same values."""
    check, is_opposite = call.comparison(), operator in _OPPOSITES
    question = (_OPPOSITES.get(operator, operator), *texts)
    # An order test on something that is no number fails whichever way it is put.
    if operator in NUMERIC_TESTS and not all(map(bounds_of, texts)):
        return call.either(check, (operator, *texts))
    earlier = call.state.answers.get(question)
    answers = (0, 1) if earlier is None else (earlier,)
    return [call.outcome(check, answer ^ is_opposite).answered(question, answer) for answer in answers]


def _order(call: CommandCall, operator: str, texts: list[str], keyword: bool) -> tuple[CommandCall, int | None]:
    """The status of a numeric comparison, if it is certain."""
    bounds = [bounds_of(text) for text in texts]
    if keyword:
        for place, text in enumerate(texts):
            state, bounds[place] = expansion.arithmetic(call, text)
            call = call.on(state)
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
    if set(active) & set("(\\[") or len(glob) > LONGEST_SUBJECT:
        return None
    found = patterns.matches(subject, glob)
    # A match holds for any value of an unknown when only a `*` can have covered it.
    return found if is_known(subject) or (found and "?" not in active) else None


def _searches(subject: str, pattern: Segments) -> int | None:
    """The status of `[[ subject =~ pattern ]]`, if it is certain."""
    text = as_pattern(pattern, re.escape)
    if text in ("", ".*", "^", "$", "^.*$", "^.*"):
        return 0
    compiled = is_known(subject + text) and len(subject) <= LONGEST_SUBJECT and compile_tame(text, re.DOTALL)
    return int(not compiled.search(subject)) if compiled else None


def _file_test(call: CommandCall, operator: str, word: str) -> States:
    """A file that the script made is known. Any other is a check, which the premise may settle."""
    path = call.path(word)
    if not word:
        return call.settled(1)
    own = call.state.files.get(path)
    if path in call.state.files and (own is None or operator in ("-e", "-a", "-f", "-r", "-w", "-d", "-s")):
        call.executor.own_files[display(path)] = None
        is_folder = own == "/"
        if own and operator == "-s" and may_be_empty(own):
            call = call.using(call.state.why(path))
            return call.either(call.comparison(), ("-s", own))
        # Whether a redirect made the file does not hang on what was written to it.
        call = call.using(frozenset(cause for cause in call.state.why(path) if cause[1] is not Influence.OUTPUT))
        holds = {"-f": not is_folder, "-d": is_folder, "-s": bool(own)}.get(operator, True)
        return call.settled(int(own is None or not holds))
    present = call.presence(word)
    if present and operator in ("-e", "-a", "-d") and call.path(word) in (call.state.folder, call.path(".")):
        return call.settled(0)
    check = call.check(CheckKind.EXISTS, word)
    if present is False:
        call.executor.absent.update(check.paths)
        help = "fail when it is missing"
        missing = (
            call.vacant(check, f"`{display(word)}` is missing", help)
            if call.executor.premise is Premise.NOTHING
            else call
        )
        return [missing.on(missing.state.with_causes(USED, NONE)).outcome(check, 1)]
    if present and operator in ("-e", "-a"):
        return [call.outcome(check, 0)]
    ends = call.either(check, (operator, path))
    return [end if end.status else end.answered(("exists", path), 0) for end in ends]


def choose_arm(executor: Executor, node: sh.Case, subject: str, start: State, context: Context) -> States:
    """A state for each arm that `subject` may take, with its number in `<arm>`. One past the last stands for none."""
    chosen, state = [], start
    call = CommandCall(
        executor, start, context, node.at, ("case", subject, *(p.literal or "…" for a in node.arms for p in a.patterns))
    )
    if start.jump:
        return [start]
    causes = start.why(USED) and start.why(USED) | {(call.comparison(), Influence.OUTPUT)}
    call.comparison()
    for number, arm in enumerate(node.arms):
        results = []
        for word in arm.patterns:
            paths = expansion.segments_of(executor, word, state, context)
            results += [matches(subject, segments) if len(paths) == 1 else None for _, segments in paths]
            causes = causes.union(*(after.why(USED) for after, _ in paths))
        if any(result is not False for result in results):
            chosen.append(number)
        if True in results:
            break
    else:
        chosen.append(len(node.arms))
    return [state.with_variable("<arm>", (str(number),)).with_causes(STATUS, causes) for number in chosen]
