import math
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest

from podrace.game.hud.canvas import BLUE, Canvas, text_width
from podrace.game.hud.hud import Hud
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.readings import Moment, gaps_by_place, lap_times, recent_split
from podrace.game.hud.track_map import TrackMap, _road_lines, timing_numbers
from podrace.game.scene.bodies import standing
from podrace.game.scene.camera import Viewport
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.library import load_track
from podrace.rules.state import CarState, RaceState, Standings
from podrace.support.fixed import ONE
from podrace.track.choices import Damage
from podrace.track.course import SHORT_CUT_LANE
from podrace.track.geometry import in_units

from helpers.scenes import box_car, count_of, offscreen_of
from helpers.shared import FOLDBACK, GAME_TRACKS, shared

NAMES = ["Ann", "Bo", "A name far too long for its row", "Di", "Ed", "Flo", "Gus", "Hal"]
# Three laps of two splits: each car's lap, checkpoint and stamps.
RACE = [(2, 1, [10, 21, 30.5]), (2, 1, [11, 22, 30]), (2, 0, [12, 24]), (1, 0, [])]


def standings_of(cars=RACE, order=(1, 0, 2, 3)):
    stamps = np.zeros((len(cars), 6), np.int64)
    for row, (_, _, seconds) in zip(stamps, cars, strict=True):
        row[: len(seconds)] = np.array(seconds) * ONE
    laps, checkpoints, _ = zip(*cars, strict=True)
    states = CarState.table(
        len(cars), lap=laps, checkpoint=checkpoints, place=np.argsort(order) + 1, path_point=-1
    )
    return Standings(RaceState.table(1, laps=3), states, np.array(order), stamps)


class NotingCanvas(Canvas):
    def begin(self, *arguments):
        super().begin(*arguments)
        self.boxes = []

    def recall(self, draw, *arguments, **options):
        return draw(self, *arguments, **options)

    def text(self, text, x, y, size, colour=(1, 1, 1, 1), align="left", **options):
        width = super().text(text, x, y, size, colour, align, **options)
        left = x - width * ["left", "centre", "right"].index(align) / 2
        self.boxes.append((text, left, y - size * 0.36, left + width, y + size * 0.36))
        return width


class Display:
    def __init__(self, screen):
        self.screen, self.track = screen, load_track(shared(FOLDBACK))
        self.canvas = NotingCanvas(screen.context)
        self.hud = Hud(self.canvas, self.track, self.track.course(), NAMES, [BLUE] * 8)
        self.bodies = standing(self.track.direction().grid)

    def words(self, standings, seconds, car=0, viewport=None, shared=False):
        self.screen.context.clear()
        moment = Moment(standings, self.bodies, seconds)
        self.hud.draw(viewport or self.screen.viewport, moment, car, shared)
        return [box[0] for box in self.canvas.boxes]


@pytest.fixture(scope="module")
def display():
    with offscreen_of((480, 270)) as screen:
        yield Display(screen)


def test_wrong_way_sign_reads_the_count_and_the_bit(display):
    def sign(bit, count):
        standings = standings_of()
        standings.cars["wrong_way"][0], standings.cars["wrong_way_frames"][0] = bit, count
        words = display.words(standings, 40)
        redness = int(display.screen.pixels()[60:90, 170:310, 0].mean())
        assert ("WRONG WAY" in words) == (redness > 0)
        return redness

    assert sign(bit=0, count=0) == sign(bit=0, count=50) == sign(bit=1, count=0) == 0
    assert sign(bit=1, count=1) == sign(bit=1, count=41) > sign(bit=1, count=30) > 0


def test_a_missed_checkpoint_is_named_at_once(display):
    standings = standings_of()
    assert "CHECKPOINT MISSED" not in display.words(standings, 40, car=2)
    standings.cars["missed_checkpoint"][2] = 1
    words = display.words(standings, 40, car=2)
    assert {"CHECKPOINT MISSED", "Go back and drive forwards through checkpoint 1"} <= set(words)


