"""A change, as rules see it. Each answer is worked out when a rule first asks for it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.places import Gap, Side
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.model import LoaderRow, Policy
from goalint.repo.snapshot.diff import FileChange, changed_files
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Snapshot

if TYPE_CHECKING:
    from goalint.analyses.claims.model import Claims, Registry
    from goalint.analyses.env.namespace import Namespace
    from goalint.analyses.env.readset import ReadSet
    from goalint.analyses.key_status.model import Fate
    from goalint.analyses.key_status.novelty import ReadChanges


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
        from goalint.analyses.evals.scope import eval_gaps
        from goalint.analyses.key_status.unread import changed_gaps

        return list({gap[:2]: gap for gap in (*eval_gaps(self), *changed_gaps(self))}.values())

    @cached_property
    def _registries(self) -> tuple[Registry, Registry]:
        from goalint.analyses.claims.registry import registries_of

        return registries_of(self)

    @property
    def base_registry(self) -> Registry:
        return self._registries[0]

    @property
    def head_registry(self) -> Registry:
        return self._registries[1]

    @cached_property
    def namespace(self) -> Namespace:
        """Which keys are counted."""
        from goalint.analyses.env.namespace import Namespace

        return Namespace(self.policy.env, {*self.base_registry.rows, *self.head_registry.rows})

    @cached_property
    def claims(self) -> Claims:
        from goalint.analyses.claims.gather import claims_of

        return claims_of(self)

    @property
    def has_claims(self) -> bool:
        return bool(self.claims.keys or self.claims.counts)

    def declares_hand_off(self, key: str) -> bool:
        """Whether the head's policy, or a marker comment, declares `key` a value that a parent sets for its child."""
        from goalint.analyses.claims.markers import declaration

        return declaration(self, key, Side.HEAD) is not None

    @property
    def loaders(self) -> tuple[LoaderRow, ...]:
        return self.policy.loaders

    @cached_property
    def base_reads(self) -> ReadSet:
        """What the base's production code reads."""
        return self._read_set(self.base_program, writers=False)

    @cached_property
    def head_reads(self) -> ReadSet:
        return self._read_set(self.head_program, writers=False)

    @cached_property
    def base_uses(self) -> ReadSet:
        """`base_reads` with the writers and launches of Go and Python code, which take as long again to find."""
        return self._read_set(self.base_program, writers=True)

    @cached_property
    def head_uses(self) -> ReadSet:
        return self._read_set(self.head_program, writers=True)

    def _read_set(self, program: Program, *, writers: bool) -> ReadSet:
        from goalint.analyses.env.readset import Extent, read_set

        return read_set(program, self.loaders, Extent.WRITERS if writers else Extent.READERS)

    @cached_property
    def read_changes(self) -> ReadChanges | None:
        """How the two sides' reads differ. None when it is known, without working them out, that they do not."""
        from goalint.analyses.key_status.novelty import read_changes

        return read_changes(self)

    @cached_property
    def fates(self) -> list[Fate]:
        """What became of each claimed key."""
        if not self.claims.keys:
            return []
        from goalint.analyses.key_status.judge import fates_of

        return fates_of(self)

    def fate(self, key: str) -> Fate | None:
        return next((fate for fate in self.fates if fate.key == key), None)

    @property
    def needs_person(self) -> bool:
        """Whether a firmly claimed key is unproven."""
        return any(fate.firm and fate.status == "unproven" for fate in self.fates)
