"""goalint's own sandbox backend: bubblewrap's namespaces, an allowlist of mounts, and the kernel's limits.

bubblewrap reports the id of the sandbox's first process and blocks on a pipe. goalint sets that process's limits and
user from outside, and only then lets it run the command. The jail is the job's writable copy of a project.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from goalint.analyses.sandbox import seccomp
from goalint.analyses.sandbox.backends import restrict, scrubbed_environment
from goalint.analyses.sandbox.jobs import Job
from goalint.analyses.sandbox.running import Spawn
from goalint.base.errors import GoalintError

NOBODY = 65534
HOME = "/tmp/home"

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime"),
    *("/etc/passwd", "/etc/group", "/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/os-release"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
"""What every command may read. The rest of /etc can hold secrets."""

_HOSTS = b"127.0.0.1 localhost sandbox\n::1 localhost\n"
_NAMESPACES = ("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts")
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    sizes_tmpfs: bool
    """Whether this bubblewrap has `--size`, which came with 0.7."""
    setpriv: str | None = None
    """With it, root's commands run as `nobody`, since the kernel does not limit root's processes."""

    @property
    def name(self) -> str:
        return "bubblewrap"

    @property
    def kernel_counts_processes(self) -> bool:
        """Before Linux 5.14, RLIMIT_NPROC counted a user's processes across the whole machine."""
        release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        return release >= (5, 14) and (self.setpriv is not None or os.getuid() != 0)

    @property
    def system_call_filter(self) -> bytes | None:
        return seccomp.program(os.uname().machine)

    def launch(self, job: Job, spawn: Spawn) -> None:
        if self.setpriv:
            _chown_to_nobody(str(job.jail))
        # `theirs` holds bubblewrap's ends of the pipes, which close here as soon as it has inherited them.
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as theirs:
                report, their_report = _pipe(ours, theirs)
                their_block, release = _pipe(theirs, ours)
                passed = {"--info-fd": their_report, "--userns-block-fd" if self.setpriv else "--block-fd": their_block}
                if rules := self.system_call_filter:
                    passed["--seccomp"] = _pipe_containing(rules, theirs)
                hosts = _pipe_containing(_HOSTS, theirs).fileno()
                argv = [self.program, *(word for flag, end in passed.items() for word in (flag, str(end.fileno())))]
                argv += [*self.isolation(), *self._capabilities(job), *self.mounts(job, hosts)]
                argv += ["--chdir", str(job.cwd), "--", *self.command(job)]
                spawn(argv, {}, (hosts, *(end.fileno() for end in passed.values())))
            # With no report, bubblewrap has failed, and its status and message are the result.
            if init := _reported_pid(report):
                self._prepare(init, job)
                with contextlib.suppress(BrokenPipeError):
                    release.write(b"\n")

    def isolation(self) -> list[str]:
        words = [*_NAMESPACES, "--unshare-cgroup-try", "--hostname", "sandbox", "--die-with-parent"]
        return [*words, "--cap-drop", "ALL"]

    def _capabilities(self, job: Job) -> list[str]:
        # setpriv needs these to change the user, and then drops all but the last.
        names = ["CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP", "CAP_DAC_OVERRIDE"] if self.setpriv else []
        names += ["CAP_NET_BIND_SERVICE"] if job.low_ports else []
        # For any user but 0, bubblewrap nests a second user namespace, whose capabilities do not cover the network.
        user = ["--uid", "0", "--gid", "0"] if job.low_ports and not self.setpriv else []
        return [*user, *(word for name in names for word in ("--cap-add", name))]

    def mounts(self, job: Job, hosts: int) -> list[str]:
        size = ["--size", str(job.limits.disk)] if job.limits.disk and self.sizes_tmpfs else []
        words = ["--proc", "/proc", "--dev", "/dev", *size, "--tmpfs", "/dev/shm", *size, "--tmpfs", "/tmp"]
        words += ["--dir", HOME]
        for path in SYSTEM:
            # Where /usr is merged, /bin and /lib are links into it.
            is_link = os.path.dirname(path) == "/" and os.path.islink(path)
            words += ["--symlink", os.readlink(path), path] if is_link else ["--ro-bind-try", path, path]
        words += ["--ro-bind-data", str(hosts), "/etc/hosts", *_binds(job), *_hide_repository(job)]
        words += [word for inside, source in job.stand_ins.items() for word in ("--bind", str(source), inside)]
        return [*words, "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"]

    def environment(self, job: Job) -> dict[str, str]:
        return scrubbed_environment() | {"HOME": HOME, "TMPDIR": "/tmp", "USER": "sandbox"} | dict(job.env)

    def command(self, job: Job) -> list[str]:
        # The variables are set last, so that one such as LD_PRELOAD acts on nothing that still has privileges.
        settings = (f"{name}={value}" for name, value in self.environment(job).items())
        # The shell is there because `env` would take a program with `=` in its name for another variable.
        command = ["/usr/bin/env", "--", *settings, "/bin/sh", "-c", 'exec "$@"', "sandbox", *job.argv]
        if not self.setpriv:
            return command
        # User 0 inside is `nobody` outside, and the reverse. It keeps the capability to ignore file modes, so that it
        # can use root's files in the mounts. A test that expects a permission error sees user 0, and can skip itself.
        only = "-all,+dac_override" + (",+net_bind_service" if job.low_ports else "")
        user = ["--reuid=0", "--regid=0", "--clear-groups"]
        return [self.setpriv, *user, f"--inh-caps={only}", f"--ambient-caps={only}", f"--bounding-set={only}", *command]

    def _prepare(self, init: int, job: Job) -> None:
        """Sets up the sandbox's first process, which is blocked on a pipe until then."""
        restrict(init, job.limits if self.kernel_counts_processes else job.limits._replace(processes=None))
        if self.setpriv:
            try:
                for table in ("uid_map", "gid_map"):
                    with open(f"/proc/{init}/{table}", "w") as file:
                        file.write(f"0 {NOBODY} 1\n{NOBODY} 0 1\n")
            except OSError as error:
                raise GoalintError(f"cannot give the sandbox a user of its own: {error.strerror}") from None


