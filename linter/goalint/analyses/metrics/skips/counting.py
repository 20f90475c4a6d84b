"""Lists a tree's skipped tests. A test is evaluated only if it, or a helper of it, spells a word of skipping."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from goalint.analyses.metrics.model import Item
from goalint.analyses.tests.accounting.conditions import Machines
from goalint.analyses.tests.discovery import TestKind, functions_of, is_test_code, last_name
from goalint.analyses.tests.evaluation.machine import Machine
from goalint.analyses.tests.evaluation.runs import Run, Skip
from goalint.analyses.tests.skips import MARKS, own_skips
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import op
from goalint.analyses.tests.traces import Place
from goalint.base import limits
from goalint.engine.facts.nodes import Call, dotted, walk
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program

_HINT = rb"(?i)skip|xfail|expectedFailure"
_FIRST_LINES = 8
_CALLS = frozenset({"pytest.skip", "pytest.xfail", "self.skipTest", "t.Skip", "t.Skipf", "t.SkipNow"})
# Matches `marks=` in a `pytest.param`, and `skip:` in a row of a Go table.
_MARK_IN_A_ROW = r"marks ?=|(?i:skip)\w*:"
# Matches the lines that switch off a whole file or class of tests.
_SWITCHED_OFF = rb"(?m)^// ?(?:go:|\+)build (?:ignore|never|skip|disabled?)\b|__test__ = False"


class When(IntEnum):
    """How often a skip is taken."""

    SOMETIMES = 0
    """On some machines."""
    USUALLY = 1
    """Under a condition that holds in the project's usual run."""
    ALWAYS = 2


class Skipped(NamedTuple):
    test: Definition
    skip: Skip
    when: When
    row: tuple[str, ...] = ()
    """The values of the row that is skipped, when it is not the whole test."""


def skipped_in(program: Program, paths: Sequence[str]) -> Iterator[Item]:
    suite, machines = Suite(program), Machines(program, program)
    helpers = _Helpers(suite)
    for path in (each for each in paths if is_test_code(program, each)):
        words, data = helpers.near(path), next(program.snapshot.read_many([path])) or b""
        is_off = re.search(_SWITCHED_OFF, data)
        is_suspect = is_off or re.search(_HINT, data) or (words and words & program.words([path])[path])
        if not is_suspect or (file := program.file(path)) is None:
            continue
        hidden = [each.definition for each in suite.tests(file).values() if each.hidden] if is_off else []
        for test in hidden:
            detail = Skipped(test, Skip(Place.of(test), ()), When.ALWAYS)
            yield Item(test.qualified_name, test.site, kind="skip", is_counted=False, detail=detail)
        machine = Machine(program, file.language, {})
        for test in (each for each in _suspects(suite, file, words) if each not in hidden):
            yield from _items_of(machine.run(test, limits.SKIP_STEPS if _skips_early(test) else None), machines)


def _skips_early(test: Definition) -> bool:
    """Whether the start of a test has all its words of skipping, and no table with marks."""
    lines = test.own_source.split(b"\n")[test.site.line - test.file.line(test.at) :]
    return not re.search(_HINT, b"".join(lines[_FIRST_LINES:])) and b"marks" not in test.own_source


def may_skip(definition: Definition) -> bool:
    return re.search(_HINT, definition.own_source) is not None


