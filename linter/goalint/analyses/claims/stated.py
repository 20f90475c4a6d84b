"""Parses the claims that are stated outright: `--removed`, `Removes-Env:` trailers and the claim file.

removed: [APP_RETRIES]              # the claim file, which is YAML
ipc: [APP_MODE]                     # now only set by a parent process for its child
count: {from: 12, to: 10}
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

from goalint.analyses.claims.model import CountClaim, Demand, KeyClaim
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.places import Site, Step
from goalint.base.spelling import nearest
from goalint.base.yamlfile import Node, parse_typed_yaml
from goalint.repo.policy.model import ENV
from goalint.repo.snapshot.span import Message

VERSION = "1"
# Matches `Removes-Env: APP_A, APP_B`, which goes on in an indented line after a comma.
TRAILER = r"(?im)^[ \t*-]*Removes-Env[ \t]*:(.*(?:(?<=,)\n[ \t]+\S.*)*)"

# Matches `APP_PORT` and `app.port`.
_KEY = r"[A-Za-z_][\w.-]*"
_LISTS = {"removed": Demand.REMOVED, "converted": Demand.REMOVED, "ipc": Demand.IPC}
_FIELDS = ("version", *_LISTS, "count", "behavior_change", "metric")
_COUNTS_READS = {"read": True, "reads": True, "registry": False, "rows": False}


class ClaimFile(NamedTuple):
    keys: tuple[KeyClaim, ...] = ()
    counts: tuple[CountClaim, ...] = ()
    behaviour_change: bool | None = None
    metric: str = ENV
    items: tuple[str, ...] = ()
    """What `removed` lists, when the metric is another than `env`."""


def option_claims(values: Iterable[str]) -> Iterator[KeyClaim]:
    for value in values:
        for key in value.replace(",", " ").split() or [value]:
            if not re.fullmatch(_KEY, key):
                raise GoalintError(f"--removed {key!r} is not a key; write its name alone, such as APP_RETRIES")
            yield KeyClaim(key, Demand.REMOVED, firm=True, origin="--removed")


def trailer_claims(message: Message) -> Iterator[KeyClaim]:
    """The keys that each `Removes-Env:` line opens with. What follows them is a remark."""
    for trailer in re.finditer(TRAILER, message.text):
        for word in re.findall(r"[^\s,;`'\"$\[\]]+", re.sub(r"\([^()]*\)", "", trailer[1])):
            key = word.partition("=")[0].removesuffix(".")
            if re.fullmatch(r"[A-Za-z_]\w*", key) and (key.isupper() or "_" in key) and key != "NONE":
                yield KeyClaim(key, Demand.REMOVED, firm=True, origin=f"the Removes-Env trailer of {message.origin}")
            elif key != "and":
                break


def parse_claim_file(text: str, name: str, path: str | None = None, metric: str | None = None) -> ClaimFile:
    """The claims in `text`. `name` stands in errors, and `path` is the file's place in the head, if it has one.

    `metric` is the one that the command line names.
    """
    try:
        return _claims(parse_typed_yaml(text), path, metric)
    except Unreadable as error:
        raise GoalintError(f"{name}:{error.line}: {error.reason}") from None


def _refuse(node: Node, reason: str) -> NoReturn:
    raise Unreadable(reason, node.line)


def _claims(root: Node, path: str | None, given: str | None) -> ClaimFile:
    def step(line: int, note: str) -> Step | None:
        return Step(Site(path, line), note) if path else None

    fields = _fields(root, "the claim file", _FIELDS)
    if "version" in fields and fields["version"].keyword not in (VERSION, f"{VERSION}.0"):
        _refuse(fields["version"], f"version {fields['version'].text!r} is not supported; write `version: {VERSION}`")
    metric = fields["metric"].keyword if "metric" in fields else given or ENV
    if not metric or given not in (None, metric):
        _refuse(
            fields["metric"], f"`metric` must be the name of a metric{f', and --metric names {given}' if given else ''}"
        )
    items = _items(fields) if metric != ENV else ()
    keys: dict[tuple[str, Demand], KeyClaim] = {}
    for name, demand in _LISTS.items() if metric == ENV else ():
        for key, node in _keys(fields.get(name), name):
            if demand is Demand.IPC and (key, Demand.REMOVED) in keys:
                _refuse(node, f"{key} cannot be both removed and a hand-off; list it once")
            said = step(node.line, f"{key} is claimed under `{name}`")
            keys[key, demand] = KeyClaim(
                key, demand, firm=True, origin="the claim file", step=said, converted=name == "converted"
            )
    counts = [_count(count, step(count.line, "the claimed count"))] if (count := fields.get("count")) else []
    behaviour = fields.get("behavior_change")
    if behaviour and behaviour.boolean is None:
        _refuse(behaviour, "`behavior_change` must be true or false")
    return ClaimFile(tuple(keys.values()), tuple(counts), behaviour.boolean if behaviour else None, metric, items)


def _items(fields: dict[str, Node]) -> tuple[str, ...]:
    for name in fields.keys() & {"converted", "ipc"}:
        _refuse(fields[name], f"`{name}` is for environment keys, and the metric is another")
    listed = fields["removed"].elements() or [fields["removed"]] if "removed" in fields else []
    for node in (each for each in listed if not each.text and each.value != []):
        _refuse(node, "`removed` must be a list of names")
    return tuple(each.text.strip() for each in listed if each.text)


def _fields(node: Node, what: str, known: tuple[str, ...]) -> dict[str, Node]:
    """A mapping's fields that have a value, by their usual spelling."""
    if not node.is_null and not isinstance(node.value, dict):
        _refuse(node, f"{what} must be a mapping, with keys among {', '.join(known)}")
    fields: dict[str, Node] = {}
    for name, value in node.items():
        field = name.strip().lower().replace("-", "_").replace("behaviour", "behavior")
        if field not in known:
            hint = f"did you mean {nearest(name, known)!r}?"
            raise Unreadable(f"unknown key {name!r} in {what}; {hint}", node.key_lines[name])
        if field in fields:
            raise Unreadable(f"{what} has {field!r} twice", node.key_lines[name])
        fields[field] = value
    return {field: value for field, value in fields.items() if not value.is_null}


def _keys(node: Node | None, name: str) -> Iterator[tuple[str, Node]]:
    for element in [] if node is None else node.value if isinstance(node.value, list) else [node]:
        keys = (element.text or "").replace(",", " ").split()
        if not keys or not all(re.fullmatch(_KEY, key) for key in keys):
            _refuse(element, f"`{name}` must be a list of keys, such as [APP_RETRIES]")
        yield from ((key, element) for key in keys)


def _count(node: Node, step: Step | None) -> CountClaim:
    fields = _fields(node, "`count`", ("from", "to", "of"))
    numbers: dict[str, int] = {}
    for name in fields.keys() - {"of"}:
        if not re.fullmatch(r"[0-9]{1,9}", fields[name].keyword):
            _refuse(fields[name], f"`count.{name}` must be a whole number, 0 or more")
        numbers[name] = int(fields[name].keyword)
    if not numbers:
        _refuse(node, "`count` needs `from` and `to`")
    counted = fields["of"].keyword if "of" in fields else "registry"
    if counted not in _COUNTS_READS:
        _refuse(fields["of"], "`count.of` must be `registry` or `read`")
    before, after, of_reads = numbers.get("from"), numbers.get("to"), _COUNTS_READS[counted]
    return CountClaim(before, after, fall=None, of_reads=of_reads, firm=True, origin="the claim file", step=step)
