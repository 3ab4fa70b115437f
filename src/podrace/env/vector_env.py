"""The Gymnasium vector environment, in which each thread steps its races in one compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from podrace.env.episodes import INFO, NEXT_STEP, ON_REQUEST, SAME_STEP
from podrace.env.pool import RacePool
from podrace.env.single_env import Episodic, Info
from podrace.env.task import Task
from podrace.sim.sensors import Singles
from podrace.sim.settings import check_number
from podrace.support.errors import InputError
from podrace.support.records import Bools, Floats

MOST_RACES = 1 << 16
MOST_THREADS = 1024
RESETS = {
    AutoresetMode.NEXT_STEP: NEXT_STEP,
    AutoresetMode.SAME_STEP: SAME_STEP,
    AutoresetMode.DISABLED: ON_REQUEST,
}


class VectorRaceEnv(Episodic, VectorEnv[Singles, Any, Any]):
    metadata = Episodic.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        track: Any = None,
        *,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        check_number("num_envs", num_envs, 1, MOST_RACES)
        check_number("threads", threads, 1, MOST_THREADS)
        task, mode = Task(track, **options), AutoresetMode(autoreset_mode)
        self._use(RacePool(task, num_envs, 1, threads, RESETS[mode]))
        self.num_envs, self.metadata["autoreset_mode"] = num_envs, mode
        self.single_observation_space = task.observation_space()
        self.single_action_space = task.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Singles, Info]:
        """Race n gets `seed + n`, or its own seed from a list."""
        seeds: Sequence[int | None]
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=seed if seed is None else int(seed))
            seeds = [seed if seed is None else int(seed) + n for n in range(self.num_envs)]
        else:
            seeds = seed
        mask = (options or {}).get("reset_mask")
        for name, given in (("seed", seeds), ("reset_mask", seeds if mask is None else mask)):
            if np.asarray(given).shape != (self.num_envs,):
                raise InputError(name, f"must have one entry for each of {self.num_envs} races")
        self._pool.reset(seeds, None if mask is None else np.asarray(mask, np.bool_))
        tables = self._pool.tables
        return tables.observations[:, 0].copy(), _infos(tables.learners)

    def step(self, actions: Any) -> tuple[Singles, Floats, Bools, Bools, Info]:
        pool = self._pool
        tables = pool.step(pool.task.steering_and_pedal(actions, (self.num_envs,))[:, None])
        terminated, truncated = tables.terminated.flatten(), tables.truncated.flatten()
        infos = _infos(tables.learners)
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
            ended = terminated | truncated
            if ended.any():
                final = np.full(self.num_envs, None)
                for race in np.flatnonzero(ended).tolist():
                    final[race] = tables.last_observations[race, 0].copy()
                infos |= {"final_obs": final, "final_info": _infos(tables.last_learners, ended)}
                infos |= {"_final_obs": ended, "_final_info": ended}
        rewards = tables.rewards.flatten()
        return tables.observations[:, 0].copy(), rewards, terminated, truncated, infos

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        return tuple(map(self._pool.picture, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._pool.close()


def _infos(learners: NDArray[Any], mask: Bools | None = None) -> Info:
    mask, infos = np.ones(len(learners), np.bool_) if mask is None else mask, {}
    for name in INFO:
        infos[name], infos[f"_{name}"] = learners[name].flatten(), mask
    return infos
