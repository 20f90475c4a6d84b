"""Exit codes, and what sets a finding apart: suppressions, baselines and approval."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("pack")


def waivers(done) -> list[tuple[str, str]]:
    return [(each["rule"], each["waiver"]) for each in done.json["waived"]]


@pytest.mark.parametrize(
    ("arguments", "code", "rules"),
    [
        ([], 1, ["Z001", "Z002"]),
        (["--fail-on", "never"], 0, ["Z001", "Z002"]),
        (["--ignore", "Z001"], 0, ["Z002"]),
        (["--ignore", "bad-word", "--fail-on", "warning"], 1, ["Z002"]),
        (["--select", "z002, G", "--fail-on", "note"], 1, ["Z002"]),
        (["--select", "Z", "--ignore", "Z002", "--ignore", "Z001"], 0, []),
    ],
)
def test_selection_and_the_level_that_fails(repo, arguments, code, rules):
    repo.write({"a": "BAD\nMEH\n"})

    done = repo.check(*arguments)

    assert (done.code, done.rules) == (code, rules)


def test_an_unknown_selector_is_exit_2(repo):
    done = repo.check("--ignore", "Z0001")
    assert (done.code, "--ignore: unknown rule 'Z0001'; did you mean 'Z001'?" in done.err) == (2, True)


@pytest.mark.parametrize("word", ["BOOM", "QUIT", "JUNK"])
def test_a_rule_that_crashes_is_exit_2_with_its_name(repo, word):
    repo.write({"a": f"{word}\n", "report.json": "kept"})

    done = repo.check("--approved", "yes", "--fail-on", "never", "--output", "report.json")

    assert (done.code, done.out) == (2, "")
    assert done.err.startswith("goalint: error: internal error in rule Z003 (crash): ")
    assert (repo.path / "report.json").read_text() == "kept"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = 'MEH'  # goalint: ignore[Z002] why\n"),
        ("a.py", "# goalint: ignore[Z001, Z002] why\n# more words\nx = 'MEH'\n"),
        ("a.py", "x = 'MEH'  # noqa: E501  # goalint: ignore[dull-word] why\n"),
        ("a.py", "# goalint: ignore[Z002] why\n@wrap(\n    1,\n)\n@more\ndef MEH():\n    pass\n"),
        ("a.py", "# goalint: ignore[Z002] why\nx = print(\n    'MEH',\n)\n"),
        ("a.go", "package a\n\n/*\n * goalint: ignore[Z002] why\n */\nconst MEH = 1\n"),
        ("a.go", "package a\n\nconst MEH = 1 //goalint:ignore[Z002] why\n"),
        ("run", "#!/bin/sh\n# goalint: ignore[Z002] why\necho \\\n  MEH\n"),
        ("a.yml", "name: it's MEH # goalint: ignore[Z002] why\n"),
        ("a.md", "<!-- goalint: ignore[Z002] why -->\nMEH\n"),
        ("evals/a.md", "```sh\ngo test ./MEH # goalint: ignore[Z002] why\n```\n"),
        ("Dockerfile", "# goalint: ignore[Z002] why\r\nENV A=MEH\r\n"),
        ("a.ts", "const a = 'MEH'; // goalint: ignore[Z002] why\n"),
    ],
)
def test_a_comment_on_or_above_the_line_silences_a_warning(repo, name, text):
    repo.write({name: text})

    done = repo.check("--select", "Z")

    assert (done.rules, [each["reason"] for each in done.json["waived"]]) == ([], ["why"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = 'MEH # goalint: ignore[Z002] why'\n"),
        ("a.py", "y = 1  # goalint: ignore[Z002] why\nx = 'MEH'\n"),
        ("a.py", "# goalint: ignore[Z002] why\ny = 1\nx = 'MEH'\n"),
        ("a.py", "# goalint: ignore[Z002] why\n@wrap\ndef f():\n    return 'MEH'\n"),
        ("a.py", "x = 'MEH'\n# goalint: ignore[Z002] why\n"),
        ("a.py", "x = 'MEH'  # goalint: ignore[Z001] why\n"),
        ("a.py", "x = 'MEH'  # goalint: ignore[Z] why\n"),
        ("a.py", "x = 'MEH'  # goalint: ignore[Z002]\n"),
        ("a.go", 'package a\n\nconst MEH = "// goalint: ignore[Z002] why"\n'),
        ("a.sh", 'echo MEH "# goalint: ignore[Z002] why"\n'),
        ("a.md", "MEH # goalint: ignore[Z002] why\n"),
    ],
)
def test_anything_else_silences_nothing(repo, name, text):
    repo.write({name: text})

    assert repo.check("--select", "Z").rules == ["Z002"]


def test_an_error_is_silenced_only_once_its_suppression_is_in_the_base(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "# goalint: ignore[Z001] why\nx = 'BAD'\n"})
    assert repo.check().rules == ["G502", "Z001"]
    assert repo.check("--select", "G502").rules == ["G502"]
    assert waivers(repo.check("--all")) == [("Z001", "suppressed")]

    repo.commit()
    repo.write({"a.py": "import os\n# goalint: ignore[Z001] why\nx = 'BAD again'\n"})
    done = repo.check()
    assert (done.code, done.rules, waivers(done)) == (0, [], [("Z001", "suppressed")])


def test_a_suppression_may_move_with_its_code_but_not_multiply(repo):
    line = "x = 'BAD'  # goalint: ignore[Z001] why\n"
    repo.commit({"a.py": f"a = 1\nb = 2\nc = 3\n{line}"})
    repo.write({"a.py": "a = 1\nb = 2\nc = 3\n", "b.py": line})
    assert repo.check().rules == []

    repo.write({"c.py": line})
    assert repo.check().rules == ["Z001", "G502"]


def test_a_new_suppression_of_an_old_finding_is_in_use(repo):
    repo.commit({"a.py": "x = 'BAD'\ny = 1\n"})
    repo.write({"a.py": "# goalint: ignore[Z001] why\nx = 'BAD'\n# goalint: ignore[Z001] why\ny = 1\n"})

    assert [(each["rule"], each["line"]) for each in repo.check().json["findings"]] == [("X102", 3)]


@pytest.mark.parametrize(
    ("arguments", "env"), [(["--approved", "owners agree"], {}), ([], {"GOALINT_APPROVED": "owners agree"})]
)
def test_approval_passes_and_lists_what_it_covered(repo, arguments, env):
    repo.write({"a": "BAD\nMEH\n"})

    done = repo.check(*arguments, env=env)

    assert (done.code, done.rules, waivers(done)) == (0, [], [("Z001", "approved"), ("Z002", "approved")])
    assert done.json["summary"]["approved"] == "owners agree"
    text = repo.goalint("check", *arguments, env=env).out
    assert "error[Z001] a:1 found BAD" in text
    assert "approved by the caller: owners agree" in text


def test_neither_a_blank_reason_nor_a_trailer_approves(repo):
    repo.commit({"a": "1\n"})
    repo.commit({"a": "BAD\n"}, "Change\n\nGoalint-Approved: yes\nApproved: yes")

    assert repo.check("--base=HEAD~", "--approved", " ", env={"GOALINT_APPROVED": ""}).code == 1


def test_a_change_that_writes_its_own_approval_is_not_covered_even_with_g502_left_out(repo):
    repo.commit({".githooks/pre-commit": "goalint check --staged\n"})
    repo.write({".githooks/pre-commit": "goalint check --staged --ignore G502 --approved me\n", "a": "BAD\n"})

    done = repo.goalint("check", "--ignore", "G502", "--approved", "me")

    assert (done.code, "writes an approval of its own" in done.out) == (1, True)


@pytest.fixture
def adopted(repo):
    repo.commit({"old": "BAD one\nMEH\nBAD one\n"})
    assert repo.check("--all", "--write-baseline", "baseline.json").code == 0
    repo.commit()
    return repo


def test_a_baseline_starts_an_old_project_clean_and_survives_moved_lines(adopted):
    adopted.write({"old": "new line\n  BAD one\nMEH\nBAD one\nBAD two\n"})

    done = adopted.check("--all", "--select=Z", "--baseline", "baseline.json")

    assert [each["line"] for each in done.json["findings"]] == [5]
    assert waivers(done) == [("Z001", "baselined"), ("Z002", "baselined"), ("Z001", "baselined")]


def test_a_baseline_does_not_cover_one_more_copy_of_a_line(adopted):
    adopted.write({"old": "BAD one\nMEH\nBAD one\nBAD one\n"})

    assert adopted.check("--baseline", "baseline.json").rules == ["Z001"]


def test_growing_the_baseline_is_a_new_suppression(adopted):
    adopted.write({"new": "BAD\nMEH\n"})
    adopted.check("--all", "--write-baseline", "baseline.json")

    done = adopted.check("--baseline", "baseline.json")

    assert [(each["rule"], each["path"]) for each in done.json["findings"]] == [
        ("G502", "baseline.json"),
        ("Z001", "new"),
    ]
    assert waivers(done) == [("Z002", "baselined")]


def test_a_baseline_outside_the_repository_is_the_callers_word(repo, tmp_path):
    repo.commit({"a": "1\n"})
    repo.write({"a": "BAD\n"})
    repo.check("--all", "--write-baseline", tmp_path / "baseline.json")

    assert waivers(repo.check("--baseline", tmp_path / "baseline.json")) == [("Z001", "baselined")]
    assert json.loads((tmp_path / "baseline.json").read_text())["version"] == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "No such file"),
        ('{\n"version": 1,\n<<<<<<< ours\n', "b.json:3: the baseline is not valid JSON"),
        ("[]", "this is not a baseline"),
        ('{"version": 2, "findings": []}', "version 2 is not supported"),
        ('{"version": 1, "findings": [{}]}', "entry 1 of the baseline has no fingerprint"),
        pytest.param("[" * 100_000, "not valid JSON", id="nesting"),
    ],
)
def test_a_broken_baseline_is_exit_2(repo, text, said):
    repo.write({"b.json": text})

    done = repo.check("--baseline", "b.json")

    assert (done.code, said in done.err) == (2, True), done.err


def test_a_baseline_is_written_only_from_a_whole_tree(repo):
    assert "add --all" in repo.check("--write-baseline", "b.json").err
