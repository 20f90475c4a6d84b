"""The table of a plan's concerns about what works at today's size and fails at 10 or 100 times.

"The endpoint returns all orders" raises `no-paging`, and "the page size is 50" answers it.
`concern.py` explains the fields of a row. In a pattern, `skip(4)` passes over up to four words.
"""

from goalint.tools.plan.concerns.concern import CALLS, ENDPOINT, NUMBER, PERIODIC, RECORDS, REMOTE, Concern, skip
from goalint.tools.plan.model import Severity

_EACH = r"\b(?:for (?:each|every)|per|loop\w* (?:over|through)|iterat\w+ (?:over|through))\b"
"""Matches `for each`."""
_LOOKUP = (
    r"(?:\b(?:(?:run|issu|mak|do|execut|perform)\w* (?:an?|one) (?:\w+ )?(?:query|select|lookup)"
    r"|quer(?:y|ies) (?:the|its|their|for)"
    rf"|(?:one|a|separate) (?:\w+ )?(?:query|select|round[- ]trip))\b|(?-i:\bSELECT\b)"
    rf"|\b(?:fetch|load|look\w* up|read|get|retriev|select)\w*{skip(6)}(?:from|in) the (?:\w+ )?(?:database|db|table)\b"
    rf"|\b(?:fetch\w*|load\w*|look\w* up) (?:its|their|the) (?:\w+ )?{RECORDS}\b)"
)
"""Matches `run a query`."""
_PAGING = (
    r"\bpagina\w+|\bpag(?:ed|ing)\b|\bpage[ _]size|\bper[ _]page|\bpages? of\b|\bcursor\b|\bkeyset\b"
    r"|\blimit\W{1,5}(?:and )?offset"
    rf"|\blimit[ =]{NUMBER}|\b(?:at most|up to|first|latest|last|top|capped at|limited to"
    rf"|maximum of) {NUMBER} (?:\w+ )?{RECORDS}"
)
"""Matches `page size`."""
_IN_PIECES = r"\b(?:stream(?:s|ed|ing)?|chunk\w*|in batches|batches of|line by line|row by row|at a time|iterator)\b"
"""Matches `in batches`."""
_EVICTION = (
    r"\b(?:ttl|lru|maxsize|evict\w*|expir\w+|retention|prun\w+|purg\w+|rotat\w+|ring buffer|time[- ]to[- ]live)\b"
    r"|\b(?:older than|at most|capped at|bounded (?:to|at)|keeps? (?:only )?the (?:last|latest|newest)"
    rf"|maximum of) {NUMBER}"
    rf"|\b(?:delet|remov|archiv|dropp)\w+{skip(4)}after {NUMBER}"
)
"""Matches `time to live`."""
_THROTTLE = (
    r"\brate[- ]limit\w*|\bthrottl\w+|\btoken bucket|\b429\b|retry-after|\bsemaphore|\bquota\b"
    rf"|{NUMBER} (?:\w+ )?(?:per|a|/) ?(?:second|minute|sec|s)\b|\bconcurrency (?:limit|cap|of)"
)
"""Matches `10 requests per second`."""

