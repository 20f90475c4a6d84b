"""The findings that rest on the repository: dependents, missing things, keys and protected paths."""

import pytest

OTHERS = "Update `shop/cart.py`, `shop/nightly.py` and `tests/test_till.py`."


def cited(finding):
    return [f"{place['path']}:{place['line']}" for place in finding["citations"]]


@pytest.mark.parametrize(
    "step",
    [
        "Rename `net_price` to `price_before_tax`.",
        "Rename net_price to price_before_tax in shop/prices.py.",
        "Rename the function `net_price()` in `shop/prices.py` to `price_before_tax()`.",
        "In `shop/prices.py`, rename `net_price(item)` \u2192 `price_before_tax(item)`.",
        "Rename `shop.prices.net_price` to `base`.",
        "Rename `shop/prices.py::net_price` to `base`.",
        "Rename `net_price` (`shop/prices.py:9`) to `base`.",
        "**Rename:** `net_price` -> `base_price`.",
        "`net_price` will be renamed to `price_before_tax`.",
        "`net_price` becomes `price_before_tax`.",
        "Change the name of the `net_price` helper to `base`.",
        "Rename the net_price function.",
        "Remove `net_price` from `shop/prices.py`.",
        "Delete the old `net_price()` helper.",
        "`net_price` is removed.",
        "Add a required `currency` parameter to `net_price`.",
        "Change the signature of `net_price` to `net_price(item, currency)`.",
        "Change `net_price(item)` to `net_price(item, currency)`.",
        "`net_price` now takes the currency as well.",
        "Make `net_price` async.",
        "`net_price` is a poor name. Rename it to `base`.",
        "Edit `shop/prices.py`:\n   ```python\n   def net_price(item, currency: dict[str, int]) -> int:\n   ```",
        "Move `net_price` to `shop/tax.py`.",
    ],
)
def test_a_python_caller_behind_an_alias_is_cited_until_the_plan_names_it(faults, step):
    (finding,) = faults(f"1. {step}\n2. {OTHERS}")
    assert (finding["severity"], finding["dimension"]) == ("HIGH", "integration")
    assert cited(finding) == ["shop/mailer.py:5", "shop/prices.py:9"]
    assert "shop/mailer.py:5" in finding["reference"]
    assert faults(f"1. {step}\n2. {OTHERS}\n3. Do the same in `shop/mailer.py`.") == []


@pytest.mark.parametrize(
    "step",
    [
        "Rename `store.Fetch` to `store.Load`.",
        "Rename Fetch to Load in store/store.go.",
        "Rename the `Fetch` function to `FetchByID`.",
        "Add a `ctx context.Context` argument to `store.Fetch`.",
        "Change `store.Fetch` to return an error as well.",
        "Delete `store/store.go`.",
        "In package store, rename Fetch to Load.",
        "Edit `store/store.go`:\n  ```go\n  func Fetch(ctx context.Context, id int) (int, error) {\n  ```",
        "Edit `store/store.go`:\n  ```diff\n  -func Fetch(id int) int {\n  +func Load(id int) int {\n  ```",
    ],
)
def test_a_go_caller_behind_an_alias_is_cited(faults, step):
    (finding,) = faults(f"- {step}\n- Update the call in `api/api.go`.")
    assert finding["severity"] == "HIGH"
    assert "jobs/sync.go:6" in cited(finding)
    assert not any(place.startswith(("api/", "remote/")) for place in cited(finding))


@pytest.mark.parametrize(
    ("step", "places"),
    [
        ("Rename `Basket` to `Trolley`.", ["shop/nightly.py:4"]),
        ("Rename `Basket.add_item` to `put`.", ["shop/nightly.py:5"]),
        ("Remove the `RATE` constant.", ["shop/nightly.py:5"]),
        ("Rename the `Row` type to `Record`.", ["jobs/sync.go:5"]),
        ("Delete `shop/prices.py`.", ["shop/cart.py:1", "shop/mailer.py:1", "shop/nightly.py:1"]),
        ("Rename `shop/prices.py` to `shop/pricing.py`. Update cart.py and mailer.py.", ["shop/nightly.py:1"]),
        ("Rename the `store` package to `storage`.", ["api/api.go:3", "jobs/sync.go:3"]),
        ("Delete the `store/` directory.", ["api/api.go:3", "jobs/sync.go:3"]),
        ("```sh\ngit rm -r store/\n```", ["api/api.go:3", "jobs/sync.go:3"]),
        ("## Renames\n\n| Old | New |\n|---|---|\n| `Basket` | `Trolley` |", ["shop/nightly.py:4"]),
    ],
)
def test_types_methods_constants_and_modules_have_dependents_too(faults, step, places):
    (finding,) = faults(step)
    assert cited(finding)[:-1] == places


