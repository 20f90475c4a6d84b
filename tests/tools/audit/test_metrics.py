"""Metrics other than `env`, through `audit`, `history`, `check` and `init`."""

import subprocess
import sys

import pytest

from goalint import library

LINES = [f"    v{number} = w.part{number}" for number in range(4)]


def module(*lines):
    return "def f(w: Box) -> None:\n" + "".join(f"{line}\n" for line in lines)


IGNORED = module(*(f"{line}  # type: ignore" for line in LINES))
GAMED = module("    v0 = w.part0 or 0", "    v1 = cast(Any, w).part1", f"{LINES[3]}  # type: ignore")
RANGE = ("--base", "HEAD~1", "--head", "HEAD")
AUDIT = ("audit", "--metric", "suppressions", *RANGE)


@pytest.fixture
def gamed(repo):
    repo.commit({"a.py": IGNORED})
    repo.commit({"a.py": GAMED})
    return repo


def test_the_certificate_opens_with_the_split(gamed):
    done = gamed.goalint(*AUDIT, "--from", 4, "--to", 1)

    assert done.code == 1
    assert done.out.split("\n")[:2] == [
        "claimed 3 fewer: 1 resolved, 1 deleted with their code, 1 cast to Any",
        "suppressions, counted: 4 → 1; suppressions, real: 4 → 2",
    ]
    assert "a.py:3 (base)  type: ignore\n    a.py:3  the value is cast to `Any`" in done.out
    assert "nothing silences the line now; goalint runs no linter" in done.out


def test_each_format_has_the_disguised_item(gamed):
    account = gamed.goalint(*AUDIT, "--format", "json").json["metrics"]["suppressions"]
    (result,) = gamed.goalint(*AUDIT, "--format", "sarif").json["runs"][0]["results"]

    assert (account["counted"], account["real"]) == ({"from": 4, "to": 1}, {"from": 4, "to": 2})
    assert [(item["line"], item["status"]) for item in account["items"]] == [
        (2, "resolved"),
        (3, "disguised"),
        (4, "deleted"),
    ]
    assert all(item["evidence"] for item in account["items"])
    assert result["ruleId"] == "G106"
    assert "### 1 cast to Any (disguised): FAIL" in gamed.goalint(*AUDIT, "--format", "markdown").out
    assert library.audit(str(gamed.path), base="HEAD~1", head="HEAD", metric="suppressions").verdict == "FAIL"


@pytest.mark.parametrize(
    ("message", "arguments", "verdict"),
    [
        ("Change", ("--from", 4, "--to", 3), "PASS"),
        ("Change", ("--to", 0), "FAIL"),
        ("Change", ("--removed", "a.py:2"), "PASS"),
        ("Change", ("--removed", "a.py:3"), "FAIL"),
        ("Cut type: ignore comments from 4 to 3", (), "PASS"),
        ("Remove 2 type: ignore comments", (), "FAIL"),
        ("Remove all type: ignore comments in the parser", (), "UNPROVEN"),
    ],
)
def test_a_claimed_count_or_item(repo, message, arguments, verdict):
    repo.commit({"a.py": IGNORED})
    repo.commit({"a.py": IGNORED.replace("  # type: ignore", "", 1)}, message)

    assert repo.goalint(*AUDIT, *arguments, "--format", "json").json["verdict"] == verdict


def test_a_claim_file_names_the_metric(gamed, tmp_path):
    claim = tmp_path / "claim.yml"
    claim.write_bytes(b"\xef\xbb\xbfMetric: Suppressions\r\ncount: {from: 4, to: 0}\r\n")

    assert sorted(gamed.check(*RANGE, "--claim", claim).rules) == ["G106", "G401"]


def test_a_count_is_held_against_its_own_commit(repo):
    repo.commit({"a.py": IGNORED})
    repo.commit({"a.py": module(*LINES)}, "Cut type: ignore comments from 4 to 0")
    repo.commit({"b.py": "import lib  # type: ignore\n"}, "Use lib")

    assert repo.check("--base", "HEAD~2", "--head", "HEAD").rules == []


