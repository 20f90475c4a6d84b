"""What can be told of a program's values without running it."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from goalint.analyses.evals.model import Kind
from goalint.analyses.evals.programs import library
from goalint.analyses.evals.programs.notes import Notes, Place
from goalint.analyses.evals.shell.world import Tree
from goalint.base import limits
from goalint.engine.facts import nodes as n
from goalint.engine.facts.operators import COMPARISONS, Operators
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External

Returns = list[tuple[n.Expr | None, Place]]

_OPERATORS: Operators = COMPARISONS | {"+": operator.add, "-": operator.sub}


class Values:
    """With `on_nothing`, every file that the program looks for is taken to be missing."""

    def __init__(
        self,
        file: SourceFile,
        tree: Tree,
        notes: Notes,
        enter: Callable[[Definition, Place], Returns],
        on_nothing: bool,
    ) -> None:
        self.file, self.on_nothing = file, on_nothing
        self.is_go = file.language is Language.GO
        self._tree, self._notes, self._enter = tree, notes, enter

    def name(self, value: n.Expr, place: Place) -> str | None:
        """The full name of something outside the tree."""
        found = self._tree.program.names.resolve(place.file, value)
        return next((each.name for each in found if isinstance(each, External)), None)

    def own(self, value: n.Expr, place: Place) -> list[Definition]:
        """The definitions of the program itself that a name refers to."""
        found = self._tree.program.names.resolve(place.file, value) if isinstance(value, n.Name) else []
        return [each for each in found if isinstance(each, Definition) and self._is_part(each.file)]

    def methods_named(self, name: str) -> list[Definition]:
        """The methods of a Go program's own types that a call could mean."""
        files = self._tree.program.files(
            path for path in self._tree.snapshot.listdir(self.file.folder) if path.endswith(".go")
        )
        return [
            each
            for file in files
            if self._is_part(file)
            for each in file.definitions
            if each.owner and each.name == name
        ]

    def _is_part(self, file: SourceFile) -> bool:
        return file is self.file or (self.is_go and file.folder == self.file.folder and self._tree.is_eval(file.path))

    def returns_of(self, value: n.Expr | None, place: Place) -> Returns | None:
        """What a call of one of the program's own plain functions can give back."""
        own = self.own(value.callee, place) if isinstance(value, n.Call) else []
        if not own or any(each.is_class or each.node.decorators or each.flow.yields.get(each.at) for each in own):
            return None
        results = (result for definition in own for result in self._enter(definition, place))
        return [(each, inner._replace(depth=place.depth + 1)) for each, inner in results]

    @cached_property
    def _shared(self) -> set[int]:
        """The values of the variables that some other function assigns, which a flow does not see happen."""
        declared = re.findall(rb"(?m)^\s*global (.*)", self.file.data)
        names = {name.strip().decode(errors="replace") for line in declared for name in line.split(b",")}
        return {id(value) for name in names for value in self.file.module.flow.assigned.get(name, ())}

    def constant(self, value: n.Expr, place: Place) -> tuple[Any] | None:
        """The value in a tuple of one, when it is a constant."""
        self._notes.spend(place)
        if id(value) in self._shared:
            return None
        if isinstance(value, n.Const):
            return (value.value,)
        if isinstance(value, n.Name) and value.id == "__name__":
            return ("__main__",)
        if isinstance(value, n.Phi):
            options = {self.constant(option, place) for option in value.options}
            return options.pop() if len(options) == 1 else None
        if isinstance(value, n.Op) and value.op in _OPERATORS and len(value.args) == 2:
            return self._folded(value.op, value.args[0], value.args[1], place)
        return None

    def _folded(self, op: str, first: n.Expr, second: n.Expr, place: Place) -> tuple[Any] | None:
        left, right = self.constant(first, place), self.constant(second, place)
        if op in (">=", "<") and isinstance(first, n.Call) and n.dotted(first.callee) == "len" and right == (0,):
            return (op == ">=",)
        if op in ("==", "!=") and first is second:
            return (op == "==",)
        if not left or not right or len(str(left + right)) > limits.STRING_LENGTH:
            return None
        try:
            return (_OPERATORS[op](left[0], right[0]),)
        except TypeError:
            return None

    def truth(self, value: n.Expr, place: Place) -> bool | None:
        self._notes.spend(place)
        if isinstance(value, n.Op) and value.op in ("not", "and", "or"):
            truths = [self.truth(part, place) for part in value.args]
            if value.op == "not":
                return None if truths[0] is None else not truths[0]
            decisive = value.op == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
        if self.on_nothing and (answer := self._when_missing(value, place)) is not None:
            self._notes.missing.append(self._notes.line(value, place))
            return answer
        if (results := self.returns_of(value, place)) is not None:
            answers = {each is not None and self.truth(each, inner) for each, inner in results}
            return answers.pop() if len(answers) == 1 else None
        if isinstance(value, n.Record) and value.kind == "tuple":
            return bool(value.values)
        constant = self.constant(value, place)
        return bool(constant[0]) if constant else None

    def kind(self, test: n.Expr, place: Place) -> Kind:
        """Whether a condition only asks that a file or a string exists."""
        self._notes.spend(place)
        if isinstance(test, n.Op) and test.op in ("not", "and", "or"):
            kinds = {self.kind(part, place) for part in test.args}
            return next(kind for kind in (Kind.COMPARE, Kind.TEXT, Kind.EXISTS) if kind in kinds)
        if self._when_missing(test, place) is not None:
            return Kind.EXISTS
        searches = isinstance(test, n.Call) and self.name(test.callee, place) in library.SEARCHES
        if searches or (isinstance(test, n.Op) and test.op in ("in", "not in")):
            names = {self.name(each.callee, place) for each in n.walk(test) if isinstance(each, n.Call)}
            return Kind.COMPARE if any(name and "json" in name for name in names) else Kind.TEXT
        return Kind.COMPARE

    def _when_missing(self, test: n.Expr, place: Place) -> bool | None:
        """How a condition comes out when its file is missing, if that is all that it asks."""
        if isinstance(test, n.Call):
            name = self.name(test.callee, place)
            if name == "os.IsNotExist":
                return True
            return False if self.work_of(test, name) is Kind.EXISTS and name not in library.GLOBS else None
        if self.is_go and isinstance(test, n.Op) and test.op in ("!=", "=="):
            error = test.args[0]
            source = error.args[0] if isinstance(error, n.Op) and error.op == "item" else None
            name = self.name(source.callee, place) if isinstance(source, n.Call) else None
            if name in library.WORK and name not in library.GLOBS and self.constant(test.args[1], place) == (None,):
                return test.op == "!="
        return None

    def work_of(self, call: n.Call, name: str | None) -> Kind | None:
        if name is None and isinstance(call.callee, n.Field) and not self.is_go:
            return library.WORK_METHODS.get(call.callee.name)
        return library.WORK.get(name or "")

    def file_key(self, value: n.Expr, place: Place) -> object:
        """What two expressions share when they name one file."""
        while isinstance(value, n.Call) and len(value.args) == 1:
            if self.name(value.callee, place) not in library.PATH_WRAPPERS:
                break
            value = value.args[0]
        constant = self.constant(value, place)
        return constant[0] if constant else ("name", value.id) if isinstance(value, n.Name) else id(value)

    def globs_nothing(self, source: n.Expr, place: Place) -> bool:
        """Whether a loop visits the matches of a glob that has none in the tree."""
        for call in (each for each in n.walk(source) if isinstance(each, n.Call) and each.args):
            pattern = self._glob_pattern(call, place)
            if pattern and self._tree.matches_nothing(pattern.removeprefix("./"), disturbed=False):
                self._notes.missing.append(self._notes.line(call, place))
                return True
        return False

    def _glob_pattern(self, call: n.Call, place: Place) -> str | None:
        pattern = self.constant(call.args[0], place)
        if pattern and self.name(call.callee, place) in library.GLOBS:
            return str(pattern[0])
        if pattern and isinstance(call.callee, n.Field) and call.callee.name in ("glob", "rglob"):
            folder = self.file_key(call.callee.owner, place)
            return f"{folder}/{'**/' * (call.callee.name == 'rglob')}{pattern[0]}" if isinstance(folder, str) else None
        return None
