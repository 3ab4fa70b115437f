"""A policy for the environments, written by rule."""

import numpy as np

SPEED, OFFSET, SINE, BEND = 0, 12, 14, 20  # in an observation


def follow_the_road(seen):
    steer = 5 * seen[..., BEND] - 3 * seen[..., SINE] - 0.6 * seen[..., OFFSET]
    return np.stack([steer.clip(-1, 1), np.where(seen[..., SPEED] < 0.5, 1, -0.3)], axis=-1)