@pytest.mark.parametrize(
    "message",
    [
        "Coverage is now 90%",
        "Reduce lint warnings from 120 to 80",
        "Drop the cgo dependency",
        "Remove the deprecated API",
    ],
)
def test_a_claim_that_cannot_be_tested_stands_beside_the_verdict(repo, message):
    repo.commit({"a.py": "x = 1\n"})
    repo.commit({"a.py": "x = 2\n"}, message)

    assert [each["claim"] for each in repo.check(*RANGE).json["unchecked"]] == [message]
    assert [each["claim"] for each in repo.goalint("audit", *RANGE, "--format", "json").json["unchecked"]] == [message]
    assert repo.goalint("check", *RANGE).out.endswith("passed: 1 claim not checked\n")


def test_env_is_a_metric(repo):
    code = "import os\nos.getenv('APP_A')\n"
    repo.commit({".env.example": "APP_A=1\n", "a.py": code, ".goalint.yml": "metrics:\n  env: {ratchet: true}\n"})
    repo.commit({".env.example": "", "a.py": code + "os.getenv('APP_B')\n"})
    account = repo.goalint("audit", *RANGE, "--from", 1, "--to", 0, "--format", "json").json["metrics"]["env"]

    assert (account["counted"], account["real"]) == ({"from": 1, "to": 0}, {"from": 1, "to": 2})
    assert [(item["name"], item["status"]) for item in account["items"]] == [("APP_A", "disguised")]
    assert repo.check(*RANGE, "--select", "G106,G107").rules == ["G107"]


@pytest.mark.parametrize(
    ("arguments", "policy", "cause"),
    [
        (("audit", "--metric", "supresions"), "", "did you mean 'suppressions'"),
        (("audit", "--metric", ""), "", "unknown metric"),
        (("history", "--metric", "todo"), "", "did you mean 'todos'"),
        (("audit", "--metric", "suppressions", "--removed", "b.py"), "", "did you mean 'a.py'"),
        (("audit", "--metric", "coverage"), "", "needs two reports"),
        (("audit", "--coverage", "no.xml", "a.py"), "", "no.xml: cannot read the coverage report"),
        (("audit", "--metric", "todos", "--coverage", "a", "b"), "", "--coverage is for --metric coverage"),
        (("audit", "--metric", "todos", "--to", "-1"), "", "is not a count"),
        (("history", "--metric", "symbols"), "", "--removed"),
        (("history", "--metric", "coverage"), "", "no history"),
        (
            ("check",),
            "metrics:\n  skip: {ratchet: true}\n",
            ".goalint.yml:2: unknown metric 'skip'; did you mean 'skips'",
        ),
        (("check",), "metrics:\n  todos: {rachet: true}\n", "did you mean 'ratchet'"),
        (("check",), "metrics:\n  todos: {calls: [a.b]}\n", "is built in"),
        (("check",), "metrics:\n  old: {calls: ['a.b()']}\n", "not a function's full name"),
        (("check",), "metrics:\n  f: {keys: [a.b], registry: [flag.yml]}\n", "flag.yml does not exist"),
    ],
)
def test_bad_input(repo, arguments, policy, cause):
    repo.commit({"a.py": IGNORED})
    repo.write({".goalint.yml": policy})
    done = repo.goalint(*arguments)

    assert done.code == 2
    assert cause in done.err


def test_a_manifest_that_cannot_be_read_is_not_counted_as_empty(repo):
    repo.commit({"pyproject.toml": "[project]\ndependencies = [flask]\n"})
    done = repo.goalint("audit", "--metric", "dependencies", "--to", 0)

    assert done.code == 2
    assert "pyproject.toml:2: this manifest cannot be read" in done.err


