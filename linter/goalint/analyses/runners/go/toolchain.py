"""Finds the Go toolchain, and sets it up to work offline with a build cache of goalint's own."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Mapping

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.toolchain import Toolchain
from goalint.base.cache import default_folder
from goalint.base.errors import GoalintError

BUILD_TEST = ("go", "test", "-c", "-vet=off", "-gcflags=-e", "-ldflags=-s -w")
"""`-e` lists every error, so that one round finds all the generated code that does not compile."""


def go_toolchain() -> Toolchain:
    program = shutil.which("go")
    if program is None:
        raise GoalintError("go is not on PATH, and there is Go code to run; install Go")
    asked = [program, "env", "GOROOT", "GOMODCACHE"]
    offline = {**os.environ, "GOTOOLCHAIN": "local"}
    answer = subprocess.run(asked, cwd="/", env=offline, capture_output=True, text=True, check=False)
    if answer.returncode or len(answer.stdout.splitlines()) != 2:
        raise GoalintError(f"`go env` failed: {answer.stderr.strip()}")
    root, modules = answer.stdout.splitlines()
    cache = os.path.abspath(os.path.join(default_folder(), "go-build"))
    variables = {
        "PATH": os.pathsep.join([os.path.join(root, "bin"), os.environ.get("PATH", os.defpath)]),
        "GOROOT": root,
        "GOMODCACHE": modules,
        "GOCACHE": cache,
        "GOFLAGS": "-buildvcs=false",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
    }
    return Toolchain([root, modules], [cache], variables)


def hidden_tests(copy: Copy, folder: str) -> dict[str, None]:
    """For an overlay that leaves out a package's own tests."""
    return dict.fromkeys(os.path.join(folder, each.name) for each in (copy.root / folder).glob("*_test.go"))


def overlay(copy: Copy, name: str, files: Mapping[str, bytes | None]) -> str:
    """The flag that makes a build see `files` in place of the copy's own. None hides a file."""
    replaced = {
        str(copy.root / path): "" if data is None else copy.put(f"goalint-{name}/{number}.go", data)
        for number, (path, data) in enumerate(files.items())
    }
    return "-overlay=" + copy.put(f"goalint-{name}/overlay.json", json.dumps({"Replace": replaced}).encode())
