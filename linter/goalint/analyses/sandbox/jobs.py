"""What is run in a sandbox, within which limits, and what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from os import PathLike
from typing import NamedTuple, TypeAlias

Location: TypeAlias = str | PathLike[str]

MIB = 1 << 20


class Resource(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    OUTPUT = "output"


class Limits(NamedTuple):
    """What a command and all that it starts may use together. Sizes are bytes, and None is no limit."""

    seconds: float | None = 600
    memory: int | None = 4096 * MIB
    processes: int | None = 1024
    """Threads count too, as they do for the kernel."""
    disk: int | None = 4096 * MIB
    """The size of the files that were written since the start."""
    output: int | None = 16 * MIB
    """For each of the streams that goalint collects."""


UNLIMITED = Limits(None, None, None, None, None)


@dataclass(frozen=True)
class Job:
    """One command. Every path but those of `stand_ins` is the same inside the sandbox as outside."""

    argv: Sequence[str]
    jail: Location
    """The writable copy. Under root it is handed to the sandbox's user, so never name a tree of the user's."""
    cwd: Location | None = None
    """Where the command starts: a folder of the jail, absolute or relative to it."""
    read_only: Sequence[Location] = ()
    """Files and folders to show beside the system's. One that is missing is left out."""
    writable: Sequence[Location] = ()
    """Folders that may be written beside the jail, such as a build cache. They are created if need be."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Set on top of the few variables that every command gets."""
    limits: Limits = field(default_factory=Limits)
    stdin: bytes = b""
    merge_output: bool = False
    """Sends stderr to stdout."""
    stand_ins: Mapping[str, Location] = field(default_factory=dict)
    """A path inside, and the writable file or folder that is mounted there. Only goalint's own sandbox does this."""
    low_ports: bool = False
    """Lets it listen below port 1024 in its own network namespace. Only goalint's own sandbox does this."""


class JobResult(NamedTuple):
    status: int
    """As a shell gives it: 127 for a missing program, and 128 + N for signal N."""
    stdout: str
    stderr: str
    seconds: float
    exceeded: Resource | None
    """The limit for which goalint stopped it. Where the kernel refuses first, the command just sees an error."""

    @property
    def ok(self) -> bool:
        return self.status == 0 and self.exceeded is None

    @property
    def timed_out(self) -> bool:
        return self.exceeded is Resource.TIME
