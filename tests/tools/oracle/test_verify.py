"""`oracle verify` and `oracle ask`, with real commands as the model."""

import json
import os
import subprocess
import sys
import time

import pytest

GOOD = "Diagnosis: The total skips the last item (shop/cart.py:3).\nAction: Loop to the end.\n"
QUESTION = ("--question", "Why is the total short?", "shop/cart.py", "big.py:500")


@pytest.fixture
def shop(repo):
    big = "".join(f"line_{number} = {number}\n" for number in range(1, 1001))
    repo.write(
        {"shop/cart.py": "def total(items):\n    n = len(items)\n    return sum(items[: n - 1])\n", "big.py": big}
    )
    repo.write({"bundle.txt": repo.goalint("oracle", "bundle", *QUESTION).out, "good.txt": GOOD})
    return repo


def verify(shop, reply, *options):
    shop.write({"reply.txt": reply})
    return shop.goalint("oracle", "verify", "bundle.txt", "reply.txt", *options)


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        GOOD.replace("\n", " "),
        GOOD.replace("\n", "\r\n").encode("utf-16"),
        f"```\n{GOOD}```",
        "## Diagnosis\nIt slices. See `cart.py:2-3`.\n\n## Recommended action\nSum them:\n```py\nsum(items)\n```",
        "**Root cause:** line 3 of shop/cart.py drops an item.\n**Fix:** sum them all.",
        "DIAGNOSIS: It is short.\nCLAIMS:\n- ./shop/cart.py:3 slices\n- big.py#L500 is unrelated\nACTION: Sum them.",
        "1. Diagnosis: The slice drops one, as the code\nat shop/cart.py:3 shows.\n2. Action: Try it on "
        "localhost:8080.",
        json.dumps(
            {
                "diagnosis": "An item is dropped.",
                "claims": [{"text": "It slices.", "file": "shop/cart.py", "line": 3}],
                "action": "Sum them.",
            }
        ),
        json.dumps({"diagnosis": "An item is dropped.", "citations": ["shop/cart.py:3"], "action": "Sum them."}),
    ],
)
def test_a_grounded_reply_passes_whole_in_any_usual_form(shop, reply):
    done = verify(shop, reply)
    assert (done.code, done.err) == (0, "")
    assert done.out.endswith("\noracle.response\n")


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("The moon is to blame.", "cites no file:line"),
        ("The moon is in other.py:1.", "does not name one file"),
        ("The moon is in shop/cart.py:4.", "outside the lines"),
        ("The moon is in big.py:1.", "outside the lines"),
        ("The moon is in big.py:500-999999999.", "outside the lines"),
        ("The moon is in shop/cart.py:1 and big.py:999.", "outside the lines"),
    ],
)
def test_any_other_claim_is_stripped_with_a_warning(shop, claim, fault):
    done = verify(shop, f"{GOOD}Evidence:\n- {claim}\n- It counts at shop/cart.py:2.\n")
    assert done.code == 0
    assert "moon" not in done.out
    assert "It counts" in done.out
    assert fault in done.err


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "the reply is empty"),
        ("lorem ipsum", "no diagnosis and no action"),
        ("Diagnosis: It slices (shop/cart.py:3).", "no action"),
        ("Diagnosis: It slices (shop/cart.py:3).\nAction: none", "no action"),
        ("Diagnosis: shop/cart.py:3\nAction: Fix it.", "no diagnosis"),
        ("Diagnosis: It slices.\nAction: Fix it.", "diagnosis has no valid citation"),
        (
            "Diagnosis: It slices (big.py:1).\nEvidence: It counts (shop/cart.py:2).\nAction: Fix it.",
            "big.py:1 lies outside",
        ),
        ("Diagnosis: It slices (shop/cart.py:3).\nAction: Edit other.py:8.", "action has no valid citation"),
    ],
)
def test_a_reply_with_nothing_to_act_on_fails_with_the_reason(shop, reply, reason):
    done = verify(shop, reply, "--format", "json")
    assert (done.code, done.json["status"], done.json["action"]) == (1, "oracle.failed", None)
    assert reason in done.json["reason"]


def test_a_file_that_is_no_bundle_is_an_error(shop):
    done = shop.goalint("oracle", "verify", "good.txt", "bundle.txt")
    assert done.code == 2
    assert "not a bundle" in done.err


def test_ask_sends_the_bundle_and_ignores_its_echo(shop):
    done = shop.goalint("oracle", "ask", *QUESTION, "--model-command", "tee sent.txt; cat good.txt")
    assert (done.code, done.err) == (0, "")
    assert (shop.path / "sent.txt").read_text() == (shop.path / "bundle.txt").read_text()


@pytest.mark.parametrize(
    ("command", "timeout", "reason"),
    [
        ("sleep 60", 0.2, "timed out after 0.2 s"),
        ("echo out of memory >&2; exit 7", 60, "failed (exit code 7): out of memory"),
        ("no-such-model-program", 60, "was not found"),
        ("cat", 60, "printed no reply"),
        ("head -c 2000000 /dev/zero; sleep 60", 60, "printed more than"),
        (r"printf '\377\376\000'", 60, "no diagnosis"),
    ],
)
def test_a_model_that_hangs_fails_or_prints_rubbish(shop, command, timeout, reason):
    done = shop.goalint("oracle", "ask", *QUESTION, "--model-command", command, "--timeout", timeout)
    assert done.code == 1
    assert done.out.startswith("oracle.failed: ")
    assert reason in done.out


def test_a_cycle_is_dispatched_once_and_a_refused_bundle_does_not_spend_it(shop):
    def ask(cycle, *more):
        model = "echo >> calls; cat good.txt"
        return shop.goalint("oracle", "ask", *QUESTION, *more, "--model-command", model, "--cycle", cycle)

    assert [ask("../7", "gone.py").code, ask("../7", "--preview").code, ask("../7").code, ask("8").code] == [2, 0, 0, 0]
    again = ask("../7")
    assert again.code == 2
    assert "already dispatched" in again.err
    assert (shop.path / "calls").read_text() == "\n\n"


def test_a_detached_ask_returns_before_the_model_and_leaves_a_whole_result(shop):
    os.mkfifo(shop.path / "gate")
    result = shop.path / "result.json"
    result.write_text("an earlier result")
    options = ["--model-command", "cat gate good.txt", "--detach", "--result", result]
    done = subprocess.run(
        [sys.executable, "-m", "goalint", "oracle", "ask", *QUESTION, *options],
        cwd=shop.path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines()[-1] == str(result)
    assert not result.exists()
    (shop.path / "gate").write_text("")
    deadline = time.monotonic() + 60
    while not result.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert json.loads(result.read_text())["status"] == "oracle.response"
