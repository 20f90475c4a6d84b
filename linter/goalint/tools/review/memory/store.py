"""The YAML files in which reviews keep their lessons. Entries and keys that goalint does not know are preserved."""

from __future__ import annotations

import os
import re
from typing import Any

import yaml

from goalint.base.errors import Unreadable
from goalint.base.output import write_atomically
from goalint.base.yamlfile import parse_yaml
from goalint.tools.review.inputs.files import own_path, text_on_disk

MemoryEntry = dict[str, Any]


def home(root: str) -> str:
    return ".shaktra" if os.path.isdir(os.path.join(root, ".shaktra")) else ".goalint"


class MemoryFile:
    """A file with a list of entries under one key. Opening it raises `Unreadable`."""

    def __init__(self, root: str, path: str, key: str) -> None:
        self.path, self._full = path, own_path(root, path)
        text = text_on_disk(root, path) or ""
        parse_yaml(text)  # It refuses what would exhaust the loader.
        try:
            loaded = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError) as error:
            raise Unreadable(f"it is not plain YAML: {str(error).splitlines()[0]}") from None
        self._document = {} if loaded is None else loaded
        self._had_the_key = True
        if isinstance(self._document, dict):
            hyphenated = key.replace("_", "-")
            key = hyphenated if hyphenated in self._document else key
            self._had_the_key = key in self._document
            self._document[key] = self._document.get(key) or []
        self.all = self._document[key] if isinstance(self._document, dict) else self._document
        if not isinstance(self.all, list):
            raise Unreadable(f"`{key}` must be a list")
        self._opening_comments = "".join(re.findall(r"\A(?:#.*\n)+", text))
        self._as_read = self._text()

    @property
    def entries(self) -> list[MemoryEntry]:
        return [entry for entry in self.all if isinstance(entry, dict)]

    def add(self, prefix: str, entry: MemoryEntry) -> MemoryEntry:
        ids = (re.fullmatch(rf"{prefix}-(\d+)", str(each.get("id"))) for each in self.entries)
        numbered = {"id": f"{prefix}-{max((int(found[1]) for found in ids if found), default=0) + 1:03}", **entry}
        self.all.append(numbered)
        return numbered

    def _text(self) -> str:
        return self._opening_comments + yaml.safe_dump(self._document, sort_keys=False, allow_unicode=True, width=120)

    def save(self, even_if_empty: bool = False) -> list[str]:
        """Gives the path, if there was anything to write."""
        if self._text() == self._as_read and (self._had_the_key or not even_if_empty):
            return []
        write_atomically(self._full, self._text())
        self._as_read = self._text()
        return [self.path]


def set_flag(root: str, path: str, key: str) -> list[str]:
    """Sets a top-level key to true. The rest of the file keeps its comments and layout, where that can be done."""
    text = text_on_disk(root, path)
    if text is None:
        return []
    wanted = {**yaml.safe_load(text), key: True}
    # `key: false  # why` becomes `key: true  # why`.
    edited, count = re.subn(rf"(?m)^({key}[ \t]*:)[^#\n]*?([ \t]+#.*)?$", r"\1 true\2", text)
    edited = edited if count else f"{text.rstrip()}\n{key}: true\n"
    try:
        fits = yaml.safe_load(edited) == wanted
    except yaml.YAMLError:
        fits = False
    if edited == text:
        return []
    write_atomically(own_path(root, path), edited if fits else yaml.safe_dump(wanted, sort_keys=False))
    return [path]
