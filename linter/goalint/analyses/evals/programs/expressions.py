"""Answers the walker's questions about a predicate program's expressions, without running it.

    ok = True
    sys.exit(0 if ok else 1)      # `truth`: the condition always holds, so the program cannot fail here
    if not os.path.exists("r"):   # `kind`: it only asks that a file exists. With `files_missing`, it holds.

The solver folds the constants. This module adds what it cannot know: how a test on a missing file comes out, and
which of a function's `return` statements the walker reached.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.programs import library
from goalint.analyses.evals.programs.notes import Notes, Place
from goalint.analyses.evals.shell.premises import Tree
from goalint.engine.facts import nodes as n
from goalint.engine.language import support_by_name
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve.questions import CertainValues, Constant

Returns = list[tuple[n.Expr | None, Place]]
"""The value of each `return` that the walker reached, and where. None stands for a bare one, or the body's end."""


class Expressions:
    """With `files_missing`, every file that the program looks for is taken to be missing."""

    def __init__(
        self,
        file: SourceFile,
        tree: Tree,
        notes: Notes,
        enter: Callable[[Definition, Place], Returns],
        files_missing: bool,
    ) -> None:
        self.file, self.files_missing = file, files_missing
        self._tree, self._notes, self._enter = tree, notes, enter

    def name(self, value: n.Expr, place: Place) -> str | None:
        """The full name of something outside the tree."""
        return self._tree.program.names.qualified(place.file, value)

    def own(self, value: n.Expr, place: Place) -> list[Definition]:
        """The definitions of the program itself that a name refers to."""
        found = self._tree.program.names.resolve(place.file, value) if isinstance(value, n.Name) else []
        return [each for each in found if isinstance(each, Definition) and self._is_part(each.file)]

    def methods_named(self, name: str) -> list[Definition]:
        """The methods that a call could mean, in the files of the program's folder that are part of it."""
        beside = self._tree.snapshot.listdir(self.file.folder)
        files = self._tree.program.files(path for path in beside if support_by_name(path) is self.file.support)
        return [
            each
            for file in files
            if self._is_part(file)
            for each in file.definitions
            if each.owner and each.name == name
        ]

    def _is_part(self, file: SourceFile) -> bool:
        shares_names = self.file.support.folder_is_namespace and file.folder == self.file.folder
        return file is self.file or (shares_names and self._tree.is_eval(file.path))

    def returns_of(self, value: n.Expr | None, place: Place) -> Returns | None:
        """What a call of one of the program's own plain functions can give back."""
        own = self.own(value.callee, place) if isinstance(value, n.Call) else []
        if not own or any(each.is_class or each.node.decorators or each.flow.yields.get(each.at) for each in own):
            return None
        results = (result for definition in own for result in self._enter(definition, place))
        return [(each, inner._replace(depth=place.depth + 1)) for each, inner in results]

    @cached_property
    def _solver(self) -> CertainValues:
        return CertainValues(self._tree.program, self.file.language, library.CONSTANTS)

    def constant(self, value: n.Expr, place: Place) -> Constant | None:
        self._notes.spend(place)
        return self._solver.constant(_definition_around(value, place.file), value)

    def truth(self, value: n.Expr, place: Place) -> bool | None:
        """How a condition comes out on every run, or None when that is not decided."""
        where = _definition_around(value, place.file)
        return self._solver.truth(where, value, lambda part: self._truth_by_walking(part, place))

    def _truth_by_walking(self, value: n.Expr, place: Place) -> bool | None:
        """Decides a test on a missing file, and a call of a function whose results all agree."""
        self._notes.spend(place)
        if self.files_missing and (answer := self._when_missing(value, place)) is not None:
            self._notes.missing.append(self._notes.line(value, place))
            return answer
        answers = {each is not None and self.truth(each, inner) for each, inner in self.returns_of(value, place) or ()}
        return answers.pop() if len(answers) == 1 else None

    def kind(self, test: n.Expr, place: Place) -> CheckKind:
        """Whether a condition only asks that a file or a string exists."""
        self._notes.spend(place)
        if isinstance(test, n.Op) and test.op in ("not", "and", "or"):
            kinds = {self.kind(part, place) for part in test.args}
            return next(kind for kind in (CheckKind.COMPARE, CheckKind.TEXT, CheckKind.EXISTS) if kind in kinds)
        if self._when_missing(test, place) is not None:
            return CheckKind.EXISTS
        searches = isinstance(test, n.Call) and self.name(test.callee, place) in library.SEARCHES
        if searches or (isinstance(test, n.Op) and test.op in ("in", "not in")):
            names = {self.name(each.callee, place) for each in n.walk(test) if isinstance(each, n.Call)}
            return CheckKind.COMPARE if any(name and "json" in name for name in names) else CheckKind.TEXT
        return CheckKind.COMPARE

    def _when_missing(self, test: n.Expr, place: Place) -> bool | None:
        """How a condition comes out when its file is missing, if that is all that it asks."""
        if isinstance(test, n.Call):
            name = self.name(test.callee, place)
            if name in library.TRUE_WHEN_MISSING:
                return True
            return False if self.work_of(test, name) is CheckKind.EXISTS and name not in library.GLOBS else None
        if self.file.support.errors_are_values and isinstance(test, n.Op) and test.op in ("!=", "=="):
            # `_, err := os.Stat(path); err != nil`
            error = test.args[0]
            source = error.args[0] if isinstance(error, n.Op) and error.op == "item" else None
            name = self.name(source.callee, place) if isinstance(source, n.Call) else None
            if (
                name in library.WORK
                and name not in library.GLOBS
                and self.constant(test.args[1], place) == Constant(None)
            ):
                return test.op == "!="
        return None

    def work_of(self, call: n.Call, name: str | None) -> CheckKind | None:
        """How a call looks at the work, if it does. `name` is its callee's full name, when that is a library's."""
        if name is None and isinstance(call.callee, n.Field):
            return library.WORK_METHODS.get((self.file.language, call.callee.name))
        return library.WORK.get(name or "")

    def file_key(self, value: n.Expr, place: Place) -> object:
        """What two expressions share when they name one file."""
        while isinstance(value, n.Call) and len(value.args) == 1:
            if self.name(value.callee, place) not in library.PATH_WRAPPERS:
                break
            value = value.args[0]
        constant = self.constant(value, place)
        return constant.value if constant else ("name", value.id) if isinstance(value, n.Name) else id(value)

    def globs_nothing(self, source: n.Expr, place: Place) -> bool:
        """Whether a loop visits the matches of a glob that has none in the tree."""
        for call in (each for each in n.walk(source) if isinstance(each, n.Call) and each.args):
            pattern = self._glob_pattern(call, place)
            if pattern and self._tree.matches_nothing(pattern.removeprefix("./"), program_ran=False):
                self._notes.missing.append(self._notes.line(call, place))
                return True
        return False

    def _glob_pattern(self, call: n.Call, place: Place) -> str | None:
        """`out/*.json`, for both `glob.glob("out/*.json")` and `Path("out").glob("*.json")`."""
        pattern = self.constant(call.args[0], place)
        if pattern and self.name(call.callee, place) in library.GLOBS:
            return str(pattern.value)
        if pattern and isinstance(call.callee, n.Field) and call.callee.name in ("glob", "rglob"):
            folder = self.file_key(call.callee.owner, place)
            any_depth = "**/" if call.callee.name == "rglob" else ""
            return f"{folder}/{any_depth}{pattern.value}" if isinstance(folder, str) else None
        return None


def _definition_around(value: n.Expr, file: SourceFile) -> Definition:
    """The innermost one, which is the one whose flow has `value`."""
    around = (each for each in file.definitions[1:] if n.encloses(each.at, value.at))
    return max(around, key=lambda each: each.at, default=file.module)
