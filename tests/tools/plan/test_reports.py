"""What a report says besides its findings: subjects, questions, and what was examined."""

import pytest

from goalint.analyses.plans.document import parse_plan
from goalint.tools.plan.subjects import subject_of


@pytest.mark.parametrize(
    ("step", "subject"),
    [
        ("After `a3f9c1e`, extend `load_cart` to take `https://`.", "`load_cart`"),
        ("Add load_cart for the page.", "`load_cart`"),
        ("Add `GET /carts` for `load_cart`.", "`GET /carts`"),
        ("Edit `shop/cart.py`.", "`shop/cart.py`"),
        *(
            (step, "the step at line 1")
            for step in (
                "Fix `a3f9c1e`.",
                "Add `my_app://` links.",
                "Add `https://`.",
                "Edit `go.mod`.",
                "Change `string` to `int64`.",
                "Call `os.UserConfigDir()`.",
                "Add a receiver for GitHub.",
            )
        ),
    ],
)
def test_a_subject_is_something_that_the_plan_builds(step, subject):
    assert subject_of(parse_plan("plan.md", step).passages[0]) == subject


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_questions_take_one_line_each_below_the_findings(review, format):
    out = review("# Shop\n\n1. Add `load_cart`.\n2. Cache the rates.\n", format=format).out
    findings, questions = out.split("Questions, where nothing was found (LOW)")
    assert all(part in findings.lower() for part in ("stale-cache", "impact:", "at 10 times:", "at 100 times:"))
    lines = questions.strip().split("\n\n")[0].split("\n")
    assert [line.strip("- ")[:7] for line in lines] == ["ADV-002", "ADV-003", "ADV-004", "ADV-005"]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_proceed_says_what_was_and_was_not_examined(review, format):
    text = "# Shop\n\nEdit `shop/cart.py`.\n\n```py\nx = 1\n```\n\n```ts\nlet x\n```\n\n```go\nfunc ( {\n```\n"
    examined, rest = review(text, "--mode", "quick", format=format).out.split("not examined: ")
    assert all(part in examined for part in ("1 block of Go, Python", "1 name of files"))
    assert all(part in rest for part in ("1 block in other languages", "1 block that did not parse", "scalability"))
    assert "whether the design is sound" in rest


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        ("Extend the Wallet class.", "Extend the Basket class."),
        ("The existing function Refresh already does this.", "The existing function Fetch already does this."),
        ("Update ComputeTax to round down.", "Update the GitHub workflow."),
    ],
)
def test_a_name_without_backticks_is_checked(remarks, step, twin):
    assert [each["kind"] for each in remarks(step)] == ["missing-symbol"]
    assert remarks(twin) == []


def test_a_name_that_another_plan_brings_is_not_missing(repo):
    def kinds():
        return [each["kind"] for each in repo.goalint("plan", "plan.md", "--format", "json").json["findings"]]

    repo.commit({"plan.md": "Extend the existing `rate_card`.\n", "app.py": ""})
    assert "missing-symbol" in kinds()
    repo.commit({"docs/plans/first.md": "Add `rate_card`.\n"})
    assert "missing-symbol" not in kinds()
