"""A list of items with a cursor, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from podrace.game.commands import Command
from podrace.game.sound.cues import Effect

Option = TypeVar("Option")


@dataclass
class Item:
    label: str
    value: str = ""
    accept: Callable[[], object] | None = None
    step: Callable[[int], bool] | None = None  # takes -1 or 1, and says if anything changed
    bar: float | None = None  # from 0 to 1
    help: str = ""
    dimmed: bool = False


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

    if len(options) < 2:
        return Item(label, text(current), help=help, dimmed=True)
    return Item(label, text(current), step=step, help=help)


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
