"""Reads what the prose beside a command says about its result.

    Expected: `PASS`    # its output is graded, and must have this text
    must exit 1         # it must fail

A sentence loses its remarks, its opening words and any statement of the exit status. What is left is about the output.
"""

from __future__ import annotations

import re

from goalint.analyses.evals.model import ExpectedResult

# **Expected:** no output
INTRODUCTION = (
    r"(?i)^[\s#>*_(-]*(?:expect(?:s|ed|ation)?\b|outputs?\s*[*_]*:|stdout\b|results?\s*[*_]*:|prints?\b"
    r"|(?:this |it |output |the (?:command|output|result|count) )?(?:must|should)\b|pass(?:es)? (?:if|when)\b"
    r"|pass(?: condition| criteri\w+)?\s*[*_]*:|fails? if\b|exits?\b(?: code| status)?\W+(?:\d|non))"
)
"""How a sentence starts that states a result."""

# "exits with code ", before the number
_EXIT = (
    r"(?:exit(?:s|ed)?|returns?(?= code| status| non)|rc|status)"
    r"(?:[ _-](?:code|status|with))*[\s:=]*(?:of |is |be )?"
)
# exit status 0
_ZERO = rf"(?i)\b{_EXIT}`?(?:0|zero|cleanly|successfully)\b`?|\b(?:succeeds?|success)\b"
# exits non-zero
_NONZERO = (
    rf"(?i)\b{_EXIT}`?(?:[1-9]\d*|non-?zero|!= ?0)\b`?|\bnon-?zero (?:exit|status|rc)\w*(?: code| status)?"
    r"|^\W*(?:to )?fail(?:s|ure)?\W*$"
)
# "Expected: the output must be ", before what is asked
_LEAD = (
    r"(?i)^(?:[\s#>*_:.,;—\u2013→=-]|\b(?:expect(?:s|ed|ation)?|outputs?|stdout|results?|prints?|this|it|the|must|should|be"
    r"|to|and|exactly|contains?|includes?|shows?|is|equals?|line|command)\b)*"
)
# no matches
_ABSENCE = r"(?i)^(?:0|(?:no|empty|zero)(?: output| match(?:es)?| lines| hits)?|empty output|nothing)$"
# prints at least 3
_ON_OUTPUT = (
    r"(?i)\b(?:expect\w*|should|must|outputs?|prints?|stdout|shows?|returns?|at least|at most)\b|[≥≤]|[<>]=\s*\d"
)


def read_expectation(prose: str) -> ExpectedResult:
    """What a sentence such as "Expected: `PASS`" or "must exit 1" asks for."""
    text = " ".join(prose[:600].split())
    statement = rest = re.sub(_LEAD, "", _without_remarks(text))
    fails = False
    # Printed text such as `exit=0` is no statement about the status.
    if not re.search(r"(?i)(?:exit|rc|status)\w*[=:]\d", statement):
        fails = bool(re.search(_NONZERO, statement)) and not re.search(_ZERO, statement)
        rest = re.sub(_LEAD, "", re.sub(_NONZERO, "", re.sub(_ZERO, "", statement)))
    if not (rest := rest.strip(" .,;:*")):  # It spoke only of the status.
        on_output = bool(re.search(r"(?i)\b(?:output|prints?|stdout)\b", text))
        return ExpectedResult(fails, on_output, negative=fails, on_status=True)
    if re.fullmatch(_ABSENCE, rest.strip('`"')):
        return ExpectedResult(fails, on_output=True, literal="0" if rest.strip('`"') == "0" else "", negative=True)
    literal = re.fullmatch(r"`([^`]+)`|\"([^\"]+)\"|'([^']+)'|([A-Z]+|ok|\d+)", rest)  # "all good", PASS or 3
    negative = fails or bool(re.match(r"(?i)`?(?:0\b|no |zero|empty|none)", rest))
    return ExpectedResult(
        fails, on_output=True, literal="".join(literal.groups("")) if literal else None, negative=negative
    )


def _without_remarks(text: str) -> str:
    """`text` up to the dash or bracket that starts an explanation."""
    masked = re.sub(r"`[^`]*`|\"[^\"]*\"", lambda found: "x" * len(found.group()), text)
    start = len(masked) - len(re.sub(_LEAD, "", masked))
    remark = re.search(r" [—\u2013(]| -- ", masked[start:])
    return text[: start + remark.start()] if remark else text


def read_trailer(prose: str) -> ExpectedResult | None:
    """What the words after a command in a bullet ask for, or None when they only describe it."""
    # Matches `-> PASS` and `=> 3 (one for each row)`.
    arrow = re.match(r"\s*(?:→|->|=>|⇒)\s*(`[^`]*`|\"[^\"]*\"|\d+|[A-Z]+|ok|no output|empty)\s*(?:$|[(—.])", prose)
    if arrow:
        return read_expectation(arrow[1])
    if re.search(_ON_OUTPUT, prose) or re.search(_ZERO, prose) or re.search(_NONZERO, prose):
        return read_expectation(prose.strip().strip("()"))
    return None


def shows(output: str, literal: str) -> bool:
    """Whether `output` has the expected text: a number as a line or its last word, and other text as whole words."""
    if not literal:
        return not output.strip()
    if literal.isdecimal():
        return any(
            re.split(r"[\s:=]", line.strip())[-1] == literal or line.split()[:1] == [literal]
            for line in output.split("\n")
        )
    return bool(re.search(rf"(?<!\w){re.escape(' '.join(literal.split()))}(?!\w)", " ".join(output.split())))


def both(first: ExpectedResult, second: ExpectedResult) -> ExpectedResult:
    """What two statements about one predicate ask for together."""
    literals = {each.literal for each in (first, second) if each.on_output}
    literal = literals.pop() if len(literals) == 1 else None
    return ExpectedResult(
        first.fails or second.fails,
        first.on_output or second.on_output,
        literal,
        first.negative or second.negative,
        first.on_status or second.on_status,
    )


def in_comments(script: str, strict: bool = False) -> ExpectedResult:
    """What a script's own comments ask for. With `strict`, only those that start with "Expected"."""
    found = ExpectedResult()
    for comment in re.findall(r"(?m)(?:^|\s)#[ \t]*(\S.*)$", script):
        if re.match(r"(?i)expect(?:s|ed)?(?: output| stdout| exit\w*)?\s*:" if strict else INTRODUCTION, comment) or (
            not strict and re.match(r"→|=>|->", comment)
        ):
            # A comment speaks of one line, and only the last line's status is the script's.
            stated = read_expectation(comment)
            found = both(found, stated._replace(fails=stated.fails and script.rstrip().endswith(comment.rstrip())))
    return found
