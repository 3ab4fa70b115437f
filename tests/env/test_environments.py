import copy
import gc
import pickle
import random
import re
import runpy
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

import podrace
from podrace import InputError
from podrace.env import RaceEnv, VectorRaceEnv, generated_description, generated_track, parallel_env
from podrace.env.generated import _described
from podrace.files.toml_file import parse_toml
from podrace.replay.recording.recording_file import Recording
from podrace.sim.sensors import FIXED_READINGS
from podrace.workshop.description import Description

from helpers.learners import follow_the_road
from helpers.needs import missing
from helpers.shared import shared

ROOT = Path(__file__).parents[2]
NAME = "podrace/Race-v0"
BUSY = {"track": ["rustbelt", "canker"], "opponents": 2, "start": "anywhere"}


def wander(env, steps, seed=0):
    env.action_space.seed(seed)
    return [env.step(env.action_space.sample()) for _ in range(steps)]


@pytest.mark.parametrize("options", [{}, {"actions": "discrete", **BUSY}])
def test_gymnasium_finds_no_fault(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(NAME, **options).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("options", [{"learners": 8}, {"actions": "discrete", **BUSY}])
def test_pettingzoo_finds_no_fault(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        parallel_api_test(parallel_env(patience=1, **options), num_cycles=300)
        parallel_seed_test(lambda: parallel_env(**options), num_cycles=50)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_vector_is_so_many_single_environments(mode, threads):
    options = {"max_episode_steps": 25, "patience": 0.5, **BUSY}
    native = gymnasium.make_vec(NAME, 4, threads=threads, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(NAME, 4, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, VectorRaceEnv)
    assert data_equivalence(native.reset(seed=5), plain.reset(seed=5), exact=True)
    ours, theirs = wander(native, 80), wander(plain, 80)
    assert sum(step[3].sum() for step in ours) >= 12
    for (*our, our_info), (*their, their_info) in zip(ours, theirs, strict=True):
        assert data_equivalence(our, their, exact=True)
        assert our_info.keys() == their_info.keys()
        assert np.array_equal(our_info["progress"], their_info["progress"])
        for race in np.flatnonzero(our_info.get("_final_obs", [])):
            assert np.array_equal(our_info["final_obs"][race], their_info["final_obs"][race])
            assert our_info["final_info"]["speed"][race] == their_info["final_info"]["speed"][race]


def test_only_the_masked_races_are_reset():
    env = VectorRaceEnv(3, start="anywhere", autoreset_mode="Disabled", max_episode_steps=2)
    env.reset(seed=0)
    before = wander(env, 2)[-1][0]
    with pytest.raises(ResetNeeded):
        wander(env, 1)
    after, _ = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert (before == after).all(axis=1).tolist() == [True, False, True]


def test_starts_cover_the_lap_and_the_tracks():
    env = VectorRaceEnv(300, **BUSY)
    _, info = env.reset(seed=0)
    assert np.histogram(info["progress"], 7, (0, 2800))[0].min() > 10
    assert len(set(info["progress"])) > 200
    assert {env.race(n).track.name for n in range(20)} == {"rustbelt", "canker"}


def test_each_seed_has_a_generated_track(tmp_path):
    env, digests = RaceEnv("generated", laps=1), []
    for seed in (1, None, 2):
        env.reset(seed=seed)
        digests.append(env.race().track.digest)
    assert digests[0] == digests[1] != digests[2]
    race = env.race()
    race.hand_over(0)
    race.run()
    assert race.results()[0].finished
    (tmp_path / "two.toml").write_text(generated_description(2), newline="")
    assert podrace.load_track(tmp_path / "two.toml").digest == digests[2]


def least_radius(track):
    race, sharpest = podrace.Race(track, podrace.RaceSettings(laps=1)), 0
    while not race.over:
        race.step(8)
        sharpest = max(sharpest, np.abs(race.sense(rays=0)["bends"]).max())
    return 1 / sharpest


def test_a_real_hairpin_is_within_an_observations_range():
    radius = least_radius(podrace.load_track(shared("circuits/Shanghai.csv")))
    assert 1 / FIXED_READINGS["bends"][1] < radius < 12


def test_some_generated_tracks_have_slow_corners_and_some_have_none():
    radii = [least_radius(generated_track(seed, bare=True)) for seed in range(8)]
    assert min(radii) < 27 and max(radii) > 45


def test_every_drawn_description_is_well_formed():
    """Only a refused layout is drawn again."""
    draws = random.Random(0)
    drawn = [parse_toml(_described(draws), Description, "drawn") for _ in range(300)]
    for feature in ("gap", "jump", "plaza", "dead_end", "open_edge", "obstacle"):
        assert 30 < sum(bool(getattr(description, feature)) for description in drawn) < 290


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_outlives_its_original(twin_of):
    env = VectorRaceEnv(4, threads=2, start="anywhere")
    env.reset(seed=1)
    wander(env, 5)
    twin, expected = twin_of(env), wander(env, 20)
    del env
    gc.collect()
    assert data_equivalence(wander(twin, 20), expected, exact=True)


def assert_is_recording_of(path, race):
    assert podrace.replay_file(path, simulate=True).agrees()
    drive = Recording(path).drive()
    ends = np.concatenate([block().moves for block in drive.blocks])[race.frame - 1]
    assert ends[["to_x", "to_y", "to_z"]].tolist() == race.moves[["to_x", "to_y", "to_z"]].tolist()


def test_a_whole_episode_is_saved_as_it_was_driven(tmp_path):
    env = RaceEnv("brimstone", laps=1, opponents=1)
    seen, start = env.reset(seed=0)
    terminated, truncated, total = False, False, 0.0
    while not (terminated or truncated):
        seen, reward, terminated, truncated, info = env.step(follow_the_road(seen))
        total += reward
    assert terminated
    assert info["finished"]
    assert total == pytest.approx(info["progress"] - start["progress"])
    race = env.race()
    env.reset()
    path = tmp_path / "episode.podrec"
    assert env.save_recording(path) == env.save_recording(path) == path
    assert_is_recording_of(path, race)


def test_learners_leave_one_by_one_and_are_saved_together(tmp_path):
    env = parallel_env(learners=2, opponents=1, start="anywhere", patience=1, max_episode_steps=200)
    seen, _ = env.reset(seed=3)
    counts = []
    while env.agents:
        actions = {"learner_0": [0, -1], "learner_1": follow_the_road(seen["learner_1"])}
        seen, *_ = env.step(actions)
        counts.append(len(env.agents))
    assert sorted(set(counts)) == [0, 1, 2]
    assert env.race().bodies["speed"][1] > 10
    assert_is_recording_of(env.save_recording(tmp_path / "both.podrec"), env.race())


def test_a_picture_does_not_depend_on_earlier_episodes():
    options = {"opponents": 7, "render_mode": "rgb_array", "render_size": (160, 90)}
    used, fresh = RaceEnv(**options), RaceEnv(**options)
    try:
        pictures = [(used.reset(seed=seed), used.render())[1] for seed in (0, 1)]
    except InputError:
        missing("OpenGL through EGL")
    fresh.reset(seed=1)
    assert np.array_equal(fresh.render(), pictures[1])
    assert not np.array_equal(*pictures)
    used.close()
    fresh.close()


def test_two_environments_draw_in_turn():
    envs = [RaceEnv(name, render_mode="rgb_array", render_size=(96, 64)) for name in BUSY["track"]]
    for env in envs:
        env.reset(seed=0)
    try:
        first, other = envs[0].render(), envs[1].render()
    except InputError:
        missing("OpenGL through EGL")
    assert (first.shape, first.dtype) == ((64, 96, 3), np.uint8)
    assert np.abs(first.astype(int) - other).mean() > 10
    envs[1].close()
    assert np.array_equal(envs[0].render(), first)
    for _ in range(30):
        envs[0].step([0, 1])
    assert not np.array_equal(envs[0].render(), first)
    envs[0].close()


@pytest.mark.parametrize(
    "options",
    [
        {"track": []},
        {"track": 3},
        {"opponents": 8},
        {"start": "pit"},
        {"actions": "both"},
        {"frames": 0},
        {"rays": 1000},
        {"patience": float("nan")},
        {"difficulty": "brutal"},
        {"car": "Trabant"},
        {"render_mode": "human"},
        {"render_size": 5},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        RaceEnv(**options)


@pytest.mark.parametrize(
    ("kind", "actions"),
    [("continuous", [[0, np.nan], [0, 0, 0], 1, "ab"]), ("discrete", [9, -1, 0.5, [1, 2]])],
)
def test_a_bad_action_is_refused(kind, actions):
    env = RaceEnv(actions=kind)
    with pytest.raises(ResetNeeded):
        wander(env, 1)
    env.reset()
    for action in actions:
        with pytest.raises(InputError, match="action"):
            env.step(action)
    assert env.race().frame == 0


def test_a_race_imports_none_of_this():
    code = "import sys, podrace; podrace.Race(podrace.load_track()).step(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "podrace.sim.race" in modules
    assert not {"podrace.env", "podrace.sim.sensors", "gymnasium"} & set(modules)


def test_the_code_in_the_page_runs_as_written(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "learning.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert podrace.replay_file("episode.podrec").agrees()


def run_the_example(monkeypatch, *arguments):
    if not find_spec("stable_baselines3"):
        missing("Stable-Baselines3")
    monkeypatch.setattr("sys.argv", ["train", "--tracks", "0", *arguments])
    runpy.run_path(str(ROOT / "examples" / "train_a_driver.py"), run_name="__main__")


def test_the_example_trains_for_a_moment(monkeypatch, capsys):
    run_the_example(monkeypatch, "--steps", "8000")
    assert re.search(r"rustbelt: .* The best rival took \d+", capsys.readouterr().out)


def test_the_example_refuses_an_unknown_track_before_it_trains(monkeypatch, capsys):
    with pytest.raises(InputError, match="nowhere"):
        run_the_example(monkeypatch, "--steps", "1", "--race", "nowhere")
    assert "Training" not in capsys.readouterr().out
