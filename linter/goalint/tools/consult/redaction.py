"""Replaces secrets in text that is about to leave the machine. Every line stays where it was.

A secret is known by its own form, as a private key or `ghp_…` is, or by what stands around it, as in `password="…"`.
"""

from __future__ import annotations

import re
from typing import NamedTuple

MASK = "[REDACTED]"

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|(?<![a-z])pass(?![a-z])|pwd|secret|token(?!iz|is|s\b|s_)|credentials?"
    r"|(?:api|access|private|signing|encryption|account|master|auth|license|session|hmac|app)[_. -]?key)"
)
"""Matches `api_key`."""
_NAME = rf"{_SECRET_WORD}(?P<suffix>[\w.-]{{0,40}})"
"""Matches `secret_value`."""
# Names such as `token_url` and `password_length` describe a secret without holding it.
_DESCRIPTIVE = re.compile(
    r"(?i)(?:url|uri|path|file|dir|name|header|field|type|kind|len|length|count|limit|ttl|expiry|timeout|env|var"
    r"|prefix|regex|pattern|label|endpoint|budget|size|seconds)$"
)
_NO_VALUE = re.compile(r"(?i)\$\{?\w+\}?|\$[({].*|\{.*\}|<.*>|%\w|true|false|null|none|nil|str|string|bytes|[|>][-+]?")
"""A placeholder, which is no secret: `${TOKEN}`."""

KNOWN_FORMS = "|".join(
    (
        r"\b(?:AKIA|ASIA|AGPA|AROA)[0-9A-Z]{16}\b",
        r"\bgh[pousr]_[A-Za-z0-9]{20,}",
        r"\bgithub_pat_\w{20,}",
        r"\bglpat-[\w-]{16,}",
        r"\bxox[abeprs]-[\w-]{10,}",
        r"(?<![\w-])sk-[\w-]{20,}",
        r"\b[sr]k_(?:live|test)_\w{10,}",
        r"\bwhsec_\w{16,}",
        r"\bAIza[\w-]{30,}",
        r"\bya29\.[\w-]{20,}",
        r"\b(?:npm|hf)_[A-Za-z0-9]{30,}",
        r"\bpypi-[\w-]{40,}",
        r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"(?<=hooks\.slack\.com/services/)[\w/]{20,}",
        r"(?<=/api/webhooks/)\d+/[\w-]{20,}",
    )
)
"""Credentials in a provider's own format, which no ordinary word resembles."""
_PRIVATE_KEY = re.compile(
    r"(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----)(.*?)(?=-----END [A-Z0-9 ]*PRIVATE KEY|\Z)"
)
"""Matches a PEM private key, from its BEGIN line up to its END line."""
_QUOTED = r"""[bru]?(?P<quote>["'`])(?P<value>(?:\\.|(?!(?P=quote))[^\n\\]){3,4000})(?P=quote)"""
"""Matches `b'hunter2'`."""
_IN_CONTEXT = tuple(
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"://[^\s:/@]{0,200}:(?P<value>[^\s/]{1,200})@",  # postgres://user:VALUE@host
        r"\b\w{1,64}:(?P<value>[^\s:@]{1,200})@(?:tcp|unix)\(",  # user:VALUE@tcp(host)
        r"\b(?:bearer|basic)[ ]+(?P<value>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{12,})",  # Bearer abcdefghi123
        # token = "VALUE"
        rf"""{_NAME}["'\]]{{0,2}}(?:[ \t]*:[ \t]*\w+|[ \t]+string)?[ \t]*(?::=|=>|==?|!=|:)[ \t]*{_QUOTED}""",
        # getenv("TOKEN", "VALUE")
        rf"""(?:env|environ\.get|setdefault)\(["'][\w.-]{{0,60}}?{_NAME}["'],[ \t]*{_QUOTED}""",
        rf"(?:[?&;]|--)[\w-]{{0,40}}?{_NAME}=(?P<value>[^\s&;\"']{{3,}})",  # --token=VALUE
        rf"<\w{{0,40}}?{_NAME}>(?P<value>[^<\n]{{3,}})</",  # <token>VALUE</token>
        # An unquoted value is a secret in a dotenv, INI or YAML line, and a variable's name in code.
        rf"(?-i:(?<![\w.])(?=[A-Z0-9_]{{1,80}}=))\w{{0,60}}?{_NAME}=(?P<value>[^\s\"'`(\[]{{3,}})(?![^\s\"'`])",
        rf"^[ \t#-]{{0,40}}[\w.-]{{0,60}}?{_NAME}[ \t]*[:=][ \t]*"
        r"(?P<value>(?=\S{0,200}[\d!@#%^+/])[^\s\"'`()\[\],]{6,})[ \t]*(?:#.*)?$",
    )
)
_SETTING = re.compile(
    rf"(?im)^[ \t#-]{{0,40}}(?:export )?[\w.-]{{0,60}}?{_NAME}[ \t]*[:=][ \t]*(?P<value>[^\s\"'].*?)[ \t]?$"
)
"""Matches `password: any words`."""
_SETTINGS_FILE = re.compile(r"(?i)(?:\.(?:ya?ml|ini|cfg|conf|properties|env|npmrc|pypirc)|credentials)$|(?:^|/)\.env")
"""Matches the end of `config/app.yml`."""


class Redacted(NamedTuple):
    text: str
    secrets: int


def redact(text: str, path: str = "") -> Redacted:
    """`text` with each secret masked. In a settings file, which `path` tells, any value of a secret's name is one."""
    clean = _PRIVATE_KEY.sub(lambda key: key[1] + re.sub(r"[^\n]+", MASK, key[2]), text)
    keys = len(_PRIVATE_KEY.findall(text))
    masks = clean.count(MASK)
    clean = re.sub(KNOWN_FORMS, MASK, clean)
    for pattern in (*_IN_CONTEXT, _SETTING) if _SETTINGS_FILE.search(path) else _IN_CONTEXT:
        clean = pattern.sub(_mask_value, clean)
    return Redacted(clean, keys + clean.count(MASK) - masks)


def _mask_value(found: re.Match[str]) -> str:
    if _NO_VALUE.fullmatch(found["value"]) or _DESCRIPTIVE.search(found.groupdict().get("suffix") or ""):
        return found[0]
    start, end = (place - found.start() for place in found.span("value"))
    return found[0][:start] + MASK + found[0][end:]
