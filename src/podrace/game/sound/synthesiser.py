"""Turns cues into samples. Phases run on between blocks, and every level glides."""

import numpy as np
from msgspec.structs import astuple

from podrace.game.sound import waves
from podrace.game.sound.cues import CarSound, Cue, Effect
from podrace.support.records import Floats, Ints
from podrace.track.choices import MOST_CARS

_GLIDE_SECONDS = 0.03
_MOST_EFFECTS = 8
_IDLE_RPM, _TOP_RPM = 1100, 7600
_SILENT = 1e-4
# Seconds and strength. Every other reflection swaps left and right.
_REFLECTIONS = ((0.047, 0.5), (0.083, 0.42), (0.131, 0.33), (0.197, 0.24), (0.283, 0.15))
_MUSIC_LEVEL = 0.5


class Synthesiser:
    def __init__(self) -> None:
        self._coasting, self._pulling = waves.engine_cycle(2.3), waves.engine_cycle(1.35)
        self._exhaust = waves.noise_loop(1, (700, 1.3, 1.0))
        self._wind = waves.noise_loop(2, (180, 1.5, 1.0), (900, 1.4, 0.2))
        self._squeal = waves.noise_loop(3, (930, 0.04, 1), (1870, 0.03, 0.4), (1200, 1, 0.05))
        self._scrape = waves.noise_loop(4, (1500, 1.0, 1.0), (2900, 0.05, 1.5))
        self._effect_waves = waves.effect_waves()
        self._voices = [_Voice(car) for car in range(MOST_CARS)]
        self._effects: list[Floats] = []  # what is left of each
        self._levels = _Glide([0.0, 0.0, 0.0])  # volume, echo, music
        self._echoing = np.zeros((2, round(_REFLECTIONS[-1][0] * waves.RATE)))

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
            start = kept - round(seconds * waves.RATE)
            heard += strength * history[:: 1 if number % 2 else -1, start : start + frames]
        return heard

    def _car(self, voice: "_Voice", frames: int) -> Floats:
        revs, load, wind, slide, scrape, loudness, pan, doppler = voice.levels.advance(frames)
        cycles_a_second = (_IDLE_RPM + revs * (_TOP_RPM - _IDLE_RPM)) / 120 * doppler
        cycle, noise = voice.advance(cycles_a_second / waves.RATE)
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
        remaining = np.exp(-np.arange(1, frames + 1) / (_GLIDE_SECONDS * waves.RATE))
        path: Floats = self.wanted[:, None] + (self.now - self.wanted)[:, None] * remaining
        # Left alone, a level would decay into denormal numbers, which are slow.
        self.now = np.round(path[:, -1], 15)
        return path


class _Voice:
    def __init__(self, car: int) -> None:
        self.levels = _Glide(astuple(CarSound()))
        # Each car starts elsewhere in the loops, so that they do not sound as one.
        self._cycle = car / MOST_CARS
        self._sample = car * waves.NOISE_LENGTH // MOST_CARS

    def audible(self) -> bool:
        now, wanted = CarSound(*self.levels.now), CarSound(*self.levels.wanted)
        return max(now.loudness, wanted.loudness) > _SILENT

    def advance(self, cycles_a_sample: Floats) -> tuple[Floats, Ints]:
        """Where each sample falls in the engine's cycle, and in the noise loops."""
        cycle = (self._cycle + np.cumsum(cycles_a_sample)) % 1
        noise = (self._sample + np.arange(1, len(cycle) + 1)) % waves.NOISE_LENGTH
        self._cycle, self._sample = cycle[-1], noise[-1]
        return cycle, noise


def _read(table: Floats, cycle: Floats) -> Floats:
    position = cycle * len(table)
    before = position.astype(np.int64)
    low = table[before]
    return np.asarray(low + (table.take(before + 1, mode="wrap") - low) * (position - before))
