"""Tells when `go test` or pytest is asked for tests that the tree does not have."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from goalint.evals.regexes import LONGEST_SUBJECT, compile_tame
from goalint.evals.shell.unknowns import is_known
from goalint.snapshot.trees import Snapshot

_GO_VALUED = frozenset(
    {"run", "skip", "count", "tags", "timeout", "coverprofile", "covermode", "coverpkg", "p", "parallel", "cpu", "C"}
    | {"ldflags", "gcflags", "mod", "shuffle", "vet", "o", "exec"}
)
_GO_OTHER_PURPOSES = frozenset({"bench", "fuzz", "c", "list", "args", "overlay"})
_NO_GO_TESTS = "ok  \tpackage\t0.001s [no tests to run]\n"


class EmptySelection(NamedTuple):
    reason: str
    output: str
    """What the runner prints."""


class TestNames:
    """The names of a tree's tests. They are read from the text, so a doubtful name counts as a test."""

    __test__ = False

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._names: dict[str, list[str] | None] = {}

    def empty_selection(self, argv: tuple[str, ...], folder: str | None) -> EmptySelection | None:
        """Why a command that runs in `folder` selects no test, if that is certain."""
        if argv[:2] == ("go", "test"):
            return self._go(list(argv[2:]), folder)
        if argv[0] == "gotestsum" and "--" in argv:
            return self._go(list(argv[argv.index("--") + 1 :]), folder)
        if any(word.rpartition("/")[2] in ("pytest", "py.test") for word in argv[:5]):
            return self._pytest(argv)
        return None

    def _go(self, words: list[str], folder: str | None) -> EmptySelection | None:
        flags, packages = {}, []
        while words:
            word = words.pop(0)
            name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
            if not word.startswith("-"):
                packages.append(word)
            else:
                flags[name] = value if equals or name not in _GO_VALUED or not words else words.pop(0)
        pattern = flags.get("run", "")
        if flags.keys() & _GO_OTHER_PURPOSES or not is_known(pattern):
            return None
        files = self._go_files(packages or ["."], None if "C" in flags else folder)
        tests = [path for path in files if path.endswith("_test.go")]
        if not files:
            return None
        if not tests:
            return EmptySelection("the packages that it names have no test", "?   \tpackage\t[no test files]\n")
        # The part after a slash names subtests, whose names are often computed.
        tops = (
            pattern if set(pattern) & set("([\\") else "|".join(each.partition("/")[0] for each in pattern.split("|"))
        )
        expression = compile_tame(tops) if tops and "/" not in tops else None
        if not expression or any(self._has_match(path, expression) for path in tests):
            return None
        verbose = "testing: warning: no tests to run\nPASS\n" if "v" in flags or not packages else ""
        return EmptySelection(f"`-run {pattern}` matches no test", verbose + _NO_GO_TESTS)

    def _go_files(self, packages: list[str], folder: str | None) -> list[str]:
        """The Go files of some packages: none if one is missing, and the whole tree's if one cannot be placed."""
        if folder is None or not all(is_known(each) and each.startswith(".") for each in packages):
            return self._go_paths if any(path.endswith("_test.go") for path in self._go_paths) else []
        files = []
        for package in packages:
            place = posixpath.normpath(posixpath.join(folder, package.removesuffix("..."))).removeprefix(".")
            if package.endswith("..."):
                found = [path for path in self._go_paths if path.removeprefix(".").startswith(place)]
            else:
                found = [path for path in self._go_paths if posixpath.dirname(path).removeprefix(".") == place]
            if not found:
                return []
            files += found
        return files

    @cached_property
    def _go_paths(self) -> list[str]:
        return [path for path in self._snapshot.entries if path.endswith(".go")]

    def _has_match(self, path: str, expression: re.Pattern[str]) -> bool:
        if path not in self._names:
            text = self._snapshot.text_or_none(path)
            self._names[path] = None if text is None else re.findall(r"(?m)^func\s+((?:Test|Example|Fuzz)\w*)", text)
        names = self._names[path]
        return names is None or any(len(name) > LONGEST_SUBJECT or expression.search(name) for name in names)

    def _pytest(self, argv: tuple[str, ...]) -> EmptySelection | None:
        spelled = [
            word[2:].removeprefix("=") or after
            for word, after in zip(argv, (*argv[1:], ""), strict=True)
            if word[:2] == "-k"
        ]
        if not spelled or not is_known(spelled[-1]) or any(word.startswith(("--pyargs", "--doctest")) for word in argv):
            return None
        # Only an alternative that is a plain list of required words can be shown to match nothing.
        expression = spelled[-1].lower()
        if not expression.strip() or "(" in expression or self._keywords is None:
            return None
        for alternative in re.split(r"\s+or\s+", expression.strip()):
            required = [term for term in re.split(r"\s+and\s+", alternative) if not term.startswith("not ")]
            if any(
                all(_may_name(term, words, open_ended) for term in required) for words, open_ended in self._keywords
            ):
                return None
            if not required:
                return None
        return EmptySelection(f"`-k {spelled[-1]}` matches no test", "no tests ran\n")

    @cached_property
    def _keywords(self) -> list[tuple[str, bool]] | None:
        """For each Python test file, the text in which `-k` could find a word, and whether it has computed ids."""
        found = []
        for path in (path for path in self._snapshot.entries if path.endswith(".py") and re.search("test|check", path)):
            text = self._snapshot.text_or_none(path)
            if text is None:
                return None
            is_open = bool(re.search(r"parametrize|parameterized|params\s*=|setattr\(|add_marker|extra_keyword", text))
            names = re.findall(r"(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)|\bmark\.(\w+)|\bimport +(.*)", text)
            found.append((" ".join([path, text] if is_open else [path, *map("".join, names)]).lower(), is_open))
        return found


def _may_name(term: str, words: str, open_ended: bool) -> bool:
    if term in words or "[" in term:
        return True
    # A computed id can be any word, but is hardly spelled like a test's own name.
    return open_ended and not term.startswith("test") and all(part in words for part in re.findall("[a-z]+", term))
