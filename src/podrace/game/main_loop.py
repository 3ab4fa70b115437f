"""Opens the window, and shows in it the screen that the game has reached, and any messages."""

import dataclasses
import logging
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from podrace.game.app import App, Invitation, Launch
from podrace.game.championship_mode import ChampionshipMode
from podrace.game.devices import Devices
from podrace.game.ghosts import GhostChoice
from podrace.game.hud.canvas import AMBER, BLUE, WHITE, Canvas, faded, text_width
from podrace.game.modes import Elimination, Mode, SingleRace, SplitScreen
from podrace.game.player_settings import Settings
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.backdrop import Backdrop
from podrace.game.screens.menu import CommandReader
from podrace.game.screens.options_pages import OptionsPage
from podrace.game.screens.owner_pages import OwnerPage
from podrace.game.screens.replays import ReplaysPage
from podrace.game.screens.screen import Flow, Ui
from podrace.game.screens.style import INK, wrapped
from podrace.game.screens.title import TitlePage
from podrace.game.screens.track_pages import TopTenPage
from podrace.game.session import RaceOutcome
from podrace.game.sound.cues import Sound
from podrace.game.time_attack import TimeAttack
from podrace.game.warm_up import WarmUp
from podrace.game.window import Window
from podrace.support.errors import printable

MODES: list[type[Mode]] = [SingleRace, ChampionshipMode, Elimination, TimeAttack, SplitScreen]

_MOST_SHOWN = 3
_MOST_LINES = 5
_WIDTH = 400
_NEWS_SECONDS, _WARNING_SECONDS = 3.5, 10.0

# Drawing gives up the GIL many times a frame, and waits this long for a loading thread each time.
_THREAD_TURN_SECONDS = 0.0002


class _Notice(NamedTuple):
    text: str
    warning: bool
    until: float


