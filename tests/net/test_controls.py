"""Controls as they travel, and what the host makes of those that come late or not at all."""

from hypothesis import given
from hypothesis import strategies as st

from podrace.net.host import BETWEEN_RESCUES, FURTHEST_AHEAD, SILENT_AFTER, RemoteControls
from podrace.net.ledger import AT_REST, AUTOPILOT, Ledger, packed
from podrace.net.messages import GridPlace, Start
from podrace.sim.physics.wheels import round_controls
from podrace.sim.state import Controls

LEFT, RESCUE = bytes([255, 127, 0]), bytes([128, 0, 128])
GRID = [GridPlace("", None, None, player, 0, 0, (), False) for player in (False, True)]


def unpacked(row):
    return Ledger(Start(1, None, None, GRID, "")).script(row)[0]


@given(st.floats(), st.floats(), st.floats(), st.booleans(), st.booleans())
def test_controls_arrive_as_the_physics_would_round_them(steer, throttle, brake, handbrake, rescue):
    levels = {"steer": steer, "throttle": throttle, "brake": brake}
    controls = Controls.table(1, **levels, handbrake=handbrake, rescue=rescue)[0]
    arrived = unpacked(packed(controls))[1]
    round_controls(controls)
    assert arrived == controls


@given(st.binary(min_size=3, max_size=3))
def test_any_three_bytes_are_lawful_controls_for_that_car_alone(row):
    computer, player = unpacked(row)
    before = player.copy()
    round_controls(player)
    assert player == before and not any(computer.item())


def test_late_controls_are_held_and_then_a_computer_drives():
    source = RemoteControls()
    assert source.take(0) == AT_REST
    source.add(0, LEFT, next_frame=1)
    taken = [source.take(frame) for frame in range(1, SILENT_AFTER + 2)]
    assert taken == [LEFT] * SILENT_AFTER + [AUTOPILOT]


def test_controls_cannot_be_changed_or_stored_without_limit():
    source = RemoteControls()
    source.add(0, LEFT * 1000, next_frame=0)
    source.add(0, AT_REST, next_frame=0)
    assert len(source.waiting) == FURTHEST_AHEAD and source.take(0) == LEFT


def test_rescues_come_at_most_once_a_second():
    source = RemoteControls()
    source.add(0, RESCUE * 100, next_frame=0)
    assert [frame for frame in range(100) if source.take(frame) == RESCUE] == [0, BETWEEN_RESCUES]
