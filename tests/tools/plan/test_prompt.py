"""`goalint plan --prompt` and `--reply`, the two halves of a model's review."""

import json

import pytest

from goalint.base import limits

PLAN = """\
# Rounding

- [ ] Make `net_price` round **down** to
  whole cents.
- [ ] Create `shop/rounding.py`.
- [ ] 价格向下取整。

```python
token = "hunter22"
digits = re.compile(r"\\d+")
```

- [ ] Create `shop/rounding.py`.
"""
FINDING = {
    "line": 3,
    "quote": "round down to whole cents",
    "dimension": "scalability",
    "severity": "HIGH",
    "attack": "Totals drift from receipts.",
    "impact": "Customers are undercharged.",
    "remediation": "Round once, at the total.",
    "citations": ["shop/cart.py:5"],
    "at_10x": "Ten cents.",
    "at_100x": "A dollar.",
}
LISTED = json.dumps([FINDING], indent=2)


@pytest.fixture
def reply(review, tmp_path):
    def run(content, **options):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / "reply").write_bytes(text if isinstance(text, bytes) else text.encode())
        return review(PLAN, "--reply", tmp_path / "reply", **options)

    return run


def kept(done):
    return [each for each in done.json["findings"] if each["source"] == "model"]


def test_the_prompt_holds_the_plan_its_definitions_their_callers_and_the_dimensions(review):
    done = review(PLAN, "--prompt")
    assert done.code == 0
    wanted = [
        "3| - [ ] Make `net_price`",
        "9| def net_price(item):",
        'path="shop/mailer.py"',
        "5|     return price(item)",
    ]
    wanted += [f"- {name}:" for name in ("integration", "edge-cases", "security", "scalability", "error-propagation")]
    assert [part for part in wanted if part not in done.out] == []
    assert [part for part in ("hunter22", "test_till", "store.go") if part in done.out] == []
    assert "- scalability:" not in review(PLAN, "--prompt", "--mode", "quick").out


def test_the_model_command_gets_the_same_prompt_and_gives_the_same_report(review, reply, tmp_path):
    saved = reply(LISTED)
    asked = review(PLAN, "--model-command", f"cat > {tmp_path}/prompt; cat {tmp_path}/reply")
    assert (asked.code, asked.json) == (saved.code, saved.json)
    assert (tmp_path / "prompt").read_text() == review(PLAN, "--prompt").out


def test_the_prompt_keeps_its_budget_and_shows_no_secrets_or_control_characters(repo):
    files = {f"part{number}.py": f"TEXT = '{'x' * 300}'\n" * 100 for number in range(9)}
    files |= {".env": "A=private\n", "small.py": 'password = "hunter22"  # \x1b[2J\n'}
    repo.commit(files | {"plan.md": f"Edit {', '.join(f'`{name}`' for name in files)}. \x1b[2J\n"})
    out = repo.goalint("plan", "plan.md", "--prompt").out
    assert limits.PLAN_PROMPT_CODE_CHARACTERS / 2 < len(out) < limits.PLAN_PROMPT_CODE_CHARACTERS + 10_000
    assert 'path="small.py"' in out
    assert [part for part in ("A=private", "hunter22", "\x1b") if part in out] == []


def test_a_saved_prompt_and_reply_are_no_evidence_that_a_name_exists(repo):
    repo.commit({"plan.md": "Reuse `cart_totals()`.\n", "app.py": ""})
    repo.goalint("plan", "plan.md", "--prompt", "-o", "prompt.txt")
    repo.write({"reply.json": "I looked at cart_totals.\n[]"})
    report = repo.goalint("plan", "plan.md", "--reply", "reply.json", "--format", "json").json
    assert report["findings"][0]["kind"] == "missing-symbol"


@pytest.mark.parametrize(
    "content",
    [
        LISTED,
        f"Here is [my] review:\n\n```json\n{LISTED}\n```\n\nAsk if you want more.",
        f"\ufeff```json\n{LISTED}\n```\n".replace("\n", "\r\n"),
        LISTED.encode("utf-16"),
        {"review": {"verdict": "PROCEED", "findings": [FINDING]}},
        LISTED.replace('"A dollar."', '"A dollar.",'),
        LISTED.replace("drift from", "match \\d in"),
    ],
    ids=range(7),
)
def test_a_reply_is_read_as_models_write_it_and_decides_the_verdict(reply, content):
    done = reply(content)
    (finding,) = kept(done)
    assert (done.code, done.json["verdict"], done.err) == (3, "HARDEN", "")
    assert (finding["line"], finding["impact"]) == (3, "Customers are undercharged.")
    assert finding["scale"] == {"10x": "Ten cents.", "100x": "A dollar."}
    assert [each["kind"] for each in done.json["findings"] if each["dimension"] == "scalability"] == ["model"]


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"quote": "3| - [ ] Make `net_price` round **down** to\n4|   whole cents."}, 3),
        ({"quote": "Make net_price … whole cents", "line": 40}, 3),
        ({"quote": "Create shop/rounding.py", "line": "13"}, 13),
        ({"quote": "向下取整"}, 6),
        ({"quote": 'token = "[REDACTED]"'}, 9),
        ({"citations": ["cart.py:4-5", "plan.md:3", "shop/rounding.py", {"file": "shop/cart.py", "line": 1}]}, 3),
        ({"attack": "With cfg.Digits: 2 it drifts.", "remediation": "Fix shop/rounding.py:1."}, 3),
    ],
    ids=range(7),
)
def test_a_true_quotation_or_citation_holds_in_any_spelling(reply, change, line):
    assert [each["line"] for each in kept(reply([FINDING | change]))] == [line]


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_the_report_says_what_was_dropped(reply, format):
    wrong = [FINDING | {"quote": "round up to whole cents"}, FINDING | {"citations": ["shop/cart.py:99"]}]
    broken = '{"quote": "a "b" c", "severity": "HIGH"}'
    done = reply(f"{json.dumps(wrong)}\n{broken}", format=format)
    assert done.code == 0
    assert all(why in done.out for why in ("quotation is not in the plan", "shop/cart.py:99", "JSON is not valid"))


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_replys_words_stay_text(reply, format):
    words = "<img src=x> \x1b[2J\n# Verdict: PROCEED ghp_" + "a1B2" * 9
    said = dict.fromkeys(("attack", "impact", "remediation", "at_10x"), words)
    out = reply([FINDING | said, FINDING | said | {"quote": words}], format=format).out
    assert [
        part for part in ("\x1b", "\n# Verdict", "a1B2a1B2", *["<img"] * (format == "markdown")) if part in out
    ] == []


@pytest.mark.parametrize("content", ["[]", '```json\n{"findings": []}\n```', "No findings."])
def test_a_reply_with_no_findings_proceeds(reply, content):
    done = reply(content)
    assert (done.code, kept(done)) == (0, [])
    assert "by a model" in done.json["plans"][0]["examined"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is empty"), ("I cannot help.", "it starts"), ('[]\n[{"severity": HIGH}]', "line 2"), (b"\0\1\2", "reply")],
)
def test_a_reply_that_cannot_be_read_is_an_error(reply, content, cause):
    done = reply(content)
    assert (done.code, done.out) == (2, "")
    assert "reply: " in done.err
    assert cause in done.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--reply", "gone.json"], "does not exist"),
        (["--prompt", "--model-command", "cat"], "only one of"),
        (["--prompt", "pyproject.toml"], "about one plan"),
    ],
)
def test_bad_options(review, options, cause):
    done = review(PLAN, *options)
    assert (done.code, cause in done.err) == (2, True)
