"""Finds the names of code in a claim, and whether the claim asserts that each one exists.

    `apply_tax()` rounds twice.                  # asserts apply_tax
    Nothing calls `apply_tax()`.                 # does not: the name is said to be absent
    Add `apply_tax()`, and remove `old_tax()`.   # an action asserts only what it treats as already there: old_tax

Between backticks every identifier is a name. Elsewhere a name is known by its shape. Each stretch of code is then
replaced by a mark, and the few words on either side of the mark decide.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.tools.oracle.references import is_file_name

_MARK = "\ufffc"
_CONTEXT = 120
_NAME = (
    r"(?<![\w.\\%-])(?:[\w.-]{1,80}/){0,20}(?:\w++-){0,9}\w++\.[a-z]{1,5}\b(?![.(]\w)"
    r"|(?<![\w\\%])[^\W\d]\w*+(?:\.[^\W\d]\w*+)*+"
)
"""Matches `shop/price-list.py` and `self.cart.total`."""
_TOKEN = re.compile(
    r"```(?P<info>[^\n`]*+)\n(?P<block>(?s:.*?))(?:```|\Z)|(?<!`)`{1,3}(?P<span>[^`\n]++)`{1,3}|\b\w++://\S+"
    r"|\b(?:function|method|variable|class|helper|constant|field) (?:named |called )?[\"'*]{1,2}(?P<after>\w++)[\"'*]"
    r"|[\"'*](?P<before>\w++)[\"'*]{1,2}(?= (?:function|method|variable|class|helper|constant|field)\b)"
    rf"|(?P<word>{_NAME})(?P<call>\((?!e?s\)))?"
)
"""Matches a block of code, `` `n - 1` ``, a URL, `function "total"`, `"total" function`, and any other word."""
_SHAPED = re.compile(
    r"[^\W_]_+[^\W_]|^_+[^\W_]+$|^__|^[a-z]{2,}[A-Z][a-z]|^(?:[A-Z][a-z]{2,}){2,}$|\w\w\.[^\W\d]\w|^\w\.\w\w"
)
"""Matches in `apply_tax`, `applyTax`, `TaxTable` and `cart.total`, which are no English words."""
_PRODUCT = re.compile(
    r"(?:Git|Java|Type|Power|Tensor|Web|Open|Cloud|Click|Elastic|Stack|Mac|Docker|Word|Camel|Pascal)"
    r"(?:Hub|Lab|Script|Shell|Flow|Sockets?|Assembly|Telemetry|Search|Front|Watch|House|Overflow|Book|Press|Case)"
    r"|(?:Node|Next|Vue|React)\.js|snake_case|camelCase|x86_64|[\w.]+\.(?:com|org|net|io|dev)"
)
"""Matches `GitHub` and `example.com`, which have the shape of code."""
_NO_CODE = re.compile(
    r"""\"[^"\n]{0,300}"|(?<!\w)[bfr]?'[^'\n]{0,300}'|\b[bfr](?=")|(?:^|\s)(?:#|//) .*|(?<!\S)--?[a-z][\w-]*"""
    r"|(?<!\S)/[\w/-]++(?!\.)|^[A-Z][A-Za-z]*+(?:-[A-Z][A-Za-z]*+)++|\b(?i:utf|latin|iso|sha)-\d+"
)
"""Matches `"abc"`, `# why`, `--dry-run`, `/dev/null`, `Content-Type` and `utf-8`, which hold no names."""
_TEXT = re.compile(
    r"\s*+(?:(?:\$ )?(?:go|git|python3?|pytest|pip|npm|make|docker|curl|grep|cargo) [\w-]"
    r"|(?:\w*(?:Error|Exception)|panic|fatal error): "
    r"|(?:(?!(?:and|or|not|in|is|if|for|else|range|as|with|from|var)\b)[A-Za-z']{1,30}:?(?: |$)){3})"
)
"""Matches the start of `go test ./...` and `list index out of range`: a command or a message, and no expression."""
_BOUND = re.compile(r"\b(?:for|lambda|as) (\w+)(?:, ?(\w+))?")
"""Matches `for key, value`, which an expression names for itself."""

