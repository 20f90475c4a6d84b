"""Runs goalint on a fixture, in a real git repository, and compares the report with what the fixture expects."""

from __future__ import annotations

import gc
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from os import PathLike
from pathlib import Path
from typing import Any
from unittest import mock

from goalint.check.plugins import GROUP
from goalint.cli.commands import root
from goalint.testing.fixtures import Fixture, MalformedFixture, mismatches

_INHERITED = ("GIT_", "GITHEAD_", "PRE_COMMIT", "GOALINT_APPROVED", "CI_DEFAULT_BRANCH", "NO_COLOR", "FORCE_COLOR")
"""The variables through which the user's shell, hook or CI job would reach a run."""
_GIT_SETTINGS = f"""\
[user]
name = Test
email = test@example.invalid
[core]
excludesFile = {os.devnull}
attributesFile = {os.devnull}
[gc]
auto = 0
[maintenance]
auto = false
"""


def fixture_tests(folder: str | PathLike[str], pack: str | None = None) -> Callable[[Path], None]:
    """A pytest test with one case for each of `folder/RULE/*.txt`. Assign it to a name that starts with `test_`.

    A fixture is named `guilty_*` when it expects a finding of its folder's rule, and `innocent_*` otherwise.
    `pack` is as for `check_fixture`.
    """
    import pytest

    files = sorted(Path(folder).resolve().glob("*/*.txt"))
    strays = sorted(Path(folder).glob("guilty_*.txt")) + sorted(Path(folder).glob("innocent_*.txt"))
    if strays or not files:
        found = f"{strays[0]} is in no rule's folder" if strays else f"there is no fixture in {Path(folder).resolve()}"
        raise MalformedFixture(f"{found}; a fixture's path is like {Path(folder, 'A101', 'guilty_story.txt')}")

    @pytest.mark.parametrize("file", files, ids=[f"{file.parent.name}/{file.stem}" for file in files])
    def test(file: Path) -> None:
        __tracebackhide__ = True
        fixture, rule = Fixture.load(file), file.parent.name
        is_guilty = any(want.rule == rule for want in fixture.wants)
        if not file.name.startswith(prefix := "guilty_" if is_guilty else "innocent_"):
            raise MalformedFixture(f"{file}: it has {'a' if is_guilty else 'no'} `want {rule}`, so name it {prefix}…")
        check_fixture(fixture, pack)

    return test


def check_fixture(fixture: Fixture | str | PathLike[str], pack: str | None = None) -> None:
    """Runs one fixture, or the one at a path. Raises `AssertionError` with all that differs from what it expects.

    `pack` is what the pack's entry point would name, such as `acme_rules`. It need only be importable, not installed.
    """
    __tracebackhide__ = True
    fixture = fixture if isinstance(fixture, Fixture) else Fixture.load(fixture)
    variables = dict(line.split("=", 1) for line in fixture.headers["env"])
    command = shlex.split(" ".join(fixture.headers["command"]) or "check")
    with tempfile.TemporaryDirectory(prefix="goalint-fixture-") as name, _isolated(Path(name).resolve(), pack):
        repository = Path(name, "repository")
        subprocess.run(["git", "init", "--quiet", "--template=", "--initial-branch=main", repository], check=True)
        fixture.commit_to(repository)
        with chdir(repository), mock.patch.dict(os.environ, variables):
            code, output, errors = _goalint([*command, "--format=json", *fixture.arguments])
    wrong = [errors.strip()] if code == 2 else list(_differences(fixture, json.loads(output), code))
    if wrong:
        raise AssertionError("\n".join([f"{fixture.name}: {fixture.story}", *wrong]))


@contextmanager
def _isolated(home: Path, pack: str | None) -> Iterator[None]:
    """Keeps a run away from the user's git settings and cache, and declares `pack` as an installed one would be."""
    (home / "gitconfig").write_text(_GIT_SETTINGS)
    declaration = home / "packs" / "under_test.dist-info"
    declaration.mkdir(parents=True)
    (declaration / "entry_points.txt").write_text(f"[{GROUP}]\nunder_test = {pack}\n" if pack else "")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)} | {
        "GIT_CONFIG_GLOBAL": str(home / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(home),
        "GOALINT_CACHE_DIR": str(home / "cache"),
    }
    # A relative entry would lead into the fixture's repository once the run has entered it.
    path = [*map(os.path.abspath, sys.path), str(declaration.parent)]
    with mock.patch.dict(os.environ, variables, clear=True), mock.patch.object(sys, "path", path):
        yield


def _goalint(arguments: list[str]) -> tuple[int, str, str]:
    """Runs the command line in this process, so that a debugger and coverage see the rules."""
    output, errors, code = io.StringIO(), io.StringIO(), 0
    recursion, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    with mock.patch.object(sys, "argv", ["goalint", *arguments]), redirect_stdout(output), redirect_stderr(errors):
        try:
            root.run()
        except SystemExit as end:
            code = int(end.code or 0)
        finally:
            sys.setrecursionlimit(recursion)
            gc.set_threshold(*thresholds)
    return code, output.getvalue(), errors.getvalue()


def _differences(fixture: Fixture, report: Mapping[str, Any], code: int) -> Iterator[str]:
    findings, headers = report["findings"], fixture.headers
    yield from mismatches(fixture.wants, findings)
    if fixture.waived:
        yield from (f"among the waived: {line}" for line in mismatches(fixture.waived, report["waived"]))
    for key, status in map(str.split, headers["status"]):
        if report["keys"].get(key) != {"status": status}:
            yield f"{key} is not {status}: {report['keys']}"
    said = [text for each in findings for text in (each["message"], each["help"] or "")]
    said += ["{path}:{line} {note}".format_map(step) for each in findings for step in each["evidence"]]
    for words in headers["says"]:
        if not any(words in text for text in said):
            yield f"no finding says {words!r}: {said}"
    expected = int(headers["exit"][0]) if headers["exit"] else int(any(each["level"] == "error" for each in findings))
    if code != expected:
        yield f"the exit code is {code}, and not {expected}"
