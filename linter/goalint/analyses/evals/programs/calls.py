"""Notes what a predicate program's expressions do: the calls in them, and the globals that they use.

    sys.exit(0 if open("out").read() else 1)    # `open` is a look at the work, and the status 1 is a way to fail

What each function of a standard library does is a row in `library`. Any other outside name counts as running the
*work*, the code under test. A method here that gives a bool says whether the program goes on.
"""

from __future__ import annotations

import builtins
import re
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind
from goalint.analyses.evals.programs import library
from goalint.analyses.evals.programs.notes import ANY_ERROR, Place
from goalint.engine.facts import nodes as n
from goalint.engine.facts.outline import Language

if TYPE_CHECKING:
    from goalint.analyses.evals.programs.walker import Walker

_FILE_ERRORS = frozenset({"OSError", "IOError", "FileNotFoundError", *ANY_ERROR})
_RUN_ERRORS = frozenset({"CalledProcessError", "SubprocessError", *ANY_ERROR})
_EXIT_ERRORS = frozenset({"SystemExit", "BaseException"})
_PURE_BUILTINS = {Language.GO: library.GO_BUILTINS, Language.PYTHON: frozenset(dir(builtins))}
_FAILURE_WORDS = r"\b(?:FAIL|FAILED|FAILURE|RED|NOT OK)\b"  # print("FAIL: wrong total")


