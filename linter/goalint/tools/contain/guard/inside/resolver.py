"""The stand-in resolver: a DNS server on the sandbox's own loopback, which answers from a table and asks nobody."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import struct
import threading
from collections.abc import Collection, Mapping, Sequence

_HEADER = struct.Struct("!HHHHHH")
_RECORD = struct.Struct("!HHHIH")
_RECORD_TYPES = {4: 1, 6: 28}  # A and AAAA, by IP version.
_RESPONSE, _SERVER_FAILURE, _NO_SUCH_NAME = 0x8580, 2, 3
_SAME_NAME = 0xC000 | _HEADER.size
"""A compression pointer to the name in the question."""


class Resolver:
    def __init__(self, zone: Mapping[str, Sequence[str]]) -> None:
        """`zone` has the addresses of each name."""
        self._zone = zone
        self.failing: Collection[str] = ()
        """The names that get SERVFAIL for now."""
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 53))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            query, client = self._socket.recvfrom(4096)
            with contextlib.suppress(IndexError, struct.error):
                self._socket.sendto(self._answer(query), client)

    def _answer(self, query: bytes) -> bytes:
        labels, end = [], _HEADER.size
        while length := query[end]:
            labels.append(query[end + 1 : end + 1 + length].decode("latin-1").lower())
            end += 1 + length
        name, (wanted, record_class) = ".".join(labels), struct.unpack_from("!HH", query, end + 1)
        code = _SERVER_FAILURE if name in self.failing else 0 if name in self._zone else _NO_SUCH_NAME
        records = [
            _RECORD.pack(_SAME_NAME, wanted, record_class, 0, len(address.packed)) + address.packed
            for address in map(ipaddress.ip_address, () if code else self._zone[name])
            if _RECORD_TYPES[address.version] == wanted
        ]
        header = _HEADER.pack(_HEADER.unpack_from(query)[0], _RESPONSE | code, 1, len(records), 0, 0)
        return b"".join([header, query[_HEADER.size : end + 5], *records])
