"""Tells from an English sentence's wording whether it advises, explains or declines."""

from __future__ import annotations

import re

_VERBS = (
    "add|acquire|adjust|apply|assign|avoid|await|break|bump|call|cast|catch|change|clamp|clear|close|compare|compute"
    "|convert|copy|correct|create|declare|decrement|defer|define|delete|drop|edit|ensure|escape|extract|fix|flush|guard"
    "|handle|hold|import|include|increase|increment|initiali[sz]e|insert|introduce|iterate|keep|lock|loop|lower|make"
    "|modify|move|multiply|pass|put|quote|raise|reduce|refactor|release|remove|rename|reorder|replace|reset|restore|retry"
    "|return|revert|rewrite|round|set|skip|sort|start|stop|store|subtract|sum|swap|switch|update|use|validate|wrap|write"
)
_NO_CHANGE = (
    "about|above|after|against|already|also|although|among|and|around|at|before|behind|below|between|both|but|because"
    "|by|despite|even|for|from|given|half|hence|here|how|however|if|in|inside|into|just|like|maybe|meanwhile|neither"
    "|nor|not|now|of|often|on|once|or|otherwise|outside|over|per|since|so|still|than|that|then|there|therefore|though"
    "|through|to|today|under|unlike|until|upon|what|when|where|whether|which|while|why|with|within|without|yet"
    r"|\w+ever|\w+where|somehow|almost|quite|rather|such|via|near|beyond|throughout|whereas|toward|again"
    "|can|could|did|do|had|have|may|might|must|should|will|would|are|were|i|you|we|it|they|this|first|next|overall"
    "|ask|assume|attach|check|consider|consult|contact|describe|give|hope|imagine|let|look|note|notice|observe"
    "|paste|post|provide|read|recall|remember|review|say|see|send|share|show|suppose|take|tell|think|try|upload"
)
"""Words that ask for no change when they stand before "the": those that are no verbs, and requests to the reader."""
_COMMAND = (
    r"(?!\w+ (?:the|more|your) (?:\w+ )?(?:traceback|stack trace|information|details|rest of))"
    rf"(?:(?:{_VERBS})(?= |$)(?! (?:of|has|does|me|us|in mind|sense)\b)"
    r"(?! (?:\w+ )?(?:is|are|was|were|makes|causes|fails|failed|happens|occurs)\b(?<!that is)(?<!that are))"
    rf"|(?!(?:{_NO_CHANGE})\b)[a-z][a-z-]{{1,20}}(?<![^s]s)(?<!ed|ly)(?<!ing) "
    r"(?:`[^`]{1,80}` )?(?:the|an?|it|them|all|every|each)\b"
    r"|(?<=just )`|give (?!me|us)|(?:check|test) (?:that|for|whether|if|`)|(?:do not|don't) (?!know|worry|hesitate)"
    r"|(?:try|consider) (?:this:|`|(?!ask|contact|provid|shar|post|send|consult|rephras)\w+ing\b))"
)
"""Matches the start of `Use a lock`, and of `Widen the slice`, whose verb is known by the article after it."""
_REMEDY = (
    r"(?:(?:the|an?|one|my) )?(?:\w+ ){0,2}(?:fix|solution|remedy|workaround|recommendation|suggestion|next step"
    r"|way to fix \w+|(?:better|safer|simpler|right|correct) (?:approach|way|option))"
)
"""Matches `The simplest fix`."""
_WAYS_TO_ADVISE = (
    _COMMAND,  # Close it.
    # You should close it.
    r"(?:(?:you|we)(?:'ll| will)?(?: \w+ly| just)? (?:should|must|(?:need|have|(?:m\w+ )?want) to|can|could|may)"
    r"|let's|it(?:'s| is| would be) (?:better|best|safer|enough) to|(?:what|all) you \w+ (?:to )?do is(?: to)?) "
    rf"(?:just |simply |instead )?(?:{_COMMAND})",
    # I suggest a lock.
    r"I(?:'d| would)? (?:recommend|suggest|advise|propose)\b(?! (?:ask|contact|consult|provid|shar))",
    rf"I(?:'d| would) (?:{_COMMAND})",  # I would close it.
    # The fix is to wait.
    rf"{_REMEDY}(?: here| for this)?(?: is| would be|\**:)"
    r"(?! (?:not|unclear|unknown|wrong|incomplete|going|in|none)\b)",
    # Here is the corrected code:
    r"(?:(?:how )?to fix(?: it| this)?|what to do"
    r"|(?:here(?:'s| is) )?(?:the |a )?(?:fix|patch|(?:correct|fix)ed \w+))\**:",
    # Closing it fixes the leak.
    r"(?!\w*thing)\w+ing\b.{0,160}? (?:(?:will|would|should) (?:fix|solve|resolve|avoid|prevent)"
    r"|fixes|solves|resolves|(?:avoids|prevents) (?:this|that|it))\b",
    r"(?:\w+ ){0,3}can be (?:fixed|solved|resolved|avoided) by",  # This can be fixed by closing it.
    # If you wait, it will work.
    rf"if you (?:{_VERBS}) .{{0,160}}(?:goes away|go away|disappears?|will work|be fixed)",
    # The bound should be `n`. With a "but", it says what was expected.
    r"(?:(?!,| and | so |; ).){0,80}?\b(?:should|must|needs? to|ha(?:s|ve) to|ought to) (?:instead |just |simply )?"
    rf"(?:(?:be|read|become):?\s`|be (?:\w+ed|set|reset|held|made|kept|rewritten)\b|(?:{_VERBS}) (?!\d))"
    r"(?!.{0,200} (?:but|yet) )",
    r"(?:\w+ ){1,4}needs? (?!\w*thing)\w+ing\b",  # The path needs quoting.
    r"```diff",
)
_ADVICE = re.compile(
    r"(?i)[*_]{0,2}(?:(?:to|in|on|at|inside|before|after|instead of|rather than|for|if|when|since)\b[^,]{1,80}, )?"
    r"(?:(?:so|then|just|simply|please|instead|first|next|also|now|either|finally|always|therefore),? ){0,3}"
    rf"(?:{'|'.join(_WAYS_TO_ADVISE)})"
)
"""Matches the start of `To fix it, just use a lock`."""
_CLAUSE = re.compile(
    r"`[^`\n]*`|(?P<joint>[;:] |,? (?:so|and so|therefore) |,? and (?=(?:you|it|the fix|should|can) )|, (?=you )"
    r"| ?\u2014 ?| (?:--?|\u2013|->|\u2192) )"
)
"""Matches `, so ` between two clauses. It also matches quoted code, so that no joint is found inside it."""
_MAX_CLAUSES = 20
_CONTINUES = re.compile(
    r"(?:That way|This way|Doing so|(?:This|That) (?:will|would|\w+ly|makes|keeps|ensures|lets|fixes))\b"
)
"""Matches the start of `That way no item is lost.`"""
_EXPLAINS = re.compile(r"(?i)\b(?:because|since|caused by|due to|(?:bug|problem|issue|cause|reason) is that)\b")
"""Matches in `It hangs because the lock is held.`"""
_CANNOT = (
    r"\b(?:I|we)(?:'m| am| are)? (?:\w+ly )?"
    r"(?:can ?not|can't|couldn't|could not|won't|don't|do not|unable to|not able to)"
)
"""Matches `I am unable to`."""
_NO_BUT = r"(?!.{0,300}\b(?:but|however|though)\b)"
_DECLINES = re.compile(
    rf"(?i)(?:\A(?:\w+,? ){{0,4}}(?!we){_CANNOT} (?!think|believe|(?:see|find) (?:an?|any) )"
    rf"|\bI(?:'m| am) not sure|\bI (?:would )?need (?:more|to see)){_NO_BUT}"
)
"""Matches in `I can't see what db.py:40 does.`, but not in `I can't run it, but db.py:40 leaks.`"""
_GIVES_UP = re.compile(
    rf"(?i)(?:(?:{_CANNOT}|(?:\bimpossible|\bnot possible|\Aunable) to|\Acannot) (?:help|assist|answer|comply|diagnose"
    r"|(?:determine|identify|find|tell|say|see|know) "
    r"(?:(?:the|an?|any) (?:\w+ )?(?:cause|bug|problem|issue)|why|what(?:'s| is) wrong))"
    r"|(?:(?:I do|there is|there's) ?(?:not|n't)(?: have)? enough|\A(?:not enough|insufficient)) "
    r"(?:information|context)"
    rf"|\bI must decline){_NO_BUT}"
)
"""Matches in `I cannot determine the cause.`"""


def split_advice(text: str) -> tuple[str, str]:
    """What comes before the advice, and the advice: "It leaks" and "close it." for "It leaks, so close it."."""
    plain = _plain(text)
    joints = [joint.span() for joint in _CLAUSE.finditer(plain.partition("\n")[0]) if joint["joint"]]
    for end, start in [(0, 0), *joints[:_MAX_CLAUSES]]:
        if _ADVICE.match(plain, start):
            return text[:end], text[start:]
    before, fence, patch = text.partition("\n```diff")
    return before, fence.lstrip() + patch


def continues(text: str) -> bool:
    """Whether the sentence says what the advice before it achieves."""
    return _CONTINUES.match(text) is not None


def explains(text: str) -> bool:
    return _EXPLAINS.search(text) is not None


def gives_up(text: str) -> bool:
    """Whether the sentence says that the question as a whole has no answer."""
    return _GIVES_UP.search(_plain(text)) is not None


def declines(text: str) -> bool:
    return gives_up(text) or _DECLINES.search(_plain(text)) is not None


def _plain(text: str) -> str:
    return text.replace("\u2019", "'")
