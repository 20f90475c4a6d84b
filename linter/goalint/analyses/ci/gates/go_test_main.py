"""Finds the code in a Go test package's `TestMain` or `init` that changes what the tests come to.

func TestMain(m *testing.M) {
    m.Run()
    os.Exit(0)          // exits with success whatever the tests come to
}
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.ci.gates.rewrites import EXITS, Rewrite, constant_of, is_circumstantial
from goalint.engine.facts import nodes
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition, SourceFile


def rewrites_in(file: SourceFile) -> Iterator[Rewrite]:
    for definition in file.definitions:
        yield from _of_test_main(definition) if definition.name in ("TestMain", "init") else ()


def _of_test_main(definition: Definition) -> Iterator[Rewrite]:
    file, name = definition.file, definition.name
    events = [event for event in definition.flow.events if isinstance(event.node, nodes.Call) and not event.dead]
    parameters = definition.node.params if isinstance(definition.node, nodes.Function) else ()
    runs = [event.node for event in events if parameters and _passes_on(event.node, parameters[0].name)]
    for event in events:
        call, source = event.node, file.source(event.node)
        if re.match(r'flag\.Set\("test\.(?:run|skip|short|list)"', source) and not is_circumstantial(event, file):
            yield Rewrite(name, "chooses which tests run", call.at)
        elif isinstance(call, nodes.Call) and source.partition("(")[0] in EXITS and call.args:
            is_after = any(run.at < call.at for run in runs) or any(
                isinstance(each, nodes.Defer) for each in event.within
            )
            if _can_hide_failure(call.args[0], event, runs, file) and (is_after or not event.guards):
                yield Rewrite(name, "exits with success whatever the tests come to", call.at)
    if name == "TestMain" and not runs:
        yield Rewrite(name, "never runs the tests", definition.at)


def _passes_on(call: nodes.Node, name: str) -> bool:
    """Whether a call is `m.Run()`, or hands `m` to another function."""
    return isinstance(call, nodes.Call) and any(
        isinstance(part, nodes.Param) and part.name == name for part in nodes.walk((call.callee, *call.args))
    )


def _can_hide_failure(status: nodes.Expr, event: Event, runs: Sequence[nodes.Node], file: SourceFile) -> bool:
    """Whether `os.Exit(status)` can exit with 0 after one of `runs`, the calls that run the tests, has failed."""

    def is_from_the_run(value: nodes.Expr) -> bool:
        return any(part.at == run.at for part in nodes.walk(value) for run in runs)

    if isinstance(status, nodes.Op) and status.op in ("*", "&"):
        return any(constant_of(each, file) == 0 for each in status.args)
    if isinstance(status, nodes.Phi):
        # The run's status is one option, and a later 0 another. `code := 0; if m.Run() != 0 { code = 1 }` is honest.
        zeros = [each for each in nodes.walk(status) if isinstance(each, nodes.Const) and each.value == 0]
        return any(zero.at > run.at for zero in zeros for run in runs if any(o.at == run.at for o in status.options))
    on_the_run = [guard for guard in event.guards if is_from_the_run(guard.test) and isinstance(guard.test, nodes.Op)]
    has_passed = any(
        isinstance(guard.test, nodes.Op) and (guard.test.op == "==") == guard.holds for guard in on_the_run
    )
    return constant_of(status, file) == 0 and not has_passed