class Calls:
    def __init__(self, walker: Walker) -> None:
        self._walker, self._notes, self._values = walker, walker.notes, walker.values
        self._support = walker.values.file.support
        self._seen: set[tuple[int, frozenset[str]]] = set()

    def evaluate(self, value: n.Node | None, place: Place) -> bool:
        """Notes what working out `value` does. False when that ends the program."""
        # A flow repeats a variable's value at each use, but it is worked out only where it first stands.
        key = id(value), self._walker.handlers_at_entry
        if value is None or key in self._seen:
            return True
        self._seen.add(key)
        self._notes.spend(place)
        if isinstance(value, n.Call):
            return self._call(value, place)
        if isinstance(value, n.Function):
            self._walker.body(value, place.under(), [])
            return True
        if isinstance(value, n.Name | n.Field) and n.dotted(value):
            self._reference(value, place)
            return True
        if isinstance(value, n.Const) and isinstance(value.value, str) and re.search(_FAILURE_WORDS, value.value):
            self._notes.ineffective.append(self._notes.check(CheckKind.COMPARE, value, place))
        divides = isinstance(value, n.Op) and value.op in ("/", "//")
        if not self._support.errors_are_values and (isinstance(value, n.Index) or divides):
            self._notes.crash(value, place)
        branches = isinstance(value, n.Op | n.Phi | n.Comprehension)
        finished = [self.evaluate(child, place.under() if branches else place) for child in n.children(value)]
        return all(finished) or branches

    def _reference(self, value: n.Name | n.Field, place: Place) -> None:
        """A global that is used as a value. A function of the program's own is taken to be called."""
        root: n.Expr = value
        while isinstance(root, n.Field):
            root = root.owner
        own, name = self._values.own(root, place), self._values.name(value, place)
        for definition in own:
            self._walker.enter(definition, place.under())
        if own or (isinstance(root, n.Name) and root.id in place.file.module.flow.assigned):
            return
        if name in library.EXITS | library.ABORTS:
            self._walker.fail(value, place.under())
        elif not self._is_pure(name):
            self._notes.work.append(self._notes.check(CheckKind.RUN, value, place))

    def _is_pure(self, name: str | None) -> bool:
        """Whether an outside name is known to compute on its arguments alone."""
        if name is None or name in library.IMPURE:
            return False
        if name in library.HARMLESS | library.PRINTS or name.rpartition(".")[0] in library.PURE_PACKAGES:
            return True
        return name in _PURE_BUILTINS[self._support.language]

    def _call(self, call: n.Call, place: Place) -> bool:
        if not all(self.evaluate(each, place) for each in (*call.args, *(value for _, value in call.keywords))):
            return False
        if own := self._values.own(call.callee, place):
            finished = [self._walker.call_own(call, definition, place) for definition in own]
            return any(finished)
        name = self._values.name(call.callee, place)
        if name in library.EXITS:
            raises = not self._support.errors_are_values and name != "os._exit"
            stopped_by = _EXIT_ERRORS if raises else frozenset()
            self._exit(call, next(iter(call.args), None), place, stopped_by)
            return False
        if name in library.ABORTS | library.PANICS:
            self._walker.fail(call, place, ANY_ERROR if name in library.PANICS else frozenset())
            return False
        return self._library_call(call, name, place)

    def _exit(self, call: n.Call, status: n.Expr | None, place: Place, stopped_by: frozenset[str]) -> None:
        """Notes a failure for each status other than zero that the exit can be given."""
        self._notes.spend(place)
        if status is None:
            return
        if (results := self._values.returns_of(status, place)) is not None:
            for value, inner in results:
                self._exit(call, value, inner._replace(caught=place.caught), stopped_by)
        elif isinstance(status, n.Op) and status.op == "if":
            truth = self._values.truth(status.args[0], place)
            for branch, when in zip(status.args[1:], (True, False), strict=True):
                if truth in (None, when):
                    self._exit(call, branch, place.under(status.args[0]), stopped_by)
        elif (constant := self._values.constant(status, place)) is None:
            self._walker.fail(status, place.under(status), stopped_by)
        elif constant.value not in (None, 0):
            self._walker.fail(status, place, stopped_by)

    def _library_call(self, call: n.Call, name: str | None, place: Place) -> bool:
        method = call.callee.name if isinstance(call.callee, n.Field) else ""
        owner = call.callee.owner if isinstance(call.callee, n.Field) and name is None else None
        subject = owner or next(iter(call.args), None)
        checks = any(key == "check" and self._values.truth(value, place) is not False for key, value in call.keywords)
        if checks or name in library.CHECKED_RUNS or method in library.ABORTING_METHODS:
            self._notes.work.append(self._notes.check(CheckKind.RUN, call, place))
            self._walker.fail(call, place.under(call), _EXIT_ERRORS if name == "unittest.main" else _RUN_ERRORS)
        elif name in library.WRITES or method in library.WRITE_METHODS or self._opens_to_write(call, name, place):
            self._notes.written.add(subject and self._values.file_key(subject, place))
        elif kind := self._values.work_of(call, name):
            return self.evaluate(owner, place) and self._look(call, kind, subject, place)
        else:
            return self._other_call(call, name, place)
        return self.evaluate(owner, place)

    def _opens_to_write(self, call: n.Call, name: str | None, place: Place) -> bool:
        modes = [*call.args[1:2], *(value for key, value in call.keywords if key == "mode")] if name == "open" else []
        known = (self._values.constant(mode, place) for mode in modes)
        return any(mode and str(mode.value).startswith("w") for mode in known)

    def _look(self, call: n.Call, kind: CheckKind, subject: n.Expr | None, place: Place) -> bool:
        """Notes a look at the work, unless it reads back what the program wrote. False when a missing file stops it."""
        notes, key = self._notes, subject and self._values.file_key(subject, place)
        if (
            kind is not CheckKind.RUN
            and key in notes.written
            and not any(each.kind is CheckKind.RUN for each in notes.work)
        ):
            notes.reread.append(key if isinstance(key, str) else "a file")
            return True
        notes.work.append(notes.check(kind, call, place))
        if kind is not CheckKind.CONTENT or self._support.errors_are_values:
            return True
        notes.crash(call, place, _FILE_ERRORS)
        if self._values.files_missing:
            notes.missing.append(notes.line(call, place))
            notes.crashes_when_missing |= not place.caught & _FILE_ERRORS
        return not self._values.files_missing

    def _other_call(self, call: n.Call, name: str | None, place: Place) -> bool:
        if name in library.PRINTS:
            self._printed(call, name, place)
        if not self._support.initializer and name is None and isinstance(call.callee, n.Field):
            # Objects are made without calling their type, so nothing else leads the walk into its methods.
            for method in self._values.methods_named(call.callee.name):
                self._walker.enter(method, place.under())
        known = len(self._notes.work)
        finished = self.evaluate(call.callee, place)
        is_foreign = len(self._notes.work) > known and n.dotted(call.callee) is not None
        if self._support.errors_are_values:
            # The standard library reports in its results. Any other package, as `github.com/…`, may panic or exit.
            may_crash = is_foreign and (name is None or "." in name.rpartition(".")[0].partition("/")[0])
        elif isinstance(call.callee, n.Field) and name is None:
            may_crash = is_foreign or call.callee.name not in library.HARMLESS_METHODS
        else:
            may_crash = name not in library.HARMLESS | library.PRINTS
        if may_crash:
            self._notes.crash(call, place)
        return finished

    def _printed(self, call: n.Call, name: str | None, place: Place) -> None:
        """Adds to the program's output, which is known only while each print is constant and certain."""
        parts = [self._values.constant(each, place) for each in call.args]
        if name != "print" or call.keywords or not place.is_certain or None in parts:
            self._notes.output = None
        elif self._notes.output is not None:
            self._notes.output += " ".join(str(part.value) for part in parts if part) + "\n"
