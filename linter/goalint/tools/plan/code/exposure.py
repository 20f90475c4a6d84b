"""Finds what a plan's code and commands open up: listeners with no authentication, unsafe settings, and secrets.

http.ListenAndServe(":8080", mux)       # every interface, and nothing in the plan's code checks a caller
requests.get(url, verify=False)         # a row of the table of settings
chmod -R 777 /srv/shop                  # a row of the table of commands
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.naming import words_of
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Field, Function, Name, Node, Record, Return, walk
from goalint.engine.link.files import Definition
from goalint.engine.shell.options import split_options
from goalint.engine.solve.terms import HOLE_MARK
from goalint.tools.consult.redaction import KNOWN_FORMS
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.commands import CommandLine
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, span, subject, title
from goalint.tools.plan.model import Severity

_EVERY_INTERFACE = re.compile(rf"(?:0\.0\.0\.0|\[::\]|::)(?::.*)?|:(?:\d*[1-9]\d*|{HOLE_MARK})")
"""Matches `0.0.0.0` and `:8080`."""
_AUTHENTICATES = re.compile(r"auth[nz]?|authenticat\w+|authori[sz]\w+|unauthori[sz]ed|bearer|jwt|hmac|login|oidc")
"""Matches a word of `requireAuth`."""
_MADE_UP = re.compile(r"(?i)example|xxx|your|1234|abcd|placeholder|dummy|fake|test|\.\.\.")
"""Matches the end of `sk-your-key`."""
_REMEDIES = {
    "unverified-peer": "Keep the check on, and trust the one certificate or key that needs it explicitly.",
    "open-origin": "List the origins that may call it.",
    "excess-privilege": "Name the few permissions that the step needs, and grant only those.",
}
_BIND = "Listen on 127.0.0.1, or require a token or a session on every route."


def open_listeners(code: PlanCode, commands: Sequence[CommandLine]) -> Iterator[Fault]:
    named = (node for where in code.definitions for node in walk(where.node) if isinstance(node, Name | Field | Const))
    texts = (str(node.value) if isinstance(node, Const) else last_name(node) for node in named)
    if any(_AUTHENTICATES.fullmatch(word) for text in texts for word in words_of(text)):
        return
    for where, node, address in _addresses(code):
        if isinstance(address, Record) and address.values:  # ("0.0.0.0", 8080), where "" means the same.
            hosts = [host or "0.0.0.0" for host in code.strings(where, address.values[0])]
        else:
            hosts = code.strings(where, address)
        if host := next(filter(_EVERY_INTERFACE.fullmatch, hosts), None):
            attack = (
                f"{title(where)} listens on {span(host)}, which is every interface, and none of the plan's code checks "
                "who calls. Anyone on the network can use every route."
            )
            passage = code.passage(where.file, node)
            yield Fault("open-listener", passage, subject(where), attack, _BIND, Severity.HIGH, answerable=True)
    for command in commands:
        options, _ = split_options(command.words[1:], long_valued=libraries.HOST_OPTIONS)
        if any(_EVERY_INTERFACE.fullmatch(host) for name in libraries.HOST_OPTIONS for host in options.get(name, ())):
            attack = f"{command.spelling} listens on every interface, and the plan does not say who may call it."
            # A command in a plan is most often how its author tries the server out.
            yield Fault("open-listener", command.passage, "", attack, _BIND, Severity.LOW, answerable=True)


def _addresses(code: PlanCode) -> Iterator[tuple[Definition, Node, Expr | None]]:
    for call in code.calls:
        for row in filter(None, map(libraries.LISTENERS.get, call.keys)):
            yield call.where, call.node, call.argument(row.position, row.keyword)
    for where in code.definitions:
        for record in where.flow.records:
            if field := libraries.SERVER_TYPES.get(record.type):
                yield where, record, dict(fields_of(record)).get(field)


def fields_of(node: Node) -> Iterator[tuple[str, Expr]]:
    """The names that a call, a literal or an assignment to a field gives values to."""
    match node:
        case Call(keywords=keywords):
            yield from keywords
        case Record(keys=keys, values=values):
            yield from (
                (str(key.value), value) for key, value in zip(keys, values, strict=False) if isinstance(key, Const)
            )
        case Assign((Field(_, name),), value) if value:
            yield name, value


def unsafe_settings(code: PlanCode, commands: Sequence[CommandLine]) -> Iterator[Fault]:
    rows = {row.name: row for row in libraries.UNSAFE_SETTINGS}
    for where in code.definitions:
        for name, value in (field for node in walk(where.node) for field in fields_of(node)):
            if (row := rows.get(name)) and _is_always(value, row.value):
                severity = Severity.MEDIUM if row.kind == "open-origin" else Severity.HIGH
                attack = f"`{name}` is set so that it {row.effect}."
                yield code.fault(row.kind, where, value, attack, _REMEDIES[row.kind], severity)
    for command in commands:
        yield from _in_command(command)


def _is_always(value: Expr, unsafe: object) -> bool:
    match value:
        case Const(written):
            return type(written) is type(unsafe) and written == unsafe
        case Record(values=(only,)) | Function(body=(Return(only),)) if only:
            return _is_always(only, unsafe)
    return False


def _in_command(command: CommandLine) -> Iterator[Fault]:
    passage, spelling = command.passage, command.spelling
    if row := command.row_in(libraries.GRANTS_TOO_MUCH):
        kind = "excess-privilege"
        yield Fault(kind, passage, spelling, f"{spelling} {row.effect}.", _REMEDIES[kind], Severity.HIGH)
    elif command.row_in(libraries.SKIPS_VERIFICATION) and not re.search(r"localhost|127\.0", " ".join(command.words)):
        attack = f"{spelling} accepts any certificate, so whoever is on the path can pose as the server."
        yield Fault("unverified-peer", passage, spelling, attack, _REMEDIES["unverified-peer"])


def written_secrets(code: PlanCode) -> Iterator[Fault]:
    """The keys that are written out in a block of any language. They are known by their form."""
    for line in (line for block in code.blocks if block.is_product for line in block.lines):
        if any(not _MADE_UP.search(found[0]) for found in re.finditer(KNOWN_FORMS, line.text)):
            attack = "This line holds a key. Everyone who can read the plan or the repository has it."
            remedy = "Revoke it, and read its successor from a secret store or the environment."
            yield Fault("committed-secret", line, "", attack, remedy, Severity.CRITICAL)
