"""Stories, pull requests, settings and the contract."""

import os
import shutil

import pytest

from review_projects import NO_PROBES, SHIPPING, STRONG, changed, review, stand_in_gh

STORY = """\
id: ST-001
acceptance_criteria:
  - {id: AC-1, given: a total of 50, when: the fee is asked for, then: it is free}
  - Small orders pay 5
invariants:
  - {rule: a fee is never negative, test: test_fee}
"""
HANDOFF = """\
# Written by hand.
code_summary:
  files_modified: [./shop.py]
test_summary:
  test_files: [checks/fees.py]
memory_captured: false  # not yet
"""
FILES = {".shaktra/stories/ST-001.yml": STORY, ".shaktra/stories/ST-001/handoff.yml": HANDOFF}


def test_a_story_is_held_against_the_change(repo):
    changed(repo, NO_PROBES | FILES, {"shop.py": SHIPPING})
    steps = review(repo, "--story", "ST-001").json["steps"]
    assert [(each["line"], each["status"]) for each in steps] == [
        (3, "not checkable"),
        (4, "not checkable"),
        (6, "missing"),
    ]
    assert "there is no `test_fee`" in review(repo, "--story", "ST-001", "--format", "text").out


@pytest.mark.parametrize("committed", [False, True])
def test_a_story_names_the_files_and_the_criteria(repo, committed):
    changed(repo, NO_PROBES | FILES, {"shop.py": SHIPPING, "other.py": SHIPPING})
    if committed:
        repo.commit()
    contract = review(repo, "--story", "ST-001").json["contract"]
    assert [(each["file"], each["function"]) for each in contract["changed_functions"]] == [("shop.py", "fee")]
    assert [each["text"] for each in contract["acceptance_criteria"]] == [
        "given a total of 50, when the fee is asked for, then it is free",
        "Small orders pay 5",
    ]
    assert contract["invariants"] == [{"rule": "a fee is never negative", "test": "test_fee"}]
    assert contract["test_files"] == ["checks/fees.py"]
    assert (repo.path / ".shaktra/stories/ST-001/handoff.yml").read_text() == HANDOFF.replace("false", "true")
    assert "agent: adversary" in (repo.path / ".shaktra/stories/ST-001/.observations.yml").read_text()


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("ST-001.yml", None, "ST-001.yml: there is no such story"),
        ("ST-001.yml", "id: [\n", "ST-001.yml:1: it is not valid YAML"),
        ("ST-001.yml", "- a list\n", "must be a mapping"),
        ("ST-001.yml", "id: 1\ninvariants: 3\n", "ST-001.yml:2: `invariants` must be a list"),
        ("ST-001/handoff.yml", None, "handoff.yml: there is no such file"),
        ("ST-001/handoff.yml", "code_summary: {}\n", "`code_summary.files_modified` is missing"),
        ("ST-001/handoff.yml", HANDOFF.replace("./shop", "../shop"), "handoff.yml:3: `code_summary.files_modified`"),
    ],
)
def test_a_broken_story_is_an_error_with_its_cause(repo, file, text, cause):
    done = review(changed(repo, FILES | {"shop.py": SHIPPING}, {f".shaktra/stories/{file}": text}), "--story", "ST-001")
    assert (done.code, done.out) == (2, "")
    assert cause in done.err


@pytest.mark.parametrize("in_clone", [True, False])
def test_a_pull_request_is_reviewed_whether_or_not_its_head_is_here(repo, tmp_path, in_clone):
    base = repo.commit(NO_PROBES | FILES)
    repo.git("switch", "--create", "work")
    head = repo.commit({"shop.py": SHIPPING, "test_shop.py": STRONG, "logo.png": b"\0\1"})
    repo.git("switch", "main")
    body = "## Acceptance criteria\n- [x] Free from 50\n\n## Notes\n- unrelated" if in_clone else "Delivers ST-001."
    view = {"body": body, "baseRefName": "main", "headRefOid": head if in_clone else "f" * 40}
    done = review(repo, "--pr", 7, env=stand_in_gh(tmp_path / "bin", view, repo.git("diff", base, head) + "\n"))
    assert done.json["mutation"]["score"] == 100
    criteria = [each["text"] for each in done.json["contract"]["acceptance_criteria"]]
    assert criteria[-1] == ("Free from 50" if in_clone else "Small orders pay 5")
    assert done.json["written"]["memory"] == [".shaktra/observations/adversarial-pr-7.yml"]


def test_a_missing_or_failing_gh_is_an_error(repo, tmp_path):
    repo.commit()
    done = review(repo, "--pr", 8, env=stand_in_gh(tmp_path / "bin", {}, ""))
    assert (done.code, "no pull request 8" in done.err) == (2, True)
    os.symlink(shutil.which("git"), tmp_path / "git")
    done = review(repo, "--pr", 7, env={"PATH": str(tmp_path)})
    assert (done.code, "gh is not on PATH" in done.err) == (2, True)


def test_settings_are_the_bases(repo):
    shaktra = "adversarial_review: {mutation_kill_threshold: 70, mutation_timeout: 9}\nquality: {p1_threshold: 1}\n"
    base = {".shaktra/settings.yml": shaktra, ".goalint.yml": "review: {mutation_kill_threshold: 95}\n"}
    changed(repo, base, {".shaktra/settings.yml": "quality: {p1_threshold: 99}\n", ".goalint.yml": "version: 1\n"})
    settings = review(repo).json["settings"]
    assert [settings[name] for name in ("mutation_kill_threshold", "mutation_timeout", "p1_threshold")] == [95, 9, 1]
    assert "defaults apply: max_mutations_per_function 10, max_adv" in repo.goalint("review").out
    repo.commit({".shaktra/settings.yml": "quality:\n  p1_threshold: many\n"})
    assert ".shaktra/settings.yml:2: `p1_threshold` must be a number" in review(repo).err


def test_the_contract_names_each_kind_of_dependency(repo):
    source = """\
import redis, pika
from requests import post as send
def work(db, items):
    assert items
    items.append(open("a")), send("u"), redis.Redis(), pika.BlockingConnection(), db.execute("q")
"""
    contract = review(changed(repo, NO_PROBES, {"shop.py": source})).json["contract"]
    assert {each["name"]: each["type"] for each in contract["dependencies"]} == {
        "open": "file_io",
        "requests.post": "external_api",
        "redis.Redis": "cache",
        "pika.BlockingConnection": "message_queue",
        "db": "database",
    }
    assert contract["invariants"] == [{"rule": "work: items", "test": None}]
