"""The table of a plan's concerns about migrations with no way back, the order of deployment, and outside services.

"Drop the email column" raises `irreversible-migration`, and "take a backup" answers it.
`concern.py` explains the fields of a row. In a pattern, `skip(4)` passes over up to four words.
"""

from goalint.tools.plan.concerns.concern import REMOTE, Concern, skip
from goalint.tools.plan.model import Severity

DROP = (
    rf"\btruncate (?:the \w+ table|table \w+)|\bdrop(?:s|ping)?(?= (?!down|support|rows? from)){skip(4)}"
    r"(?:columns?|tables?|database)\b(?! (?:header|from the (?:ui|view|output)))"
    r"|\b(?:remov|delet)\w* (?:the )?(?:\w+ )?[\w.]+ (?:columns?|tables?)\b(?=.*\b(?:migration|database"
    r"|schema|from (?:the )?\w+ table))"
    r"|\bmigration (?:\w+ ){0,2}(?:drop|remove|delete)s?\b(?! (?:the |an? )?(?:\w+ )?(?:index|constraint"
    rf"|view))|\b(?:columns?|tables?)\b{skip(2)}(?:is|are|will be|gets?) dropped"
)
"""Matches `drop the column`."""
_WAY_BACK = (
    r"\bback(?:s|ed|ing)?[- ]?ups?\b|\bback (?:\w+ ){1,3}up\b|\bsnapshot\w*|backup|\.bak\b|\bpg_dump"
    r"|\bmysqldump|\bvacuum into"
    r"|\bdown[- ]?(?:grade|migration)|\breversible"
    r"|\breverse migration|\b(?:to|can|on) (?:roll ?back|revert|undo)|\broll(?:s|ed|ing)?[- ]?back\W++"
    r"(?!(?:plan\W+)?(?:none|no|n/a|tbd|is impossible)\b)\w+\W+\w+\W+|\brestor(?:e|es|ed|ing)\b"
    rf"|\b(?:cop(?:y|ies|ied)|archiv\w+|export\w*|dump\w*){skip(8)}(?:first|before)\b|\barchive table"
)
"""Matches `down migration`."""
_UNDO_TOPIC = r"roll[- ]?backs?|reversib\w+|backups?|down[- ]migrations?"
"""Matches `rollback`."""
_ORDER_TOPIC = r"deploy\w*|roll-?out|downtime"
"""Matches `downtime`."""
_ORDERED = (
    rf"\b(?:deploy|releas|ship|roll\w* out|migrat)\w*{skip(12)}(?:before|after|first|then|once)\b"
    rf"|\b(?:before|after|once|first|then)\b{skip(8)}(?:deploy|releas|ship|rolled out)\w*"
    r"|\bexpand\W+(?:and\W+)?contract"
    r"|\b(?:later|next|following|separate|second) (?:release|deploy)|\bbackwards?[- ]compatib\w+|maintenance window"
    r"|\bdual[- ](?:writ|read)\w+|\b(?:accept|support|serv|keep)\w* both\b"
)
"""Matches `deploy the reader first`."""
_OUTSIDE = (
    rf"(?:{REMOTE}|(?-i:[A-Z]\w+ (?:REST )?API)|\bapi client"
    r"|\bvia (?:rest|graphql)|\b(?:http|grpc) (?:transport|client))"
)
"""Matches `Acme API`."""

