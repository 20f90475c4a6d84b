"""Joins the base's policy with the head's, so that a change cannot loosen the policy that checks it.

    base: prefixes [APP_]    allow [AWS_*]
    head: prefixes [SHOP_]   allow [AWS_REGION, CI]
    join: prefixes [APP_, SHOP_]   allow [AWS_REGION]

What makes goalint look at more is united, and what lets something through is intersected. Whether one pattern
covers another is judged on a sample: `AWS_*` covers `AWS_S3_*` because it matches that with the `*` filled in.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

from goalint.base.patterns import matcher
from goalint.repo.policy.model import EnvPolicy, MetricPolicy, Policy

T = TypeVar("T")
Patterns = tuple[str, ...]
Covers = Callable[[Patterns, str], bool]

_ANY = "\u2400"
"""Stands for a wildcard's text. No real name holds it, so only another wildcard matches it."""


def join(base: Policy, head: Policy) -> Policy:
    """The stricter of the two, setting by setting. With no policy in the base, the head's applies."""
    if base.path is None or base is head:
        return head
    placed = head if head.path else base  # The one whose file and lines findings point at.
    return Policy(
        path=placed.path,
        env=_join_env(base.env, head.env),
        protected=base.protected,
        evals=_wider(base.evals, head.evals),
        exclude=_narrower(base.exclude, head.exclude),
        rules=head.rules,
        base_rules=base.rules,
        review=base.review,
        lines=placed.lines,
        metrics=_join_metrics(base.metrics, head.metrics),
        plans=_wider(base.plans, head.plans),
    )


def covers_paths(patterns: Patterns, pattern: str) -> bool:
    """Whether `patterns` match all that the gitignore pattern `pattern` does, as told by sample paths."""
    return pattern in patterns or all(map(matcher(patterns), sample_paths(pattern)))


def covers_keys(patterns: Patterns, pattern: str) -> bool:
    """Whether the key patterns `patterns` match every key that `pattern` does."""
    sample = pattern.replace("*", _ANY * 2).replace("?", _ANY)
    return pattern in patterns or any(fnmatchcase(sample, wider) for wider in patterns)


def covers_markers(markers: Patterns, marker: str) -> bool:
    """Whether every comment that has `marker` has one of `markers` too."""
    return any(wider in marker for wider in markers)


def sample_paths(pattern: str) -> list[str]:
    """Paths that stand for everything that a gitignore pattern matches."""
    body = pattern.strip("/").replace("**", f"{_ANY}/{_ANY}")
    # Matches `[a-z]` and `?`, which each stand for one character.
    body = re.sub(r"\[[^\]]*\]|\?", _ANY, body.replace("*", _ANY * 2))
    body += f"/{_ANY}/{_ANY}" if pattern.endswith("/") else ""
    anchored = "/" in pattern.rstrip("/")
    return [body] if anchored else [body, f"{_ANY}/{body}"]


def _join_env(base: EnvPolicy | None, head: EnvPolicy | None) -> EnvPolicy | None:
    if base is None and head is None:
        return None
    base, head = base or EnvPolicy(), head or EnvPolicy()
    sources = {(source.path, source.pattern): source for source in (*base.registry, *head.registry)}
    return EnvPolicy(
        prefixes=_union(base.prefixes, head.prefixes),
        registry=tuple(sources.values()),
        ipc_markers=_intersection(base.ipc_markers, head.ipc_markers, covers_markers),
        ipc_keys=head.ipc_keys,
        allow=_intersection(base.allow, head.allow, covers_keys),
        loaders=_union(base.loaders, head.loaders),
        usual_registry=bool(base.registry) != bool(head.registry),
    )


def _join_metrics(base: Mapping[str, MetricPolicy], head: Mapping[str, MetricPolicy]) -> dict[str, MetricPolicy]:
    """A ratchet is the base's. A metric counts what either side has it count, so a function may be renamed."""
    joined = {name: each._replace(ratchet=False) for name, each in head.items()} | dict(base)
    for name in base.keys() & head.keys():
        old, new = base[name], head[name]
        if bool(old.calls) == bool(new.calls):
            sources = {source[:2]: source for source in (*old.registry, *new.registry)}
            calls, keys = _union(old.calls, new.calls), _union(old.keys, new.keys)
            joined[name] = MetricPolicy(old.ratchet, calls, keys, tuple(sources.values()))
    return joined


def _union(first: Iterable[T], second: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _intersection(base: Patterns, head: Patterns, covers: Covers) -> Patterns:
    """The patterns of each side that the other side covers too."""
    return _union((one for one in base if covers(head, one)), (one for one in head if covers(base, one)))


def split_negations(patterns: Patterns) -> tuple[Patterns, Patterns]:
    """The patterns that add paths, and those that take paths back, without their `!`."""
    return (
        tuple(pattern for pattern in patterns if not pattern.startswith("!")),
        tuple(pattern[1:] for pattern in patterns if pattern.startswith("!")),
    )


def _wider(base: Patterns, head: Patterns) -> Patterns:
    """Gitignore patterns for the paths that either side matches."""
    if base == head:
        return base
    (base_in, base_out), (head_in, head_out) = split_negations(base), split_negations(head)
    return (*_union(base_in, head_in), *(f"!{pattern}" for pattern in _intersection(base_out, head_out, covers_paths)))


def _narrower(base: Patterns, head: Patterns) -> Patterns:
    """Gitignore patterns for the paths that both sides match."""
    if base == head:
        return base
    (base_in, base_out), (head_in, head_out) = split_negations(base), split_negations(head)
    return (*_intersection(base_in, head_in, covers_paths), *(f"!{pattern}" for pattern in _union(base_out, head_out)))
