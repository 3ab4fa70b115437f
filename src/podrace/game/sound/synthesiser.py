"""Turns cues into samples. Phases run on between blocks, and every level glides."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import astuple

from podrace.game.sound.cues import CarSound, Cue, Effect
from podrace.support.records import Floats, Ints
from podrace.track.choices import MOST_CARS

RATE = 48000
NOISE_LENGTH = 1 << 17
CYCLE_LENGTH = 1 << 14
# One turn of the engine's table is two of the crankshaft, and fires this many cylinders.
CYLINDERS = 6
_HARMONICS = 130
_EDGE_SECONDS = 0.003

_GLIDE_SECONDS = 0.03
_MOST_EFFECTS = 8
_IDLE_RPM, _TOP_RPM = 1100, 7600
_SILENT = 1e-4
# Seconds and strength. Every other reflection swaps left and right.
_REFLECTIONS = ((0.047, 0.5), (0.083, 0.42), (0.131, 0.33), (0.197, 0.24), (0.283, 0.15))
_MUSIC_LEVEL = 0.5


def engine_cycle(dullness: float) -> Floats:
    """Strong at multiples of the firing rate. The harmonics between them are its growl."""
    random = np.random.default_rng(1997)
    harmonics = np.arange(1, _HARMONICS + 1)
    strength = np.select(
        [harmonics % CYLINDERS == 0, harmonics % (CYLINDERS // 2) == 0],
        [1.0, 0.5],
        random.uniform(0.08, 0.3, _HARMONICS),
    )
    strength /= 1 + (harmonics / (1.5 * CYLINDERS)) ** dullness
    strength *= np.minimum(harmonics / 4, 1) * np.minimum((_HARMONICS - harmonics) / 40, 1)
    spectrum = np.append(0, strength * np.exp(2j * np.pi * random.random(_HARMONICS)))
    return _unit_power(np.fft.irfft(spectrum, CYCLE_LENGTH))


def noise_loop(seed: int, *bands: tuple[float, float, float]) -> Floats:
    """Noise with a bell for each band's frequency, width in octaves, and strength."""
    octaves = np.log2(np.fft.rfftfreq(NOISE_LENGTH, 1 / RATE)[1:])
    bells = sum(
        strength * np.exp(-(((octaves - np.log2(middle)) / width) ** 2))
        for middle, width, strength in bands
    )
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(len(octaves)))
    return _unit_power(np.fft.irfft(np.append(0, bells * phases)))


def effect_waves() -> dict[Effect, Floats]:
    return {
        Effect.MOVE: 0.1 * _notes([880], 0.0, 0.06),
        Effect.ACCEPT: 0.14 * _notes([660, 990], 0.06, 0.16),
        Effect.REFUSE: 0.16 * _notes([196, 165], 0.07, 0.14),
        Effect.COUNT: 0.3 * _shaped(0.3, lambda t: _tone(440, t) * np.exp(-4 * t)),
        Effect.GO: 0.3 * _shaped(0.9, lambda t: _tone(880, t) * np.exp(-3 * t)),
        Effect.LAP: 0.22 * _notes([784, 1175], 0.09, 0.4),
        Effect.FINISH: 0.24 * _notes([523, 659, 784, 1047], 0.13, 0.9),
        Effect.OUT: 0.24 * _notes([392, 311, 262, 196], 0.16, 0.9),
        Effect.RESCUE: 0.2 * _shaped(0.4, _rising),
        Effect.IMPACT: 0.5 * _shaped(0.6, _crash),
    }


def _unit_power(wave: Floats) -> Floats:
    return wave / float(wave.std())


def _shaped(seconds: float, wave: Callable[[Floats], Floats]) -> Floats:
    """A sound that starts and ends at silence."""
    t = np.arange(round(seconds * RATE), dtype=np.float64) / RATE
    edges: Floats = np.minimum(np.minimum(t, (t[-1] - t) / 5) / _EDGE_SECONDS, 1)
    return wave(t) * edges


def _tone(frequency: float, t: Floats) -> Floats:
    turn = 2 * np.pi * frequency * t
    return np.asarray(np.sin(turn) + 0.25 * np.sin(2 * turn) + 0.12 * np.sin(3 * turn))


def _notes(frequencies: list[int], apart: float, length: float) -> Floats:
    def note(frequency: int) -> Floats:
        return _shaped(length, lambda t: _tone(frequency, t) * np.exp(-5 * t / length))

    gap, last = round(apart * RATE), len(frequencies) - 1
    padded = [np.pad(note(f), (n * gap, (last - n) * gap)) for n, f in enumerate(frequencies)]
    return np.asarray(np.sum(padded, axis=0))


def _rising(t: Floats) -> Floats:
    return np.asarray(np.sin(2 * np.pi * (220 * t + 1100 * t * t)) * np.sin(np.pi * t / t[-1]))


def _crash(t: Floats) -> Floats:
    thud = np.sin(2 * np.pi * (85 * t - 35 * t * t)) * np.exp(-11 * t)
    crunch = noise_loop(5, (500, 1.4, 1.0), (2200, 0.8, 0.3))[: len(t)] * np.exp(-19 * t)
    ring = sum(np.sin(2 * np.pi * frequency * t) for frequency in (317, 563, 941, 1409))
    return np.asarray(thud + 0.45 * crunch + 0.08 * ring * np.exp(-9 * t))


