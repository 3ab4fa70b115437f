"""A gamepad, stick or wheel, as named inputs that each run from 0 to 1."""

import pygame
from pygame._sdl2 import controller

_FULL_TRAVEL = 32767
_BUTTONS = {
    "A": pygame.CONTROLLER_BUTTON_A,
    "B": pygame.CONTROLLER_BUTTON_B,
    "X": pygame.CONTROLLER_BUTTON_X,
    "Y": pygame.CONTROLLER_BUTTON_Y,
    "back": pygame.CONTROLLER_BUTTON_BACK,
    "start": pygame.CONTROLLER_BUTTON_START,
    "left stick click": pygame.CONTROLLER_BUTTON_LEFTSTICK,
    "right stick click": pygame.CONTROLLER_BUTTON_RIGHTSTICK,
    "left shoulder": pygame.CONTROLLER_BUTTON_LEFTSHOULDER,
    "right shoulder": pygame.CONTROLLER_BUTTON_RIGHTSHOULDER,
    "d-pad up": pygame.CONTROLLER_BUTTON_DPAD_UP,
    "d-pad down": pygame.CONTROLLER_BUTTON_DPAD_DOWN,
    "d-pad left": pygame.CONTROLLER_BUTTON_DPAD_LEFT,
    "d-pad right": pygame.CONTROLLER_BUTTON_DPAD_RIGHT,
}
_HALF_AXES = {
    "left stick left": (pygame.CONTROLLER_AXIS_LEFTX, -1),
    "left stick right": (pygame.CONTROLLER_AXIS_LEFTX, 1),
    "left stick up": (pygame.CONTROLLER_AXIS_LEFTY, -1),
    "left stick down": (pygame.CONTROLLER_AXIS_LEFTY, 1),
    "right stick left": (pygame.CONTROLLER_AXIS_RIGHTX, -1),
    "right stick right": (pygame.CONTROLLER_AXIS_RIGHTX, 1),
    "right stick up": (pygame.CONTROLLER_AXIS_RIGHTY, -1),
    "right stick down": (pygame.CONTROLLER_AXIS_RIGHTY, 1),
    "left trigger": (pygame.CONTROLLER_AXIS_TRIGGERLEFT, 1),
    "right trigger": (pygame.CONTROLLER_AXIS_TRIGGERRIGHT, 1),
}
# An input is pressed when it passes the first, having been under the second.
_PRESSED, _RELEASED = 0.65, 0.35
_WAKES = 0.03
_RUMBLE_MILLISECONDS = 180


def is_analogue(name: str) -> bool:
    return name in _HALF_AXES or name.startswith(("axis ", "pedal "))


def is_standard(name: str) -> bool:
    """Whether it belongs to a gamepad whose layout SDL knows."""
    return name in _BUTTONS or name in _HALF_AXES


class Pad:
    def __init__(self, device_index: int) -> None:
        self._joystick = pygame.joystick.Joystick(device_index)
        known = controller.is_controller(device_index)
        self._gamepad = controller.Controller(device_index) if known else None
        self.instance = self._joystick.get_instance_id()
        self.name = self._joystick.get_name()
        self.levels: dict[str, float] = {}
        self.held: set[str] = set()
        self._at_rest: set[str] = set()
        # Some devices that are no gamepad pass for one, with an axis that is stuck at one end.
        self.awake = False
        self._first_levels: dict[str, float] | None = None
        self.poll()

    @property
    def standard(self) -> bool:
        return self._gamepad is not None

    def poll(self) -> list[str]:
        """Reads `levels`, and returns the inputs that have just been pressed."""
        self.levels = _named(self._gamepad) if self._gamepad else _numbered(self._joystick)
        first = self._first_levels = self._first_levels or self.levels
        self.awake = self.awake or any(abs(self.levels[n] - first[n]) > _WAKES for n in first)
        pressed = [n for n, level in self.levels.items() if level > _PRESSED and n in self._at_rest]
        released = {name for name, level in self.levels.items() if level < _RELEASED}
        self._at_rest = self._at_rest.difference(pressed) | released
        self.held = self.held.union(pressed) - released
        return pressed

    def forget_travel(self) -> None:
        """From now on, only what is at rest at this moment can be pressed."""
        self._at_rest = {name for name, level in self.levels.items() if level < _RELEASED}

    def rumble(self, strength: float) -> None:
        self._joystick.rumble(strength, strength / 2, _RUMBLE_MILLISECONDS)

    def close(self) -> None:
        if self._gamepad:
            self._gamepad.quit()
        self._joystick.quit()


def _named(gamepad: controller.Controller) -> dict[str, float]:
    levels = {name: float(gamepad.get_button(button)) for name, button in _BUTTONS.items()}
    for name, (axis, sign) in _HALF_AXES.items():
        levels[name] = min(max(sign * gamepad.get_axis(axis) / _FULL_TRAVEL, 0.0), 1.0)
    return levels


def _numbered(joystick: pygame.joystick.JoystickType) -> dict[str, float]:
    levels = {
        f"button {n}": float(joystick.get_button(n)) for n in range(joystick.get_numbuttons())
    }
    for n in range(joystick.get_numaxes()):
        position = joystick.get_axis(n)
        # A pedal rests at one end of its axis, and a wheel in the middle.
        levels[f"pedal {n}+"], levels[f"pedal {n}-"] = (1 + position) / 2, (1 - position) / 2
        levels[f"axis {n}+"], levels[f"axis {n}-"] = max(position, 0.0), max(-position, 0.0)
    if joystick.get_numhats():
        right, up = joystick.get_hat(0)
        directions = {"up": up, "down": -up, "left": -right, "right": right}
        levels |= {f"hat {name}": float(amount > 0) for name, amount in directions.items()}
    return levels