CONCERNS = (
    Concern(
        "query-per-item",
        Severity.LOW,
        step=rf"{_EACH}{skip(12)}{_LOOKUP}|{_LOOKUP}{skip(8)}(?:{_EACH}(?! (?:request|page|run|batch|\d))"
        r"|one (?:by one|at a time)"
        rf"|in(?:side)? (?:a|the) loop)|\b(?:each|every) \w+{skip(8)}(?:separate|its own|individual|extra"
        r"|additional) (?:\w+ )?(?:query|select)"
        rf"|\b(?:fetch|load|quer|look)\w* (?:up )?(?:each|every) \w+{skip(5)}(?:individually|separately"
        r"|one (?:by one|at a time))",
        unless=r"\b(?:for (?:each|every)|per) (?:request|page|batch|chunk)\b",
        answer=r"^(?!.*\bfor (?:each|every) (?!\d|page|batch)).*\b(?:single|one) (?:\w+ )?(?:query|join"
        r"|round[- ]trip)\b(?! (?:per|for each|for every) (?!\d|page|batch))|select_related"
        r"|\bprefetch\w*|\beager[- ]?load\w*|\bdataloader|\bIN \(",
        nearby=r"\bbatch\w*|\bbulk\b|\bjoin\b",
        signs=(
            (
                rf"{_EACH}(?! (?:request|page|batch))",
                r"\b(?:db|repo\w*|session|cursor|objects)\.(?:get|find|query|filter|execute)\w*\("
                r"|\bselect (?:its|their)\b",
            ),
            (
                rf"\bfor (?:each|every) (?:\w+ )?{RECORDS}\b",
                r"\b(?:hits?|quer(?:y|ies)|(?:from|against|in)) the (?:database|db)\b|\b(?:look up|fetch|load"
                r"|query) (?:its|their)\b",
            ),
            (r"\bn ?\+ ?1 (?:quer|select)\w+ (?:is|are) (?:fine|ok|acceptable)",),
        ),
        waived_by=r"n\+1|batch\w*|(?:query )?performance|optimi[sz]\w+",
        attack="There is one query for each item, one after another.",
        remedy="Fetch the set in one query, with a join or an `IN` list.",
    ),
    Concern(
        "no-paging",
        Severity.HIGH,
        step=r"\b(?:no|without(?: any)?) (?:pagination|paging)\b|\bunpaginated\b",
        given=rf"\b(?:all|every|entire|whole)\b{skip(2)}(?:{RECORDS}|table)\b",
        unless=r"\b(?:small|few|at most|fewer than|never more|bounded)\b",
        waived_by=r"pagina\w+|paging",
        attack="{subject} returns everything in one response.",
        remedy="Return pages of a fixed maximum size, with a cursor.",
    ),
    Concern(
        "no-paging",
        Severity.LOW,
        step=r"\b(?:return|list|fetch|load|show|display|select|retriev|render|get|read)\w* "
        r"(?:an? (?:\w+ )?(?:list|array) of )?"
        r"(?:all|every|the (?:full|entire|whole|complete) (?:list|set) of) (?:of )?(?:the |their )?"
        rf"(?:[\w',]+ ){{0,2}}?{RECORDS}\b"
        r"|\b(?:return|send|dump)\w* the (?:entire|whole|full|complete) (?:\w+ )?(?:table|history|catalog\w*"
        r"|list|dataset|result set)",
        signs=(
            (
                r"\b(?:return|list|show|display|render)s? (?:all|every)\b(?! (?:\w+ )?(?:endpoint|route))",
                rf"{ENDPOINT}|\bresponse\b",
            ),
            (r"\b(?:shows?|returns?|lists?|displays?) the (?:entire|whole|full|complete) (?:\w+ )?history",),
            (r"SELECT \* FROM \w+(?!\w| where| limit)",),
        ),
        given=rf"{ENDPOINT}|\b(?:database|db|table|rows|result set|response|page|json|query|dashboard|select)\b",
        unless=r"\b(?:into|in) memory",
        answer=_PAGING,
        nearby=_IN_PIECES,
        waived_by=r"pagina\w+|paging",
        attack="{subject} returns everything in one response.",
        remedy="Return pages of a fixed maximum size, with a cursor.",
    ),
    Concern(
        "blocking-call",
        Severity.LOW,
        step=r"\b(?:synchronous(?:ly)?|inline|blocking|blocks? (?:until|on)|(?:with)?in(?:side)? the "
        r"(?:\w+ )?(?:request|handler)"
        r"|during the (?:\w+ )?request|before (?:returning|responding|it responds))\b",
        given=r"(?s)^(?=.*\b(?:requests?|handlers?|endpoints?|respon\w+|checkout|sign-?up|event loop|POST)\b)"
        r".*(?:time\.sleep|\basync (?:handler|view|endpoint)|\bevent loop|\b(?:is|are) (?:transcoded"
        rf"|generated|rendered|resized|sent)\b|\b(?:send|generat|render|resiz|transcod|convert)\w*{skip(3)}"
        r"(?:e-?mails?|pdfs?|images?|videos?|reports?|thumbnails?|sms)\b"
        rf"|{CALLS}{skip(3)}{REMOTE})",
        answer=r"\b(?:background (?:job|task|worker|queue)|(?:job|task|work) queue|enqueu\w+|celery|sidekiq|outbox)",
        nearby=r"\b(?:asynchronous\w*|queue[ds]?|worker)\b",
        signs=(
            (r"\b(?:request|user|client|caller) (?:waits|blocks) (?:while|until|for)",),
            (
                r"\b(?:blocking|synchronous) (?:\w+ )?(?:call|request|i/o)|time\.sleep|\brequests\.(?:get|post)",
                r"\b(?:in|inside|from) the (?:async \w+|request handler|event loop)",
            ),
        ),
        waived_by=r"background|async\w*|queue|latency",
        attack="Each request holds a worker while the slow call runs.",
        remedy="Put the slow work on a queue and answer at once.",
    ),
    Concern(
        "stale-cache",
        Severity.LOW,
        step=r"(?:^|\b(?:and|then|will|we|to|should) )(?:cache|memoi[sz]e) (?!(?:is|key|dir|hit|miss|file"
        r"|invalid|(?:\w+ )?connection)\w*)\w+"
        rf"|\b(?:add|introduc|creat|put|us|keep|stor|build)\w*{skip(5)}(?:an?|in the) (?:[\w-]+ ){{0,2}}cache\b"
        r"(?! (?:dir|key|mount))"
        r"|\b(?:is|are|be) cached\b",
        answer=r"\b(?:ttl|invalidat\w+|time[- ]to[- ]live|write-through|cache[- ]bust\w*)\b"
        r"|\bcached?\b.*\bfor \d+ ?(?:s|sec|min|h)"
        r"|\b(?:cached?|entr(?:y|ies)|keys?)\b.*\b(?:expir|evict|refresh)\w+|\b(?:clear|evict|delet|purg"
        r"|refresh)\w*.*\bcache",
        nearby=r"\b(?:expir\w+|evict\w*|deadline|refresh\w*|clear\w*|immutable|content hash|mtime|once)\b"
        rf"|\bfor {NUMBER} (?:sec|min|hour|day)",
        signs=(
            (r"(?<!the )(?<!all )\bcaches (?:the|each|every|all|its)\b",),
            (
                r"\b(?:stor|keep|sav)\w* the (?:computed|rendered|calculated)\b",
                r"\b(?:redis|memcached?)\b",
            ),
            (r"\b(?:into|in) an? (?:[\w-]+ ){0,3}cache\b(?! (?:dir|key|mount|folder))",),
            (r"(?<![\"'])\b(?:add|introduc|implement)\w* (?:\w+ )?caching\b",),
        ),
        waived_by=r"invalidation|stale\w*|freshness",
        attack="Nothing refreshes {subject}, so a changed value is served stale until a restart.",
        remedy="Give entries a time to live, and invalidate them where the value is written.",
    ),
    Concern(
        "unbounded-growth",
        Severity.HIGH,
        step=r"\b(?:never (?:be )?(?:evict|prun|purg|clean)\w*|no (?:eviction|size limit|retention)"
        r"|without (?:any )?(?:eviction|a size limit)"
        r"|unbounded (?:in-memory )?(?:queue|list|map|dict|cache|buffer|channel)|(?:keep|kept|stor|retain"
        rf"|cach)\w*(?! \w+ing){skip(8)}(?:forever|indefinitely))",
        given=r"\b(?:memory|map|dict\w*|list|cache|queue|buffer|channel|history)\b",
        answer=rf"\b(?:lru|maxsize|ring buffer)\b|\b(?:capped at|bounded (?:to|at)|at most) {NUMBER} (?:entries|items)",
        signs=(
            (
                r"\bgrows?\b|\baccumulates?\b",
                r"\b(?:is|are) never (?:trimmed|cleared|emptied|removed|deleted)",
            ),
            (r"\bgrows? (?:without (?:bound|limit)|forever|indefinitely|unbounded)",),
            (
                r"\b(?:with no|without(?: any)?) (?:expiry|expiration|ttl|limit|bound)\b",
                r"\b(?:cache|store|keep)s? (?:every|each|all)\b",
            ),
        ),
        waived_by=r"eviction|retention|memory|growth",
        attack="Entries are added and never leave.",
        remedy="Cap its size or its entries' age, and say what is dropped first.",
    ),
    Concern(
        "unbounded-growth",
        Severity.LOW,
        step=r"\b(?:append|stor|record|keep|sav|writ|insert|log|add|accumulat)\w* (?:a row for )?(?:every"
        rf"|each|all)\b{skip(6)}"
        rf"(?:in|to|into) (?:an?|the|one){skip(3)}(?:list|map|dict\w*|slice|array|table|log|history|queue|memory)\b"
        rf"|\b(?:keep|stor|hold)\w* (?:every|each|all)\b{skip(4)}in memory",
        given=r"\b(?:processed|seen|payloads?|requests?|events?|messages?|clicks?|views?|visits?|sessions?"
        r"|responses?|attempts?|calls?|quer(?:y|ies)|results?)\b",
        answer=_EVICTION,
        signs=(
            (
                r"\b(?:each|every) \w+ (?:appends|adds|inserts)\b",
                r"\b(?:global|in-memory|module-level|shared) (?:list|map|dict\w*|slice|array)",
            ),
            (r"\b(?:keep|maintain|hold)s? an? (?:\w+ )?(?:list|set|map|dict\w*|log) of (?:all|every)\b",),
            (
                r"\b(?:every|each)\b.{1,40}\b(?:is|gets) (?:saved|stored|appended|recorded|written|logged) "
                r"(?:to|in|into)\b",
                r"\b(?:table|list|memory)\b",
            ),
        ),
        waived_by=r"eviction|retention|clean-?up|growth|archiv\w+",
        attack="Entries are added and nothing removes them.",
        remedy="State a size cap or a retention period, and the step that enforces it.",
    ),
    Concern(
        "rate-limit",
        Severity.LOW,
        step=rf"{_EACH}{skip(10)}{CALLS}{skip(4)}{REMOTE}|{CALLS}{skip(4)}{REMOTE}{skip(5)}(?:{_EACH}"
        r"|every (?:\d+ ?)?(?:ms|sec))"
        rf"|\b(?:send|e-?mail)\w*{skip(4)}(?:all|every) (?:\w+ )?(?:users?|customers?|subscribers?)\b",
        answer=_THROTTLE,
        nearby=r"\bbatch\w*|\bbulk\b",
        waived_by=r"rate[- ]limit\w*|throttl\w+|quota",
        attack="There is one outside call for each item, as fast as the loop runs.",
        remedy="Pace the calls below the provider's limit, and honour `Retry-After`.",
    ),
    Concern(
        "rate-limit",
        Severity.LOW,
        step=PERIODIC,
        given=rf"{REMOTE}|\b(?:from|with|against) (?:the )?(?-i:[A-Z]\w+)",
        settled_by=rf"{_THROTTLE}|back-?off",
        waived_by=r"rate[- ]limit\w*|throttl\w+|quota",
        attack="Each cycle of “{step}” calls the outside service again for every item, with no least interval and no "
        "backing off. More items or a short interval use up its quota, and the loop keeps calling through the 429s.",
        remedy="Fetch only what changed, set a least interval, and honour `Retry-After`.",
    ),
)
