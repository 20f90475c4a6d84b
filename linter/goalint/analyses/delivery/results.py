"""Reads what a function reports, and whether it does anything else.

return nil                      success, where the last result is an error
return {"status": "ok"}         success
return []                       a constant
log.Printf("saved %s", name)    no work: it only reports
strings.TrimSpace(name)         no work: it is pure
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.naming import words_of
from goalint.analyses.guards.signs import is_logging_call
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Carried,
    Const,
    Defer,
    Delete,
    Expr,
    Field,
    Fold,
    Function,
    Index,
    Name,
    Node,
    Op,
    Param,
    Phi,
    Raise,
    Record,
    Return,
    TypeName,
    Update,
    dotted,
    encloses,
    walk,
)
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.control import never_returns, truth
from goalint.engine.flow.effects import MUTATING_METHODS
from goalint.engine.flow.graph import Point, PointKind
from goalint.engine.flow.queries import reachable
from goalint.engine.link.files import Definition

# Matches `strings.TrimSpace`, `time.Sleep` and `len`: what changes nothing, and cannot fail for a reason of the work.
_PURE = (
    r"(?:strings|bytes|strconv|unicode|slices|math|regexp|re|os\.path|time|datetime|uuid|random|rand)\.[\w.]+"
    r"|(?:hmac|hashlib|sha\d+|hex|subtle)\.\w+|os\.(?:[gG]etenv|LookupEnv|environ\.get)"
    r"|(?:r|req|request)\.(?:(?:Path|Form)Value|Context|URL\.Query|(?:Header|headers|args|form|json)\.[Gg]et)"
    r"|(?:file)?path\.(?:Join|Base|Dir|Ext|Clean)|fmt\.S\w+|errors\.(?:New|Is|As)|asyncio\.sleep|(?:click|typer)\.s?echo"
    r"|len|str|string|bool|int\d*|float\d*|list|dict|set|tuple|make|append|min|max|sum|any|all|sorted|range|enumerate"
    r"|zip|isinstance|hasattr|getattr|type"
)
# Matches the start of `hmac.New`, whose result only computes.
_HASHES = r"(?:hmac|hashlib|sha\d+)\."
_PURE_METHODS = frozenset(
    """lower upper strip lstrip rstrip startswith endswith split join format items keys values isoformat String
    MatchString match fullmatch search Lock Unlock RLock RUnlock""".split()  # noqa: SIM905
)
# Matches `w.WriteHeader` and `jsonify`, by which a handler answers.
_RESPONDS = r"WriteHeader|Header|\w*JSON|jsonify|\w*(?:Response|Result)|ok|success"
# Matches `ok`, `Saved successfully` and `StatusOK`.
_SAYS_SUCCESS = (
    r"(?i)^(?:status_?|http_?(?:20\d_)?)?(?:ok|succe\w+|done|completed?|passed|valid|healthy|sent|saved|created|deleted"
    r"|updated|accepted|paid|no_?content)$|\bsuccessfully\b"
)
# Matches `next` and `view`, the parameter that holds what is wrapped.
_WRAPPED = r"(?:call_)?next|h|handler|f|fn|func|view|get_response"
_ACTING = frozenset(
    """add apply archive backup cancel charge clean cleanup commit connect create delete deploy download enqueue execute
    export flush import install load migrate notify persist process prune publish purge push refresh refund register
    reload remove reset restart restore retry revoke rollback rotate save schedule send store submit sync update upload
    write""".split()  # noqa: SIM905
)
_SHOWING = frozenset({"print", "render", "show", "display", "write", "output", "list", "report", "dump", "emit"})
"""Printing is the work of a function that is named so."""
# Matches `delivered`, a field that says whether the work was done.
_DONE_FIELD = r"(?i)delivered|sent|saved|deleted|created|updated|synced|stored|uploaded|published|queued|paid"
_VERDICT_FIELDS = frozenset({"ok", "success", "succeeded", "valid", "passed", "verified", "healthy", "allowed"})
# Matches `TODO`, `not implemented` and `in a real system`.
_UNFINISHED = (
    r"\b(?:TODO|FIXME|XXX)\b|(?i:\b(?:stub|unimplemented|not (?:yet )?implemented|for now|simulat\w+|pretend"
    r"|temporarily|(?:would|will) (?:be )?(?:implement|go here|actually)\w*|in (?:a )?(?:real|full) \w+"
    r"|(?:(?<=[#/] )|(?<=\")|(?<=is a ))placeholder)\b)"
)
_NEW_CONTAINERS = ("make", "list", "dict", "set")
_MESSAGE_CHARACTERS = 100
"""A longer string is content, such as a template, and says nothing about the code around it."""


def unfinished_mark(where: Definition, function: Function, text: str) -> re.Match[str] | None:
    """The words by which a comment or a short message in `text`, a function's, says that it is not finished."""
    for node in walk(function.body):
        is_text = isinstance(node, Const) or (isinstance(node, Op) and node.op == "concat")
        if is_text and len(written := where.file.source(node)) > _MESSAGE_CHARACTERS:
            text = text.replace(written, "\n" * written.count("\n"))
    return re.search(_UNFINISHED, text)


