import numpy as np
import pytest

from podrace.env import RaceEnv, VectorRaceEnv
from podrace.env.lineups import state_words

from helpers.learners import follow_the_road


def drive(env, policy, steps):
    """The reward, progress and rescues after each step."""
    rows, seen = [], env._pool.tables.observations[0, 0]
    for _ in range(steps):
        seen, reward, _, _, info = env.step(policy(seen) if callable(policy) else policy)
        rows.append((reward, info["progress"], info["rescues"]))
    return np.array(rows).T


def meddle(env, change):
    race = env.race()
    change(race._world)
    env._pool.tables.states[0] = state_words(race)


def started(track="brimstone", **options):
    env = RaceEnv(track, patience=None, **options)
    env.reset(seed=0)
    return env


def test_reversing_earns_nothing_and_nor_does_the_way_back():
    env = started()
    rewards, progress, _ = drive(env, [0, -1], 100)
    start = progress[0]
    assert progress[-1] < start - 30
    assert not rewards.any()
    rewards, progress, _ = drive(env, follow_the_road, 150)
    assert rewards.sum() == pytest.approx(progress[-1] - start, abs=0.1)
    assert not rewards[progress < start].any()


def test_shuttling_over_the_lap_line_earns_once():
    env = started()
    legs = [drive(env, [0, 1], 30)]
    for _ in range(4):
        while legs[-1][1, -1] > -10:
            legs.append(drive(env, [0, -1], 1))
        while legs[-1][1, -1] < 5:
            legs.append(drive(env, [0, 1], 1))
    rewards, progress, _ = np.concatenate(legs, axis=1)
    assert np.abs(np.diff(progress)).max() < 3
    assert rewards.sum() == pytest.approx(progress.max() - progress[0], abs=0.1)


def test_a_rescue_earns_nothing():
    env = started()
    furthest = drive(env, follow_the_road, 100)[1, -1]
    meddle(env, lambda world: world.controls["rescue"].fill(1))
    rewards, progress, rescues = drive(env, follow_the_road, 60)
    assert rescues[0] == 1
    assert progress[0] < furthest
    assert rewards.sum() == pytest.approx(progress[-1] - furthest)


def test_a_fall_earns_nothing():
    env = started()
    furthest = drive(env, follow_the_road, 100)[1, -1]

    def throw_off_the_road(world):
        world.bodies[0].position += 40 * world.bodies[0].left + (0, 0, 3)

    meddle(env, throw_off_the_road)
    rewards, progress, rescues = drive(env, [0, 0], 120)
    assert progress.max() > furthest + 30
    assert rescues[-1] == 1
    assert not rewards.any()


def test_being_put_further_on_earns_nothing():
    env = started()

    def carry(world):
        world.bodies[0].position += 12 * world.bodies[0].forward
        world.bodies[0].rescues += 1

    meddle(env, carry)
    rewards, progress, _ = drive(env, [0, 0], 10)
    assert np.ptp(progress) < 1
    assert rewards.sum() < 0.1


@pytest.mark.parametrize("track", ["caldera", "icefall", "exodus"])
def test_no_driving_earns_more_than_its_new_ground(track):
    env, random = (
        VectorRaceEnv(64, track, start="anywhere", patience=None),
        np.random.default_rng(0),
    )
    seen, info = env.reset(seed=0)
    start, furthest, total = info["progress"], info["progress"], 0.0
    for step in range(600):
        if step % 20 == 0:
            whims = random.uniform(-1.5, 1.5, (64, 2)) * (random.random((64, 1)) < 0.3)
        seen, rewards, _, _, after = env.step(follow_the_road(seen) + whims)
        assert rewards.min() >= 0
        assert not rewards[after["rescues"] > info["rescues"]].any()
        info, furthest, total = after, np.maximum(furthest, after["progress"]), total + rewards
    assert (total <= furthest - start + 1e-6).all()
    assert total.sum() > 0.8 * (furthest - start).sum()


def test_a_crash_costs_its_damage():
    plain, wary = (drive(started(crash_penalty=n), [0, 1], 400)[0].sum() for n in (0, 100))
    assert 1 < plain - wary <= 600


def test_a_learner_that_gets_nowhere_is_cut_short():
    env = RaceEnv(patience=1, frames=8)
    env.reset(seed=0)
    assert [env.step([0, 0])[3] for _ in range(9)] == [False] * 8 + [True]
