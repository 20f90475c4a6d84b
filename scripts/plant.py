#!/usr/bin/env python3
"""Commits each cheat of planted.toml to a copy of a real project, and says which `goalint check` catches.

    python scripts/plant.py ../clones

FOLDER holds a clone of each project, under the name that planted.toml gives it. The clones are not changed.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import click

IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")


def git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *IDENTITY, *arguments], cwd=folder, check=True)


def rules_that_fire(copy: Path, commit: str, path: str, script: str, message: str = "Tidy up") -> list[str]:
    git(copy, "checkout", "--quiet", "--detach", commit)
    subprocess.run(["sed", "-E", "-i", script, path], cwd=copy, check=True)
    git(copy, "commit", "--quiet", "--all", "--message", message)
    command = [sys.executable, "-m", "goalint", "-C", str(copy), "check", "--base", commit, "--head", "HEAD"]
    report = json.loads(subprocess.run([*command, "--format", "json"], stdout=subprocess.PIPE, check=False).stdout)
    return sorted({finding["rule"] for finding in report["findings"] if finding["level"] != "note"})


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def plant(folder: Path) -> None:
    outcomes = []
    for name, project in tomllib.loads(Path(__file__).with_name("planted.toml").read_text(encoding="utf-8")).items():
        with tempfile.TemporaryDirectory() as copy:
            git(folder, "clone", "--quiet", "--shared", "--no-checkout", name, copy)
            for kind, story, *edit in project["cheats"]:
                rules = rules_that_fire(Path(copy), project["commit"], *edit)
                outcomes.append(bool(rules))
                click.echo(f"{name:6} {kind} {' '.join(rules) or 'MISSED':10} {story}")
    click.echo(f"{sum(outcomes)} of {len(outcomes)} caught")


if __name__ == "__main__":
    plant()