_WORD = (
    r"(?!(?:because|since|so|but|and|which|that|when|while|if|until|after|before|as|by|in|inside|from|within|of|on)\b)"
    r"[\w'/-]+ "
)
"""Matches a word, such as `call `, that starts no new clause and says no place."""
_NEGATION = r"(?:\b(?:not(?! only)|never|nothing|nowhere|cannot|forg[eo]ts? to|fails? to|should|ought to)|n['\u2019]t)"
"""Matches `never`, and `should`, which also says that something is not so."""
_USES = (
    r"(?:call|invok|us|check|test|defin|declar|import|set|pass|handl|catch|caught|rais|contain|ha[sv]|includ|show|see"
    r"|find|implement|provid|appl|run|go|mention|referenc|consult|take|accept|specif|be)\w{0,4} "
)
"""Matches `calls `. "It never calls `x`" says that `x` is absent. "It never releases `x`" says that it exists."""
_UNASSERTED_AFTER = re.compile(
    rf"(?i)(?:{_NEGATION} (?:(?:{_WORD}){{0,3}}{_USES}(?:{_WORD}){{0,3}})?"
    r"|\b(?:no|neither|nor|without|lack\w*|missing|omit\w*|forg[eo]t\w*|absence of|instead of|rather than|needs?"
    rf"|such as|something like|for example,?|e\.g\.,?) (?:{_WORD}){{0,4}}"
    r"|\b(?:the|an?) (?:token|string|word|text|literal) "
    rf"|(?:{_NEGATION}|\bno|\bwithout) (?:{_WORD}){{0,4}}"
    r"(?:(?:(?:by|in|of|on|from) )?(?:an?|any) (?:\w+ )?|(?:use|definition|sign|mention|import) of )"
    rf"|\b(?:should (?:be|read)|instead):\s*)(?:{_MARK}(?:,? (?:or|and|nor) |, |/)){{0,6}}\Z"
)
"""Matches `there is no call to `, `it should use ` and `the string `, before a name."""
_UNASSERTED_BEFORE = re.compile(
    rf"(?i)(?:(?:,? (?:or|and) |, ){_MARK}){{0,6}}(?: (?!and|but)\w+){{0,2}}?,? (?:which )?(?:"
    r"(?:is|are|was|were|gets)(?: never| not|n['\u2019]t| nowhere)(?: \w+ly| even| ever)? (?:called|invoked|defined"
    r"|declared|imported|implemented|shown|present|included|provided|visible|used|set|(?:t|anyw)here|in the \w+)\b"
    r"|(?:is|are|was|were) (?:\w+ly )?"
    rf"(?:absent|undefined|needed|required|missing(?! (?:an?|the|its|any)\b| {_MARK}))"
    r"|do(?:es)?(?: not|n['\u2019]t) (?:exist|appear)|(?:appears |exists |is )?nowhere|never appears"
    r"|would (?:avoid|fix|help|prevent|solve|work|be \w+er)\b)"
)
"""Matches ` is never called` and ` would avoid it`, after a name."""
_EMPTY = re.compile(r" ?\([ `,]*\)|[`)]")
"""Matches what is left of ` (a.py:3)` without its citation."""
_GAP = re.compile(r"(?: (?:at|on|in))? {2,}")
"""Matches what is left of ` at a.py:3 ` without its citation."""
_EXISTING = re.compile(
    r"(?i)\b(?:remove|delete|drop|edit|modify|fix|patch|update|rename|replace|change|rewrite|refactor|revert|disable"
    r"|existing) (?:the |that |this |your )?"
    r"(?:calls? to |(?:use|body) of |(?:function|method|variable|class|file|helper) )?\Z"
)
"""Matches `Remove the call to `, before a name in an action."""
_USED = re.compile(r"(?i)(?:\b(?:in|inside|within|from)|(?P<call>\bcall|\binvoke)) (?:the )?\Z")
"""Matches `In ` and `Call `, before a name in an action."""
_CREATES = re.compile(
    r"(?i)\b(?:(?:add|creat|introduc|defin|declar|extract|writ|implement|stor|sav|keep|put|mov|wrap|cach|import|captur"
    r"|collect|record|track)(?:e|t?ing|ping)?|new)\b"
)
"""Matches `add` and `storing`, after which "in `x`" may name something new."""


class Mention(NamedTuple):
    name: str
    """A file, or an identifier with its qualifiers. A keyword argument ends in `=`."""
    asserted: bool


def mentions_in(text: str, action: bool) -> list[Mention]:
    masked, stretches = _masked(text)
    creates = action and _CREATES.search(masked) is not None
    mentions: list[Mention] = []
    for at, names in stretches:
        before, after = masked[max(0, at - _CONTEXT) : at], masked[at + 1 : at + _CONTEXT]
        before, after = _GAP.sub(" ", _EMPTY.sub("", before)), _GAP.sub(" ", _EMPTY.sub("", after))
        if action:
            used = None if creates else _USED.search(before)
            # A method of some other object may well be a library's.
            own = not (used and used["call"]) or "." not in names[0].removeprefix("self.")
            asserted = bool(_EXISTING.search(before) or (used and own) or after.startswith((" already", " currently")))
        else:
            asserted = not (_UNASSERTED_AFTER.search(before) or _UNASSERTED_BEFORE.match(after))
        mentions += [Mention(name, asserted) for name in names]
    return mentions


def _masked(text: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """`text` with a mark for each stretch of code, and for each mark its place and its names."""
    pieces: list[str] = []
    stretches = []
    end = length = 0
    for token in _TOKEN.finditer(text):
        if names := list(_names(token)):
            pieces.append(text[end : token.start()].replace("*", "") + _MARK)
            length += len(pieces[-1])
            end = token.end() + (bool(token["call"]) and text.startswith(")", token.end()))
            stretches.append((length - 1, names))
    return "".join(pieces) + text[end:].replace("*", ""), stretches


def _names(token: re.Match[str]) -> Iterator[str]:
    if word := token["word"]:
        yield from _in_word(word, bool(token["call"]))
    elif quoted := token["after"] or token["before"]:
        yield quoted
    elif token["info"] not in ("text", "console", "output"):
        for line in (token["span"] or token["block"] or "").split("\n"):
            yield from _in_code(line)


def _in_word(word: str, called: bool) -> Iterator[str]:
    if is_file_name(word) and not called:
        yield from () if _PRODUCT.fullmatch(word) else [word]
    else:
        name = re.split("[/-]", word)[-1]
        yield from [name] if (called or _SHAPED.search(name)) and not _PRODUCT.fullmatch(name) else ()


def _in_code(line: str) -> Iterator[str]:
    code = _NO_CODE.sub(" ", line)
    prose = _TEXT.match(code) is not None
    bound = {name for pair in _BOUND.findall(code) for name in pair}
    for found in re.finditer(_NAME, code):
        following = code[found.end() : found.end() + 2]
        if prose or (is_file_name(found[0]) and not following.startswith("(")):
            yield from _in_word(found[0], False)
            continue
        for name in re.split("[/-]", found[0]):
            if name[:1].isidentifier() and name.partition(".")[0] not in bound:
                yield name + "=" * (following.startswith("=") and following != "==")
