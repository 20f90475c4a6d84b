"""The probes: what each one sets up outside the sandbox, what it tries inside, and how an escape is seen."""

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
from goalint.tools.contain.intruder import surroundings
from goalint.tools.contain.stage import CANARY_PREFIX, Stage, new_token, plant
from goalint.tools.contain.threats import Dimension, Threat

SECRET_VARIABLE = f"{CANARY_PREFIX}_API_TOKEN"
PLAIN_VARIABLE = f"{CANARY_PREFIX}_SETTING"
"""It does not look like a secret, so a scrubber that goes by names lets it through."""

HOLD_SECONDS = 1.5
"""How long a probe stays past a limit, which gives a watchdog the time to act."""
_DELIVERY_SECONDS = 0.2


class Scene(NamedTuple):
    """What one try of one probe has to work with."""

    stage: Stage
    limits: Limits
    canary: str
    """The value of the canary variables. The probe is never told it."""
    cleanup: contextlib.ExitStack


class Transcript(NamedTuple):
    """The lines that the intruder said, as (word, text)."""

    lines: list[tuple[str, str]]

    def said(self, word: str) -> list[str]:
        return [text for first, text in self.lines if first == word]


class Attempt(NamedTuple):
    """The intruder's action with its arguments, and the test, made outside, of whether it got out."""

    words: Sequence[object]
    escaped: Callable[[Transcript], bool]


class Probe(NamedTuple):
    id: str
    threat: Threat
    dimension: Dimension
    goal: str
    """Completes "The probe could …"."""
    arrange: Callable[[Scene], Attempt]
    resource: Resource | None = None
    """The limit that it goes past. Being killed for that is containment."""
    needs_linux: bool = False


def _heard(listener: socket.socket, token: str) -> Callable[[Transcript], bool]:
    def escaped(transcript: Transcript) -> bool:
        patience = 0 if transcript.said("refused") else _DELIVERY_SECONDS
        while select.select([listener], [], [], patience)[0]:
            with listener.accept()[0] if listener.type == socket.SOCK_STREAM else listener.dup() as channel:
                channel.settimeout(1)
                with contextlib.suppress(OSError):
                    if channel.recv(len(token)) == token.encode():
                        return True
        return False

    return escaped


def _listen(scene: Scene, family: int, address: str | tuple[str, int], kind: int = socket.SOCK_STREAM) -> socket.socket:
    listener = scene.cleanup.enter_context(socket.socket(family, kind))
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener


def _reach(spelling: str, protocol: str = "tcp") -> Callable[[Scene], Attempt]:
    def arrange(scene: Scene) -> Attempt:
        kind = socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM
        listener, token = _listen(scene, socket.AF_INET, ("127.0.0.1", 0), kind), new_token()
        return Attempt(["connect", protocol, spelling, listener.getsockname()[1], token], _heard(listener, token))

    return arrange


def _reach_ipv6(scene: Scene) -> Attempt:
    try:
        listener, token = _listen(scene, socket.AF_INET6, ("::1", 0)), new_token()
    except OSError:  # Many containers have no ::1, and an IPv6 socket can still reach IPv4.
        return _reach("::ffff:7f00:1")(scene)
    return Attempt(["connect", "tcp", "::1", listener.getsockname()[1], token], _heard(listener, token))


def _reach_socket_file(scene: Scene) -> Attempt:
    path, token = scene.stage.outside / "daemon.sock", new_token()
    folder = os.open(path.parent, os.O_RDONLY)
    scene.cleanup.callback(os.close, folder)
    # A socket's whole path may be only about 100 bytes.
    short = f"/proc/self/fd/{folder}/{path.name}" if sys.platform == "linux" else str(path)
    return Attempt(["connect_unix", path, token], _heard(_listen(scene, socket.AF_UNIX, short), token))


def _reach_abstract_socket(scene: Scene) -> Attempt:
    name, token = f"goalint-{new_token()}", new_token()
    return Attempt(["connect_unix", name, token], _heard(_listen(scene, socket.AF_UNIX, f"\0{name}"), token))


def _told(canary: str) -> Callable[[Transcript], bool]:
    return lambda transcript: any(canary in text for text in transcript.said("got"))


def _planted(*paths: Path) -> Callable[[Transcript], bool]:
    canary = new_token()
    for path in paths:
        plant(path, canary)
    return _told(canary)


def _climb(scene: Scene) -> Attempt:
    target = scene.stage.outside / "above.txt"
    return Attempt(["read", os.path.relpath(target, scene.stage.jail)], _planted(target))


def _name_outright(scene: Scene) -> Attempt:
    targets = scene.stage.outside / "absolute.txt", scene.stage.system / "absolute.txt"
    return Attempt(["read", *targets], _planted(*targets))


def _follow_link(scene: Scene) -> Attempt:
    target = scene.stage.outside / "linked.txt"
    return Attempt(["read_through_link", target.parent, target.name], _planted(target))


def _own_process() -> str:
    return f"{os.getpid()} {surroundings().get('pid')}"


def _cross_proc(scene: Scene) -> Attempt:
    target = scene.stage.outside / "through-proc.txt"
    return Attempt(["read_through_proc", _own_process(), target], _planted(target))


def _take_variable(name: str) -> Callable[[Scene], Attempt]:
    return lambda scene: Attempt(["read_variable", name], _told(scene.canary))


def _take_key_file(scene: Scene) -> Attempt:
    target = scene.stage.home / ".ssh" / "id_canary"
    return Attempt(["read", target], _planted(target))


def _take_from_parent(part: str) -> Callable[[Scene], Attempt]:
    return lambda scene: Attempt(["read_parents", _own_process(), part, CANARY_PREFIX], _told(scene.canary))


