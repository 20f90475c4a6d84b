"""What a path says about a file: its language, and whether a toolchain takes it for a test or an example."""

import re

from goalint.base.places import Role
from goalint.engine.facts.outline import Language

_SUFFIXES = {
    **dict.fromkeys(("sh", "bash", "zsh", "ksh", "bats", "envrc", "bashrc", "profile"), Language.SHELL),
    **dict.fromkeys(("py", "pyw", "wsgi"), Language.PYTHON),
    "go": Language.GO,
}
_SHEBANG = rb"(?:\xef\xbb\xbf)?#![^\n]*?[/ !](?:(python|pypy|uv run)|(?:ba|da|k|z|a)?sh\b)"
_TEST_FOLDERS = frozenset({"test", "tests", "testdata", "__tests__"})
_EXAMPLE_FOLDERS = frozenset({"examples", "example", "_examples", "docs", "doc"})


def language_by_name(path: str) -> Language | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _SUFFIXES.get(suffix.lower()) if dot else None


def may_be_script(path: str) -> bool:
    """Whether only the first line can tell the file's language."""
    return "." not in path.rpartition("/")[2][1:]


def language_by_shebang(data: bytes) -> Language | None:
    found = re.match(_SHEBANG, data[:200])
    return None if found is None else Language.PYTHON if found.group(1) else Language.SHELL


def role_by_name(path: str) -> Role:
    """The role that a file has unless production code imports, sources or launches it."""
    *folders, name = path.split("/")
    if name.endswith(".go"):
        # The Go toolchain builds a package called `test` like any other.
        is_test = name.endswith("_test.go") or "testdata" in folders
    else:
        stem, _, suffix = name.rpartition(".") if "." in name else (name, "", "")
        is_test = (
            stem.startswith(("test_", "test-"))
            or stem.endswith(("_test", "-test", ".test", ".spec"))
            or name in ("conftest.py", "tests.py")
            or suffix == "bats"
            or not _TEST_FOLDERS.isdisjoint(folders)
        )
    if is_test:
        return Role.TEST
    return Role.PRODUCTION if _EXAMPLE_FOLDERS.isdisjoint(folders) else Role.EXAMPLE
