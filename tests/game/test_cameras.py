import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.files.scenery import WALL
from podrace.game.scene.bodies import between
from podrace.game.scene.camera import NEAR, looking_at
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.rays import Solids
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.scene.triangles import joined
from podrace.library import load_track
from podrace.track.geometry import Triangles, first_hits

from helpers.scenes import box, box_car, floor, parked, plain_scenery, screen, wall  # noqa: F401
from helpers.shared import SUZUKA, shared

ROOM = np.array([[-6, -4, 0], [6, 4, 2.2]])


@pytest.fixture(scope="module")
def scene_of(screen):  # noqa: F811
    return lambda *meshes: Scene(screen.context, plain_scenery(*meshes), [box_car()])


@pytest.fixture(scope="module")
def low_room(scene_of):
    return scene_of(box(*ROOM, 0))


def near_corners(camera, aspect):
    across, upward = camera.slopes(aspect)
    rays = [[1, y * across, z * upward] for y in (-1, 1) for z in (-1, 1)]
    return camera.eye + NEAR * np.array(rays) @ camera.axes


@given(
    x=st.floats(-5.1, 5.1),
    y=st.floats(-3.1, 3.1),
    heading=st.floats(-3.2, 3.2),
    speed=st.floats(0, 100),
    kind=st.sampled_from(CameraKind),
    look_back=st.booleans(),
    aspect=st.sampled_from([0.56, 1.78, 3.56]),
)
def test_the_near_plane_stays_inside_walls_floor_and_roof(
    low_room, x, y, heading, speed, kind, look_back, aspect
):
    bodies = parked(x, y, heading=heading)
    bodies["velocity"] = bodies["forward"] * speed
    low_room.update(bodies, 0)
    corners = near_corners(CameraRig(low_room, kind).follow(0, 0, look_back), aspect)
    assert ((corners > ROOM[0]) & (corners < ROOM[1])).all()


def test_the_camera_comes_in_at_once_and_goes_out_gently(scene_of):
    scene = scene_of(floor(), wall(-4, properties=WALL))
    rig = CameraRig(scene)

    def boom(y):
        scene.update(parked(y=y), 0)
        return -rig.follow(0, 1 / 60).eye[0]

    free = boom(7)
    assert boom(4) < 4 < free
    returning = [boom(7) for _ in range(120)]
    assert 0 <= np.diff(returning).min() <= np.diff(returning).max() < 0.3
    assert returning[-1] == pytest.approx(free, abs=0.05)


@pytest.mark.parametrize("kind", CameraKind)
def test_the_frame_rate_does_not_change_the_camera(scene_of, kind):
    scene = scene_of(floor())

    def after_a_bend(rate):
        rig = CameraRig(scene, kind)
        for frame in range(rate + 1):
            angle = (frame / rate) ** 2
            bodies = parked(50 * np.sin(angle), -50 * np.cos(angle), heading=angle)
            bodies["velocity"] = bodies["forward"] * 100 * frame / rate
            scene.update(bodies, frame / rate)
            camera = rig.follow(0, 1 / rate)
        return camera

    slow, fast = after_a_bend(20), after_a_bend(240)
    assert slow.eye == pytest.approx(fast.eye, abs=0.02)
    assert slow.axes == pytest.approx(fast.axes, abs=0.003)
    assert slow.field == pytest.approx(fast.field, abs=0.001)


def test_the_camera_cuts_to_a_rescued_car(scene_of):
    scene = scene_of(floor())
    rig = CameraRig(scene)
    scene.update(parked(), 0)
    rig.follow(0, 0)
    bodies = parked(x=2, heading=np.pi)
    bodies["rescues"] = 1
    scene.update(bodies, 0)
    assert rig.follow(0, 1 / 60).axes[0, 0] < -0.9


@pytest.mark.parametrize("aspect", [9 / 16, 4 / 3, 16 / 9, 32 / 9])
def test_any_shape_of_screen_has_square_pixels_and_room_to_see(aspect):
    across, upward = looking_at((0, 0, 0), (1, 0, 0)).slopes(aspect)
    assert across / upward == pytest.approx(aspect)
    assert 55 < np.degrees(2 * np.arctan(across)) < 125


def test_drawing_interpolates_between_frames():
    before, after = parked(0), parked(1)
    after["speed"], after["wheels_down"] = 8, 4
    (body,) = between(before, after, 0.25)
    assert (body.position[0], body.speed, body.wheels_down) == (0.25, 2, 4)
    assert before["position"][0, 0] == 0 and after["position"][0, 0] == 1


@pytest.mark.parametrize(("x", "rescued"), [(3, 1), (100, 0)])
def test_a_jump_is_not_interpolated(x, rescued):
    after = parked(x)
    after["rescued"] = rescued
    assert between(parked(0), after, 0.25)[0].position[0] == x


def test_quick_rays_agree_with_the_tracks_own():
    track = load_track(shared(SUZUKA))
    solid = Triangles(*map(np.concatenate, zip(*track.surfaces, strict=True)))
    random = np.random.default_rng(1)
    starts = random.choice(track.surfaces.road.corners.mean(axis=1), 500) + np.array([0, 0, 1])
    steps = random.uniform(-13, 13, starts.shape) * [1, 1, 0.2]
    wanted = np.minimum(first_hits(solid, starts, starts + steps)[0], 1)
    solids = Solids(joined([sector.mesh for sector in track.scenery.sectors]))
    assert 100 < (wanted < 1).sum() < 400
    shares = [solids.cast(*ray).share for ray in zip(starts.tolist(), steps.tolist(), strict=True)]
    assert shares == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("kind", [CameraKind.CHASE, CameraKind.BONNET])
def test_the_view_rushes_at_300_and_not_at_200(scene_of, screen, kind):  # noqa: F811
    scene = scene_of(floor(colour=0x404040))

    def camera_at(kilometres_an_hour):
        bodies = parked()
        bodies["velocity"][:, 0] = kilometres_an_hour / 3.6
        scene.update(bodies, 1.0)
        return CameraRig(scene, kind).follow(0, 0)

    def picture(camera):
        scene.draw(camera, screen.viewport)
        return screen.pixels().astype(int)

    slow, fast, faster = map(camera_at, (100, 195, 300))
    assert faster.field - fast.field > 4 * (fast.field - slow.field) > 0
    assert fast.rush is None
    streaked = (picture(faster) - picture(faster._replace(rush=None))).max(axis=2) > 20
    assert streaked.mean() > 0.03
