"""Finds what an interpreter needs to see inside the sandbox, without running it."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
from collections.abc import Iterator

_MOST_LINKS = 40
_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")


def python_mounts(interpreter: str) -> list[str]:
    """The parts of a Python's virtual environment and of the installation behind it.

    A prefix is never shown whole, because it can be a home folder or `~/.local`.
    """
    program = os.path.abspath(shutil.which(interpreter) or interpreter)
    programs = [program, os.path.realpath(program)]
    while os.path.islink(program) and len(programs) < _MOST_LINKS:
        program = os.path.normpath(os.path.join(os.path.dirname(program), os.readlink(program)))
        programs.append(program)
    prefixes = [os.path.dirname(os.path.dirname(each)) for each in programs]
    prefixes += [os.path.dirname(home) for prefix in prefixes if (home := _base_folder(prefix))]
    parts = [os.path.join(prefix, part) for prefix in prefixes for part in _PARTS]
    return [path for path in dict.fromkeys([*parts, *_borrowed_packages(prefixes[0])]) if os.path.exists(path)]


def _borrowed_packages(prefix: str) -> Iterator[str]:
    """Other environments' packages that a `.pth` file adds. An editable project stays hidden: its copy is to load."""
    for path in glob.glob(os.path.join(glob.escape(prefix), "lib", "python*", "site-packages", "*.pth")):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            # Finds `/opt/venv/lib/python3.11/site-packages`, as a whole line or in quotes.
            yield from re.findall(r"""(?m)(?:^|['"])(/[^'"\n]*/(?:site|dist)-packages)/?(?:$|['"])""", file.read())


def _base_folder(prefix: str) -> str | None:
    """Where the interpreter is that a virtual environment was made from."""
    try:
        with open(os.path.join(prefix, "pyvenv.cfg"), encoding="utf-8", errors="replace") as file:
            settings = [line.partition("=") for line in file]
    except OSError:
        return None
    return next((value.strip() for name, _, value in settings if name.strip() == "home"), None)
