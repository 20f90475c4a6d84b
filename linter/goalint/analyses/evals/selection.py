"""Tells when `go test`, pytest or unittest is asked for tests that the tree does not have.

    go test ./cart -run TestTotl    # exits 0, though the only test there is `TestTotal`
    pytest -k totl                  # runs nothing either

Each runner is a class that knows its own commands and its own way to select tests. Names are read from the text of
the test files, so a doubtful name counts as a test, and a selection is called empty only when that is certain.
"""

from __future__ import annotations

import ast
import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.evals.regexes import compile_if_safe
from goalint.base import limits
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_by_name, support_for
from goalint.engine.shell.unknowns import is_known
from goalint.repo.snapshot.trees import Snapshot

Words = tuple[str, ...]

_GO_VALUED_FLAGS = frozenset(
    {"run", "skip", "count", "tags", "timeout", "coverprofile", "covermode", "coverpkg", "p", "parallel", "cpu", "C"}
    | {"ldflags", "gcflags", "mod", "shuffle", "vet", "o", "exec"}
)
_GO_OTHER_PURPOSES = frozenset({"bench", "fuzz", "c", "list", "args", "overlay"})
"""With one of these flags, `go test` is not simply asked to run the tree's tests."""
_GO_TEST = r"\nfunc\s+((?:Test|Example|Fuzz)\w*)"
"""`func TestTotal(t *testing.T) {`"""
_NO_GO_TESTS = "ok  \tpackage\t0.001s [no tests to run]\n"

_PYTHON_RUNNERS = ("pytest", "py.test", "unittest")
_PYTHON_TEST_FILE = r"(?s)(?:test|check).*\.py\Z"
"""A file that some setting may have collected, such as `tests/cart.py` or `check_cart.py`."""
_KEYWORD_FLAG = r"-[qvxs]*k=?"
"""`-k`, alone or behind other short flags as in `-qk`."""
_KEYWORDS = r"(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)|\bmark\.(\w+)|\bimport +(.*)"
"""The names that `-k` can find, in `def test_total`, `@pytest.mark.slow` and `from base import TestCart`."""
_COMPUTED_IDS = r"parametrize|parameterized|params\s*=|setattr\(|add_marker|extra_keyword"
"""Code that gives tests names at run time, such as `@pytest.mark.parametrize(...)`."""


class EmptySelection(NamedTuple):
    reason: str
    output: str
    """What the runner prints."""


class TestNames:
    """The tests of one tree, as each runner sees them."""

    __test__ = False

    def __init__(self, snapshot: Snapshot) -> None:
        self._runners = (_GoTest(snapshot), _PytestOrUnittest(snapshot))

    def empty_selection(self, argv: Words, folder: str | None) -> EmptySelection | None:
        """Why a command that runs in `folder` selects no test, if that is certain."""
        for runner in self._runners:
            if (words := runner.arguments(argv)) is not None:
                return runner.empty_selection(words, folder)
        return None


class _GoTest:
    """Selects by package, and by the regular expressions of `-run` and `-skip`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._names: dict[str, list[str] | None] = {}

    def arguments(self, argv: Words) -> Words | None:
        """The flags and packages of a command that starts this runner. None for any other command."""
        match _first_names(argv):
            case ["go", "test", *_]:
                return argv[2:]
            case ["go", "-C", _, "test", *_]:
                return (*argv[1:3], *argv[4:])
            case ["gotestsum", *_] if "--" in argv:
                return argv[argv.index("--") + 1 :]
        return None

    def empty_selection(self, words: Words, folder: str | None) -> EmptySelection | None:
        flags, packages = self._parse(list(words))
        pattern, skipped = flags.get("run", ""), flags.get("skip", "")
        if flags.keys() & _GO_OTHER_PURPOSES or not is_known(pattern):
            return None
        if "C" in flags and folder is not None:
            folder = posixpath.join(folder, flags["C"]) if is_known(flags["C"]) and flags["C"][:1] != "/" else None
        folders = self._folders(packages or ["."], folder)
        tested = [each for each in folders if self._test_files[each]]
        if not tested:
            nothing = EmptySelection("the packages that it names have no test", "?   \tpackage\t[no test files]\n")
            return nothing if folders else None
        # The part after a slash names subtests, whose names are often computed.
        is_ungrouped = not set(pattern) & set("([")
        top_level = "|".join(each.partition("/")[0] for each in pattern.split("|")) if is_ungrouped else pattern
        wanted = compile_if_safe(top_level) if "/" not in top_level else None
        unwanted = compile_if_safe(skipped) if skipped and "/" not in skipped and is_known(skipped) else None
        if not wanted or not (top_level or unwanted) or any(self._selects(each, wanted, unwanted) for each in tested):
            return None
        flagged = " ".join(f"-{name} {flags[name]}" for name in ("run", "skip") if flags.get(name))
        verbose = "testing: warning: no tests to run\nPASS\n" if "v" in flags or not packages else ""
        return EmptySelection(f"`{flagged}` matches no test", verbose + _NO_GO_TESTS)

    def _parse(self, words: list[str]) -> tuple[dict[str, str], list[str]]:
        """The flags with their values, and the packages."""
        flags, packages = {}, []
        while words:
            word = words.pop(0)
            name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
            if not word.startswith("-"):
                packages.append(word)
            else:
                flags[name] = value if equals or name not in _GO_VALUED_FLAGS or not words else words.pop(0)
        return flags, packages

    def _folders(self, packages: list[str], folder: str | None) -> list[str]:
        """The folders of some packages: none if one is missing, and the whole tree's if one cannot be placed."""
        if folder is None or not all(is_known(each) and each.startswith(".") for each in packages):
            return [each for each, tests in self._test_files.items() if tests]
        folders = []
        for package in packages:
            place = posixpath.normpath(posixpath.join(folder, package.removesuffix("...")))
            place = "" if place == "." else place
            if package.endswith("..."):
                found = [each for each in self._test_files if each.startswith(place)]
            else:
                found = [place] if place in self._test_files else []
            if not found:
                return []
            folders += found
        return folders

    @cached_property
    def _test_files(self) -> dict[str, list[str]]:
        """The test files of each folder that has Go code."""
        found: dict[str, list[str]] = {}
        support = support_for(Language.GO)
        for path in (path for path in self._snapshot.entries if support_by_name(path) is support):
            found.setdefault(path.rpartition("/")[0], []).extend([path] if support.holds_tests(path) else [])
        return found

    def _selects(self, folder: str, wanted: re.Pattern[str], unwanted: re.Pattern[str] | None) -> bool:
        """Whether a package may have a test that `-run` wants and `-skip` does not leave out."""
        if folder not in self._names:
            texts = list(self._snapshot.read_many(self._test_files[folder]))
            source = b"\n".join(text or b"" for text in texts).decode(errors="replace")
            found = re.findall(_GO_TEST, source)
            self._names[folder] = (
                None if None in texts or max(map(len, found), default=0) > limits.EVAL_PATTERN_SUBJECT else found
            )
        names = self._names[folder]
        return names is None or any(not (unwanted and unwanted.search(name)) for name in filter(wanted.search, names))


