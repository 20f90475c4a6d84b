"""`goalint plan`: which plans it takes, its modes and verdicts, its reports, and bad input."""

import json
import random

import pytest

CRITICALS = [
    "Build the SQL by concatenating user input.",
    "Store passwords in plain text.",
    "Hard-code the API key.",
    "Evaluate the user's formula with `eval()`.",
]
HIGHS = [
    "Disable TLS verification.",
    "Run the worker as root.",
    "Render each comment as raw HTML.",
    "Trust the `X-Role` header.",
    "Log the access token.",
    "Retry forever.",
    "Accept uploads of any size.",
]
ALL = ["integration", "edge-cases", "security", "scalability", "error-propagation"]


def plan(*steps):
    return "# A change\n\n## Steps\n\n" + "".join(f"- {step}\n" for step in steps)


@pytest.mark.parametrize(
    ("steps", "verdict", "code"),
    [
        (["Reword the page."], "PROCEED", 0),
        (HIGHS[:1], "HARDEN", 3),
        (HIGHS[:2], "HARDEN", 3),
        (HIGHS[:3], "REVISE", 1),
        (CRITICALS[:1], "REVISE", 1),
    ],
)
def test_the_verdict_and_the_findings_shape(review, steps, verdict, code):
    text = plan(*steps)
    done = review(text)
    findings = done.json["findings"]
    assert (done.json["verdict"], done.code) == (verdict, code)
    assert [finding["id"] for finding in findings] == [f"ADV-{number:03}" for number in range(1, len(findings) + 1)]
    assert {finding["dimension"] for finding in findings} == set(ALL)
    for finding in findings:
        assert finding["quote"] in text.split("\n")[finding["line"] - 1]
        assert f'plan.md:{finding["line"]} (Steps): "{finding["quote"]}"' in finding["reference"]
        assert (finding["source"], finding["remediation"].count(". ")) == ("rule", 0)


def test_past_the_caps_the_rest_are_counted_and_no_dimension_is_crowded_out(review):
    report = review(plan(*CRITICALS, *HIGHS)).json
    shown = [finding["severity"] for finding in report["findings"]]
    assert shown[:8] == ["CRITICAL"] * 3 + ["HIGH"] * 5
    assert report["plans"][0]["omitted"] == {"CRITICAL": 1, "HIGH": 2}
    assert {"unbounded-retry", "oversized-input"} <= {finding["kind"] for finding in report["findings"]}
    assert "2 more HIGH not shown" in review(plan(*CRITICALS, *HIGHS), format="text").out


def test_steps_with_one_fault_are_merged(faults):
    (finding,) = faults("- Retry the upload forever.\n- Reword the page.\n- Retry the download indefinitely.")
    assert (finding["line"], finding["also"]) == (5, [7])


@pytest.mark.parametrize(
    ("mode", "step", "used", "dimensions"),
    [
        ("quick", "Retry forever.", "quick", ALL[:3]),
        ("security", "Retry forever.", "security", ["integration", "security"]),
        ("auto", "Edit `shop/cart.py` and `shop/mailer.py`, and cart.py again. No auth changes.", "quick", ALL[:3]),
        ("auto", "Edit `shop/cart.py`, `shop/mailer.py` and `shop/other.py`.", "full", ALL),
        ("auto", "Reword the login page.", "full", ALL),
        ("auto", "Round each refund.", "full", ALL),
        ("auto", "Add a column to the database.", "full", ALL),
    ],
)
def test_modes(review, mode, step, used, dimensions):
    report = review(plan(step), "--mode", mode).json
    assert (report["mode"], report["dimensions"]) == (used, dimensions)
    assert {finding["dimension"] for finding in report["findings"]} == set(dimensions)


