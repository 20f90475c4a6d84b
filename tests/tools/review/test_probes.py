"""Probes: each oracle fires on its planted bug, stays quiet on the sound twin, and leaves a test that shows it."""

import re
import sys

import pytest

import review_services as services
from review_projects import bugs, changed, files_of, outside, review


def test_each_oracle_fires_in_python_and_its_kept_test_fails_until_the_bug_is_fixed(repo):
    done = review(changed(repo, {"shop.py": services.PYTHON_BASE}, {"shop.py": services.PYTHON_PLANTED}))
    assert (done.code, done.json["token"]) == (1, "ADVERSARIAL_BLOCKED")
    assert bugs(done) == {
        ("average", "regression"): "P0",
        ("steps", "hang"): "P0",
        ("shout", "injection"): "P0",
        ("Orders.price", "injection"): "P0",
        ("initial", "accidental-exception"): "P1",
        ("load", "leaked-resource"): "P1",
        ("Orders.save", "swallowed-failure"): "P1",
        ("status", "hang"): "P2",
        ("Orders.price", "accidental-exception"): "P2",
    }
    (kept,) = done.json["written"]["tests"]
    text = (repo.path / kept).read_text()
    assert "import goalint" not in text
    repo.write({kept: text.replace("ITIMER_REAL, 5", "ITIMER_REAL, 0.5")})
    assert "9 failed" in outside(repo, sys.executable, "-m", "pytest", "-q", "--tb=no", kept).stdout
    repo.write({kept: text.replace("LookupError", "IndexError"), "shop.py": services.PYTHON_SOUND})
    assert "9 passed" in outside(repo, sys.executable, "-m", "pytest", "-q", kept).stdout
    done = review(repo)
    assert (done.code, bugs(done)) == (0, {})


@pytest.mark.usefixtures("warm_go")
def test_each_oracle_fires_in_go_and_its_kept_test_fails_until_the_bug_is_fixed(repo):
    changed(repo, {"go.mod": services.GO_MODULE, "shop.go": services.GO_BASE}, {"shop.go": services.GO_PLANTED})
    done = review(repo)
    assert bugs(done) == {
        ("Average", "regression"): "P0",
        ("Steps", "hang"): "P0",
        ("Price", "injection"): "P0",
        ("Initial", "panic"): "P1",
        ("Load", "leaked-resource"): "P1",
        ("Status", "leaked-resource"): "P1",
        ("Orders.Save", "swallowed-failure"): "P1",
    }
    (kept,) = done.json["written"]["tests"]
    assert outside(repo, "gofmt", "-l", kept).stdout == ""
    repo.write({kept: (repo.path / kept).read_text().replace("5 * time.Second", "time.Second")})
    assert len(re.findall("--- FAIL", outside(repo, "go", "test", "-vet=off", ".").stdout)) == 7
    repo.write({"shop.go": services.GO_SOUND})
    assert outside(repo, "go", "test", "-vet=off", ".").returncode == 0
    done = review(repo)
    assert (done.code, bugs(done)) == (0, {})


INNOCENT = '''\
import dataclasses
import logging


@dataclasses.dataclass
class Item:
    name: str
    count: int


def port(text: str) -> int:
    return int(text)


def first(items: list[Item]) -> Item:
    """Raises IndexError when there are none."""
    return items[0]


def _head(text: str) -> str:
    return text[0]


def head(text: str) -> str:
    return _head(text) if text else ""


def warm(cache, key):
    try:
        cache.set(key, 1)
    except Exception:
        pass


def tell(client, text):
    try:
        client.send(text)
    except OSError:
        logging.exception("not sent")


def opened(path: str):
    file = open(path)
    return file


async def doubled(numbers):
    return [n * 2 for n in numbers]


def evaluate(expression: str):
    return eval(expression) if expression.startswith("open") else None


def route(function):
    return function


@route
def page():
    return 1 / 0
'''


def test_deliberate_documented_guarded_and_logged_failures_are_no_bugs(repo):
    done = review(changed(repo, {}, {"shop.py": INNOCENT}))
    assert bugs(done) == {}
    probed = {each["function"] for each in done.json["probes"]["results"]}
    assert probed >= {"port", "first", "_head", "warm", "tell", "opened", "doubled", "evaluate"}
    (skipped,) = done.json["probes"]["not_probed"]
    assert (skipped["function"], skipped["reason"]) == ("page", "@route decides how it is called")


