"""A change, as rules see it. Each answer is worked out when a rule first asks for it."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from goalint.link.program import Program
from goalint.link.workspace import Workspace
from goalint.places import Gap
from goalint.policy.model import Policy
from goalint.snapshot.diff import FileChange, changed_files
from goalint.snapshot.span import Span
from goalint.snapshot.trees import Snapshot


class Statement(NamedTuple):
    """What the caller claims on the command line."""

    removed: tuple[str, ...] = ()
    claim_file: str | None = None
    all_firm: bool = False
    """Takes inferred claims as firm too, as `audit` does."""


class Change:
    def __init__(
        self,
        span: Span,
        *,
        policy: Policy,
        base_policy: Policy | None = None,
        head_policy: Policy | None = None,
        statement: Statement | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        self.span = span
        self.base, self.head = span.base, span.head
        self.messages = span.messages
        self.whole_tree = span.whole_tree
        """Under `check --all` the base is empty, and every file is new."""
        self.policy = policy
        """The policy in force: both sides' joined."""
        self.base_policy, self.head_policy = base_policy, head_policy
        self.statement = statement or Statement()
        self.all_claims_firm = self.statement.all_firm
        self.workspace = workspace or Workspace()
        self.base_program = Program(self.base, self.workspace, policy.exclude)
        self.head_program = Program(self.head, self.workspace, policy.exclude)

    def against(self, parent: Snapshot) -> Change:
        """The same head, set against another parent of a merge."""
        return Change(
            self.span._replace(base=parent, other_parents=()),
            policy=self.policy,
            base_policy=self.base_policy,
            head_policy=self.head_policy,
            statement=self.statement,
            workspace=self.workspace,
        )

    @cached_property
    def files(self) -> list[FileChange]:
        """Every path that differs, excluded ones too (see `head_program.excluded`)."""
        return changed_files(self.base, self.head)

    def file(self, path: str) -> FileChange | None:
        """What happened to a path of either side."""
        return self._by_path.get(path)

    @cached_property
    def _by_path(self) -> dict[str, FileChange]:
        return {file.old_path: file for file in self.files if file.old_path} | {file.path: file for file in self.files}

    @cached_property
    def gaps(self) -> list[Gap]:
        """The changed source files that could not be analysed."""
        paths = [file.new_path for file in self.files if file.new_path]
        return self.head_program.gaps(path for path in paths if not self.head_program.excluded(path))

    fates: tuple[()] = ()
    has_claims = False
    needs_person = False