@pytest.mark.parametrize(
    ("step", "topics"),
    [
        ("Encrypt the OAuth tokens.", ["authentication", "cryptography"]),
        ("Call Stripe.", ["payment"]),
        ("Show the author after git checkout.", []),
    ],
)
def test_the_mark_for_a_security_review(review, step, topics):
    report = review(plan(step)).json
    assert (report["security_review"], report["plans"][0]["sensitive"]) == (bool(topics), topics)


def test_scalability_uses_the_plans_own_figure(remarks):
    (finding,) = remarks("We have 5,000 orders.\n\nFor each order, query the database for its customer.")
    assert [text.partition(". ")[0] for text in finding["scale"].values()] == ["50,000 orders", "500,000 orders"]


@pytest.mark.parametrize("check", ["exit 0 when the cart is empty", "Verify: `cat /tmp/cart.log`"])
def test_a_sentence_or_a_command_that_only_shows_is_no_acceptance_command(remarks, check):
    assert remarks(f"Reword the page.\n\n## Acceptance\n\n- {check}") == []


def test_requirements_answer_concerns_and_make_demands(review):
    requirements = "- The list must be paginated, 50 to a page.\n- Exports must be signed with the company seal.\n"
    report = review(
        plan("The endpoint returns all orders.", "We assume that one region is enough."), requirements=requirements
    ).json
    (unmet,) = (finding for finding in report["findings"] if finding["kind"] != "question")
    assert (unmet["kind"], unmet["line"]) == ("unmet-requirement", 2)
    assert [(each["kind"], each["line"]) for each in report["strengths"]] == [("no-paging", 1)]
    assert [(each["line"], each["stated"]) for each in report["assumptions"]] == [(6, True)]


@pytest.mark.parametrize(
    ("section", "severity"),
    [
        ("## Acceptance\n```bash\n# the tests\npytest || true\n```", "HIGH"),
        ("## Acceptance\n```\npytest || true\nruff check .\n```", "HIGH"),
        ("Acceptance: pytest tests/ || true", "HIGH"),
        ("## Success criteria\n- [ ] `go test ./... ; exit 0` passes", "HIGH"),
        ("## Acceptance\n- `pytest | tail -1`", "MEDIUM"),
        ("Done when:\n- `echo ok`", "HIGH"),
        ("## Verification\n- Run `test -f shop/cart.py`.", "MEDIUM"),
    ],
)
def test_acceptance_commands_go_through_the_eval_rules(faults, section, severity):
    (finding,) = faults(f"Reword the page.\n\n{section}")
    assert (finding["kind"], finding["severity"]) == ("weak-acceptance", severity)


@pytest.mark.parametrize(
    "checks",
    [
        "```sh\npytest\necho done\n```",
        "```sh\nrm -rf build || true\npytest\n```",
        "- `test -f shop/cart.py`\n- `pytest`",
        "- `grep net_price shop/cart.py | wc -l` prints 2",
        "- test on Linux without a home folder",
    ],
)
def test_sound_checks_and_those_that_a_person_reads(faults, checks):
    assert faults(f"Reword the page.\n\n## Acceptance\n\n{checks}") == []


def test_an_acceptance_command_is_never_run(review, tmp_path):
    review(plan("Reword the page.") + f"\n## Acceptance\n\n```sh\ntouch {tmp_path}/ran\n```\n")
    assert not (tmp_path / "ran").exists()


def test_outside_a_repository_integration_is_skipped_and_said(cli, tmp_path):
    (tmp_path / "plan.txt").write_text("STEPS\n  1) Edit gone.py\n  2) Retry forever\nNON-GOALS\n  themes\n")
    report = cli("plan", "plan.txt", "--format", "json", cwd=tmp_path).json
    assert (report["verdict"], report["dimensions"]) == ("HARDEN", ALL[1:])
    assert (report["findings"][0]["section"], report["findings"][0]["line"]) == ("STEPS", 3)
    assert "integration was skipped" in cli("plan", "plan.txt", cwd=tmp_path).out
    assert cli("plan", cwd=tmp_path).code == 2


