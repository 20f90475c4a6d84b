"""Turns a parsed Makefile into jobs: one for each rule, and the default job, which needs the default goal.

Each line of a recipe is a step, since it gets a shell of its own. Under `.ONESHELL` the whole recipe is one step.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.formats.ci.files import Format
from goalint.formats.ci.model import DEFAULT_JOB, Cause, CiFile, Exemption, Include, Job, Step
from goalint.formats.makefiles import Makefile, MakeRule, parse_makefile
from goalint.formats.model import UNKNOWN, Setting, joined

# Matches `-i`, `-ki` or `--ignore-errors` among other flags.
_IGNORE_ERRORS = r"(?:^|\s)(?:-[a-z]*i[a-z]*|--ignore-errors)(?:\s|$)"


def read(path: str, text: str) -> CiFile:
    makefile = parse_makefile(text)
    exported = {each.name: each for each in makefile.variables if each.exported}
    env = tuple(Setting(name, makefile.value(name), each.line) for name, each in exported.items())
    template = Step("", "", 1, None, _shell(makefile), env=env, working_directory=posixpath.dirname(path))
    rules = [rule for rule in makefile.rules if rule.targets]
    ignoring = list(_ignoring(makefile))
    one_shell = makefile.one_shell
    jobs = []
    for rule in rules:
        name = rule.targets[0]
        exemptions = tuple(each for each, targets in ignoring if not targets or name in targets)
        start = template._replace(job=name, name=name, exemptions=exemptions, has_expressions=False)
        steps = _steps(makefile, rule, start, one_shell)
        jobs.append(Job(name, rule.line, steps, _prerequisites(makefile, rule), rule.targets[1:]))
    targets = (target for rule in rules for target in rule.targets if not target.startswith("."))
    goal = makefile.value(".DEFAULT_GOAL") or next(targets, "")
    return CiFile(
        path,
        Format.MAKE,
        (*jobs, Job(DEFAULT_JOB, 1, needs=(goal,))) if goal else tuple(jobs),
        includes=tuple(map(Include, makefile.includes)),
        env=tuple(Setting(each.name, each.value, each.line) for each in exported.values()),
    )


def _steps(makefile: Makefile, rule: MakeRule, start: Step, one_shell: bool) -> tuple[Step, ...]:
    steps = []
    for lines in [rule.recipe] if one_shell and rule.recipe else [(line,) for line in rule.recipe]:
        first, parts = lines[0], tuple(map(makefile.script, lines))
        # Under `.ONESHELL`, Make heeds the `-` of the first line alone.
        dash = (Exemption(Cause.DASH_PREFIX, "Make", "-", first.line),) if first.ignores_errors else ()
        steps.append(
            start._replace(line=first.line, run=joined(parts), parts=parts, exemptions=(*dash, *start.exemptions))
        )
    return tuple(steps)


def _prerequisites(makefile: Makefile, rule: MakeRule) -> tuple[str, ...]:
    """With `$(CHECKS)` replaced by the variable's words."""
    values = ((each.startswith("$") and makefile.value(each[2:-1])) or each for each in rule.prerequisites)
    return tuple(name for value in values for name in value.split())


def _shell(makefile: Makefile) -> str:
    """`sh` with the flags of `SHELL` and `.SHELLFLAGS`, and with `UNKNOWN` if a condition may set others."""
    names = ("SHELL", ".SHELLFLAGS")
    words = " ".join(makefile.value(name) or "" for name in names).replace(UNKNOWN, "").split()
    flags = words[next((place for place, word in enumerate(words) if word[0] == "-"), len(words)) :]
    is_conditional = any(each.name in names and each.conditional for each in makefile.variables)
    return " ".join(["sh", *(flags or ["-c"]), *([UNKNOWN] if is_conditional else [])])


def _ignoring(makefile: Makefile) -> Iterator[tuple[Exemption, tuple[str, ...]]]:
    """Each setting that makes Make ignore errors, with the targets that it is for. No targets means all."""
    for rule in makefile.rules:
        if ".IGNORE" in rule.targets:
            yield Exemption(Cause.MAKE_IGNORES_ERRORS, ".IGNORE", "", rule.line), rule.prerequisites
    for variable in makefile.variables:
        if variable.name == "MAKEFLAGS" and re.search(_IGNORE_ERRORS, variable.value):
            yield Exemption(Cause.MAKE_IGNORES_ERRORS, variable.name, variable.value, variable.line), ()
