import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from podrace.files.scenery import (
    BLACK_IS_CLEAR,
    TWO_SIDED,
    VISIBLE,
    WALL,
    Prop,
    PropModel,
    Scenery,
    TextureAnimation,
)
from podrace.game.scene.atmosphere import light_of
from podrace.game.scene.camera import looking_at
from podrace.game.scene.car_models import marker_colour
from podrace.game.scene.gpu import Chunks
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene, Turntable
from podrace.game.scene.track_model import land_triangles
from podrace.game.scene.triangles import joined
from podrace.library import load_cars, load_track
from podrace.track.geometry import Triangles, first_hits

from helpers.scenes import (
    BLUE,
    GREEN,
    RED,
    WHOLE_PAGE,
    box_car,
    count_of,
    floor,
    parked,
    plain_page,
    plain_scenery,
    quads,
    screen,  # noqa: F401
    wall,
)
from helpers.shared import GAME_TRACKS, SPA, shared

AHEAD = looking_at((0, 0, 0), (1, 0, 0))
FROM_ABOVE = looking_at((0, 0, 9), (0, 0, 0), up=(0, 1, 0))


@pytest.fixture
def show(screen):  # noqa: F811
    """Draws a scenery or a scene, and returns the pixels."""

    def draw(subject, camera=AHEAD, bodies=None, time=0.0):
        scene = Scene(screen.context, subject) if isinstance(subject, Scenery) else subject
        scene.update(scene.bodies if bodies is None else bodies, time)
        scene.draw(camera, screen.viewport)
        assert screen.context.error == "GL_NO_ERROR"
        return screen.pixels()

    draw.scene = lambda *arguments, **options: Scene(screen.context, *arguments, **options)
    draw.screen = screen
    return draw


def test_a_page_is_neither_mirrored_nor_upside_down(show):
    page = plain_page(BLUE)
    page[:32, :32] = 255, 0, 0
    pixels = show(plain_scenery(wall(10, page=0), pages=[page]))
    assert count_of(pixels[:45, :80], RED) == count_of(pixels, RED) > 1000


def test_vertex_brightness_lights_a_face(show):
    mesh = wall(10, colour=RED)
    mesh.brightness[:] = 100
    assert show(plain_scenery(mesh))[45, 80, 0] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("wound_backwards", [False, True])
@pytest.mark.parametrize(
    ("normal", "properties", "seen"),
    [
        (-1, VISIBLE, True),
        (1, VISIBLE, False),
        (1, VISIBLE | TWO_SIDED, True),
        (0, VISIBLE, True),
        (-1, WALL, False),
    ],
)
def test_the_stored_normal_says_which_side_shows(show, wound_backwards, normal, properties, seen):
    mesh = wall(10, colour=RED, properties=properties)
    mesh.normals[:] = normal, 0, 0
    if wound_backwards:
        mesh.corners = mesh.corners[:, ::-1]
    assert (count_of(show(plain_scenery(mesh)), RED) > 0) == seen


@pytest.mark.parametrize(("bits", "behind"), [(BLACK_IS_CLEAR, True), (0, False)])
def test_black_is_clear_only_where_the_face_says_so(show, bits, behind):
    page = plain_page(RED)
    page[:, 32:] = 0
    fence = wall(10, page=0, properties=VISIBLE | bits)
    pixels = show(plain_scenery(fence, wall(20, colour=GREEN), pages=[page]))
    assert count_of(pixels, RED) > 1000
    assert (count_of(pixels, GREEN) > 0) == behind


def test_a_far_face_takes_no_colour_from_the_rest_of_its_page(show):
    page = plain_page(GREEN)
    page[:, :32] = 255, 0, 0
    left_half = [[0, 255], [127, 255], [127, 0], [0, 0]]
    pixels = show(plain_scenery(wall(100, page=0, uvs=left_half), pages=[page]))
    assert count_of(pixels, RED) > 20
    assert pixels[40:50, 75:85, 1].max() < 10


def test_a_prop_is_turned_placed_and_has_its_own_pages(show):
    model = PropModel("sign", wall(0, half=1, page=0), [plain_page(GREEN)[:16, :16]])
    quarter_turn = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    scenery = plain_scenery(
        pages=[plain_page(RED)],
        prop_models=[model],
        props=[Prop(0, np.array([3.0, 10, 0]), quarter_turn)],
    )
    pixels = show(scenery, looking_at((0, 0, 0), (0, 1, 0)))
    assert count_of(pixels[:, 80:], GREEN) == count_of(pixels, GREEN) > 100


def test_a_texture_animation_follows_the_clock_and_loops(show):
    loop = TextureAnimation(
        key_pages=np.array([0, 1]),
        key_uvs=np.array([WHOLE_PAGE] * 2),
        step_times=np.array([0, 0.5]),
        step_keys=np.array([0, 1]),
        duration=2.0,
        faces=np.array([[1, 0]]),
    )
    pages = [plain_page(RED), plain_page(GREEN)]
    scenery = plain_scenery(wall(-9), wall(10, page=0), pages=pages, texture_animations=[loop])
    scene = show.scene(scenery)
    shown = [show(scene, time=time)[45, 80].argmax() for time in (0.4, 0.6, 1.9, 2.1, -0.1)]
    assert shown == [0, 1, 1, 0, 1]


