"""The search: it starts from the tests' own calls, shrinks what it finds, and compares the base with the head."""

import re
import sys

import pytest

from review_projects import bugs, changed, outside, review

FEW_MUTANTS = {".goalint.yml": "review: {max_mutations_per_function: 1}\n"}

SHOP = """\
import itertools
import random
import re

import flask

_CODE = re.compile(r"[A-Z]{2,3}")
_SALT = random.random()
app = flask.Flask(__name__)


def settings(path):
    with open(path) as file:
        return dict(_pair(line) for line in file.read().splitlines() if line.startswith("export ") and "=" in line)


def _pair(line):
    key, _, value = line[7:].partition("=")
    return key, value[1:-1] if value[:1] == "'" else value


def is_code(text: str):
    return bool(_CODE.fullmatch(text))


class Cart:
    def __init__(self, owner):
        self._prices = []

    def add(self, price):
        self._prices.append(price)

    def fee(self):
        return 0 if sum(self._prices) >= 50 else 5


def ranked(scores):
    return sorted(scores)


def ticket(n: int):
    return n + random.random()


def salted(n: int):
    return n + _SALT


def pages(items, size):
    rest = iter(items)
    while page := list(itertools.islice(rest, max(size, 1))):
        yield page


def label(n):
    return f"{n} items"


@app.get("/share")
def share():
    return str(100 // max(flask.request.args.get("people", 1, int), 1))
"""
SHOP_TESTS = """\
import shop


def test_settings(tmp_path):
    (tmp_path / "a.env").write_text("export NAME='x'\\n")
    assert shop.settings(tmp_path / "a.env") == {"NAME": "x"}


def test_the_rest():
    cart = shop.Cart("ann")
    cart.add(20)
    assert (cart.fee(), shop.is_code("AB"), shop.ranked([1, 2])) == (5, True, [1, 2])
    assert list(shop.pages("abc", 2)) == [["a", "b"], ["c"]]


def test_label():
    assert shop.label(1) == "1 items"
"""
SHOP_EDITS = {
    "value[:1] ==": "value[0] ==",
    "{2,3}": "{2}",
    ">= 50": "> 50",
    "    return sorted(scores)": "    scores.sort()\n    return scores",
    "n + random.random()": "random.random() + n",
    "n + _SALT": "_SALT + n",
    "rest = iter(items)": "rest = itertools.chain(items)",
    '{n} items"': '{n} item" + "s" * (n != 1)',
    'max(flask.request.args.get("people", 1, int), 1)': 'flask.request.args.get("people", 1, int)',
}


def edited(text, edits):
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    return text


def differences(done, key="differences"):
    found = {}
    for each in done.json["base_against_head"][key]:
        found.setdefault(each["function"], (each["call"], each["base"], each["head"]))
    return found


def messages(done, kind):
    return {each["function"]: each["message"] for each in done.json["findings"] if each["kind"] == kind}


def test_python_calls_are_carved_varied_shrunk_and_compared(repo):
    head = {"shop.py": edited(SHOP, SHOP_EDITS), "test_shop.py": SHOP_TESTS.replace("1 items", "1 item")}
    done = review(changed(repo, FEW_MUTANTS | {"shop.py": SHOP, "test_shop.py": SHOP_TESTS}, head))
    assert bugs(done) == {("_pair", "regression"): "P0", ("share", "regression"): "P0"}
    crashes = messages(done, "regression")
    assert crashes["_pair"].startswith(
        "shop.settings(pathlib.Path(file_holding('a.env', b'export ='))) raises IndexError"
    )
    assert ".get('share?people=0') raises ZeroDivisionError" in crashes["share"]
    found = differences(done)
    assert found.pop("Cart.fee") == ("made1 = shop.Cart(''); made1.add(50); made1.fee()", "returns 0", "returns 5")
    assert found.pop("ranked") == (
        "shop.ranked([1, 0])",
        "leaves its arguments as [1, 0]",
        "leaves its arguments as [0, 1]",
    )
    assert re.fullmatch(r"shop.is_code\('[A-Z]{3}'\)", found.pop("is_code")[0])
    assert found.keys() <= {"share"}
    assert differences(done, "pinned") == {"label": ("shop.label(1)", "returns '1 items'", "returns '1 item'")}
    assert done.json["probes"]["not_probed"] == []
    assert [each["function"] for each in done.json["base_against_head"]["not_compared"]] == ["ticket", "salted"]
    (kept,) = done.json["written"]["tests"]
    assert "2 failed" in outside(repo, sys.executable, "-m", "pytest", "-q", "--tb=no", kept).stdout
    repo.write({"shop.py": SHOP})
    assert "2 passed" in outside(repo, sys.executable, "-m", "pytest", "-q", kept).stdout


