"""The keyboard and every pad, plugged in at any time."""

import logging
from typing import NamedTuple

import pygame
from pygame._sdl2 import controller

from podrace.game.input.keys import key_name
from podrace.game.input.pads import Pad

log = logging.getLogger(__name__)


class Press(NamedTuple):
    name: str
    pad: Pad | None = None  # None is the keyboard


class Devices:
    def __init__(self) -> None:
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
