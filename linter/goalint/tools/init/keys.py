"""Guesses a project's key prefixes from the keys that it reads: APP_PORT, APP_HOST and AWS_REGION give `APP_`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from goalint.analyses.env.namespace import is_system
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.surfaces import is_beside_programs

_THIRD_PARTY_PREFIXES = """
    ANTHROPIC AWS AZURE BASH BUILDKITE CARGO CI CIRCLE CLAUDE CONDA COVERAGE DD DJANGO DOCKER GCP GH GIT GITHUB GITLAB
    GO GOOGLE HF JAVA KUBERNETES NODE NPM OPENAI OTEL PIP PYTEST PYTHON READTHEDOCS RUNNER SENTRY SSL TRAVIS UV
"""
_SHARE_OF_KEYS = 0.25


def own_keys(reads: ReadSet) -> set[str]:
    """The keys that the project's programs read, less the system's."""
    in_programs = {read.key for read in reads.production if read.exact and not is_beside_programs(read)}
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
