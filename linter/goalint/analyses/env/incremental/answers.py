"""Gives a tree's *answer*, the reads or writes that one `Pass` finds in it, from the cheapest source that has it.

    answer_for(base, question)   # analysed, and cached with its dependencies
    answer_for(head, question)   # the edit meets no dependency: the base's answer, with its lines moved

The sources are, in order: the cache, a process that `prepare` started, the answer for a similar tree, and an analysis.
A similar tree's answer holds when every difference is *irrelevant*, which `dependencies.py` decides.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from goalint.analyses.env.analysis import Pass, Question, usage_for
from goalint.analyses.env.incremental.answer_cache import Answer, AnswerCache
from goalint.analyses.env.incremental.dependencies import Dependencies, is_solved_code
from goalint.analyses.env.incremental.relevance import is_module_file
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import is_test_only
from goalint.repo.snapshot.diff import changed_paths
from goalint.repo.snapshot.watched import Watched

if TYPE_CHECKING:
    from goalint.engine.link.forked_work import ForkedWork

ROLES, SCRIPTS = Question(Pass.ROLES), Question(Pass.SCRIPTS)
_LARGE_TREE = 40
"""The number of source files from which an analysis is worth a process of its own."""


def answer_for(program: Program, question: Question) -> Answer:
    cache = AnswerCache(program, question)
    if known := cache.find():
        return known
    answer = _received(program, cache.key) or _reused(program, question) or _analysed(program, question)
    cache.keep(answer)
    return answer


def promoted_in(program: Program) -> list[str]:
    """The Go and Python files that production uses though they are left out, and the scripts that lead to them."""
    return answer_for(program, ROLES).dependencies.promoted


def launched_in(program: Program) -> tuple[str, ...]:
    """The Go and Python files that are not among those, and that a script starts."""
    more = set(answer_for(program, SCRIPTS).dependencies.promoted).difference(promoted_in(program))
    return tuple(sorted(path for path in more if program.language(path) in LOWERED))


def with_roles(program: Program) -> Program:
    """A copy of the program in which the files of `promoted_in` are production."""
    own = program.afresh()
    own.promote(promoted_in(program))
    return own


def holds_for(old: Program, new: Program, question: Question) -> bool:
    """Whether it is known, from the old tree's answer alone, that the new one's differs at most in its places."""
    return _irrelevant_edit(answer_for(old, question), new, question) is not None


def have_the_same_roles(old: Program, new: Program) -> bool:
    return holds_for(old, new, ROLES) or promoted_in(old) == promoted_in(new)


def prepare(program: Program, *questions: Question) -> None:
    """Starts on a large tree's answers, each in another process, because they will probably be asked for."""
    wanted = [each for each in questions if program.workspace.jobs > 1 and not AnswerCache(program, each).is_at_hand()]
    if wanted and is_large(program):
        # Both processes need the words and the roles, so those are worked out once, before the fork.
        roles = None if any(each.chosen.with_tests for each in questions) else Role.PRODUCTION
        program.words(path for language in LOWERED for path in program.paths(language, roles))
        promoted_in(program)
        for each in wanted:
            in_background([(program, each)], partial(answer_for, program, each))


def is_large(program: Program) -> bool:
    return sum(len(program.paths(language, Role.PRODUCTION)) for language in LOWERED) >= _LARGE_TREE


def in_background(asked: Sequence[tuple[Program, Question]], work: Callable[[], object]) -> ForkedWork | None:
    """Runs `work` in another process, and takes from there each of these answers that it works out."""
    from goalint.engine.link.forked_work import ForkedWork

    caches, workspace = [AnswerCache(*each) for each in asked], asked[0][0].workspace

    def send() -> bytes:
        workspace.go_alone()
        try:
            work()
        finally:
            workspace.end_workers()
        found = {cache.key: answer.to_bytes().decode() for cache in caches if (answer := cache.remembered())}
        return json.dumps(found).encode()

    workspace.end_workers()
    if forked := ForkedWork.start(send):
        workspace.forked[forked] = {cache.key for cache in caches}
    return forked


def _received(program: Program, key: str) -> Answer | None:
    workspace = program.workspace
    for forked in [each for each, keys in workspace.forked.items() if key in keys]:
        del workspace.forked[forked]
        workspace.received.update(json.loads(forked.result() or b"{}"))
    return Answer.from_bytes(program, workspace.received.pop(key, "").encode())


def _analysed(program: Program, question: Question) -> Answer:
    given = [] if question.chosen is Pass.ROLES else promoted_in(program)
    tree = Watched(program.snapshot)
    own = program.of(tree)
    own.promote([*given, *question.launched])
    usage = usage_for(own, question)
    return Answer(program, Dependencies.of(own, given, tree.take(), with_tests=question.chosen.with_tests), usage)


def _irrelevant_edit(earlier: Answer, new: Program, question: Question) -> list[str] | None:
    """The edited source files that the earlier analysis searched. None when any difference may change its answer."""
    old, dependencies = earlier.program, earlier.dependencies
    paths = changed_paths(old.snapshot, new.snapshot)
    if question.chosen in (Pass.ROLES, Pass.SCRIPTS):
        # No script or manifest can start a file that only a test build has.
        paths = [path for path in paths if not is_test_only(path) or path in dependencies.asked.opened]
        if any(old.language(path) is not new.language(path) for path in paths):
            return None
    if any(is_module_file(path) or dependencies.asked.meets(old.snapshot, new.snapshot, path) for path in paths):
        return None
    languages = [question.unit.language] if question.unit else LOWERED
    seen = [path for path in paths if is_solved_code(old, new, path, languages) and dependencies.sees(new, path)]
    try:
        is_irrelevant = partial(dependencies.is_irrelevant, old, new)
        return seen if len(seen) <= limits.REUSE_EDITED_FILES and all(map(is_irrelevant, seen)) else None
    except Unreadable:
        # An earlier working tree's files were never stored.
        return None


def _reused(program: Program, question: Question) -> Answer | None:
    """The answer that follows from that for a similar tree, if any does."""
    from goalint.analyses.env.incremental.sites import SiteMap, UnmappedSite
    from goalint.analyses.env.stored import relocated

    for earlier in AnswerCache(program, question).similar():
        dependencies, edited = earlier.dependencies, _irrelevant_edit(earlier, program, question)
        if edited is None or (question.chosen is not Pass.ROLES and dependencies.given != promoted_in(program)):
            continue
        try:
            moved = SiteMap(dependencies, earlier.program, program, edited).moved
            return Answer(program, dependencies, relocated(earlier.usage, moved))
        except (UnmappedSite, Unreadable):
            continue
    return None
