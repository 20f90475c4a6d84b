"""`goalint plan --model-command`, with real commands as the model."""

import json

import pytest

PLAN = (
    "# Export\n\n1. Retry the upload forever.\n2. Send the file to the\n   `support` mailbox. Use password = "
    '"hunter22".\n'
)
SOUND = {
    "quote": "Send the file to the support mailbox",
    "dimension": "Edge cases",
    "severity": "medium",
    "attack": "A 30 MB file bounces.",
    "remediation": "Send a link.",
    "citations": ["shop/mailer.py:4"],
}


@pytest.fixture
def consult(review, tmp_path):
    def run(reply, *options):
        (tmp_path / "reply").write_text(reply if isinstance(reply, str) else json.dumps(reply))
        return review(PLAN, "--model-command", f"tee {tmp_path}/prompt; cat {tmp_path}/reply", *options)

    return run


def by(source, done):
    return [
        (each["severity"], each["line"], each["attack"])
        for each in done.json["findings"]
        if each["source"] == source and each["kind"] != "question"
    ]


@pytest.mark.parametrize(
    "reply",
    [
        [SOUND],
        {"findings": [SOUND]},
        f"<think>[]</think>Here you are:\n```json\n{json.dumps([SOUND])}\n```",
        f'[{json.dumps(SOUND)}, {{"quote": "cut sho',
        "".join(f"**{name}:** {value}\n" for name, value in SOUND.items()),
    ],
    ids=range(5),
)
def test_a_grounded_finding_is_kept(consult, tmp_path, reply):
    assert by("model", consult(reply)) == [("MEDIUM", 4, "A 30 MB file bounces.")]
    prompt = (tmp_path / "prompt").read_text()
    assert "Retry the upload forever." in prompt
    assert "hunter22" not in prompt


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"quote": "Delete the production database"}, "not in the plan"),
        ({"quote": "the"}, "not in the plan"),
        ({"quote": None}, "quotes nothing"),
        ({"citations": ["shop/gone.py:1"]}, "shop/gone.py:1, which does not exist"),
        ({"citations": [{"path": "shop/mailer.py", "line": 6}]}, "does not exist"),
        ({"attack": "See ../outside.py:1."}, "does not exist"),
        ({"severity": "DIRE"}, "known severity"),
        ({"dimension": "style"}, "no dimension"),
    ],
)
def test_any_other_is_dropped_with_the_reason(consult, change, reason):
    done = consult([SOUND | change])
    assert by("model", done) == []
    assert reason in done.err


def test_a_model_cannot_remove_lower_or_crowd_out_a_rules_finding(review, consult):
    lowered = SOUND | {"id": "ADV-001", "source": "rule", "quote": "Retry the upload forever", "severity": "LOW"}
    flood = [SOUND | {"severity": "HIGH", "attack": f"Attack {number}."} for number in range(9)]
    done = consult({"verdict": "PROCEED", "findings": [lowered, *flood]})
    assert by("rule", done) == by("rule", review(PLAN))
    assert (done.json["verdict"], done.json["omitted"]) == ("REVISE", 5)


@pytest.mark.parametrize(("dimension", "verdict"), [("error-propagation", "HARDEN"), ("scalability", "REVISE")])
def test_a_finding_that_repeats_a_rules_counts_once(consult, dimension, verdict):
    repeat = SOUND | {"quote": "Retry the upload forever", "dimension": dimension, "severity": "HIGH"}
    reply = [repeat, SOUND | {"severity": "HIGH"}]
    done = consult(reply)
    assert (done.json["verdict"], len(by("model", done))) == (verdict, 2)
    assert ("repeats ADV-001" in consult(reply, "--format", "text").out) == (verdict == "HARDEN")


def test_a_repeat_that_is_graver_than_the_rules_finding_counts(review, tmp_path):
    graver = SOUND | {"quote": "Cache the rates", "dimension": "scalability", "severity": "HIGH"}
    (tmp_path / "reply").write_text(json.dumps([graver]))
    assert review("# Shop\n\nCache the rates.\n", "--reply", tmp_path / "reply").json["verdict"] == "HARDEN"


@pytest.mark.parametrize(
    ("command", "timeout", "message"),
    [
        ("sleep 60", 0.2, "timed out"),
        ("exit 9", 60, "exit code 9"),
        ("echo lorem ipsum", 60, "no findings that can be read"),
        ("cat", 60, "no reply"),
    ],
)
def test_when_the_model_hangs_fails_or_prints_rubbish_the_rules_stand(review, command, timeout, message):
    done = review(PLAN, "--model-command", command, "--timeout", timeout)
    assert (done.code, done.json["findings"]) == (3, review(PLAN).json["findings"])
    assert message in done.err
    assert message in done.json["plans"][0]["model"]["error"]


def test_the_repository_cannot_name_a_model(repo):
    repo.commit({".goalint.yml": "version: 1\nmodel-command: touch ran\n", "plan.md": PLAN})
    assert repo.goalint("plan", "plan.md").code == 2
    assert not (repo.path / "ran").exists()
