"""Smooth random patterns that tile."""

import numpy as np
from numpy.typing import NDArray

from podrace.support.records import Floats


def tiling_noise(shape: tuple[int, int], roughness: float, seed: int, lowest: float = 1) -> Floats:
    """Mean 0 and deviation 1. `roughness` runs from 0 (soft) to 2 (static).

    The largest features repeat about `lowest` times across the width.
    """
    rows = np.fft.fftfreq(shape[0])[:, None] * shape[1]
    frequencies = np.hypot(rows, np.fft.rfftfreq(shape[1]) * shape[1])
    spectrum = np.fft.rfft2(np.random.default_rng(seed).standard_normal(shape))
    spectrum *= np.hypot(frequencies, lowest) ** (roughness - 2)
    spectrum[0, 0] = 0
    pattern = np.fft.irfft2(spectrum, shape)
    return np.asarray(pattern / pattern.std())


def grain_texels() -> NDArray[np.uint8]:
    """A grey texture that roughens the land and scuffs damaged cars."""
    grain = 128 + 24 * tiling_noise((256, 256), 0.85, seed=3, lowest=5)
    return grain.clip(0, 255).astype(np.uint8)[..., None]
