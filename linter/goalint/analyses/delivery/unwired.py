"""The new code and values of a change that nothing in production reaches or reads, held against its claim."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.delivery import Claim, Shortfall
from goalint.analyses.comparison import Comparison
from goalint.analyses.delivery.edits import edited_definitions, edited_names, names_of
from goalint.analyses.delivery.exposure import Exposure
from goalint.analyses.delivery.unread import UnreadValues
from goalint.analyses.delivery.wiring import Unwired, Wiring
from goalint.analyses.guards.naming import words_of
from goalint.analyses.plans.stems import stems

# Matches `feat: add a retry helper` and `Compute the next run`, which claim code and not what the program does.
_CLAIMS_ONLY_CODE = (
    r"(?i)(?:\S+: )?(?:(?:compute|calculate|derive|define|model|represent|extract)\b"
    r"|(?:add|implement|create|introduce)\w* (?:(?!(?:to|for|in|with|when|that|so) )\S+ ){0,5}?"
    r"(?:helper|util\w*|function|method|type|struct|class|model|interface|package|module|layer|client|repository|store"
    r"|field|schema|accessor|getter|constructor|wrapper|primitive|operation|query|querie|crud|constant|factory|parser"
    r"|vocabulary|component|library|abstraction|algorithm)(?:e?s)?\b)"
)
# Matches `VerifyOutput` and `handle_upload`, which are there for their effect on a run.
_CHECK_OR_HANDLER = r"_?(?i:check|verify|validate|enforce|handle)(?![a-z])|.*(?:Handler|Middleware|_handler)$"
# Matches `Phase 2: the store`, one of several changes that deliver together.
_IS_A_STAGE = r"(?i)(?!.*\b(?:complet|final|finish)).*\b(?:phase|stage|step|task|part|milestone|spec|slice)[ -]?\d"
# Matches `fix: …`, `the server now retries` and `wire the cache in`.
_CLAIMS_A_RUN = r"(?i)^fix|\b(?:now|wire|integrate|enable|enforce|complete)[sd]?\b"
_SMALL_CHANGE = 40
"""In lines of production code. Whatever such a change leaves unwired is much of it."""
_SMALL_FUNCTION = 20
"""In lines."""


class Leftover(NamedTuple):
    """Something unwired, and whether the change's claim rests on it."""

    code: Unwired
    is_claimed: bool


def unwired_code(change: Comparison, claim: Claim) -> list[Leftover]:
    """What a message calls groundwork is left out."""
    found = _unwired(change) if edited_definitions(change) else []
    if found and (used := change.head_program.used_by_production):
        promoted = change.afresh()
        promoted.head_program.promote(used)
        found = _unwired(promoted)
    others = edited_names(change) if found else ()
    kept = [e for e in found if not claim.admits(Shortfall.GROUNDWORK, [e.name, *names_of(e.where)], others)]
    weight = _Weight(change, claim, kept)
    return [Leftover(each, weight.is_claimed(each)) for each in kept]


def _unwired(change: Comparison) -> list[Unwired]:
    program = change.head_program
    edited, exposure = edited_definitions(change), Exposure(program)
    unreached = Wiring(program, exposure).unreached(edited)
    reported = {each.where for each in unreached}
    values = UnreadValues(program, exposure)
    unread = [each for edit in edited for each in values.within(edit)]
    # A parameter that several functions gain together is part of a signature that something asks of them.
    gained = Counter(each.name for each in unread if each.kind == "parameter")
    unread = [each for each in unread if each.kind != "parameter" or gained[each.name] == 1]
    return [*unreached, *(e for e in unread if reported.isdisjoint({e.where, program.names.owner(e.where)}))]


class _Weight:
    """Tells the unwired code that a claim rests on from what is spare, or is one stage of longer work."""

    def __init__(self, change: Comparison, claim: Claim, unwired: list[Unwired]) -> None:
        self._change, self._claim, self._unwired = change, claim, unwired
        self._edited = edited_definitions(change)
        self._written = len({(each.head.file.path, line) for each in self._edited for line in each.added})

    def is_claimed(self, code: Unwired) -> bool:
        if code.kind in ("option", "setting", "variable"):
            return not self._is_a_stage and (self._written <= _SMALL_CHANGE or not self._is_a_new_layer(code))
        if self._is_a_stage or self._claims_only_code or self._is_spare(code):
            return False
        return self._written <= _SMALL_CHANGE or (self._is_spoken_of(code) and not self._is_a_new_layer(code))

    @cached_property
    def _is_a_stage(self) -> bool:
        return all(re.match(_IS_A_STAGE, each) for each in self._claim.subjects)

    @cached_property
    def _claims_only_code(self) -> bool:
        """Whether each subject only says that code is added. One that is not in English may say just that."""
        new = {each.head.name for each in self._edited if each.base is None and re.search(r".[A-Z_]", each.head.name)}
        return all(
            re.match(_CLAIMS_ONLY_CODE, each)
            or sum(letter.isalpha() and not letter.isascii() for letter in each) > 3
            or (not re.search(_CLAIMS_A_RUN, each) and not new.isdisjoint(re.findall(r"\w+", each)))
            for each in self._claim.subjects
        )

    def _is_spare(self, code: Unwired) -> bool:
        """Whether it is an accessor, or has a twin that is wired."""
        name = code.where.name
        if not code.is_code or re.match(_CHECK_OR_HANDLER, name):
            return False
        is_accessor = code.kind == "method" and len(code.where.node.body) == 1 and 3 * code.lines < self._written
        return is_accessor or _telling_words(name) in self._wired

    @cached_property
    def _wired(self) -> set[frozenset[str]]:
        names = {each.head.name for each in self._edited if each.base is None}
        found = map(_telling_words, names - {each.where.name for each in self._unwired})
        return {words for words in found if len(words) > 1}

    def _is_spoken_of(self, code: Unwired) -> bool:
        """Whether it is sizeable, and the messages have every telling word of its name."""
        name = code.name.rpartition(".")[2]
        words = _telling_words(name)
        if not code.is_code:
            return any(name in re.findall(r"\w+", each) for each in self._claim.subjects)
        if re.match(_CHECK_OR_HANDLER, name):
            return len(words & self._said) * 2 >= len(words) and code.lines >= _SMALL_FUNCTION // 2
        return code.lines >= _SMALL_FUNCTION and bool(words) and words <= self._said

    @cached_property
    def _said(self) -> frozenset[str]:
        """The words of the subjects, and of the whole text where there is one message."""
        is_one = len(self._claim.subjects) == 1
        return stems(self._claim.text if is_one else " ".join(self._claim.subjects))

    def _is_a_new_layer(self, code: Unwired) -> bool:
        """Whether it is in a package that nothing imports yet, and no subject says that the program now does more."""
        file = code.where.file
        is_imported = file.package == "main" or Exposure(self._change.head_program).is_imported(file)
        is_script = "__main__" in file.module.words
        return not (is_imported or is_script or any(re.search(_CLAIMS_A_RUN, each) for each in self._claim.subjects))


def _telling_words(name: str) -> frozenset[str]:
    return stems(" ".join(words_of(name))) - stems("get set list run is has with config state data name path")
