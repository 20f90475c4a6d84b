"""Which dimensions a plan is reviewed on, and whether it needs a security review."""

from __future__ import annotations

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.mentions import mentions_of
from goalint.analyses.plans.negation import denied
from goalint.tools.plan.answers import pattern
from goalint.tools.plan.model import Dimension, Mode

DIMENSIONS = {
    Mode.FULL: tuple(Dimension),
    Mode.QUICK: (Dimension.INTEGRATION, Dimension.EDGE_CASES, Dimension.SECURITY),
    Mode.SECURITY: (Dimension.INTEGRATION, Dimension.SECURITY),
}
_FEW_FILES = 3

_SENSITIVE = {
    "authentication": r"(?<![a-z])(?:auth[nz]?|authenticat\w+|unauthenticated|authori[sz]ation|log-?ins?"
    r"|sign-?(?:in|up)|oauth2?|oidc|saml"
    r"|sso|jwts?|passwords?|2fa|mfa|totp|rbac|credentials?|session (?:cookie|token)s?"
    r"|(?:access|refresh|bearer|api) (?:token|key)s?)(?![a-z])",
    "cryptography": r"(?<![a-z])(?:crypto\w*|(?:en|de)crypt\w*|ciphers?|aes|rsa|hmac|bcrypt|argon2\w*|ed25519"
    r"|m?tls|(?:signing|private) keys?)(?![a-z])",
    "payment": r"(?<![a-z])(?:payments?|billing|stripe|paypal|refunds?|payouts?|invoic\w+|credit cards?"
    r"|checkout (?:flow|page|session)"
    r"|charg\w+ (?:\w+ ){0,2}(?:card|customer)s?)(?![a-z])",
}
_DATA = (
    r"\b(?:databases?|db|sql\w*|postgres\w*|migrat\w+|schemas?|backfill\w*|columns?|quer(?:y|ies)|\w+ table"
    r"|(?:user|customer|personal) (?:data|records))\b"
)
"""Matches `customer records`."""
_ABOUT_CHANGE = r"chang|touch|affect|involv|logic"


def sensitive_topics(plan: Plan) -> tuple[str, ...]:
    return tuple(topic for topic, words in _SENSITIVE.items() if _touches(plan, words))


def chosen_mode(plan: Plan, mode: Mode) -> Mode:
    """What `auto` comes to for this plan. Any other mode is itself."""
    if mode is not Mode.AUTO:
        return mode
    paths = {each.name for each in mentions_of(plan) if each.is_path and each.passage.is_planned}
    files = {path for path in paths if "." in path and not any(other.endswith(f"/{path}") for other in paths)}
    small = len(files) < _FEW_FILES and not any("*" in path for path in files)
    return Mode.QUICK if small and not sensitive_topics(plan) and not _touches(plan, _DATA) else Mode.FULL


def _touches(plan: Plan, words: str) -> bool:
    """Whether a step speaks of `words`. "No auth changes" does not count, but "with no auth" does."""
    for step in plan.steps:
        for found in pattern(words).finditer(step.words):
            is_disclaimed = denied(step.words, *found.span()) and pattern(_ABOUT_CHANGE).search(step.words)
            if not is_disclaimed:
                return True
    return False
