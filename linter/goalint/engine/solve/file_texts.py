"""What code gets when it reads a file of the tree by a constant path.

    open("conf.json").read()     # holds {"port": "${APP_PORT}"}: either "…${APP_PORT}…", or anything at all

The file may be another when the program runs, so the result may always be unknown too. Only what a template needs is
kept of the text: its placeholders, with holes between them. A file that is built into the program is known exactly.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.facts.outline import Outline
from goalint.engine.link.files import SourceFile
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.workspace import Blob
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.terms import (
    HOLE_MARK,
    UNKNOWN,
    Declared,
    How,
    Opaque,
    Origin,
    Term,
    Text,
    alternatives,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver
    from goalint.engine.solve.library import Model

# Matches `$PORT`, `${PORT` and `{PORT`, each with the `}` that closes it at once.
_PLACEHOLDER = r"(?:\$\{?|(?<!\{)\{)[A-Za-z_]\w*+\}?"


def reads_file(name: str, keyword: str = "", giving: Callable[[Solver, Term], Term] | None = None) -> Model:
    """The model of the function `name`, whose first argument is a path. `giving` makes its result from the text."""

    def model(solver: Solver, given: Arguments) -> Term:
        folders = dict.fromkeys(["", *ancestors(given.place.definition.file.folder)])
        found: list[Term] = [Opaque(Declared(None, f"{name}()"))]
        for path in alternatives(given.get(solver, 0, keyword)):
            tried = (posixpath.normpath(joined(each, path.head)) for each in folders) if _is_relative(path) else ()
            own = next((each for each in tried if each in solver.program.snapshot), None)
            text = solver.program.snapshot.text_or_none(own) if own else None
            if own and text and re.search(_PLACEHOLDER, text):
                known = either([_placed(solver, own, text, _placeholders(text)), Text(HOLE_MARK)])
                found.append(giving(solver, known) if giving else known)
        return either(found)

    return model


def embedded(solver: Solver, folder: str, name: Term) -> Term:
    """The text of a file that is built into the program."""
    path = posixpath.normpath(joined(folder, name.head)) if _is_relative(name) else ""
    text = solver.program.snapshot.text_or_none(path) if path else None
    if text is None:
        return UNKNOWN
    kept = text if len(text) <= limits.STRING_LENGTH else _placeholders(text)
    return either([_placed(solver, path, text, kept), *([UNKNOWN] if len(kept) > limits.STRING_LENGTH else ())])


def _is_relative(path: Term) -> bool:
    return isinstance(path, Text) and path.exact and not path.head.startswith("/")


def _placeholders(text: str) -> str:
    """A hole may go on with a name, so a space ends each."""
    return HOLE_MARK + "".join(f"{each} {HOLE_MARK}" for each in dict.fromkeys(re.findall(_PLACEHOLDER, text)))


def _placed(solver: Solver, path: str, text: str, kept: str) -> Text:
    """`kept`, with the whole file as its origin, so that evidence points there."""
    blob = Blob(Outline("", (), (), (), 0))
    blob.data = text.encode(errors="replace")
    file = SourceFile(solver.program.snapshot, path, solver.language, blob, set())
    return Text(kept, (Origin(How.LITERAL, file, len(blob.data), kept),))
