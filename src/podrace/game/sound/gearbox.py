"""Gears, for the ear alone: the physics has none."""

from dataclasses import dataclass

# The share of top speed at which each gear runs out of revs.
_GEAR_TOPS = (0.2, 0.34, 0.5, 0.67, 0.85, 1.05)
_SHIFT_DOWN_AT = 0.82  # of the lower gear's revs
_SHIFT_SECONDS = 0.14
_IDLE = 0.08
_CLUTCH_REVS = 0.45
_FREE_REVS = 0.9
_GEARED_RESPONSE, _FREE_RESPONSE = 14.0, 4.0  # a second


@dataclass
class Gearbox:
    gear: int = 0
    revs: float = _IDLE
    load: float = 0.0
    _shifting: float = 0.0

    def update(self, pace: float, throttle: float, driven: bool, seconds: float) -> None:
        """`pace` is the share of top speed. A car on the grid or in the air is not `driven`."""
        self._shifting = max(self._shifting - seconds, 0.0)
        if pace > _GEAR_TOPS[self.gear] and self.gear + 1 < len(_GEAR_TOPS):
            self.gear += 1
            self._shifting = _SHIFT_SECONDS
        elif self.gear and pace < _GEAR_TOPS[self.gear - 1] * _SHIFT_DOWN_AT:
            self.gear -= 1
        geared = min(pace / _GEAR_TOPS[self.gear], 1.0)
        wanted = max(_IDLE, geared, throttle * (_CLUTCH_REVS if driven else _FREE_REVS))
        response = _GEARED_RESPONSE if driven else _FREE_RESPONSE
        self.revs += (wanted - self.revs) * min(response * seconds, 1.0)
        self.load = 0.0 if self._shifting else throttle
