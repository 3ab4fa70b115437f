"""Event chains, from a file's names to the standings (docs/events.md)."""

import random

import numpy as np
import pytest

from podrace.files.track_file import (
    END_OF_CHAIN,
    EventType,
    MacroTables,
    StoredConstraint,
    StoredEvent,
)
from podrace.rules.state import FROZEN, RUNNING, STOPPED, UNTOUCHED
from podrace.support.fixed import ONE
from podrace.track.course import LIMIT_SPEED, NO_CHAINS, REQUIRE_SPEED, STOP_ATTACKING

from helpers.field import Field
from helpers.observe import observe, start
from helpers.sketch import CHECKPOINT, decoded, sketch, straight

IF, ELSE, END, BREAK = "DEBUT-COND", "...Sinon...", "FIN-COND", "}}} (Rupture)"
PLAYER, COMPUTER = "? Joueur", "? Concurrent"
DAMAGE, TUNNEL, REVERB = "Degats Off", "Tunnel Entree", "Reverb Voiture"
SWITCHES = {DAMAGE: "damage_off", TUNNEL: "in_tunnel", REVERB: "reverb"}
LAP, UNLAP, SPLIT, UNSPLIT = "P-Chrono Tour", "N-Chrono Tour", "P-Chrono Inter", "N-Chrono Inter"


def chain(file, events, items):
    """An item is a name, or a name and a number: the parameter's own for a macro, else its word."""
    first = len(events) if items else END_OF_CHAIN
    for place, item in enumerate(items, 1):
        name, number = (item, None) if isinstance(item, str) else item
        names = [kind.name for kind in file.event_types]
        if name not in names:
            file.event_types.append(EventType(name))
        kind = [*names, name].index(name)
        if number is not None and "Macro" not in name:
            stored = (*file.event_types[kind].parameters, number.to_bytes(4, "little", signed=True))
            file.event_types[kind], number = EventType(name, stored), len(stored) - 1
        following = len(events) + 1 if place < len(items) else END_OF_CHAIN
        events.append(StoredEvent(kind, -1 if number is None else number, following))
    return first


def scripted(gates, macros=(), phases=None, listed=(), **tables):
    """A straight to 300. `gates` maps an X to its chain, or to a tuple of the two sides'."""
    file = sketch(straight(0, 300), gates=dict.fromkeys(set(gates) - {0}, CHECKPOINT))
    direction = file.directions[0]
    places = [gate.corners[0, 0] for gate in direction.gates]
    direction.timing_gates = [0, *map(places.index, listed)]
    for x, items in gates.items():
        sides = items if isinstance(items, tuple) else (items, [])
        gate = direction.gates[places.index(x)]
        gate.positive_chain, gate.negative_chain = (chain(file, direction.events, s) for s in sides)
    file.macros = [chain(file, file.macro_events, items) for items in macros]
    file.macro_tables = MacroTables(**tables)
    for name, items in (phases or {}).items():
        direction.phases[name] = chain(file, direction.phase_events, items)
    return file


def field_on(file, **options):
    """Car 0 is a player's, and car 1 a computer's."""
    return Field(decoded(file).course(), -10, -12, players=[0], **options)


def switched(car):
    return [name for name, column in SWITCHES.items() if car[column]]


def lap(field, car):
    """To the end of the straight, and back to the grid above the gates."""
    return field.move(car, *range(5, 300, 20), (290, 0, 50), (-10, 0, 50), -10)


def test_a_track_with_only_timing_events_has_no_chains():
    assert decoded(sketch(straight(0, 200))).course().chains is NO_CHAINS


