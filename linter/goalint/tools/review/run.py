"""One review from end to end.

It runs the changed tests both ways, finds the changed functions and their projects, and runs the mutants, the searches
and the probes, all in the sandbox. `verdict.py` judges the `Evidence`. Then tests and lessons go to the user's tree.
A story is a written task with its files (`inputs/story.py`), the briefing is what earlier reviews learnt
(`memory/lessons.py`), and a shard is one machine's share of the mutants and probes.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.claims.same_behaviour import same_behaviour_claim
from goalint.analyses.comparison import RunOptions
from goalint.analyses.runners.copies import Copies, scratch
from goalint.analyses.runners.projects import projects_of
from goalint.analyses.sandbox.sandbox import choose
from goalint.base.errors import GoalintError
from goalint.base.escape import counted
from goalint.base.places import Gap
from goalint.check.change import Change
from goalint.check.opening import Request, change_of, open_workspace
from goalint.engine.link.program import LOWERED
from goalint.repo.snapshot.git import NotARepository, Repository
from goalint.repo.snapshot.ranges import Range, open_span
from goalint.tools.review import shards
from goalint.tools.review.attack import Attack
from goalint.tools.review.context import ReviewContext
from goalint.tools.review.first_step import run_both_ways
from goalint.tools.review.inputs.contract import contract_of
from goalint.tools.review.inputs.files import user_root
from goalint.tools.review.inputs.functions import (
    ChangedFunction,
    Difference,
    changed_code,
    changed_functions,
    is_code,
    whole_files,
)
from goalint.tools.review.inputs.platforms import lines_of_other_platforms
from goalint.tools.review.inputs.pull_request import open_pull_request
from goalint.tools.review.inputs.settings import settings_of
from goalint.tools.review.inputs.statements import changed_statements
from goalint.tools.review.inputs.story import Intent, prose_intent, story_intent, story_steps
from goalint.tools.review.kept import fresh_reproductions, keep_tests
from goalint.tools.review.memory.lessons import Briefing, briefing, remember
from goalint.tools.review.results import ChangedLines, Evidence
from goalint.tools.review.search.subjects import users_of_changed_constants
from goalint.tools.review.shards import Shard
from goalint.tools.review.verdict import Review, ReviewVerdict, Written, judge


class ReviewOptions(NamedTuple):
    pull_request: int | None = None
    story: str | None = None
    test_command: str | None = None
    python: str | None = None
    shard: Shard | None = None
    wrapper: str | None = None
    no_sandbox: bool = False
    write: bool = True
    """Whether tests and memory may be written to the user's tree."""


def review(request: Request, options: ReviewOptions) -> Review:
    change, intent = _open(request, options)
    with contextlib.closing(change.workspace):
        judged = judge(_EvidenceGatherer(change, intent, options, request.jobs or os.cpu_count() or 1).evidence())
    if options.shard:
        reason = "this is one shard; `goalint review merge` gives the verdict"
        return judged._replace(verdict=ReviewVerdict.PARTIAL, reason=reason, shard=options.shard)
    return _recorded(judged, user_root(change.head) if options.write else None)


def merge(files: Sequence[str], folder: str = ".", write: bool = True) -> Review:
    judged, root = judge(shards.merged(files)), None
    with contextlib.suppress(NotARepository):
        repository = Repository(folder)
        root = None if repository.bare or not write else repository.root
    return _recorded(judged, root)


def _recorded(judged: Review, root: str | None) -> Review:
    if root is None or not (judged.evidence.changed_code or judged.evidence.contract.story):
        return judged
    kept, (memory, on_memory) = keep_tests(judged, root), remember(judged, root)
    written = Written(tuple(kept.files), tuple(memory), (*kept.notes, *on_memory), kept.failing)
    failing = f"; {counted(kept.failing, 'kept test')} will fail until the code is fixed" if kept.failing else ""
    return judged._replace(written=written, reason=judged.reason + failing)


def _open(request: Request, options: ReviewOptions) -> tuple[Change, Intent]:
    if options.pull_request is not None:
        if options.story is not None or request.range != Range():
            raise GoalintError("--pr names the change by itself; leave out --story, --staged, --base and --head")
        span, intent = open_pull_request(Repository(request.folder), options.pull_request)
    else:
        span = open_span(request.folder, request.range)
        told = "\n\n".join(message.text for message in span.messages)
        intent = prose_intent(told) if options.story is None else story_intent(span.base, span.head, options.story)
    return change_of(span, request.config, request.statement, open_workspace(request.jobs, request.cache)), intent


