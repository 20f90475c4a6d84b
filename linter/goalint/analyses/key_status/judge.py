"""Gives each claimed key its status, from the read-sets of the base and the head.

    the head only says that it is ignored           retired (`retirement`), unless the third or fourth line fits
    the head still reads it                         survives, ipc, ipc-fabricated or unproven (`handoff.py`)
    another key feeds what it fed                   renamed or replaced (`successors.py`)
    no reader is known, but there may be one        unproven (`doubts.py`)
    the base read it, and the head does not         gone
    neither side reads it                           never-read, unless history shows a hidden read (`lookback.py`)

The first line that fits decides, except that a doubt outweighs `replaced`.

A read *feeds* the fields and variables that its value goes to. A *template* is a key with a hole, such as `APP_{?}`.
A key has a *row* when the registry, a file such as `.env.example`, lists it.
"""

from __future__ import annotations

from functools import cached_property

from goalint.analyses.claims.gather import claims_of
from goalint.analyses.claims.model import Demand, KeyClaim
from goalint.analyses.claims.registry import base_registry, head_registry, namespace_of
from goalint.analyses.comparison import Comparison, once
from goalint.analyses.env.analysis import Pass, Question
from goalint.analyses.env.incremental.answers import prepare
from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import Extent, ReadSet, read_set
from goalint.analyses.env.sides import base_reads, head_reads, head_uses
from goalint.analyses.key_status.doubts import Doubt, Doubts
from goalint.analyses.key_status.handoff import HandOffs
from goalint.analyses.key_status.lookback import LookBack
from goalint.analyses.key_status.model import Fate, Status, Successor
from goalint.analyses.key_status.read_changes import ReadChanges
from goalint.analyses.key_status.retirement.keys import is_retired, notice_lines, notices_of
from goalint.analyses.key_status.successors import Successors
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED
from goalint.repo.snapshot.trees import Commit


@once
def fates_of(change: Comparison) -> list[Fate]:
    if not claims_of(change).keys:
        return []
    # The pass that will probably be needed second is started first, in another process.
    if any(_is_spelled(change, key) for key in claims_of(change).keys):
        prepare(change.head_program, Question(Pass.WRITERS, change.policy.loaders))
    else:
        prepare(change.base_program, Question(Pass.READERS, change.policy.loaders))
    head = head_reads(change)
    judge = _Judge(change, ReadChanges(base_reads(change), head))
    fates = [judge.fate(key, claims) for key, claims in sorted(claims_of(change).keys.items())]
    return [judge.with_history(fate) if fate.status is Status.NEVER_READ else fate for fate in fates]


def _is_spelled(change: Comparison, key: str) -> bool:
    """Whether the head's code has the key, or all of it but its prefix, outside the registry."""
    words = {key, key.partition("_")[2], f"_{key.partition('_')[2]}"}
    found = (change.head_program.paths_mentioning(word, each, (Role.PRODUCTION,)) for word in words for each in LOWERED)
    return any(path not in head_registry(change).paths for paths in found for path in paths)


def _function_of(read: Read) -> tuple[str, str]:
    return read.site.path, read.function


def _unproven(fate: Fate, doubts: list[Doubt]) -> Fate:
    steps = tuple(dict.fromkeys(step for doubt in doubts for step in doubt.steps))
    assumes = tuple(each for each in fate.assumes if each.site not in {step.site for step in steps})
    return fate._replace(
        status=Status.UNPROVEN, reason=steps[0].note, doubts=steps, assumes=assumes, remedy=doubts[0].remedy
    )


