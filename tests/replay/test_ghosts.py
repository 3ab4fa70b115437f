import shutil
from dataclasses import replace

import numpy as np
import pytest

from podrace import InputError, replay_file
from podrace.files.read_ghost import read_ghost
from podrace.replay import ghost as ghosts

from helpers.replays import differing
from helpers.shared import FOLDBACK, MONZA, shared

GHOST = "game/Data/GHOSTS/FOLDBACK.GHT"


@pytest.fixture
def run(monkeypatch):
    """The shared ghost's run, to change before it is replayed."""
    ghost = read_ghost(shared(GHOST))
    monkeypatch.setattr(ghosts, "read_ghost", lambda _: ghost)
    return ghost.sequences[0]


def test_the_shared_ghosts_times_are_reproduced_exactly():
    stored = read_ghost(shared(GHOST)).sequences[0].stored
    replay = replay_file(shared(GHOST))
    [result] = replay.results
    assert np.array_equal(np.multiply(result.splits, 65536), stored.splits)
    assert np.array_equal(np.multiply(result.laps, 65536), stored.laps[:3])
    counts = {field: (each.matched, each.compared) for field, each in replay.agreement.items()}
    assert counts == {"laps": (3, 3), "splits": (12, 12), "total": (1, 1)}


def test_away_from_its_game_a_ghost_needs_the_game_or_the_right_track(tmp_path):
    path = shutil.copy(shared(GHOST), tmp_path)
    assert replay_file(path, game=shared("game")).track == "FOLDBACK"
    assert replay_file(path, shared(FOLDBACK)).agrees()
    with pytest.raises(InputError, match="give --track"):
        replay_file(path)
    with pytest.raises(InputError, match="another track"):
        replay_file(path, shared(MONZA))


@pytest.mark.parametrize("field", ["laps", "splits"])
def test_a_stored_time_changed_by_one_tick_is_named(run, field):
    getattr(run.stored, field).flat[1] += 1
    assert differing(replay_file(shared(GHOST))) == {field}


@pytest.mark.parametrize("axis", [1, None])
def test_splits_may_be_running_times(run, axis):
    run.stored.splits = np.cumsum(run.stored.splits, axis).reshape(3, 4)
    assert replay_file(shared(GHOST)).agreement["splits"].matched == 12


def test_the_order_of_the_positions_gives_the_direction(run):
    run.cars[0], run.stored = replace(run.cars[0], positions=run.cars[0].positions[::-1]), None
    replay = replay_file(shared(GHOST))
    assert replay.history.drive.settings.reverse
    assert replay.results[0].finished
    assert replay.agreement == {}


def test_a_ghost_that_misses_a_checkpoint_fails(run):
    run.cars[0].positions[1000:2000, 2] += 100 << 16
    assert {"laps", "total"} <= differing(replay_file(shared(GHOST)))
