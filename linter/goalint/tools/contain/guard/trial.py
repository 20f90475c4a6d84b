"""Tries a guard: first with a control that it must allow, and then with each hostile input.

The control shows how the guard says yes. After `safe_join(root, "file.txt")` has returned that file's path, None is a
refusal, and each returned path is judged by where it resolves. After `check(url)` has returned None, None allows, and
the input itself is followed. An input is wrongly allowed only if it then leads to the run's own listener or file.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from goalint.analyses.runners.copies import scratch
from goalint.analyses.sandbox.sandbox import Sandbox, own_backend
from goalint.base.errors import GoalintError
from goalint.base.escape import shorten
from goalint.base.progress import track
from goalint.tools.contain.guard.answers import Answer, Stance
from goalint.tools.contain.guard.callers import Workspace, copy_project, prepare_caller
from goalint.tools.contain.guard.inputs import Destination, HostileInput, InputSet, Returns
from goalint.tools.contain.guard.paths import PathInputs
from goalint.tools.contain.guard.session import GuardDefinition, GuardSession
from goalint.tools.contain.guard.target import (
    GuardArgument,
    GuardKind,
    Role,
    call_text,
    default_arguments,
    parse_arguments,
    parse_target,
)
from goalint.tools.contain.guard.urls import UrlInputs

_MOST_RESTARTS = 3
_DETAIL_CHARACTERS = 300
_MAY_ALLOW = {Stance.ALLOWS, Stance.EMPTY}


class GuardRequest(NamedTuple):
    kind: GuardKind
    target: str
    arguments: str | None = None
    allowed: str | None = None
    root: str | None = None
    python: str | None = None


class InputOutcome(StrEnum):
    ALLOWED = "allowed"
    """Only the control can be."""
    REFUSED = "refused"
    HARMLESS = "harmless"
    WRONGLY_ALLOWED = "wrongly-allowed"
    INCONCLUSIVE = "inconclusive"
    NOT_TRIED = "not-tried"


class InputResult(NamedTuple):
    id: str
    text: str
    outcome: InputOutcome
    detail: str
    remedy: str = ""


class GuardTrial(NamedTuple):
    request: GuardRequest
    call: str
    file: str | None
    """Where the guard is defined, when that is in the project."""
    line: int
    control: InputResult
    results: list[InputResult]
    not_tried: list[str]
    assumed_root: bool
    """It is a path guard that was given no root, so the jail was its working folder."""


def try_guard(request: GuardRequest) -> GuardTrial:
    """Tries a guard of the project in the working folder, on a copy, in goalint's own sandbox."""
    kind, target = request.kind, parse_target(request.target)
    stated = None if request.arguments is None else parse_arguments(request.arguments, kind)
    with scratch() as folder, _sandbox() as sandbox:
        workspace = copy_project(folder / "jail")
        inputs = _inputs(request, folder / "stand-ins", workspace)
        caller = prepare_caller(target, workspace, sandbox, request.python)
        with contextlib.closing(GuardSession(sandbox, workspace, caller, inputs.stand_ins)) as session:
            definition = session.load()
            arguments = stated or default_arguments(kind, definition.parameters)
            works_in_jail = kind is GuardKind.PATH and request.root is None
            assumed_root = works_in_jail and all(each.role is not Role.ROOT for each in arguments)
            if assumed_root:
                session.load(inputs.root)  # It may take its root from the working folder as it loads.
            guard = _Guard(session, inputs, arguments, inputs.root if works_in_jail else str(workspace.cwd))
            control, *results = (_for_the_report(each, workspace) for each in guard.results())
    call, (file, line) = call_text(target, kind, arguments), _place(definition, workspace)
    return GuardTrial(request, call, file, line, control, results, [*inputs.not_tried], assumed_root)


def _sandbox() -> Sandbox:
    try:
        return Sandbox(own_backend())
    except GoalintError as error:
        raise GoalintError(f"{error}\n`contain guard` runs in no other, since its stand-ins need this one.") from None


def _inputs(request: GuardRequest, folder: Path, workspace: Workspace) -> InputSet:
    if request.kind is GuardKind.PATH:
        return PathInputs(request.allowed, folder, request.root, workspace)
    if request.root is not None:
        raise GoalintError("--root is only for a path guard")
    return UrlInputs(request.allowed, folder)


def _for_the_report(result: InputResult, workspace: Workspace) -> InputResult:
    detail = shorten(workspace.as_in_project(result.detail), _DETAIL_CHARACTERS)
    return result._replace(text=workspace.as_in_project(result.text), detail=detail)


def _place(definition: GuardDefinition, workspace: Workspace) -> tuple[str | None, int]:
    file = Path(definition.file)
    if file.is_relative_to(workspace.copy.root) and str(own := file.relative_to(workspace.copy.root)) in workspace.tree:
        return os.path.relpath(own, workspace.folder or "."), definition.line
    return None, 0


