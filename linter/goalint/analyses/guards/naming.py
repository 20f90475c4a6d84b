"""Reads from a function's name whether it is a check on access, a path or a URL, and which answer lets through.

    is_safe_path, has_permission   # guards that let a request through when they answer true
    is_blocked_host                # a guard that lets it through when it answers false
    get_token, check_rate_limit    # no guards

A name is cut into words, and the words are looked up in the lists below. The first rule that fits decides.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ACCESS = _word_set(
    """access acl admin administrator apikey auth authn authz authentication authorization authorisation credential
    credentials csrf hmac jwt login membership owner ownership password perm perms permission permissions privilege
    privileges rbac rights role roles signature superuser staff token"""
)
_JUDGES = _word_set("policy guard authorizer authoriser authenticator enforcer")
_PEOPLE = _word_set("user username uid principal actor account member caller subject tenant claims session request req")
_PLACES = _word_set(
    """addr address dest destination dir directory domain egress endpoint file filename filepath folder host hostname
    ip jail origin path paths redirect root sandbox ssrf target uri url urls webhook"""
)
_GRANTING_VERBS = _word_set("authorize authorise authenticate authorized authorised authenticated")
_ALLOWING = _word_set("allow allows allowed allowlisted whitelisted permit permits permitted granted safe trusted")
_INSIDE = _word_set("within inside under contained confined subpath")
_DENYING = _word_set(
    """banned blacklisted block blocked blocklisted dangerous denied deny denylisted disallowed escapes forbidden
    malicious revoked suspended traversal unauthorized unsafe untrusted"""
)
_EITHER_WAY = _word_set("private internal loopback local protected sensitive restricted outside reserved expired")
"""Such an answer bars a request in one program, and admits it in another."""
_ASKING = _word_set("is has have can may check verify validate valid ensure require assert enforce must guard")
_CHECKING = _word_set("check verify validate valid ensure require assert enforce guard")
_ACTIONS = _word_set("access read write view edit delete modify update manage create download upload open see execute")
_PREPOSITIONS = _word_set("to for on in of with by from against or")
_NOT_SECURITY = _word_set(
    "rate limit limiter ratelimit throttle quota budget feature retry robots optional maybe log cache cached thread"
)
_DOING = _word_set(
    """add remove set get list create update delete load save mark fetch build make new parse register clear send
    handle filter find format render print test"""
)
"""A name that starts with one of these does something, and judges nothing."""
_NEGATING = _word_set("no not non skip without needs requires")


class GuardName(NamedTuple):
    allows_with: bool
    """The answer that lets a request through."""
    ambiguous: bool = False
    """Only its callers can tell whether it is a guard: `is_private_host` may just pick a route."""
    vague: bool = False
    """Only its body can tell: `check_path` may just look for a typo."""


def words_of(name: str) -> list[str]:
    """`isHTTPHost` and `is_http_host` both give `is`, `http` and `host`."""
    spaced = re.sub(r"([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})", r"\1\3 \2\4", name)
    return re.findall(r"[a-z0-9]+", spaced.lower().replace("api key", "apikey").replace("api_key", "apikey"))


def fails_open_by_design(*names: str) -> bool:
    """Whether names show a rate limiter, a feature switch or the like, which fail open by design."""
    return any(word in _NOT_SECURITY for name in names for word in words_of(name))


def sounds_confining(name: str) -> bool:
    """Whether a function that cannot be seen may well confine its argument, as `ensure_safe_path` may."""
    words = set(words_of(name))
    marks = _ALLOWING | _INSIDE | {"valid", "validate", "sanitize", "sanitise", "secure", "confine"}
    return bool(words & marks) and words <= marks | _ASKING | _PLACES | {"name", "join", "resolve", "base"}


def guard_name(name: str, context: Iterable[str] = ()) -> GuardName | None:
    """What a name says of a guard, or None when it is not a guard's.

    `context` is the names around it: its owner's, and its parameters' or arguments'.
    """
    words = words_of(name)
    own, around = set(words), {word for each in context for word in words_of(each)}
    if not words or words[0] in _DOING or own & _NEGATING or own & _NOT_SECURITY:
        return None
    # The words before a preposition say what is judged: `check_token` in `check_token_for_user`.
    head = next((words[:place] for place, word in enumerate(words) if place and word in _PREPOSITIONS), words)
    asks = bool(own & _ASKING)
    if own & _GRANTING_VERBS and not own & _DENYING and (asks or len(head) <= 2):  # authorize_user
        return GuardName(allows_with=True)
    if (own | around) & (_ACCESS | _PEOPLE | _PLACES | _JUDGES):
        if own & _DENYING and (asks or words[-1] in _DENYING - {"block"}):  # is_blocked_host
            return GuardName(allows_with=False)
        # `safe_patch` does its work safely, and judges nothing.
        if own & _ALLOWING and (words[0] != "safe" or own & _PLACES):
            return GuardName(allows_with=True)
    if own & _INSIDE and (own | around) & _PLACES:  # is_within_root
        return GuardName(allows_with=True)
    if own & _EITHER_WAY and (own | around) & (_ACCESS | _PLACES):  # is_private_host
        return GuardName(allows_with=False, ambiguous=True)
    if asks and (head[-1] in _ACCESS or (words[0] in _ACCESS and words[-1] in _CHECKING)):  # has_permission
        return GuardName(allows_with=True)
    if own & {"can", "may"} and own & _ACTIONS and (own | around) & (_PEOPLE | _ACCESS):  # user_can_edit
        return GuardName(allows_with=True)
    if own & _CHECKING and len(words) == 1 and around & (_ACCESS | _JUDGES - {"policy"}):  # acl.check
        return GuardName(allows_with=True)
    if own & _CHECKING and own & _PLACES:  # check_path
        return GuardName(allows_with=True, vague="valid" not in own)
    if own & {"ok", "can", "may", "public", "acceptable"} and (own | around) & _PLACES:  # url_ok
        return GuardName(allows_with=True, vague=True)
    return None
