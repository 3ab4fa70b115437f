"""Shows the program's messages in the window, since a player may have no terminal."""

import logging
import time
from collections import deque
from typing import NamedTuple

from podrace.game.hud.canvas import AMBER, BLUE, WHITE, Canvas, faded, text_width
from podrace.game.screens.style import INK, wrapped
from podrace.support.errors import printable

_MOST_SHOWN = 3
_MOST_LINES = 5
_WIDTH = 400
_NEWS_SECONDS, _WARNING_SECONDS = 3.5, 10.0


class _Notice(NamedTuple):
    text: str
    warning: bool
    until: float


class Notices(logging.Handler):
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