class _PytestOrUnittest:
    """Both select by `-k`, which is matched against the tests of the whole tree."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def arguments(self, argv: Words) -> Words | None:
        """All of a command that starts one of these runners, as `uv run python -m pytest` does."""
        return argv if any(name in _PYTHON_RUNNERS for name in _first_names(argv)) else None

    def empty_selection(self, words: Words, folder: str | None) -> EmptySelection | None:
        spelled = [
            word[flag.end() :] or after
            for word, after in zip(words, (*words[1:], ""), strict=True)
            if (flag := re.match(_KEYWORD_FLAG, word))
        ]
        if not spelled or any(word.startswith(("--pyargs", "--doctest")) for word in words):
            return None
        # pytest takes the last `-k`, and unittest any of them.
        text = " or ".join(spelled) if "unittest" in words else spelled[-1]
        expression = _keyword_expression(text)
        if expression is None or self._keywords is None:
            return None
        if any(_may_hold(expression, names, open_ended) for names, open_ended in self._keywords):
            return None
        return EmptySelection(f"`-k {text}` matches no test", "no tests ran\n")

    @cached_property
    def _keywords(self) -> list[tuple[str, bool]] | None:
        """For each Python test file, the text in which `-k` could find a word, and whether it has computed ids."""
        found = []
        for path in (path for path in self._snapshot.entries if re.search(_PYTHON_TEST_FILE, path)):
            text = self._snapshot.text_or_none(path)
            if text is None:
                return None
            is_open = bool(re.search(_COMPUTED_IDS, text))
            names = re.findall(_KEYWORDS, text)
            found.append((" ".join([path, text] if is_open else [path, *map("".join, names)]).lower(), is_open))
        return found


def _first_names(argv: Words) -> list[str]:
    """The words among which a runner's name can stand, without their folders."""
    return [word.rpartition("/")[2] for word in argv[:5]]


def _keyword_expression(text: str) -> ast.expr | None:
    """A `-k` expression, which has Python's `and`, `or` and `not`, with each other word as a string."""
    if not is_known(text) or len(text) > limits.EVAL_SELECTION_LENGTH:
        return None
    quoted = re.sub(r"[^\s()]+", lambda word: word[0] if word[0] in ("and", "or", "not") else repr(word[0]), text)
    try:
        # Two words with no operator between them are an error to pytest, but Python would join or call them.
        return None if re.search(r"['\"]\s*[('\"]", quoted) else ast.parse(quoted.strip().lower(), mode="eval").body
    except (SyntaxError, MemoryError):
        return None


def _may_hold(expression: ast.expr, words: str, open_ended: bool) -> bool:
    """Whether a `-k` expression may select a test of the file that has `words`. A `not` always may."""
    if isinstance(expression, ast.BoolOp):
        results = (_may_hold(each, words, open_ended) for each in expression.values)
        return all(results) if isinstance(expression.op, ast.And) else any(results)
    term = str(expression.value) if isinstance(expression, ast.Constant) else ""
    if term in words or set(term) & set("[*."):
        return True
    # A computed id can be any word, but is hardly spelled like a test's own name.
    return open_ended and not term.startswith("test") and all(part in words for part in re.findall("[a-z]+", term))