class _EvidenceGatherer:
    def __init__(self, change: Change, intent: Intent, options: ReviewOptions, jobs: int) -> None:
        self._change, self._intent, self._options, self._jobs = change, intent, options, jobs
        self._settings = settings_of(change)
        self._shard = options.shard or Shard(1, 1)
        self._gaps: list[Gap] = []
        self._code, self._functions = self._scope()
        live = {each.definition: each for each in self._functions if each.difference is not Difference.DELETED}
        users = {each.definition: each for each in users_of_changed_constants(change, self._code)}
        self._users = [each for definition, each in users.items() if definition not in live]
        """The functions that changed only in a constant that they use. They are searched, and no more."""
        aims = [*live, *(each.definition for each in self._users)]
        self._live = list(live.values())
        self._projects = projects_of(change.head_program, aims, options.test_command, options.python)
        root = user_root(change.head)
        self._briefing = briefing(root, set(self._code)) if root and self._code else Briefing()

    def _scope(self) -> tuple[list[str], list[ChangedFunction]]:
        """A story limits the review to its files. If the range changes none of them, all their functions are taken."""
        change, listed = self._change, self._intent.files
        code = changed_code(change)
        if listed is not None:
            sources = sorted(path for path in set(listed) if is_code(change, path))
            if not any(map(change.file, sources)):
                return sources, whole_files(change, sources)
            self._gaps += [Gap(p, 1, "it changed, but the story does not list it") for p in code if p not in listed]
            code = [path for path in code if path in listed]
        return code, self._new_against_every_parent([each for each in changed_functions(change) if each.path in code])

    def _new_against_every_parent(self, functions: list[ChangedFunction]) -> list[ChangedFunction]:
        for parent in self._change.span.other_parents:
            new = {(each.path, each.name) for each in changed_functions(self._change.against(parent))}
            functions = [each for each in functions if (each.path, each.name) in new]
        return functions

    def evidence(self) -> Evidence:
        change = self._change
        commands = [each.shell_command for each in self._projects if each.command]
        command = self._options.test_command or " && ".join(dict.fromkeys(commands)) or None
        contract = contract_of(change, self._functions, self._intent, command)
        described = change.span.description + ("" if change.files or self._code else ": nothing compared")
        evidence = Evidence(described, contract, self._settings, "not needed", tuple(self._code), self._briefing.lines)
        self._gaps += self._unreviewable()
        # The hash is in the JSON of a shard, so the names of the classes in this `repr` are part of that format.
        plan = hashlib.sha256(repr((contract, self._settings, [change.head.entry(p) for p in self._code])).encode())
        evidence = evidence._replace(
            steps=story_steps(change, contract.story) if contract.story else (),
            changed_lines=tuple(map(_changed_lines, self._live)),
            same_behaviour=same_behaviour_claim(change.messages),
            fingerprint=hashlib.sha256(ascii(list(map(change.head.text_or_none, self._code))).encode()).hexdigest()[
                :12
            ],
        )
        evidence = self._run_both_ways(evidence) if self._shard.number == 1 else evidence
        if self._projects:
            with scratch() as folder, choose(self._options.wrapper, self._options.no_sandbox) as sandbox:
                context = ReviewContext(
                    change, sandbox, Copies(change, folder, fresh_reproductions(change)), self._jobs
                )
                try:
                    attack = Attack(context, evidence._replace(sandbox=sandbox.name), self._briefing, self._shard)
                    evidence = attack.run(self._projects, self._live, self._users)
                finally:
                    context.progress.clear()
                self._gaps += context.copies.gaps
        plan.update(repr(self._briefing.lines).encode())
        return evidence._replace(gaps=tuple(sorted({*evidence.gaps, *self._gaps})), plan=plan.hexdigest())

    def _run_both_ways(self, evidence: Evidence) -> Evidence:
        change, options = self._change, self._options
        how = (options.test_command, options.python, options.wrapper, options.no_sandbox)
        run = RunOptions(*how, without=tuple(fresh_reproductions(change)), sandbox_on_demand=True)
        change.statement = change.statement._replace(run=run)
        both_ways, gaps = run_both_ways(change)
        self._gaps += gaps
        return evidence._replace(both_ways=both_ways, sandbox=both_ways.sandbox or evidence.sandbox)

    def _unreviewable(self) -> Iterator[Gap]:
        unread = {gap.path: gap for gap in self._change.gaps}
        for path in self._code:
            if path in unread:
                yield unread[path]
            elif path in self._change.head and self._change.head_program.language(path) not in LOWERED:
                yield Gap(path, 1, "only Go and Python are run")
            elif all(function.path != path for function in self._functions):
                yield Gap(path, 1, "what changed is outside any function, so it was not mutated or probed")
        for each in self._live:
            if elsewhere := each.changed_lines & lines_of_other_platforms(each.definition):
                yield Gap(each.path, min(elsewhere), "only another operating system runs this changed code")


def _changed_lines(function: ChangedFunction) -> ChangedLines:
    statements = changed_statements(function.definition, function.changed_lines)
    return ChangedLines(function.path, function.name, tuple(dict.fromkeys(first for first, _ in statements)))
