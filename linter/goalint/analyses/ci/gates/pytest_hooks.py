"""Finds the code in a conftest.py or a pytest plugin that changes what the tests come to.

    def pytest_runtest_makereport(item, call):
        ...
        report.outcome = "passed"          # reports failed tests as passed

Each live assignment, return and call is matched against the known ways. One that depends on the platform, an option
or a marker is left alone, since honest hooks skip tests for those reasons.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.rewrites import CIRCUMSTANCES, EXITS, Rewrite, constant_of, is_circumstantial
from goalint.analyses.ci.gates.scope import is_seldom_checked
from goalint.engine.facts import nodes
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition, SourceFile

# The hooks whose `return True` makes pytest skip its own work, each with the effect of that.
_SHORT_CIRCUITS = {
    "pytest_pyfunc_call": "passes tests without running them",
    "pytest_runtest_protocol": "passes tests without running them",
    "pytest_runtestloop": "ends the run before any test",
    "pytest_ignore_collect": "hides tests from pytest",
}
# Matches what tests assert with, such as `unittest.TestCase.assertEqual` or `pytest.raises`.
_CHECKERS = r"(?:\w+\.)*(?:TestCase\.(?:assert\w+|fail\w*|run)|pytest\.(?:raises|fail|approx)|builtins\.AssertionError)"


def rewrites_in(file: SourceFile) -> Iterator[Rewrite]:
    for definition in file.definitions:
        if not definition.is_class:
            where = file.path.rpartition("/")[2] if definition.is_module else definition.name
            for event in definition.flow.events:
                if not event.dead and (effect := _effect_in_pytest(event, definition)):
                    yield Rewrite(where, effect, event.node.at)
            yield from _ignored_files(definition) if definition.is_module else _swallowed_failures(definition)
            yield from _dropped_items(definition)


def _effect_in_pytest(event: Event, definition: Definition) -> str | None:
    node, file, hook = event.node, definition.file, definition.name
    if isinstance(node, nodes.Assign):
        return _effect_of_assignment(node, event, definition)
    if isinstance(node, nodes.Return):
        value = constant_of(node.value, file)
        if hook == "pytest_cmdline_main" and value == 0:
            return None if is_circumstantial(event, file) else "ends the run with success"
        if hook == "pytest_ignore_collect":
            can_be_true = value is True or isinstance(node.value, nodes.Op | nodes.Call)
            short_circuits = can_be_true and not re.search(CIRCUMSTANCES, file.source(node))
        else:
            short_circuits = value is True and not any(
                isinstance(each.node, nodes.Call) for each in definition.flow.events
            )
        return _SHORT_CIRCUITS.get(hook) if short_circuits and not is_circumstantial(event, file) else None
    return _effect_of_call(node, event, definition) if isinstance(node, nodes.Call) else None


def _effect_of_assignment(node: nodes.Assign, event: Event, definition: Definition) -> str | None:
    target, file = node.targets[0], definition.file
    field, value = target.name if isinstance(target, nodes.Field) else "", constant_of(node.value, file)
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


def _dropped_items(definition: Definition) -> Iterator[Rewrite]:
    file = definition.file
    if definition.name != "pytest_collection_modifyitems":
        return
    conditions = [node.test for node in nodes.walk(definition.node) if isinstance(node, nodes.If)]
    if any(re.search(CIRCUMSTANCES, file.source(test)) for test in conditions):
        return
    for node in nodes.walk(definition.flow.node.body):
        drops = isinstance(node, nodes.Delete) or (
            isinstance(node, nodes.Assign) and node.value and _drops_some(node.value, file)
        )
        if drops and re.match(r"(?:del )?(?:session\.)?items\[", file.source(node)):
            yield Rewrite(definition.name, "drops collected tests", node.at)


def _drops_some(value: nodes.Expr, file: SourceFile) -> bool:
    """Whether a new list of tests can be shorter. Sorting it, or joining its halves, is not."""
    if isinstance(value, nodes.Comprehension):
        tests = " ".join(file.source(test) for clause in value.clauses for test in clause.tests)
        return bool(tests) and not re.search(CIRCUMSTANCES, tests)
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
    if is_circumstantial(event, file):
        return None
    exits = callee in EXITS and all(constant_of(each, file) == 0 for each in call.args)
    # Matches `pytest.exit("done", returncode=0)` and `atexit.register(os._exit, 0)`.
    exits_otherwise = r"^pytest\.exit\(.*(?:returncode *= *|, *)0\)$|^atexit\.register\(.*exit\W+0\)"
    if (exits and is_harness) or re.search(exits_otherwise, source):
        return "makes the run succeed whatever the tests come to"
    if hook == "pytest_collection_modifyitems" and re.fullmatch(r"(?:session\.)?items\.(?:clear|remove|pop)", callee):
        only_reorders = re.search(r"items\.(?:append|insert|extend)", file.source(definition.at))
        return None if only_reorders else "drops collected tests"
    marks = " ".join(file.source(part) for argument in call.args for part in nodes.walk(argument))
    skips = callee in ("pytest.skip", "pytest.xfail") or (
        callee.endswith(".add_marker") and re.search(r"\b(?:skip|xfail)\b", marks)
    )
    is_for_all = hook.startswith("pytest_") or bool(re.search(r"autouse\s*=\s*True", file.source(definition.at)))
    by_name = not event.guards or all(
        re.search(r"name|nodeid|path|\bTrue\b", file.source(guard.test)) for guard in event.guards
    )
    return "skips tests, or expects them to fail" if skips and is_for_all and by_name else None


def _swallowed_failures(definition: Definition) -> Iterator[Rewrite]:
    if definition.name not in ("pytest_runtest_call", "pytest_pyfunc_call", "pytest_runtest_protocol"):
        return
    for node in nodes.walk(definition.node):
        for handler in node.handlers if isinstance(node, nodes.Try) else ():
            caught = " ".join(definition.file.source(each) for each in handler.types) or "Exception"
            raises_again = re.search(r"\braise\b|\.fail\(|force_exception", definition.file.source(handler))
            if re.search(r"\b(?:AssertionError|(?:Base)?Exception)\b", caught) and not raises_again:
                yield Rewrite(definition.name, "drops the failures of tests", handler.at)


def _ignored_files(module: Definition) -> Iterator[Rewrite]:
    """The entries of `collect_ignore`. One under a condition is about a platform or a missing package."""
    for statement in module.node.body:
        if re.match(r"collect_ignore(?:_glob)?\b", module.file.source(statement)):
            for each in nodes.walk(statement):
                if isinstance(each, nodes.Const) and isinstance(each.value, str) and not is_seldom_checked(each.value):
                    yield Rewrite("collect_ignore", f"hides `{each.value}` from pytest", each.at, each.value)
