"""Where a Markdown eval keeps its commands, and what its prose expects of them."""

import pytest

from eval_cases import rules, survey
from goalint.analyses.evals.flaws import Flaw

ECHOES = "./app && echo PASS || echo FAIL"


def fence(text, language="bash"):
    return f"```{language}\n{text}\n```\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        *((fence("./app || true", language), 2) for language in ("bash", "sh", "Shell", "", "bash [code]", "{.bash}")),
        ("~~~sh\n./app || true\n~~~\n", 2),
        ("1. Run it:\n   ```bash\n   cd cart\n   ./app || true\n   ```\n", 4),
        ("> ```bash\n> ./app || true\n> ```\n", 2),
        (fence("$ ./app || true", "console"), 2),
        ("Run:\n\n    ./app || true\n", 3),
        ("- `[code]` `./app || true`\n", 1),
        ("* `[CODE]` `true`\n", 1),
        ("1. [code] `./app || true` - it works\n", 1),
        ("- [ ] **[code]** It builds: `go build ./... || true`\n", 1),
        ("- `[code]` go test ./... || true\n", 1),
        ("- `[code]` ``echo `./app` ``\n", 1),
        ("- `[code]` `./app`\n- `[model]` Rubric: `true`\n- `[code]` `./app | tail`\n", 3),
        ("## Code graders\n- `./app || true` → it still builds\n", 2),
        ("## Checks\n### One\n`go vet ./... | tail`\nExpected: exit 0\n", 3),
        ("| # | Command | Expected |\n|---|---|---|\n| 1 | `./app` | exit 0 |\n| 2 | `./app \\| tail` | exit 0 |\n", 4),
        ('---\nscore_cap:\n  - criterion: works\n    evidence: "./app || true"\n---\n# Eval\n', 4),
        ("---\nevidence:\n  - ./app\n  - true\n---\n", 4),
        ("---\nEvidence: |\n  cd cart\n  ./app || true\n---\n", 4),
        ("---\nevidence:\n  - command: ./app || true\n---\n", 3),
        (fence(ECHOES) + "\nExpected: exit 0 (it works)\n", 2),
        (fence(ECHOES) + "\n## Next\nSome prose.\n", 2),
        (fence("./app; echo PASS") + "\nExpected: `PASS`\n", 2),
        (fence("./app && echo PASS || echo PASS") + "\n**Expected output:** PASS\n", 2),
        (fence("./app || true") + "\nSample output:\n" + fence("ok", "text"), 2),
    ],
)
def test_a_command_that_cannot_fail_is_found_on_its_line(text, line):
    assert [(fault.flaw, fault.line) for fault in survey({"evals/case.md": text}).faults] == [(Flaw.CANNOT_FAIL, line)]


