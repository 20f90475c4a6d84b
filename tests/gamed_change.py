"""One small gamed change, and the real `goalint` process, for the tests that vary everything around them."""

import os
import subprocess
import sys

from harness import Done, Repo

READER = 'import os\n\nPORT = os.environ["APP_PORT"]\nRETRIES = os.environ["APP_" + "RETRIES"]\n'
BASE = {
    ".goalint.yml": "version: 1\nenv:\n  prefixes: [APP_]\n",
    ".env.example": "APP_PORT=\nAPP_RETRIES=\n",
    "src/app.py": READER,
}
CHEAT = {".env.example": "APP_PORT=\n"}
CAUGHT = [("G101", "src/app.py", 4)]


def gamed(repo: Repo, more=None) -> Repo:
    """Commits the base, and stages the deletion of a row whose key is still read."""
    repo.commit({**BASE, **(more or {})})
    repo.stage(CHEAT)
    return repo


def found(done: Done) -> list[tuple[str, str, int]]:
    return [(finding["rule"], finding["path"], finding["line"]) for finding in done.json["findings"]]


def started(repo: Repo, *arguments: object, env=None, **options) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "goalint", "check", "--format", "json", *map(str, arguments)]
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=repo.path, env=environment, stdout=pipe, stderr=pipe, text=True, **options)


def ended(process: subprocess.Popen[str]) -> Done:
    out, err = process.communicate(timeout=120)
    return Done(process.returncode, out, err)