def is_action(name: str) -> bool:
    """Whether a function is named for something that it does to the world, as `save_order` and `runSync` are."""
    return not _ACTING.isdisjoint(words_of(name)[:2])


def returns_an_error(where: Definition, function: Function) -> bool:
    return where.file.support.errors_are_values and [each.type for each in function.results[-1:]] == ["error"]


def is_success(where: Definition, function: Function, value: Expr | None) -> bool:
    """Whether a returned value says in so many words that all went well. Returning nothing does not."""
    if value is None:
        return False
    if isinstance(value, Phi):
        return all(is_success(where, function, each) for each in value.options)
    parts = value.values if isinstance(value, Record) and value.kind == "tuple" and value.values else (value,)
    if returns_an_error(where, function):
        last = parts[-1]
        is_nil = (isinstance(last, Const) and last.value is None) or (isinstance(last, Op) and last.op == "zero")
        return is_nil and all(each.value is not False for each in parts if isinstance(each, Const))
    return says_success(parts[0])


def says_success(value: Expr) -> bool:
    match value:
        case Const(bool(holds)):
            return holds
        case Const(str(text)) | Name(text) | Field(name=text):
            return re.search(_SAYS_SUCCESS, text) is not None
        case Op("or", options):
            return any(isinstance(each, Const) and each.value is True for each in options)
        case Op("addr", (inner,)):
            return says_success(inner)
        case Op("concat", parts):
            return any(isinstance(each, Const) and "successfully" in str(each.value).lower() for each in parts)
        case Record(keys=keys, values=values) if keys:
            return _has_success(
                [(str(getattr(key, "value", "")), held) for key, held in zip(keys, values, strict=True)]
            )
        case Call(args=args, keywords=keywords) if re.fullmatch(_RESPONDS, last_name(value)):
            return _has_success(list(keywords)) or any(map(says_success, args))
    return False


def _has_success(fields: list[tuple[str, Expr]]) -> bool:
    verdicts = [held for name, held in fields if not _VERDICT_FIELDS.isdisjoint(words_of(name))]
    verdicts += [held for name, held in fields if re.fullmatch(_DONE_FIELD, name) and getattr(held, "value", 0) is True]
    if verdicts:
        return all(truth(each) is True for each in verdicts)
    statuses = (held for name, held in fields if name.lower() in ("status", "result", "state", "message", "detail"))
    return any(map(says_success, statuses))


def announces_success(call: Call) -> bool:
    """Whether a call answers a request, or tells the user, that all went well."""
    is_output = re.fullmatch(rf"{_RESPONDS}|s?echo|[pP]rint\w*", last_name(call)) is not None
    return is_output and any(map(says_success, call.args))


def passes_on(node: Node | None) -> bool:
    """Whether it is the call by which a middleware or a decorator runs what it wraps."""
    call = node.args[0] if isinstance(node, Op) and node.op == "await" else node
    callee = call.callee if isinstance(call, Call) else None
    wrapped = callee.owner if isinstance(callee, Field) and callee.name == "ServeHTTP" else callee
    return isinstance(wrapped, Param) and re.fullmatch(_WRAPPED, wrapped.name) is not None