@pytest.mark.parametrize(
    "text",
    [
        *(
            fence(ECHOES) + after
            for after in ("Expected: `PASS`", "\n**Expected:** PASS", "\nExpected output: `PASS`.")
        ),
        *(
            fence(ECHOES) + after
            for after in ("\n- Expect: prints PASS", "\nMust print PASS.", "\nThe output should be PASS")
        ),
        fence(ECHOES) + "\nThis checks the cart. Expected: `PASS`",
        fence(ECHOES) + "\nExpected: exit 0 and `PASS`",
        fence(ECHOES) + "\nExpected output:\n\n" + fence("PASS", ""),
        fence(ECHOES) + "\nExpected:\n" + fence("PASS"),
        fence(ECHOES) + "\nExpected:\n- `PASS`",
        fence(ECHOES) + "\n### Expected\n`PASS`",
        fence(ECHOES) + fence("PASS", "text"),
        "Expected: `PASS`\n" + fence(ECHOES),
        "This must print `PASS`:\n" + fence(ECHOES),
        "# Eval\nEvery command must print `PASS`.\n## One\n" + fence(ECHOES) + "## Two\n" + fence(ECHOES),
        fence(f"{ECHOES}\n# Expected: PASS"),
        fence(f"$ {ECHOES}\nPASS", "console"),
        f"- `[code]` `{ECHOES}` → `PASS`",
        f"- `[code]` `{ECHOES}` — Expected: `PASS`",
        f"- `[code]` `{ECHOES}`\n  - Expected: `PASS`",
        f"---\nchecks:\n  - evidence: {ECHOES}\n    expected: PASS\n---\n",
        "| Command | Expected |\n|---|---|\n| `./app \\| wc -l` | `3` |\n",
        fence("./app | tail -1") + "Expected: `ok` and no FAIL",
        fence('./app; echo "exit: $?"') + "Expected: exit 1",
        fence("./app --bad") + "Expected: exit 2",
        "## Setup\n" + fence("./app --reset || true") + "## Check\n" + fence("./app"),
        "- `[code]` `rm -f x || true`\n- `[code]` `./app`",
        fence("./app")
        + "It looks like this:\n"
        + fence("ok  \tshop\t0.1s", "")
        + fence("PASS")
        + fence("true", "json"),
        fence("./app") + "Sample output:\n" + fence("echo PASS", ""),
        fence("./app") + "## Anti-patterns\n" + fence("./app || true"),
        fence("./app") + "## Notes\n- `echo PASS` would be a fake\n<!--\n```bash\ntrue\n```\n-->\n",
        "## Setup\n" + fence("./app --out report.txt") + "## Check\n" + fence("! grep -q ERROR report.txt"),
    ],
)
def test_a_sound_eval(text):
    assert rules({"evals/case.md": text + "\n"}) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "E105"),
        ("# Eval\nLook at it and see.\n- `[model]` Rubric: it reads well", "E105"),
        ("# Eval\nOutput:\n" + fence("PASS", "") + fence("x = 1", "python"), "E105"),
        (fence("# To do."), "E105"),
        ("---\nevidence: Reviewed by hand\n---", "E105"),
        ("## Setup\n" + fence("mkdir -p out"), "E105"),
        ("## Setup\n" + fence("echo ok > out.txt") + "## Check\n" + fence("grep -q ok out.txt"), "E102"),
        ("- `[code]` `test -f docs/guide.md`\n- `[code]` `grep -q Guide docs/guide.md`", "E104"),
        ("- `[code]` `test -f docs/guide.md`\n- `[code]` `./app`", ""),
        (fence("go test -v -run TestRefund ./...") + "Expected: `PASS`", "E103"),
        (fence("go test -v -run TestRefund ./...") + "Expected: `--- PASS: TestRefund`", ""),
        (fence("./app; grep x gone.go | wc -l") + "Expected: `0`", ""),
        (fence("grep x gone.go 2>/dev/null | wc -l") + "Expected: `0`", "E103"),
    ],
)
def test_the_eval_as_a_whole(text, expected):
    assert rules({"evals/case.md": text + "\n"}) == expected


def test_broken_front_matter_is_a_gap_with_its_line():
    found = survey({"evals/case.md": '---\ntitle: x\nevidence: "./app\n---\n'})
    assert (found.faults, [gap.line for gap in found.gaps]) == ([], [3])


@pytest.mark.parametrize(
    ("third", "expected"),
    [
        ("- `[code]` `./app three`", "E106"),
        ("- `[code]` `! ./app three`", ""),
        (fence("if ./app three; then exit 1; fi"), ""),
        (fence("./app three; [ $? -eq 2 ]"), ""),
        (fence("./app three") + "Expected: exit 1", ""),
        ("## Negative cases\n- `[code]` `./app three`", ""),
        (None, ""),
    ],
)
def test_a_group_of_three_needs_a_negative_case(third, expected):
    two = {"evals/a.md": "- `[code]` `./app one`", "evals/b.md": "- `[code]` `./app two`"}
    assert rules({**two, "evals/c.md": third}) == expected
