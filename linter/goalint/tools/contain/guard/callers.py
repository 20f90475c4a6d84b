"""Prepares the caller, which is the program that loads a guard, on a copy of the project that the user is in."""

from __future__ import annotations

import json
import os
import re
import string
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from goalint.analyses.runners.copies import Copy, FreshCopy
from goalint.analyses.runners.go.toolchain import BUILD_TEST, go_toolchain, hidden_tests, overlay
from goalint.analyses.runners.python.environment import find_environment
from goalint.analyses.runners.toolchain import Toolchain
from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.base.errors import GoalintError
from goalint.base.escape import printable, shorten
from goalint.engine.facts.outline import Language
from goalint.repo.snapshot.ranges import open_tree
from goalint.repo.snapshot.trees import Folder, Snapshot
from goalint.tools.contain.guard.target import GuardTarget

INSIDE = "goalint_guard"
"""The name of the package `inside`, in the sandbox."""
_BUILD_SECONDS = 600
_SHOWN_CHARACTERS = 600
_EXPORTED = "GoalintGuard"


class Workspace(NamedTuple):
    """The user's tree with its copy, and the folder of it that the user is in."""

    tree: Snapshot
    copy: Copy
    folder: str

    @property
    def cwd(self) -> Path:
        return self.copy.root / self.folder

    def as_in_project(self, text: str) -> str:
        """Names the project in place of its copy, whose path differs from run to run."""
        return text.replace(str(self.copy.root), self.tree.root)


class Caller(NamedTuple):
    target: GuardTarget
    argv: list[str]
    toolchain: Toolchain


def copy_project(jail: Path) -> Workspace:
    tree = open_tree(".")
    folder = os.path.relpath(os.getcwd(), os.path.realpath(tree.root))
    if folder != "." and not any(path.startswith(f"{folder}/") for path in tree.entries):
        tree, folder = Folder("."), "."  # The repository around this folder ignores it.
    copy = FreshCopy(tree, jail)
    for file in resources.files(f"{__package__}.inside").iterdir():
        if file.name.endswith(".py"):
            copy.put(f"{INSIDE}/{file.name}", file.read_bytes())
    return Workspace(tree, copy, "" if folder == "." else folder)


def prepare_caller(target: GuardTarget, workspace: Workspace, sandbox: Sandbox, python: str | None) -> Caller:
    if target.language is Language.GO:
        return _go_caller(target, workspace, sandbox)
    environment = find_environment(workspace.tree, workspace.folder, python)
    argv = [environment.interpreter, str(workspace.copy.jail / INSIDE / "caller.py"), target.place, target.name]
    return Caller(target, argv, environment.toolchain(workspace.copy))


def _go_caller(target: GuardTarget, workspace: Workspace, sandbox: Sandbox) -> Caller:
    """Builds the caller as a test, since only a test can see unexported names and import a package `main`."""
    copy, toolchain = workspace.copy, go_toolchain()
    is_folder = target.place.startswith(".")
    folder = os.path.normpath(os.path.join(workspace.folder, target.place if is_folder else ""))
    if not (copy.root / folder).is_dir() or not (copy.root / folder).resolve().is_relative_to(copy.root):
        raise GoalintError(f"cannot call {target.text}: the project has no folder {target.place}")

    def go(*argv: str) -> str:
        result = sandbox.run(toolchain.job(argv, copy, folder, _BUILD_SECONDS))
        if not result.ok:
            cause = _go_fault(workspace.as_in_project(result.stderr)) or f"`go {argv[1]}` failed"
            raise GoalintError(f"cannot call {target.text}: {cause}")
        return result.stdout

    package = json.loads(go("go", "list", "-find", "-json", "." if is_folder else target.place))
    files: dict[str, bytes | None] = {}
    if package.get("Module", {}).get("Main"):
        home, name = os.path.relpath(package["Dir"], copy.root), _EXPORTED
        # The package's own tests may not compile, or may have a TestMain.
        files |= hidden_tests(copy, home)
        export = f"package {package['Name']}\n\nfunc {name}() interface{{}} {{ return {target.name} }}\n"
        files[f"{home}/goalint_export_test.go"], name = export.encode(), f"{name}()"
    else:
        home, name = os.path.join(folder, INSIDE), target.name
        (copy.root / home).mkdir(exist_ok=True)
    template = string.Template(resources.files(f"{__package__}.inside").joinpath("caller.go.in").read_text("utf-8"))
    source = template.substitute(package=package["Name"], import_path=json.dumps(package["ImportPath"]), name=name)
    files[f"{home}/goalint_caller_test.go"] = source.encode()
    program = str(copy.jail / "goalint-caller")
    go(*BUILD_TEST, overlay(copy, "guard", files), "-o", program, str(copy.root / home))
    return Caller(target, [program], toolchain._replace(writable=()))


def _go_fault(output: str) -> str:
    """The compiler's messages, without the places in goalint's own files."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith(("#", "FAIL"))]
    # Matches `./goalint_export_test.go:3:42: `.
    messages = (re.sub(r"^\S*goalint[^/\s]*(?:/\d+)?\.go:[\d:]+ ", "", line) for line in lines)
    advice = "\nThe sandbox has no network: run `go mod download` first." if "GOPROXY=off" in output else ""
    return shorten(printable("; ".join(messages)), _SHOWN_CHARACTERS) + advice