def test_an_error_that_nothing_asked_for_is_accidental_whatever_its_class(repo):
    source = "import json, math\n\n" + "\n".join(
        f"def {name}(x: {kind}):\n    return {body}\n"
        for name, kind, body in [
            ("digits", "float", "math.log10(abs(x))"),
            ("key", "str", "x[: x.index('=')]"),
            ("first", "list[int]", "(yield next(iter(x)))"),
            ("decoded", "str", "json.loads(x)"),
            ("size", "str", "len(open(x).read())"),
        ]
    )
    done = review(changed(repo, {}, {"shop.py": source}))
    assert {key for key, severity in bugs(done).items() if key[1] == "accidental-exception" and severity < "P3"} == {
        ("digits", "accidental-exception"),
        ("key", "accidental-exception"),
        ("first", "accidental-exception"),
    }
    (kept,) = done.json["written"]["tests"]
    failed = outside(repo, sys.executable, "-m", "pytest", "-q", "--tb=no", kept).stdout
    count = re.search(r"(\d+) kept tests will fail until the code is fixed", done.json["reason"])[1]
    assert (f"{count} failed" in failed, "passed" in failed) == (True, False)


GO_UNBUILDABLE = """package shop

import "errors"

type Cart struct{ items *[]int }

func NewCart(code string) (*Cart, error) { return nil, errors.New("no such code") }

func (c *Cart) Count() int { return len(*c.items) }

type Till struct{ open func() *chan int }

func (t Till) Waiting() int { return len(*t.open()) }
"""


@pytest.mark.usefixtures("warm_go")
def test_a_refused_constructor_gives_no_value_and_a_seen_panic_is_a_finding(repo):
    done = review(changed(repo, {"go.mod": services.GO_MODULE}, {"shop.go": GO_UNBUILDABLE}))
    (unprobed,) = done.json["probes"]["not_probed"]
    assert (unprobed["function"], "a constructor gave an error: no such code" in unprobed["reason"]) == (
        "Cart.Count",
        True,
    )
    assert [(each["function"], each["kind"], each["severity"], each["test"]) for each in done.json["findings"]] == [
        ("Till.Waiting", "panic", "P2", None)
    ]


def test_a_bug_that_the_base_has_too_is_lowered_and_a_new_refusal_is_none(repo):
    base = "def share(total: int, people: int):\n    return total / people\n\ndef half(n: int):\n    return n / 2\n"
    head = base.replace("total /", "total //").replace(
        "return n /", "if n < 0:\n        raise ValueError\n    return n /"
    )
    assert bugs(review(changed(repo, {"shop.py": base}, {"shop.py": head}))) == {
        ("share", "accidental-exception"): "P2"
    }


def test_a_private_function_is_judged_through_its_public_caller(repo):
    base = "def _mean(xs):\n    return sum(xs) / max(len(xs), 1)\n\ndef report(xs: list[int]):\n    return _mean(xs)\n"
    done = review(changed(repo, {"shop.py": base}, {"shop.py": base.replace("max(len(xs), 1)", "len(xs)")}))
    assert (done.code, bugs(done)) == (1, {("_mean", "regression"): "P0"})


@pytest.mark.parametrize(("mode", "kept"), [("auto", 1), ("always", 2), ("never", 0), ("ask", 0)])
def test_persistence_does_as_it_says_and_overwrites_nothing(repo, mode, kept):
    source = "def initial(name: str):\n    return name[0]\n\ndef same(n: int):\n    return n\n"
    base = {".goalint.yml": f"review: {{test_persistence: {mode}}}\n", "tests/test_adversarial_shop.py": "# Mine.\n"}
    before = files_of(changed(repo, base, {"shop.py": source}))
    written = review(repo).json["written"]
    after = files_of(repo)
    assert before.items() <= after.items()
    assert after.keys() - before.keys() == {*written["tests"], *written["memory"]}
    assert sum(after[path].count(b"def test_") for path in written["tests"]) == kept
    assert review(repo).json["written"]["tests"] == [] if mode == "auto" else written["memory"]


def test_the_budget_is_kept_and_what_it_leaves_out_is_listed(repo):
    source = "".join(f"def f{n}(a: bool):\n    return a\n" for n in range(3))
    done = review(changed(repo, {".goalint.yml": "review: {max_adversarial_tests: 2}\n"}, {"shop.py": source}))
    assert (done.json["probes"]["total"], len(done.json["probes"]["not_probed"])) == (2, 1)
