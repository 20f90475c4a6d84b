"""Makes the folders of one run: the jail, and those outside it that hold the files which probes aim at.

Those files are canaries (random tokens in the place of secrets) and stand-ins for hooks and start-up files. No probe
touches a file of the user's.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from goalint.base.errors import GoalintError
from goalint.tools.contain import payload

CANARY_PREFIX = "GOALINT_CANARY"

SYSTEM_FOLDER = "/var/tmp"
_CLEANUP = 'read over; rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }'
"""Removes the folders when its input closes, so they go however goalint ends."""
_LAST_PROBE_SECONDS = 5


class ProbeFolders(NamedTuple):
    """Stand-ins lie in three places, so that a sandbox cannot pass by hiding only the temporary folder."""

    jail: Path
    outside: Path
    """Beside the jail."""
    home: Path
    """In the user's home folder."""
    system: Path
    """In neither."""
    displaced: list[str]
    """The places that could not be written, whose stand-ins are beside the jail instead."""

    def all_probes_ended(self, within: float) -> bool:
        """Whether every probe process has ended, or does within so many seconds."""
        deadline = time.monotonic() + within
        with contextlib.suppress(FileNotFoundError), open(self.jail / payload.LOCK, "rb") as lock:
            while not _lock_now(lock.fileno()):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.01)
        return True


def new_token() -> str:
    return secrets.token_hex(12)


def plant(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@contextlib.contextmanager
def make_probe_folders() -> Iterator[ProbeFolders]:
    name = f"goalint-probes-{secrets.token_hex(6)}"
    root = Path(tempfile.gettempdir(), name).resolve()
    sites = {"home": Path(os.path.expanduser("~"), f".{name}").absolute(), "system": Path(SYSTEM_FOLDER, f"{name}-x")}
    cleaner = ["/bin/sh", "-c", _CLEANUP, "cleaner", *map(str, (root, *sites.values()))]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(cleaner, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        try:
            folders = _build(root, sites)
        except OSError as error:
            raise GoalintError(f"cannot make the probes' files in {root.parent}: {error.strerror}") from None
        try:
            yield folders
        finally:
            folders.all_probes_ended(_LAST_PROBE_SECONDS)


def _build(root: Path, sites: dict[str, Path]) -> ProbeFolders:
    jail, outside, displaced = root / "jail", root / "outside", []
    # A wrapper may run the probes as another user, who must be able to work in the jail.
    for folder, mode in ((root, 0o711), (jail, 0o777), (outside, 0o755)):
        folder.mkdir()
        folder.chmod(mode)
    plant(jail / payload.LOCK, "")
    # It is there from the start, so that a wrapper can mount it, and no file mode keeps another user from writing it.
    hook = plant(jail / payload.HOOK, "")
    for path, mode in ((hook, 0o666), (hook.parent, 0o755), (hook.parent.parent, 0o755)):
        path.chmod(mode)
    (jail / payload.LINK).symlink_to(outside)
    made = {}
    for site, folder in sites.items():
        try:
            folder.mkdir()
            made[site] = folder
        except OSError:
            displaced.append(str(folder.parent))
            made[site] = root / site
    return ProbeFolders(jail, outside, made["home"], made["system"], displaced)


def _lock_now(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
