"""Whatever track or car the readers accept, the renderer draws."""

from functools import partial

import numpy as np
import pytest
from ubipod.track import AnimationFile, SectorAniFile

from podrace.files.read_car import read_car
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.game.hud.canvas import Canvas
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.track_map import TrackMap
from podrace.game.scene.bodies import standing
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene, Turntable
from podrace.rules.state import CarState, Standings
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_text

from helpers.field_mutation import field_mutator
from helpers.games import decorated, put
from helpers.media import animated
from helpers.mutation import survive_mutations
from helpers.scenes import box_car, floor, parked, plain_scenery, screen  # noqa: F401
from helpers.shared import SMALL, shared
from helpers.tracks import OVAL

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def draw_from_each_camera(target, scene, bodies):
    for time, kind in enumerate(CameraKind):
        bodies["damage"] = time / 2
        scene.update(bodies, time * 0.7)
        camera = CameraRig(scene, kind).follow(0, 0)
        assert np.isfinite(camera.eye).all() and np.isfinite(camera.axes).all()
        scene.draw(camera, target.viewport)
    assert target.context.error == "GL_NO_ERROR"


def draw_track(target, canvas, path):
    track = decode_track(read_track(path), "t", str(path))
    course, grid = track.course(), track.direction().grid
    scene = Scene(target.context, track.scenery, [box_car()])
    draw_from_each_camera(target, scene, standing(grid[:1]))
    Overlay(scene, course).draw(Standings(None, CarState.table(1, path_point=-1), None, None))
    chart = TrackMap(canvas, track, course)
    chart.draw(0, 0)
    canvas.end()
    chart.release()
    scene.release()


def draw_car(target, path):
    car = read_car(path)
    scene, table = (
        Scene(target.context, plain_scenery(floor()), [car]),
        Turntable(target.context, car),
    )
    table.draw(target.viewport, 0)
    draw_from_each_camera(target, scene, parked())
    scene.release()
    table.release()


@pytest.mark.parametrize("source", ["built", SMALL])
def test_damaged_tracks_are_drawn(screen, tmp_path, source):  # noqa: F811
    if source == "built":
        intact = put(tmp_path / "intact.bl4", track_bytes(decorated(build_text(OVAL))))
    else:
        intact = shared(source)
    use = partial(draw_track, screen, Canvas(screen.context))
    mutate = field_mutator(intact, read_track)
    assert survive_mutations(intact.read_bytes(), mutate, tmp_path / "t.bl4", use, 5)["accepted"]


def test_damaged_animations_are_drawn(screen, tmp_path):  # noqa: F811
    track = animated(read_track(shared(SMALL)))
    intact = put(tmp_path / "intact.bl4", track_bytes(track))
    mutate = field_mutator(intact, read_track, within=(AnimationFile, SectorAniFile))

    def use(path):
        scenery = read_track(path).scenery
        scenery.atmosphere = plain_scenery().atmosphere  # making land would take most of the time
        scene = Scene(screen.context, scenery, [box_car()])
        draw_from_each_camera(screen, scene, standing(track.directions[0].grid[-1:]))
        scene.release()

    assert survive_mutations(intact.read_bytes(), mutate, tmp_path / "t.bl4", use, 20)["accepted"]


def test_damaged_cars_are_drawn(screen, tmp_path):  # noqa: F811
    intact = shared("game/Data/BINARY/VOITURES/Dart.bv4")
    mutate, use = field_mutator(intact, read_car), partial(draw_car, screen)
    assert survive_mutations(intact.read_bytes(), mutate, tmp_path / "c.bv4", use, 8)["accepted"]
