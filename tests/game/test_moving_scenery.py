"""What a track's animations and events do to the picture."""

import numpy as np
import pytest

from podrace.files.scenery import AnimationModel, PlacedAnimation, SectorAnimation
from podrace.game.hud.readings import wrong_way_glow
from podrace.game.scene.animations import MOST_PLACED_MESHES
from podrace.game.scene.camera import looking_at
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.rules.state import (
    FROZEN,
    RUNNING,
    STOPPED,
    UNTOUCHED,
    AnimationState,
    CarState,
    Standings,
)
from podrace.support.fixed import ONE

from helpers.media import sliding, turn
from helpers.scenes import (
    BLUE,
    GREEN,
    RED,
    box,
    box_car,
    count_of,
    floor,
    parked,
    plain_scenery,
    screen,  # noqa: F401
    wall,
)

AHEAD = looking_at((0, 0, 0), (1, 0, 0))
PIXELS_A_UNIT = 45 / np.tan(AHEAD.field / 2) / 20
BLOCK = box((0, -1, -1), (0.1, 1, 1), RED)


def told(*rows, cars=0, **state):
    animations = AnimationState.table(len(rows))
    for number, (motion, since, played) in enumerate(rows):
        animations[number] = motion, since * ONE, played * ONE
    return Standings(None, CarState.table(cars, **state), None, None, animations=animations)


def scenery_of(*parts, count=1, rotation=None, **placing):
    rotation = np.eye(3) if rotation is None else rotation
    placed = PlacedAnimation(0, np.array([20.0, 0, 0]), rotation, **placing)
    models = [AnimationModel("a", list(parts))]
    return plain_scenery(animation_models=models, animations=[placed] * count)


@pytest.fixture
def shown(screen):  # noqa: F811
    def draw(scenery, time, standings=None):
        scene = Scene(screen.context, scenery)
        scene.update(scene.bodies, time, standings)
        scene.draw(AHEAD, screen.viewport)
        assert screen.context.error == "GL_NO_ERROR"
        scene.release()
        return screen.pixels().astype(int)

    return draw


def y_of_block(pixels):
    columns = np.nonzero(pixels[..., 0] > pixels[..., 1] + 60)[1]
    return pytest.approx((79.5 - columns.mean()) / PIXELS_A_UNIT, abs=0.2)


@pytest.mark.parametrize(
    ("placing", "time", "rows", "y"),
    [
        ({}, 0.3, [], 4.5),
        ({"speed": 5}, 0.3, [], 1.5),
        ({"speed": 5}, 3.3, [], 1.5),
        ({"speed": 5}, -1, [], 10),
        ({"paused": True}, 0.3, [(UNTOUCHED, 0, 0)], 0),
        ({"paused": True}, 7.2, [(RUNNING, 7, 0)], 3),
        ({}, 7.2, [(RUNNING, 7, 0.4)], 9),
        ({}, 7.2, [(FROZEN, 7, 0.4), (RUNNING, 0, 0)], 6),
        ({}, 7.2, [(STOPPED, 7, 0)], 0),
    ],
)
def test_a_mesh_is_where_its_keys_and_its_events_put_it(shown, placing, time, rows, y):
    scenery = scenery_of(sliding(BLOCK, range(15)), **placing)
    assert y_of_block(shown(scenery, time, told(*rows))) == y


def test_a_placed_animation_turns_its_parts_and_is_seen_wherever_they_reach(shown):
    part = sliding(BLOCK, [0, 0])
    part.positions[:] = [[-400, 300, 0], [6, 0, 0]]
    part.rotations[:] = turn(-np.pi / 2)
    scenery = scenery_of(part, rotation=turn(np.pi / 2))
    assert count_of(shown(scenery, 0), RED) == 0
    assert y_of_block(shown(scenery, 0.1)) == 6


def test_a_part_shows_only_in_its_own_frames(shown):
    late = sliding(box((0, -1, -1), (1, 1, 1), BLUE), [5, 5], first_frame=2)
    scenery = scenery_of(sliding(BLOCK, [0, 0, 0]), late, speed=10)
    pictures = [shown(scenery, frame / 10 + 0.01) for frame in range(4)]
    assert [count_of(pixels, RED) > 0 for pixels in pictures] == [True, True, True, False]
    assert [count_of(pixels, BLUE) > 0 for pixels in pictures] == [False, False, True, True]


def test_too_many_animations_are_left_out_with_a_notice(shown, caplog):
    assert count_of(shown(scenery_of(sliding(BLOCK, [0]), count=MOST_PLACED_MESHES + 3), 0), RED)
    assert "3 are not drawn" in caplog.text


def test_an_animated_sector_shows_its_keys_in_its_own_place(shown):
    keys, steps = [wall(12, colour=RED), wall(12, colour=BLUE)], np.array([0, 1])
    loop = SectorAnimation(0, keys, steps / 2, steps, 2.0)
    scenery = plain_scenery(wall(10, colour=GREEN), sector_animations=[loop])
    assert [shown(scenery, time)[45, 80].argmax() for time in (0.4, 0.6, 2.1)] == [0, 2, 0]
    assert shown(scenery, 0.6, told((STOPPED, 0, 0)))[45, 80].argmax() == 0


def test_a_car_darkens_in_a_tunnel_without_a_jump(screen):  # noqa: F811
    car = box_car()
    for part in car.look.body[0]:
        part.colours[:] = 0x808080
    scene = Scene(screen.context, plain_scenery(floor(colour=0)), [car])
    levels = []
    for time, inside in ((0, 0), (0.02, 1), (0.9, 1), (1.8, 0)):
        scene.update(parked(), time, told(cars=1, in_tunnel=inside))
        scene.draw(looking_at((-5, 0, 7), (0, 0, 1)), screen.viewport)
        levels.append(int(screen.pixels()[43, 80].sum()))
    outside, entering, inside, after = levels
    assert outside > entering > 0.85 * outside and 0.4 * outside < inside < 0.65 * outside
    assert after == pytest.approx(outside, abs=1)


def test_the_camera_glides_under_a_ceiling_and_keeps_the_car_in_sight(screen):  # noqa: F811
    scene = Scene(screen.context, plain_scenery(floor(colour=0)), [box_car()])
    rig, heights = CameraRig(scene, "far"), []
    for ceiling, seconds in ((0, 0), (2, 0.02), (0, 2), (2, 2)):
        scene.update(parked(), 0, told(cars=1, camera_ceiling=ceiling * ONE))
        camera = rig.follow(0, seconds)
        heights.append(camera.eye[2] - 0.45)
    free, lowering, freed, held = heights
    assert free > lowering > 3.5
    assert (freed, held) == pytest.approx((free, 2), abs=0.01)
    scene.draw(camera, screen.viewport)
    assert count_of(screen.pixels(), GREEN) > 30


def test_the_wrong_way_sign_is_off_where_the_track_says():
    cars = CarState.table(2, wrong_way=1, wrong_way_frames=1, wrong_way_off=[0, 1])
    assert [wrong_way_glow(cars[car]) for car in (0, 1)] == [1, 0]
