"""A GitHub workflow or composite action as a flat list of steps with its `env:` rows: a view of `ci.github`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from goalint.base.yamlfile import Node, parse_yaml
from goalint.formats.model import Setting, settings_in

if TYPE_CHECKING:
    from goalint.formats.ci.model import Step


class Workflow(NamedTuple):
    steps: tuple[Step, ...]
    settings: tuple[Setting, ...]
    """Every `env:` row, also those of containers and services."""
    node: Node


def parse_workflow(text: str) -> Workflow:
    """A workflow or an action. Raises `Unreadable`."""
    from goalint.formats.ci.github import steps_of

    root = parse_yaml(text)
    settings = {setting for node in root.walk() for setting in settings_in(node.get("env"))}
    ordered = sorted(settings, key=lambda setting: (setting.line, setting.key))
    return Workflow(steps_of(root, text), tuple(ordered), root)
