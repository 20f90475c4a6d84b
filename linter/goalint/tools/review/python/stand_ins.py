"""Writes mocks for what a Python function depends on, and lists the ways in which each can be made to fail.

For `db.execute(sql)` it writes `fake_db = mock.MagicMock()`, and one fault sets `fake_db.execute.side_effect`.
Everything here is source code, as text, including the conditions that are tested after the call.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.tools.review.inputs.dependencies import DependencyKind
from goalint.tools.review.probes.cases import Stress, SwallowCheck, is_write

WAITS_FOR_EVER = '''class WaitsForEver(BaseException):
    """A dependency that does not answer was called with no timeout."""


def no_answer(*arguments, **options):
    if options.get("timeout") is None and len(arguments) < 3:
        raise WaitsForEver
    raise TimeoutError("timed out")'''

_HEALTHY = {
    "status_code": "200",
    "status": "200",
    "ok": "True",
    "rowcount": "1",
    "text": "'1'",
    "content": "b'1'",
    **{f"{name}.return_value": "'1'" for name in ("read", "readline", "read_text")},
    "readlines.return_value": "['1']",
    "read_bytes.return_value": "b'1'",
    "fetchone.return_value": "(1, 1, 1, 1)",
    "fetchall.return_value": "[(1, 1, 1, 1)]",
    "json.return_value": "mock.MagicMock()",
}
"""What a mock's attributes and methods give when nothing fails. `_GARBAGE` has the empty answers."""
_GARBAGE = {"json": "{}", "fetchone": "None", "fetchall": "[]", "read": "''", "readline": "''", "readlines": "[]"}
_GARBAGE |= {"read_text": "''", "first": "None", "find_one": "None"}
_ERRORS = {
    "sqlite3": ("sqlite3.OperationalError('disk I/O error')", "sqlite3.OperationalError('database is locked')"),
    "requests": ("requests.ConnectionError('refused')", "requests.Timeout('timed out')"),
    "httpx": ("httpx.ConnectError('refused')", "httpx.ReadTimeout('timed out')"),
    "urllib": ("urllib.error.URLError('refused')", "TimeoutError('timed out')"),
}
"""For each library, a failure and a timeout."""
_NO_DEFAULT_TIMEOUT = r"requests\.(get|post|put|patch|delete|head|request)|urllib\.request\.urlopen"
"""Matches `requests.get`."""
_OPENERS = r"(.*\.)?(open|connect|urlopen|socket|create_connection|SMTP|acquire|getconn)"
"""Matches `sqlite3.connect`."""
_RELEASES = ("close", "__exit__", "__aexit__", "quit", "release", "putconn", "disconnect")
_CLEANS_UP = (*_RELEASES, "rollback", "cursor", "raise_for_status")
_USED_BY = {"load": "read", "safe_load": "read", "dump": "write", "safe_dump": "write"}
"""The method that a function calls on its argument: `json.load(file)` calls `file.read`."""


class InjectedFault(NamedTuple):
    label: str
    stress: Stress
    setting: str
    """The statement that arms the fault."""
    reached: str
    writes: bool


