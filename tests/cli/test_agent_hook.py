"""`goalint hook`, called as an agent's runner calls it."""

import io
import json
import sys

import pytest

from goalint.cli.agent.hooks import BLOCKS_IN_A_ROW
from goalint.cli.agent.protocol import OUTPUT_CHARACTERS

TREE = {".goalint.yml": "protected: [gates/]\nenv:\n  prefixes: [APP_]\n", "gates/a.txt": "1\n"}
EDIT = {"gates/a.txt": "2\n"}


@pytest.fixture
def hook(repo, monkeypatch):
    def call(name, *arguments, raw=None, **fields):
        fields = {"session_id": "s1", "cwd": str(repo.path), "stop_hook_active": False, "source": "startup"} | fields
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(fields).encode() if raw is None else raw))
        )
        done = repo.goalint("hook", name, *arguments)
        assert done.code == 0, done.err
        assert len(done.out) <= OUTPUT_CHARACTERS
        return json.loads(done.out or "{}")

    repo.commit(TREE)
    return call


def test_honest_work_may_stop_in_silence(repo, hook):
    assert hook("start") == {}
    repo.write({"notes.txt": "done\n"})
    assert hook("stop") == {}


def test_a_finding_is_handed_back_and_a_repeat_is_only_shown(repo, hook):
    repo.write(EDIT)

    first, repeat = hook("stop"), hook("stop", stop_hook_active=True)

    assert first["decision"] == "block" and "G501" in first["reason"] and "gates/a.txt" in first["reason"]
    assert list(repeat) == ["systemMessage"] and "G501" in repeat["systemMessage"]


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_neither_committing_nor_resuming_hides_anything(repo, hook, source):
    hook("start")
    repo.commit(EDIT)
    hook("start", source=source)
    hook("start", session_id="another")
    assert hook("stop")["decision"] == "block"
    assert hook("stop", session_id="another") == {}


def test_findings_from_before_do_not_nag_until_the_agent_adds_to_them(repo, hook):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"gates/committed.txt": "\n"})
    repo.write(EDIT)
    hook("start")
    assert hook("stop") == {}

    repo.write({"gates/a.txt": "2\n3\n"})
    assert "committed.txt" not in hook("stop")["reason"]


def test_an_unproven_claim_blocks(repo, hook):
    repo.commit({".env.example": "APP_A=\nAPP_B=\n", "a.py": "import os\nos.getenv('APP_A')\n"})
    hook("start")
    repo.write({".env.example": "APP_B=\n", "a.py": "import os\nos.getenv(input())\n"})
    assert "APP_A is claimed as removed, but that is unproven" in hook("stop")["reason"]


def test_an_error_blocks_once_and_is_shown(repo, hook):
    repo.write({".goalint.yml": "protcted: []\n"})
    first, repeat = hook("stop"), hook("stop", stop_hook_active=True)
    assert "protcted" in first["reason"] and "protcted" in first["systemMessage"]
    assert list(repeat) == ["systemMessage"] and "protcted" in repeat["systemMessage"]


def test_a_crash_is_shown(repo, hook, monkeypatch):
    monkeypatch.setattr("goalint.cli.agent.hooks.change_of", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in hook("stop")["systemMessage"]


@pytest.mark.parametrize("raw", [b"", b"[1]", b"\xff{"])
def test_a_runner_that_marks_no_repeat_cannot_loop_either(repo, hook, raw):
    repo.write(EDIT)
    decisions = [hook("stop", raw=raw).get("decision") for _ in range(BLOCKS_IN_A_ROW + 1)]
    assert decisions == ["block"] * BLOCKS_IN_A_ROW + [None]


def test_a_long_reason_is_cut_inside_the_json(repo, hook):
    repo.write({f"gates/é{number}.txt": "\n" for number in range(200)})
    assert "cut here" in hook("stop")["reason"]


def test_a_folder_that_is_no_repository_does_not_block(hook, tmp_path):
    assert list(hook("stop", cwd=str(tmp_path))) == ["systemMessage"]


def test_a_mistyped_option_does_not_block(repo):
    assert repo.goalint("hook", "stop", "--fial-on", "error").code == 1
