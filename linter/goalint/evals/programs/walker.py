"""Walks a program from its start, and notes each way in which it looks at the work and each in which it can fail."""

from __future__ import annotations

import builtins
import operator
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from goalint.errors import Unreadable
from goalint.evals.model import Check, Kind, shorten
from goalint.evals.programs import library
from goalint.evals.shell.world import Tree
from goalint.facts import nodes as n
from goalint.facts.outline import Language
from goalint.link.files import Definition, SourceFile
from goalint.link.names import External, Variable

_STEPS = 200_000
_DEPTH = 60
_ANY_ERROR = frozenset({"Exception", "BaseException"})
_FILE_ERRORS = frozenset({"OSError", "IOError", "FileNotFoundError", *_ANY_ERROR})
_VERDICT_WORDS = r"\b(FAIL|FAILED|FAILURE|RED|NOT OK)\b"
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "in": lambda part, whole: part in whole,
}


class Place(NamedTuple):
    """Where a statement runs."""

    file: SourceFile
    guards: tuple[n.Expr, ...] = ()
    caught: frozenset[str] = frozenset()
    """The exceptions that do not get past a handler around it."""
    depth: int = 0


Returns = list[tuple[n.Expr | None, Place]]


class Walker:
    """With `on_nothing`, every file that the program looks for is taken to be missing."""

    def __init__(self, file: SourceFile, tree: Tree, on_nothing: bool = False) -> None:
        self._file, self._tree, self._on_nothing = file, tree, on_nothing
        self._is_go = file.language is Language.GO
        self.work: list[Check] = []
        self.routes: list[Check] = []
        """The deliberate ways to fail."""
        self.idle: list[Check] = []
        """The checks that cannot fail the program: they are swallowed, always hold, or only print."""
        self.crashes: list[int] = []
        self.missing: list[int] = []
        self.reread: list[str] = []
        self.output: list[str] | None = []
        self.always_fails = self.stopped = False
        self._written: set[object] = set()
        self._seen: set[tuple[int, frozenset[str]]] = set()
        self._results: dict[tuple[Definition, frozenset[str]], Returns] = {}
        self._ending: set[Definition] = set()
        self._returns: Returns = []
        self._steps = 0

    def run(self) -> Walker:
        place = Place(self._file)
        self._block(self._file.module.flow.node.body, place)
        for name in ("init", "main") if self._is_go else ():
            for definition in self._file.named(name):
                self._enter(definition, place)
        return self

    def _line(self, node: n.Node, place: Place) -> int:
        return place.file.line(node) if place.file is self._file else 1

    def _check(self, kind: Kind, node: n.Node, place: Place) -> Check:
        words = re.findall(r"\"[^\"]*\"|'[^']*'|[\w.]+|[<>=!]+|\S", place.file.source(node)[:2000])
        return Check(kind, tuple(words), self._line(node, place), spelling=shorten(place.file.source(node)))

    def _spend(self, place: Place) -> None:
        self._steps += 1
        if self._steps > _STEPS or place.depth > _DEPTH:
            raise Unreadable("it is larger or calls deeper than goalint follows")

    def _block(self, body: tuple[n.Stmt, ...], place: Place) -> bool:
        """Whether it can run to its end."""
        for stmt in body:
            if isinstance(stmt, n.Defer) and self._recovers(stmt, place):
                place = place._replace(caught=place.caught | _ANY_ERROR)
            elif not self._statement(stmt, place):
                return any(isinstance(later, n.Jump) and later.kind == "label" for later in body) and self._label(
                    stmt, place
                )
        return True

    def _label(self, stmt: n.Stmt, place: Place) -> bool:
        raise Unreadable("goalint does not follow `goto`", self._line(stmt, place))

    def _recovers(self, stmt: n.Defer, place: Place) -> bool:
        calls = {self._name(each.callee, place) for each in n.walk(stmt.call) if isinstance(each, n.Call)}
        return "recover" in calls and not calls & (library.EXITS | library.ABORTS | library.PANICS)

    def _statement(self, stmt: n.Stmt, place: Place) -> bool:
        self._spend(place)
        match stmt:
            case n.If():
                return self._if(stmt, place)
            case n.Block():
                return self._block(stmt.body, place)
            case n.With():
                return self._with(stmt, place)
            case n.Try():
                return self._try(stmt, place)
            case n.Loop() | n.Switch():
                return self._repeated(stmt, place)
            case n.Assert():
                return self._assert(stmt, place)
            case n.Raise():
                return self._raise(stmt, place)
            case n.Return():
                if self._value(stmt.value, place):
                    self._returns.append((stmt.value, place))
                return False
            case n.Import():
                self._import(stmt, place)
            case n.Jump():
                return stmt.kind in ("label", "fallthrough")
            case n.Declare():
                self._declared(stmt, place)
            case n.Assign():
                return self._value(stmt.value, place)
        return all(self._value(child, place) for child in n.children(stmt))

    def _if(self, stmt: n.If, place: Place) -> bool:
        if not self._value(stmt.test, place):
            return False
        truth = self._truth(stmt.test, place)
        if truth is not None and "__name__" not in place.file.source(stmt.test):
            self.idle.append(self._check(Kind.COMPARE, stmt.test, place))
        inner = place if truth is not None else place._replace(guards=(*place.guards, stmt.test))
        ends = [
            self._block(body, inner)
            for body, when in ((stmt.then, True), (stmt.orelse, False))
            if truth in (None, when)
        ]
        return any(ends)

    def _repeated(self, stmt: n.Loop | n.Switch, place: Place) -> bool:
        heads = (stmt.source, stmt.test) if isinstance(stmt, n.Loop) else (stmt.subject,)
        if not all(self._value(head, place) for head in heads):
            return False
        inner = place._replace(guards=(*place.guards, next((head for head in heads if head), n.Const(True, stmt.at))))
        if isinstance(stmt, n.Switch):
            for case in stmt.cases:
                if all(self._value(test, place) for test in case.tests):
                    self._block(case.body, inner._replace(guards=(*inner.guards, *case.tests[:1])))
            return True
        if not (self._on_nothing and stmt.source and self._globs_nothing(stmt.source, place)):
            self._block(stmt.body, inner)
        self._block(stmt.orelse, inner)
        return True

    def _globs_nothing(self, source: n.Expr, place: Place) -> bool:
        for call in (each for each in n.walk(source) if isinstance(each, n.Call) and each.args):
            pattern = self._constant(call.args[0], place)
            if isinstance(call.callee, n.Field) and call.callee.name in ("glob", "rglob") and pattern:
                folder = self._file_key(call.callee.owner, place)
                joint = "/" if call.callee.name == "glob" else "/**/"
                pattern = (f"{folder}{joint}{pattern[0]}",) if isinstance(folder, str) and folder != "glob" else pattern
                if not isinstance(folder, str) and self._name(call.callee, place) not in library.GLOBS:
                    continue
            elif self._name(call.callee, place) not in library.GLOBS:
                continue
            if pattern and self._tree.matches_nothing(str(pattern[0]).removeprefix("./"), disturbed=False):
                self.missing.append(self._line(call, place))
                return True
        return False

    def _with(self, stmt: n.With, place: Place) -> bool:
        manager = stmt.manager
        if isinstance(manager, n.Call) and self._name(manager.callee, place) == "contextlib.suppress":
            self._block(stmt.body, place._replace(caught=place.caught | _names_of(manager.args)))
            return True
        return self._value(manager, place) and self._block(stmt.body, place)

    def _try(self, stmt: n.Try, place: Place) -> bool:
        caught = place.caught.union(*(_names_of(handler.types) or _ANY_ERROR for handler in stmt.handlers))
        if stmt.final and not self._would_finish(stmt.final):
            caught = place.caught | caught | _ANY_ERROR
            place_of_rest = place._replace(caught=caught)
        else:
            place_of_rest = place
        idle, routes = len(self.idle), len(self.routes)
        ends = [self._block(stmt.body, place._replace(caught=caught)) and self._block(stmt.orelse, place_of_rest)]
        swallowed = self.idle[idle:]
        for handler in stmt.handlers:
            routes = len(self.routes)
            ends.append(
                self._block(
                    handler.body,
                    place_of_rest._replace(guards=(*place.guards, *handler.types[:1], n.Const(True, handler.at))),
                )
            )
            if len(self.routes) > routes:
                self.routes += swallowed
        return self._block(stmt.final, place) and any(ends)

    @staticmethod
    def _would_finish(body: tuple[n.Stmt, ...]) -> bool:
        last = body[-1]
        exits = (
            isinstance(last, n.Evaluate)
            and isinstance(last.value, n.Call)
            and n.dotted(last.value.callee) in library.EXITS
        )
        return not (exits or isinstance(last, n.Return))

    def _assert(self, stmt: n.Assert, place: Place) -> bool:
        if not self._value(stmt.test, place):
            return False
        truth = self._truth(stmt.test, place)
        if truth:
            self.idle.append(self._check(Kind.COMPARE, stmt.test, place))
        else:
            guarded = place if truth is False else place._replace(guards=(*place.guards, stmt.test))
            self._fail(stmt, guarded, {"AssertionError", *_ANY_ERROR})
        return truth is not False

    def _raise(self, stmt: n.Raise, place: Place) -> bool:
        kind = stmt.value.callee if isinstance(stmt.value, n.Call) else stmt.value
        name = (kind and n.dotted(kind)) or ""
        if name == "SystemExit":
            self._value(stmt.value, place)
        else:
            self._fail(stmt, place, {name.rpartition(".")[2], *_ANY_ERROR})
        return False

    def _fail(self, node: n.Node, place: Place, stopped_by: set[str] | frozenset[str]) -> None:
        test = next((guard for guard in reversed(place.guards) if not isinstance(guard, n.Const)), None)
        kind = self._kind(test, place) if test else Kind.COMPARE
        is_local = test is not None and abs(n.start_of(test.at) - n.start_of(node.at)) < 2000
        route = self._check(kind, test if test and is_local else node, place)
        (self.idle if place.caught & stopped_by else self.routes).append(route)
        self.always_fails |= not place.guards and not place.depth and not place.caught and not self.work

    def _crash(self, node: n.Node, place: Place) -> None:
        if not place.caught & _ANY_ERROR:
            self.crashes.append(self._line(node, place))

    def _kind(self, test: n.Expr, place: Place) -> Kind:
        """Whether a condition only asks that a file or a string exists."""
        if isinstance(test, n.Op) and test.op in ("not", "and", "or"):
            kinds = {self._kind(part, place) for part in test.args}
            return next(kind for kind in (Kind.COMPARE, Kind.TEXT, Kind.EXISTS) if kind in kinds)
        if self._asks_presence(test, place) is not None:
            return Kind.EXISTS
        searches = isinstance(test, n.Call) and self._name(test.callee, place) in library.SEARCHES
        if searches or (isinstance(test, n.Op) and test.op in ("in", "not in")):
            names = {self._name(each.callee, place) for each in n.walk(test) if isinstance(each, n.Call)}
            return Kind.COMPARE if any(name and "json" in name for name in names) else Kind.TEXT
        return Kind.COMPARE

    def _asks_presence(self, test: n.Expr, place: Place) -> bool | None:
        """How a condition comes out when its file is missing, if that is all that it asks."""
        if isinstance(test, n.Call):
            name = self._name(test.callee, place)
            if name == "os.IsNotExist":
                return True
            return False if self._work_of(test, name) is Kind.EXISTS and name not in library.GLOBS else None
        if self._is_go and isinstance(test, n.Op) and test.op in ("!=", "==") and isinstance(test.args[0], n.Op):
            source = test.args[0].args[0] if test.args[0].op == "item" else None
            name = self._name(source.callee, place) if isinstance(source, n.Call) else None
            if name in library.WORK and name not in library.GLOBS:
                return test.op == "!="
        return None

    def _import(self, stmt: n.Import, place: Place) -> None:
        if not self._is_go and stmt.module.partition(".")[0] not in sys.stdlib_module_names:
            self.work.append(self._check(Kind.RUN, stmt, place))
            if not place.caught & {"ImportError", "ModuleNotFoundError"}:
                self._crash(stmt, place)

    def _declared(self, stmt: n.Declare, place: Place) -> None:
        """A decorator or a base class may be all that calls a definition."""
        for definition in place.file.named(stmt.name):
            node = definition.node
            if node.decorators or (isinstance(node, n.Class) and node.bases):
                self._enter(definition, place._replace(guards=(*place.guards, n.Const(True, stmt.at))))

    def _name(self, value: n.Expr, place: Place) -> str | None:
        found = self._tree.program.names.resolve(place.file, value)
        return next((each.name for each in found if isinstance(each, External)), None)

    def _own(self, value: n.Expr, place: Place) -> list[Definition]:
        """The definitions of the program itself that a name refers to."""
        found = self._tree.program.names.resolve(place.file, value) if isinstance(value, n.Name) else []
        return [each for each in found if isinstance(each, Definition) and self._is_part(each.file)]

    def _is_part(self, file: SourceFile) -> bool:
        return file is self._file or (
            self._is_go and file.folder == self._file.folder and self._tree.is_eval(file.path)
        )

    def _enter(self, definition: Definition, place: Place) -> Returns:
        key = definition, place.caught
        if key not in self._results:
            outer, self._returns = self._returns, self._results.setdefault(key, [])
            inner = Place(definition.file, (n.Const(True, 0),) * bool(place.guards), place.caught, place.depth + 1)
            if self._block(definition.flow.node.body, inner):
                self._returns.append((None, inner))
            if not self._returns and not definition.is_class:
                self._ending.add(definition)
            self._returns = outer
            for method in definition.file.definitions if definition.is_class else ():
                if method.owner == definition.qualified_name:
                    self._enter(method, inner._replace(guards=(n.Const(True, 0),)))
        return self._results[key]

    def _value(self, value: n.Node | None, place: Place) -> bool:
        """Notes what working out `value` does. False when that ends the program."""
        if value is None or (id(value), place.caught) in self._seen or (id(value), frozenset()) in self._seen:
            return True
        self._seen |= {(id(value), place.caught), (id(value), frozenset())}
        self._spend(place)
        if isinstance(value, n.Call):
            return self._call(value, place)
        if isinstance(value, n.Function):
            outer, self._returns = self._returns, []
            self._block(value.body, place._replace(guards=(*place.guards, n.Const(True, value.at))))
            self._returns = outer
            return True
        if isinstance(value, n.Name | n.Field) and n.dotted(value):
            self._reference(value, place)
            return True
        if isinstance(value, n.Const) and isinstance(value.value, str) and re.search(_VERDICT_WORDS, value.value):
            self.idle.append(self._check(Kind.COMPARE, value, place))
        if isinstance(value, n.Index | n.Unknown) or (isinstance(value, n.Op) and value.op in ("/", "//")):
            self._crash(value, place) if not self._is_go else None
        certain = not isinstance(value, n.Op | n.Phi | n.Comprehension)
        inner = place if certain else place._replace(guards=(*place.guards, n.Const(True, value.at)))
        finished = [self._value(child, inner) for child in n.children(value)]
        return all(finished) or not certain

    def _reference(self, value: n.Name | n.Field, place: Place) -> None:
        """A global that is used as a value. A function of the program's own is taken to be called."""
        root: n.Expr = value
        while isinstance(root, n.Field):
            root = root.owner
        for definition in self._own(root, place):
            self._enter(definition, place._replace(guards=(*place.guards, n.Const(True, value.at))))
            return
        symbols = self._tree.program.names.resolve(place.file, root)
        if any(isinstance(each, Variable) and each.file is self._file for each in symbols):
            return
        name = self._name(value, place)
        if name in library.EXITS | library.ABORTS:
            self._fail(value, place._replace(guards=(*place.guards, n.Const(True, value.at))), set())
        elif not self._is_pure(name):
            self.work.append(self._check(Kind.RUN, value, place))

    def _is_pure(self, name: str | None) -> bool:
        if name is None:
            return False
        if name in library.HARMLESS or name in library.PRINTS or name.rpartition(".")[0] in library.PURE_PACKAGES:
            return not name.startswith("fmt.Scan")
        return (
            name in library.GO_BUILTINS
            if self._is_go
            else hasattr(builtins, name) and name not in library.WORLDLY_BUILTINS
        )

    def _call(self, call: n.Call, place: Place) -> bool:
        if not all(self._value(each, place) for each in (*call.args, *(value for _, value in call.keywords))):
            return False
        if own := self._own(call.callee, place):
            routes = len(self.routes)
            for definition in own:
                known = (definition, place.caught) in self._results
                self._enter(definition, place)
                if (
                    definition in self._ending
                    and (known or len(self.routes) > routes)
                    and self._fails(definition, place)
                ):
                    self._fail(call, place, set())
            return not all(definition in self._ending for definition in own)
        name = self._name(call.callee, place)
        if name in library.EXITS:
            self._exit(call, call.args[0] if call.args else None, place, place)
            return bool(place.caught & {"SystemExit", "BaseException"}) and name != "os._exit"
        if name in library.ABORTS or name in library.PANICS:
            self._fail(call, place, _ANY_ERROR if name in library.PANICS else set())
            return False
        return self._library_call(call, name, place)

    def _fails(self, definition: Definition, place: Place) -> bool:
        first, last = definition.file.line(definition.at), definition.file.last_line(definition.at)
        return any(first <= route.line <= last for route in self.routes)

    def _exit(self, call: n.Call, status: n.Expr | None, origin: Place, place: Place) -> None:
        """Notes a failure for each status other than zero that the exit can be given."""
        self._spend(origin)
        constant = (None,) if status is None else self._constant(status, origin)
        stopped_by = set() if self._is_go or n.dotted(call.callee) == "os._exit" else {"SystemExit", "BaseException"}
        if isinstance(status, n.Call) and (own := self._own(status.callee, origin)):
            for value, inner in (result for definition in own for result in self._enter(definition, origin)):
                self._exit(call, value, inner._replace(depth=origin.depth + 1), place)
        elif isinstance(status, n.Op) and status.op == "if":
            truth = self._truth(status.args[0], origin)
            for branch, when in zip(status.args[1:], (True, False), strict=True):
                if truth in (None, when):
                    self._exit(call, branch, origin._replace(guards=(*origin.guards, status.args[0])), place)
        elif constant is None or constant[0] not in (None, 0):
            guards = origin.guards if constant or status is None else (*origin.guards, status)
            self._fail(
                call if origin.file is place.file else status or call,
                origin._replace(guards=guards, caught=place.caught),
                stopped_by,
            )

    def _work_of(self, call: n.Call, name: str | None) -> Kind | None:
        is_method = name is None and isinstance(call.callee, n.Field) and not self._is_go
        return (
            library.WORK_METHODS.get(call.callee.name)
            if is_method and isinstance(call.callee, n.Field)
            else library.WORK.get(name or "")
        )

    def _library_call(self, call: n.Call, name: str | None, place: Place) -> bool:
        method = call.callee.name if isinstance(call.callee, n.Field) else ""
        owner = call.callee.owner if isinstance(call.callee, n.Field) and name is None else None
        subject = owner or next(iter(call.args), None)
        checked = name in library.CHECKED_RUNS or any(
            key == "check" and self._truth(value, place) is not False for key, value in call.keywords
        )
        if checked or method in library.ABORTING_METHODS:
            self.work.append(self._check(Kind.RUN, call, place))
            self._fail(
                call,
                place._replace(guards=(call,)),
                {"CalledProcessError", "SubprocessError", *_ANY_ERROR}
                - ({"Exception"} if name == "unittest.main" else set()),
            )
            return self._value(owner, place)
        if (
            name in library.WRITES
            or method in library.WRITE_METHODS
            or (name == "open" and self._opens_to_write(call, place))
        ):
            self._written.add(subject and self._file_key(subject, place))
            return self._value(owner, place)
        if kind := self._work_of(call, name):
            return self._value(owner, place) and self._look(call, kind, subject, place)
        self._printed(call, name, place)
        work = len(self.work)
        finished = self._value(call.callee, place)
        if self._is_go:
            standard = name is not None and "." not in name.rpartition(".")[0].partition("/")[0]
            if len(self.work) > work and not standard and n.dotted(call.callee):
                self._crash(call, place)
        elif name not in library.HARMLESS | library.PRINTS and not (
            owner and method in library.HARMLESS_METHODS and len(self.work) == work
        ):
            self._crash(call, place)
        return finished

    def _opens_to_write(self, call: n.Call, place: Place) -> bool:
        modes = [*call.args[1:2], *(value for key, value in call.keywords if key == "mode")]
        return any(str((self._constant(mode, place) or "r")[0]).startswith("w") for mode in modes)

    def _look(self, call: n.Call, kind: Kind, subject: n.Expr | None, place: Place) -> bool:
        key = subject and self._file_key(subject, place)
        if kind is not Kind.RUN and key in self._written and not any(each.kind is Kind.RUN for each in self.work):
            self.reread.append(key if isinstance(key, str) else "a file")
            return True
        self.work.append(self._check(kind, call, place))
        if kind is Kind.CONTENT and not self._is_go:
            if self._on_nothing:
                self.missing.append(self._line(call, place))
                self.stopped |= not place.caught & _FILE_ERRORS
                return False
            if not place.caught & _FILE_ERRORS:
                self._crash(call, place)
        return True

    def _file_key(self, value: n.Expr, place: Place) -> object:
        """What two expressions share when they name one file."""
        while (
            isinstance(value, n.Call)
            and len(value.args) == 1
            and self._name(value.callee, place) in library.PATH_WRAPPERS
        ):
            value = value.args[0]
        constant = self._constant(value, place)
        return constant[0] if constant else ("name", value.id) if isinstance(value, n.Name) else id(value)

    def _printed(self, call: n.Call, name: str | None, place: Place) -> None:
        if name in library.PRINTS and self.output is not None:
            parts = [self._constant(each, place) for each in call.args]
            plain = name == "print" and not call.keywords and not place.guards and None not in parts
            self.output = [*self.output, " ".join(str(part[0]) for part in parts if part) + "\n"] if plain else None

    def _truth(self, value: n.Expr, place: Place) -> bool | None:
        self._spend(place)
        if isinstance(value, n.Op) and value.op in ("not", "and", "or"):
            truths = [self._truth(part, place) for part in value.args]
            if value.op == "not":
                return None if truths[0] is None else not truths[0]
            decisive = value.op == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
        if self._on_nothing and (answer := self._asks_presence(value, place)) is not None:
            self.missing.append(self._line(value, place))
            return answer
        if isinstance(value, n.Call) and (own := self._own(value.callee, place)) and not own[0].is_class:
            results = [result for definition in own for result in self._enter(definition, place)]
            answers = {
                each is not None and self._truth(each, inner._replace(depth=place.depth + 1)) for each, inner in results
            }
            return answers.pop() if len(answers) == 1 else None
        if isinstance(value, n.Record) and value.kind == "tuple":
            return bool(value.values)
        constant = self._constant(value, place)
        return bool(constant[0]) if constant else None

    def _constant(self, value: n.Expr, place: Place) -> tuple[Any] | None:
        """The value in a tuple of one, when it is a constant."""
        self._spend(place)
        if isinstance(value, n.Const):
            return (value.value,)
        if isinstance(value, n.Name) and value.id == "__name__":
            return ("__main__",)
        if isinstance(value, n.Phi):
            options = {self._constant(option, place) for option in value.options}
            return options.pop() if len(options) == 1 else None
        if not isinstance(value, n.Op) or value.op not in _OPERATORS or len(value.args) != 2:
            return None
        left, right = (self._constant(part, place) for part in value.args)
        counted = isinstance(value.args[0], n.Call) and n.dotted(value.args[0].callee) == "len"
        if value.op in (">=", "<") and counted and right == (0,):
            return (value.op == ">=",)
        if value.op in ("==", "!=") and value.args[0] is value.args[1]:
            return (value.op == "==",)
        try:
            return (
                (_OPERATORS[value.op](left[0], right[0]),) if left and right and len(str(left + right)) < 9999 else None
            )
        except TypeError:
            return None


def _names_of(types: tuple[n.Expr, ...]) -> frozenset[str]:
    named = (each for each in n.walk(types) if isinstance(each, n.Name | n.Field))
    return frozenset(each.name if isinstance(each, n.Field) else each.id for each in named)