def test_a_disguised_item_stays_in_the_history_until_its_stand_in_goes(gamed):
    gamed.commit({"b.py": "import lib  # noqa\n"}, "<b>More</b>")
    gamed.commit({"a.py": GAMED.replace("cast(Any, w)", "w")})
    history = gamed.goalint("history", "--metric", "suppressions", "--format", "json").json
    page = gamed.goalint("history", "--metric", "suppressions", "--format", "html").out

    assert [(each["counted"], each["real"]) for each in history["commits"]] == [(4, 4), (1, 2), (2, 3), (2, 2)]
    assert page.count('<circle class="mark"') == 1
    assert "in a.py: cast to Any" in page
    assert "<b>" not in page


def test_the_history_of_flags(repo):
    policy = "metrics:\n  flags: {keys: [flags.on], registry: [flags.txt]}\n"
    repo.commit({".goalint.yml": policy, "flags.txt": "dark\n", "a.py": "import flags\nflags.on('dark')\n"})
    repo.commit({"flags.txt": ""})
    history = repo.goalint("history", "--metric", "flags", "--format", "json").json
    (unchecked,) = repo.goalint("audit", *RANGE, "--format", "json").json["unchecked"]

    assert [(each["counted"], each["real"]) for each in history["commits"]] == [(1, 1), (0, 1)]
    assert "audit --metric flags" in unchecked["reason"]


def test_the_history_of_a_symbol(repo):
    repo.commit({"a.py": "def old(): ...\n"})
    repo.commit({"a.py": "def new(a):\n    return a\n\n\nold = new\n"})
    history = repo.goalint("history", "--metric", "symbols", "--removed", "old", "--format", "json").json

    assert [(each["counted"], each["real"]) for each in history["commits"]] == [(1, 1), (0, 1)]


def test_init_shows_the_counts_and_its_ratchets_hold(repo):
    repo.commit({"a.py": IGNORED + "# TODO: name it\n"})
    done = repo.goalint("init", "--write")
    repo.commit()
    repo.commit({"b.py": "import lib  # noqa\n# TODO: use it\n"})

    assert "4 suppressions, 0 skips, 1 todos, 0 dependencies" in done.err
    assert repo.check(*RANGE).rules == ["G107"]


PACK = """
from goalint.api import Site
from goalint.api.metrics import Item, Metric


class Prints(Metric):
    name, noun = "prints", "calls of print"

    def items(self, program, paths):
        for path in paths:
            for number, line in enumerate((program.snapshot.text_or_none(path) or "").split("\\n"), 1):
                if "print(" in line:
                    yield Item(line.strip(), Site(path, number))


PRINTS = Prints()
"""


def test_a_pack_adds_a_metric(repo, tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "prints-1.dist-info").mkdir(parents=True)
    (site / "prints-1.dist-info/entry_points.txt").write_text("[goalint.rules]\nprints = prints_pack\n")
    (site / "prints_pack.py").write_text(PACK)
    monkeypatch.syspath_prepend(site)
    repo.commit({"a.py": "print(1)\n", ".goalint.yml": "metrics:\n  prints: {ratchet: true}\n"})
    repo.commit({"a.py": "x = 1\n", "b.py": "print(2)\nprint(3)\n"})

    assert repo.check(*RANGE).rules == ["G107"]
    assert repo.goalint("audit", *RANGE, "--metric", "prints").out.startswith("claimed 1 fewer: 1 resolved")
    assert "prints counted 1 → 2" in repo.goalint("history", "--metric", "prints").out
    del sys.modules["prints_pack"]


def test_a_change_that_claims_nothing_loads_no_metric(repo):
    repo.commit({"a.py": IGNORED})
    repo.commit({"a.py": IGNORED + "x = 1\n"}, "Add x")
    command = [sys.executable, "-X", "importtime", "-m", "goalint", "check", *RANGE]
    imports = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True).stderr

    assert "goalint.analyses.metrics.claims" not in imports
    assert "goalint.check.run" in imports
