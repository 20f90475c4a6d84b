"""Where a bound ends a search on which a passing status rests, the status says what it assumes."""

import pytest

from goalint.analyses.key_status.lookback import LookBack
from goalint.base import limits
from goalint.check.change import Change
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.git import Repository
from goalint.repo.snapshot.span import Message, Span
from goalint.repo.snapshot.trees import Commit, Memory

LAUNCH = "subprocess.run([sys.executable, 'worker.py'], env={'APP_ID': '1'})"


def hand_off(parent):
    files = {"worker.py": "import os\nos.getenv('APP_ID')\n", "boss.py": f"import subprocess, sys\n{parent}\n"}
    sides = Memory({"worker.py": files["worker.py"].encode()}), Memory({k: v.encode() for k, v in files.items()})
    span = Span(*sides, "two trees", (Message("Change\n\nRemoves-Env: APP_ID", "the commit"),))
    [fate] = Change(span, policy=Policy()).fates
    return fate.status, " ".join(step.note for step in fate.assumes)


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_writer_behind_too_many_conditions(extra):
    exits = "".join(f"    if n == {n}: return\n" for n in range(limits.GUARDS + extra))
    status, assumed = hand_off(f"def start(n):\n{exits}    {LAUNCH}\nstart(input())")

    assert (status, "conditions" in assumed) == ("ipc", extra > 0)


@pytest.mark.parametrize(("extra", "expected"), [(-5, ("ipc-fabricated", False)), (5, ("ipc", True))])
def test_a_writer_under_a_long_chain_of_callers_that_nothing_starts(extra, expected):
    callers = "".join(f"def f{n + 1}(): f{n}()\n" for n in range(limits.LIVENESS_DEFINITIONS + extra))
    status, assumed = hand_off(f"def f0(): {LAUNCH}\n{callers}")

    assert (status, "no entry point" in assumed) == expected


def assumed_of_history(folder, hiding_places):
    repository = Repository(str(folder))
    base = Commit(repository, repository.commit("HEAD"))
    look_back = LookBack(Change(Span(base, base, "one tree", ()), policy=Policy()), base)
    assert look_back.vanishing("APP_PORT", hiding_places) is None
    return " ".join(step.note for step in look_back.assumptions("APP_PORT", hiding_places))


@pytest.fixture
def history(repo):
    for number in range(4):
        repo.commit({"app.py": f"number = {number}\n"})
    return repo


def test_a_history_that_was_searched_whole_is_no_assumption(history):
    assert assumed_of_history(history.path, {"app.py"}) == ""


def test_older_commits_are_an_assumption_only_where_a_read_could_hide(history, monkeypatch):
    monkeypatch.setattr(limits, "LOOK_BACK", 2)

    assert "those before the last 2" in assumed_of_history(history.path, {"app.py"})
    assert assumed_of_history(history.path, set()) == ""


def test_a_shallow_clone_is_an_assumption(history, tmp_path_factory):
    clone = tmp_path_factory.mktemp("shallow")
    history.git("clone", "--depth=2", history.path.as_uri(), clone)

    assert "shallow clone" in assumed_of_history(clone, {"app.py"})


def test_suspects_that_were_not_compared_are_an_assumption(repo):
    for number in range(4):
        repo.commit({"app.py": f"PORT = {number}\n"})

    assert "2 more commits" in assumed_of_history(repo.path, {"app.py"})
