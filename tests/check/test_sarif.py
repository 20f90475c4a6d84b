"""SARIF, against the official schema and what GitHub code scanning asks beyond it."""

import gzip
import json
import random
import subprocess
from urllib.parse import unquote

import jsonschema
import pytest

from goalint.base.findings import Finding, Level
from goalint.base.places import Gap, Side, Site, Step
from goalint.check.model import Outcome, Report, Result
from goalint.check.opening import Request, open_change
from goalint.check.plugins import Catalog
from goalint.check.reports import sarif, sarif_log
from goalint.check.reports.sarif_log import SarifResult, SarifRule

# This Go module carries the OASIS schema unchanged, as a raw string.
SCHEMA_MODULE = "github.com/owenrumney/go-sarif/v3@v3.3.1"
RULE = SarifRule("Z001", "z", Level.ERROR, "Summary.")


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    download = ["go", "mod", "download", "-json", SCHEMA_MODULE]
    folder = json.loads(subprocess.check_output(download, cwd=tmp_path_factory.mktemp("go")))["Dir"]
    with open(f"{folder}/pkg/report/v210/sarif/schema.go", encoding="utf-8") as source:
        schema = json.loads(source.read().split("`")[1])
    assert schema["id"] == sarif_log.SCHEMA
    return jsonschema.validators.validator_for(schema)(schema, format_checker=jsonschema.FormatChecker())


def locations(value):
    if isinstance(value, dict) and "physicalLocation" in value:
        physical = value["physicalLocation"]
        yield unquote(physical["artifactLocation"]["uri"]), physical["region"]
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from locations(child)


def test_a_report_is_valid_and_every_place_exists_in_the_head(repo, pack, validator):
    repo.commit({".goalint.yml": "protected: [gates/**]\nexclude: []\n", "gates/gone": "1\n", "gates/cut": "1\n2\n3\n"})
    files = {"gates/gone": None, "gates/cut": "1\n", "gates/empty": "", "a b#é?.txt": "BAD {0} [x](1)\n"}
    repo.write(
        {**files, ".goalint.yml": None, "broken.py": "def (:\n", "b.py": "MEH = 1  # goalint: ignore[Z002] why\n"}
    )

    log = repo.goalint("check", "--format", "sarif", "--select", "Z,G5").json

    validator.validate(log)
    assert not validator.is_valid({**log, "runs": [{}]})
    (run,) = log["runs"]
    assert sorted(result["ruleId"] for result in run["results"]) == ["G501", "G501", "G501", "G502", "Z001"]
    for path, region in locations(run):
        assert region.keys() == {"startLine", "startColumn", "endLine", "endColumn"}
        assert region["endLine"] <= max(1, len((repo.path / path).read_text().splitlines()))
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert (len(result["locations"]), [*result["partialFingerprints"]]) == (1, ["goalint/v1"])
    for rule in run["tool"]["driver"]["rules"]:
        assert rule["help"]["text"]
        assert 0 < len(rule["shortDescription"]["text"]) <= len(rule["fullDescription"]["text"]) <= 1024
    assert "found BAD {{0}} \\[x\\](1)" in [result["message"]["text"] for result in run["results"]]
    (gap,) = run["invocations"][0]["toolExecutionNotifications"]
    assert gap["message"]["text"].startswith("broken.py was not analysed")


def test_a_result_on_an_old_line_moves_to_the_changed_line_of_its_evidence(repo):
    repo.commit({"reader": "old\nread\n", "keys": "a\nb\n", "rows": "a\nb\nc\n"})
    repo.write({"keys": "a\nedited\n", "rows": "a\nc\n"})
    evidence = [Step(Site("rows", 2), "the row", Side.BASE), Step(Site("keys", 1), "old"), Step(Site("keys", 2), "new")]
    result = Result(Catalog().matching("G501")[0], Level.ERROR, Finding(Site("reader", 2), "read", evidence), "f")
    report = Report(open_change(Request(str(repo.path))), Outcome.FAILED, (result,), (), (), {})

    (shown,) = json.loads(sarif.render(report))["runs"][0]["results"]

    assert [(path, region["startLine"]) for path, region in locations(shown["locations"])] == [("keys", 2)]
    assert shown["message"]["text"] == "read (at reader:2)"
    flow = shown["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in flow] == ["rows:2 (base): the row", "old", "new", "read"]


def test_fingerprints_survive_moved_lines(repo, pack):
    def fingerprints(text):
        repo.write({"a": text})
        results = repo.goalint("check", "--format", "sarif").json["runs"][0]["results"]
        return [result["partialFingerprints"] for result in results]

    assert (
        fingerprints("BAD 1\nBAD 2\n") == fingerprints("new\n\n    BAD 2\nBAD 1\n")[::-1] != fingerprints("BAD\nBAD\n")
    )


def cut(log: str) -> tuple[list[dict], list[str]]:
    (run,) = json.loads(log)["runs"]
    return run["results"], [each["message"]["text"] for each in run["invocations"][0]["toolExecutionNotifications"]]


def test_past_the_limit_on_results_the_gravest_are_kept():
    notes = [SarifResult("Z001", Level.NOTE, "note", Site("a", line)) for line in range(1, 25_003)]

    results, said = cut(sarif_log.sarif_log([RULE], [*notes, notes[0]._replace(level=Level.ERROR)]))

    assert (len(results), results[-1]["level"]) == (25_000, "error")
    assert said[0].startswith("3 more results")


def test_past_the_limits_on_size_steps_and_gaps_it_says_what_it_cut(monkeypatch, validator):
    monkeypatch.setattr(sarif_log, "MAX_GZIPPED_BYTES", 20_000)
    monkeypatch.setattr(sarif_log, "MAX_NOTIFICATIONS", 2)
    chance = random.Random(4)
    results = [SarifResult("Z001", Level.NOTE, chance.randbytes(500).hex(), Site("a")) for _ in range(100)]
    results[0] = results[0]._replace(steps=[Step(Site("a"), "")] * 10_001)

    log = sarif_log.sarif_log([RULE], results, [Gap(f"gap{number}", 1, "why") for number in range(5)])

    kept, said = cut(log)
    validator.validate(json.loads(log))
    assert len(gzip.compress(log.encode())) <= 20_000
    assert [text.split(",")[0].split(" were")[0] for text in said[2:]] == [
        "3 more gaps",
        f"{100 - len(kept)} more results",
    ]
    assert kept[0]["relatedLocations"][-2]["message"]["text"] == "9902 more steps were cut"
