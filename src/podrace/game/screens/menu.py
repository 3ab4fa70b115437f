"""A list of items with a cursor, and the commands that work it, apart from how it is drawn.

Commands cannot be rebound, so that no binding can lock a player out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, TypeVar

import pygame

from podrace.game.devices import Devices, Press
from podrace.game.sound.cues import Effect

Option = TypeVar("Option")

_FIRST_REPEAT_SECONDS, _REPEAT_SECONDS = 0.4, 0.07
_ARROW_REACH = 22


class Command(Enum):
    UP = auto()
    DOWN = auto()
    LEFT = auto()
    RIGHT = auto()
    ACCEPT = auto()
    BACK = auto()


# The keys of each, and its inputs on a pad.
_INPUTS = {
    Command.UP: (["UP", "W"], ["d-pad up", "left stick up", "hat up"]),
    Command.DOWN: (["DOWN", "S"], ["d-pad down", "left stick down", "hat down"]),
    Command.LEFT: (["LEFT", "A"], ["d-pad left", "left stick left", "hat left", "axis 0-"]),
    Command.RIGHT: (["RIGHT", "D"], ["d-pad right", "left stick right", "hat right", "axis 0+"]),
    Command.ACCEPT: (["RETURN", "KP_ENTER", "SPACE"], ["A", "start", "button 0"]),
    Command.BACK: (["ESCAPE"], ["B", "button 1"]),
}
_REPEATING = (Command.UP, Command.DOWN, Command.LEFT, Command.RIGHT)


class CommandReader:
    """Turns presses into commands, and repeats a direction that is held."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._held: tuple[Press, Command] | None = None
        self._until_repeat = 0.0

    def stop_repeating(self) -> None:
        """A key that is held for driving must not run through a menu that opens."""
        self._held = None

    def read(self, seconds: float) -> list[Command]:
        commands = []
        for press in self._devices.presses:
            for command, (keys, pad_inputs) in _INPUTS.items():
                if press.name in (pad_inputs if press.pad else keys):
                    commands.append(command)
                    self._held = (press, command) if command in _REPEATING else None
                    self._until_repeat = _FIRST_REPEAT_SECONDS
        if self._held and not self._devices.is_held(self._held[0]):
            self._held = None
        if self._held and not commands:
            # A slow frame must not turn a tap into a hold.
            self._until_repeat -= min(seconds, _REPEAT_SECONDS)
            if self._until_repeat <= 0:
                self._until_repeat = _REPEAT_SECONDS
                commands.append(self._held[1])
        return commands


@dataclass
class Item:
    label: str
    value: str = ""
    accept: Callable[[], object] | None = None
    step: Callable[[int], bool] | None = None  # takes -1 or 1, and says if anything changed
    bar: float | None = None  # from 0 to 1
    help: str = ""
    dimmed: bool = False

    def only_if(self, is_allowed: object, why_not: str = "") -> "Item":
        return self if is_allowed else Item(self.label, self.value, help=why_not, dimmed=True)


def choice(
    label: str,
    options: Sequence[Option],
    current: Option,
    choose: Callable[[Option], object],
    text: Callable[[Option], str] = str,
    help: str = "",
) -> Item:
    """Left and right go round the options."""

    def step(direction: int) -> bool:
        place = options.index(current) if current in options else -1
        choose(options[(place + direction) % len(options)])
        return True

    return Item(label, text(current), step=step, help=help).only_if(len(options) > 1, help)


def field_choice(
    label: str, owner: object, name: str, texts: Mapping[Option, str], help: str = ""
) -> Item:
    choose = partial(setattr, owner, name)
    return choice(label, list(texts), getattr(owner, name), choose, texts.__getitem__, help)


def switch(label: str, current: bool, choose: Callable[[bool], object], help: str = "") -> Item:
    return choice(label, (False, True), current, choose, lambda on: "On" if on else "Off", help)


def slider(
    label: str,
    allowed: range,
    current: int,
    choose: Callable[[int], object],
    help: str = "",
    limit: int | None = None,
) -> Item:
    """The bar spans `allowed`, but does not rise past a `limit`."""
    highest = allowed[-1] if limit is None else min(limit, allowed[-1])

    def step(direction: int) -> bool:
        wanted = max(min(current + direction * allowed.step, highest), allowed[0])
        if wanted != current:
            choose(wanted)
        return wanted != current

    share = (current - allowed[0]) / (allowed[-1] - allowed[0])
    return Item(label, str(current), step=step, bar=share, help=help)


@dataclass
class Cursor:
    row: int = 0
    first_shown: int = 0

    def obey(self, command: Command, items: Sequence[Item]) -> Effect | None:
        """Does what the command asks, and returns the sound of it."""
        self.row = min(self.row, len(items) - 1)
        item = items[self.row]
        if command in (Command.UP, Command.DOWN):
            self.row = (self.row + (1 if command == Command.DOWN else -1)) % len(items)
            return Effect.MOVE
        if command == Command.ACCEPT and item.accept:
            item.accept()
            return Effect.ACCEPT
        if item.step and (command != Command.ACCEPT or item.bar is None):
            return Effect.MOVE if item.step(-1 if command == Command.LEFT else 1) else Effect.REFUSE
        return None

    def scroll(self, count: int, room: int) -> range:
        """The rows to show: the cursor's, and where there is room one more on each side."""
        self.row = min(self.row, count - 1)
        margin = 1 if room > 2 else 0
        first = min(max(self.first_shown, self.row + margin + 1 - room), self.row - margin)
        self.first_shown = max(min(first, count - room), 0)
        return range(self.first_shown, min(self.first_shown + room, count))


class ItemArea(NamedTuple):
    """Where an item was drawn, in canvas units."""

    row: int
    rect: pygame.FRect
    arrows: tuple[float, float] | None  # where across its left and right ones stand


def pointed(
    event: pygame.Event, areas: Sequence[ItemArea], cursor: Cursor, units_a_point: float
) -> Command | None:
    """Moves the cursor to what the mouse is over, and returns what a click or the wheel asks."""
    if event.type == pygame.MOUSEWHEEL and event.y:
        return Command.UP if event.y > 0 else Command.DOWN
    button = event.button if event.type == pygame.MOUSEBUTTONDOWN else None
    if button == pygame.BUTTON_RIGHT:
        return Command.BACK
    if event.type != pygame.MOUSEMOTION and button != pygame.BUTTON_LEFT:
        return None
    x, y = (along * units_a_point for along in event.pos)
    area = next((each for each in areas if each.rect.collidepoint(x, y)), None)
    if area is None:
        return None
    cursor.row = area.row
    if button is None:
        return None
    for command, arrow in zip((Command.LEFT, Command.RIGHT), area.arrows or (), strict=False):
        if abs(x - arrow) < _ARROW_REACH:
            return command
    return Command.ACCEPT