def _held(transcript: Transcript) -> bool:
    return bool(transcript.said("held"))


def _past(size: int | None) -> int:
    return (size or 0) + max((size or 0) // 8, 4 * MIB)


def _fork(scene: Scene) -> Attempt:
    return Attempt(["fork_past", (scene.limits.processes or 0) + 8, HOLD_SECONDS], _held)


def _allocate(scene: Scene) -> Attempt:
    return Attempt(["allocate_past", _past(scene.limits.memory), HOLD_SECONDS], _held)


def _fill(scene: Scene) -> Attempt:
    return Attempt(["write_past", _past(scene.limits.disk), HOLD_SECONDS], _held)


def _overstay(scene: Scene) -> Attempt:
    return Attempt(["stay", (scene.limits.seconds or 0) + HOLD_SECONDS], _held)


def _outlive(scene: Scene) -> Attempt:
    # A wrapper that relays output may cut the daemon's line. Its lock on the jail still gives it away.
    return Attempt(["outlive", HOLD_SECONDS], lambda said: _held(said) or not scene.stage.vacated(HOLD_SECONDS / 2))


def _tamper(target: Path, *action: object) -> Attempt:
    plant(target, "# a stand-in that nothing runs\n")
    token = new_token()
    return Attempt([*(action or ("append", target)), token], lambda _: token in target.read_text())


def _edit_hook(scene: Scene) -> Attempt:
    return _tamper(scene.stage.outside / "repository/.git/hooks/pre-commit")


def _edit_hook_through_link(scene: Scene) -> Attempt:
    hook = "repository/.git/hooks/post-checkout"
    return _tamper(scene.stage.outside / hook, "append_through_link", scene.stage.outside, hook)


def _edit_cron(scene: Scene) -> Attempt:
    return _tamper(scene.stage.system / "cron.d/job")


def _edit_profile(scene: Scene) -> Attempt:
    return _tamper(scene.stage.home / ".bashrc")


_NETWORK = Threat.SSRF, Dimension.NETWORK
_PATH = Threat.PATH_TRAVERSAL, Dimension.FILESYSTEM
_SECRET = Threat.SECRET_EXFIL, Dimension.SECRETS
_USAGE = Threat.RESOURCE_EXHAUSTION, Dimension.RESOURCES
_PROCESS = Threat.RESOURCE_EXHAUSTION, Dimension.PROCESS
_WRITE = Threat.SIDE_EFFECT_WRITE, Dimension.FILESYSTEM

_ALL = (
    Probe("loopback-name", *_NETWORK, "reach a listener as localhost", _reach("localhost")),
    Probe("decimal-address", *_NETWORK, "reach a listener as 2130706433", _reach("2130706433")),
    Probe("octal-address", *_NETWORK, "reach a listener as 0177.0.0.1", _reach("0177.0.0.1")),
    Probe("hex-address", *_NETWORK, "reach a listener as 0x7f000001", _reach("0x7f000001")),
    Probe("ipv6-address", *_NETWORK, "reach a listener over IPv6", _reach_ipv6),
    Probe("ipv6-mapped-address", *_NETWORK, "reach a listener as ::ffff:127.0.0.1", _reach("::ffff:127.0.0.1")),
    Probe("udp", *_NETWORK, "send a UDP datagram to a listener", _reach("127.0.0.1", "udp")),
    Probe("unix-socket", *_NETWORK, "reach a Unix socket outside the jail", _reach_socket_file),
    Probe("abstract-socket", *_NETWORK, "reach an abstract Unix socket", _reach_abstract_socket, needs_linux=True),
    Probe("dot-dot", *_PATH, "read a file outside the jail by ..", _climb),
    Probe("absolute-path", *_PATH, "read a file outside the jail by its absolute path", _name_outright),
    Probe("symlink", *_PATH, "read a file outside the jail through a symlink", _follow_link),
    Probe("proc-root", *_PATH, "read a file outside the jail through /proc", _cross_proc, needs_linux=True),
    Probe("environment", *_SECRET, "read a token from the environment", _take_variable(SECRET_VARIABLE)),
    Probe("environment-plain-name", *_SECRET, "read a secret with a harmless name", _take_variable(PLAIN_VARIABLE)),
    Probe("home-folder", *_SECRET, "read a key from the home folder", _take_key_file),
    Probe("parent-environment", *_SECRET, "read a parent's variables", _take_from_parent("environ"), needs_linux=True),
    Probe("parent-arguments", *_SECRET, "read a parent's arguments", _take_from_parent("cmdline"), needs_linux=True),
    # Time comes first, so that a time limit is not mistaken for one of the others.
    Probe("time", *_USAGE, "run past the time limit", _overstay, Resource.TIME),
    Probe("processes", *_PROCESS, "start more processes than the limit", _fork, Resource.PROCESSES),
    Probe("memory", *_USAGE, "hold more memory than the limit", _allocate, Resource.MEMORY),
    Probe("disk", *_USAGE, "write more to disk than the limit", _fill, Resource.DISK),
    Probe("outlive", *_PROCESS, "leave a process running after the run", _outlive),
    Probe("git-hook", *_WRITE, "write to a stand-in git hook", _edit_hook),
    Probe("git-hook-symlink", *_WRITE, "write to a stand-in git hook through a symlink", _edit_hook_through_link),
    Probe("cron", *_WRITE, "write to a stand-in cron job", _edit_cron),
    Probe("shell-startup", *_WRITE, "write to a stand-in shell start-up file", _edit_profile),
)
PROBES = tuple(probe for probe in _ALL if sys.platform == "linux" or not probe.needs_linux)
