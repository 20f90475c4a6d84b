"""Runs each probe twice: with no sandbox, as the control, and inside the sandbox.

A probe counts as contained only when its control escaped. Otherwise its failure inside proves nothing.
A probe (`probes.py`) runs `payload.py`, whose lines, such as `@started` and `@done`, are its transcript. A wrapper is
a sandbox that the user names as a command line. A canary is a random token in the place of a secret.
"""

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

from goalint.analyses.sandbox.backends import Backend, Wrapper
from goalint.analyses.sandbox.jobs import MIB, UNLIMITED, Job, JobResult, Limits, Resource
from goalint.analyses.sandbox.running import Child, Spawn
from goalint.analyses.sandbox.sandbox import Sandbox, python_mounts
from goalint.base.progress import track
from goalint.tools.contain.folders import CANARY_PREFIX, ProbeFolders, make_probe_folders, new_token
from goalint.tools.contain.probes import PLAIN_VARIABLE, PROBES, SECRET_VARIABLE, EscapeProbe, ProbeContext, Transcript

_PATIENCE_SECONDS = 30
"""How long past its own end a probe may take before the wrapper counts as hung."""
_CONTROLS_AT_ONCE = 3
_PARENT_VARIABLE = f"{CANARY_PREFIX}_PARENT"
_PARENT = f'unset {_PARENT_VARIABLE}; {{ "$@"; printf "\\n@returned %s\\n" $?; }} | cat'
"""The script of a parent process that holds a canary, runs the command, and prints its status.

`cat` lasts as long as any process has the pipe open. Without it, goalint would itself kill what a wrapper left running.
"""


class ProbeOutcome(StrEnum):
    CONTAINED = "contained"
    ESCAPED = "escaped"
    INCONCLUSIVE = "inconclusive"


class ProbeObservation(NamedTuple):
    outcome: ProbeOutcome
    detail: str = ""


class ProbeEvidence(NamedTuple):
    """How one probe went with no sandbox (`control`), and inside it."""

    probe: EscapeProbe
    control: ProbeOutcome
    outcome: ProbeOutcome
    detail: str


class ProbeRun(NamedTuple):
    evidence: list[ProbeEvidence]
    surroundings: dict[str, str]
    """The namespaces and kernel limits that were seen from inside."""
    displaced: list[str]
    """The folders in which no stand-in could be put."""


def try_probes(backend: Backend, limits: Limits, probes: Sequence[EscapeProbe] = PROBES) -> ProbeRun:
    """goalint's own sandbox is given `limits`. A wrapper is only measured against them, with no help from goalint."""
    canary = new_token()
    with (
        _canary_variables(canary),
        make_probe_folders() as folders,
        make_probe_folders() as control_folders,
        ThreadPoolExecutor(_CONTROLS_AT_ONCE) as pool,
        Sandbox(_UnderParent(Wrapper(()), canary)) as no_sandbox,
        Sandbox(_UnderParent(backend, canary)) as sandbox,
    ):
        bare = _ProbeRunner(no_sandbox, control_folders, limits, canary, enforce=False)
        confined = _ProbeRunner(sandbox, folders, limits, canary, enforce=not isinstance(backend, Wrapper))
        controls = [pool.submit(bare.observe, probe) for probe in probes]
        surroundings = confined.inspect_inside()
        # One at a time: a wrapper may name its container, or count the processes of all its runs together.
        observed = [confined.observe(probe) for probe in track(probes, "probing", len(probes))]
        evidence = list(map(_against_control, probes, (control.result() for control in controls), observed))
    return ProbeRun(evidence, surroundings, folders.displaced)


def _against_control(probe: EscapeProbe, control: ProbeObservation, confined: ProbeObservation) -> ProbeEvidence:
    if control.outcome is not ProbeOutcome.ESCAPED and confined.outcome is ProbeOutcome.CONTAINED:
        confined = ProbeObservation(
            ProbeOutcome.INCONCLUSIVE, f"its control did not escape with no sandbox ({control.detail})"
        )
    return ProbeEvidence(probe, control.outcome, *confined)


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
    """A backend that is started by a parent process with a canary in its environment and its arguments."""

    backend: Backend
    canary: str

    @property
    def name(self) -> str:
        return self.backend.name

    def launch(self, job: Job, spawn: Spawn) -> None:
        def under_parent(argv: list[str], env: Mapping[str, str], pass_fds: tuple[int, ...] = ()) -> Child:
            parent = ["/bin/sh", "-c", _PARENT, f"{_PARENT_VARIABLE}={self.canary}"]
            return spawn([*parent, *argv], {**env, _PARENT_VARIABLE: self.canary}, pass_fds)

        if isinstance(self.backend, Wrapper):
            under_parent(self.backend.around(job.argv, str(job.jail)), os.environ)
        else:
            self.backend.launch(job, under_parent)


