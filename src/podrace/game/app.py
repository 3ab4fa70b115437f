"""The running game: what all screens share, and the loop that shows them."""

import logging
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from podrace.files.outputs import check_output
from podrace.game.best_times import BestTimes
from podrace.game.catalogue import Catalogue, LoadedTrack
from podrace.game.commands import CommandReader
from podrace.game.devices import Devices
from podrace.game.hud.canvas import Canvas
from podrace.game.launch import Launch
from podrace.game.menus import style
from podrace.game.menus.backdrop import Backdrop
from podrace.game.notices import Notices
from podrace.game.player_settings import Choices, open_settings
from podrace.game.recordings import Recordings
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.game.sound.cues import Sound
from podrace.game.warm_up import WarmUp
from podrace.game.window import Window
from podrace.replay.file_kinds import RECORDING
from podrace.support.errors import InputError, printable

if TYPE_CHECKING:
    from podrace.game.racing.session import Outcome


class App:
    """`resources` closes all that it opens."""

    def __init__(self, launch: Launch, resources: ExitStack) -> None:
        self.launch = launch
        self.screens: list[Screen] = []
        self.latest_outcome: Outcome | None = None
        self._notices = Notices()
        logging.getLogger("podrace").addHandler(self._notices)
        resources.callback(logging.getLogger("podrace").removeHandler, self._notices)
        self.library = Catalogue(launch)
        track = None if launch.track is None else self.library.include(launch.track)
        if launch.record:
            inputs = (track, launch.ghost)
            check_output(launch.record, RECORDING, self.library.game, *inputs, force=launch.force)
        self.stored = open_settings()
        self.settings = self.stored.content
        self.choices = self._first_choices(track)
        self.best_times = BestTimes()
        self.recordings = Recordings(launch.record, launch.force)
        self.window = resources.enter_context(self._open_window())
        self._opened_as = self._window_shape()
        self.canvas = Canvas(self.window.context)
        self.devices = resources.enter_context(closing(Devices()))
        self._commands = CommandReader(self.devices)
        self.sound = resources.enter_context(closing(Sound(self.library.music)))
        self.warm_up = resources.enter_context(closing(WarmUp()))
        self.backdrop = Backdrop(self.window.context, self.warm_up)
        resources.callback(self._finish)

    @property
    def venue(self) -> LoadedTrack | InputError | None:
        """The chosen track, or None while it loads."""
        return self.library.venues.get(self.choices.track)

    @property
    def refusal(self) -> str | None:
        """Why the chosen track cannot be raced in the chosen direction, as a sentence."""
        venue = self.venue
        if isinstance(venue, LoadedTrack):
            refusal = venue.track.refusals.get(self.choices.reverse)
            return refusal and f"It {refusal}."
        return f"It cannot be opened: {venue.cause}." if venue else None

    def choose(self, **choices: Any) -> None:
        self.choices = replace(self.choices, **choices)

    def push(self, screen: Screen) -> None:
        self.screens.append(screen)
        self._commands.stop_repeating()

    def pop(self, down_to: Screen | None = None) -> None:
        """Leaves the top screen, or all from the top down to and including another."""
        while True:
            screen = self.screens.pop()
            screen.leave()
            if down_to in (None, screen):
                break
        self.stored.save()

    def run(self) -> None:
        seconds = 0.0
        while self.screens and not self.window.closed:
            seconds = self.frame(seconds)

    def frame(self, seconds: float) -> float:
        """Takes how long the last frame took, and returns the same for this one."""
        self._update(seconds)
        self.sound.send(self.settings.volume / 100, self.settings.music_volume / 100)
        return self._draw() if self.screens else 0.0

    def _update(self, seconds: float) -> None:
        events = self.window.events()
        self.devices.update(events)
        first = self.screens[-1]
        for event in events:
            if self.screens[-1:] == [first]:
                first.handle(event)
        for command in self._commands.read(seconds):
            if self.screens:
                self.screens[-1].obey(command)
        # A screen that has just come to the top must not act on the press that brought it there.
        if self.screens[-1:] == [first]:
            first.update(seconds)

    def _draw(self) -> float:
        self.window.begin()
        viewport = Viewport.whole(self.window.size)
        self.screens[-1].draw(viewport)
        self.canvas.begin(viewport, style.LEAST_AREA)
        self._notices.draw(self.canvas)
        self.canvas.end()
        seconds = self.window.present()
        self.window.set_title(f"podrace - {printable(self.screens[-1].title)}")
        return seconds

    def _first_choices(self, track: str | None) -> Choices:
        """A track from the command line is raced as that says, whatever the menu last held."""
        choices = self.settings.race if track is None else Choices(track)
        if choices.track not in self.library.names:
            choices = replace(choices, track=self.library.names[0])
        return replace(choices, **self.launch.choices)

    def _open_window(self) -> Window:
        launch, settings = self.launch, self.settings
        full_screen = launch.full_screen
        if full_screen is None:
            full_screen = settings.full_screen and launch.size is None
        return Window("podrace", launch.size or settings.window_size, full_screen, settings.vsync)

    def _window_shape(self) -> dict[str, object]:
        return {"full_screen": self.window.full_screen, "window_size": self.window.windowed_size}

    def _finish(self) -> None:
        shape = self._window_shape().items()
        self.stored.set(**{name: now for name, now in shape if now != self._opened_as[name]})
        while self.screens:
            self.screens.pop().leave()
        self.stored.save()
        self.best_times.save()
