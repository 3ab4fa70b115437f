"""Trains a driver with Stable-Baselines3, and races it on a track that it has never seen.

pip install "podrace[learn]" stable-baselines3
python examples/train_a_driver.py --record learnt.podrec
podrace watch learnt.podrec
"""

import argparse

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

import podrace.env

# Generated tracks have no forks or pit lanes, so these join them.
KNOWN_TRACKS = ["foundry", "brimstone", "icefall", "canker"]
FIELD = {"opponents": 7, "difficulty": "easy", "frames": 6}
OFF_LINE = 16  # in an observation


class Races(VecEnv):
    """Stable-Baselines3 has a vector interface of its own."""

    def __init__(self, count, **options):
        self.races = gymnasium.make_vec(
            "podrace/Race-v0", count, autoreset_mode="SameStep", **options
        )
        super().__init__(count, self.races.single_observation_space, self.races.single_action_space)

    def reset(self):
        observations, _ = self.races.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.races.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in rewards]
        for race in np.flatnonzero(ended):
            # A driver cannot see the finish coming, so that too only cuts its episode short.
            final = info["final_obs"][race]
            infos[race] = {"terminal_observation": final, "TimeLimit.truncated": True}
        # Paid most near the line, a driver leans less on the walls, which some bends lack.
        rewards -= 1.5 * np.abs(observations[:, OFF_LINE]) * rewards.clip(0)
        return observations, rewards, ended, infos

    def close(self):
        self.races.close()

    def get_attr(self, name, indices=None):
        return [getattr(self.races, name) for _ in self._get_indices(indices)]

    def set_attr(self, name, value, indices=None):
        raise NotImplementedError

    def env_method(self, name, *arguments, indices=None, **options):
        raise NotImplementedError

    def env_is_wrapped(self, wrapper, indices=None):
        return [False for _ in self._get_indices(indices)]


def train(tracks, steps, seed):
    options = {"start": "anywhere", "patience": 2, "max_episode_steps": 900, "crash_penalty": 400}
    # A reading that never varied in training would otherwise be a huge surprise on a new track.
    races = VecNormalize(Races(128, track=tracks, **FIELD, **options), gamma=0.98, epsilon=1e-3)
    model = PPO(
        "MlpPolicy",
        races,
        learning_rate=lambda left: 1e-3 * left,
        n_steps=64,
        batch_size=1024,
        n_epochs=4,
        gae_lambda=0.9,
        gamma=0.98,
        policy_kwargs={"log_std_init": -0.5},
        seed=seed,
        device="cpu",
    )
    model.learn(steps)
    return lambda seen: model.predict(races.normalize_obs(seen), deterministic=True)[0]


def race(driver, track, seed):
    """From the back of the grid."""
    env = podrace.env.RaceEnv(track, **FIELD)
    observation, info = env.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        observation, _, terminated, truncated, info = env.step(driver(observation))
    rest = env.race()
    rest.hand_over(-1)
    rest.run()
    best = min(result.total for result in rest.results() if result.finished and result.car < 7)
    own = rest.results()[info["place"] - 1]
    ending = f"place {own.place} of 8, in {own.total:.1f} s" if terminated else "did not finish"
    print(f"{track}: {ending}. The best rival took {best:.1f} s")
    return env


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--tracks", type=int, default=28, help="how many to generate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--race", nargs="+", default=["rustbelt"], metavar="TRACK")
    parser.add_argument("--record", metavar="FILE", help="save the last race")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small to gain by more
    print(
        f"Training for {arguments.steps:,} steps on {len(KNOWN_TRACKS) + arguments.tracks} tracks"
    )
    tracks = [podrace.env.generated_track(seed, bare=True) for seed in range(arguments.tracks)]
    driver = train(KNOWN_TRACKS + tracks, arguments.steps, arguments.seed)
    for track in arguments.race:
        env = race(driver, track, arguments.seed)
    if arguments.record:
        print(f"Saved {env.save_recording(arguments.record)}")


if __name__ == "__main__":
    main()
