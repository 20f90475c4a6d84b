"""alecthomas/kong: `env` and `envprefix` tags, and the names that `DefaultEnvars` derives from flags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from goalint.analyses.env.libraries.notes import Note, Notes, NotesAndMakes, made_by, texts, values
from goalint.analyses.env.libraries.structs import Field, Within, filled
from goalint.analyses.env.rows import Makes, Row, Seed
from goalint.analyses.env.tracker import Trace
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, GAP, UNKNOWN, Term

_KONG = "github.com/alecthomas/kong"
_PLAIN_TAG = re.compile(r'([^\s:"]+)(?::"((?:[^"\\]|\\.)*)")?')
_PACKED_TAG = re.compile(r"([^,=]+)(?:='((?:[^'\\]|\\.)*)'|=([^,]*))?")
_WORD = re.compile(rf"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|{GAP}")


def _tags(field: Field) -> dict[str, str]:
    """A tag that is given twice has both values, with a comma between them."""
    packed = field.tag("kong")
    found: dict[str, list[str]] = {}
    for name, *value in _PACKED_TAG.findall(packed) if packed else _PLAIN_TAG.findall(field.member.label):
        found.setdefault(name.strip(), []).append("".join(value))
    return {name: ",".join(given) for name, given in found.items()}


def _field(automatic: list[str], field: Field, within: Within) -> Iterator[str | Within]:
    tags = _tags(field)
    if "-" in tags or not (field.exported or field.member.embedded):
        return
    prefix, flag = within.prefix + tags.get("envprefix", ""), within.flag + tags.get("prefix", "")
    if field.member.embedded or "embed" in tags:
        yield Within(prefix, flag)
    elif "cmd" in tags or ("arg" in tags and field.is_struct and not field.decodes):
        yield Within(prefix)
    elif keys := tags.get("env", "").replace(",", " ").split():
        yield from (re.sub(r"\$\{[^}]*\}", GAP, prefix + key) for key in keys if key != "-")
    elif "arg" not in tags:
        words = _WORD.findall(flag + (tags.get("name") or "-".join(_WORD.findall(field.member.name)).lower()))
        yield from ("_".join(filter(None, (start, *words))).upper() for start in automatic)


def _derive(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    every = [note.argument(0) for note in notes if note.row.topic == "prefix"]
    for note in (note for note in notes if note.row.topic == "parse"):
        grammars: list[Term] = [note.argument(0)]
        prefixes = []
        for option in note.arguments[1:]:
            if given := made_by(option, "DefaultEnvars"):
                prefixes.append(given.get(solver, 0))
            elif given := made_by(option, "Embed", "DynamicCommand"):
                grammars += values(solver, given.get(solver, 0 if made_by(option, "Embed") else 3))
            elif option == UNKNOWN:
                prefixes += every
        rule = partial(_field, [each.head for prefix in prefixes for each in texts(solver, prefix)])
        for grammar in grammars:
            yield from filled(solver, note, grammar, rule, EMPTY)


ROWS: list[Row] = [
    *(Notes(f"{_KONG}.{name}", _derive, "parse") for name in ("Parse", "New", "Must")),
    *(Makes(f"{_KONG}.{name}") for name in ("Embed", "DynamicCommand")),
    # It is noted for a list of options that cannot be followed.
    NotesAndMakes(f"{_KONG}.DefaultEnvars", _derive, "prefix"),
]
SEEDS = [Seed(("Parse", "New", "Must", "DefaultEnvars"), ("kong",))]
