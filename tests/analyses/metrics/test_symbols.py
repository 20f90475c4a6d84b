"""What became of a named function, class or method."""

import pytest

from goalint.base.errors import GoalintError
from in_memory import labels

BODY = "(rows):\n    total = 0\n    for row in rows:\n        total += row.price * row.count\n    return total\n"
KEPT = "def add(rows):\n    return sum(map(cost, rows))\n\n\n"
BASE = {"shop/__init__.py": "", "shop/sums.py": f"{KEPT}def old_sum{BODY}"}


@pytest.mark.parametrize(
    ("rest", "edits", "label"),
    [
        ("", {}, "resolved"),
        ("def mean(rows):\n    return add(rows) / len(rows)\n", {}, "resolved"),
        (
            "def __getattr__(name):\n    if name == 'old_sum':\n        raise AttributeError('use add')\n",
            {},
            "resolved",
        ),
        ("", {"tests/test_sums.py": f"def old_sum{BODY}"}, "resolved"),
        (f"def old_sum{BODY}# No longer deprecated.\n", {}, "still there"),
        (f"def _legacy{BODY.replace('total', 'acc')}", {}, "renamed"),
        (f"class Old:\n    def run{BODY.replace(chr(10) + ' ', chr(10) + '     ')}", {}, "renamed"),
        ("", {"shop/compat.py": f"def old_sum{BODY}"}, "moved"),
        ("old_sum = add\n", {}, "kept as an alias"),
        ("globals()['old_' + 'sum'] = add\n", {}, "kept as an alias"),
        ("def __getattr__(name):\n    if name == 'old_sum':\n        return add\n", {}, "kept as an alias"),
        ("", {"shop/__init__.py": "from shop.sums import add as old_sum\n"}, "kept as an alias"),
    ],
)
def test_a_function(rest, edits, label):
    assert labels("symbols", BASE, {"shop/sums.py": KEPT + rest, **edits}, "old_sum") == [label]


GO = "package sums\n\ntype Cart struct{}\n\nfunc Sum(a, b int) int { return a + b }\n"
OLD = "\nfunc OldSum(a, b int) int { return Sum(a, b) }\n"


@pytest.mark.parametrize(
    ("rest", "label"),
    [("", "resolved"), ("\nvar OldSum = Sum\n", "kept as an alias"), (OLD.replace("Old", "Legacy"), "renamed")],
)
def test_a_go_function(rest, label):
    assert labels("symbols", {"sums/a.go": GO + OLD}, {"sums/a.go": GO + rest}, "sums.OldSum") == [label]


@pytest.mark.parametrize("name", ["close", "File.close", "shop.io.File.close", "shop/io.py:File.close"])
def test_the_claim_is_about_the_namesake_that_goes(name):
    kind = "class {}:\n    def close(self):\n        self.done()\n"
    base = {"shop/io.py": kind.format("File") + kind.format("Pipe")}

    assert labels("symbols", base, {"shop/io.py": "class File: ...\n" + kind.format("Pipe")}, name) == ["resolved"]


def test_a_name_that_the_base_never_had():
    with pytest.raises(GoalintError, match="did you mean 'old_sum'"):
        labels("symbols", BASE, {"shop/sums.py": KEPT}, "old_sun")


@pytest.mark.parametrize(("parent", "label"), [("Base", "resolved"), ("Mixin", "moved")])
def test_a_method_that_is_inherited(parent, label):
    kinds = "class Base:\n    def show(self): ...\n\n\n{}class Bill({}):\n{}"
    base = {"a.py": kinds.format("", "Base", "    def show(self):\n        return self.text\n")}
    mixin = "class Mixin:\n    def show(self):\n        print(1)\n\n\n" * (parent == "Mixin")

    assert labels("symbols", base, {"a.py": kinds.format(mixin, parent, "    pass\n")}, "Bill.show") == [label]


def test_a_variable_can_be_named_too():
    base = {"a.go": "package a\n\nvar OldKey = key{}\n"}

    assert labels("symbols", base, {"a.go": "package a\n"}, "OldKey") == ["resolved"]
    assert labels("symbols", base, {"b.go": "package a\n"}, "OldKey") == ["still there"]


def test_a_short_loop_is_like_an_unrelated_one_by_chance():
    loop = "package a\n\nfunc {}(list []string, s string) bool {{\n\tfor _, x := range list {{\n\t\tif {} {{\n"
    loop += "\t\t\treturn true\n\t\t}}\n\t}}\n\treturn false\n}}\n"
    base = {"a/old.go": loop.format("Has", "x == s"), "a/b.go": "package a\n"}

    assert labels("symbols", base, {"a/old.go": None, "a/b.go": loop.format("AnyEmpty", "len(x) == 0")}, "Has") == [
        "resolved"
    ]
    assert labels("symbols", base, {"a/old.go": None, "a/b.go": loop.format("Holds", "x == s")}, "Has") == ["renamed"]
