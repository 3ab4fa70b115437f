"""Environments for training drivers: see docs/learning.md. Importing this registers them."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    error.add_note('podrace.env needs the `learn` extra: pip install "podrace[learn]"')
    raise

from podrace.env.generated import generated_description, generated_track
from podrace.env.pettingzoo_env import ParallelRaceEnv
from podrace.env.single_env import RaceEnv
from podrace.env.vector_env import VectorRaceEnv

__all__ = [
    "ParallelRaceEnv",
    "RaceEnv",
    "VectorRaceEnv",
    "generated_description",
    "generated_track",
    "parallel_env",
]

parallel_env = ParallelRaceEnv  # PettingZoo's name

gymnasium.register(
    "podrace/Race-v0",
    entry_point="podrace.env:RaceEnv",
    vector_entry_point="podrace.env:VectorRaceEnv",
)