@pytest.mark.parametrize(
    ("leg", "wrong_way", "advice"),
    [
        (2, 0, "Turn round and go back past checkpoint 2"),
        (2, 1, "Keep going back past checkpoint 2"),
        (1, 1, "Now turn round and drive through checkpoint 2"),
        (1, 0, "Drive on through checkpoint 2"),
        (0, 0, "Turn round and go back past checkpoint 2"),  # it drove on over the lap line
    ],
)
def test_the_notice_leads_the_car_back_to_the_checkpoint(display, leg, wrong_way, advice):
    legs, standings = display.track.course().paths.legs, standings_of()
    values = legs[0].lowest + 200 * ONE, legs[1].lowest, legs[2].highest
    car = standings.cars[0]
    car.missed_checkpoint, car.path_point, car.value, car.wrong_way = 1, 0, values[leg], wrong_way
    car.wrong_way_frames = wrong_way
    canvas = display.canvas
    with patch.object(canvas, "arrow", side_effect=canvas.arrow) as arrow:
        assert advice in display.words(standings, 40)
    has_u_turn = any(call.args[2:4] == (16, np.pi / 2) for call in arrow.call_args_list)
    assert has_u_turn == advice.startswith("Now turn")


@pytest.mark.parametrize("lap", [0, 2])
@pytest.mark.parametrize(
    ("points_on", "units_on", "advice"),
    [
        (-5, 0, "Drive on through the lap line"),
        (0, 0, "Drive on through the lap line"),
        (0, 60, "Turn round and go back past the lap line"),
        (20, 0, "Turn round and go back past the lap line"),
    ],
)
def test_a_missed_lap_line_is_named_and_led_back_to(display, lap, points_on, units_on, advice):
    paths, standings = display.track.course().paths, standings_of()
    car, index = standings.cars[0], (paths.lap_ends[-1] + points_on) % len(paths.points)
    point = paths.points[index]
    car.missed_checkpoint, car.lap, car.checkpoint = 1, lap, (len(paths.legs) - 1) * (lap > 0)
    car.path_point, car.value = index, point.value
    car.run_x = point.x + units_on * point.heading_x
    car.run_y = point.y + units_on * point.heading_y
    assert {"LAP LINE MISSED", advice} <= set(display.words(standings, 40))


@pytest.mark.parametrize(
    ("seconds", "word"), [(-5, None), (-3, "3"), (-1.5, "2"), (-0.01, "1"), (0, "GO"), (1, None)]
)
def test_the_countdown(display, seconds, word):
    display.words(standings_of([(0, 0, [])], [0]), seconds)
    large = [text for text, _, top, _, bottom in display.canvas.boxes if bottom - top > 60]
    assert large == ([word] if word else [])


def test_place_lap_times_and_speed_are_shown_in_the_games_format(display):
    standings = standings_of()
    standings.cars["best_lap"][0], display.bodies["speed"][0] = 21 * ONE, 50
    words = display.words(standings, 83.2)
    assert words[words.index("PLACE") :][1:3] == ["/4", "2"]
    assert words[words.index("LAP") :][1:3] == ["/3", "2"]
    times = [words[words.index(label) + 1] for label in ("THIS LAP", "LAST", "BEST", "TOTAL")]
    assert times == ["1'02\"20", '21"00', '21"00', "1'23\"20"]
    assert "180" in words


def test_the_order_is_live_between_gates(display):
    words = display.words(standings_of(order=(0, 1, 3, 2)), 40)
    assert [word for word in words if word in NAMES] == [NAMES[car] for car in (0, 1, 3, 2)]


def test_a_split_is_compared_with_the_best_of_the_others(display):
    assert {'9"50', '+0"50'} <= set(display.words(standings_of(), 31, car=0))
    assert {'8"00', '-0"50'} <= set(display.words(standings_of(), 31, car=1))
    assert "CHECKPOINT 1" not in display.words(standings_of(), 35, car=0)


def test_alone_a_split_is_compared_with_the_run_to_beat_or_an_earlier_lap():
    alone = standings_of([RACE[0]], [0])
    assert recent_split(Moment(alone, None, 31), 0).compared_with == 31 * ONE
    assert recent_split(Moment(alone, None, 31, [1, 2, 3, 4]), 0).compared_with == 3
    assert recent_split(Moment(alone, None, 31, [1, 2]), 0).compared_with is None


