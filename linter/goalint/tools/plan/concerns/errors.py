"""The table of a plan's concerns about how a failure spreads, hides, or leaves work half done.

"Retry until it succeeds" raises `unbounded-retry`, and "at most 3 attempts" answers it.
`concern.py` explains the fields of a row. In a pattern, `skip(4)` passes over up to four words.
"""

from goalint.tools.plan.concerns.concern import CALLS, NUMBER, ON_FAILURE, REMOTE, Concern, skip
from goalint.tools.plan.model import Severity

_RETRY = r"\b(?:retr(?:y|ies|ied|ying)|re-?(?:attempt|queue|send|connect)\w*|tr(?:y|ies|ying) again|keeps? trying)\b"
"""Matches `try again`."""
_RETRY_BOUND = (
    rf"\b(?:at most|up to|max(?:imum)?(?: of)?|after|capped at|limited to|no more than) {NUMBER} (?:\w+ )?"
    r"(?:times|attempts?|retries|tries|failures)"
    rf"|{NUMBER} (?:retries|attempts|tries)\b|\bmax\w*[ _-]?(?:retr|attempt)\w*|\b(?:retry|attempts?)[ _-]?"
    r"(?:limit|budget|cap|count)"
    rf"|{_RETRY}{skip(5)}(?:once|twice|{NUMBER} times)|\b(?:gives?|giving) up\b|\bdead[- ]letter"
    rf"|\b(?:retr(?:y|ies)|attempts)\b{skip(4)}(?:capped|limited|bounded|stops?|ends?)\b"
    rf"|\b(?:cap|limit|bound)s?{skip(3)}(?:retries|attempts)"
)
"""Matches `at most 3 attempts`."""
_FAULTS = r"(?:errors?|exceptions?|failures?)"
"""Matches `exceptions`."""
_REPORTED = (
    rf"\b(?:{_FAULTS}|failed \w+)\b{skip(5)}(?:logged|reported|recorded|surfaced|counted|alerts?|re-?raised"
    r"|propagat\w+)\b"
    rf"|\b(?:log|report|record|surface|alert on)s? (?:each|every|all|the|any)\b{skip(2)}{_FAULTS}"
)
"""Matches `errors are logged`."""
_WRITE = (
    r"(?:charg|debit|credit|deduct|refund|insert|updat|writ|sav|creat|delet|decrement|increment|publish|mark|record"
    r"|reserv|transfer|remov)(?:e|es|s)?"
)
"""Matches `charges`."""
_STORE = (
    r"(?:card|customer|account|balance|payment|order|invoice|row|record|table|database|inventory|stock|ledger"
    r"|queue|s3|bucket|index)s?"
)
"""Matches `account`."""

