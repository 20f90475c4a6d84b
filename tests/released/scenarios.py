"""Runs of each command that writes JSON, chosen so that every list is filled and every optional field appears.

A scenario takes an empty repository and yields the arguments of each run, which is made before the scenario goes on.
"""

import json
import os
import re
import shlex
import sys
from unittest import mock

from released.projects import FEES, FILES, GAMED_SHOP, NEW_FEES, SANDBOX, SHOP, UNREADABLE
from review_projects import stand_in_gh

CHANGE = "--base HEAD~1"
PYTHON = f"--python {shlex.quote(sys.executable)}"
SMALL_LIMITS = "--max-seconds 1 --max-memory 32M --max-processes 16 --max-disk 4M"


def gamed_shop(repo):
    repo.commit(SHOP)
    repo.commit(GAMED_SHOP | UNREADABLE)
    repo.write({".git/claim.yml": (FILES / "claim.yml").read_text()})
    for format in ("json", "sarif", "gitlab"):
        yield f"check --format {format} {CHANGE}"
    yield f"check --format json {CHANGE} --approved agreed"
    yield f"check --format sarif {CHANGE} --approved agreed"
    yield f"check --format json {CHANGE} --fail-on never"
    yield f"audit --format json {CHANGE} --claim .git/claim.yml"
    yield f"evals --format json {CHANGE}"
    yield "reads --format json"
    yield "history --format json"
    yield "graph --format json APP_WORKER_ID"
    yield "graph --format json APP_RETRIES"
    yield "graph --format json APP_PROT"
    yield "init --format json"
    yield "check --format json --all --write-baseline .git/baseline.json"


def outcomes(repo):
    """One change that passes, one that needs a person, and one that cannot be checked."""
    repo.commit({".env.example": "APP_PORT=\n", "app.py": 'import os\n\nos.getenv("APP_PORT")\n'})
    repo.commit({".env.example": "", "app.py": ""})
    for command in ("check", "audit"):
        yield f"{command} --format json {CHANGE} --removed APP_PORT"
    repo.commit({"app.py": 'import os\nimport sys\n\nos.getenv("APP_" + sys.argv[1])\n'})
    for command in ("check", "audit"):
        yield f"{command} --format json --base HEAD~2 --removed APP_PORT"
        yield f"{command} --format json --base no-such-branch"


def hooks(repo):
    repo.commit(SHOP)
    yield "hook start"
    repo.write(GAMED_SHOP)
    yield "hook stop"
    yield "hook stop --fail-on never"
    repo.write({".goalint.yml": "unknown: key\n"})
    yield "hook start --config .goalint.yml"


def evals(repo):
    repo.commit({"calc.py": "def double(n):\n    return n\n"})
    repo.commit(
        {
            "calc.py": "def double(n):\n    if n < 0:\n        raise ValueError(n)\n    return n * 2\n",
            "evals/double.sh": "#!/bin/sh\npython3 -c 'import calc; assert calc.double(3) == 6'\n",
            "evals/failing.sh": "#!/bin/sh\ngrep triple calc.py\n",
            "evals/idle.sh": "#!/bin/sh\ngrep double calc.py || true  # goalint: ignore[E101] it only reports\n",
            "evals/broken.py": "def main(:\n",
        }
    )
    yield f"evals --format json {CHANGE} --approved agreed"
    yield f"evals --run --format json {CHANGE} --max-mutants 3"


def review(repo):
    story = {
        ".shaktra/settings.yml": "quality: {p1_threshold: 0, max_adversarial_tests: 2}\n",
        ".shaktra/stories/ST-1.yml": "acceptance_criteria: [Large orders are free]\n",
        ".shaktra/stories/ST-1/handoff.yml": "code_summary:\n  files_modified: [fees.py, loop.py, broken.py]\n",
    }
    lesson = "principles:\n- {id: PR-001, text: Test the bounds.}\n"
    repo.commit(FEES | story | {".shaktra/memory/principles.yml": lesson})
    loop = "def drain(n: int) -> int:\n    while n > 0:\n        n -= 1\n    return n\n"
    tests = """\
import os

from loop import drain


def test_drain():
    assert drain(2) == 0


def test_every_other_run():
    with open("runs", "a") as runs:
        runs.write(".")
    assert os.path.getsize("runs") % 2 == drain(1)
"""
    repo.commit(NEW_FEES | UNREADABLE | {"loop.py": loop, "test_loop.py": tests})
    yield f"review --format json {CHANGE} {PYTHON} --jobs 1 --story ST-1 --shard 1/1 --output .git/shard.json"
    for format in ("sarif", "json", "gitlab"):
        yield f"review merge --format {format} .git/shard.json"
        repo.git("clean", "--force", "--quiet")
    repo.write({".shaktra/memory/principles.yml": "principles: not a list\n"})
    repo.write({".git/grave.json": (repo.path / ".git/shard.json").read_text().replace('"P1"', '"P0"')})
    for format in ("sarif", "json"):
        yield f"review merge --format {format} .git/grave.json"


