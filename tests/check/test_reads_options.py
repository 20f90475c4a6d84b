"""`reads --only` and `--role` give their part of the whole listing, and do only the work for it."""

import pytest

from goalint import library
from goalint.analyses.env.analysis import Pass
from goalint.analyses.env.incremental import answers
from goalint.base.errors import GoalintError

CODE = 'import os\n\nos.getenv("{0}_READ")\nos.getenv(input())\nos.environ["{0}_SET"] = "1"\nunknown(**os.environ)\n'
FILES = {
    "app.py": CODE.format("APP"),
    "tests/test_app.py": CODE.format("TEST"),
    "examples/demo.py": CODE.format("DEMO"),
    "run.sh": '#!/bin/sh\nexport SCRIPT_SET="$SCRIPT_READ"\n./app.py\n',
    "broken.py": "def (\n",
}
LAUNCH = {"launch.py": 'import subprocess\n\nsubprocess.run(["sh", "-e" + "c", "echo $IN_A_COMMAND"])\n'}


def entries(listing):
    uses = ((key, half, use) for key, halves in listing["keys"].items() for half in halves for use in halves[half])
    open_reads = ((part, "readers", use) for part in ("unresolved", "escapes") for use in listing[part])
    return [*uses, *open_reads]


@pytest.mark.parametrize("role", [None, "production", "test", "example"])
@pytest.mark.parametrize("only", [None, "readers", "writers"])
def test_each_choice_gives_its_part(repo, only, role):
    repo.commit(FILES | LAUNCH)
    whole = repo.goalint("reads", "--format=json").json
    options = [*(["--only", only] if only else ()), *(["--role", role] if role else ())]
    part = repo.goalint("reads", "--format=json", *options).json

    wanted = [each for each in entries(whole) if only in (None, each[1]) and role in (None, each[2]["role"])]
    assert entries(part) == wanted != []
    assert part["gaps"] == whole["gaps"] != []
    assert "IN_A_COMMAND" in whole["keys"]


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--only=readers", "--role=production"], {Pass.READERS, Pass.COMMANDS}),
        (["--only=WRITERS", "--role=Production"], {Pass.WRITERS}),
        (["--only=readers"], {Pass.ALL_READERS, Pass.ALL_COMMANDS}),
    ],
)
def test_no_other_pass_is_run(repo, monkeypatch, options, chosen):
    asked, analyse = [], answers._analysed
    monkeypatch.setattr(answers, "_analysed", lambda *given: asked.append(given[1].chosen) or analyse(*given))
    repo.commit(FILES)

    assert repo.goalint("reads", "--no-cache", *options).code == 0
    assert set(asked) == {Pass.ROLES, Pass.SCRIPTS, *chosen}


def test_the_text_says_which_part_it_lists(repo):
    repo.commit(FILES)
    out = repo.goalint("reads", "APP_READ", "--only", "writers", "--role", "production").out

    assert "no production writers" in out
    assert "read by production code" not in out


def test_an_unknown_choice_is_refused(repo):
    repo.commit(FILES)

    assert repo.goalint("reads", "--only", "both").code == 2
    with pytest.raises(GoalintError, match="readers, writers"):
        library.reads(str(repo.path), only="both")
