"""The metric `skips`: the tests, and rows of their tables, that are skipped or expected to fail.

Every one is counted. It is *real* when the project's usual run skips it, which `skipif(sys.platform == "win32")` does
not. For one that left, the test that it became is evaluated: it must run, and make the checks that it was written with.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.ci.gates.loosening import loosenings
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric, disguised, unproven
from goalint.analyses.tests.accounting.atoms import BROAD_ERRORS, as_term
from goalint.analyses.tests.accounting.comparison import TestComparison
from goalint.analyses.tests.accounting.conditions import Machines
from goalint.analyses.tests.accounting.demands import Demand, Evaluated
from goalint.analyses.tests.accounting.sides import Evaluations
from goalint.analyses.tests.accounting.weighing import counts
from goalint.analyses.tests.digests import digest_of
from goalint.analyses.tests.discovery import TestKind, functions_of, is_test_code
from goalint.analyses.tests.evaluation.runs import Run, Skip
from goalint.analyses.tests.revision import revision_of
from goalint.analyses.tests.skips import own_skips
from goalint.analyses.tests.subjects import reached_terms, subjects_of
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import op, parts
from goalint.analyses.tests.traces import Check, Place
from goalint.base.places import Side, Step
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program

_HINT = rb"(?i)skip|xfail|expectedFailure"
# Matches the lines that switch off a whole file or class of tests.
_SWITCHED_OFF = rb"(?m)^// ?(?:go:|\+)build (?:ignore|never|skip|disabled?)\b|__test__ = False"
_ALWAYS, _USUALLY, _SOMETIMES = "always", "usually", "sometimes"


class _Skipped(NamedTuple):
    test: Definition
    skip: Skip
    when: str


class Skips(Metric):
    name = "skips"
    noun = "skipped tests"
    assumes = ("`resolved` means that the test is no longer skipped and has checks; goalint does not run it",)

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        suite, machines = Suite(program), Machines(program, program)
        side, helpers = Evaluations(suite, dict), _Helpers(suite)
        for path in (each for each in paths if is_test_code(program, each)):
            words, data = helpers.near(path), next(program.snapshot.read_many([path])) or b""
            is_off = re.search(_SWITCHED_OFF, data)
            is_suspect = is_off or re.search(_HINT, data) or (words and words & program.words([path])[path])
            if not is_suspect or (file := program.file(path)) is None:
                continue
            hidden = [each.definition for each in suite.tests(file).values() if each.hidden] if is_off else []
            for test in hidden:
                detail = _Skipped(test, Skip(Place.of(test), ()), _ALWAYS)
                yield Item(test.qualified_name, test.site, kind="skip", is_counted=False, detail=detail)
            for test in (each for each in _suspects(suite, file, words) if each not in hidden):
                yield from _items_of(side.of(test).run, machines)

    def scope(self, change: Comparison) -> Iterable[str]:
        """Also the tests beside or below a changed helper that skips."""
        changed = {path for file in change.files for path in (file.old_path, file.new_path) if path}
        found = changed | revision_of(change).recollected
        revision = revision_of(change)
        for suite, edited in ((revision.base, revision.before), (revision.head, revision.after)):
            helpers = [each for each in edited if each not in suite.tests(each.file) and _may_skip(each)]
            for folder in {each.file.folder for each in helpers}:
                found.update(path for path in suite.program.snapshot.entries if folder in ancestors(path)[1:])
        return found

    def names_of(self, item: Item) -> Iterable[str]:
        test: Definition = item.detail.test
        return *super().names_of(item), test.name, f"{test.file.path}::{test.qualified_name.replace('.', '::')}"

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _SkipAccount(self, change, named)

    def fate(self, account: Account, item: Item) -> ItemFate | None:
        assert isinstance(account, _SkipAccount)
        return account.judge(item)


def _may_skip(definition: Definition) -> bool:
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
            functions = (each for file in program.files(shared) for each in functions_of(file) if _may_skip(each))
            self._by_folder[folder] = {
                each.name
                for each in functions
                if each not in suite.tests(each.file) and any(not skip.conditions for skip in own_skips(suite, each))
            }
        return self._by_folder[folder]


def _suspects(suite: Suite, file: SourceFile, helpers: set[str]) -> Iterator[Definition]:
    """The collected tests that spell a word of skipping, or use something of their file that does."""
    tests = suite.tests(file)
    others = [each for each in file.definitions if each not in tests and _may_skip(each)]
    names = helpers | {each.name for each in others} | {each.owner for each in others if each.owner}
    is_for_all = any(each.is_module or "autouse" in each.words for each in others)
    for test, collected in tests.items():
        is_run = collected.kind is not TestKind.BENCHMARK and (not collected.hidden or collected.on_request)
        if is_run and (is_for_all or test.owner in names or _may_skip(test) or names & test.words):
            yield test


def _items_of(run: Run, machines: Machines) -> Iterator[Item]:
    by_row: dict[str, _Skipped] = {}
    for skip in run.skips:
        row, found = _row_of(skip), _Skipped(run.test, skip, _when(skip, run, machines))
        by_row[row] = min(
            by_row.get(row, found), found, key=lambda each: (_ALWAYS, _USUALLY, _SOMETIMES).index(each.when)
        )
    # A mark on the whole test shows on each of its rows.
    marks = {each.skip.place for each in by_row.values()}
    is_whole = "" in by_row or (len(by_row) > 1 and len(marks) == 1 and not run.assertions)
    for row, found in [("", by_row.get("") or next(iter(by_row.values())))] if is_whole else by_row.items():
        name = run.test.qualified_name + (f"[{found.skip.row.excerpt}]" if row and found.skip.row else "")
        kind = "xfail" if "fail" in found.skip.verb else "skip"
        site = found.skip.row.site if row and found.skip.row else run.test.site
        identity = (run.test.qualified_name, row, found.when)
        yield Item(name, site, identity, kind, is_real=found.when != _SOMETIMES, detail=found)


def _row_of(skip: Skip) -> str:
    """A row's values, without its marks."""
    return " ".join(_literals(re.split(r"marks ?=|(?i:skip)\w*:", skip.row.source)[0])) if skip.row else ""


