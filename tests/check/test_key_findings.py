"""How findings about claimed keys are counted, worded and placed."""

import json

import pytest

READ = 'import os\nprint(os.getenv("APP_X"))'
WAIVED = READ + "  # goalint: ignore[G101] kept for now"


def check(repo, sources, *arguments):
    base = repo.commit(dict(zip(("a.py", "b.py", "c.py"), sources, strict=True)))
    repo.write({"notes.txt": "Done.\n"})
    return repo.check("--base", base, "--removed", "APP_X", *arguments)


def readers(done):
    """For each finding, its own file and those of its other readers."""
    return [
        [each["path"], *(step["path"] for step in each["evidence"] if step["note"].startswith("also"))]
        for each in done.json["findings"]
    ]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ((READ, READ, READ), [["a.py", "b.py", "c.py"]]),
        ((WAIVED, READ, READ), [["b.py", "c.py"]]),
        ((READ, WAIVED, READ), [["a.py", "c.py"]]),
        ((WAIVED, WAIVED, WAIVED), []),
    ],
)
def test_a_key_is_reported_once_with_the_readers_that_have_no_waiver(repo, sources, expected):
    done = check(repo, sources)

    assert (readers(done), done.code) == (expected, len(expected))
    assert len(done.json["waived"]) == sources.count(WAIVED)


def test_a_baseline_entry_waives_only_its_own_reader(repo, tmp_path_factory):
    entry = check(repo, ("", READ, "")).json["findings"][0]
    baseline = tmp_path_factory.mktemp("baseline") / "baseline.json"
    baseline.write_text(json.dumps({"version": 1, "findings": [entry]}))

    done = check(repo, (READ, READ, READ), "--baseline", str(baseline))

    assert (readers(done), [each["path"] for each in done.json["waived"]]) == ([["a.py", "c.py"]], ["b.py"])


def test_a_claim_in_no_file_is_not_blamed_on_one(repo):
    base = repo.commit({".env.example": "APP_PORT=\n", "app.py": ""})
    repo.commit({"app.py": "print()\n"}, "Tidy\n\nRemoves-Env: APP_Y")

    def report(format):
        return repo.goalint("check", "--base", base, "--removed", "APP_X", "--format", format)

    places = {each["key"]: each["path"] for each in report("json").json["findings"]}
    assert places == {"APP_X": "<command line>", "APP_Y": "<commit message>"}
    text = report("text").out
    assert "the command line says that APP_X is removed" in text
    assert "--> <command line>\n" in text
    assert "never-read, which fails the claim: the base neither read it nor had a row for it" in text
    assert "file=" not in report("github").out
    result = report("sarif").json["runs"][0]["results"][0]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == ".env.example"
    assert result["message"]["text"].endswith("(at <command line>)")


def test_the_message_of_a_commit_hook_is_named_in_words(repo, tmp_path_factory):
    message = tmp_path_factory.mktemp("git") / "COMMIT_EDITMSG"
    message.write_text("Remove the APP_X flag\n")
    base = repo.commit({"a.py": READ})
    repo.write({"notes.txt": "Done.\n"})

    (finding,) = repo.check("--base", base, "--message", str(message)).json["findings"]

    assert finding["message"] == "the commit message says that APP_X is removed, but it is still read"
