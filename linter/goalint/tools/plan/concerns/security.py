"""The table of a plan's concerns about injection, authentication, exposure, privilege and trust.

"Add POST /orders" raises `open-endpoint`, and "it requires a session" answers it.
`concern.py` explains the fields of a row. In a pattern, `skip(4)` passes over up to four words.
"""

from goalint.tools.consult.redaction import KNOWN_FORMS
from goalint.tools.plan.concerns.concern import ENDPOINT, ROUTE, SECRET, UNTRUSTED, Concern, skip
from goalint.tools.plan.model import Severity

_SPLICE = (
    r"(?:concatenat\w+|interpolat\w+|f-strings?|string[- ](?:formatting|building|substitution)|sprintf|splic\w+"
    r"|\.format\b|%-formatting)"
)
"""Matches `concatenate`."""
_PLACE = r"\b(?:insert|put|past|embed|append|format|pass|add|drop|plac|substitut)\w*"
"""Matches `embed`."""
_SQL = (
    r"\b(?:sql|(?:where|order by|like) clause|select statement|(?-i:SELECT|WHERE)"
    r"|quer(?:y|ies)(?! (?:str|param|result)))\b"
)
"""Matches `where clause`."""
_SPLICED_SQL = (
    r"""(?:f["']|Sprintf\(")(?:select|update|delete|insert) .*(?:= ?|like )'?%?(?:\{\w*|%s)"""
    r"""|(?-i:WHERE) .*(?:= ?|like )'%?\{\w+|(?-i:WHERE) .*(?:=|like) ?'?%?["'] ?\+ ?\w+"""
)
"""Matches `f"select * from t where id = {`."""
_SHELL = r"(?:\bshell\b|os\.system|\b(?:ba)?sh -c|\bcommand(?:[- ]line| string)?\b)"
"""Matches `bash -c`."""
_NO_AUTH = (
    r"(?:\b(?:no|without(?: any| requiring)?|skip\w*|bypass\w*|disabl\w+|(?:not|n't) (?:need|require)(?: any)?)"
    r" (?:the |an? )?(?:auth(?:entication|ori[sz]ation)?|log(?:ging )?[- ]?in|access control|permission checks?)\b"
    r"(?! (?:changes?|errors?|headers?|tokens?|flow|page|prompt))"
    r"|\bunauthenticated\b(?! (?:\S+ )?(?:connection|request|user|caller|client))"
    r"|\b(?:open|accessible|available) to (?:anyone|everyone|the (?:public|internet))|\banyone can (?:call|access|hit)"
    r"|\bauth(?:entication)? (?:is|will be) (?:not (?:needed|required)|unnecessary|skipped|disabled)"
    r"|\b(?:route|endpoint|api) is not (?:authenticated|protected))"
)
"""Matches `without authentication`."""
_REFUSED = r"\b(?:40[13]|reject\w*|refus\w+|den(?:y|ies|ied)|redirect\w*|blocked)\b"
"""Matches `rejected`."""
_PUBLIC_BY_NATURE = r"health|liveness|readiness|\bping\b|/(?:login|signup|register|version|status|metrics)\b|landing"
"""Matches `/login`."""
_AUTH_TOPIC = r"\bauth(?!or\b)\w*|\blogin|access control|permissions?"
"""Matches `access control`."""
_AUTH_ANSWER = (
    r"\b(?:requir\w+|behind|protected|guarded|gated|restrict\w*|needs?|check\w*|verif\w+|enforc\w+|uses?"
    r"|must (?:be|have|present|send|carry|hold)|accepts? only|limited to)"
    rf"{skip(5)}(?:auth(?!or\b)\w*|log(?:ged)?[- ]?in|sessions?|jwt|tokens?|api keys?|roles?|permissions?|admins?|sso|"
    r"oauth|signed[- ]in|staff|mtls)\b|\b(?:authenticated|authori[sz]ed|authenticates?)\b"
    r"|\bauth\w* (?:middleware|is required)"
    r"|\bonly (?:\w+ )?(?:admins?|administrators?|staff|owners?|logged[- ]in|signed[- ]in)|\badmins?[- ]only"
    r"|login_required|require_\w*(?:auth|admin|role)|get_current_user|\b40[13]\b|\b(?:localhost|loopback"
    r"|127\.0\.0\.1)\b"
)
"""Matches `requires a session`."""
_LOCAL = (
    r"\b(?:tests?|fixtures?|localhost|loopback|local(?:ly| dev\w*)|dev(?:elopment)?[- ](?:only|mode|environment))\b"
)
"""Matches `localhost`."""

