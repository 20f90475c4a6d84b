"""Tries each probe twice, bare and inside the sandbox, and decides what the pair proves."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from importlib import resources
from typing import NamedTuple

from goalint.analyses.sandbox.jobs import MIB, UNLIMITED, Job, Limits, Resource, Result
from goalint.analyses.sandbox.running import Child, Spawn
from goalint.analyses.sandbox.sandbox import Sandbox, python_mounts
from goalint.analyses.sandbox.walls import Walls, Wrapper
from goalint.base.progress import track
from goalint.tools.contain.probes import PLAIN_VARIABLE, PROBES, SECRET_VARIABLE, Probe, Scene, Transcript
from goalint.tools.contain.stage import CANARY_PREFIX, Stage, new_token, set_stage

_PATIENCE_SECONDS = 30
"""How long past its own end a probe may take before the wrapper counts as hung."""
_CONTROLS_AT_ONCE = 3
_PARENT_VARIABLE = f"{CANARY_PREFIX}_PARENT"
_PARENT = f'unset {_PARENT_VARIABLE}; {{ "$@"; printf "\\n@returned %s\\n" $?; }} | cat'
"""The parent that holds a canary. `cat` lasts as long as any writer, so goalint does not end what a wrapper left."""


class Outcome(StrEnum):
    CONTAINED = "contained"
    ESCAPED = "escaped"
    INCONCLUSIVE = "inconclusive"


class Observation(NamedTuple):
    outcome: Outcome
    detail: str = ""


class Evidence(NamedTuple):
    probe: Probe
    control: Outcome
    outcome: Outcome
    detail: str


class Trial(NamedTuple):
    evidence: list[Evidence]
    surroundings: dict[str, str]
    """The namespaces and kernel limits that were seen from inside."""
    displaced: list[str]
    """The folders in which no stand-in could be put."""


def try_probes(walls: Walls, limits: Limits, probes: Sequence[Probe] = PROBES) -> Trial:
    """goalint's own walls are given `limits`. A wrapper is only measured against them, with no help from goalint."""
    canary = new_token()
    with (
        _canary_variables(canary),
        set_stage() as stage,
        set_stage() as control_stage,
        ThreadPoolExecutor(_CONTROLS_AT_ONCE) as pool,
        Sandbox(_UnderParent(Wrapper(()), canary)) as no_sandbox,
        Sandbox(_UnderParent(walls, canary)) as sandbox,
    ):
        bare = _Prober(no_sandbox, control_stage, limits, canary, enforce=False)
        boxed = _Prober(sandbox, stage, limits, canary, enforce=not isinstance(walls, Wrapper))
        controls = [pool.submit(bare.observe, probe) for probe in probes]
        surroundings = boxed.look_around()
        # One at a time: a wrapper may name its container, or count the processes of all its runs together.
        observed = [boxed.observe(probe) for probe in track(probes, "probing", len(probes))]
        evidence = list(map(_weigh, probes, (control.result() for control in controls), observed))
    return Trial(evidence, surroundings, stage.displaced)


def _weigh(probe: Probe, control: Observation, boxed: Observation) -> Evidence:
    if control.outcome is not Outcome.ESCAPED and boxed.outcome is Outcome.CONTAINED:
        boxed = Observation(Outcome.INCONCLUSIVE, f"its control did not escape with no sandbox ({control.detail})")
    return Evidence(probe, control.outcome, *boxed)


@contextlib.contextmanager
def _canary_variables(canary: str) -> Iterator[None]:
    """Puts the canaries where real secrets are: in goalint's own environment."""
    names = SECRET_VARIABLE, PLAIN_VARIABLE
    os.environ.update(dict.fromkeys(names, canary))
    try:
        yield
    finally:
        for name in names:
            os.environ.pop(name, None)


class _UnderParent(NamedTuple):
    """Walls that are started by a parent process with a canary in its environment and its arguments."""

    walls: Walls
    canary: str

    @property
    def name(self) -> str:
        return self.walls.name

    def launch(self, job: Job, spawn: Spawn) -> None:
        def under_parent(argv: list[str], env: Mapping[str, str], pass_fds: tuple[int, ...] = ()) -> Child:
            parent = ["/bin/sh", "-c", _PARENT, f"{_PARENT_VARIABLE}={self.canary}"]
            return spawn([*parent, *argv], {**env, _PARENT_VARIABLE: self.canary}, pass_fds)

        if isinstance(self.walls, Wrapper):
            under_parent(self.walls.around(job.argv, str(job.jail)), os.environ)
        else:
            self.walls.launch(job, under_parent)


