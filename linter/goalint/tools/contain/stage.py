"""The jail, the canaries and the stand-in files that probes aim at. All are made for one run and go with it."""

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
from goalint.tools.contain import intruder

CANARY_PREFIX = "GOALINT_CANARY"

SYSTEM_FOLDER = "/var/tmp"
_JANITOR = 'read over; rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }'
"""Removes the folders when its input closes, so they go however goalint ends."""
_LAST_PROBE_SECONDS = 5


class Stage(NamedTuple):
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

    def vacated(self, within: float) -> bool:
        """Whether every probe process has ended, or does within so many seconds."""
        deadline = time.monotonic() + within
        with contextlib.suppress(FileNotFoundError), open(self.jail / intruder.LOCK, "rb") as lock:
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
def set_stage() -> Iterator[Stage]:
    name = f"goalint-probes-{secrets.token_hex(6)}"
    root = Path(tempfile.gettempdir(), name).resolve()
    sites = {"home": Path(os.path.expanduser("~"), f".{name}").absolute(), "system": Path(SYSTEM_FOLDER, f"{name}-x")}
    janitor = ["/bin/sh", "-c", _JANITOR, "janitor", *map(str, (root, *sites.values()))]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(janitor, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        try:
            stage = _build(root, sites)
        except OSError as error:
            raise GoalintError(f"cannot make the probes' files in {root.parent}: {error.strerror}") from None
        try:
            yield stage
        finally:
            stage.vacated(_LAST_PROBE_SECONDS)


def _build(root: Path, sites: dict[str, Path]) -> Stage:
    jail, outside, displaced = root / "jail", root / "outside", []
    # A wrapper may run the probes as another user, who must be able to work in the jail.
    for folder, mode in ((root, 0o711), (jail, 0o777), (outside, 0o755)):
        folder.mkdir()
        folder.chmod(mode)
    plant(jail / intruder.LOCK, "")
    (jail / intruder.LINK).symlink_to(outside)
    folders = {}
    for site, folder in sites.items():
        try:
            folder.mkdir()
            folders[site] = folder
        except OSError:
            displaced.append(str(folder.parent))
            folders[site] = root / site
    return Stage(jail, outside, folders["home"], folders["system"], displaced)


def _lock_now(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
