"""Who races: the track's drivers, our own to fill the grid, and any players."""

from dataclasses import dataclass

from podrace.files.car_file import Car

PASSIVE, DEFENSIVE, AGGRESSIVE = 1, 2, 3


@dataclass(frozen=True)
class Entrant:
    """The physics reads only the car's `settings` and `wheel_positions`."""

    name: str
    car: Car
    player: bool = False
    level: int = 0  # the lane number (P7)
    behaviour: int = DEFENSIVE