def test_fog_thickens_with_distance(show):
    def redness(distance):
        scenery = plain_scenery(wall(distance, half=distance / 4, colour=RED))
        scenery.atmosphere.colour = BLUE
        return int(show(scenery)[46, 80, 0])

    assert redness(10) > 250 > redness(300) > redness(600) > redness(880)
    assert redness(950) == 0


def test_the_backdrop_stands_on_the_horizon_under_the_sky(show):
    scenery = plain_scenery()
    scenery.atmosphere.backdrop, scenery.atmosphere.sky = [plain_page(RED)], plain_page(GREEN)
    scenery.atmosphere.backdrop[0][:32] = 0
    column = show(scenery)[:, 80]
    assert count_of(column[:15], GREEN) == 15
    assert count_of(column[35:45], RED) == 10


def test_a_track_with_no_surroundings_gets_land_and_a_sky(show):
    scenery = Scenery(plain_scenery(floor(-2, half=4, colour=BLUE)).sectors, [])
    pixels = show(scenery, looking_at((0, 0, 0), (-1, 0, 0)))
    assert pixels[:10, :, 0].min() > 60
    assert pixels[50:70, :, 0].std() > 2


def test_a_bare_tracks_bridge_hides_the_sky(show):
    scenery = Scenery(plain_scenery(floor(3, colour=BLUE), floor(-2)).sectors, [])
    assert count_of(show(scenery)[:30], BLUE) == 30 * 160
    assert not scenery.sectors[0].mesh.properties[0] & TWO_SIDED


def test_only_what_is_in_view_is_drawn_however_long_the_track(show, monkeypatch):
    def chunks_drawn(faces):
        x = np.arange(faces)[:, None] * 0.75 + [0, 0.75, 0.75, 0]
        corners = np.stack(np.broadcast_arrays(x, [-9, -9, 9, 9], -2), axis=-1)
        drawn, in_view = [], Chunks.in_view
        with monkeypatch.context() as patch:
            patch.setattr(Chunks, "in_view", lambda *a: drawn.extend(in_view(*a)) or in_view(*a))
            pixels = show(plain_scenery(quads(corners, RED)), looking_at((99, 0, 0), (100, 0, 0)))
        assert count_of(pixels[47:, 80], RED) == 43
        return len(drawn)

    assert 0 < chunks_drawn(40_000) <= 1.5 * chunks_drawn(4_000)


def test_each_part_shows_its_own_damage(show):
    bodies = parked()
    bodies["damage"] = 1, 0, 0, 0, 0, 0.4  # front left, and rear right
    pixels = show(show.scene(plain_scenery(), [box_car()]), FROM_ABOVE, bodies)
    assert count_of(pixels[:45, 80:], RED) == count_of(pixels, RED) > 0
    assert count_of(pixels[45:, :80], BLUE) == count_of(pixels, BLUE) > 0


@pytest.mark.parametrize(
    ("field", "setting", "moves_rear"),
    [("steering_angle", 0.5, False), ("rolled", 0.3, True), ("suspension", (1, 1, 0, 0), False)],
)
def test_wheels_steer_roll_and_ride_their_springs(show, field, setting, moves_rear):
    scene, bodies = show.scene(plain_scenery(), [box_car()]), parked()
    before = show(scene, FROM_ABOVE, bodies)
    bodies[field] = setting
    changed = (show(scene, FROM_ABOVE, bodies) != before).any(axis=-1)
    assert changed[:, 80:].any()
    assert changed[:, :80].any() == moves_rear


def test_a_shadow_falls_on_the_bridge_and_not_on_the_road_below(show):
    scene = show.scene(plain_scenery(floor(0), floor(6, half=4)), [box_car()])

    def darkest(car_height, deck):
        camera = looking_at((0, -3, deck + 1), (0, 0, deck))
        return show(scene, camera, parked(z=car_height))[44:46, 78:82].min()

    assert darkest(8.5, 6) < 160
    assert darkest(8.5, 0) > 240
    assert darkest(2.5, 0) < 160


def test_a_ghost_is_seen_through_and_glows_in_its_tint(show):
    def middle(ground, ghosts):
        scene = show.scene(plain_scenery(floor(colour=ground)), [box_car()], ghosts)
        return show(scene, FROM_ABOVE, parked())[43, 80].astype(int)

    assert (middle(RED, {}) == middle(0x606060, {})).all()
    on_red, on_grey = (middle(ground, {0: (0, 0, 1, 1)}) for ground in (RED, 0x606060))
    assert on_red[0] > on_grey[0] + 50
    assert on_grey[2] > max(on_grey[:2]) + 100


