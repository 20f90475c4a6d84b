"""Finds the new routes that change state, where neither the plan nor the repository's router authenticates anyone.

- `PUT /settings`                       # a step's route that the repository does not have yet
@app.post("/orders")                    # or one that the plan's code registers
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.negation import proposes
from goalint.tools.plan.answers import promises
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.model import Severity
from goalint.tools.plan.subjects import is_test_step

_IN_STEP = re.compile(r"\b(POST|PUT|PATCH|DELETE)[ |]+(/[\w/{}:<>.-]*[\w}>])")
"""Matches `PUT /orders/{id}`."""
_IN_CODE = re.compile(r"""(?i)(?:@\w+\.|HandleFunc\(")(post|put|patch|delete)(?:\(["']| )(/[^"']*)""")
"""Matches `@app.post("/orders` and `HandleFunc("POST /orders`."""
_SERVES = re.compile(r"(?i)\b(?:endpoints?|routes?|router|handlers?|rest api|backend|server)\b")
"""Matches `endpoint`."""
_REQUESTS = re.compile(r"(?i)\b(?:calls?|sends?|via|us(?:e|es|ing)|existing|client|curl|trigger)\b")
"""Matches `calls`, before a route that someone else serves."""
_AUTHENTICATION = (
    r"auth(?:entic|ori[sz]|[nz]?(?![a-z]))|(?<![a-z])(?:log-?_?in|bearer|jwt|hmac|csrf)"
    r"|current_?user|(?:require|verify|check|valid)\w*[ _]?(?:\w+ )?(?:admin|token|api.?key|session|role)|x-api-key"
    r"|admins?.only|only admins|signed.in|鉴权|认证"
)
"""Matches `requireAuth` and `get_current_user`."""
_SENT_HEADER = re.compile(r"""["']Authorization["']: *f?["']Bearer""")
"""Matches `"Authorization": f"Bearer`, with which the code logs in elsewhere and checks nobody."""
_ONLY_LOCAL = re.compile(r"127\.0\.0\.1|localhost|loopback")
"""Matches `localhost`."""
_ROUTES_NAMED = 4


def open_routes(code: PlanCode, repository: Codebase) -> Iterator[Fault]:
    routes = {route: passage for route, passage in _written(code) if not repository.spells(route.split()[1])}
    if not routes or not all(_SENT_HEADER.search(each.text) for each in promises(code.plan, _AUTHENTICATION)):
        return
    routers = "\n".join(repository.production_texts(libraries.ROUTERS))
    if re.search(_AUTHENTICATION, _SENT_HEADER.sub("", routers), re.IGNORECASE):
        return
    names = ", ".join(f"`{route}`" for route in list(routes)[:_ROUTES_NAMED])
    attack = (
        f"Neither the plan nor a router in the repository checks who calls {names}. Any process that reaches the "
        "port, and any web page that the user opens, can change state through it and read what the server shows."
    )
    remedy = "Require a token or a session, check the origin, and say which address the server listens on."
    severity = Severity.LOW if _ONLY_LOCAL.search(routers + code.plan.text) else Severity.MEDIUM
    for passage in routes.values():
        yield Fault("open-endpoint", passage, "", attack, remedy, severity)


def _written(code: PlanCode) -> Iterator[tuple[str, Passage]]:
    """Each route that the plan serves and that changes state, as `POST /orders`."""
    for step in code.plan.steps:
        is_served = _SERVES.search(f"{step.section} {step.lead} {step.words}") and not is_test_step(step)
        for found in _IN_STEP.finditer(step.words) if is_served else ():
            if proposes(step.words, *found.span()) and not _REQUESTS.search(step.words, 0, found.start()):
                yield f"{found[1]} {found[2]}", step
    for line in (line for block in code.blocks if block.is_product for line in block.lines):
        yield from ((f"{found[1].upper()} {found[2]}", line) for found in _IN_CODE.finditer(line.text))
