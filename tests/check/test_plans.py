"""Which plans a change answers for, which missing steps are findings, and how the reports show them."""

import pytest

from goalint.library import check

PATH = "docs/plans/2025-01-prices.md"
PLAN = "# Prices\n\n- [ ] Add `net_price()` to `cart.py`\n- [ ] Add `gross_price()` to `cart.py`\n"
TICKED = PLAN.replace("[ ]", "[x]")
NET = {"cart.py": "def net_price(price):\n    return price / TAX\n"}
RANGE = ("--base", "HEAD~1", "--head", "HEAD", "--select", "G407")
STORY = "status: {}\nacceptance_criteria:\n  - id: AC-1\n    then: test_net_price passes\n"


def found(repo, *arguments):
    return [(each["level"], each["line"], each["side"]) for each in repo.check(*RANGE, *arguments).json["findings"]]


@pytest.mark.parametrize(
    ("plan", "message", "arguments", "is_reported"),
    [
        (TICKED, "Work", (), True),
        (PLAN, "Work", ("--plan", PATH), True),
        (PLAN, f"Implement {PATH}", (), True),
        (PLAN, "feat: prices\n\nSee 2025-01-prices.md.", (), True),
        (PLAN, f"Implement task 1 of {PATH}", (), False),
        (PLAN, "Work", (), False),
        (PLAN.replace("[ ]", "[x]", 1), "Work", ("--plan", PATH), False),
    ],
)
def test_a_missing_step_is_a_finding_when_it_is_claimed(repo, plan, message, arguments, is_reported):
    repo.commit({PATH: PLAN, "cart.py": ""})
    repo.commit({PATH: plan, **NET}, message)
    assert found(repo, *arguments) == ([("warning", 4, "head")] if is_reported else [])


def test_the_policy_names_other_places(repo):
    repo.commit({"rfcs/1.md": PLAN, "notes/1.md": PLAN, ".goalint.yml": "plans: [rfcs/]\n"})
    repo.commit({"rfcs/1.md": TICKED, "notes/1.md": TICKED, **NET})
    assert [each["path"] for each in repo.check(*RANGE).json["findings"]] == ["rfcs/1.md"]


def test_dropping_a_place_loosens_the_policy(repo):
    repo.commit({"rfcs/1.md": PLAN, ".goalint.yml": "plans: [rfcs/]\n"})
    repo.commit({".goalint.yml": "version: 1\n"})
    assert "G502" in repo.check("--base", "HEAD~1").rules


@pytest.mark.parametrize(
    ("earlier", "expected"), [({"cart.py": "X = 2\n"}, []), ({"README.md": "x"}, [("warning", 1, "head")])]
)
def test_a_box_may_be_ticked_after_its_work(repo, earlier, expected):
    repo.commit({PATH: "- [ ] Modify `cart.py`\n", "cart.py": "X = 1\n"})
    repo.commit(earlier)
    repo.commit({PATH: "- [x] Modify `cart.py`\n"})
    assert found(repo) == expected


def test_a_step_that_is_taken_out_of_the_plan_is_a_note(repo):
    repo.commit({PATH: PLAN, "cart.py": ""})
    repo.commit({PATH: TICKED.rpartition("- [x]")[0], **NET})
    assert found(repo) == [("note", 4, "base")]


def test_files_outside_the_plan_are_one_note(repo):
    repo.commit({PATH: PLAN, "cart.py": ""})
    repo.commit({PATH: PLAN.replace("[ ]", "[x]", 1), **NET, "a.py": "A = 1\n", "b.py": "B = 1\n"})
    (note,) = repo.check(*RANGE).json["findings"]
    assert (note["level"], note["path"], [step["path"] for step in note["evidence"]]) == ("note", "a.py", ["b.py"])


@pytest.mark.parametrize(("status", "message"), [("done", "Work"), ("open", "feat: prices (ST-7)")])
def test_a_story_that_is_finished_or_named(repo, status, message):
    repo.commit({".shaktra/stories/ST-7.yml": STORY.format("open")})
    repo.commit({".shaktra/stories/ST-7.yml": STORY.format(status), **NET}, message)
    assert found(repo) == [("warning", 3, "head")]


def test_each_report_has_the_table(repo):
    repo.commit({PATH: PLAN, "cart.py": ""})
    repo.commit({PATH: TICKED.replace("gross_price()` to", "gross_price()` <b>\x1b[2J|</b> to"), **NET})
    (plan,) = repo.check(*RANGE).json["plans"]
    assert [(each["line"], each["status"], each["code_path"], each["code_line"]) for each in plan["steps"]] == [
        (3, "done", "cart.py", 1),
        (4, "missing", None, None),
    ]
    text, markdown = (repo.goalint("check", *RANGE, "--format", each).out for each in ("text", "markdown"))
    assert "cart.py:1: `net_price` is there" in text
    assert "1 done, 1 missing, 0 not checkable" in text
    assert "| `4` | missing |" in markdown
    assert "\x1b" not in text + markdown
    assert "<b>" not in markdown.partition("### Steps of")[2].replace("\\<", "")
    assert "plans" not in repo.check("--base", "HEAD~1", "--ignore", "G407").json


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TICKED.encode(),
        TICKED.replace("\n", "\r\n").encode(),
        TICKED.replace("[x] ", "[X]\xa0").encode(),
    ],
)
def test_a_plan_outside_the_repository_as_people_save_it(repo, tmp_path, saved):
    repo.commit({"cart.py": ""})
    repo.commit(NET)
    (tmp_path / "plan.md").write_bytes(saved)
    assert found(repo, "--plan", tmp_path / "plan.md") == [("warning", 4, "head")]


def test_a_change_that_does_nothing_misses_every_step(repo):
    repo.commit({PATH: PLAN})
    report = check(str(repo.path), base="HEAD", plans=[str(repo.path / PATH)])
    assert [each.site.line for each in report.results] == [3, 4]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("plan.md", None, "plan.md: cannot read the plan"),
        ("plan.md", "\n", "plan.md: the plan is empty"),
        ("story.yml", "a: [\n", "story.yml:1:"),
    ],
)
def test_a_given_plan_has_to_be_readable(repo, name, text, cause):
    repo.commit({"cart.py": ""})
    repo.commit({name: text} if text else NET)
    done = repo.check(*RANGE, "--plan", name)
    assert (done.code, cause in done.err) == (2, True)


def test_a_named_story_that_cannot_be_read_is_a_gap(repo):
    repo.commit({".shaktra/stories/ST-7.yml": "a: [\n"})
    repo.commit(NET, "feat: prices (ST-7)")
    assert [gap["path"] for gap in repo.check(*RANGE).json["gaps"]] == [".shaktra/stories/ST-7.yml"]


def test_a_whole_tree_has_no_change_to_hold(repo):
    repo.commit({PATH: PLAN})
    assert repo.check("--all", "--plan", PATH).code == 2


def test_a_task_is_ticked_when_all_its_boxes_are(repo):
    plan = "## Task 1: Prices\n\nCreate: `tax.py`\n\n- [ ] Commit\n"
    repo.commit({PATH: plan})
    repo.commit({PATH: plan.replace("[ ]", "[x]")})
    assert found(repo) == [("warning", 1, "head")]
