"""What a player can do, and which keys and pad inputs do it."""

from enum import StrEnum

from msgspec import Struct

from podrace.game.devices import Pad, is_standard, key_label


class Action(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    THROTTLE = "throttle"
    BRAKE = "brake"
    HANDBRAKE = "handbrake"
    RESCUE = "rescue"
    CAMERA = "camera"
    LOOK_BACK = "look back"
    OVERLAY = "overlay"
    RESTART = "restart"
    PAUSE = "pause"


ACTION_NAMES = {
    Action.LEFT: "Steer left",
    Action.RIGHT: "Steer right",
    Action.THROTTLE: "Accelerate",
    Action.BRAKE: "Brake, reverse",
    Action.HANDBRAKE: "Handbrake",
    Action.RESCUE: "Back on the road",
    Action.CAMERA: "Camera",
    Action.LOOK_BACK: "Look back",
    Action.OVERLAY: "Paths and gates",
    Action.RESTART: "Restart",
    Action.PAUSE: "Pause",
}

InputNames = dict[Action, list[str]]
"""The names of the inputs for each action. `devices` defines the names."""

_ARROWS = {Action.LEFT: "LEFT", Action.RIGHT: "RIGHT", Action.THROTTLE: "UP", Action.BRAKE: "DOWN"}
_WASD = {Action.LEFT: "A", Action.RIGHT: "D", Action.THROTTLE: "W", Action.BRAKE: "S"}
_SHARED_KEYS = {Action.OVERLAY: "F3", Action.RESTART: "F5", Action.PAUSE: "P"}
_LEFT_HAND = {
    Action.HANDBRAKE: "SPACE",
    Action.RESCUE: "R",
    Action.CAMERA: "C",
    Action.LOOK_BACK: "X",
}
_RIGHT_HAND = {
    Action.HANDBRAKE: "RCTRL",
    Action.RESCUE: "BACKSPACE",
    Action.CAMERA: "END",
    Action.LOOK_BACK: "DELETE",
}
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
    Action.LOOK_BACK: ["left shoulder", "button 4"],
    Action.OVERLAY: ["back"],
    Action.RESTART: [],
    Action.PAUSE: ["start", "button 9"],
}

SOLO, FIRST_OF_TWO, SECOND_OF_TWO = SEATS = range(3)
"""A lone player has the whole keyboard, so has other bindings than either of two players."""


class Bindings(Struct):
    keys: InputNames
    pad: InputNames


def usual_bindings(seat: int) -> Bindings:
    keys = {action: [part[action] for part in _KEYS[seat] if action in part] for action in Action}
    return Bindings(keys, {action: list(names) for action, names in _PAD.items()})


def bind(everyone: list[Bindings], seat: int, on_pad: bool, action: Action, name: str) -> None:
    """Makes `name` the input for `action`. An action left with none takes over the old ones."""
    layout = everyone[seat].pad if on_pad else everyone[seat].keys
    freed = [old for old in layout.get(action, []) if old != name]
    for sharing in [layout] if on_pad else _sharing_keyboard(everyone, seat):
        for other, names in sharing.items():
            if name in names:
                sharing[other] = [kept for kept in names if kept != name] or list(freed)
    layout[action] = [name]


def restore_usual(everyone: list[Bindings], seat: int, on_pad: bool) -> None:
    usual = usual_bindings(seat)
    if on_pad:
        everyone[seat].pad = usual.pad
        return
    for action, names in usual.keys.items():
        for name in names:
            bind(everyone, seat, on_pad, action, name)
    everyone[seat].keys = usual.keys


def _sharing_keyboard(everyone: list[Bindings], seat: int) -> list[InputNames]:
    seats = [SOLO] if seat == SOLO else [FIRST_OF_TWO, SECOND_OF_TWO]
    return [everyone[each].keys for each in seats]


def menu_buttons(pad: Pad | None) -> tuple[str, str]:
    """What accepts, and what goes back."""
    if pad is None:
        return "Enter", "Esc"
    return ("A", "B") if pad.standard else ("Button 0", "Button 1")


def input_labels(bindings: Bindings, action: Action, on_pad: bool, pad: Pad | None) -> list[str]:
    """Of a pad's inputs, only those that this kind of pad has."""
    if not on_pad:
        return [key_label(name) for name in bindings.keys.get(action, [])]
    standard = pad is None or pad.standard
    names = bindings.pad.get(action, [])
    return [name.capitalize() for name in names if is_standard(name) == standard]
