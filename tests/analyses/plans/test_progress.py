"""What becomes of each step of a plan."""

import random
from textwrap import dedent

import pytest

from goalint.analyses.comparison import Comparison
from goalint.analyses.plans.delivery import read_steps
from goalint.analyses.plans.progress import progress_of
from goalint.base import limits
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory

CART = "TAX = 0.2\n\n\ndef total(items):\n    return sum(items)\n\n\ndef old_total(items):\n    return 0\n"
BASE = {
    "shop/cart.py": CART,
    "shop/api.py": "import cart\n",
    "tests/test_cart.py": "def test_total():\n    assert total([])\n",
}
NET = "\n\ndef net_price(price):\n    return price / (1 + TAX)\n"
OTHER = {"shop/cart.py": CART.replace("0.2", "0.3")}
DONE, MISSING, OPEN = "done", "missing", "not checkable"


def progress(plan, edits):
    trees = ({path: text.encode() for path, text in side.items() if text is not None} for side in (BASE, BASE | edits))
    change = Comparison(Span(*map(Memory, trees), "two trees"), policy=Policy())
    return progress_of(change, *read_steps("plan.md", dedent(plan)))


def statuses(plan, edits):
    return [str(row.outcome.status) for row in progress(plan, edits).rows]


@pytest.mark.parametrize(
    ("step", "edits", "status"),
    [
        ("Create `shop/tax.py`", {"shop/tax.py": "X = 1\n"}, DONE),
        ("Create `shop/tax.py`", {"lib/tax.py": "X = 1\n"}, DONE),
        ("Create `shop/tax.py`", {"shop/levies.py": "X = 1\n"}, OPEN),
        ("Create `shop/tax.py`", OTHER, MISSING),
        ("Create `shop/tax.py` if needed", OTHER, OPEN),
        ("Create `shop/tax.py`", {"shop/tax/__init__.py": "X = 1\n"}, DONE),
        ("Add `cart_weight`", {"shop/cart.py": CART + "class Cart:\n    def weight(self):\n        return 1\n"}, DONE),
        ("Rename `total` to `gross`, and keep an alias", {"shop/cart.py": CART + "gross = total\n"}, DONE),
        ("Modify `cart.py`", OTHER, DONE),
        ("Modify `api.py`", OTHER, MISSING),
        ("Delete `shop/api.py`", {"shop/api.py": None}, DONE),
        ("Delete `shop/api.py`", OTHER, MISSING),
        ("Rename `shop/api.py` to `shop/web.py`", {"shop/api.py": None, "shop/web.py": "import cart\n"}, DONE),
        ("Rename `shop/api.py` to `shop/web.py`", OTHER, MISSING),
        ("Add `net_price()` to `cart.py`", {"shop/cart.py": CART + NET}, DONE),
        ("Add net_price to shop/cart.py", {"shop/cart.py": CART + NET}, DONE),
        ("Add `net_price()` to `cart.py`", {"shop/cart.py": CART + NET.replace("net_price", "price_net")}, DONE),
        ("Add `net_price()` to `cart.py`", {"shop/prices.py": NET}, DONE),
        ("Add `net_price()` to `cart.py`", {"shop/cart.py": CART + "# net_price goes here\n"}, MISSING),
        ("Add `net_price()` to `cart.py`", {"shop/cart.py": CART + "X = net_price(1)\n"}, MISSING),
        ("Add `net_price()` to `cart.py`", {**OTHER, "README.md": "net_price is new\n"}, MISSING),
        ("Add `net_price()` to `cart.py`", {**OTHER, "tests/test_net.py": NET}, OPEN),
        ("Add a `netPrice` field", {"a.go": "package a\n\nfunc f(\n\tnetPrice func(),\n) { netPrice() }\n"}, DONE),
        ("Add `netPrice` to `web/cart.ts`", {"web/cart.ts": "export function netPrice() {}\n"}, DONE),
        ("Add TypeScript types to `web/cart.ts`", {"web/cart.ts": "export type Types = 1\n"}, DONE),
        ("Add a `--dry-run` flag", {"shop/api.py": "p.add_argument('--dry-run')\n"}, DONE),
        ("Add a `--dry-run` flag", OTHER, MISSING),
        ("Add `DELETE /carts/{id}`", {"shop/api.py": "app.delete('/carts/{id}')\n"}, DONE),
        ("Add `DELETE /carts/{id}`", {"shop/api.py": "app.get('/carts/{id}')\n"}, MISSING),
        ("Update `total()` to round", {"shop/cart.py": CART.replace("sum(items)", "round(sum(items))")}, DONE),
        ("Update `total()` to round", OTHER, MISSING),
        ("Remove `old_total`", {"shop/cart.py": CART.partition("\n\ndef old")[0]}, DONE),
        ("Remove `old_total`", OTHER, MISSING),
        ("Rename `old_total` to `zero_total`", {"shop/cart.py": CART.replace("old_", "zero_")}, DONE),
        ("Rename `old_total` to `zero_total`", OTHER, MISSING),
        ("Add tests for rounding", {"tests/test_round.py": "def test_rounding():\n    assert 1\n"}, DONE),
        ("Add tests for rounding", {"tests/test_round.py": "def test_cents():\n    assert 1\n"}, OPEN),
        ("Add tests for rounding", OTHER, MISSING),
        ("Write `test_net_price`", OTHER, MISSING),
        ("Write `test_net`", {"tests/test_net.py": "def test_net_rounds_half_cents_down():\n    assert 1\n"}, DONE),
        ("Add helper method to round prices in `cart.py`", {"shop/cart.py": CART + NET}, OPEN),
        ("Add discount field to `cart.py`", {"shop/cart.py": CART + NET}, MISSING),
        ("Consumes: `total(items)` (existing)", OTHER, OPEN),
        ("Implement discounts", {"README.md": "Discounts work.\n"}, MISSING),
        ("Implement discounts", OTHER, OPEN),
        ("Do not add `net_price()`", OTHER, OPEN),
        ("Run `scripts/release.sh`", OTHER, OPEN),
        ("Ask finance to review", OTHER, OPEN),
    ],
)
def test_one_step(step, edits, status):
    assert statuses(f"- [x] {step}\n", edits) == [status]


