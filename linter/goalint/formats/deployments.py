"""Reads the settings in compose files, Kubernetes manifests, Helm charts and other CI or deployment YAML."""

from __future__ import annotations

import re

from goalint.base.errors import Unreadable
from goalint.base.yamlfile import Node, parse_documents
from goalint.formats.model import Setting, name_words, settings_in

BLOCK = r"(?:extra_?)?(?:[eE]nv(?:s|ironment|_?[vV]ar(?:iable)?s)?|variables)"
"""Matches the YAML keys that hold settings, such as `env`, `extraEnvVars` and `variables`."""


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yml", ".yaml"))


def is_compose(path: str) -> bool:
    return is_yaml(path) and "compose" in name_words(path)


def parse_deployment(text: str) -> list[Node]:
    """The documents of a YAML file, or of a Helm template without its `{{ … }}`. Raises `Unreadable`."""
    try:
        return parse_documents(_without_templating(text) if "{{" in text else text)
    except Unreadable:
        if "{{" not in text:
            raise
        return parse_documents(text)


def _without_templating(text: str) -> str:
    """Empties each line that holds only `{{ … }}`, and writes `x` for the others. Lines keep their numbers."""
    # The control character \1 marks where each one stood, until the lines with nothing else on them are known.
    masked = re.sub(
        r"\{\{(?:(?!\{\{).)*?\}\}", lambda found: "\1" + "\n" * found.group().count("\n"), text, flags=re.DOTALL
    )
    return re.sub(r"(?m)^[ \t\1]+$", "", masked).replace("\1", "x")


def deployment_settings(documents: list[Node]) -> list[Setting]:
    settings: list[Setting] = []
    for document in documents:
        kind = document.get("kind")
        if kind and kind.text in ("ConfigMap", "Secret"):
            data = (*settings_in(document.get("data")), *settings_in(document.get("stringData")))
            settings += [setting for setting in data if setting.key.isupper()]
        for node in document.walk():
            for name, block in node.items():
                if re.fullmatch(BLOCK, name):
                    # In a mapping, lower-case keys are more often the options of a tool than variables.
                    settings += [each for each in settings_in(block) if each.key.isupper() or block.elements()]
    return [setting for setting in dict.fromkeys(settings) if setting.key.isidentifier()]


def templated_settings(text: str) -> list[Setting]:
    """The `- name: KEY` rows of a template that is not YAML until it is filled in."""
    rows = (re.fullmatch(r"""\s*- name: *["']?([A-Z][A-Z0-9_]*)["']?\s*""", line) for line in text.split("\n"))
    return [Setting(row.group(1), None, number) for number, row in enumerate(rows, 1) if row]
