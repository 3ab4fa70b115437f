"""A player's end: it joins, keeps the lobby, the ledger and the host's time, and sends controls."""

from collections import deque
from typing import Any

from aioquic.quic.connection import QuicConnection
from msgspec.structs import replace

from podrace.net import LONGEST_NICKNAME, messages
from podrace.net.connection import SILENCE_SECONDS, Address, Connection, Send, configuration
from podrace.net.content import sendable
from podrace.net.ledger import CONTROL_BYTES, Ledger
from podrace.net.messages import FRAMES_PER_DIGEST, GAME_SECONDS_PER_REAL, our_version
from podrace.net.password import Exchange
from podrace.rules.clock import FRAME_LENGTH
from podrace.support.fixed import LARGEST, ONE

JOINING_SECONDS = 30.0

_SPARE_SECONDS = 0.05  # controls wait for the next tick, and its packet may be lost
_CLOCK_SAMPLES = 64
_CLOCK_SLEW = 0.04  # the race runs at most so much faster or slower while it finds its place
_CLOCK_JUMP_SECONDS = 0.25
_REPEATED_FRAMES, _MOST_FRAMES_SENT = 12, 64
_HEARTBEAT_SECONDS, _STATUS_SECONDS = 0.25, 0.1


class RaceClock:
    """Runs so far ahead of the host's that controls reach the host just before their frame."""

    def __init__(self) -> None:
        self._samples: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._offset: float | None = None
        self._adjusted = 0.0

    def seconds(self, now: float) -> float | None:
        """The game's, from the start signal. None until the countdown begins."""
        return None if self._offset is None else (now + self._offset) * GAME_SECONDS_PER_REAL

    def hear(self, seconds: float, round_trip: tuple[float, float], now: float) -> None:
        self._samples.append(seconds / GAME_SECONDS_PER_REAL - now)
        mean, stray = round_trip
        # The sample that was least delayed says most about the host's clock.
        wanted = max(self._samples) + mean + 2 * stray + _SPARE_SECONDS
        if self._offset is None or abs(wanted - self._offset) > _CLOCK_JUMP_SECONDS:
            self._offset = wanted
        else:
            most = _CLOCK_SLEW * (now - self._adjusted)
            self._offset += min(max(wanted - self._offset, -most), most)
        self._adjusted = now


