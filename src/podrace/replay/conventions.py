"""The ways in which a recorder may differ from the trace format. `--help` imports this."""

from enum import StrEnum


class Convention(StrEnum):
    """Each is the option of that name."""

    RAW_POSITIONS = "raw-positions"
    RAW_TIMES = "raw-times"
    MILLISECONDS = "milliseconds"
    CARS_FROM_1 = "cars-from-1"
    PLACES_FROM_0 = "places-from-0"
    Y_UP = "y-up"


MEANINGS = {
    Convention.RAW_POSITIONS: "A trace's positions are raw 16.16 numbers.",
    Convention.RAW_TIMES: "A trace's times are raw 16.16 numbers.",
    Convention.MILLISECONDS: "A trace's times are milliseconds.",
    Convention.CARS_FROM_1: "A trace counts cars from 1.",
    Convention.PLACES_FROM_0: "A trace counts places from 0.",
    Convention.Y_UP: "A trace's Y is up, with axes of either hand.",
}
