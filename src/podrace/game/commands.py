"""Menu commands. They cannot be rebound, so that no binding can lock a player out."""

from enum import Enum, auto

from podrace.game.devices import Devices, Press

_FIRST_REPEAT_SECONDS = 0.4
_REPEAT_SECONDS = 0.07


class Command(Enum):
    UP = auto()
    DOWN = auto()
    LEFT = auto()
    RIGHT = auto()
    ACCEPT = auto()
    BACK = auto()


_KEYS = {
    Command.UP: ["UP", "W"],
    Command.DOWN: ["DOWN", "S"],
    Command.LEFT: ["LEFT", "A"],
    Command.RIGHT: ["RIGHT", "D"],
    Command.ACCEPT: ["RETURN", "KP_ENTER", "SPACE"],
    Command.BACK: ["ESCAPE"],
}
_PAD_INPUTS = {
    Command.UP: ["d-pad up", "left stick up", "hat up"],
    Command.DOWN: ["d-pad down", "left stick down", "hat down"],
    Command.LEFT: ["d-pad left", "left stick left", "hat left", "axis 0-"],
    Command.RIGHT: ["d-pad right", "left stick right", "hat right", "axis 0+"],
    Command.ACCEPT: ["A", "start", "button 0"],
    Command.BACK: ["B", "button 1"],
}
_REPEATING = (Command.UP, Command.DOWN, Command.LEFT, Command.RIGHT)


def command_of(press: Press) -> Command | None:
    names = _PAD_INPUTS if press.pad else _KEYS
    return next((command for command in Command if press.name in names[command]), None)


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
            if command := command_of(press):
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
