"""The keyboard and every pad, plugged in at any time, as named inputs that each run from 0 to 1."""

import logging
from typing import NamedTuple

import pygame
from pygame._sdl2 import controller

from podrace.game import sdl

_PREFIX = "KSCAN_"
# Where pygame has two names for one key, the later in the alphabet wins.
_SCANCODES = {
    name.removeprefix(_PREFIX): getattr(pygame, name)
    for name in sorted(dir(pygame))
    if name.startswith(_PREFIX)
}
_NAMES = {scancode: name for name, scancode in _SCANCODES.items()}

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

log = logging.getLogger(__name__)


def key_name(scancode: int) -> str:
    """What the key is called in stored bindings."""
    return _NAMES.get(scancode, f"key {scancode}")


def key_label(name: str) -> str:
    """What is printed on the key, on this keyboard."""
    if name not in _SCANCODES:
        return name
    return pygame.key.name(sdl.key_at(_SCANCODES[name]), use_compat=False) or name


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


class Press(NamedTuple):
    name: str
    pad: Pad | None = None  # None is the keyboard


class Devices:
    def __init__(self) -> None:
        sdl.keep_xinput_loaded()
        pygame.joystick.init()
        controller.init()
        self.keys: set[str] = set()  # held down
        # A pad keeps its place when another is unplugged, so that no player inherits a car.
        self.places: list[Pad | None] = []
        # What happened in the latest `update`.
        self.presses: list[Press] = []
        self.unplugged = False
        self.lost_focus = False
        self.latest_pad: Pad | None = None  # None if the keyboard was pressed last

    @property
    def pads(self) -> list[Pad]:
        return [pad for pad in self.places if pad]

    def update(self, events: list[pygame.Event]) -> None:
        self.presses = []
        self.unplugged = self.lost_focus = False
        for event in events:
            self._handle(event)
        for pad in self.pads:
            self.presses += [Press(name, pad) for name in pad.poll()]
        if self.presses:
            self.latest_pad = self.presses[-1].pad

    def is_held(self, press: Press) -> bool:
        if press.pad is None:
            return press.name in self.keys
        return press.pad in self.places and press.name in press.pad.held

    def close_ranks(self) -> None:
        """Before a race: gives the first places to the pads that remain, those in use first."""
        self.places = [*sorted(self.pads, key=lambda pad: not pad.awake)]

    def close(self) -> None:
        for pad in self.pads:
            pad.close()
        self.places = []
        controller.quit()
        pygame.joystick.quit()

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.KEYDOWN:
                self.keys.add(key_name(event.scancode))
                self.presses.append(Press(key_name(event.scancode)))
            case pygame.KEYUP:
                self.keys.discard(key_name(event.scancode))
            case pygame.WINDOWFOCUSLOST:
                self.lost_focus = True
            case pygame.JOYDEVICEADDED:
                self._plug_in(event.device_index)
            case pygame.JOYDEVICEREMOVED:
                self._unplug(event.instance_id)

    def _plug_in(self, device_index: int) -> None:
        try:
            pad = Pad(device_index)
        except pygame.error as error:
            log.warning("A gamepad cannot be used: %s", error)
            return
        if any(pad.instance == known.instance for known in self.pads):
            return
        if None in self.places:
            self.places[self.places.index(None)] = pad
        else:
            self.places.append(pad)
        log.info("%s is connected.", pad.name)

    def _unplug(self, instance: int) -> None:
        for place, pad in enumerate(self.places):
            if pad and pad.instance == instance:
                log.info("%s is disconnected.", pad.name)
                pad.close()
                self.places[place] = None
                self.unplugged = True
                if pad is self.latest_pad:
                    self.latest_pad = None
