"""The whole game in this process, a frame at a time, so that a test need not wait for its clock."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pygame

from podrace.game.app import Launch
from podrace.game.hud.canvas import Canvas
from podrace.game.main_loop import MainLoop

from helpers.waiting import wait_until

LONG_FRAME = 0.45


class Hands:
    def __init__(self, loop):
        self.loop, self.app = loop, loop.app

    @property
    def screen(self):
        return self.loop.screen

    def frames(self, count=1, seconds=0.01):
        for _ in range(count):
            self.loop.frame(seconds)

    def until(self, condition, what):
        return wait_until(lambda: self.frames(1, LONG_FRAME) or condition(), what)

    def reach(self, words):
        self.until(lambda: words in self.screen.title, words)

    def key(self, name, down=True):
        name = name.upper()
        code = getattr(pygame, f"K_{name.lower() if len(name) == 1 else name}")
        details = {"scancode": getattr(pygame, f"KSCAN_{name}"), "key": code, "mod": 0}
        pygame.event.post(pygame.Event(pygame.KEYDOWN if down else pygame.KEYUP, details))

    def press(self, *names):
        for name in names:
            self.key(name)
            self.key(name, down=False)
            self.frames()

    def push(self, pad, *buttons):
        for button in buttons:
            for down in (True, False):
                pad.hold(getattr(pygame, f"CONTROLLER_BUTTON_{button}"), down)
                self.frames()

    def go_to(self, label):
        labels = [item.label for item in self.screen.items()]
        self.press(*["down"] * ((labels.index(label) - self.screen.cursor.row) % len(labels)))

    def select(self, *labels):
        for label in labels:
            self.go_to(label)
            self.press("return")

    def type(self, text):
        pygame.event.post(pygame.Event(pygame.TEXTINPUT, text=text))
        self.frames()

    def drive_to_the_flag(self):
        """With the accelerator held, and without drawing the race."""
        self.reach("Get ready")
        self.key("up")
        self.frames()
        while self.screen.session.driving:
            self.screen.run(LONG_FRAME)
        self.key("up", down=False)

    def words(self):
        """Every piece of text in the next frame."""
        with patch.object(Canvas, "text", autospec=True, side_effect=Canvas.text) as text:
            self.frames()
        return [call.args[1] for call in text.call_args_list]

    def values(self):
        return {item.label: item.value for item in self.screen.items()}


@contextmanager
def game_in_process(size=(320, 200), **launch):
    with ExitStack() as resources:
        hands = Hands(MainLoop(Launch(size=size, **launch), resources))
        hands.frames()
        yield hands
