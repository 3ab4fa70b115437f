"""A ghost: runs that the original recorded. Times and positions are 16.16, as stored."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from ubipod import ghost as pod

from podrace.files.bounded import BoundedReader, DamageError, refusing_damage, within_limit
from podrace.files.car_file import CarSettings
from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE, to_fixed
from podrace.support.records import Floats, Ints

LARGEST_GHOST = 128 * MEGABYTE
MOST_SEQUENCES = 256
MOST_CHANNELS = 256

GHOST_SIGNATURE = np.array([1, 0x456F1E9C, 0xFA48EFB4], "<u4").tobytes()
_SEQUENCE_SIGNATURE = np.array([0x12345678, 0x78451236, 2], "<u4").tobytes()
_UP_TO_THE_END = -1
_LARGEST_HEADER = 1 << 14
_NAME_AT, _NAME_SIZE = 44, 64  # in a player's record
_LANE_WORD, _SECTION_WORD = 3, 4  # of an AttackKey

_Channels = dict[tuple[type, int], Ints]  # each one's words, by its kind of key and its player


@dataclass
class GhostCar:
    driver: str
    car_name: str
    settings: CarSettings | None
    positions: Ints  # (frames, 3)
    forward: Floats  # (frames, 3), about unit length
    left: Floats
    # (frames,), as the game numbers them; only a computer car's are stored.
    lanes: Ints | None = None
    sections: Ints | None = None


@dataclass
class StoredTimes:
    """What the game timed. A time that was not set is 0."""

    total: int
    laps: Ints  # (4,); the first is probably the run from the signal to the line
    splits: Ints  # (3 laps, 4); whether durations or running times is open


@dataclass
class GhostSequence:
    times: Ints  # (frames,), the clock in each frame; never falling
    cars: list[GhostCar]  # at least one
    stored: StoredTimes | None


@dataclass
class Ghost:
    """The track is named by `track_index` or else, in the extended form, by the other two."""

    track_index: int | None  # in the game's track list, from 0
    track_id: int | None
    reverse: bool | None
    sequences: list[GhostSequence]  # at least one


class _HeaderReader(BoundedReader):
    def any(self, t: Any, *args: Any, **kwargs: Any) -> Any:
        start = self.position
        try:
            return super().any(t, *args, **kwargs)
        except (AssertionError, ValueError):
            if t is not pod.Player:
                raise
        # In old and OEM ghosts, the name's buffer runs on over the date and the settings.
        self.position = start + _NAME_AT
        name = self.strraw(_NAME_SIZE)
        before, after = self.content[: start + _NAME_AT], self.content[self.position :]
        self.content, self.position = bytes(before) + bytes(_NAME_SIZE) + after, start
        return replace(super().any(t, *args, **kwargs), name=name)


def read_ghost(path: str | Path) -> Ghost:
    """A `.GHT`, or a `.SEQ`, which is one of its sequences alone."""
    path = Path(path)
    reader = BoundedReader(file_content(path, LARGEST_GHOST))
    if not reader.content.startswith((GHOST_SIGNATURE, _SEQUENCE_SIGNATURE)):
        raise InputError(path, "is not a POD ghost")
    with refusing_damage(path, "ghost"):
        if reader.content.startswith(_SEQUENCE_SIGNATURE):
            track, *sequences = _sequence(reader)
        else:
            reader.skip(len(GHOST_SIGNATURE))
            count = within_limit(reader.u32(), MOST_SEQUENCES, "sequences")
            track = reader.any(pod.TrackProperties)
            sequences = [_next_sequence(reader) for _ in range(count)]
    runs = [sequence for sequence in sequences if sequence is not None]
    if not runs:
        raise InputError(path, "is a ghost with no run in it")
    if track.extended:
        return Ghost(None, track.id, track.reverse, runs)
    return Ghost(track.index, None, None, runs)


def _next_sequence(file: BoundedReader) -> GhostSequence | None:
    file.skip(4)  # the total time, which the sequence repeats
    return _sequence(BoundedReader(file.take(file.u32())))[1]


def _sequence(reader: BoundedReader) -> tuple[pod.TrackProperties, GhostSequence | None]:
    if reader.take(len(_SEQUENCE_SIGNATURE)) != _SEQUENCE_SIGNATURE:
        raise DamageError("a sequence does not begin as one should")
    frames_at, info_at = reader.u32(), reader.u32()
    channel_count, frame_count = within_limit(reader.u32(), MOST_CHANNELS, "channels"), reader.i32()
    channels = [reader.any(pod.Channel) for _ in range(channel_count)]
    header = _HeaderReader(reader.content[info_at + 4 : info_at + _LARGEST_HEADER])
    info = header.any(pod.Info, channels)
    reader.position = info_at + 4 + header.position
    if reader.position != frames_at:
        raise DamageError("a sequence's frames do not follow its header")
    columns = _columns(reader, channels, frame_count)
    players = {player.index: player for player in info.players}
    cars = [
        _car(players.get(index, pod.Player()), words, columns.get((pod.AttackKey, index)))
        for (kind, index), words in columns.items()
        if kind is pod.TransformKey and len(words)
    ]
    run = GhostSequence(_clock(columns), cars, _stored_times(info.times)) if cars else None
    return info.track, run


def _columns(reader: BoundedReader, channels: list[pod.Channel], frames: int) -> _Channels:
    if not channels:
        return {}
    ends = np.cumsum([channel.key_type.size() // 4 for channel in channels])
    frame_size = 4 * int(ends[-1])
    if frames == _UP_TO_THE_END:
        frames = (len(reader.content) - reader.position) // frame_size
    words = np.frombuffer(reader.take(frames * frame_size), "<i4").reshape(frames, ends[-1])
    return {
        (channel.key_type, channel.player_index): column.astype(np.int64)
        for channel, column in zip(channels, np.split(words, ends[:-1], axis=1), strict=True)
        if channel.key_type in (pod.TransformKey, pod.TimeKey, pod.DeltaKey, pod.AttackKey)
    }


def _clock(columns: _Channels) -> Ints:
    by_kind = {kind: words[:, 0] for (kind, _), words in reversed(columns.items())}
    if pod.TimeKey in by_kind:
        times = by_kind[pod.TimeKey]
    elif pod.DeltaKey in by_kind:
        times = np.cumsum(by_kind[pod.DeltaKey]) - by_kind[pod.DeltaKey]
    else:
        raise DamageError("a sequence has no times")
    if len(backwards := np.flatnonzero(np.diff(times) < 0)):
        raise DamageError(f"its clock runs backwards after frame {backwards[0]}")
    if times[-1] > LARGEST:
        raise DamageError("its clock runs past 32,767 seconds")
    return times


def _car(player: pod.Player, words: Ints, driving: Ints | None) -> GhostCar:
    stats = CarSettings(player.accel, player.brakes, player.grip, player.handling, player.speed)
    positions, forward, left = words[:, :3].copy(), words[:, 3:6] / ONE, words[:, 6:] / ONE
    settings = stats if player.has_stats else None
    car = GhostCar(player.name, player.car_name, settings, positions, forward, left)
    if driving is not None:
        car.lanes, car.sections = driving[:, _LANE_WORD], driving[:, _SECTION_WORD]
    return car


def _stored_times(times: pod.Times | None) -> StoredTimes | None:
    if times is None:
        return None
    return StoredTimes(int(to_fixed(times.total)), to_fixed(times.laps), to_fixed(times.parts))
