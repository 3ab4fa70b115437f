"""The PettingZoo environment: up to eight learners in one race."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from podrace.env.pool import RacePool
from podrace.env.single_env import Episodic, Info, info_of
from podrace.env.task import Task
from podrace.sim.sensors import Singles
from podrace.sim.settings import check_number
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS

Observations = dict[str, Singles]


class ParallelRaceEnv(Episodic, ParallelEnv[str, Singles, Any]):  # type: ignore[misc]
    """A computer driver takes the car of a learner whose episode has ended."""

    metadata = Episodic.metadata | {"name": "podrace_v0", "is_parallelizable": True}

    def __init__(self, track: Any = None, *, learners: int = 2, **options: Any) -> None:
        check_number("learners", learners, 1, MOST_CARS)
        task = Task(track, **options)
        self._use(RacePool(task, learners=learners))
        self._numbers = {f"learner_{n}": n for n in range(learners)}
        self.possible_agents = list(self._numbers)
        self.agents: list[str] = []
        self.observation_spaces = {agent: task.observation_space() for agent in self._numbers}
        self.action_spaces = {agent: task.action_space() for agent in self._numbers}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, dict[str, Info]]:
        self._pool.reset([seed])
        self.agents = list(self.possible_agents)
        return self._observed()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        if not self.agents:
            raise ResetNeeded("no learner is driving: call reset() before step()")
        given = np.zeros((len(self._numbers), 2))
        for agent in self.agents:
            if agent not in actions:
                raise InputError("actions", f"there is none for {agent}")
            given[self._numbers[agent]] = self._pool.task.steering_and_pedal(actions[agent])
        tables = self._pool.step(given)
        observations, infos = self._observed()
        rewards, terminated, truncated = (
            self._by_agent(column[0].tolist())
            for column in (tables.rewards, tables.terminated, tables.truncated)
        )
        self.agents = [a for a in self.agents if not (terminated[a] or truncated[a])]
        return observations, rewards, terminated, truncated, infos

    def render(self) -> NDArray[np.uint8] | None:
        """From behind the first learner that is still driving."""
        followed = self._numbers[self.agents[0]] if self.agents else 0
        return self._pool.picture(0, followed) if self.render_mode else None

    def close(self) -> None:
        self._pool.close()

    def _observed(self) -> tuple[Observations, dict[str, Info]]:
        tables = self._pool.tables
        infos = [info_of(learner) for learner in tables.learners[0]]
        return self._by_agent(tables.observations[0].copy()), self._by_agent(infos)

    def _by_agent(self, column: Any) -> dict[str, Any]:
        return {agent: column[self._numbers[agent]] for agent in self.agents}
