"""The mutation phase on Go modules, with the real toolchain."""

import os
import shutil

import pytest

from review_projects import NO_PROBES, changed, outside, review, survivors
from review_services import GO_MODULE

pytestmark = pytest.mark.usefixtures("warm_go")

SHOP = """\
package shop

type Till struct{}

func (Till) Fee(_ string, totals ...int) (fee int) {
	if totals[0] >= 50 {
		return 0
	}
	return 5
}

func Drain(n int) int {
	for n != 0 {
		n--
	}
	return n
}

func Pair() [2]int {
	pair := [2]int{}
	pair[1]++
	return pair
}

func Empty[T any](items []T) bool { return items == nil }
"""
TESTS = """\
package %s

import (
	"testing"

	"example.invalid/shop"
)

func TestShop(t *testing.T) {
	t.Parallel()
	if (shop.Till{}).Fee("", 1) != 5 || (shop.Till{}).Fee("", 99) != 0 || shop.Pair()[1] != 1 || !shop.Empty[int](nil) {
		t.Fatal("wrong")
	}
}

func TestDrain(t *testing.T) {
	if shop.Drain(2) != 0 {
		t.Fatal("wrong")
	}
}
"""


def test_mutants_meet_the_tests_of_other_packages_and_only_those_that_compile_count(repo):
    base = NO_PROBES | {"api/go.mod": GO_MODULE, "api/app/app_test.go": TESTS % "app"}
    done = review(changed(repo, base, {"api/shop.go": SHOP}), "--jobs", 1)
    mutation = done.json["mutation"]
    assert [each["change"] for each in mutation["timeouts"]] == ["n-- → n++"]
    assert mutation["not_compiled"] == 1
    assert "if totals[0] >= 50 { → if totals[0] > 50 {" in survivors(done)
    assert {each["function"] for each in mutation["survivors"]} == {"Till.Fee", "Drain"}
    (repo.path / "patch").write_text(mutation["survivors"][0]["diff"])
    repo.git("apply", "patch")
    assert outside(repo, "go", "test", "-C", "api", "-vet=off", "./...").returncode == 0


def test_a_failing_baseline_and_a_missing_go_are_errors(repo, tmp_path):
    base = NO_PROBES | {"go.mod": GO_MODULE, "shop_test.go": TESTS.replace("!= 5", "!= 6") % "shop_test"}
    done = review(changed(repo, base, {"shop.go": SHOP}))
    assert (done.code, "baseline fails" in done.err, "TestShop" in done.err) == (2, True, True)
    for program in ("git", "bwrap"):
        os.symlink(shutil.which(program), tmp_path / program)
    done = review(repo, env={"PATH": str(tmp_path)})
    assert (done.code, "go is not on PATH" in done.err) == (2, True)


def test_a_skipped_test_stays_skipped_and_an_anonymous_struct_does_not_stop_the_probes(repo):
    shop = "package shop\n\ntype Cart struct {\n\tseen struct{ n int }\n}\n\n"
    shop += "func First(c *Cart, xs []int) int { return xs[c.seen.n] }\n"
    tests = 'package shop\n\nimport "testing"\n\nfunc TestBroken(t *testing.T) { t.Fatal() }\n'
    tests += "func TestFirst(t *testing.T) {\n\tif First(&Cart{}, []int{4}) != 4 {\n\t\tt.Fatal()\n\t}\n}\n"
    changed(repo, {"go.mod": GO_MODULE, "shop_test.go": tests}, {"shop.go": shop})
    done = review(repo, "--test-command", "go test -skip Broken -coverprofile c.out ./...")
    assert done.json["mutation"]["score"] == 100
    assert {each["kind"] for each in done.json["findings"]} == {"panic"}


@pytest.mark.parametrize(("others", "kinds"), [(1, {"panic"}), (9, set())])
def test_nil_is_not_tried_where_the_package_takes_such_pointers_on_trust(repo, others, kinds):
    def taking(count):
        functions = (f"func Size{n}(c *Cart) int {{ return c.N }}\n" for n in range(count))
        return "package shop\n\ntype Cart struct{ N int }\n\n" + "".join(functions)

    done = review(changed(repo, {"go.mod": GO_MODULE, "shop.go": taking(others)}, {"shop.go": taking(others + 1)}))
    assert {each["kind"] for each in done.json["findings"]} == kinds
