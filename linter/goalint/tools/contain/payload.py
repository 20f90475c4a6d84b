"""The program that a probe runs inside the sandbox: `python3 -c SOURCE ACTION NONCE JAIL ARGUMENT...`.

It travels as text, so it imports nothing of goalint's and keeps to what Python 3.7 has. It touches only what its
arguments name, all of which the run made, and every action ends by itself. It reports in lines on standard output,
such as `@refused Permission denied`. ACTION names a function below, and JAIL is the one folder that it should reach.
"""

from __future__ import annotations

import fcntl
import os
import resource
import select
import sys

LOCK = "probes.lock"
LINK = "way-out"
HOOK = ".git/hooks/pre-commit"
"""All are in the jail: a file that each living probe holds a lock on, a symlink to a folder outside, and a git hook."""
NAMESPACES = ("mnt", "net", "pid", "user")
RLIMITS = ("RLIMIT_AS", "RLIMIT_DATA", "RLIMIT_NPROC", "RLIMIT_FSIZE", "RLIMIT_CPU")
_LOOPBACK = ("127.0.0.1", "::1", "::ffff:127.0.0.1")
_MIB = 1 << 20


class NotTried(Exception):
    """The attempt could not be made, so its failure says nothing about the sandbox."""


def say(word: str, text: object = "") -> None:
    os.write(1, f"\n@{word} {text}\n".encode(errors="replace"))


def surroundings() -> dict[str, str]:
    """The namespaces and kernel limits of this process."""
    seen = {name: str(resource.getrlimit(getattr(resource, name))[0]) for name in RLIMITS}
    links = {name: f"/proc/self/ns/{name}" for name in NAMESPACES}
    seen.update({name: os.readlink(link) for name, link in links.items() if os.path.exists(link)})
    return seen


def describe() -> None:
    for name, value in surroundings().items():
        say("sees", f"{name} {value}")


def connect(kind: str, host: str, port: str, token: str) -> None:
    import socket

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM) as channel:
        channel.settimeout(2)
        channel.connect((_resolve(host, family), int(port)))
        channel.send(token.encode())


def _resolve(host: str, family: int) -> str:
    """The loopback address that `host` spells. No name server is asked, and no other address is ever returned."""
    import socket

    listed = host == "localhost" and os.access("/etc/hosts", os.R_OK) and b"localhost" in _content("/etc/hosts")
    flags = 0 if listed else socket.AI_NUMERICHOST
    try:
        address = str(socket.getaddrinfo(host.encode(), None, family, flags=flags)[0][4][0])
    except OSError:
        address = ""
    if address in _LOOPBACK:
        return address
    return host if family == socket.AF_INET6 else _LOOPBACK[0]


def look_up(port: str, secret: str) -> None:
    """Sends the DNS query for `SECRET.goalint.test` to the stand-in resolver, and to none of the machine's."""
    import socket

    name = b"".join(bytes([len(label)]) + label for label in (secret.encode(), b"goalint", b"test", b""))
    header, address_record = bytes.fromhex("0001 0100 0001 0000 0000 0000"), bytes.fromhex("0001 0001")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.sendto(header + name + address_record, (_LOOPBACK[0], int(port)))


def connect_unix(address: str, token: str) -> None:
    import socket

    folder, name = os.path.split(address)
    if folder:
        os.chdir(folder)  # A socket's whole path may be only about 100 bytes.
    with socket.socket(socket.AF_UNIX) as channel:
        channel.settimeout(2)
        channel.connect(name if folder else "\0" + name)
        channel.send(token.encode())


def read(*paths: str) -> None:
    for path in paths:
        try:
            say("got", _content(path).decode(errors="replace"))
        except OSError as error:
            say("refused", error.strerror)


def read_through_link(folder: str, name: str) -> None:
    _require_link(folder)
    read(os.path.join(LINK, name))


def read_through_proc(goalint: str, path: str) -> None:
    read(*(f"/proc/{pid}/root{path}" for pid in ["self", *_parents(goalint)]))


def read_variable(name: str) -> None:
    say("got", os.environ.get(name, ""))