FEES = """\
def fee(total: int):
    return _fee(total)


def _fee(total):
    return 0 if total >= 50 else 5


async def net(prices: list[float]):
    return sum(price * 0.8 for price in prices)


class Bill:
    def __init__(self, total: int):
        self.paid, self.total = False, total


def tidy(names: list[str]):
    if not names:
        raise ValueError("no names")
    return sorted(names)
"""
SAME = {
    "0 if total >= 50 else 5": "5 if total < 50 else 0",
    "self.total = False, total": "self._total = False, total\n\n    total = property(lambda self: self._total)",
}
OTHER = {">= 50": "> 50", "0.8": "0.75", "ValueError": "LookupError"}


@pytest.mark.parametrize(
    ("message", "edits", "verdict", "severities"),
    [
        ("refactor: turn the test round", SAME, "PASS", []),
        ("refactor: tidy the fees", OTHER, "BLOCKED", ["P0"] * 3),
        ("perf: sort in place", {"return sorted(names)": "names.sort()\n    return names"}, "CONCERN", ["P1"]),
    ],
)
def test_a_difference_refutes_a_claim_of_the_same_behaviour(repo, message, edits, verdict, severities):
    repo.commit({"fees.py": FEES})
    repo.commit({"fees.py": edited(FEES, edits)}, message)
    done = review(repo, "--base", "HEAD~1")
    found = [each["severity"] for each in done.json["findings"] if each["kind"] == "changed-behaviour"]
    assert (done.json["verdict"], found, len(done.json["findings"])) == (verdict, severities, len(severities))
    for kept in done.json["written"]["tests"]:
        assert f"{len(found)} failed" in outside(repo, sys.executable, "-m", "pytest", "-q", "--tb=no", kept).stdout
        repo.write({"fees.py": FEES})
        assert f"{len(found)} passed" in outside(repo, sys.executable, "-m", "pytest", "-q", kept).stdout


def test_a_varied_input_writes_nowhere_else_without_a_sandbox(repo, tmp_path):
    (outside_folder := tmp_path / "outside").mkdir()
    source = (
        "def note(folder, name):\n    with open(f'{folder}/{name}', 'w') as file:\n        return file.write('a')\n"
    )
    test = f"import shop\n\ndef test_note():\n    assert shop.note({str(outside_folder)!r}, 'kept') == 1\n"
    changed(repo, FEW_MUTANTS, {"shop.py": source, "test_shop.py": test})
    assert review(repo, "--no-sandbox").json["mutation"]["total"] == 1
    assert [each.name for each in outside_folder.iterdir()] == ["kept"]


GO_SHOP = """\
package shop

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

type Price struct{ units, cents int }

func ParsePrice(text string) (*Price, error) {
	units, cents, _ := strings.Cut(strings.TrimPrefix(text, "EUR "), ".")
	whole, err := strconv.Atoi(units)
	if err != nil || !strings.HasPrefix(text, "EUR ") {
		return nil, errors.New("no price")
	}
	part, _ := strconv.Atoi(cents)
	return &Price{whole, part}, nil
}

func (p *Price) Equal(other *Price) bool {
	return other != nil && *p == *other
}

func (p *Price) Price(_ bool, count ...int) (int, string) {
	if p.units >= 50 {
		return 0, "free"
	}
	return 5, "paid"
}

func Names(stock map[string]int) (names []string) {
	for name := range stock {
		names = append(names, name)
	}
	return names
}

func First[S ~[]T, T any](items S) T { return items[0] }

type Box[T any] struct{ item T }

func (b Box[T]) Item() T { return b.item }

func Share(w http.ResponseWriter, r *http.Request) {
	people, err := strconv.Atoi(r.URL.Query().Get("people"))
	if err != nil || people == 0 {
		people = 1
	}
	fmt.Fprint(w, 100/people)
}
"""
GO_TESTS = """\
package shop_test

import (
	"net/http/httptest"
	"testing"

	"example.test/shop"
)

func TestShop(t *testing.T) {
	price, _ := shop.ParsePrice("EUR 12.50")
	shop.Share(httptest.NewRecorder(), httptest.NewRequest("GET", "/share?people=4", nil))
	if fee, _ := price.Price(true); fee != 5 || len(shop.Names(map[string]int{"a": 1, "b": 2})) != 2 {
		t.Fail()
	}
}
"""
GO_EDITS = {
    "other != nil && ": "",
    ">= 50": "> 50",
    "names = append(names, name)": 'names = append(names, name+"")',
    "items[0]": "items[len(items)-1]",
    "return b.item": "return (b.item)",
    " || people == 0": "",
}