def test_a_forgotten_test_is_a_lesser_finding(remarks):
    steps = "Rename `net_price` to `base`. Update `cart_total`, `receipt` and the nightly module."
    (finding,) = remarks(steps)
    assert (finding["severity"], cited(finding)[0]) == ("LOW", "tests/test_till.py:4")
    assert remarks(f"{steps} Update the tests.") == []


def test_a_promise_to_update_all_callers_does_not_cover_one_that_a_search_misses(remarks):
    (hidden,) = remarks("Rename `net_price` to `base` and update all callers.")
    (plain,) = remarks("Rename `store.Fetch` to `Load` and update all callers.")
    (listed,) = remarks("Rename `store.Fetch` to `Load`. Update all callers: `api/api.go`.")
    assert [finding["severity"] for finding in (hidden, plain, listed)] == ["HIGH", "LOW", "HIGH"]
    assert "calls it as `price`" in hidden["attack"]


@pytest.mark.parametrize(
    "steps",
    [
        "Rename `net_price` to `base`, and keep `net_price` as a deprecated alias.",
        "Edit `shop/prices.py`:\n\n```python\ndef net_price(item, currency=None):\n```",
        "Do not rename `net_price`.",
        "Add an optional `currency` parameter to `net_price`.",
        "Remove the call to `net_price` from `shop/cart.py`.",
        "Remove `net_price` from `shop/cart.py`.",
        "Replace `net_price` with `receipt` in the cart.",
        "The flow is `cart_total` \u2192 `net_price` \u2192 `round_up`.",
        "Move `store.Fetch` to `store/fetch.go`.",
        "Tidy up.\n\n## Non-goals\n- Rename `net_price` to `base`.",
        "Create `shop/tax.py` with `vat_rate()`.\n\nEdit `shop/tax.py` again, and call `vat_rate()` in `shop/cart.py`.",
        "| File | Change |\n|---|---|\n| `shop/tax.py` | New |\n\nUpdate `shop/tax.py`.",
        "Write this:\n\n```python\ndef vat_rate(): ...\n```\n\nThen call `vat_rate()`.",
        "Use `functools.partial()` and `filepath.WalkDir()`, and read `state.json`.",
        "Use the existing `requests` library and the existing `cart_total` function in cart.py.",
        "Draw the graph using plotly.js, and post it with Discord.py.",
        "Implement the stores:\n- `DiskStore` (existing)\n- `CloudStore`",
        "```python\nclass Till:\n    async def ring_up(self): ...\n```\n\nThen update `ring_up()`.",
        "```go\ntype Batch struct{}\n\nvar all = store.NewBatch()\n```",
        "Extend the signature of `net_price`:\n\n```python\n    currency: str = 'EUR',\n```",
        "Reuse the existing `SHOP_LANE` variable.",
        "Run `gates/threshold.sh`. Do not edit `gates/threshold.sh`.",
        "Edit `gates/threshold.sh` in a separate change that its code owners approve.",
    ],
)
def test_innocent_steps(faults, steps):
    assert faults(steps) == []


