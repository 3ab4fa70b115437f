"""What a player can do, and which keys and pad inputs do it."""

from enum import StrEnum

from msgspec import Struct


class Action(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    THROTTLE = "throttle"
    BRAKE = "brake"
    HANDBRAKE = "handbrake"
    RESCUE = "rescue"
    CAMERA = "camera"
    OVERLAY = "overlay"
    RESTART = "restart"
    PAUSE = "pause"


Layout = dict[Action, list[str]]
"""The names of the inputs for each action. `keys` and `pads` define the names."""

_ARROWS = {Action.LEFT: "LEFT", Action.RIGHT: "RIGHT", Action.THROTTLE: "UP", Action.BRAKE: "DOWN"}
_WASD = {Action.LEFT: "A", Action.RIGHT: "D", Action.THROTTLE: "W", Action.BRAKE: "S"}
_SHARED_KEYS = {Action.OVERLAY: "F3", Action.RESTART: "F5", Action.PAUSE: "P"}
_LEFT_HAND = {Action.HANDBRAKE: "SPACE", Action.RESCUE: "R", Action.CAMERA: "C"}
_RIGHT_HAND = {Action.HANDBRAKE: "RCTRL", Action.RESCUE: "BACKSPACE", Action.CAMERA: "END"}
_KEYS = (
    [_ARROWS, _WASD, _LEFT_HAND, _SHARED_KEYS],
    [_WASD, _LEFT_HAND, _SHARED_KEYS],
    [_ARROWS, _RIGHT_HAND],
)
# Names for a gamepad that SDL knows come first, then numbers for any other stick or wheel.
_PAD = {
    Action.LEFT: ["left stick left", "d-pad left", "axis 0-"],
    Action.RIGHT: ["left stick right", "d-pad right", "axis 0+"],
    Action.THROTTLE: ["right trigger", "A", "button 0"],
    Action.BRAKE: ["left trigger", "X", "button 1"],
    Action.HANDBRAKE: ["B", "button 2"],
    Action.RESCUE: ["Y", "button 3"],
    Action.CAMERA: ["right shoulder", "button 5"],
    Action.OVERLAY: ["back"],
    Action.RESTART: [],
    Action.PAUSE: ["start", "button 9"],
}

SOLO, FIRST_OF_TWO, SECOND_OF_TWO = SEATS = range(3)
"""A lone player has the whole keyboard, so has other bindings than either of two players."""


class Bindings(Struct):
    keys: Layout
    pad: Layout


def usual_bindings(seat: int) -> Bindings:
    keys = {action: [part[action] for part in _KEYS[seat] if action in part] for action in Action}
    return Bindings(keys, {action: list(names) for action, names in _PAD.items()})


def rebind(layout: Layout, action: Action, name: str) -> None:
    """Makes `name` the input for `action`. An action left with none takes over the old ones."""
    freed = [old for old in layout.get(action, []) if old != name]
    for other, names in layout.items():
        if other != action and name in names:
            layout[other] = [kept for kept in names if kept != name] or freed
    layout[action] = [name]


def release(layout: Layout, name: str) -> None:
    for names in layout.values():
        if name in names:
            names.remove(name)
