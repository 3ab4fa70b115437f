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
FIELD = {"opponents": 7, "difficulty": "easy", "frames": 8, "nearby": 2}
SPEED, OFFSET, OFF_LINE = 0, 12, 16  # in an observation


def shaped(rewards, before, after):
    """Paid for progress alone, a driver steers by hitting the walls, which some bends lack."""
    speed, lost = 100 * after[:, SPEED], 100 * (before[:, SPEED] - after[:, SPEED])
    return (
        rewards * (1 - 1.5 * np.abs(after[:, OFF_LINE]))
        - 15 * (np.abs(after[:, OFFSET]) - 0.8).clip(0)  # brushing the road's side
        - 5 * (lost - 3).clip(0)  # a crash. Damage has a limit, beyond which one would be free
        + 0.2 * np.abs(speed).clip(max=5)  # even backing away is better than pushing at a wall
    )


class Races(VecEnv):
    """Stable-Baselines3 has a vector interface of its own."""

    def __init__(self, count, **options):
        self.races = gymnasium.make_vec(
            "podrace/Race-v0", count, autoreset_mode="SameStep", **options
        )
        super().__init__(count, self.races.single_observation_space, self.races.single_action_space)

    def reset(self):
        self.observations, _ = self.races.reset(seed=self._seeds)
        self._reset_seeds()
        return self.observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.races.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in rewards]
        after = observations.copy()
        for race in np.flatnonzero(ended):
            # A driver cannot see the finish coming, so that too only cuts its episode short.
            after[race] = final = info["final_obs"][race]
            infos[race] = {"terminal_observation": final, "TimeLimit.truncated": True}
        rewards, self.observations = shaped(rewards, self.observations, after), observations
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
    options = {"start": "anywhere", "patience": 5, "max_episode_steps": 900}
    # A reading that never varied in training would otherwise be a huge surprise on a new track.
    races = VecNormalize(Races(256, track=tracks, **FIELD, **options), gamma=0.98, epsilon=1e-3)
    model = PPO(
        "MlpPolicy",
        races,
        learning_rate=lambda left: 2e-3 * left,
        n_steps=64,
        batch_size=2048,
        n_epochs=4,
        gae_lambda=0.9,
        gamma=0.98,
        ent_coef=0.005,
        policy_kwargs={"log_std_init": -0.5, "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    model.learn(steps)
    return lambda seen: model.predict(races.normalize_obs(seen), deterministic=True)[0]


def race(driver, env, seed):
    """From the back of the grid."""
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
    print(f"{rest.track.name}: {ending}. The best rival took {best:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=5_000_000)
    parser.add_argument("--tracks", type=int, default=60, help="how many to generate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--race", nargs="+", default=["rustbelt"], metavar="TRACK")
    parser.add_argument("--record", metavar="FILE", help="save the last race")
    arguments = parser.parse_args()
    # First, so that a mistyped track does not waste the training.
    trials = [podrace.env.RaceEnv(track, **FIELD) for track in arguments.race]
    torch.set_num_threads(1)  # the network is too small to gain by more
    print(
        f"Training for {arguments.steps:,} steps on {len(KNOWN_TRACKS) + arguments.tracks} tracks"
    )
    tracks = [podrace.env.generated_track(seed, bare=True) for seed in range(arguments.tracks)]
    driver = train(KNOWN_TRACKS + tracks, arguments.steps, arguments.seed)
    for env in trials:
        race(driver, env, arguments.seed)
    if arguments.record:
        print(f"Saved {trials[-1].save_recording(arguments.record)}")


if __name__ == "__main__":
    main()
