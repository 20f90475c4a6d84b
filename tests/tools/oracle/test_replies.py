"""How `oracle verify` judges the styles in which models answer: names, plain prose and bare line numbers."""

import json

import pytest

from goalint.tools.oracle.reply import Part
from goalint.tools.oracle.verify import verify_reply

CART = """\
[SYSTEM] You give a second opinion on a fix that is going in circles. You have no prior context: you know only the \
question and the files below. Cite file:line for every claim.

[USER] Why does test_checkout get a short total?

### File 1: shop/cart.py
... [truncated]
147 |     def total(self, items, user):
148 |         n = len(items)
149 |         amount = sum(items[: n - 1])
150 |         with self.lock:
151 |             self.last_total = amount
152 |         return round_price(amount, user.currency)
"""
"""It opens as the bundles of the last release do."""
STORE = """\
[USER] Why does it hang?

### File 1: store.go
8 | func (s *Store) Save(user *Account) error {
9 | 	s.mu.Lock()
10 | 	return s.write(user)
"""
TWO_FILES = CART + "\n### File 2: tax.py\n149 | RATE = 2\n"


def with_claim(claim, bundle=CART, place="cart.py:149"):
    return verify_reply(bundle, f"Diagnosis: It is wrong ({place}).\nEvidence: At {place}, {claim}\nAction: Fix it.")


@pytest.mark.parametrize(
    ("claim", "name"),
    [
        ("`apply_discount()` runs twice.", "apply_discount"),
        ("apply_discount runs twice.", "apply_discount"),
        ("it calls applyDiscount.", "applyDiscount"),
        ("it calls discount().", "discount"),
        ('the function "discount" runs twice.', "discount"),
        ("the PriceTable is stale.", "PriceTable"),
        ("`discount` is zero.", "discount"),
        ("`cache` is stale.", "cache"),
        ("`self.count` is stale.", "self.count"),
        ("`user.is_member` is false.", "user.is_member"),
        ("`price_table.total` is stale.", "price_table.total"),
        ("`price_table.amount` is stale.", "price_table.amount"),
        ("`math.sum_exact` is used.", "math.sum_exact"),
        ("`amount * TAX_RATE` overflows.", "TAX_RATE"),
        ("the rate comes from rates.yaml.", "rates.yaml"),
        ("the rate comes from `shop/pricing.py`.", "shop/pricing.py"),
        ("it reads:\n```python\namount = net_sum(items)\n```", "net_sum"),
        ("`apply_discount` does not round.", "apply_discount"),
        ("`apply_discount` is missing a check.", "apply_discount"),
        ("it is not rounded because `skip_rounding` is set.", "skip_rounding"),
        ("there is no lock in `refresh_prices()`.", "refresh_prices"),
        ("it never releases `price_lock`.", "price_lock"),
        ("`items[:n-1]` is short.", None),
        ("`Cart.total`, or `shop.cart.ShoppingCart.total`, is short.", None),
        ("test_checkout sees `cart.last_total`.", None),
        ("with no `finally`, an `IndexError` or `None` gets past `enumerate`.", None),
        ("`math.fsum`, `os.path.join`, `Decimal`, `defaultdict` and `items.append` differ.", None),
        ("`sorted(items, reverse=True)` and `sum(price for price in items)` are `O(n)`.", None),
        ('`total(["apple"])` gives `list index out of range` under `pytest -x`.', None),
        ("the item(s) differ on macOS, e.g. in GitHub or PostgreSQL, and/or at example.com.", None),
        ("there is no call to `check_stock()`, `reserve()` or `audit_log`.", None),
        ("it never calls check_stock().", None),
        ("it is not guarded by a `stock_lock`.", None),
        ("`check_stock` and `reserve` are never called.", None),
        ("`pricing.py` is not shown.", None),
        ("`check_stock` isn't anywhere in this code.", None),
        ("the string `apple` is lost.", None),
        ("it uses `n` instead of `item_count`.", None),
    ],
)
def test_a_claim_is_stripped_only_for_a_name_that_it_invents(claim, name):
    faults = [each.fault for each in with_claim(claim).stripped]
    assert faults == ([f"it names `{name}`, which the bundle does not show"] if name else [])


@pytest.mark.parametrize(
    ("claim", "stays"),
    [
        ("`(*Store).Save` holds a `sync.Mutex`, and `defer` would beat `panic`.", True),
        ("`errors.Is(err, io.ErrUnexpectedEOF)` fails under `go test -race ./...`.", True),
        ("`s.flushAll()` blocks.", False),
        ("`user.IsAdmin` blocks.", False),
        ("`defaultdict` blocks.", False),
    ],
)
def test_standard_names_are_those_of_the_bundles_language(claim, stays):
    assert bool(with_claim(claim, STORE, "store.go:9").stripped) != stays


@pytest.mark.parametrize(
    ("action", "stays"),
    [
        ("Extract `sum_prices()`. Call `sum_prices()` from `total`.", True),
        ("Rename `n` to `item_count`.", True),
        ("Add a test in `test_prices.py`.", True),
        ("Write:\n```python\nnet_amount = sum(items)\n```", True),
        ("Remove the call to `apply_discount()`.", False),
        ("In `pricing.py`, raise the rate.", False),
        ("Call `self.refresh_prices()` first.", False),
    ],
)
def test_an_action_may_propose_a_name_but_not_presume_one(action, stays):
    opinion = verify_reply(CART, f"Diagnosis: It slices (cart.py:149).\nAction: {action}")
    assert (not opinion.stripped, not opinion.failure) == (stays, stays)


