"""Tells how much an entry of a spec's allowlist lets in, from its text alone. No name is looked up."""

from __future__ import annotations

import os
import posixpath
import re
import socket
from ipaddress import IPv4Network, IPv6Network, ip_network

_EVERY_HOST = ("*", "**", "*:*", "*.*", "0.0.0.0/0", "::/0")
_INTERNAL_RANGES = {
    # A connection to the unspecified address goes to loopback.
    "loopback": ("127.0.0.0/8", "0.0.0.0/32", "::1/128", "::/128"),
    "link-local": ("169.254.0.0/16", "fe80::/10"),
    "private": ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"),
}
_HOME_VARIABLE = r"^(?:~[\w.-]*|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/|$)"
"""Matches the start of `~/work`, `~ann` and `${HOME}`."""
_HOME_FOLDER = r"/root|/(?:home|Users)(?:/[^/]+)?"
"""Matches `/home/ann`, and `/home`, which holds it."""


def is_every_host(entry: str) -> bool:
    return entry.strip() in _EVERY_HOST


def internal_range(entry: str) -> str | None:
    """The kind of internal address that an entry covers: `private` for `10.*`, `loopback` for `http://[::1]:80`."""
    host = _host(entry)
    if host == "localhost" or host.endswith(".localhost"):
        return "loopback"
    if network := _network(host):
        for kind, ranges in _INTERNAL_RANGES.items():
            if any(each.version == network.version and each.overlaps(network) for each in map(ip_network, ranges)):
                return kind
    return None


def _host(entry: str) -> str:
    """The entry without its scheme, user, port and path. A prefix length, as in `10.0.0.0/8`, stays."""
    _, scheme, rest = entry.strip().lower().rpartition("://")
    authority, _, path = rest.partition("/")
    host = authority.rpartition("@")[2]
    if host.startswith("["):
        host = host[1:].partition("]")[0]
    elif host.count(":") == 1:
        host = host.partition(":")[0]
    return f"{host}/{path}" if path.isdecimal() and not scheme else host.removesuffix(".")


def _network(host: str) -> IPv4Network | IPv6Network | None:
    if wildcard := re.fullmatch(r"((?:\d+\.){1,3})\*(?:\.\*)*", host):  # Matches `192.168.*.*`.
        given = wildcard[1].count(".")
        host = f"{wildcard[1]}{'.'.join('0' * (4 - given))}/{8 * given}"
    try:
        # `inet_aton` reads the decimal, octal, hex and short spellings.
        network = ip_network(host if ":" in host or "/" in host else socket.inet_aton(host), strict=False)
    except (OSError, ValueError):
        return None
    if isinstance(network, IPv6Network) and (mapped := network.network_address.ipv4_mapped):
        return IPv4Network((mapped, network.prefixlen - 96))
    return network


def is_every_path(root: str) -> bool:
    """True of `/`, `/tmp/..`, `/*` and `C:/`."""
    return _folder(root) == "/"


def holds_a_home(root: str) -> bool:
    """True of `~`, `/home/ann`, `C:\\Users` and this user's own home folder, and not of `~/jail`."""
    folder = _folder(root)
    return bool(re.fullmatch(_HOME_FOLDER, folder)) or folder == _folder(os.path.expanduser("~"))


def _folder(root: str) -> str:
    """An absolute root in normal form, without a drive or a closing wildcard. A relative one gives nothing."""
    path = re.sub(r"^[A-Za-z]:", "", root.strip()).replace("\\", "/")
    path = re.sub(_HOME_VARIABLE, "/home/user", path)
    return "/" + re.sub(r"(?:/\**)+$", "", posixpath.normpath(path)).lstrip("/") if path.startswith("/") else ""