CONCERNS = (
    Concern(
        "unbounded-retry",
        Severity.HIGH,
        step=rf"{_RETRY}{skip(9)}(?:forever|indefinitely|endlessly|infinitely|until{skip(4)}(?:succe\w+|works"
        r"|goes through|accept\w+"
        r"|responds|answers|completes|passes|is (?:up|back)|comes back|200)|(?:without|with no) (?:an? "
        r"|any )?(?:upper )?(?:limit|bound|cap|maximum)"
        r"|as (?:long|many times) as)|\b(?:infinite|unlimited|unbounded|endless) (?:number of )?retr\w+"
        r"|\bloop\w* (?:forever )?until (?:it|the \w+) succeeds",
        answer=_RETRY_BOUND,
        nearby=r"\bdeadline|\bcancel\w+|ctrl\+c",
        waived_by=r"retr(?:y|ies)",
        attack="A permanent failure, such as a rejected request, loops for ever, and in an outage every "
        "caller adds load "
        "to what is already down.",
        remedy="Stop after a fixed number of attempts with backoff, and say where the failed work goes.",
    ),
    Concern(
        "unbounded-retry",
        Severity.LOW,
        step=r"(?:^|, |\b(?:and|then|will|we|should|it|just|simply|automatically) )retr(?:y|ies)\b(?![,)])"
        r"(?! (?:loop|logic|mechanism|wrapper|policy|count|button|test|behavio|is\b|are\b|stop))"
        r"|\b(?:is|are|be) retried\b|\badd\w* (?:an? |automatic )?retr(?:y|ies)\b(?! (?:button|test))",
        answer=_RETRY_BOUND,
        nearby=r"\bdeadline|\bbounded|\bexisting\b",
        signs=(
            (r"(?<=[a-z] )retries (?:failed|the|it|each|on)\b|\b(?:is|are) tried again",),
            (
                r"\b(?:tr(?:y|ies) again|re-?queues?|re-?sends?|re-?attempts?|puts? it back)\b",
                ON_FAILURE,
            ),
        ),
        waived_by=r"retr(?:y|ies)",
        attack="No count or deadline ends the retries, so a failure that never clears holds the work for ever.",
        remedy="Stop after a fixed number of attempts with backoff, and say where the failed work goes.",
    ),
    Concern(
        "silent-failure",
        Severity.HIGH,
        step=rf"\b(?:swallow|suppress|ignor|discard)\w* (?:any|all|every) (?:\w+ )?{_FAULTS}"
        rf"|\bswallow\w* (?:the |an? )?{_FAULTS}"
        rf"|\b(?:silently|quietly) (?:ignor|drop|discard|swallow)\w*{skip(3)}(?:{_FAULTS}|fail\w+)|\bfails? silently"
        rf"|{_FAULTS}{skip(5)}(?:are|is|be) (?:silently |just |simply )?(?:caught and )?(?:swallowed|ignored"
        r"|discarded|suppressed|dropped)"
        rf"|\bcatch\w*{skip(3)}{_FAULTS}{skip(4)}(?:ignor\w+|do nothing|pass\b"
        r"|return (?:success|200|ok|true))"
        r"|\bcatch\w* and (?:ignore|discard)|\bexcept(?: Exception)?: ?pass"
        rf"|\b(?:fails?|on (?:error|failure)),?{skip(2)}(?:ignore (?:it|the error)|do nothing"
        r"|(?:return|report) (?:success|200))",
        unless=r"best[- ]effort|non-?(?:critical|fatal)|clean-?up|optional|\bbug\b|not[- ]exist|already|\bclose\b",
        answer=_REPORTED,
        nearby=r"\b(?:log(?:s|ged|ging)?|alert\w*|metrics?|re-?raise\w*|dead[- ]letter|warn\w*|surfac\w+|reported)\b",
        signs=(
            (
                r"\b(?:silently (?:continue|move on|skip|return)|(?:continue|move on)s? silently)",
                ON_FAILURE,
            ),
            (r"\b(?:bare|blanket) except\b",),
        ),
        waived_by=r"error (?:handling|reporting)|monitoring|alerting",
        attack="When {subject} fails, the run still looks successful, so the loss is found by a user, with "
        "no trace of why.",
        remedy="Catch only the expected error, record it, and report the failure to the caller.",
    ),
    Concern(
        "silent-failure",
        Severity.LOW,
        step=rf"\bfire[- ]and[- ]forget|\bignor\w+ (?:the )?(?:\w+ )?{_FAULTS}\b"
        r"|\b(?:silently|quietly) (?:skip|drop)\w*"
        r"|\b(?:skipped|dropped) silently",
        unless=r"best[- ]effort|non-?(?:critical|fatal)|optional|not[- ]exist",
        answer=_REPORTED,
        nearby=r"\b(?:log(?:s|ged|ging)?|alert\w*|metrics?|count\w*|dead[- ]letter|warn\w*|surfac\w+|report\w*)\b",
        signs=(
            (r"\b(?:skip|drop)\w* (?:\w+ ){1,2}silently",),
            (r"(?:\bnot|n't) check the (?:return value|result|errors?|exit (?:code|status))",),
            (
                r"\b(?:(?:just|simply) (?:carry on|continue|move on|skip it)|carry on"
                r"|returns? an empty (?:list|result|dict)|pretend)",
                ON_FAILURE,
            ),
        ),
        waived_by=r"error (?:handling|reporting)|monitoring|alerting",
        attack="Nobody learns when this path is taken, so a fault that takes it every time looks like success.",
        remedy="Count or log each case, and say who sees it.",
    ),
    Concern(
        "cascade",
        Severity.HIGH,
        step=r"\b(?:no|without(?: an?| any)?|disabl\w+ the) time-?outs?\b|\btimeout ?= ?None"
        r"|\bwaits? (?:forever|indefinitely)",
        given=rf"{REMOTE}|\bhttp\b",
        unless=r"stream\w*|\bsse\b|long[- ]poll|default",
        waived_by=r"time-?outs?",
        attack="When the other side hangs, each caller waits with it, the pool empties, and its outage becomes yours.",
        remedy="Set a timeout on the call, and say what the caller gets when it expires.",
    ),
    Concern(
        "cascade",
        Severity.LOW,
        step=rf"{CALLS}{skip(5)}{REMOTE}",
        answer=r"\btime-?outs?\b|\btimes? out\b|\bdeadline|circuit[- ]breaker|WithTimeout",
        signs=(
            (
                r"\b(?:make|send|issu)\w* an? (?:\w+ )?(?:http|rest|grpc|api) (?:request|call)"
                r"|\b(?:requests|httpx|http)\.(?:get|post)\b|\b(?-i:POST|GET) (?:\S+ )?request to\b",
            ),
        ),
        waived_by=r"time-?outs?|outages?|resilien\w+|availability",
        attack="When the other side of “{step}” hangs, each caller waits with it, and its outage becomes yours.",
        remedy="Set a timeout on the call, and say what the caller gets when it expires.",
    ),
    Concern(
        "half-done",
        Severity.LOW,
        step=rf"\b{_WRITE}\b{skip(4)}{_STORE}\b{skip(6)}(?:and|then|after that,?|afterwards)"
        rf"(?: then)? {_WRITE}\b{skip(4)}{_STORE}\b"
        rf"|\b(?:writ|sav)\w* to both\b|\bdual[- ]writ\w+",
        unless=r"\b(?:tests?|migration|docs?|readme)\b",
        answer=r"\b(?:one|single|same|a|database|db) (?:\w+ )?transaction\b|\batomically\b|\boutbox\b"
        r"|\bsaga\b|\bcompensat\w+"
        r"|\breconcil\w+|transaction\.atomic",
        nearby=r"\broll(?:s|ed)? ?back|\bundo\w*|\bfails?\b.*\b(?:refund|revers|restor|void)\w*",
        spans_steps=True,
        signs=(
            (
                r"\b(?:deduct|subtract|debit|withdraw)s?\b",
                r"\b(?:and|then) (?:add|credit|deposit)s?\b",
            ),
            (
                r"\b(?:update|write|save|commit|insert)s?\b.{1,30}\b(?:database|db|row|order|record)\b",
                r"\b(?:and|then) (?:publish|emit)\w* (?:the|an?) (?:\w+ )?(?:event|message)",
            ),
            (
                r"\bdelete (?:all )?the (?:old|existing) (?:rows|records|files|data)\b",
                r"\b(?:then|and) (?:re-?)?(?:insert|write|copy|import)",
            ),
            (r"\b(?:create|save|write|store|delete)s? the \w+ (?:in|to|from) \S+,? and then (?:in|to|from) \w",),
        ),
        waived_by=r"atomic\w*|transaction\w*|consisten\w+|partial failure",
        attack="A crash between the two writes of “{step}” keeps the first and loses the second, and nothing "
        "repairs it.",
        remedy="Make the writes one transaction, or name the step that undoes or completes the first.",
    ),
    Concern(
        "no-recovery",
        Severity.LOW,
        step=r"\bin-(?:memory|process) (?:\w+ )?queue|\b(?:jobs?|queue|progress|pending \w+) (?:\w+ ){0,3}in memory",
        answer=r"\b(?:restarts?|crash\w*)\b.*\b(?:resum|recover|replay|re-?queue|reload|rebuil|accept)\w*"
        r"|\b(?:resum|recover|replay|surviv|persist)\w*.*\b(?:restarts?|crash\w*|start-?up)\b",
        waived_by=r"persist\w+|durab\w+|recovery|restarts?",
        attack="A restart or a deploy empties {subject}, and the work that was waiting in it is gone.",
        remedy="Keep pending work in durable storage, or say how it is rebuilt after a restart.",
    ),
    Concern(
        "cascade",
        Severity.LOW,
        step=r"\b(?:call|invoke|ask|query) (?:the |an? )?(?:\w+\.)*"
        r"(?:llm|language model|openai|anthropic|ollama)[\w.]*",
        settled_by=r"time-?out|deadline|wait_for",
        waived_by=r"time-?outs?|latency",
        attack="No step bounds “{step}” or moves it off the caller's path. Each caller waits for the model, and a "
        "provider that hangs raises no error to catch.",
        remedy="Set a timeout, and run it in the background if the caller does not need its answer.",
    ),
    Concern(
        "cached-failure",
        Severity.LOW,
        step=rf"\b(?:cach(?:e|es|ing)|memoi[sz]es?){skip(2)}(?:responses?|results?)\b"
        r"|\b(?:responses?|results?) (?:is|are|will be) cached|\breturns? (?:the )?cached (?:response|result)",
        context=r"(?s)\A(?!.*(?:(?:not|never|n't) cach\w+ (?:\w+ )?(?:err|fail)|(?:error|failure)s? \w+ n\w+ cached))",
        settled_by=r"only (?:\w+ ){0,2}success|success\w* (?:\w+ )?only|negative cach|cache successful",
        waived_by=r"cach\w+",
        attack="No step says that only a success is cached. An answer that reports an error, or is only partly "
        "complete, is stored too, and each retry gets it back until it expires, with no work done.",
        remedy="Store only complete successes, and say how one is recognised.",
    ),
)
