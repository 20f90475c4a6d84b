"""What more than one analysis needs to know of the usual command-line tools."""

import posixpath
from collections.abc import Callable

GREP_LETTERS = {
    "--quiet": "q",
    "--silent": "q",
    "--count": "c",
    "--invert-match": "v",
    "--ignore-case": "i",
    "--regexp": "e",
    "--fixed-strings": "F",
    "--extended-regexp": "E",
    "--recursive": "r",
    "--line-regexp": "x",
    "--word-regexp": "w",
}
"""The short option that each of grep's long ones stands for."""

PATH_PARTS: dict[str, Callable[[str], str]] = {
    "dirname": lambda path: posixpath.dirname(path.rstrip("/")) or ".",
    "basename": lambda path: posixpath.basename(path.rstrip("/")),
}
"""What each of these prints for one operand."""
