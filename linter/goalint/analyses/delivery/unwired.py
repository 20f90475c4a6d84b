"""The new code and values of a change that nothing in production reaches or reads, held against its claim."""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.analyses.claims.delivery import Claim, Shortfall
from goalint.analyses.comparison import Comparison
from goalint.analyses.delivery.edits import edited_definitions, edited_names, names_of
from goalint.analyses.delivery.exposure import Exposure
from goalint.analyses.delivery.unread import UnreadValues
from goalint.analyses.delivery.wiring import Unwired, Wiring
from goalint.analyses.plans.stems import stems
from goalint.engine.link.program import Program

# Matches `feat: add a retry helper` and `Compute the next run`, which claim code and not what the program does.
_CLAIMS_ONLY_CODE = (
    r"(?i)(?:\S+: )?(?:(?:compute|calculate|derive|define|model|represent|extract)\b"
    r"|(?:add|implement|create|introduce)\w* (?:(?!(?:to|for|in|with|when|that|and|so) )\S+ ){0,5}?"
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
_SMALL_FUNCTION = 12
"""In lines."""


class Leftover(NamedTuple):
    """Something unwired, and whether the change's claim rests on it."""

    code: Unwired
    is_claimed: bool


def unwired_code(change: Comparison, claim: Claim) -> list[Leftover]:
    """What a message calls groundwork is left out."""
    edited = edited_definitions(change)
    found = _unwired(change, change.head_program) if edited else []
    if found and (used := change.head_program.used_by_production):
        promoted = change.afresh()
        promoted.head_program.promote(used)
        found = _unwired(promoted, promoted.head_program)
    others = edited_names(change) if found else ()
    kept = [
        each for each in found if not claim.admits(Shortfall.GROUNDWORK, [each.name, *names_of(each.where)], others)
    ]
    written = len({(each.head.file.path, line) for each in edited for line in each.added})
    is_small, is_most = written <= _SMALL_CHANGE, 2 * sum(each.lines for each in kept) >= written
    if all(re.match(_CLAIMS_ONLY_CODE, each) or re.match(_IS_A_STAGE, each) for each in claim.subjects):
        return [Leftover(each, is_claimed=False) for each in kept]
    wired = {each.head.name for each in edited if each.base is None} - {each.where.name for each in kept}

    def is_claimed(code: Unwired) -> bool:
        if _is_beside_the_work(code, claim, wired, written):
            return False
        is_weighty = (is_most and code.is_code) or _is_spoken_of(code, claim)
        return is_small or (is_weighty and not _is_a_new_layer(change, code, claim))

    return [Leftover(each, is_claimed(each)) for each in kept]


def _is_beside_the_work(code: Unwired, claim: Claim, wired: set[str], written: int) -> bool:
    """Whether it is an accessor, has a wired twin, or is a private function that a subject only says it adds."""
    name = code.name.rpartition(".")[2]
    if not code.is_code or re.match(_CHECK_OR_HANDLER, name):
        return False
    is_accessor = code.kind == "method" and len(code.where.node.body) == 1 and 3 * code.lines < written
    words = _telling_words(name)
    has_twin = len(words) > 1 and words in map(_telling_words, wired)
    return is_accessor or has_twin or (name[0] == "_" and any(name in each for each in claim.subjects))


def _telling_words(name: str) -> frozenset[str]:
    return stems(name) - stems("get set list run is has with config state data name path")


def _is_a_new_layer(change: Comparison, code: Unwired, claim: Claim) -> bool:
    """Whether it is in a package that nothing imports yet, and no subject says that the program now does something."""
    file = code.where.file
    is_imported = file.package == "main" or Exposure(change.head_program).is_imported(file)
    return not is_imported and not any(re.search(_CLAIMS_A_RUN, each) for each in claim.subjects)


def _unwired(change: Comparison, program: Program) -> list[Unwired]:
    edited, exposure = edited_definitions(change), Exposure(program)
    wiring, values = Wiring(program, exposure), UnreadValues(program, exposure)
    unreached = wiring.unreached(edited)
    reported = {each.where for each in unreached}
    unread = (each for edit in edited for each in values.within(edit))
    return [
        *unreached,
        *(each for each in unread if reported.isdisjoint({each.where, program.names.owner(each.where)})),
    ]


def _is_spoken_of(code: Unwired, claim: Claim) -> bool:
    """Whether it is a check, a handler or an option, or a message names it. A mere accessor is not the claim."""
    name = code.name.rpartition(".")[2]
    if code.kind in ("option", "variable") or (code.is_code and re.match(_CHECK_OR_HANDLER, name)):
        return True
    end = r"(?![\w-])" if re.search(r".[A-Z_-]", name) else r"[(`]"  # A plain word counts only when marked as code.
    named = rf"(?<![\w-]){re.escape(name)}{end}"
    words = _telling_words(name)
    in_subject = any(re.search(named, each) or (words and words <= stems(each)) for each in claim.subjects)
    if code.is_code and code.lines < _SMALL_FUNCTION:
        return in_subject and len(words) > 1
    return in_subject or (code.kind != "method" and re.search(named, claim.text) is not None)
