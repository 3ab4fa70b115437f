"""The viewer's keys, and the bar along the bottom that the mouse seeks on."""

from collections.abc import Callable, Sequence
from functools import partial

import pygame

from podrace.game.hud.canvas import AMBER, GLASS, GREY, WHITE, faded, text_width
from podrace.game.hud.hud import LEAST_ROOM
from podrace.game.scene.camera import Viewport
from podrace.game.watch.viewer import Viewer
from podrace.rules.clock import format_seconds

BAR_HEIGHT = 44.0
SEEK_SECONDS = 5.0
_BAR_LEFT, _BAR_RIGHT = 128.0, 116.0
KEY_HINTS = (
    ("Space", "pause"),
    ("Left/Right", "seek"),
    ("Up/Down", "speed"),
    ("Tab", "car"),
    ("C", "camera"),
    ("O", "overlay"),
    ("H", "hide"),
    ("M", "mute"),
    ("Esc", "close"),
)
_HINT_SIZE, _HINT_GAP = 10.5, 16.0
_REPEATING = (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_COMMA, pygame.K_PERIOD)


class Remote:
    def __init__(self, viewer: Viewer) -> None:
        self.done = False
        self._viewer = viewer
        self._held: set[int] = set()
        self._dragging = False
        self._actions = self._key_actions()

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self._press(event)
        elif event.type == pygame.KEYUP:
            self._held.discard(event.key)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._dragging = False
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._point(event, click=True)
        elif event.type == pygame.MOUSEMOTION and self._dragging:
            self._point(event, click=False)

    def advance(self, real_seconds: float) -> None:
        if not self._dragging:
            self._viewer.transport.advance(real_seconds)

    def draw(self, viewport: Viewport, hints: Sequence[tuple[str, str]] = KEY_HINTS) -> None:
        viewer = self._viewer
        viewer.draw(viewport, footer=BAR_HEIGHT - 8)
        if not viewer.shows_hud:
            return
        canvas, transport = viewer.canvas, viewer.transport
        canvas.begin(viewport, LEAST_ROOM)
        top, width = canvas.height - BAR_HEIGHT, canvas.width
        y = top + 15
        canvas.panel(0, top, width, BAR_HEIGHT, faded(GLASS, 1.25))
        if transport.paused:
            canvas.panel(16, y - 6, 4, 12, AMBER)
            canvas.panel(23, y - 6, 4, 12, AMBER)
        else:
            canvas.arrow(22, y, 12, 0, WHITE)
        canvas.text(format_seconds(transport.seconds), _BAR_LEFT - 14, y, 16, WHITE, "right")
        canvas.text(format_seconds(transport.end), width - _BAR_RIGHT + 12, y, 12, GREY)
        speed = f"{transport.speed:g}x" if transport.speed >= 1 else f"1/{1 / transport.speed:g}x"
        canvas.text(speed, width - 14, y, 14, WHITE if transport.speed == 1 else AMBER, "right")
        self._draw_progress(y, width - _BAR_LEFT - _BAR_RIGHT)
        self._draw_hints(hints, top + 33)
        canvas.end()

    def _draw_hints(self, hints: Sequence[tuple[str, str]], y: float) -> None:
        canvas = self._viewer.canvas
        widths = [text_width(f"{key} {action}", _HINT_SIZE) + _HINT_GAP for key, action in hints]
        x = (canvas.width - sum(widths) + _HINT_GAP) / 2
        for key, action in hints:
            x += canvas.text(f"{key} ", x, y, _HINT_SIZE, AMBER)
            x += canvas.text(action, x, y, _HINT_SIZE, GREY) + _HINT_GAP

    def _draw_progress(self, y: float, length: float) -> None:
        viewer = self._viewer
        canvas, transport = viewer.canvas, viewer.transport
        canvas.panel(_BAR_LEFT, y - 2, length, 4, faded(WHITE, 0.25), radius=2)
        canvas.panel(_BAR_LEFT, y - 2, length * transport.share, 4, AMBER, radius=2)
        for mark in viewer.marks():
            canvas.panel(_BAR_LEFT + length * transport.share_at(mark), y - 5, 1.5, 10, WHITE)
        canvas.disc(_BAR_LEFT + length * transport.share, y, 6, WHITE)

    def _point(self, event: pygame.Event, click: bool) -> None:
        if event.window is None:
            return
        canvas, transport = self._viewer.canvas, self._viewer.transport
        # The mouse counts in points, which a dense screen has fewer of than pixels.
        x, y = (along * canvas.width / event.window.size[0] for along in event.pos)
        if click:
            on_bar = y > canvas.height - BAR_HEIGHT and x > _BAR_LEFT - 10
            self._dragging = on_bar and self._viewer.shows_hud
        if self._dragging:
            transport.seek_share((x - _BAR_LEFT) / (canvas.width - _BAR_LEFT - _BAR_RIGHT))
        else:
            transport.toggle()

    def _press(self, event: pygame.Event) -> None:
        if event.key in self._held and event.key not in _REPEATING:
            return
        self._held.add(event.key)
        # By position, since some layouts need Shift for digits.
        digit = event.scancode - pygame.KSCAN_1
        if 0 <= digit < len(self._viewer.playback.drivers):
            self._viewer.car = digit
        elif event.key == pygame.K_TAB and not event.mod & pygame.KMOD_ALT:
            self._viewer.change_car(1 if event.mod & pygame.KMOD_SHIFT else -1)
        elif event.key in self._actions:
            self._actions[event.key]()

    def _key_actions(self) -> dict[int, Callable[[], None]]:
        viewer, transport = self._viewer, self._viewer.transport
        return {
            pygame.K_SPACE: transport.toggle,
            pygame.K_LEFT: lambda: transport.seek(transport.seconds - SEEK_SECONDS),
            pygame.K_RIGHT: lambda: transport.seek(transport.seconds + SEEK_SECONDS),
            pygame.K_HOME: partial(transport.seek_share, 0),
            pygame.K_END: partial(transport.seek_share, 1),
            pygame.K_UP: partial(transport.change_speed, 1),
            pygame.K_DOWN: partial(transport.change_speed, -1),
            pygame.K_COMMA: partial(viewer.step_frames, -1),
            pygame.K_PERIOD: partial(viewer.step_frames, 1),
            pygame.K_c: lambda: setattr(
                viewer.rig, "kind", viewer.rig.kind.following(in_replay=True)
            ),
            pygame.K_o: lambda: setattr(viewer, "shows_overlay", not viewer.shows_overlay),
            pygame.K_h: lambda: setattr(viewer, "shows_hud", not viewer.shows_hud),
            pygame.K_m: lambda: setattr(viewer, "muted", not viewer.muted),
            pygame.K_ESCAPE: partial(setattr, self, "done", True),
        }