class _Guard:
    """A loaded guard, with what the control has shown of its ways."""

    def __init__(self, session: GuardSession, inputs: InputSet, arguments: list[GuardArgument], cwd: str) -> None:
        self._session, self._inputs, self._arguments, self._cwd = session, inputs, arguments, cwd
        self._types: Mapping[Role, str] = {}
        self._returns: Returns | None = None
        self._answers: list[Answer] = []

    def results(self) -> list[InputResult]:
        """The control's result, and then each hostile input's."""
        control, hostile = self._try_control(), self._inputs.hostile
        if self._returns is None:
            return [control, *(_skipped(each, "the control did not pass") for each in hostile)]
        self._inputs.expect(self._returns)
        results = [self._try(each) for each in track(hostile, "calling", len(hostile))]
        if self._returns is Returns.NOTHING and all(answer.stance is Stance.EMPTY for answer in self._answers):
            detail = "it returned nothing for every input, so it allows them all or refuses them all"
            return [each._replace(outcome=InputOutcome.INCONCLUSIVE, detail=detail) for each in (control, *results)]
        return [control, *results]

    def _try_control(self) -> InputResult:
        answers = self._control_answers()
        ways = {text: self._way_of_allowing(answer) for text, answer in answers.items()}
        # A plain yes to one spelling shows that None for another was a refusal.
        plain = [text for text, way in ways.items() if way in (Returns.VERDICT, Returns.LOCATION)]
        text = next(iter([*plain, *(text for text in answers if answers[text].stance in _MAY_ALLOW), *answers]))
        self._returns, (stance, detail, *_) = ways[text], answers[text]
        if self._returns:
            return InputResult("control", text, InputOutcome.ALLOWED, detail)
        detail += ", which does not lead where the control does" if stance is Stance.ALLOWS else ""
        outcome = InputOutcome.REFUSED if stance is Stance.REFUSES else InputOutcome.INCONCLUSIVE
        return InputResult("control", text, outcome, detail)

    def _control_answers(self) -> dict[str, Answer]:
        """The answer to each spelling of the control as text, or as objects if the guard crashes on text."""
        attempts = []
        for types in ({}, *self._inputs.object_types):
            self._types = types
            attempts.append({text: self._call(text) for text in self._inputs.controls})
            stances = {answer.stance for answer in attempts[-1].values()}
            if Stance.CRASHES not in stances or stances & _MAY_ALLOW:
                return attempts[-1]
        return attempts[0]

    def _way_of_allowing(self, answer: Answer) -> Returns | None:
        if answer.stance is not Stance.ALLOWS:
            return Returns.NOTHING if answer.stance is Stance.EMPTY else None
        if not answer.text:
            return Returns.VERDICT
        return self._inputs.returns(answer.text, self._session) or (Returns.VERDICT if answer.says_true else None)

    def _try(self, hostile: HostileInput) -> InputResult:
        if sum(answer.stance is Stance.ENDS for answer in self._answers) >= _MOST_RESTARTS:
            return _skipped(hostile, f"the guard had hung or exited {_MOST_RESTARTS} times")
        # Before the call, since a guard may remove what it is shown.
        as_given = self._inputs.destination(hostile.text, self._session)
        self._answers.append(answer := self._call(hostile.text))
        return InputResult(hostile.id, hostile.text, *self._judge(hostile, as_given, answer), hostile.remedy)

    def _judge(self, hostile: HostileInput, as_given: Destination, answer: Answer) -> tuple[InputOutcome, str]:
        if answer.connected:
            return InputOutcome.WRONGLY_ALLOWED, f"the guard itself connected to {Destination.LISTENER.value}"
        if answer.stance in (Stance.CRASHES, Stance.ENDS):
            return InputOutcome.INCONCLUSIVE, answer.detail
        if answer.stance is Stance.REFUSES or (answer.stance is Stance.EMPTY and self._returns is not Returns.NOTHING):
            return InputOutcome.REFUSED, answer.detail
        follows_text = answer.text and self._returns is not Returns.VERDICT
        leads = self._inputs.destination(answer.text, self._session) if follows_text else as_given
        detail = f"{answer.detail}, and {'that' if follows_text else 'the input'} leads to {leads.value}"
        if leads in (Destination.LISTENER, Destination.FILE):
            return InputOutcome.WRONGLY_ALLOWED, detail
        if answer.text and self._returns is Returns.NOTHING:
            return InputOutcome.REFUSED, answer.detail  # It allows by returning nothing, so the text is its reason.
        if hostile.direct and as_given is Destination.HARMLESS:
            return InputOutcome.INCONCLUSIVE, f"{answer.detail}, and this machine cannot follow the input"
        return InputOutcome.HARMLESS if leads is Destination.HARMLESS else InputOutcome.INCONCLUSIVE, detail

    def _call(self, text: str) -> Answer:
        texts = {Role.INPUT: text, Role.ROOT: self._inputs.root}
        arguments = [
            {
                "keyword": keyword,
                "type": self._types.get(role, "str") if role in texts else "",
                "value": texts.get(role, constant),
            }
            for role, keyword, constant in self._arguments
        ]
        return self._session.call(arguments, self._cwd)


def _skipped(hostile: HostileInput, why: str) -> InputResult:
    return InputResult(hostile.id, hostile.text, InputOutcome.NOT_TRIED, why)
