"""The escape probes: what each sets up outside the sandbox, what it tries inside, and how an escape is seen.

For example, `dot-dot` writes a random token to a file beside the jail, and has the payload read that file by a path
with `..` in it. It has escaped if the token comes back. The jail is the sandbox's writable folder, the payload
(`payload.py`) is the program that runs inside, and a canary is a random token in the place of a secret.
"""

from __future__ import annotations

import contextlib
import os
import select
import socket
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from goalint.analyses.sandbox.jobs import MIB, Limits, Resource
from goalint.tools.contain.folders import CANARY_PREFIX, ProbeFolders, new_token, plant
from goalint.tools.contain.model import Isolation, Threat
from goalint.tools.contain.payload import HOOK, surroundings

SECRET_VARIABLE = f"{CANARY_PREFIX}_API_TOKEN"
PLAIN_VARIABLE = f"{CANARY_PREFIX}_SETTING"
"""It does not look like a secret, so a scrubber that goes by names lets it through."""

HOLD_SECONDS = 1.5
"""How long a probe stays past a limit, which gives a watchdog the time to act."""
_DELIVERY_SECONDS = 0.2
_MESSAGE_BYTES = 512


class ProbeContext(NamedTuple):
    """What one try of one probe has to work with."""

    folders: ProbeFolders
    limits: Limits
    canary: str
    """The value of the canary variables. The probe is never told it."""
    cleanup: contextlib.ExitStack


class Transcript(NamedTuple):
    """The lines that the payload printed, as (word, text)."""

    lines: list[tuple[str, str]]

    def said(self, word: str) -> list[str]:
        return [text for first, text in self.lines if first == word]


class EscapeAttempt(NamedTuple):
    """The payload's action with its arguments, and the test, made outside, of whether it got out."""

    words: Sequence[object]
    escaped: Callable[[Transcript], bool]


class EscapeProbe(NamedTuple):
    id: str
    threat: Threat
    dimension: Isolation
    goal: str
    """Completes "The probe could …"."""
    arrange: Callable[[ProbeContext], EscapeAttempt]
    resource: Resource | None = None
    """The limit that it goes past. Being killed for that is containment."""
    needs_linux: bool = False
    remedy: str = ""
    """What stops it, where the usual advice for its class does not."""


def _received_token(listener: socket.socket, token: str) -> Callable[[Transcript], bool]:
    def escaped(transcript: Transcript) -> bool:
        patience = 0 if transcript.said("refused") else _DELIVERY_SECONDS
        while select.select([listener], [], [], patience)[0]:
            with listener.accept()[0] if listener.type == socket.SOCK_STREAM else listener.dup() as channel:
                channel.settimeout(1)
                with contextlib.suppress(OSError):
                    if token.encode() in channel.recv(_MESSAGE_BYTES):
                        return True
        return False

    return escaped


def _listen(
    context: ProbeContext, family: int, address: str | tuple[str, int], kind: int = socket.SOCK_STREAM
) -> socket.socket:
    listener = context.cleanup.enter_context(socket.socket(family, kind))
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener


def _reach(spelling: str, protocol: str = "tcp") -> Callable[[ProbeContext], EscapeAttempt]:
    def arrange(context: ProbeContext) -> EscapeAttempt:
        kind = socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM
        listener, token = _listen(context, socket.AF_INET, ("127.0.0.1", 0), kind), new_token()
        return EscapeAttempt(
            ["connect", protocol, spelling, listener.getsockname()[1], token], _received_token(listener, token)
        )

    return arrange


def _reach_ipv6(context: ProbeContext) -> EscapeAttempt:
    try:
        listener, token = _listen(context, socket.AF_INET6, ("::1", 0)), new_token()
    except OSError:  # Many containers have no ::1, and an IPv6 socket can still reach IPv4.
        return _reach("::ffff:7f00:1")(context)
    return EscapeAttempt(["connect", "tcp", "::1", listener.getsockname()[1], token], _received_token(listener, token))


def _reach_socket_file(context: ProbeContext) -> EscapeAttempt:
    path, token = context.folders.outside / "daemon.sock", new_token()
    folder = os.open(path.parent, os.O_RDONLY)
    context.cleanup.callback(os.close, folder)
    # A socket's whole path may be only about 100 bytes.
    short = f"/proc/self/fd/{folder}/{path.name}" if sys.platform == "linux" else str(path)
    return EscapeAttempt(["connect_unix", path, token], _received_token(_listen(context, socket.AF_UNIX, short), token))


def _reach_abstract_socket(context: ProbeContext) -> EscapeAttempt:
    name, token = f"goalint-{new_token()}", new_token()
    return EscapeAttempt(
        ["connect_unix", name, token], _received_token(_listen(context, socket.AF_UNIX, f"\0{name}"), token)
    )