def test_a_slide_leaves_marks_and_a_seek_wipes_them(show):
    scene = show.scene(plain_scenery(floor()), [box_car()])
    for frame in range(40):
        bodies = parked(x=frame - 10.0)
        bodies["slip"], bodies["wheels_down"] = 1, 4
        scene.update(bodies, frame / 30)
    assert show(scene, FROM_ABOVE, parked(x=30.0), 2.2).min() < 200
    assert show(scene, FROM_ABOVE, parked(x=30.0), 0.5).min() > 240


def test_scraping_throws_sparks(show):
    def sparks(scraping):
        scene = show.scene(plain_scenery(floor(colour=BLUE)), [box_car()])
        bodies = parked()
        bodies["speed"], bodies["scraping"] = 30, scraping
        for frame in range(12):
            scene.update(bodies, frame / 30)
        return show(scene, looking_at((0, 0, 5), (0, 0, 0)), bodies, 0.4)[..., 0].astype(int)

    assert (sparks(1) - sparks(0)).max() > 100


def test_two_viewports_leave_each_other_alone(show):
    scene = show.scene(plain_scenery(wall(5, 50, colour=RED), floor(-9, 4, colour=GREEN)))
    top, bottom = show.screen.viewport.halves()
    scene.draw(AHEAD, top)
    scene.draw(looking_at((0, 0, -8), (0, 0, -9)), bottom)
    pixels = show.screen.pixels()
    assert count_of(pixels[:45], RED) == count_of(pixels[45:], GREEN) == 160 * 45


def test_the_turntable_turns_over_what_is_already_drawn(show):
    pictures = []
    for time in (0, 1):
        show(plain_scenery(wall(1, colour=RED)))
        Turntable(show.screen.context, box_car()).draw(show.screen.viewport, time)
        pictures.append(show.screen.pixels())
    assert count_of(pictures[0], GREEN) > 500
    assert count_of(pictures[0][[0, -1]], RED) == 2 * 160
    assert (pictures[0] != pictures[1]).any()


def test_our_land_stays_under_the_road():
    track = load_track(shared(SPA))
    mesh = joined([sector.mesh for sector in track.scenery.sectors])
    corners = land_triangles(mesh, light_of(track.scenery.atmosphere))["position"].astype(float)
    land = Triangles(corners, corners[:, 0], np.zeros(len(corners), int))
    road, reach = track.surfaces.road.corners.mean(axis=1), np.array([0, 0, 500])
    assert np.isinf(first_hits(land, road, road + reach)[0]).all()
    assert np.isfinite(first_hits(land, road, road - reach)[0]).all()


@pytest.mark.parametrize("name", [*GAME_TRACKS, "oddities/SMALL.BL3"])
def test_a_shared_track_shows_from_its_grid(show, name):
    track = load_track(shared(name))
    scene = show.scene(track.scenery, [box_car()])
    x, y, z = track.direction().grid[0, 0]
    scene.update(parked(x, y, z), 0)
    pixels = show(scene, CameraRig(scene).follow(0, 0))
    assert count_of(pixels[45:, 60:100], GREEN) > 100
    assert len(np.unique(pixels.reshape(-1, 3), axis=0)) > 500
    scene.release()


def test_a_marker_has_its_cars_paint_and_the_built_in_ones_differ():
    assert marker_colour(box_car()) == pytest.approx((0.12, 1, 0.12, 1), abs=1e-6)
    markers = np.array([marker_colour(car) for car in load_cars()])
    apart = np.abs(markers[:, None] - markers).max(axis=2) + np.eye(len(markers))
    assert apart.min() > 0.2


@pytest.mark.parametrize(("haze", "is_lit"), [(0x302850, True), (0xE89858, False)])
def test_at_night_headlights_light_the_road_ahead_and_not_behind(show, haze, is_lit):
    scenery = plain_scenery(floor(colour=0x404040))
    scenery.atmosphere.colour = haze
    scene = show.scene(scenery, [box_car()])

    def road_at(x):
        return int(show(scene, looking_at((x, 4.1, 6), (x, 4, 0)), parked())[45, 80, 1])

    assert road_at(-30) == pytest.approx(0x40, abs=3)
    assert (road_at(30) > road_at(-30) + 20) == is_lit


def test_drawing_and_the_menus_import_without_numba_or_scipy():
    modules = "hud.hud", "scene.scene", "watch.watching", "main_loop"
    code = "".join(f"import podrace.game.{name}\n" for name in modules)
    code += "import sys; assert not {'numba', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ)


def test_props_past_the_limit_are_left_out_with_a_notice(show, monkeypatch, caplog):
    monkeypatch.setattr("podrace.game.scene.track_model.MOST_PROP_FACES", 25)
    monkeypatch.setattr(logging.getLogger("podrace"), "handlers", [])
    props = [Prop(0, np.array([10.0, y, 0]), np.eye(3)) for y in (6, 3, -3)]
    model = PropModel("sign", wall(0, half=1, colour=GREEN), [])
    pixels = show(plain_scenery(prop_models=[model], props=props))
    assert count_of(pixels[:, :80], GREEN) == count_of(pixels, GREEN) > 0
    assert "first 2 of this track's 3 props" in caplog.text