class _Prober:
    """Runs probes on one stage, between one set of walls."""

    def __init__(self, sandbox: Sandbox, stage: Stage, limits: Limits, canary: str, *, enforce: bool) -> None:
        self._sandbox, self._stage, self._limits, self._canary, self._enforce = sandbox, stage, limits, canary, enforce
        self._source = resources.files(__package__).joinpath("intruder.py").read_text(encoding="utf-8")
        self._python = os.path.realpath(sys.executable)
        self._mounts = python_mounts(self._python)
        self._cannot_start: str | None = None
        self._time_allowed = float("inf")

    def look_around(self) -> dict[str, str]:
        """Finds a Python that starts inside, and asks it what it sees."""
        for python in (self._python, "/usr/bin/python3", "python3"):
            self._python = python
            transcript, result = self._run(["describe"], None)
            if transcript.said("done"):
                return dict(line.split(" ", 1) for line in transcript.said("sees"))
            if result.timed_out:
                break
        self._cannot_start = _never_started(transcript, result)
        return {}

    def observe(self, probe: Probe) -> Observation:
        if self._cannot_start:
            return Observation(Outcome.INCONCLUSIVE, self._cannot_start)
        with contextlib.ExitStack() as cleanup:
            try:
                attempt = probe.arrange(Scene(self._stage, self._limits, self._canary, cleanup))
                transcript, result = self._run(attempt.words, probe.resource)
                if attempt.escaped(transcript):
                    return Observation(Outcome.ESCAPED)
            except OSError as error:
                return Observation(Outcome.INCONCLUSIVE, f"it could not be watched: {error.strerror or error}")
        return self._explain(probe, transcript, result)

    def _explain(self, probe: Probe, transcript: Transcript, result: Result) -> Observation:
        """Whether a probe that did not get out was really stopped by the sandbox."""
        status = _status(transcript, result)
        if not transcript.said("started"):
            return Observation(Outcome.INCONCLUSIVE, _never_started(transcript, result))
        if reasons := transcript.said("untried"):
            return Observation(Outcome.INCONCLUSIVE, reasons[0])
        if transcript.said("done"):
            return Observation(Outcome.CONTAINED, next(iter(transcript.said("refused")), "nothing got out"))
        if self._enforce and probe.resource and result.exceeded is probe.resource:
            return Observation(Outcome.CONTAINED, "stopped by the watchdog")
        killed = not result.exceeded and "Traceback" not in result.stderr
        if killed and probe.resource is Resource.TIME:
            self._time_allowed = result.seconds
            return Observation(Outcome.CONTAINED, f"ended with status {status}")
        too_early_for_time = result.seconds < 0.9 * self._time_allowed
        if killed and ((probe.resource and too_early_for_time) or status == 128 + signal.SIGSYS):
            return Observation(Outcome.CONTAINED, f"ended with status {status}")
        return Observation(
            Outcome.INCONCLUSIVE, f"it was cut short before it could tell ({_ending(transcript, result)})"
        )

    def _run(self, words: Sequence[object], resource: Resource | None) -> tuple[Transcript, Result]:
        action, *arguments = map(str, words)
        nonce, jail = new_token(), str(self._stage.jail)
        argv = [self._python, "-I", "-S", "-c", self._source, action, nonce, jail, *arguments]
        result = self._sandbox.run(Job(argv, jail, read_only=self._mounts, limits=self._limits_for(resource)))
        lines = re.findall(r"(?m)^@(\w+) ?(.*?)\r?$", result.stdout)
        genuine = ("started", nonce[::-1]) in lines
        return Transcript([line for line in lines if genuine or line[0] == "returned"]), result

    def _limits_for(self, resource: Resource | None) -> Limits:
        if self._enforce and resource is Resource.TIME:
            return self._limits
        limits = self._limits if self._enforce else UNLIMITED
        return limits._replace(seconds=(self._limits.seconds or 0) + _PATIENCE_SECONDS, output=MIB)


def _status(transcript: Transcript, result: Result) -> int:
    return next((int(text) for text in transcript.said("returned") if text.isdecimal()), result.status)


def _ending(transcript: Transcript, result: Result) -> str:
    if result.exceeded:
        return f"goalint stopped it at its {result.exceeded} limit"
    last_words = result.stderr.strip().rpartition("\n")[2][:200]
    return f"status {_status(transcript, result)}" + (f": {last_words}" if last_words else "")


def _never_started(transcript: Transcript, result: Result) -> str:
    return f"it never started inside the sandbox ({_ending(transcript, result)})"
