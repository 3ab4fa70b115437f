"""A race's settings and entrants as a recording's header, and back."""

from pathlib import Path

import numpy as np

from podrace.files.car_file import MOST_PER_SETTING, Car, CarLook, CarSettings
from podrace.replay.recording.columns import FRAME_COLUMNS, POSE_COLUMNS
from podrace.replay.recording.header import Header, StoredCar, StoredTrack
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.sim.entrants import Entrant, known_behaviour
from podrace.sim.race import Race
from podrace.workshop.builtin import BUILTIN_TRACKS


def header_of(race: Race) -> Header:
    track, settings = race.track, race.settings
    cars = [
        StoredCar(
            driver=_encodable(entrant.name),
            player=bool(entrant.player),
            level=int(entrant.level),
            behaviour=int(entrant.behaviour),
            model=_encodable(entrant.car.file_name or entrant.car.name),
            settings=tuple(np.clip(entrant.car.settings, 0, MOST_PER_SETTING).tolist()),
            wheel_positions=entrant.car.wheel_positions.tolist(),
            wheel_radius=float(entrant.car.wheel_radius),
            start=(int(state.run_x), int(state.run_y), int(state.run_z)),
        )
        for entrant, state in zip(race.entrants, race.standings.cars, strict=True)
    ]
    # Recordings get shared, so they name no folder.
    file = "" if track.source in BUILTIN_TRACKS else Path(track.source).name
    return Header(
        track=StoredTrack(_encodable(track.name), _encodable(file), track.digest),
        laps=race.laps,
        difficulty=settings.difficulty,
        reverse=bool(settings.reverse),
        edition=settings.edition,
        seed=int(settings.seed),
        damage=bool(settings.damage),
        cars=cars,
        frame_columns=FRAME_COLUMNS,
        pose_columns=POSE_COLUMNS,
        physics_version=PHYSICS_VERSION,
        rules_version=RULES_VERSION,
    )


def entrants_of(header: Header) -> list[Entrant]:
    """With cars that drive as recorded, but have no look."""
    return [
        Entrant(
            stored.driver,
            _car(stored),
            stored.player,
            stored.level,
            known_behaviour(stored.behaviour),
        )
        for stored in header.cars
    ]


def _car(stored: StoredCar) -> Car:
    settings, wheels = CarSettings._make(stored.settings), np.array(stored.wheel_positions)
    return Car(stored.model, settings, wheels, stored.wheel_radius, CarLook([], [], []))


def _encodable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()
