"""The row of a table of concerns, and the regular expressions that several rows share.

`plan/raised.py` applies a row. A sentence raises the concern when it matches `step` or one of `signs`, and its
paragraph passes `given` and `unless`, and the plan matches `context`. It is then reported, unless the plan matches
`answer`, `nearby`, `settled_by` or `waived_by`.
"""

from __future__ import annotations

from dataclasses import dataclass

from goalint.tools.plan.model import Severity


@dataclass(frozen=True)
class Concern:
    """A kind of step, what goes wrong with it, and how a plan answers that. Patterns ignore letter case."""

    kind: str
    severity: Severity
    """LOW where the plan is only silent. It is more only where the matched words are themselves unsafe."""
    step: str
    """Matches a sentence that raises it."""
    waived_by: str
    """Matches a non-goal that waives it."""
    attack: str
    """May use `{step}` (the matched words) and `{subject}` (what the step builds)."""
    remedy: str
    signs: tuple[tuple[str, ...], ...] = ()
    """More ways to raise it. Each is a few patterns that one sentence must all match, in any order."""
    spans_steps: bool = False
    """`step` may run on into the next sentence, which is read as if it began with "then"."""
    answer: str = ""
    """Matches a sentence that answers it, wherever it stands, if it concerns the same step or object."""
    nearby: str = ""
    """Matches words that answer it only in the step itself, or in a sentence about the same things."""
    given: str = ""
    """Must also match the step's paragraph or list entry."""
    context: str = ""
    """Must match somewhere in the plan."""
    settled_by: str = ""
    """Matches a promise that answers it wherever it stands and whatever it is about, as for a concern of the design."""
    unless: str = ""
    """Must not match the step's paragraph or list entry."""


UNTRUSTED = (
    r"\b(?:user(?:'s|s'|[- ](?:supplied|provided|controlled|submitted|given|defined|entered|uploaded))"
    r"|user[ _](?:input|text|query|data)|(?:client|caller|customer)(?:'s|[- ](?:supplied|provided))|untrusted"
    r"|(?:from|in|by) (?:the|a|an|each) (?:\w+ )?(?:request|user|client|form|caller|browser|url|payload|upload|webhook)"
    r"|(?:query|url|request|path|form|route|get|post)[ -](?:string|param\w*|body|field|argument|value)s?"
    r"|search (?:term|box|text|string)s?|upload(?:ed)? ?(?:file ?)?names?|uploaded|request\.\w+"
    r"|raw (?:request|input)|r\.(?:URL|Form)\w*"
    r"|(?:user|client|caller|customer)s? (?:\w+ )?(?:types?|typed|enters?|supplie[sd]|provides?|sends?|submits?))"
)
"""Matches `from the request`."""
ROUTE = r"(?-i:\b(?:GET|POST|PUT|PATCH|DELETE)) /[\w/{}:<>.-]*"
"""Matches `POST /orders/{id}`."""
ENDPOINT = rf"(?:{ROUTE}|\b(?:endpoints?|routes?|webhooks?|http handlers?|api)\b|(?<!\S)/(?:api|admin)\b)"
"""Matches `webhook`."""
SECRET = (
    r"(?:passwords?|secrets?|credentials?|(?:api|secret|private|signing|access|stripe|aws) keys?"
    r"|(?:access|auth|api|session|bearer|refresh|reset|oauth) tokens?|jwts?|(?:credit )?card (?:numbers?|details|data)"
    r"|(?<=the )token(?! (?:count|usage|budget|limit))|cvv|ssns?|social security numbers?|authorization headers?)"
)
"""Matches `signing key`."""
RECORDS = (
    r"(?:rows?|records?|users?|orders?|customers?|items?|events?|entries|entry|products?|accounts?|invoices?|messages?"
    r"|documents?|results?|transactions?|posts?|comments?|subscribers?|tenants?|payments?|tickets?|jobs?|articles?"
    r"|contacts?|notifications?|members?|reports?|logs?|sessions?|projects?|tasks?|notes?|recipients?|ids?)"
)
"""Matches `orders`."""
REMOTE = (
    r"(?:(?:external|third[- ]party|remote|upstream|downstream|partner|vendor|payment|billing|shipping|pricing"
    r"|inventory|geocoding|weather|email|sms|tax|fraud|recommendations?|crm|rest|http)(?:'s)? (?:\w+ )?"
    r"(?:api|service|provider|gateway|server|endpoint|system)s?|(?:the|an?|their) (?:\w+ )(?-i:API)"
    r"(?! (?:key|token|doc))|(?:the|an?) (?!(?:new|same|this) )\w+(?:-| )service(?! (?:layer|class|account"
    r"|method))"
    r"|stripe|twilio|sendgrid|paypal|salesforce|mailgun|smtp|webhook urls?)\b"
)
"""Matches `payment gateway`."""
ON_FAILURE = (
    r"\b(?:on (?:any |an? )?(?:\w+ )?(?:errors?|failures?|exceptions?|timeouts?)|(?:if|when|whenever)\b.{0,60}"
    r"\b(?:fails?|errors?|raises|throws|times out|cannot be \w+|can't be \w+|is (?:down|unavailable|unreachable)))\b"
)
"""Matches `if the upload fails`."""
NUMBER = r"(?:\d[\d,.]*k?|one|two|three|four|five|six|seven|eight|ten|twenty|(?-i:N))"
"""Matches `10k`."""
CALLS = (
    r"\b(?:call|quer[yi]|fetch|request|hit|contact|ask|invoke?|post|send|poll|look(?:s|ing)? up|push)"
    r"(?:e?[sd]|t?ing)?\b"
)
"""Matches `queries`."""
PERIODIC = (
    r"\b(?:periodic(?:ally)?|scheduled|background|automatic(?:ally)?|hourly|nightly) (?:\w+ )?"
    r"(?:sync|refresh|poll|fetch|scan|import|crawl|job)\w*|\bpoll\w* (?:\S+ ){0,4}every\b"
)
"""Matches `periodically syncs`."""


def skip(words: int) -> str:
    """Matches from the end of one word to the start of another, with up to `words` words between, within one cell."""
    return rf"[^\s;]*(?: [^\s;|]+){{0,{words}}}? [(\"']?"
