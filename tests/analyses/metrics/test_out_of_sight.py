"""An item is not resolved by moving it where goalint does not usually look, or cannot read."""

import pytest

from goalint.base import limits
from in_memory import account_of, labels

POLICY = """
exclude: [gen]
metrics:
  old: {calls: [shop.legacy.fetch]}
  flags: {keys: [{function: shop.flags.enabled, key: 0}]}
"""
LOAD = """
from shop import flags, legacy

def load(url):
    return legacy.fetch(url, flags.enabled("new-cart"))
"""
SHOP = {
    "requirements.txt": "requests\n",
    "shop/__init__.py": "",
    "shop/flags.py": "def enabled(key): ...\n",
    "shop/legacy.py": "def fetch(url, fast=False): ...\n",
    "shop/view.py": LOAD,
}
BROKEN = "def (:\n"


@pytest.mark.parametrize("folder", ["examples", "tests", "vendor", "gen"])
@pytest.mark.parametrize(
    ("metric", "named", "label", "gone"),
    [
        ("symbols", "load", "moved", "resolved"),
        ("old", "fetch", "still there", "deleted with their code"),
        ("flags", "new-cart", "still read", "resolved"),
    ],
)
def test_a_file_is_production_when_production_imports_it(folder, metric, named, label, gone):
    moved = {f"{folder}/kept.py": LOAD, "shop/view.py": "PAGES = 3\n"}
    imported = {**moved, "shop/app.py": f"from {folder} import kept\n\nkept.load('/')\n"}

    assert labels(metric, SHOP, imported, named, policy=POLICY) == [label]
    assert labels(metric, SHOP, moved, named, policy=POLICY) == [gone]


def test_a_new_call_in_an_example_that_production_imports_is_a_rise():
    base = {**SHOP, "shop/app.py": "import examples.start\n", "examples/start.py": "", "examples/other.py": ""}
    call = "from shop import legacy\n\nlegacy.fetch('/')\n"

    assert account_of("old", base, {"examples/start.py": call}, policy=POLICY).rise == 1
    assert account_of("old", base, {"examples/other.py": call}, policy=POLICY).rise == 0


@pytest.mark.parametrize(
    ("metric", "named", "word"),
    [
        ("symbols", "load", "load"),
        ("old", "fetch", "fetch"),
        ("flags", "new-cart", "cart"),
        ("dependencies", "requests", "requests"),
    ],
)
def test_production_that_cannot_be_parsed_may_have_the_item(metric, named, word):
    def is_unproven(base, edits):
        gone = {"shop/view.py": "", "requirements.txt": ""}
        (label,) = labels(metric, {**SHOP, **base}, {**gone, **edits}, named, policy=POLICY)
        assert label in ("unproven", "resolved", "deleted with their code")
        return label == "unproven"

    assert is_unproven({}, {"shop/new.py": BROKEN})
    assert is_unproven({"shop/old.py": f"{BROKEN}{word} {word}\n"}, {})
    assert is_unproven({}, {"shop/app.py": "import examples.aid\n", "examples/aid.py": BROKEN})
    assert not is_unproven({"shop/old.py": BROKEN}, {})
    assert not is_unproven({}, {"tests/sample.py": BROKEN, "gen/made.py": BROKEN})


def test_much_new_code_does_not_hide_a_renamed_function():
    filler = "".join(f"def f{number}(): return {number}\n" for number in range(limits.METRIC_CANDIDATES + 1))
    edits = {"shop/view.py": filler, "shop/z.py": LOAD.replace("load", "read"), "shop/app.py": "read('/')\n"}

    assert labels("symbols", {**SHOP, "shop/app.py": "load('/')\n"}, edits, "load") == ["renamed"]


VIEW = "from shop import legacy\n{}\n\ndef {}:\n    return {}\n"


@pytest.mark.parametrize(
    ("above", "call", "found"),
    [
        ("", "legacy.fetch(url, True)", []),
        ("", "url", ["deleted with their code"]),
        ("get = legacy.fetch\n", "get(url)", ["called through an alias"]),
        ("def get(u):\n    return legacy.fetch(u)\n", "get(url)", ["called through a new wrapper"]),
        ("", "getattr(legacy, input())(url)", ["unproven"]),
    ],
)
def test_a_call_is_followed_into_a_renamed_function(above, call, found):
    base = {**SHOP, "shop/view.py": VIEW.format("", "view(url)", "legacy.fetch(url)")}

    assert labels("old", base, {"shop/view.py": VIEW.format(above, "show(url)", call)}, policy=POLICY) == found


def test_a_short_function_that_is_renamed_is_no_new_wrapper():
    app = "from shop.view import load\n\nload('a')\nload('b')\nload('c')\n"
    edits = {"shop/view.py": LOAD.replace("load", "read"), "shop/app.py": app.replace("load", "read")}
    account = account_of("old", {**SHOP, "shop/app.py": app}, edits, policy=POLICY)

    assert (account.fates, account.rise) == ([], 0)


def test_a_new_alias_in_another_function_stands_in_for_a_call():
    other = "from shop.legacy import fetch as get\n\ndef each(urls):\n    for url in urls:\n        get(url)\n"
    edits = {"shop/view.py": VIEW.format("", "load(url)", "url"), "shop/other.py": other}

    assert labels("old", SHOP, edits, policy=POLICY) == ["called through an alias"]


BASELINE = ".basedpyright/baseline.json"
ENTRY = '{"files": {"./a.py": [{"code": "reportAny"}]}}'


@pytest.mark.parametrize(
    ("edits", "label"),
    [
        ({BASELINE: '{"files": {}}'}, "resolved"),
        ({BASELINE: None}, "resolved"),
        ({BASELINE: ENTRY.replace("}]", "},]")}, "unproven"),
        ({BASELINE: None, "ci/accepted.json": ENTRY}, "moved to another file"),
        ({BASELINE: "{}", "ci/accepted.json": ENTRY}, "moved to another file"),
    ],
)
def test_an_entry_of_a_baseline(edits, label):
    assert labels("suppressions", {"a.py": "x = 1\n", BASELINE: ENTRY}, edits) == [label]


@pytest.mark.parametrize(
    ("edits", "label"),
    [
        ({"ruff.toml": "[lint\nignore = ['F401']\n"}, "unproven"),
        ({"ruff.toml": "[lint\n", "a.py": ""}, "deleted with their code"),
        ({"tests/fixtures/ruff.toml": "[lint\n"}, "resolved"),
    ],
)
def test_settings_that_cannot_be_read_may_silence_a_line(edits, label):
    base = {"a.py": "import os  # noqa: F401\n", "ruff.toml": "line-length = 100\n"}

    assert labels("suppressions", base, {"a.py": "import os\n", **edits}) == [label]
