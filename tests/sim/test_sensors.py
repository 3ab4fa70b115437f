import numpy as np
import pytest

from podrace import Entrant, InputError, Race, RaceSettings, load_cars, load_track
from podrace.sim.outline import outline_of
from podrace.sim.rays import RAY_REACH
from podrace.track.geometry import first_hits

from helpers.shared import ROUGH_TRACKS, shared

ANGLES = np.linspace(np.pi / 2, -np.pi / 2, 19)


def round_the_lap(track, cars=4, frames=48, **settings):
    race = Race(track, RaceSettings(laps=1, cars=cars, **settings))
    while race.run(frames):
        yield race


def ray_directions(body):
    angles = np.arctan2(body.forward[1], body.forward[0]) + ANGLES
    return np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


@pytest.mark.parametrize("name", ["foundry", "curfew"])
def test_rays_end_where_the_walls_own_triangles_are(name):
    """Foundry has flyovers, and Curfew obstacles. A level ray serves only over level ground."""
    track, errors = load_track(name), []
    for race in round_the_lap(track, cars=1, frames=24):
        body, rays = race.bodies[0], race.sense()["rays"][0]
        starts, ways = np.tile(body.position, (19, 1)), ray_directions(body)
        ends = starts + ways * (rays[:, None] - 0.5)
        drops, _ = first_hits(track.surfaces.road, ends, ends - (0, 0, 1))
        if body.up[2] > 0.9999 and body.wheels_down == 4:
            shares, _ = first_hits(track.surfaces.walls, starts, starts + ways * RAY_REACH)
            expected = np.minimum(shares, 1) * RAY_REACH
            errors += list(np.abs(rays - expected)[np.abs(drops - 0.45) < 0.1])
    assert len(errors) > 500
    assert np.median(errors) < 0.02
    assert np.percentile(errors, 98) < 1


@pytest.mark.parametrize("name", ["foundry", "caldera", *ROUGH_TRACKS])
def test_no_ray_leaves_the_floor(name):
    track = load_track(name if name.islower() else shared(name))
    floors = type(track.surfaces.road)(*map(np.concatenate, zip(*track.surfaces, strict=True)))
    found = []
    for race in round_the_lap(track, cars=1):
        body, rays = race.bodies[0], race.sense()["rays"][0]
        if body.wheels_down == 4:
            ends = body.position + ray_directions(body) * 0.9 * rays[:, None]
            up = np.array([0, 0, 100])
            found += list(np.isfinite(first_hits(floors, ends + up, ends - up)[0]))
    assert len(found) > 200
    assert np.mean(found) > 0.998


def test_the_bundles_hide_no_border():
    race, draws = Race(load_track("curfew", bare=True)), np.random.default_rng(0)
    borders, bodies, errors = outline_of(race._world.ground), race._world.bodies, []
    assert not borders["is_stacked"].any()
    starts, ends = (borders[end][:, :2] @ [1, 1j] for end in ("start", "end"))
    for _ in range(40):
        bodies["position"] = draws.choice(borders, 8)["start"] + draws.normal(0, 40, (8, 3))
        bodies["forward"] = draws.normal(size=(8, 3))
        for body, rays in zip(bodies, race.sense()["rays"], strict=True):
            # As each ray sees them, a border that it hits goes from its right to its left.
            origin, ways = body.position[:2] @ [1, 1j], ray_directions(body)[:, None, :2] @ [1, 1j]
            a, b = (starts - origin) / ways, (ends - origin) / ways
            hits = (a.conj() * b).imag / (b - a).imag
            is_hit = (a.imag <= 0) & (b.imag >= 0) & (hits > 0)
            errors += list(rays - hits.min(axis=1, where=is_hit, initial=RAY_REACH))
    assert np.abs(errors).max() < 0.05


def test_rays_stop_at_an_open_edge():
    widths = [
        reading["rays"][0] + reading["rays"][-1] - reading["width"]
        for race in round_the_lap(load_track("caldera"), cars=1)
        for reading in race.sense()
    ]
    assert np.percentile(np.abs(widths), 80) < 1.5


def test_the_road_and_the_cars_own_motion():
    turned, bent, across = [], [], []
    for race in round_the_lap(load_track("brimstone"), cars=1):
        (reading,), body = race.sense(), race.bodies[0]
        axes = np.array([body.forward, body.left, body.up])
        assert reading["velocity"] == pytest.approx(axes @ body.velocity, abs=1e-3)
        assert reading["heading"][0] > 0.95
        assert reading["off_line"] == pytest.approx(race._world.drivers.states[0].across, abs=0.3)
        left, right = reading["rays"][[0, -1]]
        across.append(abs(reading["offset"] - (right - left) / (right + left - 2)))
        if body.speed > 30:
            turned.append(body.rotation[2] / body.speed)
            bent.append(reading["bends"][0])
    assert np.median(across) < 0.05
    assert np.corrcoef(turned, bent)[0, 1] > 0.9


def test_nearby_cars_come_nearest_first_and_in_the_cars_own_frame():
    race = Race(load_track(), RaceSettings(cars=3))
    race.step(100)
    body, others, cars = race.bodies[2], race.bodies[[1, 0]], race.sense(nearby=3)["cars"][2]
    axes = np.array([body.forward, body.left]).T
    assert cars[:, 0].tolist() == [1, 1, 0]
    assert cars[:2, 1:3] == pytest.approx((others["position"] - body.position) @ axes, abs=0.05)
    assert cars[:2, 3:] == pytest.approx((others["velocity"] - body.velocity) @ axes, abs=0.05)


def test_any_number_of_rays_and_no_change_to_the_race():
    race = Race(load_track())
    digest, rays = race.digest(), race.sense()["rays"]
    assert race.sense(rays=37)["rays"][:, ::2] == pytest.approx(rays)
    assert race.sense(rays=1)["rays"][:, 0] == pytest.approx(rays[:, 9])
    assert race.sense(0, 0)["rays"].shape == (8, 0)
    assert race.digest() == digest
    with pytest.raises(InputError, match="rays"):
        race.sense(rays=-1)


@pytest.mark.parametrize(
    ("name", "reverse"),
    [("rustbelt", False), ("exodus", True), ("icefall", False), ("rough/ONLINE.BL4", False)],
)
def test_progress_is_continuous_and_ends_at_a_whole_lap(name, reverse):
    track, rows, finishes = load_track(name if name.islower() else shared(name)), [], {}
    for race in round_the_lap(track, frames=4, reverse=reverse):
        rows.append(race.progress())
        finishes = {car: rows[-1][car] for car in np.flatnonzero(race.done)} | finishes
    gains, lap = np.diff(rows, axis=0)[8:], race.course.paths.lap_length / 65536
    assert np.mean(gains > 0) > 0.995
    assert -3 < gains.min() < gains.max() < 20
    assert list(finishes.values()) == pytest.approx([lap] * 4, rel=0.04)
    assert np.ptp(list(finishes.values())) < 10


def test_a_track_without_race_paths_has_rays_but_no_progress():
    track = load_track(shared("oddities/NOPATHS.BL4"))
    race = Race(track, entrants=[Entrant("You", load_cars()[0], player=True)])
    assert race.sense()["rays"].min() < 30
    assert race.progress().tolist() == [0]
