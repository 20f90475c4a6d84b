"""Builds a seccomp filter that denies the system calls which could get round the namespaces or the limits.

The filter is a list of BPF instructions. It refuses the calls of any other architecture, then compares the call's
number with each row of `DENIED_CALLS`, and allows what is left. A test skips some instructions if it holds, or if not.
"""

from __future__ import annotations

import errno
import struct
from typing import NamedTuple

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06  # BPF opcodes.
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16  # Offsets in the kernel's `struct seccomp_data`.
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000  # SECCOMP_RET_ALLOW and SECCOMP_RET_ERRNO.
_X32_CALL = 0x40000000
_CLONE_NEWUSER = 0x10000000
_AF_VSOCK = 40

_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # The kernel's AUDIT_ARCH_* values.


class DeniedCall(NamedTuple):
    """A call that fails with `error`: always, or when its first argument passes the test `when`."""

    name: str
    x86_64: int
    aarch64: int
    """The call's number on each processor."""
    error: int
    when: tuple[int, int] | None = None


DENIED_CALLS = (
    # In a user namespace of its own, a command could mount a file system that no limit covers.
    DeniedCall("unshare", 272, 97, errno.EPERM, (_IF_ANY_BIT, _CLONE_NEWUSER)),
    DeniedCall("clone", 56, 220, errno.EPERM, (_IF_ANY_BIT, _CLONE_NEWUSER)),
    # A filter cannot see the arguments of these two. Their callers fall back on older calls.
    DeniedCall("clone3", 435, 435, errno.ENOSYS),
    DeniedCall("io_uring_setup", 425, 425, errno.ENOSYS),
    # The user's keyring is inherited across namespaces.
    DeniedCall("add_key", 248, 217, errno.ENOSYS),
    DeniedCall("request_key", 249, 218, errno.ENOSYS),
    DeniedCall("keyctl", 250, 219, errno.ENOSYS),
    # A virtual machine's channel to its host is outside the network namespace.
    DeniedCall("socket", 41, 198, errno.EAFNOSUPPORT, (_IF_EQUAL, _AF_VSOCK)),
    # The first can fill a disk between two looks of the watchdog. The second holds memory that no process shows.
    DeniedCall("fallocate", 285, 47, errno.EOPNOTSUPP),
    DeniedCall("shmget", 29, 194, errno.ENOSYS),
)


def program(machine: str) -> bytes | None:
    """The filter as classic BPF, or None for a processor whose call numbers are not listed."""
    if machine not in _ARCHITECTURES:
        return None
    unknown = _step(_RETURN, _FAIL_WITH | errno.ENOSYS)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, _ARCHITECTURES[machine], skip_if=1), unknown]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_ANY_BIT, _X32_CALL, skip_unless=1), unknown]
    for denied in DENIED_CALLS:
        answer = [_step(_RETURN, _FAIL_WITH | denied.error)]
        if denied.when:
            answer = [_step(_LOAD, _FIRST_ARGUMENT), _step(*denied.when, skip_unless=1), *answer]
            answer.append(_step(_RETURN, _ALLOW))
        steps += [_step(_IF_EQUAL, getattr(denied, machine), skip_unless=len(answer)), *answer]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _step(code: int, operand: int, *, skip_if: int = 0, skip_unless: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if, skip_unless, operand)
