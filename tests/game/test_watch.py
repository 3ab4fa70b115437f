import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from PIL import Image
from scipy.spatial import KDTree

from podrace.files.track_file import EventType, StoredEvent
from podrace.files.write_track import track_bytes
from podrace.game.scene.camera import looking_at
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.rays import Solids
from podrace.game.watch.remote import Remote
from podrace.game.watch.tour import Tour
from podrace.game.watch.trackside import Trackside
from podrace.game.watch.viewer import Viewer, WatchChoices
from podrace.library import load_track
from podrace.replay.playback import open_playback
from podrace.replay.recorder import Recorder
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.fixed import ONE
from podrace.track.geometry import in_units
from podrace.workshop.builder import build_text

from helpers.desktop import RunningGame, open_desktop
from helpers.games import put
from helpers.media import animated
from helpers.needs import symlink
from helpers.scenes import WHITE, box, box_car, offscreen_of, parked, require_opengl
from helpers.shared import FOLDBACK, shared
from helpers.tracks import OVAL

SMALL_PICTURE = ("--size", "160x90")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watch")
    (folder / "oval.toml").write_text(OVAL)
    race = Race(load_track(folder / "oval.toml"), RaceSettings(laps=2, cars=3))
    with Recorder(race, folder / "oval.podrec", None) as recorder:
        recorder.run()
    return folder / "oval.podrec"


@pytest.fixture
def screenshot(podrace, tmp_path, monkeypatch):
    require_opengl()
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def take(*arguments):
        path = tmp_path / "out.png"
        status, _, errors = podrace("watch", *arguments, *SMALL_PICTURE, "--screenshot", path)
        assert status == 0, errors
        with Image.open(path) as picture:
            assert (picture.format, picture.size) == ("PNG", (160, 90))
            return np.asarray(picture).astype(int)

    return take


def test_a_screenshot_needs_no_display_and_follows_each_option(screenshot, recording):
    usual = screenshot(recording, "--at", 6)
    assert usual.std() > 20
    assert (screenshot(recording, "--at", 6) == usual).all()
    for option in (["--at", 9], ["--car", 0], ["--camera", "bonnet"], ["--no-hud"], ["--overlay"]):
        assert (screenshot(recording, "--at", 6, *option) != usual).mean() > 0.01, option


def test_a_track_is_watched_with_no_race(screenshot, recording):
    track = recording.with_name("oval.toml")
    usual = screenshot(track, "--at", 6)
    for option in (["--at", 9], ["--reverse"], ["--camera", "trackside"], ["--overlay"]):
        assert (screenshot(track, "--at", 6, *option) != usual).mean() > 0.01, option


def test_a_track_without_race_paths_is_watched_too(screenshot):
    track = shared("oddities/NOPATHS.BL4")
    assert (screenshot(track, "--at", 4) != screenshot(track)).mean() > 0.3


def test_a_sheet_holds_what_single_shots_give(podrace, screenshot, recording, tmp_path):
    track, sheet = recording.with_name("oval.toml"), tmp_path / "sheet.png"
    every = round(Tour(load_track(track), box_car()).duration / 3.5)
    assert podrace("watch", track, "--every", every, *SMALL_PICTURE, "--screenshot", sheet)[0] == 0
    with Image.open(sheet) as picture:
        assert picture.size == (320, 180)
        third = np.asarray(picture)[90:, :160]
    assert np.abs(third - screenshot(track, "--at", 2 * every)).mean() < 1


@pytest.mark.parametrize("name", [FOLDBACK, "rough/LEAP.BL4", "rough/TWOWAY.BL4"])
def test_a_tour_starts_at_the_line_and_passes_every_path_point(name):
    tour = Tour(load_track(shared(name)), box_car())
    bodies = np.concatenate([tour.frame(n).bodies for n in range(len(tour.clocks))])
    assert np.linalg.norm(bodies["position"][0] - tour.track.direction().grid[0, 0]) < 60
    assert KDTree(bodies["position"]).query(in_units(tour.course.paths.points))[0].max() < 5
    steps = np.linalg.norm(np.diff(bodies["position"], axis=0), axis=1)
    assert steps[np.diff(bodies["rescues"]) == 0].max() < 2.01


@pytest.mark.parametrize("width", [4, 9, 60])
def test_a_trackside_camera_stands_still_in_sight_of_the_car(width):
    tunnel = Solids(box((-500, -width, -1), (500, width, width), WHITE))
    cameras = Trackside(tunnel, lambda _, seconds: parked(60 * seconds)[0])
    shots = [cameras.watch(0, parked(60 * t)[0].position, t) for t in (0.1, 1.9, 2.9, 3.1)]
    assert all(abs(shot.eye[1]) < width > shot.eye[2] for shot in shots)
    assert (shots[0].eye == shots[2].eye).all() and (shots[2].eye != shots[3].eye).any()
    assert shots[0].axes[0, 0] < 0 < shots[2].axes[0, 0]
    assert shots[0].field < shots[1].field / 4


