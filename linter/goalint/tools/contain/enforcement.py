"""Names what enforces each dimension of a sandbox, and the risks that remain whatever the probes say."""

from __future__ import annotations

import os
from collections.abc import Iterator

from goalint.analyses.sandbox.backends import Wrapper
from goalint.analyses.sandbox.bubblewrap import Bubblewrap
from goalint.tools.contain import payload
from goalint.tools.contain.model import Isolation
from goalint.tools.contain.probing import ProbeOutcome, ProbeRun

_STANDING_RISKS = (
    "DNS rebinding: where a sandbox lets allowed names out, a name can resolve to an inner address after the check.",
    "Check-then-use races (TOCTOU): a path in the jail can turn into a symlink between a check and its use.",
    "A same-user process outside the sandbox can read and change the jail, and can steer what runs in it.",
    "Other files of the jail, such as a Makefile or .git/config, can be edited to run code when used outside.",
    "The shared kernel: a kernel bug can undo every namespace. Use a virtual machine for code that is hostile.",
)

_SIGNS: dict[Isolation, dict[str, str]] = {
    Isolation.FILESYSTEM: {"mnt": "a mount namespace"},
    Isolation.NETWORK: {"net": "a network namespace"},
    Isolation.PROCESS: {"pid": "a PID namespace", "RLIMIT_NPROC": "RLIMIT_NPROC"},
    Isolation.SECRETS: {"mnt": "a mount namespace", "pid": "a PID namespace", "user": "a user namespace"},
    Isolation.RESOURCES: {name: name for name in ("RLIMIT_AS", "RLIMIT_DATA", "RLIMIT_FSIZE", "RLIMIT_CPU")},
}
"""What, if it differs between the inside and the outside, has a part in each dimension."""


def enforcers(backend: Bubblewrap | Wrapper, probed: ProbeRun) -> dict[Isolation, str]:
    if isinstance(backend, Wrapper):
        return {dimension: _observed(backend, probed, dimension) for dimension in Isolation}
    counted = "RLIMIT_NPROC and a watchdog" if backend.kernel_counts_processes else "a watchdog"
    user = "; root's commands run as nobody" if backend.setpriv else ""
    filtered = "; a seccomp filter" if backend.system_call_filter else ""
    return {
        Isolation.FILESYSTEM: "bubblewrap's mount namespace: an allowlist of read-only mounts, and one writable copy",
        Isolation.NETWORK: "bubblewrap's network namespace, which has only a loopback of its own",
        Isolation.PROCESS: f"bubblewrap's PID namespace, which ends with the command; {counted}{user}{filtered}",
        Isolation.SECRETS: "a scrubbed environment, an empty home folder, and a /proc of its own",
        Isolation.RESOURCES: "RLIMIT_DATA and RLIMIT_FSIZE, and a watchdog on time, total memory, disk and output",
    }


def _observed(wrapper: Wrapper, probed: ProbeRun, dimension: Isolation) -> str:
    """A wrapper is a user's own sandbox, so its means are inferred from what differs between inside and outside."""
    outcomes = {each.outcome for each in probed.evidence if each.probe.dimension is dimension}
    if ProbeOutcome.CONTAINED not in outcomes:
        return "nothing" if outcomes == {ProbeOutcome.ESCAPED} else "unknown"
    inside, outside = probed.surroundings, payload.surroundings()
    signs = [sign for name, sign in _SIGNS[dimension].items() if name in inside and inside[name] != outside.get(name)]
    means = ", ".join(signs) or "means that do not show from inside"
    return f"{os.path.basename(wrapper.words[0])}{'' if len(outcomes) == 1 else ', only in part'}: {means}"


def residual_risks(backend: Bubblewrap | Wrapper, probed: ProbeRun) -> Iterator[str]:
    yield from _STANDING_RISKS
    if isinstance(backend, Wrapper):
        yield "The memory and disk probes use one process and four files, so a limit on each can pass for a total."
    else:
        yield "The watchdog looks at intervals, so total memory and disk can overshoot between two looks."
        if not backend.kernel_counts_processes:
            yield "Here only the watchdog counts processes, so a fast fork bomb can overshoot before it is killed."
        if not backend.system_call_filter:
            yield "There is no system-call filter for this processor: user namespaces and the keyring stay in reach."
    for folder in probed.displaced:
        yield f"No stand-in could be put in {folder}, so its probes aimed at the temporary folder instead."
