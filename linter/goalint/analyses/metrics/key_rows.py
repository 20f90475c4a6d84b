"""Reads the registry of a `keys` metric, whose keys may be in any letter case.

    new-cart: true                      a mapping's key
    flags: [new-cart, dark-mode]        a list's items
    - {name: new-cart, owner: ann}      a record's name

A mapping with a field such as `default` or `description` is one key's record. Any other mapping is a group of keys.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from goalint.analyses.claims.registry import paths_of, rows_of
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.places import Site
from goalint.base.yamlfile import Node, parse_documents
from goalint.engine.link.program import Program
from goalint.repo.policy.model import RegistrySource

_KEY = r"[A-Za-z_][\w.:/-]*"
_NAME_FIELDS = ("key", "name", "flag", "id")
_RECORD_FIELDS = r"(?i)desc\w*|default\w*|enabled|owner|type|state|status|variants|value|rollout\w*|expir\w+|on|created"
_GROUPS = r"(?i).*(?:flags|features|toggles|keys|switches|experiments)"
_METADATA = ("version", "schema", "apiVersion", "kind", "metadata")
# Matches the lines `new-cart`, `new-cart = on`, `- new-cart` and `| new-cart | … |`.
_LINE = rf"[\s|*-]*`?({_KEY}?)`?\s*(?:$|[=|#]|:\s)"


def key_rows(program: Program, sources: Sequence[RegistrySource]) -> dict[str, Site]:
    """Raises `GoalintError` for a file that cannot be read."""
    found: dict[str, Site] = {}
    for source, path in ((each, path) for each in sources for path in paths_of(program, each)):
        if source.pattern or program.language(path):
            rows = rows_of(program, path, source)
        else:
            try:
                rows = [(key, Site(path, line)) for key, line in _parsed(path.lower(), program.snapshot.text(path))]
            except Unreadable as error:
                raise GoalintError(f"{path}:{error.line}: cannot read the registry: {error.reason}") from None
        found |= {key: site for key, site in reversed(rows) if key not in found}
    return found


def _parsed(path: str, text: str) -> Iterator[tuple[str, int]]:
    lines = text.split("\n")
    if path.endswith(".toml"):
        import tomllib

        try:
            document = json.dumps(tomllib.loads(text), default=str, ensure_ascii=False)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"it is not valid TOML: {error}") from None
        for key, _ in _parsed(".json", document):
            yield key, next((number for number, line in enumerate(lines, 1) if key in line), 1)
    elif path.endswith((".yml", ".yaml", ".json")):
        for root in parse_documents(text.replace("\t", " ") if path.endswith(".json") else text):
            yield from _in_group(root)
    else:
        for number, line in enumerate(lines, 1):
            is_heading = re.match(r"\s*\|[ :]*-", "".join(lines[number : number + 1]))
            yield from [(found[1], number)] if (found := re.match(_LINE, line[:500])) and not is_heading else ()


def _in_group(group: Node) -> Iterator[tuple[str, int]]:
    for element in group.elements():
        fields = dict(element.items())
        own = next((fields[each] for each in _NAME_FIELDS if each in fields), element)
        yield from [(own.text, own.line)] if own.text else _in_group(element)
    for name, value in group.items():
        if name in _METADATA or not re.fullmatch(_KEY, name):
            continue
        is_record = any(re.fullmatch(_RECORD_FIELDS, field) for field, _ in value.items())
        if (re.fullmatch(_GROUPS, name) and not value.text and not is_record) or (value.items() and not is_record):
            yield from _in_group(value)
        else:
            yield name, group.key_lines[name]
