"""The metrics that a policy defines: the uses of a function, and feature flags."""

import pytest

from in_memory import account_of, labels

CALLS = "metrics:\n  old: {calls: [shop.legacy.fetch]}\n"
VIEW = "from shop import legacy, client\n{}\n\ndef view(url):\n    return {}\n"
SHOP = {
    "shop/__init__.py": "",
    "shop/legacy.py": "def fetch(url):\n    return url\n",
    "shop/client.py": "def get(u): ...\n",
}


@pytest.mark.parametrize(
    ("above", "call", "label", "real"),
    [
        ("", "client.get(url)", "resolved", 0),
        ("def load(url):\n    return client.get(url)\n", "load(url)", "resolved", 0),
        ("get = legacy.fetch\n", "get(url)", "called through an alias", 1),
        ("from shop.legacy import fetch as get\n", "get(url)", "called through an alias", 1),
        ("", "getattr(legacy, 'fe' + 'tch')(url)", "called by reflection", 1),
        ("", "vars(legacy)['fetch'](url)", "called by reflection", 1),
        ("def load(u):\n    return legacy.fetch(u)\n", "load(url)", "called through a new wrapper", 1),
        ("", "getattr(legacy, input())(url)", "unproven", 0),
    ],
)
def test_a_call(above, call, label, real):
    base = {**SHOP, "shop/view.py": VIEW.format("", "legacy.fetch(url)")}
    account = account_of("old", base, {"shop/view.py": VIEW.format(above, call)}, policy=CALLS)

    assert ([fate.label for fate in account.fates], account.real) == ([label], (1, real))


def test_each_call_of_a_new_wrapper_is_a_use():
    code = 'package a\n\nimport "net/http"\n\nfunc A() {{ {0}("a") }}\n\nfunc B() {{ {0}("b") }}\n'
    wrapper = "\nfunc get(u string) { http.Get(u) }\n"
    policy = "metrics:\n  old: {calls: [net/http.Get]}\n"
    account = account_of(
        "old", {"a.go": code.format("http.Get")}, {"a.go": code.format("get") + wrapper}, policy=policy
    )

    assert (account.counted, account.real) == ((2, 1), (2, 2))


FLAGS = "metrics:\n  flags:\n    keys: [{function: shop.flags.enabled, key: 0}]\n    registry: [{path: %s}]\n"
CART = "from shop.flags import enabled\n\n\ndef cart(name):\n    return 1 if {} else 2\n"
FLAGGED = {
    "shop/__init__.py": "",
    "shop/flags.py": "def enabled(key):\n    return key in ON\n",
    "shop/cart.py": CART.format("enabled('new-cart')"),
    "flags.yml": "new-cart: true\ndark: false\n",
}


@pytest.mark.parametrize(
    ("test", "label"),
    [
        ("name", "resolved"),
        ("enabled('dark')", "resolved"),
        ("enabled('new-cart')", "still read"),
        ("enabled('-'.join(['new', 'cart']))", "still read"),
        ("enabled('cart-v2')", "renamed"),
        ("enabled('new-' + name)", "unproven"),
        ("settings.get('new-cart')", "unproven"),
    ],
)
def test_a_flag(test, label):
    edits = {"flags.yml": "dark: false\n", "shop/cart.py": CART.format(test)}

    assert labels("flags", FLAGGED, edits, policy=FLAGS % "flags.yml") == [label]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "f.yml",
            "\ufeffversion: 1\r\nflags:\r\n  new-cart: {default: true, owner: ann}\r\n  # old: 1\r\n  dark: false\r\n",
        ),
        ("f.yml", "flags: [new-cart, dark]\n"),
        ("f.yml", "- name: new-cart\n- key: dark\n  description: Dim\n"),
        ("f.yml", "checkout:\n  new-cart: true\nlooks:\n  dark: false\n"),
        ("f.json", '{\n\t"new-cart": true,\n\t"dark": {"enabled": false}\n}'),
        ("f.toml", "[flags]\nnew-cart = true\n[flags.dark]\ndefault = false\n"),
        ("f.txt", "# Flags in use\nnew-cart\n\ndark = on\n"),
        ("f.md", "Our flags are these.\n\n| Flag | Why |\n|---|---|\n| `new-cart` | a |\n| dark | b |\n"),
    ],
)
def test_each_registry_gives_the_same_rows(path, text):
    account = account_of("flags", {path: text}, {path: ""}, policy=FLAGS % path)

    assert sorted(fate.item.name for fate in account.fates) == ["dark", "new-cart"]


@pytest.mark.parametrize(("test", "label"), [("name", "resolved"), ("enabled('new-cart')", "still read")])
def test_a_named_flag_whose_row_stays(test, label):
    edits = {"shop/cart.py": CART.format(test) + "# edited\n"}

    assert labels("flags", FLAGGED, edits, "new-cart", policy=FLAGS % "flags.yml") == [label]
