"""The shell, as the engine sees it. Scripts have nodes of their own, in `engine.facts.shell`, and are not lowered."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.engine.facts.outline import Language
from goalint.engine.language import FileSupport, is_test_by_convention

if TYPE_CHECKING:
    from goalint.engine.facts.units import Substance
    from goalint.engine.link.program import Program


class Shell(FileSupport):
    language = Language.SHELL
    suffixes = ("sh", "bash", "zsh", "ksh", "bats", "envrc", "bashrc", "profile")
    interpreters = rb"(?:ba|da|k|z|a)?sh\b"  # In a `#!` line.

    def has_test_role(self, path: str) -> bool:
        return is_test_by_convention(path) or path.endswith(".bats")

    def users_of(self, program: Program, path: str, name: str) -> list[str]:
        """Any script may source the file. The index holds words, so `log::info` is searched for as `log`."""
        return program.paths_mentioning(re.split(r"\W", name)[0], self.language)

    def substance(self, text: str) -> Substance:
        """What is left of a script without its comments and layout."""
        from goalint.languages.shell.tokens import substance

        return substance(text)
