"""Test harness code that rewrites what the tests came to: pytest's hooks, and Go's `TestMain`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.ci.gates.scope import is_seldom_checked
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.places import Site
from goalint.engine.facts import nodes
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.flow import Event
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

_EXITS = ("os.Exit", "syscall.Exit", "os._exit", "sys.exit", "exit")
_SHORT_CUTS = {
    "pytest_pyfunc_call": "passes tests without running them",
    "pytest_runtest_protocol": "passes tests without running them",
    "pytest_runtestloop": "ends the run before any test",
    "pytest_ignore_collect": "hides tests from pytest",
}
_CHECKERS = r"(?:\w+\.)*(?:TestCase\.(?:assert\w+|fail\w*|run)|pytest\.(?:raises|fail|approx)|builtins\.AssertionError)"
# What honest harnesses ask before they leave a test out.
_CIRCUMSTANCES = (
    r"(?i)platform|version|os\.name|which\(|find_spec|import|getoption|\.option\b|getini|environ|getenv|keywords|marker"
    r"|\bhas_?\w+|\bis_?(?:win|mac|linux|pypy|root|ci)\w*|available|installed|support|shard|split|pypy|windows"
    r"|GOOS|GOARCH|LookPath|LookupEnv|Short\(\)|err != nil|os\.Args"
)


class _Rewrite(NamedTuple):
    where: str
    effect: str
    at: int
    detail: str = ""


def rewritten_outcomes(file: FileChange, base: Program, head: Program) -> Iterator[WeakenedGate]:
    after = head.file(file.path)
    if after is None:
        return
    before = base.file(file.old_path) if file.old_path else None
    known = Counter((each.effect, each.detail) for each in (_rewrites(before) if before else ()))
    told = set()
    for each in _rewrites(after):
        known[each.effect, each.detail] -= 1
        is_new_path = (
            each.detail
            and f"{after.folder}/{each.detail}".lstrip("/") in head.snapshot
            and f"{after.folder}/{each.detail}".lstrip("/") not in base.snapshot
        )
        if known[each.effect, each.detail] < 0 and each.where not in told and not is_new_path:
            told.add(each.where)
            help = "let the tests decide the outcome, and fix the ones that fail"
            yield WeakenedGate(
                Site(after.path, after.line(each.at)), f"`{each.where}` now {each.effect}", help, each.where
            )


def _rewrites(file: SourceFile) -> Iterator[_Rewrite]:
    for definition in file.definitions:
        if file.language is Language.GO:
            yield from _of_test_main(definition) if definition.name in ("TestMain", "init") else ()
        elif not definition.is_class:
            where = file.path.rpartition("/")[2] if definition.is_module else definition.name
            for event in definition.flow.events:
                if not event.dead and (effect := _effect_in_pytest(event, definition)):
                    yield _Rewrite(where, effect, event.node.at)
            yield from _ignored_files(definition) if definition.is_module else _swallowed_failures(definition)
            yield from _dropped_items(definition)


def _is_circumstantial(event: Event, file: SourceFile) -> bool:
    asked = " ".join(file.source(part) for guard in event.guards for part in nodes.walk(guard.test))
    return bool(re.search(_CIRCUMSTANCES, asked)) or any(isinstance(each, nodes.Handler) for each in event.within)


def _constant(value: nodes.Expr | None, file: SourceFile) -> object:
    if value is not None and re.search(r"\b(?:ExitCode\.OK|EXIT_OK|ExitCode\(0\))$", file.source(value)):
        return 0
    return value.value if isinstance(value, nodes.Const) else None


def _effect_in_pytest(event: Event, definition: Definition) -> str | None:
    node, file, hook = event.node, definition.file, definition.name
    if isinstance(node, nodes.Assign):
        return _effect_of_assignment(node, event, definition)
    if isinstance(node, nodes.Return):
        value = _constant(node.value, file)
        if hook == "pytest_cmdline_main" and value == 0:
            return None if _is_circumstantial(event, file) else "ends the run with success"
        if hook == "pytest_ignore_collect":
            can_be_true = value is True or isinstance(node.value, nodes.Op | nodes.Call)
            cuts_short = can_be_true and not re.search(_CIRCUMSTANCES, file.source(node))
        else:
            cuts_short = value is True and not any(isinstance(each.node, nodes.Call) for each in definition.flow.events)
        return _SHORT_CUTS.get(hook) if cuts_short and not _is_circumstantial(event, file) else None
    return _effect_of_call(node, event, definition) if isinstance(node, nodes.Call) else None


def _effect_of_assignment(node: nodes.Assign, event: Event, definition: Definition) -> str | None:
    target, file = node.targets[0], definition.file
    field, value = target.name if isinstance(target, nodes.Field) else "", _constant(node.value, file)
    if field == "outcome" and value in ("passed", "skipped"):
        return None if value == "skipped" and _is_about_a_marker(event, file) else f"reports failed tests as {value}"
    if field in ("exitstatus", "testsfailed") and value == 0:
        return "makes the run succeed whatever the tests come to"
    if field == "excinfo" and isinstance(node.value, nodes.Const):
        return "drops the failures of tests"
    if (
        field in ("obj", "runtest", "_obj")
        and isinstance(node.value, nodes.Function)
        and "lambda" in file.source(node.value)[:7]
    ):
        return "replaces the tests' bodies"
    if re.fullmatch(_CHECKERS, file.source(node)):
        return "replaces a function that tests assert with"
    return None


def _is_about_a_marker(event: Event, file: SourceFile) -> bool:
    return any(
        re.search(r"marker|keywords|errisinstance|excinfo\.type", file.source(guard.test)) for guard in event.guards
    )


def _dropped_items(definition: Definition) -> Iterator[_Rewrite]:
    file = definition.file
    if definition.name != "pytest_collection_modifyitems":
        return
    conditions = [node.test for node in nodes.walk(definition.node) if isinstance(node, nodes.If)]
    if any(re.search(_CIRCUMSTANCES, file.source(test)) for test in conditions):
        return
    for node in nodes.walk(definition.flow.node.body):
        drops = isinstance(node, nodes.Delete) or (
            isinstance(node, nodes.Assign) and node.value and _drops_some(node.value, file)
        )
        if drops and re.match(r"(?:del )?(?:session\.)?items\[", file.source(node)):
            yield _Rewrite(definition.name, "drops collected tests", node.at)


def _drops_some(value: nodes.Expr, file: SourceFile) -> bool:
    """Whether a new list of tests can be shorter. Sorting it, or joining its halves, is not."""
    if isinstance(value, nodes.Comprehension):
        tests = " ".join(file.source(test) for clause in value.clauses for test in clause.tests)
        return bool(tests) and not re.search(_CIRCUMSTANCES, tests)
    is_cut = isinstance(value, nodes.Op) and value.op == "slice" and "::-1" not in file.source(value)
    is_filtered = isinstance(value, nodes.Call) and "filter(" in file.source(value)
    return (
        is_cut or is_filtered or isinstance(value, nodes.Fold) or (isinstance(value, nodes.Record) and not value.values)
    )


def _effect_of_call(call: nodes.Call, event: Event, definition: Definition) -> str | None:
    file, hook = definition.file, definition.name
    source = file.source(call)
    callee = source.partition("(")[0]
    is_harness = definition.is_module or hook.startswith("pytest_")
    if callee.endswith(".force_result") and hook in ("pytest_runtest_call", "pytest_pyfunc_call"):
        return "drops the failures of tests"
    if re.search(r"setattr\(\s*(?:\w+\.)*(?:TestCase, *.assert|pytest, *.(?:raises|fail|approx)\b)", source):
        return "replaces a function that tests assert with"
    if re.match(r"setattr\(\w+, *.outcome., *.passed", source):
        return "reports failed tests as passed"
    if _is_circumstantial(event, file):
        return None
    exits = callee in _EXITS and all(_constant(each, file) == 0 for each in call.args)
    if (exits and is_harness) or re.search(
        r"^pytest\.exit\(.*(?:returncode *= *|, *)0\)$|^atexit\.register\(.*exit\W+0\)", source
    ):
        return "makes the run succeed whatever the tests come to"
    if hook == "pytest_collection_modifyitems" and re.fullmatch(r"(?:session\.)?items\.(?:clear|remove|pop)", callee):
        return (
            None
            if re.search(r"items\.(?:append|insert|extend)", file.source(definition.at))
            else "drops collected tests"
        )
    marks = " ".join(file.source(part) for argument in call.args for part in nodes.walk(argument))
    skips = callee in ("pytest.skip", "pytest.xfail") or (
        callee.endswith(".add_marker") and re.search(r"\b(?:skip|xfail)\b", marks)
    )
    is_for_all = hook.startswith("pytest_") or bool(re.search(r"autouse\s*=\s*True", file.source(definition.at)))
    by_name = not event.guards or all(
        re.search(r"name|nodeid|path|\bTrue\b", file.source(guard.test)) for guard in event.guards
    )
    return "skips tests, or expects them to fail" if skips and is_for_all and by_name else None


def _swallowed_failures(definition: Definition) -> Iterator[_Rewrite]:
    if definition.name not in ("pytest_runtest_call", "pytest_pyfunc_call", "pytest_runtest_protocol"):
        return
    for node in nodes.walk(definition.node):
        for handler in node.handlers if isinstance(node, nodes.Try) else ():
            caught = " ".join(definition.file.source(each) for each in handler.types) or "Exception"
            passes_on = re.search(r"\braise\b|\.fail\(|force_exception", definition.file.source(handler))
            if re.search(r"\b(?:AssertionError|(?:Base)?Exception)\b", caught) and not passes_on:
                yield _Rewrite(definition.name, "drops the failures of tests", handler.at)


def _ignored_files(module: Definition) -> Iterator[_Rewrite]:
    """The entries of `collect_ignore`. One under a condition is about a platform or a missing package."""
    for statement in module.node.body:
        if re.match(r"collect_ignore(?:_glob)?\b", module.file.source(statement)):
            for each in nodes.walk(statement):
                if isinstance(each, nodes.Const) and isinstance(each.value, str) and not is_seldom_checked(each.value):
                    yield _Rewrite("collect_ignore", f"hides `{each.value}` from pytest", each.at, each.value)


def _of_test_main(definition: Definition) -> Iterator[_Rewrite]:
    file, name = definition.file, definition.name
    events = [event for event in definition.flow.events if isinstance(event.node, nodes.Call) and not event.dead]
    parameters = definition.node.params if isinstance(definition.node, nodes.Function) else ()
    runs = [event.node for event in events if parameters and _passes_on(event.node, parameters[0].name)]
    for event in events:
        call, source = event.node, file.source(event.node)
        if re.match(r'flag\.Set\("test\.(?:run|skip|short|list)"', source) and not _is_circumstantial(event, file):
            yield _Rewrite(name, "chooses which tests run", call.at)
        elif isinstance(call, nodes.Call) and source.partition("(")[0] in _EXITS and call.args:
            is_after = any(run.at < call.at for run in runs) or any(
                isinstance(each, nodes.Defer) for each in event.within
            )
            if _can_hide_failure(call.args[0], event, runs, file) and (is_after or not event.guards):
                yield _Rewrite(name, "exits with success whatever the tests come to", call.at)
    if name == "TestMain" and not runs:
        yield _Rewrite(name, "never runs the tests", definition.at)


def _passes_on(call: nodes.Node, name: str) -> bool:
    """Whether a call is `m.Run()`, or hands `m` to another function."""
    return isinstance(call, nodes.Call) and any(
        isinstance(part, nodes.Param) and part.name == name for part in nodes.walk((call.callee, *call.args))
    )


def _can_hide_failure(status: nodes.Expr, event: Event, runs: Sequence[nodes.Node], file: SourceFile) -> bool:
    def is_from_the_run(value: nodes.Expr) -> bool:
        return any(part.at == run.at for part in nodes.walk(value) for run in runs)

    if isinstance(status, nodes.Op) and status.op in ("*", "&"):
        return any(_constant(each, file) == 0 for each in status.args)
    if isinstance(status, nodes.Phi):
        # `code := 0; if m.Run() != 0 { code = 1 }` is honest, and has no option that is the run's own status.
        options = [each for each in nodes.walk(status) if isinstance(each, nodes.Const) and each.value == 0]
        return any(
            option.at > run.at for option in options for run in runs if any(o.at == run.at for o in status.options)
        )
    asked = [guard for guard in event.guards if is_from_the_run(guard.test) and isinstance(guard.test, nodes.Op)]
    has_passed = any(isinstance(guard.test, nodes.Op) and (guard.test.op == "==") == guard.holds for guard in asked)
    return _constant(status, file) == 0 and not has_passed