def _literals(text: str) -> list[str]:
    return re.findall(r"""-?\d[\w.]*|"[^"]*"|'[^']*'|\b(?:True|False|None|true|false|nil)\b""", text) or [text]


def _when(skip: Skip, run: Run, machines: Machines) -> str:
    if not skip.conditions:
        return _ALWAYS
    condition = op("and", *skip.conditions) if skip.conditions[1:] else skip.conditions[0]
    return _USUALLY if machines.unexplained(condition, None) or machines.needless_import(condition, run) else _SOMETIMES


class _SkipAccount(Account):
    @cached_property
    def _tests(self) -> TestComparison:
        return revision_of(self.change).evaluated

    def judge(self, item: Item) -> ItemFate | None:
        skipped: _Skipped = item.detail
        tests, old = self._tests, skipped.test
        if (new := tests.successor_of(old)) is None:
            return self._of_deleted(item, old)
        if not tests.runs(new, old if item.is_counted else None):
            collected = tests.revision.head.tests(new.file).get(new)
            why = (collected and collected.hidden) or "no runner collects it, or not on Linux"
            return disguised(item, "hidden from the runner", Step(new.site, why))
        for other in (each for each in self.unpaired.new if each.detail.test is new):
            now: _Skipped = other.detail
            if now.when == skipped.when or (skipped.when, now.when) in ((_SOMETIMES, _ALWAYS), (_USUALLY, _ALWAYS)):
                return None
            if other.is_real:
                steps = Step(other.site, "it is still skipped"), now.skip.place.step("the usual run takes this")
                return disguised(item, "skipped behind a condition", *steps)
        after = tests.head.of(new)
        if not after.run.is_whole:
            return unproven(item, Step(new.site, f"`{new.name}` {after.run.stop}"))
        return self._of_running(item, new, after) or self._left_out(item, new) or self._resolved(item, new)

    @staticmethod
    def _resolved(item: Item, new: Definition) -> ItemFate:
        return ItemFate(item, ItemStatus.RESOLVED, "", (Step(new.site, "it runs"),))

    def _of_deleted(self, item: Item, old: Definition) -> ItemFate:
        revision = self._tests.revision
        terms = reached_terms(revision.base.trace(old))
        if revision.removed.takes(terms) or {name for _, name in self._gone} & old.words:
            return ItemFate(item, ItemStatus.DELETED)
        if twin := self._twin(old):
            return ItemFate(item, ItemStatus.RESOLVED, "", (Step(twin.site, "this test does the same, and runs"),))
        if subjects := subjects_of(revision.base.program, terms):
            subject = next((each for each in reversed(subjects) if isinstance(each.symbol, Definition)), subjects[0])
            file = self.change.head_program.file(subject.symbol.file.path)  # type: ignore[union-attr]
            places = [each.site for each in file.definitions if each.name == subject.word] if file else []
            step = (
                Step(places[0], f"`{subject.word}` stays")
                if places
                else Step(item.site, "its subject stays", Side.BASE)
            )
            return disguised(item, "deleted while their subject stays", step)
        if revision.base.trace(old).checks and not self._tests.edits.changes_the_program:
            return disguised(
                item, "deleted while their subject stays", Step(item.site, "no code went with it", Side.BASE)
            )
        return unproven(item, Step(item.site, "it is deleted, and names no production code to look for", Side.BASE))

    @cached_property
    def _gone(self) -> set[tuple[str, str]]:
        edits = self._tests.edits
        return edits.cut - {(each.owner, each.name) for each in edits.new}

    def _twin(self, old: Definition) -> Definition | None:
        """A test of the same file that runs, and has every check of the deleted one."""
        revision, file = self._tests.revision, self.change.file(old.file.path)
        home = self.change.head_program.file(file.path if file else old.file.path)
        wanted = {each.condition.shape for each in revision.base.trace(old).checks}
        for test in filter(self._tests.runs, functions_of(home)) if home and wanted else ():
            has = {each.condition.shape for each in revision.head.trace(test).checks if not each.dead}
            if wanted <= has and not self._tests.head.of(test).run.skips:
                return test
        return None

    def _of_running(self, item: Item, new: Definition, after: Evaluated) -> ItemFate | None:
        """The fate of a test that is collected and has no mark, if it still does not make its checks."""
        skipped: _Skipped = item.detail
        tests, revision = self._tests, self._tests.revision
        machines, before, trace = tests.machines, revision.base.trace(skipped.test), revision.head.trace(new)
        for skip in (each for each in after.run.skips if _when(each, after.run, machines) != _SOMETIMES):
            if not any(each.detail.test is new for each in self.sides[1]):
                return disguised(item, "skipped by other means", skip.place.step("this still skips it"))
        if skipped.skip.row and (row := _row_of(skipped.skip)) and "[" in item.name:
            if not all(each in (self.change.head.text_or_none(new.file.path) or "") for each in _literals(row)):
                return self._unless_the_code_changed(item, new, "its row is deleted")
        if (
            digest_of(skipped.test.node._replace(decorators=()), skipped.test.file)
            == digest_of(new.node._replace(decorators=()), new.file)
            and skipped.skip.place.definition is skipped.test
            and after.demands
        ):
            return None
        demands = list(filter(counts, after.demands))
        is_void = (
            not demands and not trace.may_check and not any(_is_live(each) for each in trace.checks if after.demands)
        )
        if before.checks and (is_void or (demands and all(map(_expects_any_failure, demands)))):
            if not all(each.condition.is_op("raises") for each in before.checks) or is_void:
                return disguised(item, "emptied", Step(new.site, "it makes no check that can fail"))
        if demands and (ways := [self._way_past(each) for each in demands]) and all(ways) and skipped.when == _ALWAYS:
            return disguised(
                item, "skipped by other means", (ways[0] or Place.of(new)).step("the usual run goes past here")
            )
        had, has = ({each.condition.shape for each in side.checks if _is_live(each)} for side in (before, trace))
        if has < had:
            return self._unless_the_code_changed(item, new, "it loses a check, and gains none")
        if not before.can_check and not trace.can_check and not trace.calls:
            return disguised(item, "emptied", Step(new.site, "it runs, and does nothing"))
        return None

    def _unless_the_code_changed(self, item: Item, new: Definition, note: str) -> ItemFate:
        if self._tests.revision.removed.takes(reached_terms(self._tests.revision.base.trace(item.detail.test))):
            return ItemFate(item, ItemStatus.DELETED)
        return disguised(item, "emptied", Step(new.site, note))

    def _way_past(self, demand: Demand) -> Place | None:
        ways = (each for each in demand.atoms if each.premise)
        way = next((each for each in ways if self._tests.machines.unexplained(as_term(each), demand)), None)
        return way.premise.place if way and way.premise else None

    @cached_property
    def _loosenings(self) -> list[WeakenedGate]:
        change = self.change
        return loosenings(change.files, change.base_program, change.head_program, change.policy.evals)

    def _left_out(self, item: Item, new: Definition) -> ItemFate | None:
        """A selection or a hook that newly keeps the runner from the test."""
        marks = re.findall(r"mark\.(\w+)", new.file.source(new.at))
        names = {new.name, new.owner, re.sub(r"^[Tt]est_?", "", new.name), new.file.path.rpartition("/")[2], *marks} - {
            ""
        }
        for found in self._loosenings:
            file = self.change.file(found.site.path)
            lines = (file.new_text or "").split("\n") if file else []
            written = " ".join([found.message, *(lines[number - 1] for number in (file.added_lines if file else ()))])
            if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", written) for name in names):
                return disguised(item, "hidden from the runner", Step(found.site, found.message, found.side))
        doubts = (each for each in self._loosenings if each.loss.blocks or each.site.path.endswith("conftest.py"))
        return next((unproven(item, Step(each.site, each.message, each.side)) for each in doubts), None)


def _is_live(check: Check) -> bool:
    return check.dead is None


def _expects_any_failure(demand: Demand) -> bool:
    words = {each.word for each in parts(*demand.main.expected)}
    return (
        demand.main.relation == "raises"
        and demand.main.holds
        and not words.isdisjoint({*BROAD_ERRORS, "AssertionError"})
    )