CONCERNS = (
    Concern(
        "sql-injection",
        Severity.CRITICAL,
        step=rf"{_SQL}{skip(14)}{_SPLICE}|{_SPLICE}{skip(14)}{_SQL}"
        rf"|{_PLACE}{skip(8)}(?:directly|straight|verbatim|as[- ]is|unescaped) (?:in|into|to){skip(2)}{_SQL}"
        rf"|{_PLACE}{skip(1)}{UNTRUSTED}{skip(4)}(?:into|to) the (?:raw )?(?:sql|where clause|query text)"
        rf"|\b(?:build|built|construct|assembl|compos)\w*{skip(2)}{_SQL}{skip(2)}(?:by (?:append|add|join|insert"
        r"|past)ing|from the raw)"
        rf"|{_SPLICED_SQL}",
        unless=r"placeholders?|query builder|\borm\b|allow-?list|whitelist|constants?\b|\bpromql|\bprompt",
        given=rf"{UNTRUSTED}|\b(?:input|handler|endpoint|users?|search|param\w*|filters?|names?|values?|terms?"
        r"|ids?|e-?mail|username|keywords?)\b",
        answer=r"\b(?:parameteri[sz]ed|prepared statements?|b(?:ind|ound) (?:\w+ )?(?:param|variable|value)\w*)",
        signs=(
            (
                r"\b(?:build|built|construct|assembl|compos)\w*",
                r"\b(?:sql|where clause|query string for)\b",
                rf"\b(?:from|joining|with) (?:the |whatever the )?(?:raw )?(?:{UNTRUSTED})",
            ),
            (
                r"\b(?:raw|arbitrary) sql\b",
                r"\b(?:users?|clients?|callers?) (?:can |may )?(?:pass|send|submit|enter|suppl|provid|run|execut)",
            ),
        ),
        waived_by=r"sql injection|injection",
        attack="A value such as `' OR 1=1 --` becomes part of the statement, and reads or changes any row.",
        remedy="Pass every outside value as a bound parameter, and pick column names from a fixed list.",
    ),
    Concern(
        "command-injection",
        Severity.CRITICAL,
        step=rf"shell ?= ?True|os\.system|\b(?:ba)?sh -c|{_SPLICE}{skip(10)}{_SHELL}|{_SHELL}{skip(10)}{_SPLICE}"
        rf"|\b(?:pass|run|execut|hand|feed|build|invok|call)\w*{skip(10)}(?:(?:to|through|via|in|into) (?:a"
        r"|the) shell|shell command)",
        given=rf"{UNTRUSTED}|(?=.*(?:os\.system|shell ?= ?True)).*(?:\b(?:file ?name|name|input|argument"
        r"|parameter)s?\b|\{\w+\})",
        answer=r"shlex\.quote|shell ?= ?False|\b(?:argv|argument (?:list|vector|array)|list of arguments)\b"
        r"|\b(?:without|no|never (?:through|via)) (?:a |the )?shell\b",
        waived_by=r"(?:command|shell) injection",
        attack="A value such as `x; rm -rf ~` ends the intended command and runs its own, with the service's rights.",
        remedy="Start the program with an argument list and no shell.",
    ),
    Concern(
        "code-execution",
        Severity.CRITICAL,
        step=r"\b(?:eval|exec)\(|\b(?:with|using|via|to|through|by|call) (?:python's )?(?:eval|pickle)\b"
        r"(?! \w*(?:set|suite))"
        r"|\beval (?:the|it|each)\b|pickle\.loads?|\bunpickl\w+|yaml\.(?:unsafe_)?load\b",
        given=UNTRUSTED,
        answer=r"literal_eval|safe_load|SafeLoader",
        waived_by=r"code execution|deseriali[sz]ation|sandbox",
        attack="Whoever supplies the input chooses code for the server to run, such as `__import__('os').system(…)`.",
        remedy="Parse the input as data, with JSON or a small grammar of allowed operations.",
    ),
    Concern(
        "plaintext-secret",
        Severity.CRITICAL,
        step=rf"\b(?:passwords?|api (?:keys?|tokens?)|card (?:numbers?|details)|cvv|ssns?)\b{skip(9)}"
        r"(?:plain[- ]?text|clear[- ]?text|unhashed"
        r"|unencrypted|in the clear|as[- ]is|base64|without (?:hashing|encryption))"
        r"|\b(?:plain[- ]?text|clear[- ]?text|unhashed|raw) (?:passwords?|card numbers?)",
        given=r"\b(?:stor|sav|keep|kept|persist|writ|insert|record|column)\w*",
        unless=r"bcrypt|argon|scrypt|pbkdf|\bonly (?:\w+ ){0,2}hash",
        answer=rf"\bpasswords?\b{skip(6)}(?:bcrypt|argon2|scrypt|pbkdf2)"
        rf"|\b(?:bcrypt|argon2\w*|scrypt)\b{skip(6)}passwords?",
        waived_by=r"password (?:hash|stor)\w+|encryption",
        attack="One leaked backup or one read of the table gives away every user's secret, ready to use elsewhere.",
        remedy="Store passwords only as argon2id or bcrypt hashes, and leave card data with the payment provider.",
    ),
    Concern(
        "open-endpoint",
        Severity.CRITICAL,
        step=_NO_AUTH,
        given=rf"(?s)^(?=.*(?:{ENDPOINT}|admin (?:page|panel|ui|dashboard))).*\b(?:admin\w*|delet\w+|refunds?"
        r"|payments?|purge\w*|wipes?|exports?|impersonat\w+"
        r"|(?:all|any|every) (?:users?|customers?|accounts?)|personal|passwords? hash|debug)\b",
        unless=rf"{_REFUSED}|{_PUBLIC_BY_NATURE}|{_LOCAL}|signature",
        signs=(
            (
                r"\b(?:needs?|requires?) no (?:token|credentials|session|key)|\bauth\w* (?:will be|is"
                r"|can be) (?:added|done) later|\badd auth\w* later",
            ),
        ),
        waived_by=_AUTH_TOPIC,
        attack="Anyone who can reach {subject} can use it with one `curl`, and nothing records who did.",
        remedy="Require a session or token, and a role that may perform this action.",
    ),
    Concern(
        "open-endpoint",
        Severity.HIGH,
        step=_NO_AUTH,
        given=rf"{ENDPOINT}|\b(?:dashboard|admin (?:page|panel|ui))",
        unless=rf"{_REFUSED}|{_PUBLIC_BY_NATURE}|{_LOCAL}|signature|\bpublic\b|sign-?up|password reset|read-only",
        signs=((r"\bauth\w* (?:will be|is|can be) (?:added|done) later|\badd auth\w* later",),),
        waived_by=_AUTH_TOPIC,
        attack="Anyone who can reach {subject} can use it with one `curl`, and nothing records who did.",
        remedy="Require a session or token, or say why the data is public.",
    ),
    Concern(
        "open-endpoint",
        Severity.LOW,
        step=rf"\b(?:add|creat|expos|implement|introduc|build|new|provid)\w*{skip(5)}"
        rf"(?:{ROUTE}|(?:endpoint|(?:api|http|/\S+) route)s?\b(?! (?:type|struct|field|tests?|method"
        rf"|latency)))|^{ROUTE}",
        unless=rf"{_PUBLIC_BY_NATURE}|webhook|\b(?:tests?|examples?|docs?) for"
        r"|^(?!.*\b(?:e-?mail|address|users?|customers?|orders?)\b).*\bpublic\b",
        answer=_AUTH_ANSWER,
        signs=(
            (
                r"\b(?:add|creat|expos|implement|introduc|new)\w*",
                r"\b(?:http handler|rest api|public api)\b|\b(?:handler|view|route) (?:at |for )?/\w",
            ),
            (r"\banyone (?:with|who has|who knows) the (?:link|url|id)",),
        ),
        waived_by=_AUTH_TOPIC,
        attack="The plan does not say who may call {subject}, so a request with no session gets the same answer.",
        remedy="Name the authentication and the role that it requires.",
    ),
    Concern(
        "unverified-peer",
        Severity.HIGH,
        step=rf"\b(?:disabl\w+|skip\w*|turn\w* off|ignor\w+|bypass\w*){skip(2)}(?:tls|ssl|cert\w*|host ?key|signature)"
        r"(?: cert\w*)? (?:verif|valid|check|error)\w*|verify ?= ?False|InsecureSkipVerify"
        r"|\b(?:tls|ssl|certificate|signature) (?:verification|validation|checks?|checking) (?:is |will be )?"
        r"(?:turned |switched )?(?:off|disabled|skipped)|\bturn\w* (?:tls|ssl|certificate) \w+ off"
        r"|\bwithout (?:verifying|checking|validating) (?:the |its |their )?(?:\w+ )?(?:signature|certificate)s?",
        unless=rf"{_LOCAL}|opt-in|by default|webhook.*csrf|csrf.*(?:webhook|bearer)",
        signs=(
            (r"\b(?:disabl\w+|turn\w* off|exempt\w*) (?:the )?csrf|\bcsrf_exempt\b",),
            (
                r"\bover (?:plain|unencrypted|insecure) (?:http|tcp|connections?)\b",
                SECRET,
            ),
        ),
        waived_by=r"\btls\b|certificate|signature",
        attack="Nothing proves who is on the other side, so an attacker can pose as it, and read or forge "
        "what is sent.",
        remedy="Keep the check on, and trust the one certificate, key or origin that needs it explicitly.",
    ),
    Concern(
        "committed-secret",
        Severity.CRITICAL,
        step=rf"\b(?:hard-?cod\w+|hard cod\w+){skip(4)}{SECRET}|{SECRET} (?:is|are|will be) (?:hard-?coded"
        r"|committed|checked in)"
        rf"|\b(?:commit|check in|embed|put|stor|keep|add|ship|past)\w*{skip(4)}{SECRET}{skip(5)}(?:in|into|to) "
        r"(?:the |our )?"
        r"(?:repo\w*\b|git\b|source\b|version control|front-?end|javascript bundle|client bundle|dockerfile)"
        r"(?! secrets)"
        rf"|\bcommit (?:the|our) (?:\w+ ){{0,2}}{SECRET}|(?=[\w-]*\d)(?-i:{KNOWN_FORMS})[\w-]*",
        unless=rf"{_LOCAL}|placeholder|dummy|fake|example|xxx|_test_|encrypted|\bsops\b|gitignore|\bscan",
        signs=(
            (
                r"\b(?:check|commit)\w* (?:in )?(?:the|our)\b",
                rf"\.env file|{SECRET}",
                r"\b(?:in|into|to) (?:git|the repo\w*|version control)\b(?! secrets)",
            ),
        ),
        waived_by=r"secrets? (?:manage|stor)\w+",
        attack="Everyone who can read the repository or the build has the secret, and history keeps it after removal.",
        remedy="Read it from a secret store or the environment at run time.",
    ),
    Concern(
        "logged-secret",
        Severity.HIGH,
        step=rf"(?<!the )(?<!audit )\b(?:log|logs|logging|print|prints)\b(?! (?:in|out|on)\b)"
        rf"(?: (?:the|each|every|all|full|raw|their|its|user's)\b{skip(8)}| ){SECRET}\b(?! (?:reset|change|name"
        r"|id|length))"
        rf"|{SECRET}{skip(3)}(?:(?:is|are|be) logged|(?:to|in|into) the (?:\w+ )?logs?\b)",
        unless=r"\b(?:redact|mask|scrub|strip|omit|exclud|except|never|without|not|hash)\w*",
        answer=rf"\b(?:redact|mask|scrub)\w*{skip(6)}(?:{SECRET}|tokens?|log)|{SECRET}{skip(4)}(?:redacted"
        r"|masked|scrubbed)",
        signs=(
            (
                r"(?:^|\b(?:we|will|and|also) )log (?!in\b|out\b)",
                rf"\b(?:including|with|containing|along with) (?:\w+ ){{0,3}}{SECRET}",
            ),
        ),
        waived_by=r"redact\w+|log (?:scrubbing|hygiene)",
        attack="Logs are kept longer and read more widely than the data, so each reader of them can act as the user.",
        remedy="Log an id, and redact credentials and card data before they reach the logger.",
    ),
    Concern(
        "exposed-secret",
        Severity.HIGH,
        step=rf"\b(?:pass|send|put|includ)\w*{skip(2)}(?!reset){SECRET} (?:in|as|via) (?:the|an?) (?:url"
        r"|query (?:string|param\w*))",
        signs=(
            (
                r"\b(?:including|with|and) (?:the |their |its )?(?:password(?: hash(?:es)?)?|ssns?|card numbers?)\b",
                r"\breturn\w*.*\b(?:user|customer|account) (?:record|object|row)s?|\bresponse (?:includes|contains)",
            ),
        ),
        unless=r"\b(?:redact|mask|strip|omit|exclud|except|without)\w*|one-time|single-use|reset",
        waived_by=r"exposure|redact\w+",
        attack="The secret ends up in browsers, proxies and access logs, where others read it.",
        remedy="Return only listed fields, and carry credentials in a header.",
    ),
    Concern(
        "client-trusted",
        Severity.HIGH,
        step=r"\btrust\w* (?:the |whatever )?(?:[\w-]+ ){0,3}(?:header|cookie|client|browser|param\w*"
        r"|from the (?:client|request))\b"
        r"|\b(?:client|browser|front-?end) (?:sends|supplies|provides|passes|sets|computes) (?:the |its "
        r"|an? )?(?:own |final )?"
        r"(?:price|total|role|is_?admin)\b|\b(?:role|is_?admin|price)(?: flag| field)? (?:is (?:read|taken) |comes )?"
        r"from the (?:request|client|query|cookie)|\b(?:validat|check|authori[sz])\w*{0}"
        r"(?:only (?:on|in) the (?:client|browser|front-?end)"
        r"|client[- ]side only)".replace("{0}", skip(4)),
        unless=r"\bsigned\b|hmac|mtls",
        answer=rf"\bserver(?:-side)?{skip(3)}(?:re-?)?(?:comput|validat|verif|check|calculat)\w+"
        rf"|\b(?:re-?comput|re-?validat|re-?calculat|verif|validat)\w+{skip(5)}(?:on the server|server-side)",
        waived_by=r"trust boundar\w+|tamper\w*",
        attack="A caller edits the request by hand and picks their own identity, role or price.",
        remedy="Derive the value on the server, from the session and the database.",
    ),
    Concern(
        "excess-privilege",
        Severity.HIGH,
        step=r"\bchmod (?:-R )?0?777|\bworld-writable|--privileged\b|\bAdministratorAccess\b|\bGRANT ALL\b"
        rf"|\b(?:run|runs|running|connect\w*){skip(5)}as (?:the )?(?:root|superuser)\b"
        rf"|\b(?:grant|giv)\w*{skip(5)}(?:(?:full )?(?:admin|root|superuser|cluster-admin)|full|all) (?:\w+ )?"
        r"(?:access|rights|privileges|permissions)"
        rf"|\b(?:make|set)\w*{skip(3)}bucket{skip(1)}public|\bpublic(?:ly readable|-read)? (?:s3 )?bucket",
        unless=rf"{_LOCAL}|\bdrops? (?:privileges|to)|static (?:assets|site)",
        signs=(
            (r"\b(?:us|connect)\w* (?:with |as )?the (?:\w+ )?(?:superuser|root (?:account|user|credentials))",),
            (
                r"\b(?:grant|giv|allow|attach)\w*",
                r"\b(?:s3|iam|ec2):\*|\*:\*|wildcard (?:\w+ )?(?:permissions?|policy)",
            ),
            (r"\b(?:every|all|each) (?:new )?users? (?:gets?|is|are|becomes?|has|have) (?:the |an? )?admins?\b",),
        ),
        waived_by=r"least privilege|hardening",
        attack="One bug in {subject} then hands an attacker everything that those rights reach, not just this feature.",
        remedy="Name the few permissions that the step needs, and grant only those.",
    ),
    Concern(
        "script-injection",
        Severity.HIGH,
        step=r"innerHTML|\bmark_safe\b|\|\s?safe\b|\b(?:as (?:raw )?|raw |unescaped )html\b|\bwithout escaping\b"
        r"|\b(?:disabl\w+|turn\w* off) auto-?escap\w+",
        given=rf"{UNTRUSTED}|\b(?:comments?|bios?|reviews?)\b",
        answer=r"dompurify|\bbleach\b|bluemonday|\bnh3\b",
        nearby=r"\bsaniti[sz]\w+|\bescap(?:e|es|ed)\b",
        waived_by=r"\bxss\b|cross-site scripting",
        attack="A stored `<img src=x onerror=…>` runs in the browser of everyone who views it, with their session.",
        remedy="Escape the text, or pass it through an allow-list sanitiser before rendering.",
    ),
    Concern(
        "path-traversal",
        Severity.LOW,
        step=rf"\b(?:join|open|read|serv|sav|writ|stor|us)\w*{skip(8)}(?:files?|file ?names?|paths?)\b",
        given=r"(?:user|client|caller)[- ](?:supplied|provided|controlled) (?:file ?name|(?:file )?path)"
        r"|(?:file ?name|path)s? (?:\w+ ){0,2}(?:from|in|by) the (?:request|client|url|query|form|upload)"
        r"|file named (?:by|in) the.{0,30}(?:param|request|url|query)"
        r"|(?:original|client's|uploaded) file ?name|file ?name (?:that )?the (?:user|client) (?:sends|gives"
        r"|suppl|provid)",
        answer=r"secure_filename|\btraversal|filepath\.IsLocal|\bos\.Root|is_relative_to|(?<!\.)\.\./?(?![.\w])",
        nearby=r"\b(?:saniti[sz]\w+|basename|allow-?list\w*|whitelist\w*|uuid|random|generated|inside"
        r"|confine\w*|realpath)\b",
        waived_by=r"traversal",
        attack="A name such as `../../etc/passwd` leaves the intended folder, and reads or overwrites any file.",
        remedy="Generate the name on the server, or resolve it and refuse what lies outside the folder.",
    ),
    Concern(
        "request-forgery",
        Severity.LOW,
        step=rf"\b(?:fetch|download|request|call|retriev|prox|post)\w*{skip(5)}urls?\b",
        given=r"(?:user|client|caller|customer)[- ](?:supplied|provided|controlled|submitted) (?:\w+ )?url"
        r"|\b(?:any|arbitrary"
        r"|whatever) url|urls? (?:that )?(?:\w+ )?(?:from|in|by) the (?:request|user|client|caller)"
        r"|urls? (?:that )?(?:the |a )?(?:user|client|caller)s? (?:suppl|provid|submit|send|enter|past|give)",
        answer=r"\bssrf\b|\b(?:private|internal|link-local|loopback) (?:\w+ ){0,2}(?:ips?|address\w*|ranges?"
        r"|networks?)",
        nearby=r"allow-?list\w*|whitelist\w*|(?:allowed|approved) (?:hosts|domains)",
        waived_by=r"\bssrf\b|request forgery",
        attack="A URL that points at an internal host makes the server fetch what the caller could never reach.",
        remedy="Allow only listed hosts, and refuse private addresses after resolving and on each redirect.",
    ),
    Concern(
        "unsigned-webhook",
        Severity.LOW,
        step=rf"\b(?:receiv|accept|handl|process|listen)\w*{skip(4)}webhooks?|\bwebhooks? (?:endpoint|handler"
        r"|receiver|route)"
        r"|POST /\S*webhook",
        answer=r"\b(?:signatures?|hmac|signing secret|shared secret)\b",
        waived_by=r"signature|webhook (?:auth|verif)\w+",
        attack="Anyone who learns the address of {subject} can post a forged event, and it is processed as real.",
        remedy="Verify the sender's signature and timestamp before acting on an event.",
    ),
    Concern(
        "fail-open",
        Severity.HIGH,
        step=r"\bfails?[- ]open\b|\b(?:fails?|down|unavailable|unreachable|errors?|times out)\b,?"
        rf"{skip(3)}(?:allow|let|grant|permit)\w* (?:the |all |every )?(?:request|user|access|everyone|them)",
        given=r"\b(?:auth(?:entication|ori[sz]ation)?|permissions?|access check|token (?:check|valid\w+))\b",
        waived_by=r"fail[- ]open",
        attack="An attacker who makes the check fail, by load or with a malformed token, is let in.",
        remedy="Deny the request when the check cannot be completed.",
    ),
    Concern(
        "plaintext-secret",
        Severity.LOW,
        step=rf"\b(?:stor|sav|persist|writ|cach)\w*{skip(5)}(?:{SECRET}|\w+_(?:api_key|token|secret))\b{skip(8)}"
        rf"(?:in|into|to){skip(4)}(?:file|config\w*|settings|\.env|redis|database|localStorage|\S+\.(?:json|ya?ml|toml))"
        rf"|\b(?:config\w*|settings) file (?:for|with|holds?){skip(2)}{SECRET}",
        settled_by=r"\b0?o?600\b|encrypt|keyring|keychain|secrets? (?:manager|store)|bcrypt|argon",
        waived_by=r"encryption|secrets? (?:manage|stor)\w+",
        attack="“{step}” keeps the secret in clear text, and no step limits who reads it. A backup, a commit or "
        "whatever shows the settings gives it away.",
        remedy="Use the system's key store, or a file of mode 0600 that is never returned or committed.",
    ),
)
