"""Guesses a project's key prefixes, and its *registry*, the file that lists its keys, from the keys that it reads.

Reads of APP_PORT, APP_HOST and AWS_REGION give the prefix `APP_`. Each file with a name like `config` or `env` is then
tried as the registry, and the one that lists the most of those keys wins.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from goalint.analyses.claims.registry import registry_of
from goalint.analyses.env.namespace import is_system
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.surfaces import has_own_reader
from goalint.base.errors import GoalintError
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.policy.model import EnvPolicy, Policy, RegistrySource

_THIRD_PARTY_PREFIXES = """
    ANTHROPIC AWS AZURE BASH BUILDKITE CARGO CI CIRCLE CLAUDE CONDA COVERAGE DD DJANGO DOCKER GCP GH GIT GITHUB GITLAB
    GO GOOGLE HF JAVA KUBERNETES NODE NPM OPENAI OTEL PIP PYTEST PYTHON READTHEDOCS RUNNER SENTRY SSL TRAVIS UV
"""
_SHARE_OF_KEYS = 0.25
_MIN_ROWS = 3
_REGISTRY_NAMES = r"(?i)registr|catalog|env|flag|setting|config|option|variable|readme"
_TABLES = (".json", ".yml", ".yaml", ".md", ".markdown")


def own_keys(reads: ReadSet) -> set[str]:
    """The keys that the project's programs read, less the system's."""
    in_programs = {read.key for read in reads.production if read.exact and not has_own_reader(read.site.path)}
    return in_programs - {key for key in reads.keys if is_system(key)}


def likely_prefixes(keys: Collection[str], project: str) -> tuple[str, ...]:
    """The first words that a good share of the keys have, and one that spells the project's name."""
    starts = Counter(found[1] for key in keys if (found := re.match(r"([A-Za-z][A-Za-z0-9]*)_\w", key)))
    names = {*re.findall(r"[A-Z0-9]+", project.upper()), re.sub(r"[\W_]", "", project.upper())}
    min_count = max(2, len(keys) * _SHARE_OF_KEYS)
    return tuple(
        f"{start}_"
        for start, count in sorted(starts.items(), key=lambda item: (-item[1], item[0]))
        if start in names or (count >= min_count and start not in _THIRD_PARTY_PREFIXES.split())
    )


def likely_registry(program: Program, reads: ReadSet, prefixes: tuple[str, ...]) -> RegistrySource | None:
    """The table that lists most of the keys that are read. One in source or data comes before one in a manual."""
    keys = {key for key in own_keys(reads) if key.startswith(prefixes or "")}
    scored = []
    for source in _candidates(program, reads, keys, prefixes):
        try:
            rows = registry_of(program, Policy(env=EnvPolicy(prefixes, (source,)))).rows
        except GoalintError:
            continue
        listed = len(keys & rows.keys())
        if listed >= _MIN_ROWS and 2 * listed >= len(rows):
            is_manual = source.path.endswith((".md", ".markdown"))
            scored.append((is_manual, -listed, source.path, source))
    return min(scored, key=lambda score: score[:3])[3] if scored else None


def _candidates(
    program: Program, reads: ReadSet, keys: set[str], prefixes: tuple[str, ...]
) -> Iterator[RegistrySource]:
    start = "|".join(map(re.escape, prefixes)) or "[A-Z]"
    key_pattern = rf"(?:{start})\w+" if len(prefixes) > 1 else rf"{start}\w+"
    read_lines = {(read.site.path, read.site.line) for read in reads.production}
    for path in program.snapshot.entries:
        is_source = program.language(path) in LOWERED
        if not (is_source or path.endswith(_TABLES)) or not re.search(_REGISTRY_NAMES, path):
            continue
        if program.role(path) is Role.TEST or program.excluded(path) or path.startswith("."):
            continue
        text = program.snapshot.text_or_none(path) or ""
        if len(keys.intersection(re.findall(r"\w+", text))) < _MIN_ROWS:
            continue
        lines = (line for number, line in enumerate(text.split("\n"), 1) if (path, number) not in read_lines)
        if not is_source:
            yield RegistrySource(path)
        elif lead := _commonest_lead(lines, key_pattern):
            yield RegistrySource(path, rf"""{lead}["']({key_pattern})["']""")


def _commonest_lead(lines: Iterator[str], key_pattern: str) -> str | None:
    """A pattern for what stands before the key in most rows of a table, such as `Name:`."""
    # Matches `Name: "APP_X"`, `flag("APP_X"`, or a line that starts with `{"APP_X"`.
    row = re.compile(rf"""(?:\b(\w+) ?([:=(])|^[\s{{(]*)\s*["']{key_pattern}["']""")
    leads = Counter(
        rf"\b{found[1]}\s*{re.escape(found[2])}\s*" if found[1] else r"^[ \t{(]*"
        for line in lines
        if (found := row.search(line[:500]))
    )
    return next((lead for lead, count in leads.most_common(1) if count >= _MIN_ROWS), None)
