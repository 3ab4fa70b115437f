"""The raw waveforms. Loops are built from their spectra, so their ends join without a click."""

from collections.abc import Callable

import numpy as np

from podrace.game.sound.cues import Effect
from podrace.support.records import Floats

RATE = 48000
NOISE_LENGTH = 1 << 17
CYCLE_LENGTH = 1 << 14
# One turn of the engine's table is two of the crankshaft, and fires this many cylinders.
CYLINDERS = 6
_HARMONICS = 130
_EDGE_SECONDS = 0.003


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
