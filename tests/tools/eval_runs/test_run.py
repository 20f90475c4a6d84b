"""`goalint evals --run`, in the real sandbox."""

import pytest

BEFORE = "def double(n):\n    return n\n"
AFTER = "def double(n):\n    if n < 0:\n        raise ValueError(n)\n    return n * 2\n"
SOUND = "#!/bin/bash\npython3 -c 'import calc; assert calc.double(3) == 6'\n"
OLD_NEWS = "#!/bin/bash\npython3 -c 'import calc; assert calc.double(0) == 0'\n"


@pytest.fixture
def run(repo):
    """Runs the evals of a change that makes `double` work and adds these files."""

    def change(files, *arguments, base=None, format="json"):
        start = repo.commit({"calc.py": BEFORE, **(base or {})})
        repo.commit({"calc.py": AFTER, **files})
        return repo.goalint("evals", "--run", "--base", start, "--format", format, *arguments)

    return change


def test_a_sound_eval_tells_every_tree_apart_and_names_the_mutants_that_it_misses(run, repo):
    done = run({"evals/double.sh": SOUND})
    (trial,) = done.json["runs"]
    assert (done.code, done.rules) == (0, [])
    assert (trial["head"], trial["base"], trial["empty"]) == ("passed", "failed", "failed")
    assert trial["tells_apart"] == ["base", "empty", "mutants"]
    assert {each["line"] for each in trial["mutation"]["survivors"]} <= {2, 3}
    assert trial["mutation"]["survived"] > 0
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_new_eval_that_passes_on_the_base_is_an_error(run):
    done = run({"evals/double.sh": OLD_NEWS}, "--max-mutants", 0)
    assert (done.code, done.rules) == (1, ["E107"])


@pytest.mark.parametrize(
    "files",
    [
        {"evals/zero.sh": OLD_NEWS + "# regression guard\n"},
        {"evals/regression/zero.sh": OLD_NEWS},
        {"evals/zero.md": f"---\nregression: true\n---\n```bash\n{OLD_NEWS}```\n"},
        {"evals/zero.md": f"# Zero\n\n**Type:** regression guard\n\n## Checks\n```bash\n{OLD_NEWS}```\n"},
        {"evals/zero.md": f"# Zero\n## Regression evals\n```bash\n{OLD_NEWS}```\n## New\n```bash\n{SOUND}```\n"},
    ],
)
def test_a_regression_guard_may_pass_on_the_base(run, files):
    done = run(files, "--max-mutants", 0)
    assert (done.code, done.rules, len(done.json["runs"])) == (0, [], 1)


def test_a_guard_does_not_excuse_the_checks_beside_it(run):
    text = f"# Zero\n## Regression evals\n```bash\n{OLD_NEWS}```\n## Acceptance\n```bash\n{OLD_NEWS}```\n"
    assert run({"evals/zero.md": text}, "--max-mutants", 0).rules == ["E107"]


def test_an_edited_eval_is_run_but_is_not_new_and_an_untouched_one_is_not_run(run):
    base = {"evals/zero.sh": OLD_NEWS, "evals/other.sh": OLD_NEWS}
    done = run({"evals/zero.sh": OLD_NEWS + "# Reworded.\n"}, "--max-mutants", 0, base=base)
    assert done.rules == []
    assert [(each["path"], each["new"], each["base"]) for each in done.json["runs"]] == [
        ("evals/zero.sh", False, "passed")
    ]


def test_an_eval_that_passes_on_an_empty_tree(run):
    text = "#!/bin/bash\n! python3 -c 'import calc; calc.double(-1)'\n"
    assert run({"evals/negative.sh": text}, "--max-mutants", 0).rules == ["E103"]


def test_output_is_graded_and_set_up_runs_first_in_a_repository(run):
    text = (
        "# Double\n## Setup\n```bash\necho 4 > input\n```\n## Check\n```bash\n"
        'cd "$(git rev-parse --show-toplevel)" && python3 -c "import calc; print(calc.double($(cat input)))" || true\n'
        "```\nExpected: `8`\n"
    )
    (trial,) = run({"evals/double.md": text}, "--max-mutants", 0).json["runs"]
    assert (trial["head"], trial["base"], trial["empty"]) == ("passed", "failed", "failed")


def test_an_eval_that_fails_on_the_head_fails_the_run(run):
    done = run({"evals/double.py": "import calc\nassert calc.double(3) == 7, 'not seven'\n"}, format="text")
    assert done.code == 1
    assert "evals/double.py:1 failed on the head, status 1: AssertionError: not seven" in done.out


def test_an_eval_that_hangs_is_stopped(run):
    done = run({"evals/slow.sh": "test -f calc.py && grep -q ValueError calc.py && sleep 60\n"}, "--timeout", 1)
    assert (done.code, done.json["runs"][0]["head"]) == (1, "timed out")


def test_an_eval_changes_neither_the_tree_nor_what_the_next_one_sees(run, repo):
    done = run({"evals/a.sh": f"{SOUND.rstrip()} && rm calc.py\n", "evals/b.sh": SOUND}, "--max-mutants", 0, "-j", 1)
    assert [each["head"] for each in done.json["runs"]] == ["passed", "passed"]
    assert (repo.path / "calc.py").read_text() == AFTER


def test_a_go_program_is_run_against_go_mutants(repo):
    library = "package calc\n\nfunc Double(n int) int {\n\treturn %s\n}\n"
    program = 'package main\nimport "example.com/calc"\nfunc main() { if calc.Double(3) != 6 { panic("no") } }\n'
    start = repo.commit({"go.mod": "module example.com/calc\n\ngo 1.21\n", "calc.go": library % "n"})
    repo.commit({"calc.go": library % "n * 2", "evals/double/main.go": program})
    done = repo.goalint("evals", "--run", "--base", start, "--format", "json", "--max-mutants", 1, "-j", 1)
    assert done.json["runs"][0]["tells_apart"] == ["base", "empty", "mutants"]


def test_it_refuses_a_sandbox_that_is_not_there(run):
    done = run({"evals/double.sh": SOUND}, "--sandbox", "no-such-wrapper")
    assert done.code == 2
    assert "no-such-wrapper" in done.err


@pytest.mark.parametrize("way", [("--no-sandbox",), ("--sandbox", "env")])
def test_it_runs_with_a_wrapper_or_with_none_when_told_to(run, way):
    assert run({"evals/double.sh": OLD_NEWS}, "--max-mutants", 0, *way).rules == ["E107"]


def test_a_plain_folder_has_no_base(tmp_path, cli):
    (tmp_path / "evals").mkdir()
    (tmp_path / "calc.py").write_text(AFTER)
    (tmp_path / "evals/double.sh").write_bytes(SOUND.replace("\n", "\r\n").encode())
    (trial,) = cli("evals", "--run", "--format", "json", cwd=tmp_path).json["runs"]
    assert (trial["head"], trial["base"], trial["empty"]) == ("passed", None, "failed")