class Notices(logging.Handler):
    """Shows the program's messages in the window, since a player may have no terminal."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._notices: deque[_Notice] = deque(maxlen=_MOST_SHOWN)
        # The menus say in their own way that the engine is compiling.
        self.addFilter(lambda record: record.name != "podrace.compile")

    def emit(self, record: logging.LogRecord) -> None:
        text, warning = printable(record.getMessage()), record.levelno >= logging.WARNING
        if not any(notice.text == text for notice in self._current()):
            until = time.monotonic() + (_WARNING_SECONDS if warning else _NEWS_SECONDS)
            self._notices.append(_Notice(text, warning, until))

    def draw(self, canvas: Canvas) -> None:
        bottom = canvas.height - 12
        for notice in reversed(self._current()):
            lines = wrapped(notice.text, 13, _WIDTH)[:_MOST_LINES]
            opacity = min((notice.until - time.monotonic()) / 0.4, 1)
            width = min(max((text_width(line, 13) for line in lines), default=0), _WIDTH) + 28
            height = 18 * len(lines) + 14
            left, top = canvas.width - 12 - width, bottom - height
            canvas.panel(left, top, width, height, faded(INK, 0.92 * opacity), radius=4)
            canvas.panel(left, top, 4, height, faded(AMBER if notice.warning else BLUE, opacity))
            for number, line in enumerate(lines):
                y = top + 16 + 18 * number
                canvas.text(line, left + 16, y, 13, faded(WHITE, opacity), fit=_WIDTH)
            bottom = top - 6

    def _current(self) -> list[_Notice]:
        return [notice for notice in self._notices.copy() if notice.until > time.monotonic()]


def play(launch: Launch) -> RaceOutcome | None:
    """Runs until the player quits. Returns the last race that reached its results."""
    with ExitStack() as resources:
        resources.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_THREAD_TURN_SECONDS)
        loop, seconds = MainLoop(launch, resources), 0.0
        while loop.screen and not loop.ui.window.closed:
            seconds = loop.frame(seconds)
    return loop.app.latest_outcome


def whole_game(app: App, ui: Ui) -> Flow[None]:
    """A race that the command line asks for comes first. If it cannot load, the program ends."""
    if app.launch.track is not None:
        mode = TimeAttack(app) if app.launch.ghost else SingleRace(app)
        yield from mode.race(ui, mode.plan._replace(ghost=app.launch.ghost or GhostChoice.NONE))

    def network(invitation: Invitation | None = None) -> Flow[None]:
        from podrace.game.network_mode import NetworkMode  # its libraries are slow to import

        return NetworkMode(app).join(ui, invitation) if invitation else NetworkMode(app).run(ui)

    if app.launch.join:
        yield from network(app.launch.join)

    def run(mode: type[Mode]) -> Flow[None]:
        return mode(app).run(ui)

    def replays() -> Flow[None]:
        return ReplaysPage(ui, app.recordings, app.launch.game).show()

    owner = OwnerPage(ui, app.catalogue, app.adopt)
    top_tens = TopTenPage(ui, app.catalogue, app.best_times)
    links: list[tuple[str, Callable[[], Flow[None]], str]] = [
        *((mode.name, partial(run, mode), mode.help) for mode in MODES),
        ("Network", network, "Race up to seven friends, nearby or over the internet."),
        ("Top tens", top_tens.show, "The quickest laps of each track."),
        ("Replays", replays, "Watch your last races again."),
        (owner.name, owner.show, "Add the tracks and cars of the original game."),
        ("Options", OptionsPage(ui).show, "Sound, screen and controls."),
    ]
    yield from TitlePage(ui, links, owner.use).show()


class MainLoop:
    """`resources` closes all that it opens."""

    def __init__(self, launch: Launch, resources: ExitStack) -> None:
        self._notices = Notices()
        logging.getLogger("podrace").addHandler(self._notices)
        resources.callback(logging.getLogger("podrace").removeHandler, self._notices)
        self.app = app = App(_with_ghosts_track(launch))
        window = resources.enter_context(_open_window(launch, app.stored.content))
        devices = resources.enter_context(closing(Devices()))
        sound = resources.enter_context(closing(Sound()))
        self._music_source: object = None
        warm_up = resources.enter_context(closing(WarmUp()))
        backdrop = Backdrop(window.context, warm_up, app.catalogue)
        self.ui = Ui(window, Canvas(window.context), sound, devices, backdrop, warm_up, app.stored)
        self._commands = CommandReader(devices)
        self._flow = whole_game(app, self.ui)
        self.screen = next(self._flow, None)
        resources.callback(self._finish, _shape_of(window))

    def frame(self, seconds: float) -> float:
        """Takes how long the last frame took, and returns the same for this one."""
        self._update(seconds)
        if self.screen is None:
            return 0.0
        window, canvas = self.ui.window, self.ui.canvas
        viewport = Viewport(*window.begin().viewport)
        self.screen.draw(viewport)
        canvas.begin(viewport, style.LEAST_AREA)
        self._notices.draw(canvas)
        canvas.end()
        self._send_sound()  # last, since it wakes another process
        seconds = window.present()
        window.set_title(self.screen.title)
        return seconds

    def _update(self, seconds: float) -> None:
        events, first = self.ui.window.events(), self.screen
        self.ui.devices.update(events)
        for event in events:
            if first and self.screen is first:
                first.handle(event)
                self._move_on()
        for command in self._commands.read(seconds):
            if self.screen:
                self.screen.obey(command)
                self._move_on()
        # A screen that has just come up must not act on the press that brought it there.
        if first and self.screen is first:
            first.update(seconds)
            self._move_on()

    def _move_on(self) -> None:
        before, self.screen = self.screen, next(self._flow, None)
        if self.screen is not before:
            self._commands.stop_repeating()
            self.app.stored.save()

    def _send_sound(self) -> None:
        settings = self.app.stored.content
        if (source := (settings.music_folder, self.app.catalogue.music)) != self._music_source:
            self._music_source = source
            self.ui.sound.play_music(self.app.music)
        self.ui.sound.send(settings.volume / 100, settings.music_volume / 100)

    def _finish(self, opened_as: dict[str, object]) -> None:
        shape = _shape_of(self.ui.window).items()
        self.app.stored.set(**{name: now for name, now in shape if now != opened_as[name]})
        self._flow.close()
        self.app.stored.save()
        self.app.best_times.save()


def _with_ghosts_track(launch: Launch) -> Launch:
    if launch.ghost is None or launch.track is not None:
        return launch
    from podrace.replay.playback import open_playback

    track = open_playback(launch.ghost, game=launch.game).track
    return dataclasses.replace(launch, track=track.source)


def _open_window(launch: Launch, settings: Settings) -> Window:
    full_screen = launch.full_screen
    if full_screen is None:
        full_screen = settings.full_screen and launch.size is None
    return Window(launch.size or settings.window_size, full_screen, settings.vsync)


def _shape_of(window: Window) -> dict[str, object]:
    return {"full_screen": window.full_screen, "window_size": window.windowed_size}
