"""Turns the range options into the two sides of a change, a `Span`.

    (none)              the working tree against its merge base with the default branch
    --base A --head B   B against its merge base with A
    --staged            the index against HEAD
    --all               one tree against nothing

While a merge is in progress, the commits that are being merged are the span's other parents.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from goalint.base.errors import GoalintError
from goalint.repo.snapshot.git import NotARepository, Repository
from goalint.repo.snapshot.messages import file_message, range_messages
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Commit, Folder, Memory, Snapshot, index_of, working_tree_of

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
# The id of the tree with no file, in SHA-1 and in SHA-256.
_EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)


class Range(NamedTuple):
    """Which change to look at. The default is this branch's work, committed or not."""

    staged: bool = False
    base: str | None = None
    head: str | None = None
    whole_tree: bool = False
    message_file: str | None = None


def open_span(folder: str, chosen: Range) -> Span:
    """The change that `chosen` selects in the repository around `folder`."""
    _refuse_conflicts(chosen)
    if chosen.whole_tree:
        tree = open_tree(folder, chosen.head)
        span = Span(Memory(), tree, f"all of {tree.label}", whole_tree=True)
    elif chosen.staged:
        span = _hook_span(Repository(folder), chosen)
    else:
        span = _branch_span(Repository(folder), chosen.base, chosen.head)
    if chosen.message_file is not None:
        span = span._replace(messages=(*span.messages, file_message(span.head.repository, chosen.message_file)))
    return span


def open_tree(folder: str, revision: str | None = None) -> Snapshot:
    """One tree: a revision, else the working tree, else `folder` itself when it is in no repository."""
    try:
        repository = Repository(folder)
    except NotARepository:
        if revision is not None:
            raise
        return Folder(folder)
    return working_tree_of(repository) if revision is None else Commit(repository, repository.commit(revision))


def default_branch(repository: Repository) -> str:
    """The branch that work is merged into: the remote's HEAD, else one with a usual name, else the only one."""
    listing = repository.run("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = dict(row.split(" ") for row in os.fsdecode(listing).split("\n") if row)
    remotes = sorted({ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")} - {"origin"})
    prefixes = [f"refs/remotes/{remote}/" for remote in ("origin", *remotes)]
    named = [os.environ["CI_DEFAULT_BRANCH"]] if os.environ.get("CI_DEFAULT_BRANCH") else []
    usual = [prefix + name for name in (*named, *_USUAL_BRANCHES) for prefix in (*prefixes, "refs/heads/")]
    for ref in (*(refs.get(f"{prefix}HEAD", "") for prefix in prefixes), *usual):
        if ref in refs:
            return ref
    own = os.fsdecode(repository.attempt("config", "init.defaultBranch").stdout).strip()
    for ref in (f"refs/remotes/origin/{own}", f"refs/heads/{own}"):
        if ref in refs:
            return ref
    if len(refs) == 1 and not repository.shallow:
        return next(iter(refs))
    fix = (
        "fetch it with `git fetch --unshallow origin`" if repository.shallow else "run `git remote set-head origin -a`"
    )
    raise GoalintError(f"cannot tell which branch is the default one; pass --base REV, or {fix}")


def _refuse_conflicts(chosen: Range) -> None:
    if chosen.staged and (chosen.whole_tree or chosen.base is not None or chosen.head is not None):
        raise GoalintError("--staged compares the index with HEAD; it does not go with --base, --head or --all")
    if chosen.whole_tree and chosen.base is not None:
        raise GoalintError("--all has no base; leave out --base or --all")
    # `:/text` and `REV^{/text}` search the commit messages, and their text may hold `..`.
    if chosen.base and ".." in chosen.base and not chosen.base.startswith(":/") and "{" not in chosen.base:
        raise GoalintError(f"{chosen.base!r} is a range, not a revision; write --base REV --head REV")


def _hook_span(repository: Repository, chosen: Range) -> Span:
    """The staged change; or the pushed range or the branch's work, when pre-commit runs outside a commit."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        return _branch_span(repository, start, end)
    index = index_of(repository)
    committing = chosen.message_file is not None or "GIT_INDEX_FILE" in os.environ
    if not index.changes and os.environ.get("PRE_COMMIT") and not committing:
        return _branch_span(repository, None, None)
    others = tuple(Commit(repository, commit) for commit in _merging(repository))
    against = f"HEAD ({index.under.label})" if index.under.commit else "nothing (the first commit)"
    return Span(index.under, index, f"the index against {against}{_merge_note(others)}", other_parents=others)


def _branch_span(repository: Repository, base_name: str | None, head_name: str | None) -> Span:
    """The head, by default the working tree, against its merge base with the base, by default the default branch."""
    head: Snapshot
    if head_name is None:
        head, tip, merging = working_tree_of(repository), repository.find_commit("HEAD"), _merging(repository)
    else:
        tip, merging = repository.commit(head_name), []
        head = Commit(repository, tip)
    if (base_name is None and tip is None) or base_name in _EMPTY_TREES:
        messages = range_messages(repository, None, tip) if tip else ()
        return Span(Memory(), head, f"{head.label} against nothing", messages)
    base_name = default_branch(repository) if base_name is None else base_name
    target = repository.commit(base_name)
    name = base_name.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    base = Commit(repository, _merge_base(repository, name, target, [tip, *merging]) if tip else target)
    others = tuple(Commit(repository, commit) for commit in merging if commit != base.commit)
    about = "" if base.commit.startswith(name) else f" ({name})"
    about = about if base.commit == target else f" (the merge base with {name})"
    description = f"{head.label} against {base.label}{about}{_merge_note(others)}"
    messages = range_messages(repository, base.commit, tip) if tip else ()
    return Span(base, head, description, messages, other_parents=others)


def _merge_base(repository: Repository, name: str, target: str, tips: list[str]) -> str:
    if tips == [target]:
        return target
    if found := repository.attempt("merge-base", target, *tips).stdout.strip():
        return found.decode()
    if repository.shallow:
        raise GoalintError(
            f"this clone is shallow and has no merge base with {name}; "
            "run `git fetch --unshallow` (in actions/checkout, set `fetch-depth: 0`)"
        )
    raise GoalintError(f"there is no merge base with {name}: the histories are unrelated; pass another --base")


def _merging(repository: Repository) -> list[str]:
    """The commits that are being merged into HEAD right now."""
    try:
        with open(os.path.join(repository.git_dir, "MERGE_HEAD"), encoding="ascii", errors="replace") as file:
            names = file.read().split()
    except OSError:
        # A clean merge runs `pre-merge-commit` before it writes MERGE_HEAD, but names its heads in the environment.
        names = sorted(name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
    return [commit for name in names if (commit := repository.find_commit(name))]


def _merge_note(others: tuple[Snapshot, ...]) -> str:
    return f", merging {' and '.join(other.label for other in others)}" if others else ""
