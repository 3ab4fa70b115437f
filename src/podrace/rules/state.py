"""What the rules take in, and all that they remember."""

from typing import NamedTuple

from podrace.support.records import Ints, Record, Table


class Move(Record):
    """A car's move in one frame (G1), in 16.16."""

    from_x: int
    from_y: int
    from_z: int
    to_x: int
    to_y: int
    to_z: int
    lane: int  # to take at Troncon in place of P7's choice, if it is of that section; or NONE


class RaceState(Record):
    clock: int  # at the start of the next frame; 0 is the start signal
    laps: int
    first_edition: int
    finishers: int
    elimination: int  # the last car on each lap is out (G8)
    cars_out: int


class CarState(Record):
    is_player: int
    level: int  # a computer driver's lane number (P7)
    # The race record (G7).
    place: int  # from 1
    lap: int  # 0 before the line, and one more than the race's laps when finished
    checkpoint: int
    finished: int
    missed_checkpoint: int
    crossed_at: int  # the stamp of the latest timing-gate crossing, counted or not; or NONE
    best_lap: int  # 0 until a lap is complete
    total: int  # 0 until finished
    wrong_way: int  # the byte at offset 4 of the original's record
    wrong_way_frames: int  # the word at offset 0
    wrong_way_time: int
    eliminated: int  # the lap on which it went out, or 0
    # The tracker (P3), NONE without race paths.
    lane: int
    link: int
    path_point: int  # in the course's `points`
    value: int
    # The follower's own state.
    run_x: int
    run_y: int
    run_z: int
    runs_to_wait: int
    distance_against: int
    # What event chains switch (docs/events.md). All are 0 until an event says otherwise.
    wrong_way_off: int  # the warning is suspended; `wrong_way` itself goes on as F5 to F7 say
    damage_off: int
    in_tunnel: int
    reverb: int
    camera_ceiling: int  # 16.16 units above the car
    # A computer car's constraint. Speeds are 16.16 units a second.
    speed_limit: int
    required_speed: int
    attack_off: int
    constraint_ends: int  # on the clock; 0 if it lasts until the next section


class MacroState(Record):
    holds: int  # the macro whose chain this one now runs
    disabled: int
    # Only while it runs: the step to go back to (never 0), and the macro which that is in.
    resume: int
    caller: int


# An animation's `motion`. Until an event names it, it does what its own flags say.
UNTOUCHED, RUNNING, FROZEN, STOPPED = range(4)


class AnimationState(Record):
    motion: int
    since: int  # the clock when `motion` last changed
    played: int  # how much of it had been played by then


class Standings(NamedTuple):
    race: Table[RaceState]  # one row
    cars: Table[CarState]  # in grid order
    order: Ints  # the car in each place
    stamps: Ints  # [car, (lap - 1) * (checkpoints + 1) + n]: when split n of that lap ended
    # Both reach as far as the last one that the course's events name.
    macros: Table[MacroState] = MacroState.table(0)
    animations: Table[AnimationState] = AnimationState.table(0)
