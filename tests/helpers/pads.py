"""Pads that exist only inside SDL, and are plugged in and read like real ones."""

import ctypes

import pygame

from podrace.game import sdl

GAMEPAD, WHEEL = 1, 2
TRIGGERS = (pygame.CONTROLLER_AXIS_TRIGGERLEFT, pygame.CONTROLLER_AXIS_TRIGGERRIGHT)


class VirtualPad:
    """Axes 4 and 5 rest at one end: a gamepad's triggers, or a wheel's pedals."""

    def __init__(self, kind=GAMEPAD):
        self._sdl = sdl.library()
        index = self._sdl.SDL_JoystickAttachVirtual(kind, 6, 15, 1)
        self._sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._sdl.SDL_JoystickOpen(index))
        self._instance = self._sdl.SDL_JoystickInstanceID(self._handle)
        for trigger in TRIGGERS:
            self.move(trigger, -1)

    def move(self, axis, position):
        self._sdl.SDL_JoystickSetVirtualAxis(self._handle, axis, round(position * 32767))

    def hold(self, button, down=True):
        self._sdl.SDL_JoystickSetVirtualButton(self._handle, button, int(down))

    def unplug(self):
        for index in range(pygame.joystick.get_count()):
            if self._sdl.SDL_JoystickGetDeviceInstanceID(index) == self._instance:
                self._sdl.SDL_JoystickDetachVirtual(index)
