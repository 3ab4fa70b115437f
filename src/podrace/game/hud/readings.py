"""What the race display says, worked out from the standings alone.

It remembers nothing between frames, so a recording shows the same after a seek as in play.
Times are 16.16 unless they are called seconds.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from podrace.rules.record import is_due_at_lap_line
from podrace.rules.road import ahead_of
from podrace.rules.state import CarState, Standings
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Table
from podrace.track.course import NONE, Paths

PANEL_WIDTH = 158.0
SPLIT_SECONDS = 4.0
COUNTDOWN_FROM = 3
_OUT_SECONDS = 2.5
_SIGN_BLINK_FRAMES = 40
_TRACKER_LAG = 50 * ONE  # how far it may still be behind a gate that its car has crossed


class Moment(NamedTuple):
    """Bodies past the standings' cars are ghosts, and show only on the map."""

    standings: Standings
    bodies: Table[Body]
    seconds: float  # from the start signal; negative in the countdown
    reference: Sequence[int] = ()  # the stamps of a run to beat, in place of the other cars'
    best_lap: int | None = None  # stored, and shown until it is beaten
    to_beat: int | None = None  # a total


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
    return 0 if is_due_at_lap_line(car, checkpoints) else int(car.checkpoint) + 1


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


def splits_per_lap(standings: Standings) -> int:
    return int(standings.stamps.shape[1] // standings.race["laps"][0])


def splits_done(standings: Standings) -> list[int]:
    """For each car, how many of its stamps hold."""
    per_lap, cars = splits_per_lap(standings), standings.cars
    done = (cars["lap"] - 1) * per_lap + cars["checkpoint"]
    return [min(max(count, 0), standings.stamps.shape[1]) for count in done.tolist()]


def cars_in(standings: Standings) -> int:
    """Those that an elimination has put out come after them in the order."""
    return len(standings.order) - int(standings.race["cars_out"][0])


def next_out(standings: Standings) -> int | None:
    """In an elimination, the car that would go out if the lap ended now."""
    if not standings.race["elimination"][0] or cars_in(standings) < 2:
        return None
    last = int(standings.order[cars_in(standings) - 1])
    return last if standings.race[0].cars_out < standings.race[0].laps else None


def just_out(moment: Moment) -> int | None:
    """The car that was put out in the last few seconds."""
    standings = moment.standings
    for car in standings.order[cars_in(standings) :][:1].tolist():
        if moment.seconds - _went_out_at(standings, car) / ONE < _OUT_SECONDS:
            return int(car)
    return None


def _went_out_at(standings: Standings, car: int) -> int:
    """When the last of the others completed that lap."""
    splits = int(standings.cars[car].eliminated) * splits_per_lap(standings)
    through = np.array(splits_done(standings)) >= splits
    return int(standings.stamps[through, splits - 1 : splits].max(initial=0))


def lap_times(moment: Moment, car: int) -> LapTimes:
    standings, state = moment.standings, moment.standings.cars[car]
    per_lap = splits_per_lap(standings)
    ends = [0, *standings.stamps[car, per_lap - 1 : splits_done(standings)[car] : per_lap].tolist()]
    now = _went_out_at(standings, car) if state.eliminated else round(moment.seconds * ONE)
    total = int(state.total) if state.finished else max(now, ends[-1])
    last = ends[-1] - ends[-2] if len(ends) > 1 else None
    current = last if state.finished and last is not None else total - ends[-1]
    best = min(filter(None, (int(state.best_lap), moment.best_lap)), default=None)
    return LapTimes(total, current, last, best, moment.to_beat)


def recent_split(moment: Moment, car: int) -> Split | None:
    standings = moment.standings
    done, per_lap = splits_done(standings), splits_per_lap(standings)
    index = done[car] - 1
    if index < 0 or moment.seconds - standings.stamps[car, index] / ONE > SPLIT_SECONDS:
        return None
    stamps = [0, *standings.stamps[car, : index + 1].tolist()]
    laps_done, within = divmod(index, per_lap)
    started = stamps[laps_done * per_lap]
    if len(moment.reference):
        rivals = [int(stamp) for stamp in moment.reference[index : index + 1] if stamp]
    elif len(done) > 1:
        others = [other for other, count in enumerate(done) if count > index and other != car]
        rivals = standings.stamps[others, index].tolist()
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
    standings, now = moment.standings, round(moment.seconds * ONE)
    done, stamps = splits_done(standings), standings.stamps
    crossed = np.arange(stamps.shape[1]) < np.array(done)[:, None]
    firsts = [*stamps.min(axis=0, where=crossed, initial=now).tolist(), now]
    gaps = []
    for car in standings.order[: cars_in(standings)].tolist():
        latest = done[car] - 1
        behind = int(stamps[car, latest]) - firsts[latest] if latest >= 0 else 0
        gaps.append(max(behind, now - firsts[latest + 1]))
    return [None, *(gap if gap > 0 else None for gap in sorted(gaps)[1:])]
