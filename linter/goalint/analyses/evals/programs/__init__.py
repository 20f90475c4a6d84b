"""Judges Go and Python predicate programs, whose verdict is their exit status.

    try: assert app.total() == 2        # looks at the *work*, the code under test
    except Exception: print("FAIL")     # but the assertion is swallowed, so it cannot fail the program

`walker` goes through the program, and notes where it looks at the work and how it can fail. No data flow is traced from
the one to the other: if there is any deliberate way to fail, every look at the work is taken to decide it.
"""

from __future__ import annotations

from functools import lru_cache

from goalint.analyses.evals.model import CheckKind, ExitSummary, PredicateCheck, Vacancy
from goalint.analyses.evals.programs.notes import Notes
from goalint.analyses.evals.programs.walker import walk
from goalint.analyses.evals.shell.premises import Tree
from goalint.base.errors import Unreadable
from goalint.base.places import Gap
from goalint.engine.link.files import SourceFile
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory


def judge_program(path: str, tree: Tree) -> ExitSummary:
    file = tree.program.file(path)
    gaps = tree.program.gaps([path])
    if file is None or gaps:
        return ExitSummary(doubt=gaps[0] if gaps else Gap(path, 1, "it is neither Go nor Python"))
    try:
        return _judge(file, tree)[0]
    except Unreadable as error:
        return ExitSummary(doubt=Gap(path, error.line, error.reason))


@lru_cache(maxsize=256)
def judge_inline(code: str) -> tuple[ExitSummary, str | None] | None:
    """The verdict of `python -c`, and its output if that is constant. None when the code cannot be followed."""
    snapshot = Memory({"inline.py": code.encode(errors="replace")})
    tree = Tree(snapshot, lambda path: False, Program(snapshot))
    file = tree.program.file("inline.py")
    try:
        return _judge(file, tree, inline=True) if file and not file.error_line else None
    except Unreadable:
        return None


def _judge(file: SourceFile, tree: Tree, inline: bool = False) -> tuple[ExitSummary, str | None]:
    """The verdict, and the program's output if that is constant."""
    notes = walk(file, tree)
    # A program that reads a file, and can fail only on whether a file or a string is there, only searches that file.
    only_searches = notes.failures and all(
        failure.kind in (CheckKind.EXISTS, CheckKind.TEXT) for failure in notes.failures
    )
    work = {
        each._replace(kind=CheckKind.TEXT) if only_searches and each.kind is CheckKind.CONTENT else each
        for each in notes.work
    }
    # With no look at the work, whatever it tests is a constant, which is the kind OWN.
    failures = {failure if work else failure._replace(kind=CheckKind.OWN) for failure in notes.failures}
    ineffective = {each._replace(kind=CheckKind.COMPARE if work else CheckKind.OWN) for each in notes.ineffective}
    deciding: set[PredicateCheck] = failures | work if failures else set()
    if notes.crashes and not failures:
        # Crashing is the point of a smoke test, but an accident in a program that has a verdict of its own.
        kind = CheckKind.OWN if not work else CheckKind.ACCIDENT if ineffective else CheckKind.COMPARE
        deciding = {PredicateCheck(kind, ("a crash",), notes.crashes[0])} | (set() if ineffective else work)
    verdict = ExitSummary(
        can_pass=not notes.always_fails,
        can_fail=bool(deciding),
        asked=frozenset(work | ineffective | deciding),
        deciding=frozenset(deciding),
        negative=frozenset(
            failure for failure in failures & notes.negative_failures if failure.kind is CheckKind.COMPARE
        ),
        written=tuple(notes.reread),
        vacancies=() if inline or not work else _vacancies(file, tree, notes),
    )
    return verdict, notes.output


def _vacancies(file: SourceFile, tree: Tree, usual: Notes) -> tuple[Vacancy, ...]:
    """Walks the program again with its files missing, to see whether it then has no way left to fail."""
    if all(failure.kind is CheckKind.EXISTS for failure in usual.failures):
        return ()
    bare = walk(file, tree, files_missing=True)
    if bare.failures or bare.crashes_when_missing or not bare.missing:
        return ()
    return (Vacancy(bare.missing[0], "it skips its checks when what it looks for is missing", "fail in that case"),)
