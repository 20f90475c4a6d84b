"""Finds a policy's *dead* entries: those that look as if they guard something, and cannot.

    registry: [.env.exmaple]          there is no such file
    registry: [ENV.rst]               the file spells keys, and no row is found in it
    protected: ["gates/{a,b}.sh"]     gitignore patterns have no braces

A dead entry of the head's policy is an error. One that was dead in the base may be mended or dropped freely.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from goalint.analyses.claims.registry import SourceRows, is_unfetched, lost_its_last_row, paths_of, source_rows
from goalint.analyses.comparison import Comparison
from goalint.base.errors import GoalintError
from goalint.base.spelling import nearest
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.dead_patterns import is_dead, rewritten
from goalint.repo.policy.model import EnvPolicy, Policy, RegistrySource
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Snapshot

_CACHE_KIND = "live registries"


def require_live_entries(change: Comparison) -> list[str]:
    """Raises `GoalintError` for a dead entry. Gives a remark for each entry that the change itself leaves dead."""
    policy, before = change.head_policy or change.policy, change.base_policy or change.policy
    for pattern in policy.protected or ():
        if is_dead(pattern, (change.head, change.base) if pattern in (before.protected or ()) else (change.head,)):
            meant = rewritten(pattern)
            fix = "drop it" if meant == f"'{pattern}'" else f"write {meant}, or drop it"
            raise GoalintError(
                f"{policy.path}:{policy.site('protected', pattern).line}: the protected pattern `{pattern}` matches "
                f"nothing, since gitignore patterns have no braces and a backslash is an escape; {fix}"
            )
    return list(_dying_registries(change, policy, before)) if policy.env and policy.env.registry else []


def _dying_registries(change: Comparison, policy: Policy, before: Policy) -> Iterator[str]:
    head, env = change.head_program, policy.env or EnvPolicy()
    files = [[(path, head.snapshot.entry(path)) for path in paths_of(head, source)] for source in env.registry]
    key = ascii((env.prefixes, [source[:2] for source in env.registry], files))
    if change.workspace.cache.get(_CACHE_KIND, key):
        return
    found = source_rows(head, policy)
    dead = [each for each in found if _is_dead(head, each)]
    if all(each.paths and not each.fault for each in found):
        change.workspace.cache.put(_CACHE_KIND, key, b"live")
    olds = {each.source[:2]: each for each in source_rows(change.base_program, before)} if dead else {}
    for new in dead:
        old, line = olds.get(new.source[:2]), policy.site("env", "registry", new.source.path).line
        if old and (lost_its_last_row(old, new) if new.paths else old.paths):
            state = f"the registry {new.source.path} {'has no row left' if new.paths else 'is gone'}"
            yield f"{policy.path}:{line}: {state}, so later checks will stop until this entry is mended or dropped"
        else:
            raise GoalintError(new.fault or f"{policy.path}:{line}: {absence(new.source.path, change.head)}")


def _is_dead(program: Program, found: SourceRows) -> bool:
    return bool(found.source.path) and (not found.paths or (bool(found.fault) and not is_unfetched(program, found)))


def absence(path: str, tree: Snapshot) -> str:
    if tree.repository and tree.commit is None and os.path.isfile(os.path.join(tree.root, path.lstrip("/"))):
        return f"the registry {path} is not in {tree.label}, as git does not track it; `git add` it, or drop the entry"
    if "{" in path:
        return f"the registry {path} does not exist, and a path takes no braces; write an entry each: {rewritten(path)}"
    names = {each.rpartition("/")[2]: each for each in sorted(tree.entries, key=len, reverse=True)}
    close = nearest(path, tree.entries, cutoff=0.8) or names.get(nearest(path.rpartition("/")[2], names, 0.6) or "")
    fix = f"did you mean {close}?" if close else "name the file that lists the keys, or drop the entry"
    return f"the registry {path} does not exist; {fix}"


def binding_part(base: Policy, head: Policy, span: Span, workspace: Workspace) -> Policy:
    """The base's policy, less the entries that the head's is free to drop.

    Those are the dead ones, and the registries whose rows the head's policy finds in another way or place.
    """
    if base.protected != head.protected and base.protected:
        base = base._replace(protected=tuple(each for each in base.protected if not is_dead(each, [span.base])))
    env, named = base.env, [source[:2] for source in head.env.registry] if head.env else []
    if env is None or [source[:2] for source in env.registry] == named:
        return base
    old_tree, new_tree = Program(span.base, workspace, base.exclude), Program(span.head, workspace, base.exclude)
    found = source_rows(new_tree, head)
    binding: list[RegistrySource] = []
    olds = source_rows(old_tree, base)
    for old, new in zip(olds, source_rows(new_tree, base), strict=True):
        if old.source[:2] in named or (old.paths and not _is_dead(old_tree, old) and not _goes_on(old, new, found)):
            binding += [old.source] if old.source.path else map(RegistrySource, old.paths)
    # A section that held only dead entries made no claim firm, so it may go with them.
    is_void = env == EnvPolicy(registry=env.registry) and all(_is_dead(old_tree, old) for old in olds)
    return base._replace(env=None if is_void and not head.env else env._replace(registry=tuple(binding)))


def _goes_on(old: SourceRows, new: SourceRows, found: list[SourceRows]) -> bool:
    """Whether the head's policy, which has `found`, sees each row that a source still has, and some of its old ones."""
    keys = {key for each in found for key in each.keys}
    if not old.rows and not old.fault:
        return new.keys <= keys and any(each.paths for each in found)
    return new.keys <= keys and not old.keys.isdisjoint(keys)
