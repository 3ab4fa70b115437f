"""Actions and inputs, as a player reads them."""

from podrace.game.input.bindings import Action, Bindings
from podrace.game.input.keys import key_label
from podrace.game.input.pads import Pad, is_standard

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