def test_a_summary_cannot_carry_an_invention():
    opinion = verify_reply(CART, "Diagnosis: `net_sum` is wrong.\nEvidence: It slices (cart.py:149).\nAction: Fix it.")
    assert opinion.failure.startswith("the diagnosis was stripped: it names `net_sum`")


@pytest.mark.parametrize(
    "advice",
    [
        ". Sum the whole list.",
        ". Widen the slice. That way nothing is lost.",
        ", so use `sum(items)`.",
        "; remove the slice.",
        " \u2014 drop the slice.",
        " and should be `sum(items)`.",
        " and can be fixed by summing them all.",
        ". To fix this, pass `items` whole.",
        ". You\u2019ll want to remove the slice.",
        ". I'd suggest summing them all.",
        ". The simplest fix is to sum them all.",
        ". A safer approach is to sum them all.",
        ". Removing the slice fixes it.",
        ". Try summing them all.",
        ". It would be better to sum them all.",
        ". If every item counts, remove the slice.",
        ". The slice needs widening.",
        ".\n\n## What to change\n1. Give `sum` the whole list.",
        ".\n\n**Fix:** no slice.",
        ". Here is the corrected line:\n```python\namount = sum(items)\n```",
        ".\n```diff\n-amount = sum(items[: n - 1])\n+amount = sum(items)\n```",
    ],
)
def test_plain_prose_with_a_cited_diagnosis_and_advice_passes(advice):
    opinion = verify_reply(CART, f"The slice at cart.py:149 drops an item{advice}")
    assert (opinion.failure, opinion.stripped) == ("", ())
    assert [text.rstrip(".") for text in opinion.said(Part.DIAGNOSIS)] == ["The slice at cart.py:149 drops an item"]


@pytest.mark.parametrize(
    "reply",
    [
        "It is short because an item is lost. Line 149 slices. Sum them all.",
        "Remove the slice on line 149, because it loses an item.",
        "Diagnosis: Line 149 slices. You should sum them all.",
        "I can't run it, but line 149 loses an item. Sum them all.",
        "<think>Is it line 900?</think>Line 149 slices. Sum them all.",
        json.dumps({"diagnosis": "It is short.", "claims": [{"text": "It slices.", "line": 149}], "fix": "Sum all."}),
    ],
)
def test_the_parts_may_come_in_other_arrangements(reply):
    opinion = verify_reply(CART, reply)
    assert (opinion.failure, opinion.stripped) == ("", ())


@pytest.mark.parametrize(
    "reply",
    [
        "Line 149 drops an item.",
        "Line 149 drops an item. Note the slice. Let me know if you need more!",
        "Line 149 drops an item. It should return 6 but returns 3. Whatever the list, it is short.",
        "Line 149 drops an item. Use of a slice is the cause.",
        "Line 149 looks right. No change is needed.",
        "Line 149 waits. Lock contention makes it slow.",
        "Unable to determine the cause from line 149. Add some logging.",
        "Line 149 sums. Please provide the caller, and include the full traceback.",
        "The slice drops an item. Sum them all.",
        "I'm sorry, but I can't help with cart.py:149. Try asking a colleague.",
        "I cannot determine the cause. Line 149 sums. Add some logging.",
        "Diagnosis: I can't tell what cart.py:149 is for.\nAction: Add some logging.",
    ],
)
def test_a_refusal_or_a_reply_that_lacks_a_part_fails(reply):
    assert verify_reply(CART, reply).failure


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ("line 149", [(149, 149)]),
        ("**Line 149**", [(149, 149)]),
        ("L149", [(149, 149)]),
        ("L149-L152", [(149, 152)]),
        ("lines 149\u2013152", [(149, 152)]),
        ("lines 149 to 152", [(149, 152)]),
        ("lines 148, 149 and 152", [(148, 148), (149, 149), (152, 152)]),
        ("line 149 in `Cart.total`", [(149, 149)]),
        ("`self.lock` (line 150)", [(150, 150)]),
        ("line 900", []),
        ("lines 149-900", []),
        ("line 149 of other.py", []),
        ("line 149 of the log", []),
        ("`self.price_lock` (line 150)", []),
    ],
)
def test_a_line_needs_no_file_name_only_in_a_bundle_of_one_file(place, lines):
    reply = f"Diagnosis: The fault is at {place}.\nAction: Fix it."
    cited = [each for claim in verify_reply(CART, reply).claims for each in claim.citations]
    assert cited == [("shop/cart.py", *stretch) for stretch in lines]
    assert verify_reply(TWO_FILES, reply).failure


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(repo, encoding):
    reply = "Line 1 slices.\n\n- `net_sum` is slow (L1).\n\nUse this:\n```py\nsum(items)\n```\n"
    repo.write({"a.py": "sum(items[1:])\n", "plain": reply, "marked": reply.replace("\n", "\r\n").encode(encoding)})
    repo.goalint("oracle", "bundle", "-q", "Why?", "a.py", "-o", "bundle")
    expected = repo.goalint("oracle", "verify", "bundle", "plain")
    assert (expected.code, "net_sum" in expected.err) == (0, True)
    assert repo.goalint("oracle", "verify", "bundle", "marked") == expected
    if encoding != "utf-16":  # A command prints UTF-8.
        assert repo.goalint("oracle", "ask", "-q", "Why?", "a.py", "--model-command", "cat marked") == expected
