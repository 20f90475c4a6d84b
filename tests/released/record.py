"""Runs a released goalint on the scenarios, and writes down its fields and the files that it makes.

PYTHONPATH=tests python -m released.record PROGRAM [NAME...]    # at a release

NAME is a scenario, or one of the functions below that keep a file. With none, all are run.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Done, Repo
from released.projects import FEES, FILES, GAMED_SHOP, NEW_FEES, SANDBOX, SHOP, UNREADABLE
from released.scenarios import CHANGE, PYTHON, SCENARIOS, SMALL_LIMITS, observe

FIELDS = Path(__file__).parent / "fields"


class ReleasedRepo(Repo):
    """A repository in which `goalint` is an installed program."""

    def __init__(self, path, program):
        super().__init__(path)
        self._program = program

    def goalint(self, *arguments, env=None):
        command = [self._program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, input="", capture_output=True, text=True, check=False)
        return Done(done.returncode, done.stdout, done.stderr)


def policy(repo):
    repo.commit(SHOP | {".goalint.yml": None})
    repo.goalint("init", "--output", ".goalint.yml")
    shutil.copy(repo.path / ".goalint.yml", FILES / "init.yml")


def baseline(repo):
    repo.commit(SHOP | GAMED_SHOP | UNREADABLE)
    repo.goalint("check", "--all", "--write-baseline", FILES / "baseline.json")


def memory(repo):
    repo.commit(FEES)
    repo.commit(NEW_FEES)
    repo.goalint(*shlex.split(f"review {CHANGE} {PYTHON}"))
    shutil.copytree(repo.path / ".goalint", FILES / "review", dirs_exist_ok=True)


def containment(repo):
    repo.write(SANDBOX)
    repo.goalint("contain", "run", "--spec", "spec.yml", "--record", FILES / "containment.json", *SMALL_LIMITS.split())


def main(program, *names):
    os.environ.pop("PYTHONPATH", None)
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"GOALINT_CACHE_DIR": f"{folder}/cache", "GIT_CONFIG_GLOBAL": os.devnull}
        for each in (*SCENARIOS, policy, baseline, memory, containment):
            if names and each.__name__ not in names:
                continue
            repo = ReleasedRepo(Path(folder, each.__name__), program)
            if each in SCENARIOS:
                lines = sorted(observe(each, repo))
                (FIELDS / f"{each.__name__}.txt").write_text("".join(f"{line}\n" for line in lines))
            else:
                each(repo)


if __name__ == "__main__":
    main(*sys.argv[1:])
