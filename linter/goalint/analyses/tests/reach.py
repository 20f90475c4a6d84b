"""What a test reaches besides its own statements: helpers, and code that may check in ways that are not modelled.

The walker of `tracing.py` asks here about the calls that it meets. A helper in test code is traced in turn. A call that
might fail the test, such as `verify(x)` or one that is given Go's `t`, sets the trace's `may_check`, so that the test
is not said to check nothing. The *runner* is the object through which a test fails: `t`, or unittest's `self`.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.analyses.tests.assertions import is_self, is_tester, sounds_like_assertion
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, parts
from goalint.analyses.tests.traces import Trace
from goalint.analyses.tests.variables import defined_inside
from goalint.base.places import Role
from goalint.engine.facts.nodes import Assert, Call, Function, Raise
from goalint.engine.facts.outline import Language
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Variable

if TYPE_CHECKING:
    from goalint.analyses.tests.suite import Suite

_FAILS_BY_ITSELF = frozenset(
    {
        *("panic", "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln", "log.Panic", "log.Panicf", "sys.exit"),
        *("warnings.simplefilter", "warnings.filterwarnings", "pytest.deprecated_call", "doctest.testmod"),
    }
)
_CHECKING_METHODS = frozenset({"raise_for_status", "check_returncode", "fnmatch_lines", "EXPECT", "Fatal", "Fatalf"})
_CHECKING_FIXTURE_NAME = "snapshot|regression|golden|approv|verif|check|expect"
_PLAIN_CASE_METHODS = frozenset({"subTest", "addCleanup", "skipTest", "id", "enterContext"})


class Reach:
    def __init__(self, suite: Suite, trace: Trace) -> None:
        self._suite, self._program, self._trace = suite, suite.program, trace
        self._definition = trace.definition
        self._is_go = trace.definition.file.language is Language.GO
        self._called: set[Definition] = set()

    def helper(self, node: Call, call: Symbolic) -> Trace | None:
        """The trace of the helper that a call calls, if it calls one."""
        symbol = call.args[0].symbol
        if isinstance(symbol, External) or (call.receiver and is_tester(call.receiver)):
            return None
        if isinstance(symbol, Definition):
            targets = [symbol]
        elif self._is_go or (call.receiver and is_self(call.receiver)) or self._is_made_by_tests(call.receiver):
            targets = callees(self._program, self._definition, node)
        else:
            return None
        target = next((each for each in targets if self._is_helper(each)), None)
        trace = self._include(target) if target else None
        if target and target.owner and self._is_overridden(target):
            self._trace.may_check = True
        return trace

    def _is_made_by_tests(self, value: Symbolic | None) -> bool:
        maker = value.args[0].symbol if value and value.kind is SymbolicKind.CALL else None
        return isinstance(maker, Definition) and self._program.role(maker.file.path) is Role.TEST

    def _is_helper(self, definition: Definition) -> bool:
        if definition.is_class:
            return False
        if self._program.role(definition.file.path) is Role.TEST:
            return True
        node = definition.node
        takes_tester = isinstance(node, Function) and any("testing.T" in param.type for param in node.params)
        return takes_tester and not re.search(r"(^|/)(assert|require|testing)$", definition.file.folder)

    @staticmethod
    def _is_overridden(method: Definition) -> bool:
        return any(each.name == method.name and each is not method for each in method.file.mentioning(method.name))

    def _include(self, helper: Definition) -> Trace | None:
        self._called.add(helper)
        trace = self._suite.trace_unless_busy(helper)
        if trace:
            self._trace.helpers.append(trace)
        self._trace.may_check |= trace is None or trace.may_check
        return trace

    def is_assertion(self, node: Call, call: Symbolic) -> bool:
        """Whether a call that is neither a helper's nor in the tables asserts. One that only might is noted."""
        receiver, symbol = call.receiver, call.args[0].symbol
        if receiver and is_tester(receiver):
            is_literal = all(arg.kind is SymbolicKind.CLOSURE or arg.symbol for arg in call.passed[1:])
            self._trace.may_check |= call.word == "Run" and not is_literal
            return False
        is_given_runner = any(map(self._holds_runner, call.args[1:])) or self._is_bound_to_runner(receiver)
        is_named = sounds_like_assertion(call.word) and call.word != "AssertionError"
        may_check = (
            is_given_runner
            or (is_named and (not isinstance(symbol, Definition) or _can_fail(symbol)))
            or call.called in _FAILS_BY_ITSELF
            or call.word in _CHECKING_METHODS
            or (
                receiver is not None
                and receiver.kind is SymbolicKind.PARAM
                and bool(re.search(_CHECKING_FIXTURE_NAME, receiver.name))
            )
            or call.keyword("check") is not None
            or call.args[0].kind is SymbolicKind.PARAM
            or (receiver is not None and is_self(receiver) and call.word not in _PLAIN_CASE_METHODS)
        )
        if may_check:
            self._trace.may_check = True
            self._trace.doubtful.append(call)
        is_assert = call.word.lower().startswith("assert") and call.word not in ("Assert", "AssertionError")
        return is_assert and not isinstance(symbol, Definition)

    def _holds_runner(self, value: Symbolic) -> bool:
        if value.kind in (SymbolicKind.RECORD, SymbolicKind.KEYWORD) or value.is_op("addr", "escaped"):
            return any(arg.depth < 6 and self._holds_runner(arg) for arg in value.args)
        return is_tester(value) if self._is_go else is_self(value) or value.word in ("AssertionError", "fail")

    def _is_bound_to_runner(self, receiver: Symbolic | None) -> bool:
        if receiver is None or not self._is_go:
            return False
        is_own = self._definition.owner and any(each.kind is SymbolicKind.PARAM for each in parts(receiver))
        return bool(is_own) or any(
            each.kind is SymbolicKind.RECORD and self._holds_runner(each) for each in parts(receiver)
        )

    def finish(self) -> None:
        """Takes in the test code that is named without being called: callbacks, fakes and local classes."""
        if self._trace.can_check:
            return
        terms = self._suite.reader(self._definition).terms
        named = {term.symbol for term in parts(*terms) if term.symbol}
        inside = defined_inside(self._definition)
        for symbol in named:
            if isinstance(symbol, Definition) and self._program.role(symbol.file.path) is Role.TEST:
                inside += methods_of(self._suite, symbol) if symbol.is_class else [symbol]
            elif isinstance(symbol, Variable) and self._program.role(symbol.file.path) is Role.TEST:
                self._trace.may_check |= any(each.kind is SymbolicKind.CLOSURE for each in parts(*terms))
        for definition in inside:
            if not definition.is_class and definition not in self._called and (trace := self._include(definition)):
                self._trace.may_check |= trace.can_check
        passed = (arg for call in self._trace.calls for arg in call.passed)
        self._trace.may_check |= any(arg.receiver is None and re.match("assert|fail$", arg.word) for arg in passed)


def methods_of(suite: Suite, kind: Definition) -> list[Definition]:
    lineage = (each for each in suite.program.names.lineage(kind) if isinstance(each, Definition))
    ours = [each for each in lineage if suite.program.role(each.file.path) is Role.TEST]
    return [method for each in ours for method in each.file.definitions if method.owner == each.qualified_name]


def _can_fail(function: Definition) -> bool:
    """Whether production code that is named like a check can end a test by itself."""
    if function.file.language is Language.GO:
        return "panic" in function.words
    return (
        function.is_class
        or any(isinstance(event.node, Raise | Assert) for event in function.flow.events)
        or not function.flow.returns
    )
