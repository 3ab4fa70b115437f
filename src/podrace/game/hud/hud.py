"""The race display: one for playing and for watching.

hud = Hud(canvas, track, course, names)
hud.draw(viewport, Moment(standings, bodies, seconds), car)
"""

from collections.abc import Sequence

from podrace.game.hud import dials, signs, timing
from podrace.game.hud.canvas import Canvas
from podrace.game.hud.colours import GREEN, WHITE
from podrace.game.hud.legend import draw_legend
from podrace.game.hud.readings import (
    Moment,
    countdown,
    lap_times,
    missed_gate,
    recent_split,
    way_to_missed_gate,
    wrong_way_glow,
)
from podrace.game.hud.track_map import TrackMap
from podrace.game.scene.viewport import Viewport
from podrace.support.fixed import ONE
from podrace.track.course import Course
from podrace.track.model import Track

_MARGIN = 16.0
LEAST_ROOM = (640.0, 540.0)
LEAST_ROOM_SHARED = (600.0, 350.0)
_WIDEST = 2.4  # on a wider screen the display keeps to the middle, where the eyes are
_FINAL_LAP_SECONDS = 2.5
_PLACE_ENDINGS = {1: "ST", 2: "ND", 3: "RD"}


class Hud:
    def __init__(self, canvas: Canvas, track: Track, course: Course, names: Sequence[str]) -> None:
        self._canvas = canvas
        self._names = names
        self._paths = course.paths
        self._map = TrackMap(canvas, track, course)

    def draw(
        self,
        viewport: Viewport,
        moment: Moment,
        car: int,
        shared: bool = False,
        footer: float = 0,
        legend: bool = False,
    ) -> None:
        """`shared` is for half of a split screen, and `legend` for when the overlay shows.

        `footer` keeps so many units free along the bottom.
        """
        canvas = self._canvas
        canvas.begin(viewport, LEAST_ROOM_SHARED if shared else LEAST_ROOM)
        left = _MARGIN + (0 if shared else max(canvas.width - _WIDEST * canvas.height, 0) / 2)
        right, bottom = canvas.width - left, canvas.height - _MARGIN - footer
        self._map.draw(left, bottom - self._map.size[1], moment, car)
        self._draw_timing(left, right, moment, car, with_order=canvas.height > 460)
        body, (width, height) = moment.bodies[car], dials.DAMAGE_SIZE
        dials.draw_speed(canvas, right - dials.RADIUS, bottom - dials.RADIUS, float(body.speed))
        dials.draw_damage(
            canvas, right - 2 * dials.RADIUS - width - 6, bottom - height, body.damage
        )
        self._draw_signs(moment, car)
        if legend:
            draw_legend(canvas, right, bottom - 2 * dials.RADIUS - 8, moment.standings.cars[car])
        canvas.end()

    def release(self) -> None:
        self._map.release()

    def _draw_timing(
        self, left: float, right: float, moment: Moment, car: int, with_order: bool
    ) -> None:
        canvas, standings = self._canvas, moment.standings
        state, laps = standings.cars[car], int(standings.race[0].laps)
        below = _MARGIN + timing.COUNTER_HEIGHT + 4
        if len(standings.cars) > 1:
            timing.draw_counter(canvas, left, _MARGIN, "PLACE", state.place, len(standings.cars))
            if with_order:
                timing.draw_order(canvas, left, below, standings, self._names, car)
        lap = min(max(state.lap, 1), laps)
        timing.draw_counter(canvas, right - timing.WIDTH, _MARGIN, "LAP", lap, laps)
        timing.draw_times(canvas, right - timing.WIDTH, below, lap_times(moment, car))

    def _draw_signs(self, moment: Moment, car: int) -> None:
        canvas, standings, seconds = self._canvas, moment.standings, moment.seconds
        state = standings.cars[car]
        x, y = canvas.width / 2, max(canvas.height * 0.28, 132)
        if split := recent_split(moment, car):
            signs.draw_split(canvas, x, _MARGIN, split, seconds)
        if seconds < 1:
            signs.draw_start_lights(canvas, x, _MARGIN + 34, seconds)
        if word := countdown(seconds):
            signs.draw_countdown(canvas, x, y + 10, *word)
        if state.finished:
            place = f"{state.place}{_PLACE_ENDINGS.get(state.place, 'TH')} PLACE"
            words = place if len(standings.cars) > 1 else "FINISHED"
            signs.draw_finish(canvas, x, y + 16, words, state.total)
            return
        if glow := wrong_way_glow(state):
            signs.draw_wrong_way(canvas, x, y, glow)
            y += 56
        if (gate := missed_gate(state, len(self._paths.legs) - 1)) is not None:
            words = "CHECKPOINT MISSED" if gate else "LAP LINE MISSED"
            detail = way_to_missed_gate(state, gate, self._paths)
            signs.draw_notice(canvas, x, y, words, detail=detail)
        elif moment.bodies[car].repairing:
            signs.draw_notice(canvas, x, y, "REPAIRING", GREEN)
        elif (
            split
            and (split.lap + 1, split.checkpoint) == (standings.race[0].laps, 0)
            and seconds - split.stamp / ONE < _FINAL_LAP_SECONDS
        ):
            signs.draw_notice(canvas, x, y, "FINAL LAP", WHITE)
