"""The table of a plan's edge cases: empty, oversized, concurrent and partly failed input.

"Compute the average" raises `empty-input`, and "if there are no orders, show 0" answers it.
`concern.py` explains the fields of a row. In a pattern, `skip(4)` passes over up to four words.
"""

from goalint.tools.plan.concerns.concern import NUMBER, PERIODIC, RECORDS, Concern, skip
from goalint.tools.plan.model import Severity

_EXCLUSION = (
    r"\b(?:(?:rw)?mutex\w*|flock|for update|compare-and-(?:swap|set)|optimistic (?:lock|concurrency)\w*|serializable"
    r"|unique (?:\w+ )?(?:constraint|index|key)|upsert|on conflict|single (?:writer|goroutine|thread)|sync\.Map|O_EXCL"
    r"|(?:row|file|advisory|distributed|an?|the|per-\w+)[- ](?:level )?lock|atomic (?:\w+ )?(?:update"
    r"|increment|decrement|operation|counter))\b"
)
"""Matches `unique constraint`."""
_SHARED = r"(?:counter|count|balance|stock|inventory|quantity|total|quota|credits?)"
"""Matches `balance`."""
_SERIALISED = rf"{_EXCLUSION}|\block(?:s|ing|ed)?\b|single-?flight|semaphore|already (?:running|in progress)|overlap"
"""Matches `already running`."""
_RUNNERS = r"(?:run|instance|process|worker|agent|job|container|execution)(?:e?s)?"
"""Matches `instances`."""
_NUMERIC = r"(?:interval|timeout|ttl|delay|concurrency|workers|batch.?size|page.?size)"
"""Matches the end of `poll_interval`."""

