"""Traces in their recorders' own units, numbering and axes."""

import re
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest

from podrace import InputError, replay_file
from podrace.replay.conventions import Convention

from helpers.replays import (
    ANSWERS,
    FROM,
    POSITIONS,
    TRACKER,
    race_truth,
    sample,
    small_track,
    write_trace,
)
from helpers.tracks import FORK_AND_PIT

ALONE = [(each,) for each in Convention]
TOGETHER = [
    chosen
    for chosen in combinations(Convention, 5)
    if not {"raw-times", "milliseconds"} <= {*chosen}
]


def clean(frames=None):
    """Eight samples a second, whose times are whole milliseconds."""
    columns = (*POSITIONS, *FROM, *TRACKER, "crossed_at", *ANSWERS)
    return sample(race_truth(), slice(0, frames, 8), columns)


def written_with(conventions, table, side=-1):
    table, records = dict(table), [asdict(result) for result in race_truth().results]
    unit = 65536 if "raw-times" in conventions else 1000 if "milliseconds" in conventions else 1
    for x, y, z in (POSITIONS[2:], FROM):
        if "y-up" in conventions:
            table[y], table[z] = table[z], side * table[y]
        if "raw-positions" in conventions:
            table |= {name: np.rint(table[name] * 65536).astype(int) for name in (x, y, z)}
    table |= {name: table[name] * unit for name in ("time", "crossed_at")}
    table["car"] = table["car"] + ("cars-from-1" in conventions)
    table["place"] = table["place"] - ("places-from-0" in conventions)
    for record in records:
        record |= {n: np.multiply(record[n], unit).tolist() for n in ("total", "laps", "splits")}
        record["car"] += "cars-from-1" in conventions
        record["place"] -= "places-from-0" in conventions
    return table, records


@pytest.fixture
def replay(tmp_path):
    def run(table, records=None, conventions=(), **options):
        path = write_trace(tmp_path / "trace.csv", table, records)
        return replay_file(path, small_track(), laps=2, conventions=conventions, **options)

    return run


def named_by(replay, *arguments):
    try:
        message = " ".join(replay(*arguments).hints)
    except InputError as error:
        message = str(error)
    return set(re.findall(r"--([\w-]+)", message))


@pytest.mark.parametrize("conventions", ALONE + TOGETHER, ids="+".join)
def test_the_message_names_the_options_and_they_give_the_clean_result(replay, conventions):
    expected = replay(clean(), race_truth().results).as_json()
    table, records = written_with(conventions, clean())
    assert named_by(replay, table, records) == set(conventions)
    assert replay(table, records, conventions).as_json() == expected
    # Or with a results file of ours beside it.
    assert replay(table, race_truth().results, conventions).as_json() == expected


@pytest.mark.parametrize("convention", ["milliseconds", "y-up", "raw-positions", "places-from-0"])
def test_a_few_seconds_are_enough_to_tell(replay, convention):
    assert named_by(replay, written_with([convention], clean(400))[0]) == {convention}


@pytest.mark.parametrize("convention", sorted(set(Convention) - {"raw-times"}))
def test_an_option_that_does_not_fit_is_named(replay, convention):
    assert named_by(replay, clean(1000), None, [convention]) == {convention}


def test_left_handed_axes_unsigned_words_and_the_games_own_stamps(replay):
    conventions = ["y-up", "raw-positions", "raw-times", "milliseconds"]
    table = written_with(conventions, clean(), side=1)[0]
    table |= {axis: table[axis] % (1 << 32) for axis in "xyz"}
    table["time"] = clean()["time"] * 1000
    table["crossed_at"][table["crossed_at"] == 0] = (1 << 32) - 1
    assert named_by(replay, table) == set(conventions)
    assert replay(table, None, conventions).as_json() == replay(clean()).as_json()


def test_human_takes_the_recorders_number(replay):
    table = written_with(["cars-from-1"], clean(400))[0]
    start = replay(table, None, ["cars-from-1"], humans=[8]).history.drive.start
    assert np.flatnonzero(start.cars["is_player"]).tolist() == [7]


def test_every_command_that_reads_a_trace_takes_them(podrace, tmp_path):
    (track := tmp_path / "track.toml").write_text(FORK_AND_PIT)
    table = written_with(["milliseconds", "places-from-0"], clean(400))[0]
    table = {name.replace("time", "Time (ms)"): column for name, column in table.items()}
    trace = write_trace(tmp_path / "trace.csv", table)
    command = ("replay", trace, "--track", track, "--require", 0.9)
    assert "calls for --milliseconds" in podrace(*command)[2]
    status, out, _ = podrace(*command, "--milliseconds")
    assert (status, "Its numbers call for --places-from-0." in out) == (1, True)
    assert podrace(*command, "--milliseconds", "--places-from-0")[0] == 0
    race = '{"results": [], "race": {"conventions": ["milliseconds", "places-from-0"]}}'
    trace.with_suffix(".results.json").write_text(race)
    assert podrace(*command)[0] == 0
    for other in (("watch",), ("plot", "places")):
        assert all(f"--{each}" in podrace(*other, "--help")[1] for each in Convention)