def test_only_replays_have_trackside_cameras():
    assert CameraKind.BONNET.following() == CameraKind.CHASE
    assert CameraKind.BONNET.following(in_replay=True) == CameraKind.TRACKSIDE
    assert CameraKind.TRACKSIDE.following(in_replay=True) == CameraKind.CHASE


def test_a_ghost_from_a_game_folder_is_watched(screenshot):
    ghost = shared("game/Data/GHOSTS/FOLDBACK.GHT")
    assert (screenshot(ghost, "--at", 30) != screenshot(ghost)).mean() > 0.5


@pytest.mark.parametrize(
    ("options", "output", "cause"),
    [
        (["--at", 9999], "a.png", "--at 9999 is outside it"),
        (["--at", "nan"], "a.png", "--at nan is outside it"),
        (["--every", 0], "a.png", "a sheet holds 1 to 400"),
        (["--every", "nan"], "a.png", "a sheet holds 1 to 400"),
        (["--every", 1, "--size", "4000x90"], "a.png", "raise --every or lower --size"),
        (["--car", 3], "a.png", "cars 0 to 2"),
        (["--car", -1], "a.png", "cars 0 to 2"),
        (["--size", "big"], "a.png", "like 1280x720"),
        (["--size", "9000x10"], "a.png", "1 to 8192"),
        (SMALL_PICTURE, "a.gif", ".png or .jpg"),
        (SMALL_PICTURE, "absent/a.png", "cannot be written"),
    ],
)
def test_what_cannot_be_shown_is_refused(podrace, recording, tmp_path, options, output, cause):
    require_opengl()
    status, _, errors = podrace("watch", recording, *options, "--screenshot", tmp_path / output)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert cause in errors


def test_a_screenshot_never_replaces_the_recording(podrace, recording, tmp_path):
    link, before = tmp_path / "link.png", recording.read_bytes()
    symlink(link, recording)
    assert podrace("watch", recording, "--screenshot", link)[0] == 2
    assert recording.read_bytes() == before


class Sofa:
    """A viewer and its remote, on a screen of 640 by 360."""

    size = (640, 360)

    def __init__(self, screen, recording):
        self.screen = screen
        self.viewer = Viewer(screen.context, open_playback(recording), WatchChoices(recording))
        self.remote, self.transport = Remote(self.viewer), self.viewer.transport

    def press(self, *keys, mod=0, scancode=0, release=True):
        for key in keys:
            self.remote.handle(pygame.Event(pygame.KEYDOWN, key=key, mod=mod, scancode=scancode))
            if release:
                self.remote.handle(pygame.Event(pygame.KEYUP, key=key))

    def mouse(self, kind, x, y):
        self.remote.handle(pygame.Event(kind, pos=(x, y), button=pygame.BUTTON_LEFT, window=self))

    def wait(self, seconds, rate=10):
        for _ in range(round(seconds * rate)):
            self.remote.advance(1 / rate)
        self.remote.draw(self.screen.viewport)
        return self.transport.seconds


@pytest.fixture
def sofa(recording):
    with offscreen_of(Sofa.size) as screen:
        yield Sofa(screen, recording)


def test_the_followed_car_is_heard_until_it_is_paused_or_muted(sofa):
    def heard():
        sound = SimpleNamespace(cars=[])
        sofa.viewer.make_noise(sound, 0.1)
        return sound

    sofa.wait(3)
    loudness = [car.loudness for car in heard().cars]
    assert loudness[sofa.viewer.car] == 1 > sorted(loudness)[-2] > 0
    assert not heard().muted
    sofa.press(pygame.K_SPACE, pygame.K_m)
    assert heard().muted and not heard().cars


