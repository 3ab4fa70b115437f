"""Damaged recordings, mostly inside valid checksums, replayed, simulated, watched and exported."""

import msgspec
import numpy as np
import pytest

from podrace import replay_file
from podrace.replay import recorder
from podrace.replay.playback import open_playback
from podrace.replay.recording import chunks
from podrace.replay.recording.columns import FRAME_COLUMNS, POSE_COLUMNS, _packed, unpack_columns
from podrace.replay.versions import RULES_VERSION
from podrace.replay.written import export_trace

from helpers.mutation import EDGE_WORDS, mutate_bytes, mutate_text, survive_mutations
from helpers.replays import chunks_of, joined_chunks, race_with_player, record, small_track

CARS = 3


def mutate_track(content, rng):
    arrays = msgspec.msgpack.decode(content)
    stored = arrays[rng.choice(list(arrays))]
    numbers = np.frombuffer(stored["bytes"], stored["type"]).copy()
    at = rng.choice([slice(None), *[rng.randrange(len(numbers))] * 4])
    odd = [np.nan, np.inf, 30_000.0, -1e-9] if numbers.dtype.kind == "f" else [1 << 62]
    numbers[at] = rng.choice([rng.choice([*EDGE_WORDS, *odd]), numbers[at] + rng.choice([-1, 1])])
    stored["bytes"] = rng.choice([numbers] * 8 + [numbers[1:], numbers[:0]]).tobytes()
    return msgspec.msgpack.encode(arrays)


def mutate_columns(content, rng, columns):
    numbers, digest = unpack_columns(content, columns, CARS)
    column = rng.choice(list(numbers.values()))
    column[rng.choice([slice(None), rng.randrange(len(column))])] = rng.choice(
        [*EDGE_WORDS, 1 << 40]
    )
    return _packed(list(numbers.values()), digest)


MUTATORS = {
    chunks.HEADER: mutate_text,
    chunks.TRACK: mutate_track,
    chunks.FRAMES: lambda content, rng: mutate_columns(content, rng, FRAME_COLUMNS),
    chunks.POSES: lambda content, rng: mutate_columns(content, rng, POSE_COLUMNS),
    chunks.ENDING: mutate_text,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", [1, RULES_VERSION])
def test_damaged_recordings(tmp_path, monkeypatch, rules):
    monkeypatch.setattr(recorder, "RULES_VERSION", rules)
    intact = record(race_with_player(small_track(), cars=CARS), tmp_path / "intact", 600)
    parts = chunks_of(intact)

    def mutate(content, rng):
        if rng.random() < 0.1:
            return mutate_bytes(content, rng)
        at = rng.choice([0, 0, 1, 1, 1, *range(len(parts))])
        kind, inner = parts[at]
        inner = rng.choice([mutate_bytes, *[MUTATORS[kind]] * 4])(inner, rng)
        return joined_chunks([*parts[:at], (kind, inner), *parts[at + 1 :]])

    def use(path):
        msgspec.json.encode(replay_file(path).as_json())
        assert np.isfinite(open_playback(path).frame(300).bodies["forward"]).all()
        export_trace(path, tmp_path / "trace.csv", 10)

    outcomes = survive_mutations(intact.read_bytes(), mutate, tmp_path / "race.podrec", use)
    assert outcomes["accepted"] and outcomes["refused"]