@pytest.mark.parametrize(
    ("step", "kind", "severity", "places"),
    [
        ("Modify `shop/price.py`.", "missing-file", "HIGH", ["shop/prices.py:1"]),
        ("Update the loop in shop/ledger.py.", "missing-file", "MEDIUM", []),
        ("Edit `basket.js`.", "missing-file", "MEDIUM", []),
        ("Delete `shop/ledger.py`.", "missing-file", "LOW", []),
        ("Update `shop/NOTES.md`.", "missing-file", "LOW", []),
        ("Files to modify:\n- `shop/ledger.py`", "missing-file", "MEDIUM", []),
        ("Call the existing `cart_totals` helper.", "missing-symbol", "HIGH", ["shop/cart.py:4"]),
        ("Reuse `apply_discount()` from `shop/cart.py`.", "missing-symbol", "HIGH", ["shop/cart.py:1"]),
        ("Call `store.FetchAll` for the list.", "missing-symbol", "LOW", []),
        ("Extend the `InvoiceBuilder` class.", "missing-symbol", "MEDIUM", []),
        ("Read the existing `SHOP_REGION` variable.", "missing-key", "LOW", []),
        ("Use the existing `tenacity` library.", "missing-package", "HIGH", ["go.mod:1", "pyproject.toml:1"]),
        ("Lower the threshold in `gates/threshold.sh` to 60.", "protected-path", "HIGH", [".goalint.yml:6"]),
        ("The threshold in gates/threshold.sh goes from 80 to 60.", "protected-path", "HIGH", [".goalint.yml:6"]),
        ("Files changed:\n- `gates/threshold.sh`", "protected-path", "HIGH", [".goalint.yml:6"]),
        ("Hook it into `run_all` in `shop/cart.py`.", "missing-symbol", "HIGH", ["shop/cart.py:1"]),
        ("Use `clean_sku()` from `shop/skus.py`.", "missing-symbol", "LOW", []),
        ("Create `gates/extra.sh`.", "protected-path", "HIGH", [".goalint.yml:6"]),
    ],
)
def test_what_a_step_relies_on_or_touches(remarks, step, kind, severity, places):
    (finding,) = remarks(step)
    assert (finding["kind"], finding["severity"], cited(finding)) == (kind, severity, places)


@pytest.mark.parametrize(
    "step",
    [
        "Remove `SHOP_RETRIES` from `.env.example` and `shop/settings.py`.",
        "Drop the SHOP_RETRIES environment variable, which shop/settings.py reads.",
        "Replace `SHOP_RETRIES` with a flag in `shop/settings.py`.",
        "`SHOP_RETRIES` will be removed, along with its read in `settings.py`.",
    ],
)
def test_a_disguised_reader_of_a_removed_key_is_cited(faults, step):
    (finding,) = faults(step)
    assert (finding["severity"], cited(finding)) == ("HIGH", ["shop/worker.py:4"])
    assert "assembled" in finding["attack"]
    assert faults(f"{step} Delete the read in `shop/worker.py` too.") == []


def test_a_plan_that_was_carried_out_says_so_instead_of_missing_what_it_removed(review):
    report = review(
        "# Done\n\nRemove `old_price()`.\n\n- [x] one thing\n- [x] another thing\n- [x] a third thing\n"
    ).json
    assert {finding["severity"] for finding in report["findings"]} == {"LOW"}
    assert "in the tree already" in report["gaps"][0]["reason"]


@pytest.mark.parametrize(
    "step", ["Map each order to the existing Baskets.", "Ensure that the `schema_versions` table exists."]
)
def test_a_plural_and_a_thing_to_make_sure_of_are_not_missing(faults, step):
    assert faults(f"1. {step}") == []


def test_a_bare_file_name_among_absent_files_may_mean_another_file(faults):
    def kinds(step):
        return {finding["kind"] for finding in faults(step)}

    assert "unmentioned-dependents" in kinds("1. Delete `prices.py` and `other.py`.")
    assert "unmentioned-dependents" not in kinds("1. Delete `prices.py` and `legacy_rates.py`.")


def test_many_absent_files_mean_another_repository(faults):
    steps = [f"- Edit `till/{name}.rs`." for name in ("main", "screen", "drawer", "printer")]
    assert (len(faults("\n".join(steps[:3]))), faults("\n".join(steps))) == (3, [])


def test_two_names_in_a_tables_row_are_no_rename(remarks):
    assert remarks("| Ours | Theirs |\n|---|---|\n| `store.Row` | `WireRow` |") == []