def candidates() -> Iterator[Bubblewrap]:
    """The set-ups that might work on this machine, the strongest first."""
    if not (program := shutil.which("bwrap")):
        return
    try:
        usage = subprocess.run([program, "--help"], capture_output=True, timeout=30, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        usage = b""
    program, sizes_tmpfs = os.path.abspath(program), b"--size" in usage
    if os.getuid() == 0 and (setpriv := shutil.which("setpriv", path=_SYSTEM_PATH)):
        yield Bubblewrap(program, sizes_tmpfs, setpriv)
    yield Bubblewrap(program, sizes_tmpfs)


def _binds(job: Job) -> list[str]:
    """Mounts each of the job's paths under its own name and its real one, outer folders first."""
    flags = {str(path): "--ro-bind" for path in job.read_only if os.path.exists(path)}
    flags |= {str(path): "--bind" for path in (*job.writable, job.jail)}
    flags |= {os.path.realpath(path): flag for path, flag in flags.items()}
    words, mounted = [], list(SYSTEM)
    for path in sorted(flags):
        # A link inside another mount already leads to the real name, and cannot be mounted over.
        if path == os.path.realpath(path) or not any(_within(path, outer) for outer in mounted):
            words += [flags[path], path, path]
            mounted.append(path)
    return words


def _hide_repository(job: Job) -> list[str]:
    """Covers the jail's `.git` with an empty read-only folder, since git runs its hooks and settings outside."""
    folder = os.path.join(os.path.realpath(job.jail), ".git")
    return ["--tmpfs", folder, "--remount-ro", folder] if os.path.isdir(folder) and not os.path.islink(folder) else []


def _within(path: str, folder: str) -> bool:
    return os.path.commonpath([path, folder]) == folder


def _chown_to_nobody(jail: str) -> None:
    """Makes `nobody` the owner of the copy, once, since only an owner may change a file's mode or times."""
    if os.stat(jail).st_uid == NOBODY:
        return
    with contextlib.suppress(OSError):  # The copy stays writable without it.
        for _, folders, files, descriptor in os.fwalk(os.path.realpath(jail)):
            for name in (*folders, *files):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if name in folders or status.st_nlink == 1:  # A hard link shares its owner with the original.
                    os.chown(name, NOBODY, NOBODY, dir_fd=descriptor, follow_symlinks=False)
        os.chown(jail, NOBODY, NOBODY)


def _pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    """A pipe whose ends close with the two stacks."""
    out, into = os.pipe()
    return reader.enter_context(open(out, "rb", buffering=0)), writer.enter_context(open(into, "wb", buffering=0))


def _pipe_containing(data: bytes, reader: contextlib.ExitStack) -> IO[bytes]:
    with contextlib.ExitStack() as writer:
        out, into = _pipe(reader, writer)
        into.write(data)
    return out


def _reported_pid(report: IO[bytes]) -> int | None:
    text = b""
    while b"}" not in text and (piece := report.read(4096)):
        text += piece
    return int(json.loads(text)["child-pid"]) if b"}" in text else None
