"""Finds the files and symbols that a plan names, and what it says it will do with each.

In "Edit `cart.py` to call `net_price()`", each name takes its action from the last verb before it: edit, then use.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.negation import denied

SOURCE_SUFFIXES = "go|py|pyi|sh|bash|ts|tsx|js|jsx|mjs|rs|rb|java|kt|c|h|cc|cpp|cs|php|swift|sql|proto|vue|html|css|tf"
_OTHER_SUFFIXES = "md|rst|txt|json|jsonl|ya?ml|toml|ini|cfg|conf|env|example|lock|mod|sum|xml|csv|tmpl|log"
_TOKEN = re.compile(r"`([^`]+)`|(?<![\w/:.~$<{@-])(\.?\w[\w./*-]*[\w/*](?::\d+|::\w+|\(\))?)")
"""Matches a code span, or a bare word such as `shop/cart.py:12`."""
_FILE = re.compile(
    rf"(?:[\w.*@\[\]-]+/)*(?:[\w.*-]*\.(?:{SOURCE_SUFFIXES}|{_OTHER_SUFFIXES})|Makefile|Dockerfile|CODEOWNERS)"
)
"""Matches `shop/cart.py`."""
_FOLDER = re.compile(r"(?:[\w.*-]+/)+[\w.*-]*")
"""Matches `shop/carts/`."""
_PLACE = re.compile(r"(?::~?L?\d[\d,\u2013 -]*|#L\d.*|::?(?P<symbol>[A-Za-z_][\w.]*)(?:\(\))?)$")
"""Matches the end of `cart.py::total` and of `cart.py:12-20`."""
_SYMBOL = re.compile(
    r"(?:(?:func|def|class|type) )?(?:\((?:\w+ )?\*?(\w+)\)[. ])?([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(\(.*)?"
)
"""Matches `func (s *Store) Fetch(id int)`."""
_DELETES = re.compile(r"[\s$]*(?:git )?rm [^&;|]*$")
"""Matches `git rm old.py`."""
_CODE_LIKE = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|^_\w|\w\w\.[A-Za-z_]\w\w")
"""Finds the joint in `net_price`, `netPrice` and `shop.price`."""
_CALLED_CODE = re.compile(
    r"(?!(?:Go|Python|Pydantic|Django|Java|Rust|Swift)\b)(?:(?:(?<=the )|(?<=existing ))\w+ (?:function|method|class"
    r"|struct)\b|(?:(?<=function )|(?<=method )|(?<=class )|(?<=struct ))\w)"
)
"""Matches at a plain word that the sentence calls code: `the Wallet class`, `the function Refresh`."""


class Action(Enum):
    """What a plan will do with a thing that it names."""

    CREATE = auto()
    EDIT = auto()
    REMOVE = auto()
    USE = auto()


_VERBS = {
    Action.CREATE: r"creat(?:e|es|ed|ing)|add(?:s|ed|ing)?|new|introduc\w+|implement(?:s|ing)?|defin(?:e|es|ing)"
    r"|writ(?:e|es|ing)"
    r"|generat\w+|extract\w*|scaffold\w*|build|split|expos(?:e|es)|provid(?:e|es)|declar\w+|ship|emit\w*"
    r"|produc(?:e|es)",
    Action.EDIT: r"modif(?:y|ies|ied)|updat(?:e|es|ing)|edit(?:s|ing)?|chang(?:e|es|ing|ed(?= $))|affected(?= $)"
    r"|touched(?= $)|extend(?:s|ing)?"
    r"|refactor\w*|patch|fix"
    r"|rewrit\w+|renam(?:e|es|ing)|mov(?:e|es|ing)|adjust|tweak|touch|lower|raise|relax|loosen"
    r"|replac(?:e|es|ing)|simplify",
    Action.REMOVE: r"remov(?:e|es|ing)|delet(?:e|es|ing)|drop(?:s|ping)?|retir(?:e|es|ing)|eliminat(?:e|es)",
    Action.USE: r"call(?:s|ing)?|(?:re-?)?us(?:e|es|ing)|invok(?:e|es|ing)|import(?:s|ing)?|rel(?:y|ies) on"
    r"|depends? on|wrap(?:s|ping)?"
    r"|read(?:s|ing)?|subclass|hook into|builds? on|leverag\w+|existing",
}
_VERB = re.compile(
    r"(?i)`[^`]*`|\b(?<![/._-])(?:"
    + "|".join(f"(?P<{action.name}>{verbs})" for action, verbs in _VERBS.items())
    + r")\b(?![/_(-]|\.\w)"
)
"""Matches `update`, in the group of its action. A code span is matched only to be skipped."""
_FILLER = re.compile(
    r"(?i)(?:`[^`]*`|[\s:,&]+|\b(?:the|an?|our|its|and|both|old|current|unused|dead|legacy|deprecated|entire"
    r"|whole|small|shared"
    r"|private|helpers?|functions?|methods?|class|types?|struct|files?|modules?|packages?|scripts?|folder"
    r"|directory|called|named"
    r"|env|environment|var|variable|key)\b|[\w-]+[./_][\w./-]+)*+"
)
"""Matches what may stand between a verb and its object: `the old function`."""
_SAID_AFTER = {
    Action.CREATE: r"[\s|(\[:\u2014\u2013#-]{1,6}(?:new|create[ds]?|add(?:ed)? ?[|)]|to be (?:created|added|written))"
    r"|.{0,30}\b(?:will be|is|gets) (?:created|added|introduced|generated|written|new)\b|.{0,60}\((?:new|create)",
    Action.EDIT: r"[\s|(\[:\u2014\u2013-]{2,6}(?:modif|updat|edit|chang|extend|existing ?\|)"
    r"| (?:will be|is|gets) (?:modified|updated|edited|changed)",
    Action.REMOVE: r"[\s|(\[]{2,4}(?:delete|remove)d? ?(?:[|)\]]|$)| (?:will be|is|gets) (?:deleted|removed)",
}
"""Matches an action that follows the name, as in `cart.py (new)` and `cart.py will be deleted`."""
_SAID_AFTER_PATTERNS = {action: re.compile(words, re.IGNORECASE) for action, words in _SAID_AFTER.items()}


class Mention(NamedTuple):
    passage: Passage
    name: str
    """A path without its line, or a dotted name without its arguments."""
    is_path: bool
    start: int
    end: int
    action: Action | None
    """What the last verb before it does, or the words after it say."""
    is_direct_object: bool
    """It is that verb's own object, as in "edit `a.py`" and unlike "edit the loop in `a.py`"."""

    @property
    def before(self) -> str:
        return self.passage.marked[: self.start]

    @property
    def after(self) -> str:
        return self.passage.marked[self.end :]

    @property
    def is_called(self) -> bool:
        return self.passage.marked[self.start : self.end].rstrip("`").endswith(")")

    @property
    def is_added_to(self) -> bool:
        """It is a function that gains something, as in "add a check to `f()`", so it must be there already."""
        function = self.is_called or re.match(r" (?:function|method|class)\b", self.after)
        return bool(function and not self.is_path and re.search(r"(?i)\badd\b.* (?:to|inside) (?:the )?$", self.before))

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