class PythonStandIn:
    """One mock plays a dependency and everything that comes of it: a connection, its cursor, the cursor's rows.

    `spelt` is the dependency as the function writes it, and `name` its full name in a library, if that is known.
    `called` says that it is a library's function, such as `open`, and not an object.
    """

    def __init__(
        self, function: ast.AST, variable: str, spelt: str, name: str, kind: DependencyKind | None, called: bool
    ) -> None:
        self.variable, self.spelt, self.name, self.kind = variable, spelt, name, kind
        self._function, self._called = function, called
        self._aliases: set[str] = set()
        for _ in range(3):  # Each round follows one more assignment: `conn = connect()`, then `cur = conn.cursor()`.
            self._aliases |= {ast.unparse(target) for target, value in _bindings(function) if self._is_mocked(value)}
        nodes = list(ast.walk(function))
        self._calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._members = [node.attr for node in nodes if isinstance(node, ast.Attribute) and self._is_mocked(node.value)]
        self._awaited = {self._method(node.value) for node in nodes if isinstance(node, ast.Await)} - {None}
        self.methods = list(dict.fromkeys(each for each in map(self._method, self._calls) if each is not None))
        """The empty name is a call of the dependency itself."""

    def _is_mocked(self, node: ast.AST) -> bool:
        """Whether an expression evaluates to the mock."""
        if isinstance(node, ast.Await | ast.Call):
            wraps = isinstance(node, ast.Call) and ast.unparse(node.func).endswith("closing") and node.args
            return self._is_mocked(node.value if isinstance(node, ast.Await) else node.args[0] if wraps else node.func)
        if isinstance(node, ast.Name | ast.Attribute) and (self._is_itself(node) or ast.unparse(node) in self._aliases):
            return True
        return isinstance(node, ast.Attribute) and node.attr not in _GARBAGE and self._is_mocked(node.value)

    def _is_itself(self, node: ast.expr) -> bool:
        by_method = self.name.startswith("pathlib.") and isinstance(node, ast.Attribute) and node.attr == self.spelt
        return by_method or ast.unparse(node) == self.spelt

    def _method(self, call: ast.expr) -> str | None:
        """The method of the mock that a call runs, if any."""
        if not isinstance(call, ast.Call):
            return None
        if self._is_itself(call.func):
            return ""
        if isinstance(call.func, ast.Attribute) and self._is_mocked(call.func.value):
            return call.func.attr
        return _USED_BY.get(ast.unparse(call.func).rpartition(".")[2]) if any(map(self._is_mocked, call.args)) else None

    def _mock(self, method: str) -> str:
        return f"{self.variable}.{method}" if method else self.variable

    def _as_read(self, method: str, answer: str) -> str:
        binary = "urlopen" in self.name or re.search(r"'[rw]b'", ast.unparse(self._function))
        return f"b{answer}" if binary and method == "read" else answer

    @property
    def setup(self) -> list[str]:
        own = self.variable
        lines = [f"{own} = mock.{'AsyncMock' if '' in self._awaited else 'MagicMock'}()"]
        managed = (node for node in ast.walk(self._function) if isinstance(node, ast.With | ast.AsyncWith))
        entered = [node for node in managed if any(self._is_mocked(item.context_expr) for item in node.items)]
        async_prefixes = ["a" if isinstance(node, ast.AsyncWith) else "" for node in entered]
        # The usual repair of a leak is a `with` block, and the kept test must pass after it.
        for a in async_prefixes or ([""] if self._openers else []):
            lines += [f"{own}.__{a}enter__.return_value = {own}", f"{own}.__{a}exit__.return_value = False"]
        for method in self.methods:
            if method and method in self._awaited:
                lines.append(f"{own}.{method} = mock.AsyncMock()")
            if method not in _RELEASES:
                answer = _HEALTHY.get(f"{method or self.spelt}.return_value", own)
                lines.append(f"{self._mock(method)}.return_value = {self._as_read(method, answer)}")
        lines += [f"{own}.{member} = {_HEALTHY[member]}" for member in self._members if member in _HEALTHY]
        return list(dict.fromkeys(lines))

    @property
    def _openers(self) -> list[str]:
        return [method for method in self.methods if re.fullmatch(_OPENERS, method or self.name * self._called)]

    @property
    def leaked(self) -> str:
        """A condition that holds when the function opened it, and neither closed it nor handed it on."""
        openers = self._openers
        if not openers or self._is_handed_on(openers[0]):
            return ""
        used = [name for name in _RELEASES if name == "close" or name in self.methods or name in "".join(self.setup)]
        released = " or ".join(f"{self.variable}.{name}.called" for name in used)
        opener = self._mock(openers[0])
        return f"{opener}.called and not {opener}.side_effect and not ({released})"

    def _is_handed_on(self, opener: str) -> bool:
        """Whether what was opened escapes: it is returned, stored, or passed to a call that may keep it."""
        opened = [call for call in self._calls if self._method(call) == opener]
        names = {ast.unparse(target) for target, value in _bindings(self._function) if value in opened}

        def holds(node: ast.AST | None) -> bool:
            inner = node.elts if isinstance(node, ast.Tuple | ast.List) else []
            return node in opened or (isinstance(node, ast.Name) and node.id in names) or any(map(holds, inner))

        for node in ast.walk(self._function):
            if isinstance(node, ast.Return | ast.Yield) and holds(node.value):
                return True
            if isinstance(node, ast.Assign) and holds(node.value) and not isinstance(node.targets[0], ast.Name):
                return True
            if isinstance(node, ast.Call) and any(map(holds, [*node.args, *(each.value for each in node.keywords)])):
                reads = r"(.*\.)?(load|safe_load|dump|safe_dump|list|sum|next|sorted|enumerate|join|print|closing)"
                if not re.fullmatch(reads, ast.unparse(node.func)):
                    return True
        return not all(name.isidentifier() for name in names) or "global " in ast.unparse(self._function)

    @property
    def injected(self) -> str:
        """A condition that holds when a quote from the input reached the text of a statement."""
        if "execute" not in self.methods:
            return ""
        return f"""any("' OR '1" in str(call.args[0]) for call in {self.variable}.execute.call_args_list)"""

    def faults(self) -> Iterator[InjectedFault]:
        generic = (
            "OSError(5, 'Input/output error')" if self.kind is DependencyKind.FILE_IO else "ConnectionError('refused')"
        )
        error, timeout = _ERRORS.get(self.name.partition(".")[0], (generic, "TimeoutError('timed out')"))
        source = ast.unparse(self._function)
        for method in (method for method in self.methods if method not in _CLEANS_UP):
            mock, label = self._mock(method), f"{self.spelt}{'()' * self._called}.{method}" if method else self.spelt
            writes = is_write(method or self.spelt) or (not method and bool(re.search(r"open\(.*'[wax]", source)))
            writes = writes and not (method == "execute" and re.search(r"(?i)execute\(f?'\s*select", source))
            reached = f"{mock}.called"
            if method != "json":
                yield InjectedFault(
                    f"{label} fails", Stress.FAILURE, f"{mock}.side_effect = {error}", reached, bool(writes)
                )
                yield InjectedFault(
                    f"{label} times out", Stress.FAILURE, f"{mock}.side_effect = {timeout}", reached, bool(writes)
                )
            if not method and re.fullmatch(_NO_DEFAULT_TIMEOUT, self.name):
                yield InjectedFault(
                    f"{label} never answers", Stress.STALL, f"{mock}.side_effect = no_answer", reached, False
                )
            missing = "None" if self.kind is DependencyKind.CACHE and method == "get" else None
            if garbage := _GARBAGE.get(method or self.spelt, missing):
                setting = f"{mock}.return_value = {self._as_read(method, garbage)}"
                yield InjectedFault(f"{label} returns {garbage}", Stress.GARBAGE, setting, reached, False)


def _bindings(function: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            yield node.targets[0], node.value
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target, node.value
        elif isinstance(node, ast.withitem) and node.optional_vars:
            yield node.optional_vars, node.context_expr


def swallow_check_of(function: ast.AST) -> SwallowCheck:
    """Goes by what the function catches quietly. A handler that does more than tidy up may be reporting the error."""
    caught = [
        ast.unparse(node.type) if node.type else "Exception"
        for node in ast.walk(function)
        if isinstance(node, ast.ExceptHandler) and all(map(_is_quiet, node.body))
    ]
    caught += re.findall(r"suppress\((.*?)\)", ast.unparse(function))
    if any(re.search(r"(?<![\w.])(Base)?Exception\b", each) for each in caught):
        return SwallowCheck.ANY_RESULT
    return SwallowCheck.SAME_RESULT if caught else SwallowCheck.OFF


def _is_quiet(statement: ast.stmt) -> bool:
    # Matches `pass`, `return None`, `rows = []` and `conn.rollback()`.
    quiet = r"pass|continue|break|\.\.\.|(return|\w+ =)( [\w'.{}\[\]]+)?|[\w.]+\.(rollback|close)\(\)"
    return bool(re.fullmatch(quiet, ast.unparse(statement)))
