"""Reads a sandbox's spec (see `example.yml`). A wrong shape is an error here; `design.py` reports a wrong value."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base import limits
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.spelling import nearest
from goalint.base.yamlfile import Node, parse_typed_yaml
from goalint.repo.snapshot.named import read_named

_LOOKALIKE = 0.8
_HOST_LISTS = ("allow", "allowlist", "allowedHosts", "allowedDomains", "allowedCidrs")
_HOST_KEYS = ("host", "hosts", "domain", "address", "cidr", "url")
_ROOT_KEYS = ("path", "root")


class SpecValue(NamedTuple):
    """A piece of text in the spec, with its field's path."""

    text: str
    path: str
    line: int


class SpecCase(NamedTuple):
    id: SpecValue
    invariant: SpecValue
    threat: SpecValue
    expected: SpecValue
    fail_mode: SpecValue
    probes: list[SpecValue]


class Spec(NamedTuple):
    path: str
    name: str
    dimensions: list[SpecValue]
    dimensions_line: int
    egress_mode: SpecValue
    egress_default: SpecValue
    allowed_hosts: list[SpecValue]
    path_mode: SpecValue
    roots: list[SpecValue]
    """`jailRoot` and `allowedRoots`."""
    realpath_checked: SpecNode | None
    secret_mode: SpecValue
    secrets_exposed: bool
    cases: list[SpecCase]
    cases_line: int
    fail_mode: SpecValue
    guard_files: list[SpecValue]
    record: SpecValue | None


class SpecNode(NamedTuple):
    """A node of a document, which can say what is wrong with its shape."""

    node: Node
    path: str
    line: int

    def __truediv__(self, key: str) -> SpecNode:
        """`node / "key"` is a field that must be there."""
        if found := self.optional(key):
            return found
        lookalike = nearest(key, self.node.key_lines, _LOOKALIKE)
        hint = f" (is `{lookalike}` meant to be it?)" if lookalike and lookalike != key else ""
        raise Unreadable(f"{self.path}.{key} is missing{hint}", self.node.key_lines.get(lookalike or key, self.line))

    def optional(self, key: str) -> SpecNode | None:
        child = self.fields().get(key)
        return SpecNode(child, f"{self.path}.{key}", self.node.key_lines[key]) if child and not child.is_null else None

    def fields(self) -> dict[str, Node]:
        if not isinstance(self.node.value, dict):
            raise self._is_not("an object")
        return self.node.value

    def value(self) -> SpecValue:
        if not (self.node.text or "").strip():
            raise self._is_not("text that is not empty")
        return SpecValue(self.node.text or "", self.path, self.line)

    def boolean(self) -> bool:
        if self.node.boolean is None or self.node.style:
            raise self._is_not("true or false, without quotes")
        return self.node.boolean

    def elements(self) -> list[SpecNode]:
        if not isinstance(self.node.value, list):
            raise self._is_not("a list")
        return [SpecNode(node, f"{self.path}[{index}]", node.line) for index, node in enumerate(self.node.value)]

    def values(self, key: str) -> list[SpecValue]:
        """An optional field that holds one text or a list of them."""
        if not (found := self.optional(key)):
            return []
        return [found.value()] if found.node.text else [element.value() for element in found.elements()]

    def spelt_like(self, keys: tuple[str, ...]) -> list[SpecNode]:
        """The optional fields with these keys, in any style: nothing else would report an `allowed_roots` of `/`."""
        wanted = {key.lower() for key in keys}
        alike = (key for key in self.fields() if key.lower().replace("_", "").replace("-", "") in wanted)
        return [found for key in alike if (found := self.optional(key))]

    def entries(self, keys: tuple[str, ...], inner: tuple[str, ...]) -> Iterator[SpecValue]:
        """The texts under any of `keys`: alone, in lists, or under `inner` keys of objects, as in `[{host: a}]`.

        Other tools give these fields shapes of their own, so no shape is an error.
        """
        pending = self.spelt_like(keys)
        for each in pending:
            if each.node.text:
                yield SpecValue(each.node.text, each.path, each.line)
            elif each.node.items():
                yield from each.entries(inner, inner)
            elif each.node.elements():
                pending += each.elements()

    def _is_not(self, shape: str) -> Unreadable:
        return Unreadable(f"{self.path} must be {shape}", self.line)


def load_spec(path: str) -> Spec:
    try:
        return _spec(path, SpecNode(read_document(path, "spec"), "spec", 1))
    except Unreadable as fault:
        raise GoalintError(f"{path}:{fault.line}: {fault.reason}") from None


def _spec(path: str, root: SpecNode) -> Spec:
    name, dimensions = (root / "name").value(), root / "isolationDimensions"
    egress, paths, secrets = root / "egressPolicy", root / "pathPolicy", root / "secretHandling"
    cases, record = root / "adversarialCases", root.optional("record")
    return Spec(
        path=path,
        name=name.text,
        dimensions=[element.value() for element in dimensions.elements()],
        dimensions_line=dimensions.line,
        egress_mode=(egress / "mode").value(),
        egress_default=(egress / "default").value(),
        allowed_hosts=list(egress.entries(_HOST_LISTS, _HOST_KEYS)),
        path_mode=(paths / "mode").value(),
        roots=[(paths / "jailRoot").value(), *paths.entries(("allowedRoots",), _ROOT_KEYS)],
        realpath_checked=next(iter(paths.spelt_like(("realpathChecked",))), None),
        secret_mode=(secrets / "mode").value(),
        secrets_exposed=(secrets / "exposedToSandbox").boolean(),
        cases=[_case(element) for element in cases.elements()],
        cases_line=cases.line,
        fail_mode=(root / "failMode").value(),
        guard_files=[file for owner in (root, *cases.elements()) for file in owner.values("guardFiles")],
        record=record.value() if record and record.node.text else None,
    )


def _case(entry: SpecNode) -> SpecCase:
    case_id, invariant, threat, expected, fail_mode = (
        (entry / key).value() for key in ("id", "invariant", "threatClass", "expected", "failMode")
    )
    return SpecCase(case_id, invariant, threat, expected, fail_mode, entry.values("probes"))


def read_document(path: str, what: str) -> Node:
    """A JSON or YAML file, or standard input for `-`. Raises `Unreadable` for what is in it."""
    text = read_named(path, what)
    try:
        return parse_typed_yaml(text)
    except Unreadable as fault:
        if "not valid YAML" not in fault.reason or not text.lstrip().startswith(("{", "[")):
            raise
    return _parse_json(text)


def _parse_json(text: str) -> Node:
    """Reads the JSON that is not YAML too, such as a surrogate pair. Its nodes have no lines."""
    try:
        return _node(json.loads(text, object_pairs_hook=_mapping, parse_int=Node, parse_float=Node))
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not valid JSON: {error.msg.lower()}", error.lineno) from None
    except RecursionError:
        raise Unreadable(f"it nests deeper than the limit of {limits.NESTING}") from None


def _mapping(pairs: list[tuple[str, object]]) -> Node:
    entries: dict[str, Node] = {}
    for key, value in pairs:
        if key in entries:
            raise Unreadable(f"the key {key!r} comes twice")
        entries[key] = _node(value)
    node = Node(entries)
    node.key_lines = dict.fromkeys(entries, 1)
    return node


def _node(value: object) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, list):
        return Node([_node(element) for element in value])
    return Node(value, style='"') if isinstance(value, str) else Node(json.dumps(value))