def is_constant(value: Expr | None) -> bool:
    """Whether a value is made of literals alone."""
    nodes = walk(value) if value else ()
    return all(
        isinstance(each, Const | Record) or (isinstance(each, Op) and each.op in ("zero", "addr", "neg"))
        for each in nodes
    )


def does_work(where: Definition, call: Call) -> bool:
    """Whether a call may do more than compute, log or answer."""
    if never_returns(call):
        return True
    name = last_name(call)
    if re.match(r"(?i)f?print|s?echo", name) and not _SHOWING.isdisjoint(words_of(where.name)[:2]):
        return True
    if name.startswith("Fprint") and call.args and isinstance(call.args[0], Param) and call.args[0].type == "io.Writer":
        return True
    return not (_is_pure(call) or is_logging_call(call) or _responds(where, call))


def _is_pure(call: Call) -> bool:
    callee = call.callee
    if isinstance(callee, TypeName) or re.fullmatch(_PURE, _spelled(callee)):
        return True
    if not isinstance(callee, Field):
        return False
    owner = callee.owner
    while isinstance(owner, Update):
        owner = owner.base
    is_computed = isinstance(owner, Call) and re.match(_HASHES, _spelled(owner.callee)) is not None
    is_lookup = callee.name == "get" and not isinstance(owner, Name | Field | Call)
    return callee.name in _PURE_METHODS or is_computed or is_lookup


def _spelled(callee: Expr) -> str:
    """Its dotted name, in which a parameter stands by its own."""
    if isinstance(callee, Field):
        return f"{_spelled(callee.owner)}.{callee.name}"
    return callee.name if isinstance(callee, Param) else dotted(callee) or "?"


def _responds(where: Definition, call: Call) -> bool:
    if re.fullmatch(_RESPONDS, last_name(call)) and says_success(call):
        return True
    # Matches `w.Write([]byte("ok"))`, `w.Header().Set(…)` and `json.NewEncoder(w).Encode(…)`.
    return re.match(r"(?:w|rw)\.(?:Write|Header)|json\.NewEncoder\(r?w\)", where.file.source(call)) is not None


def effects_in(where: Definition, function: Function) -> Iterator[Node]:
    """What a function of the flow of `where` does besides giving its result: calls, stores and refusals."""
    for event in where.flow.events:
        node = event.node
        # A decorator and a default run when the function is defined.
        is_in_heading = any(encloses(each.at, node.at) for each in (*function.decorators, *function.params))
        if event.dead or is_in_heading or not _is_inside(where, event.scope, function.at):
            continue
        if isinstance(node, Call):
            is_local = (
                isinstance(node.callee, Field) and node.callee.name in MUTATING_METHODS and _is_own(node.callee.owner)
            )
            if does_work(where, node) and not is_local:
                yield node
        elif isinstance(node, Raise | Assert) or (isinstance(node, Assign) and _stores_outside(node)):
            yield node
    for each in walk(function.body):
        is_operator = isinstance(each, Op) and each.op in ("send", "receive", "yield", "yield from")
        if is_operator or isinstance(each, Delete) or (isinstance(each, Defer) and each.kind == "go"):
            yield each


def _is_inside(where: Definition, scope: int | None, outer: int) -> bool:
    while scope is not None and scope != outer:
        scope = where.flow.parents.get(scope)
    return scope is not None


def _is_own(value: Expr) -> bool:
    """Whether it is a container that the function made itself."""
    while isinstance(value, Update | Carried | Fold | Index | Field):
        value = value.initial if isinstance(value, Carried) else value[0]  # What it changes, or is a part of.
    return isinstance(value, Record) or (isinstance(value, Call) and dotted(value.callee) in _NEW_CONTAINERS)


def _stores_outside(store: Assign) -> bool:
    target = store.targets[0]
    if isinstance(target, Name):
        return store.op in ("global", "update")
    return not _is_own(getattr(target, "owner", target))


def results_from(where: Definition, function: Function, start: Point | None = None) -> list[Return]:
    """The returns that control can get to. Running off the end counts as one with no value."""
    points = reachable(start or graph_of(function, where.file.language).entry)
    found = {point.node.at: point.node for point in points if isinstance(point.node, Return)}
    ends = [Return(None, point.node.at) for point in points if point.kind is PointKind.END]
    return [*found.values(), *ends]