def mentions_of(plan: Plan) -> list[Mention]:
    """Every path in the plan, and every symbol in its prose."""
    return [mention for passage in plan.passages for mention in mentions_in(passage)]


def mentions_in(passage: Passage) -> Iterator[Mention]:
    text = passage.marked
    for token in _TOKEN.finditer(text):
        is_called_code = token[0].istitle() and _CALLED_CODE.match(text, token.start()) is not None
        for name, is_path in _names(token[1] or token[2], quoted=bool(token[1]) or is_called_code):
            if not passage.is_code:
                yield Mention(passage, name, is_path, *token.span(), *_action(passage, *token.span()))
            elif is_path:
                deleted = _DELETES.match(text) is not None and "#" not in text[: token.start()]
                yield Mention(passage, name, True, *token.span(), Action.REMOVE if deleted else None, deleted)


def symbol_name(token: str) -> str | None:
    """The dotted name in `f`, `f(x)`, `pkg.F` or `(*T).M`."""
    found = _SYMBOL.fullmatch(token.strip("`"))
    return ".".join(filter(None, found.group(1, 2))) if found else None


def looks_like_code(token: str) -> bool:
    return token.endswith((")", "`")) or _CODE_LIKE.search(token) is not None


def _names(token: str, quoted: bool) -> Iterator[tuple[str, bool]]:
    place = _PLACE.search(token)
    path = token[: place.start() if place else None].removeprefix("./")
    if _FILE.fullmatch(path) or (_FOLDER.fullmatch(path) and (quoted or path.endswith("/") or path.islower())):
        yield path, True
        if place and place["symbol"]:
            yield place["symbol"], False
    elif (name := symbol_name(token)) and (quoted or looks_like_code(token)):
        yield name, False
    elif quoted:
        yield from ((word.removeprefix("./"), True) for word in token.split() if _FILE.fullmatch(word))


def _action(passage: Passage, start: int, end: int) -> tuple[Action | None, bool]:
    """The action for the name at `start:end`, and whether the name is that verb's direct object."""
    text = passage.marked
    for action, said in _SAID_AFTER_PATTERNS.items():
        if said.match(text, end):
            return action, True
    # Under "Files to modify:", a bare entry takes its verb from there.
    listed = (
        start == 0
        and len(passage.lead.split()) <= 4
        and re.match(r"\S*[./`]|\w+$", text) is not None
        and not re.match(r"(?i)task|step|phase", passage.lead)
    )
    before = f"{passage.lead} " if listed else text[:start]
    verbs = [verb for verb in _VERB.finditer(before) if verb.lastgroup]
    if not verbs or denied(before, *verbs[-1].span()):
        return None, False
    verb = verbs[-1]
    is_direct_object = _FILLER.fullmatch(before, verb.end()) is not None
    if verb[0].lower() == "existing" and len(verbs) > 1 and _FILLER.fullmatch(before, verbs[-2].end(), verb.start()):
        verb = verbs[-2]  # In "update the existing `f`", the verb is "update".
    if listed and len({each.lastgroup for each in verbs}) > 1:
        return None, False
    return Action[verb.lastgroup or ""], is_direct_object
