"""The Gymnasium environment: one learner in one race."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from podrace.env.episodes import INFO, Learner
from podrace.env.pool import RacePool
from podrace.env.task import Task
from podrace.sim.race import Race
from podrace.sim.sensors import Singles
from podrace.sim.settings import FRAMES_PER_SECOND

Info = dict[str, Any]


def info_of(learner: Learner) -> Info:
    return dict(zip(INFO, learner.item(), strict=False))  # type: ignore[attr-defined]


class Episodic:
    """What all the environments offer besides their libraries' interfaces."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 16}

    def _use(self, pool: RacePool) -> None:
        self._pool, self.render_mode = pool, pool.task.render_mode
        self.metadata = self.metadata | {"render_fps": FRAMES_PER_SECOND / pool.task.frames}

    def race(self, index: int = 0) -> Race:
        """A copy of the race as it stands. The learners' cars are its last."""
        return self._pool.race(index)

    def save_recording(self, path: str | Path, index: int = 0, *, force: bool = False) -> Path:
        """Saves the episode that the latest step was of, and returns where it is."""
        return self._pool.save_recording(index, path, force)


class RaceEnv(Episodic, gymnasium.Env[Singles, Any]):
    def __init__(self, track: Any = None, **options: Any) -> None:
        task = Task(track, **options)
        self._use(RacePool(task))
        self.observation_space, self.action_space = task.observation_space(), task.action_space()

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Singles, Info]:
        super().reset(seed=seed)
        self._pool.reset([seed])
        tables = self._pool.tables
        return tables.observations[0, 0].copy(), info_of(tables.learners[0, 0])

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, Info]:
        tables = self._pool.step(self._pool.task.steering_and_pedal(action))
        ends = tables.terminated.item(), tables.truncated.item()
        info = info_of(tables.learners[0, 0])
        return tables.observations[0, 0].copy(), tables.rewards.item(), *ends, info

    def render(self) -> NDArray[np.uint8] | None:
        return self._pool.picture(0) if self.render_mode else None

    def close(self) -> None:
        self._pool.close()