class Entry:
    """A player's part in one race."""

    def __init__(self, start: messages.Start) -> None:
        self.ledger, self.clock = Ledger(start), RaceClock()
        self.streamed = 0  # frames; datagrams can have brought more
        self._driven, self._sent = (0, b""), 0

    def drive(self, frame: int, controls: bytes) -> None:
        end, earlier = self._driven
        kept = earlier[-CONTROL_BYTES * (_MOST_FRAMES_SENT - 1) :] if frame == end else b""
        self._driven = frame + 1, kept + controls

    def latest_controls(self) -> messages.Driven:
        """Each frame's are in several datagrams running, and are never asked for again."""
        end, controls = self._driven
        count = min(end - self._sent + _REPEATED_FRAMES, len(controls) // CONTROL_BYTES)
        self._sent = end
        latest = controls[-CONTROL_BYTES * count :]
        return messages.Driven(self.ledger.start.race, end - count, latest)


class Client:
    """One thread calls `receive` and `tick`. Another may read, `say` things and drive an entry."""

    def __init__(self, send: Send, host: Address, password: str, name: str, now: float) -> None:
        self.status = messages.Status(sendable(name, LONGEST_NICKNAME))
        self.lobby: messages.Lobby | None = None
        self.entry: Entry | None = None  # in the latest race
        self.ended: str | None = None  # why
        self._send, self._host, self._password = send, host, password
        self._gives_up = now + JOINING_SECONDS
        self._is_answered = False
        self._dial(now)

    def _dial(self, now: float) -> None:
        self.connection = Connection(QuicConnection(configuration=configuration(True)), now)
        self.connection.quic.connect(self._host, now)
        self._exchange: Exchange | None = None
        self._is_trusted = False  # the host has proved the password
        self._said: messages.Status | None = None
        self._next_status = self._next_heartbeat = now

    def say(self, **status: Any) -> None:
        self.status = replace(self.status, **status)

    def silence(self, now: float) -> float:
        return now - self.connection.heard

    def receive(self, packet: bytes, address: Address, now: float) -> None:
        self._is_answered |= address == self._host
        for message in self.connection.receive(packet, address, now):
            if not (self._take if self._is_trusted else self._greet)(message, now):
                self.connection.close("the host sent a message that makes no sense")

    def tick(self, now: float) -> None:
        connection = self.connection
        if self._is_trusted:
            self._report(now)
        elif connection.certificate and self._exchange is None:
            self._exchange = Exchange(self._password, connection.certificate, is_host=False)
            connection.send(messages.Hello(our_version(), self._exchange.key))
        if self.lobby is None and now > self._gives_up:
            connection.close("the host took too long to let you in")
        connection.transmit(self._send, now)
        if connection.reason is None or self.ended:
            return
        if connection.reason:
            self.ended = sendable(connection.reason)
        elif self.lobby:
            self.ended = f"nothing has come from the host for {SILENCE_SECONDS:.0f} seconds"
        elif self._is_answered:
            self._dial(now)  # a bad line can outlast the handshake's patience
        else:
            self.ended = "nobody answers. Check the address, and that its UDP port is forwarded"

    def close(self, now: float) -> None:
        """The host is told what this player lacks, if anything."""
        self.connection.close(self.status.lacks)
        self.connection.transmit(self._send, now)

    def _greet(self, message: messages.Part, now: float) -> bool:
        """Until it has proved the password, a host is believed in nothing but a refusal."""
        match message, self._exchange:
            case messages.Refusal(reason), _:
                self.connection.close(reason or "the host refuses")
            case messages.Hello(_, key), Exchange(proof=b"") as exchange:
                exchange.take_key(key)
                self.connection.send(messages.Proof(exchange.proof))
            case messages.Proof(proof), Exchange() as exchange:
                self._is_trusted = exchange.accepts(proof)
                if not self._is_trusted:
                    self.connection.close("this host does not know the password")
            case _:
                return isinstance(message, messages.Latest)
        return True

    def _take(self, message: messages.Part, now: float) -> bool:
        """Whether it made sense."""
        match message:
            case messages.Refusal():
                return self._greet(message, now)
            case messages.Lobby(_, _, members, you) if you < len(members):
                self.lobby = message
            case messages.Start(grid=grid, car=car) if car < len(grid) and grid[car].player:
                self.entry = Entry(message)
            case messages.Latest(number, ticks, first, rows):
                entry = self.entry
                if entry and number == entry.ledger.start.race and _fits(entry.ledger, first, rows):
                    entry.ledger.add(first, rows)
                    entry.clock.hear(ticks / ONE, self.connection.round_trip, now)
            case messages.Confirmed(rows, digests) if entry := self.entry:
                ledger, first = entry.ledger, entry.streamed
                entry.streamed += len(rows) // ledger.row_bytes
                count = entry.streamed // FRAMES_PER_DIGEST - len(ledger.digests)
                if len(digests) != count or not _fits(ledger, first, rows):
                    return False
                ledger.add(first, rows)
                ledger.digests += digests
            case messages.RaceOver(digest) if self.entry and digest:
                self.entry.ledger.last_digest = digest
            case _:
                return False
        return True

    def _report(self, now: float) -> None:
        if (status := self.status) != self._said and now >= self._next_status:
            self.connection.send(status)
            self._said, self._next_status = status, now + _STATUS_SECONDS
        if (entry := self.entry) and entry.ledger.last_digest is None:
            self.connection.send(entry.latest_controls())
        elif now >= self._next_heartbeat:
            self.connection.send(messages.Driven(0, 0, b""))
            self._next_heartbeat = now + _HEARTBEAT_SECONDS


def _fits(ledger: Ledger, first: int, rows: bytes) -> bool:
    """Whole frames, in a race that is not over, which the game's clock can hold."""
    frames, left_over = divmod(len(rows), ledger.row_bytes)
    return not left_over and not ledger.last_digest and (first + frames) * FRAME_LENGTH <= LARGEST
