"""Proposes a repository's policy: key prefixes, the registry of keys, evals, protected paths and ratchets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from goalint.analyses.ci.invocations.gate_files import GateKind, gate_kind_of
from goalint.analyses.claims.registry import source_rows
from goalint.analyses.env.readset import read_set
from goalint.analyses.metrics.catalogue import metric_named
from goalint.base.errors import GoalintError
from goalint.base.patterns import matcher
from goalint.check.opening import open_workspace
from goalint.engine.language import support_by_name
from goalint.engine.link.program import Program
from goalint.repo.policy.model import DEFAULT_EVALS, FILE_NAMES, Policy
from goalint.repo.snapshot.ranges import default_branch
from goalint.repo.snapshot.trees import Snapshot
from goalint.tools.init.keys import likely_prefixes, own_keys
from goalint.tools.init.registries import Fit, tried_registries

_OWNERS_FILES = ("CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", "docs/CODEOWNERS")
_GATE_FOLDERS = ("gates", "scripts/gates", "ci/gates")
_EVAL_FOLDERS = ("evals", "eval", "acs")
_RATCHETABLE = ("suppressions", "skips", "todos", "dependencies")
_EVAL_SUFFIXES = (".md", ".sh", ".bash")


class Proposal(NamedTuple):
    existing: str | None
    """The policy that the repository has already."""
    prefixes: tuple[str, ...]
    keys: int
    """How many keys with those prefixes production code reads."""
    registries: list[Fit]
    """What could serve as the registry, the best fit first. That one is proposed."""
    evals: tuple[str, ...]
    protected: tuple[str, ...]
    branch: str
    counts: Mapping[str, int] = MappingProxyType({})
    """Today's real count of each metric that can be ratcheted."""


def propose(tree: Snapshot, jobs: int | None = None, cache: bool = True) -> Proposal:
    workspace = open_workspace(jobs, cache)
    try:
        program = Program(tree, workspace)
        reads, (usual,) = read_set(program), source_rows(program, Policy())
        keys = own_keys(reads)
        prefixes = likely_prefixes({*keys, *usual.keys}, os.path.basename(tree.root))
        return Proposal(
            existing=next((name for name in FILE_NAMES if os.path.lexists(os.path.join(tree.root, name))), None),
            prefixes=prefixes,
            keys=sum(key.startswith(prefixes) for key in keys),
            registries=tried_registries(program, reads, prefixes, usual.paths),
            evals=_evals(program),
            protected=_protected_paths(tree),
            branch=_branch(tree),
            counts={name: _count(name, program) for name in _RATCHETABLE},
        )
    finally:
        workspace.close()


def _count(name: str, program: Program) -> int:
    return sum(item.is_real for item in metric_named(name, Policy(), list).all_items(program))


def _evals(program: Program) -> tuple[str, ...]:
    """The outermost folders that are named for evals. A package of that name, with no script or page, is code."""
    found = set()
    for path in program.snapshot.entries:
        *folders, name = path.split("/")
        depth = next((depth for depth, folder in enumerate(folders, 1) if folder in _EVAL_FOLDERS), 0)
        is_predicate = name.endswith(_EVAL_SUFFIXES) and not name.lower().startswith("readme")
        is_usual_test = matcher(DEFAULT_EVALS)(path) and (_is_test_only(path) or depth == 1)
        is_sample = not {"testdata", "fixtures", "docs"}.isdisjoint(folders[:depth])
        if depth and (is_predicate or is_usual_test) and not is_sample and not program.excluded(path):
            found.add(_pattern("/".join(folders[:depth]) + "/"))
    return tuple(sorted(found))


def _is_test_only(path: str) -> bool:
    support = support_by_name(path)
    return support is not None and support.is_test_only(path)


def _protected_paths(tree: Snapshot) -> tuple[str, ...]:
    """What runs in CI, and who owns it. A local hook is only advice, so it needs no protection."""
    found = set()
    for path in tree.entries:
        folder = next((folder for folder in _GATE_FOLDERS if path.startswith(f"{folder}/")), None)
        if gate_kind_of(path) is GateKind.CI:
            depth = 2 if path.startswith((".github/", ".gitea/", ".forgejo/", ".gitlab/")) else 1
            folder = "/".join(path.split("/")[:depth]) if path.startswith(".") and "/" in path else None
            found.add(f"{folder}/" if folder else path)
        elif folder or path in _OWNERS_FILES:
            found.add(f"{folder}/" if folder else path)
    return tuple(sorted(map(_pattern, found)))


def _pattern(path: str) -> str:
    """The policy's pattern for exactly this path."""
    return "/" + "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in path)


def _branch(tree: Snapshot) -> str:
    try:
        ref = default_branch(tree.repository) if tree.repository else "main"
    except GoalintError:
        return "main"
    return ref.split("/", 3)[3] if ref.startswith("refs/remotes/") else ref.removeprefix("refs/heads/")
