"""Reads a shell script as a file with one job of one step."""

from __future__ import annotations

from goalint.formats.ci.files import Format
from goalint.formats.ci.model import DEFAULT_JOB, CiFile, Job, Step
from goalint.formats.model import snippet_at


def read(path: str, text: str) -> CiFile:
    # husky runs its hooks with `sh -e`, whatever their first line says.
    shell = "sh -e" if path.startswith(".husky/") else shell_of(text)
    step = Step(DEFAULT_JOB, path, 1, snippet_at(text, 1), shell, has_expressions=False)
    return CiFile(path, Format.SCRIPT, (Job(DEFAULT_JOB, 1, (step,)),))


def shell_of(script: str) -> str:
    """`sh` with the flags of the `#!` line. `#!/usr/bin/env -S bash -eu` gives `sh -eu {0}`."""
    words = script.partition("\n")[0].split() if script.startswith("#!") else []
    program = next((place for place, word in enumerate(words) if word.endswith("sh")), len(words))
    return " ".join(["sh", *words[program + 1 :], "{0}"])
