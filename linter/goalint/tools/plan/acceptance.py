"""Finds a plan's acceptance commands that can pass with the work undone, such as `pytest || true`.

The commands in its acceptance and testing sections go through the analysis of evals. No command is executed. One whose
output a person is told to read is left out, since its exit status is not the proof.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from goalint.analyses.evals.commands import looks_like_command
from goalint.analyses.evals.flaws import Flaw
from goalint.analyses.evals.judging import command_faults
from goalint.analyses.evals.model import EvalFault
from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.check.rule_ids import RULE_OF_FLAW
from goalint.tools.plan.model import Challenge, Dimension, Severity

_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")
_PASSES_REGARDLESS = (Flaw.CANNOT_FAIL, Flaw.IGNORES_THE_WORK)
_JUDGED_BY_EYE = re.compile(
    r"(?i)\b(?:prints?|shows?|outputs?|returns?|reports?|lists?|gives?|yields?|equals?|contains?|expect\w*"
    r"|should|is|are|finds?|works)\b"
    r"(?! (?:exit|green|clean|pass|succe|0\b|done|complete))|\u2192|->"
)
"""Says that a person reads the output: `prints the total`."""
_FORCED_TO_PASS = re.compile(
    r"(?:\|\||;|\n) *(?:true|:|exit 0)\W*$|\A(?:set -e\n)?(?:(?:echo|true|exit 0|test|\[)\b[^|$\n]*\n?)+\Z"
)
"""Matches the end of `pytest || true`, and a script of only `echo` and `test`."""
_SHELL_SYNTAX = re.compile(r"\|| -{1,2}\w|&&|^(?:echo |true$|exit 0$|\./|pytest|go test|make \w+$)")
"""Marks a command that has no backticks: `go test ./...`."""
_ONLY_SHOWS = re.compile(r"(?:cat|head|tail|less) [^|&;]*")
"""Matches `cat out.log`, which is there for a person to read."""
_MAX_WORDS_AROUND_A_COMMAND = 10


class AcceptanceCommand(NamedTuple):
    """A command that is offered as proof by its exit status."""

    passage: Passage
    script: str


def weak_commands(plan: Plan, dimension: Dimension) -> Iterator[Challenge]:
    """One challenge for each eval rule that the acceptance commands break."""
    judged = [(acceptance, command_faults(acceptance.script, None)) for acceptance in _acceptance_commands(plan)]
    broken: dict[Flaw, list[Challenge]] = {}
    for acceptance, faults in judged:
        for fault in faults:
            broken.setdefault(fault.flaw, []).append(_challenge(acceptance, fault, dimension))
    # Beside one real check, a look for a file or a string does no harm.
    if not all(faults for _, faults in judged):
        broken.pop(Flaw.EXISTENCE_ONLY, None)
    for challenges in broken.values():
        gravest = min(challenges, key=lambda each: each.severity is not Severity.HIGH)
        yield gravest.with_lines(each.passage for each in challenges)


def _challenge(acceptance: AcceptanceCommand, fault: EvalFault, dimension: Dimension) -> Challenge:
    # A person may read what `git status` or `… || echo failed` prints, though its status says nothing.
    hopeless = fault.flaw in _PASSES_REGARDLESS and fault.proved and _FORCED_TO_PASS.search(acceptance.script)
    cause = f"{fault.message.rstrip('.')} ({RULE_OF_FLAW[fault.flaw]})"
    attack = f"The plan can be accepted with the work left undone, because {cause}."
    remedy = fault.help or "check the behaviour with a command that fails without the work"
    severity = Severity.HIGH if hopeless else Severity.MEDIUM
    return Challenge(
        "weak-acceptance",
        dimension,
        severity,
        acceptance.passage,
        attack,
        f"{remedy[0].upper()}{remedy[1:].rstrip('.')}.",
    )


def _acceptance_commands(plan: Plan) -> Iterator[AcceptanceCommand]:
    purposes = (Purpose.ACCEPTANCE, Purpose.TESTING)
    passages = (each for each in (*plan.passages, *plan.requirements) if each.purpose in purposes and not each.heading)
    for _, item in groupby(passages, lambda passage: (passage.path, passage.item)):
        lines = list(item)
        if lines[0].language in _SHELLS:
            yield from _block_commands([line for line in lines if line.text.lstrip().startswith("$ ")] or lines)
        elif not lines[0].is_code:
            yield from (AcceptanceCommand(line, command) for line in lines for command in _inline_commands(line))


def _block_commands(lines: list[Passage]) -> Iterator[AcceptanceCommand]:
    """A block is a list of commands that must all pass. Any one of them may throw its own failure away."""
    texts = [line.text.strip().removeprefix("$ ") for line in lines]
    commands = [
        AcceptanceCommand(line, text) for line, text in zip(lines, texts, strict=True) if looks_like_command(text)
    ]
    expects_output = any(_JUDGED_BY_EYE.search(text.partition("#")[2]) for text in texts)
    ignoring_failure = [
        acceptance
        for acceptance in commands
        if re.search(r"\|\| *(?:true|:|exit 0|echo\b[^;&|]*) *$", acceptance.script)
    ]
    if ignoring_failure and not expects_output:
        yield from ignoring_failure
    elif commands and not expects_output:
        yield AcceptanceCommand(commands[0].passage, "\n".join(["set -e", *texts]))


def _inline_commands(passage: Passage) -> list[str]:
    spans = re.findall(r"`([^`]+)`", passage.text)
    around = re.sub(r"`[^`]+`", "", passage.text)
    if spans and (_JUDGED_BY_EYE.search(around) or len(around.split()) > _MAX_WORDS_AROUND_A_COMMAND):
        return []
    bare = re.sub(r"(?i)^(?:\$|run:?|[a-z ]{3,24}:) ", "", passage.text)
    # With no backticks, "test on Linux" is a sentence.
    commands = spans or ([bare] if _SHELL_SYNTAX.search(bare) else [])
    return [command for command in commands if looks_like_command(command) and not _ONLY_SHOWS.fullmatch(command)]
