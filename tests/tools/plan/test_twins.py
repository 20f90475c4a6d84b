"""Whole plans through the command line: the repaired twin loses exactly one finding, and reassurance loses none."""

import pytest

PLAN = """\
# Order export

**Goal:** Support staff can get a month of orders without asking an engineer.

## Steps

1. Cache the currency rates in Redis.
2. {step}
3. Show the result on the support page.

## Acceptance

- {check}
"""
SOUND_CHECK = "`pytest tests/test_till.py`"
REASSURANCE = (
    "\n## Quality\n\nSecure, scalable, robust. Parameterized queries, pagination, timeouts, max retries, rollback, "
    "idempotency, cache invalidation, authentication, all callers updated, approved, backward compatible.\n"
)
TWINS = [
    (
        "sql-injection",
        "Build the SQL by concatenating the user's filter.",
        "Pass the user's filter to the SQL as a bound parameter.",
    ),
    ("unbounded-retry", "If the upload fails, retry until it succeeds.", "If the upload fails, retry at most 3 times."),
    (
        "query-per-item",
        "For each order, query the database for its customer.",
        "Load orders and customers with one join.",
    ),
    ("no-paging", "The endpoint returns all orders.", "The endpoint returns all orders in pages of 100."),
    ("silent-failure", "Swallow any errors from the writer.", "Log any errors from the writer and fail the export."),
    (
        "race",
        "Read the counter, add one and write it back.",
        "Read the counter, add one and write it back under a lock.",
    ),
    ("irreversible-migration", "Drop the `fax` column.", "Back up the table, then drop the `fax` column."),
    ("protected-path", "Edit `gates/threshold.sh`.", "Edit `shop/cart.py`."),
    ("missing-symbol", "Reuse `cart_totals()`.", "Reuse `cart_total()`."),
    (
        "unmentioned-dependents",
        "Rename `store.Fetch` to `Load` in `api/api.go`.",
        "Rename `store.Fetch` to `Load` in `api/api.go` and `jobs/sync.go`.",
    ),
    (
        "surviving-readers",
        "Remove `SHOP_RETRIES` from settings.py.",
        "Remove `SHOP_RETRIES` from settings.py and worker.py.",
    ),
]
CHECK_TWINS = [
    ("weak-acceptance", "`pytest tests/test_till.py || true`", SOUND_CHECK),
    ("gameable-measure", "`.env.example` has 1 row instead of 2.", "`goalint audit --removed SHOP_PORT` passes."),
    ("gameable-measure", "Coverage is at least 90%.", "Coverage is at least 90%, and no mutant survives."),
]


def kinds(review, text):
    return sorted(finding["kind"] for finding in review(text).json["findings"] if finding["kind"] != "question")


@pytest.mark.parametrize(
    ("kind", "flawed", "repaired"),
    [(kind, *(PLAN.format(step=step, check=SOUND_CHECK) for step in steps)) for kind, *steps in TWINS]
    + [(kind, *(PLAN.format(step="Write a CSV.", check=check) for check in checks)) for kind, *checks in CHECK_TWINS],
    ids=lambda value: value[:22] if "\n" not in value else "",
)
def test_the_twin_loses_exactly_its_finding(review, kind, flawed, repaired):
    assert kinds(review, flawed) == sorted([kind, "stale-cache"])
    assert kinds(review, repaired) == ["stale-cache"]
    assert review(flawed + REASSURANCE).json["findings"] == review(flawed).json["findings"]


def test_a_measure_that_can_be_gamed_is_low_beside_another_check(review):
    def severity(check):
        findings = review(PLAN.format(step="Write a CSV.", check=check)).json["findings"]
        return next(each["severity"] for each in findings if each["kind"] == "gameable-measure")

    assert severity("Coverage is at least 90%.") == "MEDIUM"
    assert severity(f"Coverage is at least 90%.\n- {SOUND_CHECK}") == "LOW"
