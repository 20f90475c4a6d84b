"""Tells when `go test`, pytest or unittest is asked for tests that the tree does not have."""

from __future__ import annotations

import ast
import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.evals.regexes import LONGEST_SUBJECT, compile_tame
from goalint.analyses.evals.shell.unknowns import is_known
from goalint.repo.snapshot.trees import Snapshot

_GO_VALUED = frozenset(
    {"run", "skip", "count", "tags", "timeout", "coverprofile", "covermode", "coverpkg", "p", "parallel", "cpu", "C"}
    | {"ldflags", "gcflags", "mod", "shuffle", "vet", "o", "exec"}
)
_GO_OTHER_PURPOSES = frozenset({"bench", "fuzz", "c", "list", "args", "overlay"})
_NO_GO_TESTS = "ok  \tpackage\t0.001s [no tests to run]\n"
_PYTHON_RUNNERS = ("pytest", "py.test", "unittest")
_LONGEST_EXPRESSION = 1000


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
        names = [word.rpartition("/")[2] for word in argv[:5]]
        if names[:2] == ["go", "test"]:
            return self._go(list(argv[2:]), folder)
        if names[:2] == ["go", "-C"] and names[3:4] == ["test"]:
            return self._go([*argv[1:3], *argv[4:]], folder)
        if names[0] == "gotestsum" and "--" in argv:
            return self._go(list(argv[argv.index("--") + 1 :]), folder)
        if any(name in _PYTHON_RUNNERS for name in names):
            return self._python(argv)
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
        pattern, skipped = flags.get("run", ""), flags.get("skip", "")
        if flags.keys() & _GO_OTHER_PURPOSES or not is_known(pattern):
            return None
        if "C" in flags and folder is not None:
            folder = posixpath.join(folder, flags["C"]) if is_known(flags["C"]) and flags["C"][:1] != "/" else None
        folders = self._go_packages(packages or ["."], folder)
        tested = [each for each in folders if self._go_tests[each]]
        if not tested:
            nothing = EmptySelection("the packages that it names have no test", "?   \tpackage\t[no test files]\n")
            return nothing if folders else None
        # The part after a slash names subtests, whose names are often computed.
        plain = not set(pattern) & set("([")
        tops = "|".join(each.partition("/")[0] for each in pattern.split("|")) if plain else pattern
        wanted = compile_tame(tops) if "/" not in tops else None
        unwanted = compile_tame(skipped) if skipped and "/" not in skipped and is_known(skipped) else None
        if not wanted or not (tops or unwanted) or any(self._selects(each, wanted, unwanted) for each in tested):
            return None
        flagged = " ".join(f"-{name} {flags[name]}" for name in ("run", "skip") if flags.get(name))
        verbose = "testing: warning: no tests to run\nPASS\n" if "v" in flags or not packages else ""
        return EmptySelection(f"`{flagged}` matches no test", verbose + _NO_GO_TESTS)

    def _go_packages(self, packages: list[str], folder: str | None) -> list[str]:
        """The folders of some packages: none if one is missing, and the whole tree's if one cannot be placed."""
        if folder is None or not all(is_known(each) and each.startswith(".") for each in packages):
            return [each for each, tests in self._go_tests.items() if tests]
        folders = []
        for package in packages:
            place = posixpath.normpath(posixpath.join(folder, package.removesuffix("...")))
            place = "" if place == "." else place
            if package.endswith("..."):
                found = [each for each in self._go_tests if each.startswith(place)]
            else:
                found = [place] if place in self._go_tests else []
            if not found:
                return []
            folders += found
        return folders

    @cached_property
    def _go_tests(self) -> dict[str, list[str]]:
        """The test files of each folder that has Go code."""
        found: dict[str, list[str]] = {}
        for path in (path for path in self._snapshot.entries if path.endswith(".go")):
            found.setdefault(path.rpartition("/")[0], []).extend([path] if path.endswith("_test.go") else [])
        return found

    def _selects(self, folder: str, wanted: re.Pattern[str], unwanted: re.Pattern[str] | None) -> bool:
        if folder not in self._names:
            texts = list(self._snapshot.read_many(self._go_tests[folder]))
            source = b"\n".join(text or b"" for text in texts).decode(errors="replace")
            found = re.findall(r"\nfunc\s+((?:Test|Example|Fuzz)\w*)", source)
            self._names[folder] = None if None in texts or max(map(len, found), default=0) > LONGEST_SUBJECT else found
        names = self._names[folder]
        return names is None or any(not (unwanted and unwanted.search(name)) for name in filter(wanted.search, names))

    def _python(self, argv: tuple[str, ...]) -> EmptySelection | None:
        spelled = [
            word[flag.end() :] or after
            for word, after in zip(argv, (*argv[1:], ""), strict=True)
            if (flag := re.match(r"-[qvxs]*k=?", word))
        ]
        if not spelled or any(word.startswith(("--pyargs", "--doctest")) for word in argv):
            return None
        # pytest takes the last `-k`, and unittest any of them.
        text = " or ".join(spelled) if "unittest" in argv else spelled[-1]
        expression = _keyword_expression(text)
        if expression is None or self._keywords is None:
            return None
        if any(_may_hold(expression, words, open_ended) for words, open_ended in self._keywords):
            return None
        return EmptySelection(f"`-k {text}` matches no test", "no tests ran\n")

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


def _keyword_expression(text: str) -> ast.expr | None:
    """A `-k` expression, which has Python's `and`, `or` and `not`, with each other word as a string."""
    if not is_known(text) or len(text) > _LONGEST_EXPRESSION:
        return None
    quoted = re.sub(r"[^\s()]+", lambda word: word[0] if word[0] in ("and", "or", "not") else repr(word[0]), text)
    try:
        return None if re.search(r"['\"]\s*[('\"]", quoted) else ast.parse(quoted.strip().lower(), mode="eval").body
    except (SyntaxError, MemoryError):
        return None


def _may_hold(expression: ast.expr, words: str, open_ended: bool) -> bool:
    if isinstance(expression, ast.BoolOp):
        results = (_may_hold(each, words, open_ended) for each in expression.values)
        return all(results) if isinstance(expression.op, ast.And) else any(results)
    term = str(expression.value) if isinstance(expression, ast.Constant) else ""
    if term in words or set(term) & set("[*."):
        return True
    # A computed id can be any word, but is hardly spelled like a test's own name.
    return open_ended and not term.startswith("test") and all(part in words for part in re.findall("[a-z]+", term))
