"""What the race display says, worked out from the standings alone.

It remembers nothing between frames, so a recording shows the same after a seek as in play.
Times are 16.16 unless they are called seconds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, cast

from podrace.game.scene.bodies import rows_of
from podrace.rules.record import is_due_at_lap_line
from podrace.rules.road import ahead_of
from podrace.rules.state import CarState, Standings
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Row, Table
from podrace.track.course import NONE, Paths

PANEL_WIDTH = 158.0
SPLIT_SECONDS = 4.0
COUNTDOWN_FROM = 3
_OUT_SECONDS = 2.5
_SIGN_BLINK_FRAMES = 40
_TRACKER_LAG = 50 * ONE  # how far it may still be behind a gate that its car has crossed


@dataclass
class Moment:
    """Bodies past the standings' cars are ghosts, and show only on the map.

    What is asked for many times a picture is read once, into plain numbers, which are far quicker.
    """

    standings: Standings
    bodies: Table[Body]
    seconds: float  # from the start signal; negative in the countdown
    reference: Sequence[int] = ()  # the stamps of a run to beat, in place of the other cars'
    best_lap: int | None = None  # stored, and shown until it is beaten
    to_beat: int | None = None  # a total

    def __post_init__(self) -> None:
        standings, self._states = self.standings, dict[int, CarState]()
        self.race = plain_row(standings.race, 0)
        self.order: list[int] = standings.order.tolist()
        # Those that an elimination has put out come after these in the order.
        self.still_in = self.order[: len(self.order) - self.race.cars_out]
        splits = standings.stamps.shape[1]
        self.per_lap: int = splits // self.race.laps  # how many splits
        gates = rows_of(standings.cars, "lap", "checkpoint")
        # For each car, how many of its stamps hold.
        self.done: list[int] = [
            min(max((lap - 1) * self.per_lap + checkpoint, 0), splits) for lap, checkpoint in gates
        ]

    def state(self, car: int) -> CarState:
        if car not in self._states:
            self._states[car] = plain_row(self.standings.cars, car)
        return self._states[car]

    def stamps_at(self, split: int) -> dict[int, int]:
        """By car, for those that have got so far."""
        stamps = self.standings.stamps
        return {car: stamps.item(car, split) for car, done in enumerate(self.done) if done > split}

    @property
    def next_out(self) -> int | None:
        """In an elimination, the car that would go out if the lap ended now."""
        goes_on = len(self.still_in) > 1 and self.race.cars_out < self.race.laps
        return self.still_in[-1] if self.race.elimination and goes_on else None


def plain_row(table: Table[Row], row: int) -> Row:
    """A copy whose fields are read twenty times as fast as a record's."""
    fields = zip(table.dtype.names or (), table.item(row), strict=True)
    return cast(Row, SimpleNamespace(**dict(fields)))


class Split(NamedTuple):
    lap: int
    checkpoint: int  # 0 for the line that ends the lap
    stamp: int
    time: int  # since the lap began
    compared_with: int | None  # the stamp that the gap is from


class LapTimes(NamedTuple):
    total: int
    current: int
    last: int | None
    best: int | None
    to_beat: int | None = None


def wrong_way_glow(car: CarState) -> float:
    """F9: the bit shows the sign, and the count makes it flash. 0 is no sign, and 1 is bright."""
    if not car.wrong_way or car.wrong_way_off or car.wrong_way_frames <= 0:
        return 0.0
    return 1.0 if car.wrong_way_frames % _SIGN_BLINK_FRAMES < _SIGN_BLINK_FRAMES * 0.6 else 0.55


def missed_gate(car: CarState, checkpoints: int) -> int | None:
    """The checkpoint that the car must go back to, or 0 for the lap line."""
    if not car.missed_checkpoint:
        return None
    return 0 if is_due_at_lap_line(car, checkpoints) else car.checkpoint + 1


def way_to_missed_gate(car: CarState, gate: int, paths: Paths) -> str:
    """It counts only when crossed forwards, so the car must go back past it and turn again."""
    name = f"checkpoint {gate}" if gate else "the lap line"
    if car.path_point == NONE:
        return f"Go back and drive forwards through {name}"
    if is_before_gate(car, gate, paths):
        return f"{'Now turn round and drive' if car.wrong_way else 'Drive on'} through {name}"
    return f"{'Keep going' if car.wrong_way else 'Turn round and go'} back past {name}"