CONCERNS = (
    Concern(
        "empty-input",
        Severity.LOW,
        step=r"\b(?:comput|calculat|report|show|return|tak)\w* (?:the |an? |each \w+ )?(?:average|mean|median"
        r"|percentage|ratio)\b"
        r"|\bdivid\w+ (?:\w+ ){0,5}by the (?:\w+ )?(?:number|count|total|length)"
        r"|\b(?:tak|us|pick|select|read|return)\w* the (?:first|last|latest|newest|most recent|top) "
        rf"(?:element|match|{RECORDS})\b",
        answer=rf"\b(?:if|when|with|for)\b{skip(4)}(?:no|zero) (?:\w+ )?(?:{RECORDS}|data|matches|ratings"
        r"|reviews|values|samples)\b"
        r"|\bdivi\w+ by zero|\bempty (?:list|input|set|result|file|array|table|cart|batch)"
        r"|\b(?:is|are) (?:empty|zero)\b",
        nearby=r"\bempty\b|\bzero\b|\bnone\b|\bthere (?:is|are) no\b",
        signs=(
            (r"\b(?:us|tak|read|return)\w* \w+\[(?:0|-1)\]",),
            (r"\b(?:pick|select|choos|tak)\w* the (?:\w+est|best|max\w*|min\w*) \w+ (?:from|in|of|among) the\b",),
        ),
        waived_by=r"\bempty\b",
        attack="With nothing to work on, “{step}” divides by zero or indexes an empty list, as on any new account.",
        remedy="Say what the step gives for empty input.",
    ),
    Concern(
        "oversized-input",
        Severity.HIGH,
        step=r"\b(?:of any size|(?:no|without(?: an?| any)?) (?:file |upload )?size (?:limit|cap|check)|unlimited size"
        r"|no limit on (?:the )?(?:\w+ )?size)",
        given=r"\b(?:upload\w*|request bod\w+|attachments?|payloads?)\b",
        waived_by=r"size limits?|large (?:files|uploads)",
        attack="One 50 GB upload fills the disk or the memory, and takes the service down for everyone.",
        remedy="State the largest size accepted, and refuse more before reading it.",
    ),
    Concern(
        "oversized-input",
        Severity.LOW,
        step=rf"\b(?:accept|allow|receiv|handl|support|add|let)\w*{skip(4)}(?:uploads?|attachments?)\b"
        r"|\busers? (?:can )?uploads?\b"
        r"|\buploaded (?:files?|csv|images?|archives?)|\bupload (?:endpoint|handler|form)",
        answer=r"\d ?[KMG]i?B\b|\d (?:mega|giga|kilo)bytes|\b(?:size|length) (?:limit|cap)"
        r"|\bmax\w*[ _-](?:\w+[ _-])?(?:size|bytes|length)"
        r"|\b413\b|MaxBytesReader|\btoo (?:large|big)",
        signs=(
            (
                r"\bof any length\b|\bany number of\b",
                r"\b(?:endpoint|request|api)\b.*\baccepts?\b",
            ),
            (r"\bread\w* the (?:whole |entire |full )?request body",),
        ),
        waived_by=r"size limits?|large (?:files|uploads)",
        attack="No largest size is stated for “{step}”, so one 50 GB file fills the disk or the memory.",
        remedy="State the largest size accepted, and refuse more before reading it.",
    ),
    Concern(
        "race",
        Severity.HIGH,
        step=r"\b(?:no|without(?: an?| any)?) (?:locks?|locking|mutex|synchroni[sz]ation)\b",
        given=r"(?s)^(?=.*\b(?:concurrent\w*|parallel|goroutines|threads|workers|shared)\b).*\b(?:writ|updat"
        r"|increment|append|modif)\w+",
        unless=r"\b(?:atomic\w*|immutable|read-only|single|own|channel|safe|needed|since|because)\b",
        waived_by=r"concurren\w+|\braces?\b|locking|thread[- ]safe\w*",
        attack="Two writers read the same old value of {subject}, and the later write erases the earlier one.",
        remedy="Guard the write with a lock, or make it one atomic operation.",
    ),
    Concern(
        "race",
        Severity.LOW,
        step=rf"\b(?:read|load|fetch|get)\w*{skip(4)}{_SHARED}\b{skip(12)}(?:writ|sav|stor|updat)\w+"
        rf"|\bcheck\w* (?:if|whether|that){skip(6)}(?:exists?|available|taken|free|enough|sufficient|in stock){skip(6)}"
        r"(?:insert|creat|reserv|book|deduct|decrement|debit)\w*"
        rf"|\b(?:workers|goroutines|threads|processes|instances|replicas|requests)\b{skip(5)}(?:writ|updat"
        r"|append|increment|modif|shar)\w*"
        rf"{skip(2)}(?:same|shared|global|one|single) \w+|\b(?:increment|decrement)\w* (?:an?|the) (?:shared"
        r"|global) \w+",
        unless=r"\b(?:director(?:y|ies)|folder|branch)\b",
        answer=_EXCLUSION,
        nearby=r"\batomic\w*|\block\w*|\btransaction\b|\bseriali[sz]\w+",
        spans_steps=True,
        signs=(
            (r"\b(?:concurrent|parallel|simultaneous) \w+ (?:increment|decrement|update|write|append|modify)\b",),
            (
                rf"\bcheck the {_SHARED}",
                r"\bthen (?:decrement|deduct|debit|reserve|subtract)",
            ),
            (
                r"\b(?:does not|doesn't) exist, (?:create|insert)",
                r"\b(?:at once|concurrent\w*|in parallel|workers)\b",
            ),
            (
                r"\b(?:two|several|multiple|concurrent|both) (?:\w+ )?(?:workers|requests|users|processes|instances)\b",
                r"\bthe same (?:job|row|record|file|task|order|item|seat|slot)",
            ),
            (
                r"\bwrit\w+ (?:it|them|the \w+) back\b",
                r"\b(?:reads?|loads?)\b",
                r"\b(?:requests?|workers?|handlers?|threads?|goroutines?)\b",
            ),
            (r"\b(?:max\w*|highest|last|count)\S* (?:\w+ )?(?:\+|plus) (?:1|one)\b",),
        ),
        waived_by=r"concurren\w+|\braces?\b|locking|thread[- ]safe\w*",
        attack="Two callers run “{step}” at once, both see the old state, and one's write erases or doubles "
        "the other's.",
        remedy="Make the read and the write one atomic operation, with a lock or a unique constraint.",
    ),
    Concern(
        "partial-batch",
        Severity.LOW,
        step=r"\b(?:import|migrat|backfill|process|convert|re-?index|re-?encrypt|insert)(?:e|es|s)? (?:all"
        rf"|each|every|the {NUMBER})"
        rf" (?:of )?(?:the )?(?:\w+ ){{0,2}}?{RECORDS}\b|\b(?:bulk|batch)[- ](?:import|insert|update|delete)\b",
        answer=r"\bresum(?:e|es|able|ed)\b|\bcheckpoint\w*|\ball[- ]or[- ]nothing|\bpartial(?:ly)? fail\w+"
        r"|\bhalf-?way|\bmid-?way"
        r"|\b(?:one|single|a) (?:database )?transaction|\bre-?runn?\w*|\bidempotent"
        r"|\b(?:failed|invalid|bad|malformed) (?:rows?|records?|items?|lines?)"
        r"|\b(?:row|record|item)s? (?:that )?fails?",
        signs=(
            (
                r"\b(?:send|import|process|migrat|upload|delet)\w* (?:the|all)\b.{1,30}\b(?:one by one"
                r"|in a (?:single )?(?:batch|loop))",
            ),
        ),
        waived_by=r"partial (?:failure|import)s?|resum\w+",
        attack="One bad item halfway through “{step}” leaves the first half done, and a second run does that "
        "half again.",
        remedy="Say whether one failure stops the batch, and make a second run skip what is done.",
    ),
    Concern(
        "race",
        Severity.LOW,
        step=PERIODIC,
        context=r"\bmanual\w* (?:\w+ ){0,2}(?:trigger|sync|run|refresh|endpoint)|\bon[- ]demand|\b(?:run|sync) now",
        settled_by=_SERIALISED,
        waived_by=r"concurren\w+|\braces?\b|locking",
        attack="The same work now starts both on a timer and by hand, and no step takes a lock or skips a run that "
        "is under way. Two runs overlap and write the same data, so one fails or the older result wins.",
        remedy="Let one run at a time do the work, whatever starts it.",
    ),
    Concern(
        "race",
        Severity.LOW,
        step=r"\bshared (?:[\w/]+ )?(?:state|files?|folder|directory|home|volume|database|checkout)\b",
        context=rf"\b(?:parallel|concurrent|simultaneous|multiple|several|multi)[ -](?:\w+ )?{_RUNNERS}\b",
        settled_by=_SERIALISED,
        waived_by=r"concurren\w+|\braces?\b|locking",
        attack="Several run at the same time over “{step}”, and no step takes a lock. Two of them rewrite it "
        "at once, so one's update is lost or the other reads it half written.",
        remedy="Give each its own copy, or lock the shared state for each update.",
    ),
    Concern(
        "unchecked-setting",
        Severity.LOW,
        step=rf"\b(?:add|new|introduc)\w*{skip(3)}[\w-]*{_NUMERIC}|\bconfigurable (?:\w+ ){{0,2}}{_NUMERIC}",
        given=r"\b(?:config\w*|settings?|flags?|options?|env)\b",
        context=r"(?s)\A(?!.*(?:\b(?:negative|positive|zero|clamp\w*)\b|[<>]=? ?[01]\b|\b[gl]e="
        r"|\b0 (?:=|means|disables|to disable)))",
        waived_by=r"validation",
        attack="No step says what 0 or a negative value means for “{step}”. Whoever sets 0 to turn it off gets a "
        "crash, a loop with no pause, or the default.",
        remedy="Say what 0 means, and refuse other values out of range at start-up.",
    ),
)
