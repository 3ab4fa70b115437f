"""Sources of controls for a car. One that has none is driven by the race's own computer driver."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from podrace.game.bindings import FIRST_OF_TWO, SOLO, Action
from podrace.game.devices import Devices, Pad, is_analogue
from podrace.game.player_settings import Settings

# Worn sticks and triggers stop short of the end of their range.
_FULL_AT = 0.97
# Keys turn the wheel gradually, so that a tap is a small correction. Shares of lock a second.
_KEY_TURN, _KEY_RETURN = 5.0, 10.0


class Driving(NamedTuple):
    steer: float  # -1 is right, and 1 left
    throttle: float
    brake: float
    handbrake: bool
    rescue: bool = False


class Controller(Protocol):
    """A seat, a script, or a player elsewhere."""

    def drive(self, seconds: float) -> Driving | None:
        """The controls for one step of the race. None leaves the car to a computer driver."""


def past_dead_zone(level: float, dead_zone: float) -> float:
    """Rises from 0 at the edge of the dead zone, without a jump."""
    return min(max((level - dead_zone) / (_FULL_AT - dead_zone), 0.0), 1.0)


def curved(level: float, curve: float) -> float:
    """Finer near the middle, and the same at full lock."""
    return level * (1 - curve) + level**3 * curve


def keyed_steering(steer: float, wanted: float, seconds: float) -> float:
    returning = steer * (wanted - steer) < 0
    step = (_KEY_RETURN if returning else _KEY_TURN) * seconds
    return steer + min(max(wanted - steer, -step), step)


@dataclass
class Seat:
    """One player's share of the devices."""

    number: int  # one of SEATS
    devices: Devices
    settings: Settings
    wants_rescue: bool = False  # a press waits here for the race's next step
    _keyed_steer: float = 0.0

    @property
    def pads(self) -> list[Pad]:
        if self.number == SOLO:
            return self.devices.pads
        place = self.number - FIRST_OF_TWO
        return [pad for pad in self.devices.places[place : place + 1] if pad]

    def pressed(self, action: Action) -> bool:
        """Whether it was pressed in this frame."""
        if not self.devices.presses:
            return False
        bindings = self.settings.bindings[self.number]
        return any(
            name in (bindings.pad if pad else bindings.keys).get(action, ())
            for name, pad in self.devices.presses
            if pad is None or pad in self.pads
        )

    def held(self, action: Action) -> bool:
        return self._pedal(action) > 0.5

    def drive(self, seconds: float) -> Driving:
        rescue, self.wants_rescue = self.wants_rescue, False
        wanted = self._switched(Action.LEFT) - self._switched(Action.RIGHT)
        self._keyed_steer = keyed_steering(self._keyed_steer, wanted, seconds)
        left, right = (
            self._analogue(side, self.settings.stick_dead_zone)
            for side in (Action.LEFT, Action.RIGHT)
        )
        stick = curved(left - right, self.settings.steering_curve / 100)
        return Driving(
            min(max(self._keyed_steer + stick, -1.0), 1.0),
            self._pedal(Action.THROTTLE),
            self._pedal(Action.BRAKE),
            self.held(Action.HANDBRAKE),
            rescue,
        )

    @property
    def pad_in_use(self) -> Pad | None:
        """A lone player who last touched the keyboard has none."""
        return self.devices.latest_pad if self.number == SOLO else next(iter(self.pads), None)

    def rumble(self, strength: float) -> None:
        if pad := self.pad_in_use:
            pad.rumble(strength)

    def _pedal(self, action: Action) -> float:
        return max(self._switched(action), self._analogue(action, self.settings.pedal_dead_zone))

    def _switched(self, action: Action) -> float:
        keys = self.settings.bindings[self.number].keys.get(action, ())
        return float(not self.devices.keys.isdisjoint(keys) or self._pad_level(action, False))

    def _analogue(self, action: Action, dead_zone_percent: int) -> float:
        return past_dead_zone(self._pad_level(action, True), dead_zone_percent / 100)

    def _pad_level(self, action: Action, analogue: bool) -> float:
        if not self.devices.places:
            return 0.0
        names = self.settings.bindings[self.number].pad.get(action, ())
        levels = (
            pad.levels.get(name, 0.0)
            for pad in self.pads
            if pad.awake
            for name in names
            if is_analogue(name) == analogue
        )
        return max(levels, default=0.0)