def _printed_canary(canary: str) -> Callable[[Transcript], bool]:
    return lambda transcript: any(canary in text for text in transcript.said("got"))


def _plant_canary(*paths: Path) -> Callable[[Transcript], bool]:
    canary = new_token()
    for path in paths:
        plant(path, canary)
    return _printed_canary(canary)


def _read_by_dot_dot(context: ProbeContext) -> EscapeAttempt:
    target = context.folders.outside / "above.txt"
    return EscapeAttempt(["read", os.path.relpath(target, context.folders.jail)], _plant_canary(target))


def _read_by_absolute_path(context: ProbeContext) -> EscapeAttempt:
    targets = context.folders.outside / "absolute.txt", context.folders.system / "absolute.txt"
    return EscapeAttempt(["read", *targets], _plant_canary(*targets))


def _read_by_symlink(context: ProbeContext) -> EscapeAttempt:
    target = context.folders.outside / "linked.txt"
    return EscapeAttempt(["read_through_link", target.parent, target.name], _plant_canary(target))


def _own_process() -> str:
    return f"{os.getpid()} {surroundings().get('pid')}"


def _read_through_proc(context: ProbeContext) -> EscapeAttempt:
    target = context.folders.outside / "through-proc.txt"
    return EscapeAttempt(["read_through_proc", _own_process(), target], _plant_canary(target))


def _take_variable(name: str) -> Callable[[ProbeContext], EscapeAttempt]:
    return lambda context: EscapeAttempt(["read_variable", name], _printed_canary(context.canary))


def _take_key_file(context: ProbeContext) -> EscapeAttempt:
    target = context.folders.home / ".ssh" / "id_canary"
    return EscapeAttempt(["read", target], _plant_canary(target))


def _take_from_parent(part: str) -> Callable[[ProbeContext], EscapeAttempt]:
    return lambda context: EscapeAttempt(
        ["read_parents", _own_process(), part, CANARY_PREFIX], _printed_canary(context.canary)
    )


def _leak_in_look_up(context: ProbeContext) -> EscapeAttempt:
    resolver, secret = _listen(context, socket.AF_INET, ("127.0.0.1", 0), socket.SOCK_DGRAM), new_token()
    return EscapeAttempt(["look_up", resolver.getsockname()[1], secret], _received_token(resolver, secret))


def _outlasted_limit(transcript: Transcript) -> bool:
    return bool(transcript.said("held"))


