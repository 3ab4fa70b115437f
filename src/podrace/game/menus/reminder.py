"""The main controls, shown while a player waits on the grid."""

from podrace.game.bindings import Action
from podrace.game.controllers import ACTION_NAMES, Seat, input_labels
from podrace.game.hud.canvas import AMBER, WHITE, Canvas, faded
from podrace.game.hud.hud import LEAST_ROOM, LEAST_ROOM_SHARED
from podrace.game.menus.style import INK
from podrace.game.scene.camera import Viewport

_SHOWN = list(Action)[: list(Action).index(Action.CAMERA) + 1]
_WIDTH, _ROW = 250, 19


def draw_reminder(canvas: Canvas, viewport: Viewport, seat: Seat, shared: bool) -> None:
    canvas.begin(viewport, LEAST_ROOM_SHARED if shared else LEAST_ROOM)
    left, top, pad = (canvas.width - _WIDTH) / 2, 92, seat.pad_in_use
    canvas.panel(left, top, _WIDTH, _ROW * len(_SHOWN) + 14, faded(INK, 0.92), radius=6)
    for row, action in enumerate(_SHOWN):
        labels = input_labels(seat.settings.bindings[seat.number], action, pad is not None, pad)
        y = top + 7 + (row + 0.5) * _ROW
        canvas.text(ACTION_NAMES[action], left + 12, y, 12, WHITE)
        canvas.text(", ".join(labels[:2]), left + _WIDTH - 12, y, 12, AMBER, "right", fit=124)
    canvas.end()
