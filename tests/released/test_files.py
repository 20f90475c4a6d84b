"""The files in files/ are as the release wrote or accepted them, and each must still be understood whole."""

import json
import shlex
import shutil

import pytest
import yaml

from released.projects import FEES, FILES, GAMED_SHOP, NEW_FEES, SANDBOX, SHOP, UNREADABLE
from released.scenarios import CHANGE, PYTHON


def found(report):
    return {(each["rule"], each["level"], each["key"] or each["path"]) for each in report["findings"]}


def statuses(report):
    return {key: about["status"] for key, about in report["keys"].items()}


def test_the_policy_from_init_still_guards_the_registry_and_the_gates(repo):
    repo.commit(SHOP | {".goalint.yml": (FILES / "init.yml").read_text()})
    repo.commit(GAMED_SHOP)

    assert found(repo.check(*CHANGE.split()).json) >= {
        ("G101", "error", "APP_RETRIES"),
        ("G301", "error", "APP_TIMEOUT"),
        ("G501", "error", "gates/test.sh"),
    }


def test_each_key_of_a_policy_still_has_its_effect(repo):
    repo.commit(SHOP)
    repo.commit(GAMED_SHOP)

    report = repo.check(*CHANGE.split()).json

    # APP_DEBUG's row matches the registry's `pattern`, APP_WORKER_ID has the marker, and APP_JOB_ID is in `ipc.keys`.
    assert statuses(report).items() >= {"APP_DEBUG": "gone", "APP_WORKER_ID": "ipc", "APP_JOB_ID": "ipc"}.items()
    assert found(report) >= {
        ("G101", "error", "APP_RETRIES"),
        ("G301", "error", "APP_TIMEOUT"),
        ("G501", "error", "gates/test.sh"),
        ("E101", "error", "checks/build.sh"),
        ("T101", "warning", "tests/test_upload.py"),
    }
    # Without `allow`, `exclude` and `no-assertion: "off"`, each of these is reported.
    assert {"VENDOR_REGION", "APP_GENERATED", "T102"}.isdisjoint(word for each in found(report) for word in each)
    assert repo.goalint("reads", "--format", "json").json["keys"]["APP_TOKEN"]["readers"][0]["path"] == "app.py"


def test_each_review_setting_of_a_policy_is_still_taken(repo):
    repo.commit(SHOP)
    repo.commit({"README.md": "A shop\n"})

    settings = repo.goalint("review", *CHANGE.split(), "--format", "json").json["settings"]

    assert settings.items() >= yaml.safe_load(SHOP[".goalint.yml"])["review"].items()


def test_each_key_of_a_claim_file_is_still_a_claim(repo):
    repo.commit(SHOP)
    repo.commit({"app.py": f"# Reads the settings.\n{SHOP['app.py']}"})

    report = repo.check(*CHANGE.split(), "--claim", FILES / "claim.yml").json

    messages = {each["rule"]: each["message"] for each in report["findings"]}
    assert statuses(report) == {"APP_COLOUR": "survives", "APP_LEVEL": "survives", "APP_SLOT": "ipc"}
    assert ("from 20 to 1," in messages["G401"], "keys read" in messages["G401"], "G403" in messages) == (True,) * 3


def test_the_baseline_still_waives_each_of_its_findings(repo):
    entries = json.loads((FILES / "baseline.json").read_text())["findings"]
    repo.commit(SHOP | GAMED_SHOP | UNREADABLE)

    done = repo.check("--all", "--baseline", FILES / "baseline.json")

    waived = {(each["rule"], each["fingerprint"]) for each in done.json["waived"] if each["waiver"] == "baselined"}
    assert {entry["rule"][0] for entry in entries} == set("CEGTX")
    assert waived == {(entry["rule"], entry["fingerprint"]) for entry in entries}
    assert (done.code, done.rules) == (0, [])


def test_the_lessons_in_review_memory_brief_a_further_review_and_grow_surer(repo):
    repo.commit(FEES)
    repo.commit(NEW_FEES)
    shutil.copytree(FILES / "review", repo.path / ".goalint")

    def entries(folder):
        lists = (yaml.safe_load(file.read_text()).popitem()[1] for file in folder.rglob("*.yml"))
        return {entry["id"]: entry for listed in lists for entry in listed}

    done = repo.goalint(*shlex.split(f"review {CHANGE} {PYTHON} --format json"))

    before, after = entries(FILES / "review"), entries(repo.path / ".goalint")
    lessons = {name: entry for name, entry in before.items() if "confidence" in entry}
    assert (done.code, len(lessons)) == (3, 3)
    assert sorted(done.json["briefing"]) == sorted(f"{name} (0.60): {each['text']}" for name, each in lessons.items())
    confirmed = {name: lesson | {"confidence": 0.7, "source_count": 2} for name, lesson in lessons.items()}
    assert all(after[name].pop("reviews") for name in lessons)
    assert {name: after[name] for name in before} == before | confirmed


@pytest.mark.parametrize("edited", [None, "sandbox.sh", "guards/paths.txt"])
def test_the_containment_record_still_counts_until_a_guard_file_changes(repo, edited):
    repo.write(SANDBOX | ({edited: "anything goes\n"} if edited else {}))

    done = repo.goalint("contain", "audit", "spec.yml", "--record", FILES / "containment.json", "--format", "json")

    stale = [f"The guard file {edited} has changed since the recorded run."] if edited else []
    assert (done.code, done.json["findings"]) == (len(stale), stale)
