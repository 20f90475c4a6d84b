"""grep and ripgrep: decided outright on text that the script made, and otherwise a check.

    echo ok | grep -q ok      # always holds
    grep -q ok report.txt     # holds or fails, and gives the same answer when it is asked again

A *check* forks the path, and each function here returns a state for each outcome. A search of a file that the tree
does not have is recorded as one that found nothing to check.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.regexes import compile_if_safe, from_basic
from goalint.analyses.evals.shell import tools
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.premises import Premise, in_tree
from goalint.analyses.evals.shell.state import STATUS, Influence
from goalint.base import limits
from goalint.engine.shell.options import split_options
from goalint.engine.shell.tools import GREP_LETTERS
from goalint.engine.shell.unknowns import is_known, known_pieces

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import States

_LONG_VALUED = ("--include", "--exclude", "--exclude-dir", "--glob", "--type", "--regexp")
_DECIDABLE = frozenset("qcviFEGxwesnHhoa")
"""The options with which a search of known text can be worked out."""
_ANY_LINE = ("", ".*", "^", "$", "^.*$")


def grep(call: CommandCall) -> States:
    written, operands = split_options(call.argv[1:], "efmABCdgtT" if call.name == "rg" else "efmABCd", _LONG_VALUED)
    options = {GREP_LETTERS.get(name, name): values for name, values in written.items()}
    if "f" in options or not (operands or "e" in options):
        return call.as_program(CheckKind.TEXT)
    patterns = options["e"] if "e" in options else [operands.pop(0)]
    if not operands and (options.keys() & {"r", "R"} or (call.name == "rg" and not call.context.stdin)):
        operands = ["."]
    absent = [word for word in operands if call.exists(word) is False]
    # A missing file fails the search, unless `-q` finds a match in another, or the output on the others may be used.
    if absent and (len(absent) == len(operands) or "q" not in options):
        counts = "c" in options and len(absent) < len(operands)
        if len(absent) == len(operands) or not (counts or call.context.stdout):
            return [tools.missing(call, call.check(CheckKind.TEXT, *operands), absent[0])]
    readable, ends = tools.read_files(call, operands, CheckKind.TEXT)
    for ready, text in readable:
        ends += _search(ready, options, patterns, operands, text)
    return ends


def _search(
    call: CommandCall, options: dict[str, list[str]], patterns: list[str], operands: list[str], text: str
) -> States:
    """The outcomes of searching `text`: one if its known part decides the search, and otherwise both."""
    quiet = "q" in options
    single = len(operands) <= 1 and not options.keys() & {"r", "R", "H"}
    counted = "c" in options and single and not quiet and call.name != "rg"
    if not text:
        return call.known_answer(1, "0\n" * counted)
    expression = _expression(call.name, options, patterns)
    if expression and is_known(text) and max(map(len, text.split("\n"))) <= limits.EVAL_PATTERN_SUBJECT:
        lines = [
            line for line in text.removesuffix("\n").split("\n") if bool(expression.search(line)) != ("v" in options)
        ]
        shown = "".join(line + "\n" for line in lines) if single and not options.keys() & set("noc") else call.unknown()
        return call.known_answer(int(not lines), "" if quiet else f"{len(lines)}\n" if counted else shown * bool(lines))
    found = "" if quiet else call.number(1) + "\n" if counted else call.unknown() + "\n"
    if "v" not in options and _always_matches(expression, patterns, text):
        return call.known_answer(0, found)
    from_tree = any(call.path(word) not in call.state.files for word in operands if word != "-")
    check = call.check(CheckKind.TEXT, *operands) if from_tree else call.comparison()
    question = ("grep", tuple(patterns), text, frozenset(options) - set("qcsn"))  # These four change only the output.
    statuses = [call.state.answers[question]] if question in call.state.answers else [0, 1]
    if expression and "v" not in options and _is_not_in_tree(call, expression, operands):
        statuses = [1]
    ends = []
    for status in statuses:
        unmatched = "0\n" if counted else call.unknown() if options.keys() & {"c", "L"} and not quiet else ""
        end = call.outcome(check, status, unmatched if status else found).answered(question, status)
        if "v" not in options:
            # In `cat a | grep x`, the read of `a` is a check on its text, and passes or fails as the search does.
            influence = Influence.FAILED if status else Influence.PASSED
            passed = {(each, influence if each.kind is CheckKind.TEXT else how) for each, how in end.causes_of(STATUS)}
            end = end.with_causes(STATUS, frozenset(passed))
        ends.append(end)
    return ends


def _is_not_in_tree(call: CommandCall, expression: re.Pattern[str], operands: list[str]) -> bool:
    """Whether a search of one source file, in the tree as it is, finds nothing."""
    tree, path = call.executor.tree, call.path(operands[0]) if len(operands) == 1 else ""
    if (
        call.executor.premise is not Premise.AS_IT_IS
        or tree is None
        or call.state.program_ran
        or path in call.state.files
    ):
        return False
    text = tree.snapshot.text_or_none(in_tree(path) or "")
    repeats = bool(set(expression.pattern) & set("*+{"))
    return text is not None and not any(
        (repeats and len(line) > limits.EVAL_PATTERN_SUBJECT) or expression.search(line) for line in text.split("\n")
    )


def _expression(name: str, options: dict[str, list[str]], patterns: list[str]) -> re.Pattern[str] | None:
    """The patterns as one regular expression, if they are known and can be matched quickly."""
    if not options.keys() <= _DECIDABLE or not all(is_known(pattern) and "\n" not in pattern for pattern in patterns):
        return None
    if "F" in options or name == "fgrep":
        patterns = [re.escape(pattern) for pattern in patterns]
    elif "E" not in options and name == "grep":
        patterns = [from_basic(pattern) for pattern in patterns]
    joined = "|".join(patterns)
    if r"\d" in joined and name != "rg":
        return None
    whole = f"^({joined})$" if "x" in options else rf"\b({joined})\b" if "w" in options else joined
    return compile_if_safe(whole, re.IGNORECASE if "i" in options else 0)


def _always_matches(expression: re.Pattern[str] | None, patterns: list[str], text: str) -> bool:
    """Whether the part of `text` that is known already holds a match."""
    pieces = known_pieces(text)
    if expression is None or not any(pieces):
        return False
    anchored = bool(re.search(r"[$^]|\\b", expression.pattern))
    if any(pattern in _ANY_LINE for pattern in patterns) or (not anchored and expression.search("")):
        return True
    lines = (
        filter(is_known, text.split("\n")[:-1])
        if anchored
        else (line for p in pieces for line in p.split("\n") if line)
    )
    return any(len(line) <= limits.EVAL_PATTERN_SUBJECT and expression.search(line) for line in lines)
