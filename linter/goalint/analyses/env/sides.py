"""The read-set of each side of a change. The analysis itself is imported only when one is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from goalint.analyses.comparison import Comparison, once

if TYPE_CHECKING:
    from goalint.analyses.env.readset import ReadSet
    from goalint.engine.link.program import Program


@once
def base_reads(change: Comparison) -> ReadSet:
    """What the base's production code reads."""
    return _read_set(change, change.base_program, writers=False)


@once
def head_reads(change: Comparison) -> ReadSet:
    return _read_set(change, change.head_program, writers=False)


@once
def base_keys(change: Comparison) -> ReadSet:
    """`base_reads` for a caller that needs no escape and no gap, which take half as long again to find."""
    return _keys(change, change.base_program)


@once
def head_keys(change: Comparison) -> ReadSet:
    return _keys(change, change.head_program)


@once
def base_uses(change: Comparison) -> ReadSet:
    """`base_reads` with the writers and launches in code, which take as long again to find."""
    return _read_set(change, change.base_program, writers=True)


@once
def head_uses(change: Comparison) -> ReadSet:
    return _read_set(change, change.head_program, writers=True)


def _keys(change: Comparison, program: Program) -> ReadSet:
    from goalint.analyses.env.analysis import Pass, Question
    from goalint.analyses.env.incremental.answer_cache import AnswerCache
    from goalint.analyses.env.readset import Extent, read_set

    has_more = AnswerCache(program, Question(Pass.READERS, change.policy.loaders)).find()
    return read_set(program, change.policy.loaders, Extent.READERS if has_more else Extent.KEYS)


def _read_set(change: Comparison, program: Program, *, writers: bool) -> ReadSet:
    from goalint.analyses.env.readset import Extent, read_set

    return read_set(program, change.policy.loaders, Extent.WRITERS if writers else Extent.READERS)