@pytest.mark.parametrize(
    ("items", "player", "computer"),
    [
        ([IF, PLAYER, DAMAGE, ELSE, TUNNEL, END, REVERB], [DAMAGE, REVERB], [TUNNEL, REVERB]),
        ([PLAYER, IF, DAMAGE, ELSE, TUNNEL, END, REVERB], [DAMAGE, REVERB], [TUNNEL, REVERB]),
        ([IF, PLAYER, END, DAMAGE, ELSE, TUNNEL], [DAMAGE], [TUNNEL]),
        ([DAMAGE, COMPUTER, TUNNEL], [DAMAGE], [DAMAGE, TUNNEL]),
        ([IF, PLAYER, COMPUTER, DAMAGE, END], [], []),
        ([IF, PLAYER, IF, ("? Tour", 2), DAMAGE, ELSE, TUNNEL, END, REVERB], [TUNNEL, REVERB], []),
        ([IF, ("? Tour", 1), DAMAGE, END, ("? Tour", ONE), TUNNEL], *[[DAMAGE, TUNNEL]] * 2),
        ([IF, PLAYER, DAMAGE, BREAK, END, TUNNEL], [DAMAGE], [TUNNEL]),
        ([END, END, DAMAGE, ELSE, TUNNEL], [DAMAGE], [DAMAGE]),
        ([IF, PLAYER, "Son Source", END, DAMAGE], [DAMAGE], [DAMAGE]),
    ],
)
def test_conditions(items, player, computer):
    field = field_on(scripted({50: items})).move(0, 20, 60).move(1, 20, 60)
    assert [switched(car) for car in field.cars] == [player, computer]


