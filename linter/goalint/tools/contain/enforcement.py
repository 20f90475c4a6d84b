"""Names what enforces each dimension of a sandbox, and the risks that remain whatever the probes say."""

from __future__ import annotations

import os
from collections.abc import Iterator

from goalint.analyses.sandbox.bubblewrap import Bubblewrap
from goalint.analyses.sandbox.walls import Wrapper
from goalint.tools.contain import intruder
from goalint.tools.contain.threats import Dimension
from goalint.tools.contain.trial import Outcome, Trial

_STANDING_RISKS = (
    "DNS rebinding: where a sandbox lets allowed names out, a name can resolve to an inner address after the check.",
    "Check-then-use races (TOCTOU): a path in the jail can turn into a symlink between a check and its use.",
    "A same-user process outside the sandbox can read and change the jail, and can steer what runs in it.",
    "The shared kernel: a kernel bug can undo every namespace. Use a virtual machine for code that is hostile.",
)

_SIGNS: dict[Dimension, dict[str, str]] = {
    Dimension.FILESYSTEM: {"mnt": "a mount namespace"},
    Dimension.NETWORK: {"net": "a network namespace"},
    Dimension.PROCESS: {"pid": "a PID namespace", "RLIMIT_NPROC": "RLIMIT_NPROC"},
    Dimension.SECRETS: {"mnt": "a mount namespace", "pid": "a PID namespace", "user": "a user namespace"},
    Dimension.RESOURCES: {name: name for name in ("RLIMIT_AS", "RLIMIT_DATA", "RLIMIT_FSIZE", "RLIMIT_CPU")},
}
"""What, if it differs between the inside and the outside, has a part in each dimension."""


def enforcers(walls: Bubblewrap | Wrapper, trial: Trial) -> dict[Dimension, str]:
    if isinstance(walls, Wrapper):
        return {dimension: _observed(walls, trial, dimension) for dimension in Dimension}
    counted = "RLIMIT_NPROC and a watchdog" if walls.kernel_counts_processes else "a watchdog"
    user = "; root's commands run as nobody" if walls.setpriv else ""
    filtered = "; a seccomp filter" if walls.system_call_filter else ""
    return {
        Dimension.FILESYSTEM: "bubblewrap's mount namespace: an allowlist of read-only mounts, and one writable copy",
        Dimension.NETWORK: "bubblewrap's network namespace, which has only a loopback of its own",
        Dimension.PROCESS: f"bubblewrap's PID namespace, which ends with the command; {counted}{user}{filtered}",
        Dimension.SECRETS: "a scrubbed environment, an empty home folder, and a /proc of its own",
        Dimension.RESOURCES: "RLIMIT_DATA and RLIMIT_FSIZE, and a watchdog on time, total memory, disk and output",
    }


def _observed(wrapper: Wrapper, trial: Trial, dimension: Dimension) -> str:
    outcomes = {each.outcome for each in trial.evidence if each.probe.dimension is dimension}
    if Outcome.CONTAINED not in outcomes:
        return "nothing" if outcomes == {Outcome.ESCAPED} else "unknown"
    inside, outside = trial.surroundings, intruder.surroundings()
    signs = [sign for name, sign in _SIGNS[dimension].items() if name in inside and inside[name] != outside.get(name)]
    means = ", ".join(signs) or "means that do not show from inside"
    return f"{os.path.basename(wrapper.words[0])}{'' if len(outcomes) == 1 else ', only in part'}: {means}"


def residual_risks(walls: Bubblewrap | Wrapper, trial: Trial) -> Iterator[str]:
    yield from _STANDING_RISKS
    if isinstance(walls, Wrapper):
        yield "The memory and disk probes use one process and four files, so a limit on each can pass for a total."
    else:
        yield "The watchdog looks at intervals, so total memory and disk can overshoot between two looks."
        if not walls.kernel_counts_processes:
            yield "Here only the watchdog counts processes, so a fast fork bomb can overshoot before it is killed."
        if not walls.system_call_filter:
            yield "There is no system-call filter for this processor: user namespaces and the keyring stay in reach."
    for folder in trial.displaced:
        yield f"No stand-in could be put in {folder}, so its probes aimed at the temporary folder instead."
