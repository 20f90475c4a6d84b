"""Tries each file that could be a project's *registry*, the list of its keys, against the keys that its code reads.

    the code reads    APP_A APP_B APP_C APP_D
    ENV.md lists      APP_A APP_B APP_C APP_OLD      3 rows read, 1 row with no reader, 1 key with no row: a fit of 3/5

Each is read just as a check would read it, so none is proposed that a check would refuse.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.claims.registry import is_page, source_rows
from goalint.analyses.claims.spelled import row_pattern
from goalint.analyses.env.readset import ReadSet
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED, Program
from goalint.formats.dotenv import sampled
from goalint.formats.prose import is_record
from goalint.repo.policy.model import EnvPolicy, Policy, RegistrySource
from goalint.tools.init.keys import own_keys

_MIN_ROWS = 3
_PAGE_WEIGHT = 0.8
"""A manual is often made from a table in the source or a sample, so it must fit clearly better to be chosen."""
_REGISTRY_NAMES = r"(?i)registr|catalog|env|flag|setting|config|option|variable|keys"
_DATA = (".json", ".yml", ".yaml", ".toml")
# Matches a path that a policy would take for another: one with a backslash, a wildcard or a space at either end.
_UNNAMEABLE = r"[\\*?\[]|^[!#\s]|\s$"


class Fit(NamedTuple):
    """How a registry's rows agree with the read-set."""

    sources: tuple[RegistrySource, ...]
    read: list[str]
    unread: list[str]
    unlisted: list[str]
    """The project's own keys that are read, and have no row."""

    @property
    def score(self) -> float:
        share = len(self.read) / max(1, len(self.read) + len(self.unread) + len(self.unlisted))
        return share * _PAGE_WEIGHT if is_page(self.sources[0].path) else share


def tried_registries(program: Program, reads: ReadSet, prefixes: tuple[str, ...], usual: list[str]) -> list[Fit]:
    """Those that fit, the best first. The `usual` files, such as `.env.example`, count as one, and always fit."""
    keys = {key for key in own_keys(reads) if key.startswith(prefixes or "")}
    enough = max(1, min(_MIN_ROWS, len(keys)))

    def fit_of(*sources: RegistrySource) -> Fit:
        named = tuple(source for source in sources if not re.search(_UNNAMEABLE, source.path))
        found = source_rows(program, Policy(env=EnvPolicy(prefixes, named))) if named else []
        rows = {key for each in found for key in each.keys}
        read = {key for key in rows if reads.readers(key)}
        sound = tuple(each.source for each in found if not each.fault)
        return Fit(sound, sorted(read), sorted(rows - read), sorted(keys - rows))

    others = (
        fit_of(source) for source in _candidates(program, reads, keys, prefixes, enough) if source.path not in usual
    )
    fits = [fit_of(*map(RegistrySource, usual))]
    fits += (fit for fit in others if len(keys.intersection(fit.read)) >= enough and len(fit.read) >= len(fit.unread))
    return sorted((fit for fit in fits if fit.sources), key=lambda fit: -fit.score)


def _candidates(
    program: Program, reads: ReadSet, keys: set[str], prefixes: tuple[str, ...], enough: int
) -> Iterator[RegistrySource]:
    """The samples, pages, data files and tables in source that spell enough of the keys, the shallowest first."""
    for path in sorted(program.snapshot.entries, key=lambda path: path.count("/")):
        is_source = program.language(path) in LOWERED
        is_table = (is_source or path.endswith(_DATA)) and re.search(_REGISTRY_NAMES, path) and path[0] != "."
        if not (is_table or sampled(path) != path or (is_page(path) and path[0] != ".")):
            continue
        if program.role(path) is Role.TEST or program.excluded(path):
            continue
        text = program.snapshot.text_or_none(path) or ""
        spelled = keys.intersection(re.findall(r"\w+", text))
        if len(spelled) < enough or is_record(path, text, is_page(path)):
            continue
        if not is_source:
            yield RegistrySource(path)
            continue
        # A module that reads the keys is no list of them: a row and its reader would always go together.
        listed = {key for key in spelled if all(read.site.path != path for read in reads.readers(key))}
        if len(listed) >= _MIN_ROWS and 2 * len(listed) > len(spelled):
            quoted = (line for line in text.split("\n") if listed.intersection(re.findall(r"""["'](\w+)["']""", line)))
            if lines := "\n".join(quoted):
                yield RegistrySource(path, row_pattern(lines, prefixes))