def test_stamps_that_a_car_has_not_reached_are_never_read():
    standings = standings_of()
    wanted = gaps_by_place(Moment(standings, None, 31)), lap_times(Moment(standings, None, 31), 2)
    assert wanted[0] == [None, ONE // 2, 3 * ONE, 21 * ONE]
    standings.stamps[standings.stamps == 0] = 5
    assert (
        gaps_by_place(Moment(standings, None, 31)),
        lap_times(Moment(standings, None, 31), 2),
    ) == wanted


def test_gaps_rise_down_the_list_however_the_order_has_changed_since_the_gates():
    random = np.random.default_rng(0)
    for _ in range(200):
        stamps = np.cumsum(random.uniform(8, 12, (8, 6)), axis=1)
        now = random.uniform(13, 70)
        done = (stamps <= now).sum(axis=1)
        cars = [(n // 2 + 1, n % 2, row[:n]) for n, row in zip(done, stamps, strict=True)]
        order = np.lexsort([random.random(8), -done])
        first, *gaps = gaps_by_place(Moment(standings_of(cars, order), None, now))
        assert first is None and all(gaps) and gaps == sorted(gaps)
        if done.min() == 6:
            totals = np.sort(stamps[:, -1])
            assert np.array(gaps) / ONE == pytest.approx(totals[1:] - totals[0], abs=1e-4)


def test_a_stored_best_lap_shows_until_it_is_beaten_and_so_does_the_time_to_beat(display):
    standings = standings_of()

    def shown(**records):
        moment = Moment(standings, display.bodies, 40, **records)
        display.hud.draw(display.screen.viewport, moment, 0)
        return dict(pairwise(box[0] for box in display.canvas.boxes))

    assert shown()["BEST"] == '--"--' and "TO BEAT" not in shown()
    assert shown(best_lap=22 * ONE)["BEST"] == '22"00'
    standings.cars["best_lap"][0] = 21 * ONE
    assert [shown(best_lap=best * ONE)["BEST"] for best in (20, 22)] == ['20"00', '21"00']
    assert shown(to_beat=59 * ONE)["TO BEAT"] == '59"00'


def test_an_elimination_warns_the_last_car_and_names_those_that_are_out(display):
    standings = standings_of()
    assert "LAST PLACE" not in display.words(standings, 40, car=3)
    standings.race["elimination"] = 1
    assert "LAST PLACE" in display.words(standings, 40, car=3)
    standings.race["cars_out"], standings.cars["eliminated"][3] = 1, 1
    words = display.words(standings, 25, car=0)  # the third car ended lap 1 at 24
    assert {"DI IS OUT", "/3"} <= set(words) and words[words.index("Di") - 1] == "OUT"
    assert not {"DI IS OUT", "LAST PLACE"} & set(display.words(standings, 40, car=0))
    assert "LAST PLACE" in display.words(standings, 40, car=2)
    words = display.words(standings, 40, car=3)
    assert {"ELIMINATED", "4th place, on lap 1"} <= set(words)
    assert words[words.index("TOTAL") + 1] == '24"00'


@pytest.mark.parametrize(
    ("damage", "wanted"), [(Damage.OFF, [0, 0]), (Damage.GLOBAL, [1, 0]), (Damage.SECTOR, [1, 1])]
)
def test_the_damage_dial_suits_the_races_setting(display, damage, wanted):
    track, bodies = display.track, display.bodies.copy()
    bodies["damage"][0] = 1, 0, 0, 0, 0, 0
    display.screen.context.clear()
    hud = Hud(display.canvas, track, track.course(), NAMES, [BLUE] * 8, damage)
    hud.draw(display.screen.viewport, Moment(standings_of(), bodies, 40), 0)
    dial = display.screen.pixels()[220:, 380:410]
    assert [count_of(dial, colour) > 10 for colour in (0xFF0000, 0x00FF00)] == wanted


def test_the_clock_stops_at_the_finish(display):
    standings = standings_of([(4, 0, [10, 20, 30, 40, 50, 61]), RACE[1]], (0, 1))
    standings.cars["finished"][0], standings.cars["total"][0] = 1, 61 * ONE
    words = display.words(standings, 99)
    assert "1ST PLACE" in words
    assert (words[words.index("TOTAL") + 1], words[words.index("LAP") + 2]) == ("1'01\"00", "3")


@pytest.mark.parametrize(
    ("size", "half"),
    [
        ((640, 480), False),
        ((1920, 1080), False),
        ((5120, 1440), False),
        ((1080, 1920), False),
        ((1920, 540), True),
        ((640, 240), True),
        ((1720, 1440), True),
    ],
)
def test_no_words_overlap_or_leave_the_screen(display, size, half):
    standings = standings_of(RACE * 2, (1, 0, 2, 3, 4, 5, 6, 7))
    for field in ("wrong_way", "wrong_way_frames", "missed_checkpoint"):
        standings.cars[field] = 1
    display.words(standings, 31, viewport=Viewport.whole(size), shared=half)
    boxes = np.array([box[1:] for box in display.canvas.boxes])
    low, high = boxes[:, :2], boxes[:, 2:]
    assert (low > 0).all() and (high < [display.canvas.width, display.canvas.height]).all()
    overlaps = ((low[:, None] < high) & (high[:, None] > low)).all(axis=-1)
    assert overlaps.sum() == len(boxes)


def test_digits_keep_their_width_so_that_times_do_not_shake():
    assert len({text_width(digit, 20) for digit in "0123456789"}) == 1


@pytest.mark.parametrize("name", [*GAME_TRACKS, "oddities/NOPATHS.BL4"])
def test_the_map_holds_the_whole_road_unmirrored(display, name):
    track = load_track(shared(name))
    chart = TrackMap(display.canvas, track, track.course())
    places = np.array([chart.place(face) for face in track.surfaces.road.corners.mean(axis=1)])
    assert (places > 0).all() and (places < chart.size).all()
    start = track.direction().grid[0, 0, :2]
    here, east, north = np.array([chart.place(start + step) for step in ([0, 0], [1, 0], [0, 1])])
    assert np.linalg.det([east - here, north - here]) < 0  # since Y runs down the screen


def test_a_checkpoint_is_ringed_so_that_it_is_no_gap_in_the_maps_road(display):
    course, canvas = display.track.course(), display.canvas
    chart = TrackMap(canvas, display.track, course)
    gate = next(gate for gate, number in timing_numbers(course.gates).items() if number == 1)
    across, down = chart.place(in_units(course.gates.quads, "corner_")[gate].mean(axis=0))
    display.screen.context.clear()
    canvas.begin(display.screen.viewport, (48, 27))
    chart.draw(24 - across, 13.5 - down)
    canvas.end()
    pixels, angles = display.screen.pixels(), np.radians(np.arange(0, 360, 30))
    ring = pixels[(135 + 21 * np.sin(angles)).astype(int), (240 + 21 * np.cos(angles)).astype(int)]
    assert pixels[135, 240].max() < 50 < 200 < ring.min()


def test_the_map_leaves_out_a_hidden_short_cut_and_nothing_else(display):
    track = load_track("curfew")
    course = track.course()
    lanes = course.lanes.lanes
    (secret,) = lanes[lanes["constraint"] & SHORT_CUT_LANE != 0]
    middle = in_units(course.lanes.lane_points)[secret.first_point + secret.point_count // 2]
    lines = _road_lines(track, course)
    assert len(lines) == len(course.paths.links) - 1
    assert np.linalg.norm(np.concatenate(lines) - middle[:2], axis=1).min() > 15


def test_the_map_parts_the_carriageways_of_a_long_thin_track(display):
    chart = TrackMap(display.canvas, display.track, display.track.course())
    position, _, left = display.track.direction().grid[0]
    assert math.dist(chart.place(position + 44 * left), chart.place(position)) > 6


def test_the_overlay_shows_paths_gates_and_trackers(display):
    screen, course = display.screen, display.track.course()
    scene = Scene(screen.context, display.track.scenery, [box_car()] * 4)
    scene.update(display.bodies[:4], 0)
    overlay, standings = Overlay(scene, course), standings_of()

    def picture(overlaid):
        scene.draw(CameraRig(scene).follow(3, 0), screen.viewport)
        if overlaid:
            overlay.draw(standings)
        return screen.pixels()

    plain, without_trackers = picture(False), picture(True)
    assert (plain != without_trackers).any(axis=-1).sum() > 500
    standings.cars["path_point"] = course.paths.lap_ends[0]
    assert (picture(True) != without_trackers).any(axis=-1).sum() > 20
    assert (picture(False) == plain).all()