TASKS = """
    # Prices

    ## Background

    `legacy_price()` is slow.

    ## Task 1: Net prices

    Modify: `shop/cart.py`

    ```python
    def net_price(price):
        return price / (1 + TAX)
    ```

    ## Task 2: Round totals

    In `shop/cart.py`, write:

    ```python
    cents = round(sum(items) * 100)
    return cents / HUNDRED
    ```

    ## Out of scope

    - [ ] Add `gross_price()`
"""
ROUNDED = CART.replace("return sum(items)", "cents = round(100 * sum(items))\n    return cents / HUNDRED")


@pytest.mark.parametrize(
    ("cart", "expected"),
    [(ROUNDED + NET, [DONE, DONE]), (ROUNDED, [MISSING, DONE]), (CART + NET, [DONE, MISSING])],
)
def test_tasks_that_share_a_file_are_told_apart_by_their_code(cart, expected):
    assert statuses(TASKS, {"shop/cart.py": cart}) == expected


def test_a_step_has_its_line_and_the_line_of_its_code():
    row = progress(TASKS, {"shop/cart.py": CART + NET}).rows[0]
    assert (row.site.line, row.outcome.site[:2]) == (8, ("shop/cart.py", 12))


def test_a_block_that_only_illustrates_promises_nothing():
    plan = "## Task 1: Prices\n\nFor example:\n\n```python\ndef net_price(price): ...\n```\n"
    assert statuses(plan, OTHER) == [OPEN]


def test_a_listed_file_may_need_nothing_when_the_work_is_there():
    plan = "## Task 1: Prices\n\n- Modify: `shop/cart.py`\n- Modify: `shop/api.py`\n\nAdd `net_price()`.\n"
    assert statuses(plan, {"shop/cart.py": CART + NET}) == [DONE]


def test_a_criterion_is_never_done_by_a_name_alone():
    plan = "## Acceptance criteria\n\n- `net_price()` takes tax off\n- `test_net_price` passes\n- It is fast\n"
    assert statuses(plan, {"shop/cart.py": CART + NET}) == [OPEN, MISSING, OPEN]
    assert statuses(plan, OTHER) == [MISSING, MISSING, OPEN]


def test_a_plain_list_is_a_plan():
    assert statuses("1. Add net_price() to cart.py\n2. Delete shop/api.py\n", {"shop/cart.py": CART + NET}) == [
        DONE,
        MISSING,
    ]


def test_source_files_outside_the_plan_are_listed():
    edits = {"shop/cart.py": CART + NET, "shop/api.py": "", "tests/test_x.py": "", "README.md": "x"}
    assert progress("- [x] Add `net_price()` to `cart.py`\n", edits).outside == ("shop/api.py",)


def test_the_steps_past_the_limit_are_a_gap(monkeypatch):
    monkeypatch.setattr(limits, "PLAN_PROMISES", 1)
    change = Comparison(Span(Memory({}), Memory({"a.py": b""}), "two trees"), policy=Policy())
    rows = progress_of(change, *read_steps("plan.md", "- [x] Modify `a.py`\n- [x] Modify `b.py`\n")).rows
    assert ([row.site.line for row in rows], [gap.line for gap in change.cut_short]) == ([1], [2])


STYLES = (
    "- [x] Add `{}()` to `cart.py`\n",
    "{n}. Add {}() to shop/cart.py\n",
    "## Task {n}: Next\n\n```python\ndef {}(): ...\n```\n",
)


@pytest.mark.parametrize("seed", range(12))
def test_exactly_the_steps_that_are_left_out_are_missing(seed):
    draw = random.Random(seed)
    names = draw.sample(["net_price", "add_coupon", "ship_cost", "split_bill", "hold_stock", "fill_basket"], 4)
    built = [draw.random() < 0.5 for _ in names]
    plan = "".join(STYLES[seed % 3].format(name, n=n) for n, name in enumerate(names, 1))
    code = "".join(f"def {name}():\n    return 1\n" for name, is_built in zip(names, built, strict=True) if is_built)
    assert statuses(plan, {"shop/cart.py": CART + code}) == [DONE if each else MISSING for each in built]