CONCERNS = (
    Concern(
        "irreversible-migration",
        Severity.HIGH,
        step=rf"{DROP}|\b(?:irreversible|one-way|destructive) (?:\w+ )?migration"
        rf"|\bmigration{skip(3)}(?:irreversible|one-way|cannot be (?:undone|reversed))",
        unless=r"\b(?:temp\w*|tests?|markdown|readme|docs?|scratch|empty|derived|rebuil\w+|re-?creat\w+)\b",
        answer=_WAY_BACK,
        signs=(
            (
                r"\bdrop \w+\.\w+",
                r"\bmigration",
            ),
            (
                r"\b(?:permanently|hard)[- ]delet\w+ (?:all|every)\b",
                r"\b(?:rows|records|data|accounts|users)\b",
            ),
            (
                r"\bdelete the (?:\w+ ){1,2}(?:table|column)\b",
                r"\b(?:data|rows|database|db)\b",
            ),
        ),
        waived_by=_UNDO_TOPIC,
        attack="Once it has run, the data is gone. If the release is rolled back, the old code returns and "
        "its data does not.",
        remedy="Back the data up and write the down migration, or drop it a release after its last reader.",
    ),
    Concern(
        "irreversible-migration",
        Severity.LOW,
        step=rf"\b(?:renam|alter|chang|convert|split|merg)\w*{skip(4)}columns?\b(?=.*\b(?:table|migration|type"
        r"|database))"
        rf"|\b(?:add|writ|run|creat|appl)\w* (?:an?|the) (?:\w+ )?migration\b(?! (?:guide|notes?|path|doc|test))"
        rf"|\b(?:migrat|rewrit|overwrit|convert)\w*{skip(5)}(?:rows|records|data)\b{skip(3)}in[- ]place",
        unless=r"\b(?:nullable|additive|new table)\b",
        answer=_WAY_BACK,
        signs=(
            (
                r"\bmigrate (?:the|all|every|existing)\b",
                r"\b(?:table|rows|records)\b.*\bto (?:the|a) new (?:schema|format|table)",
            ),
            (
                r"\b(?:overwrite|rewrite)s? (?:the|all|every) (?:stored|existing)\b",
                r"\b(?:stored|rows|records|column)\b",
            ),
        ),
        waived_by=_UNDO_TOPIC,
        attack="The plan gives no way back, so a release that goes wrong after the migration can only be "
        "fixed forward.",
        remedy="Write the down migration, or name the backup that is restored.",
    ),
    Concern(
        "deployment-order",
        Severity.HIGH,
        step=rf"\bdeploy\w*{skip(10)}(?:then|before|afterwards?|after that,?) (?:we )?(?:run\w*|appl\w+) the "
        rf"(?:\w+ )?migration{skip(2)}(?:add|creat)\w+"
        rf"|\bdeploy\w*{skip(10)}(?:then|before) (?:add|creat)\w* the{skip(2)}(?:column|table)"
        rf"|\b(?:drop|renam)\w*{skip(3)}(?:column|table){skip(6)}(?:then|before) (?:we )?(?:deploy|releas|ship)\w*",
        unless=r"maintenance window|downtime|\b(?:stops?|no longer) (?:read|us|writ)",
        spans_steps=True,
        signs=(
            (
                r"\bdeploy\w* .{0,60}\bfirst\b.{0,20}\bmigration\b.{0,20}\b(?:after\w*|later|second)",
                r"\b(?:that|which) (?:reads|writes|uses|needs)|\bnew column",
            ),
        ),
        waived_by=_ORDER_TOPIC,
        attack="Between the two steps the running code and the schema disagree, and every query on that table fails.",
        remedy="Add to the schema before the code that needs it, and remove from it only after that code is gone.",
    ),
    Concern(
        "deployment-order",
        Severity.LOW,
        step=rf"\brenam\w+{skip(4)}column\b|\badd\w*{skip(3)}(?:not null|non-null\w*|required){skip(2)}column"
        rf"|\b(?:renam|remov|chang)\w+{skip(5)}(?:field|format|schema){skip(3)}(?:api response|response|message"
        r"|event|payload)s?\b"
        r"|\b(?:chang)\w+ the (?:\w+ )?(?:message|event|payload|wire) (?:format|schema)"
        r"|\bdeploy\w* (?:\w+ ){1,6}(?:at the same time|simultaneously|together|in any order)",
        unless=r"\bdefault\b",
        answer=_ORDERED,
        waived_by=_ORDER_TOPIC,
        attack="During a rolling deploy, old and new instances run together, and one of them cannot read "
        "what the other wrote.",
        remedy="State the order of deployment, and keep both forms working for one release.",
    ),
    Concern(
        "faked-contract",
        Severity.LOW,
        step=rf"\b(?:implement|add|creat|build|fetch|pars|call|quer|integrat)\w*{skip(8)}{_OUTSIDE}",
        unless=r"front-?end",
        context=r"\b(?:fake|mock|stub)\w*[ _]?(?:\w+ )?(?:transport|server|api|http|responses?|client|llm)"
        r"|httptest\.NewServer|\brespx\b|requests.mock",
        settled_by=r"\b(?:real|live|actual|sandbox|staging) (?:\w+ ){0,2}"
        r"(?:api|service|server|account|token|key|instance)|\brecorded\b|cassette|\bvcr|contract test",
        waived_by=r"(?:integration|live|end-to-end) test\w*",
        attack="“{step}” is tested only against fakes, which are written from the same beliefs as the code. Where the "
        "real service differs, in a field, a parameter, a status or a limit, every test passes and real runs fail or "
        "come back empty.",
        remedy="Make one call to the real service first, and build the fixtures from what it returns.",
    ),
)
