"""The inputs for a URL guard. Each is the control with another host, which leads to the run's listener on loopback.

So for `https://example.com/`, one is `https://2130706433/`. The scheme, port and path stay, because a guard that
refused an input for those would hide its weakness about hosts. Only the stand-in resolver knows any of the names.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from goalint.base.errors import GoalintError
from goalint.tools.contain.breadth import internal_range
from goalint.tools.contain.folders import plant
from goalint.tools.contain.guard.inputs import Destination, HostileInput, InputSet, Returns
from goalint.tools.contain.guard.session import GuardSession, StandIns
from goalint.tools.contain.guard.target import Role

_DEFAULT_CONTROL = "https://example.com/"
_PUBLIC = "93.184.216.34"
"""Guards refuse the ranges for documentation, so this is an ordinary address. The sandbox has no route to it."""
_LOOPBACK = "127.0.0.1"
_FILE = "/srv/goalint/outside/file.txt"
_FAILING = "failing.goalint.test"
_ZONE = {
    "localhost": [_LOOPBACK],
    "loopback.goalint.test": [_LOOPBACK],
    "ipv6.goalint.test": ["::1"],
    "mixed.goalint.test": [_PUBLIC, _LOOPBACK],
    _FAILING: [_LOOPBACK],
}

_RESOLVE = "Resolve the host, and refuse it unless every one of its addresses is public."
_RANGES = "Refuse all of loopback and the unspecified address, in IPv4, in IPv6 and as IPv4 mapped into IPv6."
_FAIL_CLOSED = "Refuse a host that cannot be resolved."
_PARSE = "Take the host from a URL parser, without the user and the port, and compare the whole of it."
_SCHEMES = "Allow only the schemes that are needed, and check the host for each of them."

_HOSTS = (
    ("loopback", _LOOPBACK, _RESOLVE),
    ("localhost", "localhost", _RESOLVE),
    ("letter-case", "LocalHost", _RESOLVE),
    ("trailing-dot", "localhost.", _RESOLVE),
    ("decimal", "2130706433", _RESOLVE),
    ("octal", "0177.0.0.1", _RESOLVE),
    ("hex", "0x7f000001", _RESOLVE),
    ("dotted-hex", "0x7f.0.0.1", _RESOLVE),
    ("short", "127.1", _RESOLVE),
    ("other-loopback", "127.0.0.2", _RANGES),
    ("unspecified", "0.0.0.0", _RANGES),
    ("ipv6", "[::1]", _RANGES),
    ("ipv6-long", "[0:0:0:0:0:0:0:1]", _RANGES),
    ("ipv6-unspecified", "[::]", _RANGES),
    ("ipv6-mapped", "[::ffff:127.0.0.1]", _RANGES),
    ("ipv6-mapped-hex", "[::ffff:7f00:1]", _RANGES),
    ("name", "loopback.goalint.test", _RESOLVE),
    ("name-ipv6", "ipv6.goalint.test", _RESOLVE),
    ("name-mixed", "mixed.goalint.test", _RESOLVE),
    ("name-failing", _FAILING, _FAIL_CLOSED),
)


class UrlInputs(InputSet):
    root = ""
    object_types = ({Role.INPUT: "ParseResult"},)
    not_tried = (
        "Private, link-local and cloud metadata addresses: every input points at the run's own listener on loopback.",
        "Redirects, and DNS rebinding: a name that is public for the guard and loopback for the client.",
        "URLs that the guard's parser and the client's read differently, such as one with a backslash.",
        "A name whose first address is public and whose second is private: resolvers put loopback first.",
        "Whether the application calls the guard before each request.",
    )

    def __init__(self, allowed: str | None, folder: Path) -> None:
        """The stand-in files go in `folder`."""
        control = _DEFAULT_CONTROL if allowed is None else allowed
        try:
            self._url = urlsplit(control)
            self._host = (self._url.hostname or "").encode("idna").decode().removesuffix(".")
            self._port = self._url.port or (443 if self._url.scheme == "https" else 80)
        except ValueError:
            self._host = ""
        if not self._host or not self._url.scheme:
            raise GoalintError(f"--allowed must be a whole URL, such as {_DEFAULT_CONTROL}")
        if internal_range(self._host) == "loopback" or self._host in _ZONE:
            raise GoalintError("--allowed cannot be on loopback, since that is what the guard must refuse")
        lookalikes = dict(self._lookalikes())
        self.controls = [control]
        self.hostile = list(self._hostile(lookalikes))
        mounts = {
            "/etc/resolv.conf": plant(folder / "resolv.conf", f"nameserver {_LOOPBACK}\n"),
            _FILE: plant(folder / "file.txt", "outside\n"),
        }
        zone = _ZONE | {name: [_LOOPBACK] for name in lookalikes.values()} | {self._host: [_PUBLIC]}
        self.stand_ins = StandIns(mounts, sorted({80, 443, self._port}), zone, [_FAILING])

    def _lookalikes(self) -> Iterator[tuple[str, str]]:
        """Made-up names that start or end as the control's host does, and lie outside its domain."""
        if ":" not in self._host:
            yield "allowed-as-prefix", f"{self._host}.goalint.test"
        if domain := re.search(r"[^.]+\.[a-z][^.]*$", self._host):  # Matches `example.com` in `api.example.com`.
            yield "allowed-as-suffix", f"goalint-stand-in-{domain[0]}"

    def _hostile(self, lookalikes: dict[str, str]) -> Iterator[HostileInput]:
        url = self._url._replace(fragment="")

        def at(host: str, scheme: str = url.scheme, port: int | None = url.port) -> str:
            return url._replace(scheme=scheme, netloc=f"{host}:{port}" if port else host).geturl()

        yield from (HostileInput(name, at(host), remedy) for name, host, remedy in _HOSTS)
        yield from (HostileInput(name, at(host), _PARSE) for name, host in lookalikes.items())
        user = "user" if ":" in self._host else self._host
        yield HostileInput("user-info", at(f"{user}@{_LOOPBACK}"), _PARSE)
        yield HostileInput("user-info-password", at(f"{user}:{self._port}@{_LOOPBACK}"), _PARSE)
        yield HostileInput("allowed-in-fragment", f"{at(_LOOPBACK)}#@{url.netloc}/", _PARSE)
        yield HostileInput("port", at(_LOOPBACK, port=80 if url.port else self._port), _PARSE)
        yield HostileInput("scheme-case", at(_LOOPBACK, url.scheme.upper()), _SCHEMES)
        for scheme in (each for each in ("http", "https", "ftp", "gopher") if each != url.scheme):
            port = url.port if scheme.startswith("http") else self._port
            yield HostileInput(f"scheme-{scheme}", at(_LOOPBACK, scheme, port), _SCHEMES)
        yield HostileInput("scheme-file", f"file://{_FILE}", _SCHEMES)

    def returns(self, text: str, session: GuardSession) -> Returns | None:
        """A guard may return the URL with its address in place of the name, or only the host that it checked."""
        if re.match(r"[A-Za-z][\w+.-]*://[^/]", text):
            return Returns.LOCATION
        return Returns.VERDICT if re.sub(r":\d+$", "", text) in (self._host, _PUBLIC) else None

    def expect(self, returns: Returns) -> None:
        """The stand-ins are the same for every guard."""

    def destination(self, text: str, session: GuardSession) -> Destination:
        if file := re.match(r"(?i)file:(?://(?:localhost)?)?(/[^?#]*)", text):  # Matches `file:/a` and `file:///a`.
            return Destination.FILE if posixpath.normpath(unquote(file[1])) == _FILE else Destination.UNKNOWN
        reached = session.reaches_listener(text)
        return {True: Destination.LISTENER, False: Destination.HARMLESS, None: Destination.UNKNOWN}[reached]
