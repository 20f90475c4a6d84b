"""Finds outside values that a plan's code puts into SQL, a shell, `eval` or a path.

    def find(request):
        name = request.args["name"]                              # the source
        db.execute(f"SELECT * FROM users WHERE name = '{name}'") # the sink: a hole where a value belongs

The solver gives each string with its holes, and the taint tracking of `guards` says where the holes come from. A value
of a request is CRITICAL. Another parameter is less, since the plan does not show who passes it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.guards import libraries as guards
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.taint import Sources, TaintTracker, related
from goalint.engine.facts.nodes import Call, Expr, Function, Param, walk
from goalint.engine.solve.terms import HOLE_MARK
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.commands import shell_argument
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, title
from goalint.tools.plan.model import Severity

_SPLICED_VALUE = re.compile(rf"(?i)(?:(?:[=<>]| like) ?(?P<quote>['\"]%?)?|values ?\(['\"]){HOLE_MARK}")
"""Matches `name = '{?}`, where `{?}` is a hole."""
_CHECKS = re.compile(r"(?i)valid|saniti|safe|check|ensure|resolve|verify")
"""Matches the start of `validate_name`."""


def injections(code: PlanCode) -> Iterator[Fault]:
    taint = TaintTracker()
    for call in code.calls:
        sources = taint.sources_of_all([*call.node.args, *(value for _, value in call.node.keywords)])
        if sources:
            yield from _sql(code, call, taint)
            yield from _shell(code, call, taint)
            yield from _evaluation(code, call, taint)
            yield from _path(code, call, taint)


def _sql(code: PlanCode, call: PlannedCall, taint: TaintTracker) -> Iterator[Fault]:
    spliced = [found for text in code.statements(call) for found in _SPLICED_VALUE.finditer(text)]
    sources = _sources(taint, call.argument(libraries.SQL_METHODS[call.method]) if spliced else None)
    from_request = _is_from_request(call, sources)
    # An unquoted hole is as often a number or a placeholder.
    if from_request or (sources and any(found["quote"] for found in spliced)):
        attack = (
            f"{title(call.where)} formats a value into the text of its SQL. One such as `' OR 1=1 --` becomes part of "
            "the statement."
        )
        severity = Severity.CRITICAL if from_request else Severity.HIGH
        yield code.fault("sql-injection", call.where, call.node, attack, "Pass it as a bound parameter.", severity)


def _shell(code: PlanCode, call: PlannedCall, taint: TaintTracker) -> Iterator[Fault]:
    script = shell_argument(code, call)
    sources = _sources(taint, script)
    from_request = _is_from_request(call, sources)
    # A function that is handed a whole script runs it by design.
    is_spliced = any(HOLE_MARK in text and text.strip(f"{HOLE_MARK} ") for text in code.strings(call.where, script))
    if from_request or (sources and is_spliced):
        attack = (
            f"{title(call.where)} puts a value into a shell's command line. One such as `x; id` runs a second command."
        )
        remedy = "Start the program with an argument list and no shell."
        severity = Severity.CRITICAL if from_request else Severity.HIGH
        yield code.fault("command-injection", call.where, call.node, attack, remedy, severity)


def _evaluation(code: PlanCode, call: PlannedCall, taint: TaintTracker) -> Iterator[Fault]:
    if call.name in libraries.EVALUATORS and _is_from_request(call, _sources(taint, call.argument(0))):
        attack = (
            f"{title(call.where)} hands a part of the request to {call.spelling}, so the caller chooses code to run."
        )
        remedy = "Parse the input as data, with JSON or a small grammar of allowed operations."
        yield code.fault("code-execution", call.where, call.node, attack, remedy, Severity.CRITICAL)


def _path(code: PlanCode, call: PlannedCall, taint: TaintTracker) -> Iterator[Fault]:
    """Only a path that nothing tests. `guards` judges those that are tested."""
    row = guards.OPENERS.get(call.name)
    if row is None or row.target is not guards.Target.PATH:
        return
    sources = taint.sources_of_all(filter(None, map(call.argument, row.positions)))
    tests = [guard.test for guard in call.event.guards]
    checks = [each.node for each in code.calls_in(call.where) if _CHECKS.search(each.method)]
    is_tested = any(related(sources, taint.sources(each)) for each in (*tests, *checks))
    if _is_from_request(call, sources) and not is_tested:
        attack = (
            f"{title(call.where)} hands {call.spelling} a path from the request, and nothing tests it. A name such as "
            "`../../etc/passwd` leaves the intended folder."
        )
        remedy = "Generate the name on the server, or resolve it and refuse what lies outside the folder."
        yield code.fault("path-traversal", call.where, call.node, attack, remedy, Severity.HIGH)


def _sources(taint: TaintTracker, value: Expr | None) -> Sources:
    """Where a value comes from, but for the object's own fields."""
    found = taint.sources(value) if value else frozenset()
    return frozenset(each for each in found if not (isinstance(each[0], Param) and each[0].name == "self"))


def _is_from_request(call: PlannedCall, sources: Sources) -> bool:
    node = call.where.node
    decorators = node.decorators if isinstance(node, Function) else ()
    is_route = any(isinstance(each, Call) and last_name(each) in libraries.ROUTE_DECORATORS for each in decorators)
    route = " ".join(map(call.where.file.source, decorators))
    for root, *_ in sources:
        if root == "request" or (isinstance(root, Param) and is_request(root)):
            return True
        # A router gives a part of the path no slash, and a typed parameter no free text.
        is_text = isinstance(root, Param) and root.type in ("", "str") and root.name != "self"
        if is_route and is_text and not (call.name in guards.OPENERS and re.search(r"[{<]\w+[}>]", route)):
            return True
    return False


def is_request(value: Expr) -> bool:
    """Whether a value is, or is taken from, the parameter that holds a request."""
    params = (each for each in walk(value) if isinstance(each, Param))
    return any(each.name == "request" or each.type.endswith(libraries.REQUEST_TYPES) for each in params)