def test_with_no_file_it_takes_the_changed_plans_and_changes_nothing(repo):
    repo.commit({"docs/plans/old.md": plan(CRITICALS[0])})
    unchanged = repo.goalint("plan")
    assert (unchanged.code, unchanged.out[:16]) == (0, "nothing reviewed")
    repo.git("switch", "--create", "work")
    repo.commit(
        {"docs/plans/new.md": plan(HIGHS[0]), "docs/plans/requirements.md": "Be quick.", "notes.md": plan(CRITICALS[0])}
    )
    repo.write({".topia/features/x/plan.md": plan("Reword the page.")})
    before = repo.git("status", "--porcelain", "--ignored")
    report = repo.goalint("plan", "--format", "json").json
    assert [(each["path"], each["verdict"]) for each in report["plans"]] == [
        (".topia/features/x/plan.md", "PROCEED"),
        ("docs/plans/new.md", "HARDEN"),
    ]
    assert (report["verdict"], report["findings"][-1]["id"]) == ("HARDEN", "ADV-010")
    assert repo.git("status", "--porcelain", "--ignored") == before


def test_a_plan_is_reviewed_as_it_was_at_a_revision(repo):
    first = repo.commit({"plan.md": plan("Edit `a.py`."), "a.py": ""})
    repo.commit({"plan.md": None, "a.py": None})
    report = repo.goalint("plan", "plan.md", "--head", first, "--format", "json").json
    assert {finding["severity"] for finding in report["findings"]} == {"LOW"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n\t\n<!-- write here -->\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (random.Random(1).randbytes(2000).replace(b"\0", b""), "binary"),
        (b"word " * 100_001, "limit of 500,000"),
    ],
    ids=range(5),
)
def test_a_plan_that_cannot_be_reviewed(review, content, cause):
    done = review(content)
    assert (done.code, done.out) == (2, "")
    assert "plan.md" in done.err
    assert cause in done.err


@pytest.mark.parametrize(("name", "cause"), [("gone.md", "does not exist"), ("shop", "directory")])
def test_a_missing_plan(shop, name, cause):
    done = shop.goalint("plan", name)
    assert done.code == 2
    assert cause in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_as_windows_saves_it(review, encoding):
    text = plan("Retry the caf\xe9\u2019s upload forever.", "Edit `shop/price.py`.")
    assert review(text.replace("\n", "\r\n").encode(encoding)).out == review(text).out


def test_seeded_scraps_of_markdown_never_crash_it(review):
    scraps = [
        "# ",
        "- ",
        "\n",
        "\n\n",
        "```",
        "`",
        "|",
        "|---|",
        "**",
        "> " * 300,
        "Rename ",
        "a.py",
        " to ",
        "{x}",
        "Goal:",
        "[x] ",
        "(",
    ]
    for seed in range(15):
        done = review(
            "word " + "".join(random.Random(seed).choices(scraps, k=80)), format=("markdown", "sarif", "text")[seed % 3]
        )
        assert (done.code, done.err) == (0, "")


def test_each_report_has_its_parts_and_keeps_the_plans_words_plain(review):
    text = plan(
        "Retry forever <img src=x> @team \x1b[2J with ghp_" + "a1B2" * 9 + ".",
        "Reuse `cart_totals()`.",
        "Cache the rates for 60 seconds.",
    )
    for format in ("text", "markdown"):
        out = review(text, format=format).out
        assert all(part in out for part in ("ADV-001", "shop/cart.py:4", "Strength Notes", "Risk matrix", "Verdict: "))
        assert "\x1b" not in out
        assert "ghp_" not in out
    assert "<img" not in out
    (run,) = json.loads(review(text, format="sarif").out)["runs"]
    result = next(each for each in run["results"] if each["ruleId"] == "plan/integration/missing-symbol")
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 6
    assert result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "shop/cart.py"
