"""Finds the definitions that a plan will rename, remove, move or give a new signature.

Each step is matched against a table of phrases: "Rename `fetch` to `load`" gives a rename with the successor `load`.
A phrase is a regular expression, whose group `old` is what is edited and whose group `new` is the successor.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.mentions import looks_like_code, mentions_in, symbol_name
from goalint.analyses.plans.negation import denied
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.stems import stems


class EditKind(StrEnum):
    RENAME = "renames"
    REMOVE = "removes"
    SIGNATURE = "changes the signature of"
    MOVE = "moves"


class PlannedEdit(NamedTuple):
    passage: Passage
    kind: EditKind
    name: str
    successor: str
    """The new name, or the new place."""
    ambiguous: bool
    """The words could also mean that only some uses change, as "replace `a` with `b`" can."""


_KIND = (
    r"(?:functions?|func|methods?|class(?:es)?|types?|struct|interface|helpers?|constants?|const|variable|wrappers?)"
)
"""Matches `function`."""
_ADJECTIVE = (
    r"(?:the|our|both|entire|existing|old|unused|dead|legacy|deprecated|now-unused|public|private|exported"
    r"|internal|shared|go|python)"
)
"""Matches `legacy`."""
_LEAD = rf"(?:(?:{_ADJECTIVE}|{_KIND}):? )*"
"""Matches `the old function` before a name."""
_NAME = r"(?:`[^`]+`|[A-Za-z_](?:[\w/]|\.\w|::?[A-Za-z_])*+(?:\([^()]*\))?)"
"""Matches `store.Fetch(id)`."""
_OLD = rf"(?P<old>{_NAME})"
_OLDS = rf"(?P<old>{_NAME}(?: {_KIND})?(?:(?:,| and|, and) {_LEAD}{_NAME}(?: {_KIND})?)*)"
"""Matches `fetch, save and load`."""
_NEW = rf"{_LEAD}(?P<new>{_NAME})"
_WHERE = (
    rf"(?: {_KIND})?(?:,? \(?(?:defined |declared )?(?:in|from|of|at|on) (?:the )?(?:package |module )?\S+"
    r"(?: package| module| class)?| \([^()]*\))?"
)
"""Matches `function in store.py` after a name, or nothing."""
_ARROW = r" ?(?:->|=>|\u2192|\u21d2) ?"
"""Matches `->`."""
_WILL = r" (?:is|are|will be|gets?|should be|must be|is being|is to be|to be)"
"""Matches `will be`."""
_PARAMETER = r"(?:parameter|argument|param|arg)s?"
"""Matches `argument`."""
_NOT_THE_DEFINITION = (
    r"(?!'s| (?:calls?|call[- ]sites?|usages?|uses|imports?|references?|checks?|fields?|param\w*|arg\w*"
    r"|invocations?|mocks?"
    r"|tests?|flags?|options?|columns?|keys?|entry|case|branch|logic|assignment|comment|block|decorator"
    r"|from all|receiver|from (?:the )?(?:call|import))\b)"
)
"""Fails where the name goes on as in `fetch calls` or `fetch's`, which are about a use or a part of it."""


class _Phrase(NamedTuple):
    kind: EditKind
    words: str
    ambiguous: bool = False


_PHRASES = (
    _Phrase(EditKind.RENAME, rf"\brenam(?:e|es|ing):? {_LEAD}{_OLD}{_WHERE}(?:,? (?:to|as|into) |{_ARROW}){_NEW}"),
    _Phrase(EditKind.RENAME, rf"\brenam\w+ .*?(?:,| and) {_LEAD}{_OLD}(?: to |{_ARROW}){_NEW}"),
    _Phrase(EditKind.RENAME, rf"\brenam\w+ {_LEAD}(?:from )?{_OLD}{_WHERE}(?: to {_NEW})?"),
    _Phrase(EditKind.RENAME, rf"{_OLD}{_WHERE}{_WILL} (?:renamed(?: (?:to|as) {_NEW})?)"),
    _Phrase(EditKind.RENAME, rf"{_OLD}{_WHERE} (?:becomes|will become|will be called|is now called) {_NEW}"),
    _Phrase(EditKind.RENAME, rf"\bchang\w+ the name of {_LEAD}{_OLD}{_WHERE} to {_NEW}"),
    _Phrase(EditKind.RENAME, rf"\bgiv\w+ {_LEAD}{_OLD}{_WHERE} (?:the|a) (?:\w+ )?name,?(?: {_NEW})?"),
    _Phrase(EditKind.RENAME, rf"\bunexport {_LEAD}{_OLDS}"),
    _Phrase(EditKind.RENAME, rf"{_OLD}{_ARROW}{_NEW}", ambiguous=True),
    _Phrase(EditKind.RENAME, rf"^{_OLD} \| {_NEW}", ambiguous=True),
    _Phrase(
        EditKind.RENAME, rf"\b(?:replac\w+ {_LEAD}{_OLD}{_WHERE} (?:with|by) )(?:an? )?(?:new )?{_NEW}", ambiguous=True
    ),
    _Phrase(EditKind.RENAME, rf"\bchang\w+ {_LEAD}{_OLD}{_WHERE} to {_NEW}", ambiguous=True),
    _Phrase(
        EditKind.REMOVE,
        rf"\b(?:remov(?:e|es|ing)|delet(?:e|es|ing)|drop|retire|get rid of|eliminate|(?-i:Inline)):? {_LEAD}"
        rf"(?>{_OLDS}){_NOT_THE_DEFINITION}",
    ),
    _Phrase(
        EditKind.REMOVE,
        rf"{_OLD}{_WHERE}(?:{_WILL} (?:removed|deleted|dropped)| goes away| can go| can be (?:removed|deleted))",
    ),
    _Phrase(
        EditKind.MOVE,
        rf"\bmov(?:e|es|ing) {_LEAD}{_OLDS}{_WHERE} (?:to|into) (?:the |a )?(?:new )?(?:package |module "
        r"|file )?(?P<new>\S+)",
    ),
    _Phrase(
        EditKind.SIGNATURE,
        rf"\b(?:add|remov|drop|introduc|reorder|swap)\w* (?:\S+ ){{0,6}}?{_PARAMETER}(?: \S+){{0,3}}? (?:to"
        rf"|from|of|on) {_LEAD}{_OLDS}",
    ),
    _Phrase(
        EditKind.SIGNATURE,
        rf"\b(?:chang|updat|modif|alter|extend)\w* (?:the )?(?:signatures?|return type|{_PARAMETER}) (?:of"
        rf"|for) {_LEAD}{_OLDS}",
    ),
    _Phrase(
        EditKind.SIGNATURE,
        rf"\b(?:chang|updat|modif|alter|extend)\w* {_LEAD}{_OLD}(?:'s)?{_WHERE} (?:signature|return type)",
    ),
    _Phrase(
        EditKind.SIGNATURE,
        rf"\b(?:chang|updat|modif|refactor|mak|extend)\w* {_LEAD}{_OLD}{_WHERE} (?:to |so (?:that )?it )?"
        r"(?:also )?(?:take|require|accept (?:an?|the) |async\b|return (?:an error|\(|a tuple|`\())",
    ),
    _Phrase(
        EditKind.SIGNATURE,
        rf"{_OLD}{_WHERE} (?:(?:now|will(?: now)?) (?:takes?|requires?)\b|(?:gains|gets|takes) (?:an?|one) "
        rf"(?:new|extra|second|third|required|additional)\b|(?:gains|gets) .{{0,40}}{_PARAMETER})",
    ),
    _Phrase(EditKind.SIGNATURE, rf"\bgiv\w+ {_LEAD}{_OLD}{_WHERE} (?:an?|one) (?:\S+ ){{0,4}}{_PARAMETER}"),
    _Phrase(
        EditKind.SIGNATURE, r"\b(?:chang|updat)\w* (?P<old>`?([\w.]+)\([^()]*\)`?)(?: in \S+)? to `?(?:\w+\.)?\2\("
    ),
)
_PATTERNS = tuple((phrase, re.compile(rf"(?<![\w./]){phrase.words}", re.IGNORECASE)) for phrase in _PHRASES)
_ANY_EDIT = re.compile(
    r"(?i)renam|becom|call|chang|giv|unexport|[-=]>|[\u2192\u21d2|]|replac|mov|delet|drop|retire|rid of"
    r"|elimin|inline|go|signature|param|arg|take|requir|accept|async|return|gain|get"
)
"""Matches a word of every phrase, such as `rename`, so that most steps skip the table."""
_CONDITIONAL = re.compile(
    r"(?i)\b(?:if|once|when) (?:\w+ ){0,2}(?:unused|no longer (?:used|needed)|no (?:other )?(?:callers|uses))"
)
"""Matches `if it is unused`."""
_PRONOUN = re.compile(rf"(?i)\b(rename) (?:it|(?:this|the) {_KIND})(?= to )")
"""Matches the first two words of `rename it to load`."""
_COMPATIBLE = re.compile(
    r"(?i)\b(?:optional|variadic|default(?:s|ing|ed)?)\b|\w ?= ?(?:None|False|True|\d|[\"'])|\.\.\.\w"
)
"""A parameter that breaks no call: `currency=None`, `optional`."""


def edits_of(plan: Plan) -> list[PlannedEdit]:
    """Each edit, by the first phrase that shows it in a step."""
    found: dict[tuple[int, str], PlannedEdit] = {}
    for passage, text in _with_antecedents(plan):
        for edit in _edits_in(passage, text) if _ANY_EDIT.search(text) else ():
            key = passage.item, edit.name
            if key not in found or found[key].ambiguous > edit.ambiguous:
                found[key] = edit
    return list(found.values())


def _with_antecedents(plan: Plan) -> Iterator[tuple[Passage, str]]:
    """Each step and its words. In "rename it to…", the last sentence that named something gives the name."""
    antecedent = ""
    for passage in plan.prose:
        if passage.purpose in (Purpose.STEP, Purpose.GOAL):
            yield passage, _PRONOUN.sub(rf"\1 `{antecedent}`", passage.marked) if antecedent else passage.marked
        names = [mention.name for mention in mentions_in(passage) if not mention.is_path]
        antecedent = names[0] if names else antecedent


def _edits_in(passage: Passage, text: str) -> Iterator[PlannedEdit]:
    if _CONDITIONAL.search(text):
        return
    about_renaming = "renam" in f"{passage.lead} {passage.section} {text}".lower()
    for phrase, words in _PATTERNS:
        for match in words.finditer(text):
            ambiguous = phrase.ambiguous and not (about_renaming and "replac" not in match[0].lower())
            written = (match.groupdict().get("new") or "").strip("`.,;")
            successor = symbol_name(written) or written
            for name in _old_names(match) if _is_real_edit(phrase, match, ambiguous) else ():
                yield PlannedEdit(
                    passage, EditKind.SIGNATURE if successor == name else phrase.kind, name, successor, ambiguous
                )


def _is_real_edit(phrase: _Phrase, match: re.Match[str], ambiguous: bool) -> bool:
    text = match.string
    if denied(text, *match.span()):
        return False
    if phrase.kind is EditKind.SIGNATURE:
        return not _COMPATIBLE.search(text)
    if phrase.kind is not EditKind.RENAME or _says_rename(match):
        return True
    new = match.groupdict().get("new")
    # An arrow as often means "calls", so by itself it joins only two forms of one name, or a table's whole cell.
    if ambiguous and phrase.words.startswith((_OLD, "^")):
        whole_cell = f"| {match[0]} |" in f"{text} |" and "|" not in match[0]
        return looks_like_code(new or "") and (whole_cell or not stems(match["old"]).isdisjoint(stems(new)))
    return new is None or looks_like_code(new)


def _says_rename(match: re.Match[str]) -> bool:
    return re.search(r"(?i)\b(?:re)?nam(?:e|es|ed|ing)\b", match[0]) is not None


def _old_names(match: re.Match[str]) -> Iterator[str]:
    # "Rename Fetch to Load" names code even with no backticks. "Remove caching" does not.
    plainly_code = re.search(rf"(?i)\b{_KIND}\b", match[0]) or (_says_rename(match) and match.groupdict().get("new"))
    for token in re.findall(_NAME, match["old"]):
        name = symbol_name(re.split(r"::?(?=[A-Za-z_][\w.]*(?:\(|`|$))", token)[-1])
        if (
            name
            and (looks_like_code(token) or plainly_code)
            and not re.fullmatch(f"(?i){_KIND}|{_ADJECTIVE}|and", token)
        ):
            yield name
