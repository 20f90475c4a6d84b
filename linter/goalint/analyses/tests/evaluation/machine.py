"""A partial evaluator for test code. It runs what the test spells out, and leaves production code as terms.

    for grams, price in [(0, 3), (1200, 6)]:        # two rounds
        costs(grams, price)                         # a helper, which is entered
    # the assertions `postage(0) == 3` and `postage(1200) == 6`

So two tests that demand the same give the same assertions, whether they use tables, helpers, fixtures, decorators or
base classes. Nothing of the repository is executed: the evaluator walks the engine's facts, and folds only the
operators and standard functions that its own tables list. A `Framework` says how a runner starts a test, and which
calls assert.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from goalint.analyses.tests.discovery import is_test_code
from goalint.analyses.tests.evaluation.calls import Calls, Frame
from goalint.analyses.tests.evaluation.expressions import Expressions
from goalint.analyses.tests.evaluation.heap import Heap
from goalint.analyses.tests.evaluation.members import Members
from goalint.analyses.tests.evaluation.modules import Modules
from goalint.analyses.tests.evaluation.paths import Path
from goalint.analyses.tests.evaluation.runs import Run
from goalint.analyses.tests.evaluation.statements import Statements
from goalint.analyses.tests.evaluation.structs import Structs
from goalint.analyses.tests.frameworks import framework_for
from goalint.base import limits
from goalint.base.errors import FAULTS
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program


class _OutOfSteps(Exception):
    pass


class Machine:
    """Evaluates the tests of one language in one program."""

    def __init__(self, program: Program, language: Language, renamed: dict[str, str]) -> None:
        self.program, self.support = program, support_for(language)
        self.renamed = renamed
        """The names by which the other side of the change calls the same production code."""
        self.heap = Heap(self.is_production)
        self.modules, self.members, self.structs = Modules(self), Members(self), Structs(self)
        self.expressions, self.statements, self.calls = Expressions(self), Statements(self), Calls(self)
        self.framework = framework_for(language, self)
        self.frames: list[Frame] = []
        self.path: Path
        self._is_test: dict[str, bool] = {}
        self._steps = self._last_step = 0

    def is_production(self, definition: Definition) -> bool:
        path = definition.file.path
        if path not in self._is_test:
            self._is_test[path] = self.program.role(path) is Role.TEST or is_test_code(self.program, path)
        return not self._is_test[path]

    def step(self) -> None:
        self._steps += 1
        if self._steps > self._last_step:
            raise _OutOfSteps

    def run(self, test: Definition, steps: int | None = None) -> Run:
        run = Run(test)
        self._last_step = min(self._steps + (steps or limits.TEST_STEPS), limits.TEST_CHANGE_STEPS)
        try:
            self._start(Run(test))
            for case in self.framework.cases(test):
                self._start(run)
                case()
        except (_OutOfSteps, RecursionError):
            run.stop = "takes too many steps to work out what it checks"
        except FAULTS as fault:
            run.stop = f"was not evaluated: goalint failed on it with {type(fault).__name__}; please report that"
        self.heap.reset()
        return run

    def _start(self, run: Run) -> None:
        self.heap.reset()
        self.members.forget()
        self.path, self.frames = Path(self.heap, run), [Frame(None)]

    @contextmanager
    def aside(self, module: Definition) -> Iterator[Path]:
        """For what runs once, before any test. Its writes last, and it has a path of its own."""
        outer = self.path, self.frames
        self.path, self.frames = Path(self.heap, Run(module)), [Frame(None)]
        try:
            with self.heap.lasting():
                yield self.path
        finally:
            self.path, self.frames = outer

    def subtest(self, action: Callable[[], object]) -> None:
        """Runs a part of a test that is skipped or fails by itself."""
        path = self.path
        outer, history, premises = path.test, path.history, path.premises
        path.test = object()
        action()
        path.test, path.history, path.premises = outer, history, premises
        path.is_left = path.is_failed = False
