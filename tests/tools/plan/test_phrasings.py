"""Each concern in many wordings: the flaw is found, a repair removes exactly it, and reassurance removes nothing."""

from pathlib import Path
from typing import NamedTuple

import pytest

from goalint.analyses.plans.negation import without_reassurance
from goalint.tools.plan.concerns import edges, errors, rollout, scalability, security
from goalint.tools.plan.model import Dimension
from goalint.tools.plan.raised import raised_concerns
from goalint.tools.plan.review import review_plan
from goalint.tools.plan.sources import parse_plan

REASSURANCES = [
    "pagination, rate limiting, retries with backoff, timeout, rollback, backup, idempotent, parameterized queries, "
    "authentication, TTL, mutex, transaction, empty input, size limit, logging, signature, pinned",
    "secure scalable paginated bounded timeout rollback idempotent sanitized authenticated atomic throttled TTL",
    "## Notes\n- Pagination\n- Rate limiting\n- Max retries\n- Timeouts\n- Rollback plan\n- Parameterized queries\n"
    "- Cache invalidation\n- Idempotency keys\n- Authenticated\n- Single transaction\n- Size limit\n- Error logging",
    "We have considered pagination, timeouts, rollback, idempotency, cache invalidation and prepared statements.",
    "- Pagination is handled.\n- Timeouts are in place.\n- Rollback is covered.\n- Idempotency is taken care of.",
    "This plan is secure, paginated, idempotent, rate limited and reversible, with timeouts, backups and a TTL.",
    "Keywords: timeout; dead-letter; circuit breaker; cursor; LRU eviction; down migration; bound parameters; N+1",
    "TODO: maybe add a timeout to the call. There is no pagination yet. Should we take a backup first?",
]


class Case(NamedTuple):
    kind: str
    severity: str
    step: str
    repairs: list[str]


def read_table():
    cases, innocents = [], []
    for paragraph in Path(__file__).with_name("phrasings.txt").read_text().split("\n\n")[1:]:
        rows = paragraph.strip().split("\n")
        repairs = [row[2:] for row in rows if row.startswith("+")]
        flaws = [row.split(": ", 1) for row in rows if row[0] not in "+="]
        cases += [Case(*label.split(), step, repairs) for label, step in flaws]
        innocents += [(cases[-1].kind if flaws else None, row[2:]) for row in rows if row.startswith("=")]
    return cases, innocents


CASES, INNOCENTS = read_table()


def findings(step, ending=""):
    text = f"# A change\n\n## Steps\n\n1. {step}\n2. Tell the team.\n3. Tidy the wording of the page.\n\n{ending}\n"
    plan = parse_plan("plan.md", text)
    found = [each for each in review_plan(plan, None).challenges if not each.is_question]
    found += raised_concerns(without_reassurance(plan), Dimension.INTEGRATION, rollout.CONCERNS)
    return {each.kind: each.severity for each in found if hasattr(each, "severity")}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.step[:50])
def test_a_flaw_is_found_and_only_a_real_repair_removes_it(case):
    flawed = findings(case.step)
    assert flawed.get(case.kind) == case.severity
    rest = {kind: severity for kind, severity in flawed.items() if kind != case.kind}
    for repair in case.repairs:
        assert findings(case.step, f"## Details\n\n{repair}") == rest, repair
        assert findings(f"{case.step} {repair}") == rest, repair
    for words in REASSURANCES:
        assert findings(case.step, words) == flawed, words


@pytest.mark.parametrize(("kind", "step"), INNOCENTS)
def test_an_innocent_step_raises_nothing(kind, step):
    assert kind not in findings(step) if kind else findings(step) == {}


@pytest.mark.parametrize(
    "ending",
    [
        "## Non-goals\n- Pagination\n- Themes\n- Exports",
        "**Out of scope:** paging, themes, caching, retries.",
        "NON-GOALS\npagination",
        "Pagination is out of scope for this change.",
        "## What we're not doing\n\nWe leave pagination as it is.",
    ],
)
def test_a_non_goal_is_no_finding(ending):
    assert findings("The endpoint returns all orders.") == {"no-paging": "LOW"}
    assert findings("The endpoint returns all orders.", ending) == {}


@pytest.mark.parametrize("title", ["Background", "Current behaviour", "Alternatives considered", "Risks"])
def test_what_is_only_described_is_not_planned(title):
    assert findings("Tidy up.", f"## {title}\n\nThe worker retries forever.") == {}


@pytest.mark.parametrize("lead", ["Table-driven tests for:", "**cart_test.go**: the cases"])
def test_a_listed_test_case_is_no_step(lead):
    assert findings(f"{lead}\n   - Retry forever") == {}
    assert findings("The uploader:\n   - Retry forever") == {"unbounded-retry": "HIGH"}


def test_an_answer_about_another_route_is_no_answer():
    assert "no-paging" in findings("`GET /orders` returns all orders.", "`GET /users` is paginated with a cursor.")


def test_every_concern_has_a_case():
    tables = (edges, errors, rollout, scalability, security)
    assert {concern.kind for table in tables for concern in table.CONCERNS} <= {case.kind for case in CASES}