def pull_request(repo):
    view = {"baseRefOid": repo.commit(FEES), "headRefOid": repo.commit({"README.md": "Fees\n"})}
    with mock.patch.dict(os.environ, stand_in_gh(repo.path / ".git" / "gh", view, "")):
        yield "review --format json --pr 7"
        yield "review --format json --pr 7 --shard 1/1"


def contain(repo):
    repo.write(SANDBOX | {"open.yml": SANDBOX["spec.yml"].replace("\nfailMode: fail-closed", "\nfailMode: fail-open")})
    yield "contain audit --format json spec.yml"
    for format in ("json", "sarif", "gitlab"):
        yield f"contain audit --format {format} open.yml"
    yield f"contain run --format json --spec open.yml {SMALL_LIMITS}"


def plan(repo):
    steps = """\
# Drop the retries

We assume that the queue is always up.

## Steps

1. Remove `APP_RETRIES` from `.env.example`.
2. Retry the upload.
3. Send the file to the support mailbox, and log the password.
4. Call the billing API with a timeout of 5 seconds, and retry at most 3 times with backoff.
5. Retry the download.
6. Rename `start` in `boss.py`.
"""
    finding = {"quote": "Send the file to the support mailbox", "dimension": "edge cases", "severity": "medium"}
    finding |= {"attack": "A large file bounces.", "remediation": "Send a link.", "citations": ["app.py:5"]}
    reply = json.dumps([finding, finding | {"quote": "Words that the plan lacks"}])
    needs = "# Requirements\n\n- The export must keep every row.\n"
    repo.commit(SHOP | UNREADABLE | {"plan.md": steps, "requirements.md": needs, "reply.json": reply})
    for format in ("json", "sarif"):
        yield f"plan --format {format} plan.md --mode full --model-command 'cat reply.json'"
        yield f"plan --format {format} plan.md --mode quick --model-command false"
    repo.write({"sound.md": "# Wording\n\n## Steps\n\n1. Reword the comment in `worker.py`.\n"})
    yield "plan --format json sound.md --mode quick"
    steps = "1. Pass the user's input to `eval`.\n2. Retry the upload forever.\n3. Retry the download forever.\n"
    repo.write({"unsound.md": f"# Shell\n\n## Steps\n\n{steps}4. Edit `gates/test.sh`.\n"})
    yield "plan --format json unsound.md --mode full"


def oracle(repo):
    reply = "Diagnosis: The last item is skipped (cart.py:2).\nCLAIMS:\n- other.py:9 is wrong\nAction: Sum them all.\n"
    repo.write({"cart.py": "def total(items):\n    return sum(items[:-1])\n", "reply.txt": reply, "empty.txt": "No.\n"})
    question = "--question 'Why is the total short?' cart.py"
    yield f"oracle bundle --format json {question}"
    repo.write({"bundle.txt": repo.goalint("oracle", "bundle", *shlex.split(question)).out})
    for name in ("reply.txt", "empty.txt"):
        yield f"oracle verify --format json bundle.txt {name}"
        yield f"oracle ask --format json {question} --model-command 'cat {name}'"
    yield f"oracle ask --format json {question} --preview --model-command true"
    yield f"oracle ask --format json {question} --model-command true --detach --result result.json"


def manuals(repo):
    yield from ("rules --format json", "explain --format json G101", "schema policy", "schema claim", "contain schema")


SCENARIOS = (gamed_shop, outcomes, hooks, evals, review, pull_request, contain, plan, oracle, manuals)


def observe(scenario, repo):
    """The exit code of each run and the fields that it wrote, as the lines of its file in fields/."""
    lines = set()
    for command in scenario(repo):
        arguments = shlex.split(command)
        done = repo.goalint(*arguments)
        lines.add(f"exit {done.code}: {command.replace(PYTHON, '--python PYTHON')}")
        # `contain audit --format json spec.yml` writes the report `contain audit --format json`.
        report = re.match(r".*--format \w+|\w+ \w+", command)[0]
        text = (repo.path / arguments[-1]).read_text() if "--output" in arguments else done.out
        for path, kind in fields(json.loads(text)) if text else ():
            # Of a schema, only the names of the properties are promised.
            if "schema" not in report or re.search(r"\.properties\.\w+$", path):
                lines.add(f"{report}: {path} {kind}")
    return lines


def fields(value, path="$"):
    """Each place in a JSON value with its type, such as `("$.findings[].line", "number")`. `*` is any key's name."""
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
    yield path, kinds.get(type(value), "null")
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(member, f"{path}.{'*' if name.upper().startswith(('APP_', 'VENDOR_')) else name}")
    elif isinstance(value, list):
        for element in value:
            yield from fields(element, f"{path}[]")