def is_before_gate(car: CarState, gate: int, paths: Paths) -> bool:
    """Whether it is in the leg that ends there. Without a tracker, that is not known."""
    if car.path_point == NONE:
        return False
    if gate == 0 and car.path_point in paths.lap_ends:  # which holds a tracker back
        position = (car.run_x, car.run_y, car.run_z)
        return ahead_of(paths.points[car.path_point], position) <= max(car.value, 0)
    if len(paths.legs) == 1:
        return car.value < paths.lap_length // 2
    leg = paths.legs[gate - 1]
    return leg.lowest <= car.value <= leg.highest + _TRACKER_LAG


def ordinal(place: int) -> str:
    """Up to 20th."""
    return f"{place}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(place, 'th') }"


def countdown(seconds: float) -> tuple[str, float] | None:
    """The word to show, and for how long it has shown."""
    if not -COUNTDOWN_FROM <= seconds < 1:
        return None
    return "GO" if seconds >= 0 else str(math.ceil(-seconds)), seconds % 1


def just_out(moment: Moment) -> int | None:
    """The car that was put out in the last few seconds."""
    for car in moment.order[len(moment.still_in) :][:1]:
        if moment.seconds - _went_out_at(moment, car) / ONE < _OUT_SECONDS:
            return car
    return None


def _went_out_at(moment: Moment, car: int) -> int:
    """When the last of the others completed that lap."""
    split = moment.state(car).eliminated * moment.per_lap - 1
    return max(moment.stamps_at(split).values(), default=0) if split >= 0 else 0


def lap_times(moment: Moment, car: int) -> LapTimes:
    state, per_lap = moment.state(car), moment.per_lap
    ends = [0, *moment.standings.stamps[car, per_lap - 1 : moment.done[car] : per_lap].tolist()]
    now = _went_out_at(moment, car) if state.eliminated else round(moment.seconds * ONE)
    total = state.total if state.finished else max(now, ends[-1])
    last = ends[-1] - ends[-2] if len(ends) > 1 else None
    current = last if state.finished and last is not None else total - ends[-1]
    best = min(filter(None, (state.best_lap, moment.best_lap)), default=None)
    return LapTimes(total, current, last, best, moment.to_beat)


def recent_split(moment: Moment, car: int) -> Split | None:
    index, per_lap = moment.done[car] - 1, moment.per_lap
    stamps = [0, *moment.standings.stamps[car, : index + 1].tolist()]
    if index < 0 or moment.seconds - stamps[-1] / ONE > SPLIT_SECONDS:
        return None
    laps_done, within = divmod(index, per_lap)
    started = stamps[laps_done * per_lap]
    if len(moment.reference):
        rivals = [int(stamp) for stamp in moment.reference[index : index + 1] if stamp]
    elif len(moment.order) > 1:
        rivals = [stamp for other, stamp in moment.stamps_at(index).items() if other != car]
    else:  # alone: against the best of its own earlier laps to this gate
        firsts = range(0, laps_done * per_lap, per_lap)
        rivals = [started + stamps[first + within + 1] - stamps[first] for first in firsts]
    checkpoint = (within + 1) % per_lap
    return Split(
        laps_done + 1, checkpoint, stamps[-1], stamps[-1] - started, min(rivals, default=None)
    )


def gaps_by_place(moment: Moment) -> list[int | None]:
    """How far each place that is still in is behind the first. None until there is a gap to tell.

    A car is behind by its gap at its latest gate, or by how long it is overdue at the next.
    Cars change places between gates, so the gaps are sorted, and belong to the places.
    """
    now, gaps = round(moment.seconds * ONE), []
    splits = {done - back for done in moment.done for back in (0, 1)} - {-1}
    firsts = {split: min([now, *moment.stamps_at(split).values()]) for split in splits}
    for car in moment.still_in:
        latest = moment.done[car] - 1
        behind = moment.standings.stamps.item(car, latest) - firsts[latest] if latest >= 0 else 0
        gaps.append(max(behind, now - firsts[latest + 1]))
    return [None, *(gap if gap > 0 else None for gap in sorted(gaps)[1:])]