def test_an_animation_waits_for_its_gate_whichever_way_the_viewer_seeks(tmp_path):
    track = animated(build_text(OVAL))
    direction = track.directions[0]
    position, forward, left = direction.grid[0]
    placed = track.scenery.animations[0]
    placed.position, placed.rotation = (
        position + 30 * forward + [0, 0, 3],
        np.array([forward, left, np.cross(forward, left)]),
    )
    track.event_types.append(EventType("Lance Anim", (bytes(44),)))
    line = direction.gates[direction.timing_gates[0]]
    direction.events.append(StoredEvent(len(track.event_types) - 1, 0, line.positive_chain))
    line.positive_chain = len(direction.events) - 1
    loaded = load_track(put(tmp_path / "t.bl4", track_bytes(track)))
    with Recorder(Race(loaded, RaceSettings(laps=1, cars=1)), tmp_path / "t.podrec", None) as tape:
        tape.run()
    playback = open_playback(tmp_path / "t.podrec", loaded)
    with offscreen_of((160, 90)) as screen:
        viewer = Viewer(screen.context, playback, WatchChoices(tmp_path))

        def block_at(seconds):
            viewer.transport.seek(seconds)
            viewer.draw(screen.viewport)
            eye = placed.position - 15 * forward
            viewer.scene.draw(looking_at(eye, placed.position), screen.viewport)
            pixels = screen.pixels()
            return np.nonzero((pixels[..., 0] > 100) & (pixels[..., 1] < 20))[1].mean()

        started = playback.frame(len(playback) - 1).standings.animations[0].since / ONE
        times = started + 0.8, started - 0.4, 0, started + 0.8
        running, waiting, at_first, again = map(block_at, times)
    assert waiting == at_first and running == again == pytest.approx(79.5, abs=1)
    assert waiting > running + 30


def test_pause_speed_and_seek(sofa):
    assert sofa.wait(2) == pytest.approx(2)
    sofa.press(pygame.K_SPACE, pygame.K_SPACE, release=False)  # a held key repeats
    sofa.remote.handle(pygame.Event(pygame.KEYUP, key=pygame.K_SPACE))
    assert sofa.wait(1) == pytest.approx(2)
    sofa.press(pygame.K_PERIOD, pygame.K_PERIOD, pygame.K_COMMA)
    assert sofa.wait(1) == 2 + 1 / 64
    sofa.press(pygame.K_HOME, pygame.K_SPACE, pygame.K_UP, pygame.K_UP)
    assert sofa.wait(1, rate=144) == pytest.approx(4)
    sofa.press(pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_LEFT, *[pygame.K_DOWN] * 9)
    assert sofa.wait(1) == pytest.approx(9.125)
    sofa.press(pygame.K_END)
    assert (sofa.wait(1), sofa.transport.paused) == (sofa.viewer.playback.duration, True)
    sofa.press(pygame.K_SPACE)
    assert sofa.wait(0) == 0


def test_the_mouse_seeks_on_the_bar_and_pauses_elsewhere(sofa):
    sofa.wait(0)
    sofa.mouse(pygame.MOUSEBUTTONDOWN, 324, 342)
    assert sofa.wait(1) == pytest.approx(sofa.transport.end / 2, rel=0.01)
    sofa.mouse(pygame.MOUSEMOTION, 639, 100)
    assert sofa.transport.share == 1
    sofa.mouse(pygame.MOUSEBUTTONUP, 639, 100)
    sofa.press(pygame.K_HOME)
    sofa.mouse(pygame.MOUSEBUTTONDOWN, 320, 100)
    assert (sofa.wait(1), sofa.transport.paused) == (0, True)


def test_the_choice_of_car(sofa):
    assert sofa.viewer.car == 2
    sofa.press(pygame.K_TAB)
    assert sofa.viewer.car == 1
    sofa.press(pygame.K_TAB, pygame.K_TAB, mod=pygame.KMOD_SHIFT)
    assert sofa.viewer.car == 0
    sofa.press(pygame.K_2, scancode=pygame.KSCAN_2)
    sofa.press(pygame.K_8, scancode=pygame.KSCAN_8)
    assert sofa.viewer.car == 1


def test_slow_motion_moves_the_cars_between_frames(sofa):
    def position(seconds):
        sofa.transport.seek(seconds)
        sofa.wait(0)
        return sofa.viewer.scene.bodies["position"][0].copy()

    before, after = position(3), position(3 + 1 / 64)
    assert np.linalg.norm(after - before) > 0.2
    assert position(3 + 1 / 256) == pytest.approx(0.75 * before + 0.25 * after)


def test_the_real_window_plays_pauses_and_quits(recording, tmp_path):
    command = [sys.executable, "-m", "podrace", "watch", recording, "--size", "320x200"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        open_desktop(tmp_path, (320, 200)) as desktop,
        subprocess.Popen(command, env=desktop.environment(), **pipes) as process,
    ):
        try:
            window = RunningGame(desktop, process)
            window.until(lambda: desktop.pixels().std() > 20, "a picture")
            first = desktop.pixels()
            window.until(lambda: (desktop.pixels() != first).mean() > 0.3, "the race to move")
            window.press("space", "1")
            window.shows(f"{open_playback(recording).drivers[0]} (paused)")
            window.press("Escape")
            assert window.ended()[0] == 0
        finally:
            process.kill()
