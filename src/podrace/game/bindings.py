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


# Its name, the keys of the first and second players, and its inputs on a pad: first their names
# on a gamepad that SDL knows, then their numbers on any other stick or wheel.
_USUAL: dict[Action, tuple[str, str, str, list[str]]] = {
    Action.LEFT: ("Steer left", "A", "LEFT", ["left stick left", "d-pad left", "axis 0-"]),
    Action.RIGHT: ("Steer right", "D", "RIGHT", ["left stick right", "d-pad right", "axis 0+"]),
    Action.THROTTLE: ("Accelerate", "W", "UP", ["right trigger", "A", "button 0"]),
    Action.BRAKE: ("Brake, reverse", "S", "DOWN", ["left trigger", "X", "button 1"]),
    Action.HANDBRAKE: ("Handbrake", "SPACE", "RCTRL", ["B", "button 2"]),
    Action.RESCUE: ("Back on the road", "R", "BACKSPACE", ["Y", "button 3"]),
    Action.CAMERA: ("Camera", "C", "END", ["right shoulder", "button 5"]),
    Action.LOOK_BACK: ("Look back", "X", "DELETE", ["left shoulder", "button 4"]),
    Action.OVERLAY: ("Paths and gates", "F3", "", ["back"]),
    Action.RESTART: ("Restart", "F5", "", []),
    Action.PAUSE: ("Pause", "P", "", ["start", "button 9"]),
}
_ARROWS = ("LEFT", "RIGHT", "UP", "DOWN")
ACTION_NAMES = {action: name for action, (name, *_) in _USUAL.items()}

InputNames = dict[Action, list[str]]
"""The names of the inputs for each action. `devices` defines the names."""

SOLO, FIRST_OF_TWO, SECOND_OF_TWO = SEATS = range(3)
"""A lone player has the whole keyboard, so has other bindings than either of two players."""


class Bindings(Struct):
    keys: InputNames
    pad: InputNames


def usual_bindings(seat: int) -> Bindings:
    """A lone player has the first player's keys, and the arrows."""
    keys: InputNames = {}
    for action, (_, first, second, _) in _USUAL.items():
        alone = [second, first] if second in _ARROWS else [first]
        keys[action] = [key for key in (alone, [first], [second])[seat] if key]
    return Bindings(keys, {action: list(pad) for action, (*_, pad) in _USUAL.items()})


def bind(everyone: list[Bindings], seat: int, on_pad: bool, action: Action, name: str) -> None:
    """Makes `name` the input for `action`. An action left with none takes over the old ones."""
    layout = everyone[seat].pad if on_pad else everyone[seat].keys
    freed = [old for old in layout.get(action, []) if old != name]
    at_one_keyboard = [everyone[FIRST_OF_TWO].keys, everyone[SECOND_OF_TWO].keys]
    for sharing in [layout] if on_pad or seat == SOLO else at_one_keyboard:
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
