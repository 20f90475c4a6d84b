"""Finds the processes that a test's own commands left behind, by a word on their command lines."""

import contextlib
import time
from pathlib import Path


def processes_with(word: object) -> list[str]:
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if str(word) in (line := path.read_bytes().decode(errors="replace")):
                found.append(line)
    return found


def eventually(condition, seconds: float = 30) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
