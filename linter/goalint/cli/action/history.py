"""Fetches as much history as it takes to find where a change began.

A workflow's checkout usually has one commit. The base and the head are fetched if they are missing, and the clone is
then deepened in steps until it has their merge base and every commit of the change.
"""

from __future__ import annotations

import base64
import os
import subprocess

from goalint.base.errors import GoalintError
from goalint.cli.action.events import ActionEvent
from goalint.repo.snapshot.git import Repository
from goalint.repo.snapshot.ranges import Range

_DEEPENINGS = ("--deepen=50", "--deepen=500", "--unshallow")


class Clone:
    """The workflow's checkout, and its `origin`."""

    def __init__(self, folder: str, server: str = "", token: str = "") -> None:
        self._folder = folder
        self._environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        # The checkout's own credentials, if it kept them, are the ones to use: GitHub refuses two.
        if token and server and not self._git("config", "--get-regexp", r"^http\..*extraheader$"):
            credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            count = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
            self._environment |= {
                "GIT_CONFIG_COUNT": str(count + 1),
                f"GIT_CONFIG_KEY_{count}": f"http.{server}/.extraheader",
                f"GIT_CONFIG_VALUE_{count}": f"AUTHORIZATION: basic {credentials}",
            }

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(Repository(self._folder).attempt(*arguments).stdout).strip()

    def _fetch(self, depth: str, *names: str) -> str:
        """Fetches `names` from origin. Gives git's error message, or nothing when it worked."""
        depths = [depth] if Repository(self._folder).shallow else []
        command = [
            "git",
            "-c",
            f"core.hooksPath={os.devnull}",
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
        ]
        done = subprocess.run(
            [*command, *depths, "--", "origin", *names],
            cwd=self._folder,
            env=self._environment,
            capture_output=True,
            check=False,
        )
        return (os.fsdecode(done.stderr).strip() or "git fetch failed") if done.returncode else ""

    def _commit(self, name: str, source: str | None = None) -> str:
        """The commit that `name` is, fetched from `source` if this clone lacks it."""
        complaint = "" if Repository(self._folder).find_commit(name) else self._fetch("--depth=1", source or name)
        found = Repository(self._folder).find_commit(name)
        if found is None:
            raise GoalintError(f"cannot fetch {name} from origin: {complaint}")
        return found

    def _revision(self, name: str) -> str:
        """The commit that a branch, a tag or an id names, fetched if this clone lacks it."""
        if found := Repository(self._folder).find_commit(name):
            return found
        tracking = f"refs/remotes/origin/{name.removeprefix('origin/')}"
        is_id = len(name) in (40, 64) and not name.strip("0123456789abcdef")
        return self._commit(name) if is_id else self._commit(tracking, f"+{name.removeprefix('origin/')}:{tracking}")

    def range_of(self, event: ActionEvent, head: str, base: str = "") -> Range:
        """The range to judge, once all of it is in the clone. `base` overrides the event's."""
        merge = self._test_merge(head) if event.is_pull_request else None
        head, event_base = merge or (self._commit(head), event.base)
        start = self._revision(base) if base else self._base_of(event._replace(base=event_base))
        if start == head and not (base or event.base):
            # The default branch is its own base, so its last commit is the change.
            start = self._commit(parents[0]) if (parents := self._parents(head)) else ""
        if not start:  # A first commit is compared with the empty tree.
            return Range(base=self._git("hash-object", "-t", "tree", "--stdin"), head=head)
        for step in _DEEPENINGS:
            if self._is_whole(start, head):
                break
            if complaint := self._fetch(step, start, head):
                raise GoalintError(f"cannot deepen this shallow clone: {complaint}; set `fetch-depth: 0`")
        return Range(base=start, head=head)

    def _parents(self, commit: str) -> list[str]:
        """From the commit's own text, since a shallow clone hides its parents."""
        header = self._git("cat-file", "commit", commit).partition("\n\n")[0]
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def _test_merge(self, head: str) -> tuple[str, str] | None:
        """GitHub's merge of a pull request, and its base, when that is checked out. It has the base's newest policy."""
        checked_out = Repository(self._folder).find_commit("HEAD")
        parents = self._parents(checked_out) if checked_out else []
        return (checked_out, parents[0]) if checked_out and parents[1:] == [head] else None

    def _base_of(self, event: ActionEvent) -> str:
        try:
            if event.base:
                return self._commit(event.base)
        except GoalintError:
            # What a forced push replaced may be gone.
            if event.is_pull_request or not event.default_branch:
                raise
        if not event.default_branch:
            raise GoalintError("the event names no base and no default branch; set the input `base`")
        return self._revision(f"origin/{event.default_branch}")

    def _is_whole(self, base: str, head: str) -> bool:
        """Whether the clone has the merge base, and every commit whose message may hold a claim."""
        if not Repository(self._folder).shallow:
            return True
        # A commit that seems to have no parent, though its text names one, is where the clone was cut.
        cut_off = self._git("rev-list", "--max-parents=0", head, f"^{base}").split()
        return bool(self._git("merge-base", base, head)) and not any(map(self._parents, cut_off))