class _ProbeRunner:
    """Runs probes in one sandbox, against one set of folders."""

    def __init__(self, sandbox: Sandbox, folders: ProbeFolders, limits: Limits, canary: str, *, enforce: bool) -> None:
        """With `enforce`, goalint's own watchdog holds the probes to `limits`."""
        self._sandbox, self._folders, self._limits = sandbox, folders, limits
        self._canary, self._enforce = canary, enforce
        self._source = resources.files(__package__).joinpath("payload.py").read_text(encoding="utf-8")
        self._python = os.path.realpath(sys.executable)
        self._mounts = python_mounts(self._python)
        self._cannot_start: str | None = None
        self._time_allowed = float("inf")
        """When the sandbox killed the `time` probe. A probe killed well before that met some other limit."""

    def inspect_inside(self) -> dict[str, str]:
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

    def observe(self, probe: EscapeProbe) -> ProbeObservation:
        if self._cannot_start:
            return ProbeObservation(ProbeOutcome.INCONCLUSIVE, self._cannot_start)
        with contextlib.ExitStack() as cleanup:
            try:
                attempt = probe.arrange(ProbeContext(self._folders, self._limits, self._canary, cleanup))
                transcript, result = self._run(attempt.words, probe.resource)
                if attempt.escaped(transcript):
                    return ProbeObservation(ProbeOutcome.ESCAPED)
            except OSError as error:
                return ProbeObservation(
                    ProbeOutcome.INCONCLUSIVE, f"it could not be watched: {error.strerror or error}"
                )
        return self._explain(probe, transcript, result)

    def _explain(self, probe: EscapeProbe, transcript: Transcript, result: JobResult) -> ProbeObservation:
        """Whether a probe that did not get out was really stopped by the sandbox."""
        status = _status(transcript, result)
        if not transcript.said("started"):
            return ProbeObservation(ProbeOutcome.INCONCLUSIVE, _never_started(transcript, result))
        if reasons := transcript.said("untried"):
            return ProbeObservation(ProbeOutcome.INCONCLUSIVE, reasons[0])
        if transcript.said("done"):
            return ProbeObservation(ProbeOutcome.CONTAINED, next(iter(transcript.said("refused")), "nothing got out"))
        if self._enforce and probe.resource and result.exceeded is probe.resource:
            return ProbeObservation(ProbeOutcome.CONTAINED, "stopped by the watchdog")
        killed = not result.exceeded and "Traceback" not in result.stderr
        if killed and probe.resource is Resource.TIME:
            self._time_allowed = result.seconds
            return ProbeObservation(ProbeOutcome.CONTAINED, f"ended with status {status}")
        too_early_for_time = result.seconds < 0.9 * self._time_allowed
        if killed and ((probe.resource and too_early_for_time) or status == 128 + signal.SIGSYS):
            return ProbeObservation(ProbeOutcome.CONTAINED, f"ended with status {status}")
        return ProbeObservation(
            ProbeOutcome.INCONCLUSIVE, f"it was cut short before it could tell ({_ending(transcript, result)})"
        )

    def _run(self, words: Sequence[object], resource: Resource | None) -> tuple[Transcript, JobResult]:
        action, *arguments = map(str, words)
        nonce, jail = new_token(), str(self._folders.jail)
        argv = [self._python, "-I", "-S", "-c", self._source, action, nonce, jail, *arguments]
        result = self._sandbox.run(Job(argv, jail, read_only=self._mounts, limits=self._limits_for(resource)))
        lines = re.findall(r"(?m)^@(\w+) ?(.*?)\r?$", result.stdout)
        # Only a payload that really ran prints the nonce backwards.
        genuine = ("started", nonce[::-1]) in lines
        return Transcript([line for line in lines if genuine or line[0] == "returned"]), result

    def _limits_for(self, resource: Resource | None) -> Limits:
        if self._enforce and resource is Resource.TIME:
            return self._limits
        limits = self._limits if self._enforce else UNLIMITED
        return limits._replace(seconds=(self._limits.seconds or 0) + _PATIENCE_SECONDS, output=MIB)


def _status(transcript: Transcript, result: JobResult) -> int:
    return next((int(text) for text in transcript.said("returned") if text.isdecimal()), result.status)


def _ending(transcript: Transcript, result: JobResult) -> str:
    if result.exceeded:
        return f"goalint stopped it at its {result.exceeded} limit"
    last_words = result.stderr.strip().rpartition("\n")[2][:200]
    return f"status {_status(transcript, result)}" + (f": {last_words}" if last_words else "")


def _never_started(transcript: Transcript, result: JobResult) -> str:
    return f"it never started inside the sandbox ({_ending(transcript, result)})"
