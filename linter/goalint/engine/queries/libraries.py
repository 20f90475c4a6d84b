"""What `calls_to` knows about code outside the tree, as tables. Supporting another function is a new row."""

from __future__ import annotations

import re
from functools import partial
from urllib.parse import urljoin, urlunparse, urlunsplit

from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.library import Model, pure
from goalint.engine.solve.terms import UNKNOWN, Term, either
from goalint.engine.solve.types import made

_HTTP_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_PYTHON_CLIENTS = (
    "requests",
    "requests.Session",
    "httpx",
    "httpx.Client",
    "httpx.AsyncClient",
    "aiohttp.ClientSession",
)
_GO_CLIENTS = ("net/http", "net/http.Client")

PARAMETERS = {
    **{f"{client}.{verb}": "url" for client in _PYTHON_CLIENTS for verb in _HTTP_VERBS},
    **{f"{client}.request": "method url" for client in _PYTHON_CLIENTS},
    "requests.get": "url params?",
    **{f"{client}.{verb}": "url data?" for client in _PYTHON_CLIENTS[:2] for verb in ("put", "patch")},
    **{f"{client}.post": "url data? json?" for client in _PYTHON_CLIENTS[:2]},
    **{f"{client}.{verb}": "url" for client in _GO_CLIENTS for verb in ("Get", "Head")},
    **{f"{client}.Post": "url contentType? body?" for client in _GO_CLIENTS},
    **{f"{client}.PostForm": "url data?" for client in _GO_CLIENTS},
    **{f"subprocess.{name}": "args" for name in ("run", "call", "check_call", "check_output", "Popen")},
    "net/http.NewRequest": "method url body?",
    "net/http.NewRequestWithContext": "ctx? method url body?",
    "open": "file mode? buffering? encoding? errors? newline?",
    "os.Getenv": "key",
    "os/exec.Command": "name",
    "os/exec.CommandContext": "ctx? name",
    "os.getenv": "key default?",
    "os.system": "command",
    "urllib.request.Request": "url data? headers? origin_req_host? unverifiable? method?",
    "urllib.request.urlopen": "url data? timeout?",
}
"""The names of a function's parameters, in order. One without `?` is a required string, and decides a call's site."""

SYNONYMS = {
    "net/http.DefaultClient": "net/http.Client",
    "requests.api": "requests",
    "requests.session": "requests.Session",
    "requests.sessions.Session": "requests.Session",
}
"""Other names for a module or a class, and for an object of that class."""

TRANSPARENT_DECORATORS = frozenset(
    """abstractmethod asynccontextmanager cache cached_property classmethod contextmanager deprecated final lru_cache
    on_exception on_predicate overload override property retry staticmethod wraps""".split()  # noqa: SIM905
)
"""These pass a call's arguments on, and make no call of their own."""

INSPECTORS = frozenset(
    """callable fmt.Printf fmt.Println functools.update_wrapper functools.wraps hasattr id inspect.iscoroutinefunction
    inspect.signature isinstance len list.add list.append list.extend list.insert dict.update print repr""".split()  # noqa: SIM905
)
"""These take a function, and do not call it."""

_MAJOR_VERSION = re.compile(r"/v\d+(?=\.)")  # github.com/go-resty/resty/v2.New


def canonical(name: str) -> str:
    """One spelling for a name outside the tree: `requests.session().get` is `requests.Session.get`."""
    name = _MAJOR_VERSION.sub("", name.replace("()", "")).removeprefix("builtins.")
    synonym = next((each for each in SYNONYMS if f"{name}.".startswith(f"{each}.")), None)
    return SYNONYMS[synonym] + name[len(synonym) :] if synonym else name


def _setting_or_default(solver: Solver, given: Arguments) -> Term:
    return either([UNKNOWN, given.get(solver, 1, "default")])


def _join_path(base: str, *parts: str) -> tuple[str, None]:
    return "/".join([base.rstrip("/"), *(part.strip("/") for part in parts)]), None


_MODELS: dict[str, Model] = {
    "flag.String": _setting_or_default,
    "net/url.JoinPath": pure(_join_path),
    "os.getenv": _setting_or_default,
    "urllib.parse.urljoin": pure(urljoin),
    "urllib.parse.urlunparse": pure(urlunparse),
    "urllib.parse.urlunsplit": pure(urlunsplit),
}
"""What these return, beside the functions that every solver knows."""


def models_for(name: str) -> dict[str, Model]:
    """The models for a search for `name`. An object of its class keeps that class when a function returns it."""
    name = canonical(name)
    owners = [name[:dot] for dot, letter in enumerate(name) if letter == "."]
    spellings = {**{owner: owner for owner in owners}, **{old: new for old, new in SYNONYMS.items() if new in owners}}
    return _MODELS | {spelling: partial(_object_of, owner) for spelling, owner in spellings.items()}


def _object_of(kind: str, solver: Solver, given: Arguments) -> Term:
    return made(kind, given)
