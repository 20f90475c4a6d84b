"""Real git repositories, and the command line run in this process."""

import io
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from goalint.cli.commands import root

Files = Mapping[str, str | bytes | None]


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code != 2, self.err
        return json.loads(self.out)

    @property
    def rules(self) -> list[str]:
        """The rule of each finding in a JSON report."""
        return [finding["rule"] for finding in self.json["findings"]]


def goalint(*arguments: object, cwd: Path | str = ".", env: Mapping[str, str] | None = None) -> Done:
    """Runs the command line as the `goalint` program does."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        chdir(cwd),
        mock.patch.dict(os.environ, env or {}),
        mock.patch.object(sys, "argv", ["goalint", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            root.run()
        except SystemExit as end:
            code = int(end.code or 0)
    return Done(code, out.getvalue(), err.getvalue())


class Repo:
    """A git repository on the branch `main`."""

    def __init__(self, path: Path, *init: str) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "--quiet", "--template=", "--initial-branch=main", *init)

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = ["git", *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, capture_output=True, text=True, errors="replace", check=False)

    def git(self, *arguments: object) -> str:
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files: Files) -> None:
        """Writes files in the working tree. None deletes one."""
        for name, content in files.items():
            path = self.path / name
            path.unlink(missing_ok=True)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def stage(self, files: Files | None = None) -> None:
        self.write(files or {})
        self.git("add", "--all")

    def commit(self, files: Files | None = None, message: str = "Change something") -> str:
        """Commits the working tree with these files, and gives the commit's id."""
        self.stage(files)
        self.git("commit", "--quiet", "--allow-empty", "--no-verify", "--message", message)
        return self.git("rev-parse", "HEAD")

    def goalint(self, *arguments: object, env: Mapping[str, str] | None = None) -> Done:
        return goalint(*arguments, cwd=self.path, env=env)

    def check(self, *arguments: object, env: Mapping[str, str] | None = None) -> Done:
        """`goalint check --format json`."""
        return self.goalint("check", "--format", "json", *arguments, env=env)