@pytest.mark.parametrize(("word", "share"), [(0, 0), (30, 0.3), (100, 1), (ONE * 3 // 4, 0.75)])
def test_a_chance_comes_up_as_often_as_it_says_and_apart_for_each_car(word, share):
    course = decoded(scripted({50: ([("? Proba Unique", word), DAMAGE], ["Degats On"])})).course()
    positions = np.zeros((2002, 2, 3))
    positions[::2, :, 0], positions[1::2, :, 0] = 45, 55
    won = observe(course, start(course, positions), positions)["damage_off"][1::2]
    assert won.mean(axis=0) == pytest.approx(share, abs=0.05)
    assert won.all(axis=1).mean() == pytest.approx(share**2, abs=0.05)


@pytest.mark.parametrize(
    ("changes", "ran"),
    [
        ([], [DAMAGE]),
        (["Desactive Macro"], []),
        (["Desactive Macro", "Active Macro"], [DAMAGE]),
        (["All Macros OFF"], []),
        (["All Macros OFF", "All Macros ON"], [DAMAGE]),
        (["Remplace Macro"], [TUNNEL]),
        (["Remplace Macro", "Desactive Macro", "Init Macro"], [DAMAGE]),
        (["Echange Macros"], [REVERB]),
        (["Echange Macros", "Echange Macros"], [DAMAGE]),
    ],
)
def test_one_car_changes_a_macro_for_all(changes, ran):
    gates = {50: [PLAYER, *((name, 0) for name in changes)], 90: [("Macro", 1)]}
    tables = {"reset": [1], "enable": [1], "disable": [1], "replace": [(1, 0)], "swap": [(2, 1)]}
    field = field_on(scripted(gates, [[TUNNEL], [DAMAGE], [REVERB]], **tables))
    assert switched(field.move(0, 60).move(1, 100).cars[1]) == ran


def test_macros_nest_and_neither_a_cycle_nor_a_break_loses_the_rest():
    macros = [[("Macro", 1), ("Macro", 0), DAMAGE], [("Macro", 0), BREAK, REVERB]]
    field = field_on(scripted({50: [("Macro", 0), TUNNEL]}, macros)).move(0, 60)
    assert switched(field.cars[0]) == [DAMAGE, TUNNEL]
    assert not field.standings.macros["resume"].any()


def test_macros_that_double_at_each_level_end():
    macros = [[("Macro", number + 1)] * 2 for number in range(80)] + [[DAMAGE]]
    field = field_on(scripted({50: [("Macro", 0)]}, macros)).move(0, 60)
    assert switched(field.cars[0]) == [DAMAGE]
    assert not field.standings.macros["resume"].any()


def test_the_phases_run_at_the_start_at_each_finish_and_at_the_end():
    phases = {
        "Charge": [("Echange Macros", 0)],
        "Depart": [("Macro", 0)],
        "Arrivee": [TUNNEL],
        "FinCourse": [("Lance Anim", 0)],
    }
    field = field_on(scripted({}, [[REVERB], [DAMAGE]], phases, swap=[(0, 1)]), laps=1)
    lap(field, 0).move(0, 5)
    assert [switched(car) for car in field.cars] == [[DAMAGE, TUNNEL], [DAMAGE]]
    assert field.standings.animations[0].motion == STOPPED
    assert lap(field, 1).move(1, 5).standings.animations[0].motion == RUNNING


def test_an_animation_waits_runs_freezes_goes_on_and_stops():
    names = {20: "Lance Anim", 40: "Lance Anim", 60: "Fige Anim", 80: "Lance Anim"}
    field = field_on(scripted({x: [(n, 1)] for x, n in (names | {100: "Arret Anim"}).items()}))
    seen = [
        field.move(0, x, length=ONE).standings.animations[1].tolist() for x in range(10, 120, 20)
    ]
    assert [(motion, since / ONE, played / ONE) for motion, since, played in seen] == [
        *((STOPPED, 0, 0), (RUNNING, 1, 0), (RUNNING, 1, 0)),
        *((FROZEN, 3, 2), (RUNNING, 4, 2), (STOPPED, 5, 0)),
    ]
    assert field.standings.animations[0].motion == UNTOUCHED


@pytest.mark.parametrize(
    ("word", "units"), [(6, 6), (13 * ONE // 2, 6.5), (1, 2), (0, 0), (-5, 0), (1 << 30, 0)]
)
def test_the_cameras_ceiling(word, units):
    field = field_on(scripted({50: ([("Camera Plafond", word)], ["Camera Libre"])}))
    assert field.move(0, 60).cars[0].camera_ceiling == units * ONE
    assert field.move(0, 40).cars[0].camera_ceiling == 0


def test_wrong_way_off_changes_no_answer_of_the_follower():
    plain, quiet = (field_on(scripted({50: items})) for items in ([], ["Wrong-Way OFF"]))
    for x in (*range(10, 200, 12), *range(200, 100, -12)):
        one, other = plain.move(0, x).cars[0], quiet.move(0, x).cars[0]
        differing = {name for name in one.dtype.names if one[name] != other[name]}
        assert differing <= {"wrong_way_off", "wrong_way_time"}
    assert (other.wrong_way, other.wrong_way_off, other.wrong_way_time) == (1, 1, 0)
    assert one.wrong_way_time > 0


def constrained(lane, *words):
    file = scripted({50: ["Contrainte"]})
    paths = file.directions[0].paths[1]
    paths.sections[0][0] = paths.sections[0][0]._replace(constraint=lane)
    paths.constraints = [StoredConstraint(1, 0, word) for word in words]
    return field_on(file)


def speeds(car):
    return car.speed_limit / ONE, car.required_speed / ONE, car.attack_off


def test_a_gates_constraint_takes_the_lanes_place_until_its_time_is_up():
    field = constrained(LIMIT_SPEED | 72 << 16, REQUIRE_SPEED | 2 << 8 | 180 << 16)
    assert speeds(field.move(0, 60).cars[0]) == (0, 0, 0)
    seen = [speeds(field.move(1, x, length=ONE).cars[1]) for x in (20, 60, 70, 80)]
    assert seen == [(20, 0, 0), (0, 50, 0), (0, 50, 0), (20, 0, 0)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([LIMIT_SPEED | 108 << 16, LIMIT_SPEED | 72 << 16], (30, 0, 0)),
        ([STOP_ATTACKING], (0, 0, 1)),
        ([LIMIT_SPEED | 3 << 16], (0, 0, 0)),
        ([REQUIRE_SPEED | -1 << 16], (0, 0, 0)),
        ([LIMIT_SPEED | 0x80 | 72 << 16], (0, 0, 0)),
        ([], (0, 0, 0)),
    ],
)
def test_a_gates_constraint_lasts_until_the_next_section(words, expected):
    field = constrained(0, *words)
    assert speeds(field.move(1, 60).cars[1]) == expected
    assert speeds(field.move(1, (60, 0, 50), (-10, 0, 50), -10, 5).cars[1]) == (0, 0, 0)


def laps_and_checkpoints(file):
    field = field_on(file)
    for car in (0, 1, 0, 1):
        lap(field, car)
    field.move(0, 5).move(1, 5)
    return field.cars["lap"].tolist(), field.course.gates.checkpoints


HIDDEN = {
    "under a condition": ({0: ([("? Tour", 77), LAP, "Troncon"], [UNLAP])}, [], {}),
    "after a break": ({0: ([BREAK, LAP, "Troncon"], [UNLAP])}, [], {}),
    "in a disabled macro": (
        {0: [("Desactive Macro", 0), ("Macro", 0)]},
        [[LAP, "Troncon"]],
        {"disable": [0]},
    ),
    "in a macro that is swapped in": (
        {0: (["Troncon", ("Macro", 0)], [("Macro", 1)])},
        [[UNLAP], [LAP]],
        {"swap": [(0, 1)]},
    ),
    "undone on the other branch": ({0: [PLAYER, LAP, ELSE, UNLAP, END, "Troncon"]}, [], {}),
    "undone further on": ({50: [("? Tour", 77), UNLAP]}, [], {}),
    "again further on": ({10: [("? Tour", 77), LAP]}, [], {}),
    "with a checkpoint that may not be": ({50: [("? Tour", 77), SPLIT]}, [], {}),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_a_lap_counts_once_wherever_its_event_is(case):
    gates, macros, tables = HIDDEN[case]
    assert laps_and_checkpoints(scripted(gates, macros, **tables)) == ([3, 3], 0)


def test_a_listed_checkpoint_counts_whatever_its_condition():
    file = scripted({50: ([("? Tour", 77), SPLIT], [UNSPLIT])}, listed=[50])
    assert laps_and_checkpoints(file) == ([3, 3], 1)


@pytest.mark.parametrize("sides", [([UNSPLIT], [SPLIT]), ([UNSPLIT], []), ([UNLAP], [])])
def test_a_timing_gate_that_faces_backwards_costs_only_itself(sides):
    file = scripted({150: CHECKPOINT, 50: sides}, listed=[50, 150])
    assert laps_and_checkpoints(file) == ([3, 3], 1)
    assert "a timing gate that faces backwards" in decoded(file).assumptions[0]


@pytest.mark.parametrize("seed", range(60))
def test_no_tangle_of_events_changes_the_count_of_laps(seed):
    rng = random.Random(seed)
    plain = [IF, ELSE, END, BREAK, PLAYER, COMPUTER, DAMAGE, "All Macros OFF", "Contrainte"]
    on_macros = ["Macro", "Macro", "Desactive Macro", "Remplace Macro", "Echange Macros"]
    worded = ["? Tour", "? Proba Unique", "Camera Plafond", "Lance Anim"]

    def noise():
        kinds = (
            lambda: rng.choice(plain),
            lambda: (rng.choice(on_macros), rng.randint(-1, 4)),
            lambda: (rng.choice(worded), rng.choice([0, 1, 50, -7, (1 << 31) - 1])),
        )
        return [rng.choice(kinds)() for _ in range(rng.randrange(7))]

    def among_noise(*names):
        return [item for name in names for item in (*noise(), name)] + noise()

    gates = {
        0: (among_noise(LAP, "Troncon"), among_noise(UNLAP)),
        100: (among_noise(SPLIT), among_noise(UNSPLIT)),
        **{x: (noise(), noise()) for x in (10, 200)},
    }
    # Any macro may hold a timing event, but only under a condition.
    timing = [LAP, UNLAP, SPLIT, UNSPLIT]
    macros = [[*noise(), PLAYER, rng.choice(timing)] for _ in range(4)]
    pairs = [(rng.randint(-1, 4), rng.randint(0, 3)) for _ in range(3)]
    tables = {"disable": [0, 1, 9], "replace": pairs, "swap": pairs[::-1]}
    file = scripted(gates, macros, {"Depart": noise()}, [100], **tables)
    assert laps_and_checkpoints(file) == ([3, 3], 1)
