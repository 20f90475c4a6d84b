"""Small projects for reviews to run on."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import Done, Repo

SHIPPING = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n"
STRONG = "from shop import fee\n\n\ndef test_fee():\n    assert [fee(49), fee(50), fee(51)] == [5, 0, 0]\n"
WEAK = "from shop import fee\n\n\ndef test_fee():\n    assert fee(1) == 5\n"
NO_PROBES = {".goalint.yml": "review: {max_adversarial_tests: 0, mutation_timeout: 5}\n"}


def changed(repo: Repo, base: dict, head: dict) -> Repo:
    """Commits `base`, and leaves `head` in the working tree."""
    repo.commit(base)
    repo.write(head)
    return repo


def review(repo: Repo, *arguments: object, env: dict | None = None) -> Done:
    python = () if "--python" in arguments or (repo.path / ".venv").exists() else ("--python", sys.executable)
    return repo.goalint("review", "--format", "json", *python, *arguments, env=env)


def survivors(done: Done) -> list[str]:
    return [each["change"] for each in done.json["mutation"]["survivors"]]


def bugs(done: Done) -> dict[tuple[str, str], str]:
    findings = (each for each in done.json["findings"] if each["test"])
    return {(each["function"], each["kind"]): each["severity"] for each in findings}


def files_of(repo: Repo) -> dict[str, bytes]:
    paths = (each for each in repo.path.rglob("*") if each.is_file() and ".git" not in each.parts)
    return {each.relative_to(repo.path).as_posix(): each.read_bytes() for each in paths}


def outside(repo: Repo, *command: str) -> subprocess.CompletedProcess[str]:
    """Runs a command in the repository, as its owner would."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True, check=False)


def stand_in_gh(folder: Path, view: dict, diff: str) -> dict[str, str]:
    """The variables under which `gh pr view` and `gh pr diff` give these answers."""
    folder.mkdir()
    (folder / "view").write_text(json.dumps(view))
    (folder / "diff").write_text(diff)
    (folder / "gh").write_text(
        '#!/bin/sh\n[ "$3" = 7 ] || { echo "no pull request $3" >&2; exit 1; }\ncat "${0%/*}/$2"\n'
    )
    (folder / "gh").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
