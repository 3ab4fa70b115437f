"""Messages over a QUIC connection: in order on its one stream, or as datagrams."""

import logging
import ssl
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.congestion.base import register_congestion_control
from aioquic.quic.congestion.reno import RenoCongestionControl
from aioquic.quic.connection import QuicConnection
from cryptography.hazmat.primitives.hashes import SHA256

from podrace.net.messages import DATAGRAMS, LONGEST_TEXT, FromClient, FromHost, Part
from podrace.support.errors import InputError

Address = tuple[Any, ...]
Send = Callable[[bytes, Address], object]

SILENCE_SECONDS = 10.0  # after which the other end is taken to have gone
LARGEST_DATAGRAM = 512
LARGEST_FROM_CLIENT, LARGEST_FROM_HOST = 4096, 60_000

_STREAM = 0
_LENGTH_BYTES = 2
_ON_PURPOSE = 0x706F64  # the error code that goes with a reason of our own
_LEAST_WINDOW = 16_000
FROM_CLIENT, FROM_HOST = msgspec.msgpack.Decoder(FromClient), msgspec.msgpack.Decoder(FromHost)


class _SteadyReno(RenoCongestionControl):
    """Reno's least window is under what a race sends in a long round trip, so on a lossy line
    controls would queue for ever. A race's small, fixed rate does not rise to fill a larger one."""

    @property
    def congestion_window(self) -> int:
        return self._window

    @congestion_window.setter
    def congestion_window(self, size: int) -> None:
        self._window = max(size, _LEAST_WINDOW)


register_congestion_control("podrace", _SteadyReno)
logging.getLogger("quic").addHandler(logging.NullHandler())  # or strangers could fill the terminal


def configuration(is_client: bool) -> QuicConfiguration:
    window = 8 * (LARGEST_FROM_HOST if is_client else LARGEST_FROM_CLIENT)
    return QuicConfiguration(
        alpn_protocols=["podrace"],
        congestion_control_algorithm="podrace",
        idle_timeout=SILENCE_SECONDS,
        is_client=is_client,
        max_data=window,
        max_stream_data=window,
        max_datagram_frame_size=LARGEST_DATAGRAM,
        verify_mode=ssl.CERT_NONE,  # the password vouches for the certificate
    )


class Allowance:
    """A token bucket: so many at once, and then so many a second."""

    def __init__(self, burst: float, rate: float) -> None:
        self._seconds_each, self._slack = 1 / rate, (burst - 1) / rate
        self._full_at = -float("inf")

    def has_any(self, now: float) -> bool:
        return self._full_at - now <= self._slack

    def take(self, now: float) -> bool:
        if allowed := self.has_any(now):
            self._full_at = max(self._full_at, now) + self._seconds_each
        return allowed


class Connection:
    """A damaged datagram is dropped. A damaged or flooded stream ends the connection."""

    def __init__(self, quic: QuicConnection, now: float) -> None:
        self.quic = quic
        self.certificate: bytes | None = None  # the host's fingerprint, once a client has it
        self.ids = {quic.host_cid}  # that its packets may carry
        self.heard = now  # when a message last came
        self.reason: str | None = None  # why it was ended; "" if it just fell silent
        is_client = quic.configuration.is_client
        self._decoder = FROM_HOST if is_client else FROM_CLIENT
        self._largest = LARGEST_FROM_HOST if is_client else LARGEST_FROM_CLIENT
        self._messages = Allowance(4000, 1000) if is_client else Allowance(100, 20)
        self._datagrams = Allowance(200, 100)
        self._unread = bytearray()

    @property
    def round_trip(self) -> tuple[float, float]:
        """Its mean, and how far it strays, in seconds."""
        measured = self.quic.get_statistics()
        return measured.smoothed_rtt or 0.0, measured.rtt_variance or 0.0

    def send(self, message: Part) -> None:
        content = msgspec.msgpack.encode(message)
        if not isinstance(message, DATAGRAMS):
            if self.quic.can_send_stream_data(_STREAM):
                self.quic.send_stream_data(_STREAM, len(content).to_bytes(_LENGTH_BYTES) + content)
        elif len(content) <= (self.quic.get_datagram_frame_capacity() or 0):
            self.quic.send_datagram_frame(content)

    def close(self, reason: str) -> None:
        """The other end learns the reason, unless that one packet is lost."""
        if self.reason is None:
            self.reason = reason
            self.quic.close(_ON_PURPOSE, reason_phrase=reason)

    def receive(self, packet: bytes, address: Address, now: float) -> Iterator[Part]:
        try:
            self.quic.receive_datagram(packet, address, now)
        except Exception:  # whatever one stranger can trip in TLS must not end everyone's race
            self.close("a packet could not be read")
        for message in self._read_events(now):
            if self.reason is None:
                self.heard = now
                yield message

    def transmit(self, send: Send, now: float) -> None:
        if (timer := self.quic.get_timer()) is not None and timer <= now:
            self.quic.handle_timer(now)
        for packet, address in self.quic.datagrams_to_send(now):
            send(packet, address)
        list(self._read_events(now))  # a timer brings no messages

    def _read_events(self, now: float) -> Iterator[Part]:
        while event := self.quic.next_event():
            match event:
                case events.DatagramFrameReceived(data) if self._datagrams.take(now):
                    if isinstance(message := decoded(data, self._decoder), DATAGRAMS):
                        yield message
                case events.StreamDataReceived(data, False, stream) if stream == _STREAM:
                    self._unread += data
                    yield from self._read_stream(now)
                case events.StreamDataReceived() | events.StreamReset():
                    self.close("a stream was misused")
                case events.HandshakeCompleted(peer_certificates=[certificate, *_]):
                    self.certificate = certificate.fingerprint(SHA256())
                case events.ConnectionIdIssued(connection_id):
                    self.ids.add(connection_id)
                case events.ConnectionIdRetired(connection_id):
                    self.ids.discard(connection_id)
                case events.ConnectionTerminated(code, _, reason) if self.reason is None:
                    self.reason = reason[:LONGEST_TEXT] if code == _ON_PURPOSE else ""

    def _read_stream(self, now: float) -> Iterator[Part]:
        while self.reason is None and len(self._unread) >= _LENGTH_BYTES:
            end = _LENGTH_BYTES + int.from_bytes(self._unread[:_LENGTH_BYTES])
            if end > self._largest:
                return self.close("a message was too long")
            if end > len(self._unread):
                break
            message = decoded(bytes(self._unread[_LENGTH_BYTES:end]), self._decoder)
            del self._unread[:end]
            if message is None or isinstance(message, DATAGRAMS):
                return self.close("a message was damaged")
            if not self._messages.take(now):
                return self.close("too many messages were sent")
            yield message


def decoded(content: bytes, decoder: msgspec.msgpack.Decoder[Any]) -> Part | None:
    try:
        message: Part = decoder.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, InputError):
        return None
    return message
