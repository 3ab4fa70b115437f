import ctypes
import sys
from contextlib import closing

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.game.bindings import (
    FIRST_OF_TWO,
    SECOND_OF_TWO,
    SOLO,
    Action,
    bind,
    restore_usual,
    usual_bindings,
)
from podrace.game.controllers import Driving, Seat, curved, past_dead_zone
from podrace.game.devices import Devices, key_label, key_name
from podrace.game.player_settings import Settings
from podrace.game.screens.menu import Command, CommandReader

from helpers.pads import WHEEL, VirtualPad

STEP = 1 / 64


@pytest.fixture
def devices(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    with closing(Devices()) as devices:
        yield devices
    pygame.display.quit()


def pump(devices):
    devices.update(pygame.event.get())
    return [press.name for press in devices.presses]


def keys(devices, down=(), up=()):
    devices.update(
        [
            pygame.Event(kind, scancode=getattr(pygame, f"KSCAN_{name}"))
            for kind, names in ((pygame.KEYDOWN, down), (pygame.KEYUP, up))
            for name in names
        ]
    )


def plug_in(devices, *kind):
    pad = VirtualPad(*kind)
    pump(devices)
    return pad


def test_sticks_and_triggers_are_analogue(devices):
    pad, seat, seen = plug_in(devices), Seat(SOLO, devices, Settings()), []
    for step in range(101):
        pad.move(pygame.CONTROLLER_AXIS_LEFTX, -step / 100)
        pad.move(pygame.CONTROLLER_AXIS_TRIGGERRIGHT, step / 50 - 1)
        pump(devices)
        seen.append(seat.drive(STEP))
    for control in ([each.steer for each in seen], [each.throttle for each in seen]):
        assert control == sorted(control)
        assert (control[0], control[3], control[-1]) == (0, 0, 1)
        assert len(set(control)) > 80
    assert not any(each.brake for each in seen)


@given(st.floats(0, 1), st.floats(0, 0.5), st.floats(0, 1))
def test_shaping_keeps_the_range_and_has_no_jump(level, dead_zone, curve):
    shaped = curved(past_dead_zone(level, dead_zone), curve)
    assert 0 <= shaped <= 1
    assert shaped == 0 or level > dead_zone
    assert curved(past_dead_zone(level + 0.001, dead_zone), curve) - shaped < 0.01


def test_a_tap_steers_a_little_and_a_held_key_fully(devices):
    seat = Seat(SOLO, devices, Settings())
    keys(devices, down=["RIGHT", "UP"])
    steering = [seat.drive(STEP).steer for _ in range(32)]
    assert -0.5 < steering[4] < 0
    assert seat.drive(STEP) == Driving(-1, 1, 0, False)
    keys(devices, up=["RIGHT"])
    assert [seat.drive(STEP).steer for _ in range(12)][-1] == 0


def test_two_players_share_no_key_and_no_pad(devices):
    first, second = (usual_bindings(seat).keys.values() for seat in (FIRST_OF_TWO, SECOND_OF_TWO))
    assert not set().union(*first) & set().union(*second)
    seats = [Seat(number, devices, Settings()) for number in (FIRST_OF_TWO, SECOND_OF_TWO)]
    plug_in(devices)
    plug_in(devices).hold(pygame.CONTROLLER_BUTTON_A)
    pump(devices)
    assert [seat.drive(STEP).throttle for seat in seats] == [0, 1]


def test_a_pad_that_is_plugged_in_again_goes_to_the_player_who_lost_one(devices):
    seats = [Seat(number, devices, Settings()) for number in (FIRST_OF_TWO, SECOND_OF_TWO)]
    first, second = plug_in(devices), plug_in(devices)
    first.hold(pygame.CONTROLLER_BUTTON_A)
    second.hold(pygame.CONTROLLER_BUTTON_X)
    pump(devices)
    first.unplug()
    pump(devices)
    assert devices.unplugged
    assert [seat.drive(STEP)[1:3] for seat in seats] == [(0, 0), (0, 1)]
    plug_in(devices).hold(pygame.CONTROLLER_BUTTON_A)
    pump(devices)
    assert [seat.drive(STEP)[1:3] for seat in seats] == [(1, 0), (0, 1)]


def test_a_wheels_pedal_is_bound_over_its_whole_travel(devices):
    wheel, settings = plug_in(devices, WHEEL), Settings(pedal_dead_zone=0)
    devices.pads[0].forget_travel()
    wheel.move(4, 0.4)
    assert pump(devices) == ["pedal 4+"]
    bind(settings.bindings, SOLO, True, Action.THROTTLE, "pedal 4+")
    wheel.move(4, -0.5)
    pump(devices)
    assert Seat(SOLO, devices, settings).drive(STEP).throttle == pytest.approx(0.25, abs=0.01)


def test_a_device_with_a_stuck_axis_does_not_steer(devices):
    VirtualPad(WHEEL).move(0, -1)
    pump(devices)
    pump(devices)
    assert devices.pads[0].levels["axis 0-"] > 0.99
    assert Seat(SOLO, devices, Settings()).drive(STEP).steer == 0


def test_rebinding_a_key_in_use_swaps_it():
    solo, first, second = everyone = Settings().bindings
    bind(everyone, SECOND_OF_TWO, False, Action.THROTTLE, "DOWN")
    assert (second.keys[Action.THROTTLE], second.keys[Action.BRAKE]) == (["DOWN"], ["UP"])
    bind(everyone, SECOND_OF_TWO, False, Action.LEFT, "A")
    assert (first.keys[Action.LEFT], second.keys[Action.LEFT]) == (["LEFT"], ["A"])
    assert solo == usual_bindings(SOLO)
    for seat in (FIRST_OF_TWO, SECOND_OF_TWO):
        restore_usual(everyone, seat, False)
    assert everyone == Settings().bindings


def test_keys_have_stored_names_and_labels(devices):
    assert [key_name(code) for code in (pygame.KSCAN_W, 500)] == ["W", "key 500"]
    assert [key_label(name) for name in ("RCTRL", "key 500")] == ["Right Ctrl", "key 500"]


def test_a_held_direction_repeats_but_a_slow_frame_does_not_repeat_it(devices):
    reader = CommandReader(devices)
    keys(devices, down=["DOWN"])
    assert reader.read(STEP) == [Command.DOWN]
    keys(devices)
    assert reader.read(5.0) == []
    assert 6 < sum(len(reader.read(STEP)) for _ in range(64)) < 12
    keys(devices, up=["DOWN"])
    assert reader.read(STEP) == []


def test_a_trembling_stick_gives_one_command(devices):
    pad, reader, commands = plug_in(devices), CommandReader(devices), []
    for position in (0.5, 0.7, 0.6, 0.7, 0.6, 0.7):
        pad.move(pygame.CONTROLLER_AXIS_LEFTY, position)
        pump(devices)
        commands += reader.read(STEP)
    assert commands == [Command.DOWN]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has XInput")
def test_xinput_is_not_unloaded_under_its_own_thread(devices):
    devices.close()
    assert ctypes.windll.kernel32.GetModuleHandleW("xinput1_4.dll")
