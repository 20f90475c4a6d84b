"""Records the calls by which tests reach the changed functions, which is known as test carving.

    def test_total():
        cart = Cart(); cart.add(3)      recorded as the way to make `cart`
        assert cart.total() == 3        reaches the changed `_rounded`, so both of these calls are sent

A call is looked at if it is the outermost in production code, a changed function's, a constructor's, or one from a test
into a third-party library, as to a web framework's test client.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import json
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from .encoder import Encoder, Unencodable, named, spelling, term
from .errors import real_path
from .frameworks import clock
from .states import state_of
from .targets import Targets

if TYPE_CHECKING:
    from .encoder import Term

_MOST_LOOKS, _MOST_SEEDS, _MOST_OBJECTS = 300, 60, 3
"""In one test: a function's calls that are looked at, those that are sent, and a class's objects that are sent."""
_INNER_SECONDS = 0.03
"""The time that may go into encoding the calls that the project itself makes of one function."""
_TEST_TOOLS = ("_pytest", "pytest", "mock", "hypothesis", "freezegun", "pluggy")
_FORMS = {"VAR_POSITIONAL": "*%s", "VAR_KEYWORD": "**%s", "KEYWORD_ONLY": "%s="}
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE


class Carver:
    def __init__(self, job: dict[str, Any], targets: Targets, root: str, send: Callable[..., None]) -> None:
        self._is_changed = functools.lru_cache(maxsize=None)(targets.holds)
        self._tests, self._owners = set(job["test_files"]), set(job["owners"])
        self._root, self._send, self._encoder = root + "/", send, Encoder(root)
        self._roles: dict[str, str] = {}
        self._callees: dict[CodeType, tuple[Any, Any, Any] | None] = {}
        self._counts: Counter[object] = Counter()
        self._seconds: defaultdict[CodeType, float] = defaultdict(float)
        self._sent: set[str] = set()
        self._outermost: FrameType | None = None
        self._suspended: dict[FrameType, Any] = {}
        self._entries = 0
        """How often a changed function was entered."""
        self._reached: set[int] = set()
        """The ids of the objects that a changed function helped to make or to change."""
        self._test = ""

    def starting(self, name: str) -> None:
        self._test, self._outermost = name, None
        self._counts.clear()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def ended(self, name: str, seconds: float, shared_hits: set[int], failure: str) -> bool:
        sys.settrace(None)
        return True

    def _role(self, name: str) -> str:
        if name not in self._roles:
            path = real_path(name)
            own = "test" if path in self._tests else "production" if path.startswith(self._root) else ""
            self._roles[name] = "generated" if name.startswith("<") else "library" if "-packages/" in path else own
        return self._roles[name]

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        role = self._role(code.co_filename)
        if not role or role == "test":
            return None
        changed = role == "production" and self._is_changed(code)
        self._entries += changed
        outermost = role == "production" and self._outermost is None
        by_test = frame.f_back is not None and self._role(frame.f_back.f_code.co_filename) == "test"
        if not (changed or outermost or by_test or (code.co_name == "__init__" and role != "library")):
            return None
        self._counts[code] += 1
        if self._counts[code] > _MOST_LOOKS or str(frame.f_globals.get("__name__")).startswith(_TEST_TOOLS):
            return None
        if frame not in self._suspended:
            began, self._suspended[frame] = clock(), None
            if changed or by_test or self._seconds[code] < _INNER_SECONDS:
                with contextlib.suppress(Exception):
                    self._suspended[frame] = self._opened(frame, by_test, outermost)
            self._seconds[code] += clock() - began
        on_event = self._suspended[frame] if code.co_flags & _RESUMABLE else self._suspended.pop(frame)
        if on_event:
            frame.f_trace_lines = False
            self._outermost = frame if outermost else self._outermost
        return on_event

    def _opened(self, frame: FrameType, by_test: bool, outermost: bool) -> Any:
        """Encodes a call as it begins, and gives the trace function that sees it end."""
        call, subject, documentation = self._call_of(frame)
        before = self._entries - self._is_changed(frame.f_code)
        direct, inherits = (
            by_test or outermost,
            by_test and not self._reached.isdisjoint(map(id, frame.f_locals.values())),
        )
        state = state_of([subject]) if direct and call[0] == "method" else ""
        constructs = frame.f_code.co_name == "__init__"

        def on_event(frame: FrameType, event: str, result: object) -> Any:
            if event == "return":
                self._outermost = None if self._outermost is frame else self._outermost
                ended = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME"))
                reached = self._entries > before
                if reached or inherits:
                    self._offer(
                        frame.f_code,
                        _MOST_SEEDS,
                        call,
                        returned=ended,
                        direct=direct,
                        about=documentation,
                        looks=not reached,
                    )
                if ended and not frame.f_code.co_flags & _RESUMABLE:
                    only_reads = bool(state) and result is not None and state_of([subject]) == state
                    if direct and call[0] == "method" and call[4] != "attribute" and not only_reads:
                        self._encoder.stepped(subject, term("step", call[1], call[2][1:]))
                    self._note(call, subject, subject if constructs else result, direct, reached or inherits)
            return on_event

        return on_event

    def _note(self, call: Term, subject: object, result: object, direct: bool, reached: bool) -> None:
        """Notes how the call's result was made, and which objects a changed function had a part in."""
        if (call[0] == "call" and result is subject) or (direct and result is not subject):
            self._encoder.made(result, call, direct)
        for each in (subject, result):
            if self._encoder.knows(each):
                self._reached.update([id(each)] if reached else ())
                for owner in self._owners.intersection(kind.__name__ for kind in type(each).__mro__):
                    with contextlib.suppress(Unencodable):
                        self._offer(owner, _MOST_OBJECTS, self._encoder.encode(each), owner=owner)

    def _offer(self, key: object, most: int, made: Term, **fields: object) -> None:
        text = json.dumps([made, fields])
        if text not in self._sent and self._counts["sent", key] < most:
            self._counts["sent", key] += 1
            self._sent.add(text)
            self._send(term=made, test=self._test, **fields)

    def _call_of(self, frame: FrameType) -> tuple[Term, object, str]:
        """The call, the object that it is made on, and the function's docstring."""
        code, values = frame.f_code, frame.f_locals
        if code not in self._callees:
            self._callees[code] = next(_definitions_of(frame), None)
        owner, member, function = self._callees[code]  # type: ignore[misc]
        bound = owner is not None and not isinstance(member, staticmethod)
        subject = values[code.co_varnames[0]] if bound else None
        arguments = list(self._arguments(function, values, bound))
        name, documentation = code.co_name, inspect.getdoc(function) or ""
        if name in ("__init__", "__new__") or not bound or isinstance(subject, type):
            home: Any = (subject if isinstance(subject, type) else type(subject) if bound else owner) or member
            text, module = spelling(home, frame.f_globals["__name__"], name) if owner is None else _of_class(home)
            callee = text if owner is None or name in ("__init__", "__new__") else f"{text}.{name}"
            if name == "__init__" and inspect.unwrap(home.__init__) is not function:
                raise Unencodable  # A subclass's constructor has other parameters.
            return term("call", callee, arguments, type=module), subject, documentation
        receiver = named("self", self._encoder.encode(subject))
        if hasattr(member, "fget") or hasattr(member, "func"):
            if arguments:
                raise Unencodable
            return term("method", name, [receiver], type="attribute"), subject, documentation
        return term("method", name, [receiver, *arguments]), subject, documentation

    def _arguments(self, function: Any, values: dict[str, Any], bound: bool) -> Iterator[Term]:
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())[bound:]
        spread = any(each.kind is each.VAR_POSITIONAL and values[each.name] for each in parameters)
        for each in parameters:
            value, keyword = values[each.name], each.kind is each.KEYWORD_ONLY
            form = _FORMS.get(each.kind.name, "%s")
            if value is each.default and (keyword or not spread):
                usual = []
                with contextlib.suppress(Unencodable):
                    usual.append(self._encoder.encode(value))
                yield term("default", parts=usual, name=form % each.name)
            else:
                yield named(form % each.name, self._encoder.encode(list(value) if form == "*%s" else value))


def _of_class(kind: Any) -> tuple[str, str]:
    return spelling(kind, kind.__module__, kind.__qualname__)


def _definitions_of(frame: FrameType) -> Iterator[tuple[Any, Any, Any]]:
    """The class (or None), the member under the function's name, and the function that the frame runs."""
    code = frame.f_code
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    classes = [*(first if isinstance(first, type) else type(first)).__mro__, *frame.f_globals.values()]
    for owner in (None, *(each for each in classes if type(each) is not type(sys) and isinstance(each, type))):
        member = function = (frame.f_globals if owner is None else vars(owner)).get(code.co_name)
        for _ in range(8):
            if getattr(function, "__code__", None) is code:
                yield owner, member, function
            inner = (getattr(function, name, None) for name in ("__func__", "fget", "func", "__wrapped__"))
            function = next((each for each in inner if each is not None), None)
