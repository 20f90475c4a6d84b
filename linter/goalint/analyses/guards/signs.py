"""Tells from names and literals what code does with a request.

`abort(403)` refuses it, `Decision.ALLOW` is a decision on it, and `log.warning(e)` only reports.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.naming import words_of
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Name, Node, Op, Record, walk

# 403, HTTP_401_UNAUTHORIZED, StatusForbidden, "access denied"
_REFUSAL = r"(?i)^40[13]\b|_40[13]_|forbidden|unauthori[sz]ed|unauthenticated|(permission|access)[ _]?(denied|error)"
_REPORTING = frozenset(
    """log logs logger logging slog klog glog logrus zap logf print printf println fprintf fprintln sprintf errorf warn
    warning warnings warnf debug debugf trace traceback metric metrics counter statsd sentry str repr""".split()  # noqa: SIM905
)
_VERDICT_FIELD = r"(?i)(is_?)?(allow|allowed|permitted|granted|authorized)"  # is_allowed


class Answer(Enum):
    """What a returned value means for the request."""

    ALLOWS = auto()
    REFUSES = auto()
    EITHER = auto()


def is_refusal(code: Node | None) -> bool:
    """Whether some code speaks of a 401, a 403 or a denied permission."""
    for node in walk(code) if code else ():
        text = str(node.value) if isinstance(node, Const) else last_name(node) if isinstance(node, Name | Field) else ""
        if text and re.search(_REFUSAL, text):
            return True
    return False


def is_logging_call(call: Call) -> bool:
    """Whether a call, by its name, logs, counts or formats a message."""
    names = (last_name(node) for node in walk(call.callee) if isinstance(node, Name | Field))
    return any(word in _REPORTING for name in names for word in words_of(name))


def calls_in(*code: Node) -> Iterator[Call]:
    """The calls in some code, but for those that only report, and their arguments."""
    calls = [node for node in walk(code) if isinstance(node, Call)]
    reporting = {id(inner) for call in calls if is_logging_call(call) for inner in walk(call)}
    return (call for call in calls if id(call) not in reporting)


def decision(value: Expr) -> Answer | None:
    """The meaning of `Decision.ALLOW`, `"deny"` or `Verdict{Allowed: true}`."""
    match value:
        case Op("addr", (inner,)):
            return decision(inner)
        case Record(keys=keys, values=values) if keys:
            named = zip(keys, values, strict=True)
            return _verdict([(str(key.value), held) for key, held in named if isinstance(key, Const)])
        case Call(keywords=keywords) if keywords:
            return _verdict(list(keywords))
        case Name(name) if name.islower():
            return None
        case Const(str(text)) | Name(text) | Field(name=text) | Call(Name(text) | Field(name=text), ()):
            words = set(words_of(text))
            if len(words) <= 2 and words & {"allow", "permit", "grant", "granted"}:
                return Answer.ALLOWS
            return Answer.REFUSES if words & {"deny", "denied", "reject"} else None
    return None


def _verdict(fields: list[tuple[str, Expr]]) -> Answer | None:
    """The meaning of an object, by its field that is named like `allowed`."""
    for held in (held for name, held in fields if re.fullmatch(_VERDICT_FIELD, name)):
        if not isinstance(held, Const):
            return Answer.EITHER
        return Answer.ALLOWS if held.value else Answer.REFUSES
    return None
