"""Judges Go and Python predicate programs, whose verdict is their exit status."""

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
    only_looks = notes.routes and all(route.kind in (CheckKind.EXISTS, CheckKind.TEXT) for route in notes.routes)
    work = {
        each._replace(kind=CheckKind.TEXT) if only_looks and each.kind is CheckKind.CONTENT else each
        for each in notes.work
    }
    routes = {route if work else route._replace(kind=CheckKind.OWN) for route in notes.routes}
    idle = {each._replace(kind=CheckKind.COMPARE if work else CheckKind.OWN) for each in notes.idle}
    deciding: set[PredicateCheck] = routes | work if routes else set()
    if notes.crashes and not routes:
        # Crashing is the point of a smoke test, but an accident in a program that has a verdict of its own.
        kind = CheckKind.OWN if not work else CheckKind.ACCIDENT if idle else CheckKind.COMPARE
        deciding = {PredicateCheck(kind, ("a crash",), notes.crashes[0])} | (set() if idle else work)
    verdict = ExitSummary(
        can_pass=not notes.always_fails,
        can_fail=bool(deciding),
        asked=frozenset(work | idle | deciding),
        deciding=frozenset(deciding),
        negative=frozenset(route for route in routes & notes.refusals if route.kind is CheckKind.COMPARE),
        written=tuple(notes.reread),
        vacancies=() if inline or not work else _vacancies(file, tree, notes),
    )
    return verdict, notes.output


def _vacancies(file: SourceFile, tree: Tree, usual: Notes) -> tuple[Vacancy, ...]:
    """Walks the program again with its files missing, to see whether it then has no way left to fail."""
    if all(route.kind is CheckKind.EXISTS for route in usual.routes):
        return ()
    bare = walk(file, tree, on_nothing=True)
    if bare.routes or bare.dies_on_nothing or not bare.missing:
        return ()
    return (Vacancy(bare.missing[0], "it skips its checks when what it looks for is missing", "fail in that case"),)
