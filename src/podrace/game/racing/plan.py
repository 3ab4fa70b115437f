"""A race as the menus have chosen it, and what follows from that on its track."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from podrace.game.best_times import ONE_LAP, Contest, race_event
from podrace.game.bindings import FIRST_OF_TWO, SECOND_OF_TWO, SOLO
from podrace.game.player_settings import Choices
from podrace.track.model import Track
from podrace.workshop.builtin import ROAD_DIGESTS


class Mode(StrEnum):
    RACE = "Single race"
    TIME_ATTACK = "Time attack"
    SPLIT_SCREEN = "Split screen"

    @property
    def seats(self) -> tuple[int, ...]:
        return (FIRST_OF_TWO, SECOND_OF_TWO) if self is Mode.SPLIT_SCREEN else (SOLO,)


class Ghost(StrEnum):
    BEST = "Your best run"
    NONE = "None"


class Plan(NamedTuple):
    mode: Mode
    choices: Choices
    ghost: Ghost | Path = Ghost.BEST

    def against(self, reverse: bool, laps: int) -> "Plan":
        """A ghost decides the direction, and the laps unless they were chosen."""
        return self._replace(
            choices=replace(self.choices, reverse=reverse, laps=self.choices.laps or laps)
        )

    def laps(self, track: Track) -> int:
        return self.choices.laps or track.laps

    def cars(self, track: Track) -> int:
        players = len(self.mode.seats)
        alone = self.mode is Mode.TIME_ATTACK or not has_paths(track, self.choices)
        return players if alone else max(self.choices.cars, players)

    def lap_contest(self, track: Track) -> Contest:
        digest = ROAD_DIGESTS.get(track.source, track.digest)
        return Contest(digest, track.name, self.choices.reverse, ONE_LAP)

    def total_contest(self, track: Track) -> Contest:
        event = race_event(self.laps(track), self.mode is Mode.TIME_ATTACK)
        return self.lap_contest(track)._replace(event=event)

    def summary(self, track: Track) -> str:
        laps = self.laps(track)
        parts = [self.mode, f"{laps} lap{'' if laps == 1 else 's'}"]
        parts += [self.choices.difficulty] if self.cars(track) > len(self.mode.seats) else []
        return "  ·  ".join([*parts, "reverse"] if self.choices.reverse else parts)


def has_paths(track: Track, choices: Choices) -> bool:
    if choices.reverse in track.refusals:
        return False
    return len(track.course(choices.reverse, choices.difficulty).paths.points) > 0