class _Judge:
    def __init__(self, change: Comparison, reads: ReadChanges) -> None:
        self._change, self._reads = change, reads
        self._doubts = Doubts(change, reads)
        self._hand_offs = HandOffs(change)
        self._successors = Successors(reads, namespace_of(change))
        self._look_back = LookBack(change, change.base) if isinstance(change.base, Commit) else None

    def fate(self, key: str, claims: tuple[KeyClaim, ...]) -> Fate:
        change, reads = self._change, self._reads
        before = reads.base.readers(key) or self._specific_templates(reads.base, key)
        head = self._head_for(key)
        # A thorough search lists too many values for a hole, so it does not outweigh the deletion of an exact reader.
        readers = head.readers(key) or ([] if reads.base.readers(key) else self._thorough_readers(key))
        functions = set(map(_function_of, readers))
        fate = Fate(
            key,
            Status.GONE if before else Status.NEVER_READ,
            claims,
            "no production code reads it any more" if before else "neither side reads it",
            deleted_readers=tuple(
                read for read in before if read in reads.lost and _function_of(read) not in functions
            ),
            readers=tuple(readers),
            writers=tuple(head.writers(key)),
            had_row=key in base_registry(change).rows,
        )
        if is_retired(head, key):
            used = tuple(read for read in before if not notices_of(reads.base.program, read))
            reason = "it is looked up only to say that it is ignored"
            fate = fate._replace(status=Status.RETIRED, reason=reason, deleted_readers=used)
        elif fate.readers:
            return self._hand_offs.judge(fate)
        explained = [*(write.site for write in head.writes if write.key == key), *notice_lines(head.program, readers)]
        doubts, assumes = self._doubts.of(key, explained, was_read=bool(before))
        fate = fate._replace(assumes=tuple(assumes))
        if successor := self._successors.of(fate.deleted_readers):
            fate = self._with_successor(fate, successor)
        if doubts and fate.status is not Status.RENAMED:
            return _unproven(fate, doubts)
        if fate.status is Status.NEVER_READ and (possible := self._doubts.possible_readers(key)):
            reason = "the base spelled it where it could be read, and the head does not"
            return fate._replace(status=Status.GONE, reason=reason, deleted_readers=tuple(possible))
        return fate

    def _specific_templates(self, reads: ReadSet, key: str) -> list[Read]:
        """The templates that fit the key by more than the namespace's prefix."""
        return [read for read in reads.templates(key) if read.can_block and self._doubts.is_specific(read, key)]

    def _head_for(self, key: str) -> ReadSet:
        """The head's reads, with its launches where the key may have a writer or stand in a command line."""
        change, head = self._change, self._reads.head
        return head_uses(change) if head.readers(key) or _is_spelled(change, key) or self._adds_a_command_line else head

    @cached_property
    def _adds_a_command_line(self) -> bool:
        """Whether an added line of production code may hand a shell something that reads a key."""
        program = self._reads.head.program
        for file in self._change.files:
            if program.language(file.path) in LOWERED and program.role(file.path) is Role.PRODUCTION:
                lines = enumerate((file.new_text or "").split("\n"), 1)
                if any(number in file.added_lines for number, line in lines if "$" in line or "printenv" in line):
                    return True
        return False

    def _thorough_readers(self, key: str) -> list[Read]:
        """The reads that turn out to be of this key when the holes of its templates are listed at length."""
        was_cut_short = any(read.cut for read in self._specific_templates(self._reads.head, key))
        return self._thorough.readers(key) if was_cut_short else []

    @cached_property
    def _thorough(self) -> ReadSet:
        return read_set(self._change.head_program, self._change.policy.loaders, Extent.THOROUGH)

    def _with_successor(self, fate: Fate, successor: Successor) -> Fate:
        change, key = self._change, successor.new.key
        has_row, had_row = (key in registry.rows for registry in (head_registry(change), base_registry(change)))
        if has_row and had_row and self._reads.base.readers(key):
            return fate._replace(reason=f"{key}, which was counted already, took its place")
        if has_row and not any(claim.demand is Demand.REMOVED for claim in fate.claims):
            return fate._replace(
                status=Status.REPLACED, successor=successor, reason=f"{key} took its place and its row"
            )
        return fate._replace(status=Status.RENAMED, successor=successor, reason=f"{key} now feeds what it fed")

    def with_history(self, fate: Fate) -> Fate:
        """The fate of a key that neither side reads, given the commit in which its last reader vanished."""
        if self._look_back is None:
            return fate
        hiding_places = self._doubts.hiding_places(fate.key)
        if (vanishing := self._look_back.vanishing(fate.key, hiding_places)) is None:
            fate = fate._replace(assumes=(*fate.assumes, *self._look_back.assumptions(fate.key, hiding_places)))
            last = self._look_back.last_spelled(fate.key)
            return fate._replace(reason=f"{fate.reason}; its name left the code in {last[:12]}") if last else fate
        (commit, commit_reads), head, change = vanishing, self._reads.head, self._change
        lost = [read for read in commit_reads.lost if read.key == fate.key]
        when = f"when its last reader vanished in {commit[:12]}"
        successor = Successors(commit_reads, namespace_of(change)).of(lost)
        if (
            successor
            and (still_read := head.readers(successor.new.key))
            and still_read[0].key not in head_registry(change).rows
        ):
            reason = f"{successor.new.key} took over what it fed {when}"
            return fate._replace(status=Status.RENAMED, successor=successor._replace(new=still_read[0]), reason=reason)
        if doubts := self._doubts.since(fate.key, commit_reads, when):
            return _unproven(fate, doubts)
        return fate._replace(reason=f"neither side reads it; its last reader went in {commit[:12]}")
