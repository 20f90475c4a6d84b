"""Finds the edits that a plan shows only as code: a definition with other parameters, or one that a diff deletes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.edits import EditKind, PlannedEdit
from goalint.engine.facts.nodes import Function
from goalint.engine.link.files import Definition
from goalint.tools.plan.code.blocks import blocks_of
from goalint.tools.plan.codebase import Codebase

_HEADER = re.compile(
    r"(?P<mark>[-+]?)\s*(?:(?:async )?def|func(?: \((?:\w+ )?\*?(?P<receiver>\w+)\))?) (?P<name>\w+)\("
    r"(?P<parameters>.*?)\)"
    r"(?::| ->| [^,()]*(?:\(.*)?$|$)"
)
"""Matches `-def fetch(id):` and `func (s *Store) Fetch(id int) int {`."""
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
"""Matches `[str, int]`."""


def listed_edits(plan: Plan, code: Codebase, files: Collection[str]) -> Iterator[PlannedEdit]:
    """The edits to functions of `files`, the files that the plan names."""
    lines = (line for block in blocks_of(plan) if block.is_product for line in block.lines)
    headers = [(line, header) for line in lines if (header := _HEADER.match(line.text))]
    kept = {header["name"] for _, header in headers if header["mark"] != "-"}
    for line, header in headers:
        named = (each for each in code.declarations(header["name"]) if each.file.path in files)
        found = [each for each in named if isinstance(each, Definition) and _is_same_kind(each, header)]
        if len(found) != 1:
            continue
        (target,) = found
        if header["name"] not in kept:
            yield PlannedEdit(line, EditKind.REMOVE, target.qualified_name, "", ambiguous=False)
        elif (
            header["mark"] != "-"
            and isinstance(target.node, Function)
            and _breaks_calls(target.node, header["parameters"])
        ):
            yield PlannedEdit(line, EditKind.SIGNATURE, target.qualified_name, "", ambiguous=False)


def _is_same_kind(target: Definition, header: re.Match[str]) -> bool:
    if header["receiver"]:
        return header["receiver"] == target.owner
    return bool(target.owner) == header["parameters"].startswith(("self", "cls"))


def _breaks_calls(function: Function, written: str) -> bool:
    """Whether the written parameters need more arguments than the present ones, or take fewer."""
    flat = _BRACKETED.sub("", _BRACKETED.sub("", written))
    names = [name.strip() for name in flat.split(",") if name.strip() not in ("", "*", "/")]
    present = [each for each in function.params if each.kind != "receiver"]
    if "..." in flat or any(name.startswith("*") for name in names):
        return False
    required = sum("=" not in name for name in names)
    return required > sum(each.default is None for each in present) or len(names) < len(present)
