"""The test code of one side of a change. Each definition is traced once, when it is first asked for.

A `Suite` caches each definition's `Reader`, which gives its values as terms, and its `Trace`, which lists its checks,
skips and calls. It also finds the fixtures and set-up methods that run with a test.
"""

from __future__ import annotations

from goalint.analyses.tests.discovery import Test, candidates, last_name
from goalint.analyses.tests.reading import Reader
from goalint.analyses.tests.terms import Symbolic, SymbolicKind
from goalint.analyses.tests.traces import Trace
from goalint.analyses.tests.tracing import Tracer
from goalint.base import limits
from goalint.engine.facts.nodes import Function
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import Variable
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program
from goalint.languages.go.resolver import packages_of

_SET_UP = (
    *("setUp", "tearDown", "setUpClass", "tearDownClass", "asyncSetUp", "asyncTearDown"),
    *("setup_method", "teardown_method", "setup_class", "SetupTest", "TearDownTest", "SetupSuite"),
)


class Suite:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._readers: dict[Definition, Reader] = {}
        self._traces: dict[Definition, Trace] = {}
        self._tests: dict[SourceFile, dict[Definition, Test]] = {}
        self._fixtures: dict[SourceFile, list[tuple[Definition, Symbolic]]] = {}
        self._busy: set[Definition] = set()

    def reader(self, definition: Definition) -> Reader:
        if definition not in self._readers:
            self._readers[definition] = Reader(self, definition)
        return self._readers[definition]

    def trace(self, definition: Definition) -> Trace:
        if definition not in self._traces:
            self._busy.add(definition)
            self._traces[definition] = Tracer(self, definition).run()
            self._busy.remove(definition)
        return self._traces[definition]

    def trace_unless_busy(self, helper: Definition) -> Trace | None:
        """None for a helper that calls itself, or that lies too deep."""
        is_out_of_reach = helper in self._busy or (
            len(self._busy) > limits.TEST_HELPER_DEPTH and helper not in self._traces
        )
        return None if is_out_of_reach or helper.file.error_line else self.trace(helper)

    def forget(self) -> None:
        """Frees what has been traced, so that a whole tree is never held at once."""
        for definition in self._readers:
            definition.file.blob.forget()
        self._readers.clear()
        self._traces.clear()
        self._fixtures.clear()

    @property
    def size(self) -> int:
        return len(self._traces)

    def constant(self, term: Symbolic) -> Symbolic:
        """The value of a variable of any file that is assigned once; any other term is its own."""
        if not isinstance(variable := term.symbol, Variable):
            return term
        values = variable.file.module.flow.assigned.get(variable.name, ())
        return self.reader(variable.file.module).term(values[0]) if len(values) == 1 else term

    def tests(self, file: SourceFile) -> dict[Definition, Test]:
        """All that is named like a test in a file."""
        if file not in self._tests:
            self._tests[file] = {test.definition: test for test in candidates(self.program, file)}
        return self._tests[file]

    def test(self, definition: Definition) -> Test | None:
        """The test that a definition is, if a runner collects it."""
        test = self.tests(definition.file).get(definition)
        return test if test and not test.hidden else None

    def decorators(self, definition: Definition) -> list[Symbolic]:
        reader = self.reader(definition)
        return [reader.term(each) for each in definition.flow.node.decorators]

    def arguments(self, helper: Definition, call: Symbolic) -> dict[Symbolic, Symbolic]:
        """What a call passes for each of a helper's parameters."""
        function, reader = helper.flow.node, self.reader(helper)
        is_static = any(last_name(each) == "staticmethod" for each in function.decorators)
        passed = [*([call.receiver] if call.receiver and helper.owner and not is_static else []), *call.passed]
        is_spread = any(arg.is_op("spread") or arg.name == "**" for arg in call.args)
        bound = {}
        for position, param in enumerate(function.params):
            if param.kind == "rest":
                value: Symbolic | None = Symbolic(SymbolicKind.OPAQUE, "the rest", tuple(passed[position:]))
                del passed[position:]
            elif position < len(passed) and not is_spread:
                value = passed[position]
            else:
                value = call.keyword(param.name) or (reader.term(param.default) if param.default else None)
            bound[reader.param(function, position)] = (
                value if value and not is_spread else Symbolic(SymbolicKind.OPAQUE)
            )
        return bound

    def set_up(self, test: Definition) -> list[Definition]:
        """The fixtures and set-up methods that run with a test."""
        names = self.program.names
        owner = names.owner(test)
        methods = [method for name in _SET_UP for method in names.methods(owner, name)] if owner else []
        if test.file.language is Language.GO:
            return methods
        marks = (each for each in self.decorators(test) if each.word == "usefixtures")
        wanted = {*_params(test), *(arg.text for mark in marks for arg in mark.passed)}
        found = []
        for fixture, mark in self._visible_fixtures(test):
            automatic = mark.keyword("autouse")
            if fixture.name in wanted or (automatic and automatic.value):
                found.append(fixture)
        return [*methods, *found]

    def fixture(self, test: Definition, name: str) -> Definition | None:
        return next((each for each, _ in self._visible_fixtures(test) if each.name == name), None)

    def _visible_fixtures(self, test: Definition) -> list[tuple[Definition, Symbolic]]:
        conftests = self.program.files(joined(folder, "conftest.py") for folder in ancestors(test.file.folder))
        every = (each for file in (test.file, *conftests) for each in self._fixtures_in(file))
        return [(fixture, mark) for fixture, mark in every if fixture.owner in ("", test.owner)]

    def _fixtures_in(self, file: SourceFile) -> list[tuple[Definition, Symbolic]]:
        if file not in self._fixtures:
            marked = (each for each in file.mentioning("fixture") if not each.is_module and not each.is_class)
            pairs = ((each, mark) for each in marked for mark in self.decorators(each))
            self._fixtures[file] = [(each, mark) for each, mark in pairs if mark.word == "fixture"]
        return self._fixtures[file]

    def tests_the_language(self, file: SourceFile) -> bool:
        """Whether a file is among a compiler's or an interpreter's own tests, where `1 + 1 == 2` checks something."""
        snapshot = self.program.snapshot
        if file.language is Language.PYTHON:
            is_inside = any(joined(folder, "regrtest.py") in snapshot for folder in ancestors(file.folder))
            return is_inside or any(f"{each.module}.{each.name}".startswith("test.support") for each in file.imports)
        root = packages_of(self.program).root(file.folder)
        return root is not None and packages_of(self.program).import_path(root) in ("", "cmd")


def _params(definition: Definition) -> list[str]:
    node = definition.node
    return [param.name for param in node.params] if isinstance(node, Function) else []
