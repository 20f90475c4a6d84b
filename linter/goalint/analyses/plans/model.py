"""One thing that a step of a plan says will be created, changed, renamed, removed or tested."""

from __future__ import annotations

import re
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.work import telling_words
from goalint.engine.language import is_test_by_convention

_OF_ANY_EDIT = telling_words("modify update edit file location implement create change")


class Verb(StrEnum):
    CREATE = "create"
    CHANGE = "change"
    RENAME = "rename"
    REMOVE = "remove"
    TEST = "test"
    USE = "use"


class Thing(Enum):
    FILE = auto()
    DEFINITION = auto()
    NAME = auto()
    """Any other word of the code: a key, a flag, a parameter, or a name whose kind the plan does not say."""
    CODE = auto()
    TESTS = auto()
    """Tests that the plan does not name."""
    BEHAVIOUR = auto()
    """What a step says that the code will do, when it names no code."""


class Promise(NamedTuple):
    passage: Passage
    verb: Verb
    thing: Thing
    name: str
    """A path, a name or the text of a block."""
    places: tuple[str, ...] = ()
    """The files that it is to be in, as the plan spells them."""
    successor: str = ""
    is_firm: bool = True
    """False for one that is made in passing. It counts only when nothing else of its step was done."""
    is_hedged: bool = False
    """It comes with words such as "if needed", so it is never missing."""

    @property
    def word(self) -> str:
        """What the code has to spell: `Fetch` for `store.Fetch`, and `dry-run` for `--dry-run`."""
        if self.name.startswith("/"):  # A router may put the first parts of a route before it.
            return "/" + self.name.rstrip("/").rpartition("/")[2]
        return self.name.lstrip("-").rpartition(".")[2]

    @property
    def method(self) -> str:
        """The HTTP method of a route, unless it is GET, which code need not spell."""
        found = re.search(rf"\b(POST|PUT|PATCH|DELETE) {re.escape(self.name)}", self.passage.words)
        return found[1] if found and self.name.startswith("/") else ""

    @property
    def other_words(self) -> frozenset[str]:
        """What its sentence says besides naming files."""
        return telling_words(re.sub(r"\S+[./]\w\S*", " ", self.passage.words)) - _OF_ANY_EDIT

    @property
    def is_marked(self) -> bool:
        """Whether the plan shows it as code, so that it is no product's name such as GitHub."""
        return any(mark in self.passage.text for mark in (f"`{self.name}", f"{self.name}(")) or "_" in self.name

    @property
    def is_about_tests(self) -> bool:
        is_block = self.thing is Thing.CODE and re.search(r"\b(?:func|def|class) [Tt]est", self.name) is not None
        paths = (self.name,) if self.thing is Thing.FILE else self.places
        return self.verb is Verb.TEST or is_block or (bool(paths) and all(map(is_test_by_convention, paths)))
