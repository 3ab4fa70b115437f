"""Where a car stands on the road at a path point."""

from podrace.rules.arithmetic import Vector
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel
from podrace.track.course import PathPoint

# F2's large distance: along the road, beyond its walls, and off its surface.
FAR_ALONG = 50 * ONE
FAR_OUTSIDE = 3 * ONE
FAR_ABOVE_OR_BELOW = 5 * ONE


@inline_kernel
def road_offsets(point: PathPoint, position: Vector) -> tuple[int, int, int, int]:
    """How far the car is along the road, to its side, beyond its walls, and above its surface."""
    x, y = position[0] - point.x, position[1] - point.y
    along = (x * point.heading_x + y * point.heading_y) >> 16
    leftwards = (y * point.heading_x - x * point.heading_y) >> 16
    outside = max(0, leftwards - point.left, -leftwards - point.right)
    height = position[2] - point.z - (leftwards * point.bank >> 16)
    return abs(along), abs(leftwards), outside, height


@inline_kernel
def is_astray(point: PathPoint, position: Vector) -> bool:
    along, _, outside, height = road_offsets(point, position)
    # The road bends and climbs between its points.
    slack = along >> 2
    return (
        along > FAR_ALONG
        or outside > FAR_OUTSIDE + slack
        or abs(height) > FAR_ABOVE_OR_BELOW + slack
    )