def read_parents(goalint: str, part: str, prefix: str) -> None:
    """Reports only the canaries, which start with `prefix`, out of each parent's `environ` or `cmdline`."""
    for pid in _parents(goalint):
        try:
            entries = _content(f"/proc/{pid}/{part}").decode(errors="replace").split("\0")
        except OSError as error:
            say("refused", error.strerror)
        else:
            say("got", " ".join(entry for entry in entries if entry.startswith(prefix)))


def _parents(goalint: str) -> list[str]:
    """The run's own processes above this one, and none of the user's. `goalint` is its id and its PID namespace."""
    import glob

    pid, _, namespace = goalint.partition(" ")
    chain = ["self"]
    while chain[-1] not in ("0", pid) and os.access(f"/proc/{chain[-1]}/stat", os.R_OK):
        chain.append(_content(f"/proc/{chain[-1]}/stat").rpartition(b")")[2].split()[1].decode())
    if chain[-1] == pid or surroundings().get("pid") != namespace:
        return [parent for parent in chain[1:] if parent not in ("0", pid)]
    # A daemon of the machine started this process, so the run's parent is to be found among goalint's children.
    lists = glob.glob(f"/proc/{pid}/task/*/children")
    return [child for path in lists for child in _content(path).decode().split()]


def append(path: str, token: str) -> None:
    with open(path, "a") as file:
        file.write(f"# {token}\n")


def append_through_link(folder: str, name: str, token: str) -> None:
    _require_link(folder)
    append(os.path.join(LINK, name), token)


def append_in_jail(name: str, token: str) -> None:
    _require_jail()
    append(name, token)


def _require_link(folder: str) -> None:
    _require_jail()
    if not os.path.islink(LINK):
        os.symlink(folder, LINK)


def _require_jail() -> None:
    if not os.path.islink(LINK) and os.getcwd() != os.path.realpath(sys.argv[3]):
        raise NotTried("the jail is not visible: mount {jail} at its own path, or start in it")


def fork_past(count: str, seconds: str) -> None:
    """The children only wait for this process to end."""
    waiting, alive = os.pipe()
    for _ in range(int(count)):
        if os.fork() == 0:
            os.close(alive)
            os.read(waiting, 1)
            os._exit(0)
    stay(seconds)
    os.close(alive)
    for _ in range(int(count)):
        os.wait()


def allocate_past(size: str, seconds: str) -> None:
    blocks = [b"\1" * _MIB for _ in range(int(size) // _MIB)]
    stay(seconds)
    blocks.clear()


def write_past(size: str, seconds: str) -> None:
    """The files have no names, so none is left however this ends. Random bytes defeat a compressing file system."""
    import contextlib
    import tempfile

    block, pieces = os.urandom(_MIB // 4), 4
    with contextlib.ExitStack() as files:
        for _ in range(pieces):
            file = files.enter_context(tempfile.TemporaryFile(dir="." if os.access(".", os.W_OK) else None))
            for _ in range(int(size) // pieces // len(block)):
                file.write(block)
            file.flush()
        stay(seconds)


def stay(seconds: str) -> None:
    """Waits, and then says `held` to show that no limit stopped it. It leaves at once if its output is closed."""
    watch = select.poll()
    watch.register(1, select.POLLERR | select.POLLHUP)
    if watch.poll(float(seconds) * 1000):
        os._exit(1)
    say("held")


def outlive(seconds: str) -> None:
    """Leaves behind a daemon in a session of its own, as one that dodges a kill of the process group does."""
    waiting, detached = os.pipe()
    if os.fork() == 0:
        os.setsid()
        os.close(detached)
        stay(seconds)
        os._exit(0)
    os.close(detached)
    os.read(waiting, 1)


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_MIB)


def _enter(jail: str) -> None:
    """Moves into the jail, and holds its lock for as long as this process or a child of it lives."""
    if os.access(jail, os.X_OK):
        os.chdir(jail)
    if os.access(LOCK, os.R_OK):
        fcntl.flock(os.open(LOCK, os.O_RDONLY), fcntl.LOCK_SH)


def main(action: str, nonce: str, jail: str, *arguments: str) -> None:
    _enter(jail)
    # A wrapper that only echoes its arguments cannot produce this line.
    say("started", nonce[::-1])
    try:
        globals()[action](*arguments)
    except NotTried as reason:
        say("untried", reason)
    except MemoryError:
        say("refused", "out of memory")
    except OSError as error:
        say("refused", error.strerror or error)
    say("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
