"""Tells which files a command line or a string names as code to run, by a path or as a module.

    python -m tests.worker                  tests/worker.py, and tests/__init__.py
    gunicorn --chdir /app/docs site:app     docs/site.py
    go run ./examples/server                the files of that package
    pytest tests/test_a.py; cp docs/a.py .  none, since these programs do not run their operands as a part of this one

A path is tried from the folder of the file that has it and from each above. Otherwise it is taken for that of an
installed copy, such as `/app/tests/worker.py`, and is matched by its end.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile
from operator import eq

from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.resolver import Mention

_NOT_RUNNING = frozenset(
    """pytest py.test unittest nose2 tox nox behave bats test vet ruff mypy pyright pylint flake8 black isort bandit
    shellcheck shfmt gofmt goimports golangci-lint staticcheck pre-commit sphinx-build mkdocs git cp mv rm ln chmod
    chown cat grep sed echo printf print Println Printf Errorf help exclude ignore omit""".split()  # noqa: SIM905
)
"""The programs, functions and keywords that test, check, copy or show what they are given."""
# Matches `&&`, `;`, and a word without its quotes.
_WORD = r"""[;&|]+|[^\s;&|"',\[\]\\]+"""


class Naming:
    """`paths` are all the files that a path can name."""

    def __init__(self, program: Program, paths: Iterable[str]) -> None:
        self._resolvers = [program.names.resolver(each) for each in LOWERED if program.all_paths[each]]
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def files(self, line: str, folder: str, near: Container[str] = (), before: Sequence[str] = ()) -> Iterator[str]:
        """The files that a line names. `before` are the words that lead up to it. The rest is as in `Mention`."""
        words: list[str] = []
        is_run = True
        for place, word in enumerate([*before, *re.findall(_WORD, line)]):
            is_value = bool(words) and words[-1].startswith("--")  # As in `--env test`.
            is_run = word.startswith((";", "&", "|")) or (is_run and (is_value or _name(word) not in _NOT_RUNNING))
            *keys, value = word.split("=")
            words += keys
            if is_run and place >= len(before) and "://" not in value:
                mention = Mention(value, words, folder, near)
                yield from self._at_path(mention)
                yield from (path for resolver in self._resolvers for path in resolver.named_by(mention))
            words.append(value)

    def _at_path(self, mention: Mention) -> list[str]:
        namesakes = self._by_name.get(_name(mention.word))
        if not namesakes:
            return []
        tried = {posixpath.normpath(joined(start, mention.word)) for start in ancestors(mention.folder)}
        parts = mention.word.split("/")[::-1]
        shared = {path: sum(takewhile(bool, map(eq, path.split("/")[::-1], parts))) for path in namesakes}
        longest = max(shared.values())
        # The folder of each best match, without the end that the word spells.
        rests = {path: "/".join(path.split("/")[:-longest]) for path in namesakes if shared[path] == longest}
        certain = [*tried.intersection(namesakes), *(path for path, rest in rests.items() if mention.follows(rest))]
        copied = [path for path, rest in rests.items() if rest in ancestors(mention.folder)]
        return certain or copied or [path for path, rest in rests.items() if longest > 1 or _name(rest) in mention.near]


def _name(path: str) -> str:
    return path.rpartition("/")[2]
