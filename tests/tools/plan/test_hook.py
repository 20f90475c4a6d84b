"""The published `goalint-plan` hook, run by pre-commit, takes the same files for plans as the command does."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

HOOKS = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"
PLANS = ["docs/plans/a.md", "docs/team/plans/b.txt", "specs/001-cart/plan.md", ".topia/features/c/plan.md", "rfcs/d.md"]
OTHERS = ["README.md", "docs/plans/README.md", "docs/plans/requirements.md", "specs/001-cart/notes.md", "words.txt"]


def run_hook(repo):
    hook = next(each for each in yaml.safe_load(HOOKS.read_text()) if each["id"] == "goalint-plan")
    hook |= {"language": "system", "entry": f"{sys.executable} -m {hook['entry']}"}
    config = repo.path.parent / "config.yaml"
    config.write_text(json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
    repo.git("add", ".")
    command = [sys.executable, "-m", "pre_commit", "run", "--config", config]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)


def test_the_hook_and_the_command_find_the_same_plans(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path.parent / "pre-commit-home"))
    repo.commit({".goalint.yml": "version: 1\nplans: [rfcs/*.md]\n"})
    repo.write(dict.fromkeys(OTHERS, "Retry forever.\n") | {"words.txt": ""})
    done = run_hook(repo)
    assert (done.returncode, "nothing reviewed" in done.stdout) == (0, True)

    repo.write(dict.fromkeys(PLANS, "Retry forever.\n"))
    done = run_hook(repo)
    assert done.returncode == 1
    assert sorted(line.split()[2] for line in done.stdout.split("\n") if line.startswith("Review of")) == sorted(PLANS)
    found = repo.goalint("plan", "--staged", "--format", "json").json["plans"]
    assert sorted(each["path"] for each in found) == sorted(PLANS)