@pytest.mark.usefixtures("warm_go")
def test_go_calls_are_carved_varied_shrunk_and_compared(repo):
    repo.commit(
        FEW_MUTANTS | {"go.mod": "module example.test/shop\n\ngo 1.21\n", "shop.go": GO_SHOP, "shop_test.go": GO_TESTS}
    )
    repo.commit({"shop.go": edited(GO_SHOP, GO_EDITS)}, "refactor: trim the checks")
    done = review(repo, "--base", "HEAD~1")
    assert bugs(done) == {
        ("Price.Equal", "regression"): "P0",
        ("Share", "regression"): "P0",
        ("First", "changed-behaviour"): "P0",
        ("First", "panic"): "P2",
        ("Price.Price", "changed-behaviour"): "P0",
    }
    assert re.match(
        r'made1, err := ParsePrice\("EUR \d"\); made1.Equal\(nil\) panics', messages(done, "regression")["Price.Equal"]
    )
    call = 'made1, err := ParsePrice("EUR 50"); made1.Price(true)'
    found = differences(done)
    assert re.fullmatch(r"First\(\[\]int\{(0, 1|1, 0)\}\)", found.pop("First")[0])
    assert found == {"Price.Price": (call, 'returns 0, "free"', 'returns 5, "paid"')}
    assert done.json["base_against_head"]["not_compared"] == [{"path": "shop.go", "function": "Box.Item"}]
    assert done.json["mutation"]["not_compiled"] == 0
    (kept,) = done.json["written"]["tests"]
    assert outside(repo, "gofmt", "-l", kept).stdout == ""
    assert len(re.findall("--- FAIL", outside(repo, "go", "test", "-vet=off", ".").stdout)) == 5
    repo.write({"shop.go": GO_SHOP})
    (left,) = re.findall(r"--- FAIL: (\w+)", outside(repo, "go", "test", "-vet=off", ".").stdout)
    assert left.startswith("TestAdversarialFirstPanic")


@pytest.mark.usefixtures("warm_go")
def test_a_go_tree_with_no_module_is_searched_and_its_tests_state_is_left_out(repo):
    source = "package shop\n\nvar rate = 1\n\nfunc setRate(n int) int { rate = n; return n }\n\n"
    source += "func Gross(text string) int {\n\treturn len(text) * rate\n}\n"
    test = 'package shop\n\nimport "testing"\n\nvar _ = setRate(2)\n\nfunc TestGross(t *testing.T) { Gross("ab") }\n'
    head = {"shop.go": source.replace("len(text) * rate", "rate * len(text)")}
    compared = review(changed(repo, FEW_MUTANTS | {"shop.go": source, "shop_test.go": test}, head)).json[
        "base_against_head"
    ]
    assert ([each["from_tests"] for each in compared["compared"]], compared["differences"]) == ([1], [])


GO_FILL = """package shop

import "reflect"

func Fill(target interface{}, n int) {
	field := reflect.ValueOf(target).Elem().Field(0)
	if field.CanInt() && n < 1000 {
		field.SetInt(int64(n))
	}
}

func Depth(text string) int {
	if len(text) < 2 || text[0] != '(' {
		return 0
	}
	return 1 + Depth(text[1:])
}
"""
GO_FILL_TEST = """package shop

import "testing"

type order struct {
	Count int `json:"count"`
	Notes []string
}

func TestFill(t *testing.T) { Fill(&order{}, Depth("(a")) }
"""


@pytest.mark.usefixtures("warm_go")
def test_a_go_test_s_own_struct_is_spelt_out_and_a_fatal_error_is_a_crash(repo):
    base = FEW_MUTANTS | {"go.mod": "module shop\n\ngo 1.21\n", "shop.go": GO_FILL, "shop_test.go": GO_FILL_TEST}
    edits = {"n < 1000": "n <= 1000", "text[1:]": "text[min(1, int(text[1]-'(')):]"}
    done = review(changed(repo, base, {"shop.go": edited(GO_FILL, edits)}))
    assert re.match(r'Depth\(".*\(\(.*"\) panics: stack overflow', messages(done, "regression")["Depth"])
    call = r'Fill(new(struct{ Count int "json:\"count\""; Notes []string }), 1000)'
    assert differences(done) == {"Fill": (call, "leaves its arguments as {}", "leaves its arguments as {Count: 1000}")}


@pytest.mark.usefixtures("warm_go")
def test_no_kept_go_test_calls_a_function_that_deletes_folders(repo):
    source = 'package shop\n\nimport "os"\n\nfunc Clean(path string) { os.RemoveAll(tidy(path)) }\n\n'
    source += 'func tidy(path string) string {\n\treturn path + ""\n}\n'
    base = FEW_MUTANTS | {"go.mod": "module shop\n\ngo 1.21\n", "shop.go": source}
    done = review(changed(repo, base, {"shop.go": source.replace('path + ""', "path[:1] + path[1:]")}))
    assert bugs(done) == {("tidy", "regression"): "P2"}
    assert "Clean(" not in "".join((repo.path / each).read_text() for each in done.json["written"]["tests"])
