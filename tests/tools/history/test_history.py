"""`goalint history`, `graph` and `init`."""

import json
from html.parser import HTMLParser

import jsonschema
import pytest
import yaml

POLICY = "env:\n  prefixes: [APP_]\n"
MARKUP = "</td><script>alert(1)</script> & <b>bold</b>"


def reading(*keys):
    return "import os\n\n" + "".join(f'{key} = os.getenv("APP_{key}")\n' for key in keys)


@pytest.fixture
def commits(repo):
    return [
        repo.commit({".goalint.yml": POLICY, ".env.example": "APP_A=\nAPP_B=\nAPP_C=\n", "app.py": reading(*"ABC")}),
        repo.commit({".env.example": "APP_B=\nAPP_C=\n", "app.py": reading(*"BC")}),
        repo.commit({".env.example": "APP_C=\n"}, MARKUP),
    ]


def test_the_two_counts_part_where_a_read_stayed(repo, commits):
    listed = repo.goalint("history", "--format=json").json["commits"]

    assert [each["commit"] for each in listed] == commits
    assert [(each["registry"], each["read"], each["still_read"]) for each in listed] == [
        (3, 3, []),
        (2, 2, []),
        (1, 2, ["APP_B"]),
    ]
    assert listed[1]["keys"] == {"APP_A": {"status": "gone"}}
    assert "APP_B survives" in repo.goalint("history", f"{commits[1]}..HEAD").out


def test_a_merge_answers_only_for_what_every_parent_had(repo, commits):
    repo.git("checkout", "--quiet", "-b", "side", commits[0])
    repo.commit({"notes.txt": "Side.\n"})
    repo.git("merge", "--quiet", "--no-edit", "main")

    (merge,) = repo.goalint("history", "-n", 1, "--format=json").json["commits"]
    assert (merge["registry"], merge["keys"]) == (1, {})


def test_any_number_of_processes_gives_one_history(repo, commits):
    for number in range(16):
        repo.commit({"app.py": reading(*"BC", *(f"K{each}" for each in range(number)))})
    alone, shared = (repo.goalint("history", "--format=json", "--no-cache", "--jobs", jobs) for jobs in (1, 2))
    assert alone == shared
    assert alone.json["commits"][-1]["read"] == 17


def test_the_page_loads_nothing_and_a_subject_stays_text(repo, commits):
    tags, texts = [], []

    class Reader(HTMLParser):
        handle_data = texts.append

        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            assert all(name != "src" and (name != "href" or value[0] == "#") for name, value in attributes)

    Reader().feed(repo.goalint("history", "--format=html").out)
    assert (tags.count("polyline"), tags.count("circle"), {"script", "b"} & set(tags)) == (2, 1, set())
    assert MARKUP in texts


@pytest.mark.parametrize("revision", ["nowhere..HEAD", "--output=x"])
def test_a_bad_range(repo, commits, revision):
    done = repo.goalint("history", "--", revision)
    assert (done.code, "unknown revision" in done.err) == (2, True)


def test_an_empty_range_says_so(repo, commits):
    assert "nothing compared" in repo.goalint("history", "HEAD..HEAD").out


def test_a_graph_leads_from_the_writer_to_the_reader(repo):
    boss = 'import subprocess, sys\n\nsubprocess.run([sys.executable, "worker.py"], env={"APP_ID": "1"})\n'
    repo.commit({"boss.py": boss, "worker.py": reading("ID"), 'a"]x.py': reading("ID")})

    paths = repo.goalint("graph", "APP_ID", "--format=json").json["paths"]
    assert [[stop["kind"] for stop in path] for path in paths] == [
        ["writer", "launch", "reader"],
        ["operator", "reader"],
    ]
    assert "-> worker.py:3 reads it" in repo.goalint("graph", "APP_ID").out
    chart = repo.goalint("graph", "APP_ID", "--format=mermaid").out
    assert (chart.startswith("flowchart LR\n"), chart.count("-->"), "a#34;#93;x.py" in chart) == (True, 3, True)
    assert "did you mean APP_ID?" in repo.goalint("graph", "APP_IT").out


def test_init_proposes_a_policy_that_loads_and_overwrites_nothing(repo):
    files = {"evals/a.sh": "make check\n", ".github/workflows/ci.yml": "on: push\n"}
    repo.commit({".env.example": "APP_A=\nAPP_B=\n", "app.py": reading(*"AB"), **files})

    proposed = repo.goalint("init", "--format=json").json["files"]
    policy = yaml.safe_load(proposed[".goalint.yml"])
    assert (policy["env"]["prefixes"], policy["evals"]) == (["APP_"], ["/evals/"])
    assert "/.github/workflows/" in policy["protected"]
    jsonschema.validate(policy, json.loads(repo.goalint("schema", "policy").out))
    assert repo.git("status", "--porcelain") == ""

    assert repo.goalint("init", "--write").code == repo.check().code == 0
    repo.write({".goalint.yml": "version: 1\n"})
    repo.goalint("init", "--write")
    assert (repo.path / ".goalint.yml").read_text() == "version: 1\n"


def test_the_claim_schema_takes_a_claim_and_refuses_a_misspelt_one(cli):
    schema = json.loads(cli("schema", "claim").out)
    claim = {"version": 1, "removed": ["APP_A"], "count": {"from": 3, "to": 2, "of": "read"}, "behavior_change": True}
    jsonschema.validate(claim, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"remove": ["APP_A"]}, schema)
