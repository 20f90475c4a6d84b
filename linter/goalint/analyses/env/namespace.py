"""Tells which keys a project counts as its own, and which belong to the system around it.

A *row* is a key that the project lists in its registry, a file such as `.env.example`. With the rows APP_HOST and
APP_PORT, the namespace is `APP_`: it holds APP_RETRIES, and allows a read of HOME.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from goalint.analyses.env.model import HOLE, Read
from goalint.analyses.env.surfaces import is_beside_programs
from goalint.repo.policy.model import EnvPolicy

if TYPE_CHECKING:
    from goalint.analyses.env.readset import ReadSet

_SYSTEM = """
    HOME PATH PWD OLDPWD USER USERNAME LOGNAME UID EUID GID SHELL SHLVL HOSTNAME LANG LANGUAGE LC_[A-Z]+ TZ TZDIR
    TMP TEMP TMPDIR TERM TERM_PROGRAM(_VERSION)? COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR(_FORCE)?
    EDITOR VISUAL PAGER LESS MANPAGER BROWSER DISPLAY WAYLAND_DISPLAY TMUX(_PANE)? SSH_[A-Z_]+ SUDO_[A-Z]+ XDG_[A-Z_]+
    (?i:(HTTPS?|ALL|NO|FTP)_PROXY) SSL_CERT_(FILE|DIR) (REQUESTS|CURL)_CA_BUNDLE (DY)?LD_[A-Z_]+ SOURCE_DATE_EPOCH
    (?i:APPDATA|LOCALAPPDATA|USERPROFILE|HOMEDRIVE|HOMEPATH|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT)
    (?i:PROGRAM(DATA|FILES)) WSL_DISTRO_NAME NOTIFY_SOCKET LISTEN_(PID|FDS) DBUS_SESSION_BUS_ADDRESS
    GO(PATH|ROOT|BIN|OS|ARCH|FLAGS|CACHE|MODCACHE|PROXY|PRIVATE|WORK|TOOLCHAIN|MAXPROCS|DEBUG|GC|MEMLIMIT) CGO_[A-Z]+
    PYTHON[A-Z]+ VIRTUAL_ENV CONDA_PREFIX CC CXX (C|CXX|CPP|LD|MAKE)FLAGS GIT_(DIR|WORK_TREE|INDEX_FILE|EDITOR|PAGER)
    NODE_(ENV|OPTIONS|PATH|DEBUG) npm_\\w+ (RAILS|RACK|MIX)_ENV JAVA_HOME CARGO(_[A-Z_]+)? OUT_DIR RUST_(LOG|BACKTRACE)
    CI GITLAB_CI RUNNER_(OS|ARCH|TEMP|TOOL_CACHE|DEBUG) KUBERNETES_SERVICE_(HOST|PORT)
    GITHUB_(ACTIONS|ACTOR|ENV|OUTPUT|PATH|STEP_SUMMARY|WORKSPACE|SHA|REPOSITORY|RUN_ID|EVENT_(NAME|PATH))
    GITHUB_((BASE_|HEAD_)?REF|REF_NAME|SERVER_URL|API_URL)
"""
"""Patterns, between spaces, for the keys of the system."""
_MIN_PREFIX_SHARE = 0.8
"""The share of the registry's rows that must have a prefix for it to be the namespace."""


def is_system(key: str) -> bool:
    """Whether the operating system, a toolchain or a CI service gives the key its meaning."""
    return re.fullmatch("|".join(_SYSTEM.split()), key) is not None


class Namespace:
    """The keys with the policy's prefixes, or else with the one that most rows share, or else all but the system's."""

    def __init__(self, policy: EnvPolicy | None, rows: Collection[str]) -> None:
        self.is_declared = bool(policy and policy.prefixes)
        self.prefixes = policy.prefixes if policy and policy.prefixes else _shared_prefix(rows)
        self.exists = self.is_declared or bool(rows)
        """With no prefix and no row, the project has no list of keys to keep."""
        self._allowed = policy.allow if policy else ()
        self._rows = rows

    def allows(self, key: str) -> bool:
        """Whether it is an outside key that may be read."""
        return key not in self._rows and (is_system(key) or any(fnmatchcase(key, each) for each in self._allowed))

    def holds(self, key: str) -> bool:
        """Whether a key is one of the project's own."""
        return key.startswith(self.prefixes) if self.prefixes else not self.allows(key)

    def may_hold(self, template: str) -> bool:
        """Whether a template may stand for one of the project's own keys."""
        start = template.partition(HOLE)[0]
        fits = (each.startswith(start) or start.startswith(each) for each in self.prefixes)
        return any(fits) if self.prefixes else self.exists

    def is_specific(self, template: str, key: str) -> bool:
        """Whether a template that fits `key` has more known text than the prefix: `APP_DB_{?}`, not `APP_{?}`."""
        own = max(
            (each for each in self.prefixes if key.startswith(each)), key=len, default=key.partition("_")[0] + "_"
        )
        start, _, rest = template.partition(HOLE)
        return len(start) > len(own) or bool(rest.replace(HOLE, "").strip("_"))

    def counts(self, read: Read) -> bool:
        """Whether a read is of one of the project's own keys.

        Without a prefix, the keys of a build file or of another language are that only if they have a row.
        """
        is_listed = read.key in self._rows or bool(self.prefixes) or not is_beside_programs(read)
        return read.exact and is_listed and (self.holds(read.key) or read.key in self._rows)

    def counted(self, reads: ReadSet) -> set[str]:
        """The project's own keys that production code really reads."""
        return {read.key for read in reads.production if self.counts(read)}


def _shared_prefix(rows: Collection[str]) -> tuple[str, ...]:
    starts = Counter(key[: key.find("_", 1) + 1] for key in rows).most_common(1)
    return tuple(start for start, count in starts if start and count >= len(rows) * _MIN_PREFIX_SHARE)
