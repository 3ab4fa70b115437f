import logging
import sys
import threading
import uuid
import wave
from contextlib import closing, suppress
from itertools import groupby

import numpy as np
import pytest

from podrace.game.sound.cues import CarSound, Cue, Effect, Sound, playlist
from podrace.game.sound.engines import Gearbox, echo_around
from podrace.game.sound.synthesiser import RATE, Synthesiser, effect_waves
from podrace.rules.state import CarState, Standings

from helpers.games import put
from helpers.media import tone_file
from helpers.waiting import wait_until

NO_CLICK = 0.002


def loudest_click(samples):
    """The peak above 16 kHz. Nothing that we play reaches there, but a step in the wave does."""
    taps = np.arange(-64, 65)
    high_pass = ((taps == 0) - 2 / 3 * np.sinc(2 / 3 * taps)) * np.blackman(len(taps))
    return max(np.abs(np.convolve(channel, high_pass, "valid")).max() for channel in samples.T)


def pitch(samples):
    spectrum = np.abs(np.fft.rfft(samples[:, 0] * np.hanning(len(samples))))
    return spectrum.argmax() * RATE / len(samples)


def steady(*cars, volume=1.0):
    synthesiser = Synthesiser()
    synthesiser.take(Cue(volume, list(cars), []))
    return synthesiser.render(RATE)[RATE // 2 :]


def test_wild_changes_between_blocks_make_no_click():
    random = np.random.default_rng(7)
    synthesiser, blocks = Synthesiser(), []
    for _ in range(300):
        cars = [
            CarSound(*random.random(5), random.random() / 3, random.uniform(-1, 1), 1.1)
            for _ in range(random.integers(9))
        ]
        effects = [(effect, 0.5) for effect in Effect if random.random() < 0.02]
        synthesiser.take(Cue(random.random(), cars, effects, random.integers(2)))
        blocks.append(synthesiser.render(int(random.integers(100, 1500))))
    samples = np.concatenate(blocks)
    assert samples.std() > 0.02
    assert loudest_click(samples) < NO_CLICK
    assert loudest_click(np.concatenate(blocks[::2])) > 10 * NO_CLICK


def test_everything_at_once_stays_in_range():
    synthesiser = Synthesiser()
    effects = [(effect, 1.0) for effect in Effect] * 3
    synthesiser.take(Cue(1.0, [CarSound(1, 1, 1, 1, 1, 1)] * 8, effects, 1.0, 1.0))
    assert 0.9 < np.abs(synthesiser.render(RATE // 2, np.ones((RATE // 2, 2)))).max() <= 1


@pytest.mark.parametrize("effect", Effect)
def test_an_effect_starts_and_ends_in_silence(effect):
    wave = effect_waves()[effect]
    assert wave[0] == wave[-1] == 0
    assert np.abs(wave).max() > 0.05


def test_the_engine_fires_three_times_a_turn():
    assert pitch(steady(CarSound(revs=1, load=1, loudness=1))) == pytest.approx(7600 / 20, abs=3)
    assert pitch(steady(CarSound(revs=0.5, loudness=1))) == pytest.approx(4350 / 20, abs=3)


def test_a_car_is_heard_on_its_own_side_and_not_at_no_volume():
    left, right = steady(CarSound(revs=0.5, loudness=1, pan=-1)).std(axis=0)
    assert left > 3 * right
    assert not steady(CarSound(revs=0.5, loudness=1), volume=0).any()


def test_revs_fall_at_each_change_up_and_gears_do_not_hunt():
    gearbox, revs, gears = Gearbox(), [], []
    for frame, pace in enumerate(np.linspace(0, 1, 1200)):
        gearbox.update(pace + 0.005 * (-1) ** frame, 1.0, True, 1 / 60)
        revs.append(gearbox.revs)
        gears.append(gearbox.gear)
    changes = np.flatnonzero(np.diff(gears))
    assert len(changes) == 5
    assert all(revs[change + 15] < revs[change] - 0.1 for change in changes)


@pytest.mark.parametrize("echo", [0, 1])
def test_an_echo_outlasts_its_sound_and_then_dies(echo):
    synthesiser = Synthesiser()
    synthesiser.take(Cue(1.0, [], [(Effect.MOVE, 1.0)], echo))
    samples = np.concatenate([synthesiser.render(RATE // 100) for _ in range(50)])
    assert (np.abs(samples[RATE // 10 :]).max() > 0.002) == bool(echo)
    assert not samples[4 * RATE // 10 :].any()


def test_only_a_listeners_own_tunnel_or_reverb_echoes():
    standings = Standings(
        None, CarState.table(3, in_tunnel=[1, 0, 0], reverb=[0, 1, 0]), None, None
    )
    assert [echo_around(standings, cars) for cars in ([0], [1], [2], [0, 2])] == [1, 1, 0, 0.5]


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """What has reached the device so far."""
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    played = tmp_path / "played.raw"
    played.touch()
    # On Windows, SDL lets nobody read the file that it plays into.
    device = pipe_into(played) if sys.platform == "win32" else str(played)
    monkeypatch.setenv("SDL_DISKAUDIOFILE", device)

    def samples():
        content = played.read_bytes()
        return np.frombuffer(content[: len(content) // 8 * 8], "<f4").reshape(-1, 2)

    return samples


def pipe_into(path):
    """The name of a Windows pipe that takes one writer."""
    import _winapi

    name = rf"\\.\pipe\podrace-{uuid.uuid4()}"
    pipe = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_INBOUND, 0, 1, 0, 1 << 20, 0, 0)

    def copy():
        with path.open("wb", buffering=0) as file, suppress(BrokenPipeError):
            _winapi.ConnectNamedPipe(pipe)
            while True:
                file.write(_winapi.ReadFile(pipe, 1 << 20)[0])
        _winapi.CloseHandle(pipe)

    threading.Thread(target=copy, daemon=True).start()
    return name


def test_the_first_music_that_opens_loops_at_a_volume_of_its_own(tmp_path, samples):
    files = [put(tmp_path / "a.mp3", b"not music" * 99), put(tmp_path / "b.wav", tone_file(1000))]

    def after(seconds):
        count = len(samples())
        wait_until(lambda: len(samples()) > count + seconds * RATE, "more sound")
        return samples()[-RATE // 10 :]

    with closing(Sound(files)) as sound:
        sound.send(0.0, 1.0)
        wait_until(lambda: samples().any(), "the music")
        loud = after(0.5)
        assert pitch(loud) == pytest.approx(1000, abs=10)
        sound.send(1.0, 0.0)
        wait_until(lambda: np.abs(after(0.1)).max() < 1e-4, "silence")
    assert loud.std() > 0.02


def test_music_files_play_in_turn_and_start_again_while_the_engines_go_on(tmp_path, samples):
    files = [put(tmp_path / f"{hertz}.wav", tone_file(hertz)) for hertz in (1000, 1500, 2000)]
    files.insert(2, put(tmp_path / "bad.ogg", b"not music" * 99))
    heard = []

    def has_come_round():
        sound.send(0.0, 1.0)
        so_far = samples()
        blocks = so_far[: len(so_far) // 2400 * 2400].reshape(-1, 2400, 2)
        pitches = [round(pitch(block), -2) for block in blocks if block.std() > 0.002]
        heard[:] = [hertz for hertz, _ in groupby(pitches)]
        return len(heard) >= 4

    with closing(Sound(files)) as sound:
        wait_until(has_come_round, "four tunes")
        sound.cars = [CarSound(revs=1, load=1, loudness=1)]
        sound.send(1.0, 0.0)
        wait_until(lambda: abs(pitch(samples()[-RATE // 4 :]) - 380) < 5, "the engine")
    assert heard[:4] == [1000, 1500, 2000, 1000]


def test_the_players_music_comes_before_the_games(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PODRACE_HOME", str(tmp_path))
    games = [tmp_path / "Track02.wav"]
    assert playlist("", games) == games and not caplog.text
    assert playlist(str(tmp_path / "gone"), games) == games and "holds no music" in caplog.text
    own = {put(tmp_path / "music" / name, b"") for name in ("a.MP3", "album/b.flac")}
    for other in ("cover.jpg", "._a.MP3"):
        put(tmp_path / "music" / other, b"")
    assert set(playlist("", games)) == own
    assert [path.name for path in playlist(str(tmp_path / "music/album"), games)] == ["b.flac"]


def test_what_reaches_the_device_has_no_click_though_the_game_stalls(samples):
    sound = Sound()
    sound.cars = [CarSound(revs=1, load=1, loudness=1)]
    sound.send(1.0)
    wait_until(lambda: np.count_nonzero(samples()[:, 0]) > RATE // 2, "half a second of sound")
    assert pitch(samples()[-RATE // 4 :]) == pytest.approx(380, abs=5)
    sound.close()
    assert loudest_click(samples()) < NO_CLICK


def test_without_a_device_the_game_is_told_once_and_goes_on(monkeypatch, caplog):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none at all")
    caplog.set_level(logging.INFO, "podrace")
    sound = Sound()
    wait_until(lambda: sound.send(1.0) or caplog.messages, "the notice")
    for _ in range(1000):
        sound.play(Effect.GO)
        sound.send(1.0)
    sound.close()
    assert caplog.messages == ["There is no sound device, so the game is silent."]


def test_music_outlasts_empty_files_and_a_stall_and_can_be_changed(tmp_path, samples):
    tunes = {
        hertz: put(tmp_path / f"{hertz}.wav", tone_file(hertz)) for hertz in (1000, 1500, 2000)
    }
    for frames in (0, 10):  # the second ends before another can be queued
        with wave.open(str(tmp_path / f"{frames}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(bytes(2 * frames))
    empty, blip = tmp_path / "0.wav", tmp_path / "10.wav"

    def hears(hertz):
        latest = samples()[-2400:]
        return len(latest) == 2400 and latest.std() > 0.001 and abs(pitch(latest) - hertz) < 50

    with closing(Sound([blip, empty, tunes[1000], blip, blip, tunes[1500]])) as sound:
        sound.send(0.0, 1.0)  # and nothing more
        for hertz in (1000, 1500, 1000):
            wait_until(lambda hertz=hertz: hears(hertz), f"{hertz} Hz")
        sound.play_music([tunes[2000]])
        wait_until(lambda: sound.send(0.0, 1.0) or hears(2000), "the new music")
        sound.play_music([])
        wait_until(lambda: sound.send(0.0, 1.0) or not samples()[-RATE:].any(), "silence")