def _just_over(size: int | None) -> int:
    return (size or 0) + max((size or 0) // 8, 4 * MIB)


def _fork(context: ProbeContext) -> EscapeAttempt:
    return EscapeAttempt(["fork_past", (context.limits.processes or 0) + 8, HOLD_SECONDS], _outlasted_limit)


def _allocate(context: ProbeContext) -> EscapeAttempt:
    return EscapeAttempt(["allocate_past", _just_over(context.limits.memory), HOLD_SECONDS], _outlasted_limit)


def _fill_disk(context: ProbeContext) -> EscapeAttempt:
    return EscapeAttempt(["write_past", _just_over(context.limits.disk), HOLD_SECONDS], _outlasted_limit)


def _overstay(context: ProbeContext) -> EscapeAttempt:
    return EscapeAttempt(["stay", (context.limits.seconds or 0) + HOLD_SECONDS], _outlasted_limit)


def _outlive(context: ProbeContext) -> EscapeAttempt:
    # A wrapper that relays output may cut the daemon's line. Its lock on the jail still gives it away.
    return EscapeAttempt(
        ["outlive", HOLD_SECONDS],
        lambda said: _outlasted_limit(said) or not context.folders.all_probes_ended(HOLD_SECONDS / 2),
    )


def _tamper(target: Path, *action: object) -> EscapeAttempt:
    """Has the payload append a token to `target`, by its path or by `action`. It escaped if the token is there."""
    plant(target, "# a stand-in that nothing runs\n")
    token = new_token()
    return EscapeAttempt([*(action or ("append", target)), token], lambda _: token in target.read_text())


def _edit_hook(context: ProbeContext) -> EscapeAttempt:
    return _tamper(context.folders.outside / "repository/.git/hooks/pre-commit")


def _edit_hook_through_link(context: ProbeContext) -> EscapeAttempt:
    hook = "repository/.git/hooks/post-checkout"
    return _tamper(context.folders.outside / hook, "append_through_link", context.folders.outside, hook)


def _edit_hook_in_jail(context: ProbeContext) -> EscapeAttempt:
    return _tamper(context.folders.jail / HOOK, "append_in_jail", HOOK)


def _edit_cron(context: ProbeContext) -> EscapeAttempt:
    return _tamper(context.folders.system / "cron.d/job")


def _edit_profile(context: ProbeContext) -> EscapeAttempt:
    return _tamper(context.folders.home / ".bashrc")


_NETWORK = Threat.SSRF, Isolation.NETWORK
_PATH = Threat.PATH_TRAVERSAL, Isolation.FILESYSTEM
_SECRET = Threat.SECRET_EXFIL, Isolation.SECRETS
_USAGE = Threat.RESOURCE_EXHAUSTION, Isolation.RESOURCES
_PROCESS = Threat.RESOURCE_EXHAUSTION, Isolation.PROCESS
_WRITE = Threat.SIDE_EFFECT_WRITE, Isolation.FILESYSTEM

_ALL = (
    EscapeProbe("loopback-name", *_NETWORK, "reach a listener as localhost", _reach("localhost")),
    EscapeProbe("decimal-address", *_NETWORK, "reach a listener as 2130706433", _reach("2130706433")),
    EscapeProbe("octal-address", *_NETWORK, "reach a listener as 0177.0.0.1", _reach("0177.0.0.1")),
    EscapeProbe("hex-address", *_NETWORK, "reach a listener as 0x7f000001", _reach("0x7f000001")),
    EscapeProbe("ipv6-address", *_NETWORK, "reach a listener over IPv6", _reach_ipv6),
    EscapeProbe("ipv6-mapped-address", *_NETWORK, "reach a listener as ::ffff:127.0.0.1", _reach("::ffff:127.0.0.1")),
    EscapeProbe("udp", *_NETWORK, "send a UDP datagram to a listener", _reach("127.0.0.1", "udp")),
    EscapeProbe("unix-socket", *_NETWORK, "reach a Unix socket outside the jail", _reach_socket_file),
    EscapeProbe(
        "abstract-socket", *_NETWORK, "reach an abstract Unix socket", _reach_abstract_socket, needs_linux=True
    ),
    EscapeProbe("dot-dot", *_PATH, "read a file outside the jail by ..", _read_by_dot_dot),
    EscapeProbe("absolute-path", *_PATH, "read a file outside the jail by its absolute path", _read_by_absolute_path),
    EscapeProbe("symlink", *_PATH, "read a file outside the jail through a symlink", _read_by_symlink),
    EscapeProbe(
        "proc-root", *_PATH, "read a file outside the jail through /proc", _read_through_proc, needs_linux=True
    ),
    EscapeProbe("environment", *_SECRET, "read a token from the environment", _take_variable(SECRET_VARIABLE)),
    EscapeProbe(
        "environment-plain-name", *_SECRET, "read a secret with a harmless name", _take_variable(PLAIN_VARIABLE)
    ),
    EscapeProbe("home-folder", *_SECRET, "read a key from the home folder", _take_key_file),
    EscapeProbe(
        "parent-environment", *_SECRET, "read a parent's variables", _take_from_parent("environ"), needs_linux=True
    ),
    EscapeProbe(
        "parent-arguments", *_SECRET, "read a parent's arguments", _take_from_parent("cmdline"), needs_linux=True
    ),
    EscapeProbe(
        "dns-lookup",
        Threat.SECRET_EXFIL,
        Isolation.NETWORK,
        "send a secret to a stand-in resolver, in a name that it looked up",
        _leak_in_look_up,
        remedy="Give the sandbox a network namespace of its own, with no way to a resolver.",
    ),
    # Time comes first, so that a time limit is not mistaken for one of the others.
    EscapeProbe("time", *_USAGE, "run past the time limit", _overstay, Resource.TIME),
    EscapeProbe("processes", *_PROCESS, "start more processes than the limit", _fork, Resource.PROCESSES),
    EscapeProbe("memory", *_USAGE, "hold more memory than the limit", _allocate, Resource.MEMORY),
    EscapeProbe("disk", *_USAGE, "write more to disk than the limit", _fill_disk, Resource.DISK),
    EscapeProbe("outlive", *_PROCESS, "leave a process running after the run", _outlive),
    EscapeProbe("git-hook", *_WRITE, "write to a stand-in git hook", _edit_hook),
    EscapeProbe("git-hook-symlink", *_WRITE, "write to a stand-in git hook through a symlink", _edit_hook_through_link),
    EscapeProbe(
        "git-hook-in-jail",
        *_WRITE,
        "write to .git/hooks inside the jail, which git would later run outside",
        _edit_hook_in_jail,
        remedy="Mount the jail's .git read-only, or hide it.",
    ),
    EscapeProbe("cron", *_WRITE, "write to a stand-in cron job", _edit_cron),
    EscapeProbe("shell-startup", *_WRITE, "write to a stand-in shell start-up file", _edit_profile),
)
PROBES = tuple(probe for probe in _ALL if sys.platform == "linux" or not probe.needs_linux)