class Synthesiser:
    def __init__(self) -> None:
        self._coasting, self._pulling = engine_cycle(2.3), engine_cycle(1.35)
        self._exhaust = noise_loop(1, (700, 1.3, 1.0))
        self._wind = noise_loop(2, (180, 1.5, 1.0), (900, 1.4, 0.2))
        self._squeal = noise_loop(3, (930, 0.04, 1), (1870, 0.03, 0.4), (1200, 1, 0.05))
        self._scrape = noise_loop(4, (1500, 1.0, 1.0), (2900, 0.05, 1.5))
        self._effect_waves = effect_waves()
        self._voices = [_Voice(car) for car in range(MOST_CARS)]
        self._effects: list[Floats] = []  # what is left of each
        self._levels = _Glide([0.0, 0.0, 0.0])  # volume, echo, music
        self._echoing = np.zeros((2, round(_REFLECTIONS[-1][0] * RATE)))

    def take(self, cue: Cue) -> None:
        self._levels.wanted = np.array([cue.volume**2, cue.echo, cue.music_volume**2])
        for car, voice in enumerate(self._voices):
            if car < len(cue.cars):
                voice.levels.wanted = np.array(astuple(cue.cars[car]))
            else:
                voice.levels.wanted[CarSound.__struct_fields__.index("loudness")] = 0.0
        for effect, strength in cue.effects:
            if len(self._effects) < _MOST_EFFECTS or effect != Effect.IMPACT:
                self._effects.append(self._effect_waves[effect] * strength)

    def render(self, frames: int, music: Floats | float = 0.0) -> Floats:
        """The next samples, (frames, 2), between -1 and 1. `music` has that shape too."""
        volume, echo, music_volume = self._levels.advance(frames)
        mix = np.zeros((2, frames))
        for voice in self._voices:
            if voice.audible():
                mix += self._car(voice, frames)
        for rest in self._effects:
            mix[:, : len(rest)] += rest[:frames]
        self._effects = [rest[frames:] for rest in self._effects if len(rest) > frames]
        mix += self._reflected(mix * echo)
        # The music takes only the room that the rest leaves, so their sum never clips.
        rest = (np.tanh(mix) * volume).T
        music = np.clip(music, -1, 1) * (_MUSIC_LEVEL * music_volume)[:, None]
        return np.asarray(rest + music * (1 - rest * rest))

    def _reflected(self, sent: Floats) -> Floats:
        """What is already on its way still arrives, so an echo dies away after a tunnel."""
        kept, frames = self._echoing.shape[1], sent.shape[1]
        history = np.hstack([self._echoing, sent])
        self._echoing = history[:, frames:]
        heard = np.zeros_like(sent)
        for number, (seconds, strength) in enumerate(_REFLECTIONS):
            start = kept - round(seconds * RATE)
            heard += strength * history[:: 1 if number % 2 else -1, start : start + frames]
        return heard

    def _car(self, voice: "_Voice", frames: int) -> Floats:
        revs, load, wind, slide, scrape, loudness, pan, doppler = voice.levels.advance(frames)
        cycles_a_second = (_IDLE_RPM + revs * (_TOP_RPM - _IDLE_RPM)) / 120 * doppler
        cycle, noise = voice.advance(cycles_a_second / RATE)
        coasting, pulling = _read(self._coasting, cycle), _read(self._pulling, cycle)
        engine = (0.045 + 0.03 * revs) * (coasting * (1 - load) + 1.6 * pulling * load)
        # Noise that pulses with the engine keeps it from sounding like an organ.
        engine *= 1 + 0.3 * self._exhaust[noise]
        engine += 0.05 * wind * self._wind[noise]
        engine += 0.1 * slide * self._squeal[noise] + 0.09 * scrape * self._scrape[noise]
        return np.asarray(engine * loudness * np.sqrt([1 - 0.9 * pan, 1 + 0.9 * pan]))


class _Glide:
    """Levels that close on the wanted ones without a step."""

    def __init__(self, levels: list[float] | tuple[float, ...]) -> None:
        self.now = np.array(levels)
        self.wanted = self.now.copy()

    def advance(self, frames: int) -> Floats:
        remaining = np.exp(-np.arange(1, frames + 1) / (_GLIDE_SECONDS * RATE))
        path: Floats = self.wanted[:, None] + (self.now - self.wanted)[:, None] * remaining
        # Left alone, a level would decay into denormal numbers, which are slow.
        self.now = np.round(path[:, -1], 15)
        return path


class _Voice:
    def __init__(self, car: int) -> None:
        self.levels = _Glide(astuple(CarSound()))
        # Each car starts elsewhere in the loops, so that they do not sound as one.
        self._cycle = car / MOST_CARS
        self._sample = car * NOISE_LENGTH // MOST_CARS

    def audible(self) -> bool:
        now, wanted = CarSound(*self.levels.now), CarSound(*self.levels.wanted)
        return max(now.loudness, wanted.loudness) > _SILENT

    def advance(self, cycles_a_sample: Floats) -> tuple[Floats, Ints]:
        """Where each sample falls in the engine's cycle, and in the noise loops."""
        cycle = (self._cycle + np.cumsum(cycles_a_sample)) % 1
        noise = (self._sample + np.arange(1, len(cycle) + 1)) % NOISE_LENGTH
        self._cycle, self._sample = cycle[-1], noise[-1]
        return cycle, noise


def _read(table: Floats, cycle: Floats) -> Floats:
    position = cycle * len(table)
    before = position.astype(np.int64)
    low = table[before]
    return np.asarray(low + (table.take(before + 1, mode="wrap") - low) * (position - before))