class _Helpers:
    """The names of the fixtures and helpers that always skip, which a test may use without a word of skipping."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._by_folder: dict[str, set[str]] = {}

    def near(self, path: str) -> set[str]:
        return {name for folder in ancestors(path)[1:] for name in self._in(folder)}

    def _in(self, folder: str) -> set[str]:
        if folder not in self._by_folder:
            program, suite = self._suite.program, self._suite
            paths = [each for each in program.snapshot.listdir(folder) if is_test_code(program, each)]
            shared = [each for each in paths if each == joined(folder, "conftest.py") or re.search("help|util", each)]
            functions = (each for file in program.files(shared) for each in functions_of(file) if may_skip(each))
            self._by_folder[folder] = {
                each.name
                for each in functions
                if each not in suite.tests(each.file) and any(not skip.conditions for skip in own_skips(suite, each))
            }
        return self._by_folder[folder]


def _suspects(suite: Suite, file: SourceFile, helpers: set[str]) -> Iterator[Definition]:
    """The collected tests that spell a word of skipping, or use something of their file that does."""
    tests = suite.tests(file)
    others = [each for each in file.definitions[1:] if each not in tests and may_skip(each)]
    names = helpers | {each.name for each in others} | {each.owner for each in others if each.owner}
    top = file.module.own_source
    for each in file.imports:  # An imported mark is for the tests that name it, and not for all.
        names |= {each.alias or each.name} if re.search(_HINT, f"{each.module} {each.name}".encode()) else set()
        top = top.replace(file.source(each).encode(), b"") if each.name else top
    is_for_all = re.search(_HINT, top) or any("autouse" in each.words for each in others)
    for test, collected in tests.items():
        is_run = collected.kind is not TestKind.BENCHMARK and (not collected.hidden or collected.on_request)
        if is_run and (is_for_all or test.owner in names or may_skip(test) or names & test.words):
            yield test


def _items_of(run: Run, machines: Machines) -> Iterator[Item]:
    found_skips = [Skipped(run.test, each, when_taken(each, run, machines)) for each in run.skips]
    skips = sorted(found_skips or _as_written(run.test), key=lambda each: each.when)
    by_row = {_values_in(each.skip): each for each in skips}
    # A mark on the whole test shows on each of its rows.
    is_whole = () in by_row or (len({(each.skip.place, each.when) for each in skips}) == 1 and _covers_all_rows(run))
    for row, found in [((), skips[-1])] if is_whole else by_row.items():
        place = found.skip.row if row else None
        name = run.test.qualified_name + (f"[{place.excerpt}]" if place else "")
        kind, identity = "xfail" if "fail" in found.skip.verb else "skip", (run.test.qualified_name, row, found.when)
        site, is_real = place.site if place else run.test.site, found.when > When.SOMETIMES
        yield Item(name, site, identity, kind, is_real=is_real, detail=found._replace(row=row))


def _as_written(test: Definition) -> Iterator[Skipped]:
    """The marks and calls that are named for skipping, and that the evaluator does not know or never reaches."""
    for mark in (each for each in test.node.decorators if last_name(each) in MARKS):
        has_condition = (
            isinstance(mark, Call) and last_name(mark) != "skip" and (mark.args or "condition" in dict(mark.keywords))
        )
        yield Skipped(test, Skip(Place(test, mark.at), ()), When.SOMETIMES if has_condition else When.ALWAYS)
    for call in (each for each in walk(test.node.body) if isinstance(each, Call) and dotted(each.callee) in _CALLS):
        yield Skipped(test, Skip(Place(test, call.at), ()), When.SOMETIMES)


def _covers_all_rows(run: Run) -> bool:
    skipped = {each.row for each in run.skips}
    return all(each.row in skipped for each in run.assertions) and not any(_is_marked(each) for each in run.skips)


def _is_marked(skip: Skip) -> bool:
    return bool(skip.row and re.search(_MARK_IN_A_ROW, skip.row.source))


def _values_in(skip: Skip) -> tuple[str, ...]:
    """The literals of a skip's row, without its marks."""
    text = re.split(_MARK_IN_A_ROW, skip.row.source)[0] if skip.row else ""
    literals = re.findall(r"""-?\d[\w.]*|"[^"]*"|'[^']*'|\b(?:True|False|None|true|false|nil)\b""", text)
    return tuple(literals or filter(None, [text]))


def when_taken(skip: Skip, run: Run, machines: Machines) -> When:
    if not skip.conditions:
        return When.ALWAYS
    condition = op("and", *skip.conditions) if skip.conditions[1:] else skip.conditions[0]
    return (
        When.USUALLY
        if machines.unexplained(condition, None) or machines.needless_import(condition, run)
        else When.SOMETIMES
    )
