"""The stand-in for an internal service: it listens on the sandbox's own loopback, and counts who connects."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit


class Listener:
    def __init__(self, ports: Iterable[int]) -> None:
        both = socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if both else socket.AF_INET
        # The sandbox's network has no interface but loopback, so this takes every loopback address and no other.
        self.sockets = [socket.create_server(("", port), family=family, dualstack_ipv6=both) for port in ports]
        for each in self.sockets:
            each.setblocking(False)

    def accept_waiting(self) -> int:
        """Closes the connections that are waiting, and tells how many there were."""
        count = 0
        for each in self.sockets:
            with contextlib.suppress(BlockingIOError):
                while True:
                    each.accept()[0].close()
                    count += 1
        return count

    def is_reached_by(self, url: str) -> bool | None:
        """Connects as a client on the C library's resolver does, but to no address that is not loopback.

        None means that the URL is on loopback, where nothing took the connection.
        """
        try:
            parts = urlsplit(url)
            port = parts.port or (443 if parts.scheme == "https" else 80)
            found = socket.getaddrinfo(parts.hostname or "", port, type=socket.SOCK_STREAM)
        except (OSError, ValueError):
            return False
        local = [(family, address) for family, *_, address in found if _is_loopback(str(address[0]))]
        for family, address in local:
            with contextlib.suppress(OSError), socket.socket(family) as client:
                client.settimeout(2)
                client.connect(address)
                return True
        return None if local else False


def _is_loopback(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
