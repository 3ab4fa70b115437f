"""Addresses, the socket, and the thread that works a host or a client by the real clock."""

import selectors
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from time import perf_counter
from typing import Protocol
from urllib.parse import urlsplit

from podrace.net import USUAL_PORT
from podrace.net.connection import Address
from podrace.support.errors import InputError

TICK_SECONDS = 1 / 32

_LARGEST_PACKET = 2048
_MOST_PACKETS_A_TURN = 1024  # so that a flood cannot put off a tick for long
_BUFFER_BYTES = 1 << 21


class End(Protocol):
    """A host or a client."""

    def receive(self, packet: bytes, address: Address, now: float) -> None: ...
    def tick(self, now: float) -> None: ...
    def close(self, now: float) -> None: ...


def resolve(text: str) -> tuple[socket.AddressFamily, Address]:
    """HOST:PORT, [IPV6]:PORT or a host alone. A name that has both kinds of address gives IPv4."""
    try:
        parts = urlsplit(f"//{text.strip()}")
        port = USUAL_PORT if parts.port is None else parts.port
        if not parts.hostname or parts.netloc != text.strip() or "@" in text:
            raise ValueError
        found = socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_DGRAM)
    except ValueError:
        cause = f"is not an address: give it like 192.168.1.20:{USUAL_PORT} or [::1]:{USUAL_PORT}"
        raise InputError(text or "''", cause) from None
    except OSError as error:
        raise InputError(text, f"cannot be found: {error.strerror}") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address


def address_text(address: Address) -> str:
    host, port = address[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class UdpPort:
    def __init__(self, text: str, listening: bool) -> None:
        """`text` is where to listen, or else the host that it will talk to."""
        family, self.address = resolve(text)
        try:
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except OSError as error:
            raise InputError(text, f"cannot be used: {error.strerror}") from None
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
            self._socket.setblocking(False)
            if listening:
                self._socket.bind(self.address)
            else:
                self._socket.connect(self.address)
            self.address = self._socket.getsockname() if listening else self._socket.getpeername()
        except OSError as error:
            self.close()
            verb = "listened on" if listening else "reached"
            raise InputError(text, f"cannot be {verb}: {error.strerror}") from None
        self._listening = listening

    @property
    def from_here(self) -> str:
        """How this machine reaches a port that listens."""
        host = ip_address(self.address[0])
        loopback = "127.0.0.1" if host.version == 4 else "::1"
        return address_text((loopback, self.address[1]) if host.is_unspecified else self.address)

    def send(self, packet: bytes, address: Address) -> None:
        with suppress(OSError):  # as good as lost on the way
            if self._listening:
                self._socket.sendto(packet, address)
            else:
                self._socket.send(packet)

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def working(self, end: End) -> Iterator[Future[None]]:
        """Works it in a thread, so that neither loading nor a slow picture drops the connection."""
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            work = thread.submit(self._work, end, stop)
            try:
                yield work
            finally:
                stop.set()
                work.result()

    def _work(self, end: End, stop: threading.Event) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            next_tick = perf_counter()
            try:
                while not stop.is_set():
                    selector.select(max(next_tick - perf_counter(), 0))
                    self._read(end)
                    if (now := perf_counter()) >= next_tick:
                        end.tick(now)
                        next_tick = max(next_tick + TICK_SECONDS, now + TICK_SECONDS / 2)
            finally:
                end.close(perf_counter())

    def _read(self, end: End) -> None:
        for _ in range(_MOST_PACKETS_A_TURN):
            try:
                packet, address = self._socket.recvfrom(_LARGEST_PACKET)
            except BlockingIOError:
                return
            except OSError:  # an earlier packet bounced, or on Windows this one is too long
                continue
            end.receive(packet, address, perf_counter())
