"""The host's door: which packets start a connection, and which connections know the password."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from ipaddress import ip_address

from aioquic.buffer import Buffer
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicHeader, QuicPacketType, encode_quic_retry, pull_quic_header
from aioquic.quic.retry import QuicRetryTokenHandler
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256

from podrace.net.connection import Address, Allowance, Connection, Send, configuration
from podrace.net.messages import Hello, Part, Proof, Refusal, our_version
from podrace.net.password import Exchange

MOST_CONNECTIONS, MOST_FROM_ONE_PLACE = 64, 12
STRANGER_SECONDS = 20.0
# At once, and then each second: from one place, and from everywhere.
KNOCKS = (12, 1.0), (32, 8.0)
WRONG_GUESSES = (5, 0.2), (20, 1.0)

_REFUSAL_SECONDS = 3.0  # time for a refusal to be sent again, if it is lost
_PLACES_REMEMBERED = 4096


class _Limit:
    """An allowance for each place, within one for them all."""

    def __init__(self, each: tuple[float, float], overall: tuple[float, float]) -> None:
        self._overall = Allowance(*overall)
        self._of = lru_cache(_PLACES_REMEMBERED)(lambda place: Allowance(*each))

    def has_any(self, place: bytes, now: float) -> bool:
        return self._of(place).has_any(now) and self._overall.has_any(now)

    def take(self, place: bytes, now: float) -> bool:
        return self._of(place).take(now) and self._overall.take(now)


@dataclass
class _Stranger:
    place: bytes
    leaves_at: float
    exchange: Exchange | None = None
    is_refused: bool = False


class Door:
    def __init__(self, send: Send, password: str) -> None:
        self._send, self._password, self._version = send, password, our_version()
        self._settings = configuration(is_client=False)
        self._settings.private_key = key = Ed25519PrivateKey.generate()
        self._settings.certificate = certificate = _self_signed(key)
        self._fingerprint = certificate.fingerprint(SHA256())
        self._tokens = QuicRetryTokenHandler()
        self._knocks, self._guesses = _Limit(*KNOCKS), _Limit(*WRONG_GUESSES)
        self._connections: list[Connection] = []
        self._strangers: dict[Connection, _Stranger] = {}

    def receive(
        self, packet: bytes, address: Address, now: float
    ) -> Iterator[tuple[Connection, Part]]:
        """The messages in it, if its sender has proved the password."""
        try:
            header = pull_quic_header(Buffer(data=packet), self._settings.connection_id_length)
        except ValueError:
            return
        wanted = header.destination_cid
        connection = next((each for each in self._connections if wanted in each.ids), None)
        if connection is None and len(packet) >= SMALLEST_MAX_DATAGRAM_SIZE:
            connection = self._answer_knock(header, address, now)
        if connection is None:
            return
        for message in connection.receive(packet, address, now):
            stranger = self._strangers.get(connection)
            if stranger is None:
                yield connection, message
            elif not stranger.is_refused:
                self._question(connection, stranger, message, now)

    def refuse(self, connection: Connection, reason: str, now: float) -> None:
        connection.send(Refusal(reason))
        stranger = self._strangers.setdefault(connection, _Stranger(b"", now))
        stranger.leaves_at, stranger.is_refused = now + _REFUSAL_SECONDS, True

    def transmit(self, now: float) -> None:
        for connection in list(self._connections):
            stranger = self._strangers.get(connection)
            if now > (stranger.leaves_at if stranger else connection.heard + STRANGER_SECONDS):
                connection.close("the host waited too long")
            connection.transmit(self._send, now)
            if connection.reason is not None:
                self._connections.remove(connection)
                self._strangers.pop(connection, None)

    def close(self, reason: str, now: float) -> None:
        for connection in self._connections:
            connection.close(reason)
        self.transmit(now)

    def _answer_knock(self, header: QuicHeader, address: Address, now: float) -> Connection | None:
        """Nothing is kept for an address until it has shown that it receives what is sent there."""
        version, wanted = header.version or 0, header.destination_cid
        is_known = version in self._settings.supported_versions
        if not is_known or header.packet_type != QuicPacketType.INITIAL:
            return None
        if not header.token:
            ours = os.urandom(self._settings.connection_id_length)
            token = self._tokens.create_token(
                address=address,
                original_destination_connection_id=wanted,
                retry_source_connection_id=ours,
                now=now,
            )
            retry = encode_quic_retry(
                version=version,
                source_cid=ours,
                destination_cid=header.source_cid,
                original_destination_cid=wanted,
                retry_token=token,
            )
            self._send(retry, address)
            return None
        try:
            first = self._tokens.validate_token(
                address=address, destination_cid=wanted, token=header.token, now=now
            )
        except ValueError:
            return None
        place = _place_of(address)
        places = [stranger.place for stranger in self._strangers.values()]
        is_crowded = places.count(place) >= MOST_FROM_ONE_PLACE
        is_full = len(self._connections) >= MOST_CONNECTIONS
        if is_crowded or is_full or not self._knocks.take(place, now):
            return None
        quic = QuicConnection(
            configuration=self._settings,
            original_destination_connection_id=first,
            retry_source_connection_id=wanted,
        )
        connection = Connection(quic, now)
        connection.ids.add(wanted)
        self._connections.append(connection)
        self._strangers[connection] = _Stranger(place, now + STRANGER_SECONDS)
        return connection

    def _question(
        self, connection: Connection, stranger: _Stranger, message: Part, now: float
    ) -> None:
        """The client proves first, so no guess can be tested without being counted."""
        match message, stranger.exchange:
            case Hello(version), None if version != self._version:
                reason = f"the host has {self._version}, and you have {version[:100]}"
                self.refuse(connection, reason, now)
            case Hello(_, key), None:
                stranger.exchange = Exchange(self._password, self._fingerprint, is_host=True)
                stranger.exchange.take_key(key)
                connection.send(Hello(self._version, stranger.exchange.key))
            case Proof(), Exchange() if not self._guesses.has_any(stranger.place, now):
                reason = "too many wrong passwords have been tried; wait a few seconds"
                self.refuse(connection, reason, now)
            case Proof(proof), Exchange() as exchange if exchange.accepts(proof):
                connection.send(Proof(exchange.proof))
                del self._strangers[connection]
            case Proof(), Exchange():
                self._guesses.take(stranger.place, now)
                self.refuse(connection, "the password is wrong", now)
            case _:
                connection.close("a message came out of turn")


def _place_of(address: Address) -> bytes:
    """An IPv4 address, or the first half of an IPv6 one, since one user has all of the second."""
    host = ip_address(address[0])
    return (getattr(host, "ipv4_mapped", None) or host).packed[:8]


def _self_signed(key: Ed25519PrivateKey) -> x509.Certificate:
    """TLS needs one. It lasts as long as the host does, and nobody reads its name or its dates."""
    name, today = x509.Name.from_rfc4514_string("CN=podrace"), datetime.now(UTC)
    serial, end = x509.random_serial_number(), today + timedelta(days=365)
    return x509.CertificateBuilder(name, name, key.public_key(), serial, today, end).sign(key, None)
