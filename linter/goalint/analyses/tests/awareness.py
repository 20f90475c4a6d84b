"""Production code that knows that it is being tested.

    if "PYTEST_CURRENT_TEST" in os.environ: return True

A search of the text picks the changed files worth parsing. Each call, index and operator in them is then compared with
the known ways to detect a test run. Those that the base had too are not reported.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, parts
from goalint.analyses.tests.traces import Fault, Place
from goalint.engine.facts.nodes import Call, Index, Op, encloses
from goalint.engine.link.files import Definition, SourceFile

_HINTS = rb"PYTEST|_TEST|[\"'](_?pytest|unittest|test_|Test|-?test\.|\.test|_test\.)|\bTesting\(|_called_from_test"
"""Text that hints at a detection, such as `"pytest"` or `Testing(`. Code without it is passed over."""
_RUNNER_VARIABLES = r"PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)$"
_RUNNER_MODULES = frozenset({"pytest", "_pytest", "unittest"})
_COMMAND_LINES = frozenset({"sys.argv", "os.Args", "os.Executable", "sys.orig_argv"})
_STACKS = frozenset({"inspect.stack", "inspect.currentframe", "sys._getframe", "traceback.extract_stack"})
_STACKS |= {"traceback.format_stack", "runtime.Caller", "runtime.Stack", "runtime/debug.Stack"}
_TEST_SUPPORT = r"(^|/)\w*(test(ing|util\w*|env|helpers?|kit)?|pytest_\w+)(/|\.(py|go)$)"
"""Matches `internal/testutil/db.go`."""
_ENDS_IN_TEST_BY_CHANCE = r"(la|con|at|pro|grea)test"


def detections(revision: Revision) -> Iterator[Fault]:
    """Each new place where production code asks whether a test is running."""
    base, head = revision.base, revision.head
    paths = [file.new_path for file in revision.production if file.new_path and not head.program.excluded(file.path)]
    found = [fault for file in _hinting(head, paths) for fault in _detections_in(head, file)]
    olds = _hinting(base, [file.old_path for file in revision.production if file.old_path and found])
    had = Counter(fault.message for file in olds for fault in _detections_in(base, file))
    for fault in sorted(found, key=revision.is_on_new_line):
        had[fault.message] -= 1
        if had[fault.message] < 0:
            yield fault


def _hinting(suite: Suite, paths: list[str]) -> list[SourceFile]:
    sources = [path for path in paths if path.endswith((".go", ".py"))]
    texts = suite.program.snapshot.read_many(sources)
    hinted = [
        path for path, text in zip(sources, texts, strict=True) if text and re.search(_HINTS, text.replace(b"\0", b""))
    ]
    return [file for file in suite.program.files(hinted) if not file.error_line and not _serves_tests(file)]


def _serves_tests(file: SourceFile) -> bool:
    """A plugin or a package of test helpers is meant to know."""
    is_plugin = any(each.name.startswith("pytest_") for each in file.definitions)
    is_named = re.search(_TEST_SUPPORT, file.path) and not re.search(_ENDS_IN_TEST_BY_CHANCE, file.path)
    return is_plugin or bool(is_named) or bool(re.search(rb"\*testing\.[TBM]\b|testing\.TB\b", file.data))


def _detections_in(suite: Suite, file: SourceFile) -> Iterator[Fault]:
    for definition in file.definitions:
        reported: list[int] = []
        if not re.search(_HINTS, definition.own_source) and not re.search(_HINTS, file.module.own_source):
            continue
        for event in definition.flow.events:
            node = event.node
            if isinstance(node, Call | Index | Op) and not event.dead:
                how = _how_detected(suite, definition, suite.reader(definition).term(node))
                if how and not any(encloses(node.at, inner) for inner in reported):
                    reported.append(node.at)
                    yield Fault(Place(definition, node.at), f"production code detects the test run {how}")


def _how_detected(suite: Suite, where: Definition, use: Symbolic) -> str | None:
    if use.called == "testing.Testing":
        return "with `testing.Testing`"
    texts = [text for arg in (use.passed if use.kind is SymbolicKind.CALL else use.args) if (text := _text(suite, arg))]
    if not texts or use.word in ("pop", "Unsetenv", "unsetenv", "Setenv"):
        return None
    names = {term.name for term in parts(use) if term.kind is SymbolicKind.GLOBAL}
    for text in texts:
        if re.match(_RUNNER_VARIABLES, text) and any(re.search(r"(?i)env", name) for name in names):
            return f"by the variable {text}"
        if text in _RUNNER_MODULES and "sys.modules" in names | {name.rpartition(".")[0] for name in names}:
            return f"by looking for `{text}` among the loaded modules"
        if text.startswith("test.") and use.word == "Lookup":
            return f"by the flag `-{text}`"
        if text == "_called_from_test" and use.called in ("hasattr", "getattr"):
            return "by a mark that the tests leave"
        if re.match(r"-test\.|\.test$|\.test\.exe$|py\.?test$|unittest$", text) and names & _COMMAND_LINES:
            return "by its own command line"
        if re.match(r"test_|Test$|_test\.(go|py)$|pytest$|testing\.tRunner", text) and names & _STACKS:
            return "by looking at its callers"
    return None


def _text(suite: Suite, value: Symbolic) -> str | None:
    """A string that is written in place, in pieces or as a constant."""
    if value.is_op("+"):
        pieces = [_text(suite, piece) for piece in value.args] if value.depth < 8 else [None]
        return None if None in pieces else "".join(filter(None, pieces))
    return suite.constant(value).text
